// The exchange of solute (Kim & Park 2017, section 2.1): from solid to liquid, and on through it.
//
// An element of a body's surface offers its solute (dissolution/recession.cuh). As in the paper,
// its liquid neighbours take that in proportion to (C_sat - C_j)·W_ij. Between liquid particles
// (Cleary & Monaghan 1999),
//
//     dC_i/dt = Σ 2·V·F·(speedup·D + SUBGRID_MIXING·|v·r|)·(C_j - C_i)
//
// Amounts are integers and every exchange is limited from both sides, so solute is conserved
// exactly, no solid goes below zero, and no liquid above saturation.
#pragma once

#include "dissolution/weighing.cuh"
#include "liquid/sph/viscosity.cuh"
#include "liquid/sph/wetting.cuh"

// Sub-grid mixing is zero in rigid motion. In shear it equals Smagorinsky's with a constant near
// 0.19 and a Schmidt number of 0.7.
constexpr f32 SUBGRID_MIXING = 0.1f;

// Offers are summed in steps of this share of the deficit.
constexpr f32 OFFER_UNIT = 1.0f / (1 << 20);

// Where a particle's value for a substance is, in `previous_solutes` and `offers`.
INLINE u64 slot_of(const Particles& particles, u32 s, u32 j) {
    return u64(s) * particles.solute_stride + j;
}

// The solute that a particle lacked of saturation before this exchange.
INLINE f32 deficit_of(const Solution& solution, const Sph& sph, const Particles& particles, u32 s,
                      u32 j) {
    return f32(solution.substances[s].saturation - sph.previous_solutes[slot_of(particles, s, j)]);
}

// The sum of `kernel_shape` over a support that is full of liquid.
INLINE f32 full_weight(const Settings& settings) {
    return 2 * PI / 21 * settings.support * square(settings.support) / particle_volume(settings);
}

STAGE(EachElementTeam) look_through_particles(u32 e, Team team, const Settings& settings,
                                              const Solution& solution,
                                              const Dissolution& dissolution, const Clock& clock,
                                              const Sph& sph, const Grid& grid, const Walls& walls,
                                              const Particles& particles, Bodies& bodies) {
    Element& element = bodies.elements[e];
    const auto station_at = [&](const PlacedElement&, u32 n, u32 s) {
        f32 weights = 0, deficit = 0;
        Vec3 velocity{};
        Outlook(settings, sph, walls, bodies, element, n)
            .for_each_particle(grid, particles, team, [&](u32 j, Vec3, f32 q, f32 seen) {
                const f32 weight = seen * kernel_shape(q);
                weights += weight;
                deficit += weight * deficit_of(solution, sph, particles, s, j);
                velocity += velocity_of(particles, j) * weight;
            });
        weights = max(team.sum(weights), 1e-12f);
        return Station{
            weights > full_weight(settings) / 3,
            min(team.sum(deficit) / weights / f32(solution.substances[s].saturation), 1.0f),
            team_sum(team, velocity) / weights};
    };
    look_outside(settings, solution, dissolution, clock, walls, bodies, team, element, station_at);
}

// Calls `visit(j, share)` with the share of its deficit that an element offers each particle.
template <class Visit>
INLINE void for_each_offer(const Settings& settings, const Solution& solution, const Sph& sph,
                           const Grid& grid, const Walls& walls, const Particles& particles,
                           const Bodies& bodies, const Element& element, Team team, Visit visit) {
    for_each_station(settings, bodies.all[element.body], element, [&](u32 n, auto take) {
        const Outlook outlook(settings, sph, walls, bodies, element, n);
        f32 deficit = 0;
        outlook.for_each_particle(grid, particles, team, [&](u32 j, Vec3, f32 q, f32 seen) {
            deficit +=
                seen * kernel_shape(q) * deficit_of(solution, sph, particles, element.substance, j);
        });
        deficit = team.sum(deficit);
        if (!(deficit > 1)) return;
        const f32 offer = take(deficit / full_weight(settings)) / deficit;
        outlook.for_each_particle(grid, particles, team, [&](u32 j, Vec3, f32 q, f32 seen) {
            visit(j, min(offer * (seen * kernel_shape(q)), MAX_UPTAKE));
        });
    });
}

