//! Hand files: a hand's pose against simulated time, as CSV.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use csv::StringRecord;
use glam::{DVec3, Quat};
use serde::{Deserialize, Serialize};

use super::{Device, Limits, Pose, Wrench};
use crate::scene::BadInput;
use crate::spreadsheet::{self, DELIMITERS, MAX_TITLE_ROWS, line_number, parse_number, records};

const MAX_FILE_BYTES: u64 = 512 << 20;
/// The time and the position, which come first in `HandPath::COLUMNS`, and their units.
const REQUIRED_COLUMNS: usize = 4;
const UNITS: [&str; REQUIRED_COLUMNS] = ["s", "m", "m", "m"];

/// Times (s) and poses, in order of time. There is at least one.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(transparent)]
pub struct HandPath {
    rows: Vec<(f64, Pose)>,
    /// The positions as a file gave them, with all of their figures.
    #[serde(skip)]
    exact_positions: Vec<DVec3>,
}

impl HandPath {
    /// The columns of a hand file. The four of the quaternion may be left out.
    pub const COLUMNS: [&str; 8] = ["time_s", "x_m", "y_m", "z_m", "qw", "qx", "qy", "qz"];

    pub fn still(pose: Pose) -> Self {
        Self { rows: vec![(0.0, pose)], exact_positions: Vec::new() }
    }

    /// A file's path, moved from the scene's coordinates into those of a model with this origin.
    pub fn measured_from(&self, origin: DVec3) -> Self {
        let mut moved = self.clone();
        for (row, exact) in moved.rows.iter_mut().zip(&self.exact_positions) {
            row.1.position = (*exact - origin).as_vec3();
        }
        moved
    }

    pub(super) fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Reads a file or, where there is none called `stir`, the built-in one.
    pub fn open(path: &Path) -> Result<Self, BadInput> {
        let hand = match path.to_str() {
            Some("stir") if !path.is_file() => Self::parse(include_str!("../../scenes/stir.csv")),
            _ => spreadsheet::read(path, MAX_FILE_BYTES).and_then(|text| Self::parse(&text)),
        };
        hand.map_err(|error| BadInput(format!("the hand file {}: {error:#}", path.display())))
    }

    /// Parses a file's contents.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::parse(&spreadsheet::decode(bytes))
    }

    /// Rows above the header, a row of units below it, empty rows and other columns are ignored.
    pub fn parse(text: &str) -> Result<Self> {
        let (delimiter, title_rows) = find_header(text)?;
        let at_line = |record: &StringRecord| format!("line {}", line_number(text, record));
        let mut records = records(text, delimiter);
        if let Some(record) = records.by_ref().take(title_rows).find(is_data) {
            bail!("{} has numbers above the header; move the header to the top", at_line(&record));
        }
        let header = records.next().context("it is empty")?;
        let table = Table { columns: find_columns(&header)?, width: header.len(), delimiter };
        let mut records = records.peekable();
        records.next_if(|record| table.is_units(record));

        let (mut rows, mut exact_positions) = (Vec::<(f64, Pose)>::new(), Vec::new());
        for record in records {
            ensure!(
                record.iter().skip(table.width).all(str::is_empty),
                "{} has more cells than the header; write numbers like 0.5, with no comma",
                at_line(&record)
            );
            ensure!(
                !table.hides_rows(&record),
                "{} has a quotation mark that takes in the rows below; close it or remove it",
                at_line(&record)
            );
            let (time, position, turn) =
                table.read_row(&record).with_context(|| at_line(&record))?;
            if let Some(&(last, _)) = rows.last() {
                ensure!(
                    time > last,
                    "{}: time_s must rise, and {time} follows {last}",
                    at_line(&record)
                );
            }
            rows.push((time, Pose { position: position.as_vec3(), turn }));
            exact_positions.push(position);
        }
        ensure!(!rows.is_empty(), "it has no rows");
        Ok(Self { rows, exact_positions })
    }

    /// Ends it at `now`, and has it go on steadily from there to a pose at a later time.
    pub(super) fn head_for(&mut self, now: f64, arrival: f64, pose: Pose) {
        self.rows = vec![(now, self.pose_at(now)), (arrival, pose)];
    }

    /// The hand is still before the first row and after the last.
    pub fn pose_at(&self, time: f64) -> Pose {
        let next = self.rows.partition_point(|row| row.0 <= time);
        match (self.rows[next.saturating_sub(1)], self.rows.get(next)) {
            ((start, from), Some(&(end, to))) if next > 0 => {
                from.lerp(to, ((time - start) / (end - start)) as f32)
            }
            ((_, pose), _) => pose,
        }
    }
}

