// What the liquid round a body does to it, beyond what the liquid solver resolves.
//
// Still liquid has the pressure P = max(head + g·r, 0) at r from the body's centre. Its load is
// summed exactly over the body's own surface, and the solver adds only what differs from it:
//
//     F/ρ₀ = -Σ flooding·P·area·n
//
// A wholly flooded body gets Archimedes' -V·g in place of that sum, and one that is flooded in part
// gets that share of the difference. The two parts fit only while the particles lie evenly on
// the body. So as liquid starts to stream past it (`agitation`), the solver's own force takes over.
//
// A body of a few spacings or less is resolved only to the share s (`solidity`). For the rest it
// has the drag of a sphere of its volume (materials/sphere_laws.cuh), the torque -πμd³·ω, and half
// of that volume as added mass. Ganser's (1993) two factors scale the drag for a shape that is not
// round.
#pragma once

#include "materials/sphere_laws.cuh"
#include "solids/body.cuh"

// The steps over which a body's head follows that of a compressible liquid. Sound is faster, and
// passes it by.
constexpr f32 HEAD_STEPS = 16;
// Agitation rises between these squares of the Froude number, on the slip and the body's size. It
// fades over this many times √(size/g).
constexpr f32 CALM_FROUDE = 0.005f, AGITATED_FROUDE = 0.03f;
constexpr f32 CALMING_TIME = 2;
// Heads and velocities are summed in these units.
constexpr f32 HEAD_UNIT = 1e-2f;
constexpr f32 VELOCITY_UNIT = 1e-2f;

// A body of this many spacings is fully resolved.
constexpr f32 RESOLVED_SIZE = 6;

INLINE f32 solidity(const Settings& settings, const Body& body) {
    if (settings.is_incompressible) return body.shape.size >= RESOLVED_SIZE * settings.spacing;
    const auto curve = [](f32 size) { return size * size * size / (size * size * size + 4); };
    return min(curve(body.shape.size / settings.spacing) / curve(RESOLVED_SIZE), 1.0f);
}

// Where that is not negative, it is the pressure over the solvent's density.
INLINE f32 linear_pressure(const Bodies& bodies, const Body& body, Vec3 lever) {
    return body.head + dot(bodies.state->buoyant_gravity, lever);
}

// The share of the still liquid's load that the body sums for itself.
INLINE f32 exact_share(const Settings& settings, const Body& body) {
    return 1 - solidity(settings, body) * body.agitation;
}

STAGE(EachElement) buoy_elements(u32 e, const Settings& settings, Bodies& bodies) {
    const Element& element = bodies.elements[e];
    const Body& body = bodies.all[element.body];
    if (!body.is_wet) return;
    const Vec3 lever = rotate(body.orientation, element.position);
    const f32 linear = linear_pressure(bodies, body, lever);
    const f32 exact = exact_share(settings, body);
    // No particle loads a gap, however the liquid moves.
    const f32 loaded = element.flooding * exact + element.unborne * (1 - exact);
    const f32 excess = loaded * positive_part(linear) - exact * body.flooded_share * linear;
    if (excess == 0) return;
    add_load(body, bodies.loads[element.body], lever,
             rotate(body.orientation, element.normal) * (-excess * element.area));
}

// A floating body loses its motion to waves at about this damping ratio (Kramer et al. 2021).
constexpr f32 RADIATION_DAMPING = 0.1f;
// A body with at least this sphericity counts as a ball, as its area is known only so well.
constexpr f32 AREA_TOLERANCE = 0.96f;

INLINE f32 equivalent_diameter(const Body& body) { return cbrtf(6 / PI * volume_of(body)); }