STAGE(EachElementTeam) offer_solute(u32 e, Team team, const Settings& settings,
                                    const Solution& solution, const Grid& grid, const Walls& walls,
                                    const Particles& particles, const Bodies& bodies, Sph& sph) {
    const Element& element = bodies.elements[e];
    for_each_offer(settings, solution, sph, grid, walls, particles, bodies, element, team,
                   [&](u32 j, f32 share) {
                       atomic_fetch_add(sph.offers[slot_of(particles, element.substance, j)],
                                        u32(share / OFFER_UNIT) + 1);
                   });
}

STAGE(EachElementTeam) give_solute(u32 e, Team team, const Settings& settings,
                                   const Solution& solution, const Sph& sph, const Grid& grid,
                                   const Walls& walls, Clock& clock, Dissolution& dissolution,
                                   Particles& particles, Bodies& bodies) {
    Element& element = bodies.elements[e];
    const u32 s = element.substance;
    i64 given = 0;
    for_each_offer(
        settings, solution, sph, grid, walls, particles, bodies, element, team,
        [&](u32 j, f32 share) {
            const f32 accepted =
                min(MAX_UPTAKE / (f32(sph.offers[slot_of(particles, s, j)]) * OFFER_UNIT), 1.0f);
            const i64 amount = i64(share * accepted * deficit_of(solution, sph, particles, s, j));
            atomic_add(solute_of(particles, s, j), amount);
            given += amount;
        });
    given = team.sum(given);
    if (team.lane == 0) take_given(solution, given, element, bodies, dissolution, clock);
}

// What diffuses from j to i in an interval. It is the exact opposite of what diffuses from i to j.
INLINE i64 diffusion(const Sph& sph, f32 molecular_diffusivity, f32 speedup, f32 interval,
                     i64 difference, Vec3 offset, Vec3 relative_velocity) {
    const f32 diffusivity =
        molecular_diffusivity * speedup + SUBGRID_MIXING * fabsf(dot(relative_velocity, offset));
    const f32 share = min(2 * diffusivity * interval * sph.gradient_scale, sph.max_mixing);
    return i64(share * gradient_shape(length(offset) / sph.support) * f32(difference));
}

STAGE(EachParticleTeam) diffuse_solute(u32 i, Team team, const Settings& settings,
                                       const Solution& solution, const Clock& clock, const Sph& sph,
                                       const Bodies& bodies, const Dissolution& dissolution,
                                       Particles& particles) {
    const Neighbour<f32> self = load_neighbour(particles, i);
    const f32 interval = exchange_interval(dissolution, clock);
    for (u32 s = 0; s < solution.substances.size(); s++) {
        const i64 own = sph.previous_solutes[slot_of(particles, s, i)];
        i64 diffused = 0;
        for_each_neighbour(sph, i, team, [&](u32 j, bool occluded) {
            const i64 theirs = sph.previous_solutes[slot_of(particles, s, j)];
            if (occluded || own == theirs) return;
            const Neighbour<f32> other = load_neighbour(particles, j);
            const i64 amount =
                diffusion(sph, diffusivity_at(solution.substances[s], (own + theirs) / 2),
                          dissolution.speedup, interval, theirs - own,
                          self.position - other.position, self.velocity - other.velocity);
            // Both of a pair look the same way, so that they agree.
            const Vec3 from = i < j ? self.position : other.position,
                       to = i < j ? other.position : self.position;
            if (amount != 0 && !is_hidden_by_body(settings, bodies, from, to)) diffused += amount;
        });
        diffused = team.sum(diffused);
        if (team.lane == 0) solute_of(particles, s, i) += diffused;
    }
}

// Ends a particle's exchange.
STAGE(EachKeptParticle) settle_solute(u32 i, const Solution& solution, const Sph& sph,
                                      Dissolution& dissolution, Particles& particles) {
    set_viscosity(particles, i, working_viscosity(sph, solution, {particles, i}));
    for (u32 s = 0; s < solution.substances.size(); s++)
        atomic_add(tally_of(dissolution).dissolved[s], solute_of(particles, s, i));
}
