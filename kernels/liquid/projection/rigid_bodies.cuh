// Free bodies are unknowns of the viscous and the pressure solves (Batty, Bertails & Bridson 2007),
// so any ratio of densities is stable. The solves only find the liquid's load. The bodies then move
// by it on their own substeps, with their contacts and the hand.
//
// The grid gives a body's volume only roughly, and nothing under one that lies on the floor. So, as
// solids/buoyancy.cuh has it, a body sums still liquid's load for itself and the grid adds the
// rest.
//
// Liquid surrounds a flooded body even where the grid has none, so an even pressure cannot move it
// and its motion takes up no new room. With s the share of a face that it covers, each face's push
// loses s times the mean push of all of them, which is the body's `spill`. By symmetry, the liquid
// that it squeezes out of a gap that the grid lacks spills evenly from those faces.
#pragma once

#include "liquid/projection/surface.cuh"
#include "solids/substep.cuh"

// Impulses are summed in units of a cell's mass times this speed.
constexpr f32 PUSH_UNIT = 1e-3f;
// A body has no spill once air is at this share of its faces.
constexpr f32 MAX_DRY_SHARE = 0.02f;
// In a body's head, a cell of air counts for this share of a cell of liquid.
constexpr f32 WEIGHT_OF_AIR = 0.01f;

INLINE Twist operator+(Twist a, Twist b) { return {a.linear + b.linear, a.angular + b.angular}; }
INLINE Twist operator-(Twist a, Twist b) { return {a.linear - b.linear, a.angular - b.angular}; }
INLINE Twist operator*(Twist a, f32 b) { return {a.linear * b, a.angular * b}; }

INLINE Twist twist_of(const Body& body) { return {body.velocity, body.angular_velocity}; }

INLINE bool is_coupled(const Settings& settings, const Body& body) {
    return is_resolved(settings, body) && !body.is_driven;
}

// 1 for a body that liquid wholly surrounds, and 0 for one that stands out of it.
INLINE f32 submergence(const Body& body) {
    return body.is_wet ? ramp(body.flooded_share, 0.95f, 1) : 0;
}

INLINE void add_push(FixedTwist& sum, const Body& body, Vec3 lever, u32 axis, f32 impulse) {
    const Vec3 moment = cross(lever, along_axis(axis, impulse));
    const f32 unit = PUSH_UNIT * body.shape.radius;
    atomic_add_fixed(axis == 0   ? sum.linear.x
                     : axis == 1 ? sum.linear.y
                                 : sum.linear.z,
                     impulse, PUSH_UNIT);
    if (axis != 0) atomic_add_fixed(sum.angular.x, moment.x, unit);
    if (axis != 1) atomic_add_fixed(sum.angular.y, moment.y, unit);
    if (axis != 2) atomic_add_fixed(sum.angular.z, moment.z, unit);
}

INLINE Twist read_push(const FixedTwist& sum, const Body& body) {
    return {from_fixed(sum.linear, PUSH_UNIT),
            from_fixed(sum.angular, PUSH_UNIT * body.shape.radius)};
}

// The mean push of a unit of pressure on the faces that a flooded body covers.
INLINE Twist mean_cover(const CoupledBody& coupled, const Body& body, const Load& load) {
    const f32 weight = max(from_fixed(load.weight, 1), 1e-6f);
    return read_push(coupled.cover, body) * (submergence(body) / weight / PUSH_UNIT);
}

INLINE Twist take_push(CoupledBody& coupled, const Body& body) {
    const Twist push = read_push(coupled.push, body);
    coupled.push = {};
    return push;
}

// The same for a push by pressure, less what its mean would give.
INLINE Twist take_uneven_push(CoupledBody& coupled, const Body& body) {
    const Twist even = coupled.spill * from_fixed(coupled.pressure, PUSH_UNIT);
    coupled.pressure = 0;
    return take_push(coupled, body) - even;
}

// What a body's motion carries out of a cell through the share of a face that it covers.
INLINE f32 covered_outflow(const CoupledBody& coupled, Twist motion, Vec3 lever, Side side) {
    return side.sign * velocity_at(motion, lever)[side.axis] -
           dot(coupled.spill.linear, motion.linear) - dot(coupled.spill.angular, motion.angular);
}

INLINE Twist response_to(const CoupledBody& coupled, Twist impulse) {
    return {impulse.linear * coupled.inverse_mass, coupled.inverse_inertia * impulse.angular};
}

