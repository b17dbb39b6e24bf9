use crate::device::{Buffer, shared};
use crate::sim::core::layout::{Particles, Settings, Status};
use crate::sim::diagnostics::layout::Diagnostics;
use crate::sim::dissolution::layout::Dissolution;
use crate::sim::geometry::layout::Walls;
use crate::sim::liquid::layout::Liquid;
use crate::sim::materials::layout::Solution;
use crate::sim::search::layout::Grid;
use crate::sim::solids::layout::Bodies;
use crate::sim::sources::layout::Sources;

shared! {
    ---
    /// Each subsystem's constants and buffers. A stage is given the parts that it names.
    struct World {
        status: Buffer<Status>,
        settings: Settings,
        particles: Particles,
        walls: Walls,
        grid: Grid,
        solution: Solution,
        bodies: Bodies,
        dissolution: Dissolution,
        sources: Sources,
        liquid: Liquid,
        diagnostics: Diagnostics,
    }
}

impl World {
    pub fn is_dissolving(&self) -> bool {
        self.solution.saturation > 0 && self.bodies.any_soluble != 0
    }
}
