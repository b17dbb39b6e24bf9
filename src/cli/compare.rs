//! `noyes compare`: runs, lab data or benches in one table and one plot.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::options::CompareOptions;
use super::{print, resources};
use crate::error::{BadInput, check};
use crate::io::time_unit;
use crate::stderr::say;
use crate::study::benches::{self, Series};
use crate::study::sweep::members_in;
use crate::study::{Curve, Table, aligned, f2, lab_data, overlay, sampling_times, write_rows};

const FILES: [&str; 2] = ["compare.csv", "compare.svg"];

enum Source {
    Curves(Vec<Curve>),
    Benches(Vec<Series>),
}

fn read(path: &Path, name: &str) -> Result<Source, BadInput> {
    let file = |own: &str| {
        let is_itself = path.file_name().is_some_and(|it| it == own)
            && path.with_file_name(".noyes-files").exists();
        Some(if is_itself { path.into() } else { path.join(own) })
            .filter(|it: &PathBuf| it.is_file())
    };
    if let Some(bench) = file("bench.csv") {
        return Ok(Source::Benches(Series::split(name, Table::read(&bench)?.rows())));
    }
    if let Some(series) = file("series.csv") {
        return Ok(Source::Curves(vec![Curve::of_run(name, &series)?]));
    }
    if let Some(members) = members_in(path) {
        let finished =
            members.iter().filter(|it| path.join(&it.name).join(crate::io::SUMMARY).exists());
        let curves =
            finished.map(|it| Curve::of_run(&it.label(), &path.join(&it.name).join("series.csv")));
        return curves.collect::<Result<_, _>>().map(Source::Curves);
    }
    check!(!path.is_dir(), "{} holds no run, sweep or bench", path.display());
    lab_data::read(name, path).map(Source::Curves)
}

/// Each one's last part, unless two have the same.
fn names(paths: &[PathBuf]) -> Vec<String> {
    let short = |path: &PathBuf| {
        let last = if path.is_dir() { path.file_name() } else { path.file_stem() };
        last.unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
    };
    let is_shared = |path| paths.iter().filter(|other| short(other) == short(path)).count() > 1;
    paths
        .iter()
        .map(|path| if is_shared(path) { path.display().to_string() } else { short(path) })
        .collect()
}

pub fn compare(options: &CompareOptions) -> Result<()> {
    let (mut curves, mut benches) = (Vec::new(), Vec::new());
    for (path, name) in options.sources.iter().zip(names(&options.sources)) {
        match read(path, &name)? {
            Source::Curves(more) => curves.extend(more),
            Source::Benches(more) => benches.extend(more),
        }
    }
    check!(
        curves.is_empty() || benches.is_empty(),
        "benches cannot be compared with runs or lab data"
    );
    check!(curves.len() + benches.len() > 0, "there is nothing to compare, as no run has finished");
    let comparison =
        if benches.is_empty() { of_curves(&curves, &options.at)? } else { of_benches(&benches)? };
    let folder = resources::folder(&options.out, "compare", &FILES)?;
    folder.write(FILES[0], write_rows(&comparison.rows)?)?;
    folder.write(FILES[1], comparison.svg)?;
    print(if options.json {
        serde_json::to_string_pretty(&comparison.json)?
    } else {
        comparison.text
    })?;
    say!("results are in {}", folder.path.display());
    Ok(())
}

struct Comparison {
    text: String,
    json: Value,
    rows: Vec<Map<String, Value>>,
    svg: String,
}

fn of_benches(all: &[Series]) -> Result<Comparison> {
    let named = |series: &Series| -> Vec<Map<String, Value>> {
        let name = ("name".to_owned(), Value::from(series.name.as_str()));
        series
            .rows
            .iter()
            .map(|row| [name.clone()].into_iter().chain(row.clone()).collect())
            .collect()
    };
    let entry = |it: &Series| json!({ "name": it.name, "largest_in_real_time": it.largest_in_real_time(), "rows": it.rows });
    Ok(Comparison {
        text: benches::table(all),
        json: all.iter().map(entry).collect(),
        rows: all.iter().flat_map(named).collect(),
        svg: benches::svg("Speed", all)?,
    })
}

#[derive(Serialize)]
struct Profile<'curve> {
    name: &'curve str,
    /// Against the first.
    f2: Option<f64>,
    f2_times_s: Vec<f64>,
    dissolution_time_to_50_percent_s: Option<f64>,
    dissolution_time_to_90_percent_s: Option<f64>,
    times_s: &'curve [f64],
    dissolved_percent: Vec<Option<f64>>,
}

