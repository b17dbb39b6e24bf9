// Finds the bodies near a point or a ball, at a cost that does not grow with their number.
//
// It is a hierarchical spatial hash (Mirtich 1997). A ball goes into the finest level whose cells
// are as wide as it is, so into eight cells at most. The order in which balls are found varies from
// run to run, so nothing may depend on it.
#pragma once

#include "core/block.cuh"
#include "solids/body.cuh"

// With no more bodies than this, all are simply tried.
constexpr u32 FEW_BODIES = 8;

INLINE f32 cell_width(const BodyGrid& grid, u32 level) { return grid.finest_cell * (1u << level); }

INLINE u32 level_of(const BodyGrid& grid, f32 radius) {
    u32 level = 0;
    while (level < 31 && cell_width(grid, level) < 2.001f * radius) level++;
    return level;
}

INLINE u64 cell_at(const BodyGrid& grid, u32 level, Vec3 point) {
    const auto along = [&](f32 x) {
        return u64(i64(floorf(x / cell_width(grid, level))) & 0x7ffff);
    };
    return u64(level) << 57 | along(point.z) << 38 | along(point.y) << 19 | along(point.x);
}

INLINE u32 bucket_of(const BodyGrid& grid, u64 cell) {
    return u32(cell * 0x9e3779b97f4a7c15ull >> 40) & (grid.buckets.size() - 1);
}

// Calls `visit(corner, cell)` once for each cell of a level that a ball's box overlaps.
template <class Visit>
INLINE void for_each_cell(const BodyGrid& grid, u32 level, Vec4 ball, Visit visit) {
    const Vec3 reach = {ball.w, ball.w, ball.w};
    const u64 low = cell_at(grid, level, ball.xyz() - reach);
    const u64 change = low ^ cell_at(grid, level, ball.xyz() + reach);
    for (u32 corner = 0; corner < 8; corner++) {
        u64 cell = low;
        bool is_new = true;
        for (u32 axis = 0; axis < 3; axis++) {
            const u64 part = corner >> axis & 1 ? change & 0x7ffffull << 19 * axis : 0;
            is_new &= part != 0 || !(corner >> axis & 1);
            cell ^= part;
        }
        if (is_new) visit(corner, cell);
    }
}

// All threads of a block call this. `ball_of` gives a body's ball.
template <class BallOf> INLINE void fill_grid(BodyGrid& grid, u32 count, BallOf ball_of) {
    in_parallel(count, [&](u32 b) { grid.balls[b] = ball_of(b); });
    if (count <= FEW_BODIES) return;
    in_parallel(grid.buckets.size(), [&](u32 n) {
        grid.buckets[n] = NONE;
        if (n == 0) grid.levels[0] = 0;
    });
    in_parallel(count, [&](u32 b) {
        if (!(grid.balls[b].w > 0)) return;
        const u32 level = level_of(grid, grid.balls[b].w);
        atomic_or(grid.levels[0], 1u << level);
        for_each_cell(grid, level, grid.balls[b], [&](u32 corner, u64 cell) {
            const u32 entry = 8 * b + corner;
            grid.entries[entry] = {cell,
                                   atomic_exchange(grid.buckets[bucket_of(grid, cell)], entry), 0};
        });
    });
}

template <class Visit> INLINE void for_each_in_cell(const BodyGrid& grid, u64 cell, Visit visit) {
    for (u32 entry = grid.buckets[bucket_of(grid, cell)]; entry != NONE;
         entry = grid.entries[entry].next) {
        if (grid.entries[entry].cell == cell) visit(entry / 8);
    }
}

// Calls `visit(body)` for each of the `count` bodies whose ball holds a point.
template <class Visit>
INLINE void for_each_body_at(const BodyGrid& grid, u32 count, Vec3 point, Visit visit) {
    // One loop serves both ways, so that `visit` is compiled once.
    const bool is_hashed = count > FEW_BODIES;
    u32 levels = is_hashed ? grid.levels[0] : 0, entry = NONE, tried = 0;
    for (u64 cell = 0;;) {
        u32 b = tried++;
        if (!is_hashed) {
            if (b == count) return;
        } else if (entry == NONE) {
            if (levels == 0) return;
            cell = cell_at(grid, lowest_bit(levels), point);
            levels &= levels - 1;
            entry = grid.buckets[bucket_of(grid, cell)];
            continue;
        } else {
            const GridEntry found = grid.entries[entry];
            b = entry / 8;
            entry = found.next;
            if (found.cell != cell) continue;
        }
        const Vec3 offset = point - grid.balls[b].xyz();
        if (dot(offset, offset) < square(grid.balls[b].w)) visit(b);
    }
}

// Calls `visit(other)` for each body whose ball overlaps that of `b`, and is the larger. Of equal
// balls, the earlier counts as larger.
template <class Visit>
INLINE void for_each_larger_body(const BodyGrid& grid, u32 count, u32 b, Visit visit) {
    const Vec4 own = grid.balls[b];
    const auto is_wanted = [&](u32 other) {
        const Vec4 ball = grid.balls[other];
        return (ball.w > own.w || (ball.w == own.w && other < b)) &&
               length(ball.xyz() - own.xyz()) < ball.w + own.w;
    };
    if (count <= FEW_BODIES) {
        for (u32 other = 0; other < count; other++) {
            if (is_wanted(other)) visit(other);
        }
        return;
    }
    for (u32 level = level_of(grid, own.w); level < 32; level++) {
        if (!(grid.levels[0] >> level & 1)) continue;
        for_each_cell(grid, level, own, [&](u32, u64 cell) {
            for_each_in_cell(grid, cell, [&](u32 other) {
                // Of the cells that they share, a pair counts in the lowest.
                const Vec4 ball = grid.balls[other];
                const Vec3 lowest = {max(own.x - own.w, ball.x - ball.w),
                                     max(own.y - own.w, ball.y - ball.w),
                                     max(own.z - own.w, ball.z - ball.w)};
                if (is_wanted(other) && cell_at(grid, level, lowest) == cell) visit(other);
            });
        });
    }
}
