// The sums of pair_forces.cuh on the CPU, eight neighbours at a time.
#pragma once

#include "liquid/sph/pair_forces.cuh"

#ifndef __CUDACC__

// A particle's ranges, spelled out so that no lane idles at the end of each.
struct Candidates {
    static constexpr u32 CAPACITY = ROWS * MAX_RANGE_SIZE + 2 * WIDTH;
    u32 count = 0, index[CAPACITY];
    f32 occluded[CAPACITY];

    INLINE Candidates(const Sph& sph, u32 i, bool any_occluded) {
        constexpr UnalignedWords LANES = {0, 1, 2, 3, 4, 5, 6, 7};
        for (u32 row = 0; row < ROWS; row++) {
            const Range range = unpack_range(sph, sph.neighbour_ranges[range_slot(i, row)]);
            const auto spell = [&](u32 place) {
                *(UnalignedWords*)&index[count + place] = LANES + (range.begin + place);
                if (!any_occluded) return;
                const u32 word = sph.occlusion_bits[occlusion_slot(sph, i, row, place)];
                const UnalignedWords bits = (word >> place % 32) >> LANES & 1;
                *(UnalignedWide*)&occluded[count + place] = bits > 0 ? Wide{} + 1 : Wide{};
            };
            spell(0);
            spell(WIDTH);
            for (u32 place = 2 * WIDTH; place < range.size(); place += WIDTH) spell(place);
            count += range.size();
        }
        // A particle paired with itself adds nothing, so it pads the last group.
        *(UnalignedWords*)&index[count] = UnalignedWords{} + i;
        *(UnalignedWide*)&occluded[count] = Wide{};
    }
};

template <class Kind>
INLINE PairSums<f32> sum_rows(const Sph& sph, const Walls& walls, const Particles& particles, u32 i,
                              Team, bool any_occluded) {
    const Candidates candidates(sph, i, any_occluded);
    const Subject<f32> one = load_subject(sph, walls, particles, i, any_occluded);
    const Subject<Wide> self = {{broadcast(one.position), broadcast(one.pressure),
                                 broadcast(one.velocity), broadcast(one.viscosity)},
                                broadcast(one.gravity),
                                broadcast(one.slip),
                                broadcast(one.relieved_pressure),
                                broadcast(one.relief_share),
                                broadcast(one.edge_nearness)};
    PairSums<Wide> sums{};
    for (u32 k = 0; k < candidates.count; k += WIDTH) {
        Neighbour<Wide> others;
        load_transposed(particles.position, candidates.index + k, others.position, others.pressure);
        load_transposed(particles.velocity, candidates.index + k, others.velocity,
                        others.viscosity);
        const Wide occluded =
            any_occluded ? *(const UnalignedWide*)&candidates.occluded[k] : Wide{};
        Kind::add(sph, self, others, occluded, sums);
    }
    return {sum_lanes(sums.force), sum_lanes(sums.density_rate)};
}

INLINE void sum_particles(u32 begin, u32 end, const Walls& walls, const Particles& particles,
                          Sph& sph) {
    for (u32 i = begin; i < min(end, particles.counts->particles); i++) {
        store_rates(sph, i,
                    has_flag(sph, i, OCCLUDED)
                        ? sum_rows<BoundedLiquid>(sph, walls, particles, i, {}, true)
                        : sum_rows<OpenLiquid>(sph, walls, particles, i, {}, false));
    }
}

STAGE(EachPairBlock) sum_pairs(u32 block, const Walls& walls, const Particles& particles,
                               Sph& sph) {
    sum_particles(block * BLOCK, (block + 1) * BLOCK, walls, particles, sph);
}

STAGE(EachSharedPairBlock) sum_few_pairs(u32 block, const Walls& walls, const Particles& particles,
                                         Sph& sph) {
    sum_particles(block * 32, (block + 1) * 32, walls, particles, sph);
}

#endif
