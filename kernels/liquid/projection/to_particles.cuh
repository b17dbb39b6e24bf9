// The grid gives the particles their new velocity, pressure and solute.
//
// Moving particles and then projecting their velocity loses energy, most of all in a swirl. So the
// change of velocity is carried on by a share β, part of the way to a reflection (Zehnder, Narain &
// Thomaszewski 2018), and forces act for a time that is shorter to match:
//
//     u ← u + β·(u - u_start),   x += Δt·(u + (1 - β)/(1 + β)·Δt/2·u·∇u) + shift
//
// Each transfer smooths the flow, so the more steps the more loss. Inside the liquid a particle
// therefore keeps its difference from the grid (Fei et al. 2021), and that fades at the flow's own
// rates, whatever the step.
//
// Solute diffuses as each particle goes a share α of the way to the mean round it. There and back,
// the trilinear weights spread it with a variance of Δx²/3, so α = 6·D·Δt/Δx². That makes no new
// extreme, and crosses no solid.
#pragma once

#include "liquid/projection/pressure.cuh"
#include "liquid/projection/solute.cuh"
#include "sources/emitters.cuh"

constexpr f32 REFLECTION = 0.5f;
// A flow that is faster than this, in m/s, has blown up.
constexpr f32 MAX_SPEED = 1e4f;
// Detail that the grid cannot hold fades at these multiples of the rate of strain, and of ν/Δx².
constexpr f32 DETAIL_BY_STRAIN = 4, DETAIL_BY_VISCOSITY = 24;
// Sub-grid mixing is Smagorinsky's, on the spacing, with a constant of 0.19 and a Schmidt number
// of 0.7. This is D over the rate of strain, in square cells.
constexpr f32 EDDY_DIFFUSIVITY = 0.013f;
// A face just outside the liquid keeps its own motion once that differs from the liquid's by this
// Froude number, on a cell. A smaller difference is only disorder, and would make the surface simmer.
constexpr f32 SPLASH_FROUDE = 0.2f;

// √(2·S:S) at a cell, for each cell of distance.
INLINE f32 strain_rate(const Projection& grid, u32 cell) {
    const Flow& own = grid.flow[cell];
    Vec3 slopes[3] = {};
    UNROLLED for (u32 across = 0; across < 3; across++) {
        const u32 other = next_cell(grid, cell, across, true);
        UNROLLED for (u32 axis = 0; axis < 3; axis++) {
            if (grid.friction[cell].links >> (6 * axis + 2 * across + 1) & 1)
                slopes[axis][across] = grid.flow[other].velocity[axis] - own.velocity[axis];
        }
    }
    const f32 stretch = square(slopes[0].x) + square(slopes[1].y) + square(slopes[2].z);
    return sqrtf(2 * stretch + square(slopes[0].y + slopes[1].x) + square(slopes[0].z + slopes[2].x) +
                 square(slopes[1].z + slopes[2].y));
}

// The pressure that a cell outside the liquid would have, from those beside it.
INLINE f32 extrapolated_pressure(const Settings& settings, const Projection& grid, u32 cell) {
    f32 sum = 0, count = 0;
    for_each_side(grid, cell, [&](Side side) {
        if (leak_of<0>(grid, side.beyond) == 0) return;
        sum += solved_pressure(settings, grid, side.beyond) -
               side.sign * settings.gravity[side.axis] * grid.cell * grid.medium[side.beyond].density;
        count++;
    });
    return count > 0 ? sum / count : NO_PRESSURE;
}

