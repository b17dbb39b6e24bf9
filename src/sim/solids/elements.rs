//! Cuts a surface into elements: its parts in each block of the lattice that face the same way
//! and are of one material.

use bytemuck::Zeroable;
use glam::{IVec3, UVec3, Vec3};
use rayon::prelude::*;

use super::layout::Element;
use super::neighbours;
use crate::geometry::{DistanceField, Lattice, SurfaceSite};
use crate::model::Makeup;
use crate::sim::core::layout::NONE;

/// The fewest elements that are worth a task of their own.
pub const ELEMENTS_IN_A_TASK: usize = 512;
/// The axis that a normal is nearest to, with its sign.
const FACINGS: usize = 6;
/// An element is of the part that is this many cells under it, and has another this many under it.
pub const PART_DEPTH: f32 = 0.05;
const NEXT_PART_DEPTH: f32 = 0.5;

pub struct Elements {
    /// Their positions are in the field's frame.
    pub all: Vec<Element>,
    pub blocks: Lattice,
    /// For each block and facing, its first element or `NONE`.
    pub indices: Vec<[u32; FACINGS]>,
    /// For each element, the next of its block and facing, which is of another part.
    next: Vec<u32>,
}

fn facing(normal: Vec3) -> usize {
    let axis = normal.abs().max_position();
    2 * axis + usize::from(normal[axis] < 0.0)
}

impl Elements {
    /// Blocks are whole cells, and about `width` across. `level` is the field's value on the surface.
    pub fn new(
        field: &DistanceField,
        surface: &[SurfaceSite],
        level: f32,
        width: f32,
        makeup: &Makeup,
    ) -> Self {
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
        let mut elements = Self {
            all: Vec::new(),
            blocks,
            indices: vec![[NONE; FACINGS]; blocks.site_count()],
            next: Vec::new(),
        };
        let part_under = |point: Vec3, normal: Vec3, depth: f32| {
            makeup.part_at(point - normal * cell * depth) as u32
        };
        let openness: Vec<f32> = makeup.coat.as_ref().map_or(Vec::new(), |coat| {
            surface.par_iter().map(|site| coat.openness_at(field, site)).collect()
        });
        for (number, site) in surface.iter().enumerate() {
            let area = site.area(cell, 0.0);
            if area <= 0.0 {
                continue;
            }
            let block = elements.block_at(site.point, site.normal);
            let part = part_under(site.point, site.normal, PART_DEPTH);
            let element = elements.entry(block, facing(site.normal), part);
            element.openness += openness.get(number).map_or(0.0, |share| share * area);
            element.area += area;
            element.position += site.point * area;
            element.normal += site.normal * area;
        }
        elements.all.par_iter_mut().with_min_len(ELEMENTS_IN_A_TASK).for_each(|element| {
            element.position /= element.area;
            element.normal /= element.area;
            element.openness = (element.openness / element.area).min(1.0);
            // The middle of a curved patch is off the surface, and liquid that appeared beside it
            // could be inside the body.
            let normal = element.normal.try_normalize();
            let crossing =
                normal.and_then(|way| field.crossing_along(element.position, way, level));
            element.position = crossing.unwrap_or(element.position);
            element.part_beneath = part_under(element.position, element.normal, NEXT_PART_DEPTH);
        });
        elements
    }

    /// It is added if it is new.
    fn entry(&mut self, block: usize, facing: usize, part: u32) -> &mut Element {
        let first = self.indices[block][facing];
        let found = self.starting_at(first).find(|&index| self.all[index].part == part);
        let index = found.unwrap_or_else(|| {
            self.indices[block][facing] = self.all.len() as u32;
            self.next.push(first);
            self.all.push(Element { part, ..Zeroable::zeroed() });
            self.all.len() - 1
        });
        &mut self.all[index]
    }

    /// The elements of one block and facing.
    fn starting_at(&self, first: u32) -> impl Iterator<Item = usize> {
        let present = |index: u32| (index != NONE).then_some(index as usize);
        std::iter::successors(present(first), move |&index| present(self.next[index]))
    }

