// The Verlet list. It reaches a skin further than the kernel, so it serves for several steps.
//
// Rows of cells are sorted along x, so a particle's neighbours in each of the 25 rows round it are
// one range of indices. The list holds those ranges, trimmed to their first and last true
// neighbour. Whatever else a range holds is out of the kernel's reach, and adds nothing to any sum.
//
// Where a wall stands between two particles, a bit beside the range says so.
#pragma once

#include "core/clock.cuh"
#include "core/smoothing.cuh"
#include "geometry/walls.cuh"
#include "liquid/sph/fields.cuh"
#include "search/grid.cuh"
#include "solids/body_grid.cuh"
#include "solids/field.cuh"

// A particle's flags, which hold from one rebuild to the next. In the bits above them are the index
// of its nearest occluding wall, its nearness to an edge of that, and near a body, the share of its
// support that liquid fills.
constexpr u32 NEAR_CONTAINER = 1;
constexpr u32 NEAR_OBSTACLE = 2;
constexpr u32 NEAR_BODY = 4;
constexpr u32 OCCLUDED = 8;  // a wall stands between it and some neighbour
constexpr u32 FLAG_BITS = 4, EDGE_SHIFT = 19, FILLED_SHIFT = 24;
constexpr u32 EDGE_STEPS = (1u << (FILLED_SHIFT - EDGE_SHIFT)) - 1;
constexpr f32 FILLED_STEPS = 200;

INLINE bool has_flag(const Sph& sph, u32 i, u32 flags) { return sph.references[i].flags & flags; }
INLINE u32 nearest_occluder(const Reference& reference) {
    return (reference.flags & ((1u << EDGE_SHIFT) - 1)) >> FLAG_BITS;
}
INLINE f32 edge_nearness(u32 flags) { return f32(flags >> EDGE_SHIFT & EDGE_STEPS) / EDGE_STEPS; }
INLINE f32 filled_share(u32 flags) { return f32(flags >> FILLED_SHIFT) / FILLED_STEPS; }

// V·W(0).
INLINE f32 kernel_peak(const Sph& sph) {
    const f32 ratio = sph.spacing / sph.support;
    return 21 / (2 * PI) * ratio * square(ratio);
}

// A warp's 32 particles keep their words for one row together.
INLINE u64 range_slot(u32 i, u32 row) { return u64(i / 32) * (ROWS * 32) + (row * 32 + i % 32); }

INLINE Range unpack_range(const Sph& sph, u32 word) {
    const u32 begin = word >> sph.range_bits;
    return {begin, begin + (word & ((1u << sph.range_bits) - 1))};
}

INLINE u64 occlusion_slot(const Sph& sph, u32 i, u32 row, u32 place) {
    return range_slot(i, row) * sph.occlusion_words + place / 32;
}

INLINE bool is_marked_occluded(const Sph& sph, u32 i, u32 row, u32 place) {
    return sph.occlusion_bits[occlusion_slot(sph, i, row, place)] >> place % 32 & 1;
}

// Calls `visit(j, occluded)` for the particles in this lane's share of the rows, `i` among them.
template <class Visit>
INLINE void for_each_neighbour(const Sph& sph, u32 i, Team team, Visit visit) {
    const bool any_occluded = has_flag(sph, i, OCCLUDED);
    for (u32 row = team.lane; row < ROWS; row += team.size) {
        const Range range = unpack_range(sph, sph.neighbour_ranges[range_slot(i, row)]);
        for (u32 j = range.begin; j < range.end; j++) {
            visit(j, any_occluded && is_marked_occluded(sph, i, row, j - range.begin));
        }
    }
}

