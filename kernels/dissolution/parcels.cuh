// Powders are carried in parcels, each of many like grains. This is how they come and go.
#pragma once

#include "dissolution/births.cuh"
#include "layout/powders.h"

// How many of a crumbling body's elements a new parcel tries, for one that is wet.
constexpr u32 BIRTHPLACE_TRIES = 8;
// How far from its parcel a new liquid particle may appear along each axis, in spacings.
constexpr f32 BIRTH_SCATTER = 0.02f;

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

// Liquid takes the place of the grains that have dissolved, as it does a body's. The volumes that
// the parcels have vacated are laid end to end, and the new particles are spread evenly along them
// from a random start (systematic sampling). So their number is exact, and each parcel has its fair
// chance. The last parcel to get one keeps the part of a particle that is left over.
STAGE(OneBlock) replace_grains(u32, const Settings& settings, const Clock& clock,
                               const Walls& walls, Powders& powders, Particles& particles) {
    const i64 total = powders.vacated[0];
    const u32 due = u32(total / WHOLE), count = powders.parcels.size();
    if (due == 0) return;
    const ParticleCounts before = particles.counts[0];
    const auto for_each_in_run = [&](u32 run, auto visit) {
        const u32 length = (count + PARCEL_RUNS - 1) / PARCEL_RUNS;
        for (u32 n = run * length; n < min((run + 1) * length, count); n++)
            visit(powders.parcels[n]);
    };
    Buffer<i64> sums = block_scratch(powders.run_sums, PARCEL_RUNS);
    in_parallel(PARCEL_RUNS, [&](u32 run) {
        i64 sum = 0;
        for_each_in_run(run, [&](const Parcel& parcel) { sum += parcel.vacated; });
        sums[run] = sum;
    });
    in_parallel(1, [&](u32) {
        for (u32 run = 1; run < PARCEL_RUNS; run++) sums[run] += sums[run - 1];
    });
    const f64 start = Dice(count, clock.steps).bits() * 0x1p-32;
    const auto births_within = [&](i64 volume) {
        return min(u32(f64(volume) / f64(total) * due + start), due);
    };
    in_parallel(PARCEL_RUNS, [&](u32 run) {
        i64 volume = run > 0 ? sums[run - 1] : 0;
        u32 rank = births_within(volume);
        for_each_in_run(run, [&](Parcel& parcel) {
            if (parcel.vacated == 0) return;
            volume += parcel.vacated;
            parcel.vacated = 0;
            for (const u32 end = births_within(volume); rank < end; rank++) {
                if (rank + 1 == due) parcel.vacated = total % WHOLE;
                if (before.particles + rank >= particles.capacity) continue;
                // Particles that were born in one place would never part.
                const Vec3 aside =
                    Dice(rank, clock.steps).offset() * (BIRTH_SCATTER * settings.spacing);
                const Vec3 point =
                    clear_of_walls(walls, parcel.position + aside, BIRTH_OFFSET * settings.spacing);
                add_particle(particles, before, rank, point, parcel.stream, 0);
            }
        });
    });
    in_parallel(1, [&](u32) {
        count_born(before, due, particles);
        powders.vacated[0] = total % WHOLE;
    });
}
