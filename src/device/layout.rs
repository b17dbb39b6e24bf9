//! What the back ends' entry points take, beside the world.

use super::shared::shared;

shared! {
    /// The threads in a CUDA block, unless a stage's domain says otherwise.
    const BLOCK: u32 = 256;
    ---
    /// The size of a stage, as its domain gives it.
    struct Extent {
        /// A bound on its indices.
        capacity: u32,
        /// The GPU threads that share an index.
        team_size: u32,
        /// If not zero, each index is a block of this many GPU threads.
        block_threads: u32,
        /// Whether it is a single thread, which alone may change the phase.
        is_single: u32,
    }

    struct Launch {
        /// The loops of the graph that a single-thread stage tells whether to go on.
        loop_handles: [u64; 4],
        /// Each goes on while the phase has any of these bits.
        loop_phases: [u32; 4],
        loop_count: u32,
        /// The stage does nothing unless the phase has all of these bits.
        guard: u32,
    }
}
