//! Particles and walls as a time series for ParaView, written on a thread beside the simulation.

mod index;
mod poly_data;

use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::JoinHandle;

use anyhow::{Result, anyhow};
use glam::{Quat, Vec3};

use super::Folder;
use crate::geometry::Surface;
use crate::layout::{MESH, Wall};
use crate::model::{Model, ParticleData, WallField};
use crate::sim::Simulation;
use index::Index;
use poly_data::PolyData;

struct Snapshot {
    number: u64,
    time: f64,
    particles: ParticleData,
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
        let body_names = simulation.sample()?.bodies.into_iter().map(|body| body.name).collect();
        self.send(Job::Frame(Box::new(Snapshot {
            number,
            time: simulation.time(),
            particles: simulation.particles()?,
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
    let starts = &model.walls.states[..model.parameters.wall_count as usize];
    let (moving, still): (Vec<usize>, Vec<usize>) = (0..starts.len())
        .partition(|&index| starts[index].spin != Vec3::ZERO || starts[index].frequency > 0.0);
    let mut index = Index::new(folder, !moving.is_empty(), earlier)?;
    let surfaces: Vec<Surface> = (0..starts.len()).map(|wall| wall_surface(model, wall)).collect();
    let write = |file: &str, bytes: Vec<u8>| {
        folder.write(&format!("vtk/{file}"), &bytes).map(|()| bytes.len())
    };
    write(index::STILL_WALLS, walls(&surfaces, starts, &still))?;
    for job in inbox {
        let Job::Frame(snapshot) = job else {
            index.flush()?;
            continue;
        };
        let number = snapshot.number;
        let mut bytes = write(&index::particles_file(number), particles(model, &snapshot))?;
        if !moving.is_empty() {
            let posed = walls(&surfaces, &snapshot.walls, &moving);
            bytes += write(&index::moving_walls_file(number), posed)?;
        }
        index.add(number, snapshot.time, bytes)?;
    }
    index.flush()
}

fn particles(model: &Model, Snapshot { particles, body_names, .. }: &Snapshot) -> Vec<u8> {
    let all = || 0..particles.len();
    let of_liquid = |i: usize, value: f32| if particles.body(i).is_none() { value } else { 0.0 };
    let mut data = PolyData::new(
        &particles.position.iter().map(|position| position.truncate()).collect::<Vec<_>>(),
    );
    data.add("velocity", particles.velocity.iter().map(|velocity| velocity.truncate()));
    data.add(
        "pressure",
        all().map(|i| of_liquid(i, particles.position[i].w.max(0.0) * model.parameters.density)),
    );
    data.add(
        "concentration",
        all().map(|i| of_liquid(i, model.concentration(particles.solute[i]) as f32)),
    );
    data.add("body", all().map(|i| particles.body(i).map_or(-1, |body| body as i32)));
    data.finish(1, &all().map(|i| i as i32).collect::<Vec<_>>(), body_names)
}

/// In the wall's own frame. Thin parts of a shape that is not a plain primitive need fine cells.
fn wall_surface(model: &Model, index: usize) -> Surface {
    let wall = Wall { position: Vec3::ZERO, rotation: Quat::IDENTITY, ..model.walls.states[index] };
    let (bounds, field) = (model.walls.bounds[index], WallField::new(&model.walls));
    let is_primitive =
        wall.node_count == 1 && model.walls.nodes[wall.first_node as usize].kind != MESH;
    let cells = (3.0 * bounds.size() / model.parameters.spacing)
        .clamp(Vec3::splat(32.0), Vec3::splat(if is_primitive { 48.0 } else { 192.0 }));
    // The container is the one wall that is open inside.
    Surface::of(bounds, cells.as_uvec3(), |point| {
        field.distance(&wall, point) * if index == 0 { -1.0 } else { 1.0 }
    })
}

fn walls(surfaces: &[Surface], poses: &[Wall], chosen: &[usize]) -> Vec<u8> {
    let (mut points, mut owners, mut corners) = (Vec::new(), Vec::new(), Vec::new());
    for &index in chosen {
        let (Surface { points: own, faces }, wall) = (&surfaces[index], &poses[index]);
        corners.extend(
            faces.as_flattened().iter().map(|&corner| (points.len() + corner as usize) as i32),
        );
        points.extend(own.iter().map(|&point| wall.position + wall.rotation * point));
        owners.resize(points.len(), index as i32);
    }
    let mut data = PolyData::new(&points);
    data.add("wall", owners.into_iter());
    let names: Vec<String> = ["container".into()]
        .into_iter()
        .chain((1..surfaces.len()).map(|n| format!("obstacle.{}", n - 1)))
        .collect();
    data.finish(4, &corners, &names)
}
