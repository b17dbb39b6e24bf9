// Particles give the grid their momentum, volume and solute, by the affine particle-in-cell method
// (APIC; Jiang et al. 2015). With trilinear weights N, and C a particle's velocity gradient,
//
//     u_face = Σ N·(v + C·(x_face - x))/Σ N
//
// A block of threads sums each tile's particles in shared memory, as integers.
#pragma once

#include "liquid/projection/capacity.cuh"
#include "materials/solution.cuh"

// The fixed-point scales of a face's weights, and of velocities over the step's bound on them. They
// leave room for 64 times the liquid's density at that speed.
constexpr f32 WEIGHT_SCALE = 4096, VELOCITY_SCALE = 1024;
// A flow that is faster than this, in m/s, has blown up.
constexpr f32 MAX_SPEED = 1e4f;
// A tile's particles reach this many cells along each axis.
constexpr u32 SPAN = TILE_SIDE + 2;

// The gradient of each component of a particle's velocity, for each cell of distance.
struct Gradients {
    Vec3 of[3];
};

INLINE Gradients load_gradients(const Particles& particles, const Projection& grid, u32 i) {
    const Vec4 a = grid.gradient_a[i], b = grid.gradient_b[i];
    return {{a.xyz(), b.xyz(), {a.w, b.w, particles.velocity[i].w}}};
}

INLINE void store_motion(Particles& particles, Projection& grid, u32 i, Vec3 velocity,
                         const Gradients& gradients) {
    grid.gradient_a[i] = extend(gradients.of[0], gradients.of[2].x);
    grid.gradient_b[i] = extend(gradients.of[1], gradients.of[2].y);
    particles.velocity[i] = extend(velocity, gradients.of[2].z);
}

// The eight faces that carry one component of a particle's velocity. They are the lower and upper
// faces of four of its eight cells.
struct FaceStencil {
    u32 axis;
    // Whether those four are the upper ones.
    u32 is_upper;
    // From the lowest face to the particle.
    Vec3 t;

    INLINE FaceStencil(Vec3 from_lowest_cell, u32 axis)
        : axis(axis), is_upper(from_lowest_cell[axis] >= 0.5f),
          t(from_lowest_cell + along_axis(axis, 0.5f - is_upper)) {}

    // The cell that holds a face, from the lowest of the eight.
    INLINE IVec3 holder(u32 n) const {
        return corner_offset(n) + corner_offset(1 << axis) * i32(is_upper);
    }
    // Which of the eight cells a face is reached through.
    INLINE u32 corner(u32 n) const { return (n & ~(1u << axis)) | is_upper << axis; }
};

INLINE Vec3 fraction_of(Vec3 at) { return at - round_down(at).as<f32>(); }

// A particle's volume in a cell, in fixed point.
INLINE u32 volume_share(f32 weight) { return u32(weight * (VOLUME_SCALE / 8) + 0.5f); }

// The mean square distance from a particle to its cells, by their weights, in square cells.
INLINE f32 spread_of(Vec3 t) { return t.x + t.y + t.z - dot(t, t); }

// Disordered particles have this spread on average. Those of the starting lattice have 9/16.
constexpr f32 EVEN_SPREAD = 0.5f;
constexpr u32 SPREAD_SCALE = 256, SPREAD_BITS = 20;

// Of the particles in a cell.
INLINE f32 mean_spread(const CellSums& sums) {
    const u32 count = sums.spreads >> SPREAD_BITS, sum = sums.spreads - (count << SPREAD_BITS);
    return count > 0 ? max(f32(sum) / f32(count * SPREAD_SCALE), EVEN_SPREAD / 2) : EVEN_SPREAD;
}

STAGE(EachParticle) find_tiles(u32 i, const Particles& particles, Projection& grid, Fault& fault) {
    claim_tile(grid, i, position_of(particles, i));
    const Gradients gradients = load_gradients(particles, grid, i);
    const Vec3 velocity = velocity_of(particles, i);
    f32 bound = 0;
    UNROLLED for (u32 axis = 0; axis < 3; axis++) {
        const Vec3 slope = gradients.of[axis];
        bound =
            max(bound, fabsf(velocity[axis]) + fabsf(slope.x) + fabsf(slope.y) + fabsf(slope.z));
    }
    if (!(length(velocity) < MAX_SPEED))
        report_fault(fault, FAULT_NOT_FINITE, position_of(particles, i));
    atomic_max(grid.step->speed_bound, bound);
}

// Lists a particle under its tile, and notes its lowest cell and the cells that it sees.
STAGE(Light<EachParticle>) list_members(u32 i, const Settings& settings, const Walls& walls,
                                        const Bodies& bodies, const Particles& particles,
                                        Projection& grid) {
    const u32 slot = grid.entries[grid.homes[i]].slot;
    grid.members[grid.tiles[slot].first_member + grid.corners[i]] = i;
    const Vec3 at = among_centres(grid, position_of(particles, i));
    const u32 cell = grid.homes[i] = slot * TILE_CELLS + index_in_tile(round_down(at));
    grid.corners[i] =
        corners_in_sight({settings, walls, bodies, grid}, cell, grid.groups[cell], fraction_of(at));
}

