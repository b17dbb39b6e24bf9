// Gravity and viscosity. Viscosity is implicit, with A = ν·Δt/Δx² and m a face's mass:
//
//     m·(v - u′) + Σ A·(v - v_neighbour) + H·(v - u_solid) = 0,   u′ = u + Δt·(g - ∇p_last/ρ)
//
// It is solved by red-black over-relaxation, with the free bodies as further unknowns. Where the
// grid resolves the boundary layer, H is a link to the wall at its true distance. Where it does
// not, the stress is k·slip, with
//
//     k = max(√(ν·|a|/(2·slip)), the turbulent law of materials/solution.cuh)
//
// and a the liquid's acceleration. That is the stress of Stokes's oscillating layer, √(νω/2), and
// for a swirl of radius R it has Blasius's form, in √(ν·slip/R).
#pragma once

#include "liquid/projection/ghost_fluid.cuh"
#include "liquid/projection/rigid_bodies.cuh"

// The share of its first error that the solve may leave.
constexpr f32 VISCOUS_TOLERANCE = 0.01f;
// The nearest that a face counts as being to a wall, in cells, where the layer is resolved.
constexpr f32 MIN_WALL_DISTANCE = 0.05f;
// Point bodies' impulses are summed in this unit, in m/s.
constexpr f32 FORCING_UNIT = 1e-3f;

INLINE bool is_wet(const Projection& grid, u32 cell, u32 axis) {
    return grid.cuts[cell].open[axis] > 0 &&
           (is_liquid(grid, cell) || is_liquid(grid, next_cell(grid, cell, axis, false)));
}

// What the particles gave a face. One that none reached takes the mean of its neighbours.
INLINE f32 particle_velocity(const Projection& grid, u32 cell, u32 axis) {
    f32 momentum = grid.sums[cell].momentum[axis], weight = grid.sums[cell].weight[axis];
    for (u32 n = 0; n < 6 && grid.sums[cell].weight[axis] == 0; n++) {
        const u32 other = next_cell(grid, cell, n / 2, n % 2);
        if (grid.cuts[n % 2 ? other : cell].open[n / 2] == 0 || grid.cuts[other].open[axis] == 0)
            continue;
        momentum += grid.sums[other].momentum[axis];
        weight += grid.sums[other].weight[axis];
    }
    return mean_velocity(grid, momentum, max(weight, 1.0f));
}

// The boundary layer at a cell's lower faces.
struct BoundaryLayer {
    // What k has beyond the laminar stress over half a cell, in m/s.
    f32 excess = 0;
    // 1 where that laminar stress is all, and near 0 where it is little.
    f32 no_slip = 0;

    BoundaryLayer() = default;
    INLINE BoundaryLayer(const Solids& solids, u32 cell, Vec3 velocity) {
        const Projection& grid = solids.grid;
        const Cuts& cuts = grid.cuts[cell];
        const Vec3 moving = solids.velocity(grid.sites[cell].solid, centre_of(grid, cell));
        Vec3 slip{};
        UNROLLED for (u32 axis = 0; axis < 3; axis++) {
            if (cuts.open[axis] > 0) slip[axis] = velocity[axis] - moving[axis];
        }
        const f32 viscosity = grid.medium[cell].viscosity, speed = length(slip),
                  half = grid.cell / 2;
        const f32 frequency =
            min(length(grid.past[cell].acceleration) / max(speed, 1e-9f), 1 / grid.step->kick);
        const f32 k =
            max(sqrtf(viscosity * frequency / 2), wall_viscosity(viscosity, speed, half) / half);
        excess = positive_part(k - viscosity / half);
        no_slip = k > 0 ? square(viscosity / half / k) : 0;
    }
};

INLINE f32 diffusion_number(const Projection& grid, f32 viscosity) {
    return viscosity * grid.step->kick / square(grid.cell);
}

// A face whose middle is in a solid stands only for its open part.
INLINE f32 face_mass(const Projection& grid, u32 cell, u32 axis) {
    const Cuts& cuts = grid.cuts[cell];
    return grid.medium[cell].density * (cuts.distance[axis] > 0 ? 1 : cuts.open[axis]);
}

// How a face is joined to its six neighbours.
struct FaceLinks {
    // A bit for each that is liquid.
    u32 liquid = 0;
    // The sum of 1/distance over those that are beyond a wall, and the sum of their directions.
    f32 to_wall = 0;
    Vec3 towards_wall{};

