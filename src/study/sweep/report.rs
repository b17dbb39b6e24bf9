//! What a sweep's members have found: `sweep.csv`, `sweep.svg`, and how far refining moved each answer.

use std::path::Path;

use anyhow::Result;
use serde_json::{Map, Value};

use super::members::Member;
use crate::io::{Folder, SUMMARY, time_unit};
use crate::study::curve::{Curve, overlay};
use crate::study::table::{aligned, write_rows};

pub const TABLE: &str = "sweep.csv";
pub const PLOT: &str = "sweep.svg";
/// A refined curve is compared with its base at this many even times.
const COMPARED_TIMES: u32 = 100;

#[derive(Clone, Debug, PartialEq)]
pub enum Status {
    Waiting,
    Finished,
    /// With the cause.
    Failed(String),
}

struct Outcome {
    member: Member,
    status: Status,
    summary: Map<String, Value>,
    curve: Option<Curve>,
}

/// How far a refinement moved an answer.
struct Movement {
    /// The greatest gap between the curves, in percent of the dose.
    points: f64,
    /// In the time that it takes to dissolve `level` percent, as a percentage of that time.
    time: f64,
    level: f64,
}

impl Movement {
    /// The level is a half, or else nine tenths of the most that both reach.
    fn between(base: &Curve, refined: &Curve) -> Option<Self> {
        let end = base.end().min(refined.end());
        let times = (1..=COMPARED_TIMES).map(|n| end * f64::from(n) / f64::from(COMPARED_TIMES));
        let gaps = times.filter_map(|time| Some((refined.at(time)? - base.at(time)?).abs()));
        let level = (0.9 * base.at(end)?.min(refined.at(end)?)).min(50.0);
        let time = 100.0 * (refined.time_to(level)? / base.time_to(level)? - 1.0);
        time.is_finite().then(|| Self { points: gaps.fold(0.0, f64::max), time, level })
    }
}

pub struct Report {
    outcomes: Vec<Outcome>,
}

impl Report {
    /// `failure` names the file that says why a member failed.
    pub(super) fn gather(folder: &Path, members: &[Member], failure: &str) -> Self {
        let outcome = |member: &Member| {
            let read =
                |name: &str| std::fs::read_to_string(folder.join(&member.name).join(name)).ok();
            let summary = read(SUMMARY).and_then(|text| serde_json::from_str(&text).ok());
            let status = match (&summary, read(failure)) {
                (Some(_), _) => Status::Finished,
                (None, Some(cause)) => {
                    Status::Failed(cause.lines().next().unwrap_or_default().into())
                }
                (None, None) => Status::Waiting,
            };
            let series = folder.join(&member.name).join("series.csv");
            let curve = summary.as_ref().and_then(|_| Curve::of_run(&member.label(), &series).ok());
            Outcome { member: member.clone(), status, summary: summary.unwrap_or_default(), curve }
        };
        Self { outcomes: members.iter().map(outcome).collect() }
    }

    pub fn statuses(&self) -> impl Iterator<Item = &Status> {
        self.outcomes.iter().map(|outcome| &outcome.status)
    }

