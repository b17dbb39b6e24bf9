//! Adds a pool and bodies that start in equilibrium.

use std::fmt::Write;

use glam::DVec3;

use super::{Generator, Immersion};
use crate::stress::shapes;

/// The height of a flat floor.
const FLOOR: f64 = -0.5;

impl Generator {
    fn upright_body(&mut self, shape: &str, centre: DVec3, relative_density: f64) {
        let (material, position) = (self.material(relative_density), self.frame.point(centre));
        let degrees = self.between(0.0, 360.0);
        let turn = self.frame.turn(DVec3::Z * degrees);
        say!(self.tables, "[[body]]\n{shape}\nmaterial = '{material}'");
        say!(self.tables, "position = {position}\nrotate_deg = {turn}");
    }

    /// A pool, with bodies that stand on its floor or on each other, or that float.
    pub(super) fn equilibrium(&mut self) -> Option<Immersion> {
        let (size, level) = (self.frame.length, self.between(-0.2, 0.3));
        let middle = (FLOOR + level) / 2.0;
        if self.chance(0.25) {
            self.fill(middle, -2.0);
            say!(self.tables, "{}", self.brine());
        }
        self.fill(level, -2.0);
        for _ in 0..self.random.u8(0..4) {
            let radius = self.log_between(0.04, self.max_radius);
            if self.chance(0.3) {
                let (density, height) = (self.between(0.1, 0.9), 0.5 * radius);
                let z = level + height * (0.5 - density);
                let Some(centre) = self.place_at_height(radius, z) else { continue };
                self.upright_body(
                    &shapes::cylinder(0.95 * radius * size, height * size),
                    centre,
                    density,
                );
                continue;
            }
            let (shape, height) = shapes::standing(&mut self.random, radius * size);
            let (plinth, height) =
                (if self.chance(0.3) { 0.4 * radius } else { 0.0 }, height / size);
            let z = FLOOR + plinth + height / 2.0;
            let Some(centre) = self.place_at_height(radius + plinth, z) else { continue };
            let densities = [(); 2].map(|()| self.log_between(1.4, 10.0));
            self.upright_body(&shape, centre, densities[0]);
            if plinth > 0.0 {
                let shape = shapes::cylinder(radius * size, plinth * size);
                self.upright_body(&shape, centre.with_z(FLOOR + plinth / 2.0), densities[1]);
            }
        }
        self.still_obstacles();
        self.immersed_probes(middle, level)
    }
}
