//! What `--vtk` writes, as VTK's own reader and ParaView see it.

use std::f64::consts::PI;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use anyhow::Context;
use assert_cmd::assert::OutputAssertExt;
use noyes::io::{Folder, VtkSeries};
use noyes::sim::Backend;
use rustix::process::Signal;
use tempfile::tempdir;

use crate::program::{Running, command, json, noyes, numbers, wait_for};
use crate::support::{assert_near, require, start, tank};

const NAME: &str = "../<é&\"]]>";

#[apply(test_case)]
fn vtk_reads_particles_and_walls_also_from_a_frame_with_no_liquid() {
    let found = Command::new("python3")
        .args(["-c", "import vtkmodules"])
        .output()
        .is_ok_and(|output| output.status.success());
    let Some(()) =
        require("vtk", found.then_some(()).ok_or(anyhow::anyhow!("Python has no vtk package")))
    else {
        return;
    };
    let folder = tempdir().unwrap();
    let read = |scene: &str, out: &str| {
        fs::write(folder.path().join("scene.toml"), scene).unwrap();
        command(folder.path(), &format!("run --scene scene.toml --no-picture --vtk 8 --set simulation.duration=0.25 --out {out}")).success();
        let index = folder.path().join(out).join("vtk/series.pvd");
        json(
            Command::new("python3")
                .args(["-c", include_str!("../read_vtk.py")])
                .arg(index)
                .assert(),
        )
    };
    let number = |value: &serde_json::Value| value.as_f64().unwrap();

    let files = read(
        &include_str!("../fixtures/everything.toml").replace("\"lump\"", &format!("'{NAME}'")),
        "full",
    );
    let last = |name: &str| numbers(&folder.path().join("full/series.csv"), name).pop().unwrap();
    let [particles, container, paddle] = [6, 7, 8].map(|n| &files[n]);
    assert!(
        files.as_array().unwrap().len() == 9
            && particles["names"][0] == NAME
            && particles["cells"] == particles["points"]
    );
    assert_near(particles["timestep"].as_str().unwrap().parse().unwrap(), last("time_s"), 1e-8);
    assert_near(
        number(&particles["ranges"]["concentration"][1]),
        last("max_concentration_kg_m3"),
        1e-6,
    );
    assert!(
        (300.0..3000.0).contains(&number(&particles["ranges"]["pressure"][1]))
            && number(&particles["ranges"]["velocity"][1]) > 0.05
    );
    assert!(particles["ranges"]["body"] == serde_json::json!([-1.0, 0.0]));
    assert_near(number(&container["volume"]), PI * 0.036 * 0.036 * 0.12, 0.02);
    assert_near(number(&paddle["volume"]), 0.05 * 0.003 * 0.012, 0.03);
    // After a quarter of a turn it lies along y.
    assert_near(number(&files[5]["bounds"][3]), 0.025, 0.02);

    let tap = "simulation = { spacing = 0.01, duration = 1 }\ncontainer.shape.sphere.radius = 0.1\n\
        emitter = [{ position = [0, 0, 0], velocity = [0, 0, -0.5], radius = 0.01, start = 0.15 }]";
    let files = read(tap, "empty");
    assert!(
        files[0]["points"] == 0 && files[2]["points"] == 0 && number(&files[4]["points"]) > 0.0
    );
}

