//! A body's materials on the host: what they start as, and how they are shared among its pieces.

use super::layout::{Body, Element, Part};
use super::shape::Shape;
use crate::model::{self, MAX_PARTS, Model, PowderSource};
use crate::sim::core::layout::NONE;

impl Part {
    /// Undissolved, in kg.
    pub fn mass(&self) -> f64 {
        self.amount as f64 * self.unit * f64::from(self.density)
    }
}

impl Body {
    /// With the members that a body of the scene always has, and with no solid yet.
    pub(super) fn blank(model: &Model, origin: usize) -> Self {
        let given = &model.bodies[origin];
        let makeup = &model.makeups[given.field];
        let mut parts: [Part; MAX_PARTS] = bytemuck::Zeroable::zeroed();
        let crumbs = PowderSource::Crumbs { body: origin, part: 0 };
        let first_powder = given
            .crumbling_time
            .and_then(|_| model.powders.iter().position(|powder| powder.source == crumbs));
        for (index, (part, material)) in parts.iter_mut().zip(&makeup.parts).enumerate() {
            part.unit = model.unit_of(material);
            part.density = material.density as f32;
            part.substance = material.substance.map_or(NONE, |index| index as u32);
            part.powder = first_powder.map_or(NONE, |first| (first + index) as u32);
        }
        let crumbling_time = first_powder.and(given.crumbling_time).unwrap_or(0.0);
        Self {
            density: given.density,
            friction: given.friction,
            is_soluble: given.is_soluble.into(),
            crumbling_time: (crumbling_time / model.scene.dissolution.speedup) as f32,
            origin: origin as u32,
            coat: if makeup.coat.is_some() { makeup.core_parts() as u32 } else { NONE },
            part_count: makeup.parts.len() as u32,
            parts,
            ..bytemuck::Zeroable::zeroed()
        }
    }

    /// The same, with all of its solid.
    pub(super) fn whole(model: &Model, origin: usize) -> Self {
        let mut body = Self::blank(model, origin);
        let materials = &model.makeups[model.bodies[origin].field].parts;
        for (part, material) in body.parts.iter_mut().zip(materials) {
            part.amount = model.amount_of(material);
        }
        body.whole_coat = body.coat().map_or(0, |coat| coat.amount);
        body.shell = f32::from(body.whole_coat > 0);
        body.sum_volumes(1.0);
        body
    }

    pub fn parts(&self) -> &[Part] {
        &self.parts[..self.part_count as usize]
    }

    pub fn coat(&self) -> Option<&Part> {
        self.parts().get(self.coat as usize)
    }

    /// Without the coat.
    pub fn core(&self) -> &[Part] {
        &self.parts[..self.part_count.min(self.coat) as usize]
    }

    /// Of a part, with the hollow that it has left.
    pub(super) fn held_volume(&self, part: &Part) -> f64 {
        (part.amount as f64 + part.hollow as f64 * f64::from(self.shell)) * part.unit
    }

    /// Sets its volume from its parts. At its survey it had `surveyed` times as much.
    pub(super) fn sum_volumes(&mut self, surveyed: f64) {
        let volumes = self.parts.map(|part| self.held_volume(&part));
        self.volume = volumes.iter().sum();
        self.surveyed_volume = self.volume * surveyed;
        for (part, volume) in self.parts.iter_mut().zip(volumes) {
            part.surveyed_volume = volume * surveyed;
        }
    }

    /// The volume that all of its solute will take up in solution, where a particle's is `WHOLE`.
    pub(super) fn swelling(&self, model: &Model) -> i64 {
        let soluble = self.parts().iter().filter(|part| part.substance != NONE);
        let swelling = |part: &Part| {
            part.amount as f64 * model.substances[part.substance as usize].swelling(&model.scene)
        };
        soluble.map(swelling).sum::<f64>() as i64
    }

    pub(crate) fn is_marked(&self) -> bool {
        self.marked_volume != 0.0
    }
}

impl Element {
    pub(super) fn coated_area(&self) -> f64 {
        f64::from(self.area * (1.0 - self.openness).max(0.0))
    }
}

/// Whole numbers that add up to `total`, in proportion to the weights. All are zero if those are.
pub(super) fn apportion(total: i64, weights: &[f64]) -> Vec<i64> {
    let (sum, mut before, mut reached) = (weights.iter().sum::<f64>(), 0, 0.0);
    let share = |&weight: &f64| {
        reached += weight;
        let due = if reached < sum { (total as f64 * (reached / sum)) as i64 } else { total };
        let due = if sum > 0.0 { due.min(total) } else { 0 };
        due - std::mem::replace(&mut before, due)
    };
    weights.iter().map(share).collect()
}

/// For each part of a core: its volume by the starting field's own measure, over its true one. Both
/// are with the coat that lies over it.
pub(super) fn field_scales(makeup: &model::Makeup, start: &Shape) -> Vec<f64> {
    let coat: f64 = makeup.parts[makeup.core_parts()..].iter().map(|part| part.volume).sum();
    let area = |is_wanted: &dyn Fn(&Element) -> bool| -> f64 {
        start.elements.all.iter().filter(|it| is_wanted(it)).map(Element::coated_area).sum()
    };
    let scale = |(index, (part, found)): (u32, (&model::Part, &f64))| {
        let share = area(&|element| element.part == index) / area(&|_| true).max(f64::MIN_POSITIVE);
        found / (part.volume + coat * share)
    };
    (0..).zip(makeup.parts.iter().zip(&start.part_volumes)).map(scale).collect()
}
