// The liquid's load on each wall. Each measurement stands for an interval Δt. With F and T the
// force and torque on a wall that moves at V and turns at ω:
//
//     impulse += F·Δt,   angular impulse += T·Δt,   work -= (F·V + T·ω)·Δt
#pragma once

#include "core/fixed_point.cuh"
#include "layout/geometry.h"

// `force` is over the mass of a particle of solvent.
INLINE void add_wall_load(Walls& walls, u32 w, Vec3 point, Vec3 force, Vec3 couple = {}) {
    if (walls.loads.size() == 0) return;
    const Vec3 torque = cross(point - walls.all[w].position, force) + couple;
    atomic_add_fixed(walls.loads[w].force, force, walls.force_unit);
    atomic_add_fixed(walls.loads[w].torque, torque, walls.torque_unit);
}

// This follows each measurement, before the clock and the wall move on.
INLINE void integrate_wall_load(Walls& walls, u32 w, f64 interval) {
    if (walls.loads.size() == 0) return;
    const Wall& wall = walls.all[w];
    WallLoad& load = walls.loads[w];
    const Vec3 force = from_fixed(load.force, walls.force_unit);
    const Vec3 torque = from_fixed(load.torque, walls.torque_unit);
    load.impulse += force.as<f64>() * interval;
    load.angular_impulse += torque.as<f64>() * interval;
    load.work -= (dot(force, wall.velocity) + dot(torque, wall.angular_velocity)) * interval;
    load.duration += interval;
    load.force = {};
    load.torque = {};
}
