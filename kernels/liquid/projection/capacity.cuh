// The room that solids leave in each cell's kernel. A point deals only with those of the eight
// cells round it that are on its own side of any thin wall, and their weights N are scaled to add
// up to one:
//
//     Ñ_i = N_i/Σ N_j,   capacity_i = ∫ Ñ_i over the open space
//
// Particles and capacities use the same weights, so the liquid has its true volume in any vessel.
#pragma once

#include "liquid/projection/cut_cells.cuh"

// The distance from a cell's centre to a sample of the space round it, and on to that one's side.
constexpr f32 SAMPLE_RADIUS = 0.69f;
// The fixed-point scale of volumes in `CellSums`.
constexpr f32 VOLUME_SCALE = 1 << 19;
constexpr u32 ALL_CORNERS = 255;

// The trilinear weights of eight cells, at a point that is `t` cells from the lowest one's centre.
// Only those in `corners` count.
struct CornerWeights {
    f32 of[8];

    INLINE CornerWeights(Vec3 t, u32 corners = ALL_CORNERS) {
        UNROLLED for (u32 n = 0; n < 8; n++) {
            of[n] = (n & 1 ? t.x : 1 - t.x) * (n & 2 ? t.y : 1 - t.y) * (n & 4 ? t.z : 1 - t.z);
        }
        if (corners == ALL_CORNERS) return;
        f32 sum = 1e-20f;
        UNROLLED for (u32 n = 0; n < 8; n++) sum += of[n] = corners >> n & 1 ? of[n] + 1e-6f : 0;
        UNROLLED for (u32 n = 0; n < 8; n++) of[n] /= sum;
    }
};

// Which of the eight cells round an open point are on its side of any thin wall. `lowest` is the
// first of them, and the point is `t` cells from its centre.
INLINE u32 corners_in_sight(const Solids& solids, u32 lowest, u32 groups, Vec3 t) {
    if (groups <= ALL_CORNERS) return groups;
    const Projection& grid = solids.grid;
    const Vec3 origin = centre_of(grid, lowest);
    u32 untried = (groups | groups >> 8 | groups >> 16 | groups >> 24) & ALL_CORNERS;
    while (untried) {
        u32 nearest = 0;
        f32 least = FAR;
        for (u32 n = 0; n < 8; n++) {
            const Vec3 apart = corner_offset(n).as<f32>() - t;
            if (!(untried >> n & 1) || dot(apart, apart) >= least) continue;
            least = dot(apart, apart);
            nearest = n;
        }
        untried ^= 1 << nearest;
        const Site& site = grid.sites[offset_cell(grid, lowest, corner_offset(nearest))];
        const Vec3 seen = origin + (corner_offset(nearest).as<f32>() + site.offset) * grid.cell;
        if (solids.between(origin + t * grid.cell, 0, seen, site.clearance) != NONE) continue;
        while (!(groups >> nearest & 1)) groups >>= 8;
        return groups & ALL_CORNERS;
    }
    return 0;
}

// Sorts eight cells into the groups that open faces join.
INLINE u32 group_corners(const Projection& grid, const u32 (&cells)[8], u32 usable) {
    // For each axis, the corners that are joined to the one below them.
    u32 joined[3] = {};
    UNROLLED for (u32 n = 1; n < 8; n++) {
        UNROLLED for (u32 axis = 0; axis < 3; axis++) {
            if (n >> axis & 1) joined[axis] |= u32(grid.cuts[cells[n]].open[axis] > 0) << n;
        }
    }
    u32 groups = 0;
    for (u32 shift = 0; usable && shift < 32; shift += 8) {
        u32 group = 1 << lowest_bit(usable);
        for (u32 before = 0; group != before;) {
            before = group;
            UNROLLED for (u32 axis = 0; axis < 3; axis++) {
                const u32 step = 1 << axis;
                group |= (group << step & joined[axis]) | (group & joined[axis]) >> step;
            }
        }
        groups |= group << shift;
        usable &= ~group;
    }
    return groups;
}

// A cell's kernel is cut into four layers along gravity. This is the share of a point in one, when
// it is `offset` cells from the centre.
INLINE f32 share_in_layer(const Projection& grid, Vec3 offset, u32 layer) {
    return positive_part(1 - fabsf(clamp(2 * dot(offset, grid.up) + 1.5f, 0.0f, 3.0f) - layer));
}

// The space between eight cells' centres is sampled where a lattice would have its particles.
INLINE Vec3 sample_point(u32 n) {
    return corner_offset(n).as<f32>() / 2 + Vec3{0.25f, 0.25f, 0.25f};
}

