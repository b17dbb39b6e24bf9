// One substep of the rigid bodies, by symplectic Euler:
//
//     v += (gravity + liquid's load + hand's pull + contacts)·h,   x += v·h
//
// Two floors on a body's inertia keep that stable. Neither changes its weight.
#pragma once

#include "geometry/trajectory.cuh"
#include "solids/buoyancy.cuh"
#include "solids/contact_solver.cuh"
#include "solids/hand.cuh"
#include "solids/narrow_phase.cuh"

// The first is the film of liquid that wets it: a lighter body would ring faster than a step can
// follow. The second is for a light body that is squeezed between heavy ones, through which the
// solver would pass forces too slowly. It is given the mass that the squeeze would accelerate by
// this much, in m/s², up to a share of the heaviest's.
constexpr f32 BRACING_ACCELERATION = 300;
constexpr f32 MAX_BRACING_SHARE = 0.25f;

INLINE Vec3 apply_in_frame(Quat orientation, const Mat3& tensor, Vec3 a) {
    return rotate(orientation, tensor * unrotate(orientation, a));
}

INLINE void drive_body(const Bodies& bodies, const Substep& substep, Body& body) {
    // There are no scripts while a pool settles.
    if (bodies.scripts.size() == 0) return;
    const Script& script = bodies.scripts[body.origin];
    if (script.has_trajectory) {
        const Kinematics now = follow_trajectory(script.trajectory, bodies.waypoints,
                                                 substep.time + substep.length / 2);
        body.angular_velocity = now.angular_velocity;
        body.velocity =
            now.velocity + cross(now.angular_velocity,
                                 rotate(compose(now.rotation, script.placed), body.shape.centre));
    } else if (substep.time + substep.length / 2 > script.trajectory.stop) {
        body.velocity = body.angular_velocity = {};
    }
}

// Gives a body's mover the velocity that it would have with no contacts.
INLINE void accelerate_body(const Settings& settings, const Solution& solution,
                            const Bodies& bodies, const Substep& substep, const Load& sums,
                            Body& body, Mover& mover) {
    const LiquidLoad load = liquid_load(settings, solution, bodies, body, sums);
    const f32 kick = substep.liquid_kick;
    Vec3 drag = (load.liquid_velocity - body.velocity) * load.drag;
    Vec3 angular_drag = body.angular_velocity * -load.angular_drag;
    body.delta_v = body.delta_omega = {};
    mover.inverse_mass = 0;
    mover.inverse_inertia = {};
    if (body.is_driven) {
        drive_body(bodies, substep, body);
    } else {
        const f32 particle_mass = solution.solvent_density * particle_volume(settings);
        const f32 film = particle_mass * from_fixed(sums.film, 1);
        const f32 wet_mass = max(body.mass + load.added_mass, film);
        const f32 mass = max(wet_mass, body.braced_mass);
        // The film stands off the surface, so on a grain or a needle it has the longer lever.
        const f32 spread =
            particle_mass / mass * from_fixed(sums.film_spread, square(settings.spacing));
        const f32 lack = spread - 1 / trace(body.shape.inverse_gyration);
        const Mat3 own =
            lack > 0 ? invert_shifted(body.shape.gyration, lack) : body.shape.inverse_gyration;
        const auto column = [&](Vec3 axis) {
            return apply_in_frame(body.orientation, own, axis) / mass;
        };
        mover.inverse_mass = 1 / mass;
        mover.inverse_inertia = {column({1, 0, 0}), column({0, 1, 0}), column({0, 0, 1})};

        // The drag law is implicit.
        const Mat3& inverse = mover.inverse_inertia;
        const f32 fall = body.is_wet ? kick : substep.kick;
        const Vec3 pushed = (settings.gravity * (body.mass * fall) + load.force * kick) / mass;
        drag = (drag - pushed * load.drag) / (1 + load.drag * kick / mass);
        angular_drag = angular_drag / (1 + load.angular_drag * kick * trace(inverse));
        body.delta_v = pushed + drag * (kick / mass);
        body.delta_omega = inverse * ((load.torque + angular_drag) * kick);
        if (body.hold.is_active) {
            follow_hand(settings, solution, bodies.hand_limits, substep.time, body, load.force,
                        wet_mass, fall * body.mass / mass);
        }
    }
    const Vec3 force = load.force + drag, torque = load.torque + angular_drag;
    body.drag = drag / (solution.solvent_density * max(from_fixed(sums.weight, 1), 1.0f));
    body.impulse += (force * substep.length).as<f64>();
    body.angular_impulse += (torque * substep.length).as<f64>();
    body.work += (dot(force, body.velocity + body.delta_v / 2) +
                  dot(torque, body.angular_velocity + body.delta_omega / 2)) *
                 kick;
    mover.velocity = body.velocity + body.delta_v;
    mover.angular_velocity = body.angular_velocity + body.delta_omega;
}

