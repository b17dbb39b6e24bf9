// The grid does not resolve the boundary layer on a free ball, so its drag there is a matter of the
// spacing. The force that it lacks of the drag law's (solids/buoyancy.cuh) is therefore added. With
// u and a the liquid's velocity and acceleration on a shell round the ball, and m the displaced
// mass,
//
//     lack = (M - m)·g + 1.5·m·a - drag(v - u) - (M + m/2)·dv/dt
//
// The correction follows that slowly, so waves and impacts pass untouched. It fades out at the free
// surface, in contact, for other shapes, and where the flow is slow enough for the grid.
#pragma once

#include "liquid/projection/point_bodies.cuh"

constexpr u32 SHELL_POINTS = 64;
// The correction fades in between these sphericities, Reynolds numbers and wet shares of the shell.
constexpr f32 NOT_ROUND = 0.9f, ROUND = 0.96f;
constexpr f32 RESOLVED_REYNOLDS = 50, UNRESOLVED_REYNOLDS = 100;
constexpr f32 EXPOSED_SHELL = 0.6f, BURIED_SHELL = 0.9f;
// A ball that is corrected moves no more than this many cells in a step, or its speed would jitter.
constexpr f32 BALL_COURANT_NUMBER = 0.4f;

INLINE f32 roundness(const Body& body) {
    return ramp(PI * square(equivalent_diameter(body)) / body.shape.area, NOT_ROUND, ROUND);
}

// Evenly spread over the unit sphere, in a Fibonacci spiral.
INLINE Vec3 shell_point(u32 n) {
    const f32 z = 1 - (2 * n + 1.0f) / SHELL_POINTS, turn = 2.39996323f * n,
              ring = sqrtf(1 - z * z);
    return {ring * cosf(turn), ring * sinf(turn), z};
}

STAGE(EachBodyTeam) correct_drag(u32 b, Team team, const Settings& settings,
                                 const Solution& solution, const Clock& clock, Bodies& bodies,
                                 Projection& grid) {
    Body& body = bodies.all[b];
    if (!is_resolved(settings, body)) return;
    Coupling& coupling = body.coupling;
    if (body.is_driven || !body.is_wet || roundness(body) == 0) {
        coupling.drag_correction = coupling.disturbance = {};
        return;
    }
    const f32 radius = equivalent_diameter(body) / 2,
              shell = radius + max(radius, 1.5f * grid.cell);
    Vec3 velocity{}, acceleration{};
    f32 wet = 0, open = 0;
    for (u32 n = team.lane; n < SHELL_POINTS; n += team.size) {
        const Vec3 at = among_centres(grid, point_at(body, shell_point(n) * shell));
        const u32 cell = find_cell(grid, round_down(at + Vec3{0.5f, 0.5f, 0.5f}));
        if (cell >= TILE_CELLS && grid.sites[cell].distance < CELL_RADIUS) continue;
        open++;
        if (!is_liquid(grid, cell)) continue;
        wet++;
        for_each_side(grid, cell, [&](Side side) {
            velocity[side.axis] += particle_velocity(grid, side.holder, side.axis) / 2;
            acceleration[side.axis] += grid.past[side.holder].acceleration[side.axis] / 2;
        });
    }
    wet = team.sum(wet);
    open = team.sum(open);
    velocity = team_sum(team, velocity) / max(wet, 1.0f);
    acceleration = team_sum(team, acceleration) / max(wet, 1.0f);
    if (team.lane != 0) return;

    const f32 viscosity = solution.solvent_viscosity, dt = clock.time_step;
    const Vec3 slip = body.velocity - (velocity - coupling.disturbance);
    const f32 speed = length(slip), drag = drag_by_law(body, viscosity, speed);
    // The shell is near enough to be in the ball's own wake.
    const f32 mass = 2 * PI * shell * square(shell),
              decay = 6 * PI * viscosity * shell + 4 * PI * square(shell) * speed;
    coupling.disturbance = (coupling.disturbance * mass + slip * (drag * dt)) / (mass + decay * dt);

    // Forces are over the body's mass.
    const f32 displaced = solution.solvent_density / body.density;
    const Vec3 lack = settings.gravity - bodies.state->buoyant_gravity * displaced +
                      acceleration * (1.5f * displaced) -
                      slip * (drag * displaced / volume_of(body)) -
                      (settings.gravity + coupling.by_liquid.linear) * (1 + displaced / 2);
    const bool is_alone = dot(coupling.by_others.linear, coupling.by_others.linear) == 0;
    const f32 share =
        is_alone * roundness(body) * ramp(wet / max(open, 1.0f), EXPOSED_SHELL, BURIED_SHELL) *
        ramp(speed * 2 * radius / max(viscosity, 1e-12f), RESOLVED_REYNOLDS, UNRESOLVED_REYNOLDS);
    const f32 rate = dt * (speed / radius + 9 * viscosity / square(radius));
    Vec3& correction = coupling.drag_correction;
    correction +=
        ((lack + correction) * share - correction) * (is_alone ? min(rate / (1 + rate), 0.5f) : 1);
    if (share == 0 && dot(correction, correction) < 1e-8f) correction = {};
    add_load(body, bodies.loads[b], {}, correction * (body.mass / solution.solvent_density));
    if (share > 0) atomic_max(grid.state->max_ball_speed, length(body.velocity));
}

// The liquid round a ball takes the reaction, less the further out it is.
STAGE(EachCell) react_to_correction(u32 n, const Solution& solution, const Bodies& bodies,
                                    Projection& grid) {
    const u32 cell = nth_cell(n);
    if (grid.sites[cell].distance >= SOLID_REACH || !is_liquid(grid, cell)) return;
    const Vec3 centre = centre_of(grid, cell);
    for_each_body_at(bodies.wetting, bodies.state->bodies, centre, [&](u32 b) {
        const Body& body = bodies.all[b];
        const Vec3 correction = body.coupling.drag_correction;
        if (dot(correction, correction) == 0) return;
        const f32 radius = equivalent_diameter(body) / 2,
                  width = clamp(1.4f * radius, 1.5f * grid.cell, (SOLID_REACH - 0.5f) * grid.cell);
        const f32 volume =
            PI * width * (2 * square(radius) + 4 * radius * width / 3 + square(width) / 3);
        const Vec3 change =
            correction * (-body.mass / solution.solvent_density / volume * grid.step->kick);
        Vec3 weights;
        UNROLLED for (u32 axis = 0; axis < 3; axis++) {
            weights[axis] = ramp(length(lever_to(body, face_point(grid, centre, axis))),
                                 radius + width, radius);
        }
        atomic_add_fixed(grid.forcing[cell].impulse, change * weights, FORCING_UNIT);
    });
}
