//! The values under the pointer.

use anyhow::Result;
use glam::Vec2;

use super::engine::Order;
use super::stage::Stage;
use super::{Area, overlay};
use crate::figures::rounded;
use crate::render::view::{SIGHTED_LIQUID, Sighting};

#[derive(Default)]
pub struct Readout {
    text: Option<String>,
    /// The point that the engine has been asked about, as text, until it answers.
    asked: Option<String>,
    is_over_liquid: bool,
}

fn figure(value: f64) -> f64 {
    rounded(value, 3)
}

fn of_body(stage: &Stage, Sighting { point, body }: Sighting) -> Option<String> {
    let view =
        stage.shown.as_ref()?.frame.bodies.iter().find(|view| view.index == body as usize)?;
    let name = stage.model.bodies.get(view.index).map_or("a piece", |body| &body.name);
    let coefficient =
        view.coefficient_near(view.orientation.inverse() * (point - view.translation));
    let coefficient = coefficient
        .map(|k| format!("\nmass-transfer coefficient {} µm/s", figure(f64::from(k) * 1e6)));
    Some(format!(
        "{name}\nvolume {} mm³{}",
        figure(view.volume * 1e9),
        coefficient.unwrap_or_default()
    ))
}

impl Readout {
    /// `place` is in shares of the picture, which has been drawn.
    pub fn follow(&mut self, stage: &Stage, place: Option<Vec2>) -> Result<()> {
        let sighting = place.map(|place| stage.renderer.sighting(place)).transpose()?;
        let in_liquid = sighting.filter(|sighting| sighting.body == SIGHTED_LIQUID);
        self.is_over_liquid = in_liquid.is_some();
        match in_liquid {
            None => self.text = sighting.and_then(|sighting| of_body(stage, sighting)),
            Some(Sighting { point, .. }) if self.asked.is_none() => {
                let at = stage.model.to_scene(point) * 1e3;
                self.asked = Some(format!("at ({:.1}, {:.1}, {:.1}) mm", at.x, at.y, at.z));
                stage.engine.order(Order::Probe(point));
            }
            Some(_) => {}
        }
        Ok(())
    }

    /// The engine's answer.
    pub fn take(&mut self, values: Option<[f64; 3]>) {
        let Some(place) = self.asked.take().filter(|_| self.is_over_liquid) else { return };
        self.text = values.map(|values| {
            let [concentration, speed, pressure] = values.map(figure);
            format!("{place}\nconcentration {concentration} kg/m³\nspeed {speed} m/s\npressure {pressure} Pa")
        });
    }

    /// `pointer` is in the window's pixels.
    pub fn show(&self, context: &egui::Context, pointer: Vec2, area: Area) {
        if let Some(text) = &self.text {
            let corner = egui::Pos2::from(pointer.to_array()) / context.pixels_per_point();
            overlay::label(
                &overlay::painter_over(context, area),
                corner + egui::vec2(18.0, 18.0),
                text.clone(),
            );
        }
    }
}
