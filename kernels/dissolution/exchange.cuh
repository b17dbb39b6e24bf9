// What the solvers share of an exchange of solute.
#pragma once

#include "dissolution/recession.cuh"

// Rounding cannot hand out more than there is, when this much of it is held back.
constexpr f32 ALMOST_ALL = 0.9999f;

// Of its deficit, liquid takes no more than this from solids at once. That leaves room for
// diffusion.
constexpr f32 MAX_UPTAKE = 0.5f;

INLINE SoluteTally& tally_of(Dissolution& dissolution) {
    return dissolution.tallies[worker_number() % TALLIES];
}

// One thread calls this, when `dissolved` has been summed over all particles.
INLINE void end_exchange(const Settings& settings, const Solution& solution, const Clock& clock,
                         const Particles& particles, Dissolution& dissolution, Bodies& bodies) {
    DissolutionState& state = dissolution.state[0];
    i64 dissolved = 0, remainder = 0;
    for (u32 n = 0; n < TALLIES; n++) {
        dissolved += dissolution.tallies[n].dissolved;
        remainder += dissolution.tallies[n].remainder;
    }
    for (u32 n = 0; n < TALLIES; n++)
        dissolution.tallies[n].dissolved = dissolution.tallies[n].remainder = 0;
    state.remainder += remainder;
    const i64 mean = dissolved / max(particles.counts->particles, 1u);
    bodies.state->buoyant_gravity = settings.gravity * relative_density(solution, mean);
    state.mean_undersaturation =
        f32(solution.saturation - mean) / max(f32(solution.saturation), 1.0f);
    state.exchange_time = clock.time;
    state.max_transfer_coefficient *= 0.9f;
}
