//! Opens checkpoints of format 1, which Noyes 0.1 wrote.
//!
//! They hold that release's arrays as raw bytes, without trailing zeros, in the scene's coordinates.
//! The layouts below are the format, and never change. Each member is named for what it becomes.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use glam::{DVec3, Quat, UVec3, Vec2, Vec3};
use serde::Deserialize;
use serde_bytes::ByteBuf;

use super::lumps::{self, Lumps};
use super::{Checkpoint, Progress};
use crate::columns::{Columns, Kind, Member, Scalar};
use crate::geometry::Bounds;
use crate::lightning::Bolt;
use crate::model::{self, DistanceGrid, Model, Node, Primitive, Substance};
use crate::scene::Scene;
use crate::sim::core::layout::{EXCHANGING, REBUILDING};
use crate::sim::{SolverState, State};

// Each member is NAME:TYPE, or NAME:TYPE*WIDTH. One whose name is `_` is not carried over.
const PARAMETERS: &str = "_:i64 _:f32*17 wall_speed:f32 _:f32*6 _:u32*9 pool_pressure:f32 \
    particle_capacity:u32 _:u32*2 wall_count:u32 _:u32 first_barrier:u32 _:u32*4";
const NODE: &str = "rotation:f32*4 size:f32*3 cell_size:f32 position:f32*3 kind:u32 points:u32*3 \
    first_point:u32 side:f32 _:f32*3";
const WALL: &str = "_:f32*7 first_node:u32 _:f32*3 node_count:u32 angular_velocity:f32*3 frequency:f32 \
    home:f32*3 _:f32 amplitude:f32*3 _:f32";
const SOLID: &str = "cell:f32*3 _:u32*5 body:u32 _:u32*13";
const BODY: &str = "orientation:f32*4 hold.orientation:f32*4 hold.time:f64 hold.until:f64 \
    hold.position:f32*3 hold.velocity:f32*3 hold.angular_velocity:f32*3 hold.grip_cell:f32*3 \
    hold.is_active:u32 _:f32*3 centre:f64*3 impulse:f64*3 angular_impulse:f64*3 contact_impulse:f64*3 \
    contact_angular_impulse:f64*3 work:f64 solute:i64 in_transit:i64 velocity:f32*3 angular_velocity:f32*3 \
    delta_v:f32*3 delta_omega:f32*3 _:f32*18 centre_cell:f32*3 cell_size:f32*3 \
    mass:f32 density:f32 friction:f32 _:u32*3 \
    stream.centre:f32*3 _:f32*9 \
    _:u32*2 particles:u32 is_soluble:u32 is_driven:u32 origin:u32";
const EMITTER: &str = "rotation:f32*4 position:f32*3 speed:f32 start:f64 stop:f64 solute:i64 half_width:f32 \
    half_height:f32 is_round:u32 pitch:f32 first_point:u32 point_count:u32 layers:u32 is_choked:u32 _:u64";
const PROBE: &str = "position:f32*3 _:u32 weight:i64 _:i64";
const CLOCK: &str = "clock.time:f64 _:f64 sph.rebuild_time:f64 dissolution.exchange_time:f64 clock.steps:u64 \
    _:u64 sph.exchange_step:u64 _:u64*2 sources.poured.0:i64 sources.drained.0:i64 clock.time_step:f32 \
    clock.previous_time_step:f32 _:u32 sph.next_phase:u32 count.particles:u32 _:u32*2 count.bodies:u32 \
    sph.max_displacement:f32*3 sph.max_negative_displacement:f32*3 sph.max_displacement_squared:f32 \
    sph.max_speed_squared:f32 dissolution.max_transfer_coefficient:f32 sph.buoyant_gravity:f32*3 \
    _:f32 _:f32 _:u32*6";
/// The arrays of particles, by name. A solid particle has a negative tag, and its index in place of a compression.
const PARTICLES: [(&str, &str); 5] = [
    ("position", "particles.position:f32*3 sph.kinematic_pressure:f32"),
    ("velocity", "particles.velocity:f32*3 packed.tag:f32"),
    ("motion", "sph.half_step_velocity:f32*3 packed.motion:u32"),
    ("solute", "particles.solute:i64"),
    ("anchors", "sph.reference_position:f32*3 _:f32"),
];
const FIXED_ONE: f32 = 16_777_216.0;

