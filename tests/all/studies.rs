//! Sweeps, and results in a lab's terms.

use std::fs;
use std::path::Path;

use tempfile::TempDir;

use crate::program::*;
use crate::support::{assert_near, tank};

/// It has `s.toml`: 1 g of salt, with a fixed k, in 32 mL.
fn folder_with_scene(duration: f64) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let scene = format!(
        "dissolution = {{ speedup = 8, transfer_coefficient = 1e-3 }}\n{}\
         [[body]]\nmaterial = 'salt'\nshape.sphere.radius = '5 mm'\nmass = '1 g'\n\
         position = [0, 0, '10 mm']\nmotion = 'fixed'\n",
        tank(4.0, duration, [40.0, 40.0, 40.0], 20.0)
    );
    fs::write(folder.path().join("s.toml"), scene).unwrap();
    folder
}

const SWEEP: &str = "sweep --scene s.toml --backend cpu --no-picture --out o";

fn statuses(folder: &Path) -> Vec<String> {
    column(&folder.join("o/sweep.csv"), "status")
}

#[apply(test_case)]
fn a_sweep_runs_each_combination_and_goes_on_past_a_failure() {
    let scratch = folder_with_scene(0.1);
    let folder = scratch.path();
    let line = format!("{SWEEP} --vary material=granite,sugar --vary dissolution.speedup=2,4");
    assert!(notes(command(folder, &line).code(1)).contains("2 of 4 runs failed"));
    let table = folder.join("o/sweep.csv");
    assert_eq!(statuses(folder), ["failed", "failed", "finished", "finished"]);
    assert_eq!(column(&table, "dissolution.speedup"), ["2", "4", "2", "4"]);
    assert!(column(&table, "error")[0].contains("granite"));

    let alone = "run --scene s.toml --backend cpu --no-picture --json --out alone \
                 --material sugar --set dissolution.speedup=4";
    assert_eq!(json(command(folder, alone))["state_hash"], column(&table, "state_hash")[3]);
    let profiles = json(command(folder, "compare alone o --json --out c"));
    assert!(profiles[1]["f2"].as_f64().unwrap() > 90.0);
    assert_eq!(profiles[2]["f2"], 100.0);

    let other = command(folder, &format!("{SWEEP} --vary material=salt,sugar")).code(2);
    assert!(notes(other).contains("another scene or of other values"));
}

#[apply(test_case)]
fn a_sweep_prints_the_warnings_of_its_runs() {
    let scratch = folder_with_scene(0.02);
    let line = format!("{SWEEP} --vary simulation.spacing=8mm");
    let printed = notes(command(scratch.path(), &line).success());
    let warnings = &column(&scratch.path().join("o/sweep.csv"), "warnings")[0];
    assert!(!warnings.is_empty());
    assert!(warnings.split("; ").all(|warning| printed.contains(warning)), "{printed}");
}

#[apply(test_case)]
fn a_sweep_keeps_no_result_of_a_mesh_that_has_changed() {
    let scratch = folder_with_scene(0.02);
    let write_mesh = |height: f64| {
        let faces = "f 1 3 2\nf 1 2 4\nf 2 3 4\nf 3 1 4\n";
        let mesh = format!("v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 {height}\n{faces}");
        fs::write(scratch.path().join("m.obj"), mesh).unwrap();
    };
    let line = format!("{SWEEP} --mesh m.obj --vary material=salt");
    write_mesh(1.0);
    command(scratch.path(), &line).success();
    assert!(notes(command(scratch.path(), &line).success()).contains("1 already finished"));
    write_mesh(0.8);
    assert!(notes(command(scratch.path(), &line).code(2)).contains("another scene"));
}

#[apply(test_case)]
fn a_killed_sweep_repeats_no_finished_run_and_loses_none() {
    let scratch = folder_with_scene(2.0);
    let folder = scratch.path();
    let line = format!("{SWEEP} --vary dissolution.speedup=0.1,0.2,0.3,0.4");
    let file = |run: usize, name: &str| folder.join(format!("o/run-{run:03}/{name}"));
    let written = |run| fs::metadata(file(run, "summary.json")).and_then(|it| it.modified()).ok();

    let running = Running::start(noyes(folder).args(line.split(' ')));
    wait_for("the second run", || file(1, "series.csv").exists().then_some(()));
    drop(running);
    let before: Vec<_> = (0..4).map(written).collect();
    assert!(before[0].is_some());

    command(folder, &format!("{line} --only 3")).success();
    assert_eq!((written(1), written(2)), (before[1], before[2]));
    let last = written(3);
    command(folder, &format!("{line} --jobs 2")).success();
    assert_eq!(statuses(folder), ["finished"; 4]);
    assert_eq!((written(0), written(3)), (before[0], last));
    let percents = numbers(&folder.join("o/sweep.csv"), "dissolved_percent");
    assert!(percents.is_sorted() && percents[0] > 0.0, "{percents:?}");
}

