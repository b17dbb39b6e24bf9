//! What the viewer chooses about a picture.

use super::camera::Camera;
use super::view;
use crate::io::{Colour, Pass, Picture, Style};

// The shaders know each choice by its place in its enum.
const _: () = assert!(
    Style::Particles as u32 == view::PARTICLE_STYLE
        && Pass::Shadows as u32 == view::SHOW_SHADOWS
        && Colour::Transfer as u32 == view::BY_TRANSFER
);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Look {
    pub camera: Camera,
    pub style: Style,
    pub colour: Colour,
    pub pass: Pass,
    /// Leaves out the half of the scene that is nearer the camera.
    pub cut_away: bool,
}

impl Look {
    pub fn new(camera: Camera) -> Self {
        Self::of(&Picture::default(), camera)
    }

    /// Whether anything is drawn in the colours of the scale.
    pub fn has_scale(&self) -> bool {
        self.style == Style::Particles || self.colour.is_of_bodies()
    }

    pub fn of(&Picture { style, colour, pass, cut_away, .. }: &Picture, camera: Camera) -> Self {
        Self { camera, style, colour, pass, cut_away }
    }
}
