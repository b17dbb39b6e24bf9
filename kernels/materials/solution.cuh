// How solute changes a liquid's density and viscosity. With x the solute's volume fraction, ρ_s its
// density and ρ₀ the solvent's:
//
//        C = x·ρ_s
//     ρ/ρ₀ = 1 + x·(ρ_s/ρ₀ - 1)
//
// Every particle keeps its volume, so solute that enters one displaces its own volume of solvent.
// The logarithm of viscosity is interpolated in the material's table.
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
    return 1 + volume_fraction(solute) * (solution.solute_density / solution.solvent_density - 1);
}

// μ/ρ₀, in m²/s.
INLINE f32 physical_viscosity(const Solution& solution, i64 solute) {
    const u32 entries = solution.log_viscosities.size();
    if (entries < 2) return solution.solvent_viscosity;
    const f32 at = f32(solute) / f32(solution.saturation) * (entries - 1);
    const u32 low = min(u32(at), entries - 2);
    const f32 from = solution.log_viscosities[low], to = solution.log_viscosities[low + 1];
    return solution.solvent_viscosity * expf(from + (to - from) * (at - low));
}

// The viscosity that gives a wall's true shear stress from the slip at some distance off it. Where
// the boundary layer is thinner than that, the speed grows as the seventh root of distance (Werner
// & Wengle 1991).
EXPORT f32 wall_viscosity(f32 viscosity, f32 slip, f32 distance) {
    const f32 root_reynolds = sqrtf(slip * distance / max(viscosity, 1e-18f));
    return viscosity * max(0.0246f * root_reynolds * sqrtf(root_reynolds), 1.0f);
}
