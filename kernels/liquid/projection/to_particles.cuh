// The grid gives the particles their new velocity, pressure and solute, and says how far they move:
//
//     x += Δt·(u + (1 - β)/(1 + β)·Δt/2·u·∇u) + shift
//
// Each transfer smooths the flow, so the more steps the more loss. A particle in the liquid
// therefore keeps its difference from the grid (Fei et al. 2021), and that fades at the flow's own
// rates, whatever the step.
#pragma once

#include "liquid/projection/results.cuh"
#include "sources/emitters.cuh"

// Detail that the grid cannot hold fades at these multiples of the rate of strain, of ν/Δx², and of
// √(g/Δx), at which waves of that size would leave it.
constexpr f32 DETAIL_BY_STRAIN = 4, DETAIL_BY_VISCOSITY = 24, DETAIL_BY_GRAVITY = 0.3f;
// A particle counts as being in the air unless cells of liquid have over this share of its weight.
// No pressure then keeps it from falling onto a solid, so the solid itself must stop it.
constexpr f32 MIN_WETNESS = 0.5f;

// The faces round a particle, for one component.
struct FaceValues {
    f32 change[8], velocity[8], shift[8];
    // A bit for each that is open and on the particle's side of any wall.
    u32 known = 0;

    INLINE FaceValues(const Projection& grid, u32 home, u32 corners, const FaceStencil& stencil) {
        UNROLLED for (u32 n = 0; n < 8; n++) {
            const FaceResult face =
                grid.results[offset_cell(grid, home, stencil.holder(n))].faces[stencil.axis];
            change[n] = face.change;
            velocity[n] = face.velocity;
            shift[n] = face.shift;
            known |= (face.is_open & corners >> stencil.corner(n)) << n;
        }
    }
};

// What the faces give a particle.
struct Motion {
    Vec3 velocity, change, shift;
};

// The means of the faces that a particle knows. With none of its own for a component, it takes
// those of all the cells that it sees, and failing that it falls.
INLINE Motion known_motion(const Projection& grid, u32 home, u32 corners, Vec3 t, Vec3 falling) {
    Motion mean{};
    UNROLLED for (u32 axis = 0; axis < 3; axis++) {
        const FaceStencil stencil(t, axis);
        const FaceValues faces(grid, home, corners, stencil);
        const CornerWeights weights(stencil.t);
        f32 sum = 0, velocity = 0, change = 0, shift = 0;
        UNROLLED for (u32 n = 0; n < 8; n++) {
            const f32 weight = faces.known >> n & 1 ? weights.of[n] + 1e-4f : 0;
            velocity += weight * faces.velocity[n];
            change += weight * faces.change[n];
            shift += weight * faces.shift[n];
            sum += weight;
        }
        for (u32 n = 0; n < 16 && faces.known == 0; n++) {
            const u32 cell = offset_cell(
                grid, home, corner_offset(n / 2) + corner_offset(1 << axis) * i32(n % 2));
            if (!(corners >> n / 2 & 1) || grid.flow[cell].mobility[axis] == 0) continue;
            velocity += grid.results[cell].faces[axis].velocity;
            shift += grid.results[cell].faces[axis].shift;
            sum++;
        }
        mean.velocity[axis] = sum > 0 ? velocity / sum : falling[axis];
        mean.change[axis] = change / max(sum, 1e-9f);
        mean.shift[axis] = shift / max(sum, 1e-9f);
    }
    return mean;
}

// Interpolates between eight corners, and also gives the gradient.
INLINE f32 trilinear(const f32 (&values)[8], Vec3 t, Vec3& gradient) {
    const auto mix = [](f32 low, f32 high, f32 share) { return low + (high - low) * share; };
    f32 along[4], slope[4];
    UNROLLED for (u32 n = 0; n < 4; n++) {
        slope[n] = values[2 * n + 1] - values[2 * n];
        along[n] = values[2 * n] + slope[n] * t.x;
    }
    const f32 low = mix(along[0], along[1], t.y), high = mix(along[2], along[3], t.y);
    gradient = {mix(mix(slope[0], slope[1], t.y), mix(slope[2], slope[3], t.y), t.z),
                mix(along[1] - along[0], along[3] - along[2], t.z), high - low};
    return mix(low, high, t.z);
}

