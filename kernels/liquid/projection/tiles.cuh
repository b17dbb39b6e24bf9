// The sparse, staggered grid. Its cells are two spacings wide, and come in tiles that exist only
// near particles. A hash table finds a tile from its place, and each step lays them out afresh.
//
// A cell holds its centre's values and those of its three lower faces. Tiles get their slots in an
// order that varies from run to run, so nothing may depend on it. Slot zero is all zeros, and
// stands for each tile that is absent.
#pragma once

#include "core/block_sums.cuh"
#include "core/clock.cuh"
#include "core/particles.cuh"
#include "layout/liquid/projection.h"

static_assert(TILE_CELLS == OneBlock::BLOCK_THREADS);

// The grid reaches this many cells from its corner.
constexpr i32 MAX_CELLS = (1 << 21) - 2;

// Some number of indices for each tile in use.
template <u32 SIZE> struct PerTile : Domain<Projection> {
    INLINE static u32 count(const Projection& grid) { return (grid.step->tiles - 1) * SIZE; }
    INLINE static u32 capacity(const Projection& grid) { return (grid.tiles.size() - 1) * SIZE; }
};

using EachCell = PerTile<TILE_CELLS>;

struct EachGridTile : PerTile<1> {
    static constexpr u32 BLOCK_THREADS = TILE_CELLS, RESIDENT_BLOCKS = 2;
};

INLINE u32 nth_cell(u32 n) { return n + TILE_CELLS; }

// `SIDE` is the cells along a tile's side, which are fewer on the multigrid's coarse levels.
template <u32 SIDE = TILE_SIDE> INLINE IVec3 within_tile(u32 cell) {
    return {i32(cell % SIDE), i32(cell / SIDE % SIDE), i32(cell / (SIDE * SIDE) % SIDE)};
}

// `at` is from a tile's first cell, and may be in the tiles round it.
template <u32 SIDE = TILE_SIDE> INLINE u32 cell_from(const Tile& tile, IVec3 at) {
    const UVec3 from = (at + IVec3{SIDE, SIDE, SIDE}).as<u32>();
    const u32 slot = tile.neighbours[from.x / SIDE + 3 * (from.y / SIDE) + 9 * (from.z / SIDE)];
    return ((slot * SIDE + from.z % SIDE) * SIDE + from.y % SIDE) * SIDE + from.x % SIDE;
}

INLINE u32 offset_cell(const Projection& grid, u32 cell, IVec3 offset) {
    return cell_from(grid.tiles[cell / TILE_CELLS], within_tile(cell) + offset);
}

// The next cell up or down an axis.
template <u32 SIDE = TILE_SIDE>
INLINE u32 next_cell(const Projection& grid, u32 cell, u32 axis, bool is_up) {
    constexpr u32 SIZE = SIDE * SIDE * SIDE;
    const u32 stride = axis == 0 ? 1 : axis == 1 ? SIDE : SIDE * SIDE;
    if (cell / stride % SIDE != (is_up ? SIDE - 1 : 0))
        return is_up ? cell + stride : cell - stride;
    const u32 way = axis == 0 ? 1 : axis == 1 ? 3 : 9, across = (SIDE - 1) * stride;
    const u32 slot = grid.tiles[cell / SIZE].neighbours[is_up ? 13 + way : 13 - way];
    return slot * SIZE + (is_up ? cell % SIZE - across : cell % SIZE + across);
}

// One of a cell's six faces.
struct Side {
    u32 axis;
    f32 sign;
    // The cell beyond it, and the one that holds it as a lower face.
    u32 beyond, holder;
};

// The lower and then the upper, along each axis in turn.
template <u32 SIDE = TILE_SIDE> INLINE Side nth_side(const Projection& grid, u32 cell, u32 n) {
    const u32 beyond = next_cell<SIDE>(grid, cell, n / 2, n % 2);
    return {n / 2, n % 2 ? 1.0f : -1.0f, beyond, n % 2 ? beyond : cell};
}

template <u32 SIDE = TILE_SIDE, class Visit>
INLINE void for_each_side(const Projection& grid, u32 cell, Visit visit) {
    UNROLLED for (u32 n = 0; n < 6; n++) visit(nth_side<SIDE>(grid, cell, n));
}

INLINE f32 open_share(const Projection& grid, Side side) {
    return grid.cuts[side.holder].open[side.axis];
}

// The offset of one of eight cells from the lowest.
INLINE IVec3 corner_offset(u32 corner) {
    return {i32(corner & 1), i32(corner >> 1 & 1), i32(corner >> 2)};
}

// In metres.
INLINE Vec3 centre_of(const Projection& grid, u32 cell) {
    const IVec3 at = grid.tiles[cell / TILE_CELLS].place * i32(TILE_SIDE) + within_tile(cell);
    return grid.corner + (at.as<f32>() + Vec3{0.5f, 0.5f, 0.5f}) * grid.cell;
}

INLINE Vec3 face_point(const Projection& grid, Vec3 centre, u32 axis, f32 sign = -1) {
    return centre + along_axis(axis, sign * grid.cell / 2);
}

// A point, in cells from the centre of the grid's first cell.
INLINE Vec3 among_centres(const Projection& grid, Vec3 point) {
    const Vec3 at = (point - grid.corner) / grid.cell - Vec3{0.5f, 0.5f, 0.5f};
    // This keeps a particle that has gone astray, or is not finite, on the grid.
    const auto bounded = [](f32 x) { return min(max(x, 1.0f), f32(MAX_CELLS)); };
    return {bounded(at.x), bounded(at.y), bounded(at.z)};
}

INLINE IVec3 place_of(IVec3 at) { return {at.x >> 3, at.y >> 3, at.z >> 3}; }
INLINE u32 index_in_tile(IVec3 at) { return (at.x & 7) + 8 * (at.y & 7) + 64 * (at.z & 7); }

