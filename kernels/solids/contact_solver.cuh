// The impulses of inelastic contacts with Coulomb friction. For each, with u the relative velocity
// after the impulse p, and h the substep:
//
//     u·n ≥ -gap/h,   p·n ≥ 0,   one of them with equality
//     |p_t| ≤ μ·p·n,  against the slip if there is any
//
// All contacts are solved at once, each against an equal share of its bodies' masses (Tonge,
// Benevolenski & Voroshilov 2012), and sums are integers, so no order matters. The last substep's
// forces are the first guess, and Nesterov's momentum speeds the iteration. Overlap is undone by a
// second solution, which moves the bodies but leaves their velocities alone, so it adds no energy.
#pragma once

#include "geometry/walls.cuh"
#include "solids/crew.cuh"
#include "solids/substep.cuh"

// Iterations for each second of a substep, which makes contacts equally firm at any length, and the
// fewest.
constexpr f32 ITERATION_RATE = 64000;
constexpr u32 MIN_ITERATIONS = 3, MAX_ITERATIONS = 128;
constexpr u32 PUSH_ITERATIONS = 4;
// Iterations end when none changes a contact's velocity by more than this, in m/s, and the share
// of its body's speed that is the substep over this time, in seconds.
constexpr f32 CONTACT_TOLERANCE = 5e-6f;
constexpr f32 TOLERANCE_TIME = 0.5f;
// The overlap that is left alone, over the smaller body's radius, and the share of the rest that a
// substep undoes.
constexpr f32 OVERLAP_ALLOWED = 1e-3f;
constexpr f32 OVERLAP_RECOVERY = 0.3f;
// Impulses are summed in units of a body's inertial mass times this speed.
constexpr f32 IMPULSE_UNIT = 1e-3f;

using Movers = Buffer<Mover>;

INLINE bool is_on_wall(const Joint& joint) { return joint.other & WALL_BIT; }

INLINE Vec3 velocity_at(const Mover& mover, Vec3 lever) {
    return mover.velocity + cross(mover.angular_velocity, lever);
}

INLINE Vec3 other_velocity(const Movers& movers, const Joint& joint, Vec3 of_wall) {
    return is_on_wall(joint) ? of_wall : velocity_at(movers[joint.other], joint.other_lever);
}

INLINE Vec3 relative_velocity(const Movers& movers, const Joint& joint, Vec3 of_wall) {
    return velocity_at(movers[joint.own], joint.lever) - other_velocity(movers, joint, of_wall);
}

// With all but what depends on the masses.
INLINE Joint joint_at(const Walls& walls, const Bodies& bodies, u32 slot) {
    const Contact contact = bodies.contacts[slot];
    Joint joint{};
    joint.slot = slot;
    joint.own = contact.own;
    joint.other = contact.other;
    joint.lever = contact.lever;
    joint.other_lever = contact.other_lever;
    joint.normal = contact.normal;
    joint.gap = contact.gap;
    if (is_on_wall(joint)) {
        const Wall& wall = walls.all[joint.other & ~WALL_BIT];
        joint.wall_velocity = wall.velocity + cross(wall.angular_velocity, joint.other_lever);
    }
    return joint;
}

// What an impulse at a lever does to the velocity there, with the mass shared among the contacts.
INLINE Vec3 response_of(const Mover& mover, Vec3 lever, Vec3 impulse) {
    const Vec3 turn = mover.inverse_inertia * cross(lever, impulse);
    return (impulse * mover.inverse_mass + cross(turn, lever)) * f32(mover.contacts);
}

// `change` is the impulse over the joint's effective mass.
INLINE void apply_impulse(Movers& movers, const Joint& joint, Vec3 change) {
    const auto to = [&](Mover& mover, Vec3 lever, f32 mass) {
        if (mover.inverse_mass == 0) return;
        const Vec3 delta_v = change * (mass * mover.inverse_mass);
        add_in_crew(mover.impulse, delta_v, IMPULSE_UNIT);
        add_in_crew(mover.angular_impulse, cross(lever, delta_v), IMPULSE_UNIT * mover.radius);
    };
    if (dot(change, change) == 0) return;
    to(movers[joint.own], joint.lever, joint.effective_mass);
    if (!is_on_wall(joint)) to(movers[joint.other], joint.other_lever, -joint.effective_mass);
}

