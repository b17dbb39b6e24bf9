//! The side panel: the conditions, what to run, how to draw it, and the plots.

mod conditions;
mod picture;
mod plots;
mod widgets;

use egui::{TextEdit, Ui};

use super::stage::Stage;
use super::{Command, Size};
use crate::render::Look;
use crate::run::Overrides;
use crate::scene::{EquationOfState, FlowSolver, built_in_materials, example_scenes};
use conditions::Conditions;
pub use plots::HAND_COLOUR;
pub use widgets::name_of;
use widgets::{is_settled, pick, row, section, slider};

pub const WIDTH: f32 = 290.0;
/// The settings scroll, and take this much before the plots grow past their least height.
const SETTINGS_HEIGHT: f32 = 470.0;

#[derive(Clone, Copy)]
pub struct Activity {
    pub is_paused: bool,
    pub is_recording: bool,
}

/// What the user is part of the way through changing.
#[derive(Default)]
pub struct Panel {
    path: String,
    conditions: Conditions,
    particles: f64,
    materials: Vec<String>,
}

fn buttons(
    ui: &mut Ui,
    all: impl IntoIterator<Item = (&'static str, Command)>,
    commands: &mut Vec<Command>,
) {
    let clicked = all.into_iter().filter(|(label, _)| ui.button(*label).clicked());
    commands.extend(clicked.map(|(_, command)| command));
}

impl Panel {
    pub fn of(stage: &Stage) -> Self {
        let mut materials = built_in_materials();
        materials.extend(stage.model.scene.materials.clone());
        Self {
            path: String::new(),
            conditions: Conditions::of(&stage.model),
            particles: stage.model.particle_capacity.into(),
            materials: materials.into_keys().collect(),
        }
    }

    /// Shows the conditions that the run really has.
    pub fn follow(&mut self, stage: &Stage) {
        self.conditions.follow(&stage.model);
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        stage: &mut Stage,
        look: &mut Look,
        activity: Activity,
        commands: &mut Vec<Command>,
    ) {
        ui.add_space(4.0);
        let running = [
            (if activity.is_paused { "Play" } else { "Pause" }, Command::TogglePause),
            ("Step", Command::Step),
            ("Reset", Command::Reset),
            ("Open…", Command::Browse),
        ];
        let record = if activity.is_recording { "Stop" } else { "Video" };
        let files = [
            ("Picture", Command::Screenshot),
            ("Scene", Command::SaveScene),
            ("Tables", Command::SaveTables),
            (record, Command::ToggleRecording),
        ];
        ui.spacing_mut().item_spacing.x = 5.0;
        ui.horizontal(|ui| buttons(ui, running, commands));
        ui.horizontal(|ui| {
            ui.label("Save");
            buttons(ui, files, commands);
        });
        ui.separator();
        // A low window scrolls to the plots, and any other keeps them in view.
        let plot_height =
            ((ui.available_height() - SETTINGS_HEIGHT) / 2.0 - 24.0).clamp(85.0, 200.0);
        let has_room = ui.available_height() > SETTINGS_HEIGHT;
        if has_room {
            let plots = egui::Panel::bottom("plots").frame(egui::Frame::NONE).resizable(false);
            plots
                .exact_size(2.0 * (plot_height + 24.0))
                .show(ui, |ui| plots::show(ui, stage, plot_height));
        }
        egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.spacing_mut().slider_width = 78.0;
            section(ui, "Conditions, as it runs", |ui| {
                self.conditions.rows(ui, &stage.model, commands)
            });
            section(ui, "Scene, from the start", |ui| self.scene_rows(ui, stage, commands));
            section(ui, "Picture", |ui| picture::rows(ui, stage, look));
            if !has_room {
                plots::show(ui, stage, plot_height);
            }
        });
    }

    /// Any change here starts the scene again.
    fn scene_rows(&mut self, ui: &mut Ui, stage: &Stage, commands: &mut Vec<Command>) {
        let (overrides, scene) = (&stage.overrides, &stage.model.scene);
        row(ui, "Scene", |ui| {
            let picked = pick(ui, "scene", &stage.name, example_scenes());
            commands.extend(picked.map(|name| Command::Open(name.into())));
        });
        row(ui, "Path", |ui| {
            let field = TextEdit::singleline(&mut self.path).hint_text("a scene or mesh file");
            let field = ui.add(field.desired_width(160.0));
            let is_entered =
                field.lost_focus() && ui.input(|input| input.key_pressed(egui::Key::Enter));
            if is_entered && !self.path.trim().is_empty() {
                commands.push(Command::Open(self.path.trim().into()));
            }
        });
        let mut load = |overrides, size| commands.push(Command::Load(overrides, size));
        if let Some(body) = scene.body.first() {
            row(ui, "Material", |ui| {
                if let Some(name) =
                    pick(ui, "material", &body.material, self.materials.iter().map(String::as_str))
                {
                    load(
                        Overrides { material: Some(name.into()), ..overrides.clone() },
                        Size::AsGiven,
                    );
                }
            });
        }
        row(ui, "Particles", |ui| {
            ui.spacing_mut().slider_width = 56.0;
            let count = ui.add(slider(&mut self.particles, 1e3..=4e6, 0).logarithmic(true));
            if is_settled(&count) && self.particles != f64::from(stage.model.particle_capacity) {
                load(
                    Overrides { particles: Some(self.particles.max(1.0)), ..overrides.clone() },
                    Size::AsGiven,
                );
            }
            if ui
                .button("Fit")
                .on_hover_text("The most that hold real time on this machine")
                .clicked()
            {
                load(overrides.clone(), Size::RealTime);
            }
        });
        let solver = scene.simulation.solver();
        row(ui, "Solver", |ui| {
            let names = FlowSolver::ALL.into_iter().map(FlowSolver::name);
            if let Some(name) = pick(ui, "solver", solver.name(), names) {
                load(overrides.clone().with("simulation.solver", name), Size::AsGiven);
            }
        });
        if solver == FlowSolver::Sph {
            row(ui, "Equation of state", |ui| {
                let current = match scene.simulation.equation_of_state.unwrap_or_default() {
                    EquationOfState::Tait => "tait",
                    EquationOfState::IdealGas => "ideal-gas",
                };
                if let Some(name) =
                    pick(ui, "equation of state", current, ["tait", "ideal-gas"].into_iter())
                {
                    load(
                        overrides.clone().with("simulation.equation_of_state", name),
                        Size::AsGiven,
                    );
                }
            });
        }
    }
}