// Tells a joint's movers what their bracing and their pace depend on.
INLINE void note_joint(Movers& movers, const Joint& joint, f32 substep) {
    const auto squeeze = [&](Mover& mover, const Mover& other) {
        if (mover.inverse_mass == 0) return;
        const f32 acceleration =
            length(joint.impulse) * (joint.effective_mass * mover.inverse_mass) / substep;
        if (acceleration > 0)
            add_in_crew(mover.squeeze, llrintf(min(acceleration, 1e9f) * FIXED_ONE));
        if (other.inverse_mass > 0) atomic_max(mover.heaviest, 1 / other.inverse_mass);
    };
    Mover& own = movers[joint.own];
    atomic_max(own.touched_speed, length(other_velocity(movers, joint, joint.wall_velocity)));
    squeeze(own, is_on_wall(joint) ? own : movers[joint.other]);
    if (!is_on_wall(joint)) squeeze(movers[joint.other], own);
}

// Takes the velocity that the contacts allow, and leaves the mover at rest.
INLINE void keep_velocity(Body& body, Mover& mover) {
    body.braced_mass = 0;
    if (mover.contacts > 0 && mover.inverse_mass > 0) {
        const f32 mass = 1 / mover.inverse_mass;
        const Vec3 impulse = (mover.velocity - (body.velocity + body.delta_v)) * mass;
        const Vec3 turn = mover.angular_velocity - (body.angular_velocity + body.delta_omega);
        const Vec3 angular_impulse =
            apply_in_frame(body.orientation, body.shape.gyration, turn) * mass;
        body.contact_impulse += impulse.as<f64>();
        body.contact_angular_impulse += angular_impulse.as<f64>();
        body.work += dot(impulse, body.velocity + mover.velocity) / 2 +
                     dot(angular_impulse, body.angular_velocity + mover.angular_velocity) / 2;
        body.braced_mass = min(mass * from_fixed(mover.squeeze, 1) / BRACING_ACCELERATION,
                               MAX_BRACING_SHARE * mover.heaviest);
    }
    body.delta_v = mover.velocity - body.velocity;
    body.delta_omega = mover.angular_velocity - body.angular_velocity;
    note_change_of_speed(body, body.delta_v, body.delta_omega);
    body.velocity = mover.velocity;
    body.angular_velocity = mover.angular_velocity;
    mover.velocity = mover.angular_velocity = {};
}

// The mover comes with the velocities that undo overlap, and is left with the whole of the motion.
INLINE void move_body(const Bodies& bodies, const Substep& substep, Body& body, Mover& mover) {
    mover.velocity += body.velocity;
    mover.angular_velocity += body.angular_velocity;
    if (body.is_driven && bodies.scripts.size() > 0 && bodies.scripts[body.origin].has_trajectory) {
        const Script& script = bodies.scripts[body.origin];
        const Kinematics now =
            follow_trajectory(script.trajectory, bodies.waypoints, substep.time + substep.length);
        body.orientation = compose(now.rotation, script.placed);
        body.centre = (now.position + rotate(body.orientation, body.shape.centre)).as<f64>();
        return;
    }
    const Vec3 momentum =
        apply_in_frame(body.orientation, body.shape.gyration, body.angular_velocity);
    const Vec3 turn = mover.angular_velocity * substep.length;
    body.centre += (mover.velocity * substep.length).as<f64>();
    body.orientation = compose(rotation_about(normalize(turn), length(turn)), body.orientation);
    // Turning keeps the angular momentum, not the angular velocity.
    if (!body.is_driven)
        body.angular_velocity =
            apply_in_frame(body.orientation, body.shape.inverse_gyration, momentum);
}

