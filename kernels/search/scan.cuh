// The prefix sum of the cells' counts, in two passes over tiles of SCAN_TILE cells:
//
//     cell_starts[n + 1] = Σ cell_counts[0..n]
#pragma once

#ifdef __CUDACC__
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#endif

#include "search/grid.cuh"

struct EachTile : Domain<Grid> {
    static constexpr u32 BLOCK_THREADS = BLOCK;
    INLINE static u32 count(const Grid& grid) { return grid.tile_counts.size(); }
    INLINE static u32 capacity(const Grid& grid) { return count(grid); }
};

#ifdef __CUDACC__

using BlockSum = cub::BlockReduce<u32, BLOCK>;

STAGE(EachTile) sum_tiles(u32 tile, Grid& grid) {
    __shared__ BlockSum::TempStorage storage;
    u32 sum = 0;
    for (u32 n = threadIdx.x; n < SCAN_TILE; n += BLOCK)
        sum += grid.cell_counts[tile * SCAN_TILE + n];
    sum = BlockSum(storage).Sum(sum);
    if (threadIdx.x == 0) grid.tile_counts[tile] = sum;
}

// A block adds up the tiles before its own, then scans that.
STAGE(EachTile) scan_cells(u32 tile, Grid& grid) {
    constexpr u32 CELLS_PER_THREAD = SCAN_TILE / BLOCK;
    using BlockScan = cub::BlockScan<u32, BLOCK>;
    __shared__ BlockSum::TempStorage sum_storage;
    __shared__ BlockScan::TempStorage scan_storage;
    u32 before = 0;
    for (u32 earlier = threadIdx.x; earlier < tile; earlier += BLOCK)
        before += grid.tile_counts[earlier];
    before = BlockSum(sum_storage).Sum(before);

    const u32 first = tile * SCAN_TILE + threadIdx.x * CELLS_PER_THREAD;
    u32 counts[CELLS_PER_THREAD];
    for (u32 n = 0; n < CELLS_PER_THREAD; n++) counts[n] = grid.cell_counts[first + n];
    if (threadIdx.x == 0) counts[0] += before;
    BlockScan(scan_storage).InclusiveSum(counts, counts);
    for (u32 n = 0; n < CELLS_PER_THREAD; n++) grid.cell_starts[first + n + 1] = counts[n];
}

#else

STAGE(EachTile) sum_tiles(u32 tile, Grid& grid) {
    u32 sum = 0;
    for (u32 n = 0; n < SCAN_TILE; n++) sum += grid.cell_counts[tile * SCAN_TILE + n];
    grid.tile_counts[tile] = sum;
}

STAGE(EachTile) scan_cells(u32 tile, Grid& grid) {
    u32 sum = 0;
    for (u32 earlier = 0; earlier < tile; earlier++) sum += grid.tile_counts[earlier];
    for (u32 cell = tile * SCAN_TILE; cell < (tile + 1) * SCAN_TILE; cell++) {
        sum += grid.cell_counts[cell];
        grid.cell_starts[cell + 1] = sum;
    }
}

#endif
