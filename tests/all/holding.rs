//! A held body follows the hand, and the hand feels what it should.

use std::ops::Range;

use glam::{Quat, Vec3, vec3};
use noyes::haptics::{
    self, Device, Grasp, HandPath, Holder, Limits, News, Pose, TICK, Tick, Touch, Wrench,
};
use noyes::sim::{Backend, Simulation};

use crate::support::{assert_near, on_both_solvers, start, tank};

on_both_solvers!(
    the_hand_feels_weight_less_buoyancy_and_the_torque_of_its_grip,
    drag_opposes_the_hand_and_grows_with_its_speed,
    the_floor_bears_a_body_and_drags_on_it_in_proportion,
    the_lightest_foam_can_be_held_under_water,
    stirring_with_a_solid_dissolves_it_faster,
    a_hand_far_through_a_wall_harms_nothing,
    the_hand_keeps_the_piece_nearest_its_grip_to_the_last_particle,
    a_hand_with_mass_gains_no_energy_at_any_rate_of_updates
);

const VOLUME: f64 = 0.024 * 0.024 * 0.024;

fn cube(material: &str, height: f32, more: &str) -> String {
    format!(
        "[[body]]\nmaterial = '{material}'\nmotion = 'held'\nshape.box.size = [0.024, 0.024, 0.024]\nposition = [0, 0, {height}]\n{more}\n"
    )
}

/// Replays a path until the scene ends.
fn replay(simulation: &mut Simulation, path: impl Fn(f32) -> Vec3) -> Vec<Tick> {
    let duration = simulation.model().scene.simulation.duration.0;
    let row = |n: u32| (n as f32 / 200.0, path(n as f32 / 200.0));
    let rows: String = (0..=(duration * 200.0) as u32)
        .map(row)
        .map(|(t, at)| format!("{t},{},{},{}\n", at.x, at.y, at.z))
        .collect();
    let path = HandPath::parse(&format!("time_s,x_m,y_m,z_m\n{rows}")).unwrap();
    let (mut hands, mut ticks) =
        ([Holder::File(path).take_hold(simulation, Vec3::X).unwrap().unwrap()], Vec::new());
    haptics::advance(simulation, &mut hands, duration, |_, new| new.map(|new| ticks.extend(new)))
        .unwrap();
    assert_eq!(simulation.sample().unwrap().escaped_particles, 0);
    ticks
}

fn mean(ticks: &[Tick], times: Range<f64>, part: fn(&Wrench) -> Vec3) -> glam::DVec3 {
    let values: Vec<Vec3> = ticks
        .iter()
        .filter(|tick| times.contains(&tick.time))
        .map(|tick| part(&tick.wrench))
        .collect();
    values.iter().sum::<Vec3>().as_dvec3() / values.len() as f64
}

fn ease(time: f32, from: f32, to: f32) -> f32 {
    let share = ((time - from) / (to - from)).clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}

fn the_hand_feels_weight_less_buoyancy_and_the_torque_of_its_grip(backend: &Backend) {
    // A stone is lowered from the air. A cork is under water from the start.
    for (density, height, first_liquid) in [(2500.0, 0.085, 0.0), (200.0, 0.03, 998.2)] {
        let body = cube("block", height, "grip = [0.01, 0, 0]")
            + &format!("[materials.block]\ndensity = {density}");
        let mut simulation = start(&(tank(6.0, 3.0, [66.0, 66.0, 110.0], 60.0) + &body), backend);
        let ticks = replay(&mut simulation, |t| {
            vec3(0.01, 0.0, height + (0.03 - height) * ease(t, 1.2, 1.9))
        });
        assert!(ticks.len() == 3001 && ticks[0].wrench == Wrench::ZERO);
        for (times, liquid) in
            [(0.4..0.8, first_liquid), (1.0..1.2, first_liquid), (2.5..3.0, 998.2)]
        {
            let weight = (density - liquid) * VOLUME * 9.81;
            assert_near(mean(&ticks, times.clone(), |wrench| wrench.force).z, -weight, 0.03);
            assert_near(mean(&ticks, times, |wrench| wrench.torque).y, -0.01 * weight, 0.05);
        }
        assert!(
            simulation.bodies().unwrap()[0].centre.distance(glam::dvec3(0.0, 0.0, 0.03)) < 1.5e-3
        );
    }
}

fn drag_opposes_the_hand_and_grows_with_its_speed(backend: &Backend) {
    let drag = |speed: f32| {
        let body = cube("stone", 0.03, "").replace("[0, 0, 0.03]", "[-0.07, 0, 0.03]");
        let end = 1.0 + 0.12 / f64::from(speed);
        let mut simulation = start(&(tank(8.0, end, [200.0, 64.0, 90.0], 64.0) + &body), backend);
        let ticks =
            replay(&mut simulation, |t| vec3(-0.07 + speed * (t - 1.0).max(0.0), 0.0, 0.03));
        -mean(&ticks, (1.0 + end) / 2.0..end, |wrench| wrench.force).x
    };
    let (slow, fast) = (drag(0.15), drag(0.4));
    assert!(slow > 0.0 && fast > 2.0 * slow, "{slow} and {fast} N");
}