// What a cell adds to the solute of a particle that has this weight in it.
INLINE f32 solute_gain(const SoluteResult& cell, f32 weight, i64 solute, f32 deficit) {
    return f32(volume_share(weight)) * (8 / VOLUME_SCALE) *
           (cell.mixing * (cell.mean - f32(solute)) + cell.uptake * deficit);
}

// What the cells' centres give a particle.
struct CentreValues {
    f32 pressure = 0;
    // The weight of the cells of liquid.
    f32 wetness = 0;
    f32 solute_change = 0, no_slip = 0, clearance = 0;

    INLINE CentreValues(const Settings& settings, const Projection& grid, u32 home, u32 corners,
                        Vec3 t, i64 solute, f32 deficit) {
        const CornerWeights weights(t, corners);
        UNROLLED for (u32 n = 0; n < 8; n++) {
            const CentreResult result =
                grid.results[offset_cell(grid, home, corner_offset(n))].centre;
            const f32 weight = weights.of[n];
            solute_change += solute_gain(result.solute, weight, solute, deficit);
            if (result.pressure == NO_PRESSURE) continue;
            const f32 head = dot(settings.gravity, t - corner_offset(n).as<f32>()) * grid.cell;
            pressure += weight * (result.pressure + head);
            wetness += weight;
        }
        pressure /= max(wetness, 1e-20f);
        const IVec3 nearest = round_down(t * 2);
        clearance =
            grid.sites[offset_cell(grid, home, nearest)].distance - length(t - nearest.as<f32>());
        if (clearance > 1) return;
        UNROLLED for (u32 n = 0; n < 8; n++) no_slip +=
            weights.of[n] * grid.friction[offset_cell(grid, home, corner_offset(n))].no_slip;
    }
};

// As the step began, whether or not the bodies have moved since.
INLINE Vec3 starting_velocity(const Walls& walls, const Projection& grid, u32 solid, Vec3 point) {
    if (solid & WALL_BIT) return wall_velocity(walls.all[solid ^ WALL_BIT], point);
    const CoupledBody& body = grid.bodies[solid];
    return velocity_at(body.start, (point.as<f64>() - body.centre).as<f32>());
}

// Gives the faces that a particle does not know the liquid's velocity along the solid that hides
// them, and the solid's own across it. Liquid that is in the air is free to leave a solid.
INLINE void fill_hidden_faces(const Walls& walls, const Projection& grid, u32 home, u32 corners,
                              Vec3 t, u32 axis, const CentreValues& centres, const Motion& mean,
                              FaceValues& faces) {
    const FaceStencil stencil(t, axis);
    for (u32 hidden = faces.known ^ ALL_CORNERS; hidden; hidden &= hidden - 1) {
        const u32 n = lowest_bit(hidden);
        // The cell that it cannot see, or else the one beyond the closed face.
        IVec3 at = corner_offset(stencil.corner(n));
        if (corners >> stencil.corner(n) & 1) at[axis] += n >> axis & 1 ? 1 : -1;
        const Site& site = grid.sites[offset_cell(grid, home, at)];
        const Vec3 normal = site.normal * (dot(site.normal, t - at.as<f32>()) < 0 ? -1 : 1);
        const Vec3 point =
            face_point(grid, centre_of(grid, home) + stencil.holder(n).as<f32>() * grid.cell, axis);
        const Vec3 slip = mean.velocity - starting_velocity(walls, grid, site.solid, point);
        const auto along = [&](Vec3 a) { return a[axis] - normal[axis] * dot(a, normal); };
        const f32 away = centres.wetness > 0 ? dot(slip, normal) : min(dot(slip, normal), 0.0f);
        const f32 velocity =
            mean.velocity[axis] - normal[axis] * away - along(slip) * centres.no_slip;
        // Indices that are constants keep the values in registers.
        UNROLLED for (u32 k = 0; k < 8; k++) {
            if (k != n) continue;
            faces.velocity[k] = velocity;
            faces.change[k] = along(mean.change) * (1 - centres.no_slip);
            faces.shift[k] = along(mean.shift);
        }
    }
}

