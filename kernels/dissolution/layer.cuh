// The mass-transfer coefficient k of each element, from its diffusion layer.
//
// A layer starts where liquid meets the surface, and thickens as it is carried along. Two are
// followed, each by a measure m of its age, along a field V that lies in the surface. With s along
// V and b across it,
//
//     |V|·∂m/∂s + (p·∂V_s/∂s + q·∂V_b/∂b)·m = 1
//
// Forced convection has the slip for V, and p = 3.8, q = 2 (after Smith & Spalding 1958), which is
// exact for a flat plate and a plane stagnation point. Natural convection has the part of the
// direction of fall that lies in the surface, and p = q = 4/3 (Acrivos 1960). Then
//
//     k_forced = 0.339·F·D^⅔·ν^(-1/6)/√m,   k_natural = 0.503·F·(g′·D³/(ν·m))^¼
//     k = 2·D/d + (k_forced³ + k_natural³)^⅓                            after Churchill 1977
//
// F allows for a concentrated layer (sim/materials/layer_factors.rs). Each exchange carries the
// layers one element downstream, so they keep to their steady state.
//
// The liquid does not resolve any flow round a body within one cell. That has the k of a grain.
#pragma once

#include "dissolution/outside.cuh"
#include "materials/sphere_laws.cuh"

// A layer is taken to have run for this many of its body's sizes until it is known, and for no more
// than this many.
constexpr f32 FIRST_FETCH = 0.3f, MAX_FETCH = 4;
// The share of its width at which an element on a leading edge has its mean k.
constexpr f32 LEADING_EDGE = 0.35f;
constexpr f32 MIN_FIELD = 1e-6f;
// A slip that turns at Ω drives liquid across itself, which keeps m under 1/(this·Ω). It is fitted
// to Levich's rotating disc.
constexpr f32 CROSS_FLOW = 3.34f;
// Sh/Ra^⅓ of a face that sheds plumes (Fenech & Tobias 1960).
constexpr f32 SHEDDING = 0.19f;
// A layer that slides fast stays on a steep overhang. It sheds from the first of these sines of the
// tilt from vertical, and fully from the second.
constexpr f32 FIRST_SHEDDING = 0.15f, FULL_SHEDDING = 0.7f;

// A body is a grain up to the first of these sizes, and has layers from the second, in spacings.
constexpr f32 GRAIN_SIZE = 1, LAYERED_SIZE = 2;

struct LayerLaw {
    f32 along, across;
};
constexpr LayerLaw FORCED = {3.8f, 2}, NATURAL = {4.0f / 3, 4.0f / 3};

// An element's neighbour, laid flat in the element's own plane.
struct Adjacent {
    const Element& element;
    Vec3 offset, field;
};

