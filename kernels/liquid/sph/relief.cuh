// Takes most of a calm particle's pressure out of its sums, as a hydrostatic field whose exact
// gradient is added back. On discrete particles a high even pressure acts as a stiffness, and would
// set deep, slow liquid like a jelly. What is kept is enough to keep the particles spread:
//
//     kept = g·spacing/2 + u²/2 + (u/Fr)⁴/P
//
// u is the particle's speed or, if that is more, its agitation. The last term ends the relief as u
// nears Fr·√P: by then the stiffness no longer matters.
#pragma once

#include "dissolution/exchange.cuh"
#include "liquid/sph/neighbours.cuh"

constexpr f32 MAX_RELIEVED_FROUDE = 0.15f;  // Fr
// Agitation fades over this many times √(spacing/g), in which pressure puts particles back in
// order.
constexpr f32 ORDERING_TIME = 10;
// The head, in spacings, that a particle at the top of a pool may have.
constexpr f32 TOP_LAYERS = 2;

struct Relief {
    f32 pressure;
    f32 share;  // of the hydrostatic gradient
};

INLINE Relief relief_of(const Sph& sph, u32 i, const Neighbour<f32>& self) {
    const f32 speed_squared = max(sph.agitation[i], dot(self.velocity, self.velocity));
    const f32 ending =
        square(speed_squared / square(MAX_RELIEVED_FROUDE)) / max(self.pressure, 1e-6f);
    const f32 kept = (sph.layer_pressure + speed_squared) / 2 + ending;
    const f32 relieved = clamp(self.pressure - kept, 0.0f, sph.max_relief);
    return {relieved, min(relieved / max(kept, 1e-12f), 1.0f)};
}

// Particles that are sheared need all their pressure to stay evenly spread, and those at a free
// surface need it to push them outwards. So agitation is the greatest of the difference in speed
// over a support, the speed that an exposed particle's pressure would give it, and what its
// neighbours pass on.
STAGE(EachKeptParticle) follow_agitation(u32 i, const Clock& clock, const Dissolution& dissolution,
                                         const Particles& particles, Sph& sph) {
    const Summation summation = sph.summations[i];
    const f32 rate = sqrtf(sph.layer_pressure) / (ORDERING_TIME * sph.spacing);
    const f32 faded = sph.agitation[i] * expf(-rate * exchange_interval(dissolution, clock));
    const f32 sheared = square(sph.support * summation.shear_rate);
    // The gap round an obstacle's edge is no surface, and the top of a pool is in balance.
    const bool is_exposed =
        !has_flag(sph, i, NEAR_OBSTACLE | NEAR_BODY) && is_at_surface(summation);
    const f32 exposed =
        is_exposed ? 2 * (pressure_of(particles, i) - TOP_LAYERS * sph.layer_pressure) : 0;
    sph.agitation[i] = max(max(faded, summation.nearby_agitation), max(sheared, exposed));
}
