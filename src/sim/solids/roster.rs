//! The bodies on the host, where their shapes are kept, and their way to and from a back end.

use std::ops::RangeInclusive;
use std::sync::Arc;

use bytemuck::Zeroable;
use glam::Vec3;
use rayon::prelude::*;

use super::layout::{
    Bodies, Body, BodyGrid, BodyShape, BodyState, CONTACTS_OF_A_FEELER, Contact, Element, Feeler,
    Hold, MAX_PARTNERS,
};
use super::parts::{apportion, field_scales};
use super::shape::Shape;
use super::site_pool::SitePool;
use crate::device::Device;
use crate::error::Result;
use crate::model::Model;
use crate::scene::Motion;
use crate::sim::core::layout::WHOLE;

/// A block has a thread for each of this many feelers.
const FEW_FEELERS: usize = 512;
/// A crew of several blocks has one for this many feelers. Their barriers cost more than one block's,
/// so a smaller crew is not worth having.
const FEELERS_FOR_A_BLOCK: usize = 256;
const CREW_BLOCKS: RangeInclusive<usize> = 12..=128;

/// A body that has not moved yet counts as fast.
const UNKNOWN_PACE: f32 = 1e6;

/// A body with all that belongs to it.
#[derive(Clone)]
pub struct Member {
    pub body: Body,
    /// `None` while it is not in the scene.
    pub shape: Option<Arc<Shape>>,
    pub elements: Vec<Element>,
    pub contacts: Vec<Contact>,
}

impl Member {
    pub fn absent(body: Body) -> Self {
        let shape = BodyShape { centre: body.shape.centre, ..Zeroable::zeroed() };
        Self {
            body: Body { shape, ..body },
            shape: None,
            elements: Vec::new(),
            contacts: Vec::new(),
        }
    }

    /// Gives a body a new shape. What remains of it stays where it is, and moves as it did.
    pub fn shaped(mut body: Body, shape: Arc<Shape>) -> Self {
        let centre = shape.record.centre;
        let shift = body.orientation * (centre - body.shape.centre);
        body.centre += shift.as_dvec3();
        // A driven body keeps the velocity that the scene gave it.
        if body.is_driven == 0 && shift != Vec3::ZERO {
            body.velocity += body.angular_velocity.cross(shift);
        }
        body.shape = shape.record;
        let placed =
            |element: &Element| Element { position: element.position - centre, ..*element };
        Self {
            body,
            elements: shape.elements.all.iter().map(placed).collect(),
            contacts: bytemuck::zeroed_vec(shape.feelers.len() * CONTACTS_OF_A_FEELER as usize),
            shape: Some(shape),
        }
    }

    /// Spreads all of its coat evenly over its elements.
    pub(super) fn coated(mut self) -> Self {
        if let Some(coat) = self.body.coat() {
            let areas: Vec<f64> = self.elements.iter().map(Element::coated_area).collect();
            for (element, film) in self.elements.iter_mut().zip(apportion(coat.amount, &areas)) {
                element.film = film;
            }
        }
        self
    }

    /// Notes the volume of each part of its core, with the coat that lies over that.
    pub(super) fn mark_parts(&mut self) {
        let body = &mut self.body;
        let (volumes, unit) =
            (body.parts.map(|part| body.held_volume(&part)), body.coat().map_or(0.0, |it| it.unit));
        body.parts.iter_mut().zip(volumes).for_each(|(part, volume)| part.marked_volume = volume);
        for element in &self.elements {
            body.parts[element.part as usize].marked_volume += element.film as f64 * unit;
        }
    }
}

#[derive(Default)]
pub struct Roster {
    /// Of the model's fields.
    pub starting_shapes: Vec<Arc<Shape>>,
    /// For each of those, what `field_scales` gives.
    pub(super) field_scales: Arc<Vec<Vec<f64>>>,
    /// Of the bodies on the back end.
    pub shapes: Vec<Option<Arc<Shape>>>,
    sites: SitePool,
}

impl Roster {
    pub fn new(model: &Model) -> Self {
        let all = model.fields.par_iter().zip(&model.makeups);
        let (starting_shapes, scales) = all
            .map(|(field, makeup)| {
                let shape = Shape::new(field.clone(), model, makeup);
                let scales = field_scales(makeup, &shape);
                (Arc::new(shape), scales)
            })
            .unzip();
        Self { starting_shapes, field_scales: Arc::new(scales), ..Self::default() }
    }

    /// The scene's bodies at time zero.
    pub fn at_start(&self, model: &Model) -> Vec<Member> {
        // Each body takes up where the last left off, so that together they give the nearest whole
        // number of liquid particles, however small each is.
        let mut vacated = WHOLE / 2;
        let member = |(origin, given): (usize, &crate::model::Body)| {
            let (shape, position) = (&self.starting_shapes[given.field], given.trajectory.position);
            let body = Body {
                orientation: given.orientation,
                hold: Hold {
                    orientation: given.orientation,
                    position: given.grip,
                    is_active: (given.motion == Motion::Held).into(),
                    ..Zeroable::zeroed()
                },
                grip: given.orientation.inverse() * (given.grip - position),
                centre: position.as_dvec3() + (given.orientation * shape.record.centre).as_dvec3(),
                shape: shape.record,
                velocity: given.velocity,
                angular_velocity: given.trajectory.angular_velocity,
                vacated,
                pace: UNKNOWN_PACE,
                mass: given.mass() as f32,
                is_driven: (given.motion == Motion::Driven).into(),
                is_waiting: (!given.is_present()).into(),
                ..Body::whole(model, origin)
            };
            vacated = (vacated + body.swelling(model)) % WHOLE;
            if given.is_present() {
                Member::shaped(body, shape.clone()).coated()
            } else {
                Member::absent(body)
            }
        };
        model.bodies.iter().enumerate().map(member).collect()
    }

