//! A scene turned into what a simulation starts from: checked, in SI, and filled with particles.
//! It knows no solver, and no layout in memory.

mod bodies;
mod checks;
mod emitters;
mod fills;
mod lattices;
mod levels;
mod plan;
mod probes;
mod shapes;
mod soundness;
mod speeds;
mod substances;
mod trajectory;
mod walls;

use glam::{DVec3, Vec3};
use serde::{Deserialize, Serialize};

pub use bodies::Body;
pub use emitters::Emitter;
pub use fills::{LiquidParticle, Pool};
pub use plan::Plan;
pub use probes::Probe;
pub use shapes::Geometry;
pub(crate) use shapes::MAX_NESTING;
pub use substances::{Solute, WHOLE};
pub use trajectory::{Trajectory, Waypoint};
pub use walls::{DistanceGrid, Node, Primitive, Wall};

use crate::geometry::{Bounds, DistanceField};
use crate::scene::units::{Time, vector};
use crate::scene::{Motion, Scene};

/// Fixed-point sums of solute hold this many particles.
pub const MAX_PARTICLES: f64 = 130e6;

/// What a [`Simulation`](crate::Simulation) starts from. It does not change during a run.
///
/// Its positions are measured from `origin`, so that 32 bits serve wherever the scene is.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Model {
    /// With the values that were chosen for it filled in.
    pub scene: Scene,
    /// In the scene's coordinates.
    pub origin: DVec3,
    pub solute: Option<Solute>,
    /// The container's, wherever it moves.
    pub bounds: Bounds,
    /// The container, then the obstacles.
    pub walls: Vec<Wall>,
    pub drains: Vec<Wall>,
    pub bodies: Vec<Body>,
    /// The shapes that the bodies start with.
    pub fields: Vec<DistanceField>,
    pub emitters: Vec<Emitter>,
    pub probes: Vec<Probe>,
    pub is_container_convex: bool,
    /// Inside the container and outside the obstacles.
    pub open_volume: f64,
    /// The speed of the fastest point of any wall.
    pub wall_speed: f32,
    /// Gravity times the depth of the deepest liquid that starts with nowhere to fall.
    pub pool_pressure: f32,
    /// The liquid's particles at the start.
    pub(crate) liquid_particles: usize,
    /// Those, and as many more as would fill the bodies; and the mean solute in one.
    pub starting_particles: usize,
    pub mean_solute: i64,
    /// The most particles that there will be by the scene's end.
    pub particle_capacity: u32,
    /// The liquid of the pools, then any other liquid. A checkpoint has neither.
    #[serde(skip)]
    pub liquid: Vec<LiquidParticle>,
    #[serde(skip)]
    pub pools: Vec<Pool>,
}

impl Model {
    /// Changes when the scene ends, and makes room for what emitters pour by then.
    pub fn set_duration(&mut self, duration: Time) {
        self.scene.simulation.duration = duration;
        // Emitters stop a little short of a full container.
        let full = (0.97 * self.open_volume / f64::from(self.spacing()).powi(3)).min(MAX_PARTICLES);
        let poured: f64 =
            self.emitters.iter().map(|emitter| emitter.particles_by(duration.0)).sum();
        let wanted = (self.starting_particles as f64 + poured).min(full) as usize;
        self.particle_capacity =
            self.particle_capacity.max(wanted.max(self.starting_particles) as u32);
    }

    pub fn solid_particles(&self) -> usize {
        self.bodies.iter().map(|body| self.particles_of(body)).sum()
    }

    /// A body's volume at the start, in cells of its own lattice.
    pub fn particles_of(&self, body: &Body) -> usize {
        (body.volume / self.fields[body.field].lattice.cell_volume()).round() as usize
    }

    pub fn liquid_particles(&self) -> usize {
        self.liquid_particles
    }

    /// Whether it never has any liquid.
    pub(crate) fn is_dry(&self) -> bool {
        self.liquid_particles == 0 && self.emitters.is_empty()
    }

