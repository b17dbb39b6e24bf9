//! The liquid's load on each wall.

use std::f64::consts::PI;
use std::fs;

use glam::DVec3;
use noyes::sim::{Backend, MeanLoad, Simulation};

use crate::program::{column, command, numbers};
use crate::support::{assert_near, is_sph, on_both_solvers, start, tank};

on_both_solvers!(
    a_container_bears_the_weight_of_still_water,
    a_cup_bears_its_own_water_and_a_sunk_ball_is_buoyed,
    the_torque_in_a_couette_flow_is_the_viscous_one,
    loads_do_not_depend_on_pauses_or_on_restoring
);

fn mean_loads(simulation: &mut Simulation, from: f64, to: f64) -> Vec<MeanLoad> {
    let [before, after] = [from, to].map(|time| {
        simulation.advance_to(time).unwrap();
        simulation.sample().unwrap().walls
    });
    after.iter().zip(&before).map(|(after, before)| after.mean_since(before).unwrap()).collect()
}

fn weight(simulation: &Simulation) -> DVec3 {
    let model = simulation.model();
    let volume = model.liquid_particles() as f64 * f64::from(model.spacing()).powi(3);
    model.gravity().as_dvec3() * volume * model.scene.liquid.density()
}

#[track_caller]
fn assert_close(measured: DVec3, expected: DVec3, scale: f64, share: f64) {
    assert!(measured.distance(expected) < share * scale, "{measured} is not {expected}");
}

fn a_container_bears_the_weight_of_still_water(backend: &Backend) {
    for (spacing, container) in [
        (8, "shape.box.size = [0.04, 0.04, 0.06]"),
        (3, "shape.box.size = [0.03, 0.03, 0.06]"),
        (4, "shape.cylinder = { radius = 0.018, height = 0.06 }"),
        (4, "shape.box.size = [0.03, 0.03, 0.06], rotate_deg = [15, 25, 0]"),
    ] {
        let scene = format!(
            "simulation = {{ spacing = '{spacing} mm', duration = 1 }}
             container = {{ {container}, position = [1, 2, 3] }}\nfill = [{{ volume = '38 mL' }}]"
        );
        let mut simulation = start(&scene, backend);
        let (load, weight) = (mean_loads(&mut simulation, 0.05, 0.2)[0], weight(&simulation));
        assert_close(load.force, weight, weight.length(), 0.02);
        let arm = simulation.sample().unwrap().liquid_centre - DVec3::new(1.0, 2.0, 3.0);
        // The grid places a load only to a tenth of a cell.
        let error = if is_sph() { 3e-4 } else { 2e-4 * f64::from(spacing) };
        assert_close(load.torque, arm.cross(weight), weight.length(), error);
        assert_eq!(load.power, 0.0);
    }
}

fn a_cup_bears_its_own_water_and_a_sunk_ball_is_buoyed(backend: &Backend) {
    // It stands on the floor, which is within the support of its water.
    let cup = "[[obstacle]]\nposition = [0, 0, 0.025]\nshape.difference = [
        { shape.cylinder = { radius = 0.016, height = 0.05 } },
        { shape.cylinder = { radius = 0.015, height = 0.05 }, position = [0, 0, 0.001] }]
        [[fill]]\nshape.cylinder = { radius = 0.015, height = 0.03 }\nposition = [0, 0, 0.016]";
    let mut simulation = start(&(tank(3.0, 1.0, [60.0; 3], 0.0) + cup), backend);
    let (loads, water) = (mean_loads(&mut simulation, 0.05, 0.2), weight(&simulation));
    assert_close(loads[0].force, DVec3::ZERO, water.length(), 0.02);
    assert_close(loads[1].force, water, water.length(), 0.02);

    let ball = "[[obstacle]]\nshape.sphere.radius = 0.016\nposition = [0, 0, 0.028]";
    let mut simulation = start(&(tank(4.0, 1.0, [56.0, 56.0, 70.0], 56.0) + ball), backend);
    let (loads, water) = (mean_loads(&mut simulation, 0.05, 0.2), weight(&simulation));
    assert_close(loads[0].force + loads[1].force, water, water.length(), 0.02);
    assert_near(loads[1].force.z, 998.2 * 9.81 * 4.0 / 3.0 * PI * 0.016_f64.powi(3), 0.1);
}