/// The header is the first row that names the most of the required columns, with any delimiter.
/// Returns that delimiter, and the number of rows above the header.
fn find_header(text: &str) -> Result<(u8, usize)> {
    let candidates = DELIMITERS.into_iter().flat_map(|delimiter| {
        records(text, delimiter).take(MAX_TITLE_ROWS + 1).enumerate().map(move |(row, record)| {
            let required = &HandPath::COLUMNS[..REQUIRED_COLUMNS];
            let missing = required.iter().filter(|name| columns_named(&record, name).is_empty());
            (missing.count(), row, delimiter)
        })
    });
    let (missing, row, delimiter) =
        candidates.min_by_key(|&(missing, row, _)| (missing, row)).context("it is empty")?;
    ensure!(
        missing < REQUIRED_COLUMNS,
        "it has no header with the columns time_s, x_m, y_m and z_m; it must be CSV in UTF-8, \
         with commas, semicolons or tabs between its cells"
    );
    Ok((delimiter, row))
}

fn columns_named(header: &StringRecord, name: &str) -> Vec<usize> {
    let is_named = |&n: &usize| header[n].trim_start_matches(['#', ' ']).eq_ignore_ascii_case(name);
    (0..header.len()).filter(is_named).collect()
}

fn find_columns(header: &StringRecord) -> Result<Vec<usize>> {
    let (required, optional) = HandPath::COLUMNS.split_at(REQUIRED_COLUMNS);
    let has_rotation = optional.iter().any(|name| !columns_named(header, name).is_empty());
    let names = if has_rotation { &HandPath::COLUMNS[..] } else { required };
    let find = |name: &&str| match columns_named(header, name)[..] {
        [column] => Ok(column),
        [] => bail!(
            "its header has no column `{name}`; it needs time_s, x_m, y_m and z_m, and may add qw, qx, qy and qz"
        ),
        _ => bail!("it has two columns called `{name}`"),
    };
    names.iter().map(find).collect()
}

/// Whether a row starts with as many numbers as a time and a position need.
fn is_data(record: &StringRecord) -> bool {
    record.iter().map_while(|cell| parse_number(cell, true)).count() >= REQUIRED_COLUMNS
}

/// How the rows under a header are laid out.
struct Table {
    /// Where each of `HandPath::COLUMNS` is, as far as the file has them.
    columns: Vec<usize>,
    width: usize,
    delimiter: u8,
}

impl Table {
    fn is_units(&self, record: &StringRecord) -> bool {
        self.columns.iter().zip(UNITS).all(|(&column, unit)| {
            record.get(column).is_some_and(|cell| cell.trim_matches(['(', ')', '[', ']']) == unit)
        })
    }

    /// Whether a quoted cell runs over lines that are themselves rows of the table.
    fn hides_rows(&self, record: &StringRecord) -> bool {
        record.iter().flat_map(|cell| cell.split(['\r', '\n']).skip(1)).any(|line| {
            self.read_row(&line.split(char::from(self.delimiter)).map(str::trim).collect()).is_ok()
        })
    }

    /// A spreadsheet that separates cells with anything but commas may write decimal commas.
    fn read_row(&self, record: &StringRecord) -> Result<(f64, DVec3, Quat)> {
        let mut numbers = [0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0];
        for (index, &column) in self.columns.iter().enumerate() {
            let name = HandPath::COLUMNS[index];
            let cell = record.get(column).unwrap_or_default();
            numbers[index] = parse_number(cell, self.delimiter != b',')
                .filter(|value| value.abs() < 1e9)
                .with_context(|| {
                    format!("{name} is `{cell}`, and must be a plain number below 1e9")
                })?;
        }
        let [.., qw, qx, qy, qz] = numbers.map(|number| number as f32);
        let turn = Quat::from_xyzw(qx, qy, qz, qw);
        ensure!(
            (turn.length() - 1.0).abs() < 0.1,
            "qw, qx, qy and qz must have a length of 1, not {}",
            turn.length()
        );
        Ok((numbers[0], DVec3::from_slice(&numbers[1..]), turn.normalize()))
    }
}

impl Device for HandPath {
    fn limits(&self) -> Limits {
        Limits::UNPOWERED
    }

    fn read(&mut self, time: f64) -> Result<Pose> {
        Ok(self.pose_at(time))
    }

    fn write(&mut self, _: Wrench) -> Result<()> {
        Ok(())
    }
}
