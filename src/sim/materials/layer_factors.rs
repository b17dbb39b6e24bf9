//! How a concentrated diffusion layer differs from a dilute one.
//!
//! Across the layer, viscosity and diffusivity follow the solute, and the solute's own volume pushes
//! liquid out from the surface. With θ from 1 at the surface to 0 outside, and u the speed along the
//! surface, the layer is similar to itself everywhere (Acrivos 1960), and
//!
//! ```text
//! (D·θ′)′ = (v_wall - ∫u dy)·θ′,   forced: μ·u′ = √(μ∞·ρ∞),   natural: μ·u′ = ∫θ dy from y outwards
//! ```
//!
//! A factor is that layer's flux over a dilute layer's, in pure solvent.

use crate::model::Substance;

/// The factors are tabulated at this many even steps, from no solute outside the layer to saturation.
const ENTRIES: u32 = 9;
const POINTS: usize = 160;
const ITERATIONS: u32 = 40;
/// How far the points reach, over ∫θ dy.
const REACH: f64 = 8.0;

#[derive(Clone, Copy)]
pub enum Convection {
    Forced,
    Natural,
    /// Diffusion alone, from a ball.
    Still,
}

/// A solution, in ratios to its solvent.
#[derive(Default)]
struct Mixture<'solute> {
    log_viscosities: &'solute [f32],
    log_diffusivities: &'solute [f32],
    density_gain: f64,
    /// The share of the saturated solution's volume that its solute takes up.
    solute_volume: f64,
}

/// The logarithms of the factors.
pub fn layer_factors(solute: &Substance, solvent_density: f64, convection: Convection) -> Vec<f32> {
    let gain = solute.saturated_density - solvent_density;
    let mixture = Mixture {
        log_viscosities: &solute.log_viscosities,
        log_diffusivities: &solute.log_diffusivities,
        density_gain: gain / solvent_density,
        solute_volume: ((solute.solubility - gain) / solvent_density).clamp(-0.9, 0.9),
    };
    let dilute = Mixture::default().flux(convection, 0.0);
    let factor = |n: u32| mixture.flux(convection, f64::from(n) / f64::from(ENTRIES - 1)) / dilute;
    (0..ENTRIES).map(|n| factor(n).ln() as f32).collect()
}

/// `richness` is C/C_sat.
fn from_table(logs: &[f32], richness: f64) -> f64 {
    let Some(last) = logs.len().checked_sub(2) else { return 1.0 };
    let at = richness * (last + 1) as f64;
    let low = (at as usize).min(last);
    let (from, to) = (f64::from(logs[low]), f64::from(logs[low + 1]));
    (from + (to - from) * (at - low as f64)).exp()
}

/// The running integral of values that are `step` apart.
fn integral(values: impl Iterator<Item = f64>, step: f64) -> Vec<f64> {
    let trapezium = |(sum, last): &mut (f64, Option<f64>), value: f64| {
        *sum += last.replace(value).map_or(0.0, |last| f64::midpoint(last, value) * step);
        Some(*sum)
    };
    values.scan((0.0, None), trapezium).collect()
}

impl Mixture<'_> {
    /// Over the difference in concentration. `outside` is C/C_sat beyond the layer.
    fn flux(&self, convection: Convection, outside: f64) -> f64 {
        let richness = |theta: f64| outside + (1.0 - outside) * theta;
        let solvent = |theta: f64| 1.0 - self.solute_volume * richness(theta);
        let diffusivity = |theta: f64| from_table(self.log_diffusivities, richness(theta));
        let viscosity = |theta: f64| from_table(self.log_viscosities, richness(theta));
        let thetas = || (0..POINTS).map(|n| n as f64 / (POINTS - 1) as f64);
        let stress = match convection {
            Convection::Still => {
                return thetas().map(|theta| diffusivity(theta) / solvent(theta)).sum();
            }
            Convection::Forced => {
                Some((viscosity(0.0) * (1.0 + self.density_gain * outside)).sqrt())
            }
            Convection::Natural => None,
        };

        let mut profile: Vec<f64> = thetas().map(|share| (-REACH * share).exp()).collect();
        let (mut step, mut flux) = (REACH / POINTS as f64, 0.0);
        for _ in 0..ITERATIONS {
            let held = integral(profile.iter().copied(), step);
            let shear =
                |n: usize| stress.unwrap_or(held[POINTS - 1] - held[n]) / viscosity(profile[n]);
            let inflow = integral(integral((0..POINTS).map(shear), step).into_iter(), step);
            let outflow = flux * self.solute_volume * (1.0 - outside);
            let exponents = integral(
                (0..POINTS).map(|n| (outflow - inflow[n]) / diffusivity(profile[n])),
                step,
            );
            let fall =
                integral((0..POINTS).map(|n| exponents[n].exp() / diffusivity(profile[n])), step);
            flux = f64::midpoint(flux, 1.0 / (fall[POINTS - 1] * solvent(1.0)));
            for (theta, fallen) in profile.iter_mut().zip(&fall) {
                *theta = f64::midpoint(*theta, 1.0 - fallen / fall[POINTS - 1]);
            }
            step = (step * REACH * held[POINTS - 1] / POINTS as f64).sqrt();
        }
        flux
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::{Convection, Mixture, layer_factors};
    use crate::model::Plan;
    use crate::scene::Source;

    /// Lévêque's constant, for u = y and an inflow of y²/2.
    #[test]
    fn a_dilute_layer_has_leveques_flux() {
        let flux = Mixture::default().flux(Convection::Forced, 0.0);
        assert!((flux * 6_f64.cbrt() * 0.892_98 - 1.0).abs() < 0.005, "{flux}");
    }

    /// The expected factors are from an independent similarity solution of the same layers.
    #[test]
    fn salt_and_sugar_have_their_factors() {
        for (name, factors) in [("salt", [0.88, 0.92]), ("sugar", [0.36, 0.34])] {
            let text = format!(
                "simulation = {{ spacing = 0.1, duration = 1 }}\nliquid.solute = '{name}'\n\
                container.shape.box.size = [1, 1, 1]\nfill = [{{ shape.box.size = [1, 1, 1] }}]"
            );
            let scene = Source::from_text("test.toml", &text).scene().unwrap();
            let solute =
                Plan::new(scene, Path::new("")).unwrap().build().unwrap().substances.remove(0);
            for (convection, expected) in
                [Convection::Forced, Convection::Natural].into_iter().zip(factors)
            {
                let factor = layer_factors(&solute, 998.2, convection)[0].exp();
                assert!(
                    (factor / expected - 1.0).abs() < 0.05,
                    "{name}: {factor} against {expected}"
                );
            }
        }
    }

    #[test]
    fn an_evenly_thick_and_slow_solution_follows_the_laws_powers() {
        let (log_viscosities, log_diffusivities) = (&[1000_f32.ln(); 2], &[0.1_f32.ln(); 2]);
        let thick = Mixture { log_viscosities, log_diffusivities, ..Mixture::default() };
        for (convection, expected) in [
            (Convection::Forced, 0.1_f64.powf(2.0 / 3.0) * 1000_f64.powf(-1.0 / 6.0)),
            (Convection::Natural, 0.1_f64.powf(0.75) * 1000_f64.powf(-0.25)),
        ] {
            let factor = thick.flux(convection, 0.3) / Mixture::default().flux(convection, 0.0);
            assert!((factor / expected - 1.0).abs() < 0.01, "{factor} against {expected}");
        }
    }
}
