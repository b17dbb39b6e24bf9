//! `noyes materials`: the values that a run would use.

use anyhow::Result;
use serde::Serialize;

use super::options::MaterialsOptions;
use super::print;
use crate::model::at_temperature;
use crate::scene::{BadInput, Liquid, Material, built_in_materials, unknown_name};

#[derive(Serialize)]
struct Report {
    name: String,
    density_kg_m3: f64,
    solubility_kg_m3: Option<f64>,
    saturated_density_kg_m3: Option<f64>,
    diffusivity_m2_s: Option<f64>,
    /// Why a run could not use it, if it could not.
    problem: Option<String>,
}

fn report(name: &str, listed: &Material, liquid: &Liquid) -> Report {
    let used = at_temperature(name, listed, liquid.temperature);
    let value = |of: fn(&Material) -> Option<f64>| used.as_ref().ok().and_then(of);
    let solubility = value(|material| Some(material.solubility?.0));
    let gain = used.as_ref().ok().and_then(|material| material.gain_in(liquid.density()));
    Report {
        name: name.into(),
        density_kg_m3: listed.density.0,
        solubility_kg_m3: solubility,
        saturated_density_kg_m3: gain.map(|gain| liquid.density() + gain),
        diffusivity_m2_s: value(|material| Some(material.diffusivity?.0)),
        problem: used.err(),
    }
}

pub fn materials(options: &MaterialsOptions) -> Result<()> {
    let (mut all, liquid) =
        (built_in_materials(), Liquid { temperature: options.temperature, ..Liquid::default() });
    if let Some(name) = &options.name {
        let known: Vec<&str> = all.keys().map(String::as_str).collect();
        let unknown = BadInput(unknown_name("material", name, &known));
        all = [all.remove_entry(&name.to_lowercase()).ok_or(unknown)?].into();
    }
    let reports: Vec<Report> = all.iter().map(|(name, it)| report(name, it, &liquid)).collect();
    if let (Some(_), Some(problem)) = (&options.name, &reports[0].problem) {
        return Err(BadInput(problem.clone()).into());
    }
    if options.json {
        return print(serde_json::to_string_pretty(&serde_json::json!({
            "temperature_k": liquid.temperature,
            "water": { "density_kg_m3": liquid.density(), "viscosity_pa_s": liquid.viscosity() },
            "materials": reports,
        }))?);
    }
    let conditions = liquid.temperature.map_or(
        "With no temperature, water is at 20 °C, and each material is as listed".into(),
        |temperature| format!("At {temperature}"),
    );
    print(format_args!(
        "{conditions}. Water has a density of {:.2} kg/m³ and a viscosity of {:.4} mPa s.\n\n\
         material             density  solubility  saturated density  diffusivity\n\
         {:>28}{:>12}{:>19}{:>13}",
        liquid.density(),
        liquid.viscosity() * 1e3,
        "kg/m³",
        "kg/m³",
        "kg/m³",
        "m²/s"
    ))?;
    for it in &reports {
        let values = match (it.solubility_kg_m3, it.saturated_density_kg_m3, it.diffusivity_m2_s) {
            (Some(solubility), Some(density), Some(diffusivity)) => {
                format!("{solubility:>12.2}{density:>19.1}{diffusivity:>13.2e}")
            }
            _ if it.problem.is_some() => {
                "  not known at this temperature; a scene must give it".into()
            }
            _ => "   insoluble".into(),
        };
        print(format_args!("{:<20}{:>8.1}{values}", it.name, it.density_kg_m3))?;
    }
    let Some(material) = options.name.as_ref().and(all.values().next()) else { return Ok(()) };
    let rows = material.solubility_table.iter();
    let rows: Vec<String> =
        rows.map(|row| format!("{} at {}", row.solubility.0, row.temperature)).collect();
    if rows.is_empty() {
        return Ok(());
    }
    print(format_args!("\nIts solubilities in kg/m³ are {}.", rows.join(", ")))
}