    pub fn download(&self, device: &Device, bodies: &Bodies) -> Result<Vec<Member>> {
        let state = device.download_one(bodies.state, 0)?;
        let elements = device.download(bodies.elements.slice(0, state.elements as usize))?;
        let contacts = device
            .download(bodies.contacts.slice(0, (state.feelers * CONTACTS_OF_A_FEELER) as usize))?;
        let (mut elements, mut contacts) = (elements.into_iter(), contacts.into_iter());
        let member = |(body, shape): (Body, &Option<Arc<Shape>>)| {
            let feelers = shape.as_ref().map_or(0, |shape| shape.feelers.len());
            Member {
                elements: elements.by_ref().take(body.shape.element_count as usize).collect(),
                contacts: contacts.by_ref().take(feelers * CONTACTS_OF_A_FEELER as usize).collect(),
                body,
                shape: shape.clone(),
            }
        };
        Ok(bodies.download(device)?.into_iter().zip(&self.shapes).map(member).collect())
    }

    /// Packs the members into the back end's arrays, which grow if they must. `Stage::PairBodies`
    /// and a rebuild must come before the next step.
    pub fn upload(
        &mut self,
        device: &mut Device,
        bodies: &mut Bodies,
        model: &Model,
        members: &[Member],
    ) -> Result<()> {
        let shapes: Vec<_> = members.iter().filter_map(|member| member.shape.as_ref()).collect();
        self.sites.hold(device, &mut bodies.sites, &shapes)?;
        let (mut records, mut feelers) = (Vec::new(), Vec::new());
        let mut elements = Vec::with_capacity(members.iter().map(|it| it.elements.len()).sum());
        let mut contacts = Vec::with_capacity(members.iter().map(|it| it.contacts.len()).sum());
        for (index, member) in (0..).zip(members) {
            let mut body = member.body;
            if let Some(shape) = &member.shape {
                body.shape.first_site = self.sites.first_site(shape);
                body.shape.first_element = elements.len() as u32;
                elements.extend(
                    member.elements.iter().map(|&element| Element { body: index, ..element }),
                );
                let placed = |&feeler: &Feeler| Feeler {
                    position: feeler.position - body.shape.centre,
                    body: index,
                    ..feeler
                };
                feelers.extend(shape.feelers.iter().map(placed));
                contacts.extend(
                    member.contacts.iter().map(|&contact| Contact { own: index, ..contact }),
                );
            }
            records.push(body);
        }
        self.shapes = members.iter().map(|member| member.shape.clone()).collect();

        let count = records.len();
        device.replace(&mut bodies.all, &records)?;
        device.replace(&mut bodies.elements, &elements)?;
        let coefficients: Vec<f32> = elements.iter().map(|element| element.coefficient).collect();
        device.replace(&mut bodies.coefficients, &coefficients)?;
        device.replace(&mut bodies.feelers, &feelers)?;
        device.replace(&mut bodies.contacts, &contacts)?;
        device.replace(&mut bodies.loads, &bytemuck::zeroed_vec(count))?;
        device.replace(&mut bodies.sums, &bytemuck::zeroed_vec(count))?;
        device.replace(&mut bodies.movers, &bytemuck::zeroed_vec(count))?;
        device.reserve(&mut bodies.births, elements.len())?;
        device.reserve(&mut bodies.joints, contacts.len())?;
        device.reserve(&mut bodies.active_contacts, contacts.len())?;
        let present = || records.iter().filter(|body| body.shape.particles > 0);
        let are_contacts_due = present().any(|body| body.contact_life == 0.0);
        let kept =
            (0..).zip(&contacts).filter(|(_, kept)| kept.is_active != 0 && !are_contacts_due);
        let active_contacts: Vec<u32> = kept.map(|(slot, _)| slot).collect();
        device.upload(bodies.active_contacts, &active_contacts)?;
        bodies.has_few_feelers = (feelers.len() <= FEW_FEELERS).into();
        let blocks = (feelers.len() / FEELERS_FOR_A_BLOCK).min(*CREW_BLOCKS.end());
        bodies.crew_blocks = if CREW_BLOCKS.contains(&blocks) { blocks as u32 } else { 1 };
        device.reserve(&mut bodies.partners, count * MAX_PARTNERS as usize)?;
        for grid in [&mut bodies.neighbourhood, &mut bodies.wetting] {
            grid.reserve(device, count)?;
        }
        let waiting = model.bodies.iter().zip(&records).filter(|(_, body)| body.is_waiting != 0);
        let state = BodyState {
            next_start: waiting.map(|(given, _)| given.trajectory.start).fold(f64::MAX, f64::min),
            bodies: count as u32,
            elements: elements.len() as u32,
            feelers: feelers.len() as u32,
            active_contacts: active_contacts.len() as u32,
            are_contacts_due: are_contacts_due.into(),
            pace: present().map(|body| body.pace).fold(0.0, f32::max),
            buoyant_gravity: device.download_one(bodies.state, 0)?.buoyant_gravity,
            ..Zeroable::zeroed()
        };
        device.upload(bodies.state, &[state])
    }
}

impl BodyGrid {
    fn reserve(&mut self, device: &mut Device, bodies: usize) -> Result<()> {
        device.reserve(&mut self.balls, bodies)?;
        device.reserve(&mut self.entries, 8 * bodies)?;
        device.reserve(&mut self.buckets, (4 * bodies).next_power_of_two())
    }
}
