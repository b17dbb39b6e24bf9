//! Divides powders into parcels, each of which is many like grains that move as one.

use std::f64::consts::PI;

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::bodies::{Body, Footprints};
use super::makeup::{Makeup, Part};
use super::millimetres;
use super::shapes::Geometry;
use super::substances::Substance;
use crate::geometry::{Bounds, Placement, Shape, spread_points, volume_within};
use crate::scene::{FlowSolver, GrainSize, Percentiles, Scene, SceneError, require};

pub const MAX_PARCELS: usize = 20_000_000;
/// By default a scene has a parcel for every few liquid particles, and enough for a bed to be even.
const PARTICLES_TO_A_PARCEL: f64 = 4.0;
const PARCELS_IN_A_PARTICLE: f64 = 6.0;
const DEFAULT_PARCELS: (f64, f64) = (2000.0, 2e6);
const MIN_PARCELS: f64 = 16.0;
/// The share of its space that a powder fills at most as it starts.
const LOOSE_PACKING: f64 = 0.5;
/// The smallest `d10`, in metres, and then the largest `d50`, in spacings.
const MIN_DIAMETER: f64 = 1e-7;
const MAX_DIAMETER: f64 = 4.0;
/// The most that `d90` may be of `d50`, or that of `d10`.
const MAX_SPREAD: f64 = 30.0;

/// The grains of one material from one source.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Powder {
    pub name: String,
    /// Its volume is all that it can ever have.
    pub part: Part,
    pub friction: f32,
    pub sizes: Percentiles,
    pub parcels: u32,
    pub source: PowderSource,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
pub enum PowderSource {
    /// It enters the scene at this time.
    Poured(f64),
    /// It crumbles from a part of a body.
    Crumbs { body: usize, part: usize },
}

impl Powder {
    /// The diameter of a parcel's grains. All parcels have one mass, and any run of them has all
    /// sizes.
    pub fn diameter(&self, parcel: u32) -> f64 {
        /// The 90th percentile of the standard normal distribution.
        const DECILE: f64 = 1.281_551_565_5;
        let share =
            (0.5 + f64::from(parcel) * (2_f64.sqrt() - 1.0)).fract().clamp(1e-6, 1.0 - 1e-6);
        // Tukey's lambda distribution is within 0.5% of the normal one out to these percentiles.
        let tukey = |share: f64| share.powf(0.135) - (1.0 - share).powf(0.135);
        let deviate = DECILE * tukey(share) / tukey(0.9);
        let Percentiles { d10, d50, d90 } = self.sizes;
        let ratio = if deviate < 0.0 { d50.0 / d10.0 } else { d90.0 / d50.0 };
        d50.0 * ratio.powf(deviate / DECILE)
    }
}

fn check_sizes(key: &str, size: GrainSize, scene: &Scene) -> Result<Percentiles, SceneError> {
    require!(
        scene.simulation.solver() == FlowSolver::Projection,
        "{key}",
        "SPH does not carry powders; use `solver = \"projection\"`"
    );
    let sizes @ Percentiles { d10, d50, d90 } = size.percentiles();
    require!(d10.0 >= MIN_DIAMETER, "{key}.diameter", "grains must be at least 0.1 µm across");
    require!(d10.0 <= d50.0, "{key}.diameter.d10", "`d10` must not be above `d50`");
    require!(d50.0 <= d90.0, "{key}.diameter.d90", "`d90` must not be below `d50`");
    require!(
        (d50.0 / d10.0).max(d90.0 / d50.0) <= MAX_SPREAD,
        "{key}.diameter",
        "`d10` and `d90` must be within {MAX_SPREAD} times of `d50`"
    );
    require!(
        d50.0 <= MAX_DIAMETER * scene.simulation.spacing.0,
        "{key}.diameter",
        "grains of {} are over {MAX_DIAMETER} spacings across; make them a [[body]] with `copies`",
        millimetres(d50.f32())
    );
    Ok(sizes)
}

