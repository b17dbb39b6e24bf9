//! The pictures that a run takes: the last frame, and any frames and video on the way.

use std::path::Path;

use anyhow::Result;
use glam::UVec2;

use super::cadence::Cadence;
use super::options::RunOptions;
use super::photographer::Photographer;
use crate::error::{BadInput, check};
use crate::io::{Folder, Outputs, Video, png};
use crate::lightning::Storm;
use crate::model::Model;
use crate::sim::{Backend, Simulation};

/// The frame rate of a video, unless `Outputs::frames` gives another.
const VIDEO_FRAME_RATE: f64 = 30.0;

pub struct Filming {
    photographer: Photographer,
    size: UVec2,
    /// When frames are due, if any are.
    pub cadence: Option<Cadence>,
    keep_frames: bool,
    keep_last: bool,
    video: Option<Video>,
    /// Why the video has stopped, until that has been reported.
    pub failure: Option<anyhow::Error>,
}

fn check_video(path: &Path, force: bool) -> Result<()> {
    Video::require_ffmpeg()?;
    check!(force || !path.exists(), "{} exists; add --force to replace it", path.display());
    check!(
        path.extension().is_some(),
        "--video {}: the name needs an extension such as .mp4",
        path.display()
    );
    Ok(())
}

impl Filming {
    /// `None` where no picture is wanted, or where only the last one is and there is no way to draw it.
    pub fn start(
        outputs: &Outputs,
        options: &RunOptions,
        backend: &Backend,
        model: &Model,
        done: Option<f64>,
        notes: &mut Vec<String>,
    ) -> Result<Option<Self>> {
        let video = options.video.as_deref();
        video.map_or(Ok(()), |path| check_video(path, options.force))?;
        let rate = outputs.frames.or(video.map(|_| VIDEO_FRAME_RATE));
        if outputs.no_picture && rate.is_none() {
            return Ok(None);
        }
        let (photographer, adapter) =
            match Photographer::new(backend, options.adapter.as_deref(), model, &outputs.picture) {
                Err(error) if rate.is_none() && !error.is::<BadInput>() => {
                    notes.push(format!("note: there will be no final.png, because {error:#}"));
                    return Ok(None);
                }
                opened => opened?,
            };
        notes.push(format!("picture: {adapter}"));
        let size = outputs.picture.size();
        let start_video = |path: &Path| {
            std::fs::create_dir_all(path.parent().unwrap_or(path))?;
            Video::start(path, size, rate.unwrap_or(VIDEO_FRAME_RATE))
        };
        Ok(Some(Self {
            photographer,
            size,
            cadence: rate.map(|rate| Cadence::every(outputs.playback.unwrap_or(1.0) / rate, done)),
            keep_frames: outputs.frames.is_some(),
            keep_last: !outputs.no_picture,
            video: video.map(start_video).transpose()?,
            failure: None,
        }))
    }

    fn photograph(&mut self, simulation: &mut Simulation, storm: &Storm) -> Result<Vec<[u8; 4]>> {
        let flashes = storm.flashes(simulation.time());
        self.photographer.photograph(simulation, flashes)
    }

    /// Takes the frames that have fallen due.
    pub fn film(
        &mut self,
        simulation: &mut Simulation,
        storm: &Storm,
        folder: &Folder,
    ) -> Result<()> {
        for number in self.cadence.as_mut().map_or(0..0, |cadence| cadence.due(simulation.time())) {
            let pixels = match self.photograph(simulation, storm) {
                Ok(pixels) => pixels,
                Err(error) => {
                    self.failure = Some(error);
                    break;
                }
            };
            if self.keep_frames {
                folder.write(&format!("frames/{number:06}.png"), png(&pixels, self.size)?)?;
            }
            if let Some(Err(error)) = self.video.as_mut().map(|video| video.add(&pixels)) {
                self.video = None;
                self.failure = Some(error);
            }
        }
        Ok(())
    }

    pub fn take_last(
        &mut self,
        simulation: &mut Simulation,
        storm: &Storm,
        folder: &Folder,
    ) -> Result<()> {
        if self.keep_last {
            folder.write("final.png", png(&self.photograph(simulation, storm)?, self.size)?)?;
        }
        Ok(())
    }

    pub fn end_video(&mut self) -> Result<()> {
        self.video.take().map_or(Ok(()), Video::finish)
    }
}