// Ends the sort, and notes where each particle is and which solids it is near.
STAGE(EachKeptParticle) set_references(u32 i, const Grid& grid, const Walls& walls,
                                       const Bodies& bodies, Particles& particles, Sph& sph) {
    adopt_sorted(particles, i);
    for (u64 at = i; at < sph.previous_solutes.length; at += particles.solute_stride) {
        sph.previous_solutes[at] = particles.solutes[at];
        sph.offers[at] = 0;
    }
    const Vec3 here = position_of(particles, i);
    const f32 to_container = wall_distance(walls, walls.all[0], here);
    f32 to_obstacle = FAR;
    u32 nearest = 0;
    const NearbyWalls nearby(walls, here, grid.radius + sph.skin);
    for (u32 n = 1; n < nearby.count; n++) {
        const u32 w = nearby[n];
        if (!may_be_within(walls, w, here, min(to_obstacle, grid.radius + sph.skin))) continue;
        const f32 distance = wall_distance(walls, walls.all[w], here);
        if (distance >= to_obstacle) continue;
        to_obstacle = distance;
        nearest = w;
    }
    f32 to_occluder = min(to_obstacle, grid.radius);
    if (walls.first_occluder == 0 && to_container < to_occluder) {
        to_occluder = to_container;
        nearest = 0;
    }
    sph.clearances[i] = to_occluder;

    // Neither a particle nor a solid moves further than the skin between rebuilds.
    const f32 near = sph.support + 2 * sph.skin;
    u32 flags =
        (to_container < near ? NEAR_CONTAINER : 0) | (to_obstacle < near ? NEAR_OBSTACLE : 0);
    for_each_body_at(bodies.wetting, bodies.state->bodies, here, [&](u32 b) {
        const Body& body = bodies.all[b];
        if (!(flags & NEAR_BODY) && body_face(bodies, body, lever_to(body, here)).distance < near)
            flags |= NEAR_BODY;
    });
    sph.references[i] = {here, flags | nearest << FLAG_BITS};
}

// Both ends work this out the same way, so that they agree.
INLINE bool is_pair_occluded(const Sph& sph, const Walls& walls, const Particles& particles, u32 i,
                             u32 j) {
    const u32 first = min(i, j), second = max(i, j);
    return is_occluded(walls, position_of(particles, first), position_of(particles, second),
                       sph.clearances[first], sph.clearances[second]);
}

struct Ball {
    Vec3 centre;
    f32 radius;
};

// A ball with no wall in it, that holds as much as it can of a particle's own side of a wall.
INLINE Ball open_ball(const Settings& settings, const Sph& sph, const Walls& walls,
                      const Reference& reference) {
    const Wall& wall = walls.all[nearest_occluder(reference)];
    const Vec3 centre =
        reference.position + wall_face(walls, wall, reference.position).normal * (3 * sph.support);
    const f32 radius = clearance(walls, centre, 5 * sph.support) - 0.05f * settings.spacing;
    return {centre, length(centre - reference.position) < radius ? radius : 0};
}

struct Nearest {
    u32 wall;
    f32 distance;
};

// The search may miss an obstacle that is more than two supports away.
INLINE Nearest nearest_wall(const Walls& walls, Vec3 point) {
    Nearest nearest = {0, wall_distance(walls, walls.all[0], point)};
    const NearbyWalls near(walls, point, 0);
    for (u32 n = 1; n < near.count; n++) {
        const u32 w = near[n];
        if (!may_be_within(walls, w, point, positive_part(nearest.distance))) continue;
        const f32 distance = wall_distance(walls, walls.all[w], point);
        if (distance < nearest.distance) nearest = {w, distance};
    }
    return nearest;
}

// From 0 beside a wall that goes on all round, to 1 where neighbours can come round its edge. It is
// judged by how far from any wall a ring of points lies, in the plane of the nearest face.
INLINE f32 find_edge_nearness(const Sph& sph, const Walls& walls, const Reference& reference) {
    constexpr u32 POINTS = 6;
    // In supports. At that gap an edge is one support away, and the change is slow beyond it.
    constexpr f32 RING_RADIUS = 2, EDGE_GAP = 1;
    const Face face = wall_face(walls, walls.all[nearest_occluder(reference)], reference.position);
    const Vec3 foot = reference.position - face.normal * face.distance;
    const Vec3 across = fabsf(face.normal.z) < 0.7f ? Vec3{0, 0, 1} : Vec3{1, 0, 0};
    const Vec3 u = normalize(cross(face.normal, across)), v = cross(face.normal, u);
    f32 gap = 0;
    for (u32 n = 0; n < POINTS; n++) {
        const f32 angle = 2 * PI * n / POINTS;
        const Vec3 offset = (u * cosf(angle) + v * sinf(angle)) * (RING_RADIUS * sph.support);
        gap = max(gap, nearest_wall(walls, foot + offset).distance);
    }
    return min(gap / (EDGE_GAP * sph.support), 1.0f);
}