fn the_floor_bears_a_body_and_drags_on_it_in_proportion(backend: &Backend) {
    let mut simulation =
        start(&(tank(6.0, 2.0, [120.0, 66.0, 60.0], 0.0) + &cube("stone", 0.02, "")), backend);
    let ticks = replay(&mut simulation, |t| {
        vec3(0.03 * (t - 1.0).max(0.0), 0.0, 0.02 - 0.0086 * ease(t, 0.0, 0.5))
    });
    let force = mean(&ticks, 1.5..2.0, |wrench| wrench.force);
    let borne = force.z + 2500.0 * VOLUME * 9.81;
    assert!(borne > 0.1, "{force}");
    assert_near(-force.x, 0.5 * borne, 0.1);
}

fn the_lightest_foam_can_be_held_under_water(backend: &Backend) {
    let mut simulation = start(
        &(tank(6.0, 1.5, [66.0, 66.0, 110.0], 60.0)
            + &cube("foam", 0.085, "[materials.foam]\ndensity = 5")),
        backend,
    );
    replay(&mut simulation, |t| Vec3::Z * (0.085 - 0.06 * ease(t, 0.0, 0.8)));
    assert!(
        simulation.bodies().unwrap()[0].centre.z < 0.035,
        "{}",
        simulation.bodies().unwrap()[0].centre
    );
}

fn stirring_with_a_solid_dissolves_it_faster(backend: &Backend) {
    let dissolved = |radius: f32| {
        let scene = tank(8.0, 1.0, [96.0, 96.0, 100.0], 64.0)
            + &cube("salt", 0.03, "[dissolution]\nspeedup = 30");
        let mut simulation = start(&scene, backend);
        replay(&mut simulation, |t| {
            (glam::Vec2::from_angle(14.0 * t) * radius * ease(t, 0.0, 0.2)).extend(0.03)
        });
        simulation.sample().unwrap().dissolved
    };
    let (still, stirred) = (dissolved(0.0), dissolved(0.022));
    assert!(stirred > 1.5 * still && still > 0.0, "{still} and {stirred} kg");
}

fn a_hand_far_through_a_wall_harms_nothing(backend: &Backend) {
    let mut simulation =
        start(&(tank(6.0, 1.5, [66.0, 66.0, 110.0], 60.0) + &cube("stone", 0.085, "")), backend);
    let limit = simulation.model().typical_speed();
    let mut fastest: f32 = 0.0;
    let path = HandPath::parse("time_s,x_m,y_m,z_m\n0,0,0,0.085\n0.01,0,0,-5\n0.5,0,0,-5\n0.51,9,2,0\n1,9,2,0\n1.01,-9,0,0").unwrap();
    let mut hands = [Holder::File(path).take_hold(&mut simulation, Vec3::X).unwrap().unwrap()];
    let mut last = Tick::default();
    for n in 1..=150 {
        haptics::advance(&mut simulation, &mut hands, f64::from(n) / 100.0, |_, ticks| {
            ticks.map(|ticks| last = ticks.last().copied().unwrap_or(last))
        })
        .unwrap();
        let sample = simulation.sample().unwrap();
        fastest = fastest.max(sample.bodies[0].velocity.length());
        // The hand's pull is capped at what compresses SPH's liquid by 3%.
        assert!(
            sample.escaped_particles == 0
                && sample.mean_compression < 0.03
                && sample.max_speed < 10.0 * limit,
            "{sample:?}"
        );
    }
    assert!(simulation.sample().unwrap().max_speed < limit);
    assert_near(fastest.into(), limit.into(), 1e-3);
    assert_near(simulation.bodies().unwrap()[0].centre.x, -0.021, 0.05);
    assert_near(last.wrench.force.x.into(), 12.0, 0.01);
}