INLINE void take_impulses(Mover& mover) {
    if (mover.contacts == 0 || mover.inverse_mass == 0) return;
    const Vec3 turn = from_fixed(mover.angular_impulse, IMPULSE_UNIT * mover.radius);
    mover.velocity += from_fixed(mover.impulse, IMPULSE_UNIT);
    mover.angular_velocity += mover.inverse_inertia * (turn / mover.inverse_mass);
    mover.impulse = mover.angular_impulse = {};
}

// The movers must have their masses and their counts of contacts.
INLINE Joint joint_of(const Walls& walls, const Bodies& bodies, const Movers& movers, u32 slot,
                      f32 substep) {
    Joint joint = joint_at(walls, bodies, slot);
    const Body& body = bodies.all[joint.own];
    joint.friction = min(body.friction, is_on_wall(joint) ? FAR : bodies.all[joint.other].friction);
    joint.tolerance = CONTACT_TOLERANCE + length(body.velocity) * (substep / TOLERANCE_TIME);
    const auto column = [&](Vec3 axis) {
        return response_of(movers[joint.own], joint.lever, axis) +
               (is_on_wall(joint) ? Vec3{}
                                  : response_of(movers[joint.other], joint.other_lever, axis));
    };
    const Mat3 response = {column({1, 0, 0}), column({0, 1, 0}), column({0, 0, 1})};
    const f32 mass = 1 / dot(response * joint.normal, joint.normal);
    joint.effective_mass = mass;
    joint.response = {response.x * mass, response.y * mass, response.z * mass};
    joint.impulse = joint.solved_impulse = bodies.contacts[slot].force * (substep / mass);
    return joint;
}

// The impulse within the cone of friction that is nearest this one.
INLINE Vec3 within_cone(const Joint& joint, Vec3 impulse) {
    const Vec3 along = impulse - joint.normal * dot(impulse, joint.normal);
    const f32 pressing = positive_part(dot(impulse, joint.normal));
    const f32 limit = joint.friction * pressing, size_squared = dot(along, along);
    return joint.normal * pressing +
           along * (size_squared > square(limit) ? limit / sqrtf(size_squared) : 1);
}

// Improves one contact's impulse and goes on past that by `momentum`. Returns whether it has
// changed by more than the tolerance.
INLINE bool relax_contact(Movers& movers, Joint& kept, f32 per_substep, f32 momentum) {
    const Joint joint = kept;
    const Vec3 normal = joint.normal, before = joint.impulse;
    Vec3 velocity = relative_velocity(movers, joint, joint.wall_velocity);
    const f32 closing = -dot(velocity, normal) - positive_part(joint.gap) * per_substep;
    const bool is_idle = dot(before, before) + dot(joint.solved_impulse, joint.solved_impulse) == 0;
    if (is_idle && closing <= 0) return false;

    const f32 pressing = max(closing, -dot(before, normal));
    velocity += joint.response * normal * pressing;
    const Vec3 slip = velocity - normal * dot(velocity, normal);
    const f32 sticking = dot(slip, slip) / max(dot(joint.response * slip, slip), 1e-30f);
    const Vec3 solved = closing + dot(before, normal) > 0
                            ? within_cone(joint, before + normal * pressing - slip * sticking)
                            : Vec3{};
    const Vec3 ahead = solved + (solved - joint.solved_impulse) * momentum;
    kept.impulse = ahead;
    kept.solved_impulse = solved;
    apply_impulse(movers, joint, ahead - before);
    return dot(solved - before, solved - before) >= square(joint.tolerance);
}

INLINE f32 excess_overlap(const Movers& movers, const Joint& joint) {
    return -joint.gap - OVERLAP_ALLOWED * movers[joint.own].radius;
}

