//! Faces with any number of corners, and their division into triangles.

use anyhow::Result;
use earcut::Earcut;
use glam::DVec3;

use super::{FileTriangle, check_triangle_count, check_vertex_count, item};

/// A face may be added before its vertices.
#[derive(Default)]
pub struct Polygons {
    vertices: Vec<DVec3>,
    /// The vertex indices of every face in turn, and how many each face has.
    corners: Vec<u32>,
    sizes: Vec<u32>,
    /// Where in `corners` the unfinished face starts.
    face_start: usize,
    triangle_count: usize,
}

impl Polygons {
    pub fn vertex_count(&self) -> usize {
        self.vertices.len()
    }

    pub fn add_vertex(&mut self, position: DVec3) -> Result<()> {
        self.vertices.push(position);
        check_vertex_count(self.vertices.len())
    }

    pub fn add_corner(&mut self, vertex: usize) -> Result<()> {
        self.corners.push(u32::try_from(vertex).unwrap_or(u32::MAX));
        self.triangle_count += usize::from(self.corners.len() - self.face_start > 2);
        check_triangle_count(self.triangle_count)
    }

    /// Makes a face of the corners added since the last, unless they are only a point or a line.
    pub fn end_face(&mut self) {
        match self.corners.len() - self.face_start {
            ..3 => self.corners.truncate(self.face_start),
            size => self.sizes.push(size as u32),
        }
        self.face_start = self.corners.len();
    }

    pub fn triangulate(self) -> Result<Vec<FileTriangle>> {
        let mut triangles = Vec::with_capacity(self.triangle_count);
        let (mut corners, mut outline) = (self.corners.into_iter(), Vec::new());
        for size in self.sizes {
            outline.clear();
            for corner in corners.by_ref().take(size as usize) {
                outline.push(*item(&self.vertices, corner as usize, "a vertex")?);
            }
            match clip_ears(&outline) {
                Some(ears) => triangles.extend(ears),
                None => triangles.extend(fan(&outline)),
            }
        }
        Ok(triangles)
    }
}

fn fan(outline: &[DVec3]) -> impl Iterator<Item = FileTriangle> {
    outline[1..].windows(2).map(|edge| [outline[0], edge[0], edge[1]])
}

fn normal([a, b, c]: FileTriangle) -> DVec3 {
    (b - a).cross(c - a)
}

/// The triangles of a concave face, if a fan would reach outside it. A face that ear clipping cannot
/// divide is left to the fan, whose overlaps cancel in the winding number.
fn clip_ears(outline: &[DVec3]) -> Option<Vec<FileTriangle>> {
    let facing: DVec3 = fan(outline).map(normal).sum();
    if fan(outline).all(|triangle| normal(triangle).dot(facing) >= 0.0) {
        return None;
    }
    let (u, v) = facing.try_normalize()?.any_orthonormal_pair();
    let flat = outline.iter().map(|&corner| [u, v].map(|axis| axis.dot(corner - outline[0])));
    let mut indices: Vec<u32> = Vec::new();
    Earcut::new().earcut(flat, &[], &mut indices);
    let mut ears: Vec<FileTriangle> =
        indices.as_chunks().0.iter().map(|ear| ear.map(|n| outline[n as usize])).collect();
    if ears.iter().copied().map(normal).sum::<DVec3>().dot(facing) < 0.0 {
        ears.iter_mut().for_each(|ear| ear.swap(0, 1));
    }
    (ears.len() == outline.len() - 2).then_some(ears)
}