fn the_hand_keeps_the_piece_nearest_its_grip_to_the_last_particle(backend: &Backend) {
    let dumbbell = "[[body]]\nmaterial = 'salt'\nmotion = 'held'\nposition = [0, 0, 0.035]\ngrip = [0.024, 0, 0]\nshape.union = [\n\
        { shape.sphere.radius = 0.014, position = [-0.02, 0, 0] }, { shape.sphere.radius = 0.011, position = [0.024, 0, 0] },\n\
        { shape.box.size = [0.04, 0.005, 0.005] }]\n[dissolution]\ntransfer_coefficient = 2e-5\nspeedup = 3000";
    let mut simulation = start(&(tank(5.0, 3.0, [90.0, 50.0, 80.0], 60.0) + dumbbell), backend);
    let mut hands = [Holder::Nobody.take_hold(&mut simulation, Vec3::X).unwrap().unwrap()];
    let (mut has_been_smaller, mut last) = (false, Tick::default());
    for n in 1..=150 {
        haptics::advance(&mut simulation, &mut hands, f64::from(n) / 50.0, |_, ticks| {
            ticks.map(|ticks| last = ticks.last().copied().unwrap_or(last))
        })
        .unwrap();
        let bodies = simulation.bodies().unwrap();
        let is_smaller = bodies.iter().any(|other| other.particles > bodies[0].particles);
        has_been_smaller |= is_smaller;
        // Under half a cell it is a speck, which the liquid that wets it far outweighs.
        if is_smaller && bodies[0].mass > 5e-6 {
            assert!(
                bodies[0].centre.distance(glam::dvec3(0.024, 0.0, 0.035)) < 0.008
                    && bodies[0].velocity.length() < 0.1,
                "{:?}",
                bodies[0]
            );
        }
    }
    assert!(
        has_been_smaller
            && simulation.bodies().unwrap()[0].particles == 0
            && last.wrench.force.length() < 1e-5
    );
}

/// A mass on a spring, with no damping of its own. It bears the body's weight, and moves along z.
struct SpringyHand {
    home: f32,
    offset: f64,
    velocity: f64,
    bearing: f64,
    is_free: bool,
}

impl SpringyHand {
    const MASS: f64 = 0.1;
    const STIFFNESS: f64 = 40.0;

    fn energy(&self) -> f64 {
        (Self::MASS * self.velocity.powi(2) + Self::STIFFNESS * self.offset.powi(2)) / 2.0
    }
}

impl Device for SpringyHand {
    fn limits(&self) -> Limits {
        Limits { force: 12.0, stiffness: 3000.0, damping: 20.0, ..Limits::UNPOWERED }
    }

    fn read(&mut self, _: f64) -> anyhow::Result<Pose> {
        Ok(Pose { position: Vec3::Z * (self.home + self.offset as f32), turn: Quat::IDENTITY })
    }

    /// The force is held for a tick, through which the motion is exact.
    fn write(&mut self, wrench: Wrench) -> anyhow::Result<()> {
        if !self.is_free {
            self.bearing = wrench.force.z.into();
            return Ok(());
        }
        let (rate, rest) = (
            (Self::STIFFNESS / Self::MASS).sqrt(),
            (f64::from(wrench.force.z) - self.bearing) / Self::STIFFNESS,
        );
        let ((sine, cosine), x, v) = ((rate * TICK).sin_cos(), self.offset - rest, self.velocity);
        (self.offset, self.velocity) =
            (rest + x * cosine + v / rate * sine, v * cosine - x * rate * sine);
        Ok(())
    }
}

fn a_hand_with_mass_gains_no_energy_at_any_rate_of_updates(backend: &Backend) {
    // In air, bouncing on the floor, at the waterline, and under water.
    for (depth, home) in [(0.0, 0.06), (0.0, 0.017), (48.0, 0.048), (80.0, 0.04)] {
        for ticks_apart in [1, 8, 33] {
            let mut simulation = start(
                &(tank(8.0, 1.0, [72.0, 72.0, 110.0], depth) + &cube("stone", home, "")),
                backend,
            );
            let (mut grasp, mut touch) =
                (Grasp::new(&mut simulation, 0).unwrap(), Touch::default());
            let mut hand = SpringyHand {
                home: home - simulation.model().origin.z as f32,
                offset: 0.0,
                velocity: 0.0,
                bearing: 0.0,
                is_free: false,
            };
            let mut energies = Vec::new();
            for n in 0..3000 {
                let time = f64::from(n) * TICK;
                if n == 1200 {
                    (hand.is_free, hand.velocity) = (true, -0.25);
                }
                let mut news = News::Nothing;
                if n % ticks_apart == 0 {
                    let (now, from, to) = (
                        simulation.time(),
                        grasp.pose(&simulation).unwrap(),
                        hand.read(time).unwrap(),
                    );
                    grasp.guide(&mut simulation, (now, from), (time.max(now + TICK), to)).unwrap();
                    simulation.advance_to(time).unwrap();
                    news = grasp.feel(&simulation).unwrap().map_or(news, News::Felt);
                }
                touch.tick(&mut hand, time, news).unwrap();
                energies.extend(hand.is_free.then(|| hand.energy()));
            }
            let [early, late] = [1..600, 1200..1800]
                .map(|ticks| energies[ticks].iter().copied().fold(0.0, f64::max));
            let case = format!("{depth} mm of water, {home} m up, {ticks_apart} ms apart");
            assert!(
                energies.iter().all(|&energy| energy <= energies[0]) && late < early,
                "{case}: {}, {early}, {late} J",
                energies[0]
            );
        }
    }
}
