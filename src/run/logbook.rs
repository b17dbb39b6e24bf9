//! Samples that are kept in memory, so that tables can be written at any time.

use anyhow::Result;

use crate::io::{Folder, Ledger, Tables};
use crate::model::Model;
use crate::sim::Sample;

/// The rows of all tables together. Past this, every other sample is dropped.
const MAX_ROWS: usize = 400_000;

#[derive(Default)]
pub struct Logbook {
    samples: Vec<Sample>,
    rows: usize,
    /// All that it has been given, and how many times it has thinned them.
    given: u64,
    halvings: u32,
}

impl Logbook {
    pub fn add(&mut self, sample: Sample) {
        self.given += 1;
        if !(self.given - 1).is_multiple_of(1 << self.halvings) {
            return;
        }
        self.rows += 1 + sample.bodies.len() + sample.walls.len() + sample.powders.len();
        self.samples.push(sample);
        if self.rows > MAX_ROWS {
            self.samples = self.samples.drain(..).step_by(2).collect();
            self.rows /= 2;
            self.halvings += 1;
        }
    }

    pub fn write(&self, folder: &Folder, model: &Model) -> Result<()> {
        let mut tables = Tables::open(folder, model, Ledger::default())?;
        self.samples.iter().try_for_each(|sample| tables.add_sample(&model.scene, sample))
    }
}
