//! The bodies' shapes and poses, for whatever draws them or must keep out of them.

use std::sync::Arc;

use glam::{Quat, Vec3};

use super::simulation::Simulation;
use crate::error::Result;
use crate::geometry::DistanceField;

/// A body that is in the scene now.
#[derive(Clone)]
pub struct BodyView {
    pub index: usize,
    /// In the body's own frame. It is the same allocation until the body's shape changes, and
    /// copies of a body share one until then.
    pub field: Arc<DistanceField>,
    /// The surface is where the field has this value, which is nearly always zero.
    pub level: f32,
    /// From the body's own frame to the model's.
    pub orientation: Quat,
    pub translation: Vec3,
    pub is_soluble: bool,
}

impl Simulation {
    #[doc(hidden)]
    pub fn body_views(&self) -> Result<Vec<BodyView>> {
        let (bodies, solids) = (self.body_records()?, self.solids()?);
        let view = |(index, body): (usize, &super::solids::layout::Body)| {
            let own = solids.iter().filter(|solid| solid.body == index as u32);
            let fills: Vec<_> = own.map(|solid| (solid.cell, 1.0)).collect();
            let field = Arc::new(DistanceField::of_fills(body.cell_size, &fills));
            BodyView {
                index,
                level: field.dilation(),
                field,
                orientation: body.orientation,
                translation: body.centre.as_vec3()
                    - body.orientation * (body.centre_cell * body.cell_size),
                is_soluble: body.is_soluble != 0,
            }
        };
        Ok(bodies.iter().enumerate().filter(|(_, body)| body.particles > 0).map(view).collect())
    }
}
