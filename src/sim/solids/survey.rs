//! Brings the bodies' shapes up to date, and lets waiting bodies into the scene.
//!
//! Between surveys a body's field stands still, while the kernels take solute from it and note how
//! far each element has receded. A survey marks those depths, and erodes the field by them until it
//! holds just what was left of each material, so the integer amounts stay the authority on mass.
//!
//! A body that has dissolved through breaks into pieces, each a body of its own. The largest keeps
//! the body's name and motion, except that a driven body prefers a piece that touches a wall, such
//! as the foot of a pillar, and a hand keeps the piece nearest its grip.

use std::sync::Arc;

use bytemuck::Zeroable;
use glam::Vec3;
use rayon::prelude::*;

use super::layout::{Body, Element, Part, Transfer};
use super::parts::apportion;
use super::recutting::Pieces;
use super::roster::{Member, Roster};
use super::shape::Shape;
use crate::model::Model;
use crate::sim::core::layout::WHOLE;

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
            *member = Member::shaped(Body { is_waiting: 0, ..body }, shape).coated();
            return Vec::new();
        }
        if body.is_speck != 0 && body.volume == 0.0 {
            let transfer = Transfer { wetted_area: 0.0, coefficient: 0.0, ..body.transfer };
            *member = Member::absent(Body {
                surveyed_volume: 0.0,
                marked_volume: 0.0,
                mass: 0.0,
                is_speck: 0,
                transfer,
                ..body
            });
        }
        let Some(shape) = member.shape.clone().filter(|_| body.is_marked()) else {
            return Vec::new();
        };
        let volume: f64 = pieces.iter().map(|piece| piece.volume).sum();
        let thickness = 2.0 * volume / f64::from(body.shape.area);
        let is_film = thickness < THINNEST * f64::from(self.model.spacing());
        let Some(heir) = self.heir(&body, &pieces).filter(|_| !is_film) else {
            member.body = Body { is_speck: 1, marked_volume: 0.0, ..body };
            return Vec::new();
        };
        pieces[..=heir].rotate_right(1);
        let piece = |(n, shape)| {
            let is_driven = if n == 0 { body.is_driven } else { 0 };
            Member::shaped(Body { is_driven, ..body }, shape)
        };
        let mut members: Vec<Member> = pieces.into_iter().enumerate().map(piece).collect();
        share_coat(&mut members, &shape, &member.elements);
        self.share_out(&body, &mut members);
        members.iter_mut().for_each(|piece| inherit_surface(piece, &shape, &member.elements));
        let mut members = members.into_iter();
        *member = members.next().expect("the body itself comes first");
        members.collect()
    }

    fn heir(&self, body: &Body, pieces: &[Arc<Shape>]) -> Option<usize> {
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
        let ranks = pieces.iter().map(|piece| rank(piece)).enumerate();
        ranks
            .max_by(|(_, a), (_, b)| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)))
            .map(|(index, _)| index)
    }

    /// Shares each part of a body among its pieces. The first piece is the body still.
    fn share_out(&self, body: &Body, members: &mut [Member]) {
        for (index, part) in body.parts().iter().enumerate() {
            let weight = |Member { shape, elements, .. }: &Member| {
                let in_core = shape.as_ref().and_then(|shape| shape.part_volumes.get(index));
                in_core.copied().unwrap_or_else(|| elements.iter().map(|it| it.film as f64).sum())
            };
            let mut weights: Vec<f64> = members.iter().map(weight).collect();
            let is_stranded = weights.iter().all(|&weight| weight == 0.0);
            weights[0] += f64::from(is_stranded);
            let [mut amounts, hollows, coats] =
                [part.amount, part.hollow, body.whole_coat].map(|total| apportion(total, &weights));
            if index as u32 == body.coat && !is_stranded {
                let films = members.iter().map(|it| it.elements.iter().map(|it| it.film).sum());
                amounts = films.collect();
            }
            for (n, Member { body: piece, .. }) in members.iter_mut().enumerate() {
                let (amount, hollow) = (amounts[n], hollows[n]);
                piece.parts[index] =
                    Part { amount, hollow, is_stranded: is_stranded.into(), ..*part };
                piece.whole_coat = if index as u32 == body.coat { coats[n] } else { 0 };
            }
        }
        let mut vacated = body.vacated;
        for (n, Member { body: piece, .. }) in members.iter_mut().enumerate() {
            // It may have gone on dissolving since it was marked.
            piece.sum_volumes((body.marked_volume / body.volume).max(1.0));
            let solid: f64 = piece.parts().iter().map(|part| part.amount as f64 * part.unit).sum();
            let liquid = (piece.volume - solid).max(0.0) * self.model.scene.liquid.density();
            let mass = piece.parts().iter().map(Part::mass).sum::<f64>() + liquid;
            *piece = Body {
                mass: mass as f32,
                density: if mass > 0.0 { (mass / piece.volume) as f32 } else { body.density },
                surveys: body.surveys + 1,
                marked_volume: 0.0,
                vacated,
                ..*piece
            };
            // The next piece takes up the part of a liquid particle that this one will leave over.
            vacated = (vacated + piece.swelling(self.model)) % WHOLE;
            if n > 0 {
                *piece = Body {
                    hold: Zeroable::zeroed(),
                    impulse: Zeroable::zeroed(),
                    angular_impulse: Zeroable::zeroed(),
                    transfer: Zeroable::zeroed(),
                    pieces: 0,
                    ..*piece
                };
            }
        }
    }

    /// Whether a piece has gone, and owes nothing.
    fn is_vacant(&self, Member { body, shape, .. }: &Member) -> bool {
        shape.is_none() && body.vacated < WHOLE && body.hold.is_active == 0
    }
}