// Its drag, over the liquid's density and the slip. `viscosity` is kinematic.
INLINE f32 drag_by_law(const Body& body, f32 viscosity, f32 slip) {
    const f32 diameter = equivalent_diameter(body);
    const f32 sphericity =
        clamp(PI * square(diameter) / (AREA_TOLERANCE * body.shape.area), 0.05f, 1.0f);
    const f32 stokes_factor = 3 / (1 + 2 / sqrtf(sphericity));
    const f32 newton_factor = powf(10, 1.8148f * powf(-log10f(sphericity), 0.5743f));
    viscosity = max(viscosity, 1e-12f);
    const f32 reynolds = slip * diameter / viscosity * stokes_factor * newton_factor;
    return 3 * PI * viscosity * diameter / stokes_factor * drag_factor(reynolds);
}

// The liquid's whole load on a body in one step.
struct LiquidLoad {
    Vec3 force, torque;
    // The mass that moves with the body.
    f32 added_mass;
    // The drag law's force over the slip, and its torque over the angular velocity.
    f32 drag, angular_drag;
    Vec3 liquid_velocity;
};

INLINE LiquidLoad liquid_load(const Settings& settings, const Solution& solution,
                              const Bodies& bodies, const Body& body, const Load& load) {
    const f32 density = solution.solvent_density, size = body.shape.size;
    const f32 unit = density * LOAD_UNIT * square(size), weight = from_fixed(load.weight, 1);
    LiquidLoad sum = {
        from_fixed(load.force, unit), from_fixed(load.torque, unit * size), 0, 0, 0, {}};
    if (!body.is_wet || weight == 0) return sum;
    const f32 displaced =
        density * volume_of(body) * body.flooded_share * exact_share(settings, body);
    const Vec3 buoyancy = bodies.state->buoyant_gravity * -displaced;
    sum.force += buoyancy;
    sum.torque += cross(rotate(body.orientation, body.shape.centroid), buoyancy);

    const f32 unresolved = (1 - solidity(settings, body)) * body.flooded_share;
    if (unresolved == 0) return sum;
    sum.liquid_velocity = from_fixed(load.velocity, VELOCITY_UNIT) / weight;
    const f32 diameter = equivalent_diameter(body);
    sum.drag =
        unresolved * density *
        drag_by_law(body, solution.solvent_viscosity, length(sum.liquid_velocity - body.velocity));
    sum.angular_drag = sum.drag * square(diameter) / 3;
    sum.added_mass = unresolved * density * volume_of(body) / 2;
    // The area at the waterline is exact for a ball.
    const f32 waterline = body.shape.area * unresolved * (1 - body.flooded_share);
    const f32 stiffness = density * length(settings.gravity) * waterline;
    sum.drag += 2 * RADIATION_DAMPING * sqrtf(stiffness * (body.mass + sum.added_mass));
    return sum;
}

// Ends a step: the body's head moves with it, and towards that of the liquid round it.
INLINE void follow_head(const Settings& settings, const Bodies& bodies, const Clock& clock,
                        Body& body, const Load& load) {
    const f32 weight = from_fixed(load.weight, 1);
    const bool was_wet = body.is_wet;
    body.is_wet = weight > 0;
    if (!body.is_wet) return;
    const Vec3 gravity = bodies.state->buoyant_gravity;
    // No pool is deeper than the container. So with no gravity there is no head, and the solver's
    // forces balance exactly.
    const f32 found =
        min(from_fixed(load.head, HEAD_UNIT) / weight, length(gravity) * settings.extent);
    const f32 fall = length(gravity) * body.shape.size;
    const f32 froude = from_fixed(load.slip, square(VELOCITY_UNIT)) / weight / max(fall, 1e-12f);
    const f32 agitation = ramp(froude, CALM_FROUDE, AGITATED_FROUDE);
    const f32 calming = clock.time_step * sqrtf(fall) / (CALMING_TIME * body.shape.size);
    body.agitation = max(body.agitation - calming, agitation);
    body.head += (found - body.head) / (was_wet && !settings.is_incompressible ? HEAD_STEPS : 1) +
                 dot(gravity, body.velocity) * clock.time_step;
}
