// A stable counting sort of the particles into a uniform grid, and the search of that grid.
//
// The grid is a bundle of rows along x, each half as wide and high as the search radius. Rows are
// cut into shorter cells, and each cell is sorted along x, so whole rows are.
//
// In a container that is mostly empty, cells are longer and the bundle wraps round. So the grid's
// size follows the particles and not the container's volume.
#pragma once

#include "core/particles.cuh"
#include "layout/search.h"

// Indices of sorted particles, without `end`.
struct Range {
    u32 begin, end;
    INLINE u32 size() const { return end - begin; }
};

INLINE f32 in_rows(const Grid& grid, f32 coordinate) { return coordinate * (2 / grid.radius); }

INLINE u32 first_cell(const Grid& grid, int y, int z) {
    return grid.cells.x * ((y & (grid.cells.y - 1)) + grid.cells.y * (z & (grid.cells.z - 1)));
}

INLINE u32 cell_in_row(const Grid& grid, f32 x) {
    return u32(clamp((x - grid.row_start) * grid.cells_per_metre, 0.0f, grid.cells.x - 1.0f));
}

// The sort's first pass calls this for each particle, or `leave_out`.
INLINE void count_in_cell(Grid& grid, u32 i, Vec3 position) {
    const int y = int(floorf(in_rows(grid, position.y))),
              z = int(floorf(in_rows(grid, position.z)));
    const u32 key = first_cell(grid, y, z) + cell_in_row(grid, position.x);
    grid.keys[i] = key;
    atomic_fetch_add(grid.cell_counts[key], 1);
}

INLINE void leave_out(Grid& grid, u32 i) { grid.keys[i] = NONE; }

// Lists each cell's particles in any order, and leaves the counts at zero for the next sort.
STAGE(EachParticle) scatter(u32 i, Grid& grid) {
    const u32 key = grid.keys[i];
    if (key == NONE) return;
    grid.order[grid.cell_starts[key] + atomic_fetch_add(grid.cell_counts[key], u32(-1)) - 1] = i;
}

// Copies every field to its place in the sorted arrays. Particles at the same x keep their order.
STAGE(EachParticle) gather(u32 i, const Grid& grid, Particles& particles) {
    const u32 key = grid.keys[i];
    if (key == NONE) return;
    const u32 begin = grid.cell_starts[key], end = grid.cell_starts[key + 1];
    const f32 x = particles.position[i].x;
    u32 target = begin;
    for (u32 slot = begin; slot < end; slot++) {
        const u32 j = grid.order[slot];
        const f32 other = particles.position[j].x;
        target += other < x || (other == x && j < i);
    }
    for (u32 n = 0; n < particles.arrays.size(); n++) {
        ParticleArray array = particles.arrays[n];
        copy_element(array.sorted, target, array.values, i, array.words);
    }
}

// The sort's last pass calls this for each particle that is kept.
INLINE void adopt_sorted(Particles& particles, u32 i) {
    for (u32 n = 0; n < particles.arrays.size(); n++) {
        ParticleArray array = particles.arrays[n];
        copy_element(array.values, i, array.sorted, i, array.words);
    }
}

// By bisection, for long cells.
INLINE u32 first_beyond(const Particles& particles, Range range, f32 x) {
    while (range.begin < range.end) {
        const u32 middle = (range.begin + range.end) / 2;
        if (particles.position[middle].x <= x) {
            range.begin = middle + 1;
        } else {
            range.end = middle;
        }
    }
    return range.begin;
}

// The particles in one of the rows round a point that may be within the search radius of it.
INLINE Range search_row(const Grid& grid, const Particles& particles, Vec3 point, u32 row) {
    const f32 at_y = in_rows(grid, point.y), at_z = in_rows(grid, point.z);
    // Of the two outermost rows along an axis, every particle takes its nearer at the same turn, so
    // that a warp's ranges are of like length.
    const auto pick = [](f32 at, int step) {
        return int(floorf(at)) + (step * step == 4 && at - floorf(at) < 0.5f ? -step : step);
    };
    const int y = pick(at_y, int(row % 5) - 2), z = pick(at_z, int(row / 5) - 2);
    const auto gap = [](f32 at, int cell) { return max(fabsf(at - (cell + 0.5f)) - 0.5f, 0.0f); };
    // The slack covers rounding.
    const f32 half_chord_squared = 4.004f - square(gap(at_y, y)) - square(gap(at_z, z));
    if (half_chord_squared <= 0) return {};
    const f32 half_chord = sqrtf(half_chord_squared) * (grid.radius / 2);
    Range range = {
        grid.cell_starts[first_cell(grid, y, z) + cell_in_row(grid, point.x - half_chord)],
        grid.cell_starts[first_cell(grid, y, z) + cell_in_row(grid, point.x + half_chord) + 1]};
    if (range.size() <= 32) return range;
    range.begin = first_beyond(particles, range, point.x - half_chord);
    range.end = first_beyond(particles, range, point.x + half_chord);
    return range;
}
