// What the solvers share of an exchange of solute.
#pragma once

#include "layout/dissolution.h"
#include "layout/solids.h"
#include "materials/solution.cuh"

// Rounding cannot hand out more than there is, when this much of it is held back.
constexpr f32 ALMOST_ALL = 0.9999f;

// Liquid takes no more than this share of its deficit from solids at once. That leaves room for
// diffusion.
constexpr f32 MAX_UPTAKE = 0.5f;

// In one exchange, a surface saturates no more than this depth of liquid on average, and recedes no
// further than this. Both are in spacings.
constexpr f32 MAX_TRANSFER_DEPTH = 0.25f;
constexpr f32 MAX_RECESSION = 0.02f;

// `fraction` is the volume of solid that saturates a volume of liquid.
INLINE f32 max_transfer_depth(f32 fraction) {
    return min(MAX_TRANSFER_DEPTH, MAX_RECESSION / max(fraction, 1e-9f));
}

// The time that the exchange of solute which is under way stands for.
INLINE f32 exchange_interval(const Dissolution& dissolution, const Clock& clock) {
    return f32(clock.time - dissolution.state->exchange_time);
}

// The longest interval in which transfer keeps within `max_transfer_depth`.
INLINE f32 max_transfer_interval(const Settings& settings, const Solution& solution,
                                 const Dissolution& dissolution) {
    const f32 speed = max(max(dissolution.state->max_transfer_coefficient,
                              dissolution.transfer_coefficient * dissolution.speedup),
                          1e-20f);
    return max_transfer_depth(solution.max_saturated_fraction) * settings.spacing / speed;
}

INLINE SoluteTally& tally_of(Dissolution& dissolution) {
    return dissolution.tallies[worker_number() % TALLIES];
}

// One thread calls this, when `dissolved` has been summed over all particles.
INLINE void end_exchange(const Settings& settings, const Solution& solution, const Clock& clock,
                         const Particles& particles, Dissolution& dissolution, Bodies& bodies) {
    DissolutionState& state = dissolution.state[0];
    for (u32 s = 0; s < solution.substances.size(); s++) {
        i64 dissolved = 0, remainder = 0;
        for (u32 n = 0; n < TALLIES; n++) {
            dissolved += dissolution.tallies[n].dissolved[s];
            remainder += dissolution.tallies[n].remainder[s];
        }
        for (u32 n = 0; n < TALLIES; n++)
            dissolution.tallies[n].dissolved[s] = dissolution.tallies[n].remainder[s] = 0;
        state.remainders[s] += remainder;
        state.mean_amounts[s] = dissolved / max(particles.counts->particles, 1u);
    }
    const auto mean = [&](u32 s) { return state.mean_amounts[s]; };
    bodies.state->buoyant_gravity = settings.gravity * relative_density(solution, mean);
    state.exchange_time = clock.time;
    state.max_transfer_coefficient *= 0.9f;
}
