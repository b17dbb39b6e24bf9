//! What can be measured of any simulation, apart from the solver's own sums.

use glam::{DVec3, Vec3};
use noyes::geometry::{Placement, Shape, spread_points};
use noyes::model::{Geometry, Model, Substance};
use noyes::sim::{BodySample, Particles, Sample, Simulation};

/// The points of a body's box among which those in the body are found.
const TRIED_POINTS: usize = 600;
/// A body that has lost more than this share of its mass no longer has the scene's shape.
const MAX_WEAR: f64 = 0.01;

/// The mass of each liquid particle, in kg.
pub fn liquid_masses(model: &Model, particles: &Particles) -> Vec<f64> {
    let solvent = model.scene.liquid.density();
    let mass = |i: usize| {
        let gains = model.substances.iter().enumerate().map(|(index, substance)| {
            let each = particles.concentrations.get(index).unwrap_or(&particles.concentration);
            each[i] / substance.solubility * (substance.saturated_density - solvent)
        });
        (solvent + gains.sum::<f64>()) * model.particle_volume()
    };
    particles.liquid().map(mass).collect()
}

/// The volume that what has dissolved since the first sample takes up in solution.
pub fn volume_dissolved(model: &Model, first: &Sample, now: &Sample) -> f64 {
    let solvent = model.scene.liquid.density();
    let volume = |(index, substance): (usize, &Substance)| {
        let lost = first.substances[index].undissolved - now.substances[index].undissolved;
        let gain = (substance.saturated_density - solvent) / substance.solubility;
        lost * ((1.0 - gain) / solvent).min(1.0 / substance.density)
    };
    model.substances.iter().enumerate().map(volume).sum()
}

/// Kinetic and potential energy of the liquid, the bodies and the grains, in J.
pub fn energy(simulation: &Simulation, sample: &Sample, particles: &Particles) -> f64 {
    let model = simulation.model();
    let of_point = |mass: f64, position: DVec3, velocity: Vec3| {
        let fall = (position - model.origin).dot(model.gravity().as_dvec3());
        mass * (f64::from(velocity.length_squared()) / 2.0 - fall)
    };
    let of_body = |body: &BodySample| {
        let spin = body.orientation.conjugate() * body.angular_velocity;
        of_point(body.mass, body.centre, body.velocity)
            + f64::from(spin.dot(body.inertia * spin)) / 2.0
    };
    let masses = liquid_masses(model, particles).into_iter().enumerate();
    let liquid =
        masses.map(|(i, mass)| of_point(mass, particles.position[i], particles.velocity[i]));
    let grains = simulation.grains().unwrap();
    let parcels = (0..grains.id.len())
        .map(|i| of_point(grains.mass[i].into(), grains.position[i], grains.velocity[i]));
    let bodies = sample.bodies.iter().filter(|body| body.mass > 0.0).map(of_body);
    liquid.chain(parcels).chain(bodies).sum()
}

/// The scene's own shape of a wall or a body, where that is now.
pub struct Solid {
    pub name: String,
    shape: Shape,
    /// The container is solid outside its shape.
    is_container: bool,
    /// For a body: points inside it, and its longest side.
    pub points: Vec<Vec3>,
    pub size: f32,
}

impl Solid {
    /// Zero outside it.
    pub fn depth(&self, point: Vec3) -> f32 {
        let is_inside = self.shape.contains(point) != self.is_container;
        if is_inside { self.shape.distance(point).abs() } else { 0.0 }
    }

    fn moved(&self, from: Placement, to: Placement) -> Self {
        let motion = to.of(from.inverse());
        Self {
            name: self.name.clone(),
            shape: Shape { placement: motion.of(self.shape.placement), ..self.shape.clone() },
            points: self.points.iter().map(|&point| motion.apply(point)).collect(),
            ..*self
        }
    }
}

/// The walls and the bodies as they start.
pub struct Solids {
    solids: Vec<(Solid, Placement)>,
    masses: Vec<f64>,
}

/// Of the walls, and then of the bodies.
fn poses(simulation: &Simulation, sample: &Sample) -> Vec<Placement> {
    let pose = |position, rotation| Placement { position, rotation, scale: 1.0 };
    let walls = simulation.walls().unwrap();
    let of_body =
        |body: &BodySample| pose(simulation.model().to_local(body.centre), body.orientation);
    let walls = walls.iter().map(|wall| pose(wall.position, wall.rotation));
    walls.chain(sample.bodies.iter().map(of_body)).collect()
}

impl Solids {
    pub fn new(geometry: &Geometry, simulation: &Simulation, first: &Sample) -> Self {
        let walls = geometry.walls().enumerate().map(|(index, (shape, _))| Solid {
            name: format!("wall {index}"),
            shape: shape.clone(),
            is_container: index == 0,
            points: Vec::new(),
            size: f32::INFINITY,
        });
        let copies = geometry.bodies.iter().flat_map(|body| {
            body.offsets.iter().map(|&offset| {
                let mut shape = body.shape.clone();
                shape.placement.position += offset;
                shape
            })
        });
        let bodies = copies.zip(&first.bodies).map(|(shape, sample)| {
            let own = shape.form.bounds(Placement::IDENTITY);
            let inside = spread_points(own, 0..TRIED_POINTS).filter(|&at| shape.form.contains(at));
            Solid {
                name: sample.name.clone(),
                points: inside.map(|point| shape.placement.apply(point)).collect(),
                size: own.size().max_element() * shape.placement.scale,
                is_container: false,
                shape,
            }
        });
        Self {
            solids: walls.chain(bodies).zip(poses(simulation, first)).collect(),
            masses: first.bodies.iter().map(|body| body.mass).collect(),
        }
    }

    /// Those that are in the scene and still have their shapes, where they are now.
    pub fn now(&self, simulation: &Simulation, sample: &Sample) -> Vec<Solid> {
        let model = simulation.model();
        let is_whole = |index: usize| {
            let Some(body) = index.checked_sub(sample.walls.len()) else { return true };
            // One that enters late may appear on top of another, and needs a while to push it away.
            let (start, interval) =
                (model.bodies[body].trajectory.start, model.scene.simulation.sample_interval.0);
            (start == 0.0 || sample.time > start + interval)
                && (sample.bodies[body].mass / self.masses[body] - 1.0).abs() < MAX_WEAR
        };
        let posed = self.solids.iter().zip(poses(simulation, sample)).enumerate();
        let whole = posed.filter(|&(index, _)| is_whole(index));
        whole.map(|(_, ((solid, from), to))| solid.moved(*from, to)).collect()
    }
}
