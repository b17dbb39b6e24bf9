//! From what a user chose to a model that fits the machine.

use std::path::Path;
use std::sync::Arc;

use super::budget::Budget;
use super::overrides::Overrides;
use crate::error::{Result, check};
use crate::lightning::Storm;
use crate::model::{Model, Plan};
use crate::scene::{Scene, Source};
use crate::sim::Backend;

/// A scene with the user's changes, checked, and ready to be built at any size.
pub struct Setup {
    source: Source,
    plan: Plan,
}

/// A scene that has been built, and is ready to run.
#[derive(Clone)]
pub struct Prepared {
    /// For the folder of results.
    pub name: String,
    pub model: Arc<Model>,
    /// What the user should know of it, a line each.
    pub notes: Vec<String>,
    pub(super) storm: Storm,
}

impl Setup {
    /// The back end matters only to built-in scenes, which are coarser on the CPU.
    pub fn new(overrides: &Overrides, backend: &Backend) -> Result<Self> {
        check!(
            overrides.particles.is_none_or(|count| count >= 1.0),
            "the number of particles must be at least 1"
        );
        let source = overrides.source(backend)?;
        let mut setup = Self { plan: Plan::from_source(&source)?, source };
        overrides.particles.inspect(|&count| setup.aim_for(count));
        Ok(setup)
    }

    /// The scene's file name, without its extension.
    pub fn name(&self) -> String {
        Path::new(&self.source.name).file_stem().unwrap_or_default().to_string_lossy().into()
    }

    /// With the user's changes.
    pub fn scene(&self) -> &Scene {
        &self.plan.scene
    }

    /// Chooses the spacing that gives about this many particles.
    pub fn aim_for(&mut self, particles: f64) {
        self.plan.aim_for(particles);
        let spacing = self.plan.scene.simulation.spacing.0;
        self.source.set(
            "simulation.spacing",
            &format!("{spacing:e}"),
            &format!("--particles {particles}"),
        );
    }

    /// Refuses a scene that will not fit in the back end's memory before building it.
    pub fn build(&self, backend: &Backend) -> Result<Prepared> {
        let (budget, explain) = (Budget::of(backend)?, |error| self.source.explain(&error));
        budget.check_plan(&self.plan).map_err(explain)?;
        let model = self.plan.build().map_err(explain)?;
        budget.check_model(&self.plan, &model)?.map_err(explain)?;
        let storm = Storm::of(&model)?.map_err(explain)?;

        let mut notes: Vec<String> =
            model.notes.iter().map(|note| format!("note: {note}")).collect();
        let duration = model.scene.simulation.duration.0;
        if let Some(late) = model.scene.lightning.iter().position(|bolt| bolt.at.0 > duration) {
            notes.push(format!("note: lightning.{late} is due after the run ends"));
        }
        Ok(Prepared { name: self.name(), model: Arc::new(model), notes, storm })
    }
}

/// For the viewer, which changes a scene while it runs.
#[cfg(feature = "viewer")]
impl Setup {
    /// With one more change.
    pub(crate) fn with(&self, key: &str, value: &str) -> Result<Self> {
        let mut source = self.source.clone();
        source.set(key, value, &format!("{key}={value}"));
        Ok(Self { plan: Plan::from_source(&source)?, source })
    }

    /// `model` was built from this scene, and takes its stirring, gravity, liquid and speed-up at some time.
    pub(crate) fn apply_to(&self, model: &Model, time: f64) -> Model {
        model.under_conditions_of(&self.plan, time)
    }

    /// With the user's changes but none of the values that follow from them, and with the full paths
    /// of its meshes.
    pub(crate) fn scene_as_given(&self) -> Result<Scene> {
        let (mut given, mut resolved) = (self.source.scene()?, self.plan.scene.clone());
        for (mesh, found) in given.meshes().into_iter().zip(resolved.meshes()) {
            mesh.file = found.file.clone();
        }
        Ok(given)
    }

    /// About how many particles it will have.
    pub(crate) fn particle_estimate(&self) -> f64 {
        self.plan.particle_estimate()
    }
}
