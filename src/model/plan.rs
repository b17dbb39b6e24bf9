//! From a scene to a model.

use std::path::Path;

use super::bodies::{Body, Footprint};
use super::emitters::Emitter;
use super::shapes::Geometry;
use super::substances::{self, Solute, WHOLE};
use super::{MAX_PARTICLES, Model, bodies, checks, fills, millimetres, probes, speeds, walls};
use crate::scene::units::{Length, Speed};
use crate::scene::{FlowSolver, Scene, SceneError, Settings, require};

/// The default sound speed over the fastest speed that the scene is likely to reach.
pub const MACH_FACTOR: f64 = 10.0;
const DEFAULT_CFL: f64 = 0.35;

/// A scene whose values have been checked and whose meshes have been read. It is quick to make,
/// and knows roughly how many particles it will take.
pub struct Plan {
    pub scene: Scene,
    pub geometry: Geometry,
    pub solute: Option<Solute>,
}

/// Returns a note on the keys that the solver has no use for, which are cleared.
fn choose_solver(settings: &mut Settings) -> Option<String> {
    let (solver, keys) = (settings.solver(), settings.sph_keys());
    settings.solver = Some(solver);
    if solver == FlowSolver::Sph || keys.is_empty() {
        return None;
    }
    *settings = Settings {
        equation_of_state: None,
        support: None,
        sound_speed: None,
        cfl: None,
        artificial_viscosity: None,
        ..*settings
    };
    Some(format!("the projection solver does not use `{}`, which only SPH has", keys.join("`, `")))
}

impl Plan {
    /// Mesh files are found relative to `folder`.
    pub fn new(mut scene: Scene, folder: &Path) -> Result<Self, SceneError> {
        checks::check_counts(&scene)?;
        checks::check_settings(&scene)?;
        let unused = choose_solver(&mut scene.simulation);
        let solute = substances::resolve(&mut scene)?;
        let mut geometry = Geometry::new(&scene, folder)?;
        geometry.notes.extend(unused);
        Ok(Self { scene, geometry, solute })
    }

    /// About how many particles, liquid and solid, the run will hold at most.
    pub fn particle_estimate(&self) -> f64 {
        self.geometry.particle_volume / self.scene.simulation.spacing.0.powi(3)
    }

    /// Chooses the spacing that gives about this many.
    pub fn aim_for(&mut self, particles: f64) {
        self.scene.simulation.spacing = Length((self.geometry.particle_volume / particles).cbrt());
    }

    /// Fills the scene with particles.
    pub fn build(&self) -> Result<Model, SceneError> {
        self.check_size()?;
        let (mut scene, geometry, solute) =
            (self.scene.clone(), &self.geometry, self.solute.as_ref());
        let wall_speed = speeds::wall_speed(geometry);
        let fastest = speeds::flow_speed(&scene, geometry, solute).max(wall_speed);
        scene.simulation.sound_speed.get_or_insert(Speed(MACH_FACTOR * fastest));
        scene.simulation.cfl.get_or_insert(DEFAULT_CFL);

        let (bodies, fields) = bodies::sample(&scene, geometry)?;
        let present = bodies.iter().filter(|body| body.is_present());
        let footprints: Vec<_> = present.map(|body| Footprint::new(body, &fields)).collect();
        let measure = |trial: &Geometry| fills::volume(&scene, trial, &footprints);
        let geometry = &geometry.with_exact_levels(&scene, measure)?;
        let filled = fills::pour(&scene, geometry, &footprints, solute)?;
        let emitter = |index| Emitter::new(&scene, index, geometry, solute);
        let emitters = (0..scene.emitter.len()).map(emitter).collect::<Result<_, _>>()?;
        let probes = probes::place(&scene, geometry)?;
        let walls = walls::compile_walls(&scene, geometry)?;
        let bounds = walls[0].trajectory.swept_bounds(&geometry.container);

        let in_particles = |body: &Body| body.volume / scene.simulation.spacing.0.powi(3);
        let particles =
            filled.particles.len() + bodies.iter().map(in_particles).sum::<f64>().ceil() as usize;
        let soluble: f64 = bodies.iter().filter(|body| body.is_soluble).map(in_particles).sum();
        let dissolved: i64 = filled.particles.iter().map(|particle| particle.solute).sum();
        let all_solute = dissolved + (soluble * WHOLE as f64) as i64;
        let mut model = Model {
            origin: geometry.origin,
            solute: self.solute.clone(),
            bounds,
            walls,
            drains: walls::compile_drains(&scene, geometry, bounds)?,
            bodies,
            fields,
            emitters,
            probes,
            is_container_convex: geometry.container.form.is_convex(),
            open_volume: geometry.open_volume,
            wall_speed: wall_speed as f32,
            pool_pressure: filled.pool_pressure,
            liquid_particles: filled.particles.len(),
            starting_particles: particles,
            mean_solute: all_solute / particles.max(1) as i64,
            particle_capacity: 0,
            liquid: filled.particles,
            pools: filled.pools,
            scene,
        };
        model.set_duration(self.scene.simulation.duration);
        Ok(model)
    }

    fn check_size(&self) -> Result<(), SceneError> {
        let estimate = self.particle_estimate();
        require!(
            estimate <= MAX_PARTICLES,
            "simulation.spacing",
            "this makes about {estimate:.1e} particles and the limit is {MAX_PARTICLES:.1e}; \
             the finest spacing that fits is {:.3} mm",
            (self.geometry.particle_volume / MAX_PARTICLES).cbrt() * 1.01e3
        );
        let width = self.geometry.container.bounds().size().min_element();
        require!(
            width >= 2.0 * self.scene.simulation.spacing.f32(),
            "simulation.spacing",
            "the container is {} across, which is less than two spacings",
            millimetres(width)
        );
        Ok(())
    }
}
