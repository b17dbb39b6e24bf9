//! The particles, as named fields in SI.

use glam::{DVec3, Vec3};

use super::core::layout::NONE;
use super::core::{ID, POSITION, PRESSURE, SOLID, SOLUTE, VELOCITY};
use super::simulation::Simulation;
use crate::columns::Element;
use crate::error::{Result, check};

/// A copy of the particles. Their order changes as they are sorted, and `id` tells which is which.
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
    /// In kg/m³. For a solid particle, the solute that remains.
    pub concentration: Vec<f64>,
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
        let fields = self
            .engine
            .download_fields(|name| [ID, POSITION, VELOCITY, SOLUTE, SOLID].contains(&name))?;
        let solids = self.solids()?;
        let body = |solid: u32| solids.get(solid as usize).map(|solid| solid.body);
        let solid = fields.get(SOLID).unwrap_or(vec![NONE; self.particle_count()]);
        Ok(Particles {
            id: fields.get(ID)?,
            position: fields.get(POSITION)?.into_iter().map(|at| self.model.to_scene(at)).collect(),
            velocity: fields.get(VELOCITY)?,
            pressure: self.solver.pressures(&self.engine)?,
            concentration: fields
                .get(SOLUTE)?
                .into_iter()
                .map(|amount| self.model.concentration(amount))
                .collect(),
            body: solid.into_iter().map(body).collect(),
        })
    }

    /// Any registered field as it is stored, such as `sph.compression`, in the order of
    /// [`particles`](Self::particles).
    pub fn particle_field<T: Element>(&self, name: &str) -> Result<Vec<T>> {
        Ok(self.engine.download_fields(|field| field == name)?.get(name)?)
    }

    /// Changes the position, velocity, pressure or concentration of what
    /// [`particles`](Self::particles) has just given. The solver starts afresh from them.
    pub fn edit_particles(&mut self, particles: &Particles) -> Result<()> {
        let mut state = self.state()?;
        let Particles { id, position, velocity, pressure, concentration, .. } = particles;
        check!(
            state.columns.get::<u32>(ID)? == *id,
            "these are not the simulation's particles as they are now"
        );
        let lengths = [position.len(), velocity.len(), pressure.len(), concentration.len()];
        check!(lengths == [id.len(); 4], "each field must have a value for each particle");
        let (model, before) = (self.model.clone(), state.clone());
        let local: Vec<Vec3> = position.iter().map(|&at| model.to_local(at)).collect();
        let solute: Vec<i64> =
            concentration.iter().map(|&value| model.nearest_amount(value)).collect();
        state.columns.put(POSITION, &local);
        state.columns.put(VELOCITY, velocity);
        state.columns.put(PRESSURE, pressure);
        state.columns.put(SOLUTE, &solute);
        state.solver = None;
        self.set_state(&state).or_else(|error| self.set_state(&before).and(Err(error)))
    }
}
