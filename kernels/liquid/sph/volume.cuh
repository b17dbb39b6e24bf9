// The liquid's volume, from where its particles are.
//
// The continuity equation is not exact at edges, thin walls and shores, so in a long run the
// compression s that it gives drifts from the true one, which is the summation density's:
//
//     s* = (Σ V·W + the walls' share of ∫W)/(Σ V·W on a cubic lattice) - 1
//
// That holds only in the interior, clear of air and bodies.
#pragma once

#include "liquid/sph/boundaries.cuh"

// The share of a particle's kernel that lies in walls. The nearest face's half-space is too much
// round an edge and too little in a round vessel, so the difference is summed over a lattice's
// sites.
INLINE f32 share_in_walls(const Sph& sph, const Walls& walls, Vec3 point, Team team) {
    const Face face = wall_face(walls, walls.all[nearest_wall(walls, point).wall], point);
    if (face.distance >= sph.support) return 0;
    const auto solid_share = [&](f32 distance) {
        return clamp(0.5f - distance / sph.spacing, 0.0f, 1.0f);
    };
    const f32 clear = face.distance - sph.spacing / 2;
    // Further out, W is under a thousandth of its peak.
    const f32 reach = 0.88f * sph.support;
    const u32 half = u32(reach / sph.spacing), side = 2 * half + 1;
    f32 weights = 0;
    for (u32 n = team.lane; n < side * side * side; n += team.size) {
        const Vec3 offset =
            Vec3{f32(n % side) - half, f32(n / side % side) - half, f32(n / (side * side)) - half} *
            sph.spacing;
        const f32 distance = length(offset);
        if (distance <= clear || distance >= reach) continue;
        const f32 difference = solid_share(nearest_wall(walls, point + offset).distance) -
                               solid_share(face.distance + dot(offset, face.normal));
        weights += kernel_shape(distance / sph.support) * difference;
    }
    return half_space(sph.spacing, sph.support, sph.gradient_scale, face.distance).share +
           team.sum(weights) / sph.lattice_weight;
}

STAGE(EachParticleTeam) sum_densities(u32 i, Team team, const Walls& walls,
                                      const Particles& particles, Sph& sph) {
    const Vec3 here = position_of(particles, i);
    f32 weights = 0;
    for_each_neighbour(sph, i, team, [&](u32 j, bool) {
        weights += kernel_weight(here - position_of(particles, j), sph.support);
    });
    const u32 flags = sph.references[i].flags;
    f32 density = team.sum(weights) / sph.lattice_weight;
    if (flags & (NEAR_CONTAINER | NEAR_OBSTACLE)) density += share_in_walls(sph, walls, here, team);
    if (team.lane != 0) return;

    const bool is_clear = !(flags & NEAR_BODY);
    sph.summations[i] = {density, is_clear};
}

// Whether a particle's summation density is its true one. The surface is half a spacing beyond the
// particles that are at it, and the last half spacing of a support has next to no weight.
INLINE bool is_interior(const Sph& sph, const Particles& particles, u32 i, Team team) {
    if (!sph.summations[i].is_clear) return false;
    const Vec3 here = position_of(particles, i);
    u32 is_exposed = 0;
    for_each_neighbour(sph, i, team, [&](u32 j, bool) {
        if (!is_at_surface(sph.summations[j])) return;
        is_exposed |= length(position_of(particles, j) - here) < sph.support - sph.spacing;
    });
    return !team.bitwise_or(is_exposed);
}

STAGE(EachParticleTeam) sum_interior(u32 i, Team team, const Particles& particles, Sph& sph) {
    if (!is_interior(sph, particles, i, team) || team.lane != 0) return;
    atomic_add(sph.interior->particles, 1);
    atomic_add_fixed(sph.interior->compression, sph.summations[i].density - 1, 1);
}
