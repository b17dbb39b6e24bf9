//! What a body is made of: one part for each of its materials, and a coat.

use glam::{UVec3, Vec3};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::substances::{Substance, WHOLE};
use super::{lattices, millimetres};
use crate::geometry::{DistanceField, Form, Placement, Shape, SurfaceSite};
use crate::scene::{self, Scene, SceneError, require};

/// With the coat.
pub const MAX_PARTS: usize = 6;
/// A region that ends at the body's surface is taken to go on outside it, as it is this many cells in.
const SKIN: f32 = 0.75;
/// The cells along each side of an opening's own lattice.
const OPENING_CELLS: u32 = 24;
/// Where an opening's rim crosses a site's patch of surface, the points along each side that are tried.
const RIM_POINTS: (f32, f32) = (8.0, 96.0);

/// All that a body or a powder has of one material.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Part {
    pub material: String,
    pub density: f64,
    /// Its index among the model's substances, if it dissolves.
    pub substance: Option<usize>,
    /// At the start.
    pub volume: f64,
}

impl Part {
    pub fn new(scene: &Scene, substances: &[Substance], material: &str, volume: f64) -> Self {
        Self {
            material: material.into(),
            density: scene.materials[material].density.0,
            substance: substances.iter().position(|substance| substance.name == material),
            volume,
        }
    }

    pub fn mass(&self) -> f64 {
        self.volume * self.density
    }

    pub(super) fn is_sound(&self, substances: usize) -> bool {
        (0.0..1e15).contains(&self.volume)
            && self.density > 0.0
            && self.substance.is_none_or(|index| index < substances)
    }

    /// The amount in a liquid particle's volume of it.
    pub fn whole(&self, substances: &[Substance]) -> i64 {
        self.substance.map_or(WHOLE, |index| substances[index].whole)
    }
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Coat {
    pub thickness: f32,
    pub openings: Vec<DistanceField>,
}

/// Its fields are in the body's own frame.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Makeup {
    /// The core's parts, with the body's own material first; then the coat's.
    pub parts: Vec<Part>,
    /// Where each part of the core is, or would be if the body were larger. A core of one part has none.
    pub territories: Vec<DistanceField>,
    pub coat: Option<Coat>,
}

/// The shapes of a body's regions and openings, in its own frame.
#[derive(Clone, Default)]
pub struct Inlays {
    pub regions: Vec<Shape>,
    pub openings: Vec<Shape>,
}

fn joined(form: Form) -> Shape {
    Shape { form, placement: Placement::IDENTITY }
}

impl Inlays {
    /// What is left of a core for the body's own material, and then for each region.
    pub fn shares_of(&self, core: &Shape) -> Vec<Shape> {
        let less_later = |first: Shape, later: &[Shape]| match later {
            [] => first,
            _ => joined(Form::Difference([&[first], later].concat())),
        };
        let regions = self.regions.iter().enumerate().map(|(n, region)| {
            let within = joined(Form::Intersection(vec![core.clone(), region.clone()]));
            less_later(within, &self.regions[n + 1..])
        });
        [less_later(core.clone(), &self.regions)].into_iter().chain(regions).collect()
    }

    /// The volumes of those, for a core of this volume.
    pub fn volumes(&self, core: &Shape, whole: f64) -> Vec<f64> {
        let measure = |shape: &Shape| {
            if shape.bounds().is_empty() { 0.0 } else { lattices::volume(shape) }
        };
        let mut volumes: Vec<f64> = self.shares_of(core).iter().map(measure).collect();
        let sum: f64 = volumes.iter().sum();
        volumes.iter_mut().for_each(|volume| *volume *= whole / sum.max(f64::MIN_POSITIVE));
        volumes
    }

    /// To the edge of the body's own material, or of a region that counts from 1.
    fn distance(&self, share: usize, point: Vec3) -> f32 {
        let own = share.checked_sub(1).map_or(f32::MIN, |n| self.regions[n].distance(point));
        self.regions[share..].iter().map(|later| -later.distance(point)).fold(own, f32::max)
    }
}

/// The body's own material, and then each region's.
pub fn materials_of(body: &scene::Body) -> impl Iterator<Item = &String> {
    [&body.material].into_iter().chain(body.regions.iter().map(|region| &region.material))
}

/// A body's core as it has been sampled.
pub struct Core<'a> {
    pub shape: &'a Shape,
    pub field: DistanceField,
    pub volume: f64,
}

