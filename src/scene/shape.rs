//! The keys of a scene file that give a shape.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::placing::{MeshFile, Scale};
use super::units::{Angle, Length};

#[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields, rename_all = "lowercase")]
pub enum Shape {
    Sphere {
        radius: Length,
    },
    Box {
        size: [Length; 3],
    },
    /// Along z.
    Cylinder {
        radius: Length,
        height: Length,
    },
    /// `height` is from tip to tip.
    Capsule {
        radius: Length,
        height: Length,
    },
    /// About z.
    Torus {
        major_radius: Length,
        minor_radius: Length,
    },
    /// It may have holes, overlapping parts, and faces wound either way.
    Mesh(MeshFile),
    Union(Vec<Part>),
    Intersection(Vec<Part>),
    /// The first part less the others.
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
            pub shape: Shape,
            /// Where the shape's centre is.
            #[serde(default)]
            pub position: [Length; 3],
            /// Turns about x, then y, then z.
            #[serde(default)]
            pub rotate_deg: [Angle; 3],
            /// Enlarges it about its centre.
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
    /// An operand of a union, an intersection or a difference; also a drain, and an opening in a coat.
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
