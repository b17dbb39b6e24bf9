//! Whatever goes wrong, the force on the hand goes to zero.

use std::sync::mpsc::{Sender, channel};

use glam::Vec3;
use noyes::haptics::{Device, Feel, Limits, News, Pose, Servo, TICK, Touch, Wrench};

use crate::program::wait_for;

const LIMITS: Limits = Limits {
    force: 3.3,
    continuous_force: 3.3,
    stiffness: 400.0,
    damping: 4.0,
    torque: 0.0,
    torque_stiffness: 0.3,
    reach: Some(0.075),
};

/// It sends on what it is given, and panics once it has felt `breaking_force`.
struct Stylus {
    limits: Limits,
    position: Vec3,
    given: Sender<Wrench>,
    breaking_force: f32,
    is_broken: bool,
}

impl Stylus {
    fn new(given: Sender<Wrench>) -> Self {
        Self {
            limits: LIMITS,
            position: Vec3::ZERO,
            given,
            breaking_force: f32::INFINITY,
            is_broken: false,
        }
    }
}

impl Device for Stylus {
    fn limits(&self) -> Limits {
        self.limits
    }

    fn read(&mut self, _: f64) -> anyhow::Result<Pose> {
        assert!(!self.is_broken, "this panic is the test's");
        Ok(Pose { position: self.position, ..Pose::default() })
    }

    fn write(&mut self, wrench: Wrench) -> anyhow::Result<()> {
        self.is_broken = wrench.force.length() > self.breaking_force;
        let _ = self.given.send(wrench);
        Ok(())
    }
}

fn brick() -> Feel {
    Feel {
        mass: 2.0,
        inertia: 0.004,
        mass_ratio: 1.0,
        weight: Vec3::new(0.0, 0.0, -20.0),
        rod: Vec3::X * 0.1,
        ..Feel::default()
    }
}

fn forces(touch: &mut Touch, ticks: usize, mut at: impl FnMut(usize) -> (Vec3, News)) -> Vec<Vec3> {
    let mut stylus = Stylus::new(channel().0);
    let tick = |n: usize| {
        let news;
        (stylus.position, news) = at(n);
        let wrench = touch.tick(&mut stylus, n as f64 * TICK, news).unwrap().wrench;
        assert!(
            wrench.force.length() <= LIMITS.force * 1.0001 && wrench.torque == Vec3::ZERO,
            "{wrench:?}"
        );
        wrench.force
    };
    (0..ticks).map(tick).collect()
}

fn hold_still(touch: &mut Touch) -> Vec<Vec3> {
    forces(touch, 1200, |_| (Vec3::ZERO, News::Felt(brick())))
}

fn assert_rises_over_a_second_to_half_the_limit(forces: &[Vec3]) {
    for (n, force) in forces.iter().enumerate() {
        assert!(
            (force.z + 1.65 * (n as f32 / 1000.0).min(1.0)).abs() < 1e-3,
            "{force} at tick {n}"
        );
    }
}

#[apply(test_case)]
fn a_fault_brings_the_force_to_zero_and_it_then_rises_as_at_the_start() {
    let nonsense = Feel { liquid: Wrench { force: Vec3::NAN, torque: Vec3::ZERO }, ..brick() };
    for (fault, ticks) in [(News::Felt(nonsense), 0), (News::Stopped, 102), (News::Nothing, 602)] {
        let mut touch = Touch::default();
        assert_rises_over_a_second_to_half_the_limit(&hold_still(&mut touch));
        let after =
            forces(&mut touch, 700, |n| (Vec3::ZERO, if n == 0 { fault } else { News::Nothing }));
        assert!(after[ticks..].iter().all(|&force| force == Vec3::ZERO), "{fault:?}");
        assert_rises_over_a_second_to_half_the_limit(&hold_still(&mut touch));
    }
}

