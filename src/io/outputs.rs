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
    /// The pictures in `frames/` for each second of playback.
    pub frames: Option<f64>,
    /// The simulated seconds in each second of playback. By default, one.
    pub playback: Option<f64>,
    /// The sets of surfaces in `meshes/` for each simulated second.
    pub meshes: Option<f64>,
    /// The frames for ParaView in each simulated second.
    pub vtk: Option<f64>,
    /// The simulated seconds between checkpoints. With this, one is also written at the end.
    pub checkpoint_every: Option<f64>,
}

impl Outputs {
    pub(crate) fn check(&self) -> Result<(), BadInput> {
        let mut rates = [self.frames, self.vtk, self.meshes, self.playback].into_iter().flatten();
        check!(
            rates.all(|rate| (1e-6..=1e6).contains(&rate)),
            "a rate of frames or of playback must be from 1e-6 to 1e6"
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
        check!(
            self.picture.range.is_none_or(|[low, high]| low < high && (high - low).is_finite()),
            "the legend's range must rise"
        );
        check!(
            self.picture.slice.is_none_or(|slice| slice.axis < 3 && slice.position.is_finite()),
            "a slice must be across x, y or z, at a finite position"
        );
        let is_sliced = self.picture.style == Style::Slice || self.picture.slice.is_some();
        check!(
            !(is_sliced && self.picture.colour.is_of_bodies()),
            "a slice shows the liquid's concentration, speed or pressure"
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
    /// The values at the ends of the legend. By default they follow from the scene.
    pub range: Option<[f32; 2]>,
    /// Draws the slice style, on this plane.
    pub slice: Option<Plane>,
    pub annotations: Vec<Annotation>,
}

/// A plane across one of the scene's axes.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
pub struct Plane {
    /// 0, 1 or 2 for x, y or z.
    pub axis: usize,
    /// In m.
    pub position: f64,
}

/// What can be written on a picture.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
#[cfg_attr(feature = "viewer", derive(clap::ValueEnum))]
pub enum Annotation {
    Clock,
    Dissolved,
    Scale,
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
    Slice,
}

/// What the particle and slice styles colour the liquid by, or what any style colours dissolving bodies by.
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
            Self::Transfer => "mass-transfer coefficient k, µm/s",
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
