// The liquid's volume, from where its particles are.
//
// The continuity equation is not exact at edges, thin walls and shores, so in a long run the
// compression s that it gives drifts from the true one, which is the summation density's:
//
//     s* = (Σ V·W + the walls' share of ∫W)/(Σ V·W on a cubic lattice) - 1
//
// That holds only in the interior, clear of air and bodies. There s is drawn to it, at each
// exchange. Only liquid that deforms can drift, so
//
//     ds/dt = κ·γ·(s* - s),   γ = √(2·S:S),   S = 15/2·Σ W·(v·r)·r⊗r/Σ W·r⁴
//
// S is the rate of strain, with little of the particles' jitter. Liquid at rest or in rigid motion
// is left alone.
#pragma once

#include "dissolution/exchange.cuh"
#include "liquid/sph/boundaries.cuh"
#include "liquid/sph/nozzles.cuh"

constexpr f32 RELAXATION_PER_STRAIN = 2;  // κ
// A difference in speed over one spacing that is less than this share of the sound speed does not
// count. Otherwise the sound of one correction would bring on the next, in liquid at rest.
constexpr f32 MIN_SHEAR_MACH = 1e-4f;
// The largest share of its drift that a particle loses at once.
constexpr f32 MAX_RELAXATION = 0.2f;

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

STAGE(Light<EachParticleTeam>) sum_densities(u32 i, Team team, const Clock& clock,
                                             const Sources& sources, const Walls& walls,
                                             const Particles& particles, Sph& sph) {
    const Neighbour<f32> self = load_neighbour(particles, i);
    f32 weights = 0, moment = 0;
    // The diagonal of Σ W·(v·r)·r⊗r, and its yz, zx and xy.
    Vec3 stretching{}, shearing{};
    for_each_neighbour(sph, i, team, [&](u32 j, bool occluded) {
        const Vec3 r = self.position - position_of(particles, j),
                   velocity = velocity_of(particles, j);
        const f32 weight = kernel_weight(r, sph.support);
        weights += weight;
        if (occluded || weight == 0) return;
        const Vec3 term = r * (weight * dot(self.velocity - velocity, r));
        stretching += Vec3{term.x * r.x, term.y * r.y, term.z * r.z};
        shearing += Vec3{term.y * r.z, term.z * r.x, term.x * r.y};
        moment += weight * square(dot(r, r));
    });
    const u32 flags = sph.references[i].flags;
    f32 density = team.sum(weights) / sph.lattice_weight;
    if (flags & (NEAR_CONTAINER | NEAR_OBSTACLE))
        density += share_in_walls(sph, walls, self.position, team);
    moment = max(team.sum(moment), 1e-36f);
    const auto mean = [&](Vec3 a) {
        return Vec3{team.sum(a.x), team.sum(a.y), team.sum(a.z)} / moment;
    };
    stretching = mean(stretching);
    shearing = mean(shearing);
    if (team.lane != 0) return;

    bool is_clear = !(flags & NEAR_BODY);
    for (u32 e = 0; e < sources.emitters.size(); e++)
        is_clear &= !is_at_nozzle_rear(sources, e, clock.time, sph.support, self.position);
    const f32 shear_rate =
        7.5f * sqrtf(2 * dot(stretching, stretching) + 4 * dot(shearing, shearing));
    sph.summations[i] = {density, shear_rate, is_clear};
}

// The outer layer of a lattice has a summation density of 0.79, and the next of 0.99.
INLINE bool is_at_surface(const Summation& summation) { return summation.density < 0.85f; }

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

STAGE(EachParticleTeam) relax_densities(u32 i, Team team, const Clock& clock,
                                        const Dissolution& dissolution, const Particles& particles,
                                        Sph& sph) {
    // A pool that is settling is held to its level instead.
    if (sph.damping > 0 || !is_interior(sph, particles, i, team) || team.lane != 0) return;
    const Summation summation = sph.summations[i];
    const f32 min_shear_rate = MIN_SHEAR_MACH * sph.equation.sound_speed / sph.spacing;
    const f32 strain = positive_part(summation.shear_rate - min_shear_rate) *
                       exchange_interval(dissolution, clock);
    HalfStep state = load_half_step(sph, i);
    state.compression += (summation.density - 1 - state.compression) *
                         min(RELAXATION_PER_STRAIN * strain, MAX_RELAXATION);
    store_half_step(sph, i, state);
}

STAGE(EachParticleTeam) sum_interior(u32 i, Team team, const Particles& particles, Sph& sph) {
    if (!is_interior(sph, particles, i, team) || team.lane != 0) return;
    atomic_add(sph.interior->particles, 1);
    atomic_add_fixed(sph.interior->compression, sph.summations[i].density - 1, 1);
}
