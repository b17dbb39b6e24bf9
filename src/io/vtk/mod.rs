//! Particles and walls as a time series for ParaView, written on a thread beside the simulation.

mod index;
mod poly_data;

use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::JoinHandle;

use anyhow::{Result, anyhow};
use glam::{Quat, Vec3};

use super::folder::Folder;
use crate::geometry::Surface;
use crate::model::{Model, Node, Primitive};
use crate::sim::geometry::WallField;
use crate::sim::geometry::layout::Wall;
use crate::sim::{Grains, Particles, Simulation};
use index::{Extras, Index};
use poly_data::PolyData;

struct Snapshot {
    number: u64,
    time: f64,
    particles: Particles,
    grains: Grains,
    walls: Vec<Wall>,
    body_names: Vec<String>,
}

enum Job {
    Frame(Box<Snapshot>),
    /// Bring the index up to date.
    Flush,
}

pub struct VtkSeries {
    /// The number and time of each frame so far.
    pub times: Vec<(u64, f64)>,
    /// The channel holds nothing, so a job is taken only once all earlier ones are done.
    jobs: Option<SyncSender<Job>>,
    thread: Option<JoinHandle<Result<()>>>,
}

impl VtkSeries {
    pub const INDEX: &str = "vtk/series.pvd";

    pub fn start(folder: Arc<Folder>, model: Arc<Model>, times: Vec<(u64, f64)>) -> Self {
        let (jobs, inbox) = sync_channel(0);
        let earlier = times.clone();
        let thread = std::thread::spawn(move || write_series(&folder, &model, &earlier, inbox));
        Self { times, jobs: Some(jobs), thread: Some(thread) }
    }

    /// Waits only if the frame before is still being written.
    pub fn add(&mut self, number: u64, simulation: &mut Simulation) -> Result<()> {
        self.times.push((number, simulation.time()));
        let body_names = simulation.bodies()?.into_iter().map(|body| body.name).collect();
        self.send(Job::Frame(Box::new(Snapshot {
            number,
            time: simulation.time(),
            particles: simulation.particles()?,
            grains: simulation.grains()?,
            walls: simulation.walls()?,
            body_names,
        })))
    }

    /// Returns when every frame is written and listed in the index.
    pub fn flush(&mut self) -> Result<()> {
        self.send(Job::Flush)?;
        // This one finds nothing to do, but is not taken until the first is done.
        self.send(Job::Flush)
    }

    fn send(&mut self, job: Job) -> Result<()> {
        if self.jobs.as_ref().is_some_and(|jobs| jobs.send(job).is_ok()) {
            return Ok(());
        }
        self.thread
            .take()
            .and_then(|thread| thread.join().ok())
            .unwrap_or(Err(anyhow!("the VTK writer has stopped")))
    }
}

