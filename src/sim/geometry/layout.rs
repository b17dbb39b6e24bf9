use glam::{DVec3, Quat, UVec3, Vec3};

use crate::device::{Buffer, shared};
use crate::sim::core::layout::FixedVec3;

shared! {
    /// The deepest stack that evaluating a shape may need.
    const SHAPE_STACK: u32 = 8;
    /// The index of walls serves searches that reach less than this many spacings.
    const WALL_INDEX_REACH: f32 = 8.1;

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
        /// The side of a cell of a mesh's grid.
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
        /// The radius about `position` that holds the whole shape.
        radius: f32,
        /// The acceleration of `position`.
        acceleration: Vec3,
        /// Zero if `rotation` never changes.
        turns: u32,
    }

    struct Waypoint {
        time: f64,
        /// Turns about x, then y, then z, in radians.
        angles: DVec3,
        position: Vec3,
        padding: f32,
    }

    /// A prescribed motion: a path, with a spin and an oscillation on top of it.
    struct Trajectory {
        /// Undoes the rotation of the path's first point.
        from_start: Quat,
        /// The spin and the oscillation run between these times.
        start: f64,
        stop: f64,
        /// The position at time zero.
        home: Vec3,
        /// Its path, which has no points or at least two.
        first_waypoint: u32,
        /// The angular velocity of the spin, as it starts.
        angular_velocity: Vec3,
        waypoint_count: u32,
        amplitude: Vec3,
        /// Angular frequency of the oscillation.
        frequency: f32,
    }

    /// Where a trajectory has got to.
    struct Kinematics {
        /// From the orientation at time zero.
        rotation: Quat,
        position: Vec3,
        velocity: Vec3,
        acceleration: Vec3,
        angular_velocity: Vec3,
    }

    /// The liquid's load on a wall, over the mass of a particle of solvent. Torques are about the
    /// wall's position.
    struct WallLoad {
        /// The sums of the measurement that is under way.
        force: FixedVec3,
        torque: FixedVec3,
        /// Summed over all measurements, each times the time that it stands for.
        impulse: DVec3,
        angular_impulse: DVec3,
        /// What the wall has done on the liquid.
        work: f64,
        /// The sum of those times.
        duration: f64,
    }

    /// A coarse grid that lists, for each cell, the container, the walls that move, and the still
    /// obstacles within `reach`. It is all zeros in a scene with few obstacles.
    struct WallIndex {
        /// Where each cell's list starts among the members, and where the last ends.
        starts: Buffer<u32>,
        members: Buffer<u32>,
        corner: Vec3,
        cell: Vec3,
        counts: UVec3,
        reach: f32,
    }

    struct Walls {
        index: WallIndex,
        /// The indices of the walls that move. It is empty while a pool settles.
        moving: Buffer<u32>,
        /// The container, the obstacles, and after those `count` the drains.
        all: Buffer<Wall>,
        /// For the container and the obstacles. There are no loads while a pool settles.
        trajectories: Buffer<Trajectory>,
        loads: Buffer<WallLoad>,
        waypoints: Buffer<Waypoint>,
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
        /// The size of one particle's typical share of a load's force, and of its torque.
        force_unit: f32,
        torque_unit: f32,
    }
}
