// Whether solids stand between two points. Liquid passes through a body that is too small for the
// solver to resolve, so such a body hides nothing.
#pragma once

#include "geometry/walls.cuh"
#include "solids/body_grid.cuh"
#include "solids/buoyancy.cuh"
#include "solids/field.cuh"

// The shortest stride of a ray that looks for a body, in spacings.
constexpr f32 MIN_SIGHT_STRIDE = 0.1f;

INLINE bool is_resolved(const Settings& settings, const Body& body) {
    return is_present(body) && solidity(settings, body) == 1;
}

// The points are no more than a support apart. The body `except` is left out.
INLINE bool is_hidden_by_body(const Settings& settings, const Bodies& bodies, Vec3 from, Vec3 to,
                              u32 except = NONE) {
    const f32 span = length(to - from), min_stride = MIN_SIGHT_STRIDE * settings.spacing;
    const Vec3 way = normalize(to - from);
    bool is_hidden = false;
    for_each_body_at(bodies.wetting, bodies.state->bodies, (from + to) / 2, [&](u32 b) {
        const Body& body = bodies.all[b];
        if (b == except || !is_resolved(settings, body)) return;
        const Vec3 start = lever_to(body, from);
        for (f32 along = 0; along < span && !is_hidden;) {
            const Face face = body_face(bodies, body, start + way * along);
            const f32 stride = min(max(face.distance, min_stride), span - along);
            // A stride that is longer than the distance could pass through a thin wall.
            const f32 approach = dot(way, face.normal);
            is_hidden = approach < 0 && face.distance + stride * approach < 0;
            along += max(stride, min_stride);
        }
    });
    return is_hidden;
}

// The same for walls too, and for points that may be outside the container.
INLINE bool is_out_of_sight(const Settings& settings, const Walls& walls, const Bodies& bodies,
                            Vec3 from, Vec3 to, u32 except = NONE) {
    const f32 inside = wall_distance(walls, walls.all[0], from);
    return inside < 0 ||
           (inside < length(to - from) && wall_distance(walls, walls.all[0], to) < 0) ||
           is_occluded(walls, from, to) || is_hidden_by_body(settings, bodies, from, to, except);
}
