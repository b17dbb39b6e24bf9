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
        let bodies = self.body_records()?.into_iter().zip(&self.engine.roster.shapes);
        let views = bodies.enumerate().filter_map(|(index, (body, shape))| {
            shape.as_ref().map(|shape| BodyView {
                index,
                field: shape.field.clone(),
                level: shape.level,
                orientation: body.orientation,
                translation: body.centre.as_vec3() - body.orientation * body.shape.centre,
                is_soluble: body.is_soluble != 0,
            })
        });
        Ok(views.collect())
    }
}
