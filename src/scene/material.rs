//! The keys of a scene file that say what the liquid and the solids are.

use std::borrow::Cow;
use std::collections::BTreeMap;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize};

use super::colour::Rgb;
use super::temperature::Temperature;
use super::units::{Density, Diffusivity, QuantityOrTable, Viscosity};
use super::water;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields, default)]
pub struct Liquid {
    /// Of everything, from 0 to 100 °C. Without it, water is at 20 °C and materials are as they are listed.
    pub temperature: Option<Temperature>,
    /// Of the solvent. By default, water's.
    pub density: Option<Density>,
    /// Dynamic, of the solvent. By default, water's.
    pub viscosity: Option<Viscosity>,
    /// What a bare concentration is of. By default, the scene's one soluble material.
    pub solute: Option<String>,
}

impl Liquid {
    /// In kg/m³.
    pub fn density(&self) -> f64 {
        self.density.map_or(water::density(self.temperature.unwrap_or(water::ROOM)), f64::from)
    }

    /// In Pa s.
    pub fn viscosity(&self) -> f64 {
        self.viscosity.map_or(water::viscosity(self.temperature.unwrap_or(water::ROOM)), f64::from)
    }

    /// In m²/s.
    pub fn kinematic_viscosity(&self) -> f64 {
        self.viscosity() / self.density()
    }
}

#[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Material {
    /// Of the solid. It is required, unless the material is built in.
    #[schemars(with = "Option<Density>")]
    pub density: Density,
    /// Mass per volume of saturated solution, at the scene's temperature. With neither this nor a table, the material does not dissolve.
    pub solubility: Option<Density>,
    /// Solubilities at rising temperatures. With `liquid.temperature`, they take the place of `solubility`.
    #[serde(default)]
    pub solubility_table: Vec<SolubilityRow>,
    /// Needed unless `transfer_coefficient` is given; then 1e-9 m²/s.
    pub diffusivity: Option<Diffusivity>,
    /// The temperature that `diffusivity` is for. With this and `liquid.temperature`, it is scaled by T/μ.
    pub diffusivity_temperature: Option<Temperature>,
    /// The saturated solution's density less the solvent's. By default, volumes add.
    pub density_gain: Option<Density>,
    /// The solution's viscosity over the solvent's, at even steps from no solute to saturation.
    #[serde(default)]
    pub relative_viscosity: Vec<f64>,
    /// The solution's diffusivity over `diffusivity`, at such steps.
    #[serde(default)]
    pub relative_diffusivity: Vec<f64>,
    /// Coulomb's coefficient. A contact takes the lower of its two bodies'.
    #[serde(default = "Material::friction")]
    pub friction: f64,
    /// Of the solid in pictures.
    pub colour: Option<Rgb>,
    /// What the solid does with light. By default `matt`.
    pub finish: Option<Finish>,
    /// Of its solution in pictures, when all has dissolved. White is colourless.
    pub solution_colour: Option<Rgb>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Finish {
    /// As a pressed tablet.
    #[default]
    Matt,
    /// Cloudy and sparkling, as rock salt.
    Crystal,
    /// As glass or hard candy.
    Clear,
    /// As brushed steel.
    Metal,
}

impl Material {
    /// Its saturated solution's density less that of a solvent, in kg/m³, if it dissolves.
    pub fn gain_in(&self, solvent_density: f64) -> Option<f64> {
        let if_volumes_add = self.solubility?.0 * (1.0 - solvent_density / self.density.0);
        Some(self.density_gain.map_or(if_volumes_add, f64::from))
    }

    fn friction() -> f64 {
        0.5
    }
}

/// A material's saturated solution at one temperature.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct SolubilityRow {
    pub temperature: Temperature,
    /// Mass per volume of saturated solution.
    pub solubility: Density,
    /// Its density less the solvent's. By default, in proportion to the material's own.
    pub density_gain: Option<Density>,
}

/// What is dissolved in some liquid.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Concentration {
    /// Of `liquid.solute`.
    Bare(Density),
    ByName(BTreeMap<String, Density>),
}

impl Default for Concentration {
    fn default() -> Self {
        Self::Bare(Density(0.0))
    }
}

impl<'de> Deserialize<'de> for Concentration {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(QuantityOrTable {
            expected: "a concentration such as \"5 g/L\", or a table such as { salt = 5 }",
            dimension: Density::DIMENSION,
            from_quantity: |value| Self::Bare(Density(value)),
            from_table: Self::ByName,
        })
    }
}

impl JsonSchema for Concentration {
    fn schema_name() -> Cow<'static, str> {
        "Concentration".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "A concentration of `liquid.solute`, or a table of concentrations by material, such as `{ salt = \"5 g/L\", dye = \"1 mg/L\" }`.",
            "type": ["number", "string", "object"],
        })
    }
}
