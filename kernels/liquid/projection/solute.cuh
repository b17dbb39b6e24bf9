// The bodies' wetting and their solute, through the grid.
//
// An element offers its solute to the cells that it sees, in proportion to their weights and to
// what they lack of saturation. Each cell passes what it accepts to its particles, in the same
// proportion. What none accepts stays in transit, and goes to the cells further out in the next
// steps.
#pragma once

#include "dissolution/exchange.cuh"
#include "dissolution/wetting.cuh"
#include "liquid/projection/surface.cuh"

// The liquid that a cell's particles make up, in particles.
INLINE f32 particles_in(const CellSums& sums) { return f32(sums.amount) * (8 / VOLUME_SCALE); }

// 1 - C/C_sat. It is zero where there is no liquid.
INLINE f32 undersaturation_in(const Solution& solution, const CellSums& sums) {
    const i64 saturated = solution.saturation * sums.amount;
    return saturated > sums.solute ? f32(saturated - sums.solute) / f32(saturated) : 0;
}

// The solute that a cell's particles lack of saturation.
INLINE f32 deficit_in(const Solution& solution, const CellSums& sums) {
    return undersaturation_in(solution, sums) * particles_in(sums) * f32(solution.saturation);
}

// The cells round a point just off an element.
struct ElementStencil {
    const Projection& grid;
    u32 lowest, corners;
    Vec3 t;

    INLINE ElementStencil(const Solids& solids, const PlacedElement& placed) : grid(solids.grid) {
        const f32 standoff =
            is_resolved(solids.settings, placed.body) ? MIN_RAY_STRIDE * grid.cell : 0;
        const Vec3 at = among_centres(grid, placed.point + placed.normal * standoff);
        t = fraction_of(at);
        lowest = find_cell(grid, round_down(at));
        corners = corners_in_sight(solids, lowest, grid.groups[lowest], t);
        t -= placed.normal * (standoff / grid.cell);
    }

    // Calls `visit(cell, weight)`.
    template <class Visit> INLINE void for_each_cell(Visit visit) const {
        const CornerWeights weights(
            {clamp(t.x, 0.0f, 1.0f), clamp(t.y, 0.0f, 1.0f), clamp(t.z, 0.0f, 1.0f)}, corners);
        UNROLLED for (u32 n = 0; n < 8; n++) {
            if (corners >> n & 1) visit(offset_cell(grid, lowest, corner_offset(n)), weights.of[n]);
        }
    }
};

STAGE(EachElement) wet_from_grid(u32 e, const Settings& settings, const Solution& solution,
                                 const Walls& walls, const Projection& grid, Bodies& bodies) {
    Element& element = bodies.elements[e];
    const PlacedElement placed(bodies, element);
    f32 depth = 0, amount = 0, deficit = 0;
    ElementStencil({settings, walls, bodies, grid}, placed)
        .for_each_cell([&](u32 cell, f32 weight) {
            depth -= weight * (cell < TILE_CELLS ? 1 : grid.medium[cell].level);
            const Contents contents(grid, cell);
            amount += weight * contents.amount / contents.capacity;
            deficit += weight * deficit_in(solution, grid.sums[cell]);
        });
    element.deficit = deficit;
    if (amount == 0 && !placed.body.is_wet) return dry_element(element);
    // An element is about half a cell wide.
    const f32 wetness = amount > 0 ? ramp(depth, -0.25f, 0.25f) : 0;
    const LiquidAtElement liquid = {wetness, depth * length(settings.gravity) * grid.cell,
                                    amount > 0 ? 1 / (1 + amount) : 0};
    wet_element(settings, placed, Surroundings(settings, walls, bodies, placed), liquid, element,
                bodies);
}

INLINE Vec3 site_point(const Projection& grid, u32 cell) {
    return centre_of(grid, cell) + grid.sites[cell].offset * grid.cell;
}

