//! Fills each body with particles on a lattice of its own.

use std::sync::Arc;

use glam::{DVec3, Quat, Vec3};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::millimetres;
use super::shapes::Geometry;
use crate::columns::as_column;
use crate::geometry::{Bounds, Lattice, Placement, Shape, spread_points, volume_within};
use crate::scene::units::vector;
use crate::scene::{self, Motion, Scene, SceneError, require};

/// The most lattice sites in the bounding boxes of all bodies.
pub const MAX_SITES: usize = 1 << 30;

/// A rigid body as it starts.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Body {
    pub name: String,
    pub density: f32,
    pub friction: f32,
    pub is_soluble: bool,
    pub motion: Motion,
    /// The centre of mass, and the point where a hand holds it.
    pub centre: Vec3,
    pub grip: Vec3,
    pub orientation: Quat,
    pub velocity: Vec3,
    pub angular_velocity: Vec3,
    /// Its lattice's spacing along each axis.
    pub cell_size: Vec3,
    /// `centre` and `grip` in lattice coordinates.
    pub centre_cell: Vec3,
    pub grip_cell: Vec3,
    /// Each particle's whole-numbered lattice coordinates, and how far from its centre it touches things.
    #[serde(with = "as_column")]
    pub cells: Vec<Vec3>,
    #[serde(with = "as_column")]
    pub radii: Vec<f32>,
    /// Where each particle starts. A checkpoint does not have them.
    #[serde(skip)]
    pub positions: Vec<Vec3>,
}

/// The space that a body's particles take up.
pub struct Footprint {
    pub bounds: Bounds,
    placement: Placement,
    sampling: Arc<Sampling>,
}

impl Footprint {
    pub fn contains(&self, point: Vec3) -> bool {
        let index = || self.sampling.lattice.index_at(self.placement.undo(point));
        self.bounds.distance_squared(point) == 0.0
            && index().is_some_and(|i| self.sampling.depths[i].is_some())
    }
}

/// A shape's lattice, and for each site with a particle, its depth below the shape's surface.
struct Sampling {
    lattice: Lattice,
    depths: Vec<Option<f32>>,
}

impl Sampling {
    /// Takes as many sites as make up the shape's volume, the deepest first.
    fn new(shape: &Shape, spacing: f32) -> Self {
        let bounds = shape.bounds();
        let lattice = Lattice::centred_on(bounds, spacing);
        let reach = lattice.cell.length() / 2.0;
        let distances: Vec<f32> = (0..lattice.site_count())
            .into_par_iter()
            .map(|i| shape.distance(lattice.site(i)))
            .collect();
        let cut = distances.iter().filter(|distance| distance.abs() < reach).count();
        let samples = (200_000 / cut.max(1)).clamp(8, 4096);

        // The volume is measured in cells that tile the bounding box, which the lattice may overhang.
        let share = |index: usize| {
            let cell = lattice.cell_bounds(index);
            let stretch = bounds.size() / (lattice.counts.as_vec3() * lattice.cell);
            let tile = |point: Vec3| bounds.centre() + (point - bounds.centre()) * stretch;
            let tile = Bounds { min: tile(cell.min), max: tile(cell.max) };
            if distances[index].abs()
                >= tile.centre().distance(cell.centre()) + tile.size().length() / 2.0
            {
                return f32::from(distances[index] < 0.0);
            }
            let points = spread_points(tile, index * samples..(index + 1) * samples);
            points.filter(|&point| shape.contains(point)).count() as f32 / samples as f32
        };
        let shares: Vec<f32> = (0..distances.len()).into_par_iter().map(share).collect();
        let filled =
            shares.iter().map(|&share| f64::from(share)).sum::<f64>() / shares.len() as f64;
        let count = (filled * bounds.volume() / f64::from(spacing).powi(3)).round() as usize;

        // A site in a full cell is deep, whatever inner faces pass near it. Among equals, corners go first.
        let depth = |i: usize| {
            if shares[i] == 1.0 { (-distances[i]).max(spacing / 2.0) } else { -distances[i] }
        };
        let rank = |i: usize| {
            depth(i) / spacing
                - 0.05 * ((lattice.site(i) - bounds.centre()) / bounds.size()).length()
        };
        let mut ranked: Vec<(f32, usize)> = (0..distances.len()).map(|i| (-rank(i), i)).collect();
        ranked.par_sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        let mut depths = vec![None; distances.len()];
        for &(_, index) in ranked.iter().take(count) {
            depths[index] = Some(-distances[index]);
        }
        Self { lattice, depths }
    }

