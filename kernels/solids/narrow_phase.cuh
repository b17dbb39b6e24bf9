// Finds where a body touches the walls and the larger bodies.
//
// Each of its feelers slides over its surface to the nearby point where the other solid's distance
// field is least, by projected gradient descent (after Macklin et al. 2020). A corner stays a
// corner, and on a round body the contact lies exactly under the centre of curvature. A contact is
// made while there is still a gap, if that could close while the contact lasts.
#pragma once

#include "geometry/walls.cuh"
#include "solids/broad_phase.cuh"
#include "solids/field.cuh"
#include "solids/substep.cuh"

constexpr u32 SLIDES = 6;
// How far a feeler must look for a contact, over its reach. One that it finds further off is kept
// all the same, since the feeler that lies nearer may have slid to another.
constexpr f32 SOUGHT_SLIDE = 1.1f;
// A point is taken to the surface in this many steps, or until it is within this many cells.
constexpr u32 PROJECTIONS = 3;
constexpr f32 ON_SURFACE = 2e-3f;
// A feeler has arrived when the two normals are opposed to within this angle.
constexpr f32 ALIGNED = 1e-3f;

// A point of the feeling body, and the other solid as seen from there. All are in the body's frame.
struct Touch {
    Vec3 point;
    Face face;
    Vec3 slope;  // the part of the other's normal that lies along the body's surface

    INLINE Touch(Vec3 point, Vec3 own_normal, Face face)
        : point(point), face(face), slope(face.normal - own_normal * dot(face.normal, own_normal)) {
    }

    // Near its least, the distance changes by less than its error, but the slope does not.
    INLINE bool is_better_than(const Touch& other, f32 cell) const {
        const f32 gain = other.face.distance - face.distance;
        return gain > (length(slope) < 0.8f * length(other.slope) ? -0.02f * cell : 0);
    }
};

// `face_at` gives the other solid in the body's frame.
template <class FaceAt>
INLINE Touch slide(const Bodies& bodies, const Body& body, Vec3 start, f32 margin, FaceAt face_at) {
    const f32 cell = finest_cell(body), reach = body.shape.feeler_reach;
    const auto touch_near = [&](Vec3 point) {
        Face own{};
        for (u32 n = 0; n < PROJECTIONS; n++) {
            own = own_face(bodies.sites, body.shape, point);
            point -= own.normal * own.distance;
            if (fabsf(own.distance) < ON_SURFACE * cell) break;
        }
        return Touch(point, own.normal, face_at(point));
    };
    Touch touch = touch_near(start);
    f32 stride = 2 * cell + positive_part(touch.face.distance);
    for (u32 n = 0; n < SLIDES && length(touch.slope) > ALIGNED; n++) {
        // It gives up where the rest of its reach, at this slope, would not close the gap.
        const f32 left = max(SOUGHT_SLIDE * reach - length(touch.point - start), reach / 2);
        if (touch.face.distance - left * length(touch.slope) > margin + cell / 10) break;
        const Vec3 step = touch.slope * min(stride, reach / length(touch.slope));
        const Touch next = touch_near(touch.point - step);
        if (next.is_better_than(touch, cell)) {
            // The stride that would bring the slope to zero (Barzilai & Borwein 1988).
            const Vec3 moved = next.point - touch.point;
            stride = dot(moved, moved) /
                     max(dot(moved, next.slope - touch.slope), 1e-3f * length(moved) + 1e-20f);
            touch = next;
        } else {
            stride = length(step) / length(touch.slope) / 3;
        }
    }
    return touch;
}

// The deepest contacts of one feeler, in order.
struct Found {
    Contact contacts[CONTACTS_OF_A_FEELER] = {};

    INLINE void add(Contact contact) {
        for (Contact& kept : contacts) {
            if (kept.is_active && !(contact.is_active && contact.gap < kept.gap)) continue;
            const Contact shallower = kept;
            kept = contact;
            contact = shallower;
        }
    }
};

// Nothing can stop a driven body, so it is a fault for one to move on into a wall: deeply, or
// edge first.
INLINE bool is_ramming(const Settings& settings, const Body& body, const Touch& touch, Vec3 normal,
                       Vec3 velocity) {
    const f32 allowed = length(touch.slope) > 0.7f ? finest_cell(body) / 4
                                                   : min(settings.spacing, body.shape.size / 2) / 2;
    return touch.face.distance < -allowed && dot(velocity, normal) < -0.05f * length(velocity);
}

