// The liquid just outside an element's diffusion layer: its concentration, and its slip.
//
// A real layer is far thinner than a particle, and k stands for all of it. But the particles that
// touch the element carry that layer's solute, `speedup` times over. So the liquid is sampled at
// *stations* along the normal, as far as no wall, body or air comes between. With u = 1 - C/C_sat,
//
//     δ = speedup·k·t,   u = min(u_far, u_touching + u_far·4·(δ/Δ)^⅔)
//
// δ is the depth that the element saturates in the time t for which liquid passes it, Δ the
// stations' distance, and u_far that of the last station, which is up to two beyond 2δ, if it is
// greater. The last term bounds what the body's own plume can have added, so liquid that is rich
// for any other reason still counts.
#pragma once

#include "dissolution/wetting.cuh"
#include "solids/parts.cuh"
#include "solids/sight.cuh"

// In spacings.
constexpr f32 STATION_DISTANCE = 2;
// The slip is read at the stations up to this one.
constexpr u32 LAST_SLIP_STATION = 2;
// The search ends at a further one whose u is not this many times the last.
constexpr f32 LEVEL_PROFILE = 1.02f;
// The most stations that an element's solute may fill.
constexpr u32 MAX_STATIONS_FILLED = 8;

// The liquid at a station, as the solver has it.
struct Station {
    bool is_liquid;
    f32 undersaturation;
    Vec3 velocity;
};

// From the element.
INLINE Vec3 station_offset(const Settings& settings, const PlacedElement& placed, u32 n) {
    return placed.normal * (n * STATION_DISTANCE * settings.spacing);
}

// The diameter of a ball with the body's area.
INLINE f32 surface_diameter(const Body& body) { return sqrtf(body.shape.area / PI); }

// The speed at which the flow, or else the solution's own weight, carries solute off an element.
INLINE f32 clearing_speed(const Settings& settings, const Substance& substance, const Body& body,
                          const Element& element) {
    const f32 fall = sqrtf(length(solution_gravity(settings, substance)) * surface_diameter(body));
    return max(length(element.slip), fall);
}

// `station_at(placed, n, s)` samples the liquid for substance `s`. All of a team call this, and the
// first lane writes.
template <class StationAt>
INLINE void look_outside(const Settings& settings, const Solution& solution,
                         const Dissolution& dissolution, const Clock& clock, const Walls& walls,
                         const Bodies& bodies, Team team, Element& element, StationAt station_at) {
    const Body& body = bodies.all[element.body];
    if (!body.is_soluble) return;
    if (team.lane == 0) {
        choose_part(body, element);
        element.substance = substance_of(body, element);
    }
    team.wait();
    if (element.substance == NONE) return;
    const Substance& substance = solution.substances[element.substance];
    const PlacedElement placed(bodies, element);
    const f32 diameter = surface_diameter(body);
    const f32 passage = min(
        diameter / max(clearing_speed(settings, substance, body, element), 1e-9f), f32(clock.time));
    const f32 depth =
        dissolution.speedup * element.coefficient * passage / (STATION_DISTANCE * settings.spacing);
    const u32 filled = 1 + u32(min(2 * depth, MAX_STATIONS_FILLED - 1.0f));

    const Vec3 own_velocity = velocity_at(body, placed.point);
    const auto along_surface = [&](Vec3 a) { return a - placed.normal * dot(a, placed.normal); };
    f32 touching = 0, furthest = 0, weights = 0, stream_speed = 0;
    Vec3 slip{}, from = placed.point;
    u32 n = 0;
    for (; n < filled + 2; n++) {
        const Vec3 to = placed.point + station_offset(settings, placed, n);
        if (n > 0 && is_out_of_sight(settings, walls, bodies, from, to)) break;
        const Station station = station_at(placed, n, element.substance);
        if (n > 0 && !station.is_liquid) break;
        from = to;
        if (n == 0) touching = station.undersaturation;
        const bool is_beyond_layer = station.undersaturation < LEVEL_PROFILE * furthest;
        furthest = station.undersaturation;
        if (n > LAST_SLIP_STATION && is_beyond_layer) break;
        if (n > LAST_SLIP_STATION) continue;
        // The edge of the momentum layer is where the slip is greatest.
        const Vec3 here = along_surface(station.velocity - own_velocity);
        const f32 weight = square(dot(here, here)) + 1e-24f;
        slip += here * weight;
        weights += weight;
        stream_speed = length(station.velocity - own_velocity);
    }
    slip = slip / weights;
    furthest = max(furthest, touching);

    // The body's own plume is no stream: natural convection stands for it.
    const Vec3 gravity = along_surface(solution_gravity(settings, substance)),
               down = normalize(gravity);
    const f32 plume = sqrtf(2 * length(gravity) * (furthest - touching) * diameter);
    slip -= down * clamp(dot(slip, down), 0.0f, plume);

    // Every lane must have read the element before it changes.
    team.wait();
    if (team.lane != 0) return;
    element.stream_speed = stream_speed;
    element.slip = unrotate(body.orientation, slip);
    element.undersaturation = min(furthest, touching + furthest * 4 * cbrtf(square(depth)));
    element.stations = min(filled, n);
    element.is_in_the_open = n > 1;
}
