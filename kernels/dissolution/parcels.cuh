// Powders are carried in parcels, each of many like grains. This is how they come and go.
#pragma once

#include "dissolution/births.cuh"
#include "layout/powders.h"

// How many of a crumbling body's elements a new parcel tries, for one that is wet.
constexpr u32 BIRTHPLACE_TRIES = 8;

struct EachParcel : Heavy<Domain<Powders>> {
    INLINE static u32 count(const Powders& powders) { return powders.parcels.size(); }
    INLINE static u32 capacity(const Powders& powders) { return count(powders); }
};

INLINE bool is_present(const Parcel& parcel) {
    return parcel.phase == PARCEL_FREE || parcel.phase == PARCEL_RESTING;
}

// The volume of all of a parcel's grains.
INLINE f32 volume_of(const Powder& powder, const Parcel& parcel) {
    return f32(parcel.amount) * powder.unit;
}

INLINE f32 grain_diameter(const Powder& powder, const Parcel& parcel) {
    return max(cbrtf(6 / PI * volume_of(powder, parcel) / parcel.grains), 1e-9f);
}

// Numbers that pass for random, and follow from a seed alone (O'Neill's PCG, 2014).
struct Dice {
    u32 state;

    INLINE u32 bits() {
        state = state * 747796405u + 2891336453u;
        const u32 word = ((state >> ((state >> 28) + 4)) ^ state) * 277803737u;
        return word >> 22 ^ word;
    }
    INLINE Dice(u32 index, u64 step) : state(index) { state = bits() + u32(step) * 0x9e3779b9u; }
    // Each component is from -1 to 1.
    INLINE Vec3 offset() {
        Vec3 point;
        UNROLLED for (u32 axis = 0; axis < 3; axis++) point[axis] = f32(bits()) * 0x1p-31f - 1;
        return point;
    }
};

// Puts a parcel just off a body's surface, or where the body last was.
INLINE void leave_body(const Settings& settings, const Bodies& bodies, const Body& body, Dice dice,
                       Parcel& parcel) {
    Vec3 lever = dice.offset() * (BIRTH_OFFSET * settings.spacing);
    for (u32 n = 0; n < BIRTHPLACE_TRIES && is_present(body) && body.shape.element_count > 0; n++) {
        const Element& element =
            bodies.elements[body.shape.first_element + dice.bits() % body.shape.element_count];
        const Vec3 normal = normalize(element.normal);
        const Vec3 aside = cross(normal, dice.offset()) * (sqrtf(element.area) / 2);
        lever = rotate(body.orientation, birthplace(settings, element) + aside);
        if (element.wetness > 0.5f) break;
    }
    parcel.position = point_at(body, lever);
    parcel.velocity = parcel.stream =
        is_present(body) ? velocity_at(body, parcel.position) : Vec3{};
}

// Lets a waiting parcel into the scene, if it is due. A crumbling body's parcels leave in turn,
// each when it is full; the last has what is left over.
INLINE void admit_parcel(const Settings& settings, const Clock& clock, const Walls& walls,
                         const Bodies& bodies, u32 n, Powders& powders) {
    Parcel& parcel = powders.parcels[n];
    const Powder& powder = powders.all[parcel.powder];
    if (powder.body == NONE) {
        if (clock.time + clock.time_step / 2 >= powder.start) parcel.phase = PARCEL_FREE;
        return;
    }
    PowderState& state = powders.states[parcel.powder];
    const Body& body = bodies.all[powder.body];
    const i64 due = state.crumbled - (n - powder.first_parcel) * powder.quota;
    // By then every piece of the body has had a step in which to shed all that it had.
    const bool is_last = due > 0 && (body.has_crumbled || !is_present(body)) &&
                         clock.time > body.crumbling_end + 1.01f * clock.previous_time_step;
    if (due < powder.quota && !is_last) return;
    parcel.amount = min(due, powder.quota);
    parcel.grains *= f32(parcel.amount) / f32(powder.quota);
    parcel.phase = PARCEL_FREE;
    atomic_add(state.released, parcel.amount);
    leave_body(settings, bodies, body, Dice(n, 0), parcel);
    parcel.position = clear_of_walls(walls, parcel.position, BIRTH_OFFSET * settings.spacing);
}

// Liquid takes the place of the grains that have dissolved, as it does a body's.
STAGE(OneBlock) replace_grains(u32, const Settings& settings, const Walls& walls, Powders& powders,
                               Particles& particles) {
    if (!powders.has_births[0]) return;
    const ParticleCounts before = particles.counts[0];
    wait_for_block();
    in_parallel(1, [&](u32) { powders.has_births[0] = 0; });
    const u32 due = rank_in_parallel(
        powders.parcels.size(), [&](u32 n) { return powders.parcels[n].vacated >= 1; },
        [&](u32 n, u32 rank) {
            Parcel& parcel = powders.parcels[n];
            parcel.vacated -= 1;
            if (parcel.vacated >= 1) atomic_or(powders.has_births[0], 1);
            if (before.particles + rank < particles.capacity)
                add_particle(
                    particles, before, rank,
                    clear_of_walls(walls, parcel.position, BIRTH_OFFSET * settings.spacing),
                    parcel.stream, 0);
        });
    in_parallel(1, [&](u32) { count_born(before, due, particles); });
}
