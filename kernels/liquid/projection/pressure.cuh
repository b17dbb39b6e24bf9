// The pressure that makes the flow incompressible, and a shift of the particles that keeps the
// liquid's volume (Kugelstadt et al. 2019). With w the faces' open shares, J the faces that the
// free bodies cover, and M those bodies' masses:
//
//     (A + J·M⁻¹·Jᵀ)·δp = inflow - Σ ±(w·u + (1 - w)·u_solid),   A = -∇·(w/ρ·∇)
//                  A·ψ = the cell's excess of liquid
//
// Both are solved together by preconditioned conjugate gradients, in the form that has one
// reduction for each iteration (Chronopoulos & Gear 1989). δp is the change from the last step.
#pragma once

#include "liquid/projection/multigrid.cuh"

// A cell gives this much to a change of pressure, which keeps the matrix regular in a sealed
// pocket. A sliver, which moving solids may seal and squeeze, gives more.
constexpr f32 COMPLIANCE = 1e-6f, SLIVER_COMPLIANCE = 1e-4f;
// A narrow gap under a sunk body is open by this share of a face to the liquid round the body, so
// the pocket that it closes can drain.
constexpr f32 GAP_LEAK = MIN_FACE_SHARE;
// The solve ends when an iteration changes the velocity by less than these shares of what gravity
// adds in a step, and of the greatest speed. That is the root mean square over the liquid.
constexpr f32 GRAVITY_TOLERANCE = 0.01f, SPEED_TOLERANCE = 2e-4f;
constexpr u32 MIN_PRESSURE_ITERATIONS = 2, MAX_PRESSURE_ITERATIONS = 400;
// The furthest that a particle is shifted along an axis in one step, in cells.
constexpr f32 MAX_SHIFT = 0.5f;
// The shift undoes this share of each cell's error, as more would stir liquid that is at rest. It
// undoes all of it when the whole liquid's volume is in error by the second share.
constexpr f32 VOLUME_GAIN = 0.5f, VOLUME_TOLERANCE = 0.002f;
// No shift can rid a sealed pocket of its excess. The iteration would seek one in ever longer
// steps, which spoil the shift everywhere else. So it declines a step that is longer than this,
// where the preconditioner's own is 1, and starts afresh.
constexpr f32 MAX_SHIFT_STEP = 4;

// Returns the two right-hand sides, 1 for liquid, and the volume that is taken up.
INLINE Vec4 assemble_cell(const Solids& solids, Projection& grid, u32 cell) {
    grid.direction[cell] = grid.direction_image[cell] = grid.correction_image[cell] = {};
    grid.levels[0].residual[cell] = grid.levels[0].correction[cell] = {};
    grid.levels[0].couplings[cell] = {};
    grid.is_coupled[cell] = 0;
    if (!is_liquid(grid, cell)) return {0, 0, 0, f32(grid.sums[cell].amount) / VOLUME_SCALE};

    Vec3 lower{};
    f32 to_air = 0, openness = 0;
    f32 inflow = grid.forcing.size() > 0 ? from_fixed(grid.forcing[cell].inflow, FORCING_UNIT) : 0;
    for_each_side(grid, cell, [&](Side side) {
        const f32 open = open_share(grid, side);
        const Flow& flow = grid.flow[side.holder];
        const f32 conductance = open * flow.mobility[side.axis];
        openness += open;
        inflow -= side.sign * open * flow.velocity[side.axis];
        if (!is_liquid(grid, side.beyond)) {
            to_air += conductance;
        } else if (side.sign < 0) {
            lower[side.axis] = conductance;
        }
    });
    // A cell that is closed all round has no flow to solve for.
    if (openness == 0) return {0, 0, 0, f32(grid.sums[cell].amount) / VOLUME_SCALE};
    const u32 at_gap = body_at_gap(grid, cell);
    for_each_cover(grid, cell, [&](Side side, u32 solid, Vec3 point, f32 share) {
        // A narrow gap moves as a whole, so nothing squeezes it.
        if (at_gap != NONE) solid = grid.sites[cell].solid;
        if (at_gap == NONE && solids.is_free(solid)) {
            const CoupledBody& coupled = grid.bodies[solid];
            const Vec3 lever = lever_to(solids.bodies.all[solid], point);
            inflow -= share * covered_outflow(coupled, coupled.velocity, lever, side);
            grid.is_coupled[cell] = 1;
        } else {
            inflow -= side.sign * share * solids.velocity(solid, point)[side.axis];
        }
    });
    if (to_air > 0 && !grid.step->has_free_surface) atomic_or(grid.step->has_free_surface, 1);
    f32 compliance = COMPLIANCE + SLIVER_COMPLIANCE * square(ramp(openness, 2, 0));
    if (at_gap != NONE) {
        const Body& body = solids.bodies.all[at_gap];
        const f32 around =
            linear_pressure(solids.bodies, body, lever_to(body, centre_of(grid, cell)));
        const f32 leak = GAP_LEAK * submergence(body);
        inflow += leak * (around / pressure_unit(grid) - first_guess(grid, cell));
        compliance += leak;
    }
    const VolumeError error = volume_error(solids.settings, grid, cell);
    grid.levels[0].couplings[cell] = extend(lower, to_air + compliance);
    grid.levels[0].residual[cell] = {inflow, error.outflow};
    return {inflow, error.outflow, 1, error.occupied};
}

