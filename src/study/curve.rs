//! Percent dissolved against lab time, from a run or from a lab.

use std::path::Path;

use super::table::Table;
use crate::error::{BadInput, check};
use crate::io::{Line, Plot, Stroke};

#[derive(Clone, Debug, PartialEq)]
pub struct Curve {
    pub name: String,
    /// Lab time in seconds, which rises, and percent dissolved.
    pub points: Vec<(f64, f64)>,
    /// Whether its points are a lab's samples.
    pub is_measured: bool,
}

impl Curve {
    /// From a run's `series.csv`. One of 0.1 has only the masses.
    pub fn of_run(name: &str, series: &Path) -> Result<Self, BadInput> {
        let table = Table::read(series)?;
        let (Some(times), Some(masses)) =
            (table.numbers("dissolution_time_s"), table.numbers("undissolved_kg"))
        else {
            return Err(BadInput(format!("{} is not a run's series", series.display())));
        };
        let dose = masses.first().copied().unwrap_or(0.0);
        check!(dose > 0.0, "the run {name} has no solid that dissolves");
        let by_mass: Vec<f64> = masses.iter().map(|mass| 100.0 * (1.0 - mass / dose)).collect();
        let percents = table.numbers("dissolved_percent").unwrap_or(&by_mass);
        let points = times.iter().copied().zip(percents.iter().copied()).collect();
        Ok(Self { name: name.into(), points, is_measured: false })
    }

    pub fn end(&self) -> f64 {
        self.points.last().map_or(0.0, |last| last.0)
    }

    /// Between its points it is straight. Past its end it is known only if all had dissolved.
    pub fn at(&self, time: f64) -> Option<f64> {
        let next = self.points.partition_point(|point| point.0 < time * (1.0 - 1e-9));
        let from = next.checked_sub(1).map_or((0.0, 0.0), |before| self.points[before]);
        match self.points.get(next) {
            Some(&(end, to)) if end > time => {
                Some(from.1 + (to - from.1) * (time - from.0) / (end - from.0))
            }
            Some(&(_, to)) => Some(to),
            None => (!self.is_measured && from.1 > 100.0 - 1e-6).then_some(100.0),
        }
    }

    /// When it first reaches a percentage.
    pub fn time_to(&self, percent: f64) -> Option<f64> {
        let next = self.points.iter().position(|point| point.1 >= percent)?;
        let (from, to) = (
            next.checked_sub(1).map_or((0.0, 0.0), |before| self.points[before]),
            self.points[next],
        );
        Some(from.0 + (to.0 - from.0) * (percent - from.1) / (to.1 - from.1))
    }
}

pub fn overlay(title: &str, curves: &[Curve]) -> Plot {
    let line = |curve: &Curve| {
        let stroke = if curve.is_measured { Stroke::Dots } else { Stroke::Solid };
        Line::new(&curve.name, stroke, curve.points.iter().copied())
    };
    Plot::of_dissolution(title, curves.iter().map(line).collect())
}
