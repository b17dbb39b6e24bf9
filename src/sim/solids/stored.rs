//! Moves the bodies to and from a state's columns.

use std::sync::Arc;

use bytemuck::Zeroable;
use glam::{UVec3, Vec3};
use rayon::prelude::*;

use super::layout::{Body, Contact, Element, Part, WALL_BIT};
use super::roster::{Member, Roster};
use super::shape::Shape;
use crate::columns::Columns;
use crate::error::{Result, check};
use crate::geometry::{DistanceField, Lattice};
use crate::model::{MAX_PARTICLES, Model};
use crate::sim::core::layout::WHOLE;

/// Members that the model or a body's field gives, or that each use works out afresh.
const DERIVED_OF_BODY: &[&str] =
    &["friction", "is_soluble", "crumbling_time", "coat", "part_count", "shape.first_site"];
const DERIVED_OF_ELEMENT: &[&str] = &[
    "position",
    "normal",
    "area",
    "body",
    "is_outermost",
    "neighbours",
    "next_layer",
    "release",
    "part",
    "part_beneath",
    "openness",
    "giving",
    "substance",
    "shedding",
    "crumbs",
    "stream_speed",
];
const DERIVED_OF_CONTACT: &[&str] = &["own"];
/// Only the active contacts are stored, each with its place among all.
const CONTACT_SLOT: &str = "contacts.slot";

/// Stores the fields of some bodies. Any other that is in the scene has the shape that it started with.
pub fn put_fields(columns: &mut Columns, fields: &[(u32, &DistanceField)]) {
    let lattices = || fields.iter().map(|(_, field)| field.lattice);
    columns.put("fields.body", &fields.iter().map(|field| field.0).collect::<Vec<_>>());
    columns.put("fields.corner", &lattices().map(|lattice| lattice.corner).collect::<Vec<_>>());
    columns.put("fields.cell", &lattices().map(|lattice| lattice.cell).collect::<Vec<_>>());
    columns.put("fields.counts", &lattices().map(|lattice| lattice.counts).collect::<Vec<_>>());
    let distances: Vec<&[f32]> = fields.iter().map(|(_, field)| &field.distances[..]).collect();
    columns.put("fields.distances", &distances.concat());
}

fn get_fields(columns: &Columns, bodies: usize) -> Result<Vec<Option<DistanceField>>> {
    let mut distances = columns.get::<f32>("fields.distances")?.into_iter();
    let mut fields = vec![None; bodies];
    for (row, body) in columns.get::<u32>("fields.body")?.into_iter().enumerate() {
        let counts: UVec3 = columns.row("fields.counts", row)?;
        let lattice = Lattice {
            corner: columns.row("fields.corner", row)?,
            cell: columns.row("fields.cell", row)?,
            counts,
        };
        let sites = counts.as_dvec3().element_product() as usize;
        let field = DistanceField { lattice, distances: distances.by_ref().take(sites).collect() };
        check!(
            (body as usize) < bodies && field.is_sound(),
            "a body's distance field is malformed"
        );
        fields[body as usize] = Some(field);
    }
    Ok(fields)
}

impl Roster {
    pub fn store(&self, model: &Model, members: &[Member], columns: &mut Columns) {
        let bodies: Vec<Body> = members.iter().map(|member| member.body).collect();
        columns.put_records("bodies", DERIVED_OF_BODY, &bodies);
        let changed = (0..).zip(members).filter_map(|(index, Member { body, shape, .. })| {
            let first = &self.starting_shapes[model.bodies[body.origin as usize].field];
            shape
                .as_ref()
                .filter(|shape| !Arc::ptr_eq(shape, first))
                .map(|shape| (index, &*shape.field))
        });
        put_fields(columns, &changed.collect::<Vec<_>>());
        let elements: Vec<Element> =
            members.iter().flat_map(|member| &member.elements).copied().collect();
        columns.put_records("elements", DERIVED_OF_ELEMENT, &elements);
        let contacts = (0_u32..).zip(members.iter().flat_map(|member| &member.contacts).copied());
        let (slots, active): (Vec<u32>, Vec<Contact>) =
            contacts.filter(|(_, contact)| contact.is_active != 0).unzip();
        columns.put(CONTACT_SLOT, &slots);
        columns.put_records("contacts", DERIVED_OF_CONTACT, &active);
    }

