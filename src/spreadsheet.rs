//! Tables of text as spreadsheets save them.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Result, ensure};
use csv::StringRecord;

/// In order of preference, as a table with semicolons or tabs may also have commas in its cells.
pub const DELIMITERS: [u8; 4] = *b";\t,|";
/// The rows with text in them that may stand above the header.
pub const MAX_TITLE_ROWS: usize = 100;

/// A file of up to `limit` bytes. It may be UTF-16, if it has a byte-order mark. Bytes that are not
/// UTF-8 do no harm in a title or an unused column.
pub fn read(path: &Path, limit: u64) -> Result<String> {
    let file = File::open(path)?;
    let too_large = || format!("it is larger than the limit of {} MiB", limit >> 20);
    ensure!(file.metadata()?.len() <= limit, too_large());
    let mut bytes = Vec::new();
    file.take(limit + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= limit, too_large());
    Ok(decode(&bytes))
}

pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into()
}

/// The rows that have text in them.
pub fn records(text: &str, delimiter: u8) -> impl Iterator<Item = StringRecord> {
    csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .trim(csv::Trim::All)
        .from_reader(text.as_bytes())
        .into_records()
        .map(|record| record.expect("a flexible reader of UTF-8 in memory cannot fail"))
        .filter(|record| !record.iter().all(str::is_empty))
}

/// The reader's own count is short after an empty line or a carriage return.
pub fn line_number(text: &str, record: &StringRecord) -> usize {
    let start = record.position().map_or(0, csv::Position::byte) as usize;
    let rest = text.get(start..).unwrap_or_default().trim_start_matches(['\r', '\n']);
    let before = &text[..text.len() - rest.len()];
    1 + before.matches(['\r', '\n']).count() - before.matches("\r\n").count()
}

pub fn parse_number(cell: &str, has_decimal_comma: bool) -> Option<f64> {
    let plain = if has_decimal_comma { cell.replace(',', ".") } else { cell.into() };
    plain.replace('−', "-").parse().ok()
}
