//! A run that is stopped, however rudely, goes on as if it had not been.

use std::fs;
use std::sync::Arc;

use assert_cmd::assert::OutputAssertExt;
use noyes::io::checkpoint;
use noyes::sim::{Backend, Simulation};
use proptest::prelude::*;
use rustix::process::Signal;
use tempfile::{TempDir, tempdir};

use crate::program::{
    Running, assert_same_results, command, notes, noyes, noyes_under, numbers, results, wait_for,
};
use crate::support::{
    assert_near, damage, graphics, on_both_back_ends, on_both_solvers, seeded, start, tank,
};

on_both_back_ends!(
    a_killed_or_interrupted_run_resumes_to_the_same_files,
    a_survey_that_is_under_way_outlasts_a_checkpoint
);
on_both_solvers!(a_restored_state_goes_on_bit_for_bit_from_any_step);

/// It has a little of everything that a checkpoint must hold.
const SCENE: &str = include_str!("../fixtures/everything.toml");
const HAND: &str = "time_s,x_m,y_m,z_m\n0,0,0,0.045\n0.5,0.01,0,0.03\n1,-0.01,0.005,0.04";
/// `SCENE` at 0.05 s, with `HAND`. Every later release must open it.
const FORMAT_1: &[u8] = include_bytes!("../fixtures/format-1.noyes");

fn workplace() -> TempDir {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("scene.toml"), SCENE).unwrap();
    fs::write(folder.path().join("hand.csv"), HAND).unwrap();
    folder
}

fn a_restored_state_goes_on_bit_for_bit_from_any_step(backend: &Backend) {
    let (mut unbroken, folder) = (start(SCENE, backend), tempdir().unwrap());
    let mut broken = start(SCENE, backend);
    let storm = noyes::lightning::Storm::of(broken.model()).unwrap().unwrap();
    let progress = checkpoint::Progress { storm, ..Default::default() };
    for steps in (1..40).map(|n| 3 * n) {
        fs::write(folder.path().join("c"), checkpoint::encode(&broken, &progress).unwrap())
            .unwrap();
        let checkpoint::Checkpoint { model, state, .. } =
            checkpoint::read(&folder.path().join("c")).unwrap();
        broken = Simulation::restore(Arc::new(model), &state, backend).unwrap();
        [&mut broken, &mut unbroken]
            .into_iter()
            .for_each(|simulation| simulation.step(steps).unwrap());
        assert_eq!(
            broken.state_hash().unwrap(),
            unbroken.state_hash().unwrap(),
            "after {} steps",
            broken.steps()
        );
    }
}

fn a_survey_that_is_under_way_outlasts_a_checkpoint(backend: &Backend) {
    let ball = "[dissolution]\nspeedup = 1500\n\
        [[body]]\nmaterial = 'salt'\nshape.sphere.radius = 0.012\nspacing = '0.5 mm'\nposition = [0, 0, 0.025]";
    let scene = tank(5.0, 1.0, [45.0, 45.0, 60.0], 45.0) + ball;
    let (mut unbroken, mut broken, mut under_way) =
        (start(&scene, backend), start(&scene, backend), 0);
    for _ in 0..12 {
        [&mut broken, &mut unbroken].into_iter().for_each(|simulation| simulation.step(4).unwrap());
        let state = broken.state().unwrap();
        under_way += u32::from(state.columns.get::<f64>("bodies.marked_volume").unwrap()[0] != 0.0);
        broken.set_state(&state).unwrap();
    }
    assert!((2..12).contains(&under_way), "{under_way}");
    assert_eq!(broken.state_hash().unwrap(), unbroken.state_hash().unwrap());
}

fn a_killed_or_interrupted_run_resumes_to_the_same_files(backend: &Backend) {
    let folder = workplace();
    let (at, backend) = (|name: &str| folder.path().join(name), backend.name());
    let run = format!(
        "run --scene scene.toml --hand hand.csv --no-picture --vtk 10 --backend {backend} --out"
    );
    command(folder.path(), &format!("{run} unbroken")).success();
    for (name, signal, more) in [
        ("killed", Signal::KILL, " --checkpoint-every 70ms"),
        ("interrupted", Signal::INT, ""),
        ("ended", Signal::TERM, ""),
        ("hung-up", Signal::HUP, ""),
    ] {
        let running =
            Running::start(noyes(folder.path()).args(format!("{run} {name}{more}").split(' ')));
        wait_for("some rows", || {
            fs::read_to_string(at(name).join("series.csv"))
                .ok()
                .filter(|table| table.lines().count() > 15)
        });
        // `timeout` signals twice.
        (0..2).for_each(|_| running.signal(signal));
        let (status, said) = running.end();
        assert!(signal == Signal::KILL || status == Some(1) && said.contains("--resume"), "{said}");
        assert!(!at(name).join("summary.json").exists());
        command(
            folder.path(),
            &format!("run --resume {name}/checkpoint.noyes --backend {backend}"),
        )
        .success();
        assert_same_results(&at("unbroken"), &at(name));
    }
}

