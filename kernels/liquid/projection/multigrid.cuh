// One multigrid V-cycle, which preconditions the pressure solve (after McAdams, Sifakis & Teran
// 2010). A coarse cell is the sum of eight fine ones, so cut cells and the free surface need no
// special case. Each level has one red-black sweep on the way down, and its mirror on the way up.
// The last level has a cell for each tile, and is solved by more sweeps.
#pragma once

#include "liquid/projection/viscosity.cuh"

// A sum of fine conductances is about twice too stiff for a smooth error.
constexpr f32 COARSENING = 0.55f;
constexpr f32 COARSEST_OVER_RELAXATION = 1.4f;

INLINE Unknowns operator+(Unknowns a, Unknowns b) {
    return {a.pressure + b.pressure, a.shift + b.shift};
}
INLINE Unknowns operator-(Unknowns a, Unknowns b) {
    return {a.pressure - b.pressure, a.shift - b.shift};
}
INLINE Unknowns operator*(Unknowns a, Unknowns b) {
    return {a.pressure * b.pressure, a.shift * b.shift};
}
INLINE Unknowns operator*(Unknowns a, f32 b) { return {a.pressure * b, a.shift * b}; }

template <u32 LEVEL> constexpr u32 SIDE_OF = TILE_SIDE >> LEVEL;
template <u32 LEVEL> constexpr u32 CELLS_OF = TILE_CELLS >> 3 * LEVEL;

// Each cell of liquid has some conductance to zero pressure, and no other cell has.
template <u32 LEVEL> INLINE f32 leak_of(const Projection& grid, u32 cell) {
    return grid.levels[LEVEL].couplings[cell].w;
}

// Calls `visit(neighbour, conductance)`.
template <u32 LEVEL, class Visit>
INLINE void for_each_coupling(const Projection& grid, u32 cell, Visit visit) {
    for_each_side<SIDE_OF<LEVEL>>(grid, cell, [&](Side side) {
        visit(side.beyond, grid.levels[LEVEL].couplings[side.holder].xyz()[side.axis]);
    });
}

template <u32 LEVEL> INLINE u32 child_of(u32 cell, u32 corner) {
    constexpr u32 SIDE = SIDE_OF<LEVEL - 1>;
    const IVec3 at = within_tile<SIDE_OF<LEVEL>>(cell) * 2 + corner_offset(corner);
    return cell / CELLS_OF<LEVEL> * CELLS_OF<LEVEL - 1> + at.x + SIDE * (at.y + SIDE * at.z);
}

template <u32 LEVEL> INLINE u32 parent_of(u32 cell) {
    constexpr u32 SIDE = SIDE_OF<LEVEL + 1>;
    const UVec3 at = within_tile<SIDE_OF<LEVEL>>(cell).template as<u32>();
    return cell / CELLS_OF<LEVEL> * CELLS_OF<LEVEL + 1> + at.x / 2 +
           SIDE * (at.y / 2 + SIDE * (at.z / 2));
}

// All threads of a tile's block call this.
template <u32 LEVEL> INLINE void coarsen(Projection& grid, u32 slot) {
    in_parallel(CELLS_OF<LEVEL>, [&](u32 n) {
        const u32 cell = slot * CELLS_OF<LEVEL> + n;
        Vec3 lower{};
        f32 leak = 0;
        UNROLLED for (u32 corner = 0; corner < 8; corner++) {
            const Vec4 fine = grid.levels[LEVEL - 1].couplings[child_of<LEVEL>(cell, corner)];
            lower += fine.xyz() * (Vec3{1, 1, 1} - corner_offset(corner).as<f32>());
            leak += fine.w;
        }
        grid.levels[LEVEL].couplings[cell] = extend(lower * COARSENING, leak * COARSENING);
    });
    if constexpr (LEVEL + 1 < LEVELS) coarsen<LEVEL + 1>(grid, slot);
}

// The correction that balances a cell against its neighbours', which `correction_of` gives.
template <u32 LEVEL, class CorrectionOf>
INLINE Unknowns balanced(const Projection& grid, u32 cell, Unknowns residual,
                         CorrectionOf correction_of) {
    f32 diagonal = leak_of<LEVEL>(grid, cell);
    for_each_coupling<LEVEL>(grid, cell, [&](u32 other, f32 conductance) {
        diagonal += conductance;
        residual = residual + correction_of(other) * conductance;
    });
    return residual * (1 / diagonal);
}

// Sets a cell's residual, and takes the first half-sweep from a correction of zero.
template <u32 LEVEL> INLINE void set_residual(Projection& grid, u32 cell, Unknowns residual) {
    Level& level = grid.levels[LEVEL];
    level.residual[cell] = residual;
    level.correction[cell] =
        leak_of<LEVEL>(grid, cell) > 0
            ? balanced<LEVEL>(grid, cell, residual, [](u32) { return Unknowns{}; })
            : Unknowns{};
}

constexpr u32 RED = 0, BLACK = 1;

// With `IS_PROLONGED`, the neighbours have yet to take the coarser level's correction.
template <u32 LEVEL, bool IS_PROLONGED = false>
INLINE void sweep(Projection& grid, u32 n, u32 colour) {
    const u32 cell = nth_of_colour<SIDE_OF<LEVEL>>(n, colour);
    if (leak_of<LEVEL>(grid, cell) == 0) return;
    Level& level = grid.levels[LEVEL];
    level.correction[cell] = balanced<LEVEL>(grid, cell, level.residual[cell], [&](u32 other) {
        if constexpr (!IS_PROLONGED)
            return level.correction[other];
        else
            return level.correction[other] +
                   grid.levels[LEVEL + 1].correction[parent_of<LEVEL>(other)];
    });
}