// In kg.
INLINE f32 cell_mass(const Solution& solution, const Projection& grid) {
    return solution.solvent_density * grid.cell * square(grid.cell);
}

// Whether a cell is a gap between two solids that is too narrow for its site. The grid may seal
// such a gap where real liquid would run out, so no body rests on the liquid in it.
INLINE bool is_narrow_gap(const Site& site) {
    return !site.is_alone && site.clearance < 0.9f * SITE_CLEARANCE;
}

// Calls `visit(side, solid, point, share)` for each face of a cell that a solid covers a share of.
template <class Visit> INLINE void for_each_cover(const Projection& grid, u32 cell, Visit visit) {
    if (grid.sites[cell].distance > 1.5f) return;
    const Vec3 centre = centre_of(grid, cell);
    // All six are read at once, and a warp's threads then visit their first covers together.
    u32 covers = 0;
    for_each_side(grid, cell, [&](Side side) {
        const bool is_covered = open_share(grid, side) < 1 && side.beyond >= TILE_CELLS;
        covers |= u32(is_covered) << (2 * side.axis + (side.sign > 0));
    });
    for (; covers != 0; covers &= covers - 1) {
        const Side side = nth_side(grid, cell, lowest_bit(covers));
        visit(side, grid.cuts[side.holder].solid[side.axis],
              face_point(grid, centre, side.axis, side.sign), 1 - open_share(grid, side));
    }
}

// A body that bounds a cell, if that is a narrow gap; else NONE.
INLINE u32 body_at_gap(const Projection& grid, u32 cell) {
    u32 body = NONE;
    if (!is_narrow_gap(grid.sites[cell])) return body;
    for_each_cover(grid, cell, [&](Side, u32 solid, Vec3, f32) {
        if (!(solid & WALL_BIT)) body = min(body, solid);
    });
    return body;
}

// Gives the free bodies in a cell the impulse of a pressure there.
INLINE void push_bodies(const Solids& solids, Projection& grid, u32 cell, f32 pressure) {
    if (is_narrow_gap(grid.sites[cell])) return;
    // A body takes all of its faces in one sum. Pressure has no torque about the cell's centre.
    u32 pushed = NONE;
    Vec3 impulse{};
    f32 covered = 0;
    const auto hand_over = [&] {
        if (pushed == NONE || !solids.is_free(pushed)) return;
        const Body& body = solids.bodies.all[pushed];
        CoupledBody& coupled = grid.bodies[pushed];
        const Vec3 moment = cross(lever_to(body, centre_of(grid, cell)), impulse);
        atomic_add_fixed(coupled.push.linear, impulse, PUSH_UNIT);
        atomic_add_fixed(coupled.push.angular, moment, PUSH_UNIT * body.shape.radius);
        atomic_add_fixed(coupled.pressure, covered * pressure, PUSH_UNIT);
    };
    for_each_cover(grid, cell, [&](Side side, u32 solid, Vec3, f32 share) {
        if (solid & WALL_BIT) return;
        if (solid != pushed) {
            hand_over();
            pushed = solid;
            impulse = {};
            covered = 0;
        }
        impulse += along_axis(side.axis, side.sign * share * pressure);
        covered += share;
    });
    hand_over();
}

// Takes off a cell's load on the bodies what still liquid would give there, or counts it as air.
INLINE void unload_still_liquid(Projection& grid, u32 cell, Bodies& bodies) {
    if (is_narrow_gap(grid.sites[cell])) return;
    for_each_cover(grid, cell, [&](Side side, u32 solid, Vec3 point, f32 share) {
        if (solid & WALL_BIT) return;
        if (!is_liquid(grid, cell))
            return atomic_add_fixed(grid.bodies[solid].dry_weight, share, 1);
        const Body& body = bodies.all[solid];
        Load& load = bodies.loads[solid];
        atomic_add_fixed(load.weight, share, 1);
        add_push(grid.bodies[solid].cover, body, lever_to(body, point), side.axis,
                 side.sign * share * PUSH_UNIT);
        const f32 still = linear_pressure(bodies, body, lever_to(body, centre_of(grid, cell)));
        atomic_add_fixed(grid.bodies[solid].pressure, -share * still / pressure_unit(grid),
                         PUSH_UNIT);
        if (!body.is_wet || still <= 0) return;
        add_load(body, load, lever_to(body, point),
                 along_axis(side.axis, -side.sign * share * still * square(grid.cell)));
    });
}

