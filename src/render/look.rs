//! What the viewer chooses about a picture.

use super::camera::Camera;
use super::view;
use crate::io::{Annotation, Colour, Pass, Picture, Plane, Style};
use crate::scene::Finish;

// The shaders know each choice by its place in its enum.
const _: () = assert!(
    Style::Slice as u32 == view::SLICE_STYLE
        && Finish::Metal as u32 == view::METAL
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
    /// The values at the ends of the colour scale, in place of the scene's.
    pub range: Option<[f32; 2]>,
    /// The plane of the slice style. Without one, it faces the camera.
    pub slice: Option<Plane>,
    /// Whether each `Annotation` is written on the picture.
    pub annotated: [bool; 3],
}

impl Look {
    pub fn new(camera: Camera) -> Self {
        Self::of(&Picture::default(), camera)
    }

    /// Whether anything is drawn in the colours of the scale.
    pub fn has_scale(&self) -> bool {
        self.style != Style::Water || self.colour.is_of_bodies()
    }

    /// A slice shows only values of the liquid.
    pub fn shown_colour(&self) -> Colour {
        if self.style == Style::Slice && self.colour.is_of_bodies() {
            Colour::default()
        } else {
            self.colour
        }
    }

    pub fn of(picture: &Picture, camera: Camera) -> Self {
        let Picture { colour, pass, cut_away, range, slice, .. } = *picture;
        let style = if slice.is_some() { Style::Slice } else { picture.style };
        let annotated = [Annotation::Clock, Annotation::Dissolved, Annotation::Scale]
            .map(|it| picture.annotations.contains(&it));
        Self { camera, style, colour, pass, cut_away, range, slice, annotated }
    }
}