// Carries the liquid's change of velocity one face into the air, and ends the cell's step.
STAGE(EachCell) finish_cells(u32 n, const Settings& settings, const Solution& solution,
                             const Dissolution& dissolution, const Clock& clock, Walls& walls,
                             Bodies& bodies, Projection& grid) {
    const u32 cell = nth_cell(n);
    const Flow& own = grid.flow[cell];
    CellResult result = {own.velocity, {}, own.shift, NO_PRESSURE, 0, 0, grid.results[cell].uptake, grid.results[cell].no_slip, 0};
    Past past = {grid.past[cell].acceleration, NO_PRESSURE};
    UNROLLED for (u32 axis = 0; axis < 3; axis++) {
        if (grid.cuts[cell].open[axis] == 0) continue;
        result.open_faces |= 1 << axis;
        if (own.mobility[axis] > 0 || grid.sums[cell].weight[axis] == 0) continue;
        f32 count = 0, start = 0, velocity = 0, shift = 0, acceleration = 0;
        for_each_side(grid, cell, [&](Side side) {
            const Flow& other = grid.flow[side.beyond];
            if (other.mobility[axis] == 0 || (side.axis != axis && open_share(grid, side) == 0)) return;
            count++;
            start += other.start[axis];
            velocity += other.velocity[axis];
            shift += other.shift[axis];
            acceleration += grid.past[side.beyond].acceleration[axis];
        });
        if (count == 0) continue;
        const f32 difference = own.start[axis] - start / count;
        const f32 calm = square(KNOB("SPL",0.2f)) * length(settings.gravity) * grid.cell + 1e-20f;
        result.velocity[axis] = velocity / count + difference * square(difference) / (square(difference) + calm);
        result.shift[axis] = shift / count;
        past.acceleration[axis] = acceleration / count;
    }
    result.velocity += (result.velocity - own.start) * REFLECTION;
    result.change = result.velocity - own.start;

    if (leak_of<0>(grid, cell) > 0) {
        past.pressure = result.pressure = solved_pressure(settings, grid, cell);
    } else {
        past.pressure = extrapolated_pressure(settings, grid, cell);
    }
    if (is_liquid(grid, cell))
        load_with_pressure(settings, grid, cell, past.pressure == NO_PRESSURE ? 0 : past.pressure, walls, bodies);
    if (solution.saturation > 0 && grid.sums[cell].solute > 0) {
        const f32 rate = solution.diffusivity * dissolution.speedup / square(grid.cell) +
                         EDDY_DIFFUSIVITY * strain_rate(grid, cell) / grid.cell;
        result.solute = mean_solute(grid.sums[cell]);
        result.mixing = min(6 * rate * clock.time_step, 1 - MAX_UPTAKE);
    }
    grid.results[cell] = result;
    grid.history[cell] = past;
}

// The faces round a particle, for one component.
struct FaceValues {
    f32 change[8], velocity[8], shift[8];
    // A bit for each that is open and on the particle's side of any wall.
    u32 known = 0;
    // Over those.
    f32 mean_velocity = 0, mean_change = 0, mean_shift = 0;

    INLINE void gather(const Projection& grid, u32 home, u32 corners, const FaceStencil& stencil) {
        UNROLLED for (u32 n = 0; n < 8; n++) {
            const CellResult& result = grid.results[offset_cell(grid, home, stencil.holder(n))];
            change[n] = result.change[stencil.axis];
            velocity[n] = result.velocity[stencil.axis];
            shift[n] = result.shift[stencil.axis];
            known |= (result.open_faces >> stencil.axis & corners >> stencil.corner(n) & 1) << n;
        }
    }

