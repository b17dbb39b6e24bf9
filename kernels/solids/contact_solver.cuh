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

#include "solids/broad_phase.cuh"

// Iterations for each second of a substep, which makes contacts equally firm at any length, and the
// fewest.
constexpr f32 ITERATION_RATE = 64000;
constexpr u32 MIN_ITERATIONS = 6, MAX_ITERATIONS = 64;
constexpr u32 PUSH_ITERATIONS = 4;
// Iterations end when none changes a contact's velocity by more than this, in m/s.
constexpr f32 CONTACT_TOLERANCE = 5e-6f;
// The overlap that is left alone, over the smaller body's radius, and the share of the rest that a
// substep undoes.
constexpr f32 OVERLAP_ALLOWED = 1e-3f;
constexpr f32 OVERLAP_RECOVERY = 0.3f;
// Impulses are summed in units of a body's inertial mass times this speed.
constexpr f32 IMPULSE_UNIT = 1e-3f;

// A contact with its two bodies. For a wall, `other` is the feeling body again.
struct Joint {
    Contact& contact;
    const Body &own_body, &other_body;
    Mover &own, &other;
    bool is_wall;
    Vec3 other_lever;

    INLINE Joint(Bodies& bodies, u32 n)
        : Joint(bodies, bodies.contacts[bodies.active_contacts[n]],
                bodies.feelers[bodies.active_contacts[n] / CONTACTS_OF_A_FEELER].body) {}

    INLINE Joint(Bodies& bodies, Contact& contact, u32 b)
        : contact(contact), own_body(bodies.all[b]),
          other_body(bodies.all[contact.other & WALL_BIT ? b : contact.other]),
          own(bodies.movers[b]), other(bodies.movers[contact.other & WALL_BIT ? b : contact.other]),
          is_wall(contact.other & WALL_BIT),
          other_lever((own_body.centre - other_body.centre).as<f32>() + contact.lever) {}

    INLINE Vec3 velocity(Vec3 of_wall) const {
        return own.velocity + cross(own.angular_velocity, contact.lever) -
               (is_wall ? of_wall : other.velocity + cross(other.angular_velocity, other_lever));
    }

    // What an impulse does to that velocity, with the masses shared out.
    INLINE Vec3 response(Vec3 impulse) const {
        const auto of = [&](const Mover& mover, Vec3 lever) {
            const Vec3 turn = mover.inverse_inertia * cross(lever, impulse);
            return (impulse * mover.inverse_mass + cross(turn, lever)) * f32(mover.contacts);
        };
        return of(own, contact.lever) + (is_wall ? Vec3{} : of(other, other_lever));
    }

    INLINE void apply(Vec3 impulse) {
        const auto to = [](Mover& mover, const Body& body, Vec3 lever, Vec3 impulse) {
            if (mover.inverse_mass == 0) return;
            const Vec3 change = impulse * mover.inverse_mass;
            add_in_block(mover.impulse, change, IMPULSE_UNIT);
            add_in_block(mover.angular_impulse, cross(lever, change),
                         IMPULSE_UNIT * body.shape.radius);
        };
        if (dot(impulse, impulse) == 0) return;
        to(own, own_body, contact.lever, impulse);
        if (!is_wall) to(other, other_body, other_lever, -impulse);
    }
};

INLINE void take_impulses(const Body& body, Mover& mover) {
    if (mover.contacts == 0 || mover.inverse_mass == 0) return;
    const Vec3 turn = from_fixed(mover.angular_impulse, IMPULSE_UNIT * body.shape.radius);
    mover.velocity += from_fixed(mover.impulse, IMPULSE_UNIT);
    mover.angular_velocity += mover.inverse_inertia * (turn / mover.inverse_mass);
    mover.impulse = mover.angular_impulse = {};
}

// The impulse within the cone of friction that is nearest this one.
INLINE Vec3 within_cone(const Joint& joint, Vec3 impulse) {
    const Vec3 normal = joint.contact.normal, along = impulse - normal * dot(impulse, normal);
    const f32 pressing = positive_part(dot(impulse, normal));
    const f32 limit = min(joint.own_body.friction, joint.other_body.friction) * pressing;
    const f32 size = length(along);
    return normal * pressing + along * (size > limit ? limit / size : 1);
}

