//! The keys of a scene file that only a body has.

use std::borrow::Cow;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::units::Length;

/// The way in which a body is moved. A soluble body dissolves whichever way it is moved.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Motion {
    /// The body moves under gravity, the liquid's forces and its contacts with other solids. This
    /// is the default.
    #[default]
    Free,
    /// The body's motion is prescribed, whatever forces act on it. It keeps its `velocity` and
    /// `spin`, or follows its `path` and `oscillate`.
    Driven,
    /// The body stays at rest where it is placed.
    Fixed,
    /// The body follows your hand, through the mouse, a haptic device or a recorded path.
    Held,
}

/// A rectangular grid of identical bodies, centred on the body's `position`. The copies of a body
/// called `name` are called `name-1`, `name-2` and so on.
#[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Copies {
    /// The number of copies along x, y and z. Each number must be at least 1.
    pub count: [u16; 3],
    /// The distance between the centres of neighbouring copies along x, y and z.
    pub pitch: [Length; 3],
}

/// The distance between a body's own particles.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BodySpacing {
    Of(Length),
    /// The same as the liquid's.
    Liquid,
}

const LIQUID: &str = "liquid";

impl Serialize for BodySpacing {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Of(length) => length.serialize(serializer),
            Self::Liquid => LIQUID.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for BodySpacing {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(SpacingVisitor)
    }
}

struct SpacingVisitor;

impl Visitor<'_> for SpacingVisitor {
    type Value = BodySpacing;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "a length such as \"0.2 mm\", or \"{LIQUID}\"")
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<BodySpacing, E> {
        Length::DIMENSION.visit_f64(value).map(Length).map(BodySpacing::Of)
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<BodySpacing, E> {
        self.visit_f64(value as f64)
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<BodySpacing, E> {
        self.visit_f64(value as f64)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<BodySpacing, E> {
        if text.trim().eq_ignore_ascii_case(LIQUID) {
            return Ok(BodySpacing::Liquid);
        }
        Length::DIMENSION.visit_str(text).map(Length).map(BodySpacing::Of)
    }
}

impl JsonSchema for BodySpacing {
    fn schema_name() -> Cow<'static, str> {
        "BodySpacing".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "The spacing of a body's lattice of solid particles. Give either a \
                length that is no greater than the body's longest side, or `\"liquid\"` to use \
                the same spacing as the liquid.",
            "type": ["number", "string"],
        })
    }
}
