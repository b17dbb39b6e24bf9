//! Builds scenes on a thread of their own while the old one goes on, and notices when a scene's file is saved.

use std::thread::JoinHandle;
use std::time::SystemTime;

use anyhow::{Result, anyhow};

use crate::haptics::Holder;
use crate::run::{Holding, Overrides, Prepared, Run, RunOptions, Setup};
use crate::sim::Backend;

pub struct Loaded {
    pub overrides: Overrides,
    pub name: String,
    pub run: Run,
}

impl Loaded {
    /// No hand takes hold yet, as the last scene may still have the device.
    fn new(overrides: Overrides, scene: Prepared, backend: &Backend) -> Result<Self> {
        let holding = Holding { holder: Holder::Mouse, ..Holding::default() };
        let name = scene.name.clone();
        Ok(Self {
            overrides,
            name,
            run: Run::start(scene, backend, RunOptions { holding, ..RunOptions::default() })?,
        })
    }
}

pub struct Loader {
    backend: Backend,
    /// The last that was asked for, whether or not it loaded.
    wanted: Overrides,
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
    pub fn new(backend: Backend, overrides: Overrides, scene: Prepared) -> Self {
        let mut loader = Self {
            backend: backend.clone(),
            began: Some(stamp(&overrides)),
            wanted: overrides.clone(),
            job: None,
        };
        loader.job = Some(std::thread::spawn(move || Loaded::new(overrides, scene, &backend)));
        loader
    }

    pub fn load(&mut self, overrides: Overrides) {
        (self.wanted, self.began) = (overrides, None);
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
            let (overrides, backend) = (self.wanted.clone(), self.backend.clone());
            self.began = Some(now);
            self.job = Some(std::thread::spawn(move || {
                let scene = Setup::new(&overrides, &backend)?.build(&backend)?;
                Loaded::new(overrides, scene, &backend)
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