    fn particles(&self) -> impl Iterator<Item = (usize, f32)> {
        self.depths.iter().enumerate().filter_map(|(index, depth)| Some((index, (*depth)?)))
    }
}

pub fn sample(
    scene: &Scene,
    geometry: &Geometry,
) -> Result<(Vec<Body>, Vec<Footprint>), SceneError> {
    let spacing = scene.simulation.spacing.f32();
    let (mut bodies, mut footprints, mut sites) = (Vec::<Body>::new(), Vec::new(), 0.0);
    for (index, (given, placed)) in scene.body.iter().zip(&geometry.bodies).enumerate() {
        let name = given.name.clone().unwrap_or(format!("body-{index}"));
        let sampling = Arc::new(sample_checked(index, &name, &placed.shape, spacing)?);
        let (arm, diagonal) =
            (vector(given.grip).length(), geometry.container.bounds().size().length());
        require!(
            arm <= diagonal,
            "body.{index}.grip",
            "it is {} from the body, and the container only {} across",
            millimetres(arm),
            millimetres(diagonal)
        );
        let is_sole =
            bodies.iter().all(|body| body.motion != Motion::Held) && placed.offsets.len() == 1;
        require!(
            is_sole || given.motion != Motion::Held,
            "body.{index}.motion",
            "a scene has at most one held body"
        );
        let grip = geometry.local(given.position) + vector(given.grip);
        for (copy, &offset) in placed.offsets.iter().enumerate() {
            let name =
                if given.copies.is_some() { format!("{name}-{}", copy + 1) } else { name.clone() };
            require!(
                bodies.iter().all(|body| body.name != name),
                "body.{index}.name",
                "another body is already named `{name}`"
            );
            let placement = Placement {
                position: placed.shape.placement.position + offset,
                scale: 1.0,
                ..placed.shape.placement
            };
            let body = Body::new(scene, given, name, &sampling, placement, grip);
            sites += body.max_sites();
            require!(
                sites <= MAX_SITES as f64,
                "body.{index}",
                "the bodies' bounding boxes hold over {MAX_SITES} sites"
            );
            let bounds = Bounds::around(body.positions.iter().copied()).padded(spacing);
            body.check_place(index, bounds, geometry, bodies.iter().zip(&footprints), spacing)?;
            footprints.push(Footprint { bounds, placement, sampling: sampling.clone() });
            bodies.push(body);
        }
    }
    Ok((bodies, footprints))
}