// All threads of a crew call this.
INLINE void take_substep(const Crew& crew, const Settings& settings, const Solution& solution,
                         const Walls& walls, const Substep& substep, Clock& clock, Bodies& bodies,
                         Fault& fault) {
    BodyState& state = bodies.state[0];
    const u32 count = state.bodies;
    const Horizon horizon = horizon_of(walls, bodies, substep);
    const bool are_contacts_new = state.are_contacts_due;
    if (are_contacts_new && bodies.has_few_feelers) {
        crew.each(state.feelers,
                  [&](u32 f) { seek_contacts(f, settings, walls, horizon, bodies, fault); });
    }

    Movers movers = crew.scratch(bodies.movers, count);
    ContactSolver solver = {crew,          walls, bodies, movers, count, state.active_contacts,
                            substep.length};
    crew.each(count, [&](u32 b) {
        Body& body = bodies.all[b];
        Mover mover{};
        mover.radius = body.shape.radius;
        if (are_contacts_new) body.change_of_speed = 0;
        const Vec3 velocity = body.velocity, angular_velocity = body.angular_velocity;
        if (is_present(body))
            accelerate_body(settings, solution, bodies, substep, bodies.loads[b], body, mover);
        if (body.is_driven)
            note_change_of_speed(body, body.velocity - velocity,
                                 body.angular_velocity - angular_velocity);
        movers[b] = mover;
    });
    bool has_overlap = false;
    if (solver.contact_count > 0) solver.choose_joints();
    if (solver.joint_count > 0) {
        has_overlap = solver.start_joints();
        solver.solve_velocities();
        solver.for_each_joint([&](const Joint joint) {
            bodies.contacts[joint.slot].force =
                joint.impulse * (joint.effective_mass / substep.length);
            note_joint(movers, joint, substep.length);
        });
    }
    crew.each(count, [&](u32 b) {
        if (b == 0) state.pace = 0;
        if (is_present(bodies.all[b])) keep_velocity(bodies.all[b], movers[b]);
    });
    if (has_overlap) solver.solve_overlaps();

    const bool are_contacts_due = crew.any(count, [&](u32 b) {
        Body& body = bodies.all[b];
        if (!is_present(body)) return false;
        move_body(bodies, substep, body, movers[b]);
        const f32 speed = surface_speed(body);
        if (!(speed < 1e15f)) report_fault(fault, FAULT_NOT_FINITE, body.centre.as<f32>());
        body.pace = pace_of(settings, body, max(speed, movers[b].touched_speed));
        atomic_max(state.max_speed, speed);
        atomic_max(state.pace, body.pace);
        if (substep.is_last()) {
            follow_head(settings, bodies, clock, body, bodies.loads[b]);
            bodies.loads[b] = {};
        }
        return age_contacts(clock, body, substep.length, are_contacts_new ? horizon.life : 0);
    });
    if (!are_contacts_due && solver.contact_count > 0) solver.follow_gaps();
    if (are_contacts_due && count > 1) update_partners(crew, bodies);
    crew.each(1, [&](u32) {
        end_substep(substep, clock, state);
        state.are_contacts_due = are_contacts_due;
        if (are_contacts_due) state.active_contacts = 0;
    });
}

// With few feelers, this takes all the substeps of a step and seeks their contacts too. With more,
// it takes one, and `find_contacts` comes before each.
STAGE(WholeCrew) move_bodies(u32, const Settings& settings, const Solution& solution,
                             const Walls& walls, Clock& clock, Bodies& bodies, Fault& fault) {
    with_crew(bodies, [&](const Crew& crew) {
        const u32 first = bodies.state->substep;
        const u32 end = bodies.has_few_feelers ? bodies.substeps : first + 1;
        for (u32 index = first; index < end && has_substep_left(bodies, clock); index++) {
            take_substep(crew, settings, solution, walls, next_substep(bodies, clock, index), clock,
                         bodies, fault);
        }
        crew.wait();
        crew.each(1, [&](u32) {
            bodies.state->substep = end % bodies.substeps;
            if (end == bodies.substeps) bodies.state->elapsed = 0;
            if (clock.time + clock.time_step >= bodies.state->next_start) clock.wants_survey = 1;
        });
    });
}
