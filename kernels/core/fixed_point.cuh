// Sums of real numbers as integers, which do not depend on the order of their terms:
//
//     sum = Σ round(value·FIXED_ONE/unit),  where `unit` is the size of a typical term
#pragma once

#include "core/atomics.cuh"
#include "core/vector.cuh"
#include "layout/core.h"

INLINE void atomic_add_fixed(i64& sum, f32 value, f32 unit) {
    atomic_add(sum, llrintf(value * (FIXED_ONE / unit)));
}

INLINE void atomic_add_fixed(FixedVec3& sum, Vec3 value, f32 unit) {
    atomic_add_fixed(sum.x, value.x, unit);
    atomic_add_fixed(sum.y, value.y, unit);
    atomic_add_fixed(sum.z, value.z, unit);
}

INLINE f32 from_fixed(i64 sum, f32 unit) { return f32(sum) * (unit / FIXED_ONE); }

INLINE Vec3 from_fixed(const FixedVec3& sum, f32 unit) {
    return {from_fixed(sum.x, unit), from_fixed(sum.y, unit), from_fixed(sum.z, unit)};
}

INLINE Vec3 team_sum(Team team, Vec3 a) { return {team.sum(a.x), team.sum(a.y), team.sum(a.z)}; }