    // With no face of its own, it takes the faces of all the cells that it sees. Returns whether
    // there is any.
    INLINE bool find_means(const Projection& grid, u32 home, u32 corners, const FaceStencil& stencil) {
        const CornerWeights weights(stencil.t);
        f32 sum = 0;
        UNROLLED for (u32 n = 0; n < 8; n++) {
            const f32 weight = known >> n & 1 ? weights.of[n] + 1e-4f : 0;
            mean_velocity += weight * velocity[n];
            mean_change += weight * change[n];
            mean_shift += weight * shift[n];
            sum += weight;
        }
        for (u32 n = 0; n < 16 && known == 0; n++) {
            const u32 cell = offset_cell(grid, home, corner_offset(n / 2) + corner_offset(1 << stencil.axis) * i32(n % 2));
            if (!(corners >> n / 2 & 1) || grid.flow[cell].mobility[stencil.axis] == 0) continue;
            mean_velocity += grid.results[cell].velocity[stencil.axis];
            mean_shift += grid.results[cell].shift[stencil.axis];
            sum++;
        }
        mean_velocity /= max(sum, 1e-9f);
        mean_change /= max(sum, 1e-9f);
        mean_shift /= max(sum, 1e-9f);
        return sum > 0;
    }
};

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
            const CellResult& result = grid.results[offset_cell(grid, home, corner_offset(n))];
            const f32 weight = weights.of[n];
            solute_change += f32(volume_share(weight)) * (8 / VOLUME_SCALE) * (result.mixing * (result.solute - f32(solute)) + result.uptake * deficit);
            no_slip += weight * result.no_slip;
            if (result.pressure == NO_PRESSURE) continue;
            const f32 head = dot(settings.gravity, t - corner_offset(n).as<f32>()) * grid.cell;
            pressure += weight * (result.pressure + head);
            wetness += weight;
        }
        pressure /= max(wetness, 1e-20f);
        const IVec3 nearest = round_down(t * 2);
        clearance = grid.sites[offset_cell(grid, home, nearest)].distance - length(t - nearest.as<f32>());
    }
};

// Gives the faces that a particle does not know the liquid's velocity along the solid that hides
// them, and the solid's own across it. Liquid that is in the air is free to leave a solid.
INLINE void fill_hidden_faces(const Solids& solids, u32 home, u32 corners, Vec3 t,
                              const CentreValues& centres, Vec3 falling, FaceValues (&faces)[3]) {
    const Projection& grid = solids.grid;
    const Vec3 origin = centre_of(grid, home);
    Vec3 velocity, change, shift;
    UNROLLED for (u32 axis = 0; axis < 3; axis++) {
        const bool has_faces = faces[axis].find_means(grid, home, corners, FaceStencil(t, axis));
        velocity[axis] = has_faces ? faces[axis].mean_velocity : falling[axis];
        change[axis] = faces[axis].mean_change;
        shift[axis] = faces[axis].mean_shift;
    }
    UNROLLED for (u32 axis = 0; axis < 3; axis++) {
        const FaceStencil stencil(t, axis);
        UNROLLED for (u32 n = 0; n < 8; n++) {
            if (faces[axis].known >> n & 1) continue;
            // The cell that it cannot see, or else the one beyond the closed face.
            IVec3 at = corner_offset(stencil.corner(n));
            if (corners >> stencil.corner(n) & 1) at[axis] += n >> axis & 1 ? 1 : -1;
            const Site& site = grid.sites[offset_cell(grid, home, at)];
            const Vec3 normal = site.normal * (dot(site.normal, t - at.as<f32>()) < 0 ? -1 : 1);
            const Vec3 point = face_point(grid, origin + stencil.holder(n).as<f32>() * grid.cell, axis);
            const Vec3 slip = velocity - solids.velocity(site.solid, point);
            const f32 away = centres.wetness > 0 ? dot(slip, normal) : min(dot(slip, normal), 0.0f);
            const f32 along = slip[axis] - normal[axis] * dot(slip, normal);
            faces[axis].velocity[n] = velocity[axis] - normal[axis] * away - along * centres.no_slip;
            faces[axis].change[n] = (change[axis] - normal[axis] * dot(change, normal)) * (1 - centres.no_slip);
            faces[axis].shift[n] = shift[axis] - normal[axis] * dot(shift, normal);
        }
    }
}

// The share of its difference from the grid that a particle keeps through a step.
INLINE f32 detail_kept(const Solution& solution, const Projection& grid, const Gradients& gradients,
                       Vec3 detail, f32 time_step) {
    f32 shear = dot(detail, detail);
    for (const Vec3& slope : gradients.of) shear += dot(slope, slope);
    const f32 rate = KNOB("STR",4) * sqrtf(shear) / grid.cell +
                     DETAIL_BY_VISCOSITY * solution.solvent_viscosity / square(grid.cell);
    return expf(-rate * time_step);
}