using Word = u32 __attribute__((may_alias));

struct TileSums {
    static constexpr u32 SIZE = SPAN * SPAN * SPAN;
    u32 momentum[3][SIZE], weight[3][SIZE], amount[SIZE], spreads[SIZE];
    i64 solute[SIZE];

    INLINE static u32 index(IVec3 at) { return at.x + SPAN * (at.y + SPAN * at.z); }
};

// `first` is the index of the particle's lowest cell.
INLINE void scatter_amount(i64 amount, const CornerWeights& weights, u32 first, i64* sums) {
    UNROLLED for (u32 n = 0; n < 8; n++) add_in_block(
        sums[first + TileSums::index(corner_offset(n))], amount * volume_share(weights.of[n]));
}

INLINE void scatter_particle(const Solution& solution, const Particles& particles,
                             const Projection& grid, u32 i, f32 scale, TileSums& sums) {
    const Vec3 t = fraction_of(among_centres(grid, position_of(particles, i)));
    const u32 first = TileSums::index(within_tile(grid.homes[i])), corners = grid.corners[i];
    const Gradients gradients = load_gradients(particles, grid, i);
    const Vec3 velocity = velocity_of(particles, i);
    UNROLLED for (u32 axis = 0; axis < 3; axis++) {
        const FaceStencil stencil(t, axis);
        const CornerWeights weights(stencil.t);
        const Vec3 slope = gradients.of[axis] * scale;
        const f32 lowest = velocity[axis] * scale - dot(slope, stencil.t);
        UNROLLED for (u32 n = 0; n < 8; n++) {
            if (!(corners >> stencil.corner(n) & 1)) continue;
            const u32 index = first + TileSums::index(stencil.holder(n));
            // No weight is zero, so each face that a particle will read has a velocity.
            const i32 weight = i32(weights.of[n] * WEIGHT_SCALE) + 1;
            const f32 value = lowest + dot(slope, corner_offset(n).as<f32>());
            add_in_block(sums.weight[axis][index], u32(weight));
            add_in_block(sums.momentum[axis][index], u32(i32(rintf(f32(weight) * value))));
        }
    }
    const CornerWeights weights(t, corners);
    UNROLLED for (u32 n = 0; n < 8; n++) add_in_block(
        sums.amount[first + TileSums::index(corner_offset(n))], volume_share(weights.of[n]));
    add_in_block(sums.spreads[first + TileSums::index(round_down(t * 2))],
                 (1 << SPREAD_BITS) + u32(spread_of(t) * SPREAD_SCALE + 0.5f));
    const i64 solute = solution.substances.size() > 0 ? solute_of(particles, 0, i) : 0;
    if (solute > 0) scatter_amount(solute, weights, first, sums.solute);
}

STAGE(EachGridTile) scatter_particles(u32 index, const Solution& solution,
                                      const Particles& particles, Projection& grid) {
    const Tile& tile = grid.tiles[index + 1];
    if (tile.member_count == 0) return;
    SHARED TileSums sums;
    in_parallel(sizeof(sums) / sizeof(u32), [&](u32 n) { ((Word*)&sums)[n] = 0; });
    const f32 scale = VELOCITY_SCALE / grid.step->speed_bound;
    in_parallel(tile.member_count, [&](u32 n) {
        scatter_particle(solution, particles, grid, grid.members[tile.first_member + n], scale,
                         sums);
    });
    in_parallel(TileSums::SIZE, [&](u32 n) {
        const IVec3 at = within_tile<SPAN>(n);
        CellSums& total = grid.sums[cell_from(tile, at)];
        // Only the first two cells along each axis are reached from other tiles too.
        const bool is_shared =
            min(min(at.x, at.y), at.z) < 2 || max(max(at.x, at.y), at.z) >= i32(TILE_SIDE);
        const auto add = [&](u32& sum, u32 value) {
            if (value == 0) return;
            if (is_shared) {
                atomic_fetch_add(sum, value);
            } else {
                sum = value;
            }
        };
        UNROLLED for (u32 axis = 0; axis < 3; axis++) {
            add(total.weight[axis], sums.weight[axis][n]);
            add((u32&)total.momentum[axis], sums.momentum[axis][n]);
        }
        add(total.amount, sums.amount[n]);
        add(total.spreads, sums.spreads[n]);
        if (sums.solute[n] != 0) atomic_add(total.solute, sums.solute[n]);
    });
}

// Of a face that particles have reached.
INLINE f32 mean_velocity(const Projection& grid, f32 momentum, f32 weight) {
    return momentum / weight * (grid.step->speed_bound / VELOCITY_SCALE);
}
