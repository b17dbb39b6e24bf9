//! Scenes from text, and the things that a machine may lack.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use noyes::io::checkpoint;
use noyes::model::{Model, Plan};
use noyes::render::interop::Graphics;
use noyes::scene::{FlowSolver, Source};
use noyes::sim::{Backend, Sample, Simulation};
use proptest::test_runner::{Config, RngSeed};

pub use crate::harness::require;

pub fn cuda() -> Option<Backend> {
    require("cuda", Backend::cuda())
}

pub fn graphics() -> Option<Arc<Graphics>> {
    static GRAPHICS: LazyLock<Result<Arc<Graphics>, String>> = LazyLock::new(|| {
        Graphics::headless(&Backend::Cpu, None).map_err(|error| format!("{error:#}"))
    });
    require("vulkan", GRAPHICS.clone().map_err(anyhow::Error::msg))
}

pub fn mesh_file(name: &str) -> Option<PathBuf> {
    let path = std::env::var_os("NOYES_MESHES")
        .map(|folder| Path::new(&folder).join(name))
        .filter(|path| path.exists());
    require(
        "meshes",
        path.ok_or(anyhow::anyhow!("NOYES_MESHES does not name a folder with {name}")),
    )
}

macro_rules! on_each_back_end {
    ($module:ident, $test:expr) => {
        mod $module {
            const TEST: fn(&noyes::sim::Backend) = $test;

            #[apply(test_case)]
            fn cpu() {
                TEST(&noyes::sim::Backend::Cpu);
            }

            #[apply(test_case)]
            fn cuda() {
                crate::support::cuda().inspect(TEST);
            }
        }
    };
}
pub(crate) use on_each_back_end;

/// Makes a test for each back end from each function of a back end.
macro_rules! on_both_back_ends {
    ($($name:ident),* $(,)?) => {$(
        crate::support::on_each_back_end!($name, super::$name);
    )*};
}
pub(crate) use on_both_back_ends;

thread_local! {
    /// The solver of the scenes that this thread's test does not choose one for.
    static SOLVER: Cell<Option<FlowSolver>> = const { Cell::new(None) };
}

/// Runs a test with SPH in place of the default solver.
pub fn with_sph(test: impl FnOnce()) {
    SOLVER.set(Some(FlowSolver::Sph));
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(test));
    SOLVER.set(None);
    outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
}

pub fn is_sph() -> bool {
    SOLVER.get().is_some()
}

/// Makes a test for each solver on each back end from each function of a back end.
macro_rules! on_both_solvers {
    ($($name:ident),* $(,)?) => {$(
        mod $name {
            crate::support::on_each_back_end!(projection, super::super::$name);
            crate::support::on_each_back_end!(sph, |backend| {
                crate::support::with_sph(|| super::super::$name(backend))
            });
        }
    )*};
}
pub(crate) use on_both_solvers;

pub fn try_model(source: &Source) -> Result<Model, String> {
    let mut scene = source.scene().map_err(|error| error.0)?;
    scene.simulation.solver = scene.simulation.solver.or(SOLVER.get());
    let model = Plan::new(scene, &source.folder).and_then(|plan| plan.build());
    let with_bolts = |model| noyes::lightning::Storm::of(&model).unwrap().map(|_| model);
    model.and_then(with_bolts).map_err(|error| source.explain(&error).0)
}

pub fn model(text: &str) -> Arc<Model> {
    Arc::new(
        try_model(&Source::from_text("test.toml", text)).unwrap_or_else(|error| panic!("{error}")),
    )
}

pub fn start(text: &str, backend: &Backend) -> Simulation {
    Simulation::new(model(text), backend).unwrap()
}

/// Runs to the scene's end. No particle may leave, and no solute go missing, on the way.
pub fn run(simulation: &mut Simulation) -> Vec<Sample> {
    let (start, end) = (simulation.time(), simulation.model().scene.simulation.duration.0);
    let sample_at = |n: u32| {
        simulation.advance_to(start + (end - start) * f64::from(n) / 50.0).unwrap();
        simulation.sample().unwrap()
    };
    let samples: Vec<Sample> = (0..=50).map(sample_at).collect();
    for sample in &samples {
        assert_eq!(sample.escaped_particles, 0, "at {} s", sample.time);
        for (now, first) in sample.substances.iter().zip(&samples[0].substances) {
            let total = first.starting_solute();
            assert!(
                (now.starting_solute() - total).abs() <= 1e-9 * (total + now.poured),
                "solute drifted at {} s",
                sample.time
            );
        }
    }
    samples
}

