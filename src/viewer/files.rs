//! What the viewer saves under `out/`, and the dialog that it opens files with.

use std::path::PathBuf;
use std::thread::JoinHandle;

use anyhow::Result;
use glam::{UVec2, Vec2};

use super::stage::Stage;
use crate::io::{Folder, Video, png};
use crate::render::Look;

const FRAME_RATE: f64 = 30.0;
const OPENED: [&str; 9] = ["toml", "json", "obj", "stl", "ply", "off", "gltf", "glb", "3mf"];

/// It follows simulated time, so it plays at the true speed however slowly the run went.
struct Recorder {
    video: Video,
    path: PathBuf,
    size: UVec2,
    /// The time of the last frame that it saw, and the video's frames that were then still due.
    time: f64,
    due: f64,
}

#[derive(Default)]
pub struct Files {
    screenshots: Option<Folder>,
    recorder: Option<Recorder>,
    dialog: Option<JoinHandle<Option<PathBuf>>>,
}

fn time_of(stage: &Stage) -> f64 {
    stage.shown.as_ref().map_or(0.0, |report| report.frame.progress.time)
}

impl Files {
    pub fn screenshot(
        &mut self,
        stage: &mut Stage,
        look: &Look,
        size: UVec2,
        samples: u32,
    ) -> Result<Option<PathBuf>> {
        let Some(pixels) = stage.photograph(look, size, samples)? else { return Ok(None) };
        let folder = self.screenshots.take().map_or_else(|| Folder::fresh("screenshots"), Ok)?;
        let folder = self.screenshots.insert(folder);
        let name = format!("{:03}.png", folder.files().len() + 1);
        folder.write(&name, png(&pixels, size)?)?;
        Ok(Some(folder.path.join(name)))
    }

    pub fn is_recording(&self) -> bool {
        self.recorder.is_some()
    }

    /// Returns the video's path when it ends. `size` is that of the picture in the window.
    pub fn toggle_recording(&mut self, stage: &Stage, size: Vec2) -> Result<Option<PathBuf>> {
        if let Some(Recorder { video, path, .. }) = self.recorder.take() {
            return video.finish().map(|()| Some(path));
        }
        Video::require_ffmpeg()?;
        let (path, size) =
            (Folder::fresh(&stage.name)?.reserve("video.mp4")?, stage.drawn_size(size));
        let video = Video::start(&path, size, FRAME_RATE)?;
        self.recorder = Some(Recorder { video, path, size, time: time_of(stage), due: 1.0 });
        Ok(None)
    }

    /// Adds the frames that have fallen due. An error ends the recording.
    pub fn record(&mut self, stage: &mut Stage, look: &Look) -> Result<()> {
        let Some(mut recorder) = self.recorder.take() else { return Ok(()) };
        let before = std::mem::replace(&mut recorder.time, time_of(stage));
        recorder.due += (recorder.time - before).max(0.0) * FRAME_RATE;
        if recorder.due >= 1.0
            && let Some(pixels) = stage.photograph(look, recorder.size, 1)?
        {
            (0..recorder.due as u32).try_for_each(|_| recorder.video.add(&pixels))?;
            recorder.due = recorder.due.fract();
        }
        self.recorder = Some(recorder);
        Ok(())
    }

    /// Opens the desktop's dialog, while the run goes on.
    pub fn browse(&mut self) {
        let pick = || {
            let extensions: Vec<String> =
                OPENED.iter().flat_map(|name| [name.to_string(), name.to_uppercase()]).collect();
            let dialog = rfd::FileDialog::new().set_title("Open a scene or a mesh");
            let dialog = dialog.set_directory(std::env::current_dir().unwrap_or_default());
            dialog.add_filter("Scenes and meshes", &extensions).pick_file()
        };
        self.dialog.get_or_insert_with(|| std::thread::spawn(pick));
    }

    /// The file that the dialog has just been closed with.
    pub fn chosen(&mut self) -> Option<PathBuf> {
        self.dialog.take_if(|dialog| dialog.is_finished())?.join().ok()?
    }
}
