//! Finds the number of particles at which a scene holds real time on this machine, by short trials.

use std::time::{Duration, Instant};

use super::setup::{Prepared, Setup};
use crate::error::Result;
use crate::sim::{Backend, Simulation};

/// How much faster than real time a trial should be. Drawing takes a share of the time, and a flow
/// that has got going takes shorter steps.
const MARGIN: f64 = 1.6;
const TRIAL_TIME: Duration = Duration::from_millis(400);
const TRIALS: usize = 2;
/// A simulated second costs about the number of particles to this power, as steps also grow shorter.
const COST_EXPONENT: f64 = 1.33;
/// The most by which one trial can multiply the number.
const MAX_GROWTH: f64 = 3.0;

fn real_time_factor(scene: &Prepared, backend: &Backend) -> Result<f64> {
    let mut simulation = Simulation::new(scene.model.clone(), backend)?;
    // The first steps build what later ones use again.
    simulation.step(2)?;
    let (start, time) = (Instant::now(), simulation.time());
    while start.elapsed() < TRIAL_TIME {
        simulation.step(2)?;
    }
    Ok((simulation.time() - time) / start.elapsed().as_secs_f64())
}

impl Setup {
    /// Builds its scene again at that size, but with no fewer than `min_particles`. Also returns the
    /// number that it aimed for.
    pub(crate) fn fit_to_real_time(
        &mut self,
        mut scene: Prepared,
        backend: &Backend,
        min_particles: f64,
    ) -> Result<(Prepared, f64)> {
        let mut particles = self.particle_estimate();
        for _ in 0..TRIALS {
            let growth = (real_time_factor(&scene, backend)? / MARGIN).powf(COST_EXPONENT.recip());
            let wanted = (particles * growth.min(MAX_GROWTH)).max(min_particles).round();
            if (0.95..1.15).contains(&(wanted / particles)) {
                break;
            }
            self.aim_for(wanted);
            // A size that the scene or the memory does not allow leaves the last one standing.
            let Ok(resized) = self.build(backend) else {
                self.aim_for(particles);
                break;
            };
            scene = resized;
            particles = wanted;
        }
        Ok((scene, particles))
    }
}