impl Makeup {
    /// The makeup of a body of one material.
    pub fn plain(part: Part) -> Self {
        Self { parts: vec![part], territories: Vec::new(), coat: None }
    }

    /// Returns the field of the body with its coat too.
    pub fn new(
        scene: &Scene,
        substances: &[Substance],
        index: usize,
        inlays: &Inlays,
        Core { shape, field, volume }: Core,
    ) -> Result<(Self, DistanceField), SceneError> {
        let given = &scene.body[index];
        let mut makeup = Self::plain(Part::new(scene, substances, &given.material, volume));
        let volumes =
            if given.regions.is_empty() { Vec::new() } else { inlays.volumes(shape, volume) };
        for (n, (material, &volume)) in materials_of(given).zip(&volumes).enumerate().skip(1) {
            let region = n - 1;
            require!(
                volume > 0.0,
                "body.{index}.regions.{region}",
                "this region holds none of the body; its position is from the body's centre"
            );
            makeup.parts[0].volume -= volume;
            match makeup.parts.iter_mut().find(|part| part.material == *material) {
                Some(part) => part.volume += volume,
                None => makeup.parts.push(Part::new(scene, substances, material, volume)),
            }
        }
        makeup.parts.retain(|part| part.volume > 1e-6 * volume);
        require!(
            makeup.parts.len() + usize::from(given.coat.is_some()) <= MAX_PARTS,
            "body.{index}.regions",
            "a body may have {MAX_PARTS} materials, with its coat"
        );
        if let Some(mass) = given.mass {
            let factor = mass.0 / makeup.mass();
            makeup.parts.iter_mut().for_each(|part| part.volume *= factor);
        }

        let thickness = given.coat.as_ref().map_or(0.0, |coat| coat.thickness.f32());
        let outer = if thickness > 0.0 { field.dilated(thickness) } else { field.clone() };
        if makeup.parts.len() > 1 {
            let territory =
                |part: &Part| territory(given, inlays, &part.material, &outer, thickness);
            makeup.territories = makeup.parts.iter().map(territory).collect();
            for (part, found) in makeup.parts.iter().zip(makeup.part_volumes(&outer)) {
                require!(
                    found > part.volume / 2.0,
                    "body.{index}.regions",
                    "the body's {} is too thin for a lattice of {}; give the body a finer `spacing`, or make that a `coat`",
                    part.material,
                    millimetres(outer.lattice.cell.max_element())
                );
            }
        }
        if let Some(coat) = &given.coat {
            let sampled = |shape| DistanceField::of_shape(shape, UVec3::splat(OPENING_CELLS)).0;
            let openings: Vec<DistanceField> = inlays.openings.iter().map(sampled).collect();
            let surface = outer.surface(0.0);
            for (n, opening) in openings.iter().enumerate() {
                let alone = Coat { thickness, openings: vec![opening.clone()] };
                require!(
                    alone.open_area(&outer, &surface) > 0.0,
                    "body.{index}.coat.openings.{n}",
                    "this opening does not reach the body's surface; its position is from the body's centre"
                );
            }
            let layer = Coat { thickness, openings };
            let covered = 1.0 - layer.open_area(&outer, &surface) / outer.area();
            let shell = if thickness < outer.lattice.cell.min_element() / 8.0 {
                outer.area() * f64::from(thickness)
            } else {
                outer.volume() - field.volume()
            };
            makeup.parts.push(Part::new(
                scene,
                substances,
                &coat.material,
                shell * covered.max(0.0),
            ));
            makeup.coat = Some(layer);
        }
        Ok((makeup, outer))
    }

    pub fn mass(&self) -> f64 {
        self.parts.iter().map(Part::mass).sum()
    }

    pub fn volume(&self) -> f64 {
        self.parts.iter().map(|part| part.volume).sum()
    }

    pub fn core_parts(&self) -> usize {
        self.parts.len() - usize::from(self.coat.is_some())
    }

    pub(super) fn is_sound(&self, substances: usize) -> bool {
        let openings = self.coat.iter().flat_map(|coat| &coat.openings);
        (1 + usize::from(self.coat.is_some())..=MAX_PARTS).contains(&self.parts.len())
            && self.territories.len().max(1) == self.core_parts()
            && self.territories.iter().chain(openings).all(DistanceField::is_sound)
            && self.parts.iter().all(|part| part.is_sound(substances))
    }