// The share of an uncut kernel in its bottom layer, or its top one.
INLINE f32 outer_layer_share(const Projection& grid) {
    f32 share = 0;
    for (u32 n = 0; n < 8; n++) {
        const CornerWeights weights(sample_point(n));
        for (u32 corner = 0; corner < 8; corner++) {
            const Vec3 offset = sample_point(n) - corner_offset(corner).as<f32>();
            share += weights.of[corner] * share_in_layer(grid, offset, 0) / 8;
        }
    }
    return share;
}

// Deals with the space between the centres of the eight cells that have this one as their lowest,
// and lists it if a solid may cut it.
STAGE(EachCell) group_cells(u32 index, Projection& grid) {
    const u32 cell = nth_cell(index);
    const f32 distance = grid.sites[cell].distance;
    grid.groups[cell] = distance > 0 ? ALL_CORNERS : 0;
    if (fabsf(distance) > 3 * CELL_RADIUS) return;
    u32 cells[8], usable = 0;
    f32 least = FAR;
    UNROLLED for (u32 n = 0; n < 8; n++) {
        cells[n] = offset_cell(grid, cell, corner_offset(n));
        usable |= u32(grid.sites[cells[n]].clearance > 0) << n;
        least = min(least, cells[n] < TILE_CELLS ? FAR : grid.sites[cells[n]].distance);
    }
    if (least > CELL_RADIUS) return;
    grid.groups[cell] = group_corners(grid, cells, usable);
    if (usable != 0) grid.cut_list[atomic_increment(grid.lengths->cells)] = cell;
}

// A thread has each sample point.
struct EachCutCell : Heavy<EachCell> {
    INLINE static u32 count(const Projection& grid) { return grid.lengths->cells; }
    INLINE static u32 team_size(const Projection&) { return 8; }
};

STAGE(EachCutCell) measure_capacity(u32 index, Team team, const Settings& settings,
                                    const Walls& walls, const Bodies& bodies, Projection& grid) {
    const u32 cell = grid.cut_list[index], groups = grid.groups[cell];
    const Solids solids = Solids{settings, walls, bodies, grid}.near(grid.sites[cell]);
    f32 changes[8][4] = {};
    for (u32 n = team.lane; n < 8; n += team.size) {
        const Vec3 t = sample_point(n);
        const auto face_at = [&](Vec3 at) {
            return solids.nearest(centre_of(grid, cell) + at * grid.cell, 1).face;
        };
        // The nearest centre's distance may show that the sample is wholly open, or closed.
        const Site& nearest = grid.sites[offset_cell(grid, cell, corner_offset(n))];
        const Face face =
            fabsf(nearest.distance) > SAMPLE_RADIUS ? Face{nearest.distance, {}} : face_at(t);
        const f32 open = clamp(0.5f + 2 * face.distance, 0.0f, 1.0f);
        const Vec3 eye = t + face.normal * positive_part(MIN_RAY_STRIDE - face.distance);
        const u32 corners = open > 0 ? corners_in_sight(solids, cell, groups, eye) : 0;
        if (open == 1 && corners == ALL_CORNERS) continue;
        // A thin wall leaves some of the sample's space open on its far side too.
        const Vec3 behind = t - face.normal / 4;
        const Face back = open > 0 && open < 1 ? face_at(behind) : Face{};
        const f32 open_behind =
            dot(back.normal, face.normal) < 0 ? clamp(2 * back.distance, 0.0f, 1 - open) : 0;
        const CornerWeights whole(t), left(t, corners),
            left_behind(t, open_behind > 0 ? corners_in_sight(solids, cell, groups, behind) : 0);
        UNROLLED for (u32 corner = 0; corner < 8; corner++) {
            const f32 change =
                (open * left.of[corner] + open_behind * left_behind.of[corner] - whole.of[corner]) /
                8;
            UNROLLED for (u32 layer = 0; layer < 4; layer++) {
                changes[corner][layer] +=
                    change * share_in_layer(grid, t - corner_offset(corner).as<f32>(), layer);
            }
        }
    }
    team.sum_each(changes, [&](u32 corner, const f32(&sums)[4]) {
        const u32 other = offset_cell(grid, cell, corner_offset(corner));
        if (grid.sites[other].clearance == 0) return;
        UNROLLED for (u32 layer = 0; layer < 4; layer++) {
            const i32 change = i32(rintf(sums[layer] * VOLUME_SCALE));
            if (change != 0) atomic_fetch_add((u32&)grid.sums[other].layers[layer], u32(change));
        }
    });
}
