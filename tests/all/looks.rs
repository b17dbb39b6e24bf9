//! Glass, water, solutes and the camera, and what is written on pictures.

use glam::{Vec2, Vec3, Vec3Swizzles, Vec4, uvec2, vec3};
use noyes::render::{Colour, Direction, Pass, Style};
use noyes::run::Plane;
use tempfile::tempdir;

use crate::pictures::Shot;
use crate::program::{command, notes};
use crate::support::{assert_near, graphics, model, tank};

fn lights(shot: &mut Shot) -> Vec<Vec3> {
    shot.values(Pass::Picture).into_iter().map(|(_, light)| light.truncate()).collect()
}

#[apply(test_case)]
fn disordered_liquid_has_a_smooth_surface_that_climbs_the_glass() {
    // The liquid swirls, which puts its particles out of order, and then comes to rest.
    let scene = "simulation = { spacing = 0.002, duration = 2 }\nliquid.viscosity = 0.05
        container = { shape.cylinder = { radius = 0.03, height = 0.03 }, position = [0, 0, 0.015] }
        fill = [{ shape.box.size = [0.03, 1, 0.04], position = [-0.015, 0, 0], velocity = [0, 0.3, 0] },
                { shape.box.size = [0.03, 1, 0.04], position = [0.015, 0, 0], velocity = [0, -0.3, 0] }]";
    let eye = vec3(0.0, -0.01, 1.0);
    let Some(mut shot) = Shot::new(scene, uvec2(140, 140), eye, vec3(0.0, 0.0, 0.02)) else {
        return;
    };
    shot.studio.look.camera.field_of_view = 0.07;
    shot.simulation.advance_to(2.0).unwrap();
    let values = shot.values(Pass::Normals);
    // The normals' tilts round the axis and towards it, in degrees. A wave in the middle tilts them
    // only towards it or away.
    let tilts = |radii: std::ops::Range<f32>| -> Vec<(f32, f32)> {
        let measure = |(sight, normal): &(Vec3, Vec4)| {
            let place = (eye + sight * (0.02 - eye.z) / sight.z).xy();
            let tilt =
                |towards: Vec2| normal.truncate().xy().dot(towards.normalize()).asin().to_degrees();
            radii.contains(&place.length()).then(|| (tilt(place.perp()), tilt(-place)))
        };
        values.iter().filter_map(measure).collect()
    };
    let (open, edge) = (tilts(0.0..0.018), tilts(0.0288..0.0294));
    let rms = (open.iter().map(|tilt| tilt.0 * tilt.0).sum::<f32>() / open.len() as f32).sqrt();
    let least = edge.iter().map(|tilt| tilt.1).fold(f32::MAX, f32::min);
    println!("{rms}° in the open, and at least {least}° at the glass");
    assert!(open.len() > 3000 && rms < 0.5, "{rms}°");
    assert!(edge.len() > 200 && least > 15.0, "{least}°");
}

#[apply(test_case)]
fn a_ray_is_absorbed_by_each_of_two_pools_that_it_goes_through() {
    // Two slabs of liquid hang in the air, and the ray crosses 30 mm of each.
    let slab = |y: f32| {
        format!("[[fill]]\nshape.box.size = [0.1, 0.03, 0.1]\nposition = [0, {y}, 0.05]\n")
    };
    let scene = tank(2.5, 0.0, [60.0, 160.0, 60.0], 0.0)
        .replace("duration", "gravity = [0, 0, 0], duration")
        + &slab(-0.04)
        + &slab(0.04);
    let Some(mut shot) =
        Shot::new(&scene, uvec2(3, 3), vec3(0.0, -3.0, 0.03), vec3(0.0, 0.0, 0.03))
    else {
        return;
    };
    shot.studio.look.camera.field_of_view = 1e-4;
    let [opaque, clear, tinted] = [1e4, 0.0, 8.0].map(|absorption| {
        shot.retint(Vec3::splat(absorption), Vec3::ZERO);
        lights(&mut shot)[4].y
    });
    // One slab alone would let 79% through. What the faces between them reflect adds a little.
    assert_near(((tinted - opaque) / (clear - opaque)).into(), (-8.0_f64 * 0.06).exp(), 0.05);
}