    /// The index of the body whose motion is `held`.
    pub fn held_body(&self) -> Option<usize> {
        self.bodies.iter().position(|body| body.motion == Motion::Held)
    }

    /// The distance between liquid particles.
    pub fn spacing(&self) -> f32 {
        self.scene.simulation.spacing.f32()
    }

    pub fn gravity(&self) -> Vec3 {
        vector(self.scene.simulation.gravity)
    }

    /// About the fastest that anything moves.
    pub fn typical_speed(&self) -> f32 {
        self.sound_speed_and_cfl().0 as f32 / plan::MACH_FACTOR as f32
    }

    pub(crate) fn support(&self) -> f32 {
        self.scene.simulation.support_radius()
    }

    /// A built model's scene has both.
    pub(crate) fn sound_speed_and_cfl(&self) -> (f64, f64) {
        let settings = &self.scene.simulation;
        (settings.sound_speed.unwrap_or_default().0, settings.cfl.unwrap_or_default())
    }

    /// From the model's coordinates to the scene's.
    pub fn to_scene(&self, point: Vec3) -> DVec3 {
        self.origin + point.as_dvec3()
    }

    pub fn to_local(&self, point: DVec3) -> Vec3 {
        (point - self.origin).as_vec3()
    }

    /// The solute in a saturated liquid particle; zero with no solute.
    pub(crate) fn saturation(&self) -> i64 {
        self.solute.as_ref().map_or(0, Solute::saturation)
    }

    /// Of the thickest solution, over the solvent's density.
    pub(crate) fn max_viscosity(&self) -> f64 {
        let logs = self.solute.iter().flat_map(|solute| &solute.log_viscosities);
        let thickening = logs.fold(0.0, |most: f32, &log| most.max(log)).exp();
        self.scene.liquid.viscosity.0 / self.scene.liquid.density.0 * f64::from(thickening)
    }

    /// With no solute, the solvent's.
    pub(crate) fn solute_density(&self) -> f32 {
        self.solute.as_ref().map_or(self.scene.liquid.density.0, |solute| solute.density) as f32
    }

    pub(crate) fn relative_density(&self, concentration: f32) -> f32 {
        substances::relative_density(&self.scene, self.solute.as_ref(), concentration)
    }

    /// The solute that takes up a particle's volume once it has dissolved. It never takes up more
    /// than it did as a solid.
    pub(crate) fn solute_per_birth(&self) -> i64 {
        let solvent = self.scene.liquid.density.0;
        let shrinkage = self.solute.as_ref().map_or(1.0, |solute| {
            (1.0 - (solute.saturated_density - solvent) / solute.solubility) * solute.density
                / solvent
        });
        (WHOLE as f64 / shrinkage.clamp(1e-3, 1.0)).round() as i64
    }

    /// The mass of an amount of solute, in kg.
    pub(crate) fn solute_mass(&self, amount: i64) -> f64 {
        self.concentration(amount) * self.scene.simulation.spacing.0.powi(3)
    }

    /// The concentration of a particle that holds an amount of solute, in kg/m³.
    pub(crate) fn concentration(&self, amount: i64) -> f64 {
        amount as f64 / WHOLE as f64 * f64::from(self.solute_density())
    }

    /// The solute in a volume of solid.
    pub(crate) fn amount_in(&self, volume: f64) -> i64 {
        (volume / self.scene.simulation.spacing.0.powi(3) * WHOLE as f64).round() as i64
    }

    /// The reverse of `concentration`.
    pub(crate) fn nearest_amount(&self, concentration: f64) -> i64 {
        (concentration / f64::from(self.solute_density()) * WHOLE as f64).round() as i64
    }
}

/// A length for a message, to three figures.
fn millimetres(length: f32) -> String {
    let rounded: f64 = format!("{:.2e}", length * 1e3).parse().unwrap_or(f64::NAN);
    format!("{rounded} mm")
}
