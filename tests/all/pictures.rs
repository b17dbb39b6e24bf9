//! The renderer against answers worked out without it.

use std::path::Path;

use glam::{Quat, UVec2, UVec3, Vec2, Vec3, Vec3Swizzles, Vec4, uvec2, uvec3, vec3};
use noyes::geometry::{DistanceField, Form, Placement, Shape};
use noyes::render::OffscreenRenderer;
use noyes::render::interop::SpriteBuffer;
use noyes::render::{Blockers, Camera, Colour, Look, Pass, Renderer, Setting, Style};
use noyes::scene::{Finish, Source};
use noyes::sim::{Backend, BodyView, Simulation};

use crate::support::{assert_near, graphics, start, tank, try_model};

pub struct Shot {
    pub studio: OffscreenRenderer,
    pub simulation: Simulation,
}

impl Shot {
    pub fn new(scene: &str, size: UVec2, eye: Vec3, target: Vec3) -> Option<Self> {
        let (graphics, simulation) = (graphics()?, start(scene, &Backend::Cpu));
        let mut studio = OffscreenRenderer::new(&graphics, simulation.model(), size).unwrap();
        (studio.look.camera, studio.samples) = (looking(&simulation, eye, target, 0.5), 1);
        Some(Self { studio, simulation })
    }

    /// Each pixel's direction, scaled so that a step along it adds one to the depth, and its value.
    pub fn values(&mut self, pass: Pass) -> Vec<(Vec3, Vec4)> {
        self.studio.look.pass = pass;
        self.studio.draw(&mut self.simulation).unwrap();
        self.read()
    }

    /// The same with these bodies, whose translations are points of the scene, in place of the simulation's.
    fn values_with(&mut self, bodies: &[BodyView], pass: Pass) -> Vec<(Vec3, Vec4)> {
        let place = |(index, body): (usize, &BodyView)| BodyView {
            index,
            translation: self.simulation.model().to_local(body.translation.as_dvec3()),
            ..body.clone()
        };
        let frame = &mut self.studio.frame;
        frame.bodies = bodies.iter().enumerate().map(place).collect();
        frame.blockers = Blockers::default().follow(&frame.bodies);
        frame.walls = self.simulation.walls().unwrap();
        frame.sprites.write(&mut self.simulation).unwrap();
        self.studio.look.pass = pass;
        self.studio.draw_frame().unwrap();
        self.read()
    }

    /// The height of the table in the scene.
    pub fn floor(&self) -> f32 {
        self.simulation.model().to_scene(Vec3::Z * self.studio.renderer.setting().floor()).z as f32
    }

    fn read(&self) -> Vec<(Vec3, Vec4)> {
        let (size, camera) = (self.studio.renderer.size(), self.studio.look.camera);
        let sight =
            |n: u32| camera.sight(uvec2(n % size.x, n / size.x).as_vec2() + 0.5, size.as_vec2());
        (0..).map(sight).zip(self.studio.renderer.read_values().unwrap()).collect()
    }

    pub fn retint(&mut self, water: Vec3, solute: Vec3) {
        let mut setting = Setting::of(self.simulation.model()).unwrap();
        (setting.water_absorption, setting.solute_absorption, setting.tint_concentration) =
            (water, solute, 100.0);
        // Only what is transmitted is measured.
        setting.solute_glow = 0.0;
        self.studio.renderer =
            Renderer::new(&graphics().unwrap(), setting, self.studio.renderer.size()).unwrap();
    }
}

/// From points of the scene.
fn looking(simulation: &Simulation, eye: Vec3, target: Vec3, field_of_view: f32) -> Camera {
    let [eye, target] = [eye, target].map(|point| simulation.model().to_local(point.as_dvec3()));
    Camera::looking(eye, target, field_of_view)
}

