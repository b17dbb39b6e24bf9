//! Lightning: the paper's tables, what holds for any bolt, and bolts in a scene.

use glam::{Vec3, vec3};
use noyes::lightning::{Bolt, Closed, OPEN_AIR, Potential, Segment, Settings, Storm, Strike};
use noyes::scene::Source;
use proptest::prelude::*;
use tempfile::tempdir;

use crate::program::{command, notes, numbers, summary};
use crate::support::{graphics, seeded, tank, try_model};

type Table = [[f32; 7]; 7];

/// The grid of Park & Oh's Tables 1 to 5.
fn example() -> Potential {
    let mut potential = Potential::new(7, 7);
    let channel =
        [(2, 0), (3, 0), (4, 0), (2, 1), (4, 1), (2, 2), (4, 2)].map(|place| (place, 0.0));
    for ((column, row), value) in channel.into_iter().chain((0..7).map(|column| ((column, 6), 1.0)))
    {
        potential.fix(potential.index(column, row), Some(value));
    }
    potential
}

/// Their tables are symmetric, so these give the columns up to the middle one, in hundredths.
fn mirrored(rows: [[u8; 4]; 6]) -> Table {
    std::array::from_fn(|row| {
        std::array::from_fn(|column| {
            rows.get(row).map_or(1.0, |row| f32::from(row[column.min(6 - column)]) / 100.0)
        })
    })
}

#[track_caller]
fn assert_table(potential: &Potential, table: Table, tolerance: f32) {
    for (column, row) in (0..49).map(|n| (n % 7, n / 7)) {
        let value = potential.values[potential.index(column, row)];
        assert!(
            (value - table[row][column]).abs() <= tolerance,
            "column {column}, row {row}: {value}"
        );
    }
}

#[apply(test_case)]
fn the_papers_five_tables_are_reproduced() {
    // Table 1, with its 0.09 read as 0.008.
    let mut potential = example();
    potential.solve();
    assert_table(
        &potential,
        mirrored([
            [1, 1, 0, 0],
            [2, 2, 0, 2],
            [5, 7, 0, 6],
            [12, 20, 22, 24],
            [24, 38, 44, 46],
            [47, 64, 70, 71],
        ]),
        0.01,
    );

    // Table 2, with its 0.41s read as 0.71.
    potential = example();
    potential.interpolate(0..7, 0..7, 1.0);
    assert_table(
        &potential,
        mirrored([
            [14, 14, 0, 0],
            [29, 29, 0, 17],
            [42, 42, 0, 33],
            [57, 57, 25, 50],
            [71, 71, 50, 67],
            [86, 86, 75, 83],
        ]),
        0.01,
    );

    // Table 3 prints zeros for the two reference cells inside the channel, which Table 4 shows it kept.
    potential.interpolate(0..7, 0..7, 0.0);
    assert_table(
        &potential,
        mirrored([
            [0, 0, 0, 0],
            [0, 0, 0, 17],
            [0, 0, 0, 33],
            [8, 16, 25, 50],
            [17, 33, 50, 67],
            [25, 50, 75, 83],
        ]),
        0.01,
    );

    // Table 4 is labelled t = 0.15, and was computed with 0.1.
    potential.interpolate(0..7, 0..7, 0.1);
    assert_table(
        &potential,
        mirrored([
            [1, 1, 0, 0],
            [3, 3, 0, 17],
            [4, 4, 0, 33],
            [13, 21, 25, 50],
            [22, 37, 50, 67],
            [31, 54, 75, 83],
        ]),
        0.01,
    );

    (0..2).for_each(|_| potential.sweep(0..7, 0..7, 1.0));
    let mut table = mirrored([
        [1, 1, 0, 0],
        [3, 3, 0, 4],
        [6, 8, 0, 10],
        [12, 21, 25, 30],
        [24, 37, 47, 51],
        [47, 66, 70, 74],
    ]);
    table[5][5] = 0.63;
    assert_table(&potential, table, 0.03);
}

