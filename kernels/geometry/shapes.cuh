// Signed distance fields (SDFs) of primitives, and the stack machine that joins them by
// constructive solid geometry (CSG). A distance φ is positive in open space, so with complements
// pushed down to the primitives, there are two joins:
//
//     CSG_MIN  φ = min(φ_a, φ_b),  open where both are
//     CSG_MAX  φ = max(φ_a, φ_b),  open where either is
#pragma once

#include "core/fixed_point.cuh"
#include "layout/geometry.h"

// A piece of surface as seen from a point. The normal and positive distances are on the open side.
struct Face {
    f32 distance;
    Vec3 normal;
#ifndef __CUDACC__
    // This has functions return it in memory. Packing it into registers stalls an x86 processor.
    INLINE ~Face() {}
#endif
};

INLINE Face nearer(Face a, Face b) { return a.distance < b.distance ? a : b; }
INLINE Face further(Face a, Face b) { return a.distance > b.distance ? a : b; }

INLINE Face sphere_face(Vec3 offset, f32 radius) {
    return {length(offset) - radius, normalize(offset)};
}

// The solid behind all of three faces at right angles.
INLINE Face corner_face(Face a, Face b, Face c) {
    const Vec3 outside = a.normal * max(a.distance, 0.0f) + b.normal * max(b.distance, 0.0f) +
                         c.normal * max(c.distance, 0.0f);
    if (dot(outside, outside) > 1e-30f) return sphere_face(outside, 0);
    return further(further(a, b), c);
}

INLINE Face slab_face(f32 coordinate, f32 half_width, Vec3 axis) {
    return {fabsf(coordinate) - half_width, coordinate < 0 ? -axis : axis};
}

INLINE Face tube_face(Vec3 point, f32 radius) {
    const f32 off_axis = length({point.x, point.y, 0});
    return {off_axis - radius, off_axis > 0 ? Vec3{point.x, point.y, 0} / off_axis : Vec3{1, 0, 0}};
}

// All that a wall's distance needs of the walls. It is small enough to pass by value.
struct WallShapes {
    Buffer<Node> nodes;
    Buffer<f32> distances;

    INLINE WallShapes(const Walls& walls) : nodes(walls.nodes), distances(walls.distances) {}
};

// Trilinear in the baked grid. Beyond the grid, a lower bound.
INLINE Face mesh_face(const WallShapes& walls, const Node& node, Vec3 point) {
    const Vec3 half = node.size;
    const Vec3 clamped = {clamp(point.x, -half.x, half.x), clamp(point.y, -half.y, half.y),
                          clamp(point.z, -half.z, half.z)};
    const Vec3 at = (clamped + half) / node.cell_size;
    const UVec3 low = {min(u32(at.x), node.points.x - 2), min(u32(at.y), node.points.y - 2),
                       min(u32(at.z), node.points.z - 2)};
    const Vec3 t = at - low.as<f32>();
    f32 distance = 0;
    Vec3 gradient{};
    for (u32 corner = 0; corner < 8; corner++) {
        const UVec3 up = {corner & 1, (corner >> 1) & 1, corner >> 2};
        const UVec3 c = low + up;
        const f32 value =
            walls.distances[node.first_point + c.x + node.points.x * (c.y + node.points.y * c.z)];
        const Vec3 w = {up.x ? t.x : 1 - t.x, up.y ? t.y : 1 - t.y, up.z ? t.z : 1 - t.z};
        distance += value * w.x * w.y * w.z;
        gradient +=
            (up.as<f32>() * 2 - Vec3{1, 1, 1}) * Vec3{w.y * w.z, w.z * w.x, w.x * w.y} * value;
    }
    const Vec3 beyond = point - clamped;
    if (dot(beyond, beyond) > 0) distance = sqrtf(square(distance) + dot(beyond, beyond));
    return {distance, normalize(gradient)};
}

