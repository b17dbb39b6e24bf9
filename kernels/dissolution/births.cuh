// Liquid takes the place of solid that has gone (Kim & Park 2017: a spent particle becomes liquid).
//
// For each particle's volume that a body's solute takes up in solution, a particle of solvent
// appears at its surface. The body's elements are dealt into as many lanes as particles are due,
// and in each lane the element that is furthest from any liquid gets one.
#pragma once

#include "core/block.cuh"
#include "geometry/shapes.cuh"
#include "layout/dissolution.h"
#include "layout/materials.h"
#include "solids/field.cuh"

// A liquid particle appears this many spacings off its element, if that is this far from its body.
constexpr f32 BIRTH_OFFSET = 0.2f, MIN_BIRTH_CLEARANCE = BIRTH_OFFSET / 2;

// In the body's frame.
INLINE Vec3 birthplace(const Settings& settings, const Element& element) {
    return element.position + normalize(element.normal) * (BIRTH_OFFSET * settings.spacing);
}

// The volume that an amount takes up in solution. WHOLE is a particle's.
INLINE i64 swelling_of(const Substance& substance, i64 amount) {
    return llrintf(f32(amount) * substance.swelling);
}

INLINE u32 births_due(const Body& body) {
    return u32(min(body.vacated / WHOLE, i64(body.shape.element_count)));
}

STAGE(EachElement) choose_births(u32 e, const Settings& settings, Bodies& bodies) {
    const Element& element = bodies.elements[e];
    const Body& body = bodies.all[element.body];
    const u32 lanes = births_due(body), first = body.shape.first_element;
    if (lanes == 0 || !(element.vacancy > 0)) return;
    // An element does not see a particle that is in the body or is pushed aside from it. So its
    // place would go on seeming empty, and would get a particle at each exchange.
    const f32 clearance =
        own_face(bodies.sites, body.shape, birthplace(settings, element)).distance;
    if (clearance < MIN_BIRTH_CLEARANCE * settings.spacing) return;
    const u32 lane = u32(u64(e - first) * lanes / body.shape.element_count);
    atomic_max(bodies.births[first + lane], u64(float_bits(element.vacancy)) << 32 | e);
}

// Counts as many of the `due` births as there was room for.
INLINE void count_born(ParticleCounts before, u32 due, Particles& particles) {
    const u32 born = min(due, particles.capacity - before.particles);
    count_added(particles.counts[0], born);
    particles.counts->reserved -= min(born, before.reserved);
}

INLINE void give_birth(const Settings& settings, const Walls& walls, ParticleCounts before,
                       u32 rank, Vec3 lever, f32 pressure, Body& body, Particles& particles) {
    if (before.particles + rank >= particles.capacity) return;
    const Vec3 point =
        clear_of_walls(walls, point_at(body, lever), BIRTH_OFFSET * settings.spacing);
    add_particle(particles, before, rank, point, velocity_at(body, point), pressure);
    atomic_add(body.vacated, -WHOLE);
}

// New particles come in a fixed order: those of bodies that have gone, and then the lanes'.
STAGE(OneBlock) replace_solid(u32, const Settings& settings, const Walls& walls,
                              Dissolution& dissolution, Bodies& bodies, Particles& particles) {
    if (!dissolution.state->has_births) return;
    const ParticleCounts before = particles.counts[0];
    const auto add = [&](u32 rank, Vec3 lever, f32 pressure, Body& body) {
        give_birth(settings, walls, before, rank, lever, pressure, body, particles);
    };
    // What a body that has gone still owes appears where it was, a little apart each time.
    const u32 owed = rank_in_parallel(
        bodies.state->bodies,
        [&](u32 b) { return !is_present(bodies.all[b]) && bodies.all[b].vacated >= WHOLE; },
        [&](u32 b, u32 rank) {
            Body& body = bodies.all[b];
            const f32 turn = 2.4f * f32(body.vacated / WHOLE);
            add(rank, Vec3{cosf(turn), sinf(turn), 0} * (BIRTH_OFFSET * settings.spacing),
                positive_part(body.head), body);
        });
    const u32 chosen = rank_in_parallel(
        bodies.state->elements, [&](u32 lane) { return bodies.births[lane] != 0; },
        [&](u32 lane, u32 rank) {
            const Element& element = bodies.elements[u32(bodies.births[lane])];
            Body& body = bodies.all[element.body];
            add(owed + rank, rotate(body.orientation, birthplace(settings, element)),
                element.pressure, body);
            bodies.births[lane] = 0;
        });
    in_parallel(1, [&](u32) {
        count_born(before, owed + chosen, particles);
        dissolution.state->has_births = 0;
    });
}
