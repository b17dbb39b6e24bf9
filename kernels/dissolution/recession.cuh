// What an exchange takes from a body. Each element recedes by its wetted share of the stream's
// depth, and gives up the solute of that volume. The body's shape follows at its next survey.
#pragma once

#include "dissolution/stream.cuh"

INLINE i64 solute_released(const Body& body, const Element& element) {
    return i64(element.area * element.wetness * body.stream.release);
}

INLINE void recede_element(Body& body, Element& element, Clock& clock) {
    const i64 released = solute_released(body, element);
    atomic_add(body.solute, -released);
    atomic_add(body.vacated, released);
    element.recession += element.wetness * body.stream.recession;
    if (element.recession > SURVEY_DEPTH * finest_cell(body)) atomic_or(clock.wants_survey, 1);
}

// Ends an exchange.
STAGE(EachBody) weigh_bodies(u32 b, const Settings& settings, Dissolution& dissolution,
                             Clock& clock, Bodies& bodies) {
    Body& body = bodies.all[b];
    body.flooded_share = min(from_fixed(bodies.sums[b].flooded_area, 1), 1.0f);
    // The sum's rounding must not leave a sunk body short of Archimedes' own force.
    if (body.flooded_share > 0.999f) body.flooded_share = 1;
    body.has_flooded_rim = bodies.sums[b].rim_elements > 0;
    bodies.sums[b] = {};
    if (!body.is_soluble) return;
    body.mass = body.density * particle_volume(settings) * volume_fraction(body.solute);
    if (body.vacated >= WHOLE) atomic_or(dissolution.state->has_births, 1);
    if (f32(body.solute) < SURVEY_SHARE * f32(body.surveyed_solute))
        atomic_or(clock.wants_survey, 1);
}
