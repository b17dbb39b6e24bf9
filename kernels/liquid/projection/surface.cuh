// Finds the free surface from how full each cell is. Under a flat surface at a distance φ from its
// centre, a cell's trilinear kernel is filled to the share
//
//     f = (1 - φ)²/2 in air,   f = 1 - (1 + φ)²/2 in the liquid
//
// The open part of a cut cell may lie above or below its centre. So its liquid is poured into its
// layers from the bottom, and f is the fill that an uncut cell would have at that level.
#pragma once

#include "layout/sources.h"
#include "liquid/projection/stencil.cuh"

// A layer with no room says nothing of the level, so each is lent this much, which the cells beside
// it fill. Under a roof and in a sliver, disorder among the particles needs more.
constexpr f32 LENT_ROOM = 0.02f, LENT_ROOM_IN_DOUBT = 0.1f;
// A cell with less capacity than this is a sliver.
constexpr f32 SLIVER = 0.3f;
// Where the liquid round a cell is this full, a gap among its particles is not air.
constexpr f32 NEAR_SURFACE_FILL = 0.6f, BURIED_FILL = 0.8f;
// The fill that such a cell counts as having at least.
constexpr f32 BURIED_LEVEL = 0.75f;
// The greatest excess or lack of liquid that counts, as a share of a cell's capacity.
constexpr f32 MAX_VOLUME_ERROR = 0.5f;
// A face is fully open when the liquid can rise this many cells above its sill.
constexpr f32 SILL_DEPTH = 0.2f;

// A cell lies on a slope if its upper and lower halves differ by this much room.
constexpr f32 MIN_SLOPE = 0.02f;
// Liquid is calm under the first of these Froude numbers, on a cell, and not over the second.
constexpr f32 CALM_CELL = 0.2f, BRISK_CELL = 0.4f;

// What a cell holds, in cells of volume.
struct Contents {
    f32 amount, capacity;
    // Of each layer, from the bottom: its room, and what that would be with no solid.
    f32 room[4], whole[4];

    INLINE Contents(const Projection& grid, u32 cell) {
        const CellSums& sums = grid.sums[cell];
        const f32 outer = grid.step->outer_layer;
        amount = f32(sums.amount + sums.displaced) / VOLUME_SCALE;
        capacity = 1;
        UNROLLED for (u32 k = 0; k < 4; k++) {
            const f32 change = f32(sums.layers[k]) / VOLUME_SCALE;
            whole[k] = k % 3 == 0 ? outer : 0.5f - outer;
            room[k] = positive_part(whole[k] + change);
            capacity += change;
        }
        capacity = max(capacity, 1e-3f);
    }

    // How much solids have changed its layers.
    INLINE f32 cut() const {
        f32 sum = 0;
        UNROLLED for (u32 k = 0; k < 4; k++) sum += fabsf(room[k] - whole[k]);
        return sum;
    }

    // How much more room its lower half has than its upper.
    INLINE f32 bottom_heaviness() const { return room[0] + room[1] - room[2] - room[3]; }

    // `beside` is the fill of the cells at its height.
    INLINE f32 level_fill(f32 beside) const {
        const f32 total = room[0] + room[1] + room[2] + room[3];
        if (cut() == 0) return min(amount, 1.0f);
        const f32 roof = positive_part(bottom_heaviness()) / max(total, 1e-3f);
        const f32 lent = LENT_ROOM * min(4 * cut(), 1.0f) +
                         LENT_ROOM_IN_DOUBT * (roof + square(ramp(capacity, SLIVER, 0)));
        f32 rest = amount * total / capacity + lent * beside, fill = 0;
        UNROLLED for (u32 k = 0; k < 4; k++) {
            const f32 holds = room[k] + lent * whole[k];
            fill += whole[k] * clamp(rest / max(holds, 1e-9f), 0.0f, 1.0f);
            rest -= holds;
        }
        return fill;
    }

    // The room above the level at which an uncut cell has this fill.
    INLINE f32 room_above(f32 fill) const {
        f32 above = 0;
        UNROLLED for (u32 k = 0; k < 4; k++) {
            above += room[k] * (1 - clamp(fill / max(whole[k], 1e-9f), 0.0f, 1.0f));
            fill -= whole[k];
        }
        return above;
    }
};

