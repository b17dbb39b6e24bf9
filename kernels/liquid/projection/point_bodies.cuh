// A body that is too small for the grid takes its drag from a law (solids/buoyancy.cuh). It reads
// the liquid through a kernel that is wider than itself, and gives back through that kernel the
// reaction to its drag, and its volume.
//
// The law wants the flow as it would be without the body. So the body follows the flow u_s that its
// own reaction F sets up in a kernel of volume V and width σ, and takes that off:
//
//     1.5·V·du_s/dt = F - (6·π^1.5·ν·σ + 8π·σ²·slip)·u_s
#pragma once

#include "liquid/projection/viscosity.cuh"

// The kernel's half-width, in the body's diameters. It is at least a cell.
constexpr f32 KERNEL_DIAMETERS = 1.5f;

struct EachBodyTeam : EachBody {
    INLINE static u32 team_size(const Bodies&) { return 32; }
};

// A trilinear kernel of any width.
struct WideKernel {
    // Among the cells' centres.
    Vec3 centre;
    f32 half_width;

    INLINE f32 weight(Vec3 offset) const {
        const auto hat = [&](f32 x) { return positive_part(1 - fabsf(x) / half_width); };
        return hat(offset.x) * hat(offset.y) * hat(offset.z);
    }

    INLINE Vec3 face_weights(Vec3 offset) const {
        return {weight(offset - along_axis(0, 0.5f)), weight(offset - along_axis(1, 0.5f)),
                weight(offset - along_axis(2, 0.5f))};
    }

    // Calls `visit(cell, offset)` for this lane's share of the open cells whose centres or lower
    // faces it may cover.
    template <class Visit>
    INLINE void for_each_cell(const Projection& grid, Team team, Visit visit) const {
        const Vec3 reach = {half_width, half_width, half_width};
        const IVec3 low = round_down(centre - reach) + IVec3{1, 1, 1};
        const IVec3 size = round_down(centre + reach + Vec3{1.5f, 1.5f, 1.5f}) - low;
        for (i32 n = team.lane; n < size.x * size.y * size.z; n += team.size) {
            const IVec3 at = low + IVec3{n % size.x, n / size.x % size.y, n / (size.x * size.y)};
            const u32 cell = min(min(at.x, at.y), at.z) < 0 ? 0 : find_cell(grid, at);
            if (grid.sites[cell].clearance > 0) visit(cell, at.as<f32>() - centre);
        }
    }
};

// The liquid under a kernel.
struct KernelMeans {
    Vec3 velocity{}, acceleration{};
    // The kernel's sums over the liquid, in cells: at the faces and at the centres.
    Vec3 face_volumes{};
    f32 volume = 0;
    // The pressure at the kernel's centre if it were hydrostatic, and the weight that knows it.
    f32 head = 0, head_weight = 0;

    INLINE static Vec3 face_masses(const Projection& grid, u32 cell) {
        Vec3 masses = grid.sums[cell].weight.as<f32>() / (8 * WEIGHT_SCALE);
        UNROLLED for (u32 axis = 0; axis < 3; axis++) masses[axis] *=
            grid.cuts[cell].open[axis] > 0;
        return masses;
    }

    INLINE KernelMeans(const Projection& grid, const WideKernel& kernel, Vec3 gravity, Team team) {
        kernel.for_each_cell(grid, team, [&](u32 cell, Vec3 offset) {
            const CellSums& sums = grid.sums[cell];
            const Past& past = grid.past[cell];
            const Vec3 weights = kernel.face_weights(offset) * face_masses(grid, cell);
            UNROLLED for (u32 axis = 0; axis < 3; axis++) {
                velocity[axis] += weights[axis] * mean_velocity(grid, sums.momentum[axis],
                                                                max(sums.weight[axis], 1u));
            }
            acceleration += weights * past.acceleration;
            face_volumes += weights;
            const f32 weight = kernel.weight(offset) * f32(sums.amount) / VOLUME_SCALE;
            volume += weight;
            if (past.pressure == NO_PRESSURE) return;
            head += weight * (past.pressure - dot(gravity, offset) * grid.cell);
            head_weight += weight;
        });
        face_volumes = team_sum(team, face_volumes);
        volume = team.sum(volume);
        head_weight = team.sum(head_weight);
        head = team.sum(head) / max(head_weight, 1e-9f);
        velocity = team_sum(team, velocity) * per_face_volume();
        acceleration = team_sum(team, acceleration) * per_face_volume();
    }

    INLINE Vec3 per_face_volume() const {
        return {1 / max(face_volumes.x, 1e-6f), 1 / max(face_volumes.y, 1e-6f),
                1 / max(face_volumes.z, 1e-6f)};
    }
};

