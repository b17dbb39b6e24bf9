use crate::device::{Buffer, shared};
use crate::sim::core::layout::{Particles, Settings, Status};
use crate::sim::diagnostics::layout::Diagnostics;
use crate::sim::dissolution::layout::Dissolution;
use crate::sim::geometry::layout::Walls;
use crate::sim::liquid::layout::Liquid;
use crate::sim::materials::layout::Solution;
use crate::sim::powders::layout::Powders;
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
        powders: Powders,
        dissolution: Dissolution,
        sources: Sources,
        liquid: Liquid,
        diagnostics: Diagnostics,
    }
}

impl World {
    /// Whether any body dissolves or crumbles.
    pub fn is_dissolving(&self) -> bool {
        self.bodies.any_wears != 0
    }
}