    INLINE FaceLinks(const Projection& grid, u32 cell, u32 axis, f32 min_distance) {
        const f32 distance = grid.cuts[cell].distance[axis];
        const u32 below = next_cell(grid, cell, axis, false);
        UNROLLED for (u32 n = 0; n < 6; n++) {
            const u32 across = n / 2, other = next_cell(grid, cell, across, n % 2);
            const Cuts& theirs = grid.cuts[other];
            // Two faces side by side have a thin wall between them if both pairs of cells have.
            const bool is_joined =
                theirs.open[axis] > 0 && theirs.distance[axis] > 0 &&
                (across == axis || grid.cuts[n % 2 ? other : cell].open[across] > 0 ||
                 grid.cuts[n % 2 ? next_cell(grid, below, across, true) : below].open[across] > 0);
            if (is_joined) {
                liquid |= u32(is_wet(grid, other, axis)) << n;
            } else if (distance < 1) {
                to_wall +=
                    1 / max(distance / (distance + fabsf(theirs.distance[axis])), min_distance);
                towards_wall += along_axis(across, n % 2 ? 1 : -1);
            }
        }
    }
};

// The conductance between a cell's lower faces and those of the next cell.
INLINE f32 viscous_conductance(const Projection& grid, u32 cell, u32 other) {
    return diffusion_number(grid, (grid.medium[cell].viscosity + grid.medium[other].viscosity) / 2);
}

// Adds a face's link to the matrix of a free body.
INLINE void link_body(CoupledBody& coupled, const Body& body, Vec3 lever, u32 axis,
                      f32 conductance) {
    add_push(coupled.friction[axis], body, lever, axis, conductance * PUSH_UNIT);
    const Vec3 arm = cross(lever, along_axis(axis)) / body.shape.radius;
    for (u32 turn = 0; turn < 3; turn++) {
        if (turn != axis)
            add_push(coupled.friction[3 + turn], body, lever, axis,
                     conductance * PUSH_UNIT * arm[turn]);
    }
}

// Gives each face its velocity and its viscous equation. One in the air just falls, but for the
// friction of a wall beside it.
STAGE(EachCell) apply_forces(u32 n, const Settings& settings, const Walls& walls, Bodies& bodies,
                             Projection& grid) {
    const u32 cell = nth_cell(n);
    const Solids solids = {settings, walls, bodies, grid};
    const Cuts& cuts = grid.cuts[cell];
    const f32 kick = grid.step->kick;
    Flow flow{};
    Friction friction{};
    u32 wet = 0, reached = 0;
    UNROLLED for (u32 axis = 0; axis < 3; axis++) {
        wet |= u32(is_wet(grid, cell, axis)) << axis;
        if (!(wet >> axis & 1) && (cuts.open[axis] == 0 || grid.sums[cell].weight[axis] == 0))
            continue;
        reached |= 1 << axis;
        flow.start[axis] = particle_velocity(grid, cell, axis);
    }
    const bool is_near_solid = reached && grid.sites[cell].distance < 1.5f;
    const BoundaryLayer layer =
        is_near_solid ? BoundaryLayer(solids, cell, flow.start) : BoundaryLayer();
    const f32 number = diffusion_number(grid, grid.medium[cell].viscosity);
    Vec3 forced{};
    if (reached && grid.forcing.size() > 0) {
        const Forcing& forcing = grid.forcing[cell];
        forced =
            from_fixed(forcing.impulse, FORCING_UNIT) / (1 + from_fixed(forcing.resistance, 1));
    }
    UNROLLED for (u32 axis = 0; axis < 3; axis++) {
        if (!(reached >> axis & 1)) continue;
        const bool is_wet = wet >> axis & 1;
        const f32 mass = face_mass(grid, cell, axis), distance = cuts.distance[axis];
        const f32 acceleration =
            is_wet ? grid.past[cell].acceleration[axis] : settings.gravity[axis];
        f32 source = mass * (flow.start[axis] + acceleration * kick) + forced[axis];
        f32 wall = layer.excess * kick / grid.cell * 2 * clamp(1 - distance, 0.0f, 1.0f) *
                   (distance > 0 ? 1 : cuts.open[axis]);
        if (distance > 0) {
            const FaceLinks links(grid, cell, axis,
                                  max((1 - layer.no_slip) / 2, MIN_WALL_DISTANCE));
            if (is_wet) friction.links |= links.liquid << 6 * axis;
            wall += number * links.to_wall;
            // A link measures the slip from the solid's motion at the face, which gives the true
            // torque. The liquid must also feel how that motion changes on the way to the wall.
            if (links.to_wall > 0)
                source +=
                    number * grid.cell *
                    cross(solids.angular_velocity(cuts.solid[axis]), links.towards_wall)[axis];
        } else {
            wall += number * (2 * cuts.open[axis] + layer.no_slip / MIN_WALL_DISTANCE);
        }
        const Vec3 point = face_point(grid, centre_of(grid, cell), axis);
        const u32 solid = cuts.solid[axis];
        if (is_wet) {
            flow.velocity[axis] = flow.start[axis];
            flow.mobility[axis] = face_mobility(settings, grid, cell, axis);
            friction.source[axis] = source;
            if (wall == 0) continue;
            // The face is eliminated from the solid's equation, which leaves two conductances in
            // series. A light body then converges as fast as the liquid.
            f32 inward = mass;
            for (u32 k = 0; k < 6; k++) {
                if (friction.links >> (6 * axis + k) & 1)
                    inward += viscous_conductance(grid, cell, next_cell(grid, cell, k / 2, k % 2));
            }
            friction.wall[axis] = wall * inward / (wall + inward);
            if (solids.is_free(solid))
                link_body(grid.bodies[solid], bodies.all[solid], lever_to(bodies.all[solid], point),
                          axis, friction.wall[axis]);
        } else {
            const f32 moving = wall > 0 ? solids.velocity(solid, point)[axis] : 0;
            flow.velocity[axis] = (source + wall * moving) / (mass + wall);
        }
    }
    grid.flow[cell] = flow;
    friction.no_slip = layer.no_slip;
    grid.friction[cell] = friction;
    if (bodies.state->bodies > 0 && grid.sites[cell].clearance > 0)
        unload_still_liquid(grid, cell, bodies);
}