fn of_curves(curves: &[Curve], given: &[f64]) -> Result<Comparison> {
    let (reference, mut given) = (&curves[0], given.to_vec());
    given.sort_by(f64::total_cmp);
    given.dedup();
    for curve in curves {
        let late = given.iter().find(|&&time| curve.at(time).is_none());
        check!(
            late.is_none(),
            "--at has {} s, and {} ends at {} s of lab time",
            late.unwrap_or(&0.0),
            curve.name,
            curve.end()
        );
    }
    let times_for = |test: &Curve| {
        if given.is_empty() { sampling_times(reference, test) } else { given.clone() }
    };
    let leader = curves.iter().find(|curve| curve.is_measured);
    let shortest = || curves.iter().min_by(|a, b| a.end().total_cmp(&b.end())).unwrap_or(reference);
    let shown = times_for(leader.unwrap_or_else(shortest));
    let profiles: Vec<Profile> = (curves.iter().enumerate())
        .map(|(index, curve)| {
            let similarity = (index > 0).then(|| f2(reference, curve, &times_for(curve)));
            Profile {
                name: &curve.name,
                f2: similarity.as_ref().and_then(|it| it.f2),
                f2_times_s: similarity.map(|it| it.times).unwrap_or_default(),
                dissolution_time_to_50_percent_s: curve.time_to(50.0),
                dissolution_time_to_90_percent_s: curve.time_to(90.0),
                times_s: &shown,
                dissolved_percent: shown.iter().map(|&time| curve.at(time)).collect(),
            }
        })
        .collect();
    for Profile { name, f2_times_s, .. } in
        profiles[1..].iter().filter(|profile| profile.f2.is_none())
    {
        say!(
            "note: {name} has no f2, as only {} times count and it needs 3; both must be known at each, and none counts \
             after the first that is past 85%. --at chooses them",
            f2_times_s.len()
        );
    }
    let row = |profile: &Profile| {
        let mut row = Map::from_iter([
            ("name".into(), profile.name.into()),
            ("f2".into(), profile.f2.into()),
            (
                "dissolution_time_to_50_percent_s".into(),
                profile.dissolution_time_to_50_percent_s.into(),
            ),
            (
                "dissolution_time_to_90_percent_s".into(),
                profile.dissolution_time_to_90_percent_s.into(),
            ),
        ]);
        let percents = shown.iter().zip(&profile.dissolved_percent);
        row.extend(percents.map(|(&time, &it)| {
            (format!("percent_at_{}_s", crate::io::number_cell(time)), it.into())
        }));
        row
    };
    Ok(Comparison {
        text: describe(&profiles, &shown),
        json: json!(profiles),
        rows: profiles.iter().map(row).collect(),
        svg: overlay("Dissolution profiles", curves).svg()?,
    })
}

/// With a column for each profile.
fn describe(profiles: &[Profile], times: &[f64]) -> String {
    let (unit, seconds) = time_unit(times.last().copied().unwrap_or(0.0));
    let figure = |value: Option<f64>| value.map_or("–".into(), |value| format!("{value:.1}"));
    let row = |title: String, cell: &dyn Fn(&Profile) -> String| {
        [title].into_iter().chain(profiles.iter().map(cell)).collect()
    };
    let mut rows: Vec<Vec<String>> = vec![row(String::new(), &|it| it.name.into())];
    for (index, time) in times.iter().enumerate() {
        let title = format!("% at {} {unit}", (time / seconds * 1e3).round() / 1e3);
        rows.push(row(title, &|it| figure(it.dissolved_percent[index])));
    }
    let in_unit = |time: Option<f64>| figure(time.map(|time| time / seconds));
    rows.push(row(format!("{unit} to 50%"), &|it| in_unit(it.dissolution_time_to_50_percent_s)));
    rows.push(row(format!("{unit} to 90%"), &|it| in_unit(it.dissolution_time_to_90_percent_s)));
    rows.push(row("f2 against the first".into(), &|it| figure(it.f2)));
    rows.push(row("times that f2 counts".into(), &|it| {
        Some(it.f2_times_s.len()).filter(|&n| n > 0).map_or("–".into(), |n| n.to_string())
    }));
    aligned(&rows, 1)
}