// Of the particles at a cell's lower faces, on the cell's width.
INLINE f32 froude_number(const Settings& settings, const Projection& grid, u32 cell) {
    const CellSums& sums = grid.sums[cell];
    Vec3 velocity;
    UNROLLED for (u32 axis = 0; axis < 3; axis++) velocity[axis] =
        mean_velocity(grid, sums.momentum[axis], max(sums.weight[axis], 1u));
    const f32 wave_speed = sqrtf(length(settings.gravity) * grid.cell);
    return wave_speed > 0 ? length(velocity) / wave_speed : FAR;
}

// From 1 in liquid that is at rest to 0 in liquid that flows. A small bias in the surface stirs
// the one for ever, and is lost in the other's disorder.
INLINE f32 calmness(const Settings& settings, const Projection& grid, u32 cell) {
    return ramp(froude_number(settings, grid, cell), BRISK_CELL, CALM_CELL);
}

INLINE bool is_level(const Projection& grid, u32 axis) { return fabsf(grid.up[axis]) < 0.7f; }

// Adds up a measure over a cell and the neighbours that it is open to.
template <class Measure> INLINE Fullness smooth(const Projection& grid, u32 cell, Measure measure) {
    Fullness sum = measure(cell);
    for_each_side(grid, cell, [&](Side side) {
        if (open_share(grid, side) == 0) return;
        const Fullness other = measure(side.beyond);
        sum.near_amount += other.near_amount;
        sum.near_capacity += other.near_capacity;
        if (!is_level(grid, side.axis)) return;
        sum.level_fill += other.level_fill;
        sum.level_weight += other.level_weight;
    });
    return sum;
}

STAGE(EachCell) smooth_fills(u32 n, Projection& grid) {
    if (grid.sites[nth_cell(n)].clearance == 0) return;
    grid.fullness[nth_cell(n)] = smooth(grid, nth_cell(n), [&](u32 cell) {
        const Contents contents(grid, cell);
        const f32 amount = min(contents.amount, 1.25f * contents.capacity);
        const f32 weight =
            square(square(clamp(contents.capacity - grid.sums[cell].hole, 1e-3f, 1.0f)));
        const f32 fill =
            amount > 0 ? contents.level_fill(min(amount / contents.capacity, 1.0f)) : 0;
        const f32 capacity =
            max(contents.capacity - grid.sums[cell].hole, min(amount, contents.capacity));
        return Fullness{amount, capacity, weight * min(fill + grid.sums[cell].hole, 1.0f), weight};
    });
}

INLINE bool is_liquid(const Projection& grid, u32 cell) { return grid.medium[cell].level < 0; }

// The pressure's unknown is the change of velocity that it makes across a cell. This is a pressure
// over the solvent's density, for each unit of that.
INLINE f32 pressure_unit(const Projection& grid) { return grid.cell / grid.step->kick; }

// The last step's pressure, as that unknown.
INLINE f32 first_guess(const Projection& grid, u32 cell) {
    const f32 pressure = grid.past[cell].pressure;
    return pressure == NO_PRESSURE ? 0 : pressure / pressure_unit(grid);
}

STAGE(EachCell) find_surface(u32 n, const Settings& settings, const Solution& solution,
                             const Walls& walls, const Sources& sources, Projection& grid) {
    const u32 cell = nth_cell(n);
    Medium medium = {1, 1, solution.solvent_viscosity, 0};
    if (grid.sites[cell].clearance > 0 &&
        (grid.fullness[cell].near_amount > 0 || grid.sums[cell].hole > 0)) {
        const Fullness near = smooth(grid, cell, [&](u32 other) { return grid.fullness[other]; });
        const f32 around = near.near_amount / max(near.near_capacity, 1e-6f);
        const f32 beside = near.level_fill / near.level_weight;
        f32 buried = BURIED_LEVEL * ramp(around, NEAR_SURFACE_FILL, BURIED_FILL);
        // Under an overhang there is little room for air, so the cells beside it must agree.
        if (buried > beside && Contents(grid, cell).bottom_heaviness() > MIN_SLOPE)
            buried += (beside - buried) * calmness(settings, grid, cell);
        const f32 fill = clamp(Contents(grid, cell).level_fill(beside), buried, 1.0f);
        medium.level = fill > 0.5f ? sqrtf(2 - 2 * fill) - 1 : 1 - sqrtf(2 * fill);
        for (u32 d = walls.count; d < walls.count + sources.drain_count; d++) {
            const f32 depth =
                -wall_distance(walls, walls.all[d], centre_of(grid, cell)) / grid.cell;
            medium.level = max(medium.level, min(depth, 1.0f));
        }
        medium.density = relative_density(solution, CellMixture{solution, grid, cell});
        medium.viscosity = physical_viscosity(solution, CellMixture{solution, grid, cell});
        if (grid.grains.size() > 0) medium.density += grid.grains[cell].added_density;
        atomic_max(grid.step->max_viscosity, medium.viscosity / medium.density);
    }
    grid.medium[cell] = medium;
    grid.solution[cell] = {medium.level < 0 ? first_guess(grid, cell) : 0, 0};
}

