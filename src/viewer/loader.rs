//! Builds scenes on a thread of their own while the old one goes on, and notices when a scene's file is saved.

use std::path::Path;
use std::thread::JoinHandle;
use std::time::SystemTime;

use anyhow::{Result, anyhow};

use crate::haptics::Holder;
use crate::run::{Holding, Overrides, Prepared, Run, RunOptions, Setup};
use crate::scene::{Source, spacing_on_cpu};
use crate::sim::Backend;

/// The fewest particles that a scene is given to hold real time. A built-in one has at least a share
/// of those that it has on the CPU.
const MIN_PARTICLES: f64 = 2500.0;
const MIN_SHARE: f64 = 0.5;

#[derive(Clone, Copy, PartialEq)]
pub enum Size {
    AsGiven,
    /// The largest that holds real time here.
    RealTime,
}

impl Size {
    /// A scene file has the spacing that its author gave it, and so has a scene of a published size.
    pub fn for_opening(overrides: &Overrides) -> Self {
        let is_chosen = overrides.particles.is_some()
            || overrides.set.iter().any(|(key, _)| key.eq_ignore_ascii_case("simulation.spacing"));
        if !is_chosen && coarse_spacing(overrides).is_some() {
            Self::RealTime
        } else {
            Self::AsGiven
        }
    }
}

/// The spacing of a built-in scene on the CPU.
fn coarse_spacing(overrides: &Overrides) -> Option<&'static str> {
    let path = overrides.scene.as_deref().unwrap_or(Path::new("default"));
    spacing_on_cpu(&Source::built_in(path.to_str()?).filter(|_| !path.is_file())?.name)
}

pub struct Loaded {
    pub overrides: Overrides,
    pub name: String,
    pub setup: Setup,
    pub run: Run,
}

impl Loaded {
    /// No hand takes hold yet, as the last scene may still have the device.
    fn new(
        mut overrides: Overrides,
        mut setup: Setup,
        built: Option<Prepared>,
        size: Size,
        backend: &Backend,
    ) -> Result<Self> {
        let mut scene = built.map_or_else(|| setup.build(backend), Ok)?;
        if size == Size::RealTime {
            let coarse =
                coarse_spacing(&overrides).map(|spacing| setup.with("simulation.spacing", spacing));
            let fewest =
                coarse.transpose()?.map_or(0.0, |coarse| MIN_SHARE * coarse.particle_estimate());
            let particles;
            (scene, particles) =
                setup.fit_to_real_time(scene, backend, fewest.max(MIN_PARTICLES))?;
            overrides.particles = Some(particles);
        }
        let holding = Holding { holder: Holder::Mouse, ..Holding::default() };
        let name = scene.name.clone();
        Ok(Self {
            overrides,
            name,
            setup,
            run: Run::start(scene, backend, RunOptions { holding, ..RunOptions::default() })?,
        })
    }
}

pub struct Loader {
    backend: Backend,
    /// The last that was asked for, whether or not it loaded.
    wanted: Overrides,
    size: Size,
    /// Its file's time and size when loading began. `None` if that has still to begin.
    began: Option<Stamp>,
    job: Option<JoinHandle<Result<Loaded>>>,
}

type Stamp = Option<(SystemTime, u64)>;

fn stamp(overrides: &Overrides) -> Stamp {
    let metadata = overrides.scene.as_ref()?.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

impl Loader {
    /// Starts on a model that has been built already.
    pub fn new(backend: Backend, overrides: Overrides, setup: Setup, scene: Prepared) -> Self {
        let size = Size::for_opening(&overrides);
        let mut loader = Self {
            backend: backend.clone(),
            began: Some(stamp(&overrides)),
            wanted: overrides.clone(),
            size,
            job: None,
        };
        loader.job = Some(std::thread::spawn(move || {
            Loaded::new(overrides, setup, Some(scene), size, &backend)
        }));
        loader
    }

    pub fn load(&mut self, overrides: Overrides, size: Size) {
        self.wanted = overrides;
        self.size = size;
        self.began = None;
    }

    pub fn is_busy(&self) -> bool {
        self.job.is_some()
    }

    /// The outcome of a load that has ended, unless another has been asked for since.
    pub fn poll(&mut self) -> Option<Result<Loaded>> {
        let (ended, now) = (self.job.take_if(|job| job.is_finished()), stamp(&self.wanted));
        // Editors take a file away for a moment as they save it.
        let is_current = self.began.is_some_and(|began| began == now || now.is_none());
        if !is_current && self.job.is_none() {
            let (overrides, size, backend) = (self.wanted.clone(), self.size, self.backend.clone());
            self.began = Some(now);
            self.job = Some(std::thread::spawn(move || {
                let setup = Setup::new(&overrides, &backend)?;
                Loaded::new(overrides, setup, None, size, &backend)
            }));
        }
        Some(
            ended
                .filter(|_| is_current)?
                .join()
                .unwrap_or(Err(anyhow!("loading the scene failed"))),
        )
    }
}
