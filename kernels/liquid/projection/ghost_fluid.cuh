// The ghost-fluid method (Gibou et al. 2002) puts zero pressure at the free surface itself, which
// is a share θ of the way from a centre in the liquid to one in the air. From the cells' levels,
//
//     θ = φ_liquid/(φ_liquid - φ_air)
//
// Where gravity is oblique to the grid, still water meets air on two or three sides of a cell. If
// the levels' small errors gave each side its own surface, no pressure could balance them all, and
// the water would circulate for ever. So those sides share one plane. It is an isobar, so its
// normal n is that of the pressure's gradient, and with d its distance from the centre,
//
//     θ_side = d/n_side,   d = Σ n_side²·(θ·n_side)/Σ n_side²
#pragma once

#include "liquid/projection/surface.cuh"

// The least θ, and the least d.
constexpr f32 MIN_SURFACE_DISTANCE = 0.01f;
// A side looks upwards if the cosine between it and that direction is greater than this.
constexpr f32 MIN_RISE = 0.01f;
// The shared plane stands for a side's own crossing if their θ differ by less than the first of
// these. Past the second, the surface is taken to be truly bent.
constexpr f32 FLAT_SURFACE = 0.25f, BENT_SURFACE = 0.5f;

INLINE f32 own_crossing(const Projection& grid, u32 wet, u32 dry) {
    const f32 depth = -grid.medium[wet].level;
    return depth / (depth + grid.medium[dry].level);
}

// The surface's normal along one side of a cell, to any scale. It is taken from the opposite side,
// where the last step's pressure gradient did not depend on this side's θ.
INLINE f32 normal_along(const Settings& settings, const Projection& grid, u32 wet, u32 axis,
                        f32 sign) {
    const u32 opposite = sign > 0 ? wet : next_cell(grid, wet, axis, true);
    const f32 felt = grid.past[opposite].acceleration[axis] / length(settings.gravity);
    return max(sign * (grid.up[axis] + felt), MIN_RISE);
}

// θ on one side of a cell of liquid, which has the cell `dry` beyond it.
INLINE f32 surface_crossing(const Settings& settings, const Projection& grid, u32 wet, u32 dry,
                            u32 axis, f32 sign) {
    const f32 own = own_crossing(grid, wet, dry), rise = sign * grid.up[axis];
    const bool is_oblique = rise > MIN_RISE && square(rise) < 1 - square(MIN_RISE);
    if (!is_oblique) return own;
    f32 distances = 0, weights = 0;
    for_each_side(grid, wet, [&](Side side) {
        if (side.sign * grid.up[side.axis] <= MIN_RISE) return;
        if (is_liquid(grid, side.beyond) || open_share(grid, side) == 0) return;
        const f32 normal = normal_along(settings, grid, wet, side.axis, side.sign);
        distances += square(normal) * own_crossing(grid, wet, side.beyond) * normal;
        weights += square(normal);
    });
    const f32 distance = max(distances / weights, MIN_SURFACE_DISTANCE);
    const f32 shared = distance / normal_along(settings, grid, wet, axis, sign);
    return own + (shared - own) * ramp(fabsf(shared - own), BENT_SURFACE, FLAT_SURFACE);
}

// The change of velocity that a unit difference of pressure makes at a cell's lower face, which is
// open and has liquid on at least one side.
INLINE f32 face_mobility(const Settings& settings, const Projection& grid, u32 cell, u32 axis) {
    const u32 below = next_cell(grid, cell, axis, false);
    const Medium own = grid.medium[cell], other = grid.medium[below];
    if (own.level < 0 && other.level < 0) return 2 / (own.density + other.density);
    const bool is_air_below = own.level < 0;
    const f32 crossing = surface_crossing(settings, grid, is_air_below ? cell : below,
                                          is_air_below ? below : cell, axis, is_air_below ? -1 : 1);
    return 1 / ((is_air_below ? own : other).density * max(crossing, MIN_SURFACE_DISTANCE));
}
