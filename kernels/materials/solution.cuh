// How solutes change a liquid's density, viscosity and diffusivity. With x a solute's volume as a
// solid over the particle's, and ρ_s its density:
//
//     C = x·ρ_s,   ρ = ρ₀ + Σ (ρ_sat - ρ₀)·C/C_sat
//
// The logarithms of the other two are interpolated in each substance's tables. Those of the
// viscosity add.
#pragma once

#include "core/particles.cuh"
#include "layout/materials.h"

INLINE f32 volume_fraction(const Substance& substance, i64 amount) {
    return f32(amount) * substance.unit;
}

INLINE f32 saturated_fraction(const Substance& substance) {
    return volume_fraction(substance, substance.saturation);
}

INLINE f32 concentration(const Substance& substance, i64 amount) {
    return volume_fraction(substance, amount) * substance.density;
}

// C/C_sat.
INLINE f32 richness_of(const Substance& substance, i64 amount) {
    return f32(amount) / max(f32(substance.saturation), 1.0f);
}

// `logs` are at even steps from no solute to saturation. With no table it is 1.
INLINE f32 from_table(const Buffer<f32>& logs, f32 richness) {
    if (logs.size() < 2) return 1;
    const f32 at = richness * (logs.size() - 1);
    const u32 low = min(u32(at), logs.size() - 2);
    return expf(logs[low] + (logs[low + 1] - logs[low]) * (at - low));
}

// A *mixture* is called with a substance's index, and gives its amount. This is a particle's.
struct ParticleMixture {
    const Particles& particles;
    u32 i;
    INLINE i64 operator()(u32 s) const { return solute_of(particles, s, i); }
};

template <class Mixture> INLINE f32 relative_density(const Solution& solution, Mixture mixture) {
    f32 density = 1;
    for (u32 s = 0; s < solution.substances.size(); s++) {
        const Substance& substance = solution.substances[s];
        density += volume_fraction(substance, mixture(s)) * substance.density_slope;
    }
    return density;
}

// μ/ρ₀, in m²/s.
template <class Mixture> INLINE f32 physical_viscosity(const Solution& solution, Mixture mixture) {
    f32 viscosity = solution.solvent_viscosity;
    for (u32 s = 0; s < solution.substances.size(); s++) {
        const Substance& substance = solution.substances[s];
        viscosity *= from_table(substance.log_viscosities, richness_of(substance, mixture(s)));
    }
    return viscosity;
}

// The concentration of all substances together.
template <class Mixture> INLINE f32 total_concentration(const Solution& solution, Mixture mixture) {
    f32 sum = 0;
    for (u32 s = 0; s < solution.substances.size(); s++)
        sum += concentration(solution.substances[s], mixture(s));
    return sum;
}

INLINE f32 diffusivity_at(const Substance& substance, i64 amount) {
    return substance.diffusivity *
           from_table(substance.log_diffusivities, richness_of(substance, amount));
}

// The acceleration of saturated solution in pure solvent.
INLINE Vec3 solution_gravity(const Settings& settings, const Substance& substance) {
    return settings.gravity * (saturated_fraction(substance) * substance.density_slope);
}

// The viscosity that gives a wall's true shear stress from the slip at some distance off it. Where
// the boundary layer is thinner than that, the speed grows as the seventh root of distance (Werner
// & Wengle 1991).
EXPORT f32 wall_viscosity(f32 viscosity, f32 slip, f32 distance) {
    const f32 root_reynolds = sqrtf(slip * distance / max(viscosity, 1e-18f));
    return viscosity * max(0.0246f * root_reynolds * sqrtf(root_reynolds), 1.0f);
}
