// A stage that is one block of threads, which work through several passes together. On the CPU one
// thread does it all.
#pragma once

#include "core/fixed_point.cuh"
#include "core/stage.cuh"

struct OneBlock : Domain<Nothing> {
    static constexpr u32 BLOCK_THREADS = 512;
    INLINE static u32 count(const Nothing&) { return 1; }
    INLINE static u32 capacity(const Nothing&) { return 1; }
};

#ifdef __CUDACC__

// Calls `visit` for each index below `count`. All threads then see what it has written.
template <class Visit> INLINE void in_parallel(u32 count, Visit visit) {
    for (u32 n = threadIdx.x; n < count; n += OneBlock::BLOCK_THREADS) visit(n);
    __syncthreads();
}

// No thread goes on until all have read what they were going to.
INLINE void wait_for_block() { __syncthreads(); }

INLINE void add_in_block(i64& total, i64 value) { atomicAdd((u64*)&total, u64(value)); }

#else

template <class Visit> INLINE void in_parallel(u32 count, Visit visit) {
    for (u32 n = 0; n < count; n++) visit(n);
}

INLINE void wait_for_block() {}

INLINE void add_in_block(i64& total, i64 value) { total += value; }

#endif

INLINE void add_in_block(FixedVec3& sum, Vec3 value, f32 unit) {
    const Vec3 scaled = value * (FIXED_ONE / unit);
    add_in_block(sum.x, llrintf(scaled.x));
    add_in_block(sum.y, llrintf(scaled.y));
    add_in_block(sum.z, llrintf(scaled.z));
}
