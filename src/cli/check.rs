//! `noyes check`: what a scene holds and will cost.

use anyhow::Result;
use indicatif::{HumanBytes, HumanCount};
use serde::Serialize;

use super::options::CheckOptions;
use super::print;
use super::resources;
use crate::geometry::DistanceField;
use crate::io::time_unit;
use crate::model::{Model, Substance};
use crate::run::{Setup, estimate, warnings};
use crate::scene::FlowSolver;
use crate::sim::Cost;
use crate::stderr::say;

#[derive(Serialize)]
struct Report {
    solver: &'static str,
    liquid_particles: usize,
    liquid_volume_m3: f64,
    solid_particles: usize,
    spacing_m: f64,
    sound_speed_m_s: f32,
    time_step_s: f32,
    steps: u64,
    duration_s: f64,
    speedup: f64,
    device_bytes: u64,
    /// For the stepping alone, on this back end.
    estimated_wall_s: f64,
    /// Whether they hold for every substance; `None` if no solid dissolves.
    sink_conditions: Option<bool>,
    substances: Vec<SubstanceReport>,
    bodies: Vec<BodyReport>,
    powders: Vec<PowderReport>,
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct BodyReport {
    name: String,
    particles: usize,
    spacing_m: f64,
    volume_m3: f64,
    area_m2: f64,
    mass_kg: f64,
}

#[derive(Serialize)]
struct SubstanceReport {
    name: String,
    solubility_kg_m3: f64,
    /// The share of saturation, if all of its solid dissolved in the liquid that the run has.
    final_saturation: f64,
    sink_conditions: bool,
}

/// The pharmacopoeia asks for at least three times the liquid that the dose would saturate.
const SINK_SATURATION: f64 = 1.0 / 3.0;

/// Reports on the substances that start as solid.
fn substance_reports(model: &Model) -> Vec<SubstanceReport> {
    let (scene, at_start) =
        (&model.scene, model.liquid_particles() as f64 * model.particle_volume());
    // A flow through the scene keeps to lab time.
    let renewals = if scene.drain.is_empty() { 1.0 } else { scene.dissolution.speedup };
    let poured =
        scene.emitter.iter().map(|it| renewals * it.volume_by(scene.simulation.duration.0));
    let report = |(index, substance): (usize, &Substance)| {
        let dose = model.dose(index);
        let in_fills =
            model.liquid.iter().map(|drop| model.mixtures[drop.fill as usize][index]).sum();
        let brought = model.emitters.iter().map(|it| substance.concentration(it.mixture[index]));
        let brought: f64 = brought.zip(poured.clone()).map(|(it, volume)| it * volume).sum();
        let (mass, volume) = (
            dose + model.solute_mass(index, in_fills) + brought,
            at_start + poured.clone().sum::<f64>(),
        );
        let final_saturation = mass / volume / substance.solubility;
        (dose > 0.0).then(|| SubstanceReport {
            name: substance.name.clone(),
            solubility_kg_m3: substance.solubility,
            final_saturation,
            sink_conditions: final_saturation <= SINK_SATURATION,
        })
    };
    model.substances.iter().enumerate().filter_map(report).collect()
}

#[derive(Serialize)]
struct PowderReport {
    name: String,
    parcels: u32,
    mass_kg: f64,
    d50_m: f64,
}

/// To this many decimals at most.
fn in_fitting_unit(time: f64, decimals: i32) -> String {
    let ((unit, seconds), scale) = (time_unit(time), 10_f64.powi(decimals));
    format!("{} {unit}", (time / seconds * scale).round() / scale)
}

pub fn check(options: &CheckOptions) -> Result<()> {
    let backend = resources::backend(options.scene.backend)?;
    let scene =
        Setup::new(&options.scene.overrides(options.particles), &backend)?.build(&backend)?;
    scene.notes.iter().for_each(|note| say!("{note}"));
    let (model, cost) = (&scene.model, Cost::of(&scene.model)?);
    let settings = &model.scene.simulation;
    let areas: Vec<f64> = model.fields.iter().map(DistanceField::area).collect();
    let bodies = model.bodies.iter().map(|body| BodyReport {
        name: body.name.clone(),
        particles: model.particles_of(body),
        spacing_m: model.fields[body.field].lattice.cell_volume().cbrt(),
        volume_m3: body.volume,
        area_m2: areas[body.field],
        mass_kg: body.mass(),
    });
    let powders = model.powders.iter().map(|powder| PowderReport {
        name: powder.name.clone(),
        parcels: powder.parcels,
        mass_kg: powder.part.mass(),
        d50_m: powder.sizes.d50.0,
    });
    let (steps, estimated_wall_s) = estimate::steps_and_wall_time(model, &cost, &backend);
    let substances = substance_reports(model);
    let report = Report {
        solver: settings.solver().name(),
        liquid_particles: model.liquid_particles(),
        liquid_volume_m3: model.liquid_particles() as f64 * settings.spacing.0.powi(3),
        solid_particles: model.solid_particles(),
        spacing_m: settings.spacing.0,
        sound_speed_m_s: settings.sound_speed.unwrap_or_default().f32(),
        time_step_s: cost.time_step,
        steps: steps as u64,
        duration_s: settings.duration.0,
        speedup: model.scene.dissolution.speedup,
        device_bytes: cost.device_bytes,
        estimated_wall_s,
        sink_conditions: substances.iter().map(|it| it.sink_conditions).reduce(|a, b| a && b),
        substances,
        bodies: bodies.collect(),
        powders: powders.collect(),
        warnings: warnings::foreseen(model),
    };
    report.warnings.iter().for_each(|warning| say!("warning: {warning}"));
    if options.json {
        return print(serde_json::to_string_pretty(&report)?);
    }
    let Report { duration_s, speedup, .. } = report;
    let solver = match settings.solver() {
        FlowSolver::Projection => ", or shorter while the flow is fast, by projection".into(),
        FlowSolver::Sph => {
            format!(", by SPH at a sound speed of {:.2} m/s", report.sound_speed_m_s)
        }
    };
    print(format_args!(
        "particles  {} liquid, {:.3} mm apart, and {} solid\n\
         liquid     {:.1} mL\n\
         time       {duration_s} s, which at speedup {speedup} stands for {} of lab time\n\
         steps      about {} of {:.3e} s{solver}\n\
         wall time  roughly {}, on this back end\n\
         memory     {}",
        HumanCount(report.liquid_particles as u64),
        report.spacing_m * 1e3,
        HumanCount(report.solid_particles as u64),
        report.liquid_volume_m3 * 1e6,
        in_fitting_unit(duration_s * speedup, 3),
        HumanCount(report.steps),
        report.time_step_s,
        in_fitting_unit(estimated_wall_s, 1),
        HumanBytes(report.device_bytes),
    ))?;
    for SubstanceReport { name, final_saturation, sink_conditions, .. } in &report.substances {
        let (verdict, percent) =
            (if *sink_conditions { "hold" } else { "do not hold" }, 100.0 * final_saturation);
        print(format_args!(
            "sink       conditions {verdict} for {name}: all of it would give {percent:.1}% of saturation"
        ))?;
    }
    for PowderReport { name, parcels, mass_kg, d50_m } in &report.powders {
        let (parcels, grams, size) = (HumanCount((*parcels).into()), mass_kg * 1e3, d50_m * 1e3);
        print(format_args!(
            "powder     {name}: {parcels} parcels, {grams:.4} g, grains of {size:.4} mm"
        ))?;
    }
    report.bodies.iter().try_for_each(|BodyReport { name, particles, spacing_m, volume_m3, area_m2, mass_kg }| {
        print(format_args!(
            "body       {name}: {particles} particles {:.3} mm apart, {:.4} cm³, {:.4} cm², {:.4} g",
            spacing_m * 1e3,
            volume_m3 * 1e6,
            area_m2 * 1e4,
            mass_kg * 1e3
        ))
    })
}
