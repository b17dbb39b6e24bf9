//! PNG files, and video through ffmpeg.

use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::thread::JoinHandle;

use anyhow::{Context, Result, bail, ensure};
use glam::UVec2;

use crate::scene::BadInput;

pub fn png(pixels: &[[u8; 4]], size: UVec2) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, size.x, size.y);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_source_srgb(png::SrgbRenderingIntent::Perceptual);
    let rgb: Vec<u8> =
        pixels.iter().flat_map(|&[red, green, blue, _]| [red, green, blue]).collect();
    encoder.write_header()?.write_image_data(&rgb)?;
    Ok(bytes)
}

/// Players need even sides and 4:2:0. ffmpeg's own choice of matrix is an untagged BT.601, which
/// players take for BT.709 in HD video, so the matrix is both chosen and tagged.
const VIDEO_FILTERS: [&str; 4] = [
    "pad=ceil(iw/2)*2:ceil(ih/2)*2",
    "scale=out_color_matrix=bt709:out_range=tv:flags=bicubic+accurate_rnd",
    "format=yuv420p",
    "setparams=colorspace=bt709:color_primaries=bt709:color_trc=bt709:range=tv",
];

/// A GIF has one palette, which is chosen from all of its frames.
const GIF_FILTERS: &str = "split[frames][copy];[copy]palettegen[palette];[frames][palette]paletteuse=dither=bayer:bayer_scale=5:diff_mode=rectangle";

pub struct Video {
    path: PathBuf,
    ffmpeg: Child,
    /// Reads ffmpeg's standard error as it comes, so that a full pipe cannot stall it.
    log_reader: Option<JoinHandle<Vec<u8>>>,
    /// What ffmpeg said, once it has ended.
    log: String,
}

impl Video {
    pub fn require_ffmpeg() -> Result<(), BadInput> {
        let found = Command::new("ffmpeg").arg("-version").output();
        found.map(drop).map_err(|error| {
            BadInput(format!(
                "a video needs ffmpeg, which cannot be run ({error}); install it, or use --frames"
            ))
        })
    }

    /// The file's extension chooses the format. The file is replaced.
    pub fn start(path: &Path, size: UVec2, frames_per_second: f64) -> Result<Self> {
        let is_gif = path.extension().is_some_and(|it| it.eq_ignore_ascii_case("gif"));
        let filters = if is_gif { GIF_FILTERS.into() } else { VIDEO_FILTERS.join(",") };
        let mut ffmpeg = Command::new("ffmpeg")
            // Without `-xerror`, ffmpeg exits with 0 when it cannot write the end of the file.
            .args(["-loglevel", "error", "-xerror", "-y"])
            .args(["-f", "rawvideo", "-pixel_format", "rgba"])
            .args([
                "-video_size",
                &format!("{}x{}", size.x, size.y),
                "-framerate",
                &frames_per_second.to_string(),
                "-i",
                "-",
            ])
            .args(["-vf", &filters])
            // An absolute path cannot be taken for an option or a protocol.
            .arg(std::path::absolute(path)?)
            .stdin(Stdio::piped())
            .stderr(Stdio::piped())
            // Ctrl-C is for Noyes, which then lets ffmpeg finish the file.
            .process_group(0)
            .spawn()
            .context("cannot run ffmpeg")?;
        let mut stderr = ffmpeg.stderr.take().expect("ffmpeg's standard error is piped");
        let log_reader = std::thread::spawn(move || {
            let mut log = Vec::new();
            let _ = stderr.read_to_end(&mut log);
            log
        });
        Ok(Self { path: path.into(), ffmpeg, log_reader: Some(log_reader), log: String::new() })
    }

    pub fn add(&mut self, pixels: &[[u8; 4]]) -> Result<()> {
        let input = self.ffmpeg.stdin.as_mut();
        if input.is_some_and(|input| input.write_all(pixels.as_flattened()).is_ok()) {
            return Ok(());
        }
        self.wait()?;
        bail!("ffmpeg stopped taking frames for {}{}", self.path.display(), self.log)
    }

    pub fn finish(mut self) -> Result<()> {
        self.wait()
    }

    /// Closes ffmpeg's input and waits for it to end. An error has its status and its own words.
    fn wait(&mut self) -> Result<()> {
        let status = self.ffmpeg.wait().context("cannot wait for ffmpeg")?;
        if let Some(Ok(log)) = self.log_reader.take().map(JoinHandle::join) {
            self.log =
                String::from_utf8_lossy(&log).lines().map(|line| format!("\n  {line}")).collect();
        }
        let path = self.path.display();
        ensure!(status.success(), "ffmpeg could not write {path} ({status}){}", self.log);
        Ok(())
    }
}

/// A run that fails still leaves a video that plays.
impl Drop for Video {
    fn drop(&mut self) {
        let _ = self.ffmpeg.wait();
    }
}
