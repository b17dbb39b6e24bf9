//! Works out the new shapes of the bodies that a survey has marked.
//!
//! They follow from what was marked and from nothing else. So they can be worked out on the host
//! while the run goes on, or again after a checkpoint, with the same result.

use std::sync::Arc;
use std::thread::JoinHandle;

use glam::Vec3;
use rayon::prelude::*;

use super::elements::PART_DEPTH;
use super::layout::{Element, MAX_UNSURVEYED, SURVEY_DEPTH, SURVEY_DRIFT, SURVEY_SHARE};
use super::roster::{Member, Roster};
use super::shape::Shape;
use crate::geometry::DistanceField;
use crate::model::{Makeup, Model};

/// A field is made a true distance again after this many surveys.
const SURVEYS_BETWEEN_REDISTANCING: u32 = 4;
/// A piece with less than this many cells' volume is too small to have a shape. Its solute stays with
/// the other pieces.
const MIN_PIECE: f64 = 0.5;
/// Fields with this many sites in all take long enough for the run to go on meanwhile, and it does so
/// for this many exchanges.
const MANY_SITES: usize = 60_000;
const EXCHANGES_MEANWHILE: u32 = 9;

/// What is left of a body.
pub type Pieces = Vec<Arc<Shape>>;

/// Marks the bodies that are halfway to needing a survey, which keeps surveys few. Returns whether
/// the run should go on while their shapes are worked out.
pub fn mark(model: &Model, time: f64, members: &mut [Member]) -> bool {
    let mut sites = 0;
    for member in members.iter_mut().filter(|member| is_nearly_due(member)) {
        member.body.marked_volume = member.body.volume;
        member.mark_parts();
        member.body.survey_wait = EXCHANGES_MEANWHILE;
        member.elements.iter_mut().for_each(|element| element.marked_recession = element.recession);
        sites += member.body.shape.counts.element_product() as usize;
    }
    let is_entering = |Member { body, .. }: &Member| {
        body.is_waiting != 0 && model.bodies[body.origin as usize].trajectory.start <= time
    };
    sites >= MANY_SITES && !members.iter().any(is_entering)
}

fn is_nearly_due(Member { body, elements, shape, .. }: &Member) -> bool {
    let half_cell = body.shape.cell.min_element() / 2.0;
    let lost = (body.surveyed_volume - body.volume) as f32;
    let share = f64::midpoint(SURVEY_SHARE.into(), 1.0);
    let drift = body.transfer.lost_moment.length() * (body.surveyed_volume / body.volume) as f32;
    shape.is_some()
        && body.is_speck == 0
        && (body.core().iter().any(|part| body.held_volume(part) < share * part.surveyed_volume)
            || lost > SURVEY_DEPTH * half_cell * body.shape.area
            || drift > SURVEY_DRIFT * half_cell
            || elements.iter().any(|element| element.recession > MAX_UNSURVEYED * half_cell))
}

/// The work for each member, which has no pieces unless it is marked.
pub struct Recutting(JoinHandle<Vec<Pieces>>);

impl Recutting {
    pub fn start(model: &Arc<Model>, roster: &Roster, members: Vec<Member>) -> Self {
        let (model, scales) = (model.clone(), roster.field_scales.clone());
        Self(std::thread::spawn(move || recut_with(&model, &scales, &members)))
    }

    pub fn finish(self) -> Vec<Pieces> {
        self.0.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

/// The same work, done now.
pub fn recut(model: &Model, roster: &Roster, members: &[Member]) -> Vec<Pieces> {
    recut_with(model, &roster.field_scales, members)
}

fn recut_with(model: &Model, scales: &[Vec<f64>], members: &[Member]) -> Vec<Pieces> {
    let pieces = |member: &Member| match &member.shape {
        Some(shape) if member.body.is_marked() => {
            let field = model.bodies[member.body.origin as usize].field;
            let parts = member.body.core().iter().zip(&scales[field]);
            let wanted: Vec<f64> = parts.map(|(part, scale)| part.marked_volume * scale).collect();
            pieces_of(model, &model.makeups[field], member, shape, &wanted)
        }
        _ => Vec::new(),
    };
    // From inside the pool, each of a body's many short passes starts without waking a thread.
    rayon::scope(|_| members.par_iter().map(pieces).collect())
}

/// When each part of the core has the volume that is `wanted`.
fn pieces_of(
    model: &Model,
    makeup: &Makeup,
    member: &Member,
    shape: &Shape,
    wanted: &[f64],
) -> Pieces {
    let mut field = DistanceField::clone(&shape.field);
    for part in 0..wanted.len() {
        field = erode(field, makeup, &member.elements, shape, wanted, part);
    }
    if (member.body.surveys + 1).is_multiple_of(SURVEYS_BETWEEN_REDISTANCING) {
        field.redistance();
    }
    let (whole, min_volume) = (wanted.iter().sum::<f64>(), MIN_PIECE * field.lattice.cell_volume());
    let pieces = field.pieces().into_par_iter().filter(|piece| whole.min(piece.1) >= min_volume);
    pieces.map(|(field, _)| Arc::new(Shape::new(field, model, makeup))).collect()
}

/// Makes one part recede as its elements have, and spares the others.
fn erode(
    field: DistanceField,
    makeup: &Makeup,
    elements: &[Element],
    shape: &Shape,
    wanted: &[f64],
    part: usize,
) -> DistanceField {
    let has_run_out = |part: u32| wanted[part as usize] == 0.0;
    let is_own = |element: &&Element| {
        element.part == part as u32
            || has_run_out(element.part) && element.part_beneath == part as u32
    };
    let own = || elements.iter().filter(is_own);
    let receded: f32 = own().map(|element| element.marked_recession * element.area).sum();
    let (mean, loss) = (
        receded / own().map(|element| element.area).sum::<f32>(),
        shape.part_volumes[part] - wanted[part],
    );
    let others = (0..)
        .zip(&makeup.territories)
        .filter(|&(other, _)| other != part as u32 && !has_run_out(other));
    let spared: Vec<&DistanceField> = others.map(|(_, territory)| territory).collect();
    if has_run_out(part as u32) && loss > 0.0 {
        return field.eroded(|_, _| field.lattice.cell.min_element(), loss, &spared);
    }
    let depth = |point: Vec3, normal: Vec3| {
        // An element is wider than a cell, and must not hollow out what another part still covers.
        let outermost = makeup.part_at(point - normal * field.lattice.cell * PART_DEPTH);
        if outermost != part && !has_run_out(outermost as u32) {
            return 0.0;
        }
        let mut near = shape.elements.at(point, normal).map(|index| &elements[index]).peekable();
        let otherwise = if near.peek().is_some() { 0.0 } else { mean };
        near.find(is_own).map_or(otherwise, |element| element.marked_recession)
    };
    if receded > 0.0 { field.eroded(depth, loss, &spared) } else { field }
}
