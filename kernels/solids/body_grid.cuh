// Finds the bodies near a point or a ball, at a cost that does not grow with their number.
//
// It is a hierarchical spatial hash (Mirtich 1997). A ball goes into the finest level whose cells
// are as wide as it is, so into eight cells at most. The order in which balls are found varies from
// run to run, so nothing may depend on it.
#pragma once

#include "solids/body.cuh"
#include "solids/crew.cuh"

// With no more bodies than this, all are simply tried.
constexpr u32 FEW_BODIES = 8;
// A cell is named by its level, above 19 bits for each of its coordinates.
constexpr u32 LEVEL_SHIFT = 57;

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
    return u64(level) << LEVEL_SHIFT | along(point.z) << 38 | along(point.y) << 19 | along(point.x);
}

INLINE u32 bucket_of(const BodyGrid& grid, u64 cell) {
    return u32(cell * 0x9e3779b97f4a7c15ull >> 40) & (grid.buckets.size() - 1);
}

// Calls `visit(cell)` once for each cell of a level that a ball's box overlaps.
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
        if (is_new) visit(cell);
    }
}

// All threads of a crew call this. `ball_of` gives a body's ball. The entries are sorted by
// bucket, by counting, so that a search reads them in a row.
template <class BallOf>
INLINE void fill_grid(const Crew& crew, BodyGrid& grid, u32 count, BallOf ball_of) {
    crew.each(count, [&](u32 b) { grid.balls[b] = ball_of(b); });
    if (count <= FEW_BODIES) return;
    const auto for_each_entry = [&](auto visit) {
        crew.each(count, [&](u32 b) {
            const Vec4 ball = grid.balls[b];
            if (!(ball.w > 0)) return;
            for_each_cell(grid, level_of(grid, ball.w), ball, [&](u64 cell) {
                visit(grid.buckets[bucket_of(grid, cell)], GridEntry{ball, cell, b, 0});
            });
        });
    };
    crew.each(grid.buckets.size(), [&](u32 n) {
        grid.buckets[n] = {};
        if (n == 0) grid.state[0] = {};
    });
    for_each_entry([&](Bucket& bucket, const GridEntry& entry) {
        atomic_fetch_add(bucket.end, 1);
        const u32 level = 1u << (entry.cell >> LEVEL_SHIFT);
        if (!(grid.state->levels & level)) atomic_or(grid.state->levels, level);
    });
    crew.each(grid.buckets.size(), [&](u32 n) {
        Bucket& bucket = grid.buckets[n];
        if (bucket.end > 0)
            bucket.begin = bucket.end = atomic_fetch_add(grid.state->entries, bucket.end);
    });
    for_each_entry([&](Bucket& bucket, const GridEntry& entry) {
        grid.entries[atomic_fetch_add(bucket.end, 1)] = entry;
    });
}

// Calls `visit(body)` for each of the `count` bodies whose ball holds a point, and that
// `is_wanted`. Bodies are queued and sifted first, so that a warp's threads make their visits
// together.
template <class IsWanted, class Visit>
INLINE void for_each_body_at(const BodyGrid& grid, u32 count, Vec3 point, IsWanted is_wanted,
                             Visit visit) {
    constexpr u32 QUEUE_LENGTH = 2 * FEW_BODIES;
    const auto holds_point = [&](Vec4 ball) {
        return dot(point - ball.xyz(), point - ball.xyz()) < square(ball.w);
    };
    u32 queue[QUEUE_LENGTH], queued = 0;
    for (u32 b = 0; b < count && count <= FEW_BODIES; b++) {
        if (holds_point(grid.balls[b])) queue[queued++] = b;
    }
    u32 levels = count > FEW_BODIES ? grid.state->levels : 0;
    Bucket left{};
    u64 cell = 0;
    do {
        while (queued < QUEUE_LENGTH && (left.begin < left.end || levels != 0)) {
            if (left.begin == left.end) {
                cell = cell_at(grid, lowest_bit(levels), point);
                levels &= levels - 1;
                left = grid.buckets[bucket_of(grid, cell)];
            }
            for (; left.begin < left.end && queued < QUEUE_LENGTH; left.begin++) {
                const GridEntry& entry = grid.entries[left.begin];
                if (holds_point(entry.ball) && entry.cell == cell) queue[queued++] = entry.body;
            }
        }
        u32 wanted = 0;
        for (u32 n = 0; n < queued; n++) {
            if (is_wanted(queue[n])) queue[wanted++] = queue[n];
        }
        for (u32 n = 0; n < wanted; n++) visit(queue[n]);
        queued = 0;
    } while (left.begin < left.end || levels != 0);
}

template <class Visit>
INLINE void for_each_body_at(const BodyGrid& grid, u32 count, Vec3 point, Visit visit) {
    for_each_body_at(grid, count, point, [](u32) { return true; }, visit);
}

// Calls `visit(other)` for each body whose ball overlaps that of `b`, and is the larger. Of equal
// balls, the earlier counts as larger.
template <class Visit>
INLINE void for_each_larger_body(const BodyGrid& grid, u32 count, u32 b, Visit visit) {
    const Vec4 own = grid.balls[b];
    const auto is_wanted = [&](u32 other, Vec4 ball) {
        const Vec3 apart = ball.xyz() - own.xyz();
        return (ball.w > own.w || (ball.w == own.w && other < b)) &&
               dot(apart, apart) < square(ball.w + own.w);
    };
    if (count <= FEW_BODIES) {
        for (u32 other = 0; other < count; other++) {
            if (is_wanted(other, grid.balls[other])) visit(other);
        }
        return;
    }
    const u32 own_level = level_of(grid, own.w);
    for (u32 levels = grid.state->levels >> own_level << own_level; levels != 0;
         levels &= levels - 1) {
        const u32 level = lowest_bit(levels);
        for_each_cell(grid, level, own, [&](u64 cell) {
            const Bucket bucket = grid.buckets[bucket_of(grid, cell)];
            for (u32 n = bucket.begin; n < bucket.end; n++) {
                const GridEntry entry = grid.entries[n];
                if (entry.cell != cell || !is_wanted(entry.body, entry.ball)) continue;
                // Of the cells that they share, a pair counts in the lowest.
                const Vec4 ball = entry.ball;
                const Vec3 lowest = {max(own.x - own.w, ball.x - ball.w),
                                     max(own.y - own.w, ball.y - ball.w),
                                     max(own.z - own.w, ball.z - ball.w)};
                if (cell_at(grid, level, lowest) == cell) visit(entry.body);
            }
        });
    }
}
