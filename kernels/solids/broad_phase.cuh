// Lists the bodies that each may soon touch. A pair is listed under its smaller body, so a list is
// short however many small bodies lie on a large one.
//
// Each body has a ball that is a little larger than it needs, and the lists are made again only
// when a body leaves its ball.
#pragma once

#include "solids/body_grid.cuh"
#include "solids/substep.cuh"

// What the ball of a body at rest has to spare, over the body's radius.
constexpr f32 BALL_SLACK = 0.2f;

// The radius about a body's centre within which it may meet another while its contacts last. A body
// that keeps them for longer than BRISK_SUBSTEP is slow enough for the first term.
INLINE f32 contact_radius(const Body& body) {
    return (1 + MAX_TRAVEL + 2 * CONTACT_MARGIN) * body.shape.radius +
           2 * length(body.velocity) * BRISK_SUBSTEP;
}

INLINE bool has_strayed(const Bodies& bodies, u32 b) {
    const Vec4 ball = bodies.neighbourhood.balls[b];
    const Body& body = bodies.all[b];
    // A list must hold every pair that the narrow phase would take, whatever the rounding.
    const f32 needed = 1.01f * contact_radius(body);
    return is_present(body) && length(lever_to(body, ball.xyz())) + needed > ball.w;
}

// Whether the feelers of `b`, and not those of `other`, find their contacts.
INLINE bool feels_for(const Bodies& bodies, u32 b, u32 other) {
    const f32 own = bodies.all[b].shape.radius, theirs = bodies.all[other].shape.radius;
    return own < theirs || (own == theirs && b > other);
}

// All threads of a crew call this.
INLINE void list_partners(const Crew& crew, Bodies& bodies) {
    const u32 count = bodies.state->bodies;
    fill_grid(crew, bodies.neighbourhood, count, [&](u32 b) {
        const Body& body = bodies.all[b];
        for (u32 n = 0; n < MAX_PARTNERS; n++) bodies.partners[b * MAX_PARTNERS + n] = NONE;
        const f32 radius = contact_radius(body) + BALL_SLACK * body.shape.radius +
                           2 * length(body.velocity) * BRISK_SUBSTEP;
        return extend(body.centre.as<f32>(), is_present(body) ? radius : 0);
    });
    // Each slot keeps the least value that it is offered and passes the other on, which sorts the
    // list whatever the order of the offers.
    crew.each(count, [&](u32 b) {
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

// All threads of a crew call this before contacts are sought.
INLINE void update_partners(const Crew& crew, Bodies& bodies) {
    if (crew.any(bodies.state->bodies, [&](u32 b) { return has_strayed(bodies, b); }))
        list_partners(crew, bodies);
}

STAGE(WholeCrew) pair_bodies(u32, Bodies& bodies) {
    with_crew(bodies, [&](const Crew& crew) { list_partners(crew, bodies); });
}
