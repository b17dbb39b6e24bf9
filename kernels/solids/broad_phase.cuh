// Lists the bodies that each may soon touch. A pair is listed under its smaller body, so a list is
// short however many small bodies lie on a large one.
//
// Each body has a ball that is a little larger than it needs, and the lists are made again only
// when a body leaves its ball.
#pragma once

#include "solids/body_grid.cuh"

// What a ball has to spare, over its body's radius.
constexpr f32 BALL_SLACK = 0.2f;

INLINE f32 substep_length(const Bodies& bodies, const Clock& clock) {
    return clock.time_step / bodies.substeps;
}

// The radius about a body's centre within which it may meet another in the next substep.
INLINE f32 contact_radius(const Body& body, f32 substep) {
    return 1.05f * body.shape.radius + 2 * length(body.velocity) * substep;
}

INLINE bool has_strayed(const Bodies& bodies, u32 b, f32 substep) {
    const Vec4 ball = bodies.neighbourhood.balls[b];
    const Body& body = bodies.all[b];
    return length(lever_to(body, ball.xyz())) + contact_radius(body, substep) > ball.w;
}

// Whether the feelers of `b`, and not those of `other`, find their contacts.
INLINE bool feels_for(const Bodies& bodies, u32 b, u32 other) {
    const f32 own = bodies.all[b].shape.radius, theirs = bodies.all[other].shape.radius;
    return own < theirs || (own == theirs && b > other);
}

// All threads of a block call this.
INLINE void list_partners(Bodies& bodies, f32 substep) {
    const u32 count = bodies.state->bodies;
    fill_grid(bodies.neighbourhood, count, [&](u32 b) {
        const Body& body = bodies.all[b];
        for (u32 n = 0; n < MAX_PARTNERS; n++) bodies.partners[b * MAX_PARTNERS + n] = NONE;
        const f32 radius = BALL_SLACK * body.shape.radius + contact_radius(body, 2 * substep);
        return extend(body.centre.as<f32>(), is_present(body) ? radius : 0);
    });
    // Each slot keeps the least value that it is offered and passes the other on, which sorts the
    // list whatever the order of the offers.
    in_parallel(count, [&](u32 b) {
        if (!is_present(bodies.all[b])) return;
        for_each_larger_body(bodies.neighbourhood, count, b, [&](u32 other) {
            const bool is_ours = feels_for(bodies, b, other);
            const u32 first = (is_ours ? b : other) * MAX_PARTNERS;
            for (u32 n = 0, offer = is_ours ? other : b; n < MAX_PARTNERS && offer != NONE; n++) {
                offer = max(offer, atomic_fetch_min(bodies.partners[first + n], offer));
            }
        });
    });
}

STAGE(OneBlock) pair_bodies(u32, const Clock& clock, Bodies& bodies) {
    list_partners(bodies, substep_length(bodies, clock));
}
