// The load on a body: the liquid's force on each of its particles, and their contacts.
//
// No particle fits into the gap where a body meets a wall or another body, but real liquid does.
// So whatever part of a particle's exposed side the liquid does not face takes the pressure of the
// liquid round the gap's rim, and a body on the floor keeps its buoyancy.
#pragma once

#include "liquid/sph/pair_forces.cuh"
#include "solids/contact.cuh"

INLINE f32 contact_radius(const Bodies& bodies, const Solid& solid) {
    return solid.radius * bodies.sites[solid.site].fill;
}

// A solid particle's contacts, which are resolved as they are found. Only the deepest has a grip.
struct Contacts {
    const Settings& settings;
    f32 dt;
    Bodies& bodies;
    Solid& solid;
    f32 gap = FAR;  // from its centre to the nearest other surface
    Contact deepest{-FAR, {}, {}, {}, NONE};

    INLINE void add(Contact contact) {
        if (contact.overlap > deepest.overlap) {
            const Contact shallower = deepest;
            deepest = contact;
            contact = shallower;
        }
        if (contact.overlap > -settings.spacing)
            resolve_contact(settings, dt, bodies, solid.body, contact, {});
    }
    INLINE void finish() {
        solid.grip = resolve_contact(settings, dt, bodies, solid.body, deepest, solid.grip);
    }
};

INLINE void meet_walls(const Sph& sph, const Walls& walls, const Bodies& bodies, u32 i, Vec3 here,
                       Contacts& contacts) {
    const u32 end = has_flag(sph, i, NEAR_OBSTACLE) ? walls.count : 1;
    for (u32 w = has_flag(sph, i, NEAR_CONTAINER) ? 0 : 1; w < end; w++) {
        const Face face = wall_face(walls, walls.all[w], here);
        const f32 radius = contact_radius(bodies, contacts.solid);
        const Vec3 point = here - face.normal * radius;
        contacts.gap = min(contacts.gap, face.distance);
        contacts.add(
            {radius - face.distance, face.normal, point, wall_velocity(walls.all[w], point), NONE});
    }
}

INLINE Vec3 inward_normal(const Bodies& bodies, const Solid& solid) {
    return normalize(rotate(bodies.all[solid.body].orientation, solid.exposure));
}

// Particles touch as balls. Where two surfaces lie flat on each other they touch as tiles, so that
// they slide and do not mesh.
INLINE void meet_bodies(const Settings& settings, const Sph& sph, const Particles& particles,
                        const Bodies& bodies, u32 i, Vec3 here, Contacts& contacts) {
    if (!has_flag(sph, i, MEETS_BODY)) return;
    const Vec3 own_normal = inward_normal(bodies, contacts.solid);
    for_each_neighbour(sph, i, Team{}, [&](u32 j, bool occluded) {
        const u32 other = packed_body(particles, j);
        if (occluded || other == NONE || other == contacts.solid.body) return;
        const Vec3 offset = here - position_of(particles, j);
        contacts.gap = min(contacts.gap, length(offset) - settings.spacing / 2);
        if (length(offset) > 1.4f * settings.spacing) return;
        const Vec3 between =
                       (own_normal - inward_normal(bodies, bodies.solids[particles.solid[j]])) *
                       0.5f,
                   aside = cross(offset, between);
        const bool flat = dot(between, between) > 0.995f && dot(offset, between) > 0 &&
                          dot(aside, aside) < 0.55f * square(settings.spacing);
        const Vec3 normal = normalize(flat ? between : offset), point = here - offset * 0.5f;
        const f32 overlap = contact_radius(bodies, contacts.solid) +
                            contact_radius(bodies, bodies.solids[particles.solid[j]]) -
                            dot(offset, normal);
        contacts.add({overlap, normal, point, velocity_at(bodies.all[other], point), other});
    });
}

// The force on the part of a particle's exposed side that no liquid faces; kinematic and per
// volume, as in `Sph::rates`. Outside a gap that part is only the unevenness of the liquid, which
// takes the pressure that the liquid's own sums leave out.
INLINE Vec3 unfaced_force(const Settings& settings, const Sph& sph, const Body& body,
                          const Solid& solid, Vec3 lever, f32 narrowness) {
    const Vec3 exposure = rotate(body.orientation, solid.exposure);
    const Vec3 facing = solid.liquid_weight > 0 ? solid.facing : Vec3{},
               unfaced = exposure - facing;
    const f32 to_surface =
        dot(sph.state->buoyant_gravity, normalize(exposure)) * (-settings.spacing / 2);
    const f32 in_gap = body.wet_contacts
                           ? positive_part(body.ambient_pressure +
                                           dot(sph.state->buoyant_gravity, lever) + to_surface)
                           : 0;
    // The side of a thin shell that faces a dry cavity has no liquid's pressure on it.
    const f32 wet = clamp(2 * dot(facing, exposure) /
                              max(dot(exposure, exposure), 1e-4f * square(settings.spacing)),
                          0.0f, 1.0f);
    const f32 in_open = wet * relief_of(sph, solid.liquid_pressure + to_surface).pressure;
    return unfaced * (2 * sph.gradient_scale * (in_open + (in_gap - in_open) * narrowness));
}

STAGE(EachParticle) load_bodies(u32 i, const Settings& settings, const Solution& solution,
                                const Clock& clock, const Sph& sph, const Walls& walls,
                                const Particles& particles, Bodies& bodies) {
    if (!was_solid(sph, i) || !has_flag(sph, i, MIXED | NEAR_CONTAINER | NEAR_OBSTACLE)) return;
    Solid& solid = bodies.solids[particles.solid[i]];
    const Body& body = bodies.all[solid.body];
    const Vec3 here = position_of(particles, i), lever = lever_to(body, here);
    Contacts contacts{settings, clock.time_step, bodies, solid};
    meet_walls(sph, walls, bodies, i, here, contacts);
    meet_bodies(settings, sph, particles, bodies, i, here, contacts);
    contacts.finish();
    const f32 wetness = solid.liquid_weight;
    const f32 narrowness = clamp((sph.support - contacts.gap) / (settings.spacing / 2), 0.0f, 1.0f);
    if (wetness == 0 && narrowness == 0) return;

    Load& load = bodies.loads[solid.body];
    Vec3 force = wetness > 0 ? sph.rates[i].force : Vec3{};
    force += unfaced_force(settings, sph, body, solid, lever, narrowness);
    if (narrowness > 0) {
        const f32 pressure = solid.liquid_pressure - dot(sph.state->buoyant_gravity, lever);
        atomic_add_fixed(load.rim_weight, wetness * narrowness, 1);
        atomic_add_fixed(load.rim_pressure, wetness * narrowness * pressure,
                         square(bodies.signal_speed) / 1024);
    }
    force = force * (solution.solvent_density * particle_volume(settings));
    atomic_add_fixed(load.force, force, bodies.force_unit);
    atomic_add_fixed(load.torque, cross(lever, force), bodies.force_unit * settings.spacing);
    atomic_add_fixed(load.wetness, min(wetness, 1.0f), 1);
}
