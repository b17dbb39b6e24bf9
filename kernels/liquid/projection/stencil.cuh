// The eight cells round a point, and what is dissolved in each.
//
// The first substance is kept with a cell's other values. Any others have arrays and stages of
// their own, so a scene with one pays nothing for them.
#pragma once

#include "liquid/projection/to_grid.cuh"

template <class Grid> INLINE auto& other_solute(Grid& grid, u32 cell, u32 s) {
    return grid.other_solutes[u64(s - 1) * grid.sums.size() + cell];
}

// The sum over the cell's particles of their amounts times their shares of it.
INLINE i64 solute_sum(const Projection& grid, u32 cell, u32 s) {
    return s == 0 ? grid.sums[cell].solute : other_solute(grid, cell, s).sum;
}

// What solids offer it in this step.
template <class Grid> INLINE auto& offered_to(Grid& grid, u32 cell, u32 s) {
    return s == 0 ? grid.forcing[cell].offered : other_solute(grid, cell, s).offered;
}

// Of the particles round a cell.
INLINE f32 mean_solute(const Projection& grid, u32 cell, u32 s) {
    return f32(solute_sum(grid, cell, s)) / max(f32(grid.sums[cell].amount), 1.0f);
}

struct CellMixture {
    const Solution& solution;
    const Projection& grid;
    u32 cell;
    INLINE i64 operator()(u32 s) const {
        return min(i64(mean_solute(grid, cell, s)), solution.substances[s].saturation);
    }
};

// The same as `scatter_particles` does for the first substance.
STAGE(EachGridTile) scatter_other_solutes(u32 index, const Solution& solution,
                                          const Particles& particles, Projection& grid) {
    const Tile& tile = grid.tiles[index + 1];
    if (tile.member_count == 0) return;
    SHARED i64 sums[TileSums::SIZE];
    for (u32 s = 1; s < solution.substances.size(); s++) {
        in_parallel(TileSums::SIZE, [&](u32 n) { sums[n] = 0; });
        in_parallel(tile.member_count, [&](u32 n) {
            const u32 i = grid.members[tile.first_member + n];
            const i64 amount = solute_of(particles, s, i);
            if (amount == 0) return;
            const Vec3 t = fraction_of(among_centres(grid, position_of(particles, i)));
            scatter_amount(amount, CornerWeights(t, grid.corners[i]),
                           TileSums::index(within_tile(grid.homes[i])), sums);
        });
        in_parallel(TileSums::SIZE, [&](u32 n) {
            if (sums[n] != 0)
                atomic_add(other_solute(grid, cell_from(tile, within_tile<SPAN>(n)), s).sum,
                           sums[n]);
        });
    }
}

struct CellStencil {
    const Projection& grid;
    // The first of the cells, and a bit for each that is in sight.
    u32 lowest, corners;
    // From the centre of the first to the point, in cells.
    Vec3 t;

    // Calls `visit(cell, weight)`.
    template <class Visit> INLINE void for_each_cell(Visit visit) const {
        const CornerWeights weights(t, corners);
        UNROLLED for (u32 n = 0; n < 8; n++) {
            if (corners >> n & 1) visit(offset_cell(grid, lowest, corner_offset(n)), weights.of[n]);
        }
    }

    // Under the free surface, in cells.
    INLINE f32 depth() const {
        f32 sum = 0;
        for_each_cell([&](u32 cell, f32 weight) {
            sum -= weight * (cell < TILE_CELLS ? 1 : grid.medium[cell].level);
        });
        return sum;
    }

    // As the particles gave it to the open faces of its cells.
    INLINE Vec3 velocity() const {
        Vec3 mean;
        UNROLLED for (u32 axis = 0; axis < 3; axis++) {
            const FaceStencil stencil(t, axis);
            const CornerWeights weights(stencil.t);
            f32 momentum = 0, weight = 0;
            UNROLLED for (u32 n = 0; n < 8; n++) {
                const u32 cell = offset_cell(grid, lowest, stencil.holder(n));
                const f32 share = corners >> stencil.corner(n) & 1
                                      ? weights.of[n] * grid.cuts[cell].open[axis]
                                      : 0;
                momentum += share * grid.sums[cell].momentum[axis];
                weight += share * grid.sums[cell].weight[axis];
            }
            mean[axis] = mean_velocity(grid, momentum, max(weight, 1e-3f));
        }
        return mean;
    }
};

// For an open point.
INLINE CellStencil stencil_at(const Solids& solids, Vec3 point) {
    const Projection& grid = solids.grid;
    const Vec3 at = among_centres(grid, point), t = fraction_of(at);
    const u32 lowest = find_cell(grid, round_down(at));
    return {grid, lowest, corners_in_sight(solids, lowest, grid.groups[lowest], t), t};
}
