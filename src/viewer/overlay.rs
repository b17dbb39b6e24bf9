//! What is always in view, or drawn over the picture: the status, the force, the legend, messages and help.

use egui::{
    Align2, Color32, ColorImage, Context, FontId, Grid, LayerId, Painter, Pos2, Rect, RichText,
    Shape, Stroke, TextureHandle, Ui, Window,
};
use glam::Vec2;

use super::Area;
use super::controls::HELP;
use super::panel::HAND_COLOUR;
use super::stage::Stage;
use crate::render::{Camera, Look, Progress};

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
    let Progress { time, lab_time, dissolved_percent } = report.frame.progress;
    let dissolved = dissolved_percent.map(|percent| {
        format!(" | {:.1}% dissolved in {lab_time:.0} s of lab time", percent.max(0.0))
    });
    format!(
        "{time:.2} s at speedup {}{}",
        stage.model.scene.dissolution.speedup,
        dissolved.unwrap_or_default()
    )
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
    let painter = painter_over(context, area);
    painter.line_segment([from, tip - barb], Stroke::new(3.0, HAND_COLOUR));
    painter.add(Shape::convex_polygon(
        vec![tip, tip - barb + barb.rot90() / 2.0, tip - barb - barb.rot90() / 2.0],
        HAND_COLOUR,
        Stroke::NONE,
    ));
    painter.circle(from, 4.0, Color32::WHITE, Stroke::new(2.0, HAND_COLOUR));
    label(&painter, from + egui::vec2(12.0, -22.0), format!("{:.2} N", force.length()));
}

fn in_points(context: &Context, corner: Vec2, size: Vec2) -> Rect {
    Rect::from_min_size(corner.to_array().into(), size.to_array().into())
        / context.pixels_per_point()
}

pub fn painter_over(context: &Context, area: Area) -> Painter {
    context.layer_painter(LayerId::background()).with_clip_rect(in_points(
        context,
        area.corner,
        area.size,
    ))
}

/// It is moved to stay within the painter's bounds.
pub fn label(painter: &Painter, corner: Pos2, text: String) {
    let text = painter.layout_no_wrap(text, FontId::proportional(14.0), Color32::WHITE);
    let corner = corner.min(painter.clip_rect().shrink(4.0).max - text.size());
    painter.rect_filled(
        text.rect.translate(corner.to_vec2()).expand(3.0),
        3.0,
        Color32::from_black_alpha(170),
    );
    painter.galley(corner, text, Color32::WHITE);
}

/// The legend and the like, at the window's own resolution whatever the picture's is. The textures
/// must outlast the frame.
pub fn annotations(
    context: &Context,
    stage: &Stage,
    look: &Look,
    area: Area,
) -> Vec<TextureHandle> {
    let Some(report) = &stage.shown else { return Vec::new() };
    let patches = stage.renderer.annotations(&report.frame, look, area.size.as_uvec2());
    let mut textures = Vec::new();
    for patch in patches {
        let image = ColorImage::from_rgba_unmultiplied(
            patch.size.as_usizevec2().into(),
            patch.pixels.as_flattened(),
        );
        let texture = context.load_texture("annotation", image, egui::TextureOptions::NEAREST);
        let place = in_points(context, area.corner + patch.corner.as_vec2(), patch.size.as_vec2());
        let whole = Rect::from_min_max(Pos2::ZERO, Pos2::new(1.0, 1.0));
        painter_over(context, area).image(texture.id(), place, whole, Color32::WHITE);
        textures.push(texture);
    }
    textures
}

/// Stays until it is closed, or the next scene loads.
pub struct Message {
    pub title: &'static str,
    pub text: String,
}

pub fn message(context: &Context, message: &mut Option<Message>, area: Area) {
    let mut is_open = true;
    if let Some(Message { title, text }) = message {
        let window = Window::new(*title)
            .open(&mut is_open)
            .collapsible(false)
            .resizable(false)
            .constrain_to(in_points(context, area.corner, area.size));
        window
            .anchor(Align2::CENTER_TOP, [0.0, 12.0])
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
