//! The particles, as named fields in SI.

use glam::{DVec3, Vec3};

use super::core::{ID, POSITION, PRESSURE, VELOCITY, solute_field};
use super::simulation::Simulation;
use crate::columns::Element;
use crate::error::{Result, check};

/// A copy of the particles: the liquid's, and then those of each body's own lattice. Their order
/// changes as they are sorted, and `id` tells which is which.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Particles {
    /// A particle keeps its id for life, and no other is ever given it.
    pub id: Vec<u32>,
    /// In m, in the scene's coordinates.
    pub position: Vec<DVec3>,
    /// In m/s.
    pub velocity: Vec<Vec3>,
    /// In Pa; zero for a solid particle.
    pub pressure: Vec<f32>,
    /// The concentration of all substances together, in kg/m³. For a solid particle, the solute
    /// that remains.
    pub concentration: Vec<f64>,
    /// In a scene that has several substances: the concentration of each, in the liquid's particles alone.
    pub concentrations: Vec<Vec<f64>>,
    /// For a solid particle, the share of its soluble solid that has not dissolved; else zero.
    pub residual_solute: Vec<f32>,
    /// In m³. A solid particle has the volume of its cell, however little of that is still solid.
    pub volume: Vec<f64>,
    /// The mass-transfer coefficient k in m/s, for a solid particle on a wet surface; else zero.
    pub transfer_coefficient: Vec<f32>,
    /// The index of the body that it is part of, or `None` for liquid.
    pub body: Vec<Option<u32>>,
}

impl Particles {
    pub fn len(&self) -> usize {
        self.id.len()
    }

    pub fn is_empty(&self) -> bool {
        self.id.is_empty()
    }

    /// The indices of the liquid particles.
    pub fn liquid(&self) -> impl Iterator<Item = usize> {
        (0..self.len()).filter(|&index| self.body[index].is_none())
    }
}

impl Simulation {
    pub fn particles(&self) -> Result<Particles> {
        let fields = self.engine.download_fields(|name| name.starts_with("particles."))?;
        let (model, count) = (&self.model, self.particle_count());
        let mut concentrations = Vec::new();
        for (index, substance) in model.substances.iter().enumerate() {
            let amounts = fields.get(&solute_field(index))?.into_iter();
            concentrations.push(amounts.map(|amount| substance.concentration(amount)).collect());
        }
        let total =
            |i: usize| concentrations.iter().fold(0.0, |sum, each: &Vec<f64>| sum + each[i]);
        let mut particles = Particles {
            id: fields.get(ID)?,
            position: fields.get(POSITION)?.into_iter().map(|at| model.to_scene(at)).collect(),
            velocity: fields.get(VELOCITY)?,
            pressure: self.solver.pressures(&self.engine)?,
            concentration: (0..count).map(total).collect(),
            concentrations: if concentrations.len() > 1 { concentrations } else { Vec::new() },
            residual_solute: vec![0.0; count],
            volume: vec![model.scene.simulation.spacing.0.powi(3); count],
            transfer_coefficient: vec![0.0; count],
            body: vec![None; count],
        };
        self.add_solids(&mut particles).map(|()| particles)
    }

