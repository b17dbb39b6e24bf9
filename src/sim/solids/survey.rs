//! Brings the bodies' shapes up to date, and lets waiting bodies into the scene.
//!
//! Between surveys a body's field stands still, while the kernels take solute from it and note how
//! far each element has receded. A survey marks those depths, and erodes the field by them until it
//! holds just the solute that was left, so the integer solute stays the authority on mass.
//!
//! A body that has dissolved through breaks into pieces, each a body of its own. The largest keeps
//! the body's name and motion, except that a driven body prefers a piece that touches a wall, such
//! as the foot of a pillar, and a hand keeps the piece nearest its grip.

use std::sync::Arc;

use bytemuck::Zeroable;
use glam::Vec3;
use rayon::prelude::*;

use super::layout::{Body, Element, Transfer};
use super::recutting::Pieces;
use super::roster::{Member, Roster};
use super::shape::Shape;
use crate::model::Model;

/// A piece within this many cells of a wall touches it.
const TOUCHING: f32 = 2.0;
/// A body thinner than this many spacings on average is too light for the liquid's forces on its
/// faces. It becomes a speck, which keeps its last mass.
const THINNEST: f64 = 0.01;

pub struct Survey<'run> {
    pub model: &'run Model,
    pub roster: &'run Roster,
    pub time: f64,
    /// The distance from a point to the nearest wall.
    pub clearance: &'run (dyn Fn(Vec3) -> f32 + Sync),
}

impl Survey<'_> {
    /// `recut` has the pieces of each member.
    pub fn run(&self, members: &mut Vec<Member>, recut: Vec<Pieces>) {
        let broken_off: Vec<Vec<Member>> = members
            .par_iter_mut()
            .zip(recut)
            .map(|(member, pieces)| self.update(member, pieces))
            .collect();
        let scene_bodies = self.model.bodies.len();
        let free: Vec<usize> =
            (scene_bodies..members.len()).filter(|&slot| self.is_vacant(&members[slot])).collect();
        let mut free = free.into_iter();
        for mut piece in broken_off.into_iter().flatten() {
            let origin = &mut members[piece.body.origin as usize].body;
            origin.pieces += 1;
            piece.body.piece = origin.pieces;
            let Some(slot) = free.next() else {
                members.push(piece);
                continue;
            };
            // Loads are read as differences of these sums, so they go on.
            piece.body.impulse = members[slot].body.impulse;
            piece.body.angular_impulse = members[slot].body.angular_impulse;
            let Transfer { offered, given, haste, .. } = members[slot].body.transfer;
            piece.body.transfer = Transfer { offered, given, haste, ..piece.body.transfer };
            members[slot] = piece;
        }
        // Contacts may be with shapes that have changed, or with slots that other pieces now have.
        members.iter_mut().for_each(|member| member.body.contact_life = 0.0);
    }

    /// Returns the pieces that have broken off it.
    fn update(&self, member: &mut Member, mut pieces: Pieces) -> Vec<Member> {
        let (body, given) = (member.body, &self.model.bodies[member.body.origin as usize]);
        if body.is_waiting != 0 && given.trajectory.start <= self.time {
            let shape = self.roster.starting_shapes[given.field].clone();
            *member = Member::shaped(Body { is_waiting: 0, ..body }, shape);
            return Vec::new();
        }
        if body.is_speck != 0 && body.solute == 0 {
            let transfer = Transfer { wetted_area: 0.0, coefficient: 0.0, ..body.transfer };
            *member = Member::absent(Body {
                surveyed_solute: 0,
                mass: 0.0,
                is_speck: 0,
                transfer,
                ..body
            });
        }
        let Some(shape) = member.shape.clone().filter(|_| body.marked_solute != 0) else {
            return Vec::new();
        };
        let volume: f64 = pieces.iter().map(|piece| piece.0.volume).sum();
        let thickness = 2.0 * volume / f64::from(body.shape.area);
        let is_film = thickness < THINNEST * f64::from(self.model.spacing());
        let Some(heir) = self.heir(&body, &pieces).filter(|_| !is_film) else {
            member.body = Body { is_speck: 1, marked_solute: 0, ..body };
            return Vec::new();
        };
        pieces[..=heir].rotate_right(1);
        let mut members = self.share_out(body, pieces);
        members.iter_mut().for_each(|piece| inherit_surface(piece, &shape, &member.elements));
        let mut members = members.into_iter();
        *member = members.next().expect("the body itself comes first");
        members.collect()
    }

    fn heir(&self, body: &Body, pieces: &[(Arc<Shape>, f64)]) -> Option<usize> {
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
        let ranks = pieces.iter().map(|piece| rank(&piece.0)).enumerate();
        ranks
            .max_by(|(_, a), (_, b)| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)))
            .map(|(index, _)| index)
    }

    /// Shares a body's solute among its pieces by volume. The first piece is the body still.
    fn share_out(&self, mut body: Body, pieces: Pieces) -> Vec<Member> {
        let (whole, total) = (body.solute as f64, pieces.iter().map(|piece| piece.1).sum::<f64>());
        let mut solutes: Vec<i64> =
            pieces.iter().map(|piece| (whole * piece.1 / total) as i64).collect();
        solutes[0] += body.solute - solutes.iter().sum::<i64>();
        // It may have gone on dissolving since it was marked.
        let marked = body.marked_solute as f64 / whole;
        body = Body { surveys: body.surveys + 1, marked_solute: 0, ..body };
        let mut members = Vec::new();
        for ((shape, _), solute) in pieces.into_iter().zip(solutes) {
            let mass = self.model.solute_mass(solute) as f32;
            members.push(Member::shaped(
                Body {
                    solute,
                    surveyed_solute: ((solute as f64 * marked) as i64).max(solute),
                    mass,
                    ..body
                },
                shape,
            ));
            body = Body {
                // The next piece takes up the part of a liquid particle that this one will leave over.
                vacated: (body.vacated + solute) % self.model.solute_per_birth(),
                hold: Zeroable::zeroed(),
                impulse: Zeroable::zeroed(),
                angular_impulse: Zeroable::zeroed(),
                transfer: Zeroable::zeroed(),
                is_driven: 0,
                pieces: 0,
                ..body
            };
        }
        members
    }

    /// Whether a piece has gone, and owes nothing.
    fn is_vacant(&self, Member { body, shape, .. }: &Member) -> bool {
        shape.is_none() && body.vacated < self.model.solute_per_birth() && body.hold.is_active == 0
    }
}

/// Each new element takes the diffusion layer of the old one at its place, and what that has receded
/// since it was marked. Where there was none, it takes the mean recession.
fn inherit_surface(Member { body, elements, .. }: &mut Member, old_shape: &Shape, old: &[Element]) {
    let since_marked = |element: &Element| (element.recession - element.marked_recession).max(0.0);
    let mean = old.iter().map(|element| since_marked(element) * element.area).sum::<f32>()
        / old_shape.record.area;
    let (mut volume, mut moment) = (f32::MIN_POSITIVE, Vec3::ZERO);
    for element in elements {
        let source = old_shape
            .elements
            .at(element.position + body.shape.centre, element.normal)
            .map(|index| &old[index]);
        let Element { slip, layer, coefficient, .. } = *source.unwrap_or(element);
        *element = Element {
            slip,
            layer,
            coefficient,
            recession: source.map_or(mean, since_marked),
            ..*element
        };
        volume += element.recession * element.area;
        moment += element.position * (element.recession * element.area);
    }
    body.transfer.lost_moment = moment / volume * (body.surveyed_solute - body.solute) as f32;
}
