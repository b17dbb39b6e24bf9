//! What each back end provides.

use std::time::Duration;

use super::schedule::Schedule;
use super::stage::{Arguments, Stage};
use crate::error::Result;

/// Memory, and the running of stages. A world that is given to it holds only its own buffers.
pub trait Processor: Send {
    /// Zeroed memory that lasts until it or the processor is freed, aligned for any type.
    fn allocate(&mut self, bytes: usize) -> Result<u64>;

    /// Gives back an allocation, once all that has been queued is done with it.
    fn free(&mut self, address: u64);

    /// # Safety
    /// The bytes must fit in one of its allocations, from `address`.
    unsafe fn write(&mut self, address: u64, bytes: &[u8]) -> Result<()>;

    /// Waits for all that has been queued.
    ///
    /// # Safety
    /// As for `write`.
    unsafe fn read(&self, address: u64, bytes: &mut [u8]) -> Result<()>;

    /// Queues one stage, whatever the clock's phase.
    fn run(&mut self, world: Arguments, stage: Stage) -> Result<()>;

    /// Runs one stage, and measures it.
    fn time(&mut self, world: Arguments, stage: Stage) -> Result<Duration>;

    /// Queues a schedule.
    fn follow(&mut self, world: Arguments, schedule: &Schedule) -> Result<()>;
}
