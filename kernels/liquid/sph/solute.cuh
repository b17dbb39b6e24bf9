// The exchange of solute (Kim & Park 2017, section 2.1): from solid to liquid, and on through it.
//
// A solid particle gives up its wetted area's share of the body's rate (dissolution/stream.cuh). As
// in the paper, its liquid neighbours take that in proportion to (C_sat - C_j)·W_ij. What they
// cannot take stays in transit, and goes to the liquid further out at the next exchange. Between
// liquid particles (Cleary & Monaghan 1999),
//
//     dC_i/dt = Σ 2·V·F·(speedup·D + SUBGRID_MIXING·|v·r|)·(C_j - C_i)
//
// Amounts are integers and every exchange is limited from both sides, so solute is conserved
// exactly, no solid goes below zero, and no liquid above saturation.
#pragma once

#include "dissolution/stream.cuh"
#include "liquid/sph/neighbours.cuh"
#include "liquid/sph/viscosity.cuh"

// Sub-grid mixing is zero in rigid motion. In shear it equals Smagorinsky's with a constant near
// 0.19 and a Schmidt number of 0.7.
constexpr f32 SUBGRID_MIXING = 0.1f;

// Rounding cannot hand out more than there is, when this much of it is held back.
constexpr f32 ALMOST_ALL = 0.9999f;

// The solute that a particle lacked of saturation before this exchange.
INLINE f32 deficit_of(const Solution& solution, const Sph& sph, u32 j) {
    return f32(solution.saturation - sph.previous_solute[j]);
}

STAGE(EachParticleTeam) offer_solute(u32 i, Team team, const Solution& solution, const Sph& sph,
                                     Particles& particles, Bodies& bodies) {
    if (!is_solid(particles, i)) return;
    Solid& solid = bodies.solids[particles.solid[i]];
    Body& body = bodies.all[solid.body];
    const i64 stock = sph.previous_solute[i];
    const i64 given = min(llrintf(min(solid.area * body.stream.release, f32(WHOLE))), stock);
    if (team.lane == 0) solid.offer = 0;
    if (given == 0) return;

    const Vec3 here = position_of(particles, i);
    f32 deficit = 0;
    for_each_neighbour(sph, i, team, [&](u32 j, bool occluded) {
        if (occluded || is_solid(particles, j)) return;
        deficit += kernel_weight(position_of(particles, j) - here, sph.support) *
                   deficit_of(solution, sph, j);
    });
    deficit = team.sum(deficit);
    if (team.lane != 0) return;
    if (deficit > 1) solid.offer = ALMOST_ALL * f32(given) / deficit;
    particles.solute[i] = stock - given;
    atomic_add(body.in_transit, given);
}

// What diffuses from j to i in an interval. It is the exact opposite of what diffuses from i to j.
INLINE i64 diffusion(const Sph& sph, f32 molecular_diffusivity, f32 speedup, f32 interval,
                     i64 difference, Vec3 offset, Vec3 relative_velocity) {
    const f32 diffusivity =
        molecular_diffusivity * speedup + SUBGRID_MIXING * fabsf(dot(relative_velocity, offset));
    const f32 share = min(2 * diffusivity * interval * sph.gradient_scale, sph.max_mixing);
    return i64(share * gradient_shape(length(offset) / sph.support) * f32(difference));
}

// Takes `deficit` times each offer from the solid neighbours' bodies, and returns the sum.
INLINE i64 take_offers(const Sph& sph, const Particles& particles, Bodies& bodies, u32 i, Team team,
                       f32 deficit) {
    const Vec3 here = position_of(particles, i);
    i64 taken = 0, owed = 0;
    u32 creditor = NONE;
    const auto settle = [&] {
        if (owed > 0) atomic_add(bodies.all[creditor].in_transit, -owed);
        taken += owed;
        owed = 0;
    };
    for_each_neighbour(sph, i, team, [&](u32 j, bool occluded) {
        if (occluded || !is_solid(particles, j)) return;
        const Solid& solid = bodies.solids[particles.solid[j]];
        if (solid.body != creditor) settle();
        creditor = solid.body;
        owed += i64(deficit * solid.offer *
                    kernel_weight(position_of(particles, j) - here, sph.support));
    });
    settle();
    return team.sum(taken);
}

STAGE(EachParticleTeam) absorb_solute(u32 i, Team team, const Solution& solution,
                                      const Dissolution& dissolution, const Clock& clock,
                                      const Sph& sph, Particles& particles, Bodies& bodies) {
    const Neighbour<f32> self = load_neighbour(particles, i);
    if (self.is_solid()) return;
    const f32 interval = exchange_interval(dissolution, clock);
    i64 diffused = 0;
    f32 offered = 0;
    for_each_neighbour(sph, i, team, [&](u32 j, bool occluded) {
        if (occluded) return;
        const Neighbour<f32> other = load_neighbour(particles, j);
        const Vec3 offset = self.position - other.position;
        if (other.is_solid()) {
            offered += bodies.solids[particles.solid[j]].offer * kernel_weight(offset, sph.support);
        } else {
            const i64 difference = sph.previous_solute[j] - sph.previous_solute[i];
            diffused += diffusion(sph, solution.diffusivity, dissolution.speedup, interval,
                                  difference, offset, self.velocity - other.velocity);
        }
    });
    i64 solute = sph.previous_solute[i] + team.sum(diffused);
    offered = team.sum(offered);
    if (offered > 0) {
        const f32 deficit = min(deficit_of(solution, sph, i),
                                ALMOST_ALL * f32(solution.saturation - solute) / offered);
        solute += take_offers(sph, particles, bodies, i, team, deficit);
    }
    if (team.lane == 0) particles.solute[i] = solute;
}

// Takes in the solute that nearer liquid could not.
STAGE(EachKeptParticle) receive_solute(u32 i, const Solution& solution, const Walls& walls,
                                       const Sph& sph, Dissolution& dissolution,
                                       Particles& particles, Bodies& bodies) {
    if (is_solid(particles, i)) return;
    const Vec3 here = position_of(particles, i);
    i64 solute = particles.solute[i];
    for (u32 b = 0; b < bodies.counts->bodies; b++) {
        Body& body = bodies.all[b];
        const i64 amount = min(i64(body.stream.delivery * deficit_of(solution, sph, i)),
                               solution.saturation - solute);
        if (amount <= 0 || stream_weight(dissolution, walls, body.stream, here) == 0) continue;
        solute += amount;
        atomic_add(body.in_transit, -amount);
    }
    particles.solute[i] = solute;
    set_viscosity(particles, i, working_viscosity(sph, solution, solute));
    atomic_add(dissolution.state->dissolved, solute);
}

// A spent particle leaves its body, with the velocity it had and the pressure round it.
STAGE(EachParticle) release_spent(u32 i, const Solution& solution, Sph& sph, Particles& particles,
                                  Bodies& bodies) {
    if (!is_solid(particles, i) || particles.solute[i] > 0) return;
    Solid& solid = bodies.solids[particles.solid[i]];
    const Body& body = bodies.all[solid.body];
    if (!body.is_soluble) return;
    const f32 pressure = max(solid.liquid_pressure, 0.0f);
    set_pressure(particles, i, pressure);
    set_viscosity(particles, i, working_viscosity(sph, solution, 0));
    store_half_step(sph, i,
                    {velocity_at(body, position_of(particles, i)),
                     pressure / square(sph.equation.sound_speed)});
    particles.solid[i] = NONE;
    solid.body = NONE;
    bodies.sites[solid.site].solid = NONE;
    atomic_increment(particles.counts->liquid);
    atomic_increment(bodies.counts->released);
}
