// Drains remove the liquid that is inside their shapes, and count its solute.
#pragma once

#include "geometry/shapes.cuh"
#include "layout/materials.h"
#include "layout/sources.h"
#include "search/grid.cuh"

INLINE bool is_in_drain(const Walls& walls, const Sources& sources, Vec3 point) {
    for (u32 d = walls.count; d < walls.count + sources.drain_count; d++) {
        if (wall_distance(walls, walls.all[d], point) < 0) return true;
    }
    return false;
}

// The first pass of the sort, which leaves out the liquid that is in a drain.
STAGE(EachParticle) drain_or_count(u32 i, const Solution& solution, const Walls& walls,
                                   Sources& sources, Particles& particles, Grid& grid) {
    const Vec3 position = position_of(particles, i);
    if (!is_in_drain(walls, sources, position)) return count_in_cell(grid, i, position);
    leave_out(grid, i);
    for (u32 s = 0; s < solution.substances.size(); s++)
        atomic_add(sources.totals->drained[s], solute_of(particles, s, i));
    atomic_increment(particles.counts->removed);
    if (sources.inlets.size() == 0) return;
    if (sources.inlets[i] != 0) atomic_add(sources.totals->resident, -1);
    if (!sources.totals->has_drained) atomic_or(sources.totals->has_drained, 1);
}
