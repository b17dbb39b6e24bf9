// The signed distance to a body's surface, from the distance φ and the normal n at its sites:
//
//     φ(x) = Σ w_i·(φ_i + ½·n_i·(x - x_i)),   n(x) ∝ Σ w_i·n_i
//
// with trilinear weights w. The term in n makes that exact for a quadratic field, so a ball is
// round enough to roll. In a cell that an edge runs through, the normals disagree and would make
// the faces bulge, so the field there is plainly trilinear. Beyond the lattice, the distance is to
// the nearest point that it shows.
#pragma once

#include "geometry/shapes.cuh"
#include "solids/body.cuh"

// The cosine of the angle within which a cell's normals must lie of their mean.
constexpr f32 SMOOTH_CELL = 0.945f;

// `at` is in cells from the first site, and within the lattice.
INLINE Face interpolate_field(const Buffer<Vec4>& sites, const BodyShape& shape, Vec3 at) {
    const UVec3 counts = shape.counts;
    const UVec3 low = {min(u32(at.x), counts.x - 2), min(u32(at.y), counts.y - 2),
                       min(u32(at.z), counts.z - 2)};
    const u32 first = shape.first_site + low.x + counts.x * (low.y + counts.y * low.z);
    const Vec3 t = at - low.as<f32>();
    f32 distance = 0, correction = 0;
    Vec3 normals[8], normal{}, mean{};
    for (u32 corner = 0; corner < 8; corner++) {
        const UVec3 up = {corner & 1, (corner >> 1) & 1, corner >> 2};
        const Vec4 site = sites[first + up.x + counts.x * (up.y + counts.y * up.z)];
        const Vec3 w = {up.x ? t.x : 1 - t.x, up.y ? t.y : 1 - t.y, up.z ? t.z : 1 - t.z};
        const f32 weight = w.x * w.y * w.z;
        distance += weight * site.w;
        correction += weight * dot(site.xyz(), (t - up.as<f32>()) * shape.cell) / 2;
        normals[corner] = site.xyz();
        normal += site.xyz() * weight;
        mean += site.xyz();
    }
    f32 agreement = FAR;
    for (const Vec3& own : normals) agreement = min(agreement, dot(own, mean));
    const bool is_smooth = agreement > SMOOTH_CELL * length(mean);
    return {distance + (is_smooth ? correction : 0), normalize(normal)};
}

// In the body's frame, at a point that is measured from its centre of mass.
OUTLINE Face own_face(const Buffer<Vec4> sites, const BodyShape& shape, Vec3 point) {
    const Vec3 per_cell = {1 / shape.cell.x, 1 / shape.cell.y, 1 / shape.cell.z};
    const Vec3 last = shape.counts.as<f32>() - Vec3{1, 1, 1};
    const auto within = [&](Vec3 at) {
        return Vec3{clamp(at.x, 0.0f, last.x), clamp(at.y, 0.0f, last.y),
                    clamp(at.z, 0.0f, last.z)};
    };
    const Vec3 at = (point + shape.centre - shape.corner) * per_cell;
    Vec3 inside = within(at);
    Face face = interpolate_field(sites, shape, inside);
    if (inside.x == at.x && inside.y == at.y && inside.z == at.z) return face;

    // Each try looks from where the way to the last nearest point enters the lattice, unless that
    // is within this many cells of where the last did.
    constexpr u32 TRIES = 2;
    constexpr f32 SAME_PLACE = 0.05f;
    const auto nearest = [&] { return inside - face.normal * per_cell * face.distance; };
    for (u32 n = 0; n < TRIES; n++) {
        const Vec3 way = nearest() - at, beyond = within(at) - at;
        const auto share = [](f32 part, f32 whole) { return part * whole > 0 ? part / whole : 0; };
        const f32 entry =
            max(max(share(beyond.x, way.x), share(beyond.y, way.y)), share(beyond.z, way.z));
        const Vec3 next = within(at + way * min(entry, 1.0f));
        if (dot(next - inside, next - inside) < square(SAME_PLACE)) break;
        inside = next;
        face = interpolate_field(sites, shape, inside);
    }
    return sphere_face((at - nearest()) * shape.cell, 0);
}

// A cheap lower bound on the distance of `own_face`, where that is positive.
INLINE f32 distance_to_lattice(const BodyShape& shape, Vec3 point) {
    const Vec3 half = (shape.counts.as<f32>() - Vec3{1, 1, 1}) * shape.cell * 0.5f;
    const Vec3 offset = point + shape.centre - shape.corner - half;
    return length({positive_part(fabsf(offset.x) - half.x), positive_part(fabsf(offset.y) - half.y),
                   positive_part(fabsf(offset.z) - half.z)});
}

// In the model's frame.
INLINE Face body_face(const Bodies& bodies, const Body& body, Vec3 lever) {
    const Face face = own_face(bodies.sites, body.shape, unrotate(body.orientation, lever));
    return {face.distance, rotate(body.orientation, face.normal)};
}
