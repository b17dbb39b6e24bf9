// Moves the particles by leapfrog, with a and ds/dt from pair_forces.cuh and boundaries.cuh:
//
//     v(t + ½) = v(t - ½) + a·Δt,   s likewise
//     x(t + 1) = x(t) + v(t + ½)·Δt
//
// Both rates come from one pass over the pairs. Leapfrog would need the new velocity for the
// second, so we store velocity and pressure extrapolated to the time of the next pass. Leading the
// pressure by one step more damps sound and leaves shear alone.
#pragma once

#include "liquid/sph/boundaries.cuh"
#include "liquid/sph/equation_of_state.cuh"
#include "liquid/sph/pair_forces.cuh"
#include "solids/bodies.cuh"
#include "sources/emitters.cuh"

constexpr f32 PRESSURE_LEAD = 1.5f;  // steps

// Liquid in a nozzle cannot give way, so without a limit its pressure could grow until it burst
// out.
constexpr f32 MAX_NOZZLE_COMPRESSION = 0.02f;

struct ParticleState {
    Neighbour<f32> now;
    HalfStep half_step;
};

// Adds walls and gravity to a liquid particle's rates, and takes it through one step.
INLINE ParticleState step_liquid(const Settings& settings, const Solution& solution,
                                 const Clock& clock, const Sph& sph, const Walls& walls,
                                 const ParticleState& before, Rates rates, i64 solute, u32 flags) {
    const Neighbour<f32>& self = before.now;
    const f32 dt = clock.time_step, kick_time = kick_interval(clock);
    const f32 density = relative_density(solution, solute);
    const Relief relief = relief_of(sph, self.pressure);
    const Vec3 relieved_weight = sph.state->buoyant_gravity * relief.share;

    Boundary boundary;
    f32 drag = 0;
    if (flags & (NEAR_CONTAINER | NEAR_OBSTACLE)) {
        boundary =
            meet_boundary(sph, walls, flags, self, settings.gravity, density, relieved_weight);
        const f32 slip = length(self.velocity - boundary.nearest_velocity);
        drag =
            2 *
            wall_viscosity(physical_viscosity(solution, solute) / density, slip, sph.spacing / 2) *
            kick_time;
    }
    // A particle meets its mirror image at twice its own speed.
    const f32 closing =
        positive_part(dot(boundary.nearest_velocity - self.velocity, boundary.nearest.normal));
    const f32 wall_pressure = 2 * (positive_part(self.pressure) - relief.pressure) +
                              IMPACT_VISCOSITY * square(2 * closing);
    const Vec3 force = rates.force / boundary.open + boundary.slope * wall_pressure +
                       boundary.lift - relieved_weight;
    const f32 density_rate = rates.density_rate / boundary.open + 2 * boundary.approach;

    // Friction on the walls is implicit.
    Vec3 drift = before.half_step.velocity + (force / density + settings.gravity) * kick_time;
    drift = (drift + boundary.dragged_to * drag) /
            (1 + boundary.friction * drag + sph.damping * kick_time);

    // Pressure keeps liquid off the walls. Where there is none, this does.
    const Face wall = boundary.nearest;
    const f32 gap = wall.distance - WALL_GAP * sph.spacing;
    const f32 too_fast = dot(boundary.nearest_velocity - drift, wall.normal) - max(gap, 0.0f) / dt;
    drift += wall.normal * max(too_fast, 0.0f);
    const Vec3 position = self.position + drift * dt + wall.normal * max(-gap, 0.0f);

    const Vec3 velocity = drift + (drift - before.half_step.velocity) * (dt / 2 / kick_time);
    const f32 compression = before.half_step.compression + density_rate * kick_time;
    const f32 pressure =
        kinematic_pressure(sph.equation, compression + density_rate * (PRESSURE_LEAD * dt));
    return {{position, pressure, velocity, self.viscosity}, {drift, compression}};
}

// Overrides the step that a particle has just taken from `start`, if that is inside a nozzle.
INLINE void follow_nozzles(const Sources& sources, const Clock& clock, const Sph& sph, Vec3 start,
                           ParticleState& state) {
    for (u32 e = 0; e < sources.emitters.size(); e++) {
        if (!is_in_nozzle(sources, e, clock.time, start)) continue;
        const Vec3 jet = jet_velocity(sources.emitters[e]);
        const f32 pressure =
            min(state.now.pressure, kinematic_pressure(sph.equation, MAX_NOZZLE_COMPRESSION));
        state.now = {start + jet * clock.time_step, pressure, jet, state.now.viscosity};
        state.half_step = {jet, min(state.half_step.compression, MAX_NOZZLE_COMPRESSION)};
    }
}

STAGE(EachParticle) move_particles(u32 i, const Settings& settings, const Solution& solution,
                                   const Clock& clock, const Walls& walls, const Bodies& bodies,
                                   const Sources& sources, Particles& particles, Sph& sph,
                                   Fault& fault) {
    const ParticleState before = {load_neighbour(particles, i), load_half_step(sph, i)};
    const Reference reference = sph.references[i];
    ParticleState after;
    if (before.now.is_solid()) {
        const Solid& solid = bodies.solids[particles.solid[i]];
        const PointMotion motion = motion_of(bodies.all[solid.body], solid);
        after = {{motion.position, 0, motion.velocity, before.now.viscosity}, {motion.velocity, 0}};
    } else {
        const i64 solute = solute_in(solution, particles, i);
        after = step_liquid(settings, solution, clock, sph, walls, before, sph.rates[i], solute,
                            reference.flags);
        if (!(dot(after.half_step.velocity, after.half_step.velocity) + fabsf(after.now.pressure) <
              FAR)) {
            report_fault(fault, FAULT_NOT_FINITE, before.now.position);
        }
        follow_nozzles(sources, clock, sph, before.now.position, after);
    }
    store_neighbour(particles, i, after.now);
    store_half_step(sph, i, after.half_step);
    note_displacement(sph.state[0], after.now.position - reference.position);
    atomic_max(sph.state->max_speed_squared,
               dot(after.half_step.velocity, after.half_step.velocity));
}

// Gives a particle the viscosity of its solute or, if it is solid, its body's marker.
STAGE(EachParticle) derive_viscosities(u32 i, const Solution& solution, const Bodies& bodies,
                                       const Sph& sph, Particles& particles) {
    set_viscosity(particles, i,
                  is_solid(particles, i) ? body_marker(bodies.solids[particles.solid[i]].body)
                                         : working_viscosity(sph, solution, particles.solute[i]));
}

STAGE(EachParticle) derive_pressures(u32 i, const Sph& sph, Particles& particles) {
    set_pressure(particles, i,
                 kinematic_pressure(sph.equation, load_half_step(sph, i).compression));
}

// Starts SPH's fields in the particles that have just been added, and follows those that have
// changed body.
STAGE(EachParticle) adopt_particles(u32 i, const Solution& solution, const Bodies& bodies, Sph& sph,
                                    Particles& particles) {
    const bool is_new = i >= particles.counts->particles - particles.counts->added;
    if (is_new) store_half_step(sph, i, {velocity_of(particles, i), 0});
    if (is_new || is_solid(particles, i)) derive_viscosities(i, solution, bodies, sph, particles);
}
