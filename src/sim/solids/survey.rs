//! Brings the bodies' shapes up to date, and lets waiting bodies into the scene.
//!
//! Between surveys a body's field stands still, while the kernels take solute from it and note how
//! far each element has receded. A survey erodes the field by those depths until it holds just the
//! solute that is left, so the integer solute stays the authority on mass.
//!
//! A body that has dissolved through breaks into pieces, each a body of its own. The largest keeps
//! the body's name and motion, except that a driven body prefers a piece that touches a wall, such
//! as the foot of a pillar, and a hand keeps the piece nearest its grip.

use std::sync::Arc;

use bytemuck::Zeroable;
use glam::Vec3;
use rayon::prelude::*;

use super::layout::{Body, SURVEY_DEPTH, SURVEY_SHARE, TRACE};
use super::roster::{Member, Roster};
use super::shape::Shape;
use crate::geometry::DistanceField;
use crate::model::Model;
use crate::sim::core::layout::WHOLE;

/// A field is made a true distance again after this many surveys.
const SURVEYS_BETWEEN_REDISTANCING: u32 = 4;
/// A piece with less than this many cells' volume is too small to have a shape, and dissolves at once.
const MIN_PIECE: f64 = 0.5;
/// A piece within this many cells of a wall touches it.
const TOUCHING: f32 = 2.0;

pub struct Survey<'run> {
    pub model: &'run Model,
    pub roster: &'run Roster,
    pub time: f64,
    /// The distance from a point to the nearest wall.
    pub clearance: &'run (dyn Fn(Vec3) -> f32 + Sync),
}

