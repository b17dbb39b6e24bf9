// Moves the particles by leapfrog, with a and ds/dt from pair_forces.cuh and boundaries.cuh:
//
//     v(t + ½) = v(t - ½) + a·Δt,   s likewise
//     x(t + 1) = x(t) + v(t + ½)·Δt
//
// Both rates come from one pass over the pairs. Leapfrog would need the new velocity for the
// second, so we store velocity and pressure extrapolated to the time of the next pass. Leading the
// pressure by one step more damps sound and leaves shear alone.
#pragma once

#include "liquid/sph/body_boundaries.cuh"
#include "liquid/sph/equation_of_state.cuh"
#include "liquid/sph/nozzles.cuh"

constexpr f32 PRESSURE_LEAD = 1.5f;  // steps

// A particle in a closing pocket between a body and other solids cannot give way, where real liquid
// would leak, so without a limit its pressure could grow until it burst out. No single face leaves
// so little of a support open.
constexpr f32 TRAPPED_OPENNESS = 0.6f;
constexpr f32 MAX_TRAPPED_COMPRESSION = 0.02f;
// Liquid that fills this many times the open part of its support is crowded, as where a dissolving
// body sheds particles into a wedge. It cannot count as stretched: with no pressure it would go on
// crowding until its density diffusion was unstable.
constexpr f32 CROWDED = 1.25f;

// The share of a particle's support that holds neither liquid nor solid: what disorder can leave,
// and what is surely air. A particle touches a body from half a spacing, and not from this many.
constexpr f32 NO_AIR = 0.03f, SOME_AIR = 0.08f;
constexpr f32 NEARLY_TOUCHING = 0.65f;

// A particle meets its mirror image at twice its own speed.
INLINE f32 impact_pressure(Vec3 relative_velocity, Vec3 normal) {
    return IMPACT_VISCOSITY * square(2 * positive_part(-dot(relative_velocity, normal)));
}

// Adds the covers of some bodies to that of the walls. Returns their force.
//
// A body that comes at the liquid through air compresses nothing until it touches. Otherwise it
// would keep a cushion of air, almost half a spacing thick.
INLINE Vec3 add_covers(const Sph& sph, const Bodies& bodies, const Neighbour<f32>& self,
                       f32 pressure, Vec3 gravity, f32 viscosity, f32 kick_time, f32 filled,
                       NearBodies& near, Boundary& boundary) {
    for (u32 k = 0; k < near.count; k++) boundary.open *= near.faces[k].open();
    const f32 airless = ramp(boundary.open - filled, SOME_AIR, NO_AIR);
    Vec3 force{};
    for (u32 k = 0; k < near.count; k++) {
        BodyFace& own = near.faces[k];
        const Vec3 slip =
            self.velocity - present_velocity(bodies.all[own.body], own.lever) + own.ignored;
        const Vec3 slope = own.face.normal * own.slope();
        own.force = slope * impact_pressure(slip, own.face.normal);
        own.friction = 2 * wall_viscosity(viscosity, length(slip), sph.spacing / 2) * kick_time *
                       own.slope() / max(own.face.distance, WALL_GAP * sph.spacing);
        force += own.force + slope * (2 * pressure) + body_lift(own, gravity);
        const f32 touching = ramp(own.face.distance / sph.spacing, NEARLY_TOUCHING, 0.5f);
        // A particle that pushes the body away must pay for that work.
        const bool is_working = self.pressure > 0 && dot(slip, slope) > 0;
        boundary.approach -= (is_working ? 1 : max(airless, touching)) * dot(slip, slope);
    }
    return force;
}