// Pressure would drive liquid through the open part of an upright face even where all of that is
// above the surface, as on the top of a float or at a shore. No particle could follow, so nothing
// would stop that flow. The face therefore closes as the liquid's total head falls to its sill.
STAGE(EachCell) close_dry_faces(u32 n, const Settings& settings, Projection& grid) {
    const u32 cell = nth_cell(n);
    if (grid.sites[cell].distance > 1.5f) return;
    Cuts& cuts = grid.cuts[cell];
    UNROLLED for (u32 axis = 0; axis < 3; axis++) {
        if (cuts.sill[axis] < NO_SILL + MIN_FACE_SHARE / 2 || !is_level(grid, axis)) continue;
        const f32 own_depth = -grid.medium[cell].level,
                  other_depth = -grid.medium[next_cell(grid, cell, axis, false)].level;
        if (max(own_depth, other_depth) <= 0) continue;
        const f32 depth = max(own_depth + grid.up[axis] / 2, other_depth - grid.up[axis] / 2);
        const f32 velocity_head = square(min(froude_number(settings, grid, cell), 2.0f)) / 2;
        const f32 open =
            cuts.open[axis] * ramp(depth + velocity_head - cuts.sill[axis], 0, SILL_DEPTH);
        cuts.open[axis] = open < MIN_FACE_SHARE ? 0 : open;
    }
}

// A cell of liquid against the volume that it should hold.
struct VolumeError {
    // What the particles' shift should take out of it.
    f32 outflow;
    // The space that the liquid takes up in it.
    f32 occupied;
};

// A cell near the surface should lack what a sharp surface would leave, at the distance that its
// driest neighbour shows.
INLINE VolumeError volume_error(const Settings& settings, const Projection& grid, u32 cell) {
    const Contents contents(grid, cell);
    const f32 level = grid.medium[cell].level;
    f32 driest = -1, openness = 0;
    Vec3 rise{};
    for_each_side(grid, cell, [&](Side side) {
        const f32 open = open_share(grid, side), other = grid.medium[side.beyond].level;
        if (open == 0) return;
        openness += open;
        driest = max(driest, other);
        rise[side.axis] = max(rise[side.axis], other - level);
    });
    const f32 steepest = dot(rise, rise) > 0 ? max(max(rise.x, rise.y), rise.z) / length(rise) : 1;
    const f32 reach = clamp(1 + driest - steepest, 0.0f, 1.0f);
    f32 error = contents.amount - contents.capacity;
    if (error < 0) error = min(error + contents.room_above(1 - square(reach) / 2), 0.0f);
    // At a shore the surface is less sure, and drawing liquid in would pump it round for ever.
    if (error < 0 && driest > 0 && fabsf(contents.bottom_heaviness()) > MIN_SLOPE)
        error *= 1 - calmness(settings, grid, cell);
    const f32 share = clamp(error / contents.capacity, -MAX_VOLUME_ERROR, MAX_VOLUME_ERROR);
    const f32 occupied = driest < 0 ? contents.capacity : min(contents.amount, contents.capacity);
    return {share * min(contents.capacity, openness / 5),
            occupied - f32(grid.sums[cell].displaced) / VOLUME_SCALE};
}
