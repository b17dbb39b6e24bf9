// Moves the particles, and keeps them out of solids however thin.
//
// The solids have already moved. For each one nearby, a particle starts from where it would be had
// it ridden with that solid, which is outside it. From there it makes for its goal in strides that
// are too short to cross a surface, and slides along any that it meets.
#pragma once

#include "liquid/projection/solids.cuh"

// The nearest that a particle's centre comes to a solid, in cells.
constexpr f32 PARTICLE_GAP = 0.1f;
constexpr u32 MAX_STRIDES = 48;
// A particle meets no more bodies than this in a step.
constexpr u32 MAX_BODIES_MET = 4;

struct Placement {
    Vec3 position;
    Quat rotation;
};

INLINE Vec3 carried(Vec3 point, Placement from, Placement to) {
    return to.position + rotate(to.rotation, unrotate(from.rotation, point - from.position));
}

// A particle on its way through a step.
struct Journey {
    Vec3 start, goal, velocity;
    // The grid looks after the velocity of one that is in the liquid.
    bool is_in_air;
    f32 gap;

    // `face_at` and `velocity_at` give a solid where it is now. Returns whether the particle met
    // it.
    template <class FaceAt, class VelocityAt>
    INLINE bool pass(Vec3 here, FaceAt face_at, VelocityAt velocity_at) {
        bool has_met = false;
        for (u32 n = 0; n < MAX_STRIDES; n++) {
            const Face face = face_at(here);
            const f32 rest = length(goal - here), reach = max(face.distance, 0.75f * gap);
            const Vec3 stride = (goal - here) * (rest > reach ? reach / rest : 1);
            const f32 intrusion = gap - face.distance - dot(stride, face.normal);
            here += stride;
            if (intrusion > 0.01f * gap) {
                has_met = true;
                here += face.normal * intrusion;
                goal += face.normal * intrusion;
                if (is_in_air)
                    velocity +=
                        face.normal * positive_part(dot(velocity_at(here) - velocity, face.normal));
            } else if (rest <= reach) {
                break;
            }
        }
        goal = here;
        return has_met;
    }
};

// The first few resolved bodies near a point, in order of index.
struct BodiesNear {
    u32 indices[MAX_BODIES_MET] = {NONE, NONE, NONE, NONE};

    INLINE BodiesNear(const Settings& settings, const Bodies& bodies, const Projection& grid,
                      const Journey& journey) {
        for_each_body_at(bodies.wetting, bodies.state->bodies, journey.start, [&](u32 b) {
            const Body& body = bodies.all[b];
            const f32 travel = length(journey.goal - journey.start) +
                               length((body.centre - grid.bodies[b].centre).as<f32>());
            if (!is_resolved(settings, body) ||
                length(lever_to(body, journey.goal)) > body.shape.radius + travel + journey.gap)
                return;
            UNROLLED for (u32 n = 0; n < MAX_BODIES_MET; n++) {
                const u32 later = max(indices[n], b);
                indices[n] = min(indices[n], b);
                b = later;
            }
        });
    }
};

// The container comes last, so that it holds whatever squeezes a particle.
INLINE u32 pass_solids(const Walls& walls, const Bodies& bodies, const Projection& grid,
                       const BodiesNear& near, Journey& journey) {
    u32 met = 0;
    for (u32 n = 0; n < MAX_BODIES_MET && near.indices[n] != NONE; n++) {
        const Body& body = bodies.all[near.indices[n]];
        const CoupledBody& before = grid.bodies[near.indices[n]];
        const Vec3 ridden = carried(journey.start, {before.centre.as<f32>(), before.orientation},
                                    {body.centre.as<f32>(), body.orientation});
        met += journey.pass(
            ridden, [&](Vec3 point) { return body_face(bodies, body, lever_to(body, point)); },
            [&](Vec3 point) { return velocity_at(body, point); });
    }
    const NearbyWalls nearby(walls, journey.start,
                             length(journey.goal - journey.start) + grid.cell);
    for (u32 n = nearby.count; n-- > 0;) {
        const u32 w = nearby[n];
        const Wall &wall = walls.all[w], &before = grid.walls[w];
        // Nothing can cross a convex container's wall and be inside it again.
        const Vec3 ridden = w < walls.first_occluder
                                ? journey.goal
                                : carried(journey.start, {before.position, before.rotation},
                                          {wall.position, wall.rotation});
        if (!may_be_within(walls, w, ridden, length(journey.goal - ridden) + journey.gap)) continue;
        met += journey.pass(
            ridden, [&](Vec3 point) { return wall_face(walls, wall, point); },
            [&](Vec3 point) { return wall_velocity(wall, point); });
    }
    return met;
}

INLINE void avoid_solids(const Settings& settings, const Walls& walls, const Bodies& bodies,
                         const Projection& grid, Journey& journey) {
    const BodiesNear near(settings, bodies, grid, journey);
    // One solid may have turned it towards another.
    const u32 passes = walls.count > 1 || near.indices[0] != NONE ? 2 : 1;
    for (u32 n = 0; n < passes && pass_solids(walls, bodies, grid, near, journey) > 0; n++) {
    }
}

STAGE(Light<EachParticle>) advect_particles(u32 i, const Settings& settings, const Clock& clock,
                                            const Walls& walls, const Bodies& bodies,
                                            Particles& particles, Projection& grid) {
    const Vec4 displacement = grid.displacements[i];
    const Vec3 start = position_of(particles, i);
    Journey journey = {start, start + displacement.xyz(), velocity_of(particles, i),
                       displacement.w < 0, PARTICLE_GAP * grid.cell};
    const f32 solid_travel = max(walls.max_speed, bodies.state->max_speed) * clock.time_step;
    if (fabsf(displacement.w) < length(displacement.xyz()) + 1.5f * solid_travel + journey.gap) {
        avoid_solids(settings, walls, bodies, grid, journey);
        particles.velocity[i] = extend(journey.velocity, particles.velocity[i].w);
    }
    particles.position[i] = extend(journey.goal, pressure_of(particles, i));
    atomic_max(grid.state->max_speed, length(journey.velocity));
}