// The share of its difference from the grid that a particle keeps through a step.
INLINE f32 detail_kept(const Settings& settings, const Solution& solution, const Projection& grid,
                       const Gradients& gradients, Vec3 detail, f32 time_step) {
    f32 shear = dot(detail, detail);
    for (const Vec3& slope : gradients.of) shear += dot(slope, slope);
    const f32 rate = DETAIL_BY_STRAIN * sqrtf(shear) / grid.cell +
                     DETAIL_BY_VISCOSITY * solution.solvent_viscosity / square(grid.cell) +
                     DETAIL_BY_GRAVITY * sqrtf(length(settings.gravity) / grid.cell);
    return expf(-rate * time_step);
}

// Rounding changes the sum a little. The difference is kept, and handed back in the next steps.
INLINE void diffuse(const Solution& solution, const Projection& grid, u32 s, f32 change,
                    SoluteTally& tally, i64& solute) {
    const i64 refund = clamp(grid.step->refunds[s], -(solute >> 16), solute >> 16);
    const i64 after = clamp(solute + i64(change) + refund, 0ll, solution.substances[s].saturation);
    if (after == solute) return;
    atomic_add(tally.remainder[s], solute - after);
    solute = after;
}

// What the faces give any point.
struct GridMotion : Motion {
    Gradients gradients;

    // Returns false if a face is hidden from a point that was not known to be near a solid. One
    // that knows no face at all gets the velocity `falling`.
    template <bool IS_NEAR_SOLID>
    INLINE bool read(const Walls& walls, const Projection& grid, u32 home, u32 corners, Vec3 t,
                     const CentreValues& centres, Vec3 falling) {
        Motion mean;
        bool has_mean = false;
        UNROLLED for (u32 axis = 0; axis < 3; axis++) {
            const FaceStencil stencil(t, axis);
            FaceValues faces(grid, home, corners, stencil);
            if (faces.known != ALL_CORNERS) {
                if constexpr (!IS_NEAR_SOLID) return false;
                if (!has_mean) mean = known_motion(grid, home, corners, t, falling);
                has_mean = true;
                fill_hidden_faces(walls, grid, home, corners, t, axis, centres, mean, faces);
            }
            Vec3 unused;
            velocity[axis] = trilinear(faces.velocity, stencil.t, gradients.of[axis]);
            change[axis] = trilinear(faces.change, stencil.t, unused);
            shift[axis] = trilinear(faces.shift, stencil.t, unused);
        }
        return true;
    }
};

// What the flow's curving adds to a point's mean velocity over a step.
INLINE Vec3 turn_of(const Projection& grid, Vec3 velocity, const Gradients& gradients, f32 dt) {
    const Vec3 travel = velocity * (dt / grid.cell);
    const Vec3 turn = {dot(gradients.of[0], travel), dot(gradients.of[1], travel),
                       dot(gradients.of[2], travel)};
    return turn * min((1 - REFLECTION) / (1 + REFLECTION) / 2,
                      length(velocity) / max(2 * length(turn), 1e-20f));
}

