//! Scaling by axis. The scale is pushed down to the primitives, so that distances stay true: one
//! that keeps its kind takes new sizes, and any other becomes a mesh.

use std::f32::consts::{FRAC_PI_2, TAU};

use anyhow::Result;
use glam::{Mat3, Vec2, Vec3, vec2};

use super::bounds::Bounds;
use super::shape::{Form, Placement, Shape};
use super::triangle_tree::Triangle;

/// The sides of the polygon that stands for a circle. A ball loses 0.1% of its volume.
const SIDES: u16 = 128;
/// Factors that differ by less than this share are the same.
const ROUNDING: f32 = 1e-5;

impl Form {
    /// Scaled along its own axes.
    pub fn stretched(&self, factors: Vec3) -> Result<Self> {
        self.mapped(Mat3::from_diagonal(factors))
    }

    /// Parts that are turned see the scaling as a symmetric matrix.
    fn mapped(&self, map: Mat3) -> Result<Self> {
        let each = |parts: &[Shape]| -> Result<Vec<Shape>> {
            parts.iter().map(|part| part.mapped(map)).collect()
        };
        let factors = Vec3::new(map.x_axis.x, map.y_axis.y, map.z_axis.z);
        let fits = |factors: Vec3| {
            map.abs_diff_eq(Mat3::from_diagonal(factors), ROUNDING * factors.min_element())
        };
        let (across, along) = (factors.x, factors.z);
        let triangles = match *self {
            Self::Union(ref parts) => return each(parts).map(Self::Union),
            Self::Intersection(ref parts) => return each(parts).map(Self::Intersection),
            Self::Difference(ref parts) => return each(parts).map(Self::Difference),
            Self::Box { half } if fits(factors) => return Ok(Self::Box { half: half * factors }),
            Self::Cylinder { radius, half_height } if fits(factors.with_y(across)) => {
                return Ok(Self::Cylinder {
                    radius: radius * across,
                    half_height: half_height * along,
                });
            }
            Self::Box { half } => box_triangles(half),
            Self::Cylinder { radius, half_height } => {
                let corners = [(0.0, -1.0), (1.0, -1.0), (1.0, 1.0), (0.0, 1.0)];
                revolve(corners.map(|(out, up)| vec2(out * radius, up * half_height)).to_vec())
            }
            Self::Sphere { radius } => revolve(capsule_outline(radius, 0.0)),
            Self::Capsule { radius, half_length } => revolve(capsule_outline(radius, half_length)),
            Self::Torus { major_radius, minor_radius } => {
                let on_tube = |n| {
                    (round(n) * minor_radius + vec2(major_radius, 0.0)).max(vec2(0.0, f32::MIN))
                };
                revolve((0..=SIDES).map(on_tube).collect())
            }
            Self::Mesh(ref mesh) => mesh.triangles().to_vec(),
        };
        let mapped = triangles.into_iter().map(|triangle| triangle.map(|corner| map * corner));
        Ok(Self::Union(vec![Shape::of_triangles(mapped.collect())?]))
    }
}

impl Shape {
    fn mapped(&self, map: Mat3) -> Result<Self> {
        let turn = Mat3::from_quat(self.placement.rotation);
        Ok(Self {
            form: self.form.mapped(turn.transpose() * map * turn)?,
            placement: Placement { position: map * self.placement.position, ..self.placement },
        })
    }
}

/// A corner of the polygon that stands for the unit circle.
fn round(corner: u16) -> Vec2 {
    Vec2::from_angle(TAU * f32::from(corner % SIDES) / f32::from(SIDES))
}

/// From the lower tip to the upper, as distances from the axis and heights.
fn capsule_outline(radius: f32, half_length: f32) -> Vec<Vec2> {
    let upper = (0..=SIDES / 4).map(|n| {
        let from_tip = FRAC_PI_2 - TAU * f32::from(n) / f32::from(SIDES);
        let out = if n == SIDES / 4 { 0.0 } else { radius * from_tip.sin() };
        vec2(out, half_length + if n == 0 { 0.0 } else { radius * from_tip.cos() })
    });
    upper.clone().rev().map(|point| point * vec2(1.0, -1.0)).chain(upper).collect()
}

/// Turns an outline about z.
fn revolve(outline: Vec<Vec2>) -> Vec<Triangle> {
    let at = |point: Vec2, side: u16| (round(side) * point.x + 0.0).extend(point.y);
    let bands = outline.windows(2).flat_map(|ends| {
        (0..SIDES).flat_map(move |side| {
            let (low, high) = (ends[0], ends[1]);
            split([at(low, side), at(low, side + 1), at(high, side + 1), at(high, side)])
        })
    });
    bands.filter(|[a, b, c]| a != b && b != c && c != a).collect()
}

fn box_triangles(half: Vec3) -> Vec<Triangle> {
    const FACES: [[usize; 4]; 6] =
        [[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]];
    let corners = Bounds::centred(half).corners();
    FACES.into_iter().flat_map(|face| split(face.map(|n| corners[n]))).collect()
}

fn split([a, b, c, d]: [Vec3; 4]) -> [Triangle; 2] {
    [[a, b, c], [a, c, d]]
}
