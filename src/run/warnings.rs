//! What makes a run's results doubtful, with the setting that would mend it.

use crate::error::Result;
use crate::model::{Body, Model};
use crate::scene::Motion;
use crate::sim::{Pace, Simulation, likely_spin_up_share};

/// The limits of a sped-up run. See "Speed-up" in docs/dissolution.md.
const MAX_HASTE: f64 = 0.1;
const MAX_REFUSED: f64 = 0.1;
const MAX_SPIN_UP_SHARE: f64 = 0.1;
/// A flow through the scene must renew its liquid this many times in the run.
const MIN_RENEWALS: f64 = 3.0;
/// The fewest particles that give a flow to dissolve in, and the fewest spacings along a body that
/// has a flow of its own round it.
const MIN_PARTICLES: f64 = 2000.0;
const MIN_BODY_SPACINGS: f64 = 2.5;

/// The warnings that can be told before a run.
pub fn foreseen(model: &Model) -> Vec<String> {
    with_pace(model, Pace::likely(model))
}

/// The warnings of a run so far.
pub fn found(simulation: &Simulation) -> Result<Vec<String>> {
    Ok(with_pace(simulation.model(), Pace::of(simulation)?))
}

fn with_pace(model: &Model, pace: Pace) -> Vec<String> {
    if !model.is_dissolving() {
        return Vec::new();
    }
    [too_fast(model, pace), too_late_a_flow(model), too_slow_a_flow(model), too_coarse(model)]
        .into_iter()
        .flatten()
        .collect()
}

/// To one figure, towards zero.
fn round_down(value: f64) -> String {
    let exponent = value.log10().floor();
    let rounded: Option<f64> =
        format!("{}e{exponent}", (value / 10_f64.powf(exponent)).floor()).parse().ok();
    rounded.unwrap_or(value).to_string()
}

fn too_fast(model: &Model, Pace { haste, refused }: Pace) -> Option<String> {
    let speedup = model.scene.dissolution.speedup;
    let excess = (haste / MAX_HASTE).max(refused / (1.0 - refused).max(1e-3) / MAX_REFUSED);
    (speedup > 1.0 && excess > 1.0).then(|| {
        format!(
            "at speedup {speedup} solid dissolves too fast for the flow to carry its solute off, so lab \
             times may be wrong; dissolution.speedup={} would do",
            round_down((0.5 * speedup / excess).max(1.0))
        )
    })
}

fn too_late_a_flow(model: &Model) -> Option<String> {
    let speedup = model.scene.dissolution.speedup;
    let excess = likely_spin_up_share(model) / MAX_SPIN_UP_SHARE;
    (speedup > 1.0 && excess > 1.0).then(|| {
        format!(
            "at speedup {speedup} much of the lab time passes while the stirrer gets the liquid going, so \
             lab times may be too long; dissolution.speedup={} would do, with a duration that is longer to match",
            round_down((speedup / excess).max(1.0))
        )
    })
}

fn poured_volume(model: &Model) -> f64 {
    model
        .scene
        .emitter
        .iter()
        .map(|emitter| emitter.volume_by(model.scene.simulation.duration.0))
        .sum()
}

fn too_slow_a_flow(model: &Model) -> Option<String> {
    let (speedup, settings) = (model.scene.dissolution.speedup, &model.scene.simulation);
    let (has_inlet, has_outlet) = (!model.emitters.is_empty(), !model.drains.is_empty());
    let renewals =
        poured_volume(model) / (model.liquid_particles() as f64 * settings.spacing.0.powi(3));
    if speedup <= 1.0 || has_inlet == has_outlet && (!has_inlet || renewals >= MIN_RENEWALS) {
        return None;
    }
    Some(if has_inlet && has_outlet {
        format!(
            "the emitters renew the liquid only {renewals:.2} times in the run, too few for their flow to \
             keep to lab time; dissolution.speedup={} would do, with a duration that is longer to match",
            round_down((speedup * renewals / MIN_RENEWALS).max(1.0))
        )
    } else {
        "the liquid's volume changes in simulated time, while solid dissolves in lab time; \
         dissolution.speedup=1 would do"
            .into()
    })
}

fn too_coarse(model: &Model) -> Option<String> {
    let spacing = model.scene.simulation.spacing.0;
    let particles = model.liquid_particles() as f64 + poured_volume(model) / spacing.powi(3);
    let for_liquid = (particles > 0.0 && particles < MIN_PARTICLES).then(|| {
        (
            spacing * (particles / MIN_PARTICLES).cbrt(),
            format!("the liquid has only {particles:.0} particles"),
        )
    });
    // A free grain among others moves with the liquid, and a fixed k needs no flow.
    let soluble = || model.bodies.iter().filter(|body| body.is_soluble);
    let needs_flow = |body: &&Body| {
        model.scene.dissolution.transfer_coefficient.is_none()
            && (body.motion != Motion::Free || soluble().nth(1).is_none())
    };
    let for_bodies = soluble().filter(needs_flow).map(|body| {
        let size = f64::from(model.fields[body.field].size());
        (
            size / MIN_BODY_SPACINGS,
            format!("`{}` is only {:.1} spacings long", body.name, size / spacing),
        )
    });
    let (wanted, cause) = for_bodies.chain(for_liquid).min_by(|a, b| a.0.total_cmp(&b.0))?;
    (wanted < spacing).then(|| {
        format!(
            "{cause}, so the rate of dissolving is rough; simulation.spacing={} would do",
            round_down(wanted)
        )
    })
}
