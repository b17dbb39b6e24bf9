//! A temperature, whose units differ by an offset as well as a size.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::units::Dimension;

const FREEZING: f64 = 273.15;
const KELVIN: Dimension = Dimension { name: "temperature", units: &[("K", 1.0)] };

/// In kelvin. Water is liquid at any that a scene can give.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize)]
pub struct Temperature(pub f64);

impl Temperature {
    pub const fn of_celsius(degrees: f64) -> Self {
        Self(FREEZING + degrees)
    }

    /// Rounded, so that one temperature is the same in any unit.
    pub fn celsius(self) -> f64 {
        ((self.0 - FREEZING) * 1e6).round() / 1e6
    }

    fn of_liquid_water(kelvin: f64) -> Result<Self, String> {
        match Self(kelvin) {
            liquid if (0.0..=100.0).contains(&liquid.celsius()) => Ok(liquid),
            _ if (0.0..=100.0).contains(&kelvin) => Err(format!(
                "a bare temperature is in kelvin, and water is ice at {kelvin} K; write \"{kelvin} °C\""
            )),
            other => Err(format!("{other} is not from 0 to 100 °C, where water is liquid")),
        }
    }
}

impl fmt::Display for Temperature {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} °C", self.celsius())
    }
}

impl FromStr for Temperature {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let split =
            text.find(|c: char| c.is_alphabetic() && !"eE".contains(c) || "°˚℃".contains(c));
        let (number, unit) = text.split_at(split.unwrap_or(text.len()));
        if number.trim().is_empty() {
            return Err(format!("`{text}` is not a temperature, such as \"37 °C\""));
        }
        let number = KELVIN.parse(number)?;
        let plain = unit.to_lowercase().replace("deg", "").replace(['°', 'º', '˚', ' '], "");
        Self::of_liquid_water(match plain.trim() {
            "c" | "℃" | "celsius" => FREEZING + number,
            "f" => FREEZING + (number - 32.0) / 1.8,
            "k" => number,
            _ if unit.is_empty() => number,
            _ => return Err(format!("`{unit}` is not a unit of temperature; use °C, K or °F")),
        })
    }
}

impl<'de> Deserialize<'de> for Temperature {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TemperatureVisitor)
    }
}

struct TemperatureVisitor;

impl Visitor<'_> for TemperatureVisitor {
    type Value = Temperature;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a temperature, such as \"37 °C\"")
    }

    fn visit_f64<E: de::Error>(self, kelvin: f64) -> Result<Temperature, E> {
        Temperature::of_liquid_water(kelvin).map_err(E::custom)
    }

    fn visit_i64<E: de::Error>(self, kelvin: i64) -> Result<Temperature, E> {
        self.visit_f64(kelvin as f64)
    }

    fn visit_u64<E: de::Error>(self, kelvin: u64) -> Result<Temperature, E> {
        self.visit_f64(kelvin as f64)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Temperature, E> {
        text.parse().map_err(E::custom)
    }
}

impl JsonSchema for Temperature {
    fn schema_name() -> Cow<'static, str> {
        "Temperature".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["number", "string"], "title": "temperature", "units": ["°C", "K", "°F"] })
    }
}
