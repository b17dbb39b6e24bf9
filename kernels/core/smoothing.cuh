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