// One field near an element, and the layer that it carries there. All is in the body's frame.
template <class FieldAt> struct SurfaceFlow {
    const Bodies& bodies;
    const Element& element;
    FieldAt field_at;
    Vec3 normal, along, across;
    f32 speed;
    // ∂V_s/∂s, ∂V_b/∂b and ∂V_b/∂s.
    f32 stretching = 0, spreading = 0, turning = 0;

    // Calls `visit(adjacent)` for each that is dissolving.
    template <class Visit> INLINE void for_each_adjacent(Visit visit) const {
        const u32 first = bodies.all[element.body].shape.first_element;
        for (u32 n = 0; n < ELEMENT_NEIGHBOURS && element.neighbours[n] != NONE; n++) {
            const Element& other = bodies.elements[first + element.neighbours[n]];
            if (other.substance == NONE) continue;
            const Vec3 theirs = normalize(other.normal), chord = other.position - element.position;
            const Vec3 field = field_at(other);
            visit(Adjacent{other, normalize(chord - normal * dot(chord, normal)) * length(chord),
                           field - (normal + theirs) *
                                       (dot(field, normal) / (1 + dot(normal, theirs)))});
        }
    }

    // Fits the field's gradient by least squares.
    INLINE SurfaceFlow(const Bodies& bodies, const Element& element, FieldAt field_at)
        : bodies(bodies), element(element), field_at(field_at), normal(normalize(element.normal)) {
        const Vec3 field = field_at(element);
        speed = max(length(field), MIN_FIELD);
        along = speed > MIN_FIELD ? field / speed
                                  : normalize(cross(normal, along_axis(fabsf(normal.x) > 0.5f)));
        across = cross(normal, along);
        f32 ss = 0, sb = 0, bb = 0;
        Vec3 by_s{}, by_b{};
        for_each_adjacent([&](const Adjacent& other) {
            const f32 s = dot(other.offset, along), b = dot(other.offset, across);
            const f32 weight = other.element.area / element.area / (s * s + b * b);
            ss += weight * s * s;
            sb += weight * s * b;
            bb += weight * b * b;
            by_s += (other.field - field) * (weight * s);
            by_b += (other.field - field) * (weight * b);
        });
        // Neighbours in a row say nothing of the gradient across it.
        const f32 doubt = 0.01f * (ss + bb) + 1e-6f;
        ss += doubt;
        bb += doubt;
        const f32 determinant = ss * bb - sb * sb;
        const Vec3 slope = (by_s * bb - by_b * sb) / determinant;
        stretching = dot(slope, along);
        turning = dot(slope, across);
        spreading = dot(by_b * ss - by_s * sb, across) / determinant;
    }

    // Solves dm/dt = 1 - rate·m.
    INLINE static f32 aged(f32 age, f32 rate, f32 time) {
        const f32 exponent = max(rate * time, -8.0f), decay = expf(-exponent);
        return age * decay + time * (fabsf(exponent) < 0.01f ? 1 : (1 - decay) / exponent);
    }

    // `age_at` gives an element's m, or zero if that is not known.
    template <class AgeAt> INLINE f32 age(LayerLaw law, AgeAt age_at) const {
        const f32 size = bodies.all[element.body].shape.size;
        f32 sum = 0, weights = 0;
        for_each_adjacent([&](const Adjacent& other) {
            const f32 run = -dot(other.offset, along), cosine = run / length(other.offset);
            if (cosine < 0.3f) return;
            const f32 before = dot(other.field, along), from = max(before, MIN_FIELD * speed);
            const f32 known = age_at(other.element),
                      own_speed = max(length(other.field), MIN_FIELD);
            const f32 age = known > 0 ? min(known, MAX_FETCH * size / own_speed)
                                      : FIRST_FETCH * size / own_speed;
            // The speed is taken to change evenly along the way.
            const f32 growth = logf(speed / from);
            const f32 time = run * (fabsf(growth) < 0.01f ? 1 / speed : growth / (speed - from));
            const f32 rate = law.along * (speed - before) / run + law.across * spreading;
            const f32 weight = other.element.area * square(square(cosine));
            sum += weight * aged(age, rate, time);
            weights += weight;
        });
        const f32 age = weights > 0 ? sum / weights
                                    : aged(0, law.along * stretching + law.across * spreading,
                                           LEADING_EDGE * sqrtf(element.area) / speed);
        return clamp(age, 1e-12f, MAX_FETCH * size / speed);
    }
};

template <class FieldAt>
INLINE SurfaceFlow<FieldAt> surface_flow(const Bodies& bodies, const Element& element,
                                         FieldAt field_at) {
    return {bodies, element, field_at};
}

// Without F. Three laws bound it from below: for a slip that turns, for creeping flow, where the
// shear is the slip over `shear_depth` (Lévêque 1928), and for a flow that has no leading edge or
// has left the surface (Eisenberg, Tobias & Wilke 1954).
INLINE f32 forced_coefficient(const Solution& solution, f32 diffusivity, f32 age, f32 turn,
                              f32 speed, f32 diameter, f32 shear_depth) {
    const f32 viscosity = max(solution.solvent_viscosity, 1e-12f);
    const f32 renewal = max(1 / age, CROSS_FLOW * turn), schmidt = viscosity / diffusivity;
    const f32 laminar = 0.339f * sqrtf(viscosity * renewal) / cbrtf(square(schmidt));
    const f32 creeping = 0.538f * cbrtf(square(diffusivity) * renewal / shear_depth);
    const f32 reynolds = max(speed * diameter / viscosity, 1.0f);
    const f32 turbulent = 0.0791f * speed * powf(reynolds, -0.3f) * powf(schmidt, -0.644f);
    return max(max(laminar, creeping), turbulent);
}