    /// Tells each element its neighbours, which are of its own part.
    pub fn link(&mut self) {
        let (counts, width) = (self.blocks.counts.as_ivec3(), self.blocks.cell.min_element());
        let neighbours = |element: &Element| {
            let home =
                self.blocks.coordinates(self.block_at(element.position, element.normal)).as_ivec3();
            let blocks = (0..27).map(|n| home + IVec3::new(n % 3, n / 3 % 3, n / 9) - 1);
            let candidates = blocks
                .filter(|at| at.min_element() >= 0 && at.cmplt(counts).all())
                .flat_map(|at| self.indices[(at.x + counts.x * (at.y + counts.y * at.z)) as usize])
                .flat_map(|first| self.starting_at(first))
                .filter(|&index| self.all[index].part == element.part);
            neighbours::choose(&self.all, element, candidates.map(|index| index as u32), width)
        };
        let found: Vec<_> =
            self.all.par_iter().with_min_len(ELEMENTS_IN_A_TASK).map(neighbours).collect();
        self.all.iter_mut().zip(found).for_each(|(element, found)| element.neighbours = found);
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

    /// The elements at a point of the surface, and then the others in its block.
    pub fn at(&self, point: Vec3, normal: Vec3) -> impl Iterator<Item = usize> {
        let indices = self.indices[self.block_at(point, normal)];
        let firsts = [indices[facing(normal)]].into_iter().chain(indices);
        firsts.flat_map(|first| self.starting_at(first))
    }
}

#[cfg(test)]
mod tests {
    use glam::{UVec3, Vec3};

    use super::Elements;
    use crate::geometry::{Bounds, DistanceField, Form, Placement, Shape};
    use crate::model::Makeup;

    /// Erodes a cube with cells of 1, as surveys do, and checks its elements after each. Its faces
    /// recede at these rates, on the low sides and on the high.
    fn assert_on_surface(width: f32, low_rates: Vec3, high_rates: Vec3) {
        const DEPTH: f32 = 0.19;
        let mut solid = Bounds::centred(Vec3::splat(12.0));
        let cube = Shape { form: Form::Box { half: solid.max }, placement: Placement::IDENTITY };
        let mut field = DistanceField::of_shape(&cube, UVec3::splat(24)).0;
        let plain = Makeup { parts: Vec::new(), territories: Vec::new(), coat: None };
        for survey in 1..=36 {
            let rate = |normal: Vec3| {
                Vec3::select(normal.cmplt(Vec3::ZERO), low_rates, high_rates)
                    [normal.abs().max_position()]
            };
            solid =
                Bounds { min: solid.min + DEPTH * low_rates, max: solid.max - DEPTH * high_rates };
            field = field.eroded(
                |_, normal| DEPTH * rate(normal),
                field.volume() - solid.volume(),
                &[],
            );
            if survey % 4 == 0 {
                field.redistance();
            }
            field = field.pieces().remove(0).0;
            for element in Elements::new(&field, &field.surface(0.0), 0.0, width, &plain).all {
                let (position, normal) = (element.position, element.normal.normalize());
                assert!(solid.distance_squared(position) < 0.25, "{survey}: {element:?} is astray");
                assert!(
                    field.distance(position + 0.2 * normal) > 0.0,
                    "{survey}: {element:?} is buried"
                );
            }
        }
    }

    #[test]
    fn elements_stay_on_the_surface_at_a_receding_corner() {
        assert_on_surface(1.0, Vec3::ONE, Vec3::ONE);
    }

    #[test]
    fn elements_stay_on_the_surface_where_a_wet_face_meets_a_dry_one() {
        for width in [1.0, 6.0] {
            assert_on_surface(width, Vec3::new(1.0, 1.0, 0.0), Vec3::new(0.0, 1.0, 1.0));
        }
    }
}
