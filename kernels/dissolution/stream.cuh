// The free stream around a body, and the rate at which the body dissolves into it.
//
//     dm/dt = k·A·(C_sat - C)                                      Noyes & Whitney 1897
//     k·d/D = 2 + 0.50·(Gr·Sc)^¼ + 0.48·Re^½·Sc^⅓                  Garner & Grafton 1954, plus 2
//
// A real diffusion layer is far thinner than a particle, and k stands for it. So C and the speed
// in Re are those of the liquid half a diameter to one diameter from the surface: the nearest
// particles' values would change with the spacing and with `speedup`. Nearer liquid counts for a
// little, which matters only where a small vessel leaves no other.
#pragma once

#include "geometry/walls.cuh"
#include "layout/dissolution.h"
#include "materials/solution.cuh"
#include "solids/body_grid.cuh"
#include "solids/buoyancy.cuh"

constexpr f32 NEAR_LIQUID_WEIGHT = 1.0f / 64;

// With `speedup`, a body can fill a puddle with brine that the flow would in life have had time to
// clear. Its stream then widens, by up to this many spacings, until it holds liquid with room.
constexpr f32 MAX_WIDENING = 8;

// While a body is wet, solute stays in transit until it would fill this share of the room near it.
constexpr f32 MIN_DELIVERY = 1e-4f;

// In one exchange, a surface saturates no more than this depth of liquid, and recedes no further
// than this. Both are in spacings.
constexpr f32 MAX_TRANSFER_DEPTH = 0.25f;
constexpr f32 MAX_RECESSION = 0.02f;
// Nor further than this many of its own cells.
constexpr f32 MAX_CELL_RECESSION = 0.04f;

INLINE f32 max_transfer_depth(const Solution& solution) {
    return min(MAX_TRANSFER_DEPTH,
               MAX_RECESSION / max(volume_fraction(solution.saturation), 1e-9f));
}

// The time that the exchange of solute which is under way stands for.
INLINE f32 exchange_interval(const Dissolution& dissolution, const Clock& clock) {
    return f32(clock.time - dissolution.state->exchange_time);
}

// The longest interval in which transfer keeps within `max_transfer_depth`.
INLINE f32 max_transfer_interval(const Settings& settings, const Solution& solution,
                                 const Dissolution& dissolution) {
    const f32 speed = max(max(dissolution.state->max_transfer_coefficient,
                              dissolution.transfer_coefficient * dissolution.speedup),
                          1e-20f);
    return max_transfer_depth(solution) * settings.spacing / speed;
}

INLINE f32 stream_reach(const Dissolution& dissolution, const Stream& stream) {
    return stream.radius + max(stream.diameter, dissolution.min_stream_depth) + stream.widening;
}

// The weight of a point in a body's stream; zero beyond it or behind a wall.
INLINE f32 stream_weight(const Dissolution& dissolution, const Walls& walls, const Stream& stream,
                         Vec3 point) {
    const f32 distance = length(point - stream.centre), reach = stream_reach(dissolution, stream);
    if (distance >= reach) return 0;
    if (walls.first_occluder < walls.count && is_occluded(walls, stream.centre, point)) return 0;
    return distance > (stream.radius + reach) / 2 ? 1 : NEAR_LIQUID_WEIGHT;
}

INLINE bool has_stream(const Body& body) {
    return body.stream.wetted_area > 0 || body.in_transit > TRACE;
}

// Its area now, over that at its last survey.
INLINE f32 area_left(const Body& body) {
    return 1 - body.shape.area_loss * f32(body.surveyed_solute - body.solute) /
                   f32(body.surveyed_solute);
}

// A body that is dry or gone keeps its last stream, for the solute that is still in transit.
STAGE(EachBody) locate_streams(u32 b, const Settings& settings, const Walls& walls,
                               Bodies& bodies) {
    Body& body = bodies.all[b];
    const BodySums& sums = bodies.sums[b];
    Stream& stream = body.stream;
    const f32 wetted = from_fixed(sums.wetted_area, 1);
    stream.widening = stream.starved ? min(stream.widening + settings.spacing / 8,
                                           MAX_WIDENING * settings.spacing)
                                     : stream.widening * 0.99f;
    stream.wetted_area = 0;
    if (!body.is_soluble || wetted < 1e-6f) return;

    stream.wetted_area = wetted * body.shape.area * area_left(body);
    stream.diameter = sqrtf(stream.wetted_area / PI);
    const Vec3 mean = from_fixed(sums.area_moment, 1) / wetted, lever = mean * body.shape.radius;
    const f32 spread = from_fixed(sums.area_spread, 1) / wetted - dot(mean, mean);
    stream.radius = sqrtf(max(spread, 0.0f)) * body.shape.radius;
    stream.centre = body.centre.as<f32>() + lever;
    // The middle of a ring round a post is inside the post, from where nothing can be seen.
    for (u32 w = 0; w < walls.count; w++) {
        const Face face = wall_face(walls, walls.all[w], stream.centre);
        stream.centre += face.normal * max(settings.spacing / 2 - face.distance, 0.0f);
    }
}

