//! From a scene to a model.

use std::path::Path;

use super::bodies::{Body, Footprints, Sampled};
use super::emitters::Emitter;
use super::makeup::Makeup;
use super::shapes::Geometry;
use super::substances::{self, Mixture, Substance};
use super::{
    MAX_PARTICLES, Model, bodies, checks, fills, materials, millimetres, powders, probes, speeds,
    walls,
};
use crate::scene::units::{Length, Speed};
use crate::scene::{
    BadInput, Fill, FlowSolver, Scene, SceneError, Settings, Source, require, unknown_name,
};

/// The default sound speed over the fastest speed that the scene is likely to reach.
pub const MACH_FACTOR: f64 = 10.0;
const DEFAULT_CFL: f64 = 0.35;

/// A scene whose values have been checked and whose meshes have been read. It is quick to make,
/// and knows roughly how many particles it will take.
pub struct Plan {
    pub scene: Scene,
    pub geometry: Geometry,
    pub substances: Vec<Substance>,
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

/// The volume of each substance that starts as solid.
fn solid_volumes(
    scene: &Scene,
    substances: &[Substance],
    bodies: &[Body],
    makeups: &[Makeup],
) -> Vec<f64> {
    let volume = |Substance { name, density, .. }: &Substance| {
        let parts = bodies.iter().flat_map(|body| &makeups[body.field].parts);
        let in_bodies = parts.filter(|part| part.material == *name).map(|part| part.volume);
        let powders = scene.powder.iter().filter(|powder| powder.material == *name);
        in_bodies.chain(powders.map(|powder| powder.mass.0 / density)).sum()
    };
    substances.iter().map(volume).collect()
}

impl Plan {
    /// Mesh files are found relative to `folder`.
    pub fn new(mut scene: Scene, folder: &Path) -> Result<Self, SceneError> {
        checks::check_counts(&scene)?;
        checks::check_settings(&scene)?;
        let unused = choose_solver(&mut scene.simulation);
        let mentions = materials::resolve(&mut scene)?;
        let substances = substances::find(&mut scene, &mentions)?;
        let mut geometry = Geometry::new(&scene, folder)?;
        geometry.notes.extend(unused);
        // The scene as resolved can then be run from anywhere.
        for mesh in scene.meshes() {
            mesh.file = std::path::absolute(folder.join(&mesh.file)).unwrap_or(mesh.file.clone());
        }
        Ok(Self { scene, geometry, substances })
    }

    /// An error shows the line or the option that caused it.
    pub(crate) fn from_source(source: &Source) -> Result<Self, BadInput> {
        Self::new(source.scene()?, &source.folder).map_err(|error| source.explain(&error))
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
        let (mut scene, geometry, mut substances) =
            (self.scene.clone(), &self.geometry, self.substances.clone());
        let wall_speed = speeds::wall_speed(geometry);
        scene.simulation.sound_speed = Some(self.sound_speed());
        scene.simulation.cfl.get_or_insert(DEFAULT_CFL);

        let Sampled { bodies, fields, makeups } = bodies::sample(&scene, geometry, &substances)?;
        let particle = scene.simulation.spacing.0.powi(3);
        let solids = solid_volumes(&scene, &substances, &bodies, &makeups);
        for (substance, volume) in substances.iter_mut().zip(&solids) {
            substance.choose_unit(volume / particle);
        }
        let present = bodies.iter().filter(|body| body.is_present());
        let footprints = Footprints::new(present, &fields);
        let measure = |trial: &Geometry| fills::volume(&scene, trial, &footprints);
        let geometry = &geometry.with_exact_levels(&scene, measure)?;
        let mixture = |fill: &Fill| substances::mixture(&scene, &substances, &fill.concentration);
        let mixtures: Vec<Mixture> = scene.fill.iter().map(mixture).collect();
        let filled = fills::pour(&scene, geometry, &footprints, &substances, &mixtures)?;
        let emitter = |index| Emitter::new(&scene, index, geometry, &substances);
        let emitters = (0..scene.emitter.len()).map(emitter).collect::<Result<_, _>>()?;
        let probes = probes::place(&scene, geometry, &substances)?;
        let walls = walls::compile_walls(&scene, geometry)?;
        let bounds = walls[0].trajectory.swept_bounds(&geometry.container);

        let powders =
            powders::gather(&scene, &substances, &bodies, &makeups, self.particle_estimate())?;
        let mut notes = geometry.notes.clone();
        let parcel_places = powders::place(&powders, geometry, &footprints, &mut notes)?;

        let poured = powders[..scene.powder.len()].iter().map(|powder| powder.part.volume);
        let solid: f64 = bodies.iter().map(|body| body.volume).chain(poured).sum();
        let particles = filled.particles.len() + (solid / particle).ceil() as usize;
        for (index, (substance, solid)) in substances.iter_mut().zip(solids).enumerate() {
            let amounts = filled.particles.iter().map(|drop| mixtures[drop.fill as usize][index]);
            let all = amounts.sum::<i64>() as f64 + solid / particle * substance.whole as f64;
            substance.mean_amount = (all / particles.max(1) as f64) as i64;
        }
        let mut model = Model {
            origin: geometry.origin,
            substances,
            bounds,
            subject: None,
            lab_time_offset: 0.0,
            walls,
            drains: walls::compile_drains(&scene, geometry, bounds)?,
            bodies,
            fields,
            makeups,
            powders,
            emitters,
            probes,
            is_container_convex: geometry.container.form.is_convex(),
            open_volume: geometry.open_volume,
            wall_speed: wall_speed as f32,
            pool_pressure: filled.pool_pressure,
            liquid_particles: filled.particles.len(),
            starting_particles: particles,
            particle_capacity: 0,
            liquid: filled.particles,
            pools: filled.pools,
            mixtures,
            parcel_places,
            notes,
            scene,
        };
        model.set_duration(self.scene.simulation.duration);
        model.subject = Some(model.find_subject());
        if let Some(name) = &model.scene.camera.follow {
            let names: Vec<&str> = model.bodies.iter().map(|body| body.name.as_str()).collect();
            require!(
                names.contains(&name.as_str()),
                "camera.follow",
                "{}",
                unknown_name("body", name, &names)
            );
        }
        Ok(model)
    }

    pub(super) fn sound_speed(&self) -> Speed {
        let flow = speeds::flow_speed(&self.scene, &self.geometry, &self.substances);
        let fastest = flow.max(speeds::wall_speed(&self.geometry));
        self.scene.simulation.sound_speed.unwrap_or(Speed(MACH_FACTOR * fastest))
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
