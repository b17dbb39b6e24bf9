// Contact of a solid particle with a wall or another body, with Coulomb friction.
//
// A contact is a damper that aims at the velocity which would undo a tenth of the overlap in one
// step; friction adds a tangential spring, so that a body at rest stays at rest. Each step counts
// the contacts that a body may have in the next, and they share its mass. So a grain of one
// particle and a block on a thousand contacts are equally stable, and neither bounces.
#pragma once

#include "solids/body.cuh"

constexpr f32 CONTACT_GAIN = 0.8f;
constexpr f32 CONTACT_RECOVERY = 0.1f;

// About the inverse mass that a push at this point meets, and no less than half of it.
INLINE f32 inverse_mass_at(const Body& body, Vec3 point) {
    if (body.is_driven) return 0;
    const Vec3 r = unrotate(body.orientation, lever_to(body, point));
    const Mat3& m = body.inverse_inertia;
    const f32 turning = dot(r, r) * (m.x.x + m.y.y + m.z.z) - dot(r, m * r);
    return 1 / body.mass + turning / 2;
}

struct Contact {
    f32 overlap;
    Vec3 normal;  // towards the particle
    Vec3 point;
    Vec3 other_velocity;
    u32 other_body;  // NONE for a wall
};

INLINE void add_contact(const Settings& settings, Bodies& bodies, u32 b, Vec3 point, Vec3 force) {
    const Body& body = bodies.all[b];
    Load& load = bodies.loads[b];
    atomic_add_fixed(load.inverse_effective_mass, inverse_mass_at(body, point), 1 / body.mass);
    atomic_add_fixed(load.contact_force, force, bodies.force_unit);
    atomic_add_fixed(load.contact_torque, cross(lever_to(body, point), force),
                     bodies.force_unit * settings.spacing);
}

// Takes the force in the contact's tangential spring, and returns its new value.
OUTLINE Vec3 resolve_contact(const Settings settings, f32 dt, Bodies bodies, u32 b,
                             const Contact& contact, Vec3 held) {
    const Body& body = bodies.all[b];
    const Vec3 relative = velocity_at(body, contact.point) - contact.other_velocity;
    if (contact.overlap < -2 * length(relative) * dt - 0.02f * settings.spacing) return {};

    f32 inverse_effective_mass = body.inverse_effective_mass, friction = body.friction;
    if (contact.other_body != NONE) {
        inverse_effective_mass += bodies.all[contact.other_body].inverse_effective_mass;
        friction = min(friction, bodies.all[contact.other_body].friction);
    }
    Vec3 force{}, grip{};
    if (contact.overlap > 0 && inverse_effective_mass > 0) {
        const Vec3 n = contact.normal;
        const f32 damper = CONTACT_GAIN / (dt * inverse_effective_mass);
        const f32 wanted =
            min(CONTACT_RECOVERY * contact.overlap / dt, 0.05f * bodies.signal_speed);
        const f32 pressing = max(damper * (wanted - dot(relative, n)), 0.0f);
        const Vec3 slowing = (relative - n * dot(relative, n)) * damper;
        const Vec3 spring = held - n * dot(held, n) - slowing * CONTACT_RECOVERY;
        const f32 sticking = min(friction * pressing / max(length(spring - slowing), 1e-18f), 1.0f);
        grip = spring * sticking;
        force = n * pressing + (spring - slowing) * sticking;
    }
    add_contact(settings, bodies, b, contact.point, force);
    if (contact.other_body != NONE)
        add_contact(settings, bodies, contact.other_body, contact.point, -force);
    return grip;
}
