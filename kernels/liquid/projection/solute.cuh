// The bodies' wetting and their solute, through the grid.
//
// An element offers its solute to the cells that it sees, in proportion to their weights and to
// what they lack of saturation. Each cell passes what it accepts to its particles, in the same
// proportion.
#pragma once

#include "dissolution/recession.cuh"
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

// The cells round one of an element's stations.
struct ElementStencil {
    const Projection& grid;
    u32 lowest, corners;
    Vec3 t;

    INLINE ElementStencil(const Solids& solids, const PlacedElement& placed, u32 station)
        : grid(solids.grid) {
        f32 standoff = station == 0 && is_resolved(solids.settings, placed.body)
                           ? MIN_RAY_STRIDE * grid.cell
                           : 0;
        // Standing off its own body must not take it through a thin solid that faces it.
        const Vec3 off = placed.point + placed.normal * standoff;
        if (standoff > 0 && is_out_of_sight(solids.settings, solids.walls, solids.bodies,
                                            placed.point, off, placed.index))
            standoff = 0;
        const Vec3 at =
            among_centres(grid, placed.point + station_offset(solids.settings, placed, station) +
                                    placed.normal * standoff);
        t = fraction_of(at);
        lowest = find_cell(grid, round_down(at));
        corners = corners_in_sight(solids, lowest, grid.groups[lowest], t);
        t -= placed.normal * (standoff / grid.cell);
        t = {clamp(t.x, 0.0f, 1.0f), clamp(t.y, 0.0f, 1.0f), clamp(t.z, 0.0f, 1.0f)};
    }

    // Calls `visit(cell, weight)`.
    template <class Visit> INLINE void for_each_cell(Visit visit) const {
        const CornerWeights weights(t, corners);
        UNROLLED for (u32 n = 0; n < 8; n++) {
            if (corners >> n & 1) visit(offset_cell(grid, lowest, corner_offset(n)), weights.of[n]);
        }
    }

    // Under the free surface, in cells.
    INLINE f32 depth() const {
        f32 sum = 0;
        for_each_cell([&](u32 cell, f32 weight) {
            sum -= weight * (cell < TILE_CELLS ? 1 : grid.medium[cell].level);
        });
        return sum;
    }

    // As the particles gave it to the open faces of its cells.
    INLINE Vec3 velocity() const {
        Vec3 mean;
        UNROLLED for (u32 axis = 0; axis < 3; axis++) {
            const FaceStencil stencil(t, axis);
            const CornerWeights weights(stencil.t);
            f32 momentum = 0, weight = 0;
            UNROLLED for (u32 n = 0; n < 8; n++) {
                const u32 cell = offset_cell(grid, lowest, stencil.holder(n));
                const f32 share = corners >> stencil.corner(n) & 1
                                      ? weights.of[n] * grid.cuts[cell].open[axis]
                                      : 0;
                momentum += share * grid.sums[cell].momentum[axis];
                weight += share * grid.sums[cell].weight[axis];
            }
            mean[axis] = mean_velocity(grid, momentum, max(weight, 1e-3f));
        }
        return mean;
    }
};

STAGE(EachElement) wet_from_grid(u32 e, const Settings& settings, const Walls& walls,
                                 const Projection& grid, Bodies& bodies) {
    Element& element = bodies.elements[e];
    const PlacedElement placed(bodies, element);
    const ElementStencil stencil({settings, walls, bodies, grid}, placed, 0);
    const f32 depth = stencil.depth();
    f32 amount = 0;
    stencil.for_each_cell([&](u32 cell, f32 weight) {
        const Contents contents(grid, cell);
        amount += weight * contents.amount / contents.capacity;
    });
    if (amount == 0 && !placed.body.is_wet) return dry_element(element);
    // An element is about half a cell wide.
    const f32 wetness = amount > 0 ? ramp(depth, -0.25f, 0.25f) : 0;
    const LiquidAtElement liquid = {wetness, depth * length(settings.gravity) * grid.cell,
                                    amount > 0 ? 1 / (1 + amount) : 0};
    wet_element(settings, placed, Surroundings(settings, walls, bodies, placed), liquid, element,
                bodies);
}

STAGE(EachElement) look_through_grid(u32 e, const Settings& settings, const Solution& solution,
                                     const Dissolution& dissolution, const Clock& clock,
                                     const Walls& walls, const Projection& grid, Bodies& bodies) {
    const auto station_at = [&](const PlacedElement& placed, u32 n) {
        const ElementStencil stencil({settings, walls, bodies, grid}, placed, n);
        f32 particles = 0, lack = 0;
        stencil.for_each_cell([&](u32 cell, f32 weight) {
            const f32 held = weight * particles_in(grid.sums[cell]);
            particles += held;
            lack += held * undersaturation_in(solution, grid.sums[cell]);
        });
        return Station{particles > 0 && stencil.depth() > 0,
                       min(lack / max(particles, 1e-9f), 1.0f),
                       n <= LAST_SLIP_STATION ? stencil.velocity() : Vec3{}};
    };
    look_outside(settings, solution, dissolution, clock, walls, bodies, {}, bodies.elements[e],
                 station_at);
}

// Calls `visit(cell, amount)` for each cell that an element offers solute to.
template <class Visit>
INLINE void for_each_cell_offer(const Solids& solids, const Solution& solution,
                                const Element& element, Visit visit) {
    const PlacedElement placed(solids.bodies, element);
    for_each_station(solids.settings, placed.body, element, [&](u32 n, auto take) {
        const ElementStencil stencil(solids, placed, n);
        const auto deficit_at = [&](u32 cell) {
            return deficit_in(solution, solids.grid.sums[cell]);
        };
        f32 deficit = 0;
        stencil.for_each_cell([&](u32 cell, f32 weight) { deficit += weight * deficit_at(cell); });
        if (!(deficit > 1)) return;
        const f32 share = take(deficit / 8) / deficit;
        stencil.for_each_cell([&](u32 cell, f32 weight) {
            const i64 amount = i64(share * weight * deficit_at(cell));
            if (amount > 0) visit(cell, amount);
        });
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
    i64 given = 0;
    for_each_cell_offer({settings, walls, bodies, grid}, solution, element,
                        [&](u32 cell, i64 amount) {
                            const f32 room = MAX_UPTAKE * deficit_in(solution, grid.sums[cell]);
                            const f32 accepted = room / f32(grid.forcing[cell].offered);
                            given += accepted < 1 ? i64(f32(amount) * accepted) : amount;
                        });
    if (given > 0) atomic_add(tally_of(dissolution).remainder, given);
    recede_element(settings, given, element, bodies, clock);
}

// The share of their deficit that a cell's particles take up.
INLINE f32 uptake_in(const Solution& solution, const Projection& grid, u32 cell) {
    if (grid.forcing.size() == 0 || grid.forcing[cell].offered == 0) return 0;
    return min(f32(grid.forcing[cell].offered) / deficit_in(solution, grid.sums[cell]), MAX_UPTAKE);
}