/// One tree from `from`, whose main channel is one line of short steps to `to`.
fn assert_sound(bolt: &Bolt, from: Vec3, to: Vec3, longest: f32) {
    let (segments, mut reached) = (bolt.segments(), vec![(from, 1.0)]);
    for segment in &segments {
        let parent = reached
            .iter()
            .rfind(|end| end.0 == segment.from)
            .expect("a segment starts on the tree")
            .1;
        assert!(
            segment.from.distance(segment.to) < 4.0 * longest
                && if segment.is_main {
                    segment.brightness == 1.0
                } else {
                    segment.brightness <= parent
                }
        );
        reached.push((segment.to, segment.brightness));
    }
    let main: Vec<&Segment> = segments.iter().filter(|segment| segment.is_main).collect();
    assert!(
        main[0].from == from
            && main[main.len() - 1].to == to
            && main.array_windows().all(|[a, b]| a.to == b.from)
    );
}

fn point() -> impl Strategy<Value = Vec3> {
    prop::array::uniform3(-0.6..0.6_f32).prop_map(Vec3::from)
}

proptest! {
    #![proptest_config(seeded(48))]

    #[apply(test_case)]
    fn any_bolt_is_one_tree_that_repeats_and_keeps_what_is_drawn(
        seed: u64, is_exact: bool, eta in 0.5..8.0_f32, from in point(), via in prop::option::of(point()), next in point(), share in 0.0..1.0,
    ) {
        let (from, to) = (from + 1.5 * Vec3::Z, Vec3::X * 0.1);
        let settings = Settings { seed, is_exact, eta, grid: if is_exact { 20 } else { 64 }, ..Settings::default() };
        let mut bolt = Bolt::grow(from, via, to, settings, OPEN_AIR).unwrap();
        assert_sound(&bolt, from, to, bolt.cell());
        prop_assert_eq!(&bolt, &Bolt::grow(from, via, to, settings, OPEN_AIR).unwrap());
        prop_assert_ne!(bolt.segments(), Bolt::grow(from, via, to, Settings { seed: !seed, ..settings }, OPEN_AIR).unwrap().segments());

        let ends = |bolt: &Bolt| bolt.segments().iter().map(|segment| (segment.from, segment.to)).collect::<Vec<_>>();
        let before = ends(&bolt);
        let drawn = (share * before.len() as f64) as usize;
        bolt.retarget(drawn, next, OPEN_AIR).unwrap();
        prop_assert_eq!(&ends(&bolt)[..drawn], &before[..drawn]);
        assert_sound(&bolt, from, next, 2.0 * bolt.cell());
    }

    #[apply(test_case)]
    fn a_bolt_goes_round_a_thin_roof_and_into_the_shelter_under_it(seed: u64, is_exact: bool, width in 0.05..0.25_f32, height in 0.1..0.8_f32) {
        let roof: Closed = &|point, reach| (point.z - height).abs() < 0.001 + reach && point.x.abs() < width + reach;
        let settings = Settings { seed, is_exact, grid: if is_exact { 24 } else { 64 }, ..Settings::default() };
        let bolt = Bolt::grow(Vec3::Z, None, Vec3::ZERO, settings, roof).unwrap();
        assert_sound(&bolt, Vec3::Z, Vec3::ZERO, bolt.cell());
        for Segment { from, to, .. } in bolt.segments().into_iter().filter(|segment| (segment.from.z > height) != (segment.to.z > height)) {
            prop_assert!(from.lerp(to, (height - from.z) / (to.z - from.z)).x.abs() > width - 0.5 * bolt.cell());
        }
    }
}

