//! A run says when its speed-up is too high or its particles too few, and what would do.

use std::path::Path;

use serde_json::Value;

use crate::program::{command, json, summary};
use crate::support::case;

fn warnings(report: &Value) -> Vec<&str> {
    report["warnings"].as_array().unwrap().iter().map(|line| line.as_str().unwrap()).collect()
}

fn check(folder: &Path, arguments: &str) -> Value {
    json(command(folder, &format!("check --json --backend cpu {arguments}")))
}

/// The `key=value` that a warning ends by naming.
fn remedy<'line>(warnings: &[&'line str], key: &str) -> &'line str {
    let mut words = warnings.iter().flat_map(|line| line.split(' '));
    words.find(|word| word.starts_with(key)).unwrap_or_else(|| panic!("no {key} in {warnings:?}"))
}

#[apply(test_case)]
fn too_high_a_speedup_is_told_before_and_after_with_one_that_would_do() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("fast.toml"), case("dissolution/high-speedup")).unwrap();
    command(folder.path(), "run --scene fast.toml --backend cpu --no-picture --out fast").success();
    for report in [check(folder.path(), "--scene fast.toml"), summary(&folder.path().join("fast"))]
    {
        let said = warnings(&report);
        let [speedup, spacing] =
            ["dissolution.speedup=", "simulation.spacing="].map(|key| remedy(&said, key));
        let mended = format!("--scene fast.toml --set {speedup} --set {spacing}");
        assert_eq!(warnings(&check(folder.path(), &mended)), [""; 0]);
        command(
            folder.path(),
            &format!("run {mended} --backend cpu --no-picture --force --out slow"),
        )
        .success();
        assert_eq!(warnings(&summary(&folder.path().join("slow"))), [""; 0]);
    }
}

#[apply(test_case)]
fn a_flow_that_cannot_keep_to_lab_time_is_told() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("cell.toml"), case("liquid/flow-through-cell")).unwrap();
    let count = |more: &str| {
        let report = check(
            folder.path(),
            &format!("--scene cell.toml --set simulation.spacing=0.002 {more}"),
        );
        warnings(&report).iter().filter(|line| line.contains("lab time;")).count()
    };
    assert_eq!(count("--set dissolution.speedup=1"), 0);
    assert_eq!(count("--set dissolution.speedup=5"), 1);
    assert_eq!(count("--set dissolution.speedup=5 --set simulation.duration=20"), 0);
    assert_eq!(count("--set dissolution.speedup=5 --set simulation.duration=20 --set drain=[]"), 1);
}

#[apply(test_case)]
fn a_stirrers_start_that_takes_much_of_the_lab_time_is_told() {
    let folder = tempfile::tempdir().unwrap();
    let scene = Path::new("examples/tablet.toml").canonicalize().unwrap();
    let report = |more: &str| check(folder.path(), &format!("--scene {} {more}", scene.display()));
    let hasty = report("--solver projection");
    let speedup = remedy(&warnings(&hasty), "dissolution.speedup=");
    for mended in
        [&format!("--set {speedup} --set simulation.duration=600"), "--set body.0.start=10"]
    {
        assert_eq!(warnings(&report(mended)), [""; 0], "{mended}");
    }
}

#[apply(test_case)]
fn no_built_in_scene_warns_at_its_own_size() {
    let folder = tempfile::tempdir().unwrap();
    for name in noyes::scene::example_scenes().filter(|&name| name != "paper") {
        let scene = Path::new("scenes").join(format!("{name}.toml")).canonicalize().unwrap();
        assert_eq!(
            warnings(&check(folder.path(), &format!("--scene {}", scene.display()))),
            [""; 0],
            "{name}"
        );
    }
}