pub fn body_of(form: Form, cells: UVec3) -> BodyView {
    let (field, _) =
        DistanceField::of_shape(&Shape { form, placement: Placement::IDENTITY }, cells);
    BodyView {
        index: 0,
        field: field.into(),
        level: 0.0,
        orientation: Quat::IDENTITY,
        translation: Vec3::ZERO,
        centre: Vec3::ZERO,
        volume: 0.0,
        is_soluble: true,
        finish: Finish::Matt,
        grain: 1e-3,
        colour: 0x3b_8d_f3,
        site_colours: Vec::new(),
        surface: None,
    }
}

const DEPTH: f32 = 0.06;

fn pool() -> String {
    tank(6.0, 0.0, [160.0, 120.0, 80.0], 60.0)
}

#[apply(test_case)]
fn a_calm_pools_normals_are_within_two_degrees_of_vertical() {
    // SPH settles its pools before it starts.
    let round = "simulation = { solver = 'sph', spacing = 0.005, duration = 0 }\ncontainer = { shape.cylinder = { radius = 0.07, height = 0.06 }, position = [0, 0, 0.03] }\n\
                 fill = [{ shape.box.size = [1, 1, 0.064] }]";
    let square = pool().replacen("spacing", "solver = 'sph', spacing", 1);
    for (scene, level) in [(square, DEPTH), (round.into(), 0.032)] {
        let eye = vec3(0.1, -0.25, 0.3);
        let scene = scene + "\n[camera]\nvessel = 'hidden'";
        let Some(mut shot) = Shot::new(&scene, uvec2(200, 150), eye, vec3(0.0, 0.0, level)) else {
            return;
        };
        // The meniscus is left out.
        let over_water = |(sight, _): &(Vec3, Vec4)| {
            (eye + sight * (level - eye.z) / sight.z).xy().length() < 0.048
        };
        let tilts: Vec<f32> = shot
            .values(Pass::Normals)
            .into_iter()
            .filter(over_water)
            .map(|(_, normal)| normal.z.acos().to_degrees())
            .collect();
        let worst = tilts.iter().copied().fold(0.0, f32::max);
        println!("greatest tilt: {worst}°");
        assert!(tilts.len() > 2000 && worst < 2.0, "{worst}° in\n{scene}");
    }
}

#[apply(test_case)]
fn a_sunk_marker_appears_where_snells_law_puts_it() {
    let marker = "[[body]]\nmaterial = 'salt'\nshape.box.size = [0.018, 0.018, 0.018]\nposition = [0, 0.009, 0.015]\nmotion = 'driven'\n[materials.salt]\ncolour = '#f38d3b'\nfinish = 'matt'";
    let (eye, centre) = (vec3(0.0, -0.5, 0.7), vec3(0.0, 0.009, 0.015));
    let Some(mut shot) = Shot::new(&(pool() + marker), uvec2(200, 200), eye, centre) else {
        return;
    };
    shot.studio.look.camera.field_of_view = 0.1;
    // The marker also shows through the tank's side.
    let is_orange = |(sight, colour): &(Vec3, Vec4)| {
        colour.x > 1.2 * colour.z && (eye + sight * (DEPTH - eye.z) / sight.z).y > -0.05
    };
    let seen = shot
        .values(Pass::Picture)
        .into_iter()
        .filter(is_orange)
        .map(|(sight, _)| sight)
        .sum::<Vec3>()
        .normalize();

    let entry = eye + seen * (DEPTH - eye.z) / seen.z;
    let sine = seen.xy().length() / 1.333;
    let true_depth = entry.xy().distance(centre.xy()) * (1.0 - sine * sine).sqrt() / sine;
    // With no refraction, this would be 70 mm.
    assert_near(true_depth.into(), (DEPTH - centre.z).into(), 0.06);
}

