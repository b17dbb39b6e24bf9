// Rigid bodies made of particles (Kim & Park 2017, section 2.2): their motion, and their mass,
// centre of mass and inertia as they dissolve.
//
// The paper subtracts each lost particle from the inertia tensor. We sum afresh in integers, which
// is exact to the last particle, and move the tensor and the velocity to the new centre.
#pragma once

#include "core/clock.cuh"
#include "solids/hand.cuh"

// A body lighter than a film of the liquid that wets it would ring faster than a step can follow.
// Its inertia, but not its weight, is raised to this many liquid particles for each wetted one.
constexpr f32 MIN_WET_INERTIA = 0.3f;

// The steps over which the pressure in a body's contacts follows the liquid's.
constexpr f32 GAP_PRESSURE_STEPS = 20;

INLINE void move_body(const Settings& settings, const Solution& solution, const Bodies& bodies,
                      const Clock& clock, Body& body, const Load& load) {
    const f32 dt = clock.time_step, kick_time = kick_interval(clock);
    const f32 torque_unit = bodies.force_unit * settings.spacing;
    const Vec3 force = from_fixed(load.force, bodies.force_unit),
               torque = from_fixed(load.torque, torque_unit);
    body.impulse += (force * dt).as<f64>();
    body.angular_impulse += (torque * dt).as<f64>();
    const Vec3 contact_force = from_fixed(load.contact_force, bodies.force_unit),
               contact_torque = from_fixed(load.contact_torque, torque_unit);
    body.contact_impulse += (contact_force * dt).as<f64>();
    body.contact_angular_impulse += (contact_torque * dt).as<f64>();
    body.inverse_effective_mass = from_fixed(load.inverse_effective_mass, 1 / body.mass);

    const f32 rim_weight = from_fixed(load.rim_weight, 1);
    if (rim_weight > 0.01f) {
        const f32 rim =
            from_fixed(load.rim_pressure, square(bodies.signal_speed) / 1024) / rim_weight;
        body.ambient_pressure +=
            (rim - body.ambient_pressure) / (body.wet_contacts ? GAP_PRESSURE_STEPS : 1);
    }
    body.wet_contacts = rim_weight > 0.01f;

    const Quat before = body.orientation;
    Vec3 momentum{};
    if (!body.is_driven) {
        const f32 film = MIN_WET_INERTIA * solution.solvent_density * particle_volume(settings) *
                         from_fixed(load.wetness, 1);
        const f32 response = kick_time * min(body.mass / max(film, 1e-30f), 1.0f);
        const Vec3 pushed = force + contact_force;
        const Vec3 turned = (torque + contact_torque) * response;
        body.delta_v = (pushed / body.mass + settings.gravity) * response;
        body.delta_omega = rotate(before, body.inverse_inertia * unrotate(before, turned));
        if (body.hold.is_active)
            follow_hand(settings, solution, bodies.hand_limits, clock.time, body, force, response);
        body.work += dot(pushed, body.velocity + body.delta_v / 2) * response +
                     dot(turned, body.angular_velocity + body.delta_omega / 2);
        body.velocity += body.delta_v;
        body.angular_velocity += body.delta_omega;
        momentum = rotate(before, body.inertia * unrotate(before, body.angular_velocity));
    }
    body.centre += (body.velocity * dt).as<f64>();
    const Quat after = compose(
        rotation_about(normalize(body.angular_velocity), length(body.angular_velocity) * dt),
        before);
    body.orientation = after;
    // Turning keeps the angular momentum, not the angular velocity.
    if (!body.is_driven)
        body.angular_velocity = rotate(after, body.inverse_inertia * unrotate(after, momentum));
}

STAGE(EachBody) move_bodies(u32 b, const Settings& settings, const Solution& solution,
                            const Clock& clock, Bodies& bodies, Fault& fault) {
    Body& body = bodies.all[b];
    if (body.particles > 0) move_body(settings, solution, bodies, clock, body, bodies.loads[b]);
    if (!(dot(body.velocity, body.velocity) + dot(body.angular_velocity, body.angular_velocity) <
          FAR)) {
        report_fault(fault, FAULT_NOT_FINITE, body.centre.as<f32>());
    }
    bodies.loads[b] = {};
}