#[apply(test_case)]
fn a_finished_run_can_be_extended() {
    let folder = workplace();
    let run = |more: &str| {
        command(folder.path(), &format!("run --no-picture --backend cpu {more}")).success()
    };
    run("--scene scene.toml --set emitter=[] --set simulation.duration=0.2 --out long");
    run(
        "--scene scene.toml --set emitter=[] --set simulation.duration=0.105 --out short --checkpoint-every 1",
    );
    run("--resume short/checkpoint.noyes --set simulation.duration=200ms");
    assert_same_results(&folder.path().join("long"), &folder.path().join("short"));

    // An emitter then needs more room than the first run had. The two runs then rebuild at different
    // times, so it stops early enough for both to have poured its last layer.
    let pouring = "--scene scene.toml --set emitter.0.stop=0.56";
    run(&format!("{pouring} --set simulation.duration=0.6 --out poured"));
    run(&format!("{pouring} --set simulation.duration=0.1 --out grown --checkpoint-every 1"));
    run("--resume grown/checkpoint.noyes --set simulation.duration=0.6");
    let [poured, grown] = ["poured", "grown"]
        .map(|name| numbers(&folder.path().join(name).join("series.csv"), "poured_kg"));
    assert!(
        poured.len() == grown.len() && poured[60] > 4.0 * poured[10] && poured[60] == grown[60]
    );
}

#[apply(test_case)]
fn a_recording_never_replaces_what_the_run_reads() {
    let folder = workplace();
    let run = |more: &str| {
        command(
            folder.path(),
            &format!(
                "run --scene scene.toml --no-picture --set simulation.duration=0.01 --force {more}"
            ),
        )
    };
    run("--hand hand.csv --record me.csv").success();
    assert!(notes(run("--hand me.csv --record ./me.csv").code(2)).contains("replays"));
    assert!(notes(run("--record scene.toml").code(2)).contains("not a recording"));
    run("--record me.csv").success();
}

#[apply(test_case)]
fn a_full_disk_leaves_whole_rows_and_a_checkpoint() {
    let folder = workplace();
    let run = "run --scene scene.toml --no-picture --backend cpu --set simulation.sample_interval=0.2ms --set simulation.duration=0.6 --out";
    command(folder.path(), &format!("{run} unbroken")).success();
    let said = notes(
        noyes_under("-f 700", folder.path())
            .args(format!("{run} full --checkpoint-every 0.05").split(' '))
            .assert()
            .code(1),
    );
    assert!(said.contains("cannot write") && said.contains("--resume"), "{said}");
    assert!(
        numbers(&folder.path().join("full/bodies.csv"), "transfer_coefficient_m_s").len() > 100
    );
    assert!(fs::read(folder.path().join("full/bodies.csv")).unwrap().ends_with(b"\n"));
    command(folder.path(), "run --resume full/checkpoint.noyes --backend cpu").success();
    assert_same_results(&folder.path().join("unbroken"), &folder.path().join("full"));
}

#[apply(test_case)]
fn a_checkpoint_of_the_first_format_opens_on_its_own_and_goes_on() {
    let folder = workplace();
    fs::create_dir(folder.path().join("old")).unwrap();
    fs::write(folder.path().join("old/checkpoint.noyes"), FORMAT_1).unwrap();
    command(folder.path(), "run --resume old/checkpoint.noyes --set simulation.duration=0.11")
        .success();
    command(folder.path(), "run --scene scene.toml --solver sph --hand hand.csv --no-picture --set simulation.duration=0.11 --out new").success();
    // Solute comes in steps, so three rows are summed.
    let [old, new] = ["old", "new"].map(|out| {
        numbers(&folder.path().join(out).join("series.csv"), "dissolved_kg")
            .iter()
            .rev()
            .take(3)
            .sum()
    });
    // The stored body is a lump of 18 particles, whose surface is not the fresh run's.
    assert_near(old, new, 0.1);
    for (table, name) in [("series.csv", "liquid_z_m"), ("hand.csv", "z_m"), ("bodies.csv", "z_m")]
    {
        let [old, new] = ["old", "new"]
            .map(|out| numbers(&folder.path().join(out).join(table), name).pop().unwrap());
        assert_near(old, new, 0.05);
    }
}

