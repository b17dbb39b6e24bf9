// The virtual coupling through which a hand holds a body (Colgate, Stanley & Brown 1995).
//
// The hand asks for a pose. A spring and a damper pull the body's centre of mass to its place in
// that pose, and another pair turns the body. With x the stretch and v its rate:
//
//     acceleration = mass_ratio·(ω²·x + 2ω·v) - gravity
//
// Gains are per unit of mass and inertia, so they shrink with the body, and they are integrated
// implicitly. `mass_ratio` is 1, or more for a body that is lighter than the liquid that it
// displaces, or so small that the liquid which moves with it has most of the inertia.
#pragma once

#include "materials/solution.cuh"
#include "solids/body.cuh"

INLINE Vec3 clamp_length(Vec3 a, f32 limit) {
    return a * min(limit / max(length(a), 1e-18f), 1.0f);
}

INLINE Vec3 rotation_vector(Quat q) {
    return normalize(q.xyz()) * (2 * atan2f(length(q.xyz()), fabsf(q.w)) * (q.w < 0 ? -1 : 1));
}

// Adds the hand's pull to the changes of velocity that a body is about to take. `response` is the
// time they act for, `force` is the liquid's, and `wet_mass` includes the liquid that moves with
// it.
INLINE void follow_hand(const Settings& settings, const Solution& solution,
                        const HandLimits& limits, f64 time, Body& body, Vec3 force, f32 wet_mass,
                        f32 response) {
    const Hold& hold = body.hold;
    const f32 since = f32(min(time, hold.until) - hold.time);
    const f32 moving = time < hold.until;
    const Quat wanted = compose(
        rotation_about(normalize(hold.angular_velocity), length(hold.angular_velocity) * since),
        hold.orientation);
    const Vec3 rod = rotate(wanted, body.shape.centre - body.grip);
    const Vec3 stretch = lever_to(body, hold.position + hold.velocity * since + rod);
    const Vec3 twist =
        rotation_vector(compose(wanted, extend(-body.orientation.xyz(), body.orientation.w)));

    const f32 volume = volume_of(body), displaced_ratio = solution.solvent_density / body.density;
    const f32 mass_ratio = max(displaced_ratio, wet_mass / body.mass);
    const f32 stiffness = mass_ratio * square(HOLD_RATE);
    const f32 damping = mass_ratio * 2 * HOLD_RATE + stiffness * response;
    const Vec3 velocity = body.velocity + body.delta_v - settings.gravity * response,
               angular_velocity = body.angular_velocity + body.delta_omega;
    const auto pull = [&](Vec3 rate, Vec3 gap, Vec3 wanted_rate) {
        return (gap * stiffness + (wanted_rate * moving - rate) * damping) /
               (1 + damping * response);
    };
    const Vec3 moved = pull(velocity, stretch, hold.velocity + cross(hold.angular_velocity, rod)),
               turned = pull(angular_velocity, twist, hold.angular_velocity);

    // Twice the root-mean-square distance from the centre, which is about that of the furthest
    // point.
    const f32 reach = sqrtf(2 * trace(body.shape.gyration));
    // The pull can always overcome buoyancy, but presses neither the liquid nor a contact harder
    // than it can bear. Force and torque are cut alike, which keeps them in the contacts'
    // proportion.
    const f32 max_pull =
        min(length(force) / body.mass, 2 * displaced_ratio * length(settings.gravity)) +
        limits.max_pressure * min(displaced_ratio / cbrtf(volume), 1 / settings.spacing);
    const f32 pulling =
        response *
        min(max_pull / max(max(length(moved), length(turned) * reach / 2), 1e-18f), 1.0f);
    body.delta_v = clamp_length(velocity + moved * pulling, limits.max_speed) - body.velocity;
    body.delta_omega = clamp_length(angular_velocity + turned * pulling, limits.max_speed / reach) -
                       body.angular_velocity;
}