/// Each new element takes the thickness of coat that the old one at its place had, and together they
/// take all that is left.
fn share_coat(members: &mut [Member], old_shape: &Shape, old: &[Element]) {
    let Some(total) = members[0].body.coat().map(|coat| coat.amount) else { return };
    let thickness = |element: &Element| element.film as f64 / element.coated_area().max(1e-30);
    let weight = |Member { body, .. }: &Member, element: &Element| {
        // It may have receded into another block.
        let places = [0.0, 1.0, 2.0].map(|cells| {
            element.position + body.shape.centre + element.normal * body.shape.cell * cells
        });
        let near =
            places.into_iter().flat_map(|place| old_shape.elements.at(place, element.normal));
        let mut near = near.map(|index| &old[index]);
        near.find(|it| it.normal.dot(element.normal) > 0.5).map_or(0.0, thickness)
            * element.coated_area()
    };
    let weights: Vec<f64> = members
        .iter()
        .flat_map(|member| member.elements.iter().map(move |element| weight(member, element)))
        .collect();
    let elements = members.iter_mut().flat_map(|member| &mut member.elements);
    elements.zip(apportion(total, &weights)).for_each(|(element, film)| element.film = film);
}

/// Each new element takes the diffusion layer of the old one at its place, and what that has receded
/// since it was marked. Where there was none, a body of one material takes the mean recession.
fn inherit_surface(Member { body, elements, .. }: &mut Member, old_shape: &Shape, old: &[Element]) {
    let since_marked = |element: &Element| (element.recession - element.marked_recession).max(0.0);
    let mean = old.iter().map(|element| since_marked(element) * element.area).sum::<f32>()
        / old_shape.record.area;
    let is_plain = body.core().len() == 1;
    let (mut volume, mut moment) = (f32::MIN_POSITIVE, Vec3::ZERO);
    for element in elements {
        let near = old_shape.elements.at(element.position + body.shape.centre, element.normal);
        let source = near.map(|index| &old[index]).find(|source| source.part == element.part);
        let Element { slip, layer, coefficient, turn, vacancy, pressure, .. } =
            *source.unwrap_or(element);
        *element = Element {
            slip,
            layer,
            coefficient,
            turn,
            // Liquid is born in the rebuild that follows, before the elements are wetted again.
            vacancy,
            pressure,
            recession: source.map_or(if is_plain { mean } else { 0.0 }, since_marked),
            ..*element
        };
        volume += element.recession * element.area;
        moment += element.position * (element.recession * element.area);
    }
    body.transfer.lost_moment = moment / volume * (1.0 - body.volume / body.surveyed_volume) as f32;
}
