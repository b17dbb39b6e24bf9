//! What ffmpeg makes of the frames, and what is said when it fails.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;

use assert_cmd::assert::OutputAssertExt;
use glam::{UVec2, Vec3};
use noyes::io::Video;
use tempfile::tempdir;

use crate::program::{json, notes, noyes};
use crate::support::{graphics, require};

const SIZE: UVec2 = UVec2::splat(64);
const PIXELS: usize = (SIZE.x * SIZE.y) as usize;
const COLOURS: [[u8; 3]; 6] =
    [[255, 0, 0], [0, 255, 0], [0, 0, 255], [255, 140, 20], [0, 0, 0], [255, 255, 255]];

fn ffmpeg() -> Option<()> {
    require("ffmpeg", Video::require_ffmpeg())
}

/// Each frame is of one colour.
fn start_with_colours(path: &Path) -> anyhow::Result<Video> {
    let mut video = Video::start(path, SIZE, 30.0)?;
    for [red, green, blue] in COLOURS {
        video.add(&[[red, green, blue, 255]; PIXELS])?;
    }
    Ok(video)
}

/// The frames' Y, Cb and Cr planes, with no conversion.
fn decode(path: &Path) -> Vec<u8> {
    let mut ffmpeg = Command::new("ffmpeg");
    ffmpeg.arg("-i").arg(path).args("-f rawvideo -pix_fmt yuv420p -".split(' '));
    ffmpeg.assert().success().get_output().stdout.clone()
}

/// Limited-range Y, Cb and Cr, by the equations of ITU-R BT.709.
fn bt709(colour: [u8; 3]) -> [f32; 3] {
    let rgb = Vec3::from(colour.map(f32::from)) / 255.0;
    let luma = rgb.dot(Vec3::new(0.2126, 0.7152, 0.0722));
    let (blue, red) = ((rgb.z - luma) / 1.8556, (rgb.x - luma) / 1.5748);
    [16.0 + 219.0 * luma, 128.0 + 224.0 * blue, 128.0 + 224.0 * red]
}

#[apply(test_case)]
fn video_is_bt709_and_says_so() {
    let Some(()) = ffmpeg() else { return };
    let folder = tempdir().unwrap();
    for name in ["colours.mp4", "colours.mkv", "colours.webm"] {
        let path = folder.path().join(name);
        start_with_colours(&path).unwrap().finish().unwrap();
        let probe = json(
            Command::new("ffprobe").args(["-show_streams", "-of", "json"]).arg(&path).assert(),
        );
        let tags = ["color_space", "color_primaries", "color_transfer", "color_range"]
            .map(|tag| &probe["streams"][0][tag]);
        assert_eq!(tags, ["bt709", "bt709", "bt709", "tv"], "{name}");

        let frames = decode(&path);
        assert_eq!(frames.len(), COLOURS.len() * PIXELS * 3 / 2);
        for (frame, colour) in frames.chunks(PIXELS * 3 / 2).zip(COLOURS) {
            let found = [0, PIXELS, PIXELS * 5 / 4].map(|plane| f32::from(frame[plane]));
            // BT.601 is off by 9 or more for each primary.
            assert!(
                Vec3::from(found).abs_diff_eq(bt709(colour).into(), 2.0),
                "{name}: {colour:?} is {found:?}"
            );
        }
    }
}

#[apply(test_case)]
fn a_video_that_is_dropped_unfinished_has_all_its_frames() {
    let Some(()) = ffmpeg() else { return };
    let folder = tempdir().unwrap();
    let path = folder.path().join("dropped.mp4");
    drop(start_with_colours(&path).unwrap());
    assert_eq!(decode(&path).len(), COLOURS.len() * PIXELS * 3 / 2);
}

#[apply(test_case)]
fn an_error_has_the_file_and_ffmpegs_own_words() {
    let Some(()) = ffmpeg() else { return };
    let folder = tempdir().unwrap();
    let names = |error: anyhow::Error, file: &str, cause: &str| {
        let text = format!("{error:#}");
        assert!(text.contains(file) && text.contains(cause), "{text}");
    };

    let mut video = Video::start(&folder.path().join("a.unknown"), SIZE, 30.0).unwrap();
    let refusal = (0..10_000).find_map(|_| video.add(&[[0; 4]; PIXELS]).err());
    names(refusal.unwrap(), "a.unknown", "output format");
    names(video.add(&[[0; 4]; PIXELS]).unwrap_err(), "a.unknown", "output format");
    names(video.finish().unwrap_err(), "a.unknown", "output format");

    for name in ["full.mp4", "full.ts"] {
        let path = folder.path().join(name);
        symlink("/dev/full", &path).unwrap();
        let written = start_with_colours(&path).and_then(Video::finish);
        names(written.unwrap_err(), name, "No space left");
    }
}

#[apply(test_case)]
fn a_run_whose_ffmpeg_is_killed_names_the_signal() {
    let Some(_) = graphics() else { return };
    let folder = tempdir().unwrap();
    let mock = folder.path().join("ffmpeg");
    fs::write(&mock, "#!/bin/sh\n[ \"$1\" = -version ] || kill -KILL $$\n").unwrap();
    fs::set_permissions(&mock, fs::Permissions::from_mode(0o755)).unwrap();
    let arguments = "run --particles 600 --set simulation.duration=0.05 --size 16x16 --video a.mp4";
    let mut run = noyes(folder.path());
    let said = notes(run.args(arguments.split(' ')).env("PATH", folder.path()).assert().code(1));
    assert!(said.contains("ffmpeg could not write a.mp4") && said.contains("SIGKILL"), "{said}");
}
