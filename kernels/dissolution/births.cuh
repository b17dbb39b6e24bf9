// Liquid takes the place of solid that has gone (Kim & Park 2017: a spent particle becomes liquid).
//
// For each particle's volume that a body has lost, a particle of solvent appears at its surface.
// The body's elements are dealt into as many lanes as particles are due, and in each lane the
// element that is furthest from any liquid gets one.
#pragma once

#include "geometry/shapes.cuh"
#include "layout/dissolution.h"
#include "solids/body.cuh"

// A liquid particle appears this many spacings off its element.
constexpr f32 BIRTH_OFFSET = 0.2f;

INLINE u32 births_due(const Body& body) {
    return u32(min(body.vacated / WHOLE, i64(body.shape.element_count)));
}

STAGE(EachElement) choose_births(u32 e, Bodies& bodies) {
    const Element& element = bodies.elements[e];
    const Body& body = bodies.all[element.body];
    const u32 lanes = births_due(body), first = body.shape.first_element;
    if (lanes == 0 || !(element.vacancy > 0)) return;
    const u32 lane = u32(u64(e - first) * lanes / body.shape.element_count);
    atomic_max(bodies.births[first + lane], u64(float_bits(element.vacancy)) << 32 | e);
}

// One thread does this, so that new particles come in a fixed order.
STAGE(Once) replace_solid(u32, const Settings& settings, const Walls& walls,
                          Dissolution& dissolution, Bodies& bodies, Particles& particles) {
    for (u32 b = 0; dissolution.state->has_births && b < bodies.state->bodies; b++) {
        Body& body = bodies.all[b];
        if (body.vacated < WHOLE) continue;
        const auto add = [&](Vec3 lever, f32 pressure) {
            if (particles.counts->particles == particles.capacity) return;
            Vec3 point = point_at(body, lever);
            for (u32 w = 0; w < walls.count; w++) {
                const Face face = wall_face(walls, walls.all[w], point);
                point +=
                    face.normal * positive_part(BIRTH_OFFSET * settings.spacing - face.distance);
            }
            add_particle(particles, point, velocity_at(body, point), pressure, 0);
            particles.counts->reserved -= particles.counts->reserved > 0;
            body.vacated -= WHOLE;
        };
        // What a body that has gone still owes appears where it was, a little apart each time.
        if (!is_present(body)) {
            const f32 turn = 2.4f * f32(body.vacated / WHOLE);
            add(Vec3{cosf(turn), sinf(turn), 0} * (BIRTH_OFFSET * settings.spacing),
                positive_part(body.head));
        }
        for (u32 lane = 0, lanes = births_due(body); lane < lanes; lane++) {
            u64& choice = bodies.births[body.shape.first_element + lane];
            if (choice == 0) continue;
            const Element& element = bodies.elements[u32(choice)];
            const Vec3 offset = normalize(element.normal) * (BIRTH_OFFSET * settings.spacing);
            add(rotate(body.orientation, element.position + offset), element.pressure);
            choice = 0;
        }
    }
    dissolution.state->has_births = 0;
}
