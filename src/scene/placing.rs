//! The keys of a scene file that say how a shape is sized and set in place.

use std::borrow::Cow;
use std::fmt;
use std::path::PathBuf;

use glam::DVec3;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::units::Length;

/// These keys name the file of a triangle mesh, and say how the mesh is sized and oriented.
#[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct MeshFile {
    /// The path of an OBJ, STL, PLY, OFF, 3MF, glTF or GLB file, relative to the folder of the
    /// scene file.
    pub file: PathBuf,
    /// The length to which the longest side of the mesh's bounding box is scaled. Give either this
    /// key or `unit`. A 3MF file states its own unit, and so needs neither.
    pub size: Option<Length>,
    /// The unit of length of the file's coordinates, such as `"mm"`. Give either this key or
    /// `size`. A 3MF file states its own unit, which this key overrides.
    pub unit: Option<String>,
    /// The axis of the file's coordinates that points up. The default is `y` for glTF and GLB
    /// files, and `z` for all other formats.
    pub up: Option<Axis>,
    /// The point of the mesh that is placed at `position`, and about which the mesh is rotated.
    #[serde(default)]
    pub origin: Origin,
}

/// The axis of a mesh file that points up. Noyes rotates the mesh so that this axis lies along the
/// scene's z axis.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Axis {
    /// The file's x axis points up.
    X,
    /// The file's y axis points up, as it does in glTF files and in many OBJ and PLY files.
    Y,
    /// The file's z axis points up, so the mesh is not rotated.
    Z,
}

/// The point of a mesh that is placed at `position`.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    /// The centre of the mesh's bounding box is placed at `position`. This is the default, and may
    /// also be spelt `"center"`.
    #[default]
    #[serde(alias = "center")]
    Centre,
    /// The origin of the file's coordinates is placed at `position`. Use this to make an impeller
    /// turn about its shaft, or to fit the parts of an assembly together.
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
            "description": "A scale is either one factor, or a list of three factors along the \
                shape's own x, y and z axes. It is applied before `rotate_deg`. Each factor must \
                be at least 10⁻⁶ and less than 10⁶.",
            "type": ["number", "array"],
            "items": { "type": "number" },
            "minItems": 3,
            "maxItems": 3,
        })
    }
}
