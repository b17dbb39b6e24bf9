//! Chooses each body's lattice, by its shape and not by the liquid.

use glam::{UVec3, Vec3};
use rayon::prelude::*;

use super::millimetres;
use crate::geometry::{DistanceField, Lattice, MARGIN, Shape, spread_points};
use crate::scene::{BodySpacing, SceneError, require};

/// The most lattice sites of all bodies together.
pub const MAX_SITES: usize = 1 << 27;

/// Cells along a body's longest side, as wanted and at the least.
const CELLS_ALONG: f32 = 40.0;
const MIN_CELLS_ALONG: f32 = 8.0;
/// Cells through its thinnest part, and along each side of its bounding box.
const CELLS_THROUGH: f32 = 4.0;
const MIN_CELLS: f32 = 6.0;
/// The sites that a scene's bodies share, and the most that one takes, unless the liquid is finer.
const SCENE_SITES: f32 = 1.2e6;
const BODY_SITES: f32 = 4e5;

/// `shares` are the shape's parts that are of one material each, and `sharers` is the number of
/// lattices that the scene needs. Returns the shape's volume too.
pub fn sample(
    shape: &Shape,
    shares: &[Shape],
    given: Option<BodySpacing>,
    liquid_spacing: f32,
    sharers: usize,
    index: usize,
) -> Result<(DistanceField, f64), SceneError> {
    let size = shape.bounds().size();
    let spacing = match given {
        Some(BodySpacing::Of(length)) => length.f32(),
        Some(BodySpacing::Liquid) => liquid_spacing,
        None => chosen_spacing(shape, shares, sharers).min(liquid_spacing),
    };
    require!(spacing > 0.0, "body.{index}.spacing", "it must be more than zero");
    require!(
        spacing <= size.max_element(),
        "body.{index}.spacing",
        "it must be no more than the body's length, which is {}",
        millimetres(size.max_element())
    );
    let key = if given.is_some() { ".spacing" } else { "" };
    require!(
        sites(size, spacing) <= MAX_SITES as f32,
        "body.{index}{key}",
        "at a spacing of {}, the body's bounding box holds over {MAX_SITES} sites",
        millimetres(spacing)
    );
    // A side that is too thin for a given spacing gets cells that fit it.
    Ok(if given.is_some() && size.min_element() >= 2.0 * spacing {
        DistanceField::on_lattice(shape, Lattice::centred_on(shape.bounds(), spacing))
    } else {
        DistanceField::of_shape(shape, cells(size, spacing).as_uvec3())
    })
}

/// To a few parts in ten thousand.
pub fn volume(shape: &Shape) -> f64 {
    DistanceField::of_shape(shape, UVec3::splat(16)).1
}

/// Even numbers keep a plate's middle between two layers of sites.
fn cells(size: Vec3, spacing: f32) -> Vec3 {
    ((size / spacing / 2.0 - 0.01).ceil() * 2.0).max(Vec3::splat(MIN_CELLS))
}

fn sites(size: Vec3, spacing: f32) -> f32 {
    (cells(size, spacing) + 2.0 * MARGIN as f32).element_product()
}

fn chosen_spacing(shape: &Shape, shares: &[Shape], sharers: usize) -> f32 {
    let (size, budget) = (shape.bounds().size(), (SCENE_SITES / sharers as f32).min(BODY_SITES));
    let coarsest = size.max_element() / MIN_CELLS_ALONG;
    let solid = shares.iter().filter(|share| !share.bounds().is_empty());
    let thinnest = solid.map(thickness).fold(f32::INFINITY, f32::min);
    let mut spacing = (size.max_element() / CELLS_ALONG).min(thinnest / CELLS_THROUGH);
    spacing = spacing.max(coarsest / 1000.0);
    while sites(size, spacing) > budget && spacing < coarsest {
        spacing = (1.05 * spacing).min(coarsest);
    }
    spacing
}

/// The thickness of a plate whose points lie as deep on average. It is infinite if no point is
/// found inside.
fn thickness(shape: &Shape) -> f32 {
    const POINTS: usize = 8192;
    const DEPTHS: usize = 256;
    let inside = spread_points(shape.bounds(), 0..POINTS).filter(|&point| shape.contains(point));
    let points: Vec<Vec3> = inside.take(DEPTHS).collect();
    let depths: Vec<f32> = points.par_iter().map(|&point| -shape.distance(point)).collect();
    if depths.is_empty() {
        f32::INFINITY
    } else {
        4.0 * depths.iter().sum::<f32>() / depths.len() as f32
    }
}
