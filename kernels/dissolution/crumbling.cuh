// A body that disintegrates. From when liquid first reaches its core, its whole surface sheds solid
// at the rate that would leave none at the time that the scene gives:
//
//     dV/dt = -V/(t_end - t)
//
// Each part's solid goes to a powder of its own, whose parcels carry it off (parcels.cuh).
#pragma once

#include "dissolution/recession.cuh"
#include "layout/powders.h"

// Follows `set_releases`.
STAGE(EachElement) set_crumbs(u32 e, const Clock& clock, const Dissolution& dissolution,
                              Bodies& bodies) {
    Element& element = bodies.elements[e];
    const Body& body = bodies.all[element.body];
    element.crumbs = 0;
    if (body.crumbling_time == 0) return;
    if (element.wetness > 0.5f && (element.film == 0 || element.openness > 0))
        atomic_add(bodies.sums[element.body].wet_core_elements, 1);
    if (body.crumbling_end == 0) return;
    const f32 interval = exchange_interval(dissolution, clock);
    const f32 rate = interval / max(f32(body.crumbling_end - clock.time) + interval, interval);
    element.shedding = element.film > 0 ? body.coat : core_part_at(body, element);
    const Part& part = body.parts[element.shedding];
    const f32 share = element.area / body.shape.area;
    const f32 stock = f32(element.film > 0 ? element.film : part.amount);
    if (interval == 0 || stock == 0) return;
    element.crumbs = min(rate * share * f32(body.volume / part.unit), stock);
    atomic_add_fixed(bodies.sums[element.body].demands[element.shedding],
                     element.crumbs / f32(part.amount), 1);
}

// Follows the giving of solute.
STAGE(EachElement) shed_crumbs(u32 e, Clock& clock, Bodies& bodies, Powders& powders) {
    Element& element = bodies.elements[e];
    if (element.crumbs == 0) return;
    Body& body = bodies.all[element.body];
    i64 amount = i64(element.crumbs);
    if (element.shedding == body.coat) {
        amount = element.crumbs < f32(element.film) ? min(amount, element.film) : element.film;
        element.film -= amount;
    }
    Part& part = body.parts[element.shedding];
    atomic_add(part.amount, -amount);
    atomic_add(powders.states[part.powder].crumbled, amount);
    recede(f32(amount * part.unit), element, bodies, clock);
}

// Starts a body's crumbling, and ends it with all that is left.
INLINE void follow_crumbling(const Clock& clock, const BodySums& sums, Body& body,
                             Powders& powders) {
    if (body.crumbling_end == 0 && sums.wet_core_elements > 0)
        body.crumbling_end = clock.time + body.crumbling_time;
    if (body.crumbling_end == 0 || clock.time < body.crumbling_end) return;
    body.has_crumbled = 1;
    for (u32 p = 0; p < body.part_count; p++) {
        atomic_add(powders.states[body.parts[p].powder].crumbled, body.parts[p].amount);
        body.parts[p].amount = body.parts[p].hollow = 0;
    }
}
