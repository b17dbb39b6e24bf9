//! Writes a scene's quantities in SI, from units in which its container's size and gravity are 1.

use glam::DVec3;

pub const GRAVITY: f64 = 9.81;

#[derive(Clone, Copy)]
pub struct Frame {
    /// The container's size, in m.
    pub length: f64,
    /// Where the container is, in its own sizes.
    pub offset: DVec3,
    /// Whether x is reversed.
    pub is_mirrored: bool,
}

pub fn list(DVec3 { x, y, z }: DVec3) -> String {
    format!("[{x:?}, {y:?}, {z:?}]")
}

impl Frame {
    pub fn time(&self) -> f64 {
        (self.length / GRAVITY).sqrt()
    }

    pub fn speed(&self) -> f64 {
        self.length / self.time()
    }

    pub fn reflect(&self, vector: DVec3) -> DVec3 {
        if self.is_mirrored { vector.with_x(-vector.x) } else { vector }
    }

    /// From a point of the written scene, in m, back to the units of the container.
    pub fn undo(&self, point: DVec3) -> DVec3 {
        self.reflect(point / self.length - self.offset)
    }

    pub fn point(&self, point: DVec3) -> String {
        list((self.reflect(point) + self.offset) * self.length)
    }

    pub fn lever(&self, lever: DVec3) -> String {
        list(self.reflect(lever) * self.length)
    }

    pub fn velocity(&self, velocity: DVec3) -> String {
        list(self.reflect(velocity) * self.speed())
    }

    /// A mirror reverses the turns about the two axes that lie in it.
    pub fn turn(&self, turn: DVec3) -> String {
        list(if self.is_mirrored { -self.reflect(turn) } else { turn })
    }

    pub fn spin(&self, spin: DVec3) -> String {
        self.turn(spin / self.time())
    }
}