#[apply(test_case)]
fn converging_keeps_to_the_same_lab_time() {
    let scratch = folder_with_scene(0.1);
    let rows = json(command(scratch.path(), &format!("{SWEEP} --converge --json")));
    let of = |row: usize, name: &str| rows[row][name].as_f64().unwrap();
    assert_eq!(rows.as_array().unwrap().len(), 5);
    assert_near(of(2, "spacing_m"), 0.64 * 4e-3, 1e-9);
    assert_eq!(of(4, "speedup"), 2.0);
    assert_near(of(4, "simulated_s"), 0.4, 1e-6);
    for row in 1..5 {
        let gap = (of(row, "dissolved_percent") - of(0, "dissolved_percent")).abs();
        assert!(of(row, "change_in_curve_percent") >= gap - 1e-4 && gap > 0.0);
    }
}

#[apply(test_case)]
fn a_summary_gives_its_scene_back() {
    let scratch = folder_with_scene(0.1);
    let folder = scratch.path();
    for scene in ["s.toml", "s.toml --solver sph", "two-layer", "pour", "stirred-tank"] {
        let run = |options: &str| {
            json(command(
                folder,
                &format!("run --backend cpu --no-picture --json --force {options}"),
            ))
        };
        let first =
            run(&format!("--out a --scene {scene} --particles 3k --set simulation.duration=0.02"));
        assert_eq!(first, summary(&folder.join("a")));
        let again = run("--out b --scene a/summary.json");
        assert_eq!(again["state_hash"], first["state_hash"], "{scene}");
    }
}

#[apply(test_case)]
fn check_says_whether_sink_conditions_hold() {
    let scratch = folder_with_scene(0.1);
    let check = |solubility: &str| {
        let line = "check --scene s.toml --backend cpu --json --set materials.salt.solubility";
        json(command(scratch.path(), &format!("{line}={solubility}")))
    };
    let (dilute, crowded) = (check("110"), check("90"));
    assert_near(dilute["liquid_volume_m3"].as_f64().unwrap(), 31.5e-6, 0.02);
    assert_eq!(
        (&dilute["sink_conditions"], &crowded["sink_conditions"]),
        (&true.into(), &false.into())
    );
}

/// A step between the halves of a closed tank fades as its first mode: CoV = (√8/π)·exp(-π²Dt/L²).
#[apply(test_case)]
fn the_mixing_time_of_a_diffusing_step_is_the_exact_one() {
    let folder = tempfile::tempdir().unwrap();
    let scene = format!(
        "materials.dye = {{ density = 998.2, solubility = 10, diffusivity = 2e-4 }}\n{}\
         [[fill]]\nshape.box.size = ['20 mm', 1, '16 mm']\nposition = ['-10 mm', 0, 0]\n\
         [[fill]]\nshape.box.size = ['20 mm', 1, '16 mm']\nposition = ['10 mm', 0, 0]\n\
         concentration = {{ dye = 1 }}\n",
        tank(2.0, 3.0, [40.0, 12.0, 16.0], 0.0)
    );
    fs::write(folder.path().join("s.toml"), scene).unwrap();
    let line = "run --scene s.toml --backend cpu --no-picture --json --out o";
    let time = json(command(folder.path(), line))["mixing_time_s"].as_f64().unwrap();
    let pi = std::f64::consts::PI;
    assert_near(time, 0.04_f64.powi(2) / (pi * pi * 2e-4) * (8_f64.sqrt() / pi / 0.05).ln(), 0.05);
    assert_near(numbers(&folder.path().join("o/series.csv"), "concentration_cov")[0], 1.0, 0.01);
}

#[apply(test_case)]
fn benches_say_where_they_were_measured_and_can_be_compared() {
    let scratch = folder_with_scene(0.3);
    let folder = scratch.path();
    let line = "bench --scene s.toml --backend cpu --particles 300..3k --solver projection,sph --json --out b";
    let rows = json(command(folder, line));
    assert_eq!(rows.as_array().unwrap().len(), 6);
    let table = folder.join("b/bench.csv");
    assert_eq!(column(&table, "solver")[2..4], ["projection", "sph"]);
    assert_eq!(column(&table, "version")[0], env!("CARGO_PKG_VERSION"));
    assert!(
        column(&table, "options")[0].contains("300..3k") && !column(&table, "cpu")[0].is_empty()
    );
    let compared = json(command(folder, "compare b --json --out c"));
    assert_eq!(compared.as_array().unwrap().len(), 2);
}