INLINE u64 key_of(IVec3 place) {
    return u64(place.x + 1) | u64(place.y + 1) << 21 | u64(place.z + 1) << 42 | 1ull << 63;
}

// Calls `visit(index, entry)` on the entries where a key may be, until it returns true.
template <class Grid, class Visit> INLINE u32 probe(Grid& grid, u64 key, Visit visit) {
    const u32 size = grid.entries.size(), first = u32(key * 0x9e3779b97f4a7c15ull >> 32);
    for (u32 n = 0; n < size; n++) {
        const u32 index = (first + n) & (size - 1);
        if (visit(index, grid.entries[index])) return index;
    }
    return NONE;
}

INLINE u32 find_tile(const Projection& grid, IVec3 place) {
    const u64 key = key_of(place);
    const u32 index = probe(
        grid, key, [&](u32, const TileEntry& entry) { return entry.key == key || entry.key == 0; });
    return index == NONE ? 0 : grid.entries[index].slot;
}

// `at` counts cells from the grid's corner.
INLINE u32 find_cell(const Projection& grid, IVec3 at) {
    return find_tile(grid, place_of(at)) * TILE_CELLS + index_in_tile(at);
}

// Returns its entry, or NONE if the table is full.
INLINE u32 add_tile(Projection& grid, IVec3 place) {
    const u64 key = key_of(place);
    return probe(grid, key, [&](u32 index, TileEntry& entry) {
        if (entry.key != 0 || atomic_cas(entry.key, 0, key) != 0)
            return *(volatile u64*)&entry.key == key;
        entry.slot = atomic_fetch_add(grid.step->tiles, 1);
        if (entry.slot < grid.tiles.size()) grid.tiles[entry.slot] = {place, index, 0, 0, 0, {}};
        return true;
    });
}

INLINE IVec3 neighbour_offset(u32 n) {
    return {i32(n % 3) - 1, i32(n / 3 % 3) - 1, i32(n / 9) - 1};
}

struct EachEntry : Domain<Projection> {
    INLINE static u32 count(const Projection& grid) { return grid.entries.size(); }
    INLINE static u32 capacity(const Projection& grid) { return count(grid); }
};

STAGE(EachEntry) clear_tiles(u32 n, Projection& grid) {
    grid.entries[n] = {};
    if (n > 0) return;
    grid.step->tiles = 1;
    grid.step->members = 0;
    grid.lengths[0] = {};
    grid.step->speed_bound = 0;
}

// A point belongs to the tile of the lowest of the eight cell centres round it. It needs one more
// cell on each side of those. Returns that tile's entry, or NONE if the table is full.
INLINE u32 reach_tiles(Projection& grid, Vec3 position) {
    const IVec3 at = round_down(among_centres(grid, position));
    const u32 index =
        once_for_key(key_of(place_of(at)), [&] { return add_tile(grid, place_of(at)); });
    if (index == NONE) return NONE;
    u32 reach = 1 << 13;
    UNROLLED for (u32 axis = 0, way = 1; axis < 3; axis++, way *= 3) {
        const u32 within = at[axis] % TILE_SIDE;
        reach |= within == 0 ? reach >> way : within + 2 >= TILE_SIDE ? reach << way : 0;
    }
    TileEntry& entry = grid.entries[index];
    if (reach & ~entry.reach)
        once_for_key(u64(index) << 32 | reach, [&] { return atomic_or(entry.reach, reach), 0u; });
    return index;
}

// `homes` gets a particle's entry, and `corners` its rank in the tile.
INLINE void claim_tile(Projection& grid, u32 i, Vec3 position) {
    const u32 index = grid.homes[i] = reach_tiles(grid, position);
    if (index != NONE) grid.corners[i] = atomic_increment(grid.entries[index].particles);
}

INLINE bool has_room(const Projection& grid) { return grid.step->tiles <= grid.tiles.size(); }

struct EachEntryNeighbour : Domain<Projection> {
    INLINE static u32 count(const Projection& grid) { return 27 * grid.entries.size(); }
    INLINE static u32 capacity(const Projection& grid) { return count(grid); }
};

// Adds the tiles that particles reach into. Those have no reach of their own.
STAGE(EachEntryNeighbour) add_neighbour_tiles(u32 n, Projection& grid) {
    const TileEntry& entry = grid.entries[n / 27];
    if (entry.reach >> n % 27 & 1 && entry.slot < grid.tiles.size())
        add_tile(grid, grid.tiles[entry.slot].place + neighbour_offset(n % 27));
}

using EachTileNeighbour = PerTile<27>;

STAGE(EachTileNeighbour) link_tiles(u32 n, Projection& grid) {
    Tile& tile = grid.tiles[1 + n / 27];
    tile.neighbours[n % 27] = find_tile(grid, tile.place + neighbour_offset(n % 27));
    if (n % 27 > 0) return;
    tile.member_count = grid.entries[tile.entry].particles;
    tile.first_member = atomic_fetch_add(grid.step->members, tile.member_count);
}

// Tells each tile its slot in the last step, and notes the slots of this one.
STAGE(OneBlock) recall_tiles(u32, Projection& grid) {
    StepState& step = grid.step[0];
    in_parallel(step.previous_tiles, [&](u32 previous) {
        const u32 slot = previous > 0 ? find_tile(grid, grid.previous_places[previous]) : 0;
        if (slot > 0) grid.tiles[slot].previous = previous;
    });
    in_parallel(step.tiles, [&](u32 slot) {
        grid.previous_places[slot] = grid.tiles[slot].place;
        if (slot == 0) step.previous_tiles = step.tiles;
    });
}
