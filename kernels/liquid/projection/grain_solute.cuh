// Grains dissolve by Noyes and Whitney's law, with the k of a sphere (materials/sphere_laws.cuh)
// and the concentration of the cells round them:
//
//     d(diameter)/dt = -2·speedup·k·(C_sat - C)/ρ
#pragma once

#include "liquid/projection/grains.cuh"
#include "liquid/projection/solute.cuh"
#include "materials/sphere_laws.cuh"

// Grains are dry this many cells over the free surface, and wet this many under it.
constexpr f32 DRY_HEIGHT = 0.1f, WET_DEPTH = 0.2f;
// A parcel has gone when the liquid has left it no more than this share of what it offered, and a
// few units besides.
constexpr f32 PARCEL_TRACE = 1e-3f, TRACE_UNITS = 16;
// The sums that judge a speed-up are of amounts over this.
constexpr f32 PACE_UNIT = 256;

// Of a grain's volume, when its diameter shrinks by a share.
INLINE f32 share_lost(f32 shrinkage) {
    shrinkage = min(shrinkage, 1.0f);
    return shrinkage * (3 - shrinkage * (3 - shrinkage));
}

template <class Visit>
INLINE void for_each_grain_offer(const Solution& solution, const Projection& grid,
                                 const Powder& powder, const Parcel& parcel, Visit visit) {
    share_among_cells(
        solution, stencil_of(grid, parcel), powder.substance,
        [&](f32) { return ALMOST_ALL * parcel.release; }, visit);
}

// Also finds how wet each parcel is.
STAGE(EachParcel) offer_grain_solute(u32 n, const Settings& settings, const Solution& solution,
                                     const Clock& clock, const Dissolution& dissolution,
                                     Powders& powders, Projection& grid) {
    Parcel& parcel = powders.parcels[n];
    parcel.release = parcel.coefficient = 0;
    if (!is_present(parcel)) return;
    const Powder& powder = powders.all[parcel.powder];
    const CellStencil stencil = stencil_of(grid, parcel);
    // One that is in a gap too narrow for the grid stays as it was.
    if (stencil.corners != 0) parcel.wetness = ramp(stencil.depth(), -DRY_HEIGHT, WET_DEPTH);
    if (powder.substance == NONE || parcel.wetness == 0) return;

    const Substance& substance = solution.substances[powder.substance];
    const f32 diameter = grain_diameter(powder, parcel);
    const f32 undersaturation = undersaturation_at(solution, stencil, powder.substance);
    parcel.coefficient =
        dissolution.transfer_coefficient >= 0
            ? dissolution.transfer_coefficient
            : sphere_coefficient(settings, solution, substance, diameter,
                                 length(parcel.velocity - parcel.stream), undersaturation);
    const f32 shrinkage = 2 * dissolution.speedup * parcel.coefficient *
                          saturated_fraction(substance) * parcel.wetness * clock.time_step /
                          diameter;
    parcel.release = f32(parcel.amount) * share_lost(shrinkage * undersaturation);
    for_each_grain_offer(solution, grid, powder, parcel, [&](u32 cell, i64 amount) {
        atomic_add(offered_to(grid, cell, powder.substance), amount);
    });
    if (parcel.phase == PARCEL_RESTING) return;
    const f32 mixed = 1 - richness_of(substance, dissolution.state->mean_amounts[powder.substance]);
    atomic_add(powders.states[parcel.powder].due,
               llrintf(f32(parcel.amount) * share_lost(shrinkage * mixed) / PACE_UNIT));
}

STAGE(EachParcel) give_grain_solute(u32 n, const Solution& solution, const Projection& grid,
                                    Dissolution& dissolution, Powders& powders) {
    Parcel& parcel = powders.parcels[n];
    if (parcel.release == 0) return;
    const Powder& powder = powders.all[parcel.powder];
    i64 given = 0;
    for_each_grain_offer(solution, grid, powder, parcel, [&](u32 cell, i64 amount) {
        given += accepted_by(solution, grid, cell, powder.substance, amount);
    });
    if (parcel.phase == PARCEL_FREE)
        atomic_add(powders.states[parcel.powder].given, llrintf(f32(given) / PACE_UNIT));
    if (f32(parcel.amount - given) <= PARCEL_TRACE * parcel.release + TRACE_UNITS) {
        given = parcel.amount;
        parcel.phase = PARCEL_GONE;
    }
    parcel.amount -= given;
    atomic_add(tally_of(dissolution).remainder[powder.substance], given);
    const i64 vacated = swelling_of(solution.substances[powder.substance], given);
    parcel.vacated += vacated;
    atomic_add(powders.vacated[0], vacated);
}
