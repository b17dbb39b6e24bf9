// What an exchange takes from a body. Each element follows Noyes and Whitney's (1897) law,
//
//     dm/dt = speedup·k·area·wetness·(C_sat - C)
//
// and offers that solute to the liquid that touches it. It recedes by what the liquid accepts. The
// body's shape follows at its next survey.
//
// A sped-up layer can be deeper than the particles that touch the element. What they have no room
// for then goes on to the next stations, as far as that layer reaches.
#pragma once

#include "dissolution/exchange.cuh"
#include "dissolution/layer.cuh"

// In one exchange, a body recedes by no more than this many of its own cells on average.
constexpr f32 MAX_CELL_RECESSION = 0.04f;
// No element recedes more than this many times as far as its body may on average.
constexpr f32 MAX_UNEVENNESS = 8;
// The share of what its own part of a station lacks that an element fills before it goes on.
constexpr f32 STATION_UPTAKE = 0.25f;
// Coefficients are summed in this unit, in m/s.
constexpr f32 COEFFICIENT_UNIT = 1e-4f;
// A speck has gone when this share of its solute is left.
constexpr f32 SPECK_TRACE = 1e-3f;

// Its area now, over that at its last survey.
INLINE f32 area_left(const Body& body) {
    return 1 - body.shape.area_loss * f32(body.surveyed_solute - body.solute) /
                   f32(body.surveyed_solute);
}

// The solute in each metre that a square metre of its elements recedes.
INLINE f32 solute_by_depth(const Settings& settings, const Body& body) {
    return area_left(body) / particle_volume(settings) * f32(WHOLE);
}

// The depth of liquid that a body may saturate in one exchange.
INLINE f32 max_transfer_depth(const Settings& settings, const Solution& solution,
                              const Body& body) {
    return min(max_transfer_depth(solution) * settings.spacing,
               MAX_CELL_RECESSION * finest_cell(body) / volume_fraction(solution.saturation));
}

// The mean with the neighbours, which keeps the elements' uneven cut out of the body's shape.
INLINE f32 smoothed_coefficient(const Bodies& bodies, const Element& element) {
    const u32 first = bodies.all[element.body].shape.first_element;
    f32 weights = 2 * element.area, sum = weights * element.next_layer.coefficient;
    for (u32 n = 0; n < ELEMENT_NEIGHBOURS && element.neighbours[n] != NONE; n++) {
        const Element& other = bodies.elements[first + element.neighbours[n]];
        const f32 weight = other.area * other.wetness / 4;
        sum += weight * other.next_layer.coefficient;
        weights += weight;
    }
    return sum / weights;
}

STAGE(EachElement) set_releases(u32 e, const Settings& settings, const Solution& solution,
                                const Clock& clock, const Dissolution& dissolution,
                                Bodies& bodies) {
    Element& element = bodies.elements[e];
    const Body& body = bodies.all[element.body];
    element.layer = element.next_layer;
    element.release = 0;
    const bool is_dissolving = body.is_soluble && element.wetness > 0;
    element.coefficient = bodies.coefficients[e] =
        is_dissolving ? smoothed_coefficient(bodies, element) : 0;
    if (!is_dissolving) return;

    // The clock keeps to the limit once it knows k. This bound is for the exchange before it does.
    const f32 depth =
        min(element.coefficient * dissolution.speedup * exchange_interval(dissolution, clock),
            MAX_UNEVENNESS * max_transfer_depth(settings, solution, body));
    const f32 recession = depth * element.undersaturation * volume_fraction(solution.saturation);
    const f32 share = element.area / body.shape.area, wetted = share * element.wetness;
    element.release =
        min(recession * element.area * element.wetness * solute_by_depth(settings, body),
            f32(body.solute) * share * (body.is_speck ? 0.999f : 0.5f));

    BodySums& sums = bodies.sums[element.body];
    atomic_add_fixed(sums.coefficient, wetted * element.coefficient, COEFFICIENT_UNIT);
    atomic_add_fixed(sums.clearing_speed,
                     wetted * clearing_speed(settings, solution, body, element), VELOCITY_UNIT);
}

