//! Finds the materials that a scene names, checks them, and brings them to its temperature.

use std::collections::{BTreeMap, BTreeSet};

use crate::scene::units::{Density, Diffusivity, Viscosity};
use crate::scene::{
    Concentration, Material, Scene, SceneError, Temperature, built_in_materials, require,
    unknown_name, water,
};

/// Over the solid's density.
const MIN_SOLUBILITY: f64 = 1e-7;

/// Each place where a scene names a material.
pub struct Mention {
    pub key: String,
    pub name: String,
    /// Whether it names what is dissolved in liquid.
    pub is_solute: bool,
}

/// Gives every material its exact name, copies the built-in ones that are used into the scene, and
/// gives those and the liquid their values at the scene's temperature.
pub fn resolve(scene: &mut Scene) -> Result<Vec<Mention>, SceneError> {
    for (name, material) in &scene.materials {
        check(&format!("materials.{name}"), material)?;
    }
    let liquid = &mut scene.liquid;
    (liquid.density, liquid.viscosity) =
        (Some(Density(liquid.density())), Some(Viscosity(liquid.viscosity())));

    let (built_in, own) = (built_in_materials(), scene.materials.clone());
    let mut mentions = Vec::new();
    for_each_name(scene, &mut |key, name, is_solute| {
        *name = find(&key, name, &own, &built_in)?;
        mentions.push(Mention { key, name: name.clone(), is_solute });
        Ok(())
    })?;
    let mut resolved = BTreeSet::new();
    for Mention { key, name, is_solute } in &mentions {
        if !resolved.insert(name) && !is_solute {
            continue;
        }
        let given = own.get(name).unwrap_or_else(|| &built_in[name]);
        let material = at_temperature(name, given, scene.liquid.temperature)
            .map_err(|message| SceneError::new(key, message))?;
        require!(
            !is_solute || material.solubility.is_some(),
            "{key}",
            "`{name}` has no solubility"
        );
        scene.materials.insert(name.clone(), material);
    }
    require!(
        scene.container.material.is_none(),
        "container.material",
        "the container is drawn as `camera.vessel` says"
    );
    for (index, obstacle) in scene.obstacle.iter_mut().enumerate() {
        let Some(name) = &mut obstacle.material else { continue };
        *name = find(&format!("obstacle.{index}.material"), name, &own, &built_in)?;
        scene.materials.entry(name.clone()).or_insert_with(|| built_in[name].clone());
    }
    Ok(mentions)
}

type Visit<'a> = &'a mut dyn FnMut(String, &mut String, bool) -> Result<(), SceneError>;

fn for_each_name(scene: &mut Scene, visit: Visit) -> Result<(), SceneError> {
    if let Some(name) = &mut scene.liquid.solute {
        visit("liquid.solute".into(), name, true)?;
    }
    for (index, body) in scene.body.iter_mut().enumerate() {
        visit(format!("body.{index}.material"), &mut body.material, false)?;
        for (n, region) in body.regions.iter_mut().enumerate() {
            visit(format!("body.{index}.regions.{n}.material"), &mut region.material, false)?;
        }
        if let Some(coat) = &mut body.coat {
            visit(format!("body.{index}.coat.material"), &mut coat.material, false)?;
        }
    }
    for (index, powder) in scene.powder.iter_mut().enumerate() {
        visit(format!("powder.{index}.material"), &mut powder.material, false)?;
    }
    let fills = scene.fill.iter_mut().enumerate().map(|(n, it)| ("fill", n, &mut it.concentration));
    let emitters =
        scene.emitter.iter_mut().enumerate().map(|(n, it)| ("emitter", n, &mut it.concentration));
    for (table, index, concentration) in fills.chain(emitters) {
        let Concentration::ByName(values) = concentration else { continue };
        for (mut name, value) in std::mem::take(values) {
            let key = format!("{table}.{index}.concentration.{name}");
            visit(key.clone(), &mut name, true)?;
            require!(values.insert(name, value).is_none(), "{key}", "this material is given twice");
        }
    }
    for (index, probe) in scene.probe.iter_mut().enumerate() {
        if let Some(name) = &mut probe.solute {
            visit(format!("probe.{index}.solute"), name, true)?;
        }
    }
    Ok(())
}

