//! Shapes, meshes, and the lattices that fill them. Nothing here knows of scenes or solvers.

mod bounds;
mod box_tree;
mod caps;
mod duplicates;
mod edges;
mod field;
mod flush;
mod lattice;
mod mesh;
mod mesh_file;
mod narrow_band;
mod shape;
mod stretch;
mod surface;
mod triangle_tree;
mod winding;

pub use bounds::Bounds;
pub use box_tree::BoxTree;
pub use field::{DistanceField, MARGIN, Moments, SurfaceSite};
pub use lattice::{Lattice, spread_points, volume_within};
pub use mesh::Mesh;
pub use mesh_file::{MeshFormat, read_mesh};
pub(crate) use narrow_band::NarrowBand;
pub use shape::{Form, Placement, Shape};
pub use surface::Surface;
