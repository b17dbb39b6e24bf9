// The particles' common fields.
#pragma once

#include "core/fixed_point.cuh"
#include "core/stage.cuh"

struct EachParticle : Domain<Particles> {
    INLINE static u32 count(const Particles& particles) { return particles.counts->particles; }
    INLINE static u32 capacity(const Particles& particles) { return particles.capacity; }
};

// The particles that a sort has kept, before `end_sort` makes that their count.
struct EachKeptParticle : EachParticle {
    INLINE static u32 count(const Particles& particles) {
        return particles.counts->particles - particles.counts->removed;
    }
};

INLINE void end_sort(ParticleCounts& counts) {
    counts.particles -= counts.removed;
    counts.removed = 0;
    counts.added = 0;
}

// A vector field has 16 bytes for each particle. The position's last four hold the pressure over
// the solvent's density, which may be negative. The velocity's are the liquid solver's.
INLINE Vec3 position_of(const Particles& particles, u32 i) { return particles.position[i].xyz(); }
INLINE Vec3 velocity_of(const Particles& particles, u32 i) { return particles.velocity[i].xyz(); }
INLINE f32 pressure_of(const Particles& particles, u32 i) { return particles.position[i].w; }

// Particle `i`'s amount of substance `s`. A scene with none has no such field.
template <class Owner> INLINE auto& solute_of(Owner& particles, u32 s, u32 i) {
    return particles.solutes[u64(s) * particles.solute_stride + i];
}

INLINE f32 particle_volume(const Settings& settings) {
    return settings.spacing * settings.spacing * settings.spacing;
}

INLINE void count_added(ParticleCounts& counts, u32 added) {
    counts.particles += added;
    counts.added += added;
    counts.next_id += added;
}

// Writes one of several new particles, with every other field zero. `before` are the counts without
// any of them, and `count_added` must follow.
INLINE void add_particle(Particles& particles, ParticleCounts before, u32 rank, Vec3 position,
                         Vec3 velocity, f32 pressure) {
    const u32 i = before.particles + rank;
    for (u32 n = 0; n < particles.arrays.size(); n++) {
        ParticleArray& array = particles.arrays[n];
        for (u32 word = 0; word < array.words; word++)
            array.values[u64(i) * array.words + word] = 0;
    }
    particles.id[i] = before.next_id + rank;
    particles.position[i] = extend(position, pressure);
    particles.velocity[i] = extend(velocity, 0);
}

// Copies an element of 1, 2 or 4 words.
INLINE void copy_element(Buffer<u32>& to, u32 target, const Buffer<u32>& from, u32 source,
                         u32 words) {
    struct __attribute__((may_alias, aligned(8))) Two {
        u32 words[2];
    };
    struct __attribute__((may_alias, aligned(16))) Four {
        u32 words[4];
    };
    if (words == 4) {
        ((Four*)to.data)[target] = ((const Four*)from.data)[source];
    } else if (words == 2) {
        ((Two*)to.data)[target] = ((const Two*)from.data)[source];
    } else {
        to[target] = from[source];
    }
}
