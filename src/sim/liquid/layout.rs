use crate::device::shared;
use crate::sim::liquid::sph::layout::Sph;

shared! {
    ---
    /// The part of the world that belongs to the liquid solver.
    struct Liquid {
        sph: Sph,
    }
}
