// How much of each element of a body's surface the liquid touches.
//
// The liquid in front of an element fills a share of its half of the support:
//
//     share = Σ V·w/(½·Φ),   w = 15/(8πH³)·(1 - q²),   wetness = clamp(3·share - 1, 0, 1)
//
// That weight is flatter than the kernel, so a surface that has receded from the particles stays
// wet. The ramp is even about a half, so that a waterline is unbiased, and flat at its ends, so
// that disorder in the liquid does not count. Well under the surface any liquid in sight wets it,
// which serves in hollows. No particle fits into the gap where a body meets a wall or another body,
// but real liquid does, so a gap is flooded and a body on the floor keeps its buoyancy.
#pragma once

#include "core/smoothing.cuh"
#include "dissolution/births.cuh"
#include "geometry/walls.cuh"
#include "search/grid.cuh"
#include "solids/body_grid.cuh"
#include "solids/buoyancy.cuh"
#include "solids/field.cuh"

constexpr u32 MAX_SIGHT_STEPS = 24;

// An element where it is now, and what it can see.
struct Outlook {
    const Settings& settings;
    const Walls& walls;
    const Bodies& bodies;
    const Body& body;
    Vec3 lever, point, normal;
    // The weight of the liquid that the body hides, which is not zero if that passes through it.
    f32 hidden_weight;
    f32 wall_clearance;
    // The radius of a ball that touches the element and holds none of its body.
    f32 open_radius;
    // Where it looks past walls from, which is clear of any that it touches.
    Vec3 eye;

    INLINE Outlook(const Settings& settings, const Walls& walls,
                   const Bodies& bodies, const Element& element)
        : settings(settings), walls(walls), bodies(bodies), body(bodies.all[element.body]),
          lever(rotate(body.orientation, element.position)), point(point_at(body, lever)),
          normal(normalize(rotate(body.orientation, element.normal))),
          hidden_weight(1 - solidity(settings, body)),
          wall_clearance(clearance(walls, point, settings.support)),
          open_radius(body.shape.size < settings.support
                          ? FAR
                          : body_face(bodies, body, lever + normal * (3 * settings.support)).distance),
          eye(point) {
        // An element is placed only to a few cells, which may be through a thin wall that its body
        // touches. So near a wall it looks from inside the body.
        const f32 standoff = settings.spacing / 20, doubt = min(6 * finest_cell(body), length(lever));
        if (wall_clearance >= max(doubt, standoff)) return;
        eye -= normalize(lever) * doubt;
        wall_clearance = 0;
        for (u32 w = walls.first_occluder; w < walls.count; w++) {
            const Face face = wall_face(walls, walls.all[w], eye);
            eye += face.normal * positive_part(standoff - face.distance);
        }
    }

    INLINE bool is_behind_body(Vec3 offset) const {
        if (dot(offset, normal) <= 0) return true;
        if (open_radius > 2.9f * settings.support ||
            length(offset - normal * (3 * settings.support)) < open_radius)
            return false;
        const Vec3 from = normal * (settings.spacing / 4), way = offset - from;
        const f32 span = length(way);
        for (f32 along = 0; along < span;) {
            const f32 free = body_face(bodies, body, lever + from + way * (along / span)).distance;
            if (free < 0) return true;
            along += max(free, settings.support / MAX_SIGHT_STEPS);
        }
        return false;
    }

    // Calls `visit(j, offset, q, seen)` for this lane's share of the liquid within the support.
    template <class Visit>
    INLINE void for_each_particle(const Grid& grid, const Particles& particles, Team team,
                                  Visit visit) const {
        for (u32 row = team.lane; row < ROWS; row += team.size) {
            const Range range = search_row(grid, particles, point, row);
            for (u32 j = range.begin; j < range.end; j++) {
                const Vec3 offset = position_of(particles, j) - point;
                const f32 distance = length(offset);
                if (distance >= settings.support) continue;
                if (distance > wall_clearance && is_occluded(walls, eye, point + offset)) continue;
                const f32 seen = is_behind_body(offset) ? hidden_weight : 1;
                if (seen > 0) visit(j, offset, distance / settings.support, seen);
            }
        }
    }
};

// The solute that a particle lacked of saturation before this exchange.
INLINE f32 deficit_of(const Solution& solution, const Dissolution& dissolution, u32 j) {
    return f32(solution.saturation - dissolution.previous_solute[j]);
}

// The other solids round an element.
struct Surroundings {
    // To the nearest that faces it, and to the nearest such whose gap is flooded.
    f32 gap = FAR, flooded_gap = FAR;
    Face wall = {FAR, {}};

    INLINE Surroundings(const Outlook& outlook, u32 own) {
        const auto meet = [&](Face face, bool is_flooded) {
            if (dot(face.normal, outlook.normal) > -0.5f) return;
            gap = min(gap, face.distance);
            if (is_flooded) flooded_gap = min(flooded_gap, face.distance);
        };
        for (u32 w = 0; w < outlook.walls.count; w++) {
            const Wall& other = outlook.walls.all[w];
            if (w > 0 &&
                length(outlook.point - other.position) > other.radius + outlook.settings.support)
                continue;
            const Face face = wall_face(outlook.walls, other, outlook.point);
            wall = NearestFace::csg_min(wall, face);
            meet(face, outlook.body.has_flooded_rim);
        }
        const Bodies& bodies = outlook.bodies;
        for_each_body_at(bodies.wetting, bodies.state->bodies, outlook.point, [&](u32 b) {
            const Body& other = bodies.all[b];
            const Vec3 lever = lever_to(other, outlook.point);
            if (b != own && length(lever) - other.shape.radius < 2 * outlook.settings.spacing)
                meet(body_face(bodies, other, lever), other.is_wet);
        });
    }
};

