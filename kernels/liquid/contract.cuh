// What later layers ask of whichever solver runs.
#pragma once

#include "layout/liquid.h"
#include "liquid/sph/equation_of_state.cuh"
#include "liquid/sph/neighbours.cuh"

INLINE bool is_sph(const Liquid& liquid) { return liquid.sph.state.size() > 0; }

// A liquid particle's pressure over the solvent's density, which is never negative.
INLINE f32 liquid_pressure(const Liquid& liquid, const Particles& particles, u32 i) {
    if (!is_sph(liquid)) return positive_part(pressure_of(particles, i));
    return positive_part(
        kinematic_pressure(liquid.sph.equation, load_half_step(liquid.sph, i).compression));
}

// ρ/ρ₀ - 1, where that is positive.
INLINE f32 liquid_compression(const Liquid& liquid, u32 i) {
    return is_sph(liquid) ? max(load_half_step(liquid.sph, i).compression, 0.0f) : 0;
}

// False only if the particle is certainly inside the container.
INLINE bool may_have_escaped(const Liquid& liquid, u32 i) {
    return !is_sph(liquid) || has_flag(liquid.sph, i, NEAR_CONTAINER);
}
