//! Geomview's Object File Format, as text: three counts, then a line for each vertex and each face.

use anyhow::{Context, Result, ensure};
use glam::DVec3;

use super::polygons::Polygons;
use super::words::Words;
use super::{FileTriangle, check_triangle_count, check_vertex_count};

pub fn read(bytes: &[u8]) -> Result<Vec<FileTriangle>> {
    let mut words = Words::new(bytes);
    // The keyword is optional. Letters before it name extra data, and a count may be joined to it.
    let first = words.next_uncommented().context("it is empty")?;
    let (variant, joined) = match first.windows(3).position(|w| w.eq_ignore_ascii_case(b"OFF")) {
        Some(at) => (&first[..at], &first[at + 3..]),
        None => (&first[..0], first),
    };
    ensure!(
        words.clone().next_on_line() != Some(b"BINARY"),
        "it is a binary OFF file; save it as text, or as PLY"
    );
    if variant.contains(&b'n') {
        ensure!(words.number::<usize>()? == 3, "its vertices are not in three dimensions");
    }
    let is_homogeneous = variant.contains(&b'4');
    let vertex_count = if joined.is_empty() { words.number()? } else { words.parse(joined)? };
    let face_count = words.number()?;
    check_vertex_count(vertex_count)?;
    check_triangle_count(face_count)?;
    words.skip_line();

    let mut polygons = Polygons::default();
    for _ in 0..vertex_count {
        let position = DVec3::new(words.number()?, words.number()?, words.number()?);
        let weight = if is_homogeneous { words.number()? } else { 1.0 };
        polygons.add_vertex(position / weight)?;
        words.skip_line();
    }
    for _ in 0..face_count {
        for _ in 0..words.number::<usize>()? {
            polygons.add_corner(words.number()?)?;
        }
        polygons.end_face();
        words.skip_line();
    }
    polygons.triangulate()
}