/// A run that goes through a checkpoint at each fifth of the way ends as one that does not.
pub fn assert_resumes(scene: &str, backend: &Backend) {
    let (mut straight, mut broken) = (start(scene, backend), start(scene, backend));
    let end = run(&mut straight).pop().unwrap();
    assert!(end.dissolved > 0.0);
    let duration = straight.model().scene.simulation.duration.0;
    for fifth in 1..5 {
        broken.advance_to(duration * f64::from(fifth) / 5.0).unwrap();
        let bytes = checkpoint::encode(&broken, &Default::default()).unwrap();
        let stored = checkpoint::decode(&bytes).unwrap();
        broken = Simulation::restore(Arc::new(stored.model), &stored.state, backend).unwrap();
    }
    broken.advance_to(end.time).unwrap();
    assert_eq!(broken.state_hash().unwrap(), straight.state_hash().unwrap());
}

/// Takes all solute out of the liquid, as if there were plenty of solvent.
pub fn change_solvent(simulation: &mut Simulation) {
    let mut particles = simulation.particles().unwrap();
    if particles.concentrations.is_empty() {
        particles.concentration[..simulation.particle_count()].fill(0.0);
    }
    particles.concentrations.iter_mut().for_each(|each| each.fill(0.0));
    simulation.edit_particles(&particles).unwrap();
}

/// A scene in a box that stands on the origin. Sizes are in mm.
pub fn tank(spacing: f64, duration: f64, [x, y, z]: [f64; 3], depth: f64) -> String {
    let fill = format!(
        "[[fill]]\nshape.box = {{ size = [1, 1, '{depth} mm'] }}\nposition = [0, 0, '{} mm']\n",
        depth / 2.0
    );
    format!(
        "materials.stone.density = 2500\n\
         simulation = {{ spacing = '{spacing} mm', duration = {duration} }}\n\
         [container]\nshape.box = {{ size = ['{x} mm', '{y} mm', '{z} mm'] }}\nposition = [0, 0, '{} mm']\n{}",
        z / 2.0,
        if depth > 0.0 { &fill } else { "" }
    )
}

/// Numbers from 0 to 1, the same every time.
pub fn random_numbers(mut seed: u64) -> impl FnMut() -> f32 {
    move || {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (seed >> 40) as f32 / (1 << 24) as f32
    }
}

pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 8,
        ..Config::default()
    }
}

#[track_caller]
pub fn assert_near(measured: f64, expected: f64, share: f64) {
    assert!(
        (measured - expected).abs() <= share * expected.abs(),
        "{measured} is not within {share} of {expected}"
    );
}

/// A copy with a few bytes changed, removed, repeated or added, or with its end cut off.
pub fn damage(bytes: &[u8], seed: u64) -> Vec<u8> {
    const WORDS: [&str; 14] =
        ["nan", "inf", "-", "1e39", "0", "99999999999", "\"", "[", "]]", "{", ",", "\n", "é", ";"];
    let (mut random, mut bytes) = (fastrand::Rng::with_seed(seed), bytes.to_vec());
    for _ in 0..random.usize(1..4) {
        let start = random.usize(0..=bytes.len());
        let span = start..(start + random.usize(0..6)).min(bytes.len());
        match random.u8(0..12) {
            0 => bytes.truncate(start),
            1 => drop(bytes.splice(span, [random.u8(..)])),
            2 | 3 => drop(bytes.drain(span)),
            4 | 5 => drop(bytes.splice(start..start, bytes[span].to_vec())),
            _ => drop(bytes.splice(
                start..span.end.min(start + 1),
                WORDS[random.usize(..WORDS.len())].bytes(),
            )),
        }
    }
    bytes
}

/// A scene of `tests/cases`, such as `solids/thin-boat`.
pub fn case(name: &str) -> String {
    std::fs::read_to_string(format!("tests/cases/{name}.toml")).unwrap()
}
