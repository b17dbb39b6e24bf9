// The CUDA back end's entry points: a kernel for each stage.
//
// A kernel does nothing unless the clock's phase has the bits of its guard, and the single-thread
// stages tell the graph's loops whether to go on. So one launch of a graph runs the same sequence
// as the CPU does, with no host between.

#include "backend/world.cuh"

INLINE bool is_idle(const World& world, u32 guard) {
    return (world.status->clock.phase & guard) != guard;
}

template <class D, class Stage>
INLINE void run_stage(const World& world, const Launch& launch, Stage stage) {
    if constexpr (std::is_same_v<D, Once>) {
        if (!is_idle(world, launch.guard)) stage(0, Team{});
        for (u32 n = 0; n < launch.loop_count; n++) {
            cudaGraphSetConditional(launch.loop_handles[n],
                                    world.status->clock.phase & launch.loop_phases[n]);
        }
    } else if constexpr (D::BLOCK_THREADS > 0) {
        if (blockIdx.x < D::count(owner_of<D>(world)) && !is_idle(world, launch.guard))
            stage(blockIdx.x, Team{});
    } else {
        // A grid of bounded size strides over the indices, so an idle launch costs little.
        const u32 end = D::count(owner_of<D>(world)), size = D::team_size(owner_of<D>(world));
        const u32 first = (blockIdx.x * BLOCK + threadIdx.x) / size;
        if (first >= end || is_idle(world, launch.guard)) return;
        for (u32 i = first; i < end; i += gridDim.x * BLOCK / size)
            stage(i, Team{threadIdx.x % size, size});
    }
}

template <class D> constexpr u32 THREADS_OF = D::BLOCK_THREADS > 0 ? D::BLOCK_THREADS : BLOCK;

#define KERNEL(name, D)                                                                            \
    extern "C" __global__ __launch_bounds__(THREADS_OF<D>, D::RESIDENT_BLOCKS) void name##_kernel( \
        const __grid_constant__ World world, const __grid_constant__ Launch launch) {              \
        run_stage<D>(world, launch,                                                                \
                     [&](u32 index, Team team) { CALL_STAGE(name, world, index, team); });         \
    }
FOR_EACH_STAGE(KERNEL)
