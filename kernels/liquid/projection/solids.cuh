// The walls and the resolved bodies as one kind of solid, which has a distance, a normal and a
// velocity, and takes a load. A solid's index is a body's, or a wall's with WALL_BIT.
#pragma once

#include "geometry/loads.cuh"
#include "geometry/walls.cuh"
#include "liquid/projection/tiles.cuh"
#include "solids/sight.cuh"

// No solid is looked for beyond this many cells.
constexpr f32 SOLID_REACH = 4;
static_assert(SOLID_REACH * SPACINGS_IN_A_CELL < WALL_INDEX_REACH,
              "every search would try every wall");
// One that cuts no cell is looked for only by the gaps that it makes, and the hole that it starts
// in.
constexpr f32 POINT_BODY_REACH = 1.05f;
// How far from a cell's centre solids matter to its faces and to the space round it, in cells.
constexpr f32 SITE_RANGE = 2.2f;
// The shortest stride of a ray that looks for a solid, in cells.
constexpr f32 MIN_RAY_STRIDE = 0.1f;
// A path that slides along solids keeps this many cells from them, and has this many strides.
constexpr f32 SLIDING_GAP = 0.05f;
constexpr u32 MAX_SLIDES = 32;

INLINE Vec3 velocity_at(const Twist& twist, Vec3 lever) {
    return twist.linear + cross(twist.angular, lever);
}

// Its distances are in cells.
struct SolidFace {
    Face face;
    u32 solid;
    // To the nearest of the others.
    f32 next_distance;
};

struct Solids {
    const Settings& settings;
    const Walls& walls;
    const Bodies& bodies;
    const Projection& grid;

    // If it is not NONE, all other solids are known to be too far off to matter.
    u32 only = NONE;

    // For points within SITE_RANGE of a cell's centre.
    INLINE Solids near(const Site& site) const {
        return {settings, walls, bodies, grid, site.is_alone ? site.solid : NONE};
    }

    // It leaves out anything beyond `reach`, and the container if `first_wall` is 1.
    INLINE SolidFace nearest(Vec3 point, f32 reach, u32 first_wall = 0) const {
        SolidFace found = {{reach * grid.cell, {0, 0, 1}}, WALL_BIT, reach * grid.cell};
        const auto offer = [&](Face face, u32 solid) {
            found.next_distance = min(found.next_distance, max(face.distance, found.face.distance));
            if (face.distance < found.face.distance ||
                (face.distance == found.face.distance && solid < found.solid))
                found = {face, solid, found.next_distance};
        };
        const bool is_all = only == NONE;
        const auto offer_wall = [&](u32 w) {
            if (may_be_within(walls, w, point, found.next_distance))
                offer(wall_face(walls, walls.all[w], point, found.face.distance), w | WALL_BIT);
        };
        if (is_all) {
            const NearbyWalls near(walls, point, reach * grid.cell);
            for (u32 n = first_wall; n < near.count; n++) offer_wall(near[n]);
        } else if (only & WALL_BIT && (only ^ WALL_BIT) >= first_wall) {
            offer_wall(only ^ WALL_BIT);
        }
        // The bound must not depend on the order in which bodies come.
        const f32 bound = positive_part(found.next_distance);
        const auto offer_body = [&](u32 b) {
            const Body& body = bodies.all[b];
            const Vec3 lever = lever_to(body, point);
            if (is_resolved(settings, body) && length(lever) - body.shape.radius < bound &&
                distance_to_lattice(body.shape, unrotate(body.orientation, lever)) <= bound)
                offer(body_face(bodies, body, lever), b);
        };
        if (is_all)
            for_each_body_at(bodies.wetting, bodies.state->bodies, point, offer_body);
        else if (!(only & WALL_BIT))
            offer_body(only);
        found.face.distance /= grid.cell;
        found.next_distance /= grid.cell;
        return found;
    }