#[apply(test_case)]
fn what_cannot_be_resumed_is_refused_by_name_and_left_alone() {
    let folder = workplace();
    let newer = [&FORMAT_1[..17], &[9], &FORMAT_1[18..]].concat();
    for (bytes, more, cause) in [
        (SCENE.as_bytes(), "", "not a Noyes checkpoint"),
        (&FORMAT_1[..5000], "", "damaged"),
        (&newer, "", "newer Noyes"),
        (FORMAT_1, " --set simulation.spacing=1mm", "only simulation.duration"),
        (FORMAT_1, " --set simulation.duration=0.01", "already at"),
    ] {
        fs::write(folder.path().join("kept.noyes"), bytes).unwrap();
        let said = notes(command(folder.path(), &format!("run --resume kept.noyes{more}")).code(2));
        assert!(
            said.contains(cause) && (said.contains("kept.noyes") || !more.is_empty()),
            "{said}"
        );
    }
    assert!(
        notes(command(folder.path(), "run --resume kept.noyes").code(2))
            .contains("hand.csv has changed")
    );
    assert_eq!(fs::read_to_string(folder.path().join("hand.csv")).unwrap(), HAND);
}

proptest! {
    #![proptest_config(seeded(60))]

    #[apply(test_case)]
    fn any_damage_to_a_checkpoint_is_noticed(seed: u64) {
        let (damaged, file) = (damage(FORMAT_1, seed), tempfile::NamedTempFile::new().unwrap());
        fs::write(&file, &damaged).unwrap();
        prop_assert_eq!(checkpoint::read(file.path()).is_ok(), damaged == FORMAT_1);
    }
}

#[apply(test_case)]
fn finished_results_outlast_a_stale_checkpoint_unless_it_is_forced() {
    let folder = workplace();
    let at = |name: &str| folder.path().join(name);
    let run =
        |more: &str| command(folder.path(), &format!("run --no-picture --backend cpu {more}"));
    run("--scene scene.toml --set simulation.duration=0.05 --checkpoint-every 1 --out o").success();
    fs::copy(at("o/checkpoint.noyes"), at("early.noyes")).unwrap();
    run("--resume o --set simulation.duration=0.2").success();
    let finished = results(&at("o"));
    assert!(
        notes(run("--resume o --set simulation.duration=0.1").code(2)).contains("already at 0.2")
    );

    fs::copy(at("early.noyes"), at("o/checkpoint.noyes")).unwrap();
    for more in ["", " --set simulation.duration=0.1"] {
        let said = notes(run(&format!("--resume o{more}")).code(2));
        assert!(said.contains("finished results") && said.contains("--force"), "{said}");
        assert!(results(&at("o")) == finished);
    }
    run("--resume o --set simulation.duration=0.1 --force").success();
    assert_eq!(numbers(&at("o/series.csv"), "time_s").len(), 11);
}

