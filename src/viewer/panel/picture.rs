//! The controls for how the scene is drawn.

use std::f32::consts::TAU;

use egui::{DragValue, Slider, Ui};

use super::widgets::{pick, pick_value, row};
use crate::io::Plane;
use crate::render::{Look, Style};
use crate::viewer::stage::Stage;

/// The most bodies that are listed to be followed.
const MAX_LISTED: usize = 50;

fn legend_range(ui: &mut Ui, stage: &Stage, look: &mut Look) {
    let [mut low, mut high] = stage.renderer.setting().colour_range(look);
    let speed = (high - low) / 200.0;
    let changed = [&mut low, &mut high]
        .map(|end| ui.add(DragValue::new(end).speed(speed).update_while_editing(false)).changed());
    if changed.contains(&true) && low < high && (high - low).is_finite() {
        look.range = Some([low, high]);
    }
    if look.range.is_some() && ui.button("Auto").clicked() {
        look.range = None;
    }
}

fn slice_plane(ui: &mut Ui, stage: &Stage, look: &mut Look) {
    let [low, high] =
        [stage.model.bounds.min, stage.model.bounds.max].map(|corner| stage.model.to_scene(corner));
    row(ui, "Plane", |ui| {
        if ui.selectable_label(look.slice.is_none(), "facing").clicked() {
            look.slice = None;
        }
        for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
            if ui
                .selectable_label(look.slice.is_some_and(|plane| plane.axis == axis), name)
                .clicked()
            {
                look.slice = Some(Plane { axis, position: low[axis].midpoint(high[axis]) });
            }
        }
    });
    if let Some(Plane { axis, position }) = &mut look.slice {
        row(ui, "Position", |ui| {
            drop(ui.add(Slider::new(position, low[*axis]..=high[*axis]).suffix(" m")))
        });
    }
}

pub fn rows(ui: &mut Ui, stage: &mut Stage, look: &mut Look) {
    row(ui, "Style", |ui| pick_value(ui, "style", &mut look.style));
    let colour = look.colour;
    row(ui, "Colour", |ui| pick_value(ui, "colour", &mut look.colour));
    look.range.take_if(|_| look.colour != colour);
    if look.has_scale() {
        row(ui, "Legend", |ui| legend_range(ui, stage, look));
    }
    if look.style == Style::Slice {
        slice_plane(ui, stage, look);
    } else {
        row(ui, "", |ui| drop(ui.checkbox(&mut look.cut_away, "Cut away")));
    }
    row(ui, "Annotate", |ui| {
        ui.spacing_mut().button_padding.x = 3.0;
        for (is_shown, name) in look.annotated.iter_mut().zip(["clock", "dissolved", "scale"]) {
            ui.toggle_value(is_shown, name);
        }
    });
    let Stage { model, motion, .. } = stage;
    row(ui, "Follow", |ui| {
        let names = model.bodies.iter().map(|body| body.name.as_str());
        let current = motion.follow.map_or("(no body)", |index| &model.bodies[index].name);
        if let Some(name) =
            pick(ui, "follow", current, ["(no body)"].into_iter().chain(names.take(MAX_LISTED)))
        {
            motion.follow = model.bodies.iter().position(|body| body.name == name);
        }
    });
    row(ui, "Orbit", |ui| {
        let mut rpm = motion.orbit * 60.0 / TAU;
        if ui.add(Slider::new(&mut rpm, -15.0..=15.0).max_decimals(1).suffix(" rpm")).changed() {
            motion.orbit = rpm * TAU / 60.0;
        }
    });
}
