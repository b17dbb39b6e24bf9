// What the grid has for the particles at the end of a step.
//
// Moving particles and then projecting their velocity loses energy, most of all in a swirl. So the
// change of velocity is carried on by a share β, part of the way to a reflection (Zehnder, Narain &
// Thomaszewski 2018), and forces act for a time that is shorter to match:
//
//     u ← u + β·(u - u_start)
//
// Solute diffuses as each particle goes a share α of the way to the mean round it. There and back,
// the trilinear weights spread it with a variance of 2/3·s·Δx² along each axis, where s is the
// particles' mean spread. So α = 3·D·Δt/(s·Δx²). That makes no new extreme, and crosses no solid.
#pragma once

#include "liquid/projection/pressure.cuh"
#include "liquid/projection/solute.cuh"

constexpr f32 REFLECTION = 0.5f;
// Sub-grid mixing is Smagorinsky's, on the spacing, with a constant of 0.19 and a Schmidt number
// of 0.7. This is D over the rate of strain, in square cells.
constexpr f32 EDDY_DIFFUSIVITY = 0.013f;
// A face just outside the liquid keeps its own motion once that differs from the liquid's by this
// Froude number, on a cell. A smaller difference is only disorder, and would make the surface
// simmer.
constexpr f32 SPLASH_FROUDE = 0.2f;

// √(2·S:S) at a cell, for each cell of distance.
INLINE f32 strain_rate(const Projection& grid, u32 cell) {
    const Flow& own = grid.flow[cell];
    Vec3 slopes[3] = {};
    UNROLLED for (u32 across = 0; across < 3; across++) {
        const u32 other = next_cell(grid, cell, across, true);
        UNROLLED for (u32 axis = 0; axis < 3; axis++) {
            if (grid.friction[cell].links >> (6 * axis + 2 * across + 1) & 1)
                slopes[axis][across] = grid.flow[other].velocity[axis] - own.velocity[axis];
        }
    }
    const f32 stretch = square(slopes[0].x) + square(slopes[1].y) + square(slopes[2].z);
    return sqrtf(2 * stretch + square(slopes[0].y + slopes[1].x) +
                 square(slopes[0].z + slopes[2].x) + square(slopes[1].z + slopes[2].y));
}

// The pressure that a cell outside the liquid would have, from those beside it.
INLINE f32 extrapolated_pressure(const Settings& settings, const Projection& grid, u32 cell) {
    f32 sum = 0, count = 0;
    for_each_side(grid, cell, [&](Side side) {
        if (leak_of<0>(grid, side.beyond) == 0) return;
        sum +=
            solved_pressure(settings, grid, side.beyond) -
            side.sign * settings.gravity[side.axis] * grid.cell * grid.medium[side.beyond].density;
        count++;
    });
    return count > 0 ? sum / count : NO_PRESSURE;
}

// Carries the liquid's change of velocity one face into the air.
INLINE void extend_into_air(const Settings& settings, const Projection& grid, u32 cell, u32 axis,
                            FaceResult& result, f32& acceleration) {
    f32 count = 0, start = 0, velocity = 0, shift = 0, accelerations = 0;
    for_each_side(grid, cell, [&](Side side) {
        const Flow& other = grid.flow[side.beyond];
        if (other.mobility[axis] == 0 || (side.axis != axis && open_share(grid, side) == 0)) return;
        count++;
        start += other.start[axis];
        velocity += other.velocity[axis];
        shift += other.shift[axis];
        accelerations += grid.past[side.beyond].acceleration[axis];
    });
    if (count == 0) return;
    const f32 difference = grid.flow[cell].start[axis] - start / count;
    const f32 calm = square(SPLASH_FROUDE) * length(settings.gravity) * grid.cell + 1e-20f;
    result.velocity =
        velocity / count + difference * square(difference) / (square(difference) + calm);
    result.shift = shift / count;
    acceleration = accelerations / count;
}

// Ends a cell's step.
STAGE(EachCell) finish_cells(u32 n, const Settings& settings, const Solution& solution,
                             const Clock& clock, Dissolution& dissolution, Walls& walls,
                             Bodies& bodies, Projection& grid) {
    const u32 cell = nth_cell(n);
    const Flow& own = grid.flow[cell];
    Past past = {grid.past[cell].acceleration, NO_PRESSURE};
    UNROLLED for (u32 axis = 0; axis < 3; axis++) {
        FaceResult face = {own.velocity[axis], 0, own.shift[axis], grid.cuts[cell].open[axis] > 0};
        if (face.is_open && own.mobility[axis] == 0 && grid.sums[cell].weight[axis] > 0)
            extend_into_air(settings, grid, cell, axis, face, past.acceleration[axis]);
        face.change = (face.velocity - own.start[axis]) * (1 + REFLECTION);
        face.velocity = own.start[axis] + face.change;
        grid.results[cell].faces[axis] = face;
    }

    CentreResult centre = {{}, NO_PRESSURE};
    if (leak_of<0>(grid, cell) > 0) {
        past.pressure = centre.pressure = solved_pressure(settings, grid, cell);
    } else {
        past.pressure = extrapolated_pressure(settings, grid, cell);
    }
    if (grid.sites[cell].distance < 2 * CELL_RADIUS) {
        CellLoad load = {settings, walls, bodies, centre_of(grid, cell)};
        if (is_liquid(grid, cell))
            load_with_pressure(grid, cell, past.pressure == NO_PRESSURE ? 0 : past.pressure, load);
        else if (past.pressure != NO_PRESSURE && grid.sites[cell].clearance > 0)
            add_heads_in_air(grid, cell, past.pressure, bodies);
        load_with_weight(grid, cell, load);
        load.hand_over();
    }
    f32 eddies = -1;
    for (u32 s = 0; s < solution.substances.size(); s++) {
        SoluteResult result = {0, 0, uptake_in(solution, grid, cell, s)};
        if (solute_sum(grid, cell, s) > 0) {
            atomic_add(tally_of(dissolution).dissolved[s],
                       solute_sum(grid, cell, s) / i64(VOLUME_SCALE / 8));
            result.mean = mean_solute(grid, cell, s);
            if (eddies < 0) eddies = EDDY_DIFFUSIVITY * strain_rate(grid, cell) / grid.cell;
            const f32 molecules = diffusivity_at(solution.substances[s], i64(result.mean)) *
                                  dissolution.speedup / square(grid.cell);
            const f32 rate = 3 * (molecules + eddies) / mean_spread(grid.sums[cell]);
            result.mixing = min(rate * clock.time_step, 1 - MAX_UPTAKE);
        }
        if (s == 0) {
            centre.solute = result;
        } else {
            other_solute(grid, cell, s).result = result;
        }
    }
    grid.results[cell].centre = centre;
    grid.history[cell] = past;
}
