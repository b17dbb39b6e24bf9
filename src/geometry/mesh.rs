//! A triangle mesh as a solid. It may have holes, overlapping parts, and faces that are repeated,
//! double-sided or wound either way.

use anyhow::{Result, ensure};
use glam::{DVec3, Vec3};

use super::Bounds;
use super::caps::caps;
use super::duplicates::remove_duplicates;
use super::edges::{Edges, snapped};
use super::triangle_tree::{Triangle, TriangleTree, area_vector, centroid};
use super::winding::wind_outwards;

/// A mesh is moved towards the origin by a whole number of steps of this many times its size.
/// Within half a step, `f32` resolves a millionth of its size.
const RECENTRING_STEP: f64 = 16.0;

/// What keeps a mesh from being watertight, which decides how its winding number is best found.
enum Holes {
    None,
    /// These triangles would close them.
    Capped(TriangleTree),
    /// Their caps would be larger than the mesh, as those of a web of cracks are.
    TooLarge,
}

impl Holes {
    fn new(mut caps: Vec<Triangle>, mesh: &[Triangle]) -> Self {
        let area = |all: &[Triangle]| all.iter().map(|it| area_vector(it).length()).sum::<f32>();
        caps.retain(has_area);
        if caps.is_empty() {
            Self::None
        } else if caps.len() < mesh.len() && area(&caps) < area(mesh) {
            Self::Capped(TriangleTree::new(caps))
        } else {
            Self::TooLarge
        }
    }
}

fn has_area(triangle: &Triangle) -> bool {
    area_vector(triangle).length_squared() > 0.0
}

/// Centred on its bounding box, and scaled so that the box's longest side is 1.
pub struct Mesh {
    tree: TriangleTree,
    holes: Holes,
    /// That side in the file's own units.
    pub file_size: f32,
    /// The box's centre in the file's own coordinates.
    pub file_centre: DVec3,
    /// The length of the file's unit in metres, if the file states it.
    pub file_unit: Option<f64>,
    /// The number of edges on the rims of holes. Zero if the mesh is closed.
    pub boundary_edges: usize,
}

impl Mesh {
    pub fn new(mut triangles: Vec<Triangle>) -> Result<Self> {
        let corners = || triangles.iter().flatten().copied();
        ensure!(corners().all(Vec3::is_finite), "it has a vertex that is not a finite number");
        let bounds = Bounds::around(corners());
        let file_size = bounds.size().max_element();
        for corner in triangles.iter_mut().flatten() {
            *corner = (*corner - bounds.centre()) / file_size;
        }
        let mut edges = Edges::weld(&mut triangles);
        remove_duplicates(&mut triangles, &mut edges);
        let boundary_edges = edges.boundary_count();
        let is_flipped = wind_outwards(&mut triangles, &edges);
        // Triangles without area are kept until now, since they join their neighbours.
        triangles.retain(has_area);
        ensure!(!triangles.is_empty(), "it has no faces with any area");
        Ok(Self {
            holes: Holes::new(caps(&edges, &is_flipped), &triangles),
            tree: TriangleTree::new(triangles),
            file_size,
            file_centre: bounds.centre().as_dvec3(),
            file_unit: None,
            boundary_edges,
        })
    }

    /// Brings a mesh that is far from its file's origin near to it before rounding to `f32`.
    pub(super) fn from_file_coordinates(
        mut triangles: Vec<[DVec3; 3]>,
        file_unit: Option<f64>,
    ) -> Result<Self> {
        // A face that is only a point or a line must not widen the bounding box.
        triangles.retain(|[a, b, c]| a != b && b != c && c != a);
        let corners = || triangles.iter().flatten().copied();
        let min = corners().fold(DVec3::INFINITY, DVec3::min);
        let max = corners().fold(DVec3::NEG_INFINITY, DVec3::max);
        let step = RECENTRING_STEP * (max - min).max_element();
        let shift = (min.midpoint(max) / step).round() * step;
        let round = |triangle: [DVec3; 3]| triangle.map(|corner| (corner - shift).as_vec3());
        let mut rounded: Vec<Triangle> = triangles.into_iter().map(round).collect();
        rounded.shrink_to_fit();
        let mesh = Self::new(rounded)?;
        Ok(Self { file_centre: shift + mesh.file_centre, file_unit, ..mesh })
    }

    pub fn bounds(&self) -> Bounds {
        self.tree.bounds()
    }

    pub(super) fn triangles(&self) -> &[Triangle] {
        &self.tree.triangles
    }

    pub fn corners(&self) -> impl Iterator<Item = Vec3> {
        self.tree.triangles.iter().flatten().copied()
    }

    pub fn contains(&self, point: Vec3) -> bool {
        self.bounds().distance_squared(point) == 0.0 && self.winding_number(point).abs() > 0.5
    }

    fn winding_number(&self, point: Vec3) -> f32 {
        let point = snapped(point);
        match &self.holes {
            Holes::None => self.tree.net_crossings(point) as f32,
            Holes::Capped(caps) => {
                let when_closed = self.tree.net_crossings(point) + caps.net_crossings(point);
                when_closed as f32 - caps.winding_number(point)
            }
            Holes::TooLarge => self.tree.winding_number(point),
        }
    }

    /// Negative inside.
    pub fn distance(&self, point: Vec3) -> f32 {
        self.tree.distance(point) * if self.contains(point) { -1.0 } else { 1.0 }
    }

    /// The thickness, if less than `limit`, that all but a fiftieth of the surface has behind it.
    pub fn thinnest_wall(&self, limit: f32) -> f32 {
        const SAMPLES: usize = 500;
        let area = |triangle: &Triangle| f64::from(area_vector(triangle).length());
        let share = self.tree.triangles.iter().map(area).sum::<f64>() / SAMPLES as f64;
        let (mut depths, mut passed) = (Vec::new(), 0.0);
        for triangle in &self.tree.triangles {
            passed += area(triangle);
            while (depths.len() as f64 + 0.5) * share < passed {
                let (at, normal) = (centroid(triangle), area_vector(triangle).normalize());
                let solid_to =
                    |&depth: &f32| [-depth, depth].iter().any(|&d| self.contains(at + normal * d));
                let tries = (0..24).rev().map(|n| limit * 0.8_f32.powi(n));
                depths.push(tries.take_while(solid_to).last().unwrap_or(0.0));
            }
        }
        depths.sort_by(f32::total_cmp);
        depths[depths.len() / 50]
    }
}
