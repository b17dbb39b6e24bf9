//! The values that bodies are painted by, and the colours of their materials, laid out for the shaders.

use super::super::view::{Body, NONE};
use crate::sim::BodyView;

/// Returns a value for each facing of each block of each dissolving body, and tells the bodies where
/// theirs are. A value is negative where there is no element.
pub fn transfer_coefficients(views: &[BodyView], bodies: &mut [Body]) -> Vec<f32> {
    let mut values = Vec::new();
    for (view, body) in views.iter().zip(bodies) {
        let Some(surface) = &view.surface else { continue };
        let (blocks, indices) = surface.blocks();
        body.first_value = values.len() as u32;
        body.first_block = blocks.site(0) - view.field.lattice.site(0);
        body.block = blocks.cell;
        body.blocks = blocks.counts;
        let value =
            |&index: &u32| if index == NONE { -1.0 } else { surface.coefficients[index as usize] };
        values.extend(indices.iter().map(value));
    }
    values
}

/// Returns a value for each site of each dissolving body, and tells the bodies where theirs are.
pub fn residual_solute(views: &[BodyView], bodies: &mut [Body]) -> Vec<f32> {
    let mut values = Vec::new();
    for (view, body) in views.iter().zip(bodies) {
        let Some(surface) = &view.surface else { continue };
        body.first_value = values.len() as u32;
        values.extend(surface.residual_solute());
    }
    values
}

/// Adds the colour of each site of each body that has several materials. A float holds its 24 bits.
pub fn add_colours(views: &[BodyView], bodies: &mut [Body], values: &mut Vec<f32>) {
    for (view, body) in views.iter().zip(bodies).filter(|(view, _)| !view.site_colours.is_empty()) {
        body.first_colour = values.len() as u32;
        values.extend(view.site_colours.iter().map(|&colour| colour as f32));
    }
}
