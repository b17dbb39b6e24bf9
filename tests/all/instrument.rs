//! The viewer's engine, with no window: conditions that change as it runs, probes, and what it saves.

use std::f32::consts::TAU;
use std::time::Duration;

use glam::{Vec2, Vec3};
use noyes::render::interop::Graphics;
use noyes::run::{Holding, Overrides, Setup};
use noyes::sim::Backend;
use noyes::viewer::{Loader, Notice, Order, Stage};

use crate::program::wait_for;
use crate::support::{assert_near, is_sph, on_both_solvers, require};

on_both_solvers!(conditions_change_as_it_runs_and_nothing_jumps);

const SCENE: &str = "simulation = { spacing = '6 mm', duration = 1 }
container = { shape.cylinder = { radius = 0.04, height = 0.08 }, position = [0, 0, 0.04] }
fill = [{ shape.box.size = [1, 1, 0.1] }]
body = [{ material = 'potassium-chloride', shape.sphere.radius = 0.01, position = [0, 0, 0.025], motion = 'fixed' }]
obstacle = [{ shape.union = [{ shape.box.size = [0.01, 0.004, 0.06], position = [0.028, 0, 0.04] }], spin = [0, 0, '60 rpm'] }]
emitter = [{ position = [0, 0, 0.06], velocity = [0, 0, -0.1], radius = 0.006 }]
drain = [{ shape.sphere.radius = 0.005, position = [-0.03, 0, 0.07] }]
";

struct Bench(Stage);

impl Bench {
    /// Takes steps of 10 ms, and waits for the frame after them.
    fn step(&mut self, count: u32) {
        let end = self.time() + 0.01 * f64::from(count) - 1e-6;
        (0..count).for_each(|_| self.0.engine.order(Order::Step));
        // An answer comes only when the earlier orders have been obeyed.
        self.pressure();
        self.wait_until(|time| time >= end);
    }

    fn wait_until(&mut self, is_reached: impl Fn(f64) -> bool) {
        wait_for("a frame", || {
            self.0.receive(Duration::from_millis(50), &mut self.0.home(Vec2::ONE)).unwrap();
            (self.0.shown.is_some() && is_reached(self.time())).then_some(())
        });
    }

    fn time(&self) -> f64 {
        self.0.shown.as_ref().map_or(0.0, |report| report.frame.progress.time)
    }

    /// The simulated time, the lab time, the percent dissolved and the stirrer's turns.
    fn now(&self) -> [f64; 4] {
        let frame = &self.0.shown.as_ref().unwrap().frame;
        let turns = (frame.walls[1].rotation * Vec3::X).truncate().to_angle() / TAU;
        [
            frame.progress.time,
            frame.progress.lab_time,
            frame.progress.dissolved_percent.unwrap(),
            turns.into(),
        ]
    }

    fn ask(&self, order: Order) -> Notice {
        self.0.engine.order(order);
        self.0.engine.notices.recv().unwrap()
    }

    fn change(&self, key: &str, value: &str) {
        if let Notice::Refused(error) = self.ask(Order::Change(key.into(), value.into())) {
            panic!("{key}: {error:#}");
        }
    }

    fn pressure(&self) -> f64 {
        let point = self.0.model.to_local([-0.02, -0.01, 0.006].into());
        let Notice::Probed(Some([.., pressure])) = self.ask(Order::Probe(point)) else {
            panic!("it is dry")
        };
        pressure
    }
}

fn conditions_change_as_it_runs_and_nothing_jumps(backend: &Backend) {
    let Some(graphics) = require("vulkan", Graphics::headless(backend, None)) else { return };
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("mine.toml"), SCENE).unwrap();
    let solver = if is_sph() { "sph" } else { "projection" };
    let overrides =
        Overrides::scene(folder.path().join("mine.toml")).with("simulation.solver", solver);
    let setup = Setup::new(&overrides, backend).unwrap();
    let scene = setup.build(backend).unwrap();
    let mut loader = Loader::new(backend.clone(), overrides, setup, scene);
    let loaded = wait_for("the scene", || loader.poll()).unwrap();
    let mut bench = Bench(Stage::new(loaded, &graphics, Holding::default()).unwrap());
    // The changes of each, over ten steps.
    let advance = |bench: &mut Bench| {
        let before = bench.now();
        bench.step(10);
        let [time, rest @ ..] = [0, 1, 2, 3].map(|n| bench.now()[n] - before[n]);
        rest.map(|change| change / time)
    };
    bench.step(5);
    let [lab_rate, slow_dissolving, turning] = advance(&mut bench);
    assert!((lab_rate - 1.0).abs() < 1e-9 && (turning - 1.0).abs() < 0.01, "{lab_rate} {turning}");

    bench.change("dissolution.speedup", "50");
    bench.change("obstacle.0.spin", "[0, 0, '30 rpm']");
    let [lab_rate, dissolving, turning] = advance(&mut bench);
    assert!((lab_rate - 50.0).abs() < 1e-6 && (turning - 0.5).abs() < 0.01, "{lab_rate} {turning}");
    assert!(
        (25.0..100.0).contains(&(dissolving / slow_dissolving)),
        "{dissolving} {slow_dissolving}"
    );

    bench.change("obstacle.0.spin", "[0, 0, 0]");
    bench.change("liquid.temperature", "80 °C");
    let [_, hot_dissolving, turning] = advance(&mut bench);
    assert!(
        hot_dissolving > 2.0 * dissolving && turning.abs() < 1e-4,
        "{hot_dissolving} {turning}"
    );

    bench.change("liquid.temperature", "5 °C");
    bench.change("liquid.viscosity", "0.2");
    let [_, thick_dissolving, _] = advance(&mut bench);
    assert!(thick_dissolving < 0.5 * dissolving, "{thick_dissolving}");
    let pressure = bench.pressure();
    bench.change("simulation.gravity", "[0, 0, -19.62]");
    bench.step(30);
    assert_near(bench.pressure(), 2.0 * pressure, 0.2);

    // A value that cannot be had leaves the run as it was.
    assert!(matches!(
        bench.ask(Order::Change("liquid.temperature".into(), "150 °C".into())),
        Notice::Refused(_)
    ));
    // A reset keeps the conditions, and the last curve.
    let end = bench.time();
    bench.0.engine.order(Order::Reset);
    bench.wait_until(|time| time == 0.0);
    assert!(bench.now().iter().all(|value| value.abs() < 1e-4), "{:?}", bench.now());
    assert_eq!(bench.0.earlier_points.last().unwrap().time, end);
    assert!((advance(&mut bench)[0] - 50.0).abs() < 1e-6);
}
