// The length of the next step, and whether a sort comes before it. No particle or wall moves more
// than two cells in a step, and no body more than one. Steps end exactly on each sample's time.
#pragma once

#include "liquid/projection/drag_correction.cuh"
#include "liquid/projection/to_particles.cuh"
#include "search/grid.cuh"

constexpr f32 COURANT_NUMBER = 2, BODY_COURANT_NUMBER = 1;
// An error in the liquid's volume lowers the first of those, but not below this.
constexpr f32 MIN_COURANT_NUMBER = 0.4f;
// The most that the limit on the step grows from one to the next.
constexpr f32 MAX_STEP_GROWTH = 1.25f;
constexpr u32 STEPS_TO_CLOSE_HOLES = 16;
// Speeds are resolved down to this, in m/s.
constexpr f32 MIN_SPEED_BOUND = 1e-6f;

// Pauses the run if the tiles do not fit, for the host to make room.
STAGE(Once) begin_grid_step(u32, const Solution& solution, const Particles& particles,
                            const Dissolution& dissolution, Clock& clock, Projection& grid) {
    if (!has_room(grid)) {
        clock.next_phase = STEPPING;
        clock.phase = PAUSED;
        return;
    }
    StepState& step = grid.step[0];
    step.kick = kick_interval(clock) / (1 + REFLECTION);
    step.speed_bound = max(step.speed_bound, MIN_SPEED_BOUND);
    if (step.solves == 0) step.outer_layer = outer_layer_share(grid);
    step.max_viscosity = 0;
    step.has_free_surface = 0;
    step.least_pressure = NONE;
    for (u32 s = 0; s < solution.substances.size(); s++)
        step.refunds[s] = dissolution.state->remainders[s] / max(particles.counts->particles, 1u);
    grid.state->max_speed = grid.state->max_ball_speed = 0;
}

// Divides the time until the next sample, or until a body enters the scene, into equal steps.
INLINE void fit_time_step(const Settings& settings, const Solution& solution,
                          const Dissolution& dissolution, const Bodies& bodies, Projection& grid,
                          Clock& clock) {
    const f32 limit =
        min(grid.state->limit, max_transfer_interval(settings, solution, dissolution));
    const f64 sample = (floor(clock.time / grid.sample_interval + 1e-6) + 1) * grid.sample_interval;
    const f64 entry = bodies.state->next_start, margin = limit / 16;
    const f64 end = entry > clock.time + margin && entry < sample - margin ? entry : sample;
    const f64 steps = ceil((end - clock.time) / limit - 1e-4);
    clock.time_step = f32((end - clock.time) / max(steps, 1.0));
    grid.state->landing = steps <= 1 ? end : 0;
}

// The time in which something that falls from this speed covers a distance.
INLINE f32 time_to_cover(f32 distance, f32 speed, f32 gravity) {
    return 2 * distance / max(speed + sqrtf(square(speed) + 2 * gravity * distance), 1e-12f);
}

// Liquid that strikes a pool or a wall goes as far into it as it moves in a step, before any
// pressure stops it. So steps are shorter while its volume is in error.
INLINE f32 courant_number(const Settings& settings, const Sources& sources,
                          const Particles& particles, const Projection& grid) {
    const f32 error =
        max(overall_volume_error(settings, sources, particles, grid), VOLUME_TOLERANCE);
    return max(COURANT_NUMBER * square(VOLUME_TOLERANCE / error), MIN_COURANT_NUMBER);
}

INLINE void limit_by_flow(const Settings& settings, const Walls& walls, const Sources& sources,
                          const Particles& particles, f32 body_speed, Projection& grid) {
    ProjectionState& state = grid.state[0];
    const f32 gravity = length(settings.gravity), speed = max(state.max_speed, walls.max_speed);
    const f32 courant = courant_number(settings, sources, particles, grid);
    const f32 limit = min(time_to_cover(courant * grid.cell, speed, gravity),
                          time_to_cover(BODY_COURANT_NUMBER * grid.cell, body_speed, gravity));
    const f32 ball_limit = time_to_cover(BALL_COURANT_NUMBER * grid.cell, state.max_ball_speed, 0);
    state.limit =
        min(min(limit, ball_limit), min(grid.max_time_step, MAX_STEP_GROWTH * state.limit));
}

// Before the first step.
STAGE(Once) start_clock(u32, const Settings& settings, const Solution& solution, const Walls& walls,
                        const Sources& sources, const Particles& particles,
                        const Dissolution& dissolution, const Bodies& bodies, Clock& clock,
                        Projection& grid) {
    f32 body_speed = 0;
    for (u32 b = 0; b < bodies.state->bodies; b++)
        body_speed = max(body_speed, surface_speed(bodies.all[b]));
    grid.state->limit = FAR;
    limit_by_flow(settings, walls, sources, particles, body_speed, grid);
    grid.state->limit /= 4;
    grid.state->steps_with_holes = STEPS_TO_CLOSE_HOLES;
    fit_time_step(settings, solution, dissolution, bodies, grid, clock);
}

STAGE(Once) end_first_look(u32, const Settings& settings, const Solution& solution,
                           const Dissolution& dissolution, const Bodies& bodies, Clock& clock,
                           Projection& grid) {
    fit_time_step(settings, solution, dissolution, bodies, grid, clock);
    grid.step->previous_tiles = 0;
    clock.phase = PAUSED;
}

// Moves the walls to the step's end, for the particles to meet them there.
STAGE(EachWall) advance_walls(u32 w, const Clock& clock, Walls& walls, Projection& grid) {
    integrate_wall_load(walls, w, clock.time_step);
    grid.walls[w] = walls.all[w];
    const f64 end = grid.state->landing > 0 ? grid.state->landing : clock.time + clock.time_step;
    if (walls.moving.size() > 0) pose_wall(walls, w, end);
}

STAGE(Once) end_grid_step(u32, const Settings& settings, const Solution& solution,
                          const Walls& walls, const Sources& sources, const Particles& particles,
                          const Fault& fault, Clock& clock, Dissolution& dissolution,
                          Bodies& bodies, Projection& grid) {
    ProjectionState& state = grid.state[0];
    end_exchange(settings, solution, clock, particles, dissolution, bodies);
    advance_clock(clock);
    if (state.landing > 0) clock.time = state.landing;
    if (clock.time >= bodies.state->next_start) clock.wants_survey = 1;
    limit_by_flow(settings, walls, sources, particles, bodies.state->max_speed, grid);
    bodies.state->max_speed = 0;
    fit_time_step(settings, solution, dissolution, bodies, grid, clock);
    state.steps_with_holes -= state.steps_with_holes > 0;
    const bool is_sort_due = ++state.steps_since_sort >= grid.steps_between_sorts;
    enter_phase(clock, fault, is_sort_due ? REBUILDING | EXCHANGING : STEPPING);
}

STAGE(EachKeptParticle) keep_sorted(u32 i, Particles& particles) { adopt_sorted(particles, i); }

STAGE(Once) end_grid_rebuild(u32, const Fault& fault, Clock& clock, Particles& particles,
                             Projection& grid) {
    end_sort(particles.counts[0]);
    grid.state->steps_since_sort = 0;
    enter_phase(clock, fault, STEPPING);
}

STAGE(EachParticle) stop_particles(u32 i, Particles& particles, Projection& grid) {
    store_motion(particles, grid, i, {}, {});
}