#[apply(test_case)]
fn transmission_follows_beer_and_lambert_in_each_channel() {
    let brine = pool() + "concentration = 50\n[liquid]\nsolute = 'salt'";
    let Some(mut shot) =
        Shot::new(&brine, uvec2(9, 9), vec3(0.0, -3.0, 0.03), vec3(0.0, 0.0, 0.03))
    else {
        return;
    };
    shot.studio.look.camera.field_of_view = 0.001;
    let (water, solute) = (vec3(6.0, 2.0, 0.5), vec3(1.0, 6.0, 14.0));
    // Opaque liquid shows what is only reflected.
    let [opaque, clear, tinted] =
        [(Vec3::splat(1e4), Vec3::ZERO), (Vec3::ZERO, Vec3::ZERO), (water, solute)].map(
            |(water, solute)| {
                shot.retint(water, solute);
                shot.values(Pass::Picture)[22].1.truncate()
            },
        );
    let (measured, expected) =
        ((tinted - opaque) / (clear - opaque), (-(water + solute * 0.5) * 0.12).exp());
    (0..3)
        .for_each(|channel| assert_near(measured[channel].into(), expected[channel].into(), 0.03));
}

#[apply(test_case)]
fn thickness_stops_at_a_solid_in_the_liquid_and_is_zero_behind_one_in_front() {
    let plates = "[[obstacle]]\nshape.box.size = [0.04, 0.06, 0.02]\nposition = [-0.05, 0, 0.01]\n\
                  [[obstacle]]\nshape.box.size = [0.04, 0.06, 0.004]\nposition = [0.05, 0, 0.075]";
    let eye = vec3(0.0, 0.0, 2.0);
    let Some(mut shot) = Shot::new(&(pool() + plates), uvec2(120, 40), eye, Vec3::ZERO) else {
        return;
    };
    shot.studio.look.camera.field_of_view = 0.025;
    let values = shot.values(Pass::Thickness);
    for (x, expected) in [(-0.05, 0.04), (0.0, 0.06), (0.05, 0.0)] {
        let near: Vec<f32> = values
            .iter()
            .filter(|(sight, _)| (sight.x * 2.0 - x).abs() < 0.01)
            .map(|(_, value)| value.x)
            .collect();
        assert_near((near.iter().sum::<f32>() / near.len() as f32).into(), expected, 0.1);
    }
}

type Span = (f32, f32);

fn sphere_span(origin: Vec3, direction: Vec3, radius: f32) -> Span {
    let middle = -origin.dot(direction) / direction.length_squared();
    let half = ((radius * radius - (origin + direction * middle).length_squared())
        / direction.length_squared())
    .sqrt();
    if half.is_nan() { (f32::MAX, f32::MIN) } else { (middle - half, middle + half) }
}

fn box_span(origin: Vec3, direction: Vec3, half: Vec3) -> Span {
    let (a, b) = ((-half - origin) / direction, (half - origin) / direction);
    (a.min(b).max_element(), a.max(b).min_element())
}

