//! A tree of boxes over triangles, for nearest points and winding numbers.
//!
//! The generalised winding number (Jacobson et al. 2013) is the solid angle that the triangles
//! subtend, over 4π. Far groups of triangles count as one dipole (Barill et al. 2018). For a
//! watertight mesh it equals the net number of times that a ray leaves the solid, which is quicker
//! to count.

use std::f32::consts::PI;

use glam::{DVec3, Vec3};

use super::Bounds;

pub type Triangle = [Vec3; 3];

const LEAF_TRIANGLES: usize = 4;

/// A group counts as a dipole from this many of its own radii away.
const DIPOLE_DISTANCE: f32 = 2.5;

struct Group {
    bounds: Bounds,
    /// The area-weighted centre, and the squared distance from it at which the dipole serves.
    centre: Vec3,
    far_squared: f32,
    area_vector: Vec3,
    triangles: std::ops::Range<usize>,
    /// The first child follows its parent. Zero for a leaf.
    second_child: usize,
}

pub struct TriangleTree {
    pub triangles: Vec<Triangle>,
    groups: Vec<Group>,
}

pub fn area_vector([a, b, c]: &Triangle) -> Vec3 {
    (b - a).cross(c - a) / 2.0
}

pub fn centroid([a, b, c]: &Triangle) -> Vec3 {
    (a + b + c) / 3.0
}

impl TriangleTree {
    pub fn new(triangles: Vec<Triangle>) -> Self {
        let mut tree = Self { triangles, groups: Vec::new() };
        tree.add_group(0..tree.triangles.len());
        tree
    }

    fn add_group(&mut self, range: std::ops::Range<usize>) {
        let triangles = &mut self.triangles[range.clone()];
        let bounds = Bounds::around(triangles.iter().flatten().copied());
        let (mut vector, mut moment, mut area) = (Vec3::ZERO, Vec3::ZERO, 0.0);
        for triangle in triangles.iter() {
            let own = area_vector(triangle);
            vector += own;
            moment += (centroid(triangle) - bounds.min) * own.length();
            area += own.length();
        }
        let centre = bounds.min + moment / area;
        let radius = (bounds.max - centre).max(centre - bounds.min).length();
        let index = self.groups.len();
        self.groups.push(Group {
            bounds,
            centre,
            far_squared: (DIPOLE_DISTANCE * radius).powi(2),
            area_vector: vector,
            triangles: range.clone(),
            second_child: 0,
        });
        if range.len() > LEAF_TRIANGLES {
            let axis = Bounds::around(triangles.iter().map(centroid)).size().max_position();
            let half = range.len() / 2;
            triangles.select_nth_unstable_by(half, |a, b| {
                centroid(a)[axis].total_cmp(&centroid(b)[axis])
            });
            self.add_group(range.start..range.start + half);
            self.groups[index].second_child = self.groups.len();
            self.add_group(range.start + half..range.end);
        }
    }

    pub fn bounds(&self) -> Bounds {
        self.groups[0].bounds
    }

    pub fn winding_number(&self, point: Vec3) -> f32 {
        self.solid_angle(0, point) / (4.0 * PI)
    }

    fn solid_angle(&self, index: usize, point: Vec3) -> f32 {
        let group = &self.groups[index];
        let offset = group.centre - point;
        let squared = offset.length_squared();
        if squared > group.far_squared {
            group.area_vector.dot(offset) / (squared * squared.sqrt())
        } else if group.second_child == 0 {
            self.triangles[group.triangles.clone()].iter().map(|t| solid_angle(t, point)).sum()
        } else {
            self.solid_angle(index + 1, point) + self.solid_angle(group.second_child, point)
        }
    }

    /// The triangles that a ray along x crosses from behind, less those that it crosses from in front.
    /// The count is exact if the point and the corners are snapped to the grid of welding.
    pub fn net_crossings(&self, point: Vec3) -> i32 {
        self.crossings_in(0, point)
    }

    fn crossings_in(&self, index: usize, point: Vec3) -> i32 {
        let group = &self.groups[index];
        let Bounds { min, max } = group.bounds;
        if point.cmpgt(max).any() || point.y < min.y || point.z < min.z {
            0
        } else if group.second_child == 0 {
            self.triangles[group.triangles.clone()].iter().map(|t| crossing(t, point)).sum()
        } else {
            self.crossings_in(index + 1, point) + self.crossings_in(group.second_child, point)
        }
    }

    pub fn distance(&self, point: Vec3) -> f32 {
        self.nearest_squared(0, point, f32::INFINITY).sqrt()
    }

    fn nearest_squared(&self, index: usize, point: Vec3, best: f32) -> f32 {
        let group = &self.groups[index];
        if group.second_child == 0 {
            let triangles = &self.triangles[group.triangles.clone()];
            return triangles
                .iter()
                .fold(best, |best, triangle| nearer_squared(triangle, point, best));
        }
        let mut children = [index + 1, group.second_child]
            .map(|child| (self.groups[child].bounds.distance_squared(point), child));
        if children[1].0 < children[0].0 {
            children.swap(0, 1);
        }
        children.into_iter().fold(best, |best, (gap, child)| {
            if gap < best { self.nearest_squared(child, point, best) } else { best }
        })
    }
}

/// Van Oosterom & Strackee 1983.
fn solid_angle(triangle: &Triangle, point: Vec3) -> f32 {
    let [a, b, c] = triangle.map(|corner| corner - point);
    let (la, lb, lc) = (a.length(), b.length(), c.length());
    2.0 * a.dot(b.cross(c)).atan2(la * lb * lc + a.dot(b) * lc + b.dot(c) * la + c.dot(a) * lb)
}

/// 1 if a ray along x crosses a triangle from behind, -1 if from in front, and 0 if it misses.
fn crossing(triangle: &Triangle, point: Vec3) -> i32 {
    let from_point = |corner: usize| (triangle[corner] - point).as_dvec3();
    let (a, b, c) = (from_point(0), from_point(1), from_point(2));
    let area = |from: DVec3, to: DVec3| from.y * to.z - from.z * to.y;
    // A ray through an edge or a corner is taken to pass a little way along y, and less along z, so
    // that just one of the triangles there counts it (Edelsbrunner & Mücke 1990).
    let side = |from: DVec3, to: DVec3| {
        let tests = [area(from, to), from.z - to.z, to.y - from.y];
        tests.into_iter().find(|&test| test != 0.0).map_or(0.0, f64::signum)
    };
    let facing = side(a, b);
    let is_hit = side(b, c) == facing && side(c, a) == facing;
    let is_ahead = || facing * (area(b, c) * a.x + area(c, a) * b.x + area(a, b) * c.x) > 0.0;
    if is_hit && is_ahead() { facing as i32 } else { 0 }
}

/// The squared distance to a triangle, or `best` if that is less.
fn nearer_squared(triangle: &Triangle, point: Vec3, best: f32) -> f32 {
    let [a, b, c] = *triangle;
    let normal = area_vector(triangle);
    let height = (point - a).dot(normal);
    let to_plane = height * (height / normal.length_squared());
    if to_plane >= best {
        return best;
    }
    let edges = [(a, b - a), (b, c - b), (c, a - c)];
    if edges.iter().all(|&(from, along)| along.cross(point - from).dot(normal) >= 0.0) {
        return to_plane;
    }
    let to_edge = |(from, along): (Vec3, Vec3)| {
        let share = ((point - from).dot(along) / along.length_squared()).clamp(0.0, 1.0);
        point.distance_squared(from + along * share)
    };
    edges.into_iter().map(to_edge).fold(best, f32::min)
}
