// The sums of pair_forces.cuh on a GPU. A warp takes 32 particles of one row through the same
// neighbouring row together, so its loads are nearly consecutive.
#pragma once

#include "liquid/sph/pair_forces.cuh"

#ifdef __CUDACC__

template <class Kind>
INLINE PairSums<f32> sum_rows(const Sph& sph, const Walls& walls, const Particles& particles, u32 i,
                              Team rows, bool any_occluded) {
    const Subject<f32> self = load_subject(sph, walls, particles, i, any_occluded);
    PairSums<f32> sums{};
    u32 next = __ldcs(&sph.neighbour_ranges[range_slot(i, rows.lane)]);
#pragma unroll 1
    for (u32 row = rows.lane; row < ROWS; row += rows.size) {
        const Range range = unpack_range(sph, next);
        if (row + rows.size < ROWS)
            next = __ldcs(&sph.neighbour_ranges[range_slot(i, row + rows.size)]);
        const Vec4* position = particles.position.data + range.begin;
        const Vec4* velocity = particles.velocity.data + range.begin;
#pragma unroll 2
        for (u32 place = 0; place < range.size(); place++) {
            const bool occluded = any_occluded && is_marked_occluded(sph, i, row, place);
            Kind::add(sph, self, unpack_neighbour(position[place], velocity[place]), f32(occluded),
                      sums);
        }
    }
    return sums;
}

template <u32 WARPS>
INLINE void sum_particle(u32 i, u32 warp, const Walls& walls, const Particles& particles,
                         Sph& sph) {
    const bool exists = i < particles.counts->particles;
    const bool occluded = exists && sph.occlusion_words > 0 && has_flag(sph, i, OCCLUDED);
    // One loop for all of a warp is quicker than two in turn.
    const bool bounded = __any_sync(~0u, occluded);
    const Team rows = {warp, WARPS};
    PairSums<f32> sums{};
    if (exists) {
        sums = bounded ? sum_rows<BoundedLiquid>(sph, walls, particles, i, rows, occluded)
                       : sum_rows<OpenLiquid>(sph, walls, particles, i, rows, false);
    }
    if constexpr (WARPS > 1) {
        __shared__ PairSums<f32> parts[WARPS][32];
        parts[warp][threadIdx.x % 32] = sums;
        __syncthreads();
        if (warp > 0) return;
        for (u32 other = 1; other < WARPS; other++) {
            const PairSums<f32>& part = parts[other][threadIdx.x];
            sums.force += part.force;
            sums.density_rate += part.density_rate;
        }
    }
    if (exists) store_rates(sph, i, sums);
}

STAGE(EachPairBlock) sum_pairs(u32 block, const Walls& walls, const Particles& particles,
                               Sph& sph) {
    sum_particle<1>(block * BLOCK + threadIdx.x, 0, walls, particles, sph);
}

STAGE(EachSharedPairBlock) sum_few_pairs(u32 block, const Walls& walls, const Particles& particles,
                                         Sph& sph) {
    sum_particle<ROW_WARPS>(block * 32 + threadIdx.x % 32, threadIdx.x / 32, walls, particles, sph);
}

#endif
