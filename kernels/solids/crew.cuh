// The blocks of threads that work through the passes of one stage together. A scene with few bodies
// has one, and on the CPU one thread does it all. Results do not depend on their number.
//
// A block can wait only for others that are running, and a GPU need not run all at once. So the
// first block to start takes on those that follow it soon, and any later ones leave (after Sorensen
// et al. 2016).
#pragma once

#include "core/block.cuh"
#include "layout/solids.h"

// Its stage does all of its work in `with_crew`.
struct WholeCrew : Domain<Bodies> {
    static constexpr u32 BLOCK_THREADS = OneBlock::BLOCK_THREADS, RESIDENT_BLOCKS = 1;
    INLINE static u32 capacity(const Bodies& bodies) { return bodies.crew_blocks; }
#ifdef __CUDACC__
    INLINE static u32 count(const Bodies& bodies) { return bodies.crew_blocks; }
#else
    INLINE static u32 count(const Bodies&) { return 1; }
#endif
};

#ifdef __CUDACC__

// How long the first block waits for the others, in cycles.
constexpr i64 CREW_PATIENCE = 40000;
// Added to the number of blocks that have come, once no more are taken on.
constexpr u32 CREW_CLOSED = 1u << 16;

class Crew {
    // A block's place in the crew, and the crew's size. It is not in the crew unless rank < size.
    // The barriers that it has passed, and what the two sums were when it last read them.
    struct Place {
        u32 rank, size, barriers;
        u64 sums[2];
    };

    CrewState& state;

    INLINE static Place& place() {
        __shared__ Place place;
        return place;
    }

    template <class T> INLINE static T fresh(const T& word) { return *(const volatile T*)&word; }

    INLINE static bool is_alone() { return gridDim.x == 1; }

    // Returns whether any thread of the crew has voted. Barriers take turns with two sums, so a
    // block that is one barrier ahead does not spoil the one that another still reads.
    INLINE bool barrier(bool vote) const {
        vote = __syncthreads_or(vote);
        if (is_alone()) return vote;
        bool any = false;
        if (threadIdx.x == 0) {
            Place& own = place();
            const u32 turn = own.barriers++ & 1;
            u64 *total = (u64*)&state.sums[turn], sum = 0;
            __nv_atomic_add(total, u64(vote) << 32 | 1, __NV_ATOMIC_RELEASE,
                            __NV_THREAD_SCOPE_DEVICE);
            do sum = __nv_atomic_load_n(total, __NV_ATOMIC_ACQUIRE, __NV_THREAD_SCOPE_DEVICE);
            while (u32(sum - own.sums[turn]) < own.size);
            any = (sum - own.sums[turn]) >> 32;
            own.sums[turn] = sum;
        }
        return __syncthreads_or(any);
    }

  public:
    // All threads of all blocks call this. Only a block that `is_member` may then do any work.
    INLINE explicit Crew(Bodies& bodies) : state(bodies.crew[0]) {
        if (is_alone()) return;
        if (threadIdx.x == 0) {
            const u32 rank = atomic_fetch_add(state.arrived, 1);
            if (rank == 0) {
                const i64 start = clock64();
                while (fresh(state.arrived) < gridDim.x && clock64() - start < CREW_PATIENCE) {
                }
                atomic_exchange(state.size, atomic_fetch_add(state.arrived, CREW_CLOSED));
            }
            while (fresh(state.size) == 0) {
            }
            place() = {rank, fresh(state.size), 0, {}};
        }
        __syncthreads();
    }

    INLINE bool is_member() const { return is_alone() || place().rank < place().size; }

    // All threads of all blocks call this last. The last block clears the state for the next stage.
    INLINE void disband() const {
        if (is_alone() || threadIdx.x != 0) return;
        __threadfence();
        if (atomic_fetch_add(state.left, 1) == gridDim.x - 1) state = {};
    }

    INLINE void wait() const { barrier(false); }

    // Calls `visit` for each index below `count`, and tells all threads whether any call returned
    // true. All threads then see what it has written. Warps are dealt to the blocks in turn, so
    // that a short list is shared among them too.
    template <class Visit> INLINE bool any(u32 count, Visit visit) const {
        const u32 rank = is_alone() ? 0 : place().rank, size = is_alone() ? 1 : place().size;
        bool any = false;
        for (u32 n = (threadIdx.x / 32 * size + rank) * 32 + threadIdx.x % 32; n < count;
             n += size * OneBlock::BLOCK_THREADS)
            any |= visit(n);
        return barrier(any);
    }

    template <class Visit> INLINE void each(u32 count, Visit visit) const {
        any(count, [&](u32 n) { return visit(n), false; });
    }

    // Calls `visit(n, place)` for each chosen index, and returns their number. Each has a place of
    // its own below that number, in no fixed order.
    template <class IsChosen, class Visit>
    INLINE u32 select(u32 count, IsChosen is_chosen, Visit visit) const {
        __shared__ u32 chosen_in_block;
        u32& chosen = is_alone() ? chosen_in_block : state.chosen;
        each(1, [&](u32) { chosen = 0; });
        each(count, [&](u32 n) {
            if (is_chosen(n)) visit(n, atomic_increment(chosen));
        });
        const u32 total = fresh(chosen);
        wait();
        return total;
    }

    // Room for `count` values that all of its threads see.
    template <class T> INLINE Buffer<T> scratch(const Buffer<T>& spare, u32 count) const {
        return is_alone() ? block_scratch(spare, count) : Buffer<T>{spare.data, count};
    }
};

INLINE void add_in_crew(i64& total, i64 value) {
    gridDim.x == 1 ? add_in_block(total, value) : atomic_add(total, value);
}

INLINE void add_in_crew(FixedVec3& sum, Vec3 value, f32 unit) {
    gridDim.x == 1 ? add_in_block(sum, value, unit) : atomic_add_fixed(sum, value, unit);
}

#else

struct Crew {
    INLINE explicit Crew(Bodies&) {}
    INLINE bool is_member() const { return true; }
    INLINE void disband() const {}
    INLINE void wait() const {}

    template <class Visit> INLINE bool any(u32 count, Visit visit) const {
        bool any = false;
        for (u32 n = 0; n < count; n++) any |= visit(n);
        return any;
    }

    template <class Visit> INLINE void each(u32 count, Visit visit) const {
        in_parallel(count, visit);
    }

    template <class IsChosen, class Visit>
    INLINE u32 select(u32 count, IsChosen is_chosen, Visit visit) const {
        return rank_in_parallel(count, is_chosen, visit);
    }

    template <class T> INLINE Buffer<T> scratch(const Buffer<T>& spare, u32) const { return spare; }
};

INLINE void add_in_crew(i64& total, i64 value) { add_in_block(total, value); }

INLINE void add_in_crew(FixedVec3& sum, Vec3 value, f32 unit) { add_in_block(sum, value, unit); }

#endif

// Has the crew of a `WholeCrew` stage call `work(crew)`.
template <class Work> INLINE void with_crew(Bodies& bodies, Work work) {
    const Crew crew(bodies);
    if (crew.is_member()) work(crew);
    crew.disband();
}
