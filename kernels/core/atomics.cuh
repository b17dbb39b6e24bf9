// How threads combine results: by integer addition and by maxima alone, so that the outcome does
// not depend on the order in which they run.
#pragma once

#include <type_traits>

#include "core/portable.cuh"

#ifdef __CUDACC__

// The threads that share one index. All of them must reach each reduction.
struct Team {
    u32 lane = 0, size = 1;

    INLINE u32 members() const { return (~0u >> (32 - size)) << (threadIdx.x % 32 - lane); }
    INLINE void wait() const { __syncwarp(members()); }
    // This thread's part of the team, when that is divided into equal parts.
    INLINE Team part(u32 parts) const { return {lane % (size / parts), size / parts}; }

    template <class T, class Join> INLINE T reduce(T value, Join join) const {
        for (u32 apart = 1; apart < size; apart *= 2) {
            value = join(value, __shfl_xor_sync(members(), value, apart));
        }
        return value;
    }
    template <class T> INLINE T sum(T value) const {
        return reduce(value, [](T a, T b) { return a + b; });
    }
    // Adds up a row for each lane, which then calls `take(its number, its row)`. Each round passes
    // on half of the rows that are left.
    template <u32 ROWS, u32 WIDTH, class Take>
    INLINE void sum_each(f32 (&rows)[ROWS][WIDTH], Take take) const {
        UNROLLED for (u32 half = ROWS / 2; half > 0; half /= 2) {
            UNROLLED for (u32 n = 0; n < half * WIDTH; n++) {
                f32 &low = rows[n / WIDTH][n % WIDTH], high = rows[n / WIDTH + half][n % WIDTH];
                low = (lane & half ? high : low) +
                      __shfl_xor_sync(members(), lane & half ? low : high, half);
            }
        }
        take(lane, rows[0]);
    }
    INLINE f32 maximum(f32 value) const {
        return reduce(value, [](f32 a, f32 b) { return max(a, b); });
    }
    INLINE u32 minimum(u32 value) const {
        return reduce(value, [](u32 a, u32 b) { return min(a, b); });
    }
    INLINE u32 bitwise_or(u32 bits) const {
        return reduce(bits, [](u32 a, u32 b) { return a | b; });
    }
};

// Threads that run at the same time mostly have different numbers, but those of a warp have one.
INLINE u32 worker_number() { return blockIdx.x; }

INLINE u32 atomic_fetch_add(u32& total, u32 value) { return atomicAdd(&total, value); }
INLINE u32 atomic_cas(u32& word, u32 expected, u32 value) {
    return atomicCAS(&word, expected, value);
}
INLINE u64 atomic_cas(u64& word, u64 expected, u64 value) {
    return atomicCAS(&word, expected, value);
}
INLINE u32 atomic_exchange(u32& word, u32 value) { return atomicExch(&word, value); }
INLINE u32 atomic_fetch_min(u32& word, u32 value) { return atomicMin(&word, value); }
INLINE void atomic_or(u32& word, u32 bits) { atomicOr(&word, bits); }

// Lanes that all add to the same total first add among themselves, 24 bits at a time.
INLINE void atomic_add(i64& total, i64 value) {
#if __CUDA_ARCH__ >= 800
    const u32 peers = __activemask();
    int is_one_total;
    __match_all_sync(peers, (u64)&total, &is_one_total);
    if (!is_one_total) return void(atomicAdd((u64*)&total, u64(value)));
    const i64 low = __reduce_add_sync(peers, u32(value & 0xffffff));
    const i64 middle = __reduce_add_sync(peers, u32((value >> 24) & 0xffffff));
    const i64 high = __reduce_add_sync(peers, int(value >> 48));
    if (threadIdx.x % 32 != __ffs(peers) - 1) return;
    value = low + middle * (1ll << 24) + high * (1ll << 48);
#endif
    atomicAdd((u64*)&total, u64(value));
}

