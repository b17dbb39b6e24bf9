//! The curves of the run.

use egui::{Color32, Ui};
use egui_plot::{Corner, GridInput, Legend, Line, Plot, uniform_grid_spacer};

use crate::io::time_unit;
use crate::render::round_up;
use crate::viewer::stage::{Point, Stage};

/// The force plot shows this many simulated seconds.
const FORCE_WINDOW: f64 = 5.0;
pub const HAND_COLOUR: Color32 = Color32::from_rgb(255, 70, 130);
const LIQUID_COLOUR: Color32 = Color32::from_rgb(86, 180, 233);

/// Two to four ticks at round numbers. Powers of ten alone can leave a small plot with none but zero.
fn tick_steps(input: GridInput) -> [f64; 3] {
    [round_up((input.bounds.1 - input.bounds.0) as f32 / 3.5, &[1, 2, 5]); 3]
}

/// Each has this height.
pub fn show(ui: &mut Ui, stage: &Stage, height: f32) {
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
    let latest = |points: &[Point]| points.last().map_or(0.0, |point| point.lab_time);
    let (unit, seconds) = time_unit(latest(&stage.points).max(latest(&stage.earlier_points)));
    let curve = |points: &[Point]| -> Vec<[f64; 2]> {
        points.iter().map(|point| [point.lab_time / seconds, point.dissolved_percent]).collect()
    };
    ui.label(format!("Dissolved, %, against lab time, {unit}"));
    plot("dissolved").legend(Legend::default().position(Corner::RightBottom)).show(ui, |plot| {
        if !stage.earlier_points.is_empty() {
            plot.line(Line::new("last run", curve(&stage.earlier_points)).color(Color32::GRAY));
        }
        plot.line(Line::new("this run", curve(&stage.points)).color(Color32::ORANGE));
    });

    let now = stage.points.last().map_or(0.0, |point| point.time);
    // A legend would cover the curves, so the heading names them in their colours.
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 0.0;
        ui.colored_label(LIQUID_COLOUR, "Liquid");
        ui.label(" and ");
        ui.colored_label(HAND_COLOUR, "hand");
        ui.label(" force, N, against simulated s");
    });
    let recent = |value: fn(&Point) -> f64| -> Vec<[f64; 2]> {
        stage
            .points
            .iter()
            .filter(|point| point.time > now - FORCE_WINDOW)
            .map(|point| [point.time, value(point)])
            .collect()
    };
    plot("force").include_y(1e-3).show(ui, |plot| {
        plot.line(Line::new("liquid", recent(|point| point.liquid_force)).color(LIQUID_COLOUR));
        plot.line(Line::new("hand", recent(|point| point.hand_force)).color(HAND_COLOUR));
    });
}
