// How a stage is declared. This is all that it takes, as build.rs finds each one:
//
//     STAGE(EachParticle) age_particles(u32 i, const Clock& clock, Particles& particles) {…}
//
// A stage runs once for each index of its domain. After the index it names the parts of the world
// that it uses, in any order, and it can write only those that are not const. It may also take the
// `Team` of threads that share its index.
#pragma once

#include "core/atomics.cuh"

#define STAGE(Domain) INLINE void

// A domain says which indices there are. Its `Owner` is the part of the world that knows.
// - `count` is their number now.
// - `capacity` is a bound on that, from constants alone, as the host asks for it.
// - `team_size` GPU threads share each index.
// - If BLOCK_THREADS is not zero, an index is a whole block of that many GPU threads.
// - A multiprocessor has registers for at least RESIDENT_BLOCKS blocks. More of them hide the wait
//   for memory, and fewer spare a long kernel from spilling.
template <class Part> struct Domain {
    using Owner = Part;
    static constexpr u32 BLOCK_THREADS = 0, RESIDENT_BLOCKS = 3;
    INLINE static u32 team_size(const Owner&) { return 1; }
};

// The same indices, for a stage most of whose threads do much work, or little.
template <class D> struct Heavy : D {
    static constexpr u32 RESIDENT_BLOCKS = 2;
};

template <class D> struct Light : D {
    static constexpr u32 RESIDENT_BLOCKS = 4;
};

struct Nothing {};

// One thread. Only such a stage may change the clock's phase.
struct Once : Domain<Nothing> {
    INLINE static u32 count(const Nothing&) { return 1; }
    INLINE static u32 capacity(const Nothing&) { return 1; }
};
