// How walls move, which are near a point, and what they occlude.
#pragma once

#include "core/particles.cuh"
#include "geometry/shapes.cuh"
#include "geometry/trajectory.cuh"

// In a corner, each pass takes a particle only some of the way out.
constexpr u32 LIFTING_PASSES = 8;

EXPORT Kinematics wall_kinematics(const Walls& walls, u32 w, f64 time) {
    return follow_trajectory(walls.trajectories[w], walls.waypoints, time);
}

INLINE void pose_wall(Walls& walls, u32 w, f64 time) {
    const Kinematics now = wall_kinematics(walls, w, time);
    Wall& wall = walls.all[w];
    wall.rotation = now.rotation;
    wall.position = now.position;
    wall.velocity = now.velocity;
    wall.acceleration = now.acceleration;
    wall.angular_velocity = now.angular_velocity;
}

INLINE void pose_walls(Walls& walls, f64 time) {
    for (u32 n = 0; n < walls.moving.size(); n++) pose_wall(walls, walls.moving[n], time);
}

struct EachWall : Domain<Walls> {
    INLINE static u32 count(const Walls& walls) { return walls.count; }
    INLINE static u32 capacity(const Walls& walls) { return walls.count; }
};

STAGE(Once) pose_walls_now(u32, const Clock& clock, Walls& walls) { pose_walls(walls, clock.time); }

INLINE Vec3 wall_velocity(const Wall& wall, Vec3 point) {
    return wall.velocity + cross(wall.angular_velocity, point - wall.position);
}

INLINE Vec3 wall_acceleration(const Wall& wall, Vec3 point) {
    const Vec3 centripetal =
        cross(wall.angular_velocity, cross(wall.angular_velocity, point - wall.position));
    return wall.acceleration + centripetal;
}

// The indices of the walls that may be within some reach of a point, in rising order. The container
// is always the first.
struct NearbyWalls {
    // It is null if they are all the walls.
    const u32* members = nullptr;
    u32 count;

    INLINE NearbyWalls(const Walls& walls, Vec3 point, f32 reach) : count(walls.count) {
        const WallIndex& index = walls.index;
        if (!(reach < index.reach)) return;
        u32 cell = 0;
        UNROLLED for (u32 axis = 3; axis-- > 0;) {
            const f32 along = (point[axis] - index.corner[axis]) / index.cell[axis];
            cell = cell * index.counts[axis] +
                   (along > 0 ? u32(min(along, f32(index.counts[axis] - 1))) : 0);
        }
        members = &index.members[index.starts[cell]];
        count = index.starts[cell + 1] - index.starts[cell];
    }

    INLINE u32 operator[](u32 n) const { return members ? members[n] : n; }
};

// Whether a wall may be within some reach of a point, by its bounding sphere. The container, which
// surrounds the point, always may.
INLINE bool may_be_within(const Walls& walls, u32 w, Vec3 point, f32 reach) {
    return w == 0 || length(point - walls.all[w].position) - walls.all[w].radius <= reach;
}

// Moves a point until it is at least `gap` from each wall in turn.
INLINE Vec3 clear_of_walls(const Walls& walls, Vec3 point, f32 gap) {
    const NearbyWalls near(walls, point, gap);
    for (u32 n = 0; n < near.count; n++) {
        const Face face = wall_face(walls, walls.all[near[n]], point);
        point += face.normal * positive_part(gap - face.distance);
    }
    return point;
}

// Fills follow a mesh's triangles, but the kernels have its baked grid, which rounds its edges. So
// a particle may start a little way into a wall.
STAGE(EachParticle) lift_out_of_walls(u32 i, const Walls& walls, Particles& particles) {
    Vec3 position = position_of(particles, i);
    for (u32 pass = 0; pass < LIFTING_PASSES; pass++) {
        const Vec3 lifted = clear_of_walls(walls, position, walls.min_trace_step);
        if (length(lifted - position) == 0) break;
        position = lifted;
    }
    particles.position[i] = extend(position, particles.position[i].w);
}

// The distance to the nearest wall that can stand between two points, up to `limit`.
INLINE f32 clearance(const Walls& walls, Vec3 point, f32 limit) {
    const NearbyWalls near(walls, point, limit);
    for (u32 n = walls.first_occluder; n < near.count; n++) {
        if (may_be_within(walls, near[n], point, limit))
            limit = min(limit, wall_distance(walls, walls.all[near[n]], point));
    }
    return limit;
}

// Whether a wall stands between two points, by sphere tracing. Each may have a known clearance.
INLINE bool is_occluded(const Walls& walls, Vec3 from, Vec3 to, f32 clear_from = 0,
                        f32 clear_to = 0) {
    const f32 span = length(to - from);
    for (f32 along = max(clear_from, 0.0f); along < span - max(clear_to, 0.0f);) {
        const f32 free = clearance(walls, from + (to - from) * (along / span), span);
        if (free < 0) return true;
        along += max(free, walls.min_trace_step);
    }
    return false;
}
