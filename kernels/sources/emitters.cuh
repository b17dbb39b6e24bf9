// Emitters. One adds a layer of particles, some way behind its mouth, at each of the times
//
//     t = start + (n + ½)·pitch/speed
//
// Until they pass the mouth they move at its speed whatever pushes on them, so it also works as a
// pump under water. While the container is full the emitter is *choked*, and skips its layers.
#pragma once

#include "core/block.cuh"
#include "core/particles.cuh"
#include "layout/materials.h"
#include "layout/sources.h"

INLINE Vec3 jet_velocity(const Emitter& emitter) {
    return rotate(emitter.rotation, {0, 0, emitter.speed});
}

INLINE bool is_pouring(const Sources& sources, u32 e, f64 time) {
    const Emitter& emitter = sources.emitters[e];
    return time >= emitter.start && time <= emitter.stop && !sources.outflows[e].is_choked;
}

INLINE bool is_in_nozzle(const Sources& sources, u32 e, f64 time, Vec3 point) {
    const Emitter& emitter = sources.emitters[e];
    if (!is_pouring(sources, e, time)) return false;
    const Vec3 local = unrotate(emitter.rotation, point - emitter.position);
    const f32 x = square(local.x / emitter.half_width), y = square(local.y / emitter.half_height);
    if (local.z > 0 || local.z < -emitter.nozzle_length) return false;
    return (emitter.is_round ? x + y : max(x, y)) <= 1;
}

// All threads of a block call this. Returns whether there was room.
INLINE bool emit_layer(u32 e, f32 age, u32 substances, Sources& sources, Particles& particles) {
    const Emitter& emitter = sources.emitters[e];
    const ParticleCounts before = particles.counts[0];
    if (before.particles + before.reserved + emitter.point_count > particles.capacity) return false;
    in_parallel(emitter.point_count, [&](u32 n) {
        const Vec3 local = sources.nozzle_points[emitter.first_point + n],
                   velocity = jet_velocity(emitter);
        const Vec3 position = emitter.position + rotate(emitter.rotation, local) + velocity * age;
        add_particle(particles, before, n, position, velocity, 0);
        for (u32 s = 0; s < substances; s++)
            solute_of(particles, s, before.particles + n) = emitter.mixture[s];
        if (sources.inlets.size() > 0) sources.inlets[before.particles + n] = e + 1;
    });
    in_parallel(1, [&](u32) {
        count_added(particles.counts[0], emitter.point_count);
        for (u32 s = 0; s < substances; s++)
            sources.totals->poured[s] += emitter.mixture[s] * emitter.point_count;
        if (sources.inlets.size() > 0) sources.totals->resident += emitter.point_count;
    });
    return true;
}

STAGE(OneBlock) emit_particles(u32, const Solution& solution, const Clock& clock, Sources& sources,
                               Particles& particles) {
    for (u32 e = 0; e < sources.emitters.size(); e++) {
        const Emitter& emitter = sources.emitters[e];
        Outflow outflow = sources.outflows[e];
        wait_for_block();
        const f64 period = f64(emitter.pitch) / emitter.speed;
        for (;; outflow.layers++) {
            const f64 due = emitter.start + (outflow.layers + 0.5) * emitter.pitch / emitter.speed;
            if (due > min(clock.time, emitter.stop)) break;
            // A jet starts again from the back of its nozzle.
            if (outflow.is_choked && due + period <= clock.time) continue;
            outflow.is_choked = !emit_layer(e, f32(clock.time - due), solution.substances.size(),
                                            sources, particles);
        }
        in_parallel(1, [&](u32) { sources.outflows[e] = outflow; });
    }
}