impl Drop for VtkSeries {
    fn drop(&mut self) {
        self.jobs = None;
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

fn write_series(
    folder: &Folder,
    model: &Model,
    earlier: &[(u64, f64)],
    inbox: Receiver<Job>,
) -> Result<()> {
    let field = WallField::new(model)?;
    let starts = &field.at_start[..model.walls.len()];
    let (moving, still): (Vec<usize>, Vec<usize>) =
        (0..starts.len()).partition(|&index| !model.walls[index].trajectory.is_still());
    let extras = Extras { moving_walls: !moving.is_empty(), grains: !model.powders.is_empty() };
    let mut index = Index::new(folder, extras, earlier)?;
    let surfaces: Vec<Surface> =
        (0..starts.len()).map(|wall| wall_surface(model, &field, wall)).collect();
    let write = |file: &str, bytes: Vec<u8>| {
        folder.write(&format!("vtk/{file}"), &bytes).map(|()| bytes.len())
    };
    write(index::STILL_WALLS, walls(model, &surfaces, starts, &still))?;
    for job in inbox {
        let Job::Frame(snapshot) = job else {
            index.flush()?;
            continue;
        };
        let number = snapshot.number;
        let mut bytes = write(&index::particles_file(number), particles(model, &snapshot))?;
        if !moving.is_empty() {
            let posed = walls(model, &surfaces, &snapshot.walls, &moving);
            bytes += write(&index::moving_walls_file(number), posed)?;
        }
        if extras.grains {
            bytes += write(&index::grains_file(number), grains(model, &snapshot.grains))?;
        }
        index.add(number, snapshot.time, bytes)?;
    }
    index.flush()
}

fn particles(model: &Model, Snapshot { particles, body_names, .. }: &Snapshot) -> Vec<u8> {
    let all = || 0..particles.len();
    let mut data = PolyData::new(&particles.position, model);
    data.add("velocity", particles.velocity.iter().copied());
    data.add("pressure", particles.pressure.iter().copied());
    let of_liquid = |i: usize| {
        if particles.body[i].is_none() { particles.concentration[i] as f32 } else { 0.0 }
    };
    data.add("concentration", all().map(of_liquid));
    for (substance, values) in model.substances.iter().zip(&particles.concentrations) {
        let value = |i: usize| values.get(i).map_or(0.0, |&value| value as f32);
        data.add(&format!("concentration_{}", substance.name), all().map(value));
    }
    data.add("residual_solute", particles.residual_solute.iter().copied());
    data.add("transfer_coefficient", particles.transfer_coefficient.iter().copied());
    data.add("body", particles.body.iter().map(|body| body.map_or(-1, u32::cast_signed)));
    data.add("id", particles.id.iter().copied());
    data.finish(1, &all().map(|i| i as i32).collect::<Vec<_>>(), body_names)
}

fn grains(model: &Model, grains: &Grains) -> Vec<u8> {
    let mut data = PolyData::new(&grains.position, model);
    data.add("velocity", grains.velocity.iter().copied());
    data.add("diameter", grains.diameter.iter().copied());
    data.add("mass", grains.mass.iter().copied());
    data.add("transfer_coefficient", grains.transfer_coefficient.iter().copied());
    data.add("resting", grains.is_resting.iter().copied().map(i32::from));
    data.add("powder", grains.powder.iter().copied());
    data.add("id", grains.id.iter().copied());
    let names: Vec<String> = model.powders.iter().map(|powder| powder.name.clone()).collect();
    data.finish(1, &(0..grains.id.len() as i32).collect::<Vec<_>>(), &names)
}

/// In the wall's own frame. Thin parts of a shape that is not a plain primitive need fine cells.
fn wall_surface(model: &Model, field: &WallField, index: usize) -> Surface {
    let wall = Wall { position: Vec3::ZERO, rotation: Quat::IDENTITY, ..field.at_start[index] };
    let bounds = model.walls[index].bounds;
    let is_primitive = matches!(&model.walls[index].nodes[..], [Node::Primitive { primitive, .. }] if !matches!(primitive, Primitive::Mesh(_)));
    let cells = (3.0 * bounds.size() / model.spacing())
        .clamp(Vec3::splat(32.0), Vec3::splat(if is_primitive { 48.0 } else { 192.0 }));
    // The container is the one wall that is open inside.
    Surface::of(bounds, cells.as_uvec3(), |point| {
        field.distance(index, &wall, point) * if index == 0 { -1.0 } else { 1.0 }
    })
}

fn walls(model: &Model, surfaces: &[Surface], poses: &[Wall], chosen: &[usize]) -> Vec<u8> {
    let (mut points, mut owners, mut corners) = (Vec::new(), Vec::new(), Vec::new());
    for &index in chosen {
        let (Surface { points: own, faces }, wall) = (&surfaces[index], &poses[index]);
        corners.extend(
            faces.as_flattened().iter().map(|&corner| (points.len() + corner as usize) as i32),
        );
        points
            .extend(own.iter().map(|&point| model.to_scene(wall.position + wall.rotation * point)));
        owners.resize(points.len(), index as i32);
    }
    let mut data = PolyData::new(&points, model);
    data.add("wall", owners.into_iter());
    let names: Vec<String> =
        model.scene.walls().map(|(key, wall)| wall.name.clone().unwrap_or(key)).collect();
    data.finish(4, &corners, &names)
}