// After a small turn. The series is that of the half angle's tangent.
INLINE Quat turned(Quat orientation, Vec3 turn) {
    return compose(extend(turn * (0.5f + dot(turn, turn) / 24), 1), orientation);
}

// Where a body will be after a short time.
struct Pose {
    DVec3 centre;
    Quat orientation;

    INLINE Pose(const Body& body, f32 lead)
        : centre(body.centre + (body.velocity * lead).as<f64>()),
          orientation(turned(body.orientation, body.angular_velocity * lead)) {}
};

// The widest gap that is a contact, where the two surfaces have this relative speed.
INLINE f32 contact_margin(const Settings& settings, const Horizon& horizon, const Body& body,
                          f32 speed) {
    return CONTACT_MARGIN * body.shape.radius +
           2 * length(settings.gravity) * square(BRISK_SUBSTEP) +
           (horizon.life + BRISK_SUBSTEP) * speed;
}

// A feeler and one other solid, as they will be at the horizon's lead. Arms are from the centre of
// the feeler's body, in the model's frame.
struct Encounter {
    const Walls& walls;
    const Bodies& bodies;
    const Body& body;
    const Pose& pose;
    // A body, or a wall with WALL_BIT.
    u32 other;
    // Of the feeler's body, from the other's origin.
    Vec3 apart;
    // For a wall, its turn since it was posed.
    Quat other_orientation;
    // The other's velocity at its origin, and its angular velocity.
    Vec3 velocity, angular_velocity;
    // The widest gap that is a contact, and the least that there can be.
    f32 margin, min_gap;

    INLINE Encounter(const Settings& settings, const Walls& walls, const Bodies& bodies,
                     const Horizon& horizon, const Body& body, const Pose& pose, Vec3 arm,
                     u32 other)
        : walls(walls), bodies(bodies), body(body), pose(pose), other(other) {
        if (is_wall()) {
            velocity = wall().velocity;
            angular_velocity = wall().angular_velocity;
            apart = pose.centre.as<f32>() - (wall().position + velocity * horizon.wall_lead);
            other_orientation = turned({0, 0, 0, 1}, angular_velocity * horizon.wall_lead);
            min_gap = other == WALL_BIT ? 0 : length(apart + arm) - wall().radius;
        } else {
            const Body& partner = bodies.all[other];
            const Pose theirs(partner, horizon.lead);
            velocity = partner.velocity;
            angular_velocity = partner.angular_velocity;
            apart = (pose.centre - theirs.centre).as<f32>();
            other_orientation = theirs.orientation;
            // The lists of partners hold more than these pairs, and which depends on their age.
            const bool may_meet = !(body.is_driven && partner.is_driven) &&
                                  length((body.centre - partner.centre).as<f32>()) <
                                      contact_radius(body) + contact_radius(partner);
            min_gap = may_meet ? distance_to_lattice(partner.shape, in_other_frame(arm)) : FAR;
        }
        margin = contact_margin(settings, horizon, body, length(relative_velocity(arm)));
    }

    INLINE bool is_wall() const { return other & WALL_BIT; }
    INLINE const Wall& wall() const { return walls.all[other & ~WALL_BIT]; }
    INLINE Vec3 in_other_frame(Vec3 arm) const { return unrotate(other_orientation, apart + arm); }

    INLINE Vec3 velocity_of_other(Vec3 arm) const {
        return velocity + cross(angular_velocity, apart + arm);
    }

    INLINE Vec3 relative_velocity(Vec3 arm) const {
        return body.velocity + cross(body.angular_velocity, arm) - velocity_of_other(arm);
    }

    // The other solid as seen from a point of the body. Both are in the body's frame.
    INLINE Face face_at(Vec3 point) const {
        const Vec3 theirs = in_other_frame(rotate(pose.orientation, point));
        const Face face = is_wall() ? wall_face(walls, wall(), wall().position + theirs)
                                    : own_face(bodies.sites, bodies.all[other].shape, theirs);
        return {face.distance, unrotate(pose.orientation, rotate(other_orientation, face.normal))};
    }

    INLINE bool is_near() const { return min_gap <= body.shape.feeler_reach + margin; }

    INLINE bool is_worth_a_slide(const Feeler& feeler) const {
        const f32 reach = body.shape.feeler_reach;
        const Face face = face_at(feeler.position);
        // A side that faces away from the other solid leaves it to those that face it.
        if (face.distance > reach + margin || dot(face.normal, feeler.normal) > 0.3f) return false;
        const f32 slope = length(cross(face.normal, feeler.normal));
        return face.distance - SOUGHT_SLIDE * reach * slope <= margin + finest_cell(body);
    }
};

