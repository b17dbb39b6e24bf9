//! A lab's dissolution profile, as a spreadsheet saves it. What could be read in two ways is refused.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use csv::StringRecord;

use super::curve::Curve;
use crate::error::BadInput;
use crate::spreadsheet::{self, DELIMITERS, MAX_TITLE_ROWS, line_number, parse_number, records};

const MAX_FILE_BYTES: u64 = 64 << 20;
/// An assay can read a little under none, and over all.
const PERCENTS: std::ops::RangeInclusive<f64> = -5.0..=130.0;

const TIME_UNITS: [(&[&str], f64); 4] = [
    (&["s", "sec", "secs", "second", "seconds"], 1.0),
    (&["min", "mins", "minute", "minutes", "minuten"], 60.0),
    (&["h", "hr", "hrs", "hour", "hours"], 3600.0),
    (&["d", "day", "days"], 86_400.0),
];
const TIME_WORDS: [&str; 7] = ["time", "t", "timepoint", "zeit", "temps", "tiempo", "tempo"];
const PERCENT_WORDS: [&str; 4] = ["%", "percent", "percentage", "pct"];
const DISSOLVED_WORDS: [&str; 6] =
    ["dissolved", "dissolution", "released", "release", "vessel", "q"];
const MEAN_WORDS: [&str; 5] = ["mean", "average", "avg", "mittelwert", "moyenne"];
/// These mark a column that is not the profile, or is not in percent.
const OTHER_WORDS: [&str; 32] = [
    "sd",
    "rsd",
    "cv",
    "std",
    "stdev",
    "stddev",
    "se",
    "sem",
    "ci",
    "dev",
    "deviation",
    "error",
    "±",
    "min",
    "max",
    "minimum",
    "maximum",
    "range",
    "n",
    "limit",
    "mg",
    "g",
    "ug",
    "µg",
    "kg",
    "ml",
    "mmol",
    "abs",
    "absorbance",
    "fraction",
    "undissolved",
    "remaining",
];
/// What stands in the cell of a sample that was not taken.
const GAPS: [&str; 8] = ["", "-", "–", "—", "na", "n/a", "#n/a", "nan"];

/// A heading's words, in lower case.
struct Heading(Vec<String>);

impl Heading {
    fn of(text: &str) -> Self {
        let spaced =
            text.to_lowercase().replace('%', " % ").replace('±', " ± ").replace("s.d.", "sd");
        let words = spaced.split(|c: char| !c.is_alphabetic() && !"%±".contains(c));
        Self(words.filter(|word| !word.is_empty()).map(String::from).collect())
    }

    fn has(&self, words: &[&str]) -> bool {
        self.0.iter().any(|word| words.contains(&word.as_str()))
    }

    /// In seconds, if it names just one.
    fn time_unit(&self) -> Option<f64> {
        let mut named = TIME_UNITS.iter().filter(|(names, _)| self.has(names));
        named.next().filter(|_| named.next().is_none()).map(|unit| unit.1)
    }

    /// It may be a unit alone, if it is the first.
    fn is_of_time(&self, column: usize) -> bool {
        self.has(&TIME_WORDS) || column == 0 && self.0.len() == 1 && self.time_unit().is_some()
    }
}

/// Reads a curve for each column of percent dissolved, unless one is their mean.
pub fn read(name: &str, path: &Path) -> Result<Vec<Curve>, BadInput> {
    let curves = spreadsheet::read(path, MAX_FILE_BYTES).and_then(|text| parse(name, &text));
    curves.map_err(|error| BadInput(format!("the lab data {}: {error:#}", path.display())))
}

/// A comma in a cell is a decimal one. One that parts thousands makes times fall, or is in every time.
fn number(cell: &str) -> Option<f64> {
    parse_number(cell.trim_end_matches('%').trim(), true).filter(|value| value.is_finite())
}

/// Whether each time but zero is like `1,800`, and no other cell shows that mark to be a decimal one.
fn may_part_thousands(mark: char, data: &[StringRecord], time: usize) -> bool {
    let is_grouped = |cell: &str| {
        !cell.starts_with('0') && cell.split_once(mark).is_some_and(|parts| parts.1.len() == 3)
    };
    let cells = || data.iter().flat_map(|row| row.iter().enumerate());
    cells().any(|(_, cell)| is_grouped(cell))
        && cells().all(|(column, cell)| match column == time {
            true => is_grouped(cell) || cell == "0",
            false => !cell.contains(mark),
        })
}

/// The rows of a table, and which is its header: the last that names a time before any numbers follow.
fn find_table(text: &str) -> Result<(Vec<StringRecord>, usize)> {
    let table = |delimiter: u8| {
        let rows: Vec<StringRecord> = records(text, delimiter).collect();
        let is_header = |&row: &usize| {
            let time =
                rows[row].iter().enumerate().position(|(n, cell)| Heading::of(cell).is_of_time(n));
            let is_data =
                |next: &StringRecord| time.and_then(|time| number(next.get(time)?)).is_some();
            rows[row].len() > 1 && rows[row + 1..].iter().take(2).any(is_data)
        };
        let first = (0..rows.len().min(MAX_TITLE_ROWS + 1)).find(is_header)?;
        let names_time =
            |row: &StringRecord| row.iter().any(|cell| Heading::of(cell).has(&TIME_WORDS));
        let header = first + usize::from(is_header(&(first + 1)) && names_time(&rows[first + 1]));
        Some((rows, header))
    };
    DELIMITERS.into_iter().find_map(table).context(
        "it has no header with a column of time above numbers; it must be CSV, with headings such as \
         `Time (min)` and `Dissolved (%)`",
    )
}