/// The scene's powders, and then those that its bodies crumble into.
pub fn gather(
    scene: &Scene,
    substances: &[Substance],
    bodies: &[Body],
    makeups: &[Makeup],
    liquid_particles: f64,
) -> Result<Vec<Powder>, SceneError> {
    let mut found: Vec<(String, Option<u32>, Powder)> = Vec::new();
    let mut add = |key: String, name: String, part: Part, size, parcels, source| {
        let sizes = check_sizes(&key, size, scene)?;
        require!(parcels != Some(0), "{key}.parcels", "it must be at least 1");
        let friction = scene.materials[&part.material].friction as f32;
        found.push((key, parcels, Powder { name, part, friction, sizes, parcels: 0, source }));
        Ok(())
    };
    let mut names = Vec::new();
    for (index, given) in scene.powder.iter().enumerate() {
        let name = given.name.clone().unwrap_or(format!("powder-{index}"));
        let start = given.start.unwrap_or_default().0;
        require!(given.mass.0 > 0.0, "powder.{index}.mass", "it must be more than zero");
        require!(start >= 0.0, "powder.{index}.start", "it must be zero or more");
        require!(
            !names.contains(&name),
            "powder.{index}.name",
            "another powder is already named `{name}`"
        );
        names.push(name.clone());
        let volume = given.mass.0 / scene.materials[&given.material].density.0;
        let part = Part::new(scene, substances, &given.material, volume);
        let source = PowderSource::Poured(start);
        add(format!("powder.{index}"), name, part, given.diameter, given.parcels, source)?;
    }
    for (body, Body { name, field, .. }) in bodies.iter().enumerate() {
        let Some(given) = &scene.body[*field].disintegrate else { continue };
        let key = format!("body.{field}.disintegrate");
        require!(given.time.0 > 0.0, "{key}.time", "it must be more than zero");
        let parts = &makeups[*field].parts;
        for (part, material) in parts.iter().enumerate() {
            let name = if parts.len() > 1 {
                format!("{name}/{}", material.material)
            } else {
                name.clone()
            };
            let parcels = given.parcels.map(|all| all.div_ceil(parts.len() as u32));
            let source = PowderSource::Crumbs { body, part };
            add(key.clone(), name, material.clone(), given.diameter, parcels, source)?;
        }
    }

    let (particle, sharers) = (scene.simulation.spacing.0.powi(3), found.len() as f64);
    let mut total = 0;
    let counted = |(key, given, powder): (String, Option<u32>, Powder)| {
        let solid = powder.part.volume / particle;
        let wanted = (liquid_particles / PARTICLES_TO_A_PARCEL).max(DEFAULT_PARCELS.0) / sharers;
        let wanted = wanted.max(PARCELS_IN_A_PARTICLE * solid).min(DEFAULT_PARCELS.1 / sharers);
        // A parcel is at least one grain of the median size, and some thousands of units.
        let grains = powder.part.volume / (PI / 6.0 * powder.sizes.d50.0.powi(3));
        let units = solid * powder.part.whole(substances) as f64;
        let max_parcels = grains.round().min(units / 4096.0).max(1.0);
        let parcels = given.map_or(wanted.max(MIN_PARCELS), f64::from).min(max_parcels) as u32;
        total += parcels as usize;
        require!(
            total <= MAX_PARCELS,
            "{key}",
            "this makes {total} parcels and the limit is {MAX_PARCELS}"
        );
        require!(
            units >= 4096.0 || powder.source != PowderSource::Poured(0.0),
            "{key}.mass",
            "it is too little to count beside a particle of liquid; use a finer spacing"
        );
        Ok(Powder { parcels, ..powder })
    };
    found.into_iter().map(counted).collect()
}

/// Where each parcel of the scene's powders starts. A shape that is too small for its powder grows
/// about its centre, which `notes` is told.
pub fn place(
    powders: &[Powder],
    geometry: &Geometry,
    footprints: &Footprints,
    notes: &mut Vec<String>,
) -> Result<Vec<Vec3>, SceneError> {
    let (mut positions, room) = (Vec::new(), geometry.container.bounds());
    for (index, (powder, given)) in powders.iter().zip(&geometry.powders).enumerate() {
        let is_free = |shape: &Shape, point: Vec3| {
            shape.contains(point) && geometry.is_open(point) && !footprints.contains(point)
        };
        let bounds = |shape: &Shape| shape.bounds().intersection(room);
        let space = |shape: &Shape| match bounds(shape) {
            within if within.is_empty() => 0.0,
            within => volume_within(within, |point| is_free(shape, point)),
        };
        require!(
            space(given) > 0.0,
            "powder.{index}.position",
            "the powder `{}` starts in a wall or a body, or outside the container",
            powder.name
        );
        let needed = powder.part.volume / LOOSE_PACKING;
        let (mut shape, mut factor) = (given.clone(), 1.0);
        while space(&shape) < needed {
            require!(
                needed < geometry.open_volume && factor < 1e3,
                "powder.{index}.mass",
                "the powder `{}` takes up {:.3e} m³, and there is no room for that",
                powder.name,
                needed
            );
            factor *= (needed / space(&shape)).cbrt().clamp(1.02, 2.0) as f32;
            shape = grown(given, factor);
        }
        if factor > 1.0 {
            notes.push(format!(
                "the shape of the powder `{}` is too small for it, and is made {factor:.2} times as long",
                powder.name
            ));
        }
        let within: Bounds = bounds(&shape);
        let points = spread_points(within, 0..usize::MAX).filter(|&point| is_free(&shape, point));
        positions.extend(points.take(powder.parcels as usize));
    }
    Ok(positions)
}

fn grown(shape: &Shape, factor: f32) -> Shape {
    let about = Placement {
        position: shape.bounds().centre() * (1.0 - factor),
        scale: factor,
        ..Placement::IDENTITY
    };
    Shape { form: shape.form.clone(), placement: about.of(shape.placement) }
}
