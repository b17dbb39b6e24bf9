//! Adds liquid, bodies and powders that start out of equilibrium.

use std::fmt::Write;

use glam::DVec3;

use super::{Generator, Kind, STIRRER_REACH};
use crate::stress::frame::list;
use crate::stress::shapes;

impl Generator {
    pub(super) fn loose_things(&mut self) {
        self.loose_liquid();
        for _ in 0..self.random.u8(0..5) {
            self.loose_body();
        }
        if self.max_radius > STIRRER_REACH {
            self.still_obstacles();
        }
        if !self.is_sph && self.chance(0.15) {
            self.powder();
        }
    }

    fn loose_liquid(&mut self) {
        let (frame, level) = (self.frame, self.between(-0.2, 0.3));
        match self.random.u8(0..4) {
            0 => {
                let gate = self.between(-0.2, 0.1);
                self.fill(level + 0.1, gate);
            }
            1 => say!(
                self.tables,
                "[[fill]]\nvolume = {:?}",
                self.between(0.15, 0.45) * frame.length.powi(3)
            ),
            _ => self.fill(level, -2.0),
        }
        if self.chance(0.15) {
            say!(self.tables, "{}", self.brine());
        }
        if self.chance(0.2) {
            let shape = shapes::sphere(self.between(0.12, 0.2) * frame.length);
            let (centre, velocity) = (self.vector(0.1).with_z(0.3), self.vector(0.7));
            say!(self.tables, "[[fill]]\n{shape}\nposition = {}", frame.point(centre));
            say!(self.tables, "velocity = {}", frame.velocity(velocity));
        }
    }

    fn loose_body(&mut self) {
        let (frame, room) = (self.frame, self.log_between(0.03, self.max_radius));
        let Some(centre) = self.place_anywhere(room) else { return };
        let has_copies = self.chance(0.1);
        let radius = if has_copies { 0.33 * room } else { 0.95 * room };
        self.solid("body", radius, centre);
        if has_copies {
            let pitch = list(DVec3::splat(0.72 * room * frame.length));
            say!(self.tables, "copies = {{ count = [2, 2, 2], pitch = {pitch} }}");
        }
        if self.chance(0.4) {
            self.formulation(radius);
        } else {
            let density = self.log_between(0.05, 12.0);
            say!(self.tables, "material = '{}'", self.material(density));
        }
        let is_alone = self.max_radius > STIRRER_REACH && self.kind == Kind::Released;
        if is_alone && self.chance(0.15) {
            say!(self.tables, "motion = 'fixed'");
        } else if self.chance(0.5) {
            let (velocity, spin) = (self.vector(0.8), self.vector(0.4 / radius));
            say!(
                self.tables,
                "velocity = {}\nspin = {}",
                frame.velocity(velocity),
                frame.spin(spin)
            );
        }
    }

    fn powder(&mut self) {
        let frame = self.frame;
        let Some(centre) = self.place_anywhere(0.15) else { return };
        let material = if self.chance(0.6) { self.soluble() } else { "glass" };
        let mass = self.log_between(0.03, 5.0) * frame.length.powi(3);
        let d50 = self.log_between(0.02, 1.0) * self.spacing * frame.length;
        let (shape, position) = (shapes::sphere(0.15 * frame.length), frame.point(centre));
        say!(self.tables, "[[powder]]\n{shape}\nposition = {position}\nmaterial = '{material}'");
        say!(self.tables, "mass = {mass:?}");
        self.perhaps_late();
        if self.chance(0.3) {
            say!(self.tables, "parcels = {}", self.log_between(10.0, 5000.0).round());
        }
        say!(
            self.tables,
            "diameter = {{ d10 = {:?}, d50 = {d50:?}, d90 = {:?} }}",
            d50 / 2.0,
            1.6 * d50
        );
    }
}
