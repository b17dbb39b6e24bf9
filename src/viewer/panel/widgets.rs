//! The kinds of control that the panel has.

use std::ops::RangeInclusive;

use clap::ValueEnum;
use egui::{CollapsingHeader, ComboBox, Grid, Response, RichText, Slider, SliderClamping, Ui};

const LABEL_WIDTH: f32 = 96.0;

pub fn name_of(value: impl ValueEnum) -> String {
    value.to_possible_value().unwrap_or_default().get_name().into()
}

/// A slider's value is taken when it is let go, or when typing in it ends.
pub fn is_settled(slider: &Response) -> bool {
    slider.drag_stopped()
        || slider.lost_focus()
        || slider.changed() && !slider.dragged() && !slider.has_focus()
}

/// A typed value counts only when typing ends, so that Esc discards it.
pub fn slider(value: &mut f64, range: RangeInclusive<f64>, decimals: usize) -> Slider<'_> {
    Slider::new(value, range)
        .max_decimals(decimals)
        .clamping(SliderClamping::Never)
        .update_while_editing(false)
}

/// Rows of a label and its controls, under a heading that folds them away.
pub fn section(ui: &mut Ui, heading: &str, rows: impl FnOnce(&mut Ui)) {
    let grid = |ui: &mut Ui| Grid::new(heading).min_col_width(LABEL_WIDTH).show(ui, rows);
    CollapsingHeader::new(RichText::new(heading).strong())
        .default_open(true)
        .show_unindented(ui, grid);
}

pub fn row(ui: &mut Ui, label: &str, add: impl FnOnce(&mut Ui)) {
    ui.label(label);
    ui.horizontal(add);
    ui.end_row();
}

/// Returns the name that was picked, if it is a new one.
pub fn pick<'a>(
    ui: &mut Ui,
    id: &str,
    current: &str,
    names: impl Iterator<Item = &'a str>,
) -> Option<&'a str> {
    let list = |ui: &mut Ui| {
        names.filter(|&name| ui.selectable_label(name == current, name).clicked()).last()
    };
    ComboBox::from_id_salt(id)
        .width(160.0)
        .height(400.0)
        .truncate()
        .selected_text(current)
        .show_ui(ui, list)
        .inner?
        .filter(|&name| name != current)
}

pub fn pick_value<T: ValueEnum + Copy>(ui: &mut Ui, id: &str, value: &mut T) {
    let names: Vec<String> = T::value_variants().iter().copied().map(name_of).collect();
    let picked = pick(ui, id, &name_of(*value), names.iter().map(String::as_str));
    *value = picked.and_then(|name| T::from_str(name, false).ok()).unwrap_or(*value);
}
