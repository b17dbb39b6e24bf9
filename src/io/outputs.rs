//! What a run writes beside its tables.

use glam::UVec2;
use serde::{Deserialize, Serialize};

use crate::error::{BadInput, check};

pub const MAX_PICTURE_SIDE: u32 = 8192;

/// What a run writes beside its tables. A checkpoint remembers it.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Outputs {
    pub picture: Picture,
    /// Leaves out `final.png`.
    pub no_picture: bool,
    /// The pictures in `frames/` for each simulated second.
    pub frames: Option<f64>,
    /// The frames for ParaView in each simulated second.
    pub vtk: Option<f64>,
    /// The simulated seconds between checkpoints. With this, one is also written at the end.
    pub checkpoint_every: Option<f64>,
}

impl Outputs {
    pub(crate) fn check(&self) -> Result<(), BadInput> {
        let mut rates = [self.frames, self.vtk].into_iter().flatten();
        check!(
            rates.all(|rate| (1e-6..=1e6).contains(&rate)),
            "a rate of frames must be from 1e-6 to 1e6"
        );
        check!(
            self.checkpoint_every.is_none_or(|time| time >= 1e-6),
            "checkpoints must be at least 1 µs apart"
        );
        let size = self.picture.size();
        check!(
            size.min_element() >= 1 && size.max_element() <= MAX_PICTURE_SIDE,
            "each side of a picture must be from 1 to {MAX_PICTURE_SIDE}"
        );
        Ok(())
    }
}

/// How pictures are drawn.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(default)]
pub struct Picture {
    pub style: Style,
    pub colour: Colour,
    /// In pixels.
    pub size: Option<UVec2>,
    /// Leaves out the half of the scene that is nearer the camera.
    pub cut_away: bool,
    pub pass: Pass,
}

impl Picture {
    pub fn size(&self) -> UVec2 {
        self.size.unwrap_or(UVec2::new(1280, 720))
    }
}

/// How the liquid is drawn.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Serialize)]
#[cfg_attr(feature = "viewer", derive(clap::ValueEnum))]
pub enum Style {
    #[default]
    Water,
    Particles,
}

/// What the particle style colours the liquid by, or what either style colours dissolving bodies by.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Serialize)]
#[cfg_attr(feature = "viewer", derive(clap::ValueEnum))]
pub enum Colour {
    #[default]
    Concentration,
    Speed,
    Pressure,
    Transfer,
    Residual,
}

impl Colour {
    pub fn is_of_bodies(self) -> bool {
        matches!(self, Self::Transfer | Self::Residual)
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Concentration => "concentration, kg/m³",
            Self::Speed => "speed, m/s",
            Self::Pressure => "pressure, Pa",
            Self::Transfer => "transfer coefficient k, µm/s",
            Self::Residual => "residual solute, %",
        }
    }
}

/// The picture, or a step on the way to the water style's.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Serialize)]
#[cfg_attr(feature = "viewer", derive(clap::ValueEnum))]
pub enum Pass {
    #[default]
    Picture,
    RawDepth,
    Depth,
    BackDepth,
    Thickness,
    Normals,
    RefractionMap,
    SceneDepth,
    Shadows,
}
