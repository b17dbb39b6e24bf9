// The drag on a small sphere, and its mass transfer. Grains and small bodies share both.
//
//     F = 3πμd·(1 + 0.15·Re^0.687 + 0.0175·Re/(1 + 42500·Re^-1.16))·slip     Clift & Gauvin 1970
//     Sh = 2 + ((0.6·Re^½·Sc^⅓)³ + (0.569·Ra^¼)³)^⅓
//
// The terms of Sh are Ranz and Marshall's (1952) and Steinberger and Treybal's (1960). Each has its
// factor for a concentrated layer (sim/materials/layer_factors.rs).
#pragma once

#include "materials/solution.cuh"

// Over Stokes's drag.
INLINE f32 drag_factor(f32 reynolds) {
    reynolds = max(reynolds, 1e-9f);
    return 1 + 0.15f * powf(reynolds, 0.687f) +
           0.0175f * reynolds / (1 + 42500 * powf(reynolds, -1.16f));
}

// Joins forced and natural convection (Churchill 1977).
INLINE f32 cubic_sum(f32 a, f32 b) {
    const f32 greater = max(max(a, b), 1e-20f), ratio = min(a, b) / greater;
    return greater * cbrtf(1 + ratio * square(ratio));
}

// `factors` are for forced convection, natural convection and diffusion alone.
EXPORT f32 sphere_sherwood(f32 reynolds, f32 schmidt, f32 rayleigh, Vec3 factors) {
    return 2 * factors.z + cubic_sum(factors.x * 0.6f * sqrtf(reynolds) * cbrtf(schmidt),
                                     factors.y * 0.569f * sqrtf(sqrtf(rayleigh)));
}

INLINE Vec3 layer_factors(const Substance& substance, f32 undersaturation) {
    const f32 richness = 1 - undersaturation;
    return {from_table(substance.log_forced_factors, richness),
            from_table(substance.log_natural_factors, richness),
            from_table(substance.log_still_factors, richness)};
}

// k, in m/s.
INLINE f32 sphere_coefficient(const Settings& settings, const Solution& solution,
                              const Substance& substance, f32 diameter, f32 slip,
                              f32 undersaturation) {
    const f32 viscosity = max(solution.solvent_viscosity, 1e-12f);
    const f32 schmidt = viscosity / substance.diffusivity;
    const f32 gravity = length(solution_gravity(settings, substance)) * undersaturation;
    const f32 rayleigh = gravity * diameter * square(diameter / viscosity) * schmidt;
    return substance.diffusivity / diameter *
           sphere_sherwood(slip * diameter / viscosity, schmidt, rayleigh,
                           layer_factors(substance, undersaturation));
}
