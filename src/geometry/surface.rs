//! The surface of a distance field as quadrilaterals, by Gibson's surface nets. It is closed, and
//! just two faces meet at each edge.

use glam::{UVec3, Vec3};
use rayon::prelude::*;

use super::{Bounds, Lattice};

#[derive(Default)]
pub struct Surface {
    pub points: Vec<Vec3>,
    /// Anticlockwise from where the field is positive.
    pub faces: Vec<[u32; 4]>,
}

/// The sites at the corners of the cube that has this one as its lowest.
fn corners(site: usize, strides: [usize; 3]) -> [usize; 8] {
    std::array::from_fn(|n| {
        site + (0..3).map(|axis| (n >> axis & 1) * strides[axis]).sum::<usize>()
    })
}

/// A bit for each corner of a cube that is inside the surface.
fn insides(values: &[f32], site: usize, strides: [usize; 3]) -> u8 {
    corners(site, strides)
        .iter()
        .rev()
        .fold(0, |bits, &corner| bits << 1 | u8::from(values[corner] < 0.0))
}

fn is_crossed(values: &[f32], site: usize, strides: [usize; 3]) -> bool {
    !matches!(insides(values, site, strides), 0 | u8::MAX)
}

/// The corners of a cube, or of one of its faces, at which parts would touch only along a diagonal.
fn pinched_corners(insides: u8) -> Option<u8> {
    const LONG_DIAGONALS: [u8; 4] = [0x81, 0x42, 0x24, 0x18];
    const FACES: [u8; 6] = [0x0f, 0xf0, 0x33, 0xcc, 0x55, 0xaa];
    const EVEN_CORNERS: u8 = 0x69;
    let is_chequered =
        |&face: &u8| [EVEN_CORNERS, !EVEN_CORNERS].iter().any(|set| insides & face == set & face);
    let has_long_diagonal = LONG_DIAGONALS.contains(&insides) || LONG_DIAGONALS.contains(&!insides);
    FACES.into_iter().find(is_chequered).or(has_long_diagonal.then_some(u8::MAX))
}

/// Moves sites just inside until no parts touch like that, which makes the lattice well-composed
/// (Latecki 1997). Returns the cubes that the surface may then cross, in order.
fn join_diagonals(values: &mut [f32], mut cubes: Vec<usize>, strides: [usize; 3]) -> Vec<usize> {
    let mut next = 0;
    while let Some(&cube) = cubes.get(next) {
        next += 1;
        let Some(pinched) = pinched_corners(insides(values, cube, strides)) else { continue };
        let outside = (0..)
            .zip(corners(cube, strides))
            .filter(|&(n, site)| pinched >> n & 1 == 1 && values[site] >= 0.0);
        let (_, nearest) = outside
            .min_by(|a, b| values[a.1].total_cmp(&values[b.1]))
            .expect("a pinch has corners outside");
        values[nearest] = -0.1 * values[nearest] - f32::MIN_POSITIVE;
        cubes.extend(corners(nearest - strides.iter().sum::<usize>(), strides));
    }
    cubes.sort_unstable();
    cubes.dedup();
    cubes
}

impl Surface {
    /// `cells` span the box, which holds the whole surface.
    pub fn of(bounds: Bounds, cells: UVec3, field: impl Fn(Vec3) -> f32 + Sync) -> Self {
        let cell = bounds.size() / cells.as_vec3();
        let lattice = Lattice { corner: bounds.min - cell, cell, counts: cells + 2 };
        let mut values: Vec<f32> = (0..lattice.site_count())
            .into_par_iter()
            .map(|index| field(lattice.site(index)))
            .collect();
        let strides = [1, lattice.counts.x, lattice.counts.x * lattice.counts.y]
            .map(|stride| stride as usize);
        let cubes: Vec<usize> = (0..values.len())
            .into_par_iter()
            .filter(|&site| {
                lattice.coordinates(site).cmple(cells).all() && is_crossed(&values, site, strides)
            })
            .collect();
        let cubes = join_diagonals(&mut values, cubes, strides);
        // Where the surface crosses the edge from a site along an axis.
        let crossing = |from: usize, axis: usize| {
            let (a, b) = (values[from], values[from + strides[axis]]);
            ((a < 0.0) != (b < 0.0))
                .then(|| lattice.site(from).lerp(lattice.site(from + strides[axis]), a / (a - b)))
        };
        let across = |axis: usize| (strides[(axis + 1) % 3], strides[(axis + 2) % 3]);

        let (mut surface, mut point_of) = (Self::default(), vec![0; values.len()]);
        for site in cubes {
            let edges = (0..3).flat_map(|axis| {
                let (u, v) = across(axis);
                [0, u, v, u + v].into_iter().filter_map(move |offset| crossing(site + offset, axis))
            });
            let sum: glam::Vec4 = edges.map(|point| point.extend(1.0)).sum();
            if sum.w == 0.0 {
                continue;
            }
            point_of[site] = surface.points.len() as u32;
            surface.points.push(sum.truncate() / sum.w);
            // An edge that the surface crosses joins the points of the four cells round it.
            for axis in (0..3).filter(|&axis| {
                crossing(site, axis).is_some() && site >= across(axis).0 + across(axis).1
            }) {
                let (u, v) = if values[site] < 0.0 {
                    across(axis)
                } else {
                    (across(axis).1, across(axis).0)
                };
                surface.faces.push([0, u, u + v, v].map(|offset| point_of[site - offset]));
            }
        }
        surface
    }

    pub fn triangles(&self) -> impl Iterator<Item = [u32; 3]> {
        self.faces.iter().flat_map(|&[a, b, c, d]| [[a, b, c], [a, c, d]])
    }

    /// Moves the surface evenly along its normals until it encloses a volume.
    pub fn inflate_to(&mut self, volume: f64) {
        const ROUNDS: usize = 6;
        let middle = Bounds::around(self.points.iter().copied()).centre();
        for _ in 0..ROUNDS {
            let (mut enclosed, mut areas) = (0.0, vec![Vec3::ZERO; self.points.len()]);
            for triangle in self.triangles() {
                let [a, b, c] = triangle.map(|corner| self.points[corner as usize] - middle);
                let area = (b - a).cross(c - a) / 2.0;
                enclosed += f64::from(a.dot(area)) / 3.0;
                triangle.iter().for_each(|&corner| areas[corner as usize] += area / 3.0);
            }
            let area: f64 = areas.iter().map(|area| f64::from(area.length())).sum();
            let step = ((volume - enclosed) / area) as f32;
            for (point, area) in self.points.iter_mut().zip(areas) {
                *point += area.normalize_or_zero() * step;
            }
        }
    }
}