#[apply(test_case)]
fn a_wall_is_no_stiffer_and_no_stronger_than_the_device_allows() {
    let mut touch = Touch::default();
    hold_still(&mut touch);
    let blocked = Feel {
        contact: Wrench { force: Vec3::X, torque: Vec3::ZERO },
        pose: Pose { position: Vec3::X * 0.1, ..Pose::default() },
        ..brick()
    };
    let pushing = forces(&mut touch, 3000, |n| (Vec3::X * -1e-5 * n as f32, News::Felt(blocked)));
    let stiffness = (pushing[400].x - pushing[200].x) / 2e-3;
    assert!((0.5 * LIMITS.stiffness..LIMITS.stiffness).contains(&stiffness), "{stiffness}");
    assert!(pushing[2999].length() > 0.999 * LIMITS.force);
}

#[apply(test_case)]
fn a_lasting_load_falls_to_the_continuous_rating_and_the_peak_returns_after_a_rest() {
    let limits = Limits { continuous_force: 0.88, ..LIMITS };
    // A float that is held under water, and a brick that is pressed against a wall.
    let buoyancy = Wrench { force: Vec3::Z * 200.0, torque: Vec3::ZERO };
    let contact = Wrench { force: Vec3::X, torque: Vec3::ZERO };
    let pose = Pose { position: Vec3::X * 0.1, ..Pose::default() };
    for (load, depth) in
        [(Feel { liquid: buoyancy, ..brick() }, 0.0), (Feel { contact, pose, ..brick() }, 0.05)]
    {
        let mut stylus = Stylus { limits, ..Stylus::new(channel().0) };
        let mut touch = Touch::default();
        let mut hold = |feel: Feel, depth: f32, ticks: usize| -> Vec<f32> {
            let tick = |_| {
                stylus.position = stylus.position.move_towards(Vec3::X * -depth, 2e-4);
                touch.tick(&mut stylus, 0.0, News::Felt(feel)).unwrap().wrench.force.length()
            };
            (0..ticks).map(tick).collect()
        };
        for _ in 0..2 {
            let resting = hold(brick(), 0.0, 70_000);
            assert!((resting.last().unwrap() - 0.75 * 0.88).abs() < 1e-3);
            let loaded = hold(load, depth, 10_000);
            assert!(loaded[400..1000].iter().all(|force| (force - limits.force).abs() < 1e-3));
            assert!(loaded[3500..].iter().all(|force| (force - 0.88).abs() < 1e-3));
            assert!(loaded[1000..].array_windows().all(|[a, b]| (a - b).abs() < 0.01));
        }
    }
}

#[apply(test_case)]
fn the_force_is_smooth_however_seldom_the_simulation_reports() {
    for ticks_apart in [1, 33, 400, 2000] {
        let jumpy = |n: usize| Feel {
            liquid: Wrench {
                force: Vec3::Y * (n / ticks_apart % 2) as f32 * 10.0,
                torque: Vec3::ZERO,
            },
            ..brick()
        };
        let felt = forces(&mut Touch::default(), 6000, |n| {
            (Vec3::ZERO, if n % ticks_apart == 0 { News::Felt(jumpy(n)) } else { News::Nothing })
        });
        let steepest = felt.array_windows().map(|[a, b]| a.distance(*b)).fold(0.0, f32::max);
        assert!(
            steepest < 0.03 && felt.iter().any(|force| force.y > 0.2),
            "{steepest} N a tick, {ticks_apart} apart"
        );
    }
}

#[apply(test_case)]
fn the_thread_leaves_no_force_when_it_panics_or_is_dropped() {
    for breaking_force in [0.1, f32::INFINITY] {
        let (given, seen) = channel();
        let mut servo = Servo::start(Box::new(Stylus { breaking_force, ..Stylus::new(given) }));
        let mut given = Vec::new();
        wait_for("some force", || {
            servo.tell(News::Felt(brick()));
            given.extend(seen.try_iter());
            given.iter().any(|wrench: &Wrench| wrench.force.length() > 0.1).then_some(())
        });
        if breaking_force.is_finite() {
            assert!(
                wait_for("the panic", || servo.collect().err()).to_string().contains("panicked")
            );
        }
        drop(servo);
        assert_eq!(given.into_iter().chain(seen).last(), Some(Wrench::ZERO));
    }
}
