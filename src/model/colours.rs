//! The colours of a model's materials.

use glam::{Vec3, vec3};

use super::Model;
use super::makeup::Part;
use crate::scene::Rgb;

const INSOLUBLE: Rgb = Rgb([148, 160, 172]);
/// For each substance in turn that gives none: the solid's colour, and its solution's optical depth.
const PALETTE: [(Rgb, Vec3); 8] = [
    (Rgb([243, 141, 59]), vec3(0.0, 0.75, 1.9)),
    (Rgb([140, 96, 214]), vec3(0.7, 1.7, 0.0)),
    (Rgb([96, 190, 96]), vec3(1.3, 0.0, 1.6)),
    (Rgb([226, 68, 92]), vec3(0.0, 1.9, 1.3)),
    (Rgb([70, 120, 230]), vec3(1.9, 1.1, 0.0)),
    (Rgb([236, 214, 70]), vec3(0.0, 0.1, 2.2)),
    (Rgb([228, 110, 200]), vec3(0.0, 1.7, 0.2)),
    (Rgb([150, 104, 70]), vec3(0.7, 1.2, 1.7)),
];
/// The greatest optical depth that a colour is taken to have.
const MAX_DEPTH: f32 = 5.0;

impl Model {
    pub fn colour_of(&self, part: &Part) -> Rgb {
        let given = self.scene.materials.get(&part.material).and_then(|material| material.colour);
        given.unwrap_or(part.substance.map_or(INSOLUBLE, |index| PALETTE[index].0))
    }

    /// A substance's optical depth across a cube of all the liquid at `tint_amount`, by channel.
    pub fn solution_depth(&self, substance: usize) -> Vec3 {
        let material = self.scene.materials.get(&self.substances[substance].name);
        let depth = |colour: Rgb| (-colour.linear().map(f32::ln)).min(Vec3::splat(MAX_DEPTH));
        material.and_then(|material| material.solution_colour).map_or(PALETTE[substance].1, depth)
    }

    /// The amount of a substance in a particle that shows its colour in full: about what there is
    /// when all has dissolved and mixed.
    pub fn tint_amount(&self, substance: usize) -> i64 {
        let poured = self.emitters.iter().map(|emitter| emitter.mixture[substance]);
        let own = &self.substances[substance];
        poured.fold(own.mean_amount, i64::max).min(own.saturation() / 2)
    }
}