    /// Each holds its share of its body's solute. Their ids count down from the greatest, through
    /// the sites of the lattices that the bodies started with.
    fn add_solids(&self, particles: &mut Particles) -> Result<()> {
        let model = &self.model;
        let first_lattice = |origin: usize| model.fields[model.bodies[origin].field].lattice;
        let first_ids: Vec<u32> = (0..model.bodies.len())
            .scan(u32::MAX, |id, origin| {
                Some(std::mem::replace(
                    id,
                    id.wrapping_sub(first_lattice(origin).site_count() as u32),
                ))
            })
            .collect();
        let bodies = self.body_records()?;
        for view in self.body_views()? {
            let Some(shape) = &self.engine.roster.shapes[view.index] else { continue };
            let body = &bodies[view.index];
            let (lattice, origin) = (shape.field.lattice, body.origin as usize);
            let makeup = &model.makeups[model.bodies[origin].field];
            let fills = makeup.part_fills(&shape.field);
            let residuals = view.surface.as_ref().map(|surface| surface.residual_solute());
            for site in
                (0..lattice.site_count()).filter(|&site| fills.iter().any(|it| it[site] > 0.0))
            {
                let mut concentration = 0.0;
                for (index, part) in body.core().iter().enumerate() {
                    if makeup.parts[index].substance.is_some() && shape.part_volumes[index] > 0.0 {
                        let share = f64::from(fills[index][site]) * part.amount as f64 * part.unit
                            / shape.part_volumes[index];
                        concentration += share * makeup.parts[index].density;
                    }
                }
                let own = lattice.site(site);
                let lever = body.orientation * (own - body.shape.centre);
                let number = first_lattice(origin).index_at(own).unwrap_or(site);
                particles.id.push(first_ids[origin].wrapping_sub(number as u32));
                particles.position.push(model.origin + body.centre + lever.as_dvec3());
                particles.velocity.push(body.velocity + body.angular_velocity.cross(lever));
                particles.pressure.push(0.0);
                particles.concentration.push(concentration);
                let residual =
                    residuals.as_ref().filter(|_| concentration > 0.0).map(|it| it[site]);
                particles.residual_solute.push(residual.unwrap_or(0.0));
                particles.volume.push(lattice.cell_volume());
                let coefficient =
                    view.surface.as_ref().zip(shape.surface_near(site)).and_then(
                        |(surface, (point, normal))| surface.coefficient_at(point, normal),
                    );
                particles.transfer_coefficient.push(coefficient.unwrap_or(0.0));
                particles.body.push(Some(view.index as u32));
            }
        }
        Ok(())
    }

    /// Any registered field as it is stored, such as `sph.compression`, in the order of the liquid's
    /// [`particles`](Self::particles).
    pub fn particle_field<T: Element>(&self, name: &str) -> Result<Vec<T>> {
        self.engine.download_field(name)
    }

    /// Changes the position, velocity, pressure or concentration of the liquid in what
    /// [`particles`](Self::particles) has just given. The solver starts afresh from them.
    pub fn edit_particles(&mut self, particles: &Particles) -> Result<()> {
        let mut state = self.state()?;
        let (now, count) = (self.particles()?, self.particle_count());
        let Particles { id, position, velocity, pressure, concentration, concentrations, .. } =
            particles;
        check!(now.id == *id, "these are not the simulation's particles as they are now");
        let lengths = [position.len(), velocity.len(), pressure.len(), concentration.len()];
        check!(lengths == [id.len(); 4], "each field must have a value for each particle");
        check!(
            position[count..] == now.position[count..]
                && velocity[count..] == now.velocity[count..]
                && concentration[count..] == now.concentration[count..],
            "a body's particles follow from its shape, and cannot be edited"
        );
        check!(
            self.model.substances.len() == 1 || *concentration == now.concentration,
            "only a scene with one substance has a `concentration` to edit; with several, edit `concentrations`"
        );
        check!(
            concentrations.iter().map(Vec::len).eq(now.concentrations.iter().map(Vec::len)),
            "`concentrations` must have a value for each substance and each particle of liquid"
        );
        let (model, before) = (self.model.clone(), state.clone());
        let local: Vec<Vec3> = position[..count].iter().map(|&at| model.to_local(at)).collect();
        state.columns.put(POSITION, &local);
        state.columns.put(VELOCITY, &velocity[..count]);
        state.columns.put(PRESSURE, &pressure[..count]);
        for (index, substance) in model.substances.iter().enumerate() {
            let values = concentrations.get(index).unwrap_or(concentration)[..count].iter();
            let amounts: Vec<i64> = values.map(|&value| substance.nearest_amount(value)).collect();
            state.columns.put(&solute_field(index), &amounts);
        }
        state.solver = None;
        self.set_state(&state).or_else(|error| self.set_state(&before).and(Err(error)))
    }
}
