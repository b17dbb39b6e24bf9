//! `--meshes`: the surfaces of the bodies and of the liquid, as closed meshes in PLY files.

use anyhow::Result;
use glam::{DVec3, UVec3, Vec3};
use rayon::prelude::*;

use super::Folder;
use crate::geometry::{Bounds, Lattice, Surface};
use crate::sim::{BodyView, Simulation};

/// The cells of a body's mesh along each of its lattice's.
const REFINEMENT: u32 = 2;
/// The most cells that the liquid is measured in.
const MAX_LIQUID_CELLS: f64 = 16e6;
/// Each blurs the liquid over about 0.7 cells along every axis.
const BLURS: usize = 2;

/// Binary, with points in the scene's coordinates. `values` has a property for each point, or none.
fn ply(surface: &Surface, place: impl Fn(Vec3) -> DVec3, name: &str, values: &[f32]) -> Vec<u8> {
    let property = if values.is_empty() { "" } else { "property float transfer_coefficient\n" };
    let mut bytes = format!(
        "ply\nformat binary_little_endian 1.0\ncomment the surface of \"{}\", in metres\n\
         element vertex {}\nproperty double x\nproperty double y\nproperty double z\n{property}\
         element face {}\nproperty list uchar uint vertex_indices\nend_header\n",
        name.escape_default(),
        surface.points.len(),
        2 * surface.faces.len(),
    )
    .into_bytes();
    for (index, &point) in surface.points.iter().enumerate() {
        bytes.extend(place(point).to_array().into_iter().flat_map(f64::to_le_bytes));
        bytes.extend(values.get(index).into_iter().flat_map(|value| value.to_le_bytes()));
    }
    for triangle in surface.triangles() {
        bytes.push(3);
        bytes.extend(triangle.into_iter().flat_map(u32::to_le_bytes));
    }
    bytes
}

/// In the body's own frame.
fn body_surface(body: &BodyView) -> Surface {
    let cells = body.field.lattice.counts * REFINEMENT;
    let mut surface =
        Surface::of(body.field.bounds(), cells, |point| body.field.distance(point) - body.level);
    surface.inflate_to(body.volume);
    surface
}

/// Where the particles fill half of the space. It encloses their volume.
fn liquid_surface(points: &[Vec3], spacing: f32) -> Surface {
    let tight = Bounds::around(points.iter().copied());
    let cell = spacing.max((tight.padded(spacing).volume() / MAX_LIQUID_CELLS).cbrt() as f32);
    let padded = tight.padded((BLURS + 2) as f32 * cell);
    let lattice = Lattice {
        corner: padded.min,
        cell: Vec3::splat(cell),
        counts: (padded.size() / cell).ceil().as_uvec3(),
    };
    let strides = UVec3::new(1, lattice.counts.x, lattice.counts.x * lattice.counts.y);
    let mut shares = vec![0.0; lattice.site_count()];
    for &point in points {
        let at = (point - lattice.corner) / cell - 0.5;
        for n in 0..8 {
            let site = at.as_uvec3() + UVec3::new(n & 1, n >> 1 & 1, n >> 2);
            let weight = (1.0 - (at - site.as_vec3()).abs()).element_product();
            shares[site.dot(strides) as usize] += weight * (spacing / cell).powi(3);
        }
    }
    for stride in [strides.to_array(); BLURS].concat() {
        let at = |index: usize| shares.get(index).copied().unwrap_or(0.0);
        let blurred = |index: usize| {
            (at(index.wrapping_sub(stride as usize)) + at(index + stride as usize)) / 4.0
                + shares[index] / 2.0
        };
        shares = (0..shares.len()).into_par_iter().map(blurred).collect();
    }
    let mut surface = Surface::of(lattice.bounds(), lattice.counts, |point| {
        0.5 - lattice.index_at(point).map_or(0.0, |index| shares[index])
    });
    surface.inflate_to(points.len() as f64 * f64::from(spacing).powi(3));
    surface
}

/// A file for each body that is in the scene, and one for any liquid.
pub fn write_meshes(folder: &Folder, number: u64, simulation: &mut Simulation) -> Result<()> {
    let (model, samples) = (simulation.model().clone(), simulation.bodies()?);
    let encode = |body: &BodyView| {
        let surface = body_surface(body);
        let coefficients: Vec<f32> = surface
            .points
            .iter()
            .map(|&point| body.coefficient_near(point).unwrap_or(0.0))
            .collect();
        let place = |point| model.to_scene(body.translation + body.orientation * point);
        (body.index, ply(&surface, place, &samples[body.index].name, &coefficients))
    };
    for (index, bytes) in simulation.body_views()?.par_iter().map(encode).collect::<Vec<_>>() {
        folder.write(&format!("meshes/body-{index}_{number:06}.ply"), bytes)?;
    }
    let sprites = simulation.sprites()?;
    let liquid = sprites[..simulation.particle_count()].iter();
    let points: Vec<Vec3> = liquid.map(|sprite| Vec3::new(sprite.x, sprite.y, sprite.z)).collect();
    if points.is_empty() {
        return Ok(());
    }
    let bytes = ply(
        &liquid_surface(&points, model.spacing()),
        |point| model.to_scene(point),
        "liquid",
        &[],
    );
    folder.write(&format!("meshes/liquid_{number:06}.ply"), bytes)
}
