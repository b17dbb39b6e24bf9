//! What can change while a run goes on: stirring, gravity, the liquid, its temperature and the speed-up.

use std::f64::consts::TAU;

use glam::Vec3;

use super::{Model, Plan, Substance, Trajectory, speeds};
use crate::scene::units::vector;

impl Trajectory {
    /// Has it spin at another rate from some time on, from the angle that it has reached by then.
    fn change_spin(&mut self, angular_velocity: Vec3, time: f64) {
        let rate = f64::from(self.angular_velocity.length());
        let spun_until = time.min(self.stop.unwrap_or(f64::MAX)).max(self.start);
        // A whole turn more keeps its start before its stop.
        let angle = (rate * (spun_until - self.start)).rem_euclid(TAU) + TAU;
        let now = time.max(self.start);
        self.stop = (angular_velocity == Vec3::ZERO).then_some(now);
        if self.stop.is_none() {
            self.angular_velocity = angular_velocity;
        }
        if self.stop.is_some() || time > self.start {
            self.start = now - angle / f64::from(self.angular_velocity.length());
        }
    }
}

impl Model {
    /// The place among the obstacles of the first that only spins, and has no time to stop.
    pub fn stirrer(&self) -> Option<usize> {
        self.scene.obstacle.iter().zip(&self.walls[1..]).position(|(given, wall)| {
            wall.trajectory.angular_velocity != Vec3::ZERO
                && given.oscillate.is_none()
                && given.stop.is_none()
        })
    }

    /// This model from some time on, under the conditions of a plan that differs from its own in
    /// nothing else.
    pub(crate) fn under_conditions_of(&self, plan: &Plan, time: f64) -> Self {
        let mut model = self.clone();
        let (scene, wanted) = (&mut model.scene, &plan.scene);
        scene.simulation.gravity = wanted.simulation.gravity;
        scene.simulation.sound_speed = Some(plan.sound_speed());
        scene.dissolution.speedup = wanted.dissolution.speedup;
        scene.liquid = wanted.liquid.clone();
        scene.materials = wanted.materials.clone();
        if let Some(index) = self.stirrer() {
            let spin = wanted.obstacle[index].spin;
            scene.obstacle[index].spin = spin;
            model.walls[1 + index].trajectory.change_spin(vector(spin), time);
        }
        // Amounts keep their units.
        for (own, wanted) in model.substances.iter_mut().zip(&plan.substances) {
            *own = Substance { whole: own.whole, mean_amount: own.mean_amount, ..wanted.clone() };
        }
        model.wall_speed = speeds::wall_speed(&plan.geometry) as f32;
        model.pool_pressure *=
            model.gravity().length() / self.gravity().length().max(f32::MIN_POSITIVE);
        model.lab_time_offset = self.lab_time(time) - time * wanted.dissolution.speedup;
        model
    }
}
