// The powders' rows of the tables, and their sprites. Nothing here changes a run.
#pragma once

#include "dissolution/parcels.cuh"
#include "layout/diagnostics.h"

STAGE(EachParcel) sum_parcels(u32 n, const Settings& settings, Powders& powders) {
    const Parcel& parcel = powders.parcels[n];
    const Powder& powder = powders.all[parcel.powder];
    PowderTotals& totals = powders.totals[parcel.powder];
    atomic_add(totals.amount, parcel.amount);
    atomic_add(totals.waiting, parcel.phase == PARCEL_WAITING ? parcel.amount : 0);
    if (!is_present(parcel)) return;
    atomic_add(totals.resting, parcel.phase == PARCEL_RESTING ? parcel.amount : 0);
    const f32 weight = f32(parcel.amount) / f32(powder.quota);
    const f32 size = grain_diameter(powder, parcel) / powder.median_diameter;
    const f32 area = weight / size * parcel.wetness;
    atomic_add_fixed(totals.weight, weight, 1);
    atomic_add_fixed(totals.position, parcel.position * weight, settings.spacing);
    atomic_add_fixed(totals.velocity, parcel.velocity * weight, GRAIN_SPEED_UNIT);
    atomic_add_fixed(totals.diameter, size * weight, 1);
    atomic_add_fixed(totals.area, area, 1);
    atomic_add_fixed(totals.coefficient, area * parcel.coefficient, GRAIN_SPEED_UNIT);
}

// The parcels' sprites follow the liquid's. In place of a concentration and a pressure, a parcel's
// has the area that its grains hide and their radius.
STAGE(EachParcel) write_grain_sprites(u32 n, const Particles& particles, const Powders& powders,
                                      Diagnostics& diagnostics) {
    const Parcel& parcel = powders.parcels[n];
    const Powder& powder = powders.all[parcel.powder];
    const f32 radius = is_present(parcel) ? grain_diameter(powder, parcel) / 2 : 0;
    diagnostics.sprites[particles.counts->particles + n] = {parcel.position.x,
                                                            parcel.position.y,
                                                            parcel.position.z,
                                                            PI * square(radius) * parcel.grains,
                                                            length(parcel.velocity),
                                                            radius,
                                                            powder.colour};
}
