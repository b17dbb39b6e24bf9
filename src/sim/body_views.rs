//! The bodies' shapes and poses, for whatever draws them or must keep out of them.

use std::sync::Arc;

use glam::{Quat, U8Vec3, Vec3};

use super::simulation::Simulation;
use super::solids::layout::Body;
use super::solids::{IN_OPENING, Shape};
use crate::error::Result;
use crate::geometry::DistanceField;
use crate::model::{Model, Part};
use crate::scene::{Finish, Rgb};

const GRAINS_ACROSS: f32 = 30.0;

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
    /// Its centre of mass, in the model's frame.
    pub centre: Vec3,
    /// By its solute, which the field only follows.
    pub volume: f64,
    pub is_soluble: bool,
    pub finish: Finish,
    /// The size of the features of its texture, which stays the same as it wears.
    pub grain: f32,
    /// In sRGB, with red in the lowest byte.
    pub colour: u32,
    /// The colour at each site of its field, if it has several materials.
    pub site_colours: Vec<u32>,
    /// `None` unless it dissolves.
    pub surface: Option<SurfaceView>,
}

/// The elements of a dissolving body.
#[derive(Clone)]
pub struct SurfaceView {
    shape: Arc<Shape>,
    model: Arc<Model>,
    /// The index among the model's fields of the shape that the body started with.
    first_field: usize,
    /// Each element's mass-transfer coefficient.
    pub(crate) coefficients: Vec<f32>,
}

impl SurfaceView {
    /// Blocks in the body's own frame, and the element or `NONE` for each of the six facings of each.
    #[cfg(feature = "render")]
    pub(crate) fn blocks(&self) -> (crate::geometry::Lattice, &[u32]) {
        (self.shape.elements.blocks, self.shape.elements.indices.as_flattened())
    }

    /// For each site of the body's field, the share that is left of the soluble solid that its cell
    /// started with. A cell that never had any has lost none, and so reads one.
    pub(crate) fn residual_solute(&self) -> Vec<f32> {
        let (field, makeup) = (&self.shape.field, &self.model.makeups[self.first_field]);
        let soluble_fills = |field: &DistanceField| -> Vec<f32> {
            let parts = makeup.part_fills(field).into_iter().zip(&makeup.parts);
            let soluble: Vec<_> = parts.filter(|(_, part)| part.substance.is_some()).collect();
            field.map(|site, _| soluble.iter().map(|(fills, _)| fills[site]).sum())
        };
        let first = self.model.fields[self.first_field].resampled(field.lattice);
        let share = |(left, whole): (f32, f32)| if left < whole { left / whole } else { 1.0 };
        soluble_fills(field).into_iter().zip(soluble_fills(&first)).map(share).collect()
    }

    /// At a point of the surface, in the body's own frame.
    pub(crate) fn coefficient_at(&self, point: Vec3, normal: Vec3) -> Option<f32> {
        self.shape.elements.at(point, normal).next().map(|index| self.coefficients[index])
    }
}

impl BodyView {
    /// k in m/s at the surface that is nearest a point of the body's own frame, if it dissolves.
    pub(crate) fn coefficient_near(&self, point: Vec3) -> Option<f32> {
        let step = self.field.lattice.cell / 2.0;
        let rise = |axis: Vec3| {
            self.field.distance(point + axis * step) - self.field.distance(point - axis * step)
        };
        let normal = (Vec3::from(Vec3::AXES.map(rise)) / step).normalize_or_zero();
        self.surface.as_ref()?.coefficient_at(point, normal)
    }
}

impl Simulation {
    fn materials_of(&self, body: &Body) -> &[Part] {
        &self.model.makeups[self.model.bodies[body.origin as usize].field].parts
    }

    fn volume_of(&self, body: &Body) -> f64 {
        let given = &self.model.bodies[body.origin as usize];
        let left = body.parts().iter().map(|part| part.amount as f64 * part.unit);
        if given.wears() { left.sum() } else { given.volume }
    }

    /// A coat fades as the last of it goes.
    fn site_colours(&self, body: &Body, shape: &Shape) -> Vec<u32> {
        let colour = |part| U8Vec3::from(self.model.colour_of(part).0).as_vec3();
        let bare: Vec<Vec3> = self.materials_of(body).iter().map(colour).collect();
        let left =
            body.coat().map_or(0.0, |coat| coat.amount as f32 / body.whole_coat.max(1) as f32);
        let colours = |cover: f32| -> Vec<u32> {
            let mixed = bare.iter().map(|own| own.lerp(bare[bare.len() - 1], cover));
            mixed.map(|colour| Rgb(colour.as_u8vec3().into()).packed()).collect()
        };
        let (open, coated) = (colours(0.0), colours((2.0 * left).min(1.0)));
        let colour_of = |&part: &u8| match part & IN_OPENING {
            0 => coated[usize::from(part)],
            _ => open[usize::from(part ^ IN_OPENING)],
        };
        shape.site_parts.iter().map(colour_of).collect()
    }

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
                centre: body.centre.as_vec3(),
                volume: self.volume_of(&body),
                is_soluble: body.is_soluble != 0,
                finish: self.model.finish_of(self.materials_of(&body)),
                grain: self.model.bodies[body.origin as usize].volume.cbrt() as f32 / GRAINS_ACROSS,
                colour: self.model.colour_of(&self.materials_of(&body)[0]).packed(),
                site_colours: self.site_colours(&body, shape),
                surface: (body.is_soluble != 0).then(|| SurfaceView {
                    shape: shape.clone(),
                    model: self.model.clone(),
                    first_field: self.model.bodies[body.origin as usize].field,
                    coefficients: coefficients[body.shape.first_element as usize..]
                        [..body.shape.element_count as usize]
                        .into(),
                }),
            })
        });
        Ok(views.collect())
    }
}