#[apply(test_case)]
fn brine_shows_only_by_bending_light_and_a_users_solute_has_a_tint() {
    let picture = |solute: &str, concentration: f32| {
        let scene = tank(4.0, 0.0, [80.0, 40.0, 60.0], 0.0)
            + &format!(
                "[[fill]]\nshape.sphere.radius = 0.012\nposition = [0, 0, 0.028]\nconcentration = {concentration}\n\
                 [[fill]]\nshape.box.size = [1, 1, 0.112]\n[liquid]\nsolute = '{solute}'\n\
                 [materials.mine]\ndensity = 2000\nsolubility = 300\ndiffusivity = 1e-9"
            );
        let mut shot =
            Shot::new(&scene, uvec2(41, 41), vec3(0.0, -0.5, 0.028), vec3(0.0, 0.0, 0.028))?;
        shot.studio.look.camera.field_of_view = 0.07;
        Some(lights(&mut shot))
    };
    let Some(water) = picture("salt", 0.0) else { return };
    let ratios = |solute| -> Vec<Vec3> {
        picture(solute, 60.0)
            .unwrap()
            .iter()
            .zip(&water)
            .map(|(with, without)| with / without)
            .collect()
    };
    let greatest =
        |ratios: &[Vec3], measure: fn(&Vec3) -> f32| ratios.iter().map(measure).fold(0.0, f32::max);
    let (brine, tinted) = (ratios("salt"), ratios("mine"));
    let hue = |ratio: &Vec3| (ratio.x / ratio.z - 1.0).abs();
    assert!(greatest(&brine, |ratio| (ratio.y - 1.0).abs()) > 0.15 && greatest(&brine, hue) < 0.08);
    assert!(greatest(&tinted, hue) > 0.5);
}

#[apply(test_case)]
fn a_glass_obstacle_shows_what_a_steel_one_hides() {
    let redness = |material: &str| {
        let scene = tank(10.0, 0.0, [120.0, 120.0, 80.0], 0.0)
            + &format!(
                "[[obstacle]]\nmaterial = '{material}'\nshape.box.size = [0.08, 0.005, 0.07]\nposition = [0, -0.03, 0.035]\n\
                 [[body]]\nmaterial = 'stone'\nshape.sphere.radius = 0.02\nposition = [0, 0.02, 0.04]\n\
                 [materials.stone]\ndensity = 2500\ncolour = '#e02010'"
            );
        let scene = scene.replacen("materials.stone.density", "materials.unused.density", 1);
        let mut shot = Shot::new(&scene, uvec2(9, 9), vec3(0.0, -0.5, 0.04), vec3(0.0, 0.0, 0.04))?;
        let light = lights(&mut shot)[40];
        Some(light.x / light.z)
    };
    let Some(through_glass) = redness("Glass") else { return };
    assert!(through_glass > 3.0 && redness("steel").unwrap() < 1.2, "{through_glass}");
}

#[apply(test_case)]
fn a_slice_has_the_legends_colour_for_the_liquid_on_its_plane() {
    let layer = |z: f32, concentration: f32| {
        format!(
            "[[fill]]\nshape.box.size = [1, 1, 0.03]\nposition = [0, 0, {z}]\nconcentration = {concentration}\n"
        )
    };
    let scene = tank(5.0, 0.0, [60.0, 60.0, 70.0], 0.0)
        + &layer(0.015, 100.0)
        + &layer(0.045, 20.0)
        + "[liquid]\nsolute = 'salt'";
    let Some(mut shot) = Shot::new(&scene, uvec2(5, 5), vec3(0.0, -0.2, 0.4), vec3(0.0, 0.0, 0.03))
    else {
        return;
    };
    shot.studio.look.camera.field_of_view = 0.02;
    (shot.studio.look.style, shot.studio.look.colour) = (Style::Slice, Colour::Concentration);
    // These are viridis at a half and at three quarters.
    let [half, three_quarters] = [vec3(0.128, 0.567, 0.551), vec3(0.369, 0.789, 0.383)];
    for (position, range, expected) in [
        (0.014, [0.0, 200.0], half),
        (0.046, [0.0, 40.0], half),
        (0.014, [70.0, 110.0], three_quarters),
    ] {
        (shot.studio.look.slice, shot.studio.look.range) =
            (Some(Plane { axis: 2, position }), Some(range));
        let shown = lights(&mut shot)[12].powf(1.0 / 2.2);
        assert!(shown.abs_diff_eq(expected, 0.01), "{shown} at {position} in {range:?}");
    }
}