#[derive(Deserialize)]
pub struct Contents(StoredModel, StoredState, Progress);

#[derive(Deserialize)]
struct StoredModel {
    scene: Scene,
    parameters: ByteBuf,
    solute: Option<Substance>,
    bounds: Bounds,
    walls: StoredWalls,
    bodies: StoredBodies,
    emitters: StoredEmitters,
    probes: ByteBuf,
    bolts: Vec<Bolt>,
    open_volume: f64,
    starting_particles: usize,
    mean_solute: i64,
}

#[derive(Deserialize)]
struct StoredWalls {
    states: ByteBuf,
    nodes: ByteBuf,
    distances: ByteBuf,
    bounds: Vec<Bounds>,
}

#[derive(Deserialize)]
struct StoredBodies {
    names: Vec<String>,
    states: ByteBuf,
    solids: ByteBuf,
}

#[derive(Deserialize)]
struct StoredEmitters {
    states: ByteBuf,
    points: ByteBuf,
}

#[derive(Deserialize)]
struct StoredState {
    particle_capacity: u32,
    arrays: BTreeMap<String, ByteBuf>,
}

pub fn migrate(Contents(stored, state, mut progress): Contents) -> Result<Checkpoint> {
    progress.storm.planned = stored.bolts.clone();
    let StoredBodies { names, states, solids } = &stored.bodies;
    let lumps = Lumps::new(
        names,
        unpack("", BODY, states, None),
        unpack("", SOLID, solids, None).get("cell")?,
    )?;
    let model = migrate_model(stored, &lumps)?;
    model.check()?;
    Ok(Checkpoint { state: migrate_state(&state, &model, &lumps)?, model, progress })
}

/// Splits records into columns whose names start with `prefix`. Where `rows` is given, the bytes
/// are cut or padded with zeros to that many.
fn unpack(prefix: &str, layout: &str, bytes: &[u8], rows: Option<usize>) -> Columns {
    let (mut members, mut offset) = (Vec::new(), 0);
    for member in layout.split_whitespace() {
        let (name, kind) = member.split_once(':').expect("a member has a type");
        let (scalar, width) = kind.split_once('*').unwrap_or((kind, "1"));
        let scalar = match scalar {
            "f32" => Scalar::F32,
            "f64" => Scalar::F64,
            "u32" => Scalar::U32,
            "u64" => Scalar::U64,
            _ => Scalar::I64,
        };
        let kind = Kind { scalar, width: width.parse().expect("a width is a number") };
        members.extend((name != "_").then(|| Member {
            name: format!("{prefix}{name}"),
            kind,
            offset,
        }));
        offset += kind.bytes();
    }
    let (mut records, mut columns) = (bytes.to_vec(), Columns::default());
    records.resize(rows.map_or(bytes.len(), |rows| rows * offset), 0);
    columns.put_members(&members, &records, offset);
    columns
}

fn part<T: Clone>(all: &[T], first: u32, count: impl Into<u64>) -> Result<Vec<T>> {
    let part = all.get(first as usize..).and_then(|rest| rest.get(..count.into() as usize));
    part.map(<[T]>::to_vec).context("an index is out of range")
}

fn migrate_model(stored: StoredModel, lumps: &Lumps) -> Result<Model> {
    let parameters = unpack("", PARAMETERS, &stored.parameters, Some(1));
    let (bodies, fields) = lumps.bodies(stored.scene.simulation.spacing.0)?;
    let substances: Vec<Substance> = stored
        .solute
        .into_iter()
        .map(|it| Substance { mean_amount: stored.mean_solute, ..it })
        .collect();
    let makeups = bodies.iter().map(|body| lumps::makeup(body, substances.first())).collect();
    let mut walls = migrate_walls(&stored.walls)?;
    let drains = walls.split_off(walls.len().min(parameters.single::<u32>("wall_count")? as usize));
    let probes = unpack("", PROBE, &stored.probes, None);
    let probes = probes
        .get("position")?
        .into_iter()
        .zip(probes.get::<i64>("weight")?)
        .zip(&stored.scene.probe);
    let probe = |((position, weight), given): ((Vec3, i64), &crate::scene::Probe)| model::Probe {
        position,
        measure: given.measure,
        column_area: weight as f32 / FIXED_ONE,
        substance: None,
    };
    Ok(Model {
        origin: DVec3::ZERO,
        substances,
        bounds: stored.bounds,
        subject: None,
        lab_time_offset: 0.0,
        walls,
        drains,
        bodies,
        fields,
        makeups,
        powders: Vec::new(),
        emitters: migrate_emitters(&stored.emitters)?,
        probes: probes.map(probe).collect(),
        is_container_convex: parameters.single::<u32>("first_barrier")? != 0,
        open_volume: stored.open_volume,
        wall_speed: parameters.single("wall_speed")?,
        pool_pressure: parameters.single("pool_pressure")?,
        liquid_particles: stored.starting_particles.saturating_sub(lumps.particle_count()),
        starting_particles: stored.starting_particles,
        particle_capacity: parameters.single("particle_capacity")?,
        liquid: Vec::new(),
        pools: Vec::new(),
        mixtures: Vec::new(),
        parcel_places: Vec::new(),
        notes: Vec::new(),
        scene: stored.scene,
    })
}