#[apply(test_case)]
fn a_guided_bolt_arrives_along_its_guide_line() {
    for (is_exact, grid) in [(false, 128), (true, 48)] {
        for via in
            [vec3(0.3, 0.0, 0.3), vec3(-0.1, 0.3, 0.5), vec3(0.4, 0.0, 0.02), vec3(-3.0, 0.0, 4.0)]
        {
            // The angle of the last ten cells.
            let angle = |seed| {
                let bolt = Bolt::grow(
                    Vec3::Z,
                    Some(via),
                    Vec3::ZERO,
                    Settings { seed, is_exact, grid, ..Settings::default() },
                    OPEN_AIR,
                )
                .unwrap();
                bolt.main_channel()
                    .into_iter()
                    .rfind(|point| point.length() > 10.0 * bolt.cell())
                    .unwrap()
                    .angle_between(via)
                    .to_degrees()
            };
            let mean = (0..12).map(angle).sum::<f32>() / 12.0;
            assert!(mean < 20.0, "{mean}° from {via}, exact: {is_exact}");
        }
    }
}

#[apply(test_case)]
fn branching_falls_as_eta_rises() {
    for (is_exact, grid) in [(false, 64), (true, 32)] {
        let branches = [1.0, 2.0, 3.3, 6.0].map(|eta| {
            let bolts = (0..10).map(|seed| {
                Bolt::grow(
                    Vec3::Z,
                    None,
                    Vec3::ZERO,
                    Settings { seed, eta, is_exact, grid, ..Settings::default() },
                    OPEN_AIR,
                )
            });
            bolts
                .flat_map(|bolt| bolt.unwrap().segments())
                .filter(|segment| !segment.is_main)
                .count()
        });
        assert!(branches.is_sorted_by(|a, b| a > b), "{branches:?}");
    }
}

#[apply(test_case)]
fn a_strike_falls_can_be_steered_flashes_and_fades() {
    let mut strike = Strike::new(
        Bolt::grow(Vec3::Z, None, Vec3::ZERO, Settings::default(), OPEN_AIR).unwrap(),
        1.0,
        2.0,
    );
    let ends = |strike: &Strike, time| {
        strike.flash(time).unwrap().segments.iter().map(|segment| segment.to).collect::<Vec<_>>()
    };
    let half = ends(&strike, 2.0);
    assert!(strike.flash(0.9).is_none() && half.len() == strike.bolt.segments().len() / 2);
    strike.steer(2.0, Vec3::X * 0.4, OPEN_AIR).unwrap();
    assert!(
        ends(&strike, 2.0) == half
            && ends(&strike, 3.0).starts_with(&half)
            && ends(&strike, 3.0).ends_with(&[Vec3::X * 0.4])
    );
    let [leader, flash, later] = [2.9, 3.0, 3.4].map(|time| strike.flash(time).unwrap().brightness);
    assert!(flash > 5.0 * leader && flash > 5.0 * later && strike.flash(4.0).is_none());
}

/// A ball hangs over a pool, in the way of a bolt from above the container.
fn scene(more: &str) -> String {
    tank(10.0, 0.05, [120.0, 120.0, 160.0], 30.0)
        + "[[body]]\nmaterial = 'stone'\nmotion = 'driven'\nshape.sphere.radius = 0.025\nposition = [0, 0, 0.1]\n\
           [[lightning]]\nfrom = [0, 0, 0.3]\nto = [0, 0, 0.03]\n"
        + more
}

#[apply(test_case)]
fn a_bolt_that_cannot_be_is_refused_at_its_key() {
    let shell = "[[obstacle]]\nposition = [0, 0, 0.03]\nshape.difference = [{ shape.sphere.radius = 0.02 }, { shape.sphere.radius = 0.0195 }]";
    for (scene, key, cause) in [
        (scene("").replace("0, 0.3]", "0, 0.03]"), "to", "same point"),
        (scene("").replace("0, 0.03]", "0, 0.1]"), "to", "wall in"),
        (scene(shell), "to", "wall in"),
        (scene("via = [0, 0, 0.03]"), "via", "no line"),
        (scene("eta = -1"), "eta", "from 0 to 20"),
        (scene("eta = 0\ngrid = 512"), "eta", "20000 segments"),
        (scene("grid = 1000000"), "grid", "8 to 512"),
    ] {
        let said = try_model(&Source::from_text("storm.toml", &scene)).expect_err(cause);
        assert!(said.contains(&format!("lightning.0.{key}")) && said.contains(cause), "{said}");
    }
    assert!(
        try_model(&Source::from_text("on the ball", &scene("").replace("0, 0.03]", "0, 0.125]")))
            .is_ok()
    );
}