struct PointMotion {
    Vec3 position, velocity;
};

// The velocity is extrapolated from the middle of the last step to its end.
INLINE PointMotion motion_of(const Body& body, const Solid& solid) {
    const Vec3 lever = rotate(body.orientation, (solid.cell - body.centre_cell) * body.cell_size);
    const Vec3 position = (body.centre + lever.as<f64>()).as<f32>();
    const Vec3 velocity = body.velocity + body.delta_v * 0.5f +
                          cross(body.angular_velocity + body.delta_omega * 0.5f, lever);
    return {position, velocity};
}

// A particle's mass is summed as a whole number of these.
INLINE f32 mass_unit(const Settings& settings, const Solution& solution, const Body& body) {
    return (body.is_soluble ? max(body.density, solution.solvent_density) : body.density) *
           particle_volume(settings) / 262144;
}

STAGE(EachKeptParticle) weigh_particles(u32 i, const Settings& settings, const Solution& solution,
                                        const Particles& particles, Bodies& bodies) {
    if (!is_solid(particles, i)) return;
    const i64 solute = particles.solute[i];
    const Solid& solid = bodies.solids[particles.solid[i]];
    const Body& body = bodies.all[solid.body];
    const f32 density = body.is_soluble
                            ? solution.solvent_density * relative_density(solution, solute)
                            : body.density;
    if (body.is_soluble) bodies.sites[solid.site].fill = volume_fraction(solute);

    BodySums& sums = bodies.sums[solid.body];
    const i64 m =
        llrintf(density * particle_volume(settings) / mass_unit(settings, solution, body));
    const Vector3<i64> r = solid.cell.as<i64>();
    const auto add = [](FixedVec3& sum, Vector3<i64> term) {
        atomic_add(sum.x, term.x);
        atomic_add(sum.y, term.y);
        atomic_add(sum.z, term.z);
    };
    atomic_add(sums.particles, 1);
    atomic_add(sums.solute, solute);
    atomic_add(sums.mass, m);
    add(sums.moment, r * m);
    add(sums.squares, r * r * m);
    add(sums.products, Vector3<i64>{r.y * r.z, r.z * r.x, r.x * r.y} * m);
}

STAGE(EachBody) weigh_bodies(u32 b, const Settings& settings, const Solution& solution,
                             Bodies& bodies) {
    Body& body = bodies.all[b];
    const BodySums sums = bodies.sums[b];
    bodies.sums[b] = {};
    body.particles = u32(sums.particles);
    body.solute = sums.solute;
    body.mass = f32(sums.mass) * mass_unit(settings, solution, body);
    if (body.particles == 0) return;

    const auto mean = [&](const FixedVec3& sum) {
        return DVec3{f64(sum.x), f64(sum.y), f64(sum.z)} / f64(sums.mass);
    };
    const DVec3 c = mean(sums.moment);
    const Vec3 size = body.cell_size;
    // Each particle is a small box, which adds 1/12.
    const Vec3 spread =
        ((mean(sums.squares) - c * c).as<f32>() + Vec3{1, 1, 1} / 12) * size * size * body.mass;
    const Vec3 skew = (DVec3{c.y * c.z, c.z * c.x, c.x * c.y} - mean(sums.products)).as<f32>() *
                      Vec3{size.y * size.z, size.z * size.x, size.x * size.y} * body.mass;
    body.inertia = {{spread.y + spread.z, skew.z, skew.y},
                    {skew.z, spread.z + spread.x, skew.x},
                    {skew.y, skew.x, spread.x + spread.y}};
    body.inverse_inertia = invert_symmetric(body.inertia);

    const Vec3 shift = rotate(body.orientation, (c.as<f32>() - body.centre_cell) * size);
    body.centre_cell = c.as<f32>();
    body.centre += shift.as<f64>();
    // A driven body keeps the velocity that the scene gave it.
    if (!body.is_driven) body.velocity += cross(body.angular_velocity, shift);
}
