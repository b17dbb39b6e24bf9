//! A scene turned into what a simulation starts from: checked, in SI, and filled with particles.
//! It knows no solver, and no layout in memory.

mod bodies;
mod checks;
mod colours;
#[cfg(feature = "viewer")]
mod conditions;
mod emitters;
mod fills;
mod inlays;
mod lattices;
mod levels;
mod makeup;
mod materials;
mod plan;
mod powders;
mod probes;
mod reader;
mod shapes;
mod soundness;
mod speeds;
mod subject;
mod substances;
mod trajectory;
mod walls;

use glam::{DVec3, Vec3};
use serde::{Deserialize, Serialize};

pub use bodies::Body;
pub use emitters::Emitter;
pub use fills::{LiquidParticle, Pool};
pub use makeup::{Coat, MAX_PARTS, Makeup, Part};
#[cfg(feature = "cli")]
pub(crate) use materials::at_temperature;
pub(crate) use plan::MACH_FACTOR;
pub use plan::Plan;
pub use powders::{Powder, PowderSource};
pub use probes::Probe;
pub(crate) use reader::MAX_NESTING;
pub use shapes::Geometry;
pub use substances::{MAX_SUBSTANCES, Mixture, Substance, WHOLE};
pub use trajectory::{Trajectory, Waypoint};
pub use walls::{DistanceGrid, Node, Primitive, Wall};

use crate::figures::rounded;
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
    pub substances: Vec<Substance>,
    /// The container's, wherever it moves.
    pub bounds: Bounds,
    /// The part of that which a camera should show, if it is known.
    #[serde(default)]
    pub subject: Option<Bounds>,
    /// Lab time less speedup × simulated time. It is zero unless the speed-up has changed in a run.
    #[serde(default)]
    pub(crate) lab_time_offset: f64,
    /// The container, then the obstacles.
    pub walls: Vec<Wall>,
    pub drains: Vec<Wall>,
    pub bodies: Vec<Body>,
    /// The shapes that the bodies start with.
    pub fields: Vec<DistanceField>,
    pub makeups: Vec<Makeup>,
    /// The scene's, and then those that its bodies crumble into.
    pub powders: Vec<Powder>,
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
    /// Those, and as many more as would fill the bodies and the grains.
    pub starting_particles: usize,
    /// The most particles that there will be by the scene's end.
    pub particle_capacity: u32,
    /// The liquid of the pools, then any other liquid. A checkpoint has neither.
    #[serde(skip)]
    pub liquid: Vec<LiquidParticle>,
    #[serde(skip)]
    pub pools: Vec<Pool>,
    /// Nor has it the mixture in each fill, or the places of the parcels of the scene's powders.
    #[serde(skip)]
    pub mixtures: Vec<Mixture>,
    #[serde(skip)]
    pub parcel_places: Vec<Vec3>,
    /// What the user should know about the scene, though it does not stop a run.
    #[serde(skip)]
    pub notes: Vec<String>,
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

    /// The experiment's clock at some simulated time.
    pub fn lab_time(&self, time: f64) -> f64 {
        self.lab_time_offset + time * self.scene.dissolution.speedup
    }

    pub fn gravity(&self) -> Vec3 {
        vector(self.scene.simulation.gravity)
    }

    /// About the fastest that anything moves.
    pub fn typical_speed(&self) -> f32 {
        self.sound_speed_and_cfl().0 as f32 / MACH_FACTOR as f32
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

    pub fn parcels(&self) -> usize {
        self.powders.iter().map(|powder| powder.parcels as usize).sum()
    }

    /// The most that a picture can have: one for each particle and each parcel.
    pub fn sprite_capacity(&self) -> usize {
        self.particle_capacity as usize + self.parcels()
    }

    /// Whether it has any solid that can dissolve.
    pub fn is_dissolving(&self) -> bool {
        self.bodies.iter().any(|body| body.is_soluble)
            || self.powders.iter().any(|powder| powder.part.substance.is_some())
    }

    /// The mass of a substance that starts as solid, in kg.
    pub fn dose(&self, substance: usize) -> f64 {
        let in_bodies = self.bodies.iter().flat_map(|body| &self.makeups[body.field].parts);
        let poured = self.powders.iter().take(self.scene.powder.len()).map(|powder| &powder.part);
        let own = in_bodies.chain(poured).filter(|part| part.substance == Some(substance));
        own.fold(0.0, |sum, part| {
            sum + self.amount_of(part) as f64 * self.unit_of(part) * part.density
        })
    }

    /// The thickest solution's viscosity over the solvent's density, in m²/s.
    pub(crate) fn max_viscosity(&self) -> f64 {
        let max_log_viscosity =
            |it: &Substance| it.log_viscosities.iter().copied().fold(0.0, f32::max);
        let thickening = self.substances.iter().map(max_log_viscosity).sum::<f32>().exp();
        self.scene.liquid.kinematic_viscosity() * f64::from(thickening)
    }

    /// The greatest diffusivity of any substance in dilute solution, in m²/s.
    pub(crate) fn max_diffusivity(&self) -> f64 {
        self.substances.iter().map(|substance| substance.diffusivity).fold(0.0, f64::max)
    }

    pub(crate) fn relative_density(&self, mixture: &Mixture) -> f32 {
        substances::relative_density(&self.scene, &self.substances, mixture)
    }

    /// The particles of its pools, which come first in `liquid`.
    pub(crate) fn pooled_particles(&self) -> usize {
        self.pools.iter().map(|pool| pool.particles).fold(0, usize::saturating_add)
    }

    /// Whether a point is finite, and no further outside `bounds` than their longest side.
    pub(crate) fn is_near_container(&self, point: Vec3) -> bool {
        let near = self.bounds.padded(self.bounds.size().max_element());
        point.is_finite() && near.distance_squared(point) == 0.0
    }

    /// The volume of a liquid particle, in m³.
    pub fn particle_volume(&self) -> f64 {
        self.scene.simulation.spacing.0.powi(3)
    }

    /// The mass of an amount of a substance, in kg.
    pub(crate) fn solute_mass(&self, substance: usize, amount: i64) -> f64 {
        self.substances[substance].concentration(amount) * self.particle_volume()
    }

    /// The volume of one unit of a part's amount, in m³.
    pub(crate) fn unit_of(&self, part: &Part) -> f64 {
        self.particle_volume() / part.whole(&self.substances) as f64
    }

    /// At the start.
    pub(crate) fn amount_of(&self, part: &Part) -> i64 {
        (part.volume / self.unit_of(part)).round() as i64
    }
}

/// A length for a message, to three figures.
fn millimetres(length: f32) -> String {
    let rounded = rounded((length * 1e3).into(), 3);
    format!("{rounded} mm")
}
