// What walls do to the liquid.
//
// A wall fills in the part of a particle's support that it cuts off, in the manner of Ferrand et
// al. 2013: sums over neighbours are divided by the open share Φ of the support, and each face at
// distance d with normal n adds
//
//     force         (2P·Φ'/Φ - (g - a)·n·(moment - share)/Φ)·n - 2ν·Φ'/(Φd)·(v - v_wall)
//     density rate  -2·Φ'/Φ·(v - v_wall)·n
//
// We depart from them in taking Φ as a product over faces, each a half-space. That needs no
// surface mesh, is near exact in square corners, and fills in all that lies behind a thin wall.
#pragma once

#include "liquid/sph/neighbours.cuh"

// The nearest that a liquid particle's centre comes to a wall, in spacings.
constexpr f32 WALL_GAP = 0.2f;

// The wall stands for the layers of particles that would fill it, each smeared into a sheet. A
// lattice half a spacing from it is therefore in balance.
EXPORT HalfSpace half_space(f32 spacing, f32 support, f32 gradient_scale, f32 distance) {
    HalfSpace sum{};
    const f32 step = spacing / support;
    const f32 sheet = gradient_scale * square(square(support)) * (PI / 10) / square(spacing);
    for (f32 q = max(distance, 0.0f) / support + step / 2; q < 1; q += step) {
        const f32 rest = 1 - q;
        sum.share += 1.5f * step * square(square(rest)) * rest * (1 + q * (5 + 8 * q));
        const f32 slope = sheet * q * kernel_shape(q);
        sum.slope += slope / support;
        sum.moment += slope * q;
    }
    return sum;
}

// A wall covers nothing from further away.
INLINE f32 cover_reach(const Sph& sph) { return sph.support - sph.spacing / 2; }

// What some faces cover of a particle's support. All but `open` and `nearest` add over faces.
struct Cover {
    f32 open;      // Φ
    Vec3 slope;    // Σ Φ'/Φ·n
    Vec3 lift;     // the hydrostatic force
    f32 friction;  // Σ Φ'/(Φd)
    Face nearest;
};

struct CoverEvaluator {
    using Value = Cover;
    const Sph& sph;
    const Walls& walls;
    Vec3 gravity;  // g - a, in the wall's frame

    INLINE Cover face(const Node& node, f32 distance, Vec3 local_normal) const {
        if (distance >= sph.support) return {1, {}, {}, 0, {distance, {}}};
        const Vec3 normal = rotate(node.rotation, local_normal);
        const HalfSpace covered =
            half_space(sph.spacing, sph.support, sph.gradient_scale, distance);
        const f32 open = 1 - covered.share, slope = covered.slope / open;
        const Vec3 lift =
            normal * (-dot(gravity, normal) * (covered.moment - covered.share) / open);
        return {open,
                normal * slope,
                lift,
                slope / max(distance, WALL_GAP * sph.spacing),
                {distance, normal}};
    }

    // From inside, both sides of a thin slab count.
    INLINE Cover slab(const Node& node, f32 coordinate, f32 half_width, Vec3 axis) const {
        const Face side = slab_face(coordinate, half_width, axis);
        const Cover nearer = face(node, -side.distance, -side.normal);
        if (half_width >= sph.support) return nearer;
        return csg_min(nearer, face(node, 2 * half_width + side.distance, side.normal));
    }

    INLINE Cover primitive(const Node& node, Vec3 point) const {
        if (node.side < 0 && node.kind == BOX) {
            return csg_min(csg_min(slab(node, point.x, node.size.x, {1, 0, 0}),
                                   slab(node, point.y, node.size.y, {0, 1, 0})),
                           slab(node, point.z, node.size.z, {0, 0, 1}));
        }
        if (node.side < 0 && node.kind == CYLINDER) {
            const Face tube = tube_face(point, node.size.x);
            return csg_min(face(node, -tube.distance, -tube.normal),
                           slab(node, point.z, node.size.y, {0, 0, 1}));
        }
        const Face only = primitive_face(walls, node, point);
        return face(node, only.distance * node.side, only.normal * node.side);
    }

    INLINE static Cover csg_min(const Cover& a, const Cover& b) {
        return {a.open * b.open, a.slope + b.slope, a.lift + b.lift, a.friction + b.friction,
                nearer(a.nearest, b.nearest)};
    }
    INLINE static Cover csg_max(const Cover& a, const Cover& b) {
        Cover wider = a.open > b.open ? a : b;
        // Outside a shape, its cover stops growing.
        if (min(a.nearest.distance, b.nearest.distance) < 0) {
            wider = a.nearest.distance > b.nearest.distance ? a : b;
        }
        wider.nearest = further(a.nearest, b.nearest);
        return wider;
    }
};

// All walls together, as a particle with some velocity meets them.
struct Boundary {
    f32 open = 1;
    Vec3 slope{}, lift{};
    f32 approach = 0;  // Σ Φ'/Φ·(v_wall - v)·n
    f32 friction = 0;
    Vec3 dragged_to{};  // Σ Φ'/(Φd)·v_wall
    Face nearest{FAR, {}};
    Vec3 nearest_velocity{};
};

// `flags` say which walls may be near. `density` is the liquid's over the solvent's, and `relief`
// is the part of its weight that the pair sums leave out.
INLINE Boundary meet_boundary(const Sph& sph, const Walls& walls, u32 flags,
                              const Neighbour<f32>& self, Vec3 gravity, f32 density, Vec3 relief) {
    Boundary all;
    const NearbyWalls near(walls, self.position, sph.support);
    for (u32 n = flags & NEAR_CONTAINER ? 0 : 1; n < (flags & NEAR_OBSTACLE ? near.count : 1);
         n++) {
        if (!may_be_within(walls, near[n], self.position, sph.support)) continue;
        const Wall& wall = walls.all[near[n]];
        const Vec3 apparent_gravity =
            (gravity - wall_acceleration(wall, self.position)) * density - relief;
        const CoverEvaluator evaluator{sph, walls, unrotate(wall.rotation, apparent_gravity)};
        const Cover cover = evaluate_shape(walls, wall, self.position, evaluator);
        const Vec3 slope = rotate(wall.rotation, cover.slope),
                   moving = wall_velocity(wall, self.position);
        all.open *= cover.open;
        all.slope += slope;
        all.lift += rotate(wall.rotation, cover.lift);
        all.approach += dot(moving - self.velocity, slope);
        all.friction += cover.friction;
        all.dragged_to += moving * cover.friction;
        if (cover.nearest.distance < all.nearest.distance) {
            all.nearest = {cover.nearest.distance, rotate(wall.rotation, cover.nearest.normal)};
            all.nearest_velocity = moving;
        }
    }
    return all;
}
