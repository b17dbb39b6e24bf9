// A probe reads the Shepard mean of the liquid that it can see,
//
//     value = Σ W_j·value_j / Σ W_j
//
// or, for height, the volume of liquid in a column over the column's open area.
#pragma once

#include "core/smoothing.cuh"
#include "layout/diagnostics.h"
#include "liquid/contract.cuh"
#include "materials/solution.cuh"

// A probe on a wall looks from this many spacings off it.
constexpr f32 PROBE_STANDOFF = 0.2f;

struct ProbedParticle {
    Vec3 position, velocity;
    f32 pressure;  // p/ρ₀
    ParticleMixture mixture;
};

INLINE void add_to_probe(const Settings& settings, const Solution& solution, const Walls& walls,
                         const ProbedParticle& particle, Probe& probe) {
    const Vec3 here = particle.position, offset = here - probe.position;
    if (probe.measure == PROBE_HEIGHT) {
        // The model has measured the column's area, and made that the probe's weight.
        const f32 height = dot(offset, probe.up);
        const Vec3 sideways = offset - probe.up * height;
        const f32 above = clamp(height / settings.spacing + 0.5f, 0.0f, 1.0f);
        const f32 share = above * kernel_weight(sideways, probe.radius);
        if (share > 0 && !is_occluded(walls, here, here - sideways * 0.9f)) {
            atomic_add_fixed(probe.sum, share * settings.spacing, PROBE_QUANTUM);
        }
        return;
    }
    const f32 weight = kernel_weight(offset, probe.radius);
    if (weight == 0 ||
        is_occluded(walls, here,
                    probe.position + normalize(offset) * (PROBE_STANDOFF * settings.spacing)))
        return;
    // Pressure is taken to the probe's own height, or a probe on the floor would read low.
    const f32 head = relative_density(solution, particle.mixture) * dot(settings.gravity, offset);
    const f32 value =
        probe.measure == PROBE_PRESSURE ? solution.solvent_density * (particle.pressure - head)
        : probe.measure == PROBE_SPEED  ? length(particle.velocity)
        : probe.substance == NONE       ? total_concentration(solution, particle.mixture)
                                        : concentration(solution.substances[probe.substance],
                                                        particle.mixture(probe.substance));
    atomic_add_fixed(probe.weight, weight, 1);
    atomic_add_fixed(probe.sum, weight * value, PROBE_QUANTUM);
}
