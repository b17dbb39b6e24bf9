use std::ops::Range;

/// Even times, from zero, at which some output is due. It is taken at the first step at or after each.
pub struct Cadence {
    interval: f64,
    taken: u64,
}

impl Cadence {
    /// Times up to `done` have been dealt with.
    pub fn every(interval: f64, done: Option<f64>) -> Self {
        let mut cadence = Self { interval, taken: 0 };
        done.map(|time| cadence.due(time));
        cadence
    }

    pub fn next(&self) -> f64 {
        self.taken as f64 * self.interval
    }

    /// The numbers of the times that have come since the last call.
    pub fn due(&mut self, time: f64) -> Range<u64> {
        let first = self.taken;
        self.taken = first.max((time / self.interval) as u64);
        while self.next() <= time {
            self.taken += 1;
        }
        first..self.taken
    }
}
