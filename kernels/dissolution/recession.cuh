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
// The shares of a part that can go in one exchange. The shape of any body but a speck must keep up.
constexpr f32 SPARE_OF_A_PART = 0.5f, SPARE_OF_A_SPECK = 0.999f;
// Shares of a body's area are summed in this unit, and such shares times a coefficient in the next.
constexpr f32 AREA_UNIT = 1e-3f, COEFFICIENT_UNIT = 1e-7f;
// The unit for the shares of its volume that a body loses, times their levers over its radius.
constexpr f32 MOMENT_UNIT = 1e-8f;
// A film has gone when the liquid has left it no more than this share of what it offered, and a few
// units besides.
constexpr f32 FILM_TRACE = 0.01f, FILM_TRACE_UNITS = 16;

// Whether a survey of it is under way.
INLINE bool is_marked(const Body& body) { return body.marked_volume != 0; }

// A body's area now, over that at its last survey.
INLINE f32 area_left(const Body& body) {
    return max(1 - body.shape.area_loss * f32(1 - body.volume / body.surveyed_volume), 1e-3f);
}

// The depth of liquid that a body may saturate in one exchange.
INLINE f32 max_transfer_depth(const Settings& settings, f32 fraction, const Body& body) {
    return min(max_transfer_depth(fraction) * settings.spacing,
               MAX_CELL_RECESSION * finest_cell(body) / max(fraction, 1e-9f));
}

// The mean with the neighbours, which keeps the elements' uneven cut out of the body's shape.
INLINE f32 smoothed_coefficient(const Bodies& bodies, const Element& element) {
    const u32 first = bodies.all[element.body].shape.first_element;
    f32 weights = 2 * element.area, sum = weights * element.next_layer.coefficient;
    for (u32 n = 0; n < ELEMENT_NEIGHBOURS && element.neighbours[n] != NONE; n++) {
        const Element& other = bodies.elements[first + element.neighbours[n]];
        const f32 weight =
            other.substance == element.substance ? other.area * other.wetness / 4 : 0;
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
    const bool is_dissolving = body.is_soluble && element.substance != NONE;
    element.coefficient = bodies.coefficients[e] =
        is_dissolving ? smoothed_coefficient(bodies, element) : 0;
    if (!is_dissolving) return;

    const Substance& substance = solution.substances[element.substance];
    const Part& part = body.parts[element.giving];
    // The clock keeps to the limit once it knows k. This bound is for the exchange before it does.
    const f32 fraction = saturated_fraction(substance);
    const f32 depth =
        min(element.coefficient * dissolution.speedup * exchange_interval(dissolution, clock),
            MAX_UNEVENNESS * max_transfer_depth(settings, fraction, body));
    const f32 recession = depth * element.undersaturation * fraction;
    const f32 share = element.area / body.shape.area, wetted = share * exposure(body, element);
    const f32 stock = f32(element.giving == body.coat ? element.film : part.amount);
    element.release =
        min(recession * wetted * body.shape.area * area_left(body) / f32(part.unit), stock);

    BodySums& sums = bodies.sums[element.body];
    atomic_add_fixed(sums.demands[element.giving], element.release / f32(part.amount), 1);
    atomic_add_fixed(sums.wetted_area, wetted, AREA_UNIT);
    atomic_add_fixed(sums.coefficient, wetted * element.coefficient, COEFFICIENT_UNIT);
    atomic_add_fixed(sums.clearing_speed,
                     wetted * clearing_speed(settings, substance, body, element),
                     VELOCITY_UNIT * AREA_UNIT);
}

// Together, a body's elements take no more of a part of its core than it can spare.
STAGE(EachElement) ration_releases(u32 e, Bodies& bodies) {
    Element& element = bodies.elements[e];
    const Body& body = bodies.all[element.body];
    const auto ration = [&](u32 part) {
        const f32 demand = from_fixed(bodies.sums[element.body].demands[part], 1);
        const f32 spare = body.is_speck ? SPARE_OF_A_SPECK : SPARE_OF_A_PART;
        return part != body.coat && demand > spare ? spare / demand : 1;
    };
    if (element.release > 0) element.release *= ration(element.giving);
    if (element.crumbs > 0) element.crumbs *= ration(element.shedding);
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

// Takes a volume, in m³, from the shape under an element.
INLINE void recede(f32 volume, Element& element, Bodies& bodies, Clock& clock) {
    const Body& body = bodies.all[element.body];
    const f32 share = volume / f32(body.surveyed_volume);
    atomic_add_fixed(bodies.sums[element.body].moment,
                     element.position * (share / body.shape.radius), MOMENT_UNIT);
    element.recession += volume / (element.area * area_left(body));
    if (element.recession > MAX_UNSURVEYED * finest_cell(body) && !body.is_speck &&
        !is_marked(body))
        atomic_or(clock.wants_survey, 1);
}

// Takes from an element what the liquid has accepted of its release.
INLINE void take_given(const Solution& solution, i64 given, Element& element, Bodies& bodies,
                       Dissolution& dissolution, Clock& clock) {
    if (element.release == 0) return;
    Body& body = bodies.all[element.body];
    atomic_add(bodies.sums[element.body].offered, i64(element.release));
    atomic_add(bodies.sums[element.body].given, given);
    if (element.giving == body.coat) {
        const i64 rest = element.film - given;
        if (f32(rest) <= FILM_TRACE * element.release + FILM_TRACE_UNITS) {
            atomic_add(tally_of(dissolution).remainder[element.substance], rest);
            given += rest;
        }
        element.film -= given;
    }
    Part& part = body.parts[element.giving];
    atomic_add(part.amount, -given);
    atomic_add(body.vacated, swelling_of(solution.substances[element.substance], given));
    if (element.giving != body.coat && is_hollowed_through(body, element)) {
        atomic_add(part.hollow, given);
    } else {
        recede(f32(given) * f32(part.unit), element, bodies, clock);
    }
}