STAGE(OneBlock) index_streams(u32, const Dissolution& dissolution, Bodies& bodies) {
    fill_grid(bodies.streams, bodies.state->bodies, [&](u32 b) {
        const Body& body = bodies.all[b];
        return extend(body.stream.centre,
                      has_stream(body) ? stream_reach(dissolution, body.stream) : 0);
    });
}

// Adds some liquid to the streams that it lies in. `amount` is in particles.
INLINE void add_to_streams(const Dissolution& dissolution, const Walls& walls, Vec3 here,
                           Vec3 velocity, f32 undersaturation, f32 amount, Bodies& bodies) {
    for_each_body_at(bodies.streams, bodies.state->bodies, here, [&](u32 b) {
        const Body& body = bodies.all[b];
        const f32 weight = amount * stream_weight(dissolution, walls, body.stream, here);
        if (weight == 0) return;
        BodySums& sums = bodies.sums[b];
        const Vec3 slip = velocity - velocity_at(body, here);
        atomic_add_fixed(sums.stream_weight, weight, 1);
        atomic_add_fixed(sums.stream_velocity, slip * weight, VELOCITY_UNIT);
        const Vec3 lever = (here - body.stream.centre) / stream_reach(dissolution, body.stream);
        atomic_add_fixed(sums.stream_swirl, cross(lever, slip) * weight, VELOCITY_UNIT);
        atomic_add_fixed(sums.stream_spread, dot(lever, lever) * weight, 1);
        atomic_add_fixed(sums.stream_offset, lever * weight, 1);
        atomic_add_fixed(sums.stream_undersaturation, undersaturation * weight, 1);
        // Rounded up, so that no more is delivered than there is.
        atomic_add(sums.nearby_undersaturation, i64(undersaturation * amount * FIXED_ONE) + 1);
    });
}

// Takes from the bodies the solute in transit that is due to some liquid, which lacks `deficit` of
// saturation. Returns the amount, which is at most `room`.
INLINE i64 deliver_in_transit(const Dissolution& dissolution, const Walls& walls, Vec3 here,
                              f32 deficit, f32 room, Bodies& bodies) {
    const auto for_each_delivery = [&](auto visit) {
        for_each_body_at(bodies.streams, bodies.state->bodies, here, [&](u32 b) {
            Body& body = bodies.all[b];
            const i64 amount = i64(body.stream.delivery * deficit);
            if (amount > 0 && stream_weight(dissolution, walls, body.stream, here) > 0)
                visit(body, amount);
        });
    };
    i64 offered = 0, delivered = 0;
    for_each_delivery([&](Body&, i64 amount) { offered += amount; });
    if (offered == 0) return 0;
    const f32 accepted = min(room / f32(offered), 1.0f);
    for_each_delivery([&](Body& body, i64 amount) {
        const i64 taken = min(i64(f32(amount) * accepted), amount);
        delivered += taken;
        atomic_add(body.in_transit, -taken);
    });
    return delivered;
}

// `undersaturation` is 1 - C/C_sat. Viscosity is that of the film, halfway from the stream to
// saturation.
INLINE f32 transfer_coefficient(const Settings& settings, const Solution& solution,
                                const Dissolution& dissolution, f32 diameter, f32 speed,
                                f32 undersaturation) {
    if (dissolution.transfer_coefficient >= 0) return dissolution.transfer_coefficient;
    const f32 excess = solution.saturated_density / solution.solvent_density - 1,
              film_density = 1 + excess * (1 - undersaturation / 2);
    const f32 viscosity =
        physical_viscosity(solution, i64(solution.saturation * (1 - undersaturation / 2))) /
        film_density;
    const f32 schmidt = viscosity / solution.diffusivity, reynolds = speed * diameter / viscosity;
    const f32 buoyancy = length(settings.gravity) * fabsf(excess) * undersaturation / film_density;
    const f32 grashof = buoyancy * diameter * square(diameter / viscosity);
    const f32 sherwood =
        2 + 0.50f * sqrtf(sqrtf(grashof * schmidt)) + 0.48f * sqrtf(reynolds) * cbrtf(schmidt);
    return sherwood * solution.diffusivity / diameter;
}

