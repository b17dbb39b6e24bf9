// Eight floats at once, for the CPU. The compiler splits them where the processor's vectors are
// narrower.
#pragma once

#include "core/vector.cuh"

#ifndef __CUDACC__

constexpr u32 WIDTH = 8;
using Wide = f32 __attribute__((vector_size(WIDTH * sizeof(f32))));
using UnalignedWide = f32 __attribute__((vector_size(sizeof(Wide)), aligned(4), may_alias));
using UnalignedWords = u32 __attribute__((vector_size(sizeof(Wide)), aligned(4), may_alias));

INLINE Wide square_root(Wide value) {
    for (u32 lane = 0; lane < WIDTH; lane++) value[lane] = sqrtf(value[lane]);
    return value;
}

INLINE Wide broadcast(f32 a) { return Wide{} + a; }
INLINE Vector3<Wide> broadcast(Vec3 a) { return {broadcast(a.x), broadcast(a.y), broadcast(a.z)}; }

INLINE f32 sum_lanes(Wide a) {
    return ((a[0] + a[4]) + (a[2] + a[6])) + ((a[1] + a[5]) + (a[3] + a[7]));
}
INLINE Vec3 sum_lanes(Vector3<Wide> a) { return {sum_lanes(a.x), sum_lanes(a.y), sum_lanes(a.z)}; }

// Turns eight Vec4s into their x, y, z and w.
INLINE void load_transposed(const Buffer<Vec4>& array, const u32* index, Vector3<Wide>& xyz,
                            Wide& w) {
    using Quad = f32 __attribute__((vector_size(sizeof(Vec4)), may_alias));
    Wide rows[4];
    for (u32 n = 0; n < 4; n++) {
        rows[n] =
            __builtin_shufflevector(*(const Quad*)&array[index[n]],
                                    *(const Quad*)&array[index[n + 4]], 0, 1, 2, 3, 4, 5, 6, 7);
    }
    const Wide xy01 = __builtin_shufflevector(rows[0], rows[1], 0, 8, 1, 9, 4, 12, 5, 13);
    const Wide xy23 = __builtin_shufflevector(rows[2], rows[3], 0, 8, 1, 9, 4, 12, 5, 13);
    const Wide zw01 = __builtin_shufflevector(rows[0], rows[1], 2, 10, 3, 11, 6, 14, 7, 15);
    const Wide zw23 = __builtin_shufflevector(rows[2], rows[3], 2, 10, 3, 11, 6, 14, 7, 15);
    xyz.x = __builtin_shufflevector(xy01, xy23, 0, 1, 8, 9, 4, 5, 12, 13);
    xyz.y = __builtin_shufflevector(xy01, xy23, 2, 3, 10, 11, 6, 7, 14, 15);
    xyz.z = __builtin_shufflevector(zw01, zw23, 0, 1, 8, 9, 4, 5, 12, 13);
    w = __builtin_shufflevector(zw01, zw23, 2, 3, 10, 11, 6, 7, 14, 15);
}

#endif
