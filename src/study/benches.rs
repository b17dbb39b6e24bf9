//! Measurements of speed, as the rows of `bench.csv`: their table and their plots.

use anyhow::Result;
use indicatif::HumanCount;
use serde_json::{Map, Value};

use super::table::aligned;
use crate::io::{Line, Plot, Stroke};

/// A stage that never takes this share of a step is left out of the plot.
const MIN_PLOTTED_SHARE: f64 = 0.03;

pub type Row = Map<String, Value>;

/// The rows that one solver gave on one machine, from the smallest size.
pub struct Series {
    pub name: String,
    pub rows: Vec<Row>,
}

fn number(row: &Row, name: &str) -> f64 {
    row.get(name).and_then(Value::as_f64).unwrap_or(f64::NAN)
}

fn text<'row>(row: &'row Row, name: &str) -> &'row str {
    row.get(name).and_then(Value::as_str).unwrap_or_default()
}

fn is_busy(row: &Row) -> bool {
    row.get("busy").is_some_and(|busy| busy == true || busy == "true")
}

/// The milliseconds of a step that go to each group of stages. They follow the memory's column.
fn stages(row: &Row) -> impl Iterator<Item = (&str, f64)> {
    let all =
        row.iter().filter_map(|(name, value)| Some((name.strip_suffix("_ms")?, value.as_f64()?)));
    // A picture's and the haptic loop's times are no part of a step.
    let mut left = 1.0001 * number(row, "ms_per_step");
    all.take_while(move |stage| {
        left -= stage.1;
        left >= 0.0
    })
}

impl Series {
    /// Each is named for its solver and its device, after `source` if that is not empty.
    pub fn split(source: &str, rows: impl IntoIterator<Item = Row>) -> Vec<Self> {
        let mut all: Vec<Self> = Vec::new();
        for row in rows {
            let solver =
                Some(text(&row, "solver")).filter(|name| !name.is_empty()).unwrap_or("sph");
            let own = format!("{solver} on {}", text(&row, "device"));
            let name = if source.is_empty() { own } else { format!("{source}: {own}") };
            match all.iter_mut().find(|series| series.name == name) {
                Some(series) => series.rows.push(row),
                None => all.push(Self { name, rows: vec![row] }),
            }
        }
        let size = |row: &Row| number(row, "liquid_particles") as u64;
        all.iter_mut().for_each(|series| series.rows.sort_by_key(size));
        all
    }

    /// The liquid's particles in the largest size that was measured to hold real time.
    pub fn largest_in_real_time(&self) -> Option<u64> {
        let holding = self.rows.iter().rfind(|row| number(row, "real_time_factor") >= 1.0);
        holding.map(|row| number(row, "liquid_particles") as u64)
    }

    pub fn verdict(&self) -> String {
        let holds = match self.largest_in_real_time() {
            Some(size) => format!(
                "the largest of these sizes that holds real time is {} particles",
                HumanCount(size)
            ),
            None => "none of these sizes holds real time".into(),
        };
        let is_doubtful = self.rows.iter().any(is_busy);
        let doubt = if is_doubtful {
            "; the machine was busy for the rows marked *, so measure those again"
        } else {
            ""
        };
        format!("{}: {holds}{doubt}", self.name)
    }
}

pub fn table(all: &[Series]) -> String {
    let header = [
        "",
        "particles",
        "ms/step",
        "min",
        "max",
        "× real time",
        "M particle steps/s",
        "B/particle",
        "longest stages",
    ];
    let mut lines = vec![header.map(String::from).to_vec()];
    for Series { name, rows } in all {
        for row in rows {
            let mut longest: Vec<(&str, f64)> = stages(row).collect();
            longest.sort_by(|a, b| b.1.total_cmp(&a.1));
            let share = |&(name, time): &(&str, f64)| {
                format!("{name} {:.0}%", 100.0 * time / number(row, "ms_per_step"))
            };
            let mut line =
                vec![name.clone(), HumanCount(number(row, "liquid_particles") as u64).to_string()];
            line.extend(
                ["ms_per_step", "ms_per_step_min", "ms_per_step_max"]
                    .map(|it| format!("{:.3}", number(row, it))),
            );
            line.extend([
                format!("{:.3}", number(row, "real_time_factor")),
                format!("{:.1}", number(row, "particle_steps_per_s") / 1e6),
                format!("{:.0}", number(row, "bytes_per_particle")),
                longest.iter().take(3).map(share).collect::<Vec<_>>().join(", "),
                if is_busy(row) { "*" } else { "" }.into(),
            ]);
            lines.push(line);
        }
    }
    let verdicts: Vec<String> = all.iter().map(Series::verdict).collect();
    format!("{}\n\n{}", aligned(&lines, 1), verdicts.join("\n"))
}

/// Real-time factor, throughput and memory, and the time by stage of each series. A bar spans the repeats.
pub fn svg(title: &str, all: &[Series]) -> Result<String> {
    let plot = |title: &str, y_label: &str, lines| Plot {
        title: title.into(),
        x_label: "liquid particles".into(),
        y_label: y_label.into(),
        lines,
        logarithmic: true,
    };
    let of_rate = |name: &str| -> Vec<Line> {
        let point = |row: &Row| {
            let at =
                |time: &str| number(row, name) * number(row, "ms_per_step") / number(row, time);
            [
                number(row, "liquid_particles"),
                number(row, name),
                at("ms_per_step_max"),
                at("ms_per_step_min"),
            ]
        };
        all.iter()
            .map(|series| Line::measured(&series.name, series.rows.iter().map(point)))
            .collect()
    };
    let exact = |row: &Row, value: f64| [number(row, "liquid_particles"), value, value, value];

    let mut speeds = of_rate("real_time_factor");
    let mut sizes: Vec<f64> =
        all.iter().flat_map(|it| &it.rows).map(|row| number(row, "liquid_particles")).collect();
    sizes.retain(|&size| size > 0.0);
    sizes.sort_by(f64::total_cmp);
    let ends = [sizes.first().map(|size| size / 1.2), sizes.last().map(|size| size * 1.2)];
    speeds.push(Line::new(
        "real time",
        Stroke::Dashed,
        ends.into_iter().flatten().map(|size| (size, 1.0)),
    ));
    let memory = |series: &Series| {
        Line::measured(
            &series.name,
            series.rows.iter().map(|row| exact(row, number(row, "bytes_per_particle"))),
        )
    };
    let mut plots = vec![
        plot(title, "× real time", speeds),
        plot("Throughput", "particle steps a second", of_rate("particle_steps_per_s")),
        plot("Memory", "bytes a particle", all.iter().map(memory).collect()),
    ];
    for Series { name, rows } in all {
        let line = |(stage, _): (&str, f64)| {
            Line::measured(
                stage,
                rows.iter().map(|row| exact(row, number(row, &format!("{stage}_ms")))),
            )
        };
        let matters = |&(stage, _): &(&str, f64)| {
            let share =
                |row: &Row| number(row, &format!("{stage}_ms")) / number(row, "ms_per_step");
            rows.iter().any(|row| share(row) >= MIN_PLOTTED_SHARE)
        };
        let lines = stages(&rows[0]).filter(matters).map(line);
        plots.push(plot(name, "ms/step, by stage", lines.collect()));
    }
    Plot::grid(&plots)
}