// Rounding changes the sum a little. The difference is kept, and handed back in the next steps.
INLINE void diffuse(const Solution& solution, const Projection& grid, f32 change,
                    Dissolution& dissolution, i64& solute) {
    const i64 refund = clamp(grid.step->refund, -(solute >> 16), solute >> 16);
    const i64 after = clamp(solute + i64(change) + refund, 0ll, solution.saturation);
    if (after == solute) return;
    atomic_add(dissolution.state->remainder, solute - after);
    solute = after;
}

STAGE(EachParticle) gather_particles(u32 i, const Settings& settings, const Solution& solution,
                                     const Clock& clock, const Walls& walls, const Bodies& bodies,
                                     const Sources& sources, Dissolution& dissolution,
                                     Particles& particles, Projection& grid, Fault& fault) {
    const Vec3 position = position_of(particles, i), t = fraction_of(among_centres(grid, position));
    const u32 home = grid.homes[i], corners = grid.corners[i];
    const i64 solute = solute_in(solution, particles, i);
    const CentreValues centres(settings, grid, home, corners, t, solute, f32(solution.saturation - solute));
    FaceValues faces[3];
    UNROLLED for (u32 axis = 0; axis < 3; axis++) faces[axis].gather(grid, home, corners, FaceStencil(t, axis));
    const bool has_hidden_faces = (faces[0].known & faces[1].known & faces[2].known) != ALL_CORNERS;
    if (has_hidden_faces) {
        const Vec3 falling = velocity_of(particles, i) + settings.gravity * kick_interval(clock);
        fill_hidden_faces({settings, walls, bodies, grid}, home, corners, t, centres, falling, faces);
    }

    Vec3 velocity, change, shift;
    Gradients gradients;
    UNROLLED for (u32 axis = 0; axis < 3; axis++) {
        const Vec3 at = FaceStencil(t, axis).t;
        velocity[axis] = trilinear(faces[axis].velocity, at, gradients.of[axis]);
        Vec3 unused;
        change[axis] = trilinear(faces[axis].change, at, unused);
        shift[axis] = trilinear(faces[axis].shift, at, unused);
    }
    Vec3 detail{};
    if (centres.wetness > 0 && (!has_hidden_faces || KNOB("WALL",1))) {
        detail = velocity_of(particles, i) + change - velocity;
        detail = detail * detail_kept(solution, grid, gradients, detail, clock.time_step) * expf(-clock.time_step * sqrtf(length(settings.gravity)/grid.cell) * (KNOB("FLOOR",0) + (centres.wetness<0.999f ? KNOB("SURF",0.3f) : 0)));
    }
    for (u32 e = 0; e < sources.emitters.size(); e++) {
        if (!is_in_nozzle(sources, e, clock.time, position)) continue;
        velocity = jet_velocity(sources.emitters[e]);
        gradients = {};
        detail = {};
    }
    const f32 dt = clock.time_step, speed = length(velocity);
    const Vec3 travel = velocity * (dt / grid.cell);
    const Vec3 turn = {dot(gradients.of[0], travel), dot(gradients.of[1], travel), dot(gradients.of[2], travel)};
    const f32 midway = min((1 - REFLECTION) / (1 + REFLECTION) / 2, speed / max(2 * length(turn), 1e-20f));
    const f32 clearance = max(centres.clearance, 1e-6f) * grid.cell;
    grid.displacements[i] = extend((velocity + turn * midway) * dt + shift * grid.cell,
                                   centres.wetness > 0 ? clearance : -clearance);
    store_motion(particles, grid, i, velocity + detail, gradients);
    particles.position[i].w = centres.pressure;
    if (solution.saturation > 0) diffuse(solution, grid, centres.solute_change, dissolution, particles.solute[i]);
    if (!(speed < MAX_SPEED)) report_fault(fault, FAULT_NOT_FINITE, position);
}
