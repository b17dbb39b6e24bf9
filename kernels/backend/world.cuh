// Gives a stage the parts of the world that its signature names. Only the back ends see the whole.
#pragma once

#include <type_traits>

// Made by build.rs: every header, and the list of their stages.
#include "stages.h"

#include "layout/world.h"

template <class Part> INLINE Part& part_of(World& world);

#define PART(Type, place)                                                                          \
    template <> INLINE Type& part_of<Type>(World & world) { return place; }
#define MEMBER(Type, name) PART(Type, world.name)
FOR_EACH_FIELD_OF_World(MEMBER) PART(Clock, world.status->clock) PART(Fault, world.status->fault)
    PART(Sph, world.liquid.sph) PART(Projection, world.liquid.projection)

        template <class Parameter>
        INLINE Parameter argument(const World& world, Team team) {
    using Part = std::remove_const_t<std::remove_reference_t<Parameter>>;
    if constexpr (std::is_same_v<Part, Team>) {
        return team;
    } else if constexpr (std::is_same_v<Part, Nothing>) {
        return Nothing{};
    } else {
        // A stage writes through the world's buffers, and never to the world itself.
        return part_of<Part>(const_cast<World&>(world));
    }
}

template <class D> INLINE decltype(auto) owner_of(const World& world) {
    using Owner = typename D::Owner;
    return argument<std::conditional_t<std::is_same_v<Owner, Nothing>, Nothing, const Owner&>>(
        world, {});
}

template <class Signature> struct Binder;

template <class... Parameters> struct Binder<void(u32, Parameters...)> {
    template <class Stage>
    INLINE static void call(Stage stage, const World& world, u32 index, Team team) {
        stage(index, argument<Parameters>(world, team)...);
    }
};

// The lambda must be inlined, or the stage is compiled without the CPU entry point's instruction
// set.
#define CALL_STAGE(name, world, index, team)                                                       \
    Binder<decltype(name)>::call([](auto&&... arguments)                                           \
                                     __attribute__((always_inline)) { name(arguments...); },       \
                                 world, index, team)
