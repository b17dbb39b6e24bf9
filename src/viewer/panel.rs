//! The side panel: what to run, how to draw it, and the plots.

use std::ops::RangeInclusive;

use clap::ValueEnum;
use egui::{Color32, ComboBox, Grid, Response, Slider, SliderClamping, TextEdit, Ui};
use egui_plot::{Corner, GridInput, Legend, Line, Plot, uniform_grid_spacer};

use super::Command;
use super::stage::{Point, Stage};
use crate::render::{Look, round_up};
use crate::run::Overrides;
use crate::scene::{EquationOfState, FlowSolver, built_in_materials, example_scenes};

pub const WIDTH: f32 = 290.0;
/// The force plot shows this many simulated seconds.
const FORCE_WINDOW: f64 = 5.0;
pub const HAND_COLOUR: Color32 = Color32::from_rgb(255, 70, 130);
const LIQUID_COLOUR: Color32 = Color32::from_rgb(86, 180, 233);

/// What the user is part of the way through changing.
#[derive(Default)]
pub struct Panel {
    path: String,
    speedup: f64,
    particles: f64,
    materials: Vec<String>,
}

pub fn name_of(value: impl ValueEnum) -> String {
    value.to_possible_value().unwrap_or_default().get_name().into()
}

/// A slider's value is taken when it is let go, or when typing in it ends.
fn is_settled(slider: &Response) -> bool {
    slider.drag_stopped()
        || slider.lost_focus()
        || slider.changed() && !slider.dragged() && !slider.has_focus()
}

/// A typed value counts only when typing ends, so that Esc discards it.
fn slider(value: &mut f64, range: RangeInclusive<f64>) -> Slider<'_> {
    Slider::new(value, range)
        .logarithmic(true)
        .max_decimals(0)
        .clamping(SliderClamping::Never)
        .update_while_editing(false)
}

fn row(ui: &mut Ui, label: &str, add: impl FnOnce(&mut Ui)) {
    ui.label(label);
    ui.horizontal(add);
    ui.end_row();
}

/// Returns the name that was picked, if it is a new one.
fn pick<'a>(
    ui: &mut Ui,
    id: &str,
    current: &str,
    names: impl Iterator<Item = &'a str>,
) -> Option<&'a str> {
    let list = |ui: &mut Ui| {
        names.filter(|&name| ui.selectable_label(name == current, name).clicked()).last()
    };
    ComboBox::from_id_salt(id)
        .width(170.0)
        .height(400.0)
        .truncate()
        .selected_text(current)
        .show_ui(ui, list)
        .inner?
        .filter(|&name| name != current)
}

fn pick_value<T: ValueEnum + Copy>(ui: &mut Ui, id: &str, value: &mut T) {
    let names: Vec<String> = T::value_variants().iter().copied().map(name_of).collect();
    let picked = pick(ui, id, &name_of(*value), names.iter().map(String::as_str));
    *value = picked.and_then(|name| T::from_str(name, false).ok()).unwrap_or(*value);
}

impl Panel {
    pub fn of(stage: &Stage) -> Self {
        let scene = &stage.model.scene;
        let mut materials = built_in_materials();
        materials.extend(scene.materials.clone());
        Self {
            path: String::new(),
            speedup: scene.dissolution.speedup,
            particles: stage.model.particle_capacity.into(),
            materials: materials.into_keys().collect(),
        }
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        stage: &Stage,
        look: &mut Look,
        paused: bool,
        commands: &mut Vec<Command>,
    ) {
        ui.add_space(4.0);
        ui.horizontal(|ui| {
            let play = if paused { "Play" } else { "Pause" };
            let buttons = [
                (play, Command::TogglePause),
                ("Step", Command::Step),
                ("Reset", Command::Reset),
                ("Screenshot", Command::Screenshot),
            ];
            commands.extend(
                buttons
                    .into_iter()
                    .filter(|(label, _)| ui.button(*label).clicked())
                    .map(|(_, command)| command),
            );
        });
        ui.separator();
        Grid::new("settings").show(ui, |ui| {
            self.scene_rows(ui, stage, commands);
            row(ui, "Style", |ui| pick_value(ui, "style", &mut look.style));
            row(ui, "Colour", |ui| pick_value(ui, "colour", &mut look.colour));
            row(ui, "", |ui| drop(ui.checkbox(&mut look.cut_away, "Cut away")));
        });
        ui.separator();
        plots(ui, stage);
    }