// In the primitive's own frame, with the open side outside.
INLINE Face primitive_face(const WallShapes& walls, const Node& node, Vec3 point) {
    const Vec3 size = node.size;
    switch (node.kind) {
    case SPHERE:
        return sphere_face(point, size.x);
    case BOX:
        return corner_face(slab_face(point.x, size.x, {1, 0, 0}),
                           slab_face(point.y, size.y, {0, 1, 0}),
                           slab_face(point.z, size.z, {0, 0, 1}));
    case CYLINDER:
        return corner_face(tube_face(point, size.x), slab_face(point.z, size.y, {0, 0, 1}),
                           {-FAR, {}});
    case CAPSULE:
        return sphere_face({point.x, point.y, point.z - clamp(point.z, -size.y, size.y)}, size.x);
    case TORUS:
        return sphere_face(point - tube_face(point, 0).normal * size.x, size.y);
    default:
        return mesh_face(walls, node, point);
    }
}

// Most shapes are not turned at all, and a rotation costs as much as a primitive.
INLINE bool is_turned(Quat q) { return q.x != 0 || q.y != 0 || q.z != 0; }
INLINE Vec3 rotate_if_turned(Quat q, Vec3 a) { return is_turned(q) ? rotate(q, a) : a; }
INLINE Vec3 unrotate_if_turned(Quat q, Vec3 a) { return is_turned(q) ? unrotate(q, a) : a; }

// Runs a wall's nodes at a point. An `Evaluator` says what to work out: it has a `Value`, makes one
// from a `primitive`, and joins two with `csg_min` and `csg_max`.
template <class Evaluator>
INLINE auto evaluate_shape(const WallShapes& walls, const Wall& wall, Vec3 point,
                           const Evaluator& evaluator) {
    const Vec3 local = unrotate_if_turned(wall.rotation, point - wall.position);
    typename Evaluator::Value top{}, stack[SHAPE_STACK];
    u32 depth = 0;
    for (u32 n = 0; n < wall.node_count; n++) {
        const Node& node = walls.nodes[wall.first_node + n];
        if (node.kind < CSG_MIN) {
            if (n > 0) stack[depth++] = top;
            top =
                evaluator.primitive(node, unrotate_if_turned(node.rotation, local - node.position));
        } else {
            depth--;
            top = node.kind == CSG_MIN ? evaluator.csg_min(stack[depth], top)
                                       : evaluator.csg_max(stack[depth], top);
        }
    }
    return top;
}

// Finds the primitive whose surface is the shape's. The compiler drops the normals, which are most
// of the work.
struct NearestPrimitive {
    struct Value {
        f32 distance;
        u32 node;
    };
    const WallShapes& walls;

    INLINE Value primitive(const Node& node, Vec3 point) const {
        return {primitive_face(walls, node, point).distance * node.side,
                u32(&node - walls.nodes.data)};
    }
    INLINE static Value csg_min(Value a, Value b) { return a.distance < b.distance ? a : b; }
    INLINE static Value csg_max(Value a, Value b) { return a.distance > b.distance ? a : b; }
};

OUTLINE f32 wall_distance(const WallShapes walls, const Wall& wall, Vec3 point) {
    return evaluate_shape(walls, wall, point, NearestPrimitive{walls}).distance;
}

// A face that is beyond `limit` may have no normal.
OUTLINE Face wall_face(const WallShapes walls, const Wall& wall, Vec3 point, f32 limit = FAR) {
    NearestPrimitive::Value found = {0, wall.first_node};
    if (wall.node_count > 1) {
        found = evaluate_shape(walls, wall, point, NearestPrimitive{walls});
        if (found.distance > limit) return {found.distance, {}};
    }
    const Node& node = walls.nodes[found.node];
    const Vec3 local = unrotate_if_turned(wall.rotation, point - wall.position);
    const Face face =
        primitive_face(walls, node, unrotate_if_turned(node.rotation, local - node.position));
    const Vec3 normal = rotate_if_turned(node.rotation, face.normal) * node.side;
    return {face.distance * node.side, rotate_if_turned(wall.rotation, normal)};
}

EXPORT f32 distance_to_wall(const Walls& walls, const Wall& wall, Vec3 point) {
    return wall_distance(walls, wall, point);
}
