//! The shape tree: primitives and meshes, joined by constructive solid geometry.

use std::sync::Arc;

use glam::{Quat, Vec2, Vec3, Vec3Swizzles, vec2, vec3};

use super::{Bounds, Mesh};

/// A scaling, then a rotation, then a move.
#[derive(Clone, Copy, Debug)]
pub struct Placement {
    pub position: Vec3,
    pub rotation: Quat,
    pub scale: f32,
}

impl Placement {
    pub const IDENTITY: Self = Self { position: Vec3::ZERO, rotation: Quat::IDENTITY, scale: 1.0 };

    pub fn apply(self, point: Vec3) -> Vec3 {
        self.position + self.rotation * point * self.scale
    }

    pub fn undo(self, point: Vec3) -> Vec3 {
        self.rotation.conjugate() * (point - self.position) / self.scale
    }

    pub fn inverse(self) -> Self {
        Self {
            position: self.undo(Vec3::ZERO),
            rotation: self.rotation.conjugate(),
            scale: self.scale.recip(),
        }
    }

    /// `inner`, then this.
    pub fn of(self, inner: Self) -> Self {
        Self {
            position: self.apply(inner.position),
            rotation: self.rotation * inner.rotation,
            scale: self.scale * inner.scale,
        }
    }
}

/// A solid about the origin. Round ones have their axis along z.
#[derive(Clone)]
pub enum Form {
    Sphere {
        radius: f32,
    },
    Box {
        half: Vec3,
    },
    Cylinder {
        radius: f32,
        half_height: f32,
    },
    /// `half_length` is that of the straight part.
    Capsule {
        radius: f32,
        half_length: f32,
    },
    Torus {
        major_radius: f32,
        minor_radius: f32,
    },
    Mesh(Arc<Mesh>),
    Union(Vec<Shape>),
    Intersection(Vec<Shape>),
    /// The first less all the others.
    Difference(Vec<Shape>),
}

#[derive(Clone)]
pub struct Shape {
    pub form: Form,
    pub placement: Placement,
}

impl Form {
    /// Negative inside. Exact for primitives and meshes, and a lower bound for what joins them.
    pub fn distance(&self, point: Vec3) -> f32 {
        self.measure(point, Mesh::distance)
    }

    pub fn contains(&self, point: Vec3) -> bool {
        self.measure(point, |mesh, point| if mesh.contains(point) { -1.0 } else { 1.0 }) < 0.0
    }

    fn measure(&self, point: Vec3, to_mesh: fn(&Mesh, Vec3) -> f32) -> f32 {
        let to = |shape: &Shape| {
            shape.form.measure(shape.placement.undo(point), to_mesh) * shape.placement.scale
        };
        match self {
            Self::Sphere { radius } => point.length() - radius,
            Self::Box { half } => {
                let beyond = point.abs() - *half;
                beyond.max(Vec3::ZERO).length() + beyond.max_element().min(0.0)
            }
            Self::Cylinder { radius, half_height } => {
                let beyond = vec2(point.xy().length() - radius, point.z.abs() - half_height);
                beyond.max(Vec2::ZERO).length() + beyond.max_element().min(0.0)
            }
            Self::Capsule { radius, half_length } => {
                point.with_z((point.z.abs() - half_length).max(0.0)).length() - radius
            }
            Self::Torus { major_radius, minor_radius } => {
                vec2(point.xy().length() - major_radius, point.z).length() - minor_radius
            }
            Self::Mesh(mesh) => to_mesh(mesh, point),
            Self::Union(parts) => parts.iter().map(to).fold(f32::INFINITY, f32::min),
            Self::Intersection(parts) => parts.iter().map(to).fold(f32::NEG_INFINITY, f32::max),
            Self::Difference(parts) => {
                parts[1..].iter().map(|part| -to(part)).fold(to(&parts[0]), f32::max)
            }
        }
    }

    pub fn bounds(&self, placement: Placement) -> Bounds {
        let of = |shape: &Shape| shape.form.bounds(placement.of(shape.placement));
        let axis = placement.rotation * Vec3::Z;
        let disc = (Vec3::ONE - axis * axis).max(Vec3::ZERO).map(f32::sqrt);
        let half = match *self {
            Self::Sphere { radius } => Vec3::splat(radius),
            Self::Cylinder { radius, half_height } => disc * radius + axis.abs() * half_height,
            Self::Capsule { radius, half_length } => axis.abs() * half_length + radius,
            Self::Torus { major_radius, minor_radius } => disc * major_radius + minor_radius,
            Self::Box { half } => {
                return Bounds::around(Bounds::centred(half).corners().map(|c| placement.apply(c)));
            }
            Self::Mesh(ref mesh) => {
                return Bounds::around(mesh.corners().map(|corner| placement.apply(corner)));
            }
            Self::Union(ref parts) => {
                return parts.iter().map(of).fold(Bounds::EMPTY, Bounds::union);
            }
            Self::Intersection(ref parts) => {
                return parts.iter().map(of).fold(of(&parts[0]), Bounds::intersection);
            }
            Self::Difference(ref parts) => return of(&parts[0]),
        } * placement.scale;
        Bounds { min: placement.position - half, max: placement.position + half }
    }

    pub fn is_convex(&self) -> bool {
        match self {
            Self::Sphere { .. }
            | Self::Box { .. }
            | Self::Cylinder { .. }
            | Self::Capsule { .. } => true,
            Self::Intersection(parts) => parts.iter().all(|part| part.form.is_convex()),
            Self::Union(parts) => matches!(&parts[..], [only] if only.form.is_convex()),
            _ => false,
        }
    }
}

impl Shape {
    /// The solid inside these triangles, where they are.
    pub(super) fn of_triangles(triangles: Vec<[Vec3; 3]>) -> anyhow::Result<Self> {
        let mesh = Mesh::new(triangles)?;
        let (position, scale) = (mesh.file_centre.as_vec3(), mesh.file_size);
        let placement = Placement { position, scale, ..Placement::IDENTITY };
        Ok(Self { form: Form::Mesh(Arc::new(mesh)), placement })
    }

    pub fn distance(&self, point: Vec3) -> f32 {
        self.form.distance(self.placement.undo(point)) * self.placement.scale
    }

    pub fn contains(&self, point: Vec3) -> bool {
        self.form.contains(self.placement.undo(point))
    }

    pub fn bounds(&self) -> Bounds {
        self.form.bounds(self.placement)
    }

    /// A bound on the speed of its points when it spins about its position.
    pub fn tip_speed(&self, angular_velocity: Vec3) -> f32 {
        let Some(axis) = angular_velocity.try_normalize() else { return 0.0 };
        // The bounding boxes in a few frames about the axis enclose it in a near-round prism.
        let reach = (0..8).map(|turn| {
            let frame = Quat::from_rotation_z(turn as f32 * std::f32::consts::PI / 16.0)
                * Quat::from_rotation_arc(axis, Vec3::Z);
            let rotation = frame * self.placement.rotation;
            let bounds =
                self.form.bounds(Placement { position: Vec3::ZERO, rotation, ..self.placement });
            (bounds.reach() * vec3(1.0, 1.0, 0.0)).max_element()
        });
        angular_velocity.length() * reach.fold(0.0, f32::max) / (std::f32::consts::PI / 32.0).cos()
    }
}