// Returns false, and does nothing, if a face is hidden from a particle that was not known to be
// near a solid.
template <bool IS_NEAR_SOLID>
INLINE bool gather_particle(u32 i, const Settings& settings, const Solution& solution,
                            const Clock& clock, const Walls& walls, const Sources& sources,
                            Dissolution& dissolution, Particles& particles, Projection& grid,
                            Fault& fault) {
    const Vec3 position = position_of(particles, i), t = fraction_of(among_centres(grid, position));
    const u32 home = grid.homes[i], corners = IS_NEAR_SOLID ? grid.corners[i] : ALL_CORNERS;
    const bool has_solute = solution.substances.size() > 0;
    const i64 solute = has_solute ? solute_of(particles, 0, i) : 0;
    const CentreValues centres(settings, grid, home, corners, t, solute,
                               has_solute ? f32(solution.substances[0].saturation - solute) : 0);
    GridMotion motion{};
    const Vec3 falling = velocity_of(particles, i) + settings.gravity * kick_interval(clock);
    if (!motion.read<IS_NEAR_SOLID>(walls, grid, home, corners, t, centres, falling)) return false;
    Vec3 velocity = motion.velocity;
    Gradients gradients = motion.gradients;
    Vec3 detail{};
    if (centres.wetness > 0) {
        detail = velocity_of(particles, i) + motion.change - velocity;
        detail = detail * detail_kept(settings, solution, grid, gradients, detail, clock.time_step);
    }
    for (u32 e = 0; e < sources.emitters.size(); e++) {
        if (!is_in_nozzle(sources, e, clock.time, position)) continue;
        velocity = jet_velocity(sources.emitters[e]);
        gradients = {};
        detail = {};
    }
    const f32 dt = clock.time_step, speed = length(velocity);
    const Vec3 turn = turn_of(grid, velocity, gradients, dt);
    const f32 clearance = max(centres.clearance, 1e-6f) * grid.cell;
    grid.displacements[i] = extend((velocity + turn) * dt + motion.shift * grid.cell,
                                   centres.wetness > MIN_WETNESS ? clearance : -clearance);
    store_motion(particles, grid, i, velocity + detail, gradients);
    particles.position[i].w = centres.pressure;
    if (has_solute)
        diffuse(solution, grid, 0, centres.solute_change, tally_of(dissolution),
                solute_of(particles, 0, i));
    if (!(speed < MAX_SPEED)) report_fault(fault, FAULT_NOT_FINITE, position);
    return true;
}

// Most particles have a leaner kernel of their own, which lists the others.
STAGE(EachParticle) gather_in_the_open(u32 i, const Settings& settings, const Solution& solution,
                                       const Clock& clock, const Walls& walls,
                                       const Sources& sources, Dissolution& dissolution,
                                       Particles& particles, Projection& grid, Fault& fault) {
    const bool is_done = grid.corners[i] == ALL_CORNERS &&
                         gather_particle<false>(i, settings, solution, clock, walls, sources,
                                                dissolution, particles, grid, fault);
    if (!is_done) grid.members[atomic_increment(grid.lengths->particles)] = i;
}

struct EachParticleNearSolid : Domain<Projection> {
    INLINE static u32 count(const Projection& grid) { return grid.lengths->particles; }
    INLINE static u32 capacity(const Projection& grid) { return grid.members.size(); }
};

STAGE(EachParticleNearSolid) gather_near_solids(u32 n, const Settings& settings,
                                                const Solution& solution, const Clock& clock,
                                                const Walls& walls, const Sources& sources,
                                                Dissolution& dissolution, Particles& particles,
                                                Projection& grid, Fault& fault) {
    gather_particle<true>(grid.members[n], settings, solution, clock, walls, sources, dissolution,
                          particles, grid, fault);
}

STAGE(EachParticle) gather_other_solutes(u32 i, const Solution& solution, const Projection& grid,
                                         Dissolution& dissolution, Particles& particles) {
    const Vec3 t = fraction_of(among_centres(grid, position_of(particles, i)));
    const CornerWeights weights(t, grid.corners[i]);
    u32 cells[8];
    UNROLLED for (u32 n = 0; n < 8; n++) cells[n] =
        offset_cell(grid, grid.homes[i], corner_offset(n));
    for (u32 s = 1; s < solution.substances.size(); s++) {
        i64& solute = solute_of(particles, s, i);
        const f32 deficit = f32(solution.substances[s].saturation - solute);
        f32 change = 0;
        UNROLLED for (u32 n = 0; n < 8; n++) change +=
            solute_gain(other_solute(grid, cells[n], s).result, weights.of[n], solute, deficit);
        diffuse(solution, grid, s, change, tally_of(dissolution), solute);
    }
}
