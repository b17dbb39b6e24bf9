// The wetted area of each solid particle.
//
// By Crofton's formula, a surface's area is proportional to the number of lattice offsets that
// cross it. So a particle's exposed area is the kernel-weighted count of vacant sites around it,
// over the count that a unit of flat surface with the same normal would give.
#pragma once

#include <initializer_list>

#include "liquid/sph/neighbours.cuh"

// Calls `visit(offset, q, fill there, fill opposite)` for this lane's share of the sites around.
template <class Visit>
INLINE void for_each_site(const Settings& settings, const Sph& sph, const Bodies& bodies,
                          const Body& body, const Solid& solid, Team team, Visit visit) {
    const int reach = int(sph.support / settings.spacing), side = 2 * reach + 1;
    for (int row = team.lane; row < side * side; row += team.size) {
        const int y = row % side - reach, z = row / side - reach;
        for (int x = -reach; x <= reach; x++) {
            const Vec3 offset = Vec3{f32(x), f32(y), f32(z)} * body.cell_size / settings.spacing;
            const f32 q = length(offset) * (settings.spacing / sph.support);
            const int step = x + y * int(body.row) + z * int(body.layer);
            if (q >= 1 || step == 0) continue;
            visit(offset, q, bodies.sites[solid.site + step].fill,
                  bodies.sites[solid.site - step].fill);
        }
    }
}

// A particle's exposure changes only where there is something for the body to dissolve into.
STAGE(EachParticleTeam) expose_particles(u32 i, Team team, const Settings& settings,
                                         const Clock& clock, const Sph& sph,
                                         const Particles& particles, Bodies& bodies) {
    if (!is_solid(particles, i)) return;
    if (clock.steps > 0 && (bodies.counts->released == 0 || !has_flag(sph, i, MIXED))) return;
    Solid& solid = bodies.solids[particles.solid[i]];
    Vec3 sum{};
    for_each_site(settings, sph, bodies, bodies.all[solid.body], solid, team,
                  [&](Vec3 offset, f32 q, f32 there, f32) {
                      if (there == 0) sum -= offset * (gradient_shape(q) * settings.spacing);
                  });
    sum = {team.sum(sum.x), team.sum(sum.y), team.sum(sum.z)};
    if (team.lane == 0) solid.exposure = sum;
}

// Crossings are counted by their fill, so a part with no whole particle would lose area as it loses
// mass. But it shrinks only in the n directions in which it is thin, and its area goes as
// fill^(1 - 1/n): a sheet keeps all of it. Returns the true area over the counted one.
INLINE f32 thin_gain(const Settings& settings, const Sph& sph, const Bodies& bodies,
                     const Body& body, const Solid& solid, Team team, f32 fullest) {
    if (fullest >= 1) return 1;
    f32 weights = 0, squares = 0;
    Vec3 moment{};
    for_each_site(settings, sph, bodies, body, solid, team,
                  [&](Vec3 offset, f32 q, f32 there, f32) {
                      const f32 weight = there > 0 ? 1 - q * q : 0;
                      weights += weight;
                      squares += weight * q * q;
                      moment += offset * (weight * settings.spacing / sph.support);
                  });
    for (f32* sum : {&weights, &squares, &moment.x, &moment.y, &moment.z}) *sum = team.sum(*sum);
    // The particle itself weighs 1. With these weights, what extends in e directions has a variance
    // of e/(e + 4).
    const f32 variance = squares / (weights + 1) - dot(moment, moment) / square(weights + 1);
    const f32 thin_directions = clamp(3 - 4 * variance / (1 - variance), 1.0f, 3.0f);
    return powf(fullest, -1 / thin_directions);
}

// A particle with nothing on either side along one, two or three axes has no less area than a
// sheet, a round rod or a ball of its volume. Long offsets step over it, and so count less.
INLINE f32 min_area(const Bodies& bodies, const Body& body, const Solid& solid, f32 fill) {
    u32 axes = 0;
    for (u32 step : {1u, body.row, body.layer}) {
        axes += bodies.sites[solid.site + step].fill + bodies.sites[solid.site - step].fill == 0;
    }
    return axes == 0   ? 0
           : axes == 1 ? 2
           : axes == 2 ? sqrtf(4 * PI * fill)
                       : cbrtf(36 * PI * fill * fill);
}