/// The difference between two depths leaves out the floor and the surface. Gravity is weak, because
/// SPH's particles resist a shear stress that is small beside their pressure.
fn the_torque_in_a_couette_flow_is_the_viscous_one(backend: &Backend) {
    let (inner, outer, viscosity, rate) = (0.012_f64, 0.024_f64, 0.5, 5.0);
    let [shallow, deep] = [0.014, 0.028].map(|depth| {
        let scene = format!(
            "simulation = {{ spacing = 0.002, duration = 1, gravity = [0, 0, -0.5] }}\nliquid.viscosity = {viscosity}
             container.shape.cylinder = {{ radius = {outer}, height = 0.04 }}
             obstacle = [{{ shape.cylinder = {{ radius = {inner}, height = 0.1 }}, spin = [0, 0, {rate}] }}]
             fill = [{{ shape.box.size = [1, 1, {}], position = [0, 0, -0.02] }}]",
            2.0 * depth
        );
        // The shallow pool's surface lies on a plane of cell centres, so its loads flicker.
        let loads = mean_loads(&mut start(&scene, backend), 0.25, 0.5);
        // Forces between pairs cancel, and a grid only comes near to that.
        assert_near(loads[0].torque.z, -loads[1].torque.z, if is_sph() { 0.02 } else { 0.1 });
        assert_near(loads[1].power, -loads[1].torque.z * rate, 1e-5);
        loads[1].torque.z
    });
    let per_length = 4.0 * PI * viscosity * rate / (inner.powi(-2) - outer.powi(-2));
    assert_near(shallow - deep, per_length * 0.014, 0.1);
}

fn stirred() -> String {
    tank(8.0, 0.1, [64.0; 3], 40.0)
        + "[[obstacle]]\nname = 'paddle'\nshape.box.size = [0.03, 0.004, 0.03]\nspin = [0, 0, 10]
           path = [{ time = 0, position = [0, 0, 0.03] }, { time = 0.08, position = [0, 0, 0.02] }]"
}

fn loads_do_not_depend_on_pauses_or_on_restoring(backend: &Backend) {
    let [mut straight, mut paused] = [0; 2].map(|_| start(&stirred(), backend));
    straight.step(100).unwrap();
    (0..8).for_each(|_| paused.step(7).unwrap());
    let state = paused.state().unwrap();
    let mut restored = Simulation::restore(paused.model().clone(), &state, backend).unwrap();
    restored.step(44).unwrap();
    assert_eq!(restored.sample().unwrap().walls, straight.sample().unwrap().walls);
    assert!(straight.sample().unwrap().walls[1].work > 0.0);
}

#[apply(test_case)]
fn the_table_of_walls_goes_on_in_a_resumed_run() {
    let desk = tempfile::tempdir().unwrap();
    fs::write(desk.path().join("s.toml"), stirred()).unwrap();
    let run = "run --backend cpu --no-picture --checkpoint-every 1";
    command(desk.path(), &format!("{run} --scene s.toml --out whole")).success();
    command(
        desk.path(),
        &format!("{run} --scene s.toml --out parts --set simulation.duration=0.05"),
    )
    .success();
    command(
        desk.path(),
        "run --backend cpu --resume parts/checkpoint.noyes --set simulation.duration=0.1",
    )
    .success();
    let [whole, parts] = ["whole", "parts"].map(|name| desk.path().join(name).join("walls.csv"));
    let text = fs::read_to_string(&whole).unwrap();
    assert!(text.starts_with("time_s,wall,fx_n,fy_n,fz_n,tx_n_m,ty_n_m,tz_n_m,power_w\n"));
    assert_eq!(text, fs::read_to_string(parts).unwrap());
    assert_eq!(column(&whole, "wall")[..3], ["container", "paddle", "container"]);
    assert!(numbers(&whole, "power_w")[3] > 0.0);
}