// The n-th cell of one colour, on a level whose tiles have this side.
template <u32 SIDE> INLINE u32 nth_of_colour(u32 n, u32 colour) {
    const u32 even = 2 * n + SIDE * SIDE * SIDE;
    const IVec3 at = within_tile<SIDE>(even);
    return even + ((at.y + at.z + colour) & 1);
}

using EachCellOfAColour = PerTile<TILE_CELLS / 2>;

INLINE void relax_viscosity(const Solids& solids, Projection& grid, u32 cell) {
    const Vec3 mobility = grid.flow[cell].mobility;
    if (dot(mobility, mobility) == 0) return;
    const Friction friction = grid.friction[cell];
    Vec3 conductance{}, pull{};
    UNROLLED for (u32 n = 0; n < 6; n++) {
        const u32 other = next_cell(grid, cell, n / 2, n % 2);
        const f32 number = viscous_conductance(grid, cell, other);
        UNROLLED for (u32 axis = 0; axis < 3; axis++) {
            if (!(friction.links >> (6 * axis + n) & 1)) continue;
            conductance[axis] += number;
            pull[axis] += number * grid.flow[other].velocity[axis];
        }
    }
    UNROLLED for (u32 axis = 0; axis < 3; axis++) {
        if (mobility[axis] == 0) continue;
        const f32 wall = friction.wall[axis],
                  inward = face_mass(grid, cell, axis) + conductance[axis];
        const f32 free = (friction.source[axis] + pull[axis]) / inward;
        f32 balanced = free;
        if (wall > 0) {
            const u32 solid = grid.cuts[cell].solid[axis];
            const Vec3 point = face_point(grid, centre_of(grid, cell), axis);
            balanced += wall / inward * (solids.solved_velocity(solid, point)[axis] - free);
            grid.friction[cell].free_velocity[axis] = free;
            if (solids.is_free(solid)) {
                const Body& body = solids.bodies.all[solid];
                add_push(grid.bodies[solid].push, body, lever_to(body, point), axis, wall * free);
            }
        }
        f32& velocity = grid.flow[cell].velocity[axis];
        velocity +=
            (balanced - velocity) * (conductance[axis] > 0 ? grid.step->over_relaxation : 1);
    }
}

STAGE(EachCellOfAColour) relax_red_viscosity(u32 n, const Settings& settings, const Walls& walls,
                                             const Bodies& bodies, Projection& grid) {
    relax_viscosity({settings, walls, bodies, grid}, grid, nth_of_colour<TILE_SIDE>(n, 0));
}

STAGE(EachCellOfAColour) relax_black_viscosity(u32 n, const Settings& settings, const Walls& walls,
                                               const Bodies& bodies, Projection& grid) {
    relax_viscosity({settings, walls, bodies, grid}, grid, nth_of_colour<TILE_SIDE>(n, 1));
}

