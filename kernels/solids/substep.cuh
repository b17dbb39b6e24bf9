// Divides a step of the liquid into the bodies' substeps, and says when contacts are sought.
//
// Contacts are kept from one substep to the next, with their levers and normals fixed and their
// gaps following the bodies. With `pace` a body's speed over its radius, they last for
//
//     life = clamp(MAX_TRAVEL/pace, MAX_SUBSTEP, MAX_CONTACT_LIFE)
//
// and the shortest life among the bodies ends them all. They are sought where the bodies will be
// halfway through that time. Contacts that lagged behind would feed a rocking body with energy.
#pragma once

#include "core/clock.cuh"
#include "layout/geometry.h"
#include "solids/body.cuh"

// How far a body moves on the same contacts, over its radius.
constexpr f32 MAX_TRAVEL = 0.04f;
// A gap within this share of a body's radius is always a contact. So the body may stray by as much
// from the course that it had when its contacts were sought.
constexpr f32 CONTACT_MARGIN = 0.01f;
constexpr f32 MAX_CONTACT_LIFE = 0.01f;  // s

struct Substep {
    f64 time;
    f32 length;
    // The times for which gravity and the liquid's load act, as leapfrog staggers them.
    f32 kick, liquid_kick;
    // Its place among those of its step, and their number.
    u32 index, count;

    INLINE bool is_last() const { return index + 1 == count; }
};

INLINE u32 substeps_in(const Bodies& bodies, f32 time_step) {
    return clamp(u32(ceilf(time_step / MAX_SUBSTEP)), 1u, bodies.substeps);
}

INLINE Substep nth_substep(const Bodies& bodies, const Clock& clock, u32 index) {
    const u32 count = substeps_in(bodies, clock.time_step);
    const f32 length = clock.time_step / count;
    const f32 previous =
        index > 0 ? length
                  : clock.previous_time_step / substeps_in(bodies, clock.previous_time_step);
    return {clock.time + f64(length) * index, length, (length + previous) / 2,
            kick_interval(clock) / count,     index,  count};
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

INLINE f32 contact_life(f32 pace) {
    return clamp(MAX_TRAVEL / max(pace, 1e-9f), MAX_SUBSTEP, MAX_CONTACT_LIFE);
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
    const f32 rest_of_step = (substep.count - substep.index) * substep.length;
    const f32 limit = walls.max_speed > 0 ? max(1.001f * rest_of_step, MAX_SUBSTEP) : FAR;
    const f32 life = max(min(contact_life(pace), limit), substep.length);
    const f32 lead = min(floorf(life / substep.length) * substep.length, MAX_TRAVEL / pace) / 2;
    return {life, lead, substep.index * substep.length + lead};
}

// Ends a body's substep. `new_life` is that of contacts which were sought at its start, or zero.
// Returns whether they are due to be sought again.
INLINE bool age_contacts(Body& body, f32 substep, f32 new_life) {
    body.contact_age = substep + (new_life > 0 ? 0 : body.contact_age);
    body.contact_life = min(new_life > 0 ? new_life : body.contact_life, contact_life(body.pace));
    if (body.contact_age + substep > body.contact_life) body.contact_life = 0;
    return body.contact_life == 0;
}
