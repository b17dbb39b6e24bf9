// The small questions that stages ask of a rigid body.
#pragma once

#include "core/particles.cuh"
#include "layout/solids.h"

struct EachBody : Domain<Bodies> {
    INLINE static u32 count(const Bodies& bodies) { return bodies.counts->bodies; }
    INLINE static u32 capacity(const Bodies& bodies) { return bodies.all.size(); }
};

struct EachSolid : Domain<Bodies> {
    INLINE static u32 count(const Bodies& bodies) { return bodies.solids.size(); }
    INLINE static u32 capacity(const Bodies& bodies) { return count(bodies); }
};

INLINE Vec3 lever_to(const Body& body, Vec3 point) {
    return (point.as<f64>() - body.centre).as<f32>();
}

INLINE Vec3 velocity_at(const Body& body, Vec3 point) {
    return body.velocity + cross(body.angular_velocity, lever_to(body, point));
}
