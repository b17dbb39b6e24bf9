// Moves the grains. With w their slip past the liquid's velocity u, and half of the displaced
// liquid as added mass,
//
//     (ρ_grain + ρ/2)·dw/dt = (ρ_grain - ρ)·(g - du/dt) - drag(w/h)/volume,   h = (1 - φ)^n
//
// That is solved exactly over a step, for a drag that is linear in w, so the finest grains are
// stable. h is Richardson and Zaki's (1954) hindrance by other grains, with Rowe's (1987) n.
//
// A grain on a solid or on a bed lies deep in a boundary layer that the grid does not resolve. It
// feels the speed that the law of the wall gives at its own height, and Coulomb's friction, which
// together come near Shields's threshold. Where the flow outside that layer leaves the surface, it
// lifts grains.
#pragma once

#include "liquid/projection/collisions.cuh"
#include "liquid/projection/grains.cuh"
#include "liquid/projection/to_particles.cuh"
#include "materials/sphere_laws.cuh"
#include "sources/drains.cuh"

// A grain rests on others where those just under it are packed so closely, if a few of them rest
// too. So rest spreads up from the floor, and a packed cloud still falls.
constexpr f32 BEARING_PACKING = 0.5f, GROUNDING_PACKING = 0.01f;
// It is buried where the resting grains a cell over it are packed so closely.
constexpr f32 BURYING_PACKING = 0.3f;
// The boundary layer is this many cells deep, and the flow outside it is read this many out.
constexpr f32 LAYER_DEPTH = 0.5f, OUTER_DISTANCE = 1;
// The speed at a grain in a rough bed, over the friction velocity.
constexpr f32 ROUGH_BED_SPEED = 4;
// A surface bears a grain's weight if it faces up by this cosine.
constexpr f32 MIN_BEARING_SLOPE = 0.3f;
// Grains drift with the particles' shift up to this packing. Beyond it, the shift is making room
// for them.
constexpr f32 DILUTE_PACKING = 0.05f;

// A bed whose drag would stop the flow this many times in a step is as good as solid.
constexpr f32 MAX_STIFFNESS = 1000;

// A grain's centre keeps this far from solids.
INLINE f32 grain_gap(const Projection& grid, f32 diameter) {
    return clamp(diameter / 2, PARTICLE_GAP * grid.cell, LAYER_DEPTH * grid.cell);
}

// The other grains round a parcel.
struct Crowd {
    f32 packing = 0;
    // Just under it: of all, and of those that rest.
    f32 bearing = 0, grounding = 0;

    INLINE Crowd(const CellStencil& stencil, f32 own_volume, bool is_resting) {
        const Projection& grid = stencil.grid;
        const CornerWeights here(stencil.t, stencil.corners);
        const CornerWeights below(clamp_each(stencil.t - grid.up / 2, 0, 1), stencil.corners);
        UNROLLED for (u32 n = 0; n < 8; n++) {
            const CellGrains& cell =
                grid.grains[offset_cell(grid, stencil.lowest, corner_offset(n))];
            const f32 own = here.of[n] * own_volume;
            packing += here.of[n] * positive_part(cell.packing - own);
            bearing += below.of[n] * positive_part(cell.packing - own);
            grounding += below.of[n] * positive_part(cell.resting_packing - (is_resting ? own : 0));
        }
    }
};

// The solid or the bed that a grain is on or near.
struct Ground {
    bool is_near = false, is_touched = false, is_buried = false;
    Vec3 normal{}, velocity{};
    // Of the liquid outside the boundary layer, from the ground's.
    Vec3 outer_slip{};