#[apply(test_case)]
fn marched_depth_matches_exact_hits_on_a_scaled_sphere_a_box_and_their_joins() {
    let (ball, block) = (
        "{ shape.sphere.radius = 0.01, scale = 3.5, position = [0.02, -0.01, 0.01] }",
        "{ shape.box.size = [0.06, 0.05, 0.04], rotate_deg = [0, 0, 30] }",
    );
    fn first((enter, leave): Span) -> f32 {
        if enter < leave { enter } else { f32::MAX }
    }
    type Join = fn(Span, Span) -> f32;
    let cases: [(String, Join); 5] = [
        (format!("union = [{ball}]"), |ball, _| first(ball)),
        (format!("union = [{block}]"), |_, block| first(block)),
        (format!("union = [{ball}, {block}]"), |ball, block| first(ball).min(first(block))),
        (format!("intersection = [{ball}, {block}]"), |a, b| first((a.0.max(b.0), a.1.min(b.1)))),
        (format!("difference = [{block}, {ball}]"), |ball, block| {
            first(if (ball.0..ball.1).contains(&block.0) { (ball.1, block.1) } else { block })
        }),
    ];
    for (shape, join) in cases {
        let (eye, centre) = (vec3(0.12, -0.2, 0.2), vec3(0.0, 0.0, 0.06));
        let scene = tank(10.0, 0.0, [200.0, 200.0, 120.0], 0.0)
            + &format!(
                "[[obstacle]]\nposition = [0, 0, 0.06]\nshape.{shape}\n[[fill]]\nshape.sphere.radius = 0.01\nposition = [-0.09, 0.09, 0.11]"
            );
        let Some(mut shot) = Shot::new(&scene, uvec2(64, 64), eye, centre) else { return };
        let turn = glam::Quat::from_rotation_z(-30_f32.to_radians());
        let (mut hits, mut wrong) = (0, 0);
        for (sight, depth) in shot.values(Pass::SceneDepth) {
            let exact = join(
                sphere_span(eye - centre - vec3(0.02, -0.01, 0.01), sight, 0.035),
                box_span(turn * (eye - centre), turn * sight, vec3(0.03, 0.025, 0.02)),
            );
            hits += usize::from(exact < f32::MAX);
            wrong +=
                usize::from((depth.x - exact.min((shot.floor() - eye.z) / sight.z)).abs() > 1e-4);
        }
        // Only rays that graze the surface may be off by over 0.1 mm.
        assert!(hits > 300 && wrong * 100 <= hits, "{wrong} of {hits} for {shape}");
    }
}

/// A tank whose particles are coarser than any of the bodies' details, with one drop in a corner.
fn dry_tank() -> String {
    tank(10.0, 0.0, [200.0, 200.0, 120.0], 0.0)
        + "[[fill]]\nshape.sphere.radius = 0.01\nposition = [-0.09, 0.09, 0.11]"
}

/// Each depth must lie between those of the boxes when they are `slack` larger and smaller.
/// Returns the number of rays that must hit one.
fn check_boxes(shot: &mut Shot, eye: Vec3, boxes: &[BodyView], half: Vec3, slack: Vec3) -> usize {
    let drop = shot.floor() - eye.z;
    let is_hit = |(sight, depth): &(Vec3, Vec4)| {
        let floor = if sight.z < 0.0 { drop / sight.z } else { 1e30 };
        let [near, far] = [half + slack, half - slack].map(|half| {
            let spans = boxes.iter().map(|body| {
                let turn = body.orientation.inverse();
                box_span(turn * (eye - body.translation), turn * *sight, half)
            });
            spans.filter(|span| span.0 < span.1).map(|span| span.0).fold(floor, f32::min)
        });
        assert!((near * 0.9999..far * 1.0001).contains(&depth.x), "{near} {} {far}", depth.x);
        far < floor
    };
    shot.values_with(boxes, Pass::SceneDepth).into_iter().filter(is_hit).count()
}

#[apply(test_case)]
fn the_edges_of_a_box_a_thin_plate_and_many_grains_are_within_half_a_cell_of_their_places() {
    let (eye, centre) = (vec3(0.06, -0.15, 0.14), vec3(0.0, 0.0, 0.06));
    let Some(mut shot) = Shot::new(&dry_tank(), uvec2(96, 96), eye, centre) else { return };
    // One renderer draws them all, so its buffers must grow and its fields be replaced.
    for (half, cells, copies) in [
        (vec3(0.03, 0.02, 0.00025), uvec3(40, 28, 2), 1),
        (vec3(0.03, 0.02, 0.015), uvec3(40, 28, 20), 1),
        (Vec3::splat(0.002), UVec3::splat(8), 300),
    ] {
        let body = body_of(Form::Box { half }, cells);
        let copy = |n: u32| {
            let spread = (vec3(0.819_17, 0.671_04, 0.549_7) * n as f32 + 0.5).fract() - 0.5;
            let orientation = Quat::from_scaled_axis(vec3(0.3, -0.4, 0.5) + 6.0 * spread);
            BodyView { orientation, translation: centre + 0.07 * spread, ..body.clone() }
        };
        let boxes: Vec<BodyView> = (0..copies).map(copy).collect();
        let hits = check_boxes(&mut shot, eye, &boxes, half, half / cells.as_vec3());
        assert!(hits > 1000, "{hits} hits on {half}");
    }
}

