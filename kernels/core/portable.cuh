// What lets one source compile for a GPU and for the host: types, buffers and small arithmetic.
#pragma once

#include <assert.h>
#include <math.h>
#include <stdint.h>

using u8 = uint8_t;
using u32 = uint32_t;
using u64 = unsigned long long;
using i32 = int32_t;
using i64 = long long;
using f32 = float;
using f64 = double;

// OUTLINE is for large functions that several places call, off the hot path. They take parts of the
// world by value: compute-sanitizer takes the address of a kernel's argument in a graph's loop for
// a stray one.
#ifdef __CUDACC__
#define INLINE __device__ __forceinline__
#define OUTLINE __device__ __noinline__
#define UNROLLED _Pragma("unroll")
#else
#define INLINE inline __attribute__((always_inline))
#ifdef __x86_64__
// The loader picks the version that the processor can run.
#define VERSIONS __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define VERSIONS
#endif
#define OUTLINE static VERSIONS __attribute__((noinline))
#define UNROLLED _Pragma("GCC unroll 8")
#endif

// Marks a function that Rust can call on the host, as `sim::functions::NAME`.
#define EXPORT INLINE

constexpr f32 PI = 3.14159265f;
constexpr f32 FAR = 1e30f;

// An array in the back end's memory. Only a buffer that is not const can be written, so a
// function's signature shows what it changes. A debug build checks each index.
template <class T> struct Buffer {
    T* data;
    u64 length;

    INLINE T& operator[](u64 index) { return assert(index < length), data[index]; }
    INLINE const T& operator[](u64 index) const { return assert(index < length), data[index]; }
    INLINE T* operator->() { return data; }
    INLINE const T* operator->() const { return data; }
    INLINE u32 size() const { return u32(length); }
};

// `saturate` clamps to [0, 1] a value that is known to be at most 1.
#ifdef __CUDACC__
INLINE f32 saturate(f32 value) { return __saturatef(value); }
INLINE u32 float_bits(f32 value) { return __float_as_uint(value); }
INLINE f32 bits_as_float(u32 bits) { return __uint_as_float(bits); }
INLINE u32 lowest_bit(u32 bits) { return __ffs(bits) - 1; }
#else
template <class T> INLINE T min(T a, T b) { return a < b ? a : b; }
template <class T> INLINE T max(T a, T b) { return a > b ? a : b; }
template <class T> INLINE T saturate(T value) { return max(value, T{}); }
INLINE u32 float_bits(f32 value) { return __builtin_bit_cast(u32, value); }
INLINE f32 bits_as_float(u32 bits) { return __builtin_bit_cast(f32, bits); }
INLINE u32 lowest_bit(u32 bits) { return __builtin_ctz(bits); }
#endif

template <class T> INLINE T clamp(T value, T low, T high) { return min(max(value, low), high); }
template <class T> INLINE T square(T value) { return value * value; }
template <class T> INLINE T positive_part(T value) { return max(value, T{}); }

// From 0 at `from` to 1 at `to`, and level beyond them.
INLINE f32 ramp(f32 value, f32 from, f32 to) {
    return clamp((value - from) / (to - from), 0.0f, 1.0f);
}

// The CPU back end overloads this for several values at once.
INLINE f32 square_root(f32 value) { return sqrtf(value); }
