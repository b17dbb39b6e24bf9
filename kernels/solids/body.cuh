// The small questions that stages ask of a rigid body.
#pragma once

#include "core/particles.cuh"
#include "layout/solids.h"

struct EachBody : Domain<Bodies> {
    INLINE static u32 count(const Bodies& bodies) { return bodies.state->bodies; }
    INLINE static u32 capacity(const Bodies& bodies) { return bodies.all.size(); }
};

struct EachElement : Heavy<Domain<Bodies>> {
    INLINE static u32 count(const Bodies& bodies) { return bodies.state->elements; }
    INLINE static u32 capacity(const Bodies& bodies) { return bodies.elements.size(); }
};

struct EachElementTeam : EachElement {
    INLINE static u32 team_size(const Bodies&) { return 32; }
};

struct EachFeeler : Domain<Bodies> {
    INLINE static u32 count(const Bodies& bodies) { return bodies.state->feelers; }
    INLINE static u32 capacity(const Bodies& bodies) { return bodies.feelers.size(); }
};

// The gaps between solids in which a liquid particle is just free, is jammed, and does not fit, in
// spacings. Effects fade in from the one to the next.
constexpr f32 MAX_GAP = 1.4f, JAMMED_GAP = 0.9f, EMPTY_GAP = 0.6f;

INLINE bool is_present(const Body& body) { return body.shape.particles > 0; }

INLINE f32 volume_of(const Body& body) { return body.mass / body.density; }

INLINE f32 finest_cell(const Body& body) {
    return min(min(body.shape.cell.x, body.shape.cell.y), body.shape.cell.z);
}

INLINE Vec3 lever_to(const Body& body, Vec3 point) {
    return (point.as<f64>() - body.centre).as<f32>();
}

INLINE Vec3 point_at(const Body& body, Vec3 lever) {
    return (body.centre + lever.as<f64>()).as<f32>();
}

INLINE Vec3 velocity_at(const Body& body, Vec3 point) {
    return body.velocity + cross(body.angular_velocity, lever_to(body, point));
}

// Of its fastest point.
INLINE f32 surface_speed(const Body& body) {
    return length(body.velocity) + length(body.angular_velocity) * body.shape.radius;
}

// A load is summed in units of this pressure over the solvent's density, on the square of the
// body's size.
constexpr f32 LOAD_UNIT = 1e-3f;

// `force` is over the solvent's density.
INLINE void add_load(const Body& body, Load& load, Vec3 lever, Vec3 force, Vec3 couple = {}) {
    const f32 unit = LOAD_UNIT * square(body.shape.size);
    atomic_add_fixed(load.force, force, unit);
    atomic_add_fixed(load.torque, cross(lever, force) + couple, unit * body.shape.size);
}