    INLINE Ground(const Solids& solids, const CellStencil& stencil, const Crowd& crowd, Vec3 point,
                  f32 gap) {
        const Projection& grid = solids.grid;
        const IVec3 nearest = round_down(stencil.t * 2);
        const Site& site = grid.sites[offset_cell(grid, stencil.lowest, nearest)];
        SolidFace found = {{FAR, {}}, WALL_BIT, FAR};
        if (site.distance - length(stencil.t - nearest.as<f32>()) < 2 * LAYER_DEPTH)
            found = solids.near(site).nearest(point, 1);
        const bool is_on_solid = found.face.distance * grid.cell < 1.25f * gap;
        const bool is_on_bed =
            crowd.bearing >= BEARING_PACKING && crowd.grounding > GROUNDING_PACKING;
        is_touched = is_on_solid || is_on_bed;
        is_near = is_touched || found.face.distance < LAYER_DEPTH;
        if (!is_near) return;
        const bool is_solid =
            !is_on_bed || (is_on_solid && dot(found.face.normal, grid.up) > MIN_BEARING_SLOPE);
        normal = is_solid ? found.face.normal : grid.up;
        velocity = solids.velocity(is_solid ? found.solid : WALL_BIT, point);

        const f32 height = is_solid ? positive_part(found.face.distance) : 0;
        const CellStencil outside =
            stencil_at(solids, point + normal * ((OUTER_DISTANCE - height) * grid.cell));
        if (outside.lowest < TILE_CELLS) return;
        f32 cover = 0;
        outside.for_each_cell(
            [&](u32 cell, f32 weight) { cover += weight * grid.grains[cell].resting_packing; });
        is_buried = is_on_bed && cover > BURYING_PACKING;
        outer_slip =
            known_motion(grid, outside.lowest, outside.corners, outside.t, velocity).velocity -
            velocity;
    }

    // The velocity that a grain feels, where the grid has `resolved`.
    INLINE Vec3 stream(Vec3 resolved, f32 viscosity, f32 diameter, f32 cell) const {
        if (!is_near || is_buried) return resolved;
        const f32 away = max(dot(resolved - velocity, normal), dot(outer_slip, normal));
        if (!is_touched) return resolved + normal * (away - dot(resolved - velocity, normal));
        const Vec3 along = outer_slip - normal * dot(outer_slip, normal);
        const f32 speed = length(along), distance = OUTER_DISTANCE * cell;
        const f32 friction_speed =
            sqrtf(wall_viscosity(viscosity, speed, distance) * speed / distance);
        const f32 felt =
            friction_speed * min(friction_speed * diameter / 2 / viscosity, ROUGH_BED_SPEED);
        return velocity + along * min(felt / max(speed, 1e-12f), 1.0f) + normal * away;
    }
};

// A grain's slip through one step.
struct Slip {
    Vec3 after, travel;
    // The rate at which drag slows it, and the share of its slip that is lost so.
    f32 rate, loss;

    // `ratio` is the liquid's density over the grain's inertial one, and `pull` what gravity and
    // the liquid's acceleration would add to the slip in each second.
    INLINE Slip(Vec3 before, Vec3 pull, f32 ratio, f32 viscosity, f32 diameter, f32 packing,
                f32 dt) {
        f32 speed = length(before);
        for (u32 round = 0; round < 3; round++) {
            const f32 regime = powf(speed * diameter / viscosity + 1e-9f, 0.75f);
            const f32 exponent = (4.7f + 0.41f * regime) / (1 + 0.175f * regime);
            const f32 hindrance = powf(1 - min(packing, PACKING), exponent);
            rate = ratio * 18 * viscosity / square(diameter) / hindrance *
                   drag_factor(speed / hindrance * diameter / viscosity);
            const f32 x = rate * dt;
            loss = -expm1f(-x);
            const f32 first = dt * (x < 0.01f ? 1 - x / 2 : loss / x);
            const f32 second = x < 0.01f ? square(dt) / 2 * (1 - x / 3) : (dt - first) / rate;
            after = before * (1 - loss) + pull * first;
            travel = before * first + pull * second;
            speed = (speed + length(travel) / dt) / 2;
        }
    }
};