// Whether liquid at an element can reach the wall beside it, which it cannot from inside a cup.
INLINE bool is_on_rim(const Outlook& outlook, Face wall) {
    const f32 spacing = outlook.settings.spacing;
    const Vec3 out = outlook.normal * (spacing / 2);
    const f32 height = wall.distance + dot(out, wall.normal) - finest_cell(outlook.body);
    return wall.distance < 2 * spacing &&
           body_face(outlook.bodies, outlook.body, outlook.lever + out - wall.normal * height)
                   .distance > 0;
}

STAGE(EachElementTeam) wet_elements(u32 e, Team team, const Settings& settings,
                                    const Solution& solution, const Dissolution& dissolution, const Grid& grid,
                                    const Walls& walls, const Particles& particles,
                                    Bodies& bodies) {
    Element& element = bodies.elements[e];
    const Outlook outlook(settings, walls, bodies, element);
    const Body& body = outlook.body;
    const Vec3 gravity = bodies.state->buoyant_gravity,
               birth = outlook.normal * (BIRTH_OFFSET * settings.spacing);
    f32 filled = 0, weights = 0, pressure = 0, deficit = 0, closeness = 0;
    outlook.for_each_particle(grid, particles, team, [&](u32 j, Vec3 offset, f32 q, f32 seen) {
        const f32 weight = seen * kernel_shape(q);
        filled += seen * (1 - q * q);
        weights += weight;
        pressure +=
            weight * (positive_part(pressure_of(particles, j)) - dot(gravity, offset));
        if (solution.saturation > 0) deficit += weight * deficit_of(solution, dissolution, j);
        closeness = max(closeness, settings.support - length(offset - birth));
    });
    filled = team.sum(filled);
    weights = team.sum(weights);
    pressure = team.sum(pressure) / max(weights, 1e-12f);
    deficit = team.sum(deficit);
    closeness = team.maximum(closeness);
    if (team.lane != 0) return;
    element.wetness = element.flooding = element.unborne = element.vacancy = 0;
    if (weights == 0 && !body.is_wet) return;

    const Surroundings around(outlook, element.body);
    const f32 open =
        1 - covered_share(settings.spacing, settings.support,
                       max(around.wall.distance +
                               dot(outlook.normal, around.wall.normal) * settings.spacing / 2,
                           settings.spacing / 2));
    const f32 peak =
        15 / (8 * PI) * particle_volume(settings) / (settings.support * square(settings.support));
    const f32 share = filled * peak / (open * (1 + outlook.hidden_weight) / 2);
    const f32 layer = length(gravity) * settings.spacing;
    const f32 sunk = layer > 0 ? ramp(pressure / layer, 0.5f, 1.5f) * ramp(share, 0.05f, 0.2f) : 0;
    element.wetness = max(ramp(share, 1.0f / 3, 2.0f / 3), sunk) *
                      ramp(around.gap, 0, min(settings.spacing / 2, body.shape.size / 10));
    element.flooding = max(element.wetness, ramp(around.flooded_gap / settings.spacing, 2, MAX_GAP));
    element.unborne = ramp(around.flooded_gap / settings.spacing, MAX_GAP, JAMMED_GAP);
    // Nor can a particle creep over a top that is only just awash.
    if (element.is_outermost && body.is_wet &&
        dot(outlook.normal, gravity) < -0.7f * length(gravity)) {
        const f32 awash = ramp(linear_pressure(bodies, body, outlook.lever) / layer, 2, 1.5f);
        element.flooding = max(element.flooding, awash);
        element.unborne = max(element.unborne, awash - element.wetness);
    }
    element.pressure = positive_part(pressure);
    element.deficit = deficit;
    const f32 room = around.wall.distance + dot(birth, around.wall.normal);
    const bool has_room =
        room > 0 && (around.gap > JAMMED_GAP * settings.spacing || outlook.hidden_weight > 0.5f);
    // The emptiest place would be in the air, so what is above the liquid comes last.
    if (has_room && weights > 0)
        element.vacancy =
            (pressure < 0 ? 0.1f * element.wetness : 1) * (1.01f * settings.support - closeness);

    BodySums& sums = bodies.sums[element.body];
    const f32 area = element.area / body.shape.area, wetted = area * element.wetness;
    const Vec3 lever = outlook.lever / body.shape.radius;
    atomic_add_fixed(sums.flooded_area, area * element.flooding, 1);
    if (element.wetness > 0.5f && is_on_rim(outlook, around.wall)) atomic_add(sums.rim_elements, 1);
    atomic_add_fixed(sums.wetted_area, wetted, 1);
    atomic_add_fixed(sums.area_moment, lever * wetted, 1);
    atomic_add_fixed(sums.area_spread, dot(lever, lever) * wetted, 1);
}