#[apply(test_case)]
fn the_scale_bar_is_as_long_as_it_says() {
    let scene = tank(10.0, 0.0, [100.0; 3], 50.0);
    let size = uvec2(640, 360);
    let Some(mut shot) =
        Shot::new(&scene, uvec2(4, 4), vec3(0.0, -0.6, 0.05), vec3(0.0, 0.0, 0.05))
    else {
        return;
    };
    shot.studio.look.annotated = [false, false, true];
    let patches = shot.studio.renderer.annotations(&shot.studio.frame, &shot.studio.look, size);
    let rows = patches[0].pixels.chunks(patches[0].size.x as usize);
    let bar = rows.map(|row| row.iter().filter(|&&pixel| pixel == [255; 4]).count()).max().unwrap();
    let camera = shot.studio.look.camera;
    let [left, right] =
        [0.0, 0.05].map(|x| camera.project(camera.target + Vec3::X * x, size.as_vec2()).x);
    assert!((bar as f32 - (right - left)).abs() <= 1.0, "{bar} {left} {right}");
}

#[apply(test_case)]
fn the_camera_frames_the_liquid_in_a_tall_tank_and_follows_a_body_as_it_orbits() {
    let shallow = model(&tank(5.0, 0.0, [60.0, 60.0, 400.0], 50.0));
    let camera = Direction::of(&shallow).unwrap().camera(1.0);
    let [bottom, top] =
        [0.0, 0.05].map(|z| camera.project(shallow.to_local([0.0, 0.0, z].into()), Vec2::ONE).y);
    assert!(top > 0.0 && bottom < 1.0 && bottom - top > 0.45, "{top} {bottom}");

    let scene = tank(10.0, 1.0, [200.0, 100.0, 100.0], 20.0)
        + "[[body]]\nname = 'ball'\nmaterial = 'wax'\nshape.sphere.radius = 0.02\nposition = [-0.05, 0, 0.06]\n\
           motion = 'driven'\nvelocity = [0.2, 0, 0]\n[camera]\nfollow = 'ball'\norbit = '30 rpm'";
    let Some(mut shot) = Shot::new(&scene, uvec2(4, 4), vec3(0.0, -0.3, 0.1), Vec3::ZERO) else {
        return;
    };
    let bearing = shot.studio.look.camera.bearing;
    shot.simulation.advance_to(0.5).unwrap();
    shot.values(Pass::SceneDepth);
    let camera = shot.studio.look.camera;
    assert!(
        shot.simulation.model().to_scene(camera.target).distance([0.05, 0.0, 0.06].into()) < 1e-3
    );
    assert_near((camera.bearing - bearing).into(), std::f64::consts::FRAC_PI_2, 0.01);
}

#[apply(test_case)]
fn playback_sets_the_simulated_time_between_frames_and_bad_choices_are_refused() {
    let Some(_) = graphics() else { return };
    let folder = tempdir().unwrap();
    std::fs::write(folder.path().join("s.toml"), tank(10.0, 0.1, [60.0; 3], 30.0)).unwrap();
    let run = |more: &str| command(folder.path(), &format!("run --scene s.toml --size 8x8 {more}"));
    run("--frames 10 --playback 0.25 --annotate clock,scale --out slow").success();
    assert_eq!(std::fs::read_dir(folder.path().join("slow/frames")).unwrap().count(), 5);
    for (more, cause) in [
        ("--range 5..1", "two numbers that rise"),
        ("--slice w=1", "x, y or z"),
        ("--slice z=1mm --colour transfer", "a slice shows"),
        ("--set camera.follow=nobody", "nobody"),
        ("--set container.material=steel", "camera.vessel"),
    ] {
        let said = notes(run(more).code(2));
        assert!(said.contains(cause), "{said}");
    }
}
