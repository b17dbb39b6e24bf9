//! The bodies' surfaces, element by element.

use glam::Vec3;

use super::simulation::Simulation;
use crate::error::Result;

/// A patch of a body's surface, which is no wider than the liquid's spacing.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SurfaceElement {
    /// The index of its body.
    pub body: u32,
    /// In m, in the scene's coordinates.
    pub position: glam::DVec3,
    pub normal: Vec3,
    /// In m².
    pub area: f32,
    /// The share of it that liquid touches.
    pub wetness: f32,
    /// k in m/s, without `speedup`. It is zero where the surface is dry or does not dissolve.
    pub transfer_coefficient: f32,
    /// 1 - C/C_sat of the liquid outside its diffusion layer, while it has one.
    pub undersaturation: f32,
}

impl Simulation {
    pub fn surface_elements(&self) -> Result<Vec<SurfaceElement>> {
        let mut all = Vec::new();
        for (index, member) in (0..).zip(self.engine.members()?) {
            let (centre, orientation) =
                (self.model.origin + member.body.centre, member.body.orientation);
            all.extend(member.elements.iter().map(|element| SurfaceElement {
                body: index,
                position: centre + (orientation * element.position).as_dvec3(),
                normal: (orientation * element.normal).normalize_or_zero(),
                area: element.area,
                wetness: element.wetness,
                transfer_coefficient: element.coefficient,
                undersaturation: element.undersaturation,
            }));
        }
        Ok(all)
    }
}