// Returns a number that no other call on this total gets.
INLINE u32 atomic_increment(u32& total) {
    const u32 peers = __match_any_sync(__activemask(), (u64)&total), lane = threadIdx.x % 32;
    const u32 first = lane == __ffs(peers) - 1 ? atomicAdd(&total, __popc(peers)) : 0;
    return __shfl_sync(peers, first, __ffs(peers) - 1) + __popc(peers & ((1u << lane) - 1));
}

// The lanes of a warp that have the same key share the result of one call of `find`.
template <class Find> INLINE u32 once_for_key(u64 key, Find find) {
    const u32 peers = __match_any_sync(__activemask(), key), first = lowest_bit(peers);
    return __shfl_sync(peers, threadIdx.x % 32 == first ? find() : 0, first);
}

INLINE void atomic_max(u64& peak, u64 value) {
    if (value > peak) atomicMax(&peak, value);
}

// For a peak that is never negative, whose bits therefore order as integers.
INLINE void atomic_max(f32& peak, f32 value) {
    if (!(value > peak)) return;
    u32 bits = float_bits(value);
#if __CUDA_ARCH__ >= 800
    const u32 peers = __activemask();
    int is_one_peak;
    __match_all_sync(peers, (u64)&peak, &is_one_peak);
    if (is_one_peak) {
        bits = __reduce_max_sync(peers, bits);
        if (threadIdx.x % 32 != lowest_bit(peers)) return;
    }
#endif
    atomicMax((u32*)&peak, bits);
}

#else

struct Team {
    static constexpr u32 lane = 0, size = 1;
    INLINE void wait() const {}
    INLINE Team part(u32) const { return {}; }
    template <class T> INLINE T sum(T value) const { return value; }
    template <u32 ROWS, u32 WIDTH, class Take>
    INLINE void sum_each(f32 (&rows)[ROWS][WIDTH], Take take) const {
        for (u32 n = 0; n < ROWS; n++) take(n, rows[n]);
    }
    INLINE f32 maximum(f32 value) const { return value; }
    INLINE u32 minimum(u32 value) const { return value; }
    INLINE u32 bitwise_or(u32 bits) const { return bits; }
};

INLINE u32 worker_number() {
    static u32 workers = 0;
    static thread_local u32 number = __atomic_fetch_add(&workers, 1, __ATOMIC_RELAXED);
    return number;
}

INLINE u32 atomic_fetch_add(u32& total, u32 value) {
    return __atomic_fetch_add(&total, value, __ATOMIC_RELAXED);
}
template <class T>
INLINE T atomic_cas(T& word, std::common_type_t<T> expected, std::common_type_t<T> value) {
    return __sync_val_compare_and_swap(&word, expected, value);
}
INLINE u32 atomic_exchange(u32& word, u32 value) {
    return __atomic_exchange_n(&word, value, __ATOMIC_RELAXED);
}
INLINE u32 atomic_fetch_min(u32& word, u32 value) {
    u32 seen = __atomic_load_n(&word, __ATOMIC_RELAXED);
    for (u32 before; value < seen && (before = atomic_cas(word, seen, value)) != seen;)
        seen = before;
    return seen;
}
INLINE void atomic_or(u32& word, u32 bits) { __atomic_fetch_or(&word, bits, __ATOMIC_RELAXED); }
INLINE void atomic_add(i64& total, i64 value) {
    __atomic_fetch_add(&total, value, __ATOMIC_RELAXED);
}
INLINE u32 atomic_increment(u32& total) { return atomic_fetch_add(total, 1); }
template <class Find> INLINE u32 once_for_key(u64, Find find) { return find(); }

template <class T> INLINE void atomic_max(T& peak, T value) {
    T seen;
    __atomic_load(&peak, &seen, __ATOMIC_RELAXED);
    while (value > seen && !__atomic_compare_exchange(&peak, &seen, &value, true, __ATOMIC_RELAXED,
                                                      __ATOMIC_RELAXED)) {
    }
}

#endif