// Improves one contact's force and goes on past that by `momentum`. Returns the change in velocity.
// Impulses are worked out over `scale`, so that their squares do not underflow for the smallest
// bodies.
INLINE f32 relax_contact(Joint& joint, f32 substep, f32 momentum) {
    Contact& contact = joint.contact;
    const Vec3 normal = contact.normal, give = joint.response(normal);
    const f32 scale = 1 / dot(give, normal);
    const Vec3 before = contact.force * (substep / scale);
    Vec3 velocity = joint.velocity(contact.velocity);
    const f32 pressing =
        max(-dot(velocity, normal) - positive_part(contact.gap) / substep, -dot(before, normal));
    velocity += give * (pressing * scale);
    const Vec3 slip = velocity - normal * dot(velocity, normal), way = normalize(slip);
    const Vec3 after = within_cone(joint, before + normal * pressing -
                                              slip / (dot(joint.response(way), way) * scale));
    const Vec3 solved = after * (scale / substep);
    const Vec3 ahead = solved + (solved - contact.solved_force) * momentum;
    joint.apply((ahead - contact.force) * substep);
    contact.force = ahead;
    contact.solved_force = solved;
    return length(after - before);
}

INLINE f32 excess_overlap(const Joint& joint) {
    return -joint.contact.gap - OVERLAP_ALLOWED * joint.own_body.shape.radius;
}

INLINE void relax_overlap(Joint& joint, f32 substep) {
    Contact& contact = joint.contact;
    const f32 excess = excess_overlap(joint);
    const f32 wanted =
        (excess > 0 ? OVERLAP_RECOVERY * min(excess, joint.own_body.shape.radius / 10) : excess) /
        substep;
    const f32 lack = wanted - dot(joint.velocity({}), contact.normal);
    const f32 change =
        max(lack / dot(joint.response(contact.normal), contact.normal), -contact.push);
    contact.push += change;
    joint.apply(contact.normal * change);
}

// All threads of a block call this and the next. It takes the movers from their free velocities to
// those that the contacts allow.
INLINE void solve_velocities(Bodies& bodies, f32 substep) {
    BodyState& state = bodies.state[0];
    const auto take_all = [&](u32 spent) {
        in_parallel(state.bodies, [&](u32 b) {
            take_impulses(bodies.all[b], bodies.movers[b]);
            if (b == 0) state.residuals[spent % 3] = 0;
        });
    };
    in_parallel(state.active_contacts, [&](u32 n) {
        Joint joint(bodies, n);
        joint.apply(joint.contact.force * substep);
        atomic_max(state.overlap, excess_overlap(joint));
    });
    take_all(0);
    const u32 iterations =
        clamp(u32(substep * ITERATION_RATE + 0.5f), MIN_ITERATIONS, MAX_ITERATIONS);
    for (u32 iteration = 0; iteration < iterations; iteration++) {
        const f32 momentum = iteration + 1 < iterations ? iteration / (iteration + 3.0f) : 0;
        in_parallel(state.active_contacts, [&](u32 n) {
            Joint joint(bodies, n);
            atomic_max(state.residuals[iteration % 3], relax_contact(joint, substep, momentum));
        });
        take_all(iteration + 1);
        if (state.residuals[iteration % 3] < CONTACT_TOLERANCE) break;
    }
}

// It takes the movers from rest to the velocities that undo some of the overlap in one substep.
INLINE void solve_overlaps(Bodies& bodies, f32 substep) {
    for (u32 iteration = 0;
         iteration < clamp(u32(substep * ITERATION_RATE / 8), 1u, PUSH_ITERATIONS); iteration++) {
        in_parallel(bodies.state->active_contacts, [&](u32 n) {
            Joint joint(bodies, n);
            relax_overlap(joint, substep);
        });
        in_parallel(bodies.state->bodies,
                    [&](u32 b) { take_impulses(bodies.all[b], bodies.movers[b]); });
    }
}
