// The signed distance to a body's surface, from the distance φ and the normal n at its sites:
//
//     φ(x) = Σ w_i·(φ_i + ½·n_i·(x - x_i)),   n(x) ∝ Σ w_i·n_i
//
// with trilinear weights w. The term in n makes that exact for a quadratic field, so a ball is
// round enough to roll. In a cell that an edge runs through, the normals disagree and would make
// the faces bulge, so the field there is plainly trilinear. Beyond the lattice, the distance is to
// the nearest point that the trilinear field shows.
#pragma once

#include "geometry/shapes.cuh"
#include "solids/body.cuh"

// The cosine of the angle within which a cell's normals must lie of their mean.
constexpr f32 SMOOTH_CELL = 0.945f;

INLINE Vec4 lerp(Vec4 a, Vec4 b, f32 t) {
    return {a.x + t * (b.x - a.x), a.y + t * (b.y - a.y), a.z + t * (b.z - a.z),
            a.w + t * (b.w - a.w)};
}

// The eight sites round a point, and their trilinear mean, which is taken one axis at a time.
struct FieldCell {
    Vec3 t;
    Vec4 corners[8], along_x[4], along_y[2], mean;

    // `at` is in cells from the first site, and within the lattice.
    INLINE FieldCell(const Buffer<Vec4>& sites, const BodyShape& shape, Vec3 at) {
        const UVec3 counts = shape.counts;
        const UVec3 low = {min(u32(at.x), counts.x - 2), min(u32(at.y), counts.y - 2),
                           min(u32(at.z), counts.z - 2)};
        const u32 first = shape.first_site + low.x + counts.x * (low.y + counts.y * low.z);
        t = at - low.as<f32>();
        for (u32 row = 0; row < 4; row++) {
            const u64 site = first + counts.x * (row % 2 + counts.y * (row / 2));
            corners[2 * row] = sites[site];
            corners[2 * row + 1] = sites[site + 1];
            along_x[row] = lerp(corners[2 * row], corners[2 * row + 1], t.x);
        }
        along_y[0] = lerp(along_x[0], along_x[1], t.y);
        along_y[1] = lerp(along_x[2], along_x[3], t.y);
        mean = lerp(along_y[0], along_y[1], t.z);
    }

    // The term in n. Along each axis it is ½·t·(1 - t)·cell times the fall of n's part on that
    // axis.
    INLINE f32 curvature_term(Vec3 cell) const {
        const auto mix = [](f32 a, f32 b, f32 t) { return a + t * (b - a); };
        const auto across = [&](u32 row) { return corners[2 * row].x - corners[2 * row + 1].x; };
        const Vec3 fall = {mix(mix(across(0), across(1), t.y), mix(across(2), across(3), t.y), t.z),
                           mix(along_x[0].y - along_x[1].y, along_x[2].y - along_x[3].y, t.z),
                           along_y[0].z - along_y[1].z};
        return dot(fall, (t - t * t) * cell) / 2;
    }

    INLINE bool is_smooth() const {
        Vec3 sum{};
        for (const Vec4& corner : corners) sum += corner.xyz();
        f32 agreement = FAR;
        for (const Vec4& corner : corners) agreement = min(agreement, dot(corner.xyz(), sum));
        return agreement > 0 && square(agreement) > square(SMOOTH_CELL) * dot(sum, sum);
    }
};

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
    if (inside.x == at.x && inside.y == at.y && inside.z == at.z) {
        const FieldCell cell(sites, shape, at);
        return {cell.mean.w + (cell.is_smooth() ? cell.curvature_term(shape.cell) : 0),
                normalize(cell.mean.xyz())};
    }

    // Each further try looks from where the way to the last nearest point enters the lattice,
    // unless that is within this many cells of where the last did.
    constexpr u32 TRIES = 3;
    constexpr f32 SAME_PLACE = 0.05f;
    const Vec3 beyond = inside - at;
    for (u32 tries = 1;; tries++) {
        const Vec4 seen = FieldCell(sites, shape, inside).mean;
        const Vec3 way = inside - normalize(seen.xyz()) * per_cell * seen.w - at;
        const auto share = [](f32 part, f32 whole) { return part * whole > 0 ? part / whole : 0; };
        const f32 entry =
            max(max(share(beyond.x, way.x), share(beyond.y, way.y)), share(beyond.z, way.z));
        const Vec3 next = within(at + way * min(entry, 1.0f));
        if (tries == TRIES || dot(next - inside, next - inside) < square(SAME_PLACE))
            return sphere_face(-way * shape.cell, 0);
        inside = next;
    }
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
