//! From options to a back end, a folder and a hand.

use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, bail};

use super::options::{BackendChoice, DeviceChoice, HandOptions, OutOptions};
use crate::haptics::{HandPath, Holder, Vendor};
use crate::io::{Folder, Recording};
use crate::model::Model;
use crate::render::Direction;
use crate::run::Holding;
use crate::scene::BadInput;
use crate::sim::Backend;
use crate::stderr::say;

pub fn backend(choice: BackendChoice) -> Result<Backend> {
    let (backend, reason) = match choice {
        BackendChoice::Cpu => (Backend::Cpu, String::new()),
        BackendChoice::Cuda => {
            (Backend::cuda().context("--backend cuda cannot be used")?, String::new())
        }
        BackendChoice::Auto => match Backend::cuda() {
            Ok(backend) => (backend, ", because a CUDA device is present".into()),
            Err(error) => (Backend::Cpu, format!(", because {error:#}")),
        },
    };
    say!("back end: {} ({}){reason}", backend.name(), backend.device_name());
    Ok(backend)
}

/// `files` are those that will be written.
pub fn folder(options: &OutOptions, name: &str, files: &[&str]) -> Result<Folder> {
    match &options.out {
        Some(path) => Folder::claim(path, files, options.force),
        None => Folder::fresh(name),
    }
}

/// Who holds the held body, and where that is recorded.
pub fn holding(options: &HandOptions, force: bool, model: &Model) -> Result<Holding> {
    let vendor = match options.device {
        None | Some(DeviceChoice::Mouse) => None,
        Some(DeviceChoice::Openhaptics) => Some(Vendor::OpenHaptics),
        Some(DeviceChoice::Dhd) => Some(Vendor::Dhd),
    };
    let holder = match (&options.hand, vendor) {
        (Some(path), _) => Holder::File(HandPath::open(path)?),
        // A missing library or device is named before anything else is.
        (None, Some(vendor)) => vendor
            .open()
            .map(|_| Holder::Device(vendor))
            .map_err(|error| BadInput(format!("{error:#}")))?,
        (None, None) => Holder::Nobody,
    };
    if model.held_body().is_none() && (holder != Holder::Nobody || options.record.is_some()) {
        bail!(BadInput("--hand, --device and --record need a body with motion = \"held\"; try --scene stir, or --set body.0.motion=held".into()));
    }
    let [played, recorded] =
        [&options.hand, &options.record].map(|path| path.as_ref()?.canonicalize().ok());
    if played.is_some() && played == recorded {
        bail!(BadInput("--record names the file that --hand replays; choose another name".into()));
    }
    if let Holder::File(path) = &holder {
        let start = path.measured_from(model.origin).pose_at(0.0).position;
        if model.bounds.padded(model.bounds.size().max_element()).distance_squared(start) > 0.0 {
            let start = model.to_scene(start).as_vec3();
            bail!(BadInput(format!(
                "the hand file starts at {start} m, far outside the container; its lengths must be metres, in the scene's coordinates"
            )));
        }
    }
    let recording =
        options.record.as_deref().map(|path| Recording::new(path, force)).transpose()?;
    let right = Direction::of(model)?.camera(1.0).axes()[0];
    Ok(Holding {
        holder,
        recording: recording.map(|recording| Arc::new(Mutex::new(recording))),
        right,
    })
}
