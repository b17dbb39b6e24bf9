// How walls move, and what they occlude. With ω the angular velocity and Ω the oscillation's
// angular frequency:
//
//     position = home + amplitude·sin(Ωt)
//     rotation = |ω|t about ω
#pragma once

#include "core/stage.cuh"
#include "geometry/shapes.cuh"

INLINE void pose_wall(Wall& wall, f64 time) {
    constexpr f64 TURN = 6.283185307179586;
    const auto angle = [=](f32 rate) {
        return f32(rate * time - TURN * floor(rate * time / TURN));
    };
    const f32 rate = length(wall.angular_velocity);
    if (rate > 0) wall.rotation = rotation_about(wall.angular_velocity / rate, angle(rate));
    if (wall.frequency > 0) {
        wall.position = wall.home + wall.amplitude * sinf(angle(wall.frequency));
        wall.velocity = wall.amplitude * (wall.frequency * cosf(angle(wall.frequency)));
    }
}

INLINE void pose_walls(Walls& walls, f64 time) {
    for (u32 w = 0; w < walls.count; w++) pose_wall(walls.all[w], time);
}

STAGE(Once) pose_walls_now(u32, const Clock& clock, Walls& walls) { pose_walls(walls, clock.time); }

INLINE Vec3 wall_velocity(const Wall& wall, Vec3 point) {
    return wall.velocity + cross(wall.angular_velocity, point - wall.position);
}

INLINE Vec3 wall_acceleration(const Wall& wall, Vec3 point) {
    const Vec3 shaking = (wall.home - wall.position) * square(wall.frequency);
    const Vec3 centripetal =
        cross(wall.angular_velocity, cross(wall.angular_velocity, point - wall.position));
    return shaking + centripetal;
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