/// The exact name of a material.
fn find(
    key: &str,
    name: &str,
    own: &BTreeMap<String, Material>,
    built_in: &BTreeMap<String, Material>,
) -> Result<String, SceneError> {
    let known: Vec<&str> = own.keys().chain(built_in.keys()).map(String::as_str).collect();
    let alike = known.iter().copied().find(|other| other.to_lowercase() == name.to_lowercase());
    let found = own.contains_key(name).then_some(name).or(alike);
    found
        .map(String::from)
        .ok_or_else(|| SceneError::new(key, unknown_name("material", name, &known)))
}

/// With the solubility, density gain and diffusivity that a run at this temperature uses.
pub fn at_temperature(
    name: &str,
    given: &Material,
    temperature: Option<Temperature>,
) -> Result<Material, String> {
    let mut material = given.clone();
    let table = &given.solubility_table;
    // A gain in density, and the solubility that it is for. A scene may have changed only the latter.
    let listed = built_in_materials().remove(&name.to_lowercase());
    let source =
        listed.as_ref().filter(|it| it.density_gain == given.density_gain).unwrap_or(given);
    let mut gain_at = source.density_gain.zip(source.solubility);

    if !table.is_empty() && (temperature.is_some() || given.solubility.is_none()) {
        let wanted = temperature.unwrap_or(water::ROOM);
        let rows = table.iter().map(|row| (row.temperature.celsius(), row.solubility.0));
        let solubility = water::look_up(rows, wanted).ok_or_else(|| {
            let (first, last) = (table[0].temperature, table[table.len() - 1].temperature);
            let known = if first == last { format!("at {first}") } else { format!("from {first} to {last}") };
            format!(
                "the solubility of `{name}` is known only {known}; give its `solubility` at {wanted} \
                 under [materials.{name}]"
            )
        })?;
        // A gain may be negative, so its exponential is looked up.
        let rows = table.iter().filter_map(|row| {
            let gain = row.density_gain?.0 / row.solubility.0;
            Some((row.temperature.celsius(), gain.exp()))
        });
        let slope = water::look_up(rows, wanted).map(|it| (Density(it.ln()), Density(1.0)));
        gain_at = slope.or(gain_at);
        material.solubility = Some(Density(solubility));
    }
    if let Some(((gain, known), solubility)) = gain_at.zip(material.solubility) {
        material.density_gain = Some(Density(gain.0 * (solubility.0 / known.0)));
    }
    // Stokes and Einstein's law.
    if let Some((wanted, known)) = temperature.zip(given.diffusivity_temperature) {
        let mobility = |temperature: Temperature| temperature.0 / water::viscosity(temperature);
        let factor = mobility(wanted) / mobility(known);
        material.diffusivity = given.diffusivity.map(|listed| Diffusivity(listed.0 * factor));
        material.diffusivity_temperature = Some(wanted);
    }
    Ok(material)
}

fn check(key: &str, material: &Material) -> Result<(), SceneError> {
    let density = material.density.0;
    require!(density >= 0.1, "{key}.density", "it must be at least 0.1 kg/m³");
    let table = &material.solubility_table;
    let in_rows = table
        .iter()
        .enumerate()
        .map(|(n, row)| (format!("{key}.solubility_table.{n}.solubility"), row.solubility.0));
    let own = material.solubility.map(|solubility| (format!("{key}.solubility"), solubility.0));
    for (key, solubility) in in_rows.chain(own) {
        require!(
            solubility >= MIN_SOLUBILITY * density && solubility < density,
            "{key}",
            "it is mass per volume of solution, so it must be less than the density, {density} kg/m³, and at least \
             {MIN_SOLUBILITY:e} of that; leave it out for a material that does not dissolve"
        );
    }
    require!(
        table.is_sorted_by(|a, b| a.temperature.celsius() < b.temperature.celsius()),
        "{key}.solubility_table",
        "its temperatures must rise from row to row"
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
    for (name, ratios, max_ratio) in tables {
        require!(
            ratios.is_empty()
                || ratios.len() > 1
                    && ratios[0] == 1.0
                    && ratios.iter().all(|r| (1e-3..=max_ratio).contains(r)),
            "{key}.relative_{name}",
            "it must be two or more ratios from 0.001 to {max_ratio}, of which the first, for no solute, is 1"
        );
    }
    Ok(())
}
