//! From what a user chose to a model that fits the machine.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};
use glam::Vec3Swizzles;
use indicatif::HumanBytes;

use crate::geometry::{MeshFormat, read_mesh};
use crate::model::{MOST_PARTICLES, Model, Plan};
use crate::scene::{BadInput, Flaw, Source};
use crate::sim::{BYTES_PER_PARTICLE, Backend, device_bytes, free_host_bytes};

/// Lets two cores finish the default scene within a minute.
const DEFAULT_SPACING_ON_CPU: &str = "6.5 mm";

/// The furthest that a `--mesh` reaches sideways, over the longest side of the body it replaces.
const MOST_MESH_RADIUS: f32 = 0.58;

/// What the host holds for each particle while a model is built and its pools settle.
const HOST_BYTES_PER_PARTICLE: usize = 200;

/// A scene and the changes to it, as options or the viewer's panel give them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Choice {
    /// A file, or the name of a built-in scene.
    pub scene: Option<PathBuf>,
    /// Takes the place of the first body.
    pub mesh: Option<PathBuf>,
    pub material: Option<String>,
    /// Keys and their new values.
    pub set: Vec<(String, String)>,
    /// About how many to choose the spacing for.
    pub particles: Option<f64>,
}

/// A scene with the user's changes, ready to be built at any size.
pub struct Setup {
    pub source: Source,
    pub plan: Plan,
}

impl Setup {
    pub fn new(choice: &Choice, backend: &Backend) -> Result<Self, BadInput> {
        let mut source = Source::open(choice.scene.as_deref().unwrap_or(Path::new("default")))?;
        if source.name == "default" && matches!(backend, Backend::Cpu) {
            source.set(
                "simulation.spacing",
                DEFAULT_SPACING_ON_CPU,
                "the default scene's spacing on the CPU",
            );
        }
        if let Some(mesh) = &choice.mesh {
            put_mesh(&mut source, mesh)?;
        }
        if let Some(material) = &choice.material {
            put_material(&mut source, material)?;
        }
        for (key, value) in &choice.set {
            source.set(key, value, &format!("--set {key}={value}"));
        }
        Ok(Self { plan: plan(&source)?, source })
    }

    /// A name for the folder of results.
    pub fn name(&self) -> String {
        Path::new(&self.source.name).file_stem().unwrap_or_default().to_string_lossy().into()
    }

    /// Refuses a scene that will not fit in the back end's memory before building it.
    pub fn model(&mut self, particles: Option<f64>, backend: &Backend) -> Result<Arc<Model>> {
        if let Some(count) = particles {
            self.plan.aim_for(count);
            let spacing = self.plan.scene.simulation.spacing.0;
            self.source.set(
                "simulation.spacing",
                &format!("{spacing:e}"),
                &format!("--particles {count}"),
            );
        }
        let (count, host) = (self.plan.particle_estimate(), free_host_bytes()?);
        let memories = match backend {
            Backend::Cpu => {
                vec![(BYTES_PER_PARTICLE + HOST_BYTES_PER_PARTICLE, host, "this machine".into())]
            }
            Backend::Cuda(_) => vec![
                (
                    BYTES_PER_PARTICLE,
                    backend.free_bytes()?,
                    format!("the {}", backend.device_name()),
                ),
                (HOST_BYTES_PER_PARTICLE, host, "this machine".into()),
            ],
        };
        for (each, free, place) in &memories {
            self.check_room(count * *each as f64, *free, place)?;
        }
        let model = self.plan.build().map_err(|flaw| self.source.explain(&flaw))?;
        self.check_room(device_bytes(&model) as f64, backend.free_bytes()?, &memories[0].2)?;
        Ok(Arc::new(model))
    }

    fn check_room(&self, needed: f64, free: u64, place: &str) -> Result<()> {
        if needed <= free as f64 {
            return Ok(());
        }
        let count = self.plan.particle_estimate();
        let fitting = (0.7 * count * free as f64 / needed).min(0.9 * MOST_PARTICLES);
        let message = format!(
            "about {count:.2e} particles need {needed:.2e} bytes, and {} are free on {place}; \
             a spacing of {:.3} mm ({fitting:.1e} particles) would fit",
            HumanBytes(free),
            (self.plan.geometry.particle_volume / fitting).cbrt() * 1e3,
        );
        bail!(self.source.explain(&Flaw::new("simulation.spacing", message)))
    }
}

fn plan(source: &Source) -> Result<Plan, BadInput> {
    Plan::new(source.scene()?, &source.folder).map_err(|flaw| source.explain(&flaw))
}

fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}

fn put_mesh(source: &mut Source, path: &Path) -> Result<(), BadInput> {
    let origin = format!("--mesh {}", path.display());
    let refuse = |cause: String| BadInput(format!("{origin}: {cause}"));
    let mesh =
        read_mesh(path).map_err(|error| refuse(format!("cannot read the mesh: {error:#}")))?;
    let bodies = plan(source)?.geometry.bodies;
    let replaced =
        &bodies.first().ok_or_else(|| refuse("the scene has no body to replace".into()))?.shape;

    let z_up = MeshFormat::of(path).is_ok_and(MeshFormat::is_usually_z_up);
    let radius = mesh
        .corners()
        .map(|corner| if z_up { corner.xy() } else { corner.xz() }.length())
        .fold(0.0, f32::max);
    let size = replaced.bounds().size().max_element() * (MOST_MESH_RADIUS / radius).min(1.0);
    let file = std::path::absolute(path).map_err(|error| refuse(error.to_string()))?;
    let (file, up) = (quoted(&file.to_string_lossy()), quoted(if z_up { "z" } else { "y" }));
    source.set(
        "body.0.shape",
        &format!("{{ mesh = {{ file = {file}, size = {size:e}, up = {up} }} }}"),
        &origin,
    );
    source.set(
        "body.0.name",
        &quoted(&path.file_stem().unwrap_or_default().to_string_lossy()),
        &origin,
    );
    source.set("body.0.rotate_deg", "[0, 0, 0]", &origin);
    source.set("body.0.scale", "1", &origin);
    source.set("body.0.grip", "[0, 0, 0]", &origin);
    Ok(())
}

/// Replaces the first body's material, in every body that has it.
fn put_material(source: &mut Source, material: &str) -> Result<(), BadInput> {
    let origin = format!("--material {material}");
    let bodies = source.scene()?.body;
    let first =
        bodies.first().ok_or_else(|| BadInput(format!("{origin}: the scene has no body")))?;
    for (index, _) in bodies.iter().enumerate().filter(|(_, body)| body.material == first.material)
    {
        source.set(&format!("body.{index}.material"), &quoted(material), &origin);
    }
    Ok(())
}
