//! The commands, as a user runs them.

use std::fs;

use assert_cmd::assert::OutputAssertExt;
use noyes::{Backend, Overrides, Setup};
use serde_json::Value;
use tempfile::tempdir;

use crate::program::{column, command, json, notes, noyes, summary};
use crate::support::{assert_near, graphics, require};

const SMALL: &str = "--particles 1000 --set simulation.duration=0.2";
const OCTAHEDRON: &str = "v 9 0 0\nv -9 0 0\nv 0 9 0\nv 0 -9 0\nv 0 0 9\nv 0 0 -9\nf 1 3 5\nf 3 2 5\nf 2 4 5\nf 4 1 5\nf 3 1 6\nf 2 3 6\nf 4 2 6\nf 1 4 6\n";

#[apply(test_case)]
fn run_with_no_display_and_no_vulkan_still_writes_its_tables() {
    let folder = tempdir().unwrap();
    let mut command = noyes(folder.path());
    command
        .args(SMALL.split(' '))
        .args(["--set", "body.0.name==1+1", "--backend", "cpu"])
        .env("VK_DRIVER_FILES", "none.json");
    let said = notes(command.assert().success());
    assert!(
        said.contains("no display")
            && said.contains("mesa-vulkan-drivers")
            && said.contains("back end: cpu"),
        "{said}"
    );

    let out = folder.path().join("out/default-001");
    let times: Vec<f64> = column(&out.join("series.csv"), "time_s")
        .iter()
        .map(|time| time.parse().unwrap())
        .collect();
    assert!(
        times.len() == 11
            && times[0] == 0.0
            && times
                .iter()
                .enumerate()
                .all(|(n, &time)| (0.0..1e-3).contains(&(time - 0.02 * n as f64)))
    );
    let summary = summary(&out);
    let real: f64 = column(&out.join("series.csv"), "dissolution_time_s")[10].parse().unwrap();
    assert_near(real, times[10] * summary["speedup"].as_f64().unwrap(), 1e-8);
    assert_eq!(column(&out.join("bodies.csv"), "body")[0], "'=1+1");
    assert!(summary["solute_drift"].as_f64().unwrap() < 1e-9 && summary["escaped_particles"] == 0);
    assert!(
        summary["scene"]["simulation"]["spacing"].is_f64()
            && out.join("dissolution.svg").exists()
            && !out.join("final.png").exists()
    );
}

#[apply(test_case)]
fn neither_pictures_nor_threads_change_a_run() {
    let Some(_) = graphics() else { return };
    let folder = tempdir().unwrap();
    let run = |threads: &str, more: &str| {
        let arguments = format!("run {SMALL} --backend cpu --out {threads} {more}");
        noyes(folder.path())
            .args(arguments.split(' '))
            .env("RAYON_NUM_THREADS", threads)
            .assert()
            .success();
        summary(&folder.path().join(threads))["state_hash"].clone()
    };
    assert_eq!(
        run("1", "--no-picture"),
        run("3", "--frames 13 --size 48x33 --vtk 17 --checkpoint-every 33ms")
    );
    assert_eq!(fs::read_dir(folder.path().join("3/frames")).unwrap().count(), 3);
    let picture = png::Decoder::new(std::io::Cursor::new(
        fs::read(folder.path().join("3/final.png")).unwrap(),
    ))
    .read_info()
    .unwrap();
    assert_eq!(picture.info().size(), (48, 33));
}

#[apply(test_case)]
fn video_goes_through_ffmpeg_or_is_refused_before_the_run() {
    let folder = tempdir().unwrap();
    let arguments = format!("run {SMALL} --size 49x33 --video=-odd.mp4");
    let said =
        notes(noyes(folder.path()).args(arguments.split(' ')).env("PATH", "").assert().code(2));
    assert!(said.contains("needs ffmpeg") && !folder.path().join("out").exists(), "{said}");

    let probe = || std::process::Command::new("ffprobe");
    let (Some(_), Some(_)) = (
        graphics(),
        require("ffmpeg", probe().output().map_err(|_| anyhow::anyhow!("ffmpeg is not installed"))),
    ) else {
        return;
    };
    command(folder.path(), &arguments).success();
    let frames = probe()
        .args("-v error -show_entries stream=nb_frames -of csv=p=0".split(' '))
        .arg(folder.path().join("-odd.mp4"))
        .output()
        .unwrap();
    assert_eq!(frames.stdout, b"7\n");
    assert!(notes(command(folder.path(), &arguments).code(2)).contains("--force"));
}

