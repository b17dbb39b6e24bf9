// The liquid at each element of a body's surface, from the particles near it.
//
// The liquid in front of an element fills a share of its half of the support:
//
//     share = Σ V·w/(½·Φ),   w = 15/(8πH³)·(1 - q²),   wetness = clamp(3·share - 1, 0, 1)
//
// That weight is flatter than the kernel, so a surface that has receded from the particles stays
// wet. The ramp is even about a half, so that a waterline is unbiased, and flat at its ends, so
// that disorder in the liquid does not count. Well under the surface any liquid in sight wets it,
// which serves in hollows.
#pragma once

#include "dissolution/outside.cuh"
#include "liquid/sph/body_boundaries.cuh"

constexpr u32 MAX_SIGHT_STEPS = 24;

// What an element can see from one of its stations.
struct Outlook : PlacedElement {
    const Settings& settings;
    const Sph& sph;
    const Walls& walls;
    const Bodies& bodies;
    // The element's body, at the first station alone, where `is_behind_body` deals with it.
    u32 own_body;
    Vec3 centre;
    // The weight of the liquid that the body hides, which is not zero if that passes through it.
    f32 occluded_weight;
    f32 wall_clearance;
    // The radius of a ball that touches the element and holds none of its body.
    f32 open_radius;
    // Where it looks past walls from, which is clear of any that it touches.
    Vec3 eye;

    INLINE Outlook(const Settings& settings, const Sph& sph, const Walls& walls,
                   const Bodies& bodies, const Element& element, u32 station)
        : PlacedElement(bodies, element), settings(settings), sph(sph), walls(walls),
          bodies(bodies), own_body(station == 0 ? element.body : NONE),
          centre(point + station_offset(settings, *this, station)),
          occluded_weight(1 - solidity(settings, body)),
          wall_clearance(clearance(walls, centre, sph.support)),
          open_radius(station > 0 || body.shape.size < sph.support
                          ? FAR
                          : body_face(bodies, body, lever + normal * (3 * sph.support)).distance),
          eye(centre) {
        const f32 standoff = sph.spacing / 20;
        for (u32 w = walls.first_occluder; w < walls.count && wall_clearance < standoff; w++) {
            const Face face = wall_face(walls, walls.all[w], eye);
            eye += face.normal * positive_part(standoff - face.distance);
        }
    }

    INLINE bool is_behind_body(Vec3 offset) const {
        if (dot(offset, normal) <= 0) return true;
        if (open_radius > 2.9f * sph.support ||
            length(offset - normal * (3 * sph.support)) < open_radius)
            return false;
        const Vec3 from = normal * (sph.spacing / 4), way = offset - from;
        const f32 span = length(way);
        for (f32 along = 0; along < span;) {
            const f32 free = body_face(bodies, body, lever + from + way * (along / span)).distance;
            if (free < 0) return true;
            along += max(free, sph.support / MAX_SIGHT_STEPS);
        }
        return false;
    }

    // Calls `visit(j, offset, q, seen)` for this lane's share of the liquid within the support.
    template <class Visit>
    INLINE void for_each_particle(const Grid& grid, const Particles& particles, Team team,
                                  Visit visit) const {
        bool may_meet_body = false;
        for_each_body_at(bodies.wetting, bodies.state->bodies, centre, [&](u32 b) {
            const Body& other = bodies.all[b];
            may_meet_body |=
                b != own_body && is_resolved(settings, other) &&
                body_face(bodies, other, lever_to(other, centre)).distance < sph.support;
        });
        for (u32 row = team.lane; row < ROWS; row += team.size) {
            const Range range = search_row(grid, particles, centre, row);
            for (u32 j = range.begin; j < range.end; j++) {
                const Vec3 offset = position_of(particles, j) - centre;
                const f32 distance = length(offset);
                if (distance >= sph.support) continue;
                if (distance > wall_clearance && is_occluded(walls, eye, centre + offset)) continue;
                if (may_meet_body &&
                    is_hidden_by_body(settings, bodies, eye, centre + offset, own_body))
                    continue;
                const f32 seen = own_body != NONE && is_behind_body(offset) ? occluded_weight : 1;
                if (seen > 0) visit(j, offset, distance / sph.support, seen);
            }
        }
    }
};

STAGE(EachElementTeam) wet_elements(u32 e, Team team, const Settings& settings, const Sph& sph,
                                    const Grid& grid, const Walls& walls,
                                    const Particles& particles, Bodies& bodies) {
    Element& element = bodies.elements[e];
    const Outlook outlook(settings, sph, walls, bodies, element, 0);
    const Body& body = outlook.body;
    const Vec3 gravity = bodies.state->buoyant_gravity,
               birth = outlook.normal * (BIRTH_OFFSET * sph.spacing);
    f32 filled = 0, weights = 0, pressure = 0, closeness = 0;
    outlook.for_each_particle(grid, particles, team, [&](u32 j, Vec3 offset, f32 q, f32 seen) {
        const f32 weight = seen * kernel_shape(q);
        filled += seen * (1 - q * q);
        weights += weight;
        pressure +=
            weight * (positive_part(load_neighbour(particles, j).pressure) - dot(gravity, offset));
        closeness = max(closeness, sph.support - length(offset - birth));
    });
    filled = team.sum(filled);
    weights = team.sum(weights);
    pressure = team.sum(pressure) / max(weights, 1e-12f);
    closeness = team.maximum(closeness);
    if (team.lane != 0) return;
    if (weights == 0 && !body.is_wet) return dry_element(element);

    const Surroundings around(settings, walls, bodies, outlook);
    const f32 open =
        1 - half_space(sph.spacing, sph.support, sph.gradient_scale,
                       max(around.wall.distance +
                               dot(outlook.normal, around.wall.normal) * sph.spacing / 2,
                           sph.spacing / 2))
                .share;
    const f32 peak =
        15 / (8 * PI) * particle_volume(settings) / (sph.support * square(sph.support));
    const f32 share = filled * peak / (open * (1 + outlook.occluded_weight) / 2);
    const f32 layer = length(gravity) * sph.spacing;
    const f32 sunk = layer > 0 ? ramp(pressure / layer, 0.5f, 1.5f) * ramp(share, 0.05f, 0.2f) : 0;
    const LiquidAtElement liquid = {max(ramp(share, 1.0f / 3, 2.0f / 3), sunk), pressure,
                                    weights > 0 ? 1.01f * sph.support - closeness : 0};
    wet_element(settings, outlook, around, liquid, element, bodies);
}
