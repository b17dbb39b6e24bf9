//! Gives each body a lattice of its own, and checks where it starts.

use std::collections::HashSet;

use glam::{Quat, Vec3};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::inlays::in_own_frame;
use super::lattices::{self, MAX_SITES};
use super::makeup::{Core, Makeup, materials_of};
use super::millimetres;
use super::shapes::{BodyShape, Geometry};
use super::substances::Substance;
use super::trajectory::Trajectory;
use crate::geometry::{Bounds, BoxTree, DistanceField, Placement};
use crate::scene::units::vector;
use crate::scene::{self, Motion, Scene, SceneError, require};

/// Solute is counted in whole units, and a body needs many. This is in liquid particles.
const MIN_VOLUME: f64 = 1e-6;
/// The points of a body that are tried against what it may start in.
const TRIED_POINTS: usize = 1000;

/// A rigid body as it starts.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Body {
    pub name: String,
    /// The mean over its parts.
    pub density: f32,
    pub friction: f32,
    /// Whether any part of it is.
    pub is_soluble: bool,
    /// The lab time that it takes to crumble, if it does.
    pub crumbling_time: Option<f64>,
    /// A fixed body is a driven one here.
    pub motion: Motion,
    /// Its index in the model's `fields` and `makeups`. Copies share one.
    pub field: usize,
    /// The volume of its true shape, in m³.
    pub volume: f64,
    /// It turns the field's frame about `trajectory.position`.
    pub orientation: Quat,
    /// Where a hand holds it.
    pub grip: Vec3,
    pub velocity: Vec3,
    /// Its `start` is when the body enters the scene. A driven body follows the rest.
    pub trajectory: Trajectory,
}

impl Body {
    pub fn mass(&self) -> f64 {
        self.volume * f64::from(self.density)
    }

    /// Whether its shape can change.
    pub fn wears(&self) -> bool {
        self.is_soluble || self.crumbling_time.is_some()
    }

    /// From its field's frame to the model's.
    pub fn placement(&self) -> Placement {
        Placement { position: self.trajectory.position, rotation: self.orientation, scale: 1.0 }
    }

    /// Whether it is in the scene at time zero.
    pub fn is_present(&self) -> bool {
        self.trajectory.start == 0.0
    }
}

/// The space that a body takes up.
pub struct Footprint<'model> {
    bounds: Bounds,
    placement: Placement,
    field: &'model DistanceField,
}

impl<'model> Footprint<'model> {
    fn new(body: &Body, fields: &'model [DistanceField]) -> Self {
        let (field, placement) = (&fields[body.field], body.placement());
        Self { bounds: field.placed_bounds(&placement), placement, field }
    }

    pub fn contains(&self, point: Vec3) -> bool {
        self.depth(point) > 0.0
    }

    fn depth(&self, point: Vec3) -> f32 {
        if self.bounds.distance_squared(point) > 0.0 {
            return 0.0;
        }
        -self.field.distance(self.placement.undo(point))
    }
}

/// The space that several bodies take up.
pub struct Footprints<'model> {
    all: Vec<Footprint<'model>>,
    tree: BoxTree,
}

impl<'model> Footprints<'model> {
    pub fn new<'a>(
        bodies: impl Iterator<Item = &'a Body>,
        fields: &'model [DistanceField],
    ) -> Self {
        let all: Vec<Footprint> = bodies.map(|body| Footprint::new(body, fields)).collect();
        Self { tree: BoxTree::new(all.iter().map(|footprint| footprint.bounds)), all }
    }

    /// The footprints whose boxes are within `reach` of a point.
    pub fn near(&self, point: Vec3, reach: f32) -> impl Iterator<Item = &Footprint<'model>> {
        let near = self.tree.near(point, reach).map(|index| &self.all[index]);
        near.filter(move |footprint| footprint.bounds.distance_squared(point) <= reach * reach)
    }

    pub fn contains(&self, point: Vec3) -> bool {
        self.near(point, 0.0).any(|footprint| footprint.contains(point))
    }
}

/// A scene's bodies, with a field and a makeup for each of its tables.
pub struct Sampled {
    pub bodies: Vec<Body>,
    pub fields: Vec<DistanceField>,
    pub makeups: Vec<Makeup>,
}

