//! The pictures that `run` takes: the last frame, and any frames and video on the way.

use std::path::Path;

use anyhow::{Result, bail};

use super::cadence::Cadence;
use crate::capture::Studio;
use crate::cli::options::{Outputs, RunOptions};
use crate::interop::Graphics;
use crate::model::Model;
use crate::output::{Folder, Video, png};
use crate::scene::BadInput;
use crate::sim::{Backend, Simulation, Storm};
use crate::stderr::say;

/// Of a video, unless `--frames` gives another.
const VIDEO_FRAME_RATE: f64 = 30.0;

pub struct Filming {
    studio: Studio,
    /// When frames are due, if any are.
    pub cadence: Option<Cadence>,
    keep_frames: bool,
    keep_last: bool,
    video: Option<Video>,
}

impl Filming {
    /// Refuses what cannot be done before any work is spent on the run.
    pub fn check(options: &RunOptions) -> Result<()> {
        let Some(path) = &options.video else { return Ok(()) };
        Video::require_ffmpeg()?;
        if path.exists() && !options.out.force {
            bail!(BadInput(format!("{} exists; add --force to replace it", path.display())));
        }
        if path.extension().is_none() {
            bail!(BadInput(format!(
                "--video {}: the name needs an extension such as .mp4",
                path.display()
            )));
        }
        Ok(())
    }

    /// `None` where no picture is wanted, or where only the last one is and there is no way to draw it.
    pub fn start(
        options: &Outputs,
        video: Option<&Path>,
        adapter: Option<&str>,
        backend: &Backend,
        model: &Model,
        done: Option<f64>,
    ) -> Result<Option<Self>> {
        let rate = options.frames.or(video.map(|_| VIDEO_FRAME_RATE));
        if options.no_picture && rate.is_none() {
            return Ok(None);
        }
        let size = options.picture.size();
        let opened = Graphics::headless(backend, adapter)
            .and_then(|graphics| Ok((Studio::new(&graphics, model, size)?, graphics)));
        let (mut studio, graphics) = match opened {
            Err(error) if rate.is_none() && !error.is::<BadInput>() => {
                say!("note: there will be no final.png, because {error:#}");
                return Ok(None);
            }
            opened => opened?,
        };
        say!("picture: {}", graphics.describe());
        studio.look = options.picture.look(studio.look.camera);
        let start_video = |path: &Path| {
            std::fs::create_dir_all(path.parent().unwrap_or(path))?;
            Video::start(path, size, rate.unwrap_or(VIDEO_FRAME_RATE))
        };
        Ok(Some(Self {
            studio,
            cadence: rate.map(|rate| Cadence::every(1.0 / rate, done)),
            keep_frames: options.frames.is_some(),
            keep_last: !options.no_picture,
            video: video.map(start_video).transpose()?,
        }))
    }

    fn photograph(&mut self, simulation: &mut Simulation, storm: &Storm) -> Result<Vec<[u8; 4]>> {
        self.studio.frame.flashes = storm.flashes(simulation.time());
        self.studio.photograph(simulation)
    }

    /// Takes the frames that have fallen due.
    pub fn film(
        &mut self,
        simulation: &mut Simulation,
        storm: &Storm,
        folder: &Folder,
    ) -> Result<()> {
        for number in self.cadence.as_mut().map_or(0..0, |cadence| cadence.due(simulation.time())) {
            let pixels = self.photograph(simulation, storm)?;
            if self.keep_frames {
                folder.write(
                    &format!("frames/{number:06}.png"),
                    png(&pixels, self.studio.renderer.size())?,
                )?;
            }
            if let Some(video) = &mut self.video {
                video.add(&pixels)?;
            }
        }
        Ok(())
    }

    pub fn finish(
        mut self,
        simulation: &mut Simulation,
        storm: &Storm,
        folder: &Folder,
    ) -> Result<()> {
        if self.keep_last {
            folder.write(
                "final.png",
                png(&self.photograph(simulation, storm)?, self.studio.renderer.size())?,
            )?;
        }
        self.end_video()
    }

    pub fn end_video(self) -> Result<()> {
        self.video.map_or(Ok(()), Video::finish)
    }
}
