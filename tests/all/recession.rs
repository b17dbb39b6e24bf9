//! With a fixed k, every wet face recedes at k·(C_sat - C)/ρ, whatever the body's size.

use noyes::sim::Backend;

use crate::support::{
    assert_near, change_solvent, on_both_back_ends, on_both_solvers, start, tank,
};

on_both_back_ends!(thousands_of_pieces_break_off_and_their_slots_are_reused);
on_both_solvers!(balls_boxes_discs_and_plates_dissolve_on_time);

const SOLUBILITY: f64 = 800.0;
const DENSITY: f64 = 1000.0;

/// A body's shape, its sides, and the share of it that is left when each face has receded by x.
pub struct Solid {
    shape: String,
    sides: [f64; 3],
    left: Box<dyn Fn(f64) -> f64>,
}

/// Sizes are in spacings.
fn solids(t: f64, width: f64) -> [Solid; 4] {
    let cut = |side: f64, x: f64| 1.0 - 2.0 * x / side;
    let askew = format!(
        "shape.union = [{{ shape.box.size = [{t}, {t}, {t}], rotate_deg = [25, 35, 15] }}]"
    );
    [
        Solid {
            shape: format!("shape.sphere.radius = {}", t / 2.0),
            sides: [t; 3],
            left: Box::new(move |x| cut(t, x).powi(3)),
        },
        Solid { shape: askew, sides: [1.7 * t; 3], left: Box::new(move |x| cut(t, x).powi(3)) },
        Solid {
            shape: format!("shape.cylinder = {{ radius = {}, height = {t} }}", width / 2.0),
            sides: [width, width, t],
            left: Box::new(move |x| cut(width, x).powi(2) * cut(t, x)),
        },
        Solid {
            shape: format!("shape.box.size = [{width}, {}, {t}]", 0.8 * width),
            sides: [width, 0.8 * width, t],
            left: Box::new(move |x| cut(width, x) * cut(0.8 * width, x) * cut(t, x)),
        },
    ]
}

/// How far the law has made a face recede, over how far it must have, when a half and a tenth are left.
fn recession_ratios(solid: &Solid, thickness: f64, backend: &Backend) -> [f64; 2] {
    const SPACING: f64 = 0.004;
    let [x, y, z] = solid.sides.map(|side| (side + 6.0).ceil() * SPACING * 1e3);
    let speed = thickness * SPACING * 4.0;
    let scene = tank(SPACING * 1e3, 1.0, [x, y, z + 12.0], z)
        + &format!(
            "[materials.m]\ndensity = {DENSITY}\nsolubility = {SOLUBILITY}\n[dissolution]\ntransfer_coefficient = {speed}e-4\nspeedup = 1e4\n\
             [[body]]\nmaterial = 'm'\nmotion = 'fixed'\nscale = {SPACING}\nposition = [0, 0, {}]\n{}",
            z / 2e3,
            solid.shape
        );
    let mut simulation = start(&scene, backend);
    let mut left = simulation.sample().unwrap().undissolved;
    let whole = left;
    [0.5, 0.1].map(|share| {
        while left > share * whole {
            simulation.advance_to(simulation.time() + 0.002).unwrap();
            left = simulation.sample().unwrap().undissolved;
            change_solvent(&mut simulation);
        }
        let worn = speed * SOLUBILITY / DENSITY * simulation.time() / SPACING;
        let depths = (0..).map(|n| f64::from(n) * 1e-4 * thickness);
        worn / depths.into_iter().find(|&x| (solid.left)(x) <= left / whole).unwrap()
    })
}

fn balls_boxes_discs_and_plates_dissolve_on_time(backend: &Backend) {
    let sizes = [(0.2, 1.5), (1.0, 8.0), (4.0, 10.0), (20.0, 40.0)];
    // The largest takes the CPU minutes.
    for (thickness, width) in
        sizes.into_iter().take(if matches!(backend, Backend::Cpu) { 3 } else { 4 })
    {
        for solid in solids(thickness, width) {
            let ratios = recession_ratios(&solid, thickness, backend);
            println!("{}: {ratios:.3?}", solid.shape);
            ratios.into_iter().for_each(|ratio| assert_near(ratio, 1.0, 0.05));
        }
    }
}

/// Strings of beads enter one after another. Each breaks up, and has gone before the next.
fn thousands_of_pieces_break_off_and_their_slots_are_reused(backend: &Backend) {
    const BEADS: u32 = 11;
    // The CPU would take minutes over as many. It has enough for surveys to go on beside the run.
    let rows: u32 = if matches!(backend, Backend::Cpu) { 3 } else { 10 };
    let count = 5 * rows * rows;
    let beads: String = (0..BEADS)
        .map(|n| {
            format!(
                "{{ shape.sphere.radius = 0.0005, position = [{}, 0, 0] }}, ",
                (f64::from(n) - 5.0) * 0.0015
            )
        })
        .collect();
    let strings = |wave: u32| {
        format!(
            "[[body]]\nname = 'wave {wave}'\nmaterial = 'salt'\nspacing = '0.15 mm'\nstart = {}\nposition = [0, 0, 0.02]\n\
             copies = {{ count = [1, {rows}, {rows}], pitch = [0, 0.003, 0.003] }}\n\
             shape.union = [{beads}{{ shape.box.size = [0.015, 0.0003, 0.0003] }}]\n",
            f64::from(wave) * 0.05
        )
    };
    let scene = tank(4.0, 1.0, [40.0, 44.0, 60.0], 40.0)
        + "[dissolution]\ntransfer_coefficient = 0.1\n"
        + &(0..5).map(strings).collect::<String>();
    let mut simulation = start(&scene, backend);
    let first = simulation.sample().unwrap();
    while simulation.time() < 1.0 && simulation.sample().unwrap().undissolved > 0.0 {
        simulation.advance_to(simulation.time() + 0.03).unwrap();
    }
    // The last solute and liquid are handed over in the next exchanges.
    simulation.step(200).unwrap();
    let last = simulation.sample().unwrap();
    let pieces: u32 =
        simulation.state().unwrap().columns.get::<u32>("bodies.pieces").unwrap().iter().sum();
    println!("{pieces} pieces in {} slots", last.bodies.len() - count as usize);
    assert!(
        pieces >= 10 * count && last.bodies.len() < 6 * count as usize && last.undissolved == 0.0,
        "{pieces} pieces in {} slots, and {} kg left",
        last.bodies.len(),
        last.undissolved
    );
    assert_near(last.dissolved, first.undissolved, 1e-9);
    // Together they give the nearest whole number of particles to their volume in solution.
    let volume = first.undissolved * (1.0 - 202.8 / 317.0) / 998.2;
    let born = f64::from(last.liquid_particles - first.liquid_particles);
    assert_eq!(born, (volume / 0.004_f64.powi(3)).round());
}