impl Survey<'_> {
    pub fn run(&self, members: &mut Vec<Member>) {
        // From inside the pool, each of a body's many short passes starts without waking a thread.
        let broken_off: Vec<Vec<Member>> =
            rayon::scope(|_| members.par_iter_mut().map(|member| self.update(member)).collect());
        let scene_bodies = self.model.bodies.len();
        let free: Vec<usize> =
            (scene_bodies..members.len()).filter(|&slot| is_vacant(&members[slot])).collect();
        let mut free = free.into_iter();
        for mut piece in broken_off.into_iter().flatten() {
            let origin = &mut members[piece.body.origin as usize].body;
            origin.pieces += 1;
            piece.body.piece = origin.pieces;
            let Some(slot) = free.next() else {
                members.push(piece);
                continue;
            };
            // Loads are read as differences of these sums, so they go on, and no trace of solute is lost.
            piece.body.impulse = members[slot].body.impulse;
            piece.body.angular_impulse = members[slot].body.angular_impulse;
            piece.body.in_transit = members[slot].body.in_transit;
            members[slot] = piece;
        }
        // Contacts may be with shapes that have changed, or with slots that other pieces now have.
        members.iter_mut().for_each(|member| member.body.contact_life = 0.0);
    }

    /// Returns the pieces that have broken off it.
    fn update(&self, member: &mut Member) -> Vec<Member> {
        let (body, given) = (member.body, &self.model.bodies[member.body.origin as usize]);
        if body.is_waiting != 0 && given.trajectory.start <= self.time {
            let shape = self.roster.starting_shapes[given.field].clone();
            *member = Member::shaped(Body { is_waiting: 0, ..body }, shape);
            return Vec::new();
        }
        let Some(shape) = member.shape.as_ref().filter(|_| is_nearly_due(member)) else {
            return Vec::new();
        };
        let mut pieces = self.erode(member, shape);
        if let Some(heir) = self.heir(&body, &pieces) {
            pieces[..=heir].rotate_right(1);
        }
        let mut members = self.share_out(body, pieces).into_iter();
        *member = members.next().expect("the body itself comes first");
        members.collect()
    }

    /// The pieces that are left, each with its volume. A speck has no shape.
    fn erode(&self, member: &Member, shape: &Shape) -> Vec<(Option<Arc<Shape>>, f64)> {
        let (body, given) = (&member.body, &self.model.bodies[member.body.origin as usize]);
        let share_left = body.solute as f64 / self.model.amount_in(given.volume) as f64;
        let wanted = share_left * self.roster.starting_shapes[given.field].volume;
        let receded: f32 =
            member.elements.iter().map(|element| element.recession * element.area).sum();
        let mean = receded / body.shape.area;
        let depth = |point, normal| {
            shape.elements.at(point, normal).map_or(mean, |index| member.elements[index].recession)
        };
        let mut field = shape.field.eroded(depth, shape.volume - wanted);
        if (body.surveys + 1) % SURVEYS_BETWEEN_REDISTANCING == 0 {
            field.redistance();
        }
        let min_volume = MIN_PIECE * field.lattice.cell_volume();
        let piece = |(field, volume): (DistanceField, f64)| {
            (
                (wanted.min(volume) >= min_volume).then(|| Arc::new(Shape::new(field, self.model))),
                volume,
            )
        };
        field.pieces().into_par_iter().map(piece).collect()
    }

    fn heir(&self, body: &Body, pieces: &[(Option<Arc<Shape>>, f64)]) -> Option<usize> {
        let rank = |shape: &Shape| {
            let points = || shape.feelers.iter().map(|feeler| feeler.position);
            if body.hold.is_active != 0 {
                let to_surface =
                    points().map(|point| point.distance(body.grip)).fold(f32::MAX, f32::min);
                return (shape.field.distance(body.grip) < 0.0, -f64::from(to_surface));
            }
            let touches_wall = |point: Vec3| {
                let lever = body.orientation * (point - body.shape.centre);
                (self.clearance)(body.centre.as_vec3() + lever)
                    < TOUCHING * body.shape.cell.max_element()
            };
            (body.is_driven != 0 && pieces.len() > 1 && points().any(touches_wall), shape.volume)
        };
        let ranks = pieces
            .iter()
            .enumerate()
            .filter_map(|(index, piece)| Some((index, rank(piece.0.as_ref()?))));
        ranks
            .max_by(|(_, a), (_, b)| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)))
            .map(|(index, _)| index)
    }

    /// Shares a body's solute among its pieces by volume. The first piece is the body still.
    fn share_out(&self, mut body: Body, pieces: Vec<(Option<Arc<Shape>>, f64)>) -> Vec<Member> {
        let (whole, total) = (body.solute as f64, pieces.iter().map(|piece| piece.1).sum::<f64>());
        let solid: Vec<(Arc<Shape>, i64)> = pieces
            .into_iter()
            .filter_map(|(shape, volume)| {
                Some((shape?, (whole * volume / total * (1.0 - 1e-12)) as i64))
            })
            .filter(|&(_, solute)| solute > 0)
            .collect();
        let in_specks = body.solute - solid.iter().map(|piece| piece.1).sum::<i64>();
        body.in_transit += in_specks;
        body.vacated += in_specks;
        body.surveys += 1;
        let mut members = Vec::new();
        for (shape, solute) in solid {
            let mass = self.model.solute_mass(solute) as f32;
            members.push(Member::shaped(
                Body { solute, surveyed_solute: solute, mass, ..body },
                shape,
            ));
            body = Body {
                // The next piece takes up the part of a liquid particle that this one will leave over.
                vacated: (body.vacated + solute) % WHOLE,
                hold: Zeroable::zeroed(),
                impulse: Zeroable::zeroed(),
                angular_impulse: Zeroable::zeroed(),
                in_transit: 0,
                is_driven: 0,
                pieces: 0,
                ..body
            };
        }
        if members.is_empty() {
            members.push(Member::absent(Body { solute: 0, surveyed_solute: 0, mass: 0.0, ..body }));
        }
        members
    }
}

/// Bodies that are halfway to needing a survey join this one, which keeps surveys few.
fn is_nearly_due(Member { body, elements, .. }: &Member) -> bool {
    let depth = SURVEY_DEPTH / 2.0 * body.shape.cell.min_element();
    (body.solute as f32) < f32::midpoint(SURVEY_SHARE, 1.0) * body.surveyed_solute as f32
        || elements.iter().any(|element| element.recession > depth)
}

/// Whether a piece has gone, and owes nothing.
fn is_vacant(Member { body, shape, .. }: &Member) -> bool {
    shape.is_none() && body.vacated < WHOLE && body.in_transit <= TRACE && body.hold.is_active == 0
}
