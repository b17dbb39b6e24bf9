// A stage that is one block of threads, which work through several passes together. On the CPU one
// thread does it all.
#pragma once

#include "core/fixed_point.cuh"
#include "core/stage.cuh"

struct OneBlock : Domain<Nothing> {
    static constexpr u32 BLOCK_THREADS = 512, RESIDENT_BLOCKS = 1;
    INLINE static u32 count(const Nothing&) { return 1; }
    INLINE static u32 capacity(const Nothing&) { return 1; }
};

#ifdef __CUDACC__

// Calls `visit` for each index below `count`. All threads then see what it has written.
template <class Visit> INLINE void in_parallel(u32 count, Visit visit) {
    for (u32 n = threadIdx.x; n < count; n += OneBlock::BLOCK_THREADS) visit(n);
    __syncthreads();
}

// Calls `visit(n, rank)` for each chosen index, with its rank among those, and returns their
// number.
template <class IsChosen, class Visit>
INLINE u32 rank_in_parallel(u32 count, IsChosen is_chosen, Visit visit) {
    constexpr u32 WARPS = OneBlock::BLOCK_THREADS / 32;
    __shared__ u32 chosen_in[WARPS];
    const u32 warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    u32 total = 0;
    for (u32 n = threadIdx.x; n - threadIdx.x < count; n += OneBlock::BLOCK_THREADS) {
        const bool is_ours = n < count && is_chosen(n);
        const u32 lanes = __ballot_sync(~0u, is_ours);
        if (lane == 0) chosen_in[warp] = __popc(lanes);
        const u32 added = __syncthreads_count(is_ours);
        if (is_ours) {
            u32 rank = total + __popc(lanes & ((1u << lane) - 1));
            for (u32 earlier = 0; earlier < warp; earlier++) rank += chosen_in[earlier];
            visit(n, rank);
        }
        total += added;
        __syncthreads();
    }
    return total;
}

// No thread goes on until all have read what they were going to.
INLINE void wait_for_block() { __syncthreads(); }

// Room for `count` values that last until the stage ends. It is in shared memory if they fit there,
// and is `spare` if not.
template <class T> INLINE Buffer<T> block_scratch(const Buffer<T>& spare, u32 count) {
    constexpr u32 SHARED_BYTES = 47 << 10, CAPACITY = SHARED_BYTES / sizeof(T);
    __shared__ T values[CAPACITY];
    return {count <= CAPACITY ? values : spare.data, count};
}

// Shared memory adds only 32 bits at a time, so the carry is passed on by hand.
INLINE void add_in_block(i64& total, i64 value) {
    u32* halves = (u32*)&total;
    const u32 low = u32(value), carry = atomicAdd(&halves[0], low) + low < low;
    atomicAdd(&halves[1], u32(value >> 32) + carry);
}

INLINE void add_in_block(FixedVec3& sum, Vector3<i64> terms) {
#if __CUDA_ARCH__ >= 800
    // A warp whose lanes all have the same sum first adds among itself, 24 bits at a time.
    const u32 lanes = __activemask();
    int is_one_sum;
    __match_all_sync(lanes, (u64)&sum, &is_one_sum);
    if (is_one_sum) {
        const auto over_lanes = [&](i64 value) {
            return i64(__reduce_add_sync(lanes, u32(value & 0xffffff))) +
                   i64(__reduce_add_sync(lanes, u32((value >> 24) & 0xffffff))) * (1ll << 24) +
                   i64(__reduce_add_sync(lanes, int(value >> 48))) * (1ll << 48);
        };
        terms = {over_lanes(terms.x), over_lanes(terms.y), over_lanes(terms.z)};
        if (threadIdx.x % 32 != lowest_bit(lanes)) return;
    }
#endif
    add_in_block(sum.x, terms.x);
    add_in_block(sum.y, terms.y);
    add_in_block(sum.z, terms.z);
}

#else

template <class Visit> INLINE void in_parallel(u32 count, Visit visit) {
    for (u32 n = 0; n < count; n++) visit(n);
}

template <class IsChosen, class Visit>
INLINE u32 rank_in_parallel(u32 count, IsChosen is_chosen, Visit visit) {
    u32 total = 0;
    for (u32 n = 0; n < count; n++) {
        if (is_chosen(n)) visit(n, total++);
    }
    return total;
}

INLINE void wait_for_block() {}

template <class T> INLINE Buffer<T> block_scratch(const Buffer<T>& spare, u32) { return spare; }

INLINE void add_in_block(i64& total, i64 value) { total += value; }

INLINE void add_in_block(FixedVec3& sum, Vector3<i64> terms) {
    sum = {sum.x + terms.x, sum.y + terms.y, sum.z + terms.z};
}

#endif

INLINE void add_in_block(FixedVec3& sum, Vec3 value, f32 unit) {
    const Vec3 scaled = value * (FIXED_ONE / unit);
    add_in_block(sum, {llrintf(scaled.x), llrintf(scaled.y), llrintf(scaled.z)});
}