#[apply(test_case)]
fn a_ball_is_round_and_the_cut_away_leaves_it_a_flat_face() {
    let (eye, centre, radius) = (vec3(0.0, -0.15, 0.1), vec3(0.0, 0.0, 0.06), 0.03);
    let Some(mut shot) = Shot::new(&dry_tank(), uvec2(64, 64), eye, centre) else { return };
    let ball = body_of(Form::Sphere { radius }, UVec3::splat(40));
    let ball = [BodyView { translation: centre, ..ball }];
    for cut_away in [false, true] {
        shot.studio.look.cut_away = cut_away;
        let values = shot.values_with(&ball, Pass::SceneDepth);
        let offsets: Vec<Vec3> =
            (values.iter().map(|(sight, depth)| eye + sight * depth.x - centre))
                .filter(|offset| offset.length() < 1.5 * radius)
                .collect();
        let error = |offset: &Vec3| {
            (offset.length() - radius).max(if cut_away { -offset.y } else { f32::MIN })
        };
        let worst = offsets.iter().map(|offset| error(offset).abs()).fold(0.0, f32::max);
        println!("greatest error: {worst} m");
        // A twentieth of a cell.
        assert!(offsets.len() > 1000 && worst < radius / 400.0, "{worst} m");
    }
}

#[apply(test_case)]
fn a_body_shows_in_both_styles_when_there_are_no_sprites() {
    let (eye, centre) = (vec3(0.0, -0.15, 0.1), vec3(0.0, 0.0, 0.06));
    let Some(mut shot) = Shot::new(&dry_tank(), uvec2(9, 9), eye, centre) else { return };
    let ball = body_of(Form::Sphere { radius: 0.02 }, UVec3::splat(10));
    shot.values_with(&[BodyView { translation: centre, ..ball }], Pass::Picture);
    shot.studio.frame.sprites = SpriteBuffer::new(&graphics().unwrap(), 0).unwrap();
    for style in [Style::Water, Style::Particles] {
        shot.studio.look.style = style;
        shot.studio.draw_frame().unwrap();
        let light = shot.studio.renderer.read_values().unwrap();
        assert!(light.iter().all(|light| light.is_finite()) && light[40].x > 2.0 * light[40].z);
    }
}

fn default_scene() -> Simulation {
    let mut source = Source::built_in("default").unwrap();
    source.set("simulation.spacing", "0.006", "");
    source.set("body.0.position", "[0, 0, 0.03]", "");
    source.set("body.0.material", "sugar", "");
    Simulation::new(try_model(&source).unwrap().into(), &Backend::Cpu).unwrap()
}

