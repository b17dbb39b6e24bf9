// The length of SPH's next step, and whether a rebuild of the list comes before it:
//
//     Δt = min(cfl·h/(c + the fastest speed), the limits of viscosity, gravity and exchange)
#pragma once

#include "dissolution/exchange.cuh"
#include "geometry/loads.cuh"
#include "layout/sources.h"
#include "liquid/sph/volume.cuh"
#include "liquid/sph/wall_loads.cuh"

// An exchange moves solute and relaxes the densities. It comes at least this often, except in plain
// liquid that has a still, convex container to itself. It needs a fresh list, so it joins any
// rebuild that comes when half of the wait is over.
constexpr f32 MAX_STEPS_BETWEEN_EXCHANGES = 48;
constexpr f32 EARLY_EXCHANGE = 0.5f;

INLINE f32 max_exchange_interval(const Settings& settings, const Solution& solution,
                                 const Dissolution& dissolution, const Sph& sph) {
    return min(sph.max_diffusion_interval, max_transfer_interval(settings, solution, dissolution));
}

INLINE void choose_time_step(const Walls& walls, f32 max_interval, Sph& sph, Clock& clock) {
    const f32 fastest = max(sqrtf(sph.state->max_speed_squared), walls.max_speed);
    const f32 acoustic = sph.cfl * (sph.support / 2) / (sph.equation.sound_speed + fastest);
    clock.time_step =
        sph.is_dry ? sph.max_time_step : min(min(acoustic, sph.max_time_step), max_interval);
}

STAGE(Once) end_step(u32, const Settings& settings, const Solution& solution,
                     const Dissolution& dissolution, const Sources& sources, const Fault& fault,
                     Clock& clock, Walls& walls, Bodies& bodies, Sph& sph) {
    const f32 max_interval = max_exchange_interval(settings, solution, dissolution, sph);
    for (u32 w = 0; w < walls.count && are_wall_loads_due(clock); w++)
        integrate_wall_load(walls, w, f64(clock.time_step) * STEPS_BETWEEN_WALL_LOADS);
    const f32 body_speed = bodies.state->max_speed;
    bodies.state->max_speed = 0;
    sph.state->body_travel += body_speed * clock.time_step;
    sph.state->max_speed_squared = max(sph.state->max_speed_squared, square(body_speed));
    advance_clock(clock);
    choose_time_step(walls, max_interval, sph, clock);
    // Letting the bound sink, and not resetting it, spares most particles an atomic operation.
    sph.state->max_speed_squared *= 0.99f;
    pose_walls(walls, clock.time);
    if (sph.is_dry) return enter_phase(clock, fault, STEPPING);

    const bool has_edges = sph.occlusion_words > 0;
    const bool exchanges = solution.substances.size() > 0 || walls.max_speed > 0 || has_edges ||
                           sources.emitters.size() + sources.drain_count + bodies.state->bodies > 0;
    const f32 waited =
        max((clock.steps - sph.state->exchange_step) / MAX_STEPS_BETWEEN_EXCHANGES,
            (exchange_interval(dissolution, clock) + clock.time_step) / max_interval);
    const bool stale = is_list_stale(sph, walls, clock.time);
    const bool exchange_is_due = exchanges && waited >= (stale ? EARLY_EXCHANGE : 1);
    enter_phase(clock, fault,
                exchange_is_due ? REBUILDING | EXCHANGING
                : stale         ? REBUILDING
                                : STEPPING);
}

STAGE(Once) end_rebuild(u32, const Settings& settings, const Solution& solution, const Walls& walls,
                        const Fault& fault, Clock& clock, Particles& particles, Bodies& bodies,
                        Dissolution& dissolution, Sph& sph) {
    SphState& state = sph.state[0];
    end_sort(particles.counts[0]);
    if (clock.phase & EXCHANGING) {
        state.exchange_step = clock.steps;
        choose_time_step(walls, max_exchange_interval(settings, solution, dissolution, sph), sph,
                         clock);
        end_exchange(settings, solution, clock, particles, dissolution, bodies);
        state.buoyant_gravity = bodies.state->buoyant_gravity;
    }
    state.max_displacement = {};
    state.max_negative_displacement = {};
    state.max_displacement_squared = 0;
    state.body_travel = 0;
    state.rebuild_time = clock.time;
    enter_phase(clock, fault, STEPPING);
}