fn migrate_walls(stored: &StoredWalls) -> Result<Vec<model::Wall>> {
    let (walls, nodes) =
        (unpack("", WALL, &stored.states, None), unpack("", NODE, &stored.nodes, None));
    let distances: Vec<f32> =
        unpack("", "distance:f32", &stored.distances, None).get("distance")?;
    let node = |n: u32| {
        let n = n as usize;
        let primitive = match nodes.row::<u32>("kind", n)? {
            0 => Primitive::Sphere,
            1 => Primitive::Box,
            2 => Primitive::Cylinder,
            3 => Primitive::Capsule,
            4 => Primitive::Torus,
            5 => {
                let points: UVec3 = nodes.row("points", n)?;
                let distances = part(
                    &distances,
                    nodes.row("first_point", n)?,
                    points.as_dvec3().element_product() as u64,
                )?;
                Primitive::Mesh(DistanceGrid {
                    points,
                    cell_size: nodes.row("cell_size", n)?,
                    distances,
                })
            }
            6 => return Ok(Node::CsgMin),
            7 => return Ok(Node::CsgMax),
            _ => bail!("a wall has a shape of no known kind"),
        };
        Ok(Node::Primitive {
            primitive,
            size: nodes.row("size", n)?,
            position: nodes.row("position", n)?,
            rotation: nodes.row("rotation", n)?,
            side: nodes.row("side", n)?,
        })
    };
    let wall = |(n, &bounds)| {
        let first: u32 = walls.row("first_node", n)?;
        Ok(model::Wall {
            nodes: (first..first.saturating_add(walls.row("node_count", n)?))
                .map(node)
                .collect::<Result<_>>()?,
            bounds,
            trajectory: model::Trajectory {
                position: walls.row("home", n)?,
                angular_velocity: walls.row("angular_velocity", n)?,
                amplitude: walls.row("amplitude", n)?,
                frequency: walls.row("frequency", n)?,
                ..Default::default()
            },
        })
    };
    stored.bounds.iter().enumerate().map(wall).collect()
}

fn migrate_emitters(stored: &StoredEmitters) -> Result<Vec<model::Emitter>> {
    let emitters = unpack("", EMITTER, &stored.states, None);
    let points: Vec<Vec3> = unpack("", "point:f32*3 _:f32", &stored.points, None).get("point")?;
    let emitter = |(n, rotation): (usize, Quat)| {
        Ok(model::Emitter {
            rotation,
            position: emitters.row("position", n)?,
            speed: emitters.row("speed", n)?,
            start: emitters.row("start", n)?,
            stop: emitters.row("stop", n)?,
            mixture: [emitters.row("solute", n)?, 0, 0, 0, 0, 0, 0, 0],
            half_size: Vec2::new(emitters.row("half_width", n)?, emitters.row("half_height", n)?),
            is_round: emitters.row::<u32>("is_round", n)? != 0,
            pitch: emitters.row("pitch", n)?,
            points: part(
                &points,
                emitters.row("first_point", n)?,
                emitters.row::<u32>("point_count", n)?,
            )?,
        })
    };
    emitters.get("rotation")?.into_iter().enumerate().map(emitter).collect()
}

