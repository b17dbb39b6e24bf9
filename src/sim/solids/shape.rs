//! All that the kernels need of a body's distance field.

use std::sync::Arc;

use bytemuck::Zeroable;
use glam::{Vec3, Vec4};
use rayon::prelude::*;

use super::elements::{ELEMENTS_IN_A_TASK, Elements};
use super::feelers;
use super::layout::{BodyShape, Feeler, SURVEY_DEPTH};
use crate::geometry::{Bounds, DistanceField, Moments};
use crate::model::{Coat, Makeup, Model};

/// The fewest elements along a body's longest side.
const MIN_ELEMENTS_ALONG: f32 = 3.0;
/// The feelers that a scene's bodies share, and the fewest and the most that one has.
const SCENE_FEELERS: usize = 8192;
const FEELERS: (usize, usize) = (32, 128);
/// A part that has no element is still there if it fills this share of any cell.
const MIN_FILL: f32 = 0.3;
/// Marks a site that has no coat over it.
pub const IN_OPENING: u8 = 128;

/// It follows from the field alone, so a checkpoint need not hold it.
pub struct Shape {
    pub field: Arc<DistanceField>,
    /// The field's value on the surface.
    pub level: f32,
    /// By the field's own measure.
    pub volume: f64,
    /// The same for each part of its core, with any coat over it. It is zero for a part that has no
    /// element and fills no cell.
    pub part_volumes: Vec<f64>,
    /// For each site of a body of several materials: the part that is there, with `IN_OPENING`.
    pub site_parts: Vec<u8>,
    /// Without its places in the shared arrays.
    pub record: BodyShape,
    pub sites: Vec<Vec4>,
    pub elements: Elements,
    pub feelers: Vec<Feeler>,
}

/// By mass, but with its volume; and the centre of that. A coat weighs as the core under it does.
fn moments(field: &DistanceField, makeup: &Makeup, fills: &[Vec<f32>]) -> (Moments, Vec3) {
    if let [only] = fills {
        let moments = field.moments_of(only);
        return (moments, moments.centre);
    }
    let masses = field.map(|site, _| {
        fills.iter().zip(&makeup.parts).map(|(fills, part)| fills[site] * part.density as f32).sum()
    });
    let Moments { volume, centre, .. } = field.moments();
    (Moments { volume, ..field.moments_of(&masses) }, centre)
}

fn site_parts(field: &DistanceField, makeup: &Makeup, sites: &[Vec4]) -> Vec<u8> {
    if makeup.parts.len() < 2 {
        return Vec::new();
    }
    field.map(|index, at| {
        let (point, normal, distance) =
            (field.lattice.position(at), sites[index].truncate(), sites[index].w);
        let is_open = |coat: &Coat| {
            distance < -coat.thickness - field.lattice.cell.length()
                || coat.distance_to_opening(point - normal * (distance + coat.thickness)) < 0.0
        };
        let part = makeup.part_at(point - normal * distance.max(0.0)) as u8;
        if makeup.coat.as_ref().is_none_or(is_open) { part | IN_OPENING } else { part }
    })
}

impl Shape {
    pub fn new(field: DistanceField, model: &Model, makeup: &Makeup) -> Self {
        let (lattice, level, fills) = (field.lattice, field.dilation(), makeup.part_fills(&field));
        let (moments, centroid) = moments(&field, makeup, &fills);
        let depth = SURVEY_DEPTH * lattice.cell.min_element();
        let surface = field.surface(depth);
        let area_at = |depth: f32| {
            surface.iter().map(|site| f64::from(site.area(lattice.cell, depth))).sum::<f64>()
        };
        let (area, area_later) = (area_at(0.0), area_at(depth));
        let area_loss = (1.0 - area_later / area) * moments.volume / (area * f64::from(depth));

        let points = || surface.iter().map(|site| site.point + site.normal * level);
        let size = Bounds::around(points()).size().max_element().max(lattice.cell.min_element());
        let radius =
            points().map(|point| point.distance(moments.centre)).fold(size / 2.0, f32::max);
        let width = model.spacing().min(size / MIN_ELEMENTS_ALONG);
        let budget = (SCENE_FEELERS / model.bodies.len()).clamp(FEELERS.0, FEELERS.1);
        let (mut elements, (feelers, feeler_reach)) = rayon::join(
            || Elements::new(&field, &surface, level, width, makeup),
            || feelers::choose(&surface, level, lattice.cell.min_element(), budget),
        );
        elements.all.par_iter_mut().with_min_len(ELEMENTS_IN_A_TASK).for_each(|element| {
            let normal = element.normal.normalize_or_zero();
            let is_behind =
                |feeler: &Feeler| (feeler.position - element.position).dot(normal) < width / 2.0;
            element.is_outermost = feelers.iter().all(is_behind).into();
        });
        elements.link();
        // A small grain's determinant would underflow.
        let inverse_gyration = moments.gyration.as_dmat3().inverse().as_mat3();
        let record = BodyShape {
            corner: lattice.site(0),
            cell: lattice.cell,
            counts: lattice.counts,
            element_count: elements.all.len() as u32,
            centre: moments.centre,
            centroid: centroid - moments.centre,
            gyration: moments.gyration,
            inverse_gyration,
            radius,
            size,
            area: area as f32,
            area_loss: if area > 0.0 { area_loss.clamp(0.0, 1.0) as f32 } else { 0.0 },
            feeler_reach,
            is_convex: elements.all.iter().all(|element| element.is_outermost != 0).into(),
            particles: ((moments.volume / lattice.cell_volume()).round() as u32).max(1),
            ..Zeroable::zeroed()
        };
        let sites: Vec<Vec4> = field.map(|index, at| {
            field
                .gradient(index, at)
                .normalize_or(Vec3::ZERO)
                .extend(field.distances[index] - level)
        });
        let part_volume = |(part, fills): (u32, &Vec<f32>)| {
            let is_found = elements.all.iter().any(|element| element.part == part)
                || fills.iter().any(|&fill| fill >= MIN_FILL);
            let cells: f64 = fills.iter().copied().map(f64::from).sum();
            if is_found { cells.max(1e-9) * lattice.cell_volume() } else { 0.0 }
        };
        Self {
            part_volumes: match fills.len() {
                1 => vec![moments.volume],
                _ => (0..).zip(&fills).map(part_volume).collect(),
            },
            site_parts: site_parts(&field, makeup, &sites),
            field: field.into(),
            level,
            volume: moments.volume,
            record,
            sites,
            elements,
            feelers,
        }
    }

    /// The point of the surface that is nearest a site, and its normal, if that is within a cell.
    pub fn surface_near(&self, site: usize) -> Option<(Vec3, Vec3)> {
        let (normal, distance) = (self.sites[site].truncate(), self.sites[site].w);
        (distance.abs() < self.record.cell.max_element())
            .then(|| (self.field.lattice.site(site) - normal * distance, normal))
    }
}