pub fn parse(name: &str, text: &str) -> Result<Vec<Curve>> {
    let (rows, header_row) = find_table(text)?;
    let (header, mut data) = (&rows[header_row], &rows[header_row + 1..]);
    // A row of units under the header is part of it.
    let units = data.first().filter(|row| row.iter().all(|cell| number(cell).is_none()));
    data = &data[usize::from(units.is_some())..];
    let titles: Vec<String> = (0..header.len())
        .map(|n| {
            format!("{} {}", &header[n], units.and_then(|row| row.get(n)).unwrap_or_default())
                .trim()
                .into()
        })
        .collect();
    let headings: Vec<Heading> = titles.iter().map(|title| Heading::of(title)).collect();

    let times: Vec<usize> =
        (0..header.len()).filter(|&n| Heading::of(&header[n]).is_of_time(n)).collect();
    let with_unit: Vec<usize> =
        times.iter().copied().filter(|&n| headings[n].time_unit().is_some()).collect();
    let time = match with_unit[..] {
        [time] => time,
        [] => bail!("the heading `{}` must name its unit, as in `Time (min)`", titles[times[0]]),
        _ => bail!(
            "it has several columns of time; keep one, or save each profile in a file of its own"
        ),
    };
    let seconds = headings[time].time_unit().unwrap_or(1.0);

    let at_line = |row: &StringRecord| format!("line {}", line_number(text, row));
    let cell = |row: &StringRecord, column: usize| row.get(column).unwrap_or_default().to_owned();
    let count = data.iter().take_while(|row| number(&cell(row, time)).is_some()).count();
    let (data, rest) = data.split_at(count);
    // Notes may follow the table, but no more rows of it.
    let has_numbers = |row: &&StringRecord| {
        cell(row, time).starts_with(|c: char| c.is_ascii_digit())
            && row.iter().skip(1).any(|it| number(it).is_some())
    };
    if rest.iter().any(|row| has_numbers(&row)) {
        bail!(
            "{}: `{}` is not a time; it must be a plain number",
            at_line(&rest[0]),
            cell(&rest[0], time)
        );
    }
    let mut before = -1.0;
    for row in data {
        ensure!(
            row.iter().skip(header.len()).all(str::is_empty),
            "{} has more cells than the header; with commas between cells, write numbers like 2.5",
            at_line(row)
        );
        ensure!(
            !row.iter()
                .any(|cell| cell.contains(['\r', '\n'])
                    && cell.contains(|c: char| c.is_ascii_digit())),
            "{} has a quotation mark that takes in the rows below; close it or remove it",
            at_line(row)
        );
        let now = number(&cell(row, time)).unwrap_or_default();
        ensure!(
            now >= 0.0 && now > before,
            "{}: times must rise from zero or more, and this is {now}",
            at_line(row)
        );
        before = now;
    }

    ensure!(
        ![',', '.'].into_iter().any(|mark| may_part_thousands(mark, data, time)),
        "its times may have decimals or thousands separators; write them as 1800 or 1.8"
    );

    let is_filled =
        |&n: &usize| !times.contains(&n) && data.iter().any(|row| number(&cell(row, n)).is_some());
    let columns = profile_columns(&headings, (0..header.len()).filter(is_filled).collect())?;
    let curve = |&column: &usize| {
        let mut points = Vec::new();
        for row in
            data.iter().filter(|row| !GAPS.contains(&cell(row, column).to_lowercase().as_str()))
        {
            let given = cell(row, column);
            let percent = number(&given).filter(|value| PERCENTS.contains(value));
            let percent = percent.with_context(|| {
                format!(
                    "{}: `{given}` under `{}` is not a percentage dissolved",
                    at_line(row),
                    titles[column]
                )
            })?;
            points.push((seconds * number(&cell(row, time)).unwrap_or_default(), percent));
        }
        let is_in_percent = headings[column].has(&PERCENT_WORDS)
            || data.iter().any(|row| cell(row, column).ends_with('%'));
        ensure!(
            is_in_percent || points.iter().any(|point| point.1 > PERCENTS.end() / 100.0),
            "`{}` may be a fraction or a percentage; put it in percent, and say % in its heading",
            titles[column]
        );
        let name =
            if columns.len() > 1 { format!("{name}: {}", titles[column]) } else { name.into() };
        Ok(Curve { name, points, is_measured: true })
    };
    columns.iter().map(curve).collect()
}

/// Of the columns that have numbers, those that are percent dissolved.
fn profile_columns(headings: &[Heading], mut columns: Vec<usize>) -> Result<Vec<usize>> {
    columns.retain(|&n| !headings[n].has(&OTHER_WORDS));
    let is_sole = columns.len() == 1;
    let with = |words: &[&str]| -> Vec<usize> {
        columns.iter().copied().filter(|&n| headings[n].has(words)).collect()
    };
    let choices = [with(&MEAN_WORDS), with(&PERCENT_WORDS), with(&DISSOLVED_WORDS)];
    let chosen = choices.into_iter().find(|choice| !choice.is_empty());
    chosen.or(is_sole.then_some(columns)).context(
        "it has no column of percent dissolved; give one a heading such as `Dissolved (%)`",
    )
}
