// The diffusion of solute between liquid particles (Cleary & Monaghan 1999):
//
//     dC_i/dt = Σ 2·V·F·(speedup·D + SUBGRID_MIXING·|v·r|)·(C_j - C_i)
//
// Amounts are integers and each exchange is limited, so solute is conserved exactly, and no
// particle goes above saturation.
#pragma once

#include "dissolution/stream.cuh"
#include "liquid/sph/neighbours.cuh"

// Sub-grid mixing is zero in rigid motion. In shear it equals Smagorinsky's with a constant near
// 0.19 and a Schmidt number of 0.7.
constexpr f32 SUBGRID_MIXING = 0.1f;

// What diffuses from j to i in an interval. It is the exact opposite of what diffuses from i to j.
INLINE i64 diffusion(const Sph& sph, f32 molecular_diffusivity, f32 speedup, f32 interval,
                     i64 difference, Vec3 offset, Vec3 relative_velocity) {
    const f32 diffusivity =
        molecular_diffusivity * speedup + SUBGRID_MIXING * fabsf(dot(relative_velocity, offset));
    const f32 share = min(2 * diffusivity * interval * sph.gradient_scale, sph.max_mixing);
    return i64(share * gradient_shape(length(offset) / sph.support) * f32(difference));
}

STAGE(EachParticleTeam) diffuse_solute(u32 i, Team team, const Solution& solution,
                                       const Dissolution& dissolution, const Clock& clock,
                                       const Sph& sph, Particles& particles) {
    const Neighbour<f32> self = load_neighbour(particles, i);
    const f32 interval = exchange_interval(dissolution, clock);
    i64 diffused = 0;
    for_each_neighbour(sph, i, team, [&](u32 j, bool occluded) {
        if (occluded) return;
        const Neighbour<f32> other = load_neighbour(particles, j);
        diffused += diffusion(sph, solution.diffusivity, dissolution.speedup, interval,
                              dissolution.previous_solute[j] - dissolution.previous_solute[i],
                              self.position - other.position, self.velocity - other.velocity);
    });
    diffused = team.sum(diffused);
    if (team.lane == 0) particles.solute[i] += diffused;
}
