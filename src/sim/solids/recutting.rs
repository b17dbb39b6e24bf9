//! Works out the new shapes of the bodies that a survey has marked.
//!
//! They follow from what was marked and from nothing else. So they can be worked out on the host
//! while the run goes on, or again after a checkpoint, with the same result.

use std::sync::Arc;
use std::thread::JoinHandle;

use rayon::prelude::*;

use super::layout::{MAX_UNSURVEYED, SURVEY_DEPTH, SURVEY_DRIFT, SURVEY_SHARE};
use super::roster::{Member, Roster};
use super::shape::Shape;
use crate::model::Model;

/// A field is made a true distance again after this many surveys.
const SURVEYS_BETWEEN_REDISTANCING: u32 = 4;
/// A piece with less than this many cells' volume is too small to have a shape. Its solute stays with
/// the other pieces.
const MIN_PIECE: f64 = 0.5;
/// Fields with this many sites in all take long enough for the run to go on meanwhile, and it does so
/// for this many exchanges.
const MANY_SITES: usize = 60_000;
const EXCHANGES_MEANWHILE: u32 = 9;

/// What is left of a body, with the volume of each part.
pub type Pieces = Vec<(Arc<Shape>, f64)>;

/// Marks the bodies that are halfway to needing a survey, which keeps surveys few. Returns whether
/// the run should go on while their shapes are worked out.
pub fn mark(model: &Model, time: f64, members: &mut [Member]) -> bool {
    let mut sites = 0;
    for member in members.iter_mut().filter(|member| is_nearly_due(model, member)) {
        member.body.marked_solute = member.body.solute;
        member.body.survey_wait = EXCHANGES_MEANWHILE;
        member.elements.iter_mut().for_each(|element| element.marked_recession = element.recession);
        sites += member.body.shape.counts.element_product() as usize;
    }
    let is_entering = |Member { body, .. }: &Member| {
        body.is_waiting != 0 && model.bodies[body.origin as usize].trajectory.start <= time
    };
    sites >= MANY_SITES && !members.iter().any(is_entering)
}

fn is_nearly_due(model: &Model, Member { body, elements, shape, .. }: &Member) -> bool {
    let half_cell = body.shape.cell.min_element() / 2.0;
    let lost = model.solute_mass(body.surveyed_solute - body.solute) as f32 / body.density;
    shape.is_some()
        && body.is_speck == 0
        && ((body.solute as f32) < f32::midpoint(SURVEY_SHARE, 1.0) * body.surveyed_solute as f32
            || lost > SURVEY_DEPTH * half_cell * body.shape.area
            || body.transfer.lost_moment.length() > SURVEY_DRIFT * half_cell * body.solute as f32
            || elements.iter().any(|element| element.recession > MAX_UNSURVEYED * half_cell))
}

/// The work for each member, which has no pieces unless it is marked.
pub struct Recutting(JoinHandle<Vec<Pieces>>);

impl Recutting {
    pub fn start(model: &Arc<Model>, roster: &Roster, members: Vec<Member>) -> Self {
        let (model, starting_shapes) = (model.clone(), roster.starting_shapes.clone());
        Self(std::thread::spawn(move || recut(&model, &starting_shapes, &members)))
    }

    pub fn finish(self) -> Vec<Pieces> {
        self.0.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

/// The same work, done now.
pub fn recut(model: &Model, starting_shapes: &[Arc<Shape>], members: &[Member]) -> Vec<Pieces> {
    let pieces = |member: &Member| match &member.shape {
        Some(shape) if member.body.marked_solute != 0 => {
            let given = &model.bodies[member.body.origin as usize];
            let share_left =
                member.body.marked_solute as f64 / model.amount_in(given.volume) as f64;
            erode(model, member, shape, share_left * starting_shapes[given.field].volume)
        }
        _ => Vec::new(),
    };
    // From inside the pool, each of a body's many short passes starts without waking a thread.
    rayon::scope(|_| members.par_iter().map(pieces).collect())
}

/// Until the field holds the volume that is `wanted`.
fn erode(
    model: &Model,
    Member { body, elements, .. }: &Member,
    shape: &Shape,
    wanted: f64,
) -> Pieces {
    let receded: f32 = elements.iter().map(|element| element.marked_recession * element.area).sum();
    let mean = receded / body.shape.area;
    let depth = |point, normal| {
        shape.elements.at(point, normal).map_or(mean, |index| elements[index].marked_recession)
    };
    let mut field = shape.field.eroded(depth, shape.volume - wanted);
    if (body.surveys + 1) % SURVEYS_BETWEEN_REDISTANCING == 0 {
        field.redistance();
    }
    let min_volume = MIN_PIECE * field.lattice.cell_volume();
    let pieces = field.pieces().into_par_iter().filter(|piece| wanted.min(piece.1) >= min_volume);
    pieces.map(|(field, volume)| (Arc::new(Shape::new(field, model)), volume)).collect()
}
