// Finds where a body touches the walls and the larger bodies.
//
// Each of its feelers slides over its surface to the nearby point where the other solid's distance
// field is least, by projected gradient descent (after Macklin et al. 2020). A corner stays a
// corner, and on a round body the contact lies exactly under the centre of curvature. A contact is
// made while there is still a gap, if the substep could close it.
#pragma once

#include "core/clock.cuh"
#include "geometry/walls.cuh"
#include "solids/broad_phase.cuh"
#include "solids/field.cuh"

constexpr u32 SLIDES = 6;
// The furthest that a feeler slides, over its reach. What lies beyond belongs to another.
constexpr f32 MAX_SLIDE = 1.1f;
// A point is taken to the surface in this many steps, or until it is within this many cells.
constexpr u32 PROJECTIONS = 3;
constexpr f32 ON_SURFACE = 2e-3f;
// A feeler has arrived when the two normals are opposed to within this angle.
constexpr f32 ALIGNED = 1e-3f;
// A gap within this share of the body's radius is always a contact.
constexpr f32 CONTACT_MARGIN = 0.01f;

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
        const f32 left = max(MAX_SLIDE * reach - length(touch.point - start), reach / 2);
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

STAGE(EachFeeler) find_contacts(u32 f, const Settings& settings, const Clock& clock,
                                const Walls& walls, Bodies& bodies, Fault& fault) {
    const Feeler feeler = bodies.feelers[f];
    const Body& body = bodies.all[feeler.body];
    const f32 substep = substep_length(bodies, clock), elapsed = substep * bodies.state->substep;
    const f32 reach = body.shape.feeler_reach;
    const Vec3 lever = rotate(body.orientation, feeler.position), here = point_at(body, lever);
    const f32 own_margin =
        CONTACT_MARGIN * body.shape.radius + 2 * length(settings.gravity) * square(substep);
    const u32* partners = &bodies.partners[feeler.body * MAX_PARTNERS];
    Found found;

    for (u32 n = 0; n < walls.count + MAX_PARTNERS; n++) {
        const bool is_wall = n < walls.count;
        const u32 other = is_wall ? n : partners[n - walls.count];
        if (other == NONE) break;
        const Wall& wall = walls.all[is_wall ? other : 0];
        const Body& partner = bodies.all[is_wall ? feeler.body : other];
        if (!is_wall && body.is_driven && partner.is_driven) continue;
        const auto velocity_of = [&](Vec3 point) {
            return is_wall ? wall_velocity(wall, point) : velocity_at(partner, point);
        };
        const Vec3 moving = velocity_of(here);
        const f32 margin = own_margin + 2 * substep * length(velocity_at(body, here) - moving);
        const f32 beyond = !is_wall ? length(lever_to(partner, here)) - partner.shape.radius
                           : other == 0
                               ? 0
                               : length(here - moving * elapsed - wall.position) - wall.radius;
        if (beyond > reach + margin) continue;

        // Walls are posed once a step, so a point is taken back to where it was then, for them.
        const Vec3 apart = (body.centre - partner.centre).as<f32>();
        const auto face_at = [&](Vec3 point) {
            const Vec3 arm = rotate(body.orientation, point);
            const Face face = is_wall
                                  ? wall_face(walls, wall, point_at(body, arm) - moving * elapsed)
                                  : body_face(bodies, partner, apart + arm);
            return Face{face.distance, unrotate(body.orientation, face.normal)};
        };
        const Face first = face_at(feeler.position);
        // A side that faces away from the other solid leaves it to those that face it.
        if (first.distance > reach + margin || dot(first.normal, feeler.normal) > 0.3f) continue;
        const f32 slope = length(cross(first.normal, feeler.normal));
        if (first.distance - MAX_SLIDE * reach * slope > margin + finest_cell(body)) continue;
        const Touch touch = slide(bodies, body, feeler.position, margin, face_at);
        if (touch.face.distance > margin ||
            length(touch.point - feeler.position) > MAX_SLIDE * reach)
            continue;

        const Vec3 arm = rotate(body.orientation, touch.point), point = point_at(body, arm);
        const Vec3 normal = rotate(body.orientation, touch.face.normal);
        if (!is_wall || !body.is_driven) {
            found.add({is_wall ? other | WALL_BIT : other,
                       1,
                       {},
                       {},
                       arm,
                       normal,
                       velocity_of(point),
                       touch.face.distance,
                       0});
        } else if (is_ramming(settings, body, touch, normal,
                              velocity_at(body, point) - velocity_of(point))) {
            report_fault(fault, FAULT_RAMMED, point, feeler.body, other);
        }
    }

    Contact* slots = &bodies.contacts[f * CONTACTS_OF_A_FEELER];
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
        atomic_fetch_add(bodies.movers[feeler.body].contacts, 1);
        if (!(contact.other & WALL_BIT)) atomic_fetch_add(bodies.movers[contact.other].contacts, 1);
    }
}
