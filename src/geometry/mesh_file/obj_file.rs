//! Wavefront OBJ: the `v` and `f` statements.

use anyhow::Result;
use glam::DVec3;

use super::FileTriangle;
use super::polygons::Polygons;
use super::words::Words;

pub fn read(bytes: &[u8]) -> Result<Vec<FileTriangle>> {
    let (mut words, mut polygons) = (Words::new(bytes), Polygons::default());
    while let Some(keyword) = words.next_uncommented() {
        if matches!(keyword, b"v\\" | b"f\\") {
            words.skip_line();
        }
        match keyword.strip_suffix(b"\\").unwrap_or(keyword) {
            b"v" => polygons.add_vertex(position(&mut words)?)?,
            b"f" => add_face(&mut words, &mut polygons)?,
            b"surf" => {
                return Err(words.error("it has a NURBS surface; export it as a polygon mesh"));
            }
            _ => {}
        }
        words.skip_line();
    }
    polygons.triangulate()
}

/// The next word of a statement, which a `\` continues on the next line. Only the statements that
/// are read are continued, since a name or a path may end in that byte.
fn argument<'a>(words: &mut Words<'a>) -> Option<&'a [u8]> {
    loop {
        let word = words.next_on_line()?;
        let Some(before) = word.strip_suffix(b"\\") else { return Some(word) };
        words.skip_line();
        if !before.is_empty() {
            return Some(before);
        }
    }
}

/// What follows the third number is a colour, or a weight that only curves use.
fn position(words: &mut Words) -> Result<DVec3> {
    let mut coordinate = || match argument(words) {
        Some(word) => words.parse(word),
        None => Err(words.error("a vertex needs three coordinates")),
    };
    Ok(DVec3::new(coordinate()?, coordinate()?, coordinate()?))
}

fn add_face(words: &mut Words, polygons: &mut Polygons) -> Result<()> {
    while let Some(corner) = argument(words) {
        let end = corner.iter().position(|&byte| byte == b'/').unwrap_or(corner.len());
        let vertex = match words.parse::<isize>(&corner[..end])? {
            0 => None,
            number @ 1.. => Some(number as usize - 1),
            back => polygons.vertex_count().checked_add_signed(back),
        };
        polygons.add_corner(
            vertex.ok_or_else(|| words.error("it refers to a vertex that it does not have"))?,
        )?;
    }
    polygons.end_face();
    Ok(())
}