#[apply(test_case)]
fn results_are_replaced_only_when_asked_and_only_if_they_are_ours() {
    let folder = tempdir().unwrap();
    let run = |more: &str| {
        command(
            folder.path(),
            &format!("run --particles 600 --set simulation.duration=0 --no-picture --out {more}"),
        )
    };
    run("ours --vtk 1").success();
    fs::write(folder.path().join("ours/notes.txt"), "mine").unwrap();
    assert!(notes(run("ours").code(2)).contains("--force"));
    run("ours --force").success();
    assert!(
        folder.path().join("ours/notes.txt").exists() && !folder.path().join("ours/vtk").exists()
    );

    fs::write(folder.path().join("series.csv"), "mine").unwrap();
    assert!(notes(run(". --force").code(2)).contains("not written by Noyes"));
    assert_eq!(fs::read_to_string(folder.path().join("series.csv")).unwrap(), "mine");
}

#[apply(test_case)]
fn a_users_mesh_starts_inside_the_container() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("gem.obj"), OCTAHEDRON).unwrap();
    // A slab in a box of 100 × 100 × 50 mm gives way to an octahedron. All lengths are in mm.
    let weighed = "material = 'sugar'\nmass = '7.11225 g'";
    for (side, [x, z], more, expected_width, expected_height) in [
        (30, [0, 25], "material = 'salt'", 30.0, 25.0),
        (30, [0, 2], "material = 'salt'", 30.0, 15.0),
        (60, [0, 12], "material = 'salt'", 40.0, 30.0),
        (30, [40, 25], "material = 'salt'", 20.0, 25.0),
        (30, [0, 4], weighed, 30.0, 4.0 - 2.0 * (4500.0_f64 / 1200.0).cbrt() + 15.0),
    ] {
        let scene = format!(
            "simulation = {{ spacing = '5 mm', duration = 0, gravity = [0, 0, 0] }}\n\
             container = {{ shape.box.size = [0.1, 0.1, 0.05], position = [0, 0, 0.025] }}\n\
             [[body]]\nshape.box.size = ['10 mm', '{side} mm', '4 mm']\n\
             position = ['{x} mm', 0, '{z} mm']\n{more}"
        );
        fs::write(folder.path().join("slab.toml"), scene).unwrap();
        let overrides = Overrides {
            mesh: Some(folder.path().join("gem.obj")),
            ..Overrides::scene(folder.path().join("slab.toml"))
        };
        let model =
            Setup::new(&overrides, &Backend::Cpu).unwrap().build(&Backend::Cpu).unwrap().model;
        assert_near((6.0 * model.bodies[0].volume).cbrt() * 1e3, expected_width, 0.01);
        assert_near(model.scene.body[0].position[2].0 * 1e3, expected_height, 0.01);
    }
}

#[apply(test_case)]
fn check_reports_a_users_mesh_and_material_at_the_size_asked_for() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("gem.OBJ"), OCTAHEDRON).unwrap();
    let report = json(command(
        folder.path(),
        "check --mesh gem.OBJ --material sugar --particles 30k --json",
    ));
    let number = |value: &Value| value.as_f64().unwrap();
    let body = &report["bodies"][0];
    let in_body = number(&body["volume_m3"]) / number(&report["spacing_m"]).powi(3);
    assert_near(number(&report["liquid_particles"]) + in_body, 30_000.0, 0.02);
    assert_eq!(body["name"], "gem");
    assert_near(number(&body["mass_kg"]) / number(&body["volume_m3"]), 1580.5, 1e-6);
    assert_near(number(&body["volume_m3"]), 0.06_f64.powi(3) / 6.0, 0.15);
    assert_near(
        number(&body["area_m2"]),
        3_f64.sqrt() * (6.0 * number(&body["volume_m3"])).powf(2.0 / 3.0),
        0.03,
    );
}

