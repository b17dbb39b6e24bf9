//! STL, in binary or as text. Either kind may start with `solid`.

use anyhow::{Context, Result, ensure};
use glam::{DVec3, Vec3};

use super::polygons::Polygons;
use super::words::Words;
use super::{FileTriangle, check_triangle_count};

const HEADER_BYTES: usize = 80;

/// A normal, three corners and two spare bytes.
const FACET_BYTES: usize = 50;

pub fn read(bytes: &[u8]) -> Result<Vec<FileTriangle>> {
    let binary = bytes.get(HEADER_BYTES..).and_then(<[u8]>::split_first_chunk);
    let binary = binary.map(|(count, facets)| (u32::from_le_bytes(*count) as usize, facets));
    let length_fits = binary.is_some_and(|(count, facets)| count * FACET_BYTES == facets.len());
    if !length_fits && Words::new(bytes).any(|word| is(word, "endloop") || is(word, "endsolid")) {
        return read_text(Words::new(bytes));
    }
    let (count, facets) = binary.context("it is not an STL file, or it ends too soon")?;
    read_binary(count, facets)
}

fn is(word: &[u8], keyword: &str) -> bool {
    word.eq_ignore_ascii_case(keyword.as_bytes())
}

fn read_binary(stated_count: usize, bytes: &[u8]) -> Result<Vec<FileTriangle>> {
    let (facets, spare) = bytes.as_chunks::<FACET_BYTES>();
    ensure!(
        stated_count <= facets.len(),
        "it is not an STL file, or it ends too soon: it states {stated_count} triangles and has \
         room for {}",
        facets.len()
    );
    // Some writers never fill in the count, and others add bytes after the last facet.
    let count = if spare.is_empty() || stated_count == 0 { facets.len() } else { stated_count };
    check_triangle_count(count)?;
    let triangle = |facet: &[u8; FACET_BYTES]| {
        let numbers = facet.as_chunks().0;
        [3, 6, 9].map(|at| {
            Vec3::from([0, 1, 2].map(|axis| f32::from_le_bytes(numbers[at + axis]))).as_dvec3()
        })
    };
    Ok(facets[..count].iter().map(triangle).collect())
}

/// Keywords are matched in pairs, since a solid's name may hold any one of them.
fn read_text(mut words: Words) -> Result<Vec<FileTriangle>> {
    let (mut polygons, mut previous, mut awaits_loop) = (Polygons::default(), &[][..], false);
    while let Some(word) = words.next() {
        if is(previous, "facet") && is(word, "normal") {
            if awaits_loop {
                return Err(words.error("the facet before this one has no `outer loop`"));
            }
            awaits_loop = true;
        } else if is(previous, "outer") && is(word, "loop") {
            add_loop(&mut words, &mut polygons)?;
            awaits_loop = false;
        }
        previous = word;
    }
    ensure!(!awaits_loop, "it ends too soon");
    polygons.triangulate()
}

fn add_loop(words: &mut Words, polygons: &mut Polygons) -> Result<()> {
    loop {
        let word = words.next().context("it ends too soon")?;
        if is(word, "endloop") {
            polygons.end_face();
            return Ok(());
        }
        if !is(word, "vertex") {
            return Err(words.error("`vertex` or `endloop` is missing"));
        }
        polygons.add_corner(polygons.vertex_count())?;
        polygons.add_vertex(DVec3::new(words.number()?, words.number()?, words.number()?))?;
    }
}
