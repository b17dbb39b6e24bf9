use crate::device::shared;
use crate::sim::liquid::projection::layout::Projection;
use crate::sim::liquid::sph::layout::Sph;

shared! {
    ---
    /// The part of the world that belongs to the liquid solvers. That of one which does not run is zero.
    struct Liquid {
        sph: Sph,
        projection: Projection,
    }
}