STAGE(EachGridTile) assemble(u32 index, const Settings& settings, const Walls& walls,
                             const Bodies& bodies, Projection& grid) {
    const u32 slot = index + 1;
    sum_over_block(
        [&](u32 n) {
            return assemble_cell({settings, walls, bodies, grid}, grid, slot * TILE_CELLS + n);
        },
        [&](u32 n, f32 sum) { atomic_add_exact(grid.step->totals[n], sum); });
    coarsen<1>(grid, slot);
}

// As a share of the whole liquid's volume, at the start of the latest step. An emitter adds a whole
// layer of particles at once, while the grid takes its flow steadily, so that much is no error.
INLINE f32 overall_volume_error(const Settings& settings, const Sources& sources,
                                const Particles& particles, const Projection& grid) {
    const f32 layers = sources.nozzle_points.size() * particle_volume(settings);
    const f32 volume = max(particles.counts->particles, 1u) * particle_volume(settings);
    return positive_part(fabsf(f32(grid.state->swelling)) - layers) / volume;
}

STAGE(Once) begin_pressure(u32, const Settings& settings, const Particles& particles, Clock& clock,
                           Projection& grid) {
    StepState& step = grid.step[0];
    const Unknowns sums = {f32(take_exact(step.totals[0])), f32(take_exact(step.totals[1]))};
    const f32 cells = max(f32(take_exact(step.totals[2])), 1.0f);
    grid.state->swelling =
        (8 * take_exact(step.totals[3]) - particles.counts->particles) * particle_volume(settings);
    // With no way out for the liquid, the equations can be met only if their sum is zero.
    step.excess = step.has_free_surface ? Unknowns{} : sums * (1 / cells);
    step.alpha = step.beta = step.gamma = {};
    step.iterations = 0;
    step.tolerance = cells * square(max(GRAVITY_TOLERANCE * length(settings.gravity) * step.kick,
                                        SPEED_TOLERANCE * step.speed_bound));
    clock.phase |= ITERATING;
}

// Takes the step that the last iteration chose, and starts the next V-cycle.
STAGE(EachCell) update_solution(u32 n, Projection& grid) {
    const u32 cell = nth_cell(n);
    if (leak_of<0>(grid, cell) == 0) return;
    const StepState& step = grid.step[0];
    const Unknowns direction = grid.levels[0].correction[cell] + grid.direction[cell] * step.beta;
    const Unknowns image = grid.correction_image[cell] + grid.direction_image[cell] * step.beta;
    grid.direction[cell] = direction;
    grid.direction_image[cell] = image;
    grid.solution[cell] = grid.solution[cell] + direction * step.alpha;
    set_residual<0>(grid, cell, grid.levels[0].residual[cell] - image * step.alpha - step.excess);
}

STAGE(EachCell) push_with_correction(u32 n, const Settings& settings, const Walls& walls,
                                     const Bodies& bodies, Projection& grid) {
    const u32 cell = nth_cell(n);
    if (grid.is_coupled[cell])
        push_bodies({settings, walls, bodies, grid}, grid, cell,
                    grid.levels[0].correction[cell].pressure);
}

STAGE(EachBody) respond_to_correction(u32 b, const Settings& settings, const Bodies& bodies,
                                      Projection& grid) {
    CoupledBody& coupled = grid.bodies[b];
    if (is_coupled(settings, bodies.all[b]))
        coupled.response = response_to(coupled, take_uneven_push(coupled, bodies.all[b]));
}

// Applies the matrix to a cell's correction z, and returns its parts of r·z and z·Az.
INLINE Vec4 apply_matrix(const Solids& solids, Projection& grid, u32 cell) {
    if (leak_of<0>(grid, cell) == 0) return {};
    const Level& level = grid.levels[0];
    const Unknowns own = level.correction[cell];
    Unknowns image = own * leak_of<0>(grid, cell);
    for_each_coupling<0>(grid, cell, [&](u32 other, f32 conductance) {
        image = image + (own - level.correction[other]) * conductance;
    });
    if (grid.is_coupled[cell]) {
        for_each_cover(grid, cell, [&](Side side, u32 solid, Vec3 point, f32 share) {
            if (!solids.is_free(solid)) return;
            const Vec3 lever = lever_to(solids.bodies.all[solid], point);
            const CoupledBody& coupled = grid.bodies[solid];
            image.pressure += share * covered_outflow(coupled, coupled.response, lever, side);
        });
    }
    grid.correction_image[cell] = image;
    const Unknowns gamma = level.residual[cell] * own, delta = image * own;
    return {gamma.pressure, delta.pressure, gamma.shift, delta.shift};
}

