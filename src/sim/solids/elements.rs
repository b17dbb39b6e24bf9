//! Cuts a surface into elements: its parts in each block of the lattice that face the same way.

use bytemuck::Zeroable;
use glam::{UVec3, Vec3};

use super::layout::Element;
use crate::geometry::{DistanceField, Lattice, SurfaceSite};
use crate::sim::core::layout::NONE;

/// The axis that a normal is nearest to, with its sign.
const FACINGS: usize = 6;

pub struct Elements {
    /// Their positions are in the field's frame.
    pub all: Vec<Element>,
    blocks: Lattice,
    /// For each block and facing, its element or `NONE`.
    indices: Vec<[u32; FACINGS]>,
}

fn facing(normal: Vec3) -> usize {
    let axis = normal.abs().max_position();
    2 * axis + usize::from(normal[axis] < 0.0)
}

impl Elements {
    /// Blocks are whole cells, and about `width` across.
    pub fn new(field: &DistanceField, surface: &[SurfaceSite], width: f32) -> Self {
        let Lattice { corner, cell, counts } = field.lattice;
        let cells = (width / cell).round().max(Vec3::ONE);
        let counts = (counts.as_vec3() / cells).ceil();
        // Centred, so that a symmetric body has symmetric elements.
        let spare = counts * cells - field.lattice.counts.as_vec3();
        let blocks = Lattice {
            corner: corner - spare * cell / 2.0,
            cell: cell * cells,
            counts: counts.as_uvec3(),
        };
        let mut elements =
            Self { all: Vec::new(), blocks, indices: vec![[NONE; FACINGS]; blocks.site_count()] };
        for site in surface {
            let area = site.area(cell, 0.0);
            if area <= 0.0 {
                continue;
            }
            let block = elements.block_at(site.point, site.normal);
            let index = &mut elements.indices[block][facing(site.normal)];
            if *index == NONE {
                *index = elements.all.len() as u32;
                elements.all.push(Zeroable::zeroed());
            }
            let element = &mut elements.all[*index as usize];
            element.area += area;
            element.position += site.point * area;
            element.normal += site.normal * area;
        }
        for element in &mut elements.all {
            element.position /= element.area;
            element.normal /= element.area;
        }
        elements
    }

    /// A face that lies between two blocks belongs to the one behind it.
    fn block_at(&self, point: Vec3, normal: Vec3) -> usize {
        let Lattice { corner, cell, counts } = self.blocks;
        let at = ((point - corner) / cell - 0.01 * normal)
            .as_uvec3()
            .min(counts - UVec3::ONE)
            .as_usizevec3();
        at.x + counts.x as usize * (at.y + counts.y as usize * at.z)
    }

    /// The element at a point of the surface, or failing that another in its block.
    pub fn at(&self, point: Vec3, normal: Vec3) -> Option<usize> {
        let indices = self.indices[self.block_at(point, normal)];
        let mut choices = [indices[facing(normal)]].into_iter().chain(indices);
        choices.find(|&index| index != NONE).map(|index| index as usize)
    }
}
