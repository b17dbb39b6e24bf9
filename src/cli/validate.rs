//! `noyes validate`: runs the cases, and prints and plots how they compare.

use std::time::Instant;

use anyhow::{Result, ensure};
use serde::Serialize;

use super::options::ValidateOptions;
use super::{print, resources};
use crate::scene::{BadInput, unknown_name};
use crate::sim::Backend;
use crate::stderr::say;
use crate::validate::{CASES, Case, Check, Laboratory, Resolution, Verdict};

#[derive(Serialize)]
struct Row {
    case: &'static str,
    #[serde(flatten)]
    check: Check,
    verdict: Verdict,
    source: &'static str,
    resolution: Resolution,
}

const HEADER: &str = "| case | quantity | measured | expected | error | allowed | verdict | source |\n|---|---|---|---|---|---|---|---|";

pub fn validate(options: &ValidateOptions) -> Result<()> {
    let cases = chosen(options)?;
    let backend = resources::backend(options.backend)?;
    let suited =
        if matches!(backend, Backend::Cpu) { Resolution::Coarse } else { Resolution::Full };
    let lab = Laboratory { backend, resolution: options.resolution.unwrap_or(suited) };
    let plots: Vec<String> = cases.iter().map(|case| format!("{}.svg", case.name)).collect();
    let files: Vec<&str> = plots.iter().map(String::as_str).chain(["validation.md"]).collect();
    let folder = resources::folder(&options.out, "validate", &files)?;

    let (mut rows, mut table) = (Vec::new(), String::new());
    let mut add_line = |line: String| {
        table += &format!("{line}\n");
        if options.json { Ok(()) } else { print(line) }
    };
    add_line(HEADER.into())?;
    for (case, plot) in cases.iter().zip(&plots) {
        let start = Instant::now();
        let outcome = (case.run)(&lab)?;
        folder.write(plot, outcome.plot.svg()?)?;
        for check in outcome.checks {
            let row = Row {
                case: case.name,
                verdict: check.verdict(case, lab.resolution),
                check,
                source: case.source,
                resolution: lab.resolution,
            };
            add_line(row.markdown())?;
            rows.push(row);
        }
        say!("{} took {:.1} s", case.name, start.elapsed().as_secs_f64());
    }
    folder.write("validation.md", table)?;
    if options.json {
        print(serde_json::to_string_pretty(&rows)?)?;
    }
    let count = |verdict| rows.iter().filter(|row| row.verdict == verdict).count();
    say!(
        "{} checks pass and {} are known misses; plots are in {}",
        count(Verdict::Pass),
        count(Verdict::KnownMiss),
        folder.path.display()
    );
    ensure!(count(Verdict::Miss) == 0, "{} checks miss", count(Verdict::Miss));
    Ok(())
}

fn chosen(options: &ValidateOptions) -> Result<Vec<&'static Case>, BadInput> {
    let names: Vec<&str> = CASES.iter().map(|case| case.name).collect();
    let is_named = |case: &str| options.cases.iter().any(|name| name.eq_ignore_ascii_case(case));
    if let Some(name) =
        options.cases.iter().find(|name| !names.iter().any(|case| name.eq_ignore_ascii_case(case)))
    {
        return Err(BadInput(unknown_name("case", name, &names)));
    }
    Ok(CASES
        .iter()
        .filter(|case| {
            if options.cases.is_empty() {
                case.quick || !options.quick
            } else {
                is_named(case.name)
            }
        })
        .collect())
}

impl Row {
    fn markdown(&self) -> String {
        let Check { quantity, measured, expected, error, tolerance, scale } = &self.check;
        let figures = |value: f64, digits: usize| match format!("{value:.digits$e}").parse::<f64>()
        {
            Ok(rounded) if rounded == 0.0 || rounded.abs() >= 1e-4 => rounded.to_string(),
            _ => format!("{value:.1e}"),
        };
        let (error, allowed) = match *scale {
            "" => (figures(*error, 1), figures(*tolerance, 1)),
            _ => (
                format!("{:+.1}%", error * 100.0),
                format!("{}% of {scale}", figures(tolerance * 100.0, 1)),
            ),
        };
        let verdict = match self.verdict {
            Verdict::Pass => "pass",
            Verdict::KnownMiss => "**known miss**",
            Verdict::Miss => "**MISS**",
        };
        let (measured, expected) = (figures(*measured, 3), figures(*expected, 3));
        format!(
            "| {} | {quantity} | {measured} | {expected} | {error} | {allowed} | {verdict} | {} |",
            self.case, self.source
        )
    }
}
