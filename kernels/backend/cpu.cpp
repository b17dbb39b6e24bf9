// The CPU back end's entry points, and the functions that Rust calls on the host.

#include "backend/world.cuh"

// For each stage: its size, which both back ends ask for; its count; and its run over some indices.
#define ENTRIES(name, D)                                                                           \
    extern "C" void name##_extent(const World& world, Extent& extent) {                            \
        extent = {D::capacity(owner_of<D>(world)), D::team_size(owner_of<D>(world)),               \
                  D::BLOCK_THREADS, std::is_same_v<D, Once>};                                      \
    }                                                                                              \
    extern "C" u32 name##_count(const World& world) { return D::count(owner_of<D>(world)); }       \
    extern "C" VERSIONS __attribute__((flatten)) void name##_range(const World& world, u32 begin,  \
                                                                   u32 end) {                      \
        for (u32 i = begin; i < end; i++) CALL_STAGE(name, world, i, Team{});                      \
    }
FOR_EACH_STAGE(ENTRIES)

extern "C" u32 current_phase(const World& world) { return world.status->clock.phase; }

extern "C" u64 world_size() { return sizeof(World); }

// Made by build.rs: a C function for each one that is marked EXPORT.
#include "exports.h"