INLINE void relax_overlap(Movers& movers, Joint& kept, f32 substep) {
    const Joint joint = kept;
    const f32 excess = excess_overlap(movers, joint);
    const f32 recovery =
        excess > 0 ? OVERLAP_RECOVERY * min(excess, movers[joint.own].radius / 10) : excess;
    const f32 lack = recovery / substep - dot(relative_velocity(movers, joint, {}), joint.normal);
    const f32 change = max(lack, -joint.push);
    kept.push = joint.push + change;
    apply_impulse(movers, joint, joint.normal * change);
}

// The contacts of one substep. All threads of a crew call each function.
struct ContactSolver {
    const Crew& crew;
    const Walls& walls;
    Bodies& bodies;
    Movers& movers;
    u32 body_count, contact_count;
    f32 substep;
    u32 joint_count = 0;

    template <class Visit> INLINE void for_each_joint(Visit visit) {
        crew.each(joint_count, [&](u32 n) { visit(bodies.joints[n]); });
    }

    INLINE void take_all_impulses() {
        crew.each(body_count, [&](u32 b) { take_impulses(movers[b]); });
    }

    // Gives a joint to each contact that bears a force, or could in this substep.
    INLINE void choose_joints() {
        const auto may_bear = [&](u32 n) {
            const Joint joint = joint_at(walls, bodies, bodies.active_contacts[n]);
            const Vec3 force = bodies.contacts[joint.slot].force;
            const f32 reach =
                CONTACT_MARGIN * movers[joint.own].radius +
                2 * substep * length(relative_velocity(movers, joint, joint.wall_velocity));
            return joint.gap < reach || dot(force, joint.normal) != 0;
        };
        joint_count = crew.select(contact_count, may_bear, [&](u32 n, u32 place) {
            const u32 slot = bodies.active_contacts[n];
            const Contact& contact = bodies.contacts[slot];
            atomic_fetch_add(movers[contact.own].contacts, 1);
            if (!(contact.other & WALL_BIT)) atomic_fetch_add(movers[contact.other].contacts, 1);
            bodies.joints[place].slot = slot;
        });
    }

    // Applies the last substep's forces. Returns whether any overlap is to be undone.
    INLINE bool start_joints() {
        const bool has_overlap = crew.any(joint_count, [&](u32 n) {
            const Joint joint = joint_of(walls, bodies, movers, bodies.joints[n].slot, substep);
            bodies.joints[n] = joint;
            apply_impulse(movers, joint, joint.impulse);
            return excess_overlap(movers, joint) > 0;
        });
        take_all_impulses();
        return has_overlap;
    }

    // Takes the movers to the velocities that the contacts allow.
    INLINE void solve_velocities() {
        const u32 iterations =
            clamp(u32(substep * ITERATION_RATE + 0.5f), MIN_ITERATIONS, MAX_ITERATIONS);
        const f32 per_substep = 1 / substep;
        bool is_changing = true;
        for (u32 iteration = 0; iteration < iterations && is_changing; iteration++) {
            const f32 momentum = iteration + 1 < iterations ? iteration / (iteration + 3.0f) : 0;
            is_changing = crew.any(joint_count, [&](u32 n) {
                return relax_contact(movers, bodies.joints[n], per_substep, momentum);
            });
            take_all_impulses();
        }
    }

    // Takes the movers from rest to the velocities that undo some of the overlap in one substep.
    INLINE void solve_overlaps() {
        const u32 iterations = clamp(u32(substep * ITERATION_RATE / 8), 1u, PUSH_ITERATIONS);
        for (u32 iteration = 0; iteration < iterations; iteration++) {
            for_each_joint([&](Joint& joint) { relax_overlap(movers, joint, substep); });
            take_all_impulses();
        }
    }

    // The movers must have the velocities at which the bodies have moved.
    INLINE void follow_gaps() {
        crew.each(contact_count, [&](u32 n) {
            const Joint joint = joint_at(walls, bodies, bodies.active_contacts[n]);
            const Vec3 velocity = relative_velocity(movers, joint, joint.wall_velocity);
            bodies.contacts[joint.slot].gap = joint.gap + dot(velocity, joint.normal) * substep;
        });
    }
};
