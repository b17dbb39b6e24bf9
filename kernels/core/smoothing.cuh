// The Wendland C2 kernel (Wendland 1995), with q = r/H for a support of radius H:
//
//     W = 21/(2πH³)·(1 - q)⁴·(1 + 4q)
//    ∇W = -F·r,  F = 210/(πH⁵)·(1 - q)³
#pragma once

#include "core/vector.cuh"

// W/W(0).
EXPORT f32 kernel_shape(f32 q) { return square(square(max(1 - q, 0.0f))) * (1 + 4 * q); }

// F/F(0).
template <class Real> INLINE Real gradient_shape(Real q) {
    const Real rest = saturate(1 - q);
    return rest * rest * rest;
}

INLINE f32 kernel_weight(Vec3 offset, f32 support) {
    return kernel_shape(length(offset) / support);
}

// The part of Σ V·W that a layer of particles holds at q, over its thickness in supports.
INLINE f32 layer_share(f32 q) {
    const f32 rest = 1 - q;
    return 1.5f * square(square(rest)) * rest * (1 + q * (5 + 8 * q));
}

// The part that the layers behind a flat wall at some distance would hold.
INLINE f32 covered_share(f32 spacing, f32 support, f32 distance) {
    const f32 step = spacing / support;
    f32 share = 0;
    for (f32 q = max(distance, 0.0f) / support + step / 2; q < 1; q += step)
        share += step * layer_share(q);
    return share;
}