#[apply(test_case)]
fn paraview_opens_every_frame_of_a_series() {
    let found = Command::new("pvpython").arg("--version").output();
    let Some(_) = require("paraview", found.context("pvpython is not installed")) else { return };
    let folder = tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    fs::write(at("scene.toml"), include_str!("../fixtures/everything.toml")).unwrap();
    fs::write(at("open.py"), include_str!("../open_in_paraview.py")).unwrap();
    let run =
        "run --scene scene.toml --no-picture --vtk 50 --set simulation.duration=0.06 --out out";
    command(folder.path(), run).success();
    // `PYTHONPATH` may name another VTK than ParaView's own.
    let mut paraview = Command::new("pvpython");
    paraview.env_remove("PYTHONPATH").arg(at("open.py")).arg(at("out/vtk/series.pvd"));
    let frames = json(paraview.assert());

    let [times, liquid] =
        ["time_s", "liquid_particles"].map(|name| numbers(&at("out/series.csv"), name));
    assert_eq!(frames.as_array().unwrap().len(), 4);
    for frame in frames.as_array().unwrap() {
        let row =
            times.iter().position(|time| (time - frame["time"].as_f64().unwrap()).abs() < 1e-8);
        assert_eq!(frame["liquid_particles"].as_f64(), Some(liquid[row.unwrap()]), "{frame}");
        let points = frame["points"].as_array().unwrap();
        assert!(
            points.len() == 3 && points.iter().all(|count| count.as_u64() > Some(0)),
            "{frame}"
        );
    }

    // Whether appended data can be read depends on the expat that ParaView is linked against.
    for file in ["particles-000000.vtp", "still-walls.vtp", "moving-walls-000000.vtp"] {
        assert!(!fs::read_to_string(at("out/vtk").join(file)).unwrap().contains("appended"));
    }
}

/// The frames that a folder's index lists. It must be whole, and their files must be there.
fn listed_frames(folder: &Path) -> usize {
    let index = fs::read_to_string(folder.join(VtkSeries::INDEX)).unwrap();
    assert!(index.starts_with("<?xml") && index.ends_with("</Collection>\n</VTKFile>\n"));
    if let Some((_, last)) = index.rsplit_once("name=\"particles\" file=\"") {
        assert!(folder.join("vtk").join(last.split('"').next().unwrap()).exists());
    }
    index.matches("name=\"particles\"").count()
}

#[apply(test_case)]
fn the_index_is_always_whole_and_costs_no_more_than_the_frames() {
    const FRAMES: usize = 600;
    let folder = tempdir().unwrap();
    let mut simulation = start(&tank(10.0, 1.0, [40.0; 3], 20.0), &Backend::Cpu);
    let model = simulation.model().clone();
    let results = Arc::new(Folder::open(folder.path()).unwrap());
    let size = |name: &str| fs::metadata(folder.path().join(name)).unwrap().len();

    let mut series = VtkSeries::start(results.clone(), model.clone(), Vec::new());
    series.add(0, &mut simulation).unwrap();
    series.flush().unwrap();
    let frame_size = size("vtk/particles-000000.vtp");
    let mut index_sizes = Vec::new();
    for added in 1..FRAMES {
        series.add(added as u64, &mut simulation).unwrap();
        let unlisted = added.saturating_sub(listed_frames(folder.path()));
        index_sizes.push(size(VtkSeries::INDEX));
        assert!(unlisted as u64 * frame_size < 2 * size(VtkSeries::INDEX));
    }
    index_sizes.dedup();
    assert!(index_sizes.iter().sum::<u64>() <= FRAMES as u64 * frame_size);
    series.flush().unwrap();
    assert_eq!(listed_frames(folder.path()), FRAMES);

    // A run that fails lists its last frame too.
    series.add(FRAMES as u64, &mut simulation).unwrap();
    let times = series.times.clone();
    drop(series);
    assert_eq!(listed_frames(folder.path()), FRAMES + 1);

    // One that resumes drops the later frames, even if it adds none.
    VtkSeries::start(results, model, times[..100].into()).flush().unwrap();
    assert_eq!(listed_frames(folder.path()), 100);
}

#[apply(test_case)]
fn a_killed_run_leaves_an_index_that_opens() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("scene.toml"), tank(10.0, 1000.0, [40.0; 3], 20.0)).unwrap();
    for frames in [1, 30, 200] {
        let arguments = format!("run --scene scene.toml --no-picture --vtk 500 --out {frames}");
        let running = Running::start(noyes(folder.path()).args(arguments.split(' ')));
        let out = folder.path().join(frames.to_string());
        wait_for("frames", || {
            (out.join(VtkSeries::INDEX).exists() && listed_frames(&out) >= frames).then_some(())
        });
        running.signal(Signal::KILL);
        running.end();
        assert!(listed_frames(&out) >= frames);
    }
}
