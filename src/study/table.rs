//! Noyes's own tables: reading them back, and writing rows whose cells have names.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Map, Value};

use crate::error::BadInput;
use crate::io::text_cell;

/// The columns whose cells are names, however much one may look like a number.
const NAMES: [&str; 5] = ["body", "wall", "substance", "powder", "run"];

pub enum Column {
    /// An empty cell is not a number.
    Numbers(Vec<f64>),
    Text(Vec<String>),
}

pub struct Table {
    pub columns: Vec<(String, Column)>,
}

/// The reverse of `text_cell`.
fn unguarded(cell: &str) -> String {
    cell.strip_prefix('\'').filter(|rest| text_cell(rest) == cell).unwrap_or(cell).into()
}

impl Table {
    pub fn read(path: &Path) -> Result<Self, BadInput> {
        let read = || {
            let mut reader = csv::Reader::from_path(path)?;
            let header = reader.headers()?.clone();
            let rows: Vec<csv::StringRecord> = reader.records().collect::<Result<_, _>>()?;
            let has_names = path.file_name().is_none_or(|name| name != "probes.csv");
            let column = |(index, name): (usize, &str)| {
                let cells = || rows.iter().map(move |row| &row[index]);
                let number =
                    |cell: &str| if cell.is_empty() { Some(f64::NAN) } else { cell.parse().ok() };
                let numbers: Option<Vec<f64>> = cells().map(number).collect();
                let numbers = numbers.filter(|_| !(has_names && NAMES.contains(&name)));
                let text = || Column::Text(cells().map(unguarded).collect());
                (unguarded(name), numbers.map_or_else(text, Column::Numbers))
            };
            anyhow::Ok(Self { columns: header.iter().enumerate().map(column).collect() })
        };
        read().map_err(|error| BadInput(format!("cannot read {}: {error:#}", path.display())))
    }

    fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|column| column.0 == name).map(|column| &column.1)
    }

    pub fn numbers(&self, name: &str) -> Option<&[f64]> {
        if let Column::Numbers(values) = self.column(name)? { Some(values) } else { None }
    }

    /// A map for each row, which leaves out its empty cells.
    pub fn rows(&self) -> Vec<Map<String, Value>> {
        let mut rows: Vec<Map<String, Value>> = Vec::new();
        for (name, column) in &self.columns {
            let cells: Vec<Value> = match column {
                Column::Numbers(values) => values.iter().map(|&value| value.into()).collect(),
                Column::Text(values) => values.iter().map(|text| text.as_str().into()).collect(),
            };
            rows.resize(cells.len(), Map::new());
            for (row, cell) in
                rows.iter_mut().zip(cells).filter(|(_, cell)| !cell.is_null() && cell != "")
            {
                row.insert(name.clone(), cell);
            }
        }
        rows
    }
}

/// Writes rows as CSV. A cell goes under its own heading, and is empty in a row that lacks it.
pub fn write_rows(rows: &[Map<String, Value>]) -> Result<Vec<u8>> {
    let headings: Map<String, Value> =
        rows.iter().flatten().map(|(name, _)| (name.clone(), Value::Null)).collect();
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(headings.keys().map(|name| text_cell(name)))?;
    for row in rows {
        writer.write_record(headings.keys().map(|name| match row.get(name) {
            Some(Value::String(text)) => text_cell(text),
            Some(Value::Null) | None => String::new(),
            Some(other) => other.to_string(),
        }))?;
    }
    writer.into_inner().context("cannot write a table")
}

/// For a terminal. The first `text_columns` are flush left, and the others flush right.
pub fn aligned(rows: &[Vec<String>], text_columns: usize) -> String {
    let width =
        |column: usize| rows.iter().filter_map(|row| Some(row.get(column)?.chars().count())).max();
    let widths: Vec<usize> = (0..).map_while(width).collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).enumerate().map(|(column, (cell, &width))| {
            let cell = cell.replace(char::is_control, " ");
            if column < text_columns {
                format!("{cell:<width$}")
            } else {
                format!("{cell:>width$}")
            }
        });
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}
