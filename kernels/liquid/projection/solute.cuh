// The bodies' wetting and their solute, through the grid.
//
// An element offers its solute to the cells that it sees, in proportion to their weights and to
// what they lack of saturation. Each cell passes what it accepts to its particles, in the same
// proportion.
#pragma once

#include "dissolution/weighing.cuh"
#include "liquid/projection/surface.cuh"

// The liquid that a cell's particles make up, in particles.
INLINE f32 particles_in(const CellSums& sums) { return f32(sums.amount) * (8 / VOLUME_SCALE); }

// 1 - C/C_sat. It is zero where there is no liquid.
INLINE f32 undersaturation_in(const Solution& solution, const Projection& grid, u32 cell, u32 s) {
    const i64 saturated = solution.substances[s].saturation * grid.sums[cell].amount;
    const i64 solute = solute_sum(grid, cell, s);
    return saturated > solute ? f32(saturated - solute) / f32(saturated) : 0;
}

// The same round a point.
INLINE f32 undersaturation_at(const Solution& solution, const CellStencil& stencil, u32 s) {
    f32 particles = 0, lack = 0;
    stencil.for_each_cell([&](u32 cell, f32 weight) {
        const f32 held = weight * particles_in(stencil.grid.sums[cell]);
        particles += held;
        lack += held * undersaturation_in(solution, stencil.grid, cell, s);
    });
    return min(lack / max(particles, 1e-9f), 1.0f);
}

// The solute that a cell's particles lack of saturation.
INLINE f32 deficit_in(const Solution& solution, const Projection& grid, u32 cell, u32 s) {
    return undersaturation_in(solution, grid, cell, s) * particles_in(grid.sums[cell]) *
           f32(solution.substances[s].saturation);
}

// Calls `take(deficit)` with what a particle's volume round a point lacks, and then
// `visit(cell, amount)` with each cell's share of what that returns.
template <class Take, class Visit>
INLINE void share_among_cells(const Solution& solution, const CellStencil& stencil, u32 s,
                              Take take, Visit visit) {
    const auto deficit_at = [&](u32 cell) { return deficit_in(solution, stencil.grid, cell, s); };
    f32 deficit = 0;
    stencil.for_each_cell([&](u32 cell, f32 weight) { deficit += weight * deficit_at(cell); });
    if (!(deficit > 1)) return;
    const f32 share = take(deficit / 8) / deficit;
    stencil.for_each_cell([&](u32 cell, f32 weight) {
        const i64 amount = i64(share * weight * deficit_at(cell));
        if (amount > 0) visit(cell, amount);
    });
}

// What a cell takes of one of its offers, once it has them all.
INLINE i64 accepted_by(const Solution& solution, const Projection& grid, u32 cell, u32 s,
                       i64 amount) {
    const f32 accepted =
        MAX_UPTAKE * deficit_in(solution, grid, cell, s) / f32(offered_to(grid, cell, s));
    return accepted < 1 ? i64(f32(amount) * accepted) : amount;
}

// The cells round one of an element's stations.
INLINE CellStencil station_stencil(const Solids& solids, const PlacedElement& placed, u32 station) {
    const f32 cell = solids.grid.cell;
    f32 standoff =
        station == 0 && is_resolved(solids.settings, placed.body) ? MIN_RAY_STRIDE * cell : 0;
    // Standing off its own body must not take it through a thin solid that faces it.
    const Vec3 off = placed.point + placed.normal * standoff;
    if (standoff > 0 && is_out_of_sight(solids.settings, solids.walls, solids.bodies, placed.point,
                                        off, placed.index))
        standoff = 0;
    CellStencil stencil =
        stencil_at(solids, placed.point + station_offset(solids.settings, placed, station) +
                               placed.normal * standoff);
    stencil.t = clamp_each(stencil.t - placed.normal * (standoff / cell), 0, 1);
    return stencil;
}

STAGE(EachElement) wet_from_grid(u32 e, const Settings& settings, const Walls& walls,
                                 const Projection& grid, Bodies& bodies) {
    Element& element = bodies.elements[e];
    const PlacedElement placed(bodies, element);
    const CellStencil stencil = station_stencil({settings, walls, bodies, grid}, placed, 0);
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
    const auto station_at = [&](const PlacedElement& placed, u32 n, u32 s) {
        const CellStencil stencil = station_stencil({settings, walls, bodies, grid}, placed, n);
        f32 particles = 0;
        stencil.for_each_cell(
            [&](u32 cell, f32 weight) { particles += weight * particles_in(grid.sums[cell]); });
        return Station{particles > 0 && stencil.depth() > 0,
                       undersaturation_at(solution, stencil, s),
                       n <= LAST_SLIP_STATION ? stencil.velocity() : Vec3{}};
    };
    look_outside(settings, solution, dissolution, clock, walls, bodies, {}, bodies.elements[e],
                 station_at);
}

// Calls `visit(cell, amount)` for each cell that an element offers solute to.
template <class Visit>
INLINE void for_each_cell_offer(const Solids& solids, const Solution& solution,
                                const Element& element, Visit visit) {
    if (element.release == 0) return;
    const PlacedElement placed(solids.bodies, element);
    for_each_station(solids.settings, placed.body, element, [&](u32 n, auto take) {
        share_among_cells(solution, station_stencil(solids, placed, n), element.substance, take,
                          visit);
    });
}

STAGE(EachElement) offer_to_cells(u32 e, const Settings& settings, const Solution& solution,
                                  const Walls& walls, const Bodies& bodies, Projection& grid) {
    const Element& element = bodies.elements[e];
    for_each_cell_offer({settings, walls, bodies, grid}, solution, element,
                        [&](u32 cell, i64 amount) {
                            atomic_add(offered_to(grid, cell, element.substance), amount);
                        });
}

STAGE(EachElement) give_to_cells(u32 e, const Settings& settings, const Solution& solution,
                                 const Walls& walls, const Projection& grid, Clock& clock,
                                 Dissolution& dissolution, Bodies& bodies) {
    Element& element = bodies.elements[e];
    i64 given = 0;
    for_each_cell_offer({settings, walls, bodies, grid}, solution, element,
                        [&](u32 cell, i64 amount) {
                            given += accepted_by(solution, grid, cell, element.substance, amount);
                        });
    if (given > 0) atomic_add(tally_of(dissolution).remainder[element.substance], given);
    take_given(solution, given, element, bodies, dissolution, clock);
}

// The share of their deficit that a cell's particles take up.
INLINE f32 uptake_in(const Solution& solution, const Projection& grid, u32 cell, u32 s) {
    if (grid.forcing.size() == 0 || offered_to(grid, cell, s) == 0) return 0;
    return min(f32(offered_to(grid, cell, s)) / deficit_in(solution, grid, cell, s), MAX_UPTAKE);
}
