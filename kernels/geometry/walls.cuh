// How walls move, and what they occlude.
#pragma once

#include "core/stage.cuh"
#include "geometry/shapes.cuh"
#include "geometry/trajectory.cuh"

EXPORT Kinematics wall_kinematics(const Walls& walls, u32 w, f64 time) {
    return follow_trajectory(walls.trajectories[w], walls.waypoints, time);
}

INLINE void pose_walls(Walls& walls, f64 time) {
    for (u32 w = 0; w < walls.trajectories.size(); w++) {
        const Kinematics now = wall_kinematics(walls, w, time);
        Wall& wall = walls.all[w];
        wall.rotation = now.rotation;
        wall.position = now.position;
        wall.velocity = now.velocity;
        wall.acceleration = now.acceleration;
        wall.angular_velocity = now.angular_velocity;
    }
}

STAGE(Once) pose_walls_now(u32, const Clock& clock, Walls& walls) { pose_walls(walls, clock.time); }

INLINE Vec3 wall_velocity(const Wall& wall, Vec3 point) {
    return wall.velocity + cross(wall.angular_velocity, point - wall.position);
}

INLINE Vec3 wall_acceleration(const Wall& wall, Vec3 point) {
    const Vec3 centripetal =
        cross(wall.angular_velocity, cross(wall.angular_velocity, point - wall.position));
    return wall.acceleration + centripetal;
}

// The distance to the nearest wall that can stand between two points, up to `limit`.
INLINE f32 clearance(const Walls& walls, Vec3 point, f32 limit) {
    for (u32 w = walls.first_occluder; w < walls.count; w++) {
        const Wall& wall = walls.all[w];
        if (w > 0 && length(point - wall.position) - wall.radius > limit) continue;
        limit = min(limit, wall_distance(walls, wall, point));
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
