//! Quantities as scenes give them: a bare number in SI, or a string with a unit.

use std::borrow::Cow;
use std::f64::consts::{PI, TAU};
use std::fmt;

use glam::{DVec3, Vec3};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

/// What is measured, and each of its units in SI.
#[derive(Clone, Copy)]
pub struct Dimension {
    pub name: &'static str,
    pub units: &'static [(&'static str, f64)],
}

impl Dimension {
    /// The size of a unit, however it is spaced and whichever way its µ, powers and dots are typed.
    pub fn unit(self, unit: &str) -> Result<f64, String> {
        let plain = |text: &str| -> String {
            let letters = text.chars().filter(|&c| !c.is_whitespace() && !"·⋅*.^".contains(c));
            let unify = |c| match c {
                'µ' | 'μ' => 'u',
                '²' => '2',
                '³' => '3',
                _ => char::to_ascii_lowercase(&c),
            };
            letters.map(unify).collect()
        };
        let found = self.units.iter().find(|(name, _)| plain(name) == plain(unit));
        found.map(|&(_, size)| size).ok_or_else(|| {
            let names: Vec<&str> = self.units.iter().map(|&(name, _)| name).collect();
            format!("`{unit}` is not a unit of {}; use {}", self.name, names.join(", "))
        })
    }

    pub fn parse(self, text: &str) -> Result<f64, String> {
        let text = text.trim();
        let numeric = text.find(|c: char| !c.is_ascii_digit() && !"+-.eE".contains(c));
        let (number, unit) = text.split_at(numeric.unwrap_or(text.len()));
        if unit.starts_with(',') {
            return Err(format!("`{text}` has a comma; write numbers like 2.5 or 2500"));
        }
        let number: f64 = number.parse().map_err(|_| {
            format!("`{text}` is not a {}, such as \"2.5 {}\"", self.name, self.units[0].0)
        })?;
        finite(number * if unit.is_empty() { 1.0 } else { self.unit(unit.trim())? })
    }
}

/// The solver works in 32 bits, and squares what it is given.
fn finite(value: f64) -> Result<f64, String> {
    if value.abs() < 1e12 { Ok(value) } else { Err(format!("{value:e} is not a usable number")) }
}

/// Reads a key that may be one quantity or a table.
pub(super) struct QuantityOrTable<Value, Table> {
    pub expected: &'static str,
    pub dimension: Dimension,
    pub from_quantity: fn(f64) -> Value,
    pub from_table: fn(Table) -> Value,
}

impl<'de, Value, Table: Deserialize<'de>> Visitor<'de> for QuantityOrTable<Value, Table> {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.expected)
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<Value, E> {
        self.dimension.visit_f64(value).map(self.from_quantity)
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Value, E> {
        self.visit_f64(value as f64)
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<Value, E> {
        self.visit_f64(value as f64)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Value, E> {
        self.dimension.visit_str(text).map(self.from_quantity)
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Value, A::Error> {
        Table::deserialize(de::value::MapAccessDeserializer::new(table)).map(self.from_table)
    }
}

impl Visitor<'_> for Dimension {
    type Value = f64;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(
            formatter,
            "a {}: a number in SI, or a string such as \"2.5 {}\"",
            self.name, self.units[0].0
        )
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<f64, E> {
        finite(value).map_err(E::custom)
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<f64, E> {
        self.visit_f64(value as f64)
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<f64, E> {
        self.visit_f64(value as f64)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<f64, E> {
        self.parse(text).map_err(E::custom)
    }
}

macro_rules! quantities {
    ($($type:ident, $name:literal: $($unit:literal = $size:expr),+;)*) => {$(
        #[doc = concat!("A ", $name, ", in SI.")]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
        pub struct $type(pub f64);

        impl $type {
            pub const DIMENSION: Dimension = Dimension { name: $name, units: &[$(($unit, $size)),+] };

            pub fn f32(self) -> f32 {
                self.0 as f32
            }
        }

        impl JsonSchema for $type {
            fn schema_name() -> Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!({ "type": ["number", "string"], "title": $name, "units": [$($unit),+] })
            }
        }

        impl From<$type> for f64 {
            fn from(quantity: $type) -> f64 {
                quantity.0
            }
        }

        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_any(Self::DIMENSION).map(Self)
            }
        }
    )*};
}

quantities! {
    Length, "length": "mm" = 1e-3, "m" = 1.0, "cm" = 1e-2, "µm" = 1e-6, "in" = 0.0254, "ft" = 0.3048;
    FlowRate, "flow rate": "mL/min" = 1e-6 / 60.0, "mL/s" = 1e-6, "mL/h" = 1e-6 / 3600.0, "µL/min" = 1e-9 / 60.0, "L/min" = 1e-3 / 60.0, "L/s" = 1e-3, "L/h" = 1e-3 / 3600.0, "m³/s" = 1.0, "m³/h" = 1.0 / 3600.0;
    Volume, "volume":
        "mL" = 1e-6, "L" = 1e-3, "µL" = 1e-9, "m³" = 1.0, "dm³" = 1e-3, "cm³" = 1e-6, "mm³" = 1e-9;
    Mass, "mass": "g" = 1e-3, "kg" = 1.0, "mg" = 1e-6, "µg" = 1e-9;
    Time, "time": "s" = 1.0, "ms" = 1e-3, "µs" = 1e-6, "min" = 60.0, "h" = 3600.0;
    Speed, "speed": "m/s" = 1.0, "cm/s" = 1e-2, "mm/s" = 1e-3, "µm/s" = 1e-6, "cm/min" = 1e-2 / 60.0;
    Spin, "rate of spin": "rpm" = TAU / 60.0, "rad/s" = 1.0, "deg/s" = PI / 180.0, "Hz" = TAU;
    Angle, "turn in degrees": "deg" = 1.0, "°" = 1.0, "rad" = 180.0 / PI;
    Acceleration, "gravity": "m/s²" = 1.0, "cm/s²" = 1e-2, "g" = 9.80665;
    Density, "density or concentration":
        "kg/m³" = 1.0, "g/cm³" = 1e3, "g/mL" = 1e3, "kg/L" = 1e3, "g/L" = 1.0, "mg/mL" = 1.0, "mg/L" = 1e-3,
        "µg/mL" = 1e-3;
    Viscosity, "viscosity": "mPa s" = 1e-3, "Pa s" = 1.0, "cP" = 1e-3;
    Diffusivity, "diffusivity": "m²/s" = 1.0, "cm²/s" = 1e-4, "mm²/s" = 1e-6, "µm²/s" = 1e-12;
}

pub fn vector<Q: Into<f64>>(components: [Q; 3]) -> Vec3 {
    exact_vector(components).as_vec3()
}

pub fn exact_vector<Q: Into<f64>>(components: [Q; 3]) -> DVec3 {
    DVec3::from(components.map(Into::into))
}

/// Of particles, such as `250k`.
pub fn count(text: &str) -> Result<f64, String> {
    let text = text.trim().to_lowercase();
    let scaled = [("k", 1e3), ("m", 1e6), ("", 1.0)]
        .into_iter()
        .find_map(|(suffix, scale)| Some(text.strip_suffix(suffix)?.parse::<f64>().ok()? * scale));
    scaled
        .filter(|count| (1.0..1e15).contains(count))
        .ok_or("it must be a count such as 30000, 30k or 1.5M".into())
}
