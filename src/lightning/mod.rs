//! Lightning by the dielectric breakdown model, after Park & Oh 2013. A [`Bolt`] needs nothing
//! else of Noyes, and a [`Storm`] puts bolts in a running scene.
//!
//! ```
//! use glam::Vec3;
//! use noyes::lightning::{Bolt, OPEN_AIR, Settings};
//!
//! let mut bolt = Bolt::grow(Vec3::Z * 900.0, None, Vec3::ZERO, Settings::default(), OPEN_AIR)?;
//! let (half, target) = (bolt.segments().len() / 2, Vec3::X * 300.0);
//! bolt.retarget(half, target, OPEN_AIR)?;
//! assert_eq!(bolt.main_channel().last(), Some(&target));
//! # Ok::<(), noyes::lightning::BoltError>(())
//! ```

mod bolt;
mod leg;
mod obstruction;
mod potential;
mod storm;
mod strike;

use glam::Vec3;
use serde::{Deserialize, Serialize};

pub use bolt::{Bolt, Segment};
pub use potential::Potential;
pub use storm::Storm;
pub use strike::{Flash, Strike};

/// Whether anything that a bolt cannot enter is within some distance of a point.
pub type Closed<'a> = &'a dyn Fn(Vec3, f32) -> bool;

pub const OPEN_AIR: Closed<'static> = &|_, _| false;

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
pub struct Settings {
    /// A cell is chosen with a probability in proportion to its potential to this power.
    pub eta: f32,
    pub seed: u64,
    /// The cells from the start to the target.
    pub grid: u32,
    /// Conjugate gradients in place of the paper's interpolation. It costs hundreds of times as much.
    pub is_exact: bool,
    /// The grid faces this way, as far as the bolt's own points allow.
    pub facing: Vec3,
}

impl Default for Settings {
    fn default() -> Self {
        Self { eta: 3.3, seed: 1, grid: 128, is_exact: false, facing: Vec3::Y }
    }
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum BoltError {
    #[error("`from` and `to` are the same point, or too close for their distance from the origin")]
    NoLength,
    #[error("`via` is at `to`, so it gives no line to arrive along")]
    NoGuide,
    #[error("`eta` must be from 0 to 20")]
    Eta,
    #[error("`grid` must be from 8 to 512, or to 160 with the exact solver")]
    Grid,
    #[error("the bolt has grown over {0} segments and not landed; raise `eta`, or lower `grid`")]
    Overgrown(usize),
    #[error(
        "the bolt cannot reach {0:.4} m: in its plane, bodies or obstacles wall in that point or its start"
    )]
    WalledIn(Vec3),
}
