use glam::{Quat, UVec3, Vec3};

use crate::device::{Buffer, shared};

shared! {
    /// The deepest stack that evaluating a shape may need.
    const SHAPE_STACK: u32 = 8;

    const SPHERE: u32 = 0;
    const BOX: u32 = 1;
    const CYLINDER: u32 = 2;
    const CAPSULE: u32 = 3;
    const TORUS: u32 = 4;
    const MESH: u32 = 5;
    /// Open space is where both of the last two operands are open.
    const CSG_MIN: u32 = 6;
    /// Open space is where either of them is.
    const CSG_MAX: u32 = 7;
    ---
    /// One instruction of a wall's shape, in postfix order: a primitive, or a join of two results.
    struct Node {
        /// From the primitive's frame to the wall's.
        rotation: Quat,
        /// Half extents of a box or a mesh's grid; else the radius, then the half height or the
        /// tube's radius.
        size: Vec3,
        /// Of a mesh's grid.
        cell_size: f32,
        position: Vec3,
        kind: u32,
        /// A mesh's grid points along each axis.
        points: UVec3,
        /// Where its grid starts in `distances`.
        first_point: u32,
        /// 1 where open space is outside the primitive, -1 where it is inside.
        side: f32,
        padding: Vec3,
    }

    /// The container, an obstacle or a drain, where it is now.
    struct Wall {
        rotation: Quat,
        position: Vec3,
        first_node: u32,
        velocity: Vec3,
        node_count: u32,
        angular_velocity: Vec3,
        /// Angular frequency of the oscillation.
        frequency: f32,
        /// The position at time zero.
        home: Vec3,
        /// The radius about `position` that holds the whole shape.
        radius: f32,
        amplitude: Vec3,
        padding: f32,
    }

    struct Walls {
        /// The container, the obstacles, and after those `count` the drains.
        all: Buffer<Wall>,
        nodes: Buffer<Node>,
        /// The signed distance fields of meshes.
        distances: Buffer<f32>,
        count: u32,
        /// The first wall that can stand between two points in the container.
        first_occluder: u32,
        /// The speed of the fastest point of any wall.
        max_speed: f32,
        /// The shortest stride of a ray that looks for a wall.
        min_trace_step: f32,
    }
}