// Replaces a feeler's contacts, and lists them. One with the same solid as before keeps its force.
INLINE void keep_found(u32 f, Found found, Bodies& bodies) {
    Contact* slots = &bodies.contacts[f * CONTACTS_OF_A_FEELER];
    // The active contacts come first.
    if (!found.contacts[0].is_active && !slots[0].is_active) return;
    for (Contact& contact : found.contacts) {
        for (u32 n = 0; n < CONTACTS_OF_A_FEELER && contact.is_active; n++) {
            if (slots[n].is_active && slots[n].other == contact.other)
                contact.force = slots[n].force;
        }
    }
    for (u32 n = 0; n < CONTACTS_OF_A_FEELER; n++) {
        const Contact& contact = found.contacts[n];
        if (contact.is_active || slots[n].is_active) slots[n] = contact;
        if (!contact.is_active) continue;
        bodies.active_contacts[atomic_fetch_add(bodies.state->active_contacts, 1)] =
            f * CONTACTS_OF_A_FEELER + n;
    }
}

// Keeps those of some bits for which `is_kept(n)` is true.
template <class IsKept> INLINE u32 filter_bits(u32 bits, IsKept is_kept) {
    for (u32 left = bits; left != 0; left &= left - 1) {
        if (!is_kept(lowest_bit(left))) bits ^= 1u << lowest_bit(left);
    }
    return bits;
}

INLINE void seek_contacts(u32 f, const Settings& settings, const Walls& walls,
                          const Horizon& horizon, Bodies& bodies, Fault& fault) {
    const Feeler feeler = bodies.feelers[f];
    const Body& body = bodies.all[feeler.body];
    const Pose pose(body, horizon.lead);
    const Vec3 feeler_arm = rotate(pose.orientation, feeler.position);
    const u32* partners = &bodies.partners[feeler.body * MAX_PARTNERS];
    const NearbyWalls near(walls, pose.centre.as<f32>() + feeler_arm,
                           body.shape.feeler_reach +
                               contact_margin(settings, horizon, body, surface_speed(body)));
    u32 solids = near.count;
    while (solids < near.count + MAX_PARTNERS && partners[solids - near.count] != NONE) solids++;

    // Solids are sifted 32 at a time, so that a warp's threads come to the costly parts together.
    Found found;
    for (u32 first = 0; first < solids; first += 32) {
        const auto encounter = [&](u32 bit) {
            const u32 n = first + bit;
            return Encounter(settings, walls, bodies, horizon, body, pose, feeler_arm,
                             n < near.count ? near[n] | WALL_BIT : partners[n - near.count]);
        };
        u32 left = ~0u >> (32 - min(solids - first, 32u));
        left = filter_bits(left, [&](u32 bit) { return encounter(bit).is_near(); });
        left = filter_bits(left, [&](u32 bit) { return encounter(bit).is_worth_a_slide(feeler); });
        for (; left != 0; left &= left - 1) {
            const Encounter met = encounter(lowest_bit(left));
            const Touch touch = slide(bodies, body, feeler.position, met.margin,
                                      [&](Vec3 point) { return met.face_at(point); });
            if (touch.face.distance > met.margin) continue;
            const Vec3 arm = rotate(pose.orientation, touch.point);
            const Vec3 normal = rotate(pose.orientation, touch.face.normal);
            const Vec3 velocity = met.relative_velocity(arm);
            const f32 gap = touch.face.distance - dot(velocity, normal) * horizon.lead;
            if (!met.is_wall() || !body.is_driven) {
                found.add({{}, 1, arm, feeler.body, met.apart + arm, met.other, normal, gap});
            } else if (is_ramming(settings, body, touch, normal, velocity)) {
                report_fault(fault, FAULT_RAMMED, point_at(body, arm), feeler.body,
                             met.other & ~WALL_BIT);
            }
        }
    }
    keep_found(f, found, bodies);
}

struct EachDueFeeler : EachFeeler {
    static constexpr u32 RESIDENT_BLOCKS = 1;
    INLINE static u32 count(const Bodies& bodies) {
        return bodies.state->are_contacts_due ? bodies.state->feelers : 0;
    }
};

STAGE(EachDueFeeler) find_contacts(u32 f, const Settings& settings, const Clock& clock,
                                   const Walls& walls, Bodies& bodies, Fault& fault) {
    if (!has_substep_left(bodies, clock)) return;
    const Substep substep = next_substep(bodies, clock, bodies.state->substep);
    seek_contacts(f, settings, walls, horizon_of(walls, bodies, substep), bodies, fault);
}
