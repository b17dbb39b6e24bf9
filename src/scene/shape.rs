//! The keys of a scene file that give a shape.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::placing::{MeshFile, Scale};
use super::units::{Angle, Length};

/// A shape is a table with exactly one of these keys, as in `shape.sphere = { radius = "5 mm" }`.
/// The axes named here are the shape's own, before `rotate_deg` is applied. Shapes may be nested up
/// to eight deep.
#[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields, rename_all = "lowercase")]
pub enum Shape {
    /// The shape is a sphere of this radius.
    Sphere {
        /// The radius of the sphere.
        radius: Length,
    },
    /// The shape is a rectangular box, and `size` gives the full lengths of its sides along x, y
    /// and z.
    Box {
        /// The full lengths of the box's sides along x, y and z.
        size: [Length; 3],
    },
    /// The shape is a cylinder with flat ends, whose axis lies along z.
    Cylinder {
        /// The radius of the cylinder.
        radius: Length,
        /// The full length of the cylinder along its axis.
        height: Length,
    },
    /// The shape is a cylinder with hemispherical ends, whose axis lies along z. Its `height` is
    /// measured from tip to tip, and so must be at least twice its `radius`.
    Capsule {
        /// The radius of the capsule's cylinder and of its ends.
        radius: Length,
        /// The length of the capsule from tip to tip, which must be at least twice its radius.
        height: Length,
    },
    /// The shape is a ring round the z axis. `major_radius` is the distance from the axis to the
    /// middle of the tube, and `minor_radius` is the radius of the tube.
    Torus {
        /// The distance from the ring's axis to the middle of its tube.
        major_radius: Length,
        /// The radius of the ring's tube.
        minor_radius: Length,
    },
    /// The shape is the solid that a triangle mesh encloses. The mesh may have holes, overlapping
    /// parts, and faces that are wound either way.
    Mesh(MeshFile),
    /// The shape is all the space that lies inside at least one of the parts.
    Union(Vec<Part>),
    /// The shape is the space that lies inside all of the parts.
    Intersection(Vec<Part>),
    /// The shape is the first part, with all of the other parts cut away from it.
    Difference(Vec<Part>),
}

/// Declares a table that starts with a shape, its position and its rotation. Serde's `flatten`
/// would do, but it loses the positions of errors.
macro_rules! shaped {
    ($(#[$doc:meta])* $name:ident { $($fields:tt)* }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
        #[serde(deny_unknown_fields)]
        pub struct $name {
            /// The geometric shape, which is a simple solid, a mesh, or a combination of other
            /// shapes.
            pub shape: Shape,
            /// The position of the shape's centre. For a union, an intersection or a difference, it
            /// is the point from which the parts are placed.
            #[serde(default)]
            pub position: [Length; 3],
            /// The angles in degrees by which the shape is rotated about its `position`: first
            /// about the x axis, then about y, then about z. The axes do not turn with the shape.
            #[serde(default)]
            pub rotate_deg: [Angle; 3],
            /// The factor by which the shape is resized about its `position`, or one factor for
            /// each of its own axes.
            #[serde(default)]
            pub scale: Scale,
            $($fields)*
        }

        impl $name {
            pub fn placed(&self) -> Placed<'_> {
                Placed { shape: &self.shape, position: self.position, rotate_deg: self.rotate_deg, scale: self.scale, is_pivot: false }
            }
        }
    };
}
pub(super) use shaped;

/// The keys that every table with a shape has.
#[derive(Clone, Copy)]
pub struct Placed<'scene> {
    pub shape: &'scene Shape,
    pub position: [Length; 3],
    pub rotate_deg: [Angle; 3],
    pub scale: Scale,
    /// Whether the shape turns about `position`.
    pub is_pivot: bool,
}

shaped! {
    /// A part is a shape with a position, an orientation and a scale. In a union, an intersection
    /// or a difference, it is placed relative to the combined shape. Drains and the openings in a
    /// coat have the same keys: a drain is placed in the scene's coordinates, and an opening
    /// relative to its body's centre.
    Part {}
}

impl Shape {
    /// With those of its parts.
    pub fn meshes(&mut self) -> Vec<&mut MeshFile> {
        match self {
            Self::Mesh(mesh) => vec![mesh],
            Self::Union(parts) | Self::Intersection(parts) | Self::Difference(parts) => {
                parts.iter_mut().flat_map(|part| part.shape.meshes()).collect()
            }
            _ => Vec::new(),
        }
    }
}