    /// The warnings of the finished runs, each after its run's name.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.outcomes.iter().flat_map(|Outcome { member, summary, .. }| {
            let lines = summary.get("warnings").and_then(Value::as_array).into_iter().flatten();
            lines.filter_map(Value::as_str).map(|warning| format!("{}: {warning}", member.name))
        })
    }

    fn movement(&self, outcome: &Outcome) -> Option<Movement> {
        let base = &self.outcomes[outcome.member.refinement?.1];
        Movement::between(base.curve.as_ref()?, outcome.curve.as_ref()?)
    }

    /// The rows of `sweep.csv`.
    pub fn rows(&self) -> Vec<Map<String, Value>> {
        let figures = |outcome: &Outcome| -> Vec<(String, Value)> {
            let plain = outcome.summary.iter().filter(|(_, value)| !value.is_object());
            let cell = |value: &Value| match value.as_array() {
                Some(lines) => {
                    lines.iter().filter_map(Value::as_str).collect::<Vec<_>>().join("; ").into()
                }
                None => value.clone(),
            };
            plain.map(|(name, value)| (name.clone(), cell(value))).collect()
        };
        // Every row has every column, so that their order does not depend on which have finished.
        let names: Map<String, Value> =
            self.outcomes.iter().flat_map(figures).map(|it| (it.0, Value::Null)).collect();
        let is_refined = self.outcomes.iter().any(|outcome| outcome.member.refinement.is_some());
        let row = |outcome: &Outcome| {
            let Outcome { member, status, .. } = outcome;
            let mut row = Map::from_iter([("run".into(), member.name.as_str().into())]);
            for (key, value) in &member.values {
                let number = serde_json::from_str(value).ok().filter(Value::is_number);
                row.insert(key.clone(), number.unwrap_or(value.as_str().into()));
            }
            for (name, value) in names.clone().into_iter().chain(figures(outcome)) {
                let cell = row.entry(name).or_insert(Value::Null);
                *cell = if cell.is_null() { value } else { cell.take() };
            }
            let spacing =
                outcome.summary.get("scene").map(|scene| scene["simulation"]["spacing"].clone());
            row.insert("spacing_m".into(), spacing.into());
            if is_refined {
                let movement = self.movement(outcome);
                row.insert(
                    "refinement".into(),
                    member.refinement.map(|it| it.0.to_string()).into(),
                );
                row.insert(
                    "refines".into(),
                    member.refinement.map(|it| &*self.outcomes[it.1].member.name).into(),
                );
                row.insert(
                    "change_in_time_percent".into(),
                    movement.as_ref().map(|it| it.time).into(),
                );
                row.insert("change_in_curve_percent".into(), movement.map(|it| it.points).into());
            }
            let (status, error) = match status {
                Status::Waiting => ("waiting", ""),
                Status::Finished => ("finished", ""),
                Status::Failed(cause) => ("failed", cause.as_str()),
            };
            row.extend([("status".into(), status.into()), ("error".into(), error.into())]);
            row
        };
        self.outcomes.iter().map(row).collect()
    }

    pub(super) fn write(&self, folder: &Folder) -> Result<()> {
        let curves: Vec<Curve> = self.outcomes.iter().filter_map(|it| it.curve.clone()).collect();
        let keys: Vec<&str> =
            self.outcomes[0].member.values.iter().map(|it| it.0.as_str()).collect();
        let title = if keys.is_empty() {
            "Dissolution".into()
        } else {
            format!("Dissolution by {}", keys.join(", "))
        };
        folder.write(TABLE, write_rows(&self.rows())?)?;
        folder.write(PLOT, overlay(&title, &curves).svg()?)
    }

    /// A table for a terminal, and what the refinements found.
    pub fn describe(&self) -> String {
        let curves = || self.outcomes.iter().filter_map(|outcome| outcome.curve.as_ref());
        let (unit, seconds) = time_unit(curves().map(Curve::end).fold(0.0, f64::max));
        let header = [
            "run".into(),
            String::new(),
            "dissolved, %".into(),
            format!("to 50%, {unit}"),
            format!("to 90%, {unit}"),
            "wall time, s".into(),
        ];
        let row = |Outcome { member, status, summary, curve }: &Outcome| {
            let figure =
                |value: Option<f64>| value.map_or("–".into(), |value| format!("{value:.2}"));
            let time_to = |percent| {
                figure(curve.as_ref().and_then(|it| Some(it.time_to(percent)? / seconds)))
            };
            let of = |name: &str| figure(summary.get(name).and_then(Value::as_f64));
            let figures = match status {
                Status::Finished => {
                    vec![of("dissolved_percent"), time_to(50.0), time_to(90.0), of("wall_s")]
                }
                Status::Waiting => vec!["waiting".into()],
                Status::Failed(_) => vec!["failed".into()],
            };
            [vec![member.name.clone(), member.label()], figures].concat()
        };
        let rows: Vec<Vec<String>> =
            [header.to_vec()].into_iter().chain(self.outcomes.iter().map(row)).collect();
        let moved = |outcome: &Outcome| {
            let Movement { points, time, level } = self.movement(outcome)?;
            Some(format!(
                "\n{}: the time to dissolve {level:.1}% moved by {time:+.1}%, and the curve by up to {points:.2}% of the dose",
                outcome.member.label()
            ))
        };
        let movements: String = self.outcomes.iter().filter_map(moved).collect();
        aligned(&rows, 2) + if movements.is_empty() { "" } else { "\n" } + &movements
    }
}
