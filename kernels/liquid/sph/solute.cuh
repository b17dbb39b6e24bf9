// The exchange of solute (Kim & Park 2017, section 2.1): from solid to liquid, and on through it.
//
// An element of a body's surface gives up its share of the body's rate (dissolution/recession.cuh).
// As in the paper, its liquid neighbours take that in proportion to (C_sat - C_j)·W_ij. What they
// cannot take stays in transit, and goes to the liquid further out at the next exchange. Between
// liquid particles (Cleary & Monaghan 1999),
//
//     dC_i/dt = Σ 2·V·F·(speedup·D + SUBGRID_MIXING·|v·r|)·(C_j - C_i)
//
// Amounts are integers and every exchange is limited from both sides, so solute is conserved
// exactly, no solid goes below zero, and no liquid above saturation.
#pragma once

#include "dissolution/exchange.cuh"
#include "liquid/sph/viscosity.cuh"
#include "liquid/sph/wetting.cuh"

// Sub-grid mixing is zero in rigid motion. In shear it equals Smagorinsky's with a constant near
// 0.19 and a Schmidt number of 0.7.
constexpr f32 SUBGRID_MIXING = 0.1f;

// Offers are summed in steps of this share of the deficit.
constexpr f32 OFFER_UNIT = 1.0f / (1 << 20);

STAGE(EachKeptParticle) sample_streams(u32 i, const Solution& solution,
                                       const Dissolution& dissolution, const Walls& walls,
                                       const Particles& particles, Bodies& bodies) {
    const f32 undersaturation =
        f32(solution.saturation - particles.solute[i]) / f32(solution.saturation);
    add_to_streams(dissolution, walls, position_of(particles, i), velocity_of(particles, i),
                   undersaturation, 1, bodies);
}

// Calls `visit(j, share)` with the share of its deficit that an element offers each particle.
template <class Visit>
INLINE void for_each_offer(const Settings& settings, const Sph& sph, const Grid& grid,
                           const Walls& walls, const Particles& particles, const Bodies& bodies,
                           const Element& element, Team team, Visit visit) {
    const i64 released = solute_released(bodies.all[element.body], element);
    if (released == 0 || !(element.deficit > 1)) return;
    const f32 offer = ALMOST_ALL * f32(released) / element.deficit;
    Outlook(settings, sph, walls, bodies, element)
        .for_each_particle(grid, particles, team, [&](u32 j, Vec3, f32 q, f32 seen) {
            visit(j, min(offer * (seen * kernel_shape(q)), MAX_UPTAKE));
        });
}

STAGE(EachElementTeam) offer_solute(u32 e, Team team, const Settings& settings, const Grid& grid,
                                    const Walls& walls, const Particles& particles,
                                    const Bodies& bodies, Sph& sph) {
    for_each_offer(
        settings, sph, grid, walls, particles, bodies, bodies.elements[e], team,
        [&](u32 j, f32 share) { atomic_fetch_add(sph.offers[j], u32(share / OFFER_UNIT) + 1); });
}

STAGE(EachElementTeam) give_solute(u32 e, Team team, const Settings& settings,
                                   const Solution& solution, const Sph& sph, const Grid& grid,
                                   const Walls& walls, Clock& clock, Particles& particles,
                                   Bodies& bodies) {
    Element& element = bodies.elements[e];
    Body& body = bodies.all[element.body];
    i64 given = 0;
    for_each_offer(
        settings, sph, grid, walls, particles, bodies, element, team, [&](u32 j, f32 share) {
            const f32 accepted = min(MAX_UPTAKE / (f32(sph.offers[j]) * OFFER_UNIT), 1.0f);
            const i64 amount = i64(share * accepted * deficit_of(solution, sph, j));
            atomic_add(particles.solute[j], amount);
            given += amount;
        });
    given = team.sum(given);
    if (team.lane != 0 || body.stream.release == 0) return;
    atomic_add(body.in_transit, solute_released(body, element) - given);
    recede_element(body, element, clock);
}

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
                              sph.previous_solute[j] - sph.previous_solute[i],
                              self.position - other.position, self.velocity - other.velocity);
    });
    diffused = team.sum(diffused);
    if (team.lane == 0) particles.solute[i] += diffused;
}

// Takes in the solute that nearer liquid could not.
STAGE(EachKeptParticle) receive_solute(u32 i, const Solution& solution, const Walls& walls,
                                       const Sph& sph, Dissolution& dissolution,
                                       Particles& particles, Bodies& bodies) {
    i64 solute = particles.solute[i];
    if (bodies.any_soluble) {
        solute += deliver_in_transit(dissolution, walls, position_of(particles, i),
                                     deficit_of(solution, sph, i),
                                     ALMOST_ALL * f32(solution.saturation - solute), bodies);
    }
    particles.solute[i] = solute;
    set_viscosity(particles, i, working_viscosity(sph, solution, solute));
    atomic_add(tally_of(dissolution).dissolved, solute);
}
