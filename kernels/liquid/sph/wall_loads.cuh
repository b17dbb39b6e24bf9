// The reaction to what walls do to the liquid.
//
// Whatever changes a particle's momentum, and is not gravity, a body or a force whose opposite acts
// on a neighbour, comes from the walls:
//
//     f = ρ/ρ₀·(Δv/Δt - g) - Σ mutual pair forces - the bodies' forces
//
// That takes in their pressure, friction and constraint, the division by the open share Φ, the
// neighbours that they occlude, and the `Relief` of a pool, which is pressure that the walls bear.
// So the loads balance the liquid's momentum exactly. Where a particle meets several walls, each
// takes its own pressure and friction, and they share the rest by how near they are. The
// load on one that is hidden behind another, as a floor is under a thin glass, goes to the nearest.
#pragma once

#include "geometry/loads.cuh"
#include "liquid/sph/leapfrog.cuh"
#include "liquid/sph/pair_loop_cpu.cuh"
#include "liquid/sph/pair_loop_cuda.cuh"

// Loads are measured in one step of this many.
constexpr u32 STEPS_BETWEEN_WALL_LOADS = 16;

INLINE bool are_wall_loads_due(const Clock& clock) {
    return clock.steps % STEPS_BETWEEN_WALL_LOADS == 0;
}

// The pair forces with no relief and no occluded neighbours.
struct MutualForces {
    template <class Real>
    INLINE static void add(const Sph& sph, const Subject<Real>& i, const Neighbour<Real>& j,
                           Real occluded, PairSums<Real>& sums) {
        const Pair<Real> pair(sph, i, j);
        const Real relief =
            positive_part(i.pressure) - i.relieved_pressure - i.relief_share * pair.g_dot_r;
        const Real force = liquid_force_term<Real>(i, j, pair) + relief;
        sums.force += pair.offset * (pair.gradient * (1 - occluded) * force);
    }
};

// Shares out the reaction to the force `from_walls`, on a particle that ends its step at
// `velocity`.
INLINE void share_wall_load(const Sph& sph, Walls& walls, u32 flags, u32 nearest,
                            const Neighbour<f32>& self, Vec3 velocity, f32 density, f32 viscosity,
                            Vec3 from_walls) {
    const bool has_choice = flags & NEAR_OBSTACLE;
    const Boundary all =
        has_choice ? meet_boundary(sph, walls, flags, self, {}, 0, {}) : Boundary{};
    if (all.friction == 0) {
        add_wall_load(walls, nearest, self.position, -from_walls);
        return;
    }
    const f32 pressure = 2 * positive_part(self.pressure) * all.open;
    const f32 slip = length(self.velocity - all.nearest_velocity);
    const f32 drag = 2 * density * wall_viscosity(viscosity / density, slip, sph.spacing / 2);
    const Vec3 rest =
        from_walls - all.slope * pressure - (all.dragged_to - velocity * all.friction) * drag;
    const NearbyWalls near(walls, self.position, sph.support);
    for (u32 n = flags & NEAR_CONTAINER ? 0 : 1; n < near.count; n++) {
        const u32 w = near[n];
        const Wall& wall = walls.all[w];
        if (!may_be_within(walls, w, self.position, sph.support)) continue;
        const Cover cover =
            evaluate_shape(walls, wall, self.position, CoverEvaluator{sph, walls, {}});
        if (cover.friction == 0) continue;
        const Vec3 pushing = rotate(wall.rotation, cover.slope) * pressure;
        const Vec3 dragging =
            (wall_velocity(wall, self.position) - velocity) * (cover.friction * drag);
        const Vec3 shared = rest * (cover.friction / all.friction);
        const Vec3 to_wall = rotate(wall.rotation, cover.nearest.normal) *
                             -(cover.nearest.distance - 2 * walls.min_trace_step);
        const bool is_wall_occluded =
            w != nearest && is_occluded(walls, self.position, self.position + to_wall);
        add_wall_load(walls, is_wall_occluded ? nearest : w, self.position,
                      -(pushing + dragging + shared));
    }
}

// Finds the walls' loads by trying the step that `move_particles` is about to take.
STAGE(EachParticle) load_walls(u32 i, const Settings& settings, const Solution& solution,
                               const Clock& clock, const Sources& sources,
                               const Particles& particles, const Sph& sph, const Bodies& bodies,
                               Walls& walls) {
    if (!are_wall_loads_due(clock)) return;
    const ParticleState before = {load_neighbour(particles, i), load_half_step(sph, i)};
    const Neighbour<f32>& self = before.now;
    const u32 flags = sph.references[i].flags;
    const bool is_relieved = relief_of(sph, self).pressure > 0;
    if (!(is_relieved || flags & (NEAR_CONTAINER | NEAR_OBSTACLE))) return;
    const Nearest nearest = nearest_wall(walls, self.position);
    if (!is_relieved && !(flags & OCCLUDED) && nearest.distance >= sph.support) return;
    for (u32 e = 0; e < sources.emitters.size(); e++) {
        if (is_in_nozzle(sources, e, clock.time, self.position)) return;
    }

    Vec3 mutual = sph.rates[i].force;
    if (is_relieved || flags & OCCLUDED) {
        mutual = sum_rows<MutualForces>(sph, walls, particles, i, Team{}, flags & OCCLUDED).force *
                 sph.gradient_scale;
    }
    const ParticleMixture solute = {particles, i};
    const f32 density = relative_density(solution, solute);
    NearBodies near;
    if (flags & NEAR_BODY)
        find_bodies(settings, sph, walls, bodies, flags, self.position, near,
                    [](u32, Vec3, f32) {});
    const Vec3 velocity = step_liquid(settings, solution, clock, sph, walls, bodies, before,
                                      sph.rates[i], solute, flags, near)
                              .half_step.velocity;
    const Vec3 acceleration = (velocity - before.half_step.velocity) / kick_interval(clock);
    share_wall_load(sph, walls, flags, nearest.wall, self, velocity, density,
                    physical_viscosity(solution, solute),
                    (acceleration - settings.gravity) * density - mutual - near.force);
}