pub fn sample(
    scene: &Scene,
    geometry: &Geometry,
    substances: &[Substance],
) -> Result<Sampled, SceneError> {
    let spacing = scene.simulation.spacing;
    // Copies share a lattice until they dissolve.
    let lattices_of = |given: &scene::Body, placed: &BodyShape| {
        let mut materials = materials_of(given).chain(given.coat.iter().map(|coat| &coat.material));
        let wears = given.disintegrate.is_some()
            || materials.any(|name| scene.materials[name].solubility.is_some());
        if wears { placed.offsets.len() } else { 1 }
    };
    let all = || scene.body.iter().zip(&geometry.bodies);
    let sharers = all().map(|(given, placed)| lattices_of(given, placed)).sum();
    let (mut bodies, mut fields, mut makeups) = (Vec::new(), Vec::new(), Vec::new());
    let (mut names, mut sites) = (HashSet::new(), 0);
    for (index, (given, placed)) in all().enumerate() {
        let name = given.name.clone().unwrap_or(format!("body-{index}"));
        let own = in_own_frame(&placed.shape);
        let shares = placed.inlays.shares_of(&own);
        let (field, volume) =
            lattices::sample(&own, &shares, given.spacing, spacing.f32(), sharers, index)?;
        require!(volume > 0.0, "body.{index}.shape", "the body `{name}` encloses no volume");
        require!(
            volume >= MIN_VOLUME * spacing.0.powi(3),
            "body.{index}.shape",
            "the body `{name}` is under a hundredth of the liquid's spacing across; use a spacing of {} or less",
            millimetres(0.99 * (volume / MIN_VOLUME).cbrt() as f32)
        );
        require!(
            field.volume() > volume / 2.0,
            "body.{index}",
            "the body `{name}` is too thin for a lattice of {}; give it a finer `spacing`",
            millimetres(field.lattice.cell.max_element())
        );
        let core = Core { shape: &own, field, volume };
        let (makeup, field) = Makeup::new(scene, substances, index, &placed.inlays, core)?;
        let outermost = given.coat.as_ref().map_or(&given.material, |coat| &coat.material);
        sites += field.distances.len() * lattices_of(given, placed);
        require!(
            sites <= MAX_SITES,
            "body.{index}",
            "the bodies' lattices have over {MAX_SITES} sites"
        );
        check_hold(given, placed, &bodies, geometry, index)?;
        for (copy, &offset) in placed.offsets.iter().enumerate() {
            let name =
                if given.copies.is_some() { format!("{name}-{}", copy + 1) } else { name.clone() };
            require!(
                names.insert(name.clone()),
                "body.{index}.name",
                "another body is already named `{name}`"
            );
            let mut trajectory = placed.trajectory.clone();
            trajectory.position += offset;
            trajectory.path.iter_mut().for_each(|point| point.position += offset);
            bodies.push(Body {
                name,
                density: (makeup.mass() / makeup.volume()) as f32,
                friction: scene.materials[outermost].friction as f32,
                is_soluble: makeup.parts.iter().any(|part| part.substance.is_some()),
                crumbling_time: given.disintegrate.as_ref().map(|crumbling| crumbling.time.0),
                motion: if given.motion == Motion::Fixed { Motion::Driven } else { given.motion },
                field: index,
                volume: makeup.volume(),
                orientation: placed.shape.placement.rotation,
                grip: geometry.local(given.position) + vector(given.grip),
                velocity: vector(given.velocity),
                trajectory,
            });
        }
        fields.push(field);
        makeups.push(makeup);
    }
    check_places(&bodies, &fields, geometry, spacing.f32())?;
    Ok(Sampled { bodies, fields, makeups })
}

fn check_hold(
    given: &scene::Body,
    placed: &BodyShape,
    earlier: &[Body],
    geometry: &Geometry,
    index: usize,
) -> Result<(), SceneError> {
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
        || earlier.iter().all(|body| body.motion != Motion::Held) && placed.offsets.len() == 1;
    require!(
        given.motion != Motion::Held || is_sole(),
        "body.{index}.motion",
        "a scene has at most one held body"
    );
    Ok(())
}

/// Some of the points inside a field, and the depth of its deepest.
fn inner_points(field: &DistanceField) -> (Vec<Vec3>, f32) {
    let level = field.dilation();
    let inside: Vec<usize> =
        (0..field.distances.len()).filter(|&i| field.distances[i] < level).collect();
    // A stride of many would pick out planes of the lattice.
    let pick =
        |n: usize| inside[((n as f64 * 0.618_033_988_75).fract() * inside.len() as f64) as usize];
    let points = (0..inside.len().min(TRIED_POINTS)).map(|n| field.lattice.site(pick(n)));
    (points.collect(), -field.distances.iter().copied().fold(0.0, f32::min))
}

/// Refuses a body that starts in a wall or in an earlier body. Contacts undo a slight overlap.
fn check_places(
    bodies: &[Body],
    fields: &[DistanceField],
    geometry: &Geometry,
    spacing: f32,
) -> Result<(), SceneError> {
    let inner: Vec<_> = fields.iter().map(inner_points).collect();
    let Footprints { all: footprints, tree } = Footprints::new(bodies.iter(), fields);
    let check = |(n, (body, footprint)): (usize, (&Body, &Footprint))| {
        let (name, index) = (&body.name, body.field);
        let points = || inner[index].0.iter().map(|&point| footprint.placement.apply(point));
        let allowed = spacing.min(footprint.field.bounds().size().max_element() / 2.0);
        // Walls may have moved by the time that a body enters.
        let is_known = body.is_present() || geometry.trajectories.iter().all(Trajectory::is_still);
        let in_wall =
            |&point: &Vec3| !geometry.is_open(point) && geometry.clearance(point, 0.0) < -allowed;
        if let Some(point) = points().filter(|_| is_known).find(in_wall) {
            let wall = match geometry.obstacles.iter().position(|obstacle| obstacle.contains(point))
            {
                Some(obstacle) => format!("inside obstacle.{obstacle}"),
                None => "outside the container".into(),
            };
            let point = geometry.origin + point.as_dvec3();
            let message = format!("the body `{name}` starts partly {wall}, at {point:.4} m");
            return Err(SceneError::new(format!("body.{index}.position"), message));
        }
        for earlier in tree.touching(footprint.bounds).filter(|&other| other < n) {
            let (other, theirs) = (&bodies[earlier], &footprints[earlier]);
            let may_meet = other.trajectory.start == body.trajectory.start
                && !footprint.bounds.intersection(theirs.bounds).is_empty();
            let allowed = spacing.min(0.8 * inner[other.field].1);
            require!(
                !may_meet || points().all(|point| theirs.depth(point) <= allowed),
                "body.{index}.position",
                "the body `{name}` starts inside `{}`",
                other.name
            );
        }
        Ok(())
    };
    let results = bodies.par_iter().zip(&footprints).enumerate().map(check);
    results.find_first(Result::is_err).unwrap_or(Ok(()))
}
