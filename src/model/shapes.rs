//! Where everything in a scene starts.

use std::path::Path;

use glam::{DVec3, UVec3, Vec3};

use super::levels::{self, Profile};
use super::makeup::Inlays;
use super::reader::{Reader, anchor};
use super::trajectory::Trajectory;
use super::{inlays, millimetres};
use crate::geometry::{Bounds, BoxTree, Shape, volume_within};
use crate::scene::units::{Length, exact_vector, vector};
use crate::scene::{self, Scene, SceneError, require};

pub const MAX_BODIES: usize = 20_000;

/// Every shape of a scene where it starts, in the scene's order.
#[derive(Clone)]
pub struct Geometry {
    /// The point of the scene that all of these, and the whole model, are measured from.
    pub origin: DVec3,
    pub container: Shape,
    pub obstacles: Vec<Shape>,
    obstacle_tree: BoxTree,
    /// The container's, then the obstacles'.
    pub trajectories: Vec<Trajectory>,
    /// One that is given as a volume is all that lies below its level.
    pub fills: Vec<Shape>,
    pub bodies: Vec<BodyShape>,
    pub powders: Vec<Shape>,
    pub drains: Vec<Shape>,
    /// The volume of the liquid and the bodies, with what the emitters add.
    pub particle_volume: f64,
    /// The volume inside the container and outside the obstacles.
    pub open_volume: f64,
    /// What the user should know about the meshes, though it does not stop a run.
    pub notes: Vec<String>,
}

#[derive(Clone)]
pub struct BodyShape {
    /// Without its coat.
    pub shape: Shape,
    pub inlays: Inlays,
    /// Where each copy is, relative to the shape.
    pub offsets: Vec<Vec3>,
    pub trajectory: Trajectory,
}

impl Geometry {
    pub fn new(scene: &Scene, folder: &Path) -> Result<Self, SceneError> {
        let origin = anchor(&scene.container.pivoted());
        let mut reader = Reader::new(folder);
        let container = reader.shape(scene.container.pivoted(), "container", origin)?;
        let obstacles =
            reader.shapes(scene.obstacle.iter().map(scene::Wall::pivoted), "obstacle", origin)?;
        for (index, (wall, shape)) in scene.obstacle.iter().zip(&obstacles).enumerate() {
            let [size, room] = [shape, &container].map(|shape| shape.bounds().size().max_element());
            require!(
                size <= 20.0 * room || !matches!(wall.shape, scene::Shape::Mesh(_)),
                "obstacle.{index}.shape",
                "this mesh is {} long and the container only {}",
                millimetres(size),
                millimetres(room)
            );
        }
        let trajectory = |((_, wall), shape): ((_, &scene::Wall), &Shape)| {
            Trajectory::new(wall.drive(), shape.placement.position, origin)
        };
        let shapes = [&container].into_iter().chain(&obstacles);
        let trajectories = scene.walls().zip(shapes).map(trajectory).collect();
        let drains = reader.shapes(scene.drain.iter().map(scene::Part::placed), "drain", origin)?;
        let powders =
            reader.shapes(scene.powder.iter().map(scene::Powder::placed), "powder", origin)?;
        let mut bodies: Vec<BodyShape> = Vec::new();
        for (index, body) in scene.body.iter().enumerate() {
            let (shape, inlays) = inlays::read(&mut reader, scene, index, origin)?;
            let [size, room] =
                [&shape, &container].map(|shape| shape.bounds().size().max_element());
            require!(
                size <= 1.05 * room,
                "body.{index}.shape",
                "this body is {} long and the container only {}",
                millimetres(size),
                millimetres(room)
            );
            let (count, pitch) = body.copies.as_ref().map_or((UVec3::ONE, Vec3::ZERO), |copies| {
                (UVec3::from(copies.count.map(u32::from)), vector(copies.pitch))
            });
            let copies = count.as_usizevec3().element_product();
            let total = copies + bodies.iter().map(|body| body.offsets.len()).sum::<usize>();
            require!(copies > 0, "body.{index}.copies.count", "each count must be at least 1");
            require!(
                total <= MAX_BODIES,
                "body.{index}",
                "this makes {total} bodies and the limit is {MAX_BODIES}"
            );
            let offset = |n: u32| {
                let at = UVec3::new(n % count.x, n / count.x % count.y, n / count.x / count.y);
                (at.as_vec3() - (count - 1).as_vec3() / 2.0) * pitch
            };
            let trajectory = Trajectory::new(body.drive(), shape.placement.position, origin);
            bodies.push(BodyShape {
                shape,
                inlays,
                trajectory,
                offsets: (0..copies as u32).map(offset).collect(),
            });
        }
        let mut geometry = Self {
            origin,
            container,
            obstacle_tree: BoxTree::new(obstacles.iter().map(Shape::bounds)),
            obstacles,
            trajectories,
            fills: Vec::new(),
            bodies,
            powders,
            drains,
            particle_volume: 0.0,
            open_volume: 0.0,
            notes: Vec::new(),
        };
        for (index, fill) in scene.fill.iter().enumerate() {
            let shape = match fill.placed() {
                Some(placed) => reader.shape(placed, &format!("fill.{index}"), origin)?,
                None => {
                    geometry.profile(scene).estimate(index, fill.volume.unwrap_or_default().0)?
                }
            };
            geometry.fills.push(shape);
        }
        geometry.notes = reader.notes;
        geometry.open_volume = volume_within(geometry.container.bounds(), |p| geometry.is_open(p));
        let poured: f64 = scene
            .emitter
            .iter()
            .map(|emitter| emitter.volume_by(scene.simulation.duration.0))
            .sum();
        let grains =
            scene.powder.iter().map(|it| it.mass.0 / scene.materials[&it.material].density.0);
        let starting = geometry.starting_volume() + grains.sum::<f64>().max(0.0);
        geometry.particle_volume = (starting + poured).min(geometry.open_volume).max(starting);
        require!(
            geometry.particle_volume > 0.0,
            "container",
            "there is nothing in the container; it needs a [[fill]], a [[body]], a [[powder]] or an [[emitter]] inside it"
        );
        Ok(geometry)
    }

