// The particles as the renderer sees them.
#pragma once

#include "layout/diagnostics.h"
#include "liquid/contract.cuh"
#include "materials/solution.cuh"

STAGE(EachParticle) write_sprites(u32 i, const Solution& solution, const Particles& particles,
                                  const Liquid& liquid, Diagnostics& diagnostics) {
    const Vec3 position = position_of(particles, i);
    diagnostics.sprites[i] = {position.x,
                              position.y,
                              position.z,
                              concentration(solution, solute_in(solution, particles, i)),
                              length(velocity_of(particles, i)),
                              solution.solvent_density * liquid_pressure(liquid, particles, i)};
}