// Without F. `gravity` is g′, and `overhang` the share of it that pulls the layer off. A level top
// spreads its layer by that layer's own pressure (Kadambi & Drake 1959), which bounds k from below.
INLINE f32 natural_coefficient(const Solution& solution, f32 diffusivity, f32 age, f32 gravity,
                               f32 overhang, f32 size) {
    // The Rayleigh number over the cube of a length.
    const f32 drive = gravity / max(solution.solvent_viscosity, 1e-12f) / diffusivity;
    const f32 sliding = 0.503f * sqrtf(sqrtf(drive / age));
    const f32 shedding =
        SHEDDING * cbrtf(drive * overhang) * ramp(overhang, FIRST_SHEDDING, FULL_SHEDDING);
    const f32 spreading = 0.82f * powf(drive / square(size), 0.2f);
    return diffusivity * max(max(sliding, shedding), spreading);
}

STAGE(EachElement) carry_layers(u32 e, const Settings& settings, const Solution& solution,
                                const Dissolution& dissolution, Bodies& bodies) {
    Element& element = bodies.elements[e];
    const Body& body = bodies.all[element.body];
    element.next_layer = {0, 0, dissolution.transfer_coefficient};
    if (!body.is_soluble || element.substance == NONE || dissolution.transfer_coefficient >= 0)
        return;
    const Substance& substance = solution.substances[element.substance];

    const Vec3 gravity = unrotate(body.orientation, solution_gravity(settings, substance));
    const Vec3 down = normalize(gravity);
    const auto slip = surface_flow(bodies, element, [](const Element& of) { return of.slip; });
    const auto fall = surface_flow(bodies, element, [&](const Element& of) {
        const Vec3 normal = normalize(of.normal);
        return down - normal * dot(down, normal);
    });
    Layer layer = {slip.age(FORCED, [](const Element& of) { return of.layer.forced_age; }),
                   fall.age(NATURAL, [](const Element& of) { return of.layer.natural_age; }), 0};

    // The last term is the Coriolis force.
    const Vec3 angular_velocity = unrotate(body.orientation, body.angular_velocity);
    const f32 turn =
        slip.speed > MIN_FIELD ? fabsf(slip.turning + 2 * dot(angular_velocity, slip.normal)) : 0;
    // A solver that does not resolve the body gives the slip of the free stream.
    const f32 shear_depth =
        is_resolved(settings, body) ? 2 * STATION_DISTANCE * settings.spacing : body.shape.size;
    const f32 diameter = surface_diameter(body), diffusivity = substance.diffusivity;
    const Vec3 factors = layer_factors(substance, element.undersaturation);
    const f32 forced = forced_coefficient(solution, diffusivity, layer.forced_age, turn, slip.speed,
                                          diameter, shear_depth);
    const f32 natural = natural_coefficient(
        solution, diffusivity, layer.natural_age, length(gravity) * element.undersaturation,
        element.is_in_the_open * positive_part(dot(down, slip.normal)), body.shape.size);
    layer.coefficient =
        2 * factors.z * diffusivity / diameter + cubic_sum(factors.x * forced, factors.y * natural);
    const f32 smallness = ramp(body.shape.size / settings.spacing, LAYERED_SIZE, GRAIN_SIZE);
    if (smallness > 0) {
        const f32 as_grain = sphere_coefficient(settings, solution, substance, diameter,
                                                element.stream_speed, element.undersaturation);
        layer.coefficient += smallness * (as_grain - layer.coefficient);
    }
    element.next_layer = layer;
}
