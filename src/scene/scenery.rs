//! The tables of a scene file that change only how it looks.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::units::{Angle, Length, Spin, Time};

/// What is left out is chosen to frame the liquid and the bodies.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Camera {
    /// Of the eye.
    pub position: Option<[Length; 3]>,
    /// What it looks at.
    pub target: Option<[Length; 3]>,
    /// The vertical field of view.
    pub fov_deg: Option<Angle>,
    /// The surroundings and their light.
    #[serde(default)]
    pub sky: Sky,
    /// How the container is drawn.
    #[serde(default)]
    pub vessel: Vessel,
    /// The name of a body that it keeps in the middle of the picture.
    pub follow: Option<String>,
    /// How fast it circles its target, in simulated time.
    #[serde(default)]
    pub orbit: Spin,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Vessel {
    /// With an open top.
    #[default]
    Glass,
    /// The same in a square bath of water, through which a round bottom hides nothing.
    Bath,
    /// For a container that only bounds the scene.
    Hidden,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Sky {
    /// A plain table under soft lights, which dim while there is lightning.
    #[default]
    Studio,
    /// The same with a tiled table, whose lines show refraction.
    Grid,
    /// Clouds at night, over wet ground.
    Storm,
}

/// A bolt. It is light only, and does not act on the liquid.
#[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Lightning {
    /// Where it starts.
    pub from: [Length; 3],
    /// Where it strikes.
    pub to: [Length; 3],
    /// It arrives along the line from here to `to`.
    pub via: Option<[Length; 3]>,
    /// When it starts to fall.
    #[serde(default)]
    pub at: Time,
    /// How long it falls before it flashes.
    #[serde(default = "Lightning::descent")]
    pub descent: Time,
    /// From 0 to 20. The higher, the fewer its branches.
    #[serde(default = "Lightning::eta")]
    pub eta: f64,
    /// The same seed gives the same bolt.
    #[serde(default = "Lightning::seed")]
    pub seed: u64,
    /// The cells from `from` to `to`: 8 to 512, or to 160 with the exact solver.
    #[serde(default = "Lightning::grid")]
    pub grid: u32,
    /// How the potential is found.
    #[serde(default)]
    pub solver: Solver,
}

impl Lightning {
    fn descent() -> Time {
        Time(0.03)
    }

    fn eta() -> f64 {
        3.3
    }

    fn seed() -> u64 {
        1
    }

    fn grid() -> u32 {
        128
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Solver {
    /// Interpolation and a few sweeps.
    #[default]
    Fast,
    /// Conjugate gradients.
    Exact,
}
