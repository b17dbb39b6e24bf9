//! Turns a scene's shapes into geometry, and reads their meshes.

use std::collections::HashMap;
use std::f32::consts::FRAC_PI_2;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::{DQuat, DVec3, Quat, UVec3, Vec3};

use super::levels::{self, Profile};
use super::makeup::Inlays;
use super::trajectory::{Trajectory, euler_rotation};
use super::{inlays, millimetres};
use crate::geometry::{Bounds, Form, Mesh, MeshFormat, Placement, Shape, read_mesh, volume_within};
use crate::scene::units::{Length, exact_vector, vector};
use crate::scene::{self, Axis, MeshFile, Origin, Placed, Scene, SceneError, require};

pub const MAX_BODIES: usize = 20_000;
/// A frame is far off if it is this many times as far from the origin as its parts are.
const FAR_FRAME: f64 = 16.0;
const MAX_SHAPES: usize = 25_000;
pub const MAX_NESTING: usize = 8;

/// Every shape of a scene where it starts, in the scene's order.
#[derive(Clone)]
pub struct Geometry {
    /// The point of the scene that all of these, and the whole model, are measured from.
    pub origin: DVec3,
    pub container: Shape,
    pub obstacles: Vec<Shape>,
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
        let mut reader =
            Reader { folder, meshes: HashMap::new(), shape_count: 0, notes: Vec::new() };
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

    /// Of the room that the walls, the bodies and the fills so far leave for more liquid.
    fn profile(&self, scene: &Scene) -> Profile {
        let present = self.bodies.iter().filter(|body| body.trajectory.start == 0.0);
        let bodies: Vec<_> = present.map(|body| (body, body.shape.bounds())).collect();
        let is_in_body = |point: Vec3| {
            bodies.iter().any(|(body, bounds)| {
                let mut own = body.offsets.iter().map(|&offset| point - offset);
                own.any(|at| bounds.distance_squared(at) == 0.0 && body.shape.contains(at))
            })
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
            && !self.obstacles.iter().any(|obstacle| obstacle.contains(point))
    }

    /// The distance to the nearest wall; negative in one.
    pub fn clearance(&self, point: Vec3) -> f32 {
        let obstacles = self.obstacles.iter().map(|obstacle| obstacle.distance(point));
        obstacles.fold(-self.container.distance(point), f32::min)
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

fn rotation(placed: &Placed) -> DQuat {
    euler_rotation(exact_vector(placed.rotate_deg).map(f64::to_radians))
}

/// In a shape's own frame, the centre of its first primitive.
fn inner_anchor(shape: &scene::Shape) -> DVec3 {
    use scene::Shape::{Difference, Intersection, Union};
    let (Union(parts) | Intersection(parts) | Difference(parts)) = shape else {
        return DVec3::ZERO;
    };
    parts.first().map_or(DVec3::ZERO, |first| anchor(&first.placed()))
}

/// The same point, in the frame that the shape is given in.
fn anchor(placed: &Placed) -> DVec3 {
    let (factor, stretch) = split_scale(placed);
    exact_vector(placed.position)
        + rotation(placed) * (inner_anchor(placed.shape) * stretch.unwrap_or(DVec3::ONE)) * factor
}

/// An even scale is part of a shape's placement. One by axis changes its form.
fn split_scale(placed: &Placed) -> (f64, Option<DVec3>) {
    placed.scale.uniform().map_or((1.0, Some(placed.scale.0)), |factor| (factor, None))
}

pub struct Reader<'a> {
    folder: &'a Path,
    meshes: HashMap<PathBuf, Arc<Mesh>>,
    shape_count: usize,
    notes: Vec<String>,
}

impl Reader<'_> {
    fn shapes<'a>(
        &mut self,
        all: impl Iterator<Item = Placed<'a>>,
        key: &str,
        origin: DVec3,
    ) -> Result<Vec<Shape>, SceneError> {
        all.enumerate()
            .map(|(index, placed)| self.shape(placed, &format!("{key}.{index}"), origin))
            .collect()
    }

    /// Its position is measured from `origin`, a point of the frame that it is given in.
    pub fn shape(&mut self, placed: Placed, key: &str, origin: DVec3) -> Result<Shape, SceneError> {
        let is_in_range =
            placed.scale.0.to_array().iter().all(|factor| (1e-6..1e6).contains(factor));
        require!(is_in_range, "{key}.scale", "it must be from 1e-6 to 1e6");
        let depth = key.matches("shape").count();
        require!(depth <= MAX_NESTING, "{key}", "shapes nest more than {MAX_NESTING} deep here");
        self.shape_count += 1;
        require!(
            self.shape_count <= MAX_SHAPES,
            "{key}",
            "a scene may have {MAX_SHAPES} shapes, and this is one more"
        );
        // Where a shape's frame is far off and its parts come back near, 32 bits would lose the
        // difference. The frame then moves to the parts, unless the shape spins about it.
        let (own, moved) = (exact_vector(placed.position) - origin, anchor(&placed) - origin);
        let is_moved = own.length() > FAR_FRAME * moved.length() && !placed.is_pivot;
        let (position, inner_origin) =
            if is_moved { (moved, inner_anchor(placed.shape)) } else { (own, DVec3::ZERO) };
        let (factor, stretch) = split_scale(&placed);
        let placement = Placement {
            position: position.as_vec3(),
            rotation: rotation(&placed).as_quat(),
            scale: factor as f32,
        };
        let mut form = self.form(placed.shape, &format!("{key}.shape"), inner_origin)?;
        if let Some(factors) = stretch {
            form = form.stretched(factors.as_vec3()).map_err(|error| {
                SceneError::new(
                    format!("{key}.scale"),
                    format!("the shape cannot be scaled so: {error}"),
                )
            })?;
        }
        let shape = Shape { form, placement };
        require!(
            !shape.bounds().is_empty(),
            "{key}.shape",
            "this shape is empty, or too small for its distance from the origin"
        );
        Ok(shape)
    }

