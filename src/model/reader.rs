//! Turns a scene's shapes into geometry, and reads their meshes.

use std::collections::HashMap;
use std::f32::consts::FRAC_PI_2;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::{DQuat, DVec3, Quat, Vec3};

use super::trajectory::euler_rotation;
use crate::geometry::{Form, Mesh, MeshFormat, Placement, Shape, read_mesh};
use crate::scene::units::{Length, exact_vector};
use crate::scene::{self, Axis, MeshFile, Origin, Placed, SceneError, require};

/// A frame is far off if it is this many times as far from the origin as its parts are.
const FAR_FRAME: f64 = 16.0;
const MAX_SHAPES: usize = 25_000;
pub const MAX_NESTING: usize = 8;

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
pub fn anchor(placed: &Placed) -> DVec3 {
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
    pub notes: Vec<String>,
}

impl<'folder> Reader<'folder> {
    /// Mesh files are found relative to `folder`.
    pub fn new(folder: &'folder Path) -> Self {
        Self { folder, meshes: HashMap::new(), shape_count: 0, notes: Vec::new() }
    }

    pub fn shapes<'a>(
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