STAGE(EachGridTile) multiply(u32 index, const Settings& settings, const Walls& walls,
                             const Bodies& bodies, Projection& grid) {
    const u32 first = (index + 1) * TILE_CELLS;
    sum_over_block(
        [&](u32 n) { return apply_matrix({settings, walls, bodies, grid}, grid, first + n); },
        [&](u32 n, f32 sum) { atomic_add_exact(grid.step->products[n], sum); });
}

// One equation's scalars. It stands still once only rounding is left of its residual.
INLINE void choose_step(f64 gamma, f64 delta, bool is_first, f32& first_gamma, f32& last_gamma,
                        f32& alpha, f32& beta) {
    if (is_first) first_gamma = f32(gamma);
    const f64 ratio = alpha > 0 ? gamma / last_gamma : 0;
    const f64 curvature = alpha > 0 ? delta - ratio * gamma / alpha : delta;
    const bool is_sound = gamma > 1e-11 * first_gamma && gamma > 1e-30 && curvature > 0;
    alpha = is_sound ? f32(gamma / curvature) : 0;
    beta = is_sound ? f32(ratio) : 0;
    last_gamma = f32(gamma);
}

STAGE(Once) judge_iteration(u32, Clock& clock, Fault& fault, Projection& grid) {
    StepState& step = grid.step[0];
    f64 products[4];
    for (u32 n = 0; n < 4; n++) products[n] = take_exact(step.products[n]);
    const bool is_first = step.iterations++ == 0;
    choose_step(products[0], products[1], is_first, step.first_gamma.pressure, step.gamma.pressure,
                step.alpha.pressure, step.beta.pressure);
    choose_step(products[2], products[3], is_first, step.first_gamma.shift, step.gamma.shift,
                step.alpha.shift, step.beta.shift);
    if (step.alpha.shift > MAX_SHIFT_STEP) step.alpha.shift = step.beta.shift = 0;
    step.excess = {};
    const f32 gamma = step.gamma.pressure;
    const bool is_converged = (gamma * max(step.alpha.pressure, 1.0f) <= step.tolerance ||
                               gamma <= 1e-11f * step.first_gamma.pressure) &&
                              step.iterations >= MIN_PRESSURE_ITERATIONS;
    const bool is_finite = fabs(products[0]) < 1e30;
    if (!is_converged && is_finite && step.iterations < MAX_PRESSURE_ITERATIONS) return;
    if (!is_converged || !is_finite)
        report_fault(fault, is_finite ? FAULT_NOT_CONVERGED : FAULT_NOT_FINITE, {});
    step.all_iterations += step.iterations;
    step.solves++;
    clock.phase &= ~ITERATING;
}

// An integer that has a float's order.
INLINE u32 ordered_bits(f32 value) { return float_bits(value) ^ (value < 0 ? ~0u : 1u << 31); }

STAGE(EachCell) project(u32 n, const Settings& settings, const Sources& sources,
                        const Particles& particles, Projection& grid) {
    const u32 cell = nth_cell(n);
    Flow& flow = grid.flow[cell];
    const auto change = [&](u32 of) {
        return is_liquid(grid, of) ? grid.solution[of].pressure - first_guess(grid, of) : 0;
    };
    const f32 error = overall_volume_error(settings, sources, particles, grid) / VOLUME_TOLERANCE;
    const f32 gain = VOLUME_GAIN + (1 - VOLUME_GAIN) * ramp(error, 0.5f, 1);
    Vec3 acceleration = settings.gravity;
    UNROLLED for (u32 axis = 0; axis < 3; axis++) {
        const f32 mobility = flow.mobility[axis];
        if (grid.cuts[cell].open[axis] == 0) acceleration[axis] = 0;
        if (mobility == 0) continue;
        const u32 below = next_cell(grid, cell, axis, false);
        const Unknowns rise = grid.solution[cell] - grid.solution[below];
        flow.velocity[axis] -= mobility * (change(cell) - change(below));
        flow.shift[axis] = clamp(-mobility * gain * rise.shift, -MAX_SHIFT, MAX_SHIFT);
        acceleration[axis] -= mobility * rise.pressure / grid.step->kick;
    }
    grid.past[cell].acceleration = acceleration;
    if (grid.step->has_free_surface || leak_of<0>(grid, cell) == 0) return;
    const u32 bits = ordered_bits(grid.solution[cell].pressure);
    if (bits < grid.step->least_pressure) atomic_fetch_min(grid.step->least_pressure, bits);
}

// Of a cell of liquid, over the solvent's density. In a sealed container it is zero at the edge of
// the cell where it is least.
INLINE f32 solved_pressure(const Settings& settings, const Projection& grid, u32 cell) {
    const u32 bits = grid.step->least_pressure;
    if (bits == NONE) return grid.solution[cell].pressure * pressure_unit(grid);
    const f32 least = bits_as_float(bits ^ (bits >> 31 ? 1u << 31 : ~0u));
    return (grid.solution[cell].pressure - least) * pressure_unit(grid) +
           length(settings.gravity) * grid.cell / 2;
}
