//! The colours of a model's materials.

use glam::{Vec3, vec3};

use super::Model;
use super::makeup::Part;
use crate::scene::{Finish, Rgb, built_in_materials};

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
/// A longer flow through the scene makes its solute look no stronger.
const MAX_RENEWALS: f64 = 5.0;

impl Model {
    pub fn colour_of(&self, part: &Part) -> Rgb {
        let given = self.scene.materials.get(&part.material).and_then(|material| material.colour);
        given.unwrap_or(part.substance.map_or(INSOLUBLE, |index| PALETTE[index].0))
    }

    /// A body whose materials differ in it is matt.
    pub fn finish_of(&self, parts: &[Part]) -> Finish {
        let finish = |part: &Part| self.scene.materials.get(&part.material)?.finish;
        let shared =
            finish(&parts[0]).filter(|&first| parts.iter().all(|it| finish(it) == Some(first)));
        shared.unwrap_or_default()
    }

    /// The colour and finish of each obstacle.
    pub fn obstacle_looks(&self) -> Vec<(Rgb, Finish)> {
        let steel = &built_in_materials()["steel"];
        let look = |name: Option<&String>| {
            let material = name.and_then(|name| self.scene.materials.get(name)).unwrap_or(steel);
            (material.colour.unwrap_or(INSOLUBLE), material.finish.unwrap_or_default())
        };
        self.scene.obstacle.iter().map(|obstacle| look(obstacle.material.as_ref())).collect()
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
        // What runs through the scene dilutes it.
        let duration = self.scene.simulation.duration.0;
        let passing: f64 = self.emitters.iter().map(|emitter| emitter.particles_by(duration)).sum();
        let renewals =
            if self.drains.is_empty() { 0.0 } else { passing / f64::from(self.particle_capacity) };
        let mean = (own.mean_amount as f64 / (1.0 + renewals.min(MAX_RENEWALS))) as i64;
        poured.fold(mean, i64::max).min(own.saturation() / 2)
    }
}