#[apply(test_case)]
fn a_failing_ffmpeg_leaves_a_checkpoint_that_goes_on_to_the_same_files() {
    let Some(_) = graphics() else { return };
    let folder = workplace();
    let ffmpeg = folder.path().join("ffmpeg");
    fs::write(
        &ffmpeg,
        "#!/bin/sh\n[ \"$1\" = -version ] && exit 0\nhead -c 100000 >/dev/null\nexit 3\n",
    )
    .unwrap();
    fs::set_permissions(&ffmpeg, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let run = "run --scene scene.toml --backend cpu --set simulation.duration=0.2 --no-picture --size 128x128 --frames 50 --out";
    command(folder.path(), &format!("{run} unbroken")).success();
    let path = format!("{}:{}", folder.path().display(), std::env::var("PATH").unwrap());
    let said = notes(
        noyes(folder.path())
            .args(format!("{run} cut --video v.mp4").split(' '))
            .env("PATH", path)
            .assert()
            .code(1),
    );
    assert!(said.contains("ffmpeg") && said.contains("--resume"), "{said}");
    assert!(!folder.path().join("cut/summary.json").exists());
    command(folder.path(), "run --resume cut --backend cpu").success();
    assert_same_results(&folder.path().join("unbroken"), &folder.path().join("cut"));
}

/// The first format's fixture as format 2, after a change to its state.
fn edited(edit: impl FnOnce(&mut noyes::sim::State)) -> Vec<u8> {
    let (mut checkpoint, mut contents) = (checkpoint::decode(FORMAT_1).unwrap(), Vec::new());
    edit(&mut checkpoint.state);
    ciborium::into_writer(&checkpoint, &mut contents).unwrap();
    [checkpoint::header(2, &contents), contents].concat()
}

fn restore(bytes: &[u8]) -> Result<Simulation, noyes::Error> {
    let checkpoint = checkpoint::decode(bytes).unwrap();
    Simulation::restore(checkpoint.model.into(), &checkpoint.state, &Backend::Cpu)
}

#[apply(test_case)]
fn a_checkpoint_opens_with_a_column_too_many_or_too_few() {
    let hash = |bytes: &[u8]| restore(bytes).unwrap().state_hash().unwrap();
    assert_eq!(
        hash(&edited(|state| state.columns.put("particles.no_such_field", &[1.0_f32]))),
        hash(FORMAT_1)
    );
    let mut simulation =
        restore(&edited(|state| drop(state.columns.split_off("bodies.work")))).unwrap();
    simulation.step(10).unwrap();
}

#[apply(test_case)]
fn a_checkpoint_whose_columns_disagree_is_refused_with_the_cause() {
    fn change<T: noyes::columns::Element>(name: &str, value: T) -> Vec<u8> {
        edited(|state| {
            let mut values: Vec<T> = state.columns.get(name).unwrap();
            values[0] = value;
            state.columns.put(name, &values);
        })
    }
    for (bytes, cause) in [
        (change("fields.counts", glam::UVec3::MAX), "malformed"),
        (change("particles.solute", -5_i64), "less solute"),
        (change("particles.position", glam::Vec3::NAN), "outside the container"),
        (change("bodies.origin", 7_u32), "not those of its scene"),
        (change("clock.time_step", 0.0_f32), "clock"),
        (edited(|state| state.columns.put("particles.velocity", &[glam::Vec3::ZERO])), "rows"),
        (edited(|state| state.columns.put("bodies.mass", &[1.0_f64])), "wrong type"),
    ] {
        let error = restore(&bytes).err().expect(cause).to_string();
        assert!(error.contains(cause), "{cause}: {error}");
    }
}

/// The figures are the last rows that the first release wrote before this checkpoint.
#[apply(test_case)]
fn a_checkpoint_of_the_first_format_keeps_its_pieces_its_mesh_wall_and_what_was_drained() {
    let mut simulation = restore(include_bytes!("../fixtures/format-1-pieces.noyes")).unwrap();
    let sample = simulation.sample().unwrap();
    assert_near(sample.time, 0.350060181, 1e-8);
    assert_near(sample.dissolved, 0.0501347821, 1e-6);
    assert_near(sample.drained, 0.00235610332, 1e-6);
    let bodies = [
        ("bell", 0.0221522396, [-0.0335115752, 1.16694786e-5, 0.040075421]),
        ("cork", 0.00163840037, [0.00268416676, -0.0127740919, 0.0612026646]),
        ("bell/2", 0.00646279505, [0.0363615855, 4.9268313e-5, 0.031508256]),
    ];
    assert_eq!(sample.bodies.len(), bodies.len());
    for (body, (name, mass, centre)) in sample.bodies.iter().zip(bodies) {
        // That release's centres took in the solvent of partly spent particles, 8 mm apart.
        assert!(body.name == name && body.centre.distance(centre.into()) < 0.008 / 4.0, "{body:?}");
        assert_near(body.mass, mass, 1e-6);
    }
    simulation.advance_to(0.6).unwrap();
    let later = simulation.sample().unwrap();
    assert_near(later.starting_solute(), sample.starting_solute(), 1e-9);
    // What that release reaches when it goes on from here.
    assert_near(later.dissolved, 0.0609519527, 0.1);
}