// Adds what a cell's pressure says of the head at a body's centre.
INLINE void add_head(const Projection& grid, u32 cell, f32 pressure, f32 weight, u32 b,
                     Bodies& bodies) {
    const Vec3 lever = lever_to(bodies.all[b], centre_of(grid, cell));
    const f32 head = pressure - dot(bodies.state->buoyant_gravity, lever);
    atomic_add_fixed(bodies.loads[b].head, weight * head, HEAD_UNIT);
}

// Gives the solids in a cell the load of its pressure, which is over the solvent's density.
INLINE void load_with_pressure(const Projection& grid, u32 cell, f32 pressure, CellLoad& load) {
    for_each_cover(grid, cell, [&](Side side, u32 solid, Vec3 point, f32 share) {
        if (!(solid & WALL_BIT) && is_narrow_gap(grid.sites[cell])) return;
        load.add(solid, point,
                 along_axis(side.axis, side.sign * share * pressure * square(grid.cell)));
        if (!(solid & WALL_BIT)) add_head(grid, cell, pressure, share, solid, load.bodies);
    });
}

// A light float may lie wholly in cells of air. Those give it the head of the liquid beside them,
// from the pressure that they would have.
INLINE void add_heads_in_air(const Projection& grid, u32 cell, f32 pressure, Bodies& bodies) {
    for_each_cover(grid, cell, [&](Side, u32 solid, Vec3, f32 share) {
        if (solid & WALL_BIT) return;
        add_head(grid, cell, pressure, WEIGHT_OF_AIR * share, solid, bodies);
        atomic_add_fixed(bodies.loads[solid].weight, WEIGHT_OF_AIR * share, 1);
    });
}

// Pressure at the cells' centres bears only the liquid that lies between them. The nearest wall
// also bears the weight of the rest.
INLINE void load_with_weight(const Projection& grid, u32 cell, CellLoad& load) {
    const Site& site = grid.sites[cell];
    if (!(site.solid & WALL_BIT) || grid.sums[cell].amount == 0) return;
    const Contents contents(grid, cell);
    Vec3 rest = {contents.capacity, contents.capacity, contents.capacity};
    for_each_side(grid, cell, [&](Side side) { rest[side.axis] -= open_share(grid, side) / 2; });
    const f32 fill = min(contents.amount / contents.capacity, 1.0f);
    const f32 mass = fill * grid.medium[cell].density * grid.cell * square(grid.cell);
    load.add(site.solid, load.centre, rest * load.settings.gravity * mass);
}

// The acceleration by gravity, contacts and the hand that the solves assume. The last two are taken
// from the last step, but only as far as they held the body against its other loads: the impulse
// that ended a fall does not come again.
INLINE Twist assumed_acceleration(const Settings& settings, const Body& body) {
    const Twist weight = {settings.gravity, {}}, others = body.coupling.by_others;
    const auto product = [&](Twist a, Twist b) {
        return dot(a.linear, b.linear) + dot(a.angular, body.shape.gyration * b.angular);
    };
    const auto own = [&](Twist a) {
        return Twist{a.linear, unrotate(body.orientation, a.angular)};
    };
    const f32 holding = -product(own(others), own(weight + body.coupling.by_liquid)) /
                        max(product(own(others), own(others)), 1e-12f);
    return weight + others * clamp(holding, 0.0f, 1.0f);
}

STAGE(EachBody) predict_bodies(u32 b, const Settings& settings, const Solution& solution,
                               const Bodies& bodies, Projection& grid) {
    const Body& body = bodies.all[b];
    CoupledBody& coupled = grid.bodies[b];
    coupled.orientation = body.orientation;
    coupled.centre = body.centre;
    coupled.impulse = body.impulse;
    coupled.angular_impulse = body.angular_impulse;
    coupled.contact_impulse = body.contact_impulse;
    coupled.start = twist_of(body);
    if (!is_present(body)) return;
    coupled.inverse_mass = cell_mass(solution, grid) / body.mass;
    const auto column = [&](u32 axis) {
        const Vec3 own = body.shape.inverse_gyration * unrotate(body.orientation, along_axis(axis));
        return rotate(body.orientation, own) * coupled.inverse_mass;
    };
    coupled.inverse_inertia = {column(0), column(1), column(2)};
    const Twist acceleration = assumed_acceleration(settings, body) + body.coupling.by_pressure;
    coupled.predicted = coupled.start + acceleration * grid.step->kick;
    coupled.velocity = coupled.start;
}

