//! The tables of a run.

use std::collections::BTreeMap;

use anyhow::Result;
use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::csv_file::{CsvFile, Mark, number_cell, point_cells, text_cell};
use super::folder::Folder;
use super::recording::pose_cells;
use crate::haptics::{HandPath, Tick};
use crate::lightning::{Bolt, Segment};
use crate::model::Model;
use crate::scene::Scene;
use crate::sim::{BodySample, MeanLoad, PowderSample, Sample, SubstanceSample, WallSample};

type Column = (&'static str, fn(&Sample) -> f64);

const SERIES: &[Column] = &[
    ("time_s", |s| s.time),
    ("dissolution_time_s", |s| s.lab_time),
    ("undissolved_kg", |s| s.undissolved),
    ("dissolved_kg", |s| s.dissolved),
    ("mean_concentration_kg_m3", |s| s.mean_concentration),
    ("max_concentration_kg_m3", |s| s.max_concentration),
    ("liquid_particles", |s| s.liquid_particles.into()),
    ("liquid_x_m", |s| s.liquid_centre.x),
    ("liquid_y_m", |s| s.liquid_centre.y),
    ("liquid_z_m", |s| s.liquid_centre.z),
    ("max_speed_m_s", |s| s.max_speed.into()),
    ("mean_compression", |s| s.mean_compression),
    ("poured_kg", |s| s.poured),
    ("drained_kg", |s| s.drained),
    ("liquid_volume_m3", |s| s.liquid_volume),
    ("dissolved_percent", |s| s.dissolved_percent),
    ("concentration_cov", |s| s.concentration_cov),
];

const BODIES: &str = "time_s,body,mass_kg,x_m,y_m,z_m,vx_m_s,vy_m_s,vz_m_s,qw,qx,qy,qz,\
    fx_n,fy_n,fz_n,tx_n_m,ty_n_m,tz_n_m,wx_rad_s,wy_rad_s,wz_rad_s,wetted_area_m2,transfer_coefficient_m_s";

const SUBSTANCES: &str = "time_s,dissolution_time_s,substance,undissolved_kg,dissolved_kg,dissolved_percent,poured_kg,drained_kg";

const POWDERS: &str = "time_s,powder,mass_kg,suspended_kg,washed_out_kg,x_m,y_m,z_m,vx_m_s,vy_m_s,vz_m_s,\
    diameter_m,wetted_area_m2,transfer_coefficient_m_s";

const WRENCH: &str = "fx_n,fy_n,fz_n,tx_n_m,ty_n_m,tz_n_m";

const LIGHTNING: &str = "bolt,x0_m,y0_m,z0_m,x1_m,y1_m,z1_m,main,brightness";

/// How far the tables have got.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Ledger {
    marks: BTreeMap<String, Mark>,
    /// The time of the last sample, and each body's impulse and angular impulse then.
    time: f64,
    impulses: Vec<[DVec3; 2]>,
    /// Each wall's sample then, and the load in its last row.
    #[serde(default)]
    walls: Vec<(WallSample, MeanLoad)>,
}

pub struct Tables {
    files: BTreeMap<&'static str, CsvFile>,
    ledger: Ledger,
    /// What the model's positions are measured from.
    origin: DVec3,
    substance_names: Vec<String>,
}

fn headers(model: &Model) -> Vec<(&'static str, Vec<String>)> {
    let split = |names: &str| names.split(',').map(String::from).collect();
    let scene = &model.scene;
    let probes =
        ["time_s".into()].into_iter().chain(scene.probe.iter().map(|probe| text_cell(&probe.name)));
    let all = [
        Some(SERIES.iter().map(|&(name, _)| name.into()).collect()),
        Some(split(BODIES)),
        Some(split(&format!("time_s,wall,{WRENCH},power_w"))),
        (!scene.probe.is_empty()).then(|| probes.collect()),
        model.held_body().map(|_| split(&format!("{},{WRENCH}", HandPath::COLUMNS.join(",")))),
        (!scene.lightning.is_empty()).then(|| split(LIGHTNING)),
        (model.substances.len() > 1).then(|| split(SUBSTANCES)),
        (!model.powders.is_empty()).then(|| split(POWDERS)),
    ];
    Tables::NAMES.into_iter().zip(all).filter_map(|(name, header)| Some((name, header?))).collect()
}

fn numbers(values: impl IntoIterator<Item = f64>) -> Vec<String> {
    values.into_iter().map(number_cell).collect()
}

impl Tables {
    pub const NAMES: [&str; 8] = [
        "series.csv",
        "bodies.csv",
        "walls.csv",
        "probes.csv",
        "hand.csv",
        "lightning.csv",
        "substances.csv",
        "powders.csv",
    ];

    /// Starts the tables, or goes on with them from where the ledger says. Later rows are dropped.
    pub fn open(folder: &Folder, model: &Model, ledger: Ledger) -> Result<Self> {
        let reopen = |name: &str| {
            ledger
                .marks
                .get(name)
                .map_or(Ok(None), |&mark| CsvFile::reopen(&folder.path.join(name), mark))
        };
        let earlier: Vec<_> =
            headers(model).iter().map(|(name, _)| reopen(name)).collect::<Result<_>>()?;
        let mut files = BTreeMap::new();
        for ((name, header), earlier) in headers(model).into_iter().zip(earlier) {
            let file =
                earlier.map_or_else(|| CsvFile::create(&folder.reserve(name)?, header), Ok)?;
            file.rewind()?;
            files.insert(name, file);
        }
        let substance_names = model.substances.iter().map(|it| it.name.clone()).collect();
        Ok(Self { files, ledger, origin: model.origin, substance_names })
    }

