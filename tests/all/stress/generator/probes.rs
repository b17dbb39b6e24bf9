//! Adds probes, and says what they should read in a pool at rest.

use std::fmt::Write;

use glam::DVec3;

use super::{Generator, ROOM};

/// A scene has one probe of each kind, in this order, all at one point.
const MEASURES: [&str; 4] = ["speed", "concentration", "pressure", "height"];
/// A gauge's column is this many spacings in radius.
const COLUMN_RADIUS: f64 = 2.6;

/// Where the probes are in a pool at rest.
#[derive(Clone, Copy)]
pub struct Immersion {
    /// Below the surface, in m.
    pub depth: f64,
    /// Whether no solid is in the column above them.
    pub is_clear_above: bool,
}

impl Generator {
    fn probes_at(&mut self, point: DVec3) {
        for measure in MEASURES {
            say!(self.tables, "[[probe]]\nname = '{measure}'\nmeasure = '{measure}'");
            say!(self.tables, "position = {}", self.frame.point(point));
        }
    }

    /// They may be in the air, or inside a solid.
    pub(super) fn probes_anywhere(&mut self) {
        let point = self.vector(ROOM / 3.0_f64.sqrt());
        self.probes_at(point);
    }

    /// Puts them in the liquid between the heights `bottom` and `level`, if there is room.
    pub(super) fn immersed_probes(&mut self, bottom: f64, level: f64) -> Option<Immersion> {
        let z = self.between(bottom + self.spacing, level - self.spacing);
        let point = self.place_at_height(self.spacing, z)?;
        self.taken.pop();
        self.probes_at(point);
        let is_aside = |&(centre, radius): &(DVec3, f64)| {
            (centre - point).truncate().length() > radius + COLUMN_RADIUS * self.spacing
        };
        Some(Immersion {
            depth: (level - z) * self.frame.length,
            is_clear_above: self.taken.iter().all(is_aside),
        })
    }
}