#[apply(test_case)]
fn nothing_breaks_from_odd_places_or_at_odd_sizes() {
    let Some(graphics) = graphics() else { return };
    let mut simulation = default_scene();
    let mut studio = OffscreenRenderer::new(&graphics, simulation.model(), UVec2::ONE).unwrap();
    studio.samples = 1;
    let home = studio.look.camera;
    let under_water = looking(&simulation, vec3(0.0, -0.04, 0.06), vec3(0.0, 0.0, 0.03), 1.2);
    let far = Camera { distance: 500.0, field_of_view: 5e-4, ..home };
    let away = looking(&simulation, vec3(0.0, -0.3, 0.1), vec3(0.0, -1.0, 0.0), 0.5);
    let small = uvec2(64, 48);
    // The ring is in view unless the camera looks away, or the picture is too small to tell.
    let shots = [
        (under_water, small, true),
        (far, small, true),
        (away, small, false),
        (home, UVec2::ONE, false),
        (home, uvec2(333, 777), true),
        (away, uvec2(3840, 2160), false),
    ];
    for (camera, size, shows_ring) in shots {
        for style in
            [Style::Water, Style::Particles].into_iter().take(if size.x > 1000 { 1 } else { 2 })
        {
            studio.renderer.resize(size).unwrap();
            studio.look = Look { style, ..Look::new(camera) };
            studio.draw(&mut simulation).unwrap();
            let light = studio.renderer.read_values().unwrap();
            assert!(
                light
                    .iter()
                    .all(|light| light.is_finite() && light.truncate().max_element() > 0.005),
                "{camera:?} at {size}"
            );
            assert!(
                !shows_ring
                    || style == Style::Particles
                    || light.iter().any(|light| light.x > 2.0 * light.z),
                "{camera:?} at {size}"
            );
        }
    }
}

/// `NOYES_BLESS=1` writes the pictures afresh. Look at them before committing them.
#[apply(test_case)]
fn small_pictures_match_their_golden_copies() {
    let Some(graphics) = graphics() else { return };
    let (mut simulation, size) = (default_scene(), uvec2(240, 200));
    let mut studio = OffscreenRenderer::new(&graphics, simulation.model(), size).unwrap();
    let water = Look::new(looking(&simulation, vec3(0.13, -0.3, 0.2), vec3(0.0, 0.0, 0.06), 0.52));
    let beads = Look { style: Style::Particles, colour: Colour::Pressure, cut_away: true, ..water };
    let goldens: [(&str, Look, &[u8]); 3] = [
        ("water", water, include_bytes!("../golden/water.png")),
        ("cut-away", Look { cut_away: true, ..water }, include_bytes!("../golden/cut-away.png")),
        ("particles", beads, include_bytes!("../golden/particles.png")),
    ];
    for (name, look, golden) in goldens {
        (studio.look, studio.samples) = (look, 1);
        let pixels = studio.photograph(&mut simulation).unwrap();
        if std::env::var_os("NOYES_BLESS").is_some() {
            let path =
                Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/golden/{name}.png"));
            std::fs::write(path, noyes::io::png(&pixels, size).unwrap()).unwrap();
            continue;
        }
        let mut expected = vec![0; 3 * pixels.len()];
        png::Decoder::new(std::io::Cursor::new(golden))
            .read_info()
            .unwrap()
            .next_frame(&mut expected)
            .unwrap();
        let difference = |(found, expected): (&[u8; 4], &[u8])| {
            (0..3).map(|c| f32::from(found[c].abs_diff(expected[c]))).sum::<f32>() / 3.0
        };
        let mean = pixels.iter().zip(expected.chunks(3)).map(difference).sum::<f32>()
            / pixels.len() as f32;
        // Another processor settles the particles a little differently, which moves the beads.
        assert!(
            mean < if look.style == Style::Water { 1.5 } else { 4.0 },
            "{name} differs by {mean} levels a pixel"
        );
    }
}

#[apply(test_case)]
fn a_framing_camera_shows_all_of_its_points() {
    for (half, size) in [
        (vec3(0.8, 0.3, 0.4), Vec2::new(333.0, 777.0)),
        (vec3(0.001, 0.02, 0.5), Vec2::new(1920.0, 1080.0)),
    ] {
        let bounds = noyes::geometry::Bounds { min: 3.0 - half, max: 3.0 + half };
        let aim = Camera::looking(vec3(0.4, -1.0, 0.4), Vec3::ZERO, 0.5);
        let camera = aim.framing(&bounds.corners(), size.x / size.y);
        let reach = bounds.corners().map(|corner| {
            (camera.project(corner, size).xy() / size * 2.0 - 1.0).abs().max_element()
        });
        assert!((0.9..1.0).contains(&reach.into_iter().fold(0.0, f32::max)));
    }
}
