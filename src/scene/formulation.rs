//! The keys of a scene file for bodies of several materials, and for powders.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize};

use super::placing::Scale;
use super::shape::{Part, Placed, Shape, shaped};
use super::units::{Angle, Length, Mass, QuantityOrTable, Time};

shaped! {
    /// A region is the part of a body that lies inside a shape, and is made of another material. It
    /// is placed relative to the body's centre, and rotates and scales with the body. Where regions
    /// overlap, the later one wins.
    Region {
        /// The name of the region's material, which is either built in or defined under
        /// `[materials]`.
        pub material: String,
    }
}

/// A coat is a layer of uniform thickness outside a body's shape. The body dissolves only where the
/// coat has an opening or has dissolved away.
#[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Coat {
    /// The name of the coat's material, which may be soluble or insoluble. It is either built in or
    /// defined under `[materials]`.
    pub material: String,
    /// The thickness of the coat. It may be far below the particle spacing, but must be above zero
    /// and less than the shortest side of the body's bounding box.
    pub thickness: Length,
    /// The holes in the coat, given as shapes that are placed relative to the body's centre. The
    /// part of the body's surface that lies inside one of these shapes is left bare.
    #[serde(default)]
    pub openings: Vec<Part>,
}

/// A body that disintegrates sheds grains from its whole surface at a steady rate once it is wet.
/// Each of its materials becomes a separate powder.
#[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Disintegration {
    /// The disintegration time, from when liquid first reaches the body's core until all of the
    /// body has crumbled. It is in lab time, which is simulated time multiplied by
    /// `dissolution.speedup`.
    pub time: Time,
    /// The diameter, or the size distribution, of the grains that the body crumbles into.
    pub diameter: GrainSize,
    /// The number of parcels that the body's grains are grouped into, where a parcel is many
    /// identical grains that move together. By default the scene's powders share about one parcel
    /// for every four liquid particles.
    pub parcels: Option<u32>,
}

shaped! {
    /// A powder is a mass of spherical grains, which start at rest and spread evenly through a
    /// shape. If the grains would fill more than half of the shape, Noyes enlarges it and prints a
    /// note. Powders need the projection solver.
    Powder {
        /// The powder's name in `powders.csv`, which no other powder may share. The default names
        /// are `powder-0`, `powder-1` and so on.
        pub name: Option<String>,
        /// The name of the grains' material, which is either built in or defined under
        /// `[materials]`.
        pub material: String,
        /// The total mass of the powder.
        pub mass: Mass,
        /// The diameter, or the size distribution, of the powder's grains.
        pub diameter: GrainSize,
        /// The simulated time at which the powder enters the scene. The default is 0.
        pub start: Option<Time>,
        /// The number of parcels that the powder's grains are grouped into, where a parcel is many
        /// identical grains that move together. By default the scene's powders share about one
        /// parcel for every four liquid particles. Noyes uses no more parcels than there are
        /// grains, and a scene may have up to 20 million.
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
            "description": "The size of grains is either one diameter, or a table \
                `{ d10 = …, d50 = …, d90 = … }` of the diameters below which 10%, 50% and 90% of \
                the mass lies. The distribution is log-normal, with separate widths below and \
                above `d50`. Both `d10` and `d90` must be within a factor of 30 of `d50`, `d10` \
                must be at least 0.1 µm, and `d50` must be at most four particle spacings.",
            "type": ["number", "string", "object"],
        })
    }
}
