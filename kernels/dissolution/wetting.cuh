// How much of each element of a body's surface is wet. The solver says what liquid lies at it.
//
// No particle fits into the gap where a body meets a wall or another body, but real liquid does. So
// a gap is flooded, and a body on the floor keeps its buoyancy.
#pragma once

#include "dissolution/births.cuh"
#include "geometry/walls.cuh"
#include "solids/body_grid.cuh"
#include "solids/buoyancy.cuh"
#include "solids/field.cuh"

// An element where it is now, with its body and the index of that.
struct PlacedElement {
    u32 index;
    const Body& body;
    Vec3 lever, point, normal;

    INLINE PlacedElement(const Bodies& bodies, const Element& element)
        : index(element.body), body(bodies.all[element.body]),
          lever(rotate(body.orientation, element.position)), point(point_at(body, lever)),
          normal(normalize(rotate(body.orientation, element.normal))) {}
};

// A solid faces an element if the cosine between their normals is under the negative of this.
constexpr f32 MIN_FACING = 0.5f;

// The other solids round an element.
struct Surroundings {
    // To the nearest that faces it, and to the nearest such whose gap is flooded.
    f32 gap = FAR, flooded_gap = FAR;
    Face wall = {FAR, {}};

    INLINE Surroundings(const Settings& settings, const Walls& walls, const Bodies& bodies,
                        const PlacedElement& placed) {
        const auto meet = [&](Face face, bool is_flooded) {
            if (dot(face.normal, placed.normal) > -MIN_FACING) return;
            gap = min(gap, face.distance);
            if (is_flooded) flooded_gap = min(flooded_gap, face.distance);
        };
        const NearbyWalls near(walls, placed.point, settings.support);
        for (u32 n = 0; n < near.count; n++) {
            if (!may_be_within(walls, near[n], placed.point, settings.support)) continue;
            const Face face = wall_face(walls, walls.all[near[n]], placed.point);
            wall = nearer(wall, face);
            meet(face, placed.body.has_flooded_rim);
        }
        for_each_body_at(bodies.wetting, bodies.state->bodies, placed.point, [&](u32 b) {
            const Body& other = bodies.all[b];
            const Vec3 lever = lever_to(other, placed.point);
            const f32 distance = length(lever), radius = other.shape.radius;
            const bool may_face =
                radius - dot(lever, placed.normal) > MIN_FACING * (distance - radius);
            if (&other != &placed.body && distance - radius < 2 * settings.spacing && may_face)
                meet(body_face(bodies, other, lever), other.is_wet);
        });
    }
};

// Whether liquid at an element can reach the wall beside it, which it cannot from inside a cup.
INLINE bool is_on_rim(const Settings& settings, const Bodies& bodies, const PlacedElement& placed,
                      Face wall) {
    const Vec3 out = placed.normal * (settings.spacing / 2);
    const f32 height = wall.distance + dot(out, wall.normal) - finest_cell(placed.body);
    return wall.distance < 2 * settings.spacing &&
           body_face(bodies, placed.body, placed.lever + out - wall.normal * height).distance > 0;
}

// The liquid at an element, as the solver has it.
struct LiquidAtElement {
    f32 wetness;
    // Over the solvent's density. It is negative above the liquid.
    f32 pressure;
    // How much room there is for another particle, in any measure.
    f32 vacancy;
};

INLINE void dry_element(Element& element) {
    element.wetness = element.flooding = element.unborne = element.vacancy = 0;
}

INLINE void wet_element(const Settings& settings, const PlacedElement& placed,
                        const Surroundings& around, const LiquidAtElement& liquid, Element& element,
                        Bodies& bodies) {
    const Body& body = placed.body;
    const Vec3 gravity = bodies.state->buoyant_gravity;
    const f32 spacing = settings.spacing;
    // Liquid hardly moves in a narrower gap, so it does not wet the element for dissolving.
    const f32 open_gap = min(spacing / 2, body.shape.size / 10);
    element.wetness = liquid.wetness * ramp(around.gap, open_gap / 2, open_gap);
    element.flooding = max(element.wetness, ramp(around.flooded_gap / spacing, 2, MAX_GAP));
    element.unborne = ramp(around.flooded_gap / spacing, MAX_GAP, JAMMED_GAP);
    // Nor can a particle creep over a top that is only just awash.
    if (element.is_outermost && body.is_wet && solidity(settings, body) > 0 &&
        dot(placed.normal, gravity) < -0.7f * length(gravity)) {
        const f32 layer = length(gravity) * spacing;
        const f32 awash = ramp(linear_pressure(bodies, body, placed.lever) / layer, 2, 1.5f);
        element.flooding = max(element.flooding, awash);
        element.unborne = max(element.unborne, awash - element.wetness);
    }
    element.pressure = positive_part(liquid.pressure);
    const f32 birth_clearance =
        around.wall.distance + dot(placed.normal, around.wall.normal) * BIRTH_OFFSET * spacing;
    const bool has_room = birth_clearance > 0 &&
                          (around.gap > JAMMED_GAP * spacing || solidity(settings, body) < 0.5f);
    // The emptiest place would be in the air, so what is above the liquid comes last.
    element.vacancy =
        has_room ? (liquid.pressure < 0 ? 0.1f * element.wetness : 1) * liquid.vacancy : 0;

    BodySums& sums = bodies.sums[element.body];
    const f32 area = element.area / body.shape.area;
    atomic_add_fixed(sums.flooded_area, area * element.flooding, 1);
    if (element.wetness > 0.5f && is_on_rim(settings, bodies, placed, around.wall))
        atomic_add(sums.rim_elements, 1);
}

// Follows the elements' wetting.
STAGE(EachBody) flood_bodies(u32 b, Bodies& bodies) {
    Body& body = bodies.all[b];
    BodySums& sums = bodies.sums[b];
    body.flooded_share = min(from_fixed(sums.flooded_area, 1), 1.0f);
    // The sum's rounding must not leave a sunk body short of Archimedes' own force.
    if (body.flooded_share > 0.999f) body.flooded_share = 1;
    body.has_flooded_rim = sums.rim_elements > 0;
    sums.flooded_area = sums.rim_elements = 0;
}
