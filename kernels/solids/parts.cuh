// A body's materials. Each part has an integer amount, which is the authority on its mass.
//
// The coat is a film on the elements, so it may be far thinner than the lattice. While it holds, it
// is a *shell*: what dissolves through its openings leaves a hollow of liquid, and not a new shape.
#pragma once

#include "solids/body.cuh"

// A shell is whole with all of its coat, and has fallen in when this share is left.
constexpr f32 FALLEN_SHELL = 0.5f;

INLINE bool wears(const Body& body) { return body.is_soluble || body.crumbling_time > 0; }

INLINE u32 core_parts(const Body& body) { return body.part_count - (body.coat != NONE); }

INLINE bool is_hollowed_through(const Body& body, const Element& element) {
    return body.shell > 0 && element.openness > 0;
}

// The part of the core that an element is of. The lattice can be a little behind the amounts, so
// one that has run out gives way to what lies under it.
INLINE u32 core_part_at(const Body& body, const Element& element) {
    if (body.parts[element.part].amount > 0) return element.part;
    if (body.parts[element.part_beneath].amount > 0) return element.part_beneath;
    // These have no new shape coming, so all of the core is within reach.
    if (body.is_speck || is_hollowed_through(body, element)) {
        for (u32 p = 0; p < core_parts(body); p++) {
            if (body.parts[p].amount > 0 && body.parts[p].substance != NONE) return p;
        }
    }
    return element.part;
}

INLINE bool has_soluble_film(const Body& body, const Element& element) {
    return element.film > 0 && body.parts[body.coat].substance != NONE;
}

// Chooses the part that an element gives in this exchange. Where a soluble coat has an opening, the
// two take turns.
INLINE void choose_part(const Body& body, Element& element) {
    element.giving = core_part_at(body, element);
    if (!has_soluble_film(body, element)) return;
    element.turn += element.openness;
    if (element.turn < 1) element.giving = body.coat;
    element.turn -= floorf(element.turn);
}

// The share of an element at which liquid can reach the part that it gives.
INLINE f32 exposure(const Body& body, const Element& element) {
    return element.wetness *
           (element.film > 0 && !has_soluble_film(body, element) ? element.openness : 1);
}

// The substance that it is giving, or NONE.
INLINE u32 substance_of(const Body& body, const Element& element) {
    const Part& part = body.parts[element.giving];
    return body.is_soluble && part.amount > 0 && exposure(body, element) > 0 ? part.substance
                                                                             : NONE;
}

// With the hollow that it has left.
INLINE f64 held_volume(const Body& body, const Part& part) {
    return (f64(part.amount) + f64(part.hollow) * body.shell) * part.unit;
}

// Brings a body's shell, volume and mass up to date with its parts. A speck keeps its last mass.
INLINE void sum_parts(f32 solvent_density, Body& body) {
    if (body.coat != NONE) {
        const f32 left = f32(body.parts[body.coat].amount) / max(f32(body.whole_coat), 1.0f);
        body.shell = ramp(left, FALLEN_SHELL, 1);
    }
    f64 volume = 0, mass = 0;
    for (u32 p = 0; p < body.part_count; p++) {
        const Part& part = body.parts[p];
        volume += held_volume(body, part);
        mass += held_volume(body, part) * solvent_density +
                f64(part.amount) * part.unit * (part.density - solvent_density);
    }
    body.volume = volume;
    if (body.is_speck || volume == 0) return;
    body.mass = f32(mass);
    body.density = f32(mass / volume);
}