// Solves (1 + M⁻¹·friction)·V = V′ + M⁻¹·push, by elimination.
STAGE(EachBody) relax_body_viscosity(u32 b, const Settings& settings, const Bodies& bodies,
                                     Projection& grid) {
    const Body& body = bodies.all[b];
    if (!is_coupled(settings, body)) return;
    CoupledBody& coupled = grid.bodies[b];
    // Rotations are taken as speeds at the body's radius.
    const f32 radius = body.shape.radius;
    f32 rows[6][7];
    for (u32 column = 0; column < 7; column++) {
        const Twist own =
            column < 6
                ? response_to(coupled, read_push(coupled.friction[column], body)) * (1 / PUSH_UNIT)
                : coupled.predicted + response_to(coupled, take_push(coupled, body));
        for (u32 row = 0; row < 6; row++)
            rows[row][column] =
                (row < 3 ? own.linear[row] : own.angular[row - 3] * radius) + (row == column);
    }
    for (u32 pivot = 0; pivot < 6; pivot++) {
        for (u32 row = 0; row < 6; row++) {
            const f32 factor = row == pivot ? 0 : rows[row][pivot] / rows[pivot][pivot];
            for (u32 column = 0; column < 7; column++)
                rows[row][column] -= factor * rows[pivot][column];
        }
    }
    for (u32 axis = 0; axis < 3; axis++) {
        coupled.velocity.linear[axis] = rows[axis][6] / rows[axis][axis];
        coupled.velocity.angular[axis] = rows[axis + 3][6] / rows[axis + 3][axis + 3] / radius;
    }
}

// The best over-relaxation and the iterations that it needs follow from Jacobi's rate (Young 1950).
STAGE(Once) begin_viscosity(u32, Clock& clock, Projection& grid) {
    StepState& step = grid.step[0];
    const f32 stiffness = 6 * diffusion_number(grid, step.max_viscosity);
    const f32 jacobi = stiffness / (1 + stiffness);
    step.over_relaxation = 2 / (1 + sqrtf(1 - square(jacobi)));
    const f32 rate =
        max(sqrtf(step.over_relaxation - 1) * step.over_relaxation / 2, step.over_relaxation - 1);
    step.iterations = u32(ceilf(logf(VISCOUS_TOLERANCE) / logf(max(rate, 1e-6f))));
    clock.phase |= ITERATING;
}

STAGE(Once) count_viscous_iteration(u32, Clock& clock, Projection& grid) {
    if (--grid.step->iterations == 0) clock.phase &= ~ITERATING;
}

// Gives the solids the friction of a cell's lower faces.
INLINE void load_with_friction(const Solids& solids, u32 cell, Walls& walls, Bodies& bodies) {
    const Projection& grid = solids.grid;
    const Vec3 wall = grid.friction[cell].wall;
    if (dot(wall, wall) == 0) return;
    CellLoad load = {solids.settings, walls, bodies, centre_of(grid, cell)};
    for (u32 axis = 0; axis < 3; axis++) {
        if (wall[axis] == 0) continue;
        const u32 solid = grid.cuts[cell].solid[axis];
        const Vec3 point = face_point(grid, centre_of(grid, cell), axis);
        const f32 slip =
            grid.friction[cell].free_velocity[axis] - solids.solved_velocity(solid, point)[axis];
        const f32 force = wall[axis] * slip * grid.cell * square(grid.cell) / grid.step->kick;
        // The stress is that of the link's middle. A free body keeps the lever that its solve had.
        const f32 inset =
            solids.is_free(solid) ? 0 : positive_part(grid.cuts[cell].distance[axis]) / 2;
        load.add(solid, point - grid.sites[cell].normal * (inset * grid.cell),
                 along_axis(axis, force));
    }
    load.hand_over();
}

// Ends the viscous solve. A wet face is left with the last step's pressure on this step's grid.
STAGE(EachCell) end_viscosity(u32 n, const Settings& settings, Walls& walls, Bodies& bodies,
                              Projection& grid) {
    const u32 cell = nth_cell(n);
    const Solids solids = {settings, walls, bodies, grid};
    load_with_friction(solids, cell, walls, bodies);
    Flow& flow = grid.flow[cell];
    UNROLLED for (u32 axis = 0; axis < 3; axis++) {
        if (flow.mobility[axis] == 0) continue;
        const f32 rise = grid.solution[cell].pressure -
                         grid.solution[next_cell(grid, cell, axis, false)].pressure;
        flow.velocity[axis] +=
            (settings.gravity[axis] - grid.past[cell].acceleration[axis]) * grid.step->kick -
            flow.mobility[axis] * rise;
    }
    // The solve starts from that pressure, so the free bodies take its push too.
    if (bodies.state->bodies > 0 && is_liquid(grid, cell))
        push_bodies(solids, grid, cell, grid.solution[cell].pressure);
}
