// The transfer of solute from solid to liquid (Kim & Park 2017, section 2.1).
//
// An element of a body's surface gives up its share of the body's rate (dissolution/recession.cuh).
// As in the paper, its liquid neighbours take that in proportion to (C_sat - C_j)·W_ij. What they
// cannot take stays in transit, and goes to the liquid further out at the next exchange.
//
// Amounts are integers and every exchange is limited from both sides, so solute is conserved
// exactly, no solid goes below zero, and no liquid above saturation.
#pragma once

#include "dissolution/recession.cuh"
#include "dissolution/wetting.cuh"

// Rounding cannot hand out more than there is, when this much of it is held back.
constexpr f32 ALMOST_ALL = 0.9999f;

// Of its deficit, a particle takes no more than this from solids at once. That leaves room for
// diffusion. Offers are summed in steps of OFFER_UNIT of the deficit.
constexpr f32 MAX_UPTAKE = 0.5f;
constexpr f32 OFFER_UNIT = 1.0f / (1 << 20);

// The solver calls this for each particle, once they are sorted.
INLINE void begin_exchange(Dissolution& dissolution, const Particles& particles, u32 i) {
    if (dissolution.previous_solute.size() == 0) return;
    dissolution.previous_solute[i] = particles.solute[i];
    dissolution.offers[i] = 0;
}

// Calls `visit(j, share)` with the share of its deficit that an element offers each particle.
template <class Visit>
INLINE void for_each_offer(const Settings& settings, const Grid& grid,
                           const Walls& walls, const Particles& particles, const Bodies& bodies,
                           const Element& element, Team team, Visit visit) {
    const i64 released = solute_released(bodies.all[element.body], element);
    if (released == 0 || !(element.deficit > 1)) return;
    const f32 offer = ALMOST_ALL * f32(released) / element.deficit;
    Outlook(settings, walls, bodies, element)
        .for_each_particle(grid, particles, team, [&](u32 j, Vec3, f32 q, f32 seen) {
            visit(j, min(offer * (seen * kernel_shape(q)), MAX_UPTAKE));
        });
}

STAGE(EachElementTeam) offer_solute(u32 e, Team team, const Settings& settings, const Grid& grid,
                                    const Walls& walls, const Particles& particles,
                                    const Bodies& bodies, Dissolution& dissolution) {
    for_each_offer(
        settings, grid, walls, particles, bodies, bodies.elements[e], team,
        [&](u32 j, f32 share) { atomic_fetch_add(dissolution.offers[j], u32(share / OFFER_UNIT) + 1); });
}

STAGE(EachElementTeam) give_solute(u32 e, Team team, const Settings& settings,
                                   const Solution& solution, const Dissolution& dissolution, const Grid& grid,
                                   const Walls& walls, Clock& clock, Particles& particles,
                                   Bodies& bodies) {
    Element& element = bodies.elements[e];
    Body& body = bodies.all[element.body];
    i64 given = 0;
    for_each_offer(
        settings, grid, walls, particles, bodies, element, team, [&](u32 j, f32 share) {
            const f32 accepted = min(MAX_UPTAKE / (f32(dissolution.offers[j]) * OFFER_UNIT), 1.0f);
            const i64 amount = i64(share * accepted * deficit_of(solution, dissolution, j));
            atomic_add(particles.solute[j], amount);
            given += amount;
        });
    given = team.sum(given);
    if (team.lane != 0 || body.stream.release == 0) return;
    atomic_add(body.in_transit, solute_released(body, element) - given);
    recede_element(body, element, clock);
}

// Takes in the solute that nearer liquid could not.
STAGE(EachKeptParticle) receive_solute(u32 i, const Solution& solution, const Walls& walls,
                                       Dissolution& dissolution,
                                       Particles& particles, Bodies& bodies) {
    const Vec3 here = position_of(particles, i);
    const auto for_each_delivery = [&](auto visit) {
        for_each_body_at(
            bodies.streams, bodies.any_soluble ? bodies.state->bodies : 0, here, [&](u32 b) {
                Body& body = bodies.all[b];
                const i64 amount = i64(body.stream.delivery * deficit_of(solution, dissolution, i));
                if (amount > 0 && stream_weight(dissolution, walls, body.stream, here) > 0)
                    visit(body, amount);
            });
    };
    i64 solute = particles.solute[i], offered = 0;
    for_each_delivery([&](Body&, i64 amount) { offered += amount; });
    if (offered > 0) {
        const f32 room = ALMOST_ALL * f32(solution.saturation - solute);
        const f32 accepted = min(room / f32(offered), 1.0f);
        for_each_delivery([&](Body& body, i64 amount) {
            const i64 taken = min(i64(f32(amount) * accepted), amount);
            solute += taken;
            atomic_add(body.in_transit, -taken);
        });
    }
    particles.solute[i] = solute;
    atomic_add(dissolution.state->dissolved, solute);
}

// One thread of the solver calls this, after `end_sort`.
INLINE void end_exchange(const Settings& settings, const Solution& solution, const Clock& clock,
                         const Particles& particles, Dissolution& dissolution, Bodies& bodies) {
    DissolutionState& state = dissolution.state[0];
    const i64 mean = state.dissolved / max(particles.counts->particles, 1u);
    bodies.state->buoyant_gravity = settings.gravity * relative_density(solution, mean);
    state.mean_undersaturation =
        f32(solution.saturation - mean) / max(f32(solution.saturation), 1.0f);
    state.dissolved = 0;
    state.exchange_time = clock.time;
    state.max_transfer_coefficient *= 0.9f;
}
