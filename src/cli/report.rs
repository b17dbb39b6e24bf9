//! What a run says when it ends.

use indicatif::HumanCount;

use crate::io::History;
use crate::sim::Simulation;
use crate::stderr::say;

pub fn report(history: &History, simulation: &Simulation) {
    let (time, wall) = (simulation.time(), history.wall_time);
    say!(
        "{} steps in {wall:.2} s, which is {:.3} times real time",
        HumanCount(simulation.steps()),
        time / wall.max(1e-9)
    );
    let (start, left) = (history.masses[0][1], history.masses[history.masses.len() - 1][1]);
    if start > 0.0 {
        let speedup = simulation.model().scene.dissolution.speedup;
        say!(
            "{:.4} of {:.4} g dissolved ({:.1}%) in {:.1} s of lab time ({time:.3} s at speedup {speedup})",
            (start - left) * 1e3,
            start * 1e3,
            100.0 * (1.0 - left / start),
            time * speedup
        );
        for share in [0.5, 0.9] {
            if let Some(time) = history.time_to_dissolve(share) {
                say!("{}% had dissolved after {:.1} s of lab time", 100.0 * share, time * speedup);
            }
        }
    }
    if let Some(time) = history.mixing_time() {
        say!("the liquid was mixed after {time:.2} simulated seconds");
    }
}
