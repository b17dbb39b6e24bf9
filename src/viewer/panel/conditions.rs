//! The sliders for what can change while a run goes on.

use std::f64::consts::TAU;

use egui::{Slider, Ui};
use glam::{DVec3, Vec3};

use super::widgets::{is_settled, row, slider};
use crate::model::Model;
use crate::scene::units::exact_vector;
use crate::scene::water;
use crate::viewer::Command;

const RPM: f64 = TAU / 60.0;

/// In the units of their sliders.
#[derive(Clone, Copy, Default)]
struct Values {
    stirring: f64,
    gravity: f64,
    viscosity: f64,
    temperature: f64,
    speedup: f64,
}

impl Values {
    fn of(model: &Model) -> Self {
        let scene = &model.scene;
        let spin = |index: usize| exact_vector(scene.obstacle[index].spin).length() / RPM;
        Self {
            stirring: model.stirrer().map_or(0.0, spin),
            gravity: exact_vector(scene.simulation.gravity).length(),
            viscosity: scene.liquid.viscosity() * 1e3,
            temperature: scene.liquid.temperature.unwrap_or(water::ROOM).celsius(),
            speedup: scene.dissolution.speedup,
        }
    }
}

#[derive(Default)]
pub struct Conditions {
    /// The values as the sliders have them, as the run has them, and as it began.
    shown: Values,
    running: Values,
    first: Values,
    down: Vec3,
}

fn list(vector: DVec3) -> String {
    format!("[{:e}, {:e}, {:e}]", vector.x, vector.y, vector.z)
}

impl Conditions {
    pub fn of(model: &Model) -> Self {
        let values = Values::of(model);
        Self { shown: values, running: values, first: values, down: -model.scene.simulation.up() }
    }

    pub fn follow(&mut self, model: &Model) {
        self.running = Values::of(model);
        self.shown = self.running;
    }

    pub fn rows(&mut self, ui: &mut Ui, model: &Model, commands: &mut Vec<Command>) {
        let Self { shown, running, first, down } = self;
        let mut is_set = |label: &str, slider: Slider| {
            let mut is_set = false;
            row(ui, label, |ui| is_set = is_settled(&ui.add(slider)));
            is_set
        };
        let mut change =
            |key: &str, value: String| commands.push(Command::Change(key.into(), value));
        // Passing through a field rounds its value, which is no change.
        let differs = |new: f64, old: f64| (new - old).abs() > 0.006;

        if let Some(index) = model.stirrer() {
            let axis = model.walls[1 + index].trajectory.angular_velocity.as_dvec3().normalize();
            let speeds = slider(&mut shown.stirring, 0.0..=3.0 * first.stirring, 2).suffix(" rpm");
            if is_set("Stirrer speed", speeds.min_decimals(0))
                && differs(shown.stirring, running.stirring)
            {
                change(&format!("obstacle.{index}.spin"), list(axis * shown.stirring.abs() * RPM));
            }
        }
        let strengths = slider(&mut shown.gravity, 0.0..=30.0, 2).suffix(" m/s²");
        if is_set("Gravity", strengths) && differs(shown.gravity, running.gravity) {
            change("simulation.gravity", list(down.as_dvec3() * shown.gravity.abs()));
        }
        let viscosities =
            slider(&mut shown.viscosity, 0.1..=1e4, 2).logarithmic(true).suffix(" mPa s");
        if is_set("Viscosity", viscosities) && differs(shown.viscosity, running.viscosity) {
            change("liquid.viscosity", format!("{:e}", shown.viscosity / 1e3));
        }
        let temperatures = slider(&mut shown.temperature, 0.0..=100.0, 2).suffix(" °C");
        if is_set("Temperature", temperatures) && differs(shown.temperature, running.temperature) {
            change("liquid.temperature", format!("{} °C", shown.temperature));
        }
        let speedups = slider(&mut shown.speedup, 1.0..=1e4, 0).logarithmic(true);
        if is_set("Speed-up", speedups) && differs(shown.speedup, running.speedup) {
            change("dissolution.speedup", format!("{:e}", shown.speedup));
        }
    }
}
