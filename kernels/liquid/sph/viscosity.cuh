// A particle's working viscosity, which has enough that is artificial to keep SPH stable:
//
//     ν = max(physical, min_viscosity) + added_viscosity
#pragma once

#include "liquid/sph/fields.cuh"
#include "materials/solution.cuh"

INLINE f32 working_viscosity(const Sph& sph, const Solution& solution, ParticleMixture solute) {
    return max(physical_viscosity(solution, solute), sph.min_viscosity) + sph.added_viscosity;
}