#[apply(test_case)]
fn bad_input_exits_with_two_and_names_itself() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("empty.stl"), "").unwrap();
    let cases = [
        ("run --scene dambreak", "the nearest is `dam-break`"),
        ("run --scene lost.toml", "lost.toml"),
        ("run --mesh empty.stl", "empty.stl"),
        ("run --material suger", "--material suger"),
        ("run --set simulation.spacing=0.001mm", "bytes"),
        ("run --particles many", "30k"),
        ("run --size 99999x1", "8192"),
        ("validate spinup", "the nearest is `spin-up`"),
    ];
    for (arguments, cause) in cases {
        let said = notes(command(folder.path(), arguments).code(2));
        assert!(said.contains(cause), "{arguments}: {said}");
    }
    assert!(!folder.path().join("out").exists());
}

#[apply(test_case)]
fn bench_reports_each_size_that_fits_and_goes_on_past_one_that_does_not() {
    let folder = tempdir().unwrap();
    let rows = json(command(
        folder.path(),
        "bench --scene dam-break --particles 768,900000M,1500 --json --out b",
    ));
    assert_eq!(
        rows.as_array()
            .unwrap()
            .iter()
            .map(|row| row["liquid_particles"].as_u64().unwrap())
            .collect::<Vec<_>>(),
        [768, 1500]
    );
    let stages: f64 =
        rows[0]["stages"].as_object().unwrap().values().map(|time| time.as_f64().unwrap()).sum();
    assert_near(stages, rows[0]["ms_per_step"].as_f64().unwrap(), 1e-9);
    assert!(
        column(&folder.path().join("b/bench.csv"), "pairs_ms").len() == 2
            && folder.path().join("b/bench.svg").exists()
    );
}

#[apply(test_case)]
fn validate_reports_and_plots_a_case() {
    let folder = tempdir().unwrap();
    let rows =
        json(command(folder.path(), "validate diffusion --resolution coarse --json --out v"));
    assert_eq!(rows.as_array().unwrap().len(), 2);
    for (index, solver) in ["projection", "sph"].into_iter().enumerate() {
        assert!(rows[index]["solver"] == solver && rows[index]["verdict"] == "pass");
        assert!(folder.path().join(format!("v/diffusion-{solver}.svg")).exists());
    }
}

#[apply(test_case)]
fn bench_puts_each_stages_time_under_its_own_heading() {
    let folder = tempdir().unwrap();
    let rows = json(command(folder.path(), "bench --scene paper --particles 1k,3k --json --out b"));
    for (index, row) in rows.as_array().unwrap().iter().enumerate() {
        let stages = row["stages"].as_object().unwrap();
        assert!(stages.len() > 4);
        for (stage, time) in stages {
            let cells = column(&folder.path().join("b/bench.csv"), &format!("{stage}_ms"));
            assert_near(cells[index].parse().unwrap(), time.as_f64().unwrap(), 1e-12);
        }
    }
}

#[apply(test_case)]
fn a_run_outlasts_a_closed_or_full_standard_error() {
    let folder = tempdir().unwrap();
    let (reader, closed) = std::io::pipe().unwrap();
    drop(reader);
    let full = fs::File::create("/dev/full").unwrap();
    for (name, stderr) in [("closed", std::process::Stdio::from(closed)), ("full", full.into())] {
        let arguments =
            format!("run --particles 500 --set simulation.duration=0.05 --no-picture --out {name}");
        assert!(
            noyes(folder.path())
                .args(arguments.split(' '))
                .stderr(stderr)
                .status()
                .unwrap()
                .success()
        );
        assert!(folder.path().join(name).join("summary.json").exists());
    }
}

#[apply(test_case)]
fn an_open_mesh_is_mentioned() {
    let folder = tempdir().unwrap();
    let open_tetrahedron = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 2 3 4\n";
    for (faces, is_open) in [("", true), ("f 1 4 3\n", false)] {
        fs::write(folder.path().join("t.obj"), format!("{open_tetrahedron}{faces}")).unwrap();
        assert_eq!(
            notes(command(folder.path(), "check --mesh t.obj").success()).contains("is open"),
            is_open
        );
    }
}
