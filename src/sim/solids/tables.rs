use bytemuck::Zeroable;
use glam::UVec3;

use super::layout::{Body, Hold, Site, Solid};
use crate::model::{self, Model};
use crate::scene::Motion;
use crate::sim::core::layout::NONE;

/// The bodies as they start. Their masses and inertias are left for the kernels to sum.
#[derive(Default)]
pub struct BodyTables {
    pub bodies: Vec<Body>,
    pub solids: Vec<Solid>,
    pub sites: Vec<Site>,
}

/// A margin of vacant sites lets the kernels look round any particle without a bounds check.
fn margin(model: &Model) -> u32 {
    (model.support() / model.spacing()) as u32
}

fn site_counts(model: &Model, body: &model::Body) -> UVec3 {
    body.cell_bounds().size().as_uvec3() + 1 + 2 * margin(model)
}

impl BodyTables {
    pub fn site_count(model: &Model) -> usize {
        model
            .bodies
            .iter()
            .map(|body| site_counts(model, body).as_usizevec3().element_product())
            .sum()
    }

    pub fn of(model: &Model) -> Self {
        let mut tables = Self {
            sites: vec![Site { fill: 0.0, solid: NONE }; Self::site_count(model)],
            ..Self::default()
        };
        let mut first_site = 0;
        for (index, body) in (0..).zip(&model.bodies) {
            let (counts, corner) = (site_counts(model, body), body.cell_bounds().min);
            let strides = UVec3::new(1, counts.x, counts.x * counts.y);
            for (&cell, &radius) in body.cells.iter().zip(&body.radii) {
                let site = first_site + ((cell - corner).as_uvec3() + margin(model)).dot(strides);
                tables.sites[site as usize] = Site { fill: 1.0, solid: tables.solids.len() as u32 };
                tables.solids.push(Solid { cell, site, radius, body: index, ..Zeroable::zeroed() });
            }
            first_site += counts.element_product();
            tables.bodies.push(Body {
                orientation: body.orientation,
                hold: Hold {
                    orientation: body.orientation,
                    position: body.grip,
                    grip_cell: body.grip_cell,
                    is_active: (body.motion == Motion::Held).into(),
                    ..Zeroable::zeroed()
                },
                centre: body.centre.as_dvec3(),
                velocity: body.velocity,
                angular_velocity: body.angular_velocity,
                centre_cell: body.centre_cell,
                cell_size: body.cell_size,
                density: body.density,
                friction: body.friction,
                row: strides.y,
                layer: strides.z,
                particles: body.cells.len() as u32,
                is_soluble: body.is_soluble.into(),
                is_driven: (body.motion == Motion::Driven).into(),
                origin: index,
                ..Zeroable::zeroed()
            });
        }
        tables
    }
}