    /// The container, then the obstacles.
    pub fn walls(&self) -> impl Iterator<Item = (&Shape, &Trajectory)> {
        [&self.container].into_iter().chain(&self.obstacles).zip(&self.trajectories)
    }

    /// The profile of the space that the walls, the bodies and the fills so far leave for more
    /// liquid.
    fn profile(&self, scene: &Scene) -> Profile {
        let present = self.bodies.iter().filter(|body| body.trajectory.start == 0.0);
        let mut copies: Vec<(&Shape, Vec3, Bounds)> = Vec::new();
        for BodyShape { shape, offsets, .. } in present {
            let bounds = shape.bounds();
            copies.extend(offsets.iter().map(|&offset| (shape, offset, bounds.moved(offset))));
        }
        let tree = BoxTree::new(copies.iter().map(|copy| copy.2));
        let is_in_body = |point: Vec3| {
            let mut near = tree.near(point, 0.0).map(|index| copies[index]);
            near.any(|(shape, offset, _)| shape.contains(point - offset))
        };
        let up = -vector(scene.simulation.gravity).normalize();
        Profile::new(self.container.bounds(), up, |point| {
            self.is_open(point)
                && !self.fills.iter().any(|fill| fill.contains(point))
                && !is_in_body(point)
        })
    }

    /// Moves the level of each fill that is given as a volume, until `measure` finds that much
    /// more liquid with it than without.
    pub fn with_exact_levels(
        &self,
        scene: &Scene,
        measure: impl Fn(&Self) -> Result<f64, SceneError>,
    ) -> Result<Self, SceneError> {
        let mut exact = Self { fills: Vec::new(), ..self.clone() };
        for (fill, shape) in scene.fill.iter().zip(&self.fills) {
            let Some(volume) = fill.volume else {
                exact.fills.push(shape.clone());
                continue;
            };
            let before = measure(&exact)?;
            let added = |shape: &Shape| {
                let mut trial = exact.clone();
                trial.fills.push(shape.clone());
                Ok(measure(&trial)? - before)
            };
            let particle = scene.simulation.spacing.0.powi(3);
            let shape = levels::refine(&exact.profile(scene), volume.0, particle, added)?;
            exact.fills.push(shape);
        }
        Ok(exact)
    }

    /// A point of the scene, measured from the origin.
    pub fn local(&self, point: [Length; 3]) -> Vec3 {
        (exact_vector(point) - self.origin).as_vec3()
    }

    pub fn is_open(&self, point: Vec3) -> bool {
        self.container.contains(point)
            && !self
                .obstacle_tree
                .near(point, 0.0)
                .any(|index| self.obstacles[index].contains(point))
    }

    /// The distance to the nearest wall, up to `limit`. It is negative in a wall.
    pub fn clearance(&self, point: Vec3, limit: f32) -> f32 {
        let near = self.obstacle_tree.near(point, limit);
        let obstacles = near.map(|index| self.obstacles[index].distance(point));
        obstacles.fold(limit.min(-self.container.distance(point)), f32::min)
    }

    /// The part of a fill's bounding box that is in the container's.
    pub fn fill_bounds(&self, index: usize) -> Bounds {
        self.fills[index].bounds().intersection(self.container.bounds())
    }

    fn starting_volume(&self) -> f64 {
        let is_filled = |fills: &[Shape], point| fills.iter().any(|fill| fill.contains(point));
        let liquid = self.fills.iter().enumerate().map(|(index, fill)| {
            volume_within(self.fill_bounds(index), |point| {
                fill.contains(point)
                    && self.is_open(point)
                    && !is_filled(&self.fills[..index], point)
            })
        });
        // The fills have counted the sunk part of each body. Copies are taken to be like the first.
        let dry = self.bodies.iter().map(|BodyShape { shape, offsets, trajectory, .. }| {
            let is_dry = |point| {
                shape.contains(point)
                    && (trajectory.start > 0.0 || !is_filled(&self.fills, point + offsets[0]))
            };
            volume_within(shape.bounds(), is_dry) * offsets.len() as f64
        });
        liquid.chain(dry).sum()
    }
}
