//! The keys of a scene file that say what the liquid and the solids are.

use std::borrow::Cow;
use std::collections::BTreeMap;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize};

use super::colour::Rgb;
use super::temperature::Temperature;
use super::units::{Density, Diffusivity, QuantityOrTable, Viscosity};
use super::water;

/// The `[liquid]` table describes the pure solvent, and sets the temperature of the scene.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields, default)]
pub struct Liquid {
    /// The uniform temperature of the whole scene, from 0 to 100 °C, which sets the properties of
    /// water and of the materials. Without this key, the water is at 20 °C and each material keeps
    /// its listed values. A bare number is in kelvin.
    pub temperature: Option<Temperature>,
    /// The density of the pure solvent. The default is the density of water at the scene's
    /// temperature.
    pub density: Option<Density>,
    /// The dynamic viscosity of the pure solvent. The default is the viscosity of water at the
    /// scene's temperature.
    pub viscosity: Option<Viscosity>,
    /// The name of the soluble material that a fill's or an emitter's `concentration` refers to
    /// when it is a single value. It may be left out if the scene has only one soluble material.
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

/// A table under `[materials]` describes a solid and its solution. The defaults below are for a new
/// material. A table with the name of a built-in material starts from the values that
/// `noyes materials` prints.
#[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Material {
    /// The density of the solid, which must be at least 0.1 kg/m³. This key is required unless the
    /// material is built in.
    #[schemars(with = "Option<Density>")]
    pub density: Density,
    /// The mass of solute per volume of saturated solution, at the scene's temperature. It must be
    /// less than the solid's `density`, and at least 10⁻⁷ of it. A material with neither this key
    /// nor a `solubility_table` does not dissolve.
    pub solubility: Option<Density>,
    /// The solubility at several temperatures, in rising order, between which Noyes interpolates
    /// its logarithm but does not extrapolate. If the scene gives `liquid.temperature`, the table
    /// takes the place of `solubility`. Otherwise the table is read at 20 °C, and only if there is
    /// no `solubility`.
    #[serde(default)]
    pub solubility_table: Vec<SolubilityRow>,
    /// The diffusion coefficient of the solute in dilute solution. A soluble material needs this
    /// key, unless the scene gives `dissolution.transfer_coefficient`, in which case the default is
    /// 10⁻⁹ m²/s.
    pub diffusivity: Option<Diffusivity>,
    /// The temperature at which `diffusivity` was measured. If the scene gives
    /// `liquid.temperature`, Noyes scales the diffusivity to it in proportion to T/μ, where μ is
    /// the viscosity of water (the Stokes–Einstein relation). Without this key the diffusivity is
    /// used as given.
    pub diffusivity_temperature: Option<Temperature>,
    /// The density of the saturated solution minus the density of the pure solvent, which drives
    /// natural convection. The default assumes that the volumes of the solid and the solvent add.
    pub density_gain: Option<Density>,
    /// The viscosity of the solution divided by that of the solvent, at two or more evenly spaced
    /// concentrations from zero to saturation. The first value must be 1, and all must be from
    /// 0.001 to 10⁹. By default the solute does not change the viscosity.
    #[serde(default)]
    pub relative_viscosity: Vec<f64>,
    /// The solute's diffusion coefficient divided by `diffusivity`, at two or more evenly spaced
    /// concentrations from zero to saturation. The first value must be 1, and all must be from
    /// 0.001 to 1,000. By default the diffusivity does not depend on the concentration.
    #[serde(default)]
    pub relative_diffusivity: Vec<f64>,
    /// The solid's coefficient of Coulomb friction, from 0 to 10. A contact between two bodies uses
    /// the lower of their coefficients, and a contact with a wall uses the body's. A coated body
    /// has the coefficient of its coat.
    #[serde(default = "Material::friction")]
    pub friction: f64,
    /// The colour of the solid in pictures. By default an insoluble material is grey, and each
    /// soluble material gets its own colour from a palette.
    pub colour: Option<Rgb>,
    /// The appearance of the solid's surface in pictures. The default is `matt`.
    pub finish: Option<Finish>,
    /// The colour of the solution in pictures, once all of this material has dissolved and mixed.
    /// White makes the solution colourless. By default each soluble material gets its own colour
    /// from a palette.
    pub solution_colour: Option<Rgb>,
}

/// The appearance of a solid in pictures, which has no effect on the physics. A body whose
/// materials have different finishes is drawn matt.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Finish {
    /// The solid is opaque and dull, like a pressed tablet. This is the default.
    #[default]
    Matt,
    /// The solid is cloudy and sparkling, like rock salt.
    Crystal,
    /// The solid is transparent, like glass or hard candy.
    Clear,
    /// The solid is metallic, like brushed steel.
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

/// One row of a `solubility_table` describes a material's saturated solution at one temperature.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct SolubilityRow {
    /// The temperature at which this row applies. It must be from 0 to 100 °C, and higher than that
    /// of the previous row.
    pub temperature: Temperature,
    /// The mass of solute per volume of saturated solution at this temperature.
    pub solubility: Density,
    /// The density of the saturated solution minus the density of the pure solvent, at this
    /// temperature. By default the material's own `density_gain` is scaled in proportion to the
    /// solubility.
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
            "description": "A concentration is a mass of solute per volume of solution, from zero \
                up to the solubility. Give either one value, which refers to the material that \
                `liquid.solute` names, or a table of values by material, such as \
                `{ salt = \"5 g/L\", dye = \"1 mg/L\" }`.",
            "type": ["number", "string", "object"],
        })
    }
}
