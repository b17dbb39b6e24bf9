//! The part of a scene that a camera should show.

use super::Model;
use crate::geometry::Bounds;

/// The share of the subject's height that is added for waves.
const HEADROOM: f32 = 0.12;
/// A subject that has this share of the container's height is shown with the container's rim.
const NEARLY_FULL: f32 = 0.75;

impl Model {
    /// Where the liquid and the solids are, and where they can fall or flow to.
    pub(super) fn find_subject(&self) -> Bounds {
        let whole = self.bounds;
        // Liquid that falls or is tipped out may splash anywhere.
        let is_unsettled =
            self.emitters.is_empty() && self.pooled_particles() < self.liquid_particles;
        if is_unsettled || self.walls.iter().any(|wall| wall.trajectory.has_path()) {
            return whole;
        }
        let liquid = self.liquid.iter().map(|particle| particle.position);
        let nozzles = self.emitters.iter().map(|emitter| emitter.position);
        let loose = liquid.chain(nozzles).chain(self.parcel_places.iter().copied());
        let bodies =
            self.bodies.iter().map(|body| self.fields[body.field].placed_bounds(&body.placement()));
        let mut subject = bodies.fold(Bounds::around(loose).padded(self.spacing()), Bounds::union);
        if subject.is_empty() {
            return whole;
        }
        let is_poured = !self.emitters.is_empty();
        if is_poured {
            subject = Bounds { min: whole.min, max: whole.max.with_z(subject.max.z) };
        }
        let mut height = subject.max.z - whole.min.z;
        if is_poured && self.drains.is_empty() {
            let full =
                f64::from(self.particle_capacity) * self.particle_volume() / self.open_volume;
            height = height.max(full as f32 * whole.size().z);
        }
        height *= 1.0 + HEADROOM;
        let top =
            if height > NEARLY_FULL * whole.size().z { whole.max.z } else { whole.min.z + height };
        Bounds { min: subject.min.with_z(whole.min.z), max: subject.max.with_z(top) }
    }
}