fn migrate_state(stored: &StoredState, model: &Model, lumps: &Lumps) -> Result<State> {
    let array = |name: &str| stored.arrays.get(name).with_context(|| format!("it has no `{name}`"));
    let mut columns = unpack("", CLOCK, array("clock")?, Some(1));
    let counts = columns.split_off("count.");
    let (count, bodies) =
        (counts.single::<u32>("count.particles")?, counts.single::<u32>("count.bodies")?);
    // Only trailing zeros are missing, and no more than a few particles can be all zeros.
    let stored_particles = array("position")?.len() / 16;
    ensure!(
        count as usize <= stored_particles + 8 && bodies as usize <= lumps.particle_count(),
        "its counts are out of range"
    );
    let rows = |prefix, layout, name, rows: usize| {
        anyhow::Ok(unpack(prefix, layout, array(name)?, Some(rows)))
    };
    let mut particles = Columns::default();
    for (name, layout) in PARTICLES {
        particles.extend(rows("", layout, name, count as usize)?);
    }
    let (tags, words): (Vec<f32>, Vec<u32>) =
        (particles.get("packed.tag")?, particles.get("packed.motion")?);
    let solute: Vec<i64> = particles.get("particles.solute")?;
    let solids: Vec<(u32, i64)> =
        (0..tags.len()).filter(|&i| tags[i] < 0.0).map(|i| (words[i], solute[i])).collect();
    let owners: Vec<u32> = rows("", SOLID, "solids", lumps.particle_count())?.get("body")?;
    columns.extend(rows("bodies.", BODY, "bodies", bodies as usize)?);
    columns.extend(rows("emitters.", EMITTER, "emitters", model.emitters.len())?);
    lumps.migrate_bodies(model, &solids, &owners, &mut columns)?;

    particles.split_off("packed.");
    particles.put("sph.compression", &words.into_iter().map(f32::from_bits).collect::<Vec<_>>());
    particles.retain_rows(|row| tags[row] >= 0.0);
    columns.extend(particles);
    deliver_in_transit(model, &mut columns)?;
    let count = count - solids.len() as u32;
    let density = model.scene.liquid.density() as f32;
    let kinematic: Vec<f32> = columns.get("sph.kinematic_pressure")?;
    columns.put(
        "particles.pressure",
        &kinematic.iter().map(|pressure| pressure.max(0.0) * density).collect::<Vec<_>>(),
    );
    columns.put("particles.id", &(0..count).collect::<Vec<_>>());
    columns.put("particles.next_id", &[count]);
    columns.put("particles.reserved", &[solids.len() as u32]);
    columns.put("liquid.buoyant_gravity", &columns.get::<Vec3>("sph.buoyant_gravity")?);
    columns.put("sph.capacity", &[stored.particle_capacity]);
    if bodies > 0 {
        // Their new surfaces must be wetted before the next step.
        columns.put("sph.next_phase", &[REBUILDING | EXCHANGING]);
    }
    let solver = SolverState { name: "sph".into(), columns: columns.split_off("sph.") };
    Ok(State { columns, solver: Some(solver) })
}

/// Gives the solute that had left each body, and was in no particle yet, to the nearest that have room.
fn deliver_in_transit(model: &Model, columns: &mut Columns) -> Result<()> {
    let (positions, mut solutes): (Vec<Vec3>, Vec<i64>) =
        (columns.get("particles.position")?, columns.get("particles.solute")?);
    let saturation = model.substances.first().map_or(0, Substance::saturation);
    let (mut nearest, mut remainder) = (Vec::from_iter(0..positions.len()), 0_i64);
    let (amounts, places): (Vec<i64>, Vec<Vec3>) =
        (columns.get("bodies.in_transit")?, columns.get("bodies.stream.centre")?);
    for (mut amount, place) in amounts.into_iter().zip(places).filter(|body| body.0 > 0) {
        nearest.sort_by_cached_key(|&i| positions[i].distance_squared(place).to_bits());
        for &i in &nearest {
            let taken = saturation.saturating_sub(solutes[i]).clamp(0, amount);
            solutes[i] += taken;
            amount -= taken;
        }
        remainder = remainder.saturating_add(amount);
    }
    columns.put("particles.solute", &solutes);
    columns.put("dissolution.remainders.0", &[remainder]);
    Ok(())
}
