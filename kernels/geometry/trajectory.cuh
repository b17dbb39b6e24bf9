// Prescribed motion. A path gives a position p and Euler angles (α, β, γ), each linear in time
// between its points. A spin ω and an oscillation of angular frequency Ω have run for the time
// τ = clamp(t, start, stop) - start:
//
//     position = p(t) + amplitude·sin(Ωτ)
//     rotation = R(t)·R(0)⁻¹·(|ω|τ about ω),   R = Rz(γ)·Ry(β)·Rx(α)
#pragma once

#include "layout/geometry.h"

// Less its whole turns, so that 32 bits serve however long something has turned.
INLINE f32 wrap_angle(f64 angle) {
    constexpr f64 TURN = 6.283185307179586;
    return f32(angle - TURN * floor(angle / TURN));
}

INLINE Kinematics follow_path(const Trajectory& trajectory, const Buffer<Waypoint>& waypoints,
                              f64 time) {
    u32 low = trajectory.first_waypoint, high = low + trajectory.waypoint_count - 1;
    while (high - low > 1) {
        const u32 middle = (low + high) / 2;
        (waypoints[middle].time <= time ? low : high) = middle;
    }
    const Waypoint &from = waypoints[low], &to = waypoints[high];
    const f64 share = clamp((time - from.time) / (to.time - from.time), 0.0, 1.0);
    const f64 pace = from.time <= time && time < to.time ? 1 / (to.time - from.time) : 0;
    const Vec3 travel = to.position - from.position;
    const DVec3 turn = to.angles - from.angles, angles = from.angles + turn * share;
    const Vec3 rates = (turn * pace).as<f32>();

    const Quat about_z = rotation_about({0, 0, 1}, wrap_angle(angles.z));
    const Quat about_zy = compose(about_z, rotation_about({0, 1, 0}, wrap_angle(angles.y)));
    const Quat about_zyx = compose(about_zy, rotation_about({1, 0, 0}, wrap_angle(angles.x)));
    const Vec3 angular_velocity =
        Vec3{0, 0, rates.z} + rotate(about_z, {0, rates.y, 0}) + rotate(about_zy, {rates.x, 0, 0});
    return {compose(about_zyx, trajectory.from_start),
            from.position + travel * f32(share),
            travel * f32(pace),
            {},
            angular_velocity};
}

INLINE Kinematics follow_trajectory(const Trajectory& trajectory, const Buffer<Waypoint>& waypoints,
                                    f64 time) {
    const bool has_path = trajectory.waypoint_count > 0;
    Kinematics now = has_path ? follow_path(trajectory, waypoints, time)
                              : Kinematics{{0, 0, 0, 1}, trajectory.home, {}, {}, {}};
    const f64 elapsed = clamp(time, trajectory.start, trajectory.stop) - trajectory.start;
    const bool is_running = trajectory.start <= time && time < trajectory.stop;

    const f32 rate = length(trajectory.angular_velocity);
    if (rate > 0) {
        const Quat spun =
            rotation_about(trajectory.angular_velocity / rate, wrap_angle(rate * elapsed));
        if (is_running) now.angular_velocity += rotate(now.rotation, trajectory.angular_velocity);
        now.rotation = has_path ? compose(now.rotation, spun) : spun;
    }
    if (trajectory.frequency > 0) {
        const f32 phase = wrap_angle(trajectory.frequency * elapsed);
        const Vec3 middle = now.position;
        now.position = middle + trajectory.amplitude * sinf(phase);
        if (is_running) {
            now.velocity += trajectory.amplitude * (trajectory.frequency * cosf(phase));
            now.acceleration = (middle - now.position) * square(trajectory.frequency);
        }
    }
    return now;
}
