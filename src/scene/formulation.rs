//! The keys of a scene file for bodies of several materials, and for powders.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize};

use super::placing::Scale;
use super::shape::{Part, Placed, Shape, shaped};
use super::units::{Angle, Length, Mass, QuantityOrTable, Time};

shaped! {
    /// A part of a body that is of another material. It is placed from the body's centre, and turns and scales with the body. A later region replaces an earlier one.
    Region {
        /// Built in, or a table under `[materials]`.
        pub material: String,
    }
}

/// An even layer over a body's shape.
#[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Coat {
    /// It may be soluble or not.
    pub material: String,
    /// It may be as thin as you like, and must be thinner than the body.
    pub thickness: Length,
    /// The surface that lies inside these shapes has no coat. They are placed from the body's centre.
    #[serde(default)]
    pub openings: Vec<Part>,
}

/// A body's crumbling into powder.
#[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Disintegration {
    /// The lab time from when liquid first reaches the body until it has all crumbled.
    pub time: Time,
    /// Of its grains.
    pub diameter: GrainSize,
    /// How many parcels carry its grains. By default it follows from the liquid's particles.
    pub parcels: Option<u32>,
}

shaped! {
    /// Round grains that start spread evenly through a shape. They need the projection solver.
    Powder {
        /// Its rows in `powders.csv`. By default `powder-0`, `powder-1` and so on.
        pub name: Option<String>,
        /// Built in, or a table under `[materials]`.
        pub material: String,
        /// Of all of it.
        pub mass: Mass,
        /// Of its grains.
        pub diameter: GrainSize,
        /// When it enters the scene. By default, at once.
        pub start: Option<Time>,
        /// How many parcels carry its grains. By default it follows from the liquid's particles.
        pub parcels: Option<u32>,
    }
}

/// The diameters under which 10%, 50% and 90% of a powder's mass lie.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Percentiles {
    pub d10: Length,
    pub d50: Length,
    pub d90: Length,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum GrainSize {
    One(Length),
    Spread(Percentiles),
}

impl GrainSize {
    pub fn percentiles(self) -> Percentiles {
        match self {
            Self::One(size) => Percentiles { d10: size, d50: size, d90: size },
            Self::Spread(percentiles) => percentiles,
        }
    }
}

impl<'de> Deserialize<'de> for GrainSize {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(QuantityOrTable {
            expected: "a length such as \"0.5 mm\", or a table of `d10`, `d50` and `d90`",
            dimension: Length::DIMENSION,
            from_quantity: |value| Self::One(Length(value)),
            from_table: Self::Spread,
        })
    }
}

impl JsonSchema for GrainSize {
    fn schema_name() -> Cow<'static, str> {
        "GrainSize".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "A length, or `{ d10 = …, d50 = …, d90 = … }`: the diameters under which 10%, 50% and 90% of the mass lie. Each side of `d50` is log-normal.",
            "type": ["number", "string", "object"],
        })
    }
}
