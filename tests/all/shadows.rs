//! Shadows by spherical-harmonic exponentiation, against explicit products and against ray casting.

use std::f64::consts::PI;

use glam::{DVec2, DVec3, Quat, Vec3, Vec4, uvec2, uvec3, vec3};
use noyes::geometry::{Bounds, Form, spread_points};
use noyes::render::harmonics::{Harmonics, basis};
use noyes::render::view::SKY_GRADIENT;
use noyes::render::{Blockers, Pass};
use noyes::sim::BodyView;

use crate::pictures::{Shot, body_of};
use crate::support::{assert_near, tank};

const RAYS: usize = 3000;

fn directions() -> impl Iterator<Item = DVec3> {
    (0..RAYS).map(|n| {
        let z = 1.0 - 2.0 * (n as f64 + 0.5) / RAYS as f64;
        (DVec2::from_angle(n as f64 * PI * (3.0 - 5_f64.sqrt())) * (1.0 - z * z).sqrt()).extend(z)
    })
}

fn project(function: impl Fn(DVec3) -> f64) -> Harmonics {
    let mut sums = [0.0; 16];
    for direction in directions() {
        let value = function(direction) * 4.0 * PI / RAYS as f64;
        sums.iter_mut().zip(basis(direction)).for_each(|(sum, y)| *sum += y * value);
    }
    sums
}

fn dot(a: &Harmonics, b: &Harmonics) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The triple product: both functions are multiplied point by point, and projected again.
fn product(a: &Harmonics, b: &Harmonics) -> Harmonics {
    project(|direction| dot(a, &basis(direction)) * dot(b, &basis(direction)))
}

fn is_blocked(sphere: &Vec4, point: DVec3, direction: DVec3) -> bool {
    let centre = sphere.truncate().as_dvec3() - point;
    centre.dot(direction) > 0.0 && centre.cross(direction).length() < sphere.w.into()
}

#[apply(test_case)]
fn exponentiated_shadows_match_explicit_products_and_cast_rays() {
    // Three bodies hang over the floor, so that their shadows overlap.
    let body = |radius: f32, position: [f32; 3]| {
        format!(
            "[[body]]\nmaterial = 'stone'\nshape.sphere.radius = {radius}\nposition = {position:?}\n"
        )
    };
    let scene = tank(10.0, 0.0, [300.0, 300.0, 200.0], 0.0)
        + "[camera]\nvessel = 'hidden'\n"
        + &body(0.03, [0.0, 0.0, 0.045])
        + &body(0.025, [0.05, 0.02, 0.09])
        + &body(0.02, [-0.04, 0.04, 0.04]);
    let eye = vec3(0.0, -0.3, 0.02);
    let Some(mut shot) = Shot::new(&scene, uvec2(16, 8), eye, Vec3::ZERO) else { return };
    shot.studio.look.camera.field_of_view = 0.03;
    shot.studio.renderer.resize(uvec2(120, 8)).unwrap();
    let values = shot.values(Pass::Shadows);
    let spheres: Vec<Vec4> = shot.studio.frame.blockers.iter().map(|blocker| blocker.0).collect();

    let light =
        |direction: DVec3| direction.z.max(0.0) * (1.0 + f64::from(SKY_GRADIENT) * direction.z);
    let (lit, one) = (project(light), project(|_| 1.0));
    let (mut to_products, mut to_rays, mut darkest) = (0.0_f64, 0.0_f64, 1.0_f64);
    for (sight, shown) in values.into_iter().step_by(23) {
        let on_floor = (eye - sight * (eye.z - shot.floor()) / sight.z).as_dvec3();
        let point = shot.simulation.model().to_local(on_floor).as_dvec3();
        let shown = f64::from(shown.x);
        let past =
            |sphere: &Vec4| project(|direction| f64::from(!is_blocked(sphere, point, direction)));
        let multiplied =
            dot(&spheres.iter().fold(one, |all, sphere| product(&all, &past(sphere))), &lit)
                / dot(&one, &lit);
        let open = directions().filter(|&direction| {
            !spheres.iter().any(|sphere| is_blocked(sphere, point, direction))
        });
        let cast = open.map(light).sum::<f64>() / directions().map(light).sum::<f64>();
        (to_products, to_rays, darkest) = (
            to_products.max((shown - multiplied).abs()),
            to_rays.max((shown - cast).abs()),
            darkest.min(cast),
        );
    }
    println!(
        "greatest error: {to_products:.3} against products, {to_rays:.3} against rays, in shadows as dark as {darkest:.2}"
    );
    assert!(
        darkest < 0.6 && to_products < 0.05 && to_rays < 0.15,
        "{to_products} {to_rays} {darkest}"
    );
}

#[apply(test_case)]
fn a_bodys_spheres_have_its_volume_and_follow_it_as_it_moves_and_shrinks() {
    let mut blockers = Blockers::default();
    let bar = |half: Vec3| body_of(Form::Box { half }, uvec3(40, 16, 16));
    let (large, small) = (vec3(0.025, 0.01, 0.01), vec3(0.02, 0.006, 0.006));
    let first = bar(large);
    let moved = BodyView {
        orientation: Quat::from_rotation_z(0.7),
        translation: vec3(0.1, 0.0, 0.03),
        ..first.clone()
    };
    for (body, half) in [(first, large), (moved, large), (bar(small), small)] {
        let spheres = blockers.follow(std::slice::from_ref(&body));
        let volume: f64 =
            spheres.iter().map(|(sphere, _)| 4.0 / 3.0 * PI * f64::from(sphere.w).powi(3)).sum();
        assert_near(volume, body.field.volume(), 1e-3);
        let is_covered = |point: Vec3| {
            let point = body.translation + body.orientation * point;
            spheres.iter().any(|(sphere, _)| sphere.truncate().distance(point) < sphere.w + 0.003)
        };
        assert!(spread_points(Bounds::centred(half), 0..500).all(is_covered));
    }
}