    /// Checks that the bodies and the model agree.
    pub fn load(&self, model: &Model, columns: &Columns) -> Result<Vec<Member>> {
        let bodies = load_bodies(model, columns)?;
        let fields = get_fields(columns, bodies.len())?;
        let member = |(body, field): (Body, Option<DistanceField>)| match field {
            _ if body.shape.particles == 0 => Member::absent(body),
            Some(field) => {
                let makeup = &model.makeups[model.bodies[body.origin as usize].field];
                Member::shaped(body, Arc::new(Shape::new(field, model, makeup)))
            }
            None => Member::shaped(
                body,
                self.starting_shapes[model.bodies[body.origin as usize].field].clone(),
            ),
        };
        let mut members: Vec<Member> = bodies.into_par_iter().zip(fields).map(member).collect();

        let mut elements: Vec<Element> =
            members.iter().flat_map(|member| &member.elements).copied().collect();
        columns.read_records("elements", DERIVED_OF_ELEMENT, &mut elements)?;
        let is_sound = |element: &Element| {
            element.film >= 0
                && [element.wetness, element.undersaturation, element.turn]
                    .iter()
                    .all(|share| (0.0..=1.0).contains(share))
                && [element.recession, element.marked_recession, element.coefficient]
                    .iter()
                    .all(|size| (0.0..1e9).contains(size))
        };
        check!(elements.iter().all(is_sound), "the state of a body's surface is out of range");
        members
            .iter_mut()
            .flat_map(|member| &mut member.elements)
            .zip(elements)
            .for_each(|(slot, element)| *slot = element);
        let holds_its_coat = |Member { body, elements, .. }: &Member| {
            let films = elements.iter().map(|element| element.film).fold(0, i64::saturating_add);
            films == 0 || body.coat().is_some()
        };
        check!(members.iter().all(holds_its_coat), "a body that has no coat has a film of one");

        let slots: Vec<u32> = columns.get(CONTACT_SLOT).unwrap_or_default();
        let mut active = vec![Contact::zeroed(); slots.len()];
        columns.read_records("contacts", DERIVED_OF_CONTACT, &mut active)?;
        let is_with_a_solid = |contact: &Contact| {
            let solids =
                if contact.other & WALL_BIT == 0 { members.len() } else { model.walls.len() };
            ((contact.other & !WALL_BIT) as usize) < solids
        };
        check!(active.iter().all(is_with_a_solid), "a contact is with no body and no wall");
        let mut active = slots.into_iter().zip(active).peekable();
        for (index, slot) in (0..).zip(members.iter_mut().flat_map(|member| &mut member.contacts)) {
            *slot =
                active.next_if(|&(place, _)| place == index).map_or(*slot, |(_, contact)| contact);
        }
        check!(active.next().is_none(), "a contact belongs to no body");
        Ok(members)
    }
}

fn load_bodies(model: &Model, columns: &Columns) -> Result<Vec<Body>> {
    let origins: Vec<u32> = columns.get("bodies.origin")?;
    let scene_bodies = 0..model.bodies.len() as u32;
    check!(
        origins.iter().copied().take(scene_bodies.len()).eq(scene_bodies.clone())
            && origins.iter().all(|origin| scene_bodies.contains(origin)),
        "its bodies are not those of its scene"
    );
    let blank = |&origin: &u32| Body::blank(model, origin as usize);
    let mut bodies: Vec<Body> = origins.iter().map(blank).collect();
    let blanks = bodies.clone();
    columns.read_records("bodies", DERIVED_OF_BODY, &mut bodies)?;
    for (body, blank) in bodies.iter_mut().zip(blanks) {
        for (part, Part { unit, density, substance, powder, .. }) in
            body.parts.iter_mut().zip(blank.parts)
        {
            *part = Part { unit, density, substance, powder, ..*part };
        }
    }
    let amounts = 0..=MAX_PARTICLES as i64 * WHOLE;
    for body in &bodies {
        let vectors =
            [body.centre.as_vec3(), body.shape.centre, body.velocity, body.angular_velocity];
        check!(
            vectors.into_iter().all(Vec3::is_finite) && body.orientation.is_normalized(),
            "a body's pose is not finite"
        );
        check!(
            [body.change_of_speed, body.pace, body.contact_age, body.contact_life]
                .iter()
                .all(|value| (0.0..1e30).contains(value)),
            "the age of a body's contacts is out of range"
        );
        check!(
            body.parts()
                .iter()
                .flat_map(|part| [part.amount, part.hollow])
                .chain([body.vacated])
                .all(|amount| amounts.contains(&amount))
                && [body.volume, body.surveyed_volume, body.marked_volume]
                    .iter()
                    .all(|volume| (0.0..1e30).contains(volume))
                && body.density > 0.0
                && body.pieces.max(body.surveys) < u32::MAX / 2,
            "a body's solute is out of range"
        );
    }
    Ok(bodies)
}
