//! A scene and a user's changes to it.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Deserializer};

use super::own_mesh::put_mesh;
use crate::error::BadInput;
use crate::scene::{Source, quoted, spacing_on_cpu};
use crate::sim::Backend;

/// A scene and the changes to it, as options or the viewer's panel give them.
#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default, deny_unknown_fields)]
pub struct Overrides {
    /// A file, or the name of a built-in scene. By default, `default`.
    pub scene: Option<PathBuf>,
    /// A scene as data, which takes the place of `scene`. Paths in it are from the current folder.
    pub data: Option<serde_json::Value>,
    /// Takes the place of the first body, scaled to fit.
    pub mesh: Option<PathBuf>,
    /// Replaces the first body's material, in every body that has it.
    pub material: Option<String>,
    /// Keys and their new values.
    #[serde(deserialize_with = "assignments")]
    pub set: Vec<(String, String)>,
    /// About how many particles to choose the spacing for.
    pub particles: Option<f64>,
}

/// From a map of keys to values of any kind. Text stays as it is, as on the command line.
fn assignments<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<(String, String)>, D::Error> {
    let written = |(key, value): (String, serde_json::Value)| match value {
        serde_json::Value::String(text) => Ok((key, text)),
        other => match toml::Value::try_from(other) {
            Ok(value) => Ok((key, value.to_string())),
            Err(_) => Err(serde::de::Error::custom(format!("`{key}` must have a value"))),
        },
    };
    serde_json::Map::deserialize(deserializer)?.into_iter().map(written).collect()
}

impl Overrides {
    /// A scene as it stands.
    pub fn scene(scene: impl Into<PathBuf>) -> Self {
        Self { scene: Some(scene.into()), ..Self::default() }
    }

    /// Gives a key, such as `body.0.material`, a new value. One that is not TOML is taken as text.
    pub fn with(mut self, key: &str, value: &str) -> Self {
        self.set.retain(|(other, _)| other != key);
        self.set.push((key.into(), value.into()));
        self
    }

    /// With all of the changes but `particles`.
    pub(crate) fn source(&self, backend: &Backend) -> Result<Source, BadInput> {
        let mut source = match &self.data {
            Some(data) => Source::from_data("scene", data)?,
            None => Source::open(self.scene.as_deref().unwrap_or(Path::new("default")))?,
        };
        if let (Backend::Cpu, Some(spacing)) = (backend, spacing_on_cpu(&source.name)) {
            source.set("simulation.spacing", spacing, "the built-in scene's spacing on the CPU");
        }
        if let Some(mesh) = &self.mesh {
            put_mesh(&mut source, mesh)?;
        }
        if let Some(material) = &self.material {
            put_material(&mut source, material)?;
        }
        for (key, value) in &self.set {
            source.set(key, value, &format!("--set {key}={value}"));
        }
        Ok(source)
    }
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