STAGE(EachBody) set_rates(u32 b, const Settings& settings, const Solution& solution,
                          const Clock& clock, Dissolution& dissolution, Bodies& bodies) {
    Body& body = bodies.all[b];
    const BodySums& sums = bodies.sums[b];
    Stream& stream = body.stream;
    stream.recession = stream.release = stream.delivery = 0;
    const f32 weight = from_fixed(sums.stream_weight, 1);
    if (weight == 0) return;

    // Solute in transit has claimed its share of the room already.
    const f32 claimed = f32(body.in_transit) /
                        (from_fixed(sums.nearby_undersaturation, 1) * f32(solution.saturation));
    const bool can_wait = stream.wetted_area > 0 && claimed < MIN_DELIVERY;
    stream.delivery = can_wait ? 0 : min(claimed, 1.0f) * 0.999f;
    const f32 undersaturation_left =
        from_fixed(sums.stream_undersaturation, 1) / weight * (1 - claimed);
    stream.starved = dissolution.speedup > 1 &&
                     undersaturation_left < 0.3f * dissolution.state->mean_undersaturation;
    if (stream.wetted_area == 0) return;
    // A body makes the liquid near it richer than the rest in proportion to its rate. That rate is
    // `speedup` times too high and the flow that carries solute off is not, so the excess is scaled
    // back.
    const f32 excess = (dissolution.state->mean_undersaturation -
                        from_fixed(sums.stream_undersaturation, 1) / weight) /
                       max(dissolution.speedup, 1.0f);
    const f32 undersaturation =
        clamp(dissolution.state->mean_undersaturation - excess, 0.0f, 1.0f) *
        max(1 - claimed, 0.0f);

    // The liquid's motion relative to the body is fitted with a slip and a spin, which leaves out
    // the particles' own jitter. Both are then taken to the surface.
    const Vec3 mean = from_fixed(sums.stream_velocity, VELOCITY_UNIT) / weight,
               offset = from_fixed(sums.stream_offset, 1) / weight;
    const f32 spread = max(from_fixed(sums.stream_spread, 1) / weight - dot(offset, offset), 0.05f);
    const Vec3 spin =
        (from_fixed(sums.stream_swirl, VELOCITY_UNIT) / weight - cross(offset, mean)) *
        (1.5f / spread);
    const Vec3 slip = mean - cross(spin, offset);
    const f32 surface = max(stream.radius, stream.diameter / 2) / stream_reach(dissolution, stream);
    stream.speed = sqrtf(dot(slip, slip) + dot(spin, spin) * square(surface));
    // A wetted patch counts as no smaller than a cell, so that k stays bounded.
    const f32 diameter = max(stream.diameter, finest_cell(body));
    stream.coefficient = transfer_coefficient(settings, solution, dissolution, diameter,
                                              stream.speed, undersaturation);

    // In metres of saturated solution, and then of solid.
    const f32 speed = stream.coefficient * dissolution.speedup;
    const f32 depth = speed * exchange_interval(dissolution, clock);
    const f32 solid_share = volume_fraction(solution.saturation);
    const f32 usual_depth = max_transfer_depth(solution) * settings.spacing;
    const f32 max_depth = min(usual_depth, MAX_CELL_RECESSION * finest_cell(body) / solid_share);
    atomic_max(dissolution.state->max_transfer_coefficient, speed * usual_depth / max_depth);
    // The clock keeps to the limit once it knows k. These bounds are for the exchange before it
    // does, for a pocket of liquid that fills long before the rest, and for the last of a body.
    const f32 room =
        from_fixed(sums.nearby_undersaturation, 1) * max(1 - claimed, 0.0f) * solid_share;
    const f32 max_volume = min(room, volume_fraction(body.solute)) / 2 * particle_volume(settings);
    stream.recession = min(min(depth, 4 * max_depth) * undersaturation * solid_share,
                           max_volume / stream.wetted_area);
    stream.release = stream.recession * area_left(body) / particle_volume(settings) * f32(WHOLE);
}