// After the sweep down, only the red cells have a residual: what their black neighbours have added.
template <u32 LEVEL> INLINE void restrict_to(Projection& grid, u32 n) {
    const u32 cell = CELLS_OF<LEVEL> + n;
    Unknowns residual{};
    if (leak_of<LEVEL>(grid, cell) > 0) {
        UNROLLED for (u32 red = 0; red < 4; red++) {
            const u32 child = child_of<LEVEL>(cell, red | ((red ^ red >> 1) & 1) << 2);
            for_each_coupling<LEVEL - 1>(grid, child, [&](u32 other, f32 conductance) {
                residual = residual + grid.levels[LEVEL - 1].correction[other] * conductance;
            });
        }
    }
    set_residual<LEVEL>(grid, cell, residual);
}

using EachCellOfLevel1 = PerTile<CELLS_OF<1>>;
using EachCellOfLevel2 = PerTile<CELLS_OF<2>>;
using HalfOfLevel1 = PerTile<CELLS_OF<1> / 2>;
using HalfOfLevel2 = PerTile<CELLS_OF<2> / 2>;

STAGE(EachCellOfAColour) descend_0(u32 n, Projection& grid) { sweep<0>(grid, n, BLACK); }
STAGE(EachCellOfLevel1) restrict_1(u32 n, Projection& grid) { restrict_to<1>(grid, n); }
STAGE(HalfOfLevel1) descend_1(u32 n, Projection& grid) { sweep<1>(grid, n, BLACK); }
STAGE(EachCellOfLevel2) restrict_2(u32 n, Projection& grid) { restrict_to<2>(grid, n); }
STAGE(HalfOfLevel2) descend_2(u32 n, Projection& grid) { sweep<2>(grid, n, BLACK); }

INLINE CoarseCell coarse_cell(const Projection& grid, u32 slot) {
    CoarseCell cell{};
    cell.colour = NONE;
    f32 diagonal = leak_of<3>(grid, slot);
    if (diagonal == 0) return cell;
    u32 n = 0;
    for_each_coupling<3>(grid, slot, [&](u32 other, f32 conductance) {
        cell.neighbours[n] = other;
        diagonal += cell.shares[n++] = conductance;
    });
    for (f32& share : cell.shares) share /= diagonal;
    const Unknowns residual = grid.levels[3].residual[slot];
    cell.source[0] = residual.pressure / diagonal;
    cell.source[1] = residual.shift / diagonal;
    const IVec3 place = grid.tiles[slot].place;
    cell.colour = (place.x + place.y + place.z) & 1;
    return cell;
}

using EachCellOfLevel3 = PerTile<CELLS_OF<3>>;

STAGE(EachCellOfLevel3) restrict_3(u32 n, Projection& grid) {
    restrict_to<3>(grid, n);
    grid.coarse_cells[n + 1] = coarse_cell(grid, n + 1);
}

// The sweeps are the same backwards, as the conjugate gradients need, and enough to cross the
// tiles.
STAGE(OneBlock) solve_coarsest(u32, Projection& grid) {
    const u32 slots = grid.step->tiles;
    Buffer<CoarseCell> cells = block_scratch(grid.coarse_cells, slots);
    // The threads copy neighbouring words, which is quicker than a whole cell each.
    in_parallel(slots * sizeof(CoarseCell) / sizeof(Word),
                [&](u32 n) { ((Word*)cells.data)[n] = ((Word*)grid.coarse_cells.data)[n]; });
    for (u32 half = 0, halves = 2 * u32(cbrtf(slots - 1) + 0.5f) + 1; half < halves; half++) {
        in_parallel(slots, [&](u32 slot) {
            CoarseCell& cell = cells[slot];
            if (cell.colour != half % 2) return;
            UNROLLED for (u32 k = 0; k < 2; k++) {
                f32 wanted = cell.source[k];
                UNROLLED for (u32 n = 0; n < 6; n++) wanted +=
                    cell.shares[n] * cells[cell.neighbours[n]].correction[k];
                cell.correction[k] += (wanted - cell.correction[k]) * COARSEST_OVER_RELAXATION;
            }
        });
    }
    in_parallel(slots, [&](u32 slot) {
        grid.levels[3].correction[slot] = {cells[slot].correction[0], cells[slot].correction[1]};
    });
}

STAGE(HalfOfLevel2) prolong_2(u32 n, Projection& grid) { sweep<2, true>(grid, n, BLACK); }
STAGE(HalfOfLevel2) ascend_2(u32 n, Projection& grid) { sweep<2>(grid, n, RED); }
STAGE(HalfOfLevel1) prolong_1(u32 n, Projection& grid) { sweep<1, true>(grid, n, BLACK); }
STAGE(HalfOfLevel1) ascend_1(u32 n, Projection& grid) { sweep<1>(grid, n, RED); }
STAGE(EachCellOfAColour) prolong_0(u32 n, Projection& grid) { sweep<0, true>(grid, n, BLACK); }
STAGE(EachCellOfAColour) ascend_0(u32 n, Projection& grid) { sweep<0>(grid, n, RED); }
