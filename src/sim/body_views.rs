//! The bodies' shapes and poses, for whatever draws them or must keep out of them.

use std::sync::Arc;

use glam::{Quat, Vec3};

use super::simulation::Simulation;
use super::solids::Shape;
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
    /// `None` unless it dissolves.
    pub surface: Option<SurfaceView>,
}

/// The elements of a dissolving body.
#[derive(Clone)]
pub struct SurfaceView {
    shape: Arc<Shape>,
    /// Each element's mass-transfer coefficient.
    pub(crate) coefficients: Vec<f32>,
}

impl SurfaceView {
    /// Blocks in the body's own frame, and the element or `NONE` for each of the six facings of each.
    #[cfg(feature = "render")]
    pub(crate) fn blocks(&self) -> (crate::geometry::Lattice, &[u32]) {
        (self.shape.elements.blocks, self.shape.elements.indices.as_flattened())
    }

    /// At a point of the surface, in the body's own frame.
    pub(crate) fn coefficient_at(&self, point: Vec3, normal: Vec3) -> Option<f32> {
        self.shape.elements.at(point, normal).map(|index| self.coefficients[index])
    }
}

impl Simulation {
    #[doc(hidden)]
    pub fn body_views(&self) -> Result<Vec<BodyView>> {
        let coefficients = self.engine.device.download(self.engine.world.bodies.coefficients)?;
        let bodies = self.body_records()?.into_iter().zip(&self.engine.roster.shapes);
        let views = bodies.enumerate().filter_map(|(index, (body, shape))| {
            shape.as_ref().map(|shape| BodyView {
                index,
                field: shape.field.clone(),
                level: shape.level,
                orientation: body.orientation,
                translation: body.centre.as_vec3() - body.orientation * body.shape.centre,
                is_soluble: body.is_soluble != 0,
                surface: (body.is_soluble != 0).then(|| SurfaceView {
                    shape: shape.clone(),
                    coefficients: coefficients[body.shape.first_element as usize..]
                        [..body.shape.element_count as usize]
                        .into(),
                }),
            })
        });
        Ok(views.collect())
    }
}
