//! The bodies of a checkpoint of format 1, where each is a lump of particles at the liquid's spacing.
//!
//! A lump becomes a distance field on the same lattice, with the same solute. The solvent that its
//! partly spent particles held becomes liquid, as the volume that the body has vacated.

use anyhow::{Context, Result, ensure};
use glam::{DVec3, Quat, Vec3};

use crate::columns::Columns;
use crate::geometry::{Bounds, DistanceField};
use crate::model::{self, Model, Trajectory, WHOLE};
use crate::scene::Motion;
use crate::sim::solids::put_fields;

/// The most sites in the bounding boxes of all lumps, for each particle and besides.
const SITES_OF_A_PARTICLE: f64 = 1e4;
const SPARE_SITES: f64 = 1e6;

/// The scene's bodies as they started.
pub struct Lumps {
    names: Vec<String>,
    records: Columns,
    /// The lattice coordinates of every solid particle, body after body.
    cells: Vec<Vec3>,
}

impl Lumps {
    pub fn new(names: &[String], records: Columns, cells: Vec<Vec3>) -> Result<Self> {
        let is_site = |cell: &Vec3| cell.abs().max_element() < 1e6 && cell.round() == *cell;
        ensure!(cells.iter().all(is_site), "a body's lattice is malformed");
        Ok(Self { names: names.into(), records, cells })
    }

    pub fn particle_count(&self) -> usize {
        self.cells.len()
    }

    fn field(&self, origin: usize, fills: &[(Vec3, f32)]) -> Result<DistanceField> {
        let cell: Vec3 = self.records.row("cell_size", origin)?;
        let sites = (Bounds::around(fills.iter().map(|fill| fill.0)).size().as_dvec3() + 5.0)
            .element_product();
        ensure!(
            !fills.is_empty()
                && sites <= SPARE_SITES + SITES_OF_A_PARTICLE * fills.len() as f64
                && cell.cmpgt(Vec3::ZERO).all(),
            "a body's lattice is malformed"
        );
        Ok(DistanceField::of_fills(cell, fills))
    }

    pub fn bodies(&self, spacing: f64) -> Result<(Vec<model::Body>, Vec<DistanceField>)> {
        let (records, mut cells) = (&self.records, self.cells.iter());
        let body = |(n, name): (usize, &String)| {
            let is_set = |name| records.row::<u32>(name, n).map(|flag| flag != 0);
            let count = records.row::<u32>("particles", n)? as usize;
            let fills: Vec<_> = cells.by_ref().take(count).map(|&cell| (cell, 1.0)).collect();
            let orientation: Quat = records.row("orientation", n)?;
            let own_centre =
                records.row::<Vec3>("centre_cell", n)? * records.row::<Vec3>("cell_size", n)?;
            let body = model::Body {
                name: name.clone(),
                density: records.row("density", n)?,
                friction: records.row("friction", n)?,
                is_soluble: is_set("is_soluble")?,
                crumbling_time: None,
                motion: match (is_set("is_driven")?, is_set("hold.is_active")?) {
                    (true, _) => Motion::Driven,
                    (_, true) => Motion::Held,
                    _ => Motion::Free,
                },
                field: n,
                volume: fills.len() as f64 * spacing.powi(3),
                orientation,
                grip: records.row("hold.position", n)?,
                velocity: records.row("velocity", n)?,
                trajectory: Trajectory {
                    position: records.row::<DVec3>("centre", n)?.as_vec3()
                        - orientation * own_centre,
                    angular_velocity: records.row("angular_velocity", n)?,
                    ..Default::default()
                },
            };
            Ok((body, self.field(n, &fills)?))
        };
        self.names.iter().enumerate().map(body).collect()
    }

    /// Completes the `bodies` table of a state. `solids` are the index and the solute of each solid
    /// particle that is left, and `owners` the body of each index.
    pub fn migrate_bodies(
        &self,
        model: &Model,
        solids: &[(u32, i64)],
        owners: &[u32],
        columns: &mut Columns,
    ) -> Result<()> {
        let origins: Vec<u32> = columns.get("bodies.origin")?;
        let mut members = vec![Vec::new(); origins.len()];
        for &(index, solute) in solids {
            let owner =
                owners.get(index as usize).and_then(|&owner| members.get_mut(owner as usize));
            ensure!((0..=WHOLE).contains(&solute), "a solid particle's solute is out of range");
            owner
                .context("a solid particle is in no body")?
                .push((self.cells[index as usize], solute));
        }
        let (mut fields, mut amounts, mut volumes, mut vacated, mut masses) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let (mut piece, mut pieces) = (Vec::new(), vec![0_u32; origins.len()]);
        for (index, (members, &origin)) in members.iter().zip(&origins).enumerate() {
            let origin = origin as usize;
            let given = model
                .bodies
                .get(origin)
                .filter(|_| origin <= index)
                .context("a body is a piece of none in its scene")?;
            let solute: i64 = members.iter().map(|member| member.1).sum();
            // Each piece's last particle has a trace of solute, to be freed with.
            let solute =
                if given.is_soluble && !members.is_empty() { solute.max(1) } else { solute };
            if given.is_soluble && !members.is_empty() {
                let fills: Vec<_> = members
                    .iter()
                    .map(|&(cell, solute)| (cell, solute as f32 / WHOLE as f32))
                    .collect();
                fields.push((index as u32, self.field(origin, &fills)?));
            }
            let material = &model.makeups[given.field].parts[0];
            let amount = if given.is_soluble { solute } else { model.amount_of(material) };
            amounts.push(amount);
            volumes.push(amount as f64 * model.unit_of(material));
            let spent = if given.is_soluble { members.len() as i64 * WHOLE - solute } else { 0 };
            vacated.push(spent);
            masses.push((volumes[index] * material.density) as f32);
            pieces[origin] += u32::from(origin != index);
            piece.push(pieces[origin] * u32::from(origin != index));
        }
        put_fields(
            columns,
            &fields.iter().map(|(index, field)| (*index, field)).collect::<Vec<_>>(),
        );
        let cell_sizes: Vec<Vec3> = columns.get("bodies.cell_size")?;
        for (old, new) in [
            ("bodies.centre_cell", "bodies.shape.centre"),
            ("bodies.hold.grip_cell", "bodies.grip"),
        ] {
            let lengths = columns
                .get::<Vec3>(old)?
                .into_iter()
                .zip(&cell_sizes)
                .map(|(cells, size)| cells * *size);
            columns.put(new, &lengths.collect::<Vec<_>>());
        }
        columns.put(
            "bodies.shape.particles",
            &members.iter().map(|members| members.len() as u32).collect::<Vec<_>>(),
        );
        columns.put("bodies.parts.0.amount", &amounts);
        for name in ["bodies.volume", "bodies.surveyed_volume", "bodies.parts.0.surveyed_volume"] {
            columns.put(name, &volumes);
        }
        columns.put("bodies.vacated", &vacated);
        columns.put("bodies.mass", &masses);
        columns.put("bodies.piece", &piece);
        columns.put("bodies.pieces", &pieces);
        Ok(())
    }
}

/// Each body was of one material, and any that dissolved was of the scene's one solute.
pub fn makeup(body: &model::Body, solute: Option<&model::Substance>) -> model::Makeup {
    let solute = solute.filter(|_| body.is_soluble);
    model::Makeup::plain(model::Part {
        material: solute.map(|solute| solute.name.clone()).unwrap_or_default(),
        density: solute.map_or(body.density.into(), |solute| solute.density),
        substance: solute.map(|_| 0),
        volume: body.volume,
    })
}
