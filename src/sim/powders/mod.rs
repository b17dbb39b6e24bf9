//! Powders: grains that are far smaller than the liquid's spacing, carried in parcels.

pub mod layout;
mod views;

use std::f64::consts::PI;

use bytemuck::Zeroable;

use layout::{PARCEL_FREE, PARCEL_GONE, PARCEL_RUNS, PARCEL_WAITING, Parcel, Powder, Powders};
pub use views::{Grains, PowderSample};

use super::core::layout::{NONE, WHOLE};
use super::stored::{load_all, store_all};
use crate::columns::Columns;
use crate::device::{Device, Schedule, Stage};
use crate::error::{Result, check};
use crate::model::{self, Model, PowderSource};

/// Members that the model gives, or that each step works out afresh.
const DERIVED_OF_PARCEL: &[&str] = &["powder", "travel", "release", "home", "corners"];
/// A parcel gives its solute to eight cells, so in a step it vacates far less than this.
const MAX_VACATED: i64 = 256 * WHOLE;

/// The amount in each of a powder's full parcels.
fn quota(model: &Model, powder: &model::Powder) -> i64 {
    model.amount_of(&powder.part) / i64::from(powder.parcels) + 1
}

/// Every parcel at time zero. A checkpoint's model does not know their places.
fn starting_parcels(model: &Model) -> Vec<Parcel> {
    let (mut parcels, mut places) = (Vec::new(), model.parcel_places.iter());
    for (index, powder) in (0..).zip(&model.powders) {
        let (whole, count) = (model.amount_of(&powder.part), i64::from(powder.parcels));
        let (full, unit) = (quota(model, powder), model.unit_of(&powder.part));
        parcels.extend((0..powder.parcels).map(|n| {
            let mut parcel = Parcel {
                powder: index,
                grains: (full as f64 * unit / (PI / 6.0 * powder.diameter(n).powi(3))) as f32,
                phase: PARCEL_WAITING,
                ..Zeroable::zeroed()
            };
            if let PowderSource::Poured(start) = powder.source {
                parcel.amount = whole / count + i64::from(i64::from(n) < whole % count);
                parcel.position = places.next().copied().unwrap_or_default();
                parcel.phase = if start > 0.0 { PARCEL_WAITING } else { PARCEL_FREE };
            }
            parcel
        }));
    }
    parcels
}

impl Powders {
    pub fn allocate(device: &mut Device, model: &Model) -> Result<Self> {
        let mut next_parcel = 0;
        let record = |powder: &model::Powder| {
            let (start, body) = match powder.source {
                PowderSource::Poured(start) => (start, NONE),
                PowderSource::Crumbs { body, .. } => (0.0, body as u32),
            };
            next_parcel += powder.parcels;
            Powder {
                start,
                quota: quota(model, powder),
                unit: model.unit_of(&powder.part) as f32,
                density: powder.part.density as f32,
                friction: powder.friction,
                substance: powder.part.substance.map_or(NONE, |index| index as u32),
                body,
                first_parcel: next_parcel - powder.parcels,
                median_diameter: powder.sizes.d50.f32(),
                colour: model.colour_of(&powder.part).packed(),
            }
        };
        let all: Vec<Powder> = model.powders.iter().map(record).collect();
        Ok(Self {
            states: device.zeros(all.len())?,
            totals: device.zeros(all.len())?,
            all: device.buffer_of(&all)?,
            parcels: device.buffer_of(&starting_parcels(model))?,
            vacated: device.zeros(1)?,
            run_sums: device.zeros(PARCEL_RUNS as usize)?,
        })
    }

    pub fn are_present(&self) -> bool {
        !self.parcels.is_empty()
    }

    pub fn births(&self) -> Schedule {
        Schedule::of("grains", &[Stage::ReplaceGrains]).only_if(self.are_present())
    }

    pub fn store(&self, device: &Device, columns: &mut Columns) -> Result<()> {
        if self.are_present() {
            columns.put_records("parcels", DERIVED_OF_PARCEL, &device.download(self.parcels)?);
            store_all(device, self.states, "powders", columns)?;
        }
        Ok(())
    }

    pub fn load(&self, device: &mut Device, model: &Model, columns: &Columns) -> Result<()> {
        let mut parcels = starting_parcels(model);
        columns.read_records("parcels", DERIVED_OF_PARCEL, &mut parcels)?;
        let quotas: Vec<i64> = model.powders.iter().map(|powder| quota(model, powder)).collect();
        let is_sound = |parcel: &Parcel| {
            parcel.phase <= PARCEL_GONE
                && (0..=quotas[parcel.powder as usize]).contains(&parcel.amount)
                && (0..=MAX_VACATED).contains(&parcel.vacated)
                && parcel.grains > 0.0
                && (parcel.position + parcel.velocity + parcel.stream).is_finite()
                && (parcel.phase == PARCEL_WAITING || model.is_near_container(parcel.position))
        };
        check!(parcels.iter().all(is_sound), "a parcel of grains is out of range");
        device.upload(self.vacated, &[parcels.iter().map(|parcel| parcel.vacated).sum()])?;
        device.upload(self.parcels, &parcels)?;
        load_all(device, self.states, "powders", columns)
    }
}
