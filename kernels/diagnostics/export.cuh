// The liquid's particles in SI and in the scene's coordinates, for other libraries to read in
// place.
#pragma once

#include "layout/diagnostics.h"
#include "liquid/contract.cuh"
#include "materials/solution.cuh"

STAGE(EachParticle) export_particles(u32 i, const Solution& solution, const Particles& particles,
                                     const Liquid& liquid, Diagnostics& diagnostics) {
    ExportedFields& fields = diagnostics.exported;
    fields.id[i] = particles.id[i];
    fields.position[i] = fields.origin + position_of(particles, i).as<f64>();
    fields.velocity[i] = velocity_of(particles, i);
    fields.pressure[i] = solution.solvent_density * liquid_pressure(liquid, particles, i);
    // The sum comes first, and then each substance's own.
    f64 sum = 0;
    for (u32 s = 0; s < solution.substances.size(); s++) {
        const Substance& substance = solution.substances[s];
        const f64 own = f64(solute_of(particles, s, i)) * substance.unit * substance.density;
        if (solution.substances.size() > 1)
            fields.concentrations[u64(s + 1) * fields.id.size() + i] = own;
        sum += own;
    }
    fields.concentrations[i] = sum;
}
