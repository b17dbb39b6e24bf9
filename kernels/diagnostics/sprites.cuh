// The particles as the renderer sees them.
#pragma once

#include "layout/diagnostics.h"
#include "liquid/contract.cuh"
#include "materials/solution.cuh"

// A particle's optical depth by channel, in ten bits each. One substance needs none, as its
// concentration says all.
INLINE u32 packed_tint(const Solution& solution, ParticleMixture mixture) {
    if (solution.substances.size() < 2) return 0;
    Vec3 tint{};
    for (u32 s = 0; s < solution.substances.size(); s++)
        tint += solution.substances[s].tint * f32(mixture(s));
    const UVec3 steps = clamp_each(tint * TINT_STEPS + Vec3{0.5f, 0.5f, 0.5f}, 0, 1023).as<u32>();
    return steps.x | steps.y << 10 | steps.z << 20;
}

STAGE(EachParticle) write_sprites(u32 i, const Solution& solution, const Particles& particles,
                                  const Liquid& liquid, Diagnostics& diagnostics) {
    const Vec3 position = position_of(particles, i);
    diagnostics.sprites[i] = {position.x,
                              position.y,
                              position.z,
                              total_concentration(solution, ParticleMixture{particles, i}),
                              length(velocity_of(particles, i)),
                              solution.solvent_density * liquid_pressure(liquid, particles, i),
                              packed_tint(solution, {particles, i})};
}
