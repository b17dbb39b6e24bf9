// An emitter's nozzle, as an inlet with a buffer zone.
//
// The particles in it move at the jet's velocity, and their density only diffuses, so they take the
// pressure of the liquid round them. That liquid cannot come in through the nozzle's back or sides,
// and behind its middle, counts those particles as standing still. Otherwise it would be drawn in
// after them, and the emitter would put new particles on top of it.
#pragma once

#include "liquid/sph/equation_of_state.cuh"
#include "liquid/sph/pair_forces.cuh"
#include "sources/emitters.cuh"

INLINE Vec3 in_nozzle_frame(const Emitter& emitter, Vec3 point) {
    return unrotate(emitter.rotation, point - emitter.position);
}

// Whether a point may be within a support of the rear half of a nozzle that is pouring.
INLINE bool is_at_nozzle_rear(const Sources& sources, u32 e, f64 time, f32 support, Vec3 point) {
    const Emitter& emitter = sources.emitters[e];
    const Vec3 local = in_nozzle_frame(emitter, point);
    return is_pouring(sources, e, time) && local.z < -emitter.nozzle_length / 2 &&
           local.z > -emitter.nozzle_length - support &&
           fabsf(local.x) < emitter.half_width + support &&
           fabsf(local.y) < emitter.half_height + support;
}

// Corrects the density rates that the pair sums have left.
STAGE(EachParticle) correct_nozzle_rates(u32 i, const Clock& clock, const Sources& sources,
                                         const Walls& walls, const Particles& particles, Sph& sph) {
    const Vec3 here = position_of(particles, i);
    const auto sum_over_pairs = [&](auto term) {
        const Subject<f32> self = load_subject(sph, walls, particles, i, false);
        f32 sum = 0;
        for_each_neighbour(sph, i, Team{}, [&](u32 j, bool occluded) {
            const Neighbour<f32> other = load_neighbour(particles, j);
            const Pair<f32> pair(sph, self, other);
            if (!occluded && pair.gradient > 0) sum += pair.gradient * term(self, other, pair);
        });
        return sum * sph.gradient_scale;
    };
    using Self = const Subject<f32>&;
    using Other = const Neighbour<f32>&;
    for (u32 e = 0; e < sources.emitters.size(); e++) {
        if (is_in_nozzle(sources, e, clock.time, here)) {
            sph.rates[i].density_rate =
                sum_over_pairs([&](Self self, Other other, const Pair<f32>& pair) {
                    return density_diffusion_term(sph, self, other, pair);
                });
            return;
        }
        if (!is_at_nozzle_rear(sources, e, clock.time, sph.support, here)) continue;
        sph.rates[i].density_rate -= sum_over_pairs([&](Self, Other other, const Pair<f32>& pair) {
            const bool is_carried = is_in_nozzle(sources, e, clock.time, other.position);
            return is_carried ? dot(other.velocity, pair.offset) : 0;
        });
    }
}

// The outward normal of the back or the side of a nozzle, from a point outside that is near it.
INLINE Vec3 nozzle_normal(const Emitter& emitter, Vec3 local) {
    if (local.z < -emitter.nozzle_length) return {0, 0, -1};
    const f32 x = local.x / emitter.half_width, y = local.y / emitter.half_height;
    if (emitter.is_round)
        return normalize(Vec3{x / emitter.half_width, y / emitter.half_height, 0});
    return normalize(fabsf(x) > fabsf(y) ? Vec3{x, 0, 0} : Vec3{0, y, 0});
}

// Overrides a particle's step if it starts in a nozzle, or would end in one.
INLINE void meet_nozzles(const Sources& sources, const Clock& clock, const Sph& sph,
                         const ParticleState& before, const Rates& rates, ParticleState& after) {
    const Vec3 start = before.now.position;
    for (u32 e = 0; e < sources.emitters.size(); e++) {
        const Emitter& emitter = sources.emitters[e];
        if (is_in_nozzle(sources, e, clock.time, start)) {
            const Vec3 jet = jet_velocity(emitter);
            const f32 compression =
                before.half_step.compression + rates.density_rate * kick_interval(clock);
            const f32 pressure = kinematic_pressure(sph.equation, compression);
            after = {{start + jet * clock.time_step, pressure, jet, before.now.viscosity},
                     {jet, compression}};
            return;
        }
        if (!is_in_nozzle(sources, e, clock.time, after.now.position)) continue;
        const Vec3 local = in_nozzle_frame(emitter, start);
        if (local.z > 0) continue;
        const Vec3 normal = rotate(emitter.rotation, nozzle_normal(emitter, local));
        const auto along_nozzle = [&](Vec3 a) { return a - normal * min(dot(a, normal), 0.0f); };
        after.now.position = start + along_nozzle(after.now.position - start);
        after.now.velocity = along_nozzle(after.now.velocity);
        after.half_step.velocity = along_nozzle(after.half_step.velocity);
    }
}