STAGE(EachParticleTeam) wet_particles(u32 i, Team team, const Settings& settings, const Sph& sph,
                                      const Particles& particles, Bodies& bodies) {
    if (!is_solid(particles, i)) return;
    Solid& solid = bodies.solids[particles.solid[i]];
    const Body& body = bodies.all[solid.body];
    const f32 fill = bodies.sites[solid.site].fill;
    if (team.lane == 0) solid.area = 0;
    if (!body.is_soluble || fill == 0 || solid.liquid_weight == 0) return;

    // `clipped` counts offsets with both ends vacant; `hollowed`, what fuller neighbours expose;
    // `flooded`, the `liquid_weight` that the particle would have with every vacant site filled.
    f32 vacant = 0, clipped = 0, hollowed = 0, flooded = 0, all = 0, fullest = fill;
    Vec3 outward{};
    for_each_site(settings, sph, bodies, body, solid, team,
                  [&](Vec3 offset, f32 q, f32 there, f32 opposite) {
                      const f32 weight = kernel_shape(q);
                      all += weight * q * (sph.support / settings.spacing);
                      hollowed += weight * max(there - fill, 0.0f);
                      fullest = max(fullest, there);
                      if (there > 0) return;
                      vacant += weight;
                      clipped += opposite > 0 ? 0 : weight;
                      flooded += gradient_shape(q);
                      outward += offset * weight;
                  });
    for (f32* sum :
         {&vacant, &clipped, &hollowed, &flooded, &all, &outward.x, &outward.y, &outward.z}) {
        *sum = team.sum(*sum);
    }
    if (vacant == 0) return;
    const Vec3 normal = normalize(outward);
    f32 flat = 0;
    for_each_site(settings, sph, bodies, body, solid, team, [&](Vec3 offset, f32 q, f32, f32) {
        flat += kernel_shape(q) * fabsf(dot(offset, normal)) / 2;
    });
    flat = team.sum(flat);
    const f32 gain = thin_gain(settings, sph, bodies, body, solid, team, team.maximum(fullest));
    if (team.lane != 0) return;

    // Grains and sheets one particle thick have no normal, and take the mean over all normals.
    const f32 sidedness = min(2 * length(outward) / vacant, 1.0f);
    const f32 per_area = all / 4 + (flat - all / 4) * sidedness;
    // At an edge, some lines pass between lattice sites: about as many as clip a single one.
    const f32 crossings = vacant + clipped * sidedness;

    // The share of the vacant sites that liquid fills. The ramp is even about a half, so that a
    // waterline is unbiased, and flat at its ends, so that disorder in the liquid does not count.
    // A grain or a sheet on the floor has liquid on less than half its sides, so takes the share as
    // it is.
    const f32 share = min(solid.liquid_weight / flooded, 1.0f);
    const f32 wet = share + (clamp(3 * share - 1, 0.0f, 1.0f) - share) * sidedness;
    solid.area = wet * crossings / per_area;
    const f32 counted = gain * (crossings * fill + hollowed) / per_area;

    BodySums& sums = bodies.sums[solid.body];
    const Vec3 lever = lever_to(body, position_of(particles, i));
    atomic_add_fixed(sums.exposed_volume, fill, 1);
    atomic_add_fixed(sums.exposed_area, crossings / per_area, 1);
    atomic_add_fixed(sums.wetted_area, solid.area, 1);
    atomic_add_fixed(sums.true_area,
                     wet * max(counted, (1 - sidedness) * min_area(bodies, body, solid, fill)), 1);
    atomic_add_fixed(sums.area_moment, lever * solid.area, settings.spacing);
    atomic_add_fixed(sums.area_spread, dot(lever, lever) * solid.area, square(settings.spacing));
}
