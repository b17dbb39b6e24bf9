// What bodies do to the liquid, and the liquid to them.
//
// A body is a wall that moves, as in boundaries.cuh, with its cover scaled by its solidity. Pair
// forces cancel over the liquid, so with a the particle's acceleration by pressure and gravity, and
// α the body's part of the covered share 1 - Φ, the force that the body really exerts is
//
//     α·ρ/ρ₀·(a - g) + Φ·(2P·Φ'/Φ·n + lift) + friction + constraint
//
// The body takes the opposite. In calm liquid it leaves out what that would be in still liquid, and
// sums that part exactly for itself (solids/buoyancy.cuh).
//
// Real liquid drains from a closing gap, where particles would jam. So a particle in a gap of under
// MAX_GAP spacings stops bearing on the body and does not feel the gap close, and in a narrower
// one it is pushed out.
#pragma once

#include "liquid/sph/boundaries.cuh"
#include "solids/body_grid.cuh"
#include "solids/buoyancy.cuh"
#include "solids/field.cuh"

constexpr u32 MAX_BODY_FACES = 4;
// The most that all of them cover of a particle's support.
constexpr f32 MAX_COVER = 0.5f;
// How far out from one face a second is looked for, in spacings.
constexpr f32 SECOND_LOOK = 0.75f;
// The speed of that push, over the one that a spacing's head would give.
constexpr f32 DRAINING_SPEED = 0.2f;
// Liquid particles pass through a body that is less solid than this.
constexpr f32 MIN_FIRM_SOLIDITY = 0.6f;
// The furthest that a particle is moved out of a body in one step, in spacings.
constexpr f32 MAX_EVICTION = 0.05f;
// The film on a body, in particles for each square spacing that is wet.
constexpr f32 FILM_DEPTH = 0.3f;

struct BodyFace {
    u32 body;
    Face face;
    Vec3 lever;
    HalfSpace covered;
    // How fully the particle bears on the body, and the part of the body's velocity that it
    // ignores.
    f32 bearing;
    Vec3 ignored;
    // The implicit friction's rate times the kick's length.
    f32 friction;
    // The body's force on the particle, less its hydrostatic part, and the film that the particle
    // adds.
    Vec3 force;
    f32 film;

    INLINE f32 open() const { return 1 - covered.share; }
    INLINE f32 slope() const { return covered.slope / open(); }
};

struct NearBodies {
    u32 count = 0;
    // The faces that cover most, in order.
    BodyFace faces[MAX_BODY_FACES];
    // The reaction to the drag law.
    Vec3 drag{};
    // All that they exert on the particle.
    Vec3 force{};

    INLINE void add(const BodyFace& face) {
        const auto precedes = [&](const BodyFace& other) {
            return face.covered.share > other.covered.share ||
                   (face.covered.share == other.covered.share && face.body < other.body);
        };
        u32 slot = count;
        count = min(count + 1, MAX_BODY_FACES);
        for (; slot > 0 && precedes(faces[slot - 1]); slot--) {
            if (slot < MAX_BODY_FACES) faces[slot] = faces[slot - 1];
        }
        if (slot < MAX_BODY_FACES) faces[slot] = face;
    }
};

INLINE HalfSpace scaled(const HalfSpace& covered, f32 factor) {
    return {covered.share * factor, covered.slope * factor, covered.moment * factor};
}

// Calls `sample(body, lever, weight)` for each body that the particle is near, and that no wall
// hides from it. `flags` say which walls may be near.
template <class Sample>
INLINE void find_bodies(const Settings& settings, const Sph& sph, const Walls& walls,
                        const Bodies& bodies, u32 flags, Vec3 point, NearBodies& near,
                        Sample sample) {
    const bool may_be_occluded =
        flags & NEAR_OBSTACLE || (flags & NEAR_CONTAINER && walls.first_occluder == 0);
    // Summed in integers, as bodies come in any order.
    constexpr f32 DRAG_UNIT = 1.0f / (1 << 24);
    Vector3<i64> drag{};
    const auto may_cover = [&](u32 b) {
        const Body& body = bodies.all[b];
        const Vec3 own_point = unrotate(body.orientation, lever_to(body, point));
        return distance_to_lattice(body.shape, own_point) < cover_reach(sph) &&
               length(own_point) - body.shape.radius <= sph.support;
    };
    for_each_body_at(bodies.wetting, bodies.state->bodies, point, may_cover, [&](u32 b) {
        const Body& body = bodies.all[b];
        const Vec3 lever = lever_to(body, point);
        const Face face = body_face(bodies, body, lever);
        if (face.distance >= cover_reach(sph)) return;
        if (may_be_occluded && face.distance > 0 &&
            is_occluded(walls, point, point - face.normal * face.distance))
            return;
        const f32 weight = kernel_shape(positive_part(face.distance) / sph.support);
        sample(b, lever, weight);
        drag += (body.drag * (-weight / particle_volume(settings) / DRAG_UNIT)).as<i64>();
        const f32 solid = solidity(settings, body);
        const auto add = [&](Face found, f32 share) {
            const HalfSpace all =
                half_space(sph.spacing, sph.support, sph.gradient_scale, found.distance);
            near.add({b, found, lever, scaled(all, share), 1, {}, 0, {}, 0});
        };
        add(face, solid);
        if (body.shape.is_convex) return;
        // In a corner or a slot, a second face of the same body is the nearest from a little
        // further out.
        const Vec3 step = face.normal * (SECOND_LOOK * sph.spacing);
        const Face other = body_face(bodies, body, lever + step);
        const f32 distinct = ramp(dot(face.normal, other.normal), 0.8f, 0.3f);
        if (distinct > 0)
            add({max(other.distance - dot(other.normal, step), face.distance), other.normal},
                solid * distinct);
    });
    // Thin bodies side by side are not that many half-spaces.
    f32 covered = 0;
    for (u32 k = 0; k < near.count; k++) covered += near.faces[k].covered.share;
    for (u32 k = 0; k < near.count && covered > MAX_COVER; k++) {
        HalfSpace& own = near.faces[k].covered;
        own = scaled(own, MAX_COVER / covered);
    }
    near.drag = drag.as<f32>() * DRAG_UNIT;
}