// By the loads that have been summed so far.
INLINE Twist load_acceleration(const Settings& settings, const Solution& solution,
                               const Bodies& bodies, const Projection& grid, u32 b) {
    const LiquidLoad load = liquid_load(settings, solution, bodies, bodies.all[b], bodies.loads[b]);
    return response_to(grid.bodies[b],
                       Twist{load.force, load.torque} * (1 / cell_mass(solution, grid)));
}

// Puts the loads so far and the first guess's push in the place of the last step's pressure.
// `predicted` becomes the change of velocity by viscosity.
STAGE(EachBody) press_bodies(u32 b, const Settings& settings, const Solution& solution,
                             const Bodies& bodies, Projection& grid) {
    const Body& body = bodies.all[b];
    CoupledBody& coupled = grid.bodies[b];
    const f32 weight = from_fixed(bodies.loads[b].weight, 1);
    // Where air touches a body, its motion does take up new room.
    const f32 is_sunk = ramp(from_fixed(coupled.dry_weight, 1), MAX_DRY_SHARE * weight + 1e-6f, 0);
    coupled.spill = mean_cover(coupled, body, bodies.loads[b]) * is_sunk;
    if (!is_coupled(settings, body)) return;
    const Twist change =
        load_acceleration(settings, solution, bodies, grid, b) - body.coupling.by_pressure;
    const Twist by_viscosity = coupled.velocity - coupled.predicted;
    coupled.velocity = coupled.predicted + change * grid.step->kick +
                       response_to(coupled, take_uneven_push(coupled, body));
    coupled.predicted = by_viscosity;
}

// The load that a body sums for itself has the last step's head, and the grid's has this step's.
// The two would leave the change acting on the part that the grid covers, though it acts all round
// a body that is wholly flooded.
INLINE void unload_change_of_head(const Projection& grid, const CoupledBody& coupled,
                                  const Body& body, Load& load) {
    const f32 change = from_fixed(load.head, HEAD_UNIT) - body.head * from_fixed(load.weight, 1);
    const Twist push = mean_cover(coupled, body, load) * (-change * square(grid.cell));
    add_load(body, load, {}, push.linear, push.angular);
}

STAGE(EachBody) finish_loads(u32 b, const Settings& settings, const Solution& solution,
                             Bodies& bodies, Projection& grid) {
    Body& body = bodies.all[b];
    CoupledBody& coupled = grid.bodies[b];
    for (FixedTwist& column : coupled.friction) column = {};
    if (is_resolved(settings, body)) unload_change_of_head(grid, coupled, body, bodies.loads[b]);
    coupled.cover = {};
    coupled.pressure = coupled.dry_weight = 0;
    body.coupling.by_pressure = {};
    if (!is_coupled(settings, body)) return;
    body.coupling.by_pressure = load_acceleration(settings, solution, bodies, grid, b) -
                                coupled.predicted * (1 / grid.step->kick);
}

// Follows the bodies' substeps, and tells apart what has moved each.
STAGE(EachBody) review_bodies(u32 b, const Settings& settings, const Solution& solution,
                              const Clock& clock, const Projection& grid, Bodies& bodies) {
    Body& body = bodies.all[b];
    if (!is_present(body)) return;
    const CoupledBody& coupled = grid.bodies[b];
    const Twist change = twist_of(body) - coupled.start;
    const Twist impulse = {(body.impulse - coupled.impulse).as<f32>(),
                           (body.angular_impulse - coupled.angular_impulse).as<f32>()};
    Coupling& coupling = body.coupling;
    coupling.by_liquid =
        response_to(coupled, impulse * (1 / (cell_mass(solution, grid) * clock.time_step)));
    const DVec3 contact = body.contact_impulse - coupled.contact_impulse;
    const bool is_alone = dot(contact, contact) == 0 && !body.hold.is_active;
    coupling.by_others = is_alone ? Twist{}
                                  : change * (1 / kick_interval(clock)) - coupling.by_liquid -
                                        Twist{settings.gravity, {}};
    if (!is_alone || body.is_driven || !body.is_wet) return;
    // The liquid moves for a whole step at its new velocity. A body that gained its own little by
    // little would lag behind, and a floating one would bob ever higher.
    const Twist lag =
        change * ((clock.time_step - bodies.state->squared_lengths / clock.time_step) / 2);
    body.centre += lag.linear.as<f64>();
    body.orientation =
        compose(rotation_about(normalize(lag.angular), length(lag.angular)), body.orientation);
}