// Calls `offer(n, take)` for each station that an element's solute reaches. That calls
// `take(deficit)`, with the mean solute that a particle's volume there lacks of saturation, and
// gets back the solute to offer.
template <class Offer>
INLINE void for_each_station(const Settings& settings, const Body& body, const Element& element,
                             Offer offer) {
    const f32 distance = STATION_DISTANCE * settings.spacing;
    f32 rest = ALMOST_ALL * element.release;
    for (u32 n = 0; n < element.stations && rest >= 1; n++) {
        // The normals of a round body spread.
        const f32 width = 1 + (2 * n + 1) * distance / surface_diameter(body);
        const f32 particles = element.area * square(width) * distance / particle_volume(settings);
        offer(n, [&](f32 deficit) {
            const f32 amount =
                n + 1 < element.stations ? min(rest, STATION_UPTAKE * particles * deficit) : rest;
            rest -= amount;
            return amount;
        });
    }
}

INLINE void recede_element(const Settings& settings, i64 given, Element& element, Bodies& bodies,
                           Clock& clock) {
    if (element.release == 0) return;
    const Body& body = bodies.all[element.body];
    atomic_add(bodies.sums[element.body].offered, i64(element.release));
    atomic_add(bodies.sums[element.body].given, given);
    const Vec3 moment = element.position * (f32(given) / body.shape.radius);
    FixedVec3& sum = bodies.sums[element.body].moment;
    atomic_add(sum.x, i64(moment.x));
    atomic_add(sum.y, i64(moment.y));
    atomic_add(sum.z, i64(moment.z));
    element.recession += f32(given) / (element.area * solute_by_depth(settings, body));
    if (element.recession > MAX_UNSURVEYED * finest_cell(body) && !body.is_speck &&
        body.marked_solute == 0)
        atomic_or(clock.wants_survey, 1);
}

// Follows the host's marking of the bodies.
STAGE(EachElement) mark_elements(u32 e, Bodies& bodies) {
    Element& element = bodies.elements[e];
    if (bodies.all[element.body].marked_solute != 0) element.marked_recession = element.recession;
}

INLINE bool is_survey_due(const Settings& settings, const Body& body) {
    if (body.is_speck) return body.solute == 0;
    if (body.marked_solute != 0) return body.survey_wait == 0;
    const f32 depth = f32(body.surveyed_solute - body.solute) /
                      (body.shape.area * solute_by_depth(settings, body));
    const f32 drift = length(body.transfer.lost_moment) / f32(body.solute);
    return depth > SURVEY_DEPTH * finest_cell(body) || drift > SURVEY_DRIFT * finest_cell(body) ||
           f32(body.solute) < SURVEY_SHARE * f32(body.surveyed_solute);
}

// Ends an exchange.
STAGE(EachBody) weigh_bodies(u32 b, const Settings& settings, const Solution& solution,
                             Dissolution& dissolution, Clock& clock, Bodies& bodies) {
    Body& body = bodies.all[b];
    const BodySums sums = bodies.sums[b];
    bodies.sums[b] = {};
    if (!body.is_soluble) return;
    i64 lost = sums.given;
    if (body.is_speck && f32(body.solute - lost) < SPECK_TRACE * f32(body.surveyed_solute)) {
        atomic_add(tally_of(dissolution).remainder, body.solute - lost);
        lost = body.solute;
    }
    body.solute -= lost;
    body.vacated += lost;
    if (body.vacated >= solution.solute_per_birth) atomic_or(dissolution.state->has_births, 1);
    Transfer& transfer = body.transfer;
    transfer.wetted_area = transfer.coefficient = 0;
    if (!is_present(body)) return;
    if (!body.is_speck)
        body.mass = body.density * particle_volume(settings) * volume_fraction(body.solute);
    body.survey_wait -= body.survey_wait > 0;
    transfer.lost_moment +=
        Vec3{f32(sums.moment.x), f32(sums.moment.y), f32(sums.moment.z)} * body.shape.radius;
    if (is_survey_due(settings, body)) atomic_or(clock.wants_survey, 1);

    const f32 wetted = from_fixed(sums.wetted_area, 1);
    if (wetted < 1e-6f) return;
    transfer.wetted_area = wetted * body.shape.area * area_left(body);
    transfer.coefficient = from_fixed(sums.coefficient, COEFFICIENT_UNIT) / wetted;
    const f32 speed = transfer.coefficient * dissolution.speedup;
    const f32 clearing = from_fixed(sums.clearing_speed, VELOCITY_UNIT) / wetted;
    transfer.offered += f64(sums.offered);
    transfer.given += f64(sums.given);
    transfer.haste += clearing > 0 ? f64(sums.offered) * (speed / clearing) : 0;
    atomic_max(dissolution.state->max_transfer_coefficient,
               speed * max_transfer_depth(solution) * settings.spacing /
                   max_transfer_depth(settings, solution, body));
}
