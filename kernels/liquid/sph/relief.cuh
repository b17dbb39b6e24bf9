// In a calm pool, most of a particle's pressure is taken out of its sums, as a hydrostatic field
// whose exact gradient is added back. On discrete particles a high even pressure acts as a
// stiffness, and would set deep, slow liquid like a jelly. What is kept is enough to keep the
// particles spread:
//
//     kept = (g·spacing + u²)/2 + (u/Fr)⁴/(g·H)
//
// The last term ends the relief as u nears Fr·√(gH): by then the stiffness no longer matters. A
// flow disturbs the pressure about as far as the pool is deep, so u is the greatest speed of the
// liquid in a particle's *zone*, which is half that wide, and in the zones round it.
#pragma once

#include "core/block.cuh"
#include "liquid/sph/fields.cuh"

constexpr f32 RELIEF_FROUDE = 0.3f;  // Fr
// The share of a zone's squared speed that is left after a step.
constexpr f32 ZONE_MEMORY = 0.99f;

struct Relief {
    f32 pressure;
    f32 share;  // of the hydrostatic gradient
};

INLINE u32 zone_index(const Zones& zones, IVec3 at) {
    const auto within = [&](u32 axis) { return clamp(at[axis], 0, i32(zones.counts[axis]) - 1); };
    return within(0) + zones.counts.x * (within(1) + zones.counts.y * within(2));
}

INLINE u32 zone_of(const Zones& zones, Vec3 point) {
    return zone_index(zones, ((point - zones.corner) * zones.per_metre).as<i32>());
}

INLINE Relief relief_of(const Sph& sph, const Neighbour<f32>& self) {
    if (sph.pool_pressure == 0) return {};
    const f32 kept = sph.zones.kept_pressures[zone_of(sph.zones, self.position)];
    const f32 relieved = clamp(self.pressure - kept, 0.0f, 1.5f * sph.pool_pressure);
    return {relieved, min(relieved / max(kept, 1e-12f), 1.0f)};
}

INLINE void note_speed(Sph& sph, Vec3 position, f32 speed_squared) {
    if (sph.pool_pressure > 0)
        atomic_max(sph.zones.squared_speeds[zone_of(sph.zones, position)], speed_squared);
}

// Starts a step.
STAGE(OneBlock) choose_kept_pressures(u32, const Settings& settings, Sph& sph) {
    Zones& zones = sph.zones;
    in_parallel(zones.kept_pressures.size(), [&](u32 zone) {
        const UVec3 at = {zone % zones.counts.x, zone / zones.counts.x % zones.counts.y,
                          zone / (zones.counts.x * zones.counts.y)};
        f32 squared = 0;
        for (i32 n = 0; n < 27; n++) {
            const IVec3 offset = {n % 3 - 1, n / 3 % 3 - 1, n / 9 - 1};
            squared = max(squared, zones.squared_speeds[zone_index(zones, at.as<i32>() + offset)]);
        }
        zones.kept_pressures[zone] = (length(settings.gravity) * settings.spacing + squared) / 2 +
                                     square(squared / square(RELIEF_FROUDE)) / sph.pool_pressure;
    });
    in_parallel(zones.squared_speeds.size(),
                [&](u32 zone) { zones.squared_speeds[zone] *= ZONE_MEMORY; });
}
