// Weakly compressible SPH (Monaghan 1994), with density diffusion (Fourtakas et al. 2019).
//
// With r = x_i - x_j, v = v_i - v_j, F from core/smoothing.cuh, s the compression, P = p/ρ₀,
// ν = μ/ρ₀, and g weighted by the liquid's mean density:
//
//     ρ_i/ρ₀·dv_i/dt = Σ V·F·(P_i + P_j - (5(ν_i + ν_j) + β·max(-v·r, 0))·v·r/r²)·r
//                      + ρ_i/ρ₀·gravity
//            ds_i/dt = Σ V·F·(-v·r + 2δh/c·(P_j - P_i + g·r))
//
// The term in β is Monaghan's, and takes the energy of impacts that are finer than a particle.
// Every force acts along r and has its opposite, so linear and angular momentum are conserved, but
// for the `Relief` in a pool.
//
// Nothing in a pair's terms branches, so that the CPU can take several neighbours at once.
#pragma once

#include "core/wide.cuh"
#include "liquid/sph/neighbours.cuh"
#include "liquid/sph/relief.cuh"
#include "liquid/sph/viscosity.cuh"

constexpr f32 DENSITY_DIFFUSION = 0.1f;  // δ
constexpr f32 IMPACT_VISCOSITY = 2;      // β

// The particle whose sums are being taken.
template <class Real> struct Subject : Neighbour<Real> {
    Vector3<Real> gravity;   // g
    Vector3<Real> slip;      // its velocity less that of the wall that occludes its neighbours
    Real relieved_pressure;  // its pressure, less twice the relief
    Real relief_share;
    Real edge_nearness;
};

INLINE Subject<f32> load_subject(const Sph& sph, const Walls& walls, const Particles& particles,
                                 u32 i, bool any_occluded) {
    const Neighbour<f32> own = load_neighbour(particles, i);
    const Relief relief = relief_of(sph, own);
    Subject<f32> self{own,          sph.state->buoyant_gravity,
                      {},           max(own.pressure, 0.0f) - 2 * relief.pressure,
                      relief.share, 0};
    if (any_occluded) {
        self.edge_nearness = edge_nearness(sph.references[i].flags);
        self.slip = self.velocity -
                    wall_velocity(walls.all[nearest_occluder(sph.references[i])], self.position);
    }
    return self;
}

// All lack the factor `gradient_scale`.
template <class Real> struct PairSums {
    Vector3<Real> force;
    Real density_rate;
};

template <class Real> struct Pair {
    Vector3<Real> offset;
    Real distance;
    Real gradient;  // F/F(0)
    Real v_dot_r;
    Real strain_rate;  // v·r/r²
    Real g_dot_r;

    INLINE Pair(const Sph& sph, const Subject<Real>& i, const Neighbour<Real>& j) {
        offset = i.position - j.position;
        const Real squared =
            offset.x * offset.x +
            (offset.y * offset.y + (offset.z * offset.z + 1e-7f * square(sph.support)));
        distance = square_root(squared);
        gradient = gradient_shape(distance * (1 / sph.support));
        v_dot_r = dot(i.velocity - j.velocity, offset);
        strain_rate = v_dot_r * (1 / squared);
        g_dot_r = dot(i.gravity, offset);
    }
};

// Each force term is a force over F·r.
template <class Real>
INLINE Real liquid_force_term(const Subject<Real>& i, const Neighbour<Real>& j,
                              const Pair<Real>& pair) {
    const Real pressure =
        i.relieved_pressure + i.relief_share * pair.g_dot_r + positive_part(j.pressure);
    const Real laminar = 5 * i.viscosity + 5 * j.viscosity;
    const Real impact = IMPACT_VISCOSITY * positive_part(-pair.v_dot_r);
    return pressure - (laminar + impact) * pair.strain_rate;
}

template <class Real>
INLINE Real density_diffusion_term(const Sph& sph, const Subject<Real>& i, const Neighbour<Real>& j,
                                   const Pair<Real>& pair) {
    return (j.pressure - i.pressure + pair.g_dot_r) *
           (DENSITY_DIFFUSION * sph.support / sph.equation.sound_speed);
}

template <class Real>
INLINE Real liquid_density_term(const Sph& sph, const Subject<Real>& i, const Neighbour<Real>& j,
                                const Pair<Real>& pair) {
    return density_diffusion_term<Real>(sph, i, j, pair) - pair.v_dot_r;
}

// The two kinds of particle. Each adds one neighbour, for which `occluded` is 1 or 0.
struct OpenLiquid {
    template <class Real>
    INLINE static void add(const Sph& sph, const Subject<Real>& i, const Neighbour<Real>& j, Real,
                           PairSums<Real>& sums) {
        const Pair<Real> pair(sph, i, j);
        sums.force += pair.offset * (pair.gradient * liquid_force_term<Real>(i, j, pair));
        sums.density_rate += pair.gradient * liquid_density_term<Real>(sph, i, j, pair);
    }
};

// Liquid behind a wall adds nothing, as the wall's cover stands for it. But near an edge it counts
// as more wall, at the particle's own pressure. Otherwise a force would appear whenever a neighbour
// came round that edge, and that stirs still water.
struct BoundedLiquid {
    template <class Real>
    INLINE static void add(const Sph& sph, const Subject<Real>& i, const Neighbour<Real>& j,
                           Real occluded, PairSums<Real>& sums) {
        const Pair<Real> pair(sph, i, j);
        const Real force = occluded > 0
                               ? i.edge_nearness * (positive_part(i.pressure) + i.relieved_pressure)
                               : liquid_force_term<Real>(i, j, pair);
        const Real density_rate = occluded > 0 ? -2 * i.edge_nearness * dot(i.slip, pair.offset)
                                               : liquid_density_term<Real>(sph, i, j, pair);
        sums.force += pair.offset * (pair.gradient * force);
        sums.density_rate += pair.gradient * density_rate;
    }
};

INLINE void store_rates(Sph& sph, u32 i, const PairSums<f32>& sums) {
    sph.rates[i] = {sums.force * sph.gradient_scale, sums.density_rate * sph.gradient_scale};
}

// A block of threads takes this many particles.
template <u32 PARTICLES, u32 THREADS> struct EachParticleBlock : Domain<Particles> {
    static constexpr u32 BLOCK_THREADS = THREADS;
    INLINE static u32 count(const Particles& particles) {
        return (particles.counts->particles + PARTICLES - 1) / PARTICLES;
    }
    INLINE static u32 capacity(const Particles& particles) {
        return (particles.capacity + PARTICLES - 1) / PARTICLES;
    }
};

// In a scene too small to fill a GPU, this many warps share the rows of 32 particles.
constexpr u32 ROW_WARPS = 5;

using EachPairBlock = EachParticleBlock<BLOCK, BLOCK>;
using EachSharedPairBlock = EachParticleBlock<32, 32 * ROW_WARPS>;
