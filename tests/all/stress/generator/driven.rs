//! Adds what drives a scene: moving walls and bodies, emitters, and bodies that are held or late.

use std::fmt::Write;

use glam::DVec3;

use super::{Generator, ROOM, STIRRER_REACH};
use crate::stress::frame::list;
use crate::stress::shapes;

impl Generator {
    /// Keys that move a wall or a driven body, whose table is open, by up to `travel` from `centre`.
    fn motion(&mut self, centre: DVec3, radius: f64, travel: f64) {
        let (frame, time) = (self.frame, self.frame.time());
        match self.random.u8(0..3) {
            0 => {
                let spin = self.vector(0.6 / radius);
                say!(self.tables, "spin = {}", frame.spin(spin));
                if self.chance(0.3) {
                    say!(self.tables, "stop = {:?}", self.moment(0.2, 0.8));
                }
                self.perhaps_late();
            }
            1 => {
                let amplitude = frame.lever(self.vector(travel / 3.0_f64.sqrt()));
                let period = self.between(1.0, 6.0) * time;
                say!(self.tables, "oscillate = {{ amplitude = {amplitude}, period = {period:?} }}");
                self.perhaps_late();
            }
            _ => {
                let position = frame.point(centre + self.vector(travel / 3.0_f64.sqrt()));
                let mut end = format!("time = {:?}, position = {position}", self.moment(0.1, 0.8));
                if self.chance(0.5) {
                    end += &format!(", rotate_deg = {}", self.turn(30.0));
                }
                say!(self.tables, "path = [{{ time = 0 }}, {{ {end} }}]");
            }
        }
    }

    /// Follows the container's table.
    pub(super) fn drive(&mut self) {
        let choice = self.random.u8(0..8);
        if choice < 2 {
            self.motion(DVec3::ZERO, 1.0, 0.2);
        } else if choice < 5 {
            let radius = self.between(0.6, 0.9) * STIRRER_REACH;
            self.taken.push((DVec3::ZERO, STIRRER_REACH));
            self.max_radius = (ROOM - STIRRER_REACH) / 2.0;
            if choice == 4 {
                self.solid("body", radius, DVec3::ZERO);
                say!(self.tables, "material = '{}'\nmotion = 'driven'", self.soluble());
            } else {
                self.solid("obstacle", radius, DVec3::ZERO);
            }
            self.motion(DVec3::ZERO, radius, STIRRER_REACH - radius);
        }
        if (5..7).contains(&choice) || self.chance(0.15) {
            self.emitter();
        }
        if choice == 7 {
            self.visitor();
        }
    }

    /// A body that a hand holds still, or that enters the scene late.
    fn visitor(&mut self) {
        let radius = self.between(0.05, 0.15);
        let Some(centre) = self.place_anywhere(radius) else { return };
        self.solid("body", radius, centre);
        self.formulation(radius);
        if self.chance(0.5) {
            let offset = self.vector(0.3 * radius);
            let grip = self.frame.lever(offset);
            say!(self.tables, "motion = 'held'\ngrip = {grip}");
        } else {
            say!(self.tables, "start = {:?}", self.moment(0.1, 0.5));
        }
    }

    fn emitter(&mut self) {
        let (frame, radius) = (self.frame, self.between(1.0, 2.0) * self.spacing);
        let Some(mouth) = self.place_anywhere(radius + 3.5 * self.spacing) else { return };
        let velocity = self.vector(1.0).normalize() * self.between(0.3, 1.2);
        say!(self.tables, "[[emitter]]\nposition = {}", frame.point(mouth));
        if self.chance(0.7) {
            say!(self.tables, "velocity = {}", frame.velocity(velocity));
            say!(self.tables, "radius = {:?}", radius * frame.length);
        } else {
            let [width, height] = [1.6, 1.1].map(|side| side * radius * frame.length);
            let rate = width * height * velocity.length() * frame.speed();
            say!(self.tables, "size = [{width:?}, {height:?}]\nflow_rate = {rate:?}");
            say!(self.tables, "direction = {}", list(frame.reflect(velocity)));
        }
        say!(self.tables, "stop = {:?}", 0.6 * self.duration * frame.time());
        self.perhaps_late();
        if self.chance(0.4) {
            say!(self.tables, "{}", self.brine());
        }
        if self.chance(0.5)
            && let Some(centre) = self.place_anywhere(0.1)
        {
            let shape = shapes::sphere(0.1 * frame.length);
            say!(self.tables, "[[drain]]\n{shape}\nposition = {}", frame.point(centre));
        }
    }
}
