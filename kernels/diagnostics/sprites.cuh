// The particles as the renderer sees them.
#pragma once

#include "layout/diagnostics.h"
#include "liquid/contract.cuh"
#include "materials/solution.cuh"

STAGE(EachParticle) write_sprites(u32 i, const Settings& settings, const Solution& solution,
                                  const Particles& particles, const Bodies& bodies,
                                  const Liquid& liquid, Diagnostics& diagnostics) {
    const i64 solute = solute_in(solution, particles, i);
    Sprite sprite = {position_of(particles, i),
                     -1,
                     concentration(solution, solute),
                     length(velocity_of(particles, i)),
                     solution.solvent_density * liquid_pressure(liquid, i),
                     0};
    if (is_solid(particles, i)) {
        const Solid& solid = bodies.solids[particles.solid[i]];
        sprite.inert = !bodies.all[solid.body].is_soluble;
        // A particle that the shape's surface cuts is drawn as that much of one, which hides the
        // lattice.
        sprite.fill =
            (0.5f + solid.radius / settings.spacing) * (sprite.inert ? 1 : volume_fraction(solute));
        sprite.pressure = volume_fraction(solute);
    }
    diagnostics.sprites[i] = sprite;
}