STAGE(EachCell) sample_streams_from_grid(u32 n, const Solution& solution,
                                         const Dissolution& dissolution, const Walls& walls,
                                         const Projection& grid, Bodies& bodies) {
    const u32 cell = nth_cell(n);
    const CellSums& sums = grid.sums[cell];
    if (sums.amount == 0) return;
    Vec3 momentum{}, weight{};
    for_each_side(grid, cell, [&](Side side) {
        const f32 open = open_share(grid, side);
        momentum[side.axis] += open * grid.sums[side.holder].momentum[side.axis];
        weight[side.axis] += open * grid.sums[side.holder].weight[side.axis];
    });
    Vec3 velocity;
    UNROLLED for (u32 axis = 0; axis < 3; axis++) velocity[axis] =
        mean_velocity(grid, momentum[axis], max(weight[axis], 1e-3f));
    add_to_streams(dissolution, walls, site_point(grid, cell), velocity,
                   undersaturation_in(solution, sums), particles_in(sums), bodies);
}

// Calls `visit(cell, amount)` for each cell that an element offers solute to.
template <class Visit>
INLINE void for_each_cell_offer(const Solids& solids, const Solution& solution,
                                const Element& element, Visit visit) {
    const PlacedElement placed(solids.bodies, element);
    const i64 released = solute_released(placed.body, element);
    if (released == 0 || !(element.deficit > 1)) return;
    const f32 offer = ALMOST_ALL * f32(released) / element.deficit;
    ElementStencil(solids, placed).for_each_cell([&](u32 cell, f32 weight) {
        const i64 amount = i64(offer * weight * deficit_in(solution, solids.grid.sums[cell]));
        if (amount > 0) visit(cell, amount);
    });
}

STAGE(EachElement) offer_to_cells(u32 e, const Settings& settings, const Solution& solution,
                                  const Walls& walls, const Bodies& bodies, Projection& grid) {
    for_each_cell_offer(
        {settings, walls, bodies, grid}, solution, bodies.elements[e],
        [&](u32 cell, i64 amount) { atomic_add(grid.forcing[cell].offered, amount); });
}

STAGE(EachElement) give_to_cells(u32 e, const Settings& settings, const Solution& solution,
                                 const Walls& walls, const Projection& grid, Clock& clock,
                                 Dissolution& dissolution, Bodies& bodies) {
    Element& element = bodies.elements[e];
    Body& body = bodies.all[element.body];
    if (body.stream.release == 0) return;
    i64 given = 0;
    for_each_cell_offer(
        {settings, walls, bodies, grid}, solution, element, [&](u32 cell, i64 amount) {
            const f32 room = MAX_UPTAKE * deficit_in(solution, grid.sums[cell]);
            given += min(i64(f32(amount) * (room / f32(grid.forcing[cell].offered))), amount);
        });
    atomic_add(tally_of(dissolution).remainder, given);
    atomic_add(body.in_transit, solute_released(body, element) - given);
    recede_element(body, element, clock);
}

// Sets the share of their deficit that a cell's particles take up, with what is in transit.
STAGE(EachCell) take_up_solute(u32 n, const Solution& solution, const Walls& walls,
                               Dissolution& dissolution, Bodies& bodies, Projection& grid) {
    const u32 cell = nth_cell(n);
    const f32 deficit = deficit_in(solution, grid.sums[cell]);
    if (grid.sums[cell].solute > 0)
        atomic_add(tally_of(dissolution).dissolved, grid.sums[cell].solute / i64(VOLUME_SCALE / 8));
    grid.results[cell].centre.uptake = 0;
    if (!(deficit > 1) || !bodies.any_soluble) return;
    const f32 from_elements = min(f32(grid.forcing[cell].offered), MAX_UPTAKE * deficit);
    const i64 delivered = deliver_in_transit(dissolution, walls, site_point(grid, cell), deficit,
                                             MAX_UPTAKE * deficit - from_elements, bodies);
    if (delivered > 0) atomic_add(tally_of(dissolution).remainder, delivered);
    grid.results[cell].centre.uptake = (from_elements + f32(delivered)) / deficit;
}
