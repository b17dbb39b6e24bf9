//! Rigid bodies made of particles.

pub mod layout;
mod tables;

use bytemuck::Zeroable;

use layout::{Bodies, Body, BodyCounts, HandLimits};
pub use tables::BodyTables;

use super::core::layout::{NONE, WHOLE};
use super::core::{SOLID, SOLUTE};
use crate::columns::Columns;
use crate::device::{Device, Schedule, Stage};
use crate::error::{Result, check};
use crate::model::Model;

/// The pieces that bodies may break off in one run.
const SPARE_BODIES: usize = 1024;

/// Members that the model gives, or that each use works out afresh.
const DERIVED_OF_BODY: &[&str] =
    &["row", "layer", "cell_size", "density", "friction", "is_soluble"];
const DERIVED_OF_SOLID: &[&str] =
    &["cell", "site", "radius", "area", "offer", "parent", "piece", "anchored"];

impl Bodies {
    pub fn allocate(
        device: &mut Device,
        model: &Model,
        hand_limits: HandLimits,
        signal_speed: f32,
    ) -> Result<Self> {
        let any_soluble = model.bodies.iter().any(|body| body.is_soluble);
        let solids = model.solid_particles();
        let capacity =
            (model.bodies.len() + if any_soluble { SPARE_BODIES } else { 0 }).min(solids);
        Ok(Self {
            all: device.zeros(capacity)?,
            counts: device.zeros(1)?,
            loads: device.zeros(capacity)?,
            sums: device.zeros(capacity)?,
            solids: device.zeros(solids)?,
            sites: device.zeros(BodyTables::site_count(model))?,
            pieces: device.zeros(capacity)?,
            hand_limits,
            signal_speed,
            force_unit: model.scene.liquid.density.f32() * (signal_speed * model.spacing()).powi(2)
                / 1024.0,
            any_soluble: any_soluble.into(),
            padding: 0,
        })
    }

    pub fn upload(&self, device: &mut Device, tables: &BodyTables) -> Result<()> {
        device.upload(
            self.counts,
            &[BodyCounts { bodies: tables.bodies.len() as u32, ..Zeroable::zeroed() }],
        )?;
        device.upload(self.all, &tables.bodies)?;
        device.upload(self.solids, &tables.solids)?;
        device.upload(self.sites, &tables.sites)
    }

    /// The scene's bodies, then the pieces that have broken off them.
    pub fn download(&self, device: &Device) -> Result<Vec<Body>> {
        device.download(self.all.slice(0, device.download_one(self.counts, 0)?.bodies as usize))
    }

    pub fn store(&self, device: &Device, columns: &mut Columns) -> Result<()> {
        columns.put_records("bodies", DERIVED_OF_BODY, &self.download(device)?);
        columns.put_records("solids", DERIVED_OF_SOLID, &device.download(self.solids)?);
        Ok(())
    }

    /// Checks that the bodies, their particles and the model all agree.
    pub fn load(&self, device: &mut Device, model: &Model, columns: &Columns) -> Result<()> {
        let start = BodyTables::of(model);
        let origins: Vec<u32> = columns.get("bodies.origin")?;
        check!(
            (start.bodies.len()..=self.all.len()).contains(&origins.len()),
            "it has too many or too few bodies"
        );
        let origin = |&origin: &u32| start.bodies.get(origin as usize).copied();
        let bodies: Option<Vec<Body>> = origins.iter().map(origin).collect();
        check!(bodies.is_some(), "a body is a piece of none in its scene");
        let mut tables = BodyTables {
            bodies: bodies.unwrap_or_default(),
            solids: start.solids.clone(),
            ..start
        };
        columns.read_records("bodies", DERIVED_OF_BODY, &mut tables.bodies)?;
        columns.read_records("solids", DERIVED_OF_SOLID, &mut tables.solids)?;
        let is_finite = |body: &Body| body.centre.is_finite() && body.orientation.is_finite();
        check!(tables.bodies.iter().all(is_finite), "a body's pose is not finite");

        let mut solute = vec![None; tables.solids.len()];
        if !solute.is_empty() {
            for (solid, amount) in
                columns.get::<u32>(SOLID)?.into_iter().zip(columns.get::<i64>(SOLUTE)?)
            {
                let is_new = solid == NONE
                    || solute
                        .get_mut(solid as usize)
                        .is_some_and(|slot| slot.replace(amount).is_none());
                check!(is_new, "`{SOLID}` names a solid that is missing or taken");
            }
        }
        for ((solid, first), solute) in tables.solids.iter().zip(&start.solids).zip(solute) {
            let body =
                tables.bodies.get(solid.body as usize).filter(|body| body.origin == first.body);
            check!(
                if solute.is_some() { body.is_some() } else { solid.body == NONE },
                "a solid particle is in the wrong body"
            );
            let site = &mut tables.sites[solid.site as usize];
            match solute {
                None => (site.fill, site.solid) = (0.0, NONE),
                Some(solute) if body.is_some_and(|body| body.is_soluble != 0) => {
                    site.fill = solute as f32 / WHOLE as f32
                }
                Some(_) => {}
            }
        }
        self.upload(device, &tables)
    }
}

pub fn fracture() -> Schedule {
    use Stage::{AdoptPieces, CountPieces, JoinPieces, NamePieces, RankPieces, SeedPieces};
    Schedule::of(
        "fracture",
        &[SeedPieces, JoinPieces, CountPieces, RankPieces, NamePieces, AdoptPieces],
    )
}

pub const WEIGH: [Stage; 2] = [Stage::WeighParticles, Stage::WeighBodies];
