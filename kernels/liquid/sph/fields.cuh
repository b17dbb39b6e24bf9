// SPH's own particle fields. The pair loop is bound by loads, so what it reads of a neighbour is
// packed into the padding of the position and the velocity. Only this file knows where.
#pragma once

#include "core/particles.cuh"
#include "layout/liquid/sph.h"

// Particles that a team of threads shares, in a scene too small to fill a GPU.
struct EachParticleTeam : Domain<Sph> {
    INLINE static u32 count(const Sph& sph) { return sph.counts->particles - sph.counts->removed; }
    INLINE static u32 capacity(const Sph& sph) { return sph.capacity; }
    INLINE static u32 team_size(const Sph& sph) { return sph.team_size; }
};

// A particle as its neighbours see it. `Real` is a float, or a vector of them for several at once.
template <class Real> struct Neighbour {
    Vector3<Real> position;
    Real pressure;  // p/ρ₀, which may be negative
    Vector3<Real> velocity;
    Real viscosity;  // μ/ρ₀ with the artificial part
};

INLINE Neighbour<f32> unpack_neighbour(Vec4 position, Vec4 velocity) {
    return {position.xyz(), position.w, velocity.xyz(), velocity.w};
}

INLINE Neighbour<f32> load_neighbour(const Particles& particles, u32 j) {
    return unpack_neighbour(particles.position[j], particles.velocity[j]);
}

INLINE void store_neighbour(Particles& particles, u32 i, const Neighbour<f32>& state) {
    particles.position[i] = extend(state.position, state.pressure);
    particles.velocity[i] = extend(state.velocity, state.viscosity);
}

INLINE void set_pressure(Particles& particles, u32 i, f32 pressure) {
    particles.position[i].w = pressure;
}
INLINE void set_viscosity(Particles& particles, u32 i, f32 viscosity) {
    particles.velocity[i].w = viscosity;
}

// What leapfrog integrates.
struct HalfStep {
    Vec3 velocity;
    f32 compression;  // ρ/ρ₀ - 1
};

INLINE HalfStep load_half_step(const Sph& sph, u32 i) {
    const Vec4 packed = sph.half_step[i];
    return {packed.xyz(), packed.w};
}

INLINE void store_half_step(Sph& sph, u32 i, const HalfStep& state) {
    sph.half_step[i] = extend(state.velocity, state.compression);
}

struct ParticleState {
    Neighbour<f32> now;
    HalfStep half_step;
};