impl Body {
    fn new(
        scene: &Scene,
        given: &scene::Body,
        name: String,
        sampling: &Sampling,
        placement: Placement,
        grip: Vec3,
    ) -> Self {
        let (lattice, material) = (&sampling.lattice, &scene.materials[&given.material]);
        let middle = (lattice.counts / 2).as_vec3();
        let cells: Vec<Vec3> = sampling
            .particles()
            .map(|(index, _)| lattice.coordinates(index).as_vec3() - middle)
            .collect();
        let centre_cell = (cells.iter().map(|cell| cell.as_dvec3()).sum::<DVec3>()
            / cells.len() as f64)
            .as_vec3();
        let centre = placement.apply(lattice.corner + (centre_cell + middle + 0.5) * lattice.cell);
        let max_radius = scene.simulation.spacing.f32() / 2.0;
        Self {
            name,
            density: material.density.f32(),
            friction: material.friction as f32,
            is_soluble: material.solubility.is_some(),
            motion: given.motion,
            centre,
            grip,
            orientation: placement.rotation,
            velocity: vector(given.velocity),
            angular_velocity: vector(given.spin),
            cell_size: lattice.cell,
            centre_cell,
            grip_cell: centre_cell + placement.rotation.inverse() * (grip - centre) / lattice.cell,
            cells,
            radii: sampling.particles().map(|(_, depth)| depth.clamp(0.0, max_radius)).collect(),
            positions: sampling
                .particles()
                .map(|(index, _)| placement.apply(lattice.site(index)))
                .collect(),
        }
    }

    pub fn cell_bounds(&self) -> Bounds {
        Bounds::around(self.cells.iter().copied())
    }

    /// Of its lattice, with the widest margin that a support needs.
    pub(super) fn max_sites(&self) -> f64 {
        (self.cell_bounds().size().as_dvec3() + 9.0).element_product()
    }

    /// Refuses it if it starts in a wall or in an earlier body.
    fn check_place<'a>(
        &self,
        index: usize,
        bounds: Bounds,
        geometry: &Geometry,
        earlier: impl Iterator<Item = (&'a Self, &'a Footprint)>,
        spacing: f32,
    ) -> Result<(), SceneError> {
        let (name, points) = (&self.name, &self.positions);
        let in_wall = |&&point: &&Vec3| {
            !geometry.is_open(point) && geometry.clearance(point) < -spacing / 2.0
        };
        if let Some(&point) = points.par_iter().find_first(in_wall) {
            let wall = match geometry.obstacles.iter().position(|obstacle| obstacle.contains(point))
            {
                Some(obstacle) => format!("inside obstacle.{obstacle}"),
                None => "outside the container".into(),
            };
            let point = geometry.origin + point.as_dvec3();
            let message = format!("the body `{name}` starts partly {wall}, at {point:.4} m");
            return Err(SceneError::new(format!("body.{index}.position"), message));
        }
        for (Self { name: other, .. }, footprint) in earlier {
            // Lattices at an angle may share the cells along a face that the shapes only touch at.
            let is_deep = |point: Vec3| {
                Bounds::centred(Vec3::splat(0.4 * spacing))
                    .corners()
                    .iter()
                    .all(|&c| footprint.contains(point + c))
            };
            let apart = bounds.intersection(footprint.bounds).is_empty();
            require!(
                apart || !points.iter().any(|&p| is_deep(p)),
                "body.{index}.position",
                "the body `{name}` starts inside `{other}`"
            );
        }
        Ok(())
    }
}

/// Samples a body in its own frame, or says why it cannot be.
fn sample_checked(
    index: usize,
    name: &str,
    shape: &Shape,
    spacing: f32,
) -> Result<Sampling, SceneError> {
    let own = Shape {
        form: shape.form.clone(),
        placement: Placement { scale: shape.placement.scale, ..Placement::IDENTITY },
    };
    let sites = (own.bounds().size() / spacing + 1.0).element_product();
    require!(
        sites < MAX_SITES as f32,
        "body.{index}",
        "the bounding box of `{name}` holds over {MAX_SITES} sites"
    );
    let sampling = Sampling::new(&own, spacing);
    if sampling.particles().next().is_none() {
        let volume = volume_within(own.bounds(), |point| own.contains(point)) as f32;
        require!(volume > 0.0, "body.{index}.shape", "the body `{name}` encloses no volume");
        let message = format!(
            "the body `{name}` is smaller than a particle; use a spacing of {} or less",
            millimetres(0.99 * volume.cbrt())
        );
        return Err(SceneError::new(format!("body.{index}.shape"), message));
    }
    Ok(sampling)
}
