//! What is always in view, or drawn over the picture: the status, the force, messages and help.

use egui::{Align2, Color32, Context, FontId, Grid, LayerId, RichText, Shape, Stroke, Ui, Window};

use super::Area;
use super::controls::HELP;
use super::panel::HAND_COLOUR;
use super::stage::Stage;
use crate::render::Camera;

/// The length of the arrow for the body's starting weight, in heights of the picture.
const WEIGHT_ARROW: f32 = 0.16;

pub fn pace(stage: &Stage, paused: bool) -> String {
    match stage.shown.as_ref().map_or(0.0, |report| report.real_time_factor) {
        _ if paused => "paused".into(),
        factor @ 0.95.. => format!("{:.2} × real time", factor.min(1.0)),
        factor => format!("slowed to {factor:.2} × real time"),
    }
}

pub fn progress(stage: &Stage) -> String {
    let Some(report) = &stage.shown else { return String::new() };
    let (time, speedup, (gone, all)) =
        (report.time, stage.model.scene.dissolution.speedup, report.dissolved);
    let dissolved = (all > 0.0)
        .then(|| format!(" | {:.0}% dissolved in {:.0} s", 100.0 * gone / all, time * speedup));
    format!("{time:.2} s at speedup {speedup}{}", dissolved.unwrap_or_default())
}

pub fn status(ui: &mut Ui, stage: Option<&Stage>, paused: bool, is_loading: bool, frame_rate: f64) {
    ui.horizontal(|ui| {
        if let Some((stage, report)) = stage.and_then(|stage| Some((stage, stage.shown.as_ref()?)))
        {
            let is_slow = !paused && report.real_time_factor < 0.95;
            ui.label(RichText::new(pace(stage, paused)).color(if is_slow {
                Color32::ORANGE
            } else {
                Color32::WHITE
            }));
            ui.separator();
            ui.label(progress(stage));
            ui.separator();
            let hand = report
                .felt
                .map_or("no hand".into(), |_| format!("haptics {:.0} Hz", report.haptic_rate));
            ui.label(format!(
                "{:.0} steps/s | {frame_rate:.0} frames/s | {hand}",
                if paused { 0.0 } else { report.step_rate }
            ));
            ui.separator();
        }
        if is_loading {
            ui.spinner();
        }
        ui.label(if is_loading { "loading" } else { "F1 for help" });
    });
}

/// The force on the hand, from the grip. Its length grows ever more slowly past the body's weight.
pub fn force_arrow(context: &Context, stage: &Stage, camera: &Camera, area: Area) {
    let Some(tick) = stage.shown.as_ref().and_then(|report| report.felt) else { return };
    let (grip, force) = (camera.project(tick.pose.position, area.size), tick.wrench.force);
    if grip.z <= 0.0 {
        return;
    }
    let (model, [right, up, _]) = (&stage.model, camera.axes());
    let heaviest = model.bodies.iter().map(|body| body.mass() as f32).fold(0.0, f32::max);
    let weight = (heaviest * 9.81).min(6.0);
    let length = WEIGHT_ARROW * area.size.y * (force.length() / weight).asinh().min(3.0);
    let (scale, direction) = (context.pixels_per_point(), force.normalize_or_zero());
    let from = egui::Pos2::from((area.corner + grip.truncate()).to_array()) / scale;
    let arrow = egui::vec2(direction.dot(right), -direction.dot(up)) * length / scale;
    let (tip, barb) = (from + arrow, arrow.normalized() * arrow.length().min(14.0));
    let bounds =
        egui::Rect::from_min_size(area.corner.to_array().into(), area.size.to_array().into())
            / scale;
    let painter = context.layer_painter(LayerId::background()).with_clip_rect(bounds);
    painter.line_segment([from, tip - barb], Stroke::new(3.0, HAND_COLOUR));
    painter.add(Shape::convex_polygon(
        vec![tip, tip - barb + barb.rot90() / 2.0, tip - barb - barb.rot90() / 2.0],
        HAND_COLOUR,
        Stroke::NONE,
    ));
    painter.circle(from, 4.0, Color32::WHITE, Stroke::new(2.0, HAND_COLOUR));
    let (corner, text) = (from + egui::vec2(12.0, -22.0), format!("{:.2} N", force.length()));
    let text = painter.layout_no_wrap(text, FontId::proportional(14.0), Color32::WHITE);
    painter.rect_filled(
        text.rect.translate(corner.to_vec2()).expand(3.0),
        3.0,
        Color32::from_black_alpha(170),
    );
    painter.galley(corner, text, Color32::WHITE);
}

/// Stays until it is closed, or the next scene loads.
pub struct Message {
    pub title: &'static str,
    pub text: String,
}

pub fn message(context: &Context, message: &mut Option<Message>) {
    let mut is_open = true;
    if let Some(Message { title, text }) = message {
        let window = Window::new(*title)
            .open(&mut is_open)
            .collapsible(false)
            .resizable(false)
            .default_width(640.0);
        window
            .anchor(Align2::LEFT_BOTTOM, [12.0, -12.0])
            .show(context, |ui| ui.label(RichText::new(&*text).monospace().color(Color32::WHITE)));
    }
    message.take_if(|_| !is_open);
}

pub fn help(context: &Context, is_open: &mut bool) {
    let window = Window::new("Keys and mouse").open(is_open).collapsible(false).resizable(false);
    window.anchor(Align2::LEFT_TOP, [12.0, 36.0]).show(context, |ui| {
        Grid::new("help").striped(true).show(ui, |ui| {
            for (input, action) in HELP {
                ui.strong(*input);
                ui.label(*action);
                ui.end_row();
            }
        })
    });
}
