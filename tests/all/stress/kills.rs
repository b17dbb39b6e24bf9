//! Kills the program at a random moment of a random scene, and resumes the run.

use std::fs;
use std::path::Path;
use std::time::Duration;

use noyes::io::checkpoint;
use noyes::sim::Backend;
use rustix::process::Signal;

use super::generator::{Variant, generate};
use crate::program::{Running, command, noyes, results, summary, wait_for};

/// Returns whether all of its files then equal those of a run that was left alone.
pub fn resumes_after_a_kill(seed: u64, folder: &Path, backend: &Backend) -> bool {
    let (scene, backend) = (generate(seed, Variant::Plain), backend.name());
    fs::write(folder.join(format!("{seed}.toml")), &scene.text).unwrap();
    let mut random = fastrand::Rng::with_seed(seed);
    let interval = (0.3 + random.f64()) * scene.frame.time();
    let run = format!(
        "run --scene {seed}.toml --no-picture --vtk {} --checkpoint-every {interval} \
         --backend {backend} --out {seed}",
        0.7 / scene.frame.time()
    );
    let [unbroken, killed] =
        ["unbroken", "killed"].map(|name| folder.join(format!("{seed}-{name}")));
    command(folder, &format!("{run}-unbroken")).success();
    let mut longest_wait = summary(&unbroken)["wall_s"].as_f64().unwrap();
    loop {
        let running = Running::start(noyes(folder).args(format!("{run}-killed").split(' ')));
        wait_for("a checkpoint", || killed.join(checkpoint::NAME).exists().then_some(()));
        std::thread::sleep(Duration::from_secs_f64(random.f64() * longest_wait));
        running.signal(Signal::KILL);
        running.end();
        if !killed.join("summary.json").exists() {
            break;
        }
        // It had finished first.
        fs::remove_dir_all(&killed).unwrap();
        longest_wait /= 2.0;
    }
    command(folder, &format!("run --resume {seed}-killed --backend {backend}")).success();
    let has_passed = results(&unbroken) == results(&killed);
    println!("seed {seed}: {}", if has_passed { "the same" } else { "FAILS" });
    has_passed
}