    // The solid that stands between two open points, or NONE. Each has a known clearance.
    INLINE u32 between(Vec3 from, f32 clear_from, Vec3 to, f32 clear_to) const {
        const f32 span = length(to - from) / grid.cell;
        const Vec3 way = normalize(to - from);
        for (f32 along = clear_from * 0.9f; along < span - clear_to;) {
            const SolidFace found =
                nearest(from + way * (along * grid.cell), span, walls.first_occluder);
            const f32 stride = min(max(found.face.distance, MIN_RAY_STRIDE), span - along);
            // A stride that is longer than the distance could pass through a thin wall.
            if (found.face.distance + stride * min(dot(way, found.face.normal), 0.0f) < -1e-4f)
                return found.solid;
            along += stride;
        }
        return NONE;
    }

    // Whether sliding along the solids leads from one open point to another, as it does round a
    // corner and does not through a wall.
    INLINE bool has_way_round(Vec3 from, Vec3 to) const {
        for (u32 n = 0; n < MAX_SLIDES; n++) {
            const Face face = nearest(from, 2).face;
            const f32 rest = length(to - from) / grid.cell, reach = max(face.distance, SLIDING_GAP);
            if (rest <= reach) return true;
            Vec3 stride = normalize(to - from) * reach;
            stride +=
                face.normal * positive_part(SLIDING_GAP - face.distance - dot(stride, face.normal));
            if (length(stride) < SLIDING_GAP / 4) return false;
            from += stride * grid.cell;
        }
        return false;
    }

    INLINE bool is_free(u32 solid) const {
        return !(solid & WALL_BIT) && !bodies.all[solid].is_driven;
    }

    // As the step began.
    INLINE Vec3 velocity(u32 solid, Vec3 point) const {
        return solid & WALL_BIT ? wall_velocity(walls.all[solid ^ WALL_BIT], point)
                                : velocity_at(bodies.all[solid], point);
    }

    INLINE Vec3 angular_velocity(u32 solid) const {
        return solid & WALL_BIT ? walls.all[solid ^ WALL_BIT].angular_velocity
                                : bodies.all[solid].angular_velocity;
    }

    // As far as the step has got.
    INLINE Vec3 solved_velocity(u32 solid, Vec3 point) const {
        if (!is_free(solid)) return velocity(solid, point);
        return velocity_at(grid.bodies[solid].velocity, lever_to(bodies.all[solid], point));
    }
};

// Gathers a cell's forces on one solid after another, so that each takes them in one sum. Forces
// are over the solvent's density.
struct CellLoad {
    const Settings& settings;
    Walls& walls;
    Bodies& bodies;
    Vec3 centre;
    u32 solid = NONE;
    // The torque is about the cell's centre.
    Vec3 force{}, torque{};

    INLINE void add(u32 on, Vec3 point, Vec3 more) {
        if (on != solid) hand_over();
        solid = on;
        force += more;
        torque += cross(point - centre, more);
    }

    // It must be called after the last force.
    INLINE void hand_over() {
        if (solid == NONE) return;
        if (solid & WALL_BIT) {
            add_wall_load(walls, solid ^ WALL_BIT, centre, force / particle_volume(settings),
                          torque / particle_volume(settings));
        } else {
            const Body& body = bodies.all[solid];
            add_load(body, bodies.loads[solid], lever_to(body, centre), force, torque);
        }
        solid = NONE;
        force = torque = {};
    }
};

STAGE(WholeCrew) index_solids(u32, const Settings& settings, const Projection& grid,
                              Bodies& bodies) {
    with_crew(bodies, [&](const Crew& crew) {
        fill_grid(crew, bodies.wetting, bodies.state->bodies, [&](u32 b) {
            const Body& body = bodies.all[b];
            const f32 reach =
                body.shape.radius +
                (is_resolved(settings, body) ? SOLID_REACH : POINT_BODY_REACH) * grid.cell;
            return extend(body.centre.as<f32>(), is_present(body) ? reach : 0);
        });
    });
}