    /// The part of the core that is at a point, or under the coat there.
    pub fn part_at(&self, point: Vec3) -> usize {
        let distances = self.territories.iter().map(|territory| territory.distance(point));
        distances.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(part, _)| part)
    }

    /// For each part of the core, the share of each of a field's cells that it fills, with any coat over it.
    pub fn part_fills(&self, field: &DistanceField) -> Vec<Vec<f32>> {
        let fills = field.fills();
        if self.territories.is_empty() {
            return vec![fills];
        }
        let mut parts: Vec<Vec<f32>> =
            self.territories.iter().map(|territory| field.fills_within(territory)).collect();
        for (site, fill) in fills.into_iter().enumerate().filter(|site| site.1 > 0.0) {
            let sum: f32 = parts.iter().map(|part| part[site]).sum();
            if sum > 0.0 {
                parts.iter_mut().for_each(|part| part[site] *= fill / sum);
            } else {
                parts[self.part_at(field.lattice.site(site))][site] = fill;
            }
        }
        parts
    }

    /// The volumes of those.
    pub fn part_volumes(&self, field: &DistanceField) -> Vec<f64> {
        let volume = |fills: Vec<f32>| {
            fills.into_iter().map(f64::from).sum::<f64>() * field.lattice.cell_volume()
        };
        self.part_fills(field).into_iter().map(volume).collect()
    }
}

fn territory(
    given: &scene::Body,
    inlays: &Inlays,
    material: &str,
    outer: &DistanceField,
    thickness: f32,
) -> DistanceField {
    let (depth, reach) =
        (thickness + SKIN * outer.lattice.cell.max_element(), outer.bounds().size().length());
    let distances = outer.map(|index, at| {
        let normal = outer.gradient(index, at).normalize_or_zero();
        let point = outer.lattice.position(at) - normal * (outer.distances[index] + depth).max(0.0);
        // It is all that no other material has, which leaves no seam between two of its own regions.
        let others = materials_of(given).enumerate().filter(|(_, other)| *other != material);
        others.map(|(share, _)| -inlays.distance(share, point)).fold(-reach, f32::max).min(reach)
    });
    let mut field = DistanceField { lattice: outer.lattice, distances };
    field.redistance();
    field
}

impl Coat {
    pub fn distance_to_opening(&self, point: Vec3) -> f32 {
        self.openings.iter().map(|opening| opening.distance(point)).fold(f32::MAX, f32::min)
    }

    /// The share of the surface round a point that has no coat, over a patch this wide.
    fn openness(&self, point: Vec3, normal: Vec3, width: f32) -> f32 {
        let beneath = point - normal * self.thickness;
        let distance = |point: Vec3| self.distance_to_opening(point);
        if distance(beneath).abs() > width {
            return f32::from(distance(beneath) < 0.0);
        }
        let middling = |cell: Vec3| cell.element_sum() - cell.min_element() - cell.max_element();
        let finest = self.openings.iter().map(|opening| middling(opening.lattice.cell));
        let side =
            (width / finest.fold(f32::MAX, f32::min)).clamp(RIM_POINTS.0, RIM_POINTS.1) as u32;
        // The sites' patches tile a plane when they are squares of the lattice, seen along its nearest axis.
        let axis = normal.abs().max_position();
        let [first, second] = [1, 2].map(|n| {
            let along = Vec3::AXES[(axis + n) % 3];
            (along - Vec3::AXES[axis] * along.dot(normal) / normal[axis]) * width
        });
        let offset = |n: u32| (n as f32 + 0.5) / side as f32 - 0.5;
        let points = (0..side * side)
            .map(|n| beneath + first * offset(n % side) + second * offset(n / side));
        // An opening that ends just at the surface, as a drilled one may, counts too.
        let is_open =
            |&point: &Vec3| distance(point).min(distance(point + normal * 1e-2 * width)) < 0.0;
        points.filter(is_open).count() as f32 / (side * side) as f32
    }

    /// The openness at a site of a field's surface.
    pub fn openness_at(&self, field: &DistanceField, site: &SurfaceSite) -> f32 {
        let cell = field.lattice.cell;
        let width = (cell.element_product() / cell[site.normal.abs().max_position()]).sqrt();
        self.openness(site.point, site.normal, width)
    }

    fn open_area(&self, field: &DistanceField, surface: &[SurfaceSite]) -> f64 {
        let open = |site| self.openness_at(field, site) * site.area(field.lattice.cell, 0.0);
        surface.par_iter().map(open).collect::<Vec<_>>().into_iter().map(f64::from).sum()
    }
}