STAGE(EachParcel) accelerate_parcels(u32 n, const Settings& settings, const Solution& solution,
                                     const Clock& clock, const Walls& walls, const Bodies& bodies,
                                     const Projection& grid, Powders& powders) {
    Parcel& parcel = powders.parcels[n];
    if (!is_present(parcel)) return;
    const Powder& powder = powders.all[parcel.powder];
    const CellStencil stencil = stencil_of(grid, parcel);
    const f32 diameter = grain_diameter(powder, parcel), volume = volume_of(powder, parcel);
    const f32 dt = clock.time_step, wetness = parcel.wetness;
    const Crowd crowd(stencil, volume / cell_volume(grid), parcel.phase == PARCEL_RESTING);
    const Ground ground({settings, walls, bodies, grid}, stencil, crowd, parcel.position,
                        grain_gap(grid, diameter));

    // Densities are over the solvent's.
    f32 density = 1, viscosity = solution.solvent_viscosity;
    Vec3 stream{}, drift{};
    if (wetness > 0 && stencil.corners != 0) {
        density = viscosity = 0;
        stencil.for_each_cell([&](u32 cell, f32 weight) {
            density += weight * relative_density(solution, CellMixture{solution, grid, cell});
            viscosity += weight * grid.medium[cell].viscosity;
        });
        const CentreValues centres(settings, grid, stencil.lowest, stencil.corners, stencil.t, 0,
                                   0);
        GridMotion liquid{};
        liquid.read<true>(walls, grid, stencil.lowest, stencil.corners, stencil.t, centres,
                          parcel.stream);
        stream = ground.stream(liquid.velocity, viscosity / density, diameter, grid.cell);
        if (!ground.is_touched)
            drift = turn_of(grid, liquid.velocity, liquid.gradients, dt) * dt +
                    liquid.shift * (grid.cell * ramp(crowd.packing, DILUTE_PACKING, 0));
    }
    const f32 own = powder.density / solution.solvent_density, buoying = density * wetness;
    const f32 inertia = own + buoying / 2;
    const Vec3 before = parcel.velocity - parcel.stream;
    const Vec3 pull =
        (settings.gravity - (stream - parcel.stream) / dt) * ((own - buoying) / inertia);
    const Slip slip(before, pull, buoying / inertia, viscosity / density, diameter, crowd.packing,
                    dt);

    parcel.stream = stream;
    parcel.velocity = stream + slip.after;
    parcel.travel = stream * dt + slip.travel + drift * slip.loss;
    parcel.phase = PARCEL_FREE;
    parcel.excess_density = (own - density) * wetness;
    parcel.reaction = (before - slip.after) * (wetness * own * volume / dt);
    parcel.resistance = 0;
    const f32 pressing = dot(ground.velocity - parcel.velocity, ground.normal);
    if (ground.is_buried || (ground.is_touched && pressing > 0)) {
        const Vec3 sliding = parcel.velocity - ground.velocity + ground.normal * pressing;
        const f32 kept =
            positive_part(1 - powder.friction * pressing / max(length(sliding), 1e-12f));
        parcel.velocity = ground.velocity + sliding * (ground.is_buried ? 0 : kept);
        parcel.travel = parcel.velocity * dt;
        if (dot(ground.normal, grid.up) > MIN_BEARING_SLOPE) parcel.phase = PARCEL_RESTING;
        parcel.resistance =
            ground.is_buried ? min(slip.rate, MAX_STIFFNESS / dt) * inertia * volume : 0;
        parcel.reaction = (parcel.velocity - stream) * parcel.resistance;
    }
    // Grains that are packed too closely jostle until they are not.
    const f32 excess = min(crowd.packing - PACKING, 0.5f);
    if (excess > 0) parcel.travel += Dice(n, clock.steps).offset() * (excess * grid.cell);
}

// The solids have moved.
STAGE(EachParcel) advect_parcels(u32 n, const Settings& settings, const Walls& walls,
                                 const Bodies& bodies, const Sources& sources, Powders& powders,
                                 Projection& grid, Fault& fault) {
    Parcel& parcel = powders.parcels[n];
    if (!is_present(parcel)) return;
    const f32 gap = grain_gap(grid, grain_diameter(powders.all[parcel.powder], parcel));
    Journey journey = {parcel.position, parcel.position + parcel.travel, parcel.velocity, true,
                       gap};
    avoid_solids(settings, walls, bodies, grid, journey);
    parcel.position = journey.goal;
    parcel.velocity = journey.velocity;
    if (!(length(parcel.velocity) < MAX_SPEED))
        report_fault(fault, FAULT_NOT_FINITE, journey.start);
    atomic_max(grid.state->max_speed, length(parcel.velocity));
    if (!is_in_drain(walls, sources, parcel.position)) return;
    atomic_add(powders.states[parcel.powder].washed_out, parcel.amount);
    parcel.amount = 0;
    parcel.phase = PARCEL_GONE;
}