    pub fn ledger(&self) -> Result<Ledger> {
        let marks = self.files.iter().map(|(&name, file)| Ok((name.into(), file.mark()?)));
        Ok(Ledger { marks: marks.collect::<Result<_>>()?, ..self.ledger.clone() })
    }

    fn append(&mut self, name: &str, rows: impl IntoIterator<Item = Vec<String>>) -> Result<()> {
        self.files.get_mut(name).map_or(Ok(()), |file| file.append(rows))
    }

    /// Forces are averaged since the last sample, and are zero in the first.
    pub fn add_sample(&mut self, scene: &Scene, sample: &Sample) -> Result<()> {
        let impulses =
            sample.bodies.iter().map(|body| [body.impulse, body.angular_impulse]).collect();
        let before = std::mem::replace(&mut self.ledger.impulses, impulses);
        let interval = sample.time - std::mem::replace(&mut self.ledger.time, sample.time);
        let before = before.into_iter().chain(std::iter::repeat([DVec3::ZERO; 2]));
        let origin = self.origin;
        let mut row = numbers(SERIES.iter().map(|(_, value)| value(sample)));
        let centre =
            SERIES.iter().position(|&(name, _)| name == "liquid_x_m").expect("it is a column");
        row[centre..][..3].clone_from_slice(&point_cells(sample.liquid_centre, origin));
        self.append("series.csv", [row])?;
        let bodies: Vec<_> = sample.bodies.iter().zip(before).collect();
        let table = self.files.get_mut("bodies.csv").expect("every run has it");
        table.append_many(&bodies, |&(body, before)| {
            body_row(sample.time, body, before, interval, origin)
        })?;
        self.add_wall_loads(scene, sample)?;
        self.add_substances(sample)?;
        self.append(
            "powders.csv",
            sample.powders.iter().map(|it| powder_row(sample.time, it, origin)),
        )?;
        self.append("probes.csv", [numbers([sample.time].iter().chain(&sample.probes).copied())])
    }

    fn add_substances(&mut self, sample: &Sample) -> Result<()> {
        let row = |(name, it): (&String, &SubstanceSample)| {
            let times = numbers([sample.time, sample.lab_time]);
            let values =
                [it.undissolved, it.dissolved, it.dissolved_percent(), it.poured, it.drained];
            [times, vec![text_cell(name)], numbers(values)].concat()
        };
        let rows: Vec<_> = self.substance_names.iter().zip(&sample.substances).map(row).collect();
        self.append("substances.csv", rows)
    }

    /// A row that comes before the next measurement repeats the last.
    fn add_wall_loads(&mut self, scene: &Scene, sample: &Sample) -> Result<()> {
        self.ledger.walls.resize(sample.walls.len(), Default::default());
        let mut rows = Vec::new();
        for ((name, now), (before, load)) in
            scene.wall_names().iter().zip(&sample.walls).zip(&mut self.ledger.walls)
        {
            *load = now.mean_since(before).unwrap_or(*load);
            *before = *now;
            let values = [&load.force.to_array()[..], &load.torque.to_array(), &[load.power]];
            let start = vec![number_cell(sample.time), text_cell(name)];
            rows.push([start, numbers(values.concat())].concat());
        }
        self.append("walls.csv", rows)
    }

    pub fn add_bolt(&mut self, index: usize, bolt: &Bolt) -> Result<()> {
        let origin = self.origin;
        let row = |Segment { from, to, is_main, brightness }| {
            let [from, to] =
                [from, to].map(|end| point_cells(origin + end.as_dvec3(), origin).to_vec());
            [numbers([index as f64]), from, to, numbers([is_main.into(), brightness.into()])]
                .concat()
        };
        self.append("lightning.csv", bolt.segments().into_iter().map(row))
    }

    pub fn add_ticks(&mut self, ticks: &[Tick]) -> Result<()> {
        let origin = self.origin;
        let row = |&Tick { time, pose, wrench }: &Tick| {
            let felt = [wrench.force.to_array(), wrench.torque.to_array()].concat();
            [pose_cells(time, pose, origin), numbers(felt.into_iter().map(f64::from))].concat()
        };
        self.append("hand.csv", ticks.iter().map(row))
    }
}

fn powder_row(time: f64, powder: &PowderSample, origin: DVec3) -> Vec<String> {
    [
        vec![number_cell(time), text_cell(&powder.name)],
        numbers([powder.mass, powder.suspended, powder.washed_out]),
        point_cells(powder.centre, origin).into(),
        numbers(powder.velocity.to_array()),
        numbers([powder.diameter, powder.wetted_area, powder.transfer_coefficient]),
    ]
    .concat()
}

fn body_row(
    time: f64,
    body: &BodySample,
    before: [DVec3; 2],
    interval: f64,
    origin: DVec3,
) -> Vec<String> {
    let rate = if interval > 0.0 { interval.recip() } else { 0.0 };
    let moving = if body.particles > 0 { 1.0 } else { 0.0 };
    let turn = body.orientation.as_dquat();
    let values = [
        &(body.velocity.as_dvec3() * moving).to_array()[..],
        &[turn.w, turn.x, turn.y, turn.z],
        &((body.impulse - before[0]) * rate).to_array(),
        &((body.angular_impulse - before[1]) * rate).to_array(),
        &(body.angular_velocity.as_dvec3() * moving).to_array(),
        &[body.wetted_area, body.transfer_coefficient.into()],
    ];
    let start = [number_cell(time), text_cell(&body.name), number_cell(body.mass)];
    [&start[..], &point_cells(body.centre, origin), &numbers(values.concat())].concat()
}