    fn form(&mut self, shape: &scene::Shape, key: &str, origin: DVec3) -> Result<Form, SceneError> {
        let size = |length: Length, name: &str| {
            require!(length.0 > 0.0, "{key}.{name}", "it must be more than zero");
            Ok(length.f32())
        };
        let mut parts = |parts: &[scene::Part], name: &str| {
            require!(!parts.is_empty(), "{key}.{name}", "it needs at least one shape");
            self.shapes(parts.iter().map(scene::Part::placed), &format!("{key}.{name}"), origin)
        };
        Ok(match *shape {
            scene::Shape::Sphere { radius } => {
                Form::Sphere { radius: size(radius, "sphere.radius")? }
            }
            scene::Shape::Box { size: [x, y, z] } => Form::Box {
                half: Vec3::new(size(x, "box.size")?, size(y, "box.size")?, size(z, "box.size")?)
                    / 2.0,
            },
            scene::Shape::Cylinder { radius, height } => Form::Cylinder {
                radius: size(radius, "cylinder.radius")?,
                half_height: size(height, "cylinder.height")? / 2.0,
            },
            scene::Shape::Capsule { radius, height } => {
                let radius = size(radius, "capsule.radius")?;
                let half_length = height.f32() / 2.0 - radius;
                require!(
                    half_length >= 0.0,
                    "{key}.capsule.height",
                    "it is from tip to tip, so at least twice the radius"
                );
                Form::Capsule { radius, half_length }
            }
            scene::Shape::Torus { major_radius, minor_radius } => Form::Torus {
                major_radius: size(major_radius, "torus.major_radius")?,
                minor_radius: size(minor_radius, "torus.minor_radius")?,
            },
            scene::Shape::Union(ref list) => Form::Union(parts(list, "union")?),
            scene::Shape::Intersection(ref list) => {
                Form::Intersection(parts(list, "intersection")?)
            }
            scene::Shape::Difference(ref list) => Form::difference(parts(list, "difference")?),
            scene::Shape::Mesh(ref file) => {
                Form::Union(vec![self.mesh(file, &format!("{key}.mesh"))?])
            }
        })
    }

    fn mesh(&mut self, file: &MeshFile, key: &str) -> Result<Shape, SceneError> {
        let path = self.folder.join(&file.file);
        if !self.meshes.contains_key(&path) {
            let mesh = read_mesh(&path).map_err(|error| {
                SceneError::new(
                    format!("{key}.file"),
                    format!("cannot read the mesh {}: {error:#}", path.display()),
                )
            })?;
            if mesh.boundary_edges > 0 {
                self.notes.push(format!(
                    "the mesh {} is open along {} edges; its holes are bridged, so check its volume",
                    path.display(),
                    mesh.boundary_edges
                ));
            }
            self.meshes.insert(path.clone(), Arc::new(mesh));
        }
        let mesh = self.meshes[&path].clone();
        let scale = match (file.size, &file.unit) {
            (Some(size), None) => size.f32(),
            (None, Some(unit)) => {
                let unit = Length::DIMENSION
                    .unit(unit)
                    .map_err(|e| SceneError::new(format!("{key}.unit"), e))?;
                mesh.file_size * unit as f32
            }
            (None, None) if let Some(unit) = mesh.file_unit => mesh.file_size * unit as f32,
            _ => {
                return Err(SceneError::new(
                    key,
                    "give either `size`, its longest side, or `unit`, the file's",
                ));
            }
        };
        require!(scale > 0.0, "{key}.size", "it must be more than zero");
        let usual_up = if MeshFormat::of(&path).is_ok_and(|format| format == MeshFormat::Gltf) {
            Axis::Y
        } else {
            Axis::Z
        };
        let rotation = match file.up.unwrap_or(usual_up) {
            Axis::X => Quat::from_rotation_y(-FRAC_PI_2),
            Axis::Y => Quat::from_rotation_x(FRAC_PI_2),
            Axis::Z => Quat::IDENTITY,
        };
        let position = match file.origin {
            Origin::Centre => Vec3::ZERO,
            Origin::File => rotation * mesh.file_centre.as_vec3() * (scale / mesh.file_size),
        };
        Ok(Shape { form: Form::Mesh(mesh), placement: Placement { position, rotation, scale } })
    }
}