// Gives the liquid under a kernel an impulse, in m⁴/s. `resistance` is how that would fall for each
// m/s that the liquid gains, and `displaced` is a volume to make room for. Both are in m³.
INLINE void spread_reaction(Projection& grid, const WideKernel& kernel, const KernelMeans& means,
                            Vec3 impulse, f32 resistance, f32 displaced, Team team) {
    const f32 cell_volume = grid.cell * square(grid.cell),
              volume = max(means.volume, 1e-6f) * cell_volume;
    const Vec3 change = impulse * means.per_face_volume() / cell_volume;
    kernel.for_each_cell(grid, team, [&](u32 cell, Vec3 offset) {
        const f32 weight = kernel.weight(offset), amount = f32(grid.sums[cell].amount);
        if (amount == 0) return;
        atomic_add_fixed(grid.forcing[cell].impulse, change * kernel.face_weights(offset),
                         FORCING_UNIT);
        atomic_add_fixed(grid.forcing[cell].resistance, weight * resistance / volume, 1);
        if (displaced > 0)
            atomic_fetch_add(grid.sums[cell].displaced,
                             u32(weight * amount * min(displaced / volume, 2.0f) + 0.5f));
    });
}

STAGE(EachBodyTeam) couple_point_bodies(u32 b, Team team, const Settings& settings,
                                        const Solution& solution, const Clock& clock,
                                        Bodies& bodies, Projection& grid) {
    Body& body = bodies.all[b];
    if (!is_present(body) || is_resolved(settings, body)) return;
    // It may have been a larger ball.
    if (team.lane == 0) body.coupling.drag_correction = {};
    const f32 diameter = equivalent_diameter(body), volume = volume_of(body);
    const WideKernel kernel = {among_centres(grid, body.centre.as<f32>()),
                               max(KERNEL_DIAMETERS * diameter / grid.cell, 1.0f)};
    const Vec3 reaction = -body.drag, disturbance = body.coupling.disturbance;
    const KernelMeans means(grid, kernel, bodies.state->buoyant_gravity, team);
    if (means.head_weight == 0) {
        if (team.lane == 0) body.coupling.disturbance = {};
        return;
    }
    const Vec3 stream = means.velocity - disturbance;
    const f32 viscosity = solution.solvent_viscosity, slip = length(stream - body.velocity);
    const f32 drag = drag_by_law(body, viscosity, slip) * body.flooded_share * grid.step->kick;
    // A free body gives way to the liquid, and so resists it less.
    const f32 inertia =
        body.is_driven ? FAR : volume * (body.density / solution.solvent_density + 0.5f);
    spread_reaction(grid, kernel, means, reaction * grid.step->kick, drag / (1 + drag / inertia),
                    volume * body.flooded_share, team);
    if (team.lane != 0) return;

    const f32 width = kernel.half_width * grid.cell, sigma = 0.423f * width;
    const f32 mass = 1.5f * 3.375f * width * square(width), dt = clock.time_step;
    const f32 decay = 6 * PI * sqrtf(PI) * viscosity * sigma + 8 * PI * square(sigma) * slip;
    body.coupling.disturbance = (disturbance * mass + reaction * dt) / (mass + decay * dt);

    Load& load = bodies.loads[b];
    body.head = means.head;
    body.is_wet = 1;
    atomic_add_fixed(load.weight, 1, 1);
    atomic_add_fixed(load.head, means.head, HEAD_UNIT);
    atomic_add_fixed(load.velocity, stream, VELOCITY_UNIT);
    // The pressure that accelerates the liquid acts on the body and its added mass too.
    add_load(body, load, {}, means.acceleration * (1.5f * volume * body.flooded_share));
}

// The fills leave a hole where each body starts. That is not air, and the particles' shift closes
// it.
STAGE(EachCell) mark_holes(u32 n, const Settings& settings, const Bodies& bodies,
                           Projection& grid) {
    if (grid.state->steps_with_holes == 0) return;
    const Vec3 centre = centre_of(grid, nth_cell(n));
    f32 hole = 0;
    for_each_body_at(bodies.wetting, bodies.state->bodies, centre, [&](u32 b) {
        const Body& body = bodies.all[b];
        const Vec3 lever = lever_to(body, centre);
        if (is_resolved(settings, body) || length(lever) > body.shape.radius + grid.cell) return;
        const f32 covered = ramp(body_face(bodies, body, lever).distance / grid.cell, 0.75f, -0.5f);
        hole = max(hole, min(covered, volume_of(body) / (grid.cell * square(grid.cell))));
    });
    grid.sums[nth_cell(n)].hole = hole;
}
