// Sums over the particles, for a row of the tables. Nothing here changes a run.
#pragma once

#include "diagnostics/probes.cuh"

STAGE(EachParticle) sum_diagnostics(u32 i, const Settings& settings, const Solution& solution,
                                    const Walls& walls, const Particles& particles,
                                    const Liquid& liquid, Diagnostics& diagnostics) {
    Totals& totals = diagnostics.totals[worker_number() % TALLIES];
    const Vec3 position = position_of(particles, i), velocity = velocity_of(particles, i);
    if (may_have_escaped(liquid, i) && wall_distance(walls, walls.all[0], position) < 0) {
        atomic_add(totals.escaped, 1);
        atomic_max(totals.escapee, u64(i));
    }
    const ParticleMixture mixture = {particles, i};
    atomic_add_fixed(totals.position, position, settings.spacing * POSITION_QUANTUM);
    atomic_add_fixed(totals.compression, liquid_compression(liquid, i), 1);
    for (u32 s = 0; s < solution.substances.size(); s++)
        atomic_add(totals.dissolved[s], mixture(s));
    atomic_max(totals.max_concentration, total_concentration(solution, mixture));
    atomic_max(totals.max_speed_squared, dot(velocity, velocity));
    const ProbedParticle particle = {position, velocity, liquid_pressure(liquid, particles, i),
                                     mixture};
    for (u32 n = 0; n < diagnostics.probes.size(); n++) {
        add_to_probe(settings, solution, walls, particle, diagnostics.probes[n]);
    }
}

// Follows `sum_diagnostics`, from which the host has the mean.
STAGE(EachParticle) sum_variance(u32 i, const Solution& solution, const Particles& particles,
                                 Diagnostics& diagnostics) {
    const f32 ratio = total_concentration(solution, ParticleMixture{particles, i}) /
                      diagnostics.mean_concentration;
    atomic_add_fixed(diagnostics.totals[worker_number() % TALLIES].variance, square(ratio - 1),
                     diagnostics.variance_unit);
}
