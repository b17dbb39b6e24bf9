// Sums within a block of threads, and sums of floats over many blocks that no order changes.
#pragma once

#include "core/block.cuh"

#ifdef __CUDACC__

// Declares memory that a block's threads share.
#define SHARED __shared__

INLINE void add_in_block(u32& total, u32 value) { atomicAdd(&total, value); }

// Adds up `term(n)` over a block's threads, in a fixed order. Thread n is given the sum of the n-th
// members, and calls `take(n, sum)`.
template <class Term, class Take> INLINE void sum_over_block(Term term, Take take) {
    constexpr u32 WARPS = OneBlock::BLOCK_THREADS / 32;
    __shared__ f32 partial[4][WARPS];
    const Vec4 own = term(threadIdx.x);
    const f32 members[4] = {own.x, own.y, own.z, own.w};
    const Team warp = {threadIdx.x % 32, 32};
    UNROLLED for (u32 n = 0; n < 4; n++) {
        const f32 sum = warp.sum(members[n]);
        if (warp.lane == 0) partial[n][threadIdx.x / 32] = sum;
    }
    __syncthreads();
    if (threadIdx.x >= 4) return;
    f32 sum = 0;
    for (u32 n = 0; n < WARPS; n++) sum += partial[threadIdx.x][n];
    take(threadIdx.x, sum);
}

#else

#define SHARED

INLINE void add_in_block(u32& total, u32 value) { total += value; }

template <class Term, class Take> INLINE void sum_over_block(Term term, Take take) {
    f32 sums[4] = {};
    for (u32 n = 0; n < OneBlock::BLOCK_THREADS; n++) {
        const Vec4 own = term(n);
        const f32 members[4] = {own.x, own.y, own.z, own.w};
        for (u32 k = 0; k < 4; k++) sums[k] += members[k];
    }
    for (u32 k = 0; k < 4; k++) take(k, sums[k]);
}

#endif

// The significand goes whole into the bin of its exponent (after Kulisch's long accumulator).
INLINE void atomic_add_exact(ExactSum& sum, f32 value) {
    const u32 bits = float_bits(value), exponent = bits >> 23 & 255;
    if (exponent == 0) return;
    const i64 size = i64((bits & 0x7fffff) | 0x800000) << exponent % 16;
    atomic_add(sum.bins[exponent / 16], value < 0 ? -size : size);
}

// Empties the sum. A term that was not finite makes it huge.
INLINE f64 take_exact(ExactSum& sum) {
    f64 total = 0;
    for (u32 n = 16; n-- > 0;) total = total * 65536 + f64(sum.bins[n]);
    sum = {};
    return total * 0x1p-150;
}
