//! The similarity factor of two dissolution profiles (Moore & Flanner 1996), with R and T in percent:
//!
//! ```text
//! f2 = 50·log₁₀(100/√(1 + mean((R - T)²)))
//! ```
//!
//! As the EMA's guideline on bioequivalence asks, time zero is left out, there must be three points,
//! and only one counts after either profile has passed 85%.

use super::curve::Curve;

const MIN_POINTS: usize = 3;
const NEARLY_ALL: f64 = 85.0;
/// The times at which runs are compared, if nothing says when.
const EVEN_POINTS: u32 = 8;

#[derive(Clone, Debug, PartialEq)]
pub struct Similarity {
    /// From 50 upwards, two profiles count as similar. It is `None` if too few points count.
    pub f2: Option<f64>,
    /// The times that count.
    pub times: Vec<f64>,
}

/// A time at which either curve is not known does not count.
pub fn f2(reference: &Curve, test: &Curve, times: &[f64]) -> Similarity {
    let (mut counted, mut sum) = (Vec::new(), 0.0);
    for &time in times.iter().filter(|&&time| time > 0.0) {
        let Some((ours, theirs)) = reference.at(time).zip(test.at(time)) else { continue };
        counted.push(time);
        sum += (ours - theirs).powi(2);
        if ours.max(theirs) > NEARLY_ALL {
            break;
        }
    }
    let mean = (counted.len() >= MIN_POINTS).then(|| sum / counted.len() as f64);
    Similarity { f2: mean.map(|mean| 50.0 * (100.0 / (1.0 + mean).sqrt()).log10()), times: counted }
}

/// The times at which two curves are compared by default: those of their samples, which they must
/// share if both are measured. Two runs get even steps until either ends or passes 85%.
pub fn sampling_times(reference: &Curve, test: &Curve) -> Vec<f64> {
    let times_of = |curve: &Curve| curve.points.iter().map(|point| point.0).collect::<Vec<f64>>();
    match (reference.is_measured, test.is_measured) {
        (true, true) => {
            let is_shared =
                |time: &f64| test.points.iter().any(|it| (it.0 - time).abs() <= 1e-3 * time);
            times_of(reference).into_iter().filter(is_shared).collect()
        }
        (true, false) => times_of(reference),
        (false, true) => times_of(test),
        (false, false) => {
            let end = |curve: &Curve| curve.time_to(NEARLY_ALL).unwrap_or(curve.end());
            let step = end(reference).min(end(test)) / f64::from(EVEN_POINTS);
            (1..=EVEN_POINTS).map(|n| step * f64::from(n)).collect()
        }
    }
}
