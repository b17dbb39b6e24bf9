//! The keys of a scene file that say how a shape is sized and set in place.

use std::borrow::Cow;
use std::fmt;
use std::path::PathBuf;

use glam::DVec3;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::units::Length;

#[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct MeshFile {
    /// OBJ, STL, PLY, OFF, 3MF, glTF or GLB, relative to the scene file.
    pub file: PathBuf,
    /// The longest side of its bounding box. Give this or `unit`; a 3MF file needs neither.
    pub size: Option<Length>,
    /// The unit of the file's coordinates. By default, the one that a 3MF file states.
    pub unit: Option<String>,
    /// The file's axis that points up. By default, y for glTF and z for the others.
    pub up: Option<Axis>,
    /// The point of the mesh that `position` places, and that it turns about.
    #[serde(default)]
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Axis {
    X,
    Y,
    Z,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    /// The centre of its bounding box.
    #[default]
    #[serde(alias = "center")]
    Centre,
    /// The origin of the file's coordinates.
    File,
}

/// A factor along each of a shape's own axes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scale(pub DVec3);

impl Scale {
    /// The factor, if all three are the same.
    pub fn uniform(self) -> Option<f64> {
        (self.0 == DVec3::splat(self.0.x)).then_some(self.0.x)
    }
}

impl Default for Scale {
    fn default() -> Self {
        Self(DVec3::ONE)
    }
}

impl Serialize for Scale {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.uniform() {
            Some(factor) => factor.serialize(serializer),
            None => self.0.to_array().serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Scale {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ScaleVisitor)
    }
}

struct ScaleVisitor;

impl<'de> Visitor<'de> for ScaleVisitor {
    type Value = Scale;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a number, or a list of 3 numbers")
    }

    fn visit_f64<E: de::Error>(self, factor: f64) -> Result<Scale, E> {
        Ok(Scale(DVec3::splat(factor)))
    }

    fn visit_i64<E: de::Error>(self, factor: i64) -> Result<Scale, E> {
        self.visit_f64(factor as f64)
    }

    fn visit_u64<E: de::Error>(self, factor: u64) -> Result<Scale, E> {
        self.visit_f64(factor as f64)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Scale, A::Error> {
        match Vec::deserialize(de::value::SeqAccessDeserializer::new(list))?[..] {
            [x, y, z] => Ok(Scale(DVec3::new(x, y, z))),
            ref other => Err(de::Error::custom(format!(
                "this must be a number or a list of 3 values, not a list of {}",
                other.len()
            ))),
        }
    }
}

impl JsonSchema for Scale {
    fn schema_name() -> Cow<'static, str> {
        "Scale".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "One number, or a list of three for the shape's own x, y and z. It applies before `rotate_deg`.",
            "type": ["number", "array"],
            "items": { "type": "number" },
            "minItems": 3,
            "maxItems": 3,
        })
    }
}
