// Divides a step of the liquid into the bodies' substeps, and says when contacts are sought.
//
// Contacts are kept from one substep to the next, with their levers and normals fixed and their
// gaps following the bodies. With `pace` a body's speed over its radius, they last for
//
//     life = clamp(MAX_TRAVEL/pace, BRISK_SUBSTEP, MAX_CONTACT_LIFE)
//
// and the shortest life among the bodies ends them all. They are sought where the bodies will be
// halfway through that time. Contacts that lagged behind would feed a rocking body with energy.
// A substep is no longer than that life, nor than CALM_SUBSTEP.
#pragma once

#include "core/clock.cuh"
#include "layout/geometry.h"
#include "solids/body.cuh"

// How far a body moves on the same contacts, over its radius.
constexpr f32 MAX_TRAVEL = 0.04f;
// A gap within this share of a body's radius is always a contact. So the body may stray by as much
// from the course that it had when its contacts were sought.
constexpr f32 CONTACT_MARGIN = 0.01f;
constexpr f32 MAX_CONTACT_LIFE = 0.01f, CALM_SUBSTEP = 2.01e-3f;  // s

struct Substep {
    f64 time;
    f32 length;
    // The times for which gravity and the liquid's load act, as leapfrog staggers them.
    f32 kick, liquid_kick;
    // The parts of its step that lie before and after its start.
    f32 elapsed, rest;

    INLINE bool is_last() const { return length == rest; }
};

INLINE f32 contact_life(f32 pace) {
    return clamp(MAX_TRAVEL / max(pace, 1e-9f), BRISK_SUBSTEP, MAX_CONTACT_LIFE);
}

INLINE f32 longest_substep(f32 pace) { return min(contact_life(pace), CALM_SUBSTEP); }

INLINE bool has_substep_left(const Bodies& bodies, const Clock& clock) {
    return bodies.state->elapsed < clock.time_step;
}

// The rest of the step is divided evenly. `index` is the number of substeps that it has had.
INLINE Substep next_substep(const Bodies& bodies, const Clock& clock, u32 index) {
    const f32 elapsed = bodies.state->elapsed, rest = clock.time_step - elapsed;
    const u32 count =
        min(u32(ceilf(rest / longest_substep(bodies.state->pace))), bodies.substeps - index);
    const f32 length = count > 1 ? rest / count : rest;
    const f32 previous =
        clock.previous_substep > 0 ? clock.previous_substep : min(clock.previous_time_step, length);
    return {clock.time + elapsed,
            length,
            (length + previous) / 2,
            kick_interval(clock) * (length / clock.time_step),
            elapsed,
            rest};
}

INLINE void end_substep(const Substep& substep, Clock& clock, BodyState& state) {
    state.squared_lengths =
        square(substep.length) + (state.elapsed > 0 ? state.squared_lengths : 0);
    state.elapsed = substep.is_last() ? clock.time_step : substep.elapsed + substep.length;
    clock.previous_substep = substep.length;
}

// `speed` is the greatest of its own and of what it touches.
INLINE f32 pace_of(const Settings& settings, const Body& body, f32 speed) {
    const f32 radius = body.shape.radius;
    // Even a body at rest may start to fall.
    const f32 straying =
        max(body.change_of_speed, sqrtf(CONTACT_MARGIN * radius * length(settings.gravity)));
    return max(speed, straying * (MAX_TRAVEL / CONTACT_MARGIN)) / radius;
}

INLINE void note_change_of_speed(Body& body, Vec3 delta_v, Vec3 delta_omega) {
    body.change_of_speed += length(delta_v) + length(delta_omega) * body.shape.radius;
}

// The times that matter to contacts which are sought at the start of a substep.
struct Horizon {
    f32 life;
    // How far ahead they are sought, of the bodies and of the walls, which are posed once a step.
    f32 lead, wall_lead;
};

INLINE Horizon horizon_of(const Walls& walls, const Bodies& bodies, const Substep& substep) {
    const f32 pace = max(bodies.state->pace, 1e-9f);
    // A wall that moves may take any other speed in the next step.
    const f32 limit = walls.max_speed > 0 ? max(1.001f * substep.rest, BRISK_SUBSTEP) : FAR;
    const f32 life = max(min(contact_life(pace), limit), substep.length);
    const f32 lead = min(floorf(life / substep.length) * substep.length, MAX_TRAVEL / pace) / 2;
    return {life, lead, substep.elapsed + lead};
}

// Ends a body's substep. `new_life` is that of contacts which were sought at its start, or zero.
// Returns whether they are due to be sought again.
INLINE bool age_contacts(const Clock& clock, Body& body, f32 substep, f32 new_life) {
    const f32 next = min(longest_substep(body.pace), clock.time_step);
    body.contact_age = substep + (new_life > 0 ? 0 : body.contact_age);
    body.contact_life = min(new_life > 0 ? new_life : body.contact_life, contact_life(body.pace));
    if (body.contact_age + next > body.contact_life) body.contact_life = 0;
    return body.contact_life == 0;
}