    /// Any change here starts the scene again.
    fn scene_rows(&mut self, ui: &mut Ui, stage: &Stage, commands: &mut Vec<Command>) {
        let (overrides, scene) = (&stage.overrides, &stage.model.scene);
        row(ui, "Scene", |ui| {
            let picked = pick(ui, "scene", &stage.name, example_scenes());
            commands.extend(picked.map(|name| {
                Command::Load(Overrides { scene: Some(name.into()), ..Overrides::default() })
            }));
        });
        row(ui, "Open", |ui| {
            let field = ui.add(
                TextEdit::singleline(&mut self.path)
                    .hint_text("a scene or mesh file")
                    .desired_width(170.0),
            );
            if field.lost_focus()
                && ui.input(|input| input.key_pressed(egui::Key::Enter))
                && !self.path.trim().is_empty()
            {
                commands.push(Command::Open(self.path.trim().into()));
            }
        });
        let mut load = |overrides| commands.push(Command::Load(overrides));
        if let Some(body) = scene.body.first() {
            row(ui, "Material", |ui| {
                if let Some(name) =
                    pick(ui, "material", &body.material, self.materials.iter().map(String::as_str))
                {
                    load(Overrides { material: Some(name.into()), ..overrides.clone() });
                }
            });
        }
        row(ui, "Speed-up", |ui| {
            if is_settled(&ui.add(slider(&mut self.speedup, 1.0..=1e4)))
                && self.speedup != scene.dissolution.speedup
            {
                load(overrides.clone().with("dissolution.speedup", &format!("{:e}", self.speedup)));
            }
        });
        row(ui, "Particles", |ui| {
            let now = f64::from(stage.model.particle_capacity);
            if is_settled(&ui.add(slider(&mut self.particles, 1e3..=4e6))) && self.particles != now
            {
                load(Overrides { particles: Some(self.particles.max(1.0)), ..overrides.clone() });
            }
        });
        let solver = scene.simulation.solver();
        row(ui, "Solver", |ui| {
            let names = FlowSolver::ALL.into_iter().map(FlowSolver::name);
            if let Some(name) = pick(ui, "solver", solver.name(), names) {
                load(overrides.clone().with("simulation.solver", name));
            }
        });
        if solver == FlowSolver::Sph {
            row(ui, "Pressure", |ui| {
                let current = match scene.simulation.equation_of_state.unwrap_or_default() {
                    EquationOfState::Tait => "tait",
                    EquationOfState::IdealGas => "ideal-gas",
                };
                if let Some(name) =
                    pick(ui, "equation of state", current, ["tait", "ideal-gas"].into_iter())
                {
                    load(overrides.clone().with("simulation.equation_of_state", name));
                }
            });
        }
    }
}

/// Two to four ticks at round numbers. Powers of ten alone can leave a small plot with none but zero.
fn tick_steps(input: GridInput) -> [f64; 3] {
    [round_up((input.bounds.1 - input.bounds.0) as f32 / 3.5, &[1, 2, 5]); 3]
}

fn plots(ui: &mut Ui, stage: &Stage) {
    let height = (ui.available_height() / 2.0 - 24.0).clamp(70.0, 200.0);
    let plot = |id| {
        Plot::new(id)
            .height(height)
            .include_y(0.0)
            .x_grid_spacer(uniform_grid_spacer(tick_steps))
            .y_grid_spacer(uniform_grid_spacer(tick_steps))
            .x_axis_formatter(|mark, _| (mark.value as f32).to_string())
            .y_axis_formatter(|mark, _| (mark.value as f32).to_string())
            .allow_drag(false)
            .allow_zoom(false)
            .allow_scroll(false)
            .allow_boxed_zoom(false)
    };
    let (speedup, now) = (
        stage.model.scene.dissolution.speedup,
        stage.points.last().map_or(0.0, |point| point.time),
    );
    ui.label("Dissolved, g, against real time, s");
    let masses: Vec<[f64; 2]> =
        stage.points.iter().map(|point| [point.time * speedup, point.dissolved * 1e3]).collect();
    plot("dissolved")
        .include_y(stage.shown.as_ref().map_or(0.0, |report| report.dissolved.1 * 1e3))
        .show(ui, |plot| plot.line(Line::new("dissolved", masses).color(Color32::ORANGE)));

    ui.label("Force, N, against simulated time, s");
    let recent = |value: fn(&Point) -> f64| -> Vec<[f64; 2]> {
        stage
            .points
            .iter()
            .filter(|point| point.time > now - FORCE_WINDOW)
            .map(|point| [point.time, value(point)])
            .collect()
    };
    plot("force").include_y(1e-3).legend(Legend::default().position(Corner::LeftTop)).show(
        ui,
        |plot| {
            plot.line(
                Line::new("liquid on body", recent(|point| point.liquid_force))
                    .color(LIQUID_COLOUR),
            );
            plot.line(
                Line::new("on the hand", recent(|point| point.hand_force)).color(HAND_COLOUR),
            );
        },
    );
}