// Works out each body's force on a particle whose friction has left it at `drift`, and keeps the
// particle out of the bodies. `inertia` is its density times its acceleration by pressure and
// gravity. Returns how far it is moved out.
INLINE Vec3 bear_on_bodies(const Settings& settings, const Clock& clock, const Bodies& bodies,
                           f32 open, f32 open_of_walls, f32 pressure, f32 density, Vec3 inertia,
                           NearBodies& near, Vec3& drift) {
    const f32 kick_time = kick_interval(clock), spacing = settings.spacing;
    const Vec3 sliding = drift;
    f32 covered = 1 - open_of_walls;
    for (u32 k = 0; k < near.count; k++) covered += near.faces[k].covered.share;
    Vec3 eviction{};
    for (u32 k = 0; k < near.count; k++) {
        BodyFace& own = near.faces[k];
        const Body& body = bodies.all[own.body];
        const Vec3 normal = own.face.normal, moving = drift_velocity(body, own.lever) - own.ignored;
        Vec3 change = (moving - sliding) * own.friction;
        own.film = FILM_DEPTH * 2 * own.covered.slope * spacing;
        if (solidity(settings, body) >= MIN_FIRM_SOLIDITY) {
            const f32 gap = own.face.distance - WALL_GAP * spacing;
            const f32 too_fast =
                positive_part(dot(moving - drift, normal) - positive_part(gap) / clock.time_step);
            drift += normal * too_fast;
            change += normal * too_fast;
            eviction += normal * clamp(-gap, 0.0f, MAX_EVICTION * spacing);
            own.film += too_fast > 0;
        }
        const f32 part = (1 - open) * own.covered.share / max(covered, 1e-20f);
        const f32 still = body.is_wet ? positive_part(linear_pressure(bodies, body, own.lever)) : 0;
        const Vec3 slope = normal * (2 * own.slope() * open);
        const Vec3 moved = inertia * part + own.force * open + slope * (pressure - still) +
                           change * (density / kick_time);
        const Vec3 hydrostatic = slope * still + body_lift(own, settings.gravity * density) * open -
                                 settings.gravity * (density * part);
        near.force += moved + hydrostatic;
        own.force = (moved + hydrostatic * body.agitation) * own.bearing;
    }
    return eviction;
}

// Adds solids and gravity to a particle's rates, and takes it through one step.
INLINE ParticleState step_liquid(const Settings& settings, const Solution& solution,
                                 const Clock& clock, const Sph& sph, const Walls& walls,
                                 const Bodies& bodies, const ParticleState& before, Rates rates,
                                 ParticleMixture solute, u32 flags, NearBodies& near) {
    const Neighbour<f32>& self = before.now;
    const f32 dt = clock.time_step, kick_time = kick_interval(clock);
    const f32 density = relative_density(solution, solute);
    const Relief relief = relief_of(sph, self);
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
    const f32 kept_pressure = positive_part(self.pressure) - relief.pressure,
              open_of_walls = boundary.open;
    const f32 wall_pressure =
        2 * kept_pressure +
        impact_pressure(self.velocity - boundary.nearest_velocity, boundary.nearest.normal);
    Vec3 force = boundary.slope * wall_pressure + boundary.lift - relieved_weight;
    // Friction on solids is implicit.
    Vec3 dragged_to = boundary.dragged_to * drag, outside{};
    f32 friction = boundary.friction * drag + sph.damping * kick_time;
    if (near.count > 0) {
        outside = near.drag + meet_gaps(settings, bodies, boundary, self, near);
        force += add_covers(sph, bodies, self, kept_pressure,
                            settings.gravity * density - relieved_weight,
                            physical_viscosity(solution, solute) / density, kick_time,
                            filled_share(flags), near, boundary);
        for (u32 k = 0; k < near.count; k++) {
            const BodyFace& own = near.faces[k];
            dragged_to +=
                (drift_velocity(bodies.all[own.body], own.lever) - own.ignored) * own.friction;
            friction += own.friction;
        }
    }
    force += rates.force / boundary.open;
    const f32 density_rate = rates.density_rate / boundary.open + 2 * boundary.approach;
    Vec3 drift =
        before.half_step.velocity + ((force + outside) / density + settings.gravity) * kick_time;
    drift = (drift + dragged_to) / (1 + friction);

    Vec3 eviction{};
    if (near.count > 0) {
        near.force = outside;
        eviction = bear_on_bodies(settings, clock, bodies, boundary.open, open_of_walls,
                                  positive_part(self.pressure), density,
                                  force + settings.gravity * density, near, drift);
    }

    // Pressure keeps liquid off the walls. Where there is none, this does.
    const Face wall = boundary.nearest;
    const f32 gap = wall.distance + dot(eviction, wall.normal) - WALL_GAP * sph.spacing;
    const f32 too_fast = dot(boundary.nearest_velocity - drift, wall.normal) - max(gap, 0.0f) / dt;
    drift += wall.normal * max(too_fast, 0.0f);
    const Vec3 position = self.position + drift * dt + eviction + wall.normal * max(-gap, 0.0f);

    const Vec3 velocity = drift + (drift - before.half_step.velocity) * (dt / 2 / kick_time);
    const bool is_trapped = near.count > 0 && boundary.open < TRAPPED_OPENNESS;
    const bool is_crowded = near.count > 0 && filled_share(flags) > CROWDED * boundary.open;
    const auto bounded = [&](f32 s) {
        if (is_crowded) return clamp(s, 0.0f, MAX_TRAPPED_COMPRESSION);
        return min(s, is_trapped ? MAX_TRAPPED_COMPRESSION : FAR);
    };
    const f32 compression = bounded(before.half_step.compression + density_rate * kick_time);
    const f32 pressure = kinematic_pressure(
        sph.equation, bounded(compression + density_rate * (PRESSURE_LEAD * dt)));
    return {{position, pressure, velocity, self.viscosity}, {drift, compression}};
}