// Writes a range's occlusion bits, and returns OCCLUDED if any is set.
INLINE u32 occlude_range(Sph& sph, const Grid& grid, const Walls& walls, const Particles& particles,
                         u32 i, Ball open, u32 row, Range range) {
    const Vec3 here = position_of(particles, i);
    u32 flags = 0, bits = 0;
    for (u32 j = range.begin; j < range.end; j++) {
        const u32 place = j - range.begin;
        const Vec3 there = position_of(particles, j);
        const f32 distance = length(there - here);
        const bool doubtful = (distance < grid.radius) &
                              (length(there - open.centre) >= open.radius) &
                              (distance > sph.clearances[i] + sph.clearances[j]);
        if (doubtful && is_pair_occluded(sph, walls, particles, i, j)) {
            bits |= 1u << place % 32;
            flags = OCCLUDED;
        }
        if (place % 32 == 31 || j + 1 == range.end) {
            sph.occlusion_bits[occlusion_slot(sph, i, row, place)] = bits;
            bits = 0;
        }
    }
    return flags;
}

STAGE(Light<EachParticleTeam>) list_neighbours(u32 i, Team team, const Settings& settings,
                                               const Grid& grid, const Walls& walls,
                                               const Particles& particles, Sph& sph, Fault& fault) {
    const Reference reference = sph.references[i];
    const Vec3 here = reference.position;
    const bool near_occluder = sph.clearances[i] < grid.radius;
    const Ball open = near_occluder ? open_ball(settings, sph, walls, reference) : Ball{};
    const auto is_far = [&](u32 j) {
        const Vec3 offset = position_of(particles, j) - here;
        return dot(offset, offset) >= square(grid.radius);
    };
    u32 flags = 0;
    f32 weights = 0;
    for (u32 row = team.lane; row < ROWS; row += team.size) {
        Range range = search_row(grid, particles, here, row);
        while (range.begin < range.end && is_far(range.begin)) range.begin++;
        while (range.begin < range.end && is_far(range.end - 1)) range.end--;
        if (range.size() > sph.max_range_size) {
            report_fault(fault, FAULT_CROWDED, here);
            range.end = range.begin;
        }
        sph.neighbour_ranges[range_slot(i, row)] = range.begin << sph.range_bits | range.size();
        for (u32 j = range.begin; j < range.end && reference.flags & NEAR_BODY; j++)
            weights += kernel_weight(position_of(particles, j) - here, sph.support);
        if (near_occluder) flags |= occlude_range(sph, grid, walls, particles, i, open, row, range);
    }
    flags = team.bitwise_or(flags);
    flags |= u32(min(team.sum(weights) * kernel_peak(sph) * FILLED_STEPS + 0.5f, 255.0f))
             << FILLED_SHIFT;
    if (team.lane != 0) return;
    if (flags & OCCLUDED)
        flags |= u32(find_edge_nearness(sph, walls, reference) * EDGE_STEPS + 0.5f) << EDGE_SHIFT;
    if (flags != 0) sph.references[i].flags = reference.flags | flags;
}

// No two particles have closed in by more than the diagonal of the box round all displacements,
// or by more than twice the longest. While either is within the skin, the list is complete.
INLINE void note_displacement(SphState& state, Vec3 displacement) {
    atomic_max(state.max_displacement.x, displacement.x);
    atomic_max(state.max_displacement.y, displacement.y);
    atomic_max(state.max_displacement.z, displacement.z);
    atomic_max(state.max_negative_displacement.x, -displacement.x);
    atomic_max(state.max_negative_displacement.y, -displacement.y);
    atomic_max(state.max_negative_displacement.z, -displacement.z);
    atomic_max(state.max_displacement_squared, dot(displacement, displacement));
}

INLINE bool is_list_stale(const Sph& sph, const Walls& walls, f64 time) {
    const SphState& state = sph.state[0];
    const f32 diagonal = length(state.max_displacement + state.max_negative_displacement);
    const f32 closing = min(diagonal, 2 * sqrtf(state.max_displacement_squared));
    const f32 solid_travel =
        max(walls.max_speed * f32(time - state.rebuild_time), state.body_travel);
    return max(closing, solid_travel) > sph.skin;
}

// Sums the neighbours within the support of each particle, for `bench`.
STAGE(EachParticle) count_neighbours(u32 i, const Particles& particles, Sph& sph) {
    const Vec3 here = position_of(particles, i);
    u32 found = 0;
    for_each_neighbour(sph, i, Team{}, [&](u32 j, bool occluded) {
        found += !occluded && j != i && length(position_of(particles, j) - here) < sph.support;
    });
    atomic_add(sph.neighbour_count[0], found);
}
