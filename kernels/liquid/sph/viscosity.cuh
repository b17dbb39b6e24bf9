// A particle's working viscosity, which has enough that is artificial to keep SPH stable:
//
//     ν = max(physical, min_viscosity) + added_viscosity
#pragma once

#include "liquid/sph/fields.cuh"
#include "materials/solution.cuh"

INLINE f32 working_viscosity(const Sph& sph, const Solution& solution, i64 solute) {
    return max(physical_viscosity(solution, solute), sph.min_viscosity) + sph.added_viscosity;
}

// The physical part of a working viscosity. Where that was topped up, the solvent's stands for it.
template <class Real> INLINE Real without_artificial(const Sph& sph, Real working) {
    const Real own = working - sph.added_viscosity;
    return own > sph.min_viscosity ? own : Real{} + sph.solvent_viscosity;
}