template <bool HAS_BODIES>
INLINE void move_particle(u32 i, const Settings& settings, const Solution& solution,
                          const Clock& clock, const Walls& walls, const Sources& sources,
                          Bodies& bodies, Particles& particles, Sph& sph, Fault& fault) {
    const ParticleState before = {load_neighbour(particles, i), load_half_step(sph, i)};
    const Reference reference = sph.references[i];
    NearBodies near;
    if (HAS_BODIES && reference.flags & NEAR_BODY) {
        find_bodies(settings, sph, walls, bodies, reference.flags, before.now.position, near,
                    [&](u32 b, Vec3 lever, f32 weight) {
                        sample_liquid(settings, before.now, b, lever, weight, bodies);
                    });
    }
    ParticleState after = step_liquid(settings, solution, clock, sph, walls, bodies, before,
                                      sph.rates[i], {particles, i}, reference.flags, near);
    load_bodies(settings, near, bodies);
    if (!(dot(after.half_step.velocity, after.half_step.velocity) + fabsf(after.now.pressure) <
          FAR)) {
        report_fault(fault, FAULT_NOT_FINITE, before.now.position);
    }
    meet_nozzles(sources, clock, sph, before, sph.rates[i], after);
    store_neighbour(particles, i, after.now);
    store_half_step(sph, i, after.half_step);
    note_displacement(sph.state[0], after.now.position - reference.position);
    const f32 speed_squared = dot(after.half_step.velocity, after.half_step.velocity);
    atomic_max(sph.state->max_speed_squared, speed_squared);
    note_speed(sph, after.now.position, speed_squared);
}

// A scene with no bodies has a leaner kernel of its own.
STAGE(Heavy<EachParticle>) move_particles(u32 i, const Settings& settings, const Solution& solution,
                                          const Clock& clock, const Walls& walls,
                                          const Sources& sources, Bodies& bodies,
                                          Particles& particles, Sph& sph, Fault& fault) {
    move_particle<false>(i, settings, solution, clock, walls, sources, bodies, particles, sph,
                         fault);
}

STAGE(Heavy<EachParticle>) move_particles_among_bodies(u32 i, const Settings& settings,
                                                       const Solution& solution, const Clock& clock,
                                                       const Walls& walls, const Sources& sources,
                                                       Bodies& bodies, Particles& particles,
                                                       Sph& sph, Fault& fault) {
    move_particle<true>(i, settings, solution, clock, walls, sources, bodies, particles, sph,
                        fault);
}

STAGE(EachParticle) derive_viscosities(u32 i, const Solution& solution, const Sph& sph,
                                       Particles& particles) {
    set_viscosity(particles, i, working_viscosity(sph, solution, {particles, i}));
}

STAGE(EachParticle) derive_pressures(u32 i, const Sph& sph, Particles& particles) {
    set_pressure(particles, i,
                 kinematic_pressure(sph.equation, load_half_step(sph, i).compression));
}

// Starts SPH's fields in the particles that have just been added.
STAGE(EachParticle) adopt_particles(u32 i, const Solution& solution, Sph& sph,
                                    Particles& particles) {
    if (i < particles.counts->particles - particles.counts->added) return;
    const Neighbour<f32> self = load_neighbour(particles, i);
    store_half_step(sph, i, {self.velocity, self.pressure / square(sph.equation.sound_speed)});
    derive_viscosities(i, solution, sph, particles);
}
