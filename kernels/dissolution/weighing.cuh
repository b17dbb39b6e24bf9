// Ends an exchange for each body: its mass, its rates, and whether its shape is due for a survey.
#pragma once

#include "dissolution/crumbling.cuh"

// A speck has gone when this share of its volume is left, and a part of a larger body when this
// many of its cells are.
constexpr f32 SPECK_TRACE = 1e-3f, PART_TRACE = 0.01f;

// Follows the host's marking of the bodies.
STAGE(EachElement) mark_elements(u32 e, Bodies& bodies) {
    Element& element = bodies.elements[e];
    if (is_marked(bodies.all[element.body])) element.marked_recession = element.recession;
}

INLINE bool is_survey_due(const Body& body) {
    if (body.is_speck) return body.volume == 0;
    if (is_marked(body)) return body.survey_wait == 0;
    const f32 depth = f32(body.surveyed_volume - body.volume) / (body.shape.area * area_left(body));
    const f32 drift = length(body.transfer.lost_moment) * f32(body.surveyed_volume / body.volume);
    bool is_due =
        depth > SURVEY_DEPTH * finest_cell(body) || drift > SURVEY_DRIFT * finest_cell(body);
    for (u32 p = 0; p < core_parts(body); p++)
        is_due |= held_volume(body, body.parts[p]) < SURVEY_SHARE * body.parts[p].surveyed_volume;
    return is_due;
}

// The last of a soluble part has no surface to leave by, and is counted as dissolved.
INLINE void dissolve_traces(const Solution& solution, Dissolution& dissolution, Body& body) {
    f64 soluble = 0;
    for (u32 p = 0; p < body.part_count; p++)
        soluble += body.parts[p].substance != NONE ? body.parts[p].amount * body.parts[p].unit : 0;
    const Vec3 cell = body.shape.cell;
    for (u32 p = 0; p < body.part_count; p++) {
        Part& part = body.parts[p];
        const bool is_trace =
            body.is_speck
                ? soluble < SPECK_TRACE * body.surveyed_volume
                : p != body.coat && part.amount * part.unit < PART_TRACE * cell.x * cell.y * cell.z;
        if (part.substance == NONE || part.amount == 0 || !(is_trace || part.is_stranded)) continue;
        atomic_add(tally_of(dissolution).remainder[part.substance], part.amount);
        body.vacated += swelling_of(solution.substances[part.substance], part.amount);
        part.amount = 0;
    }
}

STAGE(EachBody) weigh_bodies(u32 b, const Settings& settings, const Solution& solution,
                             Dissolution& dissolution, Clock& clock, Bodies& bodies,
                             Powders& powders) {
    Body& body = bodies.all[b];
    const BodySums sums = bodies.sums[b];
    bodies.sums[b] = {};
    if (!wears(body)) return;
    Transfer& transfer = body.transfer;
    transfer.wetted_area = transfer.coefficient = 0;
    if (is_present(body)) {
        follow_crumbling(clock, sums, body, powders);
        dissolve_traces(solution, dissolution, body);
    }
    if (body.vacated >= WHOLE) atomic_or(dissolution.state->has_births, 1);
    if (!is_present(body)) return;
    sum_parts(solution.solvent_density, body);
    body.is_speck |= body.volume == 0;
    body.survey_wait -= body.survey_wait > 0;
    transfer.lost_moment += from_fixed(sums.moment, MOMENT_UNIT) * body.shape.radius;
    if (is_survey_due(body)) atomic_or(clock.wants_survey, 1);

    const f32 wetted = from_fixed(sums.wetted_area, AREA_UNIT);
    if (wetted < AREA_UNIT / 1000) return;
    transfer.wetted_area = wetted * body.shape.area * area_left(body);
    transfer.coefficient = from_fixed(sums.coefficient, COEFFICIENT_UNIT) / wetted;
    const f32 speed = transfer.coefficient * dissolution.speedup;
    const f32 clearing = from_fixed(sums.clearing_speed, VELOCITY_UNIT * AREA_UNIT) / wetted;
    transfer.offered += f64(sums.offered);
    transfer.given += f64(sums.given);
    transfer.haste += clearing > 0 ? f64(sums.offered) * (speed / clearing) : 0;
    f32 richest = 0;
    for (u32 p = 0; p < body.part_count; p++) {
        const Part& part = body.parts[p];
        if (part.substance != NONE && part.amount > 0)
            richest = max(richest, saturated_fraction(solution.substances[part.substance]));
    }
    atomic_max(dissolution.state->max_transfer_coefficient,
               speed * max_transfer_depth(solution.max_saturated_fraction) * settings.spacing /
                   max_transfer_depth(settings, richest, body));
}
