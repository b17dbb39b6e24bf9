//! Finds the materials that a scene names, and which of them is its solute.

use crate::scene::{Material, Scene, SceneError, built_in_materials, require, unknown_name};

/// The solute in a particle of pure solid. Amounts are integers, so that exchanges are exact.
pub const WHOLE: i64 = 1 << 36;

/// The one material of a scene that dissolves.
#[derive(Clone, Debug, serde::Deserialize, serde::Serialize)]
pub struct Solute {
    pub name: String,
    pub density: f64,
    pub solubility: f64,
    pub diffusivity: f64,
    pub saturated_density: f64,
    pub log_viscosities: Vec<f32>,
    #[serde(default)]
    pub log_diffusivities: Vec<f32>,
}

/// That of a typical small molecule in water, for scenes that fix the mass-transfer coefficient.
const DEFAULT_DIFFUSIVITY: f64 = 1e-9;

/// Gives every material its exact name, and copies the built-in ones that are used into the scene.
pub fn resolve(scene: &mut Scene) -> Result<Option<Solute>, SceneError> {
    for (name, material) in &scene.materials {
        check_material(&format!("materials.{name}"), material)?;
    }
    let built_in = built_in_materials();
    let mut find = |name: &mut String, key: &str| {
        let known = || scene.materials.iter().chain(&built_in);
        let exact = scene.materials.iter().find(|(other, _)| *other == name);
        let Some((found, material)) =
            exact.or(known().find(|(other, _)| other.to_lowercase() == name.to_lowercase()))
        else {
            let names: Vec<&str> = known().map(|(name, _)| name.as_str()).collect();
            return Err(SceneError::new(key, unknown_name("material", name, &names)));
        };
        *name = found.clone();
        let material = material.clone();
        Ok(scene.materials.entry(name.clone()).or_insert(material).solubility.is_some())
    };
    if let Some(name) = &mut scene.liquid.solute {
        require!(find(name, "liquid.solute")?, "liquid.solute", "`{name}` has no solubility");
    }
    for (index, body) in scene.body.iter_mut().enumerate() {
        if find(&mut body.material, &format!("body.{index}.material"))? {
            let solute = scene.liquid.solute.get_or_insert(body.material.clone());
            require!(
                *solute == body.material,
                "body.{index}.material",
                "a scene has one soluble material, and this one has `{solute}` already"
            );
        }
    }
    let solute = scene.liquid.solute.as_ref().map(|name| describe(scene, name)).transpose()?;

    let fills =
        scene.fill.iter().enumerate().map(|(n, fill)| (format!("fill.{n}"), fill.concentration.0));
    let emitters =
        scene.emitter.iter().enumerate().map(|(n, e)| (format!("emitter.{n}"), e.concentration.0));
    for (key, concentration) in
        fills.chain(emitters).filter(|(_, concentration)| *concentration != 0.0)
    {
        let Some(Solute { name, solubility, .. }) = &solute else {
            return Err(SceneError::new(
                format!("{key}.concentration"),
                "name what it is of with `solute` under [liquid]",
            ));
        };
        require!(
            (0.0..=*solubility).contains(&concentration),
            "{key}.concentration",
            "it must be from 0 to the solubility of {name}, {solubility} kg/m³"
        );
    }
    Ok(solute)
}

fn check_material(key: &str, material: &Material) -> Result<(), SceneError> {
    let density = material.density.0;
    require!(density >= 0.1, "{key}.density", "it must be at least 0.1 kg/m³");
    require!(
        material
            .solubility
            .is_none_or(|solubility| solubility.0 >= 1e-6 * density && solubility.0 < density),
        "{key}.solubility",
        "it is mass per volume of solution, so it must be less than the density, {density} kg/m³, and at least \
         a millionth of that; leave it out for a material that does not dissolve"
    );
    require!(
        material.diffusivity.is_none_or(|d| d.0 > 0.0),
        "{key}.diffusivity",
        "it must be more than zero"
    );
    require!(
        (0.0..=10.0).contains(&material.friction),
        "{key}.friction",
        "it must be from 0 to 10"
    );
    let tables = [
        ("viscosity", &material.relative_viscosity, 1e9),
        ("diffusivity", &material.relative_diffusivity, 1e3),
    ];
    for (name, ratios, most) in tables {
        require!(
            ratios.is_empty()
                || ratios.len() > 1
                    && ratios[0] == 1.0
                    && ratios.iter().all(|r| (1e-3..=most).contains(r)),
            "{key}.relative_{name}",
            "it must be two or more ratios from 0.001 to {most}, of which the first, for no solute, is 1"
        );
    }
    Ok(())
}

fn describe(scene: &Scene, name: &str) -> Result<Solute, SceneError> {
    let material = &scene.materials[name];
    require!(
        material.diffusivity.is_some() || scene.dissolution.transfer_coefficient.is_some(),
        "materials.{name}",
        "a soluble material needs a `diffusivity`, unless [dissolution] gives a `transfer_coefficient`"
    );
    let (density, solubility) = (material.density.0, material.solubility.unwrap_or_default().0);
    let solvent = scene.liquid.density.0;
    let gain = material.density_gain.map_or(solubility * (1.0 - solvent / density), f64::from);
    require!(gain > -solvent, "materials.{name}.density_gain", "the solution would have no mass");
    let logs = |ratios: &[f64]| ratios.iter().map(|ratio| ratio.ln() as f32).collect();
    Ok(Solute {
        name: name.into(),
        density,
        solubility,
        diffusivity: material.diffusivity.map_or(DEFAULT_DIFFUSIVITY, f64::from),
        saturated_density: solvent + gain,
        log_viscosities: logs(&material.relative_viscosity),
        log_diffusivities: logs(&material.relative_diffusivity),
    })
}

impl Solute {
    /// The solute in a saturated liquid particle.
    pub fn saturation(&self) -> i64 {
        (self.solubility / self.density * WHOLE as f64) as i64
    }
}

/// The solute in a liquid particle of this concentration.
pub fn amount(solute: Option<&Solute>, concentration: f64) -> i64 {
    solute.map_or(0, |solute| {
        ((concentration / f64::from(solute.density as f32) * WHOLE as f64) as i64)
            .min(solute.saturation())
    })
}

/// A solution's density over its solvent's.
pub fn relative_density(scene: &Scene, solute: Option<&Solute>, concentration: f32) -> f32 {
    let slope = |solute: &Solute| {
        (solute.saturated_density / scene.liquid.density.0 - 1.0) / solute.solubility
    };
    1.0 + concentration * solute.map_or(0.0, slope) as f32
}
