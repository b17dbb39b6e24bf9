//! The tables of a scene file that change only how it looks.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::units::{Angle, Length, Spin, Time};

/// The `[camera]` table sets how the scene is shown in pictures and in the viewer, and has no
/// effect on the physics.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Camera {
    /// The position of the camera. By default Noyes chooses a position from which the liquid and
    /// the bodies fill the picture.
    pub position: Option<[Length; 3]>,
    /// The point that the camera looks at. By default Noyes chooses a point that centres the liquid
    /// and the bodies in the picture.
    pub target: Option<[Length; 3]>,
    /// The camera's vertical field of view, from 0.001 to 150 degrees. The default is about 26
    /// degrees.
    pub fov_deg: Option<Angle>,
    /// The surroundings that are drawn round the container, and the light that they give.
    #[serde(default)]
    pub sky: Sky,
    /// The way in which the container is drawn.
    #[serde(default)]
    pub vessel: Vessel,
    /// The name of a body that the camera keeps in the middle of the picture. By default the camera
    /// follows nothing.
    pub follow: Option<String>,
    /// The angular speed at which the camera circles its target about the vertical, in simulated
    /// time.
    #[serde(default)]
    pub orbit: Spin,
}

/// The way in which the container is drawn. In the simulation it is closed, however it is drawn.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Vessel {
    /// The container is drawn as a glass vessel with an open top. This is the default.
    #[default]
    Glass,
    /// The glass vessel stands in a square bath of water, so that refraction at a round bottom does
    /// not hide what lies there.
    Bath,
    /// The container is not drawn, which suits one that only bounds the scene.
    Hidden,
}

/// The surroundings and the lighting in pictures.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Sky {
    /// The container stands on a plain table under soft lights, which dim while there is lightning.
    /// This is the default.
    #[default]
    Studio,
    /// The lights are those of `studio`, but the table is tiled, so that its lines show the
    /// refraction.
    Grid,
    /// The scene lies on wet ground at night, under clouds.
    Storm,
}

/// A bolt of lightning is grown by the dielectric breakdown model. It is a visual effect, which
/// lights the scene but does not act on the liquid or the bodies.
#[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Lightning {
    /// The point at which the bolt starts.
    pub from: [Length; 3],
    /// The point that the bolt strikes, which must differ from `from`.
    pub to: [Length; 3],
    /// A point that the bolt passes through, and from which it is guided along a straight line to
    /// `to`. By default the bolt finds its own way.
    pub via: Option<[Length; 3]>,
    /// The simulated time at which the bolt starts to descend.
    #[serde(default)]
    pub at: Time,
    /// The simulated time that the bolt takes to reach `to`, after which it flashes.
    #[serde(default = "Lightning::descent")]
    pub descent: Time,
    /// The exponent η of the dielectric breakdown model, from 0 to 20. A higher value gives a bolt
    /// with fewer branches.
    #[serde(default = "Lightning::eta")]
    pub eta: f64,
    /// The seed of the random numbers that shape the bolt. The same seed and settings give the same
    /// bolt.
    #[serde(default = "Lightning::seed")]
    pub seed: u64,
    /// The resolution of the grid on which the bolt grows, as the number of cells between `from`
    /// and `to`. It must be from 8 to 512, or from 8 to 160 with the `exact` solver.
    #[serde(default = "Lightning::grid")]
    pub grid: u32,
    /// The method that computes the electric potential round the growing bolt.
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

/// The method that solves Laplace's equation for the electric potential round a bolt of lightning.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Solver {
    /// The potential is approximated by the method of Park & Oh 2013, which interpolates it and
    /// then smooths it with a few sweeps. This is the default.
    #[default]
    Fast,
    /// The potential is solved by the conjugate gradient method, which is far slower.
    Exact,
}