// Extrapolated from the middle of the last step to its end, as a particle's is.
INLINE Vec3 present_velocity(const Body& body, Vec3 lever) {
    return body.velocity + body.delta_v * 0.5f +
           cross(body.angular_velocity + body.delta_omega * 0.5f, lever);
}

INLINE Vec3 drift_velocity(const Body& body, Vec3 lever) {
    return body.velocity + cross(body.angular_velocity, lever);
}

// Sets how each face bears, and returns the push out of the gaps between it and the others.
INLINE Vec3 meet_gaps(const Settings& settings, const Bodies& bodies, const Boundary& walls,
                      const Neighbour<f32>& self, NearBodies& near) {
    Vec3 push{};
    for (u32 k = 0; k < near.count; k++) {
        BodyFace& own = near.faces[k];
        for (u32 other = 0; other < near.count; other++) {
            const Face facing = other == k ? walls.nearest : near.faces[other].face;
            const f32 opposed = ramp(-dot(own.face.normal, facing.normal), 0.3f, 0.7f);
            const f32 gap = (own.face.distance + facing.distance) / settings.spacing;
            const f32 draining = opposed * ramp(gap, MAX_GAP, JAMMED_GAP);
            if (draining == 0) continue;
            if (1 - draining < own.bearing) {
                const BodyFace& theirs = near.faces[other];
                const Vec3 moving = drift_velocity(bodies.all[own.body], own.lever);
                const Vec3 shared =
                    other == k
                        ? walls.nearest_velocity
                        : (moving + drift_velocity(bodies.all[theirs.body], theirs.lever)) / 2;
                own.bearing = 1 - draining;
                // A body that slides along the other face sweeps the liquid before it, and closes
                // no gap.
                const Vec3 closing = facing.normal * dot(moving - shared, facing.normal);
                own.ignored = own.face.normal * (dot(closing, own.face.normal) * draining);
            }
            // Out of a wedge, or else away from the body's centre.
            const Vec3 along = own.lever - facing.normal * dot(own.lever, facing.normal);
            const Vec3 way = normalize(own.face.normal + facing.normal + normalize(along) * 0.2f);
            // It overcomes the pressure outside, but only until the particle is on its way.
            const f32 layer = length(settings.gravity) * settings.spacing,
                      pressure = positive_part(max(
                          self.pressure, linear_pressure(bodies, bodies.all[own.body], own.lever)));
            const f32 speed =
                dot(self.velocity - drift_velocity(bodies.all[own.body], own.lever), way);
            const f32 lag = clamp(
                1 - speed / (DRAINING_SPEED * sqrtf(layer + pressure / 16 + 1e-12f)), 0.0f, 1.0f);
            push += way * (opposed * ramp(gap, JAMMED_GAP, EMPTY_GAP) * lag * 4 *
                           own.covered.share * (layer + 2 * pressure) / settings.spacing);
        }
    }
    return push;
}

// A face's part of `Cover::lift`.
INLINE Vec3 body_lift(const BodyFace& own, Vec3 gravity) {
    return own.face.normal *
           (-dot(gravity, own.face.normal) * (own.covered.moment - own.covered.share) / own.open());
}

// Gives the bodies the opposite of their forces on a particle.
INLINE void load_bodies(const Settings& settings, const NearBodies& near, Bodies& bodies) {
    for (u32 k = 0; k < near.count; k++) {
        const BodyFace& own = near.faces[k];
        Load& load = bodies.loads[own.body];
        add_load(bodies.all[own.body], load, own.lever, own.force * -particle_volume(settings));
        atomic_add_fixed(load.film, own.film, 1);
        atomic_add_fixed(load.film_spread, own.film * square(own.face.distance / settings.spacing),
                         1);
    }
}

// Adds a particle to the means of the liquid round a body.
INLINE void sample_liquid(const Settings& settings, const Neighbour<f32>& self, u32 b, Vec3 lever,
                          f32 weight, Bodies& bodies) {
    Load& load = bodies.loads[b];
    const f32 head = positive_part(self.pressure) - dot(bodies.state->buoyant_gravity, lever);
    const Vec3 slip = self.velocity - drift_velocity(bodies.all[b], lever);
    atomic_add_fixed(load.slip, weight * dot(slip, slip), square(VELOCITY_UNIT));
    atomic_add_fixed(load.weight, weight, 1);
    atomic_add_fixed(load.head, weight * head, HEAD_UNIT);
    if (solidity(settings, bodies.all[b]) < 1)
        atomic_add_fixed(load.velocity, self.velocity * weight, VELOCITY_UNIT);
}

// Neither a particle nor a body moves further than the skin between rebuilds.
STAGE(WholeCrew) index_bodies(u32, const Sph& sph, Bodies& bodies) {
    with_crew(bodies, [&](const Crew& crew) {
        fill_grid(crew, bodies.wetting, bodies.state->bodies, [&](u32 b) {
            const Body& body = bodies.all[b];
            const f32 reach = body.shape.radius + sph.support + 2 * sph.skin;
            return extend(body.centre.as<f32>(), is_present(body) ? reach : 0);
        });
    });
}
