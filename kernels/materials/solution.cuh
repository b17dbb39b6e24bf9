// How solute changes a liquid's density, viscosity and diffusivity. With x the solute's volume as a
// solid over the particle's, and ρ_s its density:
//
//     C = x·ρ_s,   ρ = ρ₀ + (ρ_sat - ρ₀)·C/C_sat
//
// The logarithms of the other two are interpolated in the material's tables.
#pragma once

#include "core/particles.cuh"
#include "layout/materials.h"

INLINE f32 volume_fraction(i64 solute) { return f32(solute) * (1.0f / WHOLE); }

// A scene with no solute does not read the field.
INLINE i64 solute_in(const Solution& solution, const Particles& particles, u32 i) {
    return solution.saturation == 0 ? 0 : particles.solute[i];
}

INLINE f32 concentration(const Solution& solution, i64 solute) {
    return volume_fraction(solute) * solution.solute_density;
}

INLINE f32 relative_density(const Solution& solution, i64 solute) {
    return 1 + volume_fraction(solute) * solution.density_slope;
}

// `logs` are at even steps from no solute to saturation, and `richness` is C/C_sat. With no table
// it is 1.
INLINE f32 from_table(const Buffer<f32>& logs, f32 richness) {
    if (logs.size() < 2) return 1;
    const f32 at = richness * (logs.size() - 1);
    const u32 low = min(u32(at), logs.size() - 2);
    return expf(logs[low] + (logs[low + 1] - logs[low]) * (at - low));
}

INLINE f32 richness_of(const Solution& solution, i64 solute) {
    return f32(solute) / max(f32(solution.saturation), 1.0f);
}

// μ/ρ₀, in m²/s.
INLINE f32 physical_viscosity(const Solution& solution, i64 solute) {
    return solution.solvent_viscosity *
           from_table(solution.log_viscosities, richness_of(solution, solute));
}

INLINE f32 diffusivity_at(const Solution& solution, i64 solute) {
    return solution.diffusivity *
           from_table(solution.log_diffusivities, richness_of(solution, solute));
}

// The viscosity that gives a wall's true shear stress from the slip at some distance off it. Where
// the boundary layer is thinner than that, the speed grows as the seventh root of distance (Werner
// & Wengle 1991).
EXPORT f32 wall_viscosity(f32 viscosity, f32 slip, f32 distance) {
    const f32 root_reynolds = sqrtf(slip * distance / max(viscosity, 1e-18f));
    return viscosity * max(0.0246f * root_reynolds * sqrtf(root_reynolds), 1.0f);
}
