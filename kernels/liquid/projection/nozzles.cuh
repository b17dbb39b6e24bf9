// An emitter adds particles at the back of its nozzle. Where there is liquid or a solid behind
// that, and no air for the jet to leave, the pressure solve is told of their volume.
#pragma once

#include "liquid/projection/viscosity.cuh"
#include "sources/emitters.cuh"

// How far behind the nozzle air is looked for, in cells.
constexpr f32 BEHIND_NOZZLE = 1.5f;

struct EachNozzlePoint : Domain<Sources> {
    INLINE static u32 count(const Sources& sources) { return sources.nozzle_points.size(); }
    INLINE static u32 capacity(const Sources& sources) { return count(sources); }
};

STAGE(EachNozzlePoint) add_inflow(u32 n, const Settings& settings, const Clock& clock,
                                  const Walls& walls, const Bodies& bodies, const Sources& sources,
                                  Projection& grid) {
    u32 e = 0;
    while (n >= sources.emitters[e].first_point + sources.emitters[e].point_count) e++;
    const Emitter& emitter = sources.emitters[e];
    const Vec3 point = emitter.position + rotate(emitter.rotation, sources.nozzle_points[n]);
    if (!is_pouring(sources, e, clock.time)) return;

    const Vec3 at = among_centres(grid, point), t = fraction_of(at);
    const Vec3 behind =
        at - rotate(emitter.rotation, {0, 0, BEHIND_NOZZLE}) + Vec3{0.5f, 0.5f, 0.5f};
    const u32 back = find_cell(grid, round_down(behind)), lowest = find_cell(grid, round_down(at));
    if (back < TILE_CELLS || lowest < TILE_CELLS) return;
    if (grid.sites[back].clearance > 0 && !is_liquid(grid, back)) return;

    const CornerWeights weights(
        t, corners_in_sight({settings, walls, bodies, grid}, lowest, grid.groups[lowest], t));
    const f32 inflow =
        particle_volume(settings) / emitter.pitch * emitter.speed / square(grid.cell);
    for (u32 corner = 0; corner < 8; corner++) {
        const u32 cell = offset_cell(grid, lowest, corner_offset(corner));
        if (is_liquid(grid, cell))
            atomic_add_fixed(grid.forcing[cell].inflow, inflow * weights.of[corner], FORCING_UNIT);
    }
}
