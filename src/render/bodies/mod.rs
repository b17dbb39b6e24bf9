//! The bodies as the shaders take them: their fields, their poses, and a tree of their boxes.

mod field_pool;
mod paint;
mod tree;

use anyhow::Result;
use bytemuck::Zeroable;
use glam::Mat3;
use wgpu::Buffer;

use super::buffers::zeroed;
use super::interop::Graphics;
use super::view::{Body, BodyNode, NONE};
use crate::geometry::Bounds;
use crate::io::Colour;
use crate::sim::BodyView;
use field_pool::{FieldPool, StoredField};

pub struct BodyBuffers {
    bodies: Buffer,
    tree: Buffer,
    fields: FieldPool,
    values: Buffer,
}

impl BodyBuffers {
    pub fn new(graphics: &Graphics) -> Result<Self> {
        Ok(Self {
            bodies: zeroed(graphics, size_of::<Body>(), "these bodies")?,
            tree: zeroed(graphics, size_of::<BodyNode>(), "these bodies")?,
            fields: FieldPool::new(graphics)?,
            values: zeroed(graphics, size_of::<f32>(), "these bodies")?,
        })
    }

    /// In the order of their bindings in common.wgsl.
    pub fn all(&self) -> [&Buffer; 4] {
        [&self.bodies, &self.tree, self.fields.buffer(), &self.values]
    }

    /// If the picture is coloured by a value of the bodies, that is uploaded too.
    pub fn upload(
        &mut self,
        graphics: &Graphics,
        views: &[BodyView],
        colour: Colour,
    ) -> Result<()> {
        let stored = self.fields.store(graphics, views)?;
        let mut bodies: Vec<Body> =
            views.iter().zip(&stored).map(|(view, stored)| record(view, stored)).collect();
        let mut values = match colour {
            Colour::Transfer => paint::transfer_coefficients(views, &mut bodies),
            Colour::Residual => paint::residual_solute(views, &mut bodies),
            _ => Vec::new(),
        };
        paint::add_colours(views, &mut bodies, &mut values);
        if !values.is_empty() {
            write_growing(graphics, &mut self.values, bytemuck::cast_slice(&values))?;
        }
        let leaf = |(index, (body, stored)): (u32, (&Body, &StoredField))| {
            let Bounds { min, max } = bounds(body);
            BodyNode { low: min, high: max, body: index, volume: stored.volume }
        };
        let nodes = tree::build((0..).zip(bodies.iter().zip(&stored)).map(leaf).collect());
        write_growing(graphics, &mut self.bodies, bytemuck::cast_slice(&bodies))?;
        write_growing(graphics, &mut self.tree, bytemuck::cast_slice(&nodes))
    }
}

fn record(view: &BodyView, stored: &StoredField) -> Body {
    let lattice = &view.field.lattice;
    let thickness = 2.0 * (view.level - stored.min_distance).max(0.0);
    Body {
        orientation: view.orientation,
        origin: view.translation + view.orientation * lattice.site(0),
        level: view.level,
        cell: lattice.cell,
        first_site: stored.first_site,
        counts: lattice.counts,
        is_soluble: view.is_soluble.into(),
        colour: view.colour,
        first_colour: NONE,
        finish: view.finish as u32,
        grain: view.grain,
        index: view.index as u32,
        thickness,
        breadth_squared: stored.volume / thickness.max(lattice.cell.min_element()),
        min_cell: lattice.cell.min_element(),
        ..Zeroable::zeroed()
    }
}

/// The box in the scene that holds a body's sites.
fn bounds(body: &Body) -> Bounds {
    let half = (body.counts - 1).as_vec3() * body.cell / 2.0;
    let turn = Mat3::from_quat(body.orientation);
    let (centre, reach) = (body.origin + turn * half, turn.abs() * half);
    Bounds { min: centre - reach, max: centre + reach }
}

fn write_growing(graphics: &Graphics, buffer: &mut Buffer, bytes: &[u8]) -> Result<()> {
    if buffer.size() < bytes.len() as u64 {
        *buffer = zeroed(graphics, bytes.len().next_power_of_two(), "these bodies")?;
    }
    graphics.queue.write_buffer(buffer, 0, bytes);
    Ok(())
}