#[apply(test_case)]
fn a_scenes_bolt_avoids_bodies_where_they_then_are_and_leaves_the_liquid_alone() {
    let folder = tempdir().unwrap();
    let moving = scene("at = 0.04")
        .replace("position = [0, 0, 0.1]", "position = [-0.03, 0, 0.1]\nvelocity = [0.75, 0, 0]");
    std::fs::write(folder.path().join("s.toml"), moving).unwrap();
    let said =
        notes(command(folder.path(), "run --scene s.toml --no-picture --out with").success());
    command(folder.path(), "run --scene s.toml --no-picture --set lightning=[] --out without")
        .success();
    let [x, z, main] = ["x1_m", "z1_m", "main"]
        .map(|name| numbers(&folder.path().join("with/lightning.csv"), name));
    assert!(x.len() > 128 && main.contains(&0.0) && main.contains(&1.0), "{said}");
    assert!(x.iter().zip(&z).all(|(x, z)| x.hypot(z - 0.1) > 0.024));
    assert_eq!(
        summary(&folder.path().join("with"))["state_hash"],
        summary(&folder.path().join("without"))["state_hash"]
    );
}

#[apply(test_case)]
fn a_flash_is_drawn_lights_the_scene_and_shows_in_the_water() {
    let Some(graphics) = graphics() else { return };
    let scene = scene(
        "[camera]\nposition = [0, -0.3, 0.1]\ntarget = [0, 0, 0.08]\nfov_deg = 40\nsky = 'storm'",
    )
    .replace("[0, 0, 0.1]", "[0.03, 0.03, 0.1]");
    let mut simulation = crate::support::start(
        &scene
            .replace("from = [0, 0,", "from = [-0.03, 0,")
            .replace("to = [0, 0,", "to = [-0.03, 0,"),
        &noyes::sim::Backend::Cpu,
    );
    let (model, size) = (simulation.model().clone(), glam::uvec2(160, 160));
    let mut studio = noyes::render::OffscreenRenderer::new(&graphics, &model, size).unwrap();
    let bolt =
        Storm::of(&model).unwrap().unwrap().update(&simulation).unwrap().remove(0).1.unwrap();
    let [dark, lit] = [None, Strike::new(bolt.clone(), 0.0, 0.0).flash(0.0)].map(|flash| {
        studio.frame.flashes = flash.into_iter().collect();
        studio.draw(&mut simulation).unwrap();
        studio.renderer.read_values().unwrap()
    });
    let brightest = |values: &[glam::Vec4], point: Vec3, reach: i32| {
        let pixel = studio.look.camera.project(point, size.as_vec2()).as_ivec3();
        (-reach..=reach)
            .map(|offset| values[(pixel.x + offset + pixel.y * 160) as usize].z)
            .fold(0.0, f32::max)
    };
    let on_channel =
        bolt.main_channel().into_iter().find(|point| model.to_scene(*point).z < 0.12).unwrap();
    let [ball, mirrored, beside] =
        [[0.015, 0.012, 0.108], [-0.03, 0.0, 0.022], [0.035, 0.0, 0.022]]
            .map(|point| model.to_local(point.into()));
    assert!(brightest(&lit, on_channel, 1) > 1.0 && brightest(&dark, on_channel, 1) < 0.1);
    assert!(brightest(&lit, ball, 0) > 2.0 * brightest(&dark, ball, 0));
    assert!(brightest(&lit, mirrored, 14) > 4.0 * brightest(&lit, beside, 2));
}
