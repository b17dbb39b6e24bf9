// What grains do to the liquid. They take up room in it, and those that it bears add to its
// density. Fine grains move with the liquid, so that is all of their effect. Coarse ones also give
// it the momentum of any change in their slip w:
//
//     ρ = ρ_liquid + φ·(ρ_grain - ρ_liquid),   f = -φ·ρ_grain·dw/dt
//
// A bed's weight is borne by the floor, and its buried grains resist the flow through it.
#pragma once

#include "dissolution/parcels.cuh"
#include "liquid/projection/viscosity.cuh"

// The share of a bed's space that its grains fill.
constexpr f32 PACKING = 0.6f;
// Volumes of grains are summed in this many cells.
constexpr f32 GRAIN_VOLUME_UNIT = 1e-4f;

// Also lets in the parcels that are due.
STAGE(EachParcel) find_parcel_tiles(u32 n, const Settings& settings, const Clock& clock,
                                    const Walls& walls, const Bodies& bodies, Powders& powders,
                                    Projection& grid) {
    const Parcel& parcel = powders.parcels[n];
    if (parcel.phase == PARCEL_WAITING) admit_parcel(settings, clock, walls, bodies, n, powders);
    if (is_present(parcel)) reach_tiles(grid, parcel.position);
}

INLINE CellStencil stencil_of(const Projection& grid, const Parcel& parcel) {
    return {grid, parcel.home, parcel.corners, fraction_of(among_centres(grid, parcel.position))};
}

INLINE f32 cell_volume(const Projection& grid) { return grid.cell * square(grid.cell); }

STAGE(EachParcel) scatter_parcels(u32 n, const Settings& settings, const Walls& walls,
                                  const Bodies& bodies, Powders& powders, Projection& grid) {
    Parcel& parcel = powders.parcels[n];
    if (!is_present(parcel)) return;
    const CellStencil stencil = stencil_at({settings, walls, bodies, grid}, parcel.position);
    parcel.home = stencil.lowest;
    parcel.corners = stencil.corners;
    const f32 volume = volume_of(powders.all[parcel.powder], parcel) / cell_volume(grid);
    const f32 kick = grid.step->kick / cell_volume(grid);
    const bool pushes = dot(parcel.reaction, parcel.reaction) > 0;
    stencil.for_each_cell([&](u32 cell, f32 weight) {
        CellGrains& sums = grid.grains[cell];
        atomic_add_fixed(sums.volume, weight * volume, GRAIN_VOLUME_UNIT);
        if (parcel.phase == PARCEL_RESTING) {
            atomic_add_fixed(sums.resting, weight * volume, GRAIN_VOLUME_UNIT);
        } else if (parcel.excess_density != 0) {
            atomic_add_fixed(sums.excess, weight * volume * parcel.excess_density,
                             GRAIN_VOLUME_UNIT);
        }
        if (pushes) atomic_add_fixed(sums.impulse, parcel.reaction * (weight * kick), FORCING_UNIT);
        if (parcel.resistance > 0)
            atomic_add_fixed(sums.resistance, weight * kick * parcel.resistance, 1);
    });
}

// The change of velocity that the grains make at a cell's centre. The step carries any change on by
// half as much again, so a bed that is to stop the flow takes two thirds of it.
INLINE Vec3 push_of_grains(const CellGrains& sums) {
    return from_fixed(sums.impulse, FORCING_UNIT) / (1 + 1.5f * from_fixed(sums.resistance, 1));
}

STAGE(EachCell) feel_grains(u32 n, Projection& grid) {
    const u32 cell = nth_cell(n);
    CellGrains& sums = grid.grains[cell];
    Vec3 push = push_of_grains(sums);
    UNROLLED for (u32 axis = 0; axis < 3; axis++) {
        const CellGrains& below = grid.grains[next_cell(grid, cell, axis, false)];
        push[axis] = (push[axis] + push_of_grains(below)[axis]) / 2;
    }
    if (dot(push, push) > 0) atomic_add_fixed(grid.forcing[cell].impulse, push, FORCING_UNIT);
    if (sums.volume == 0) return;

    const f32 volume = from_fixed(sums.volume, GRAIN_VOLUME_UNIT);
    const f32 capacity = max(Contents(grid, cell).capacity, SLIVER);
    const f32 held = min(volume, PACKING * capacity);
    sums.packing = volume / capacity;
    sums.resting_packing = from_fixed(sums.resting, GRAIN_VOLUME_UNIT) / capacity;
    sums.added_density = from_fixed(sums.excess, GRAIN_VOLUME_UNIT) / capacity * (held / volume);
    // Dry grains displace nothing.
    const f32 liquid = f32(grid.sums[cell].amount);
    grid.sums[cell].displaced +=
        u32(min(held * VOLUME_SCALE, liquid * PACKING / (1 - PACKING)) + 0.5f);
}
