//! Random shapes. Each is its own mirror image in x, so a scene is mirrored by its poses alone.

use fastrand::Rng;
use glam::{DVec3, dvec3};

use super::frame::list;

/// The square frustum of `FRUSTUM_FILE`, whose bounding box is a cube. Its foot is the narrow end.
pub const FRUSTUM: &str = "\
    v -4 -4 -5\nv 4 -4 -5\nv 4 4 -5\nv -4 4 -5\nv -5 -5 5\nv 5 -5 5\nv 5 5 5\nv -5 5 5\n\
    f 4 3 2 1\nf 5 6 7 8\nf 1 2 6 5\nf 2 3 7 6\nf 3 4 8 7\nf 4 1 5 8\n";
pub const FRUSTUM_FILE: &str = "frustum.obj";

pub fn between(random: &mut Rng, low: f64, high: f64) -> f64 {
    low + (high - low) * random.f64()
}

pub fn log_between(random: &mut Rng, low: f64, high: f64) -> f64 {
    between(random, low.ln(), high.ln()).exp()
}

pub fn sphere(radius: f64) -> String {
    format!("shape.sphere.radius = {radius:?}")
}

pub fn cuboid(size: DVec3) -> String {
    format!("shape.box.size = {}", list(size))
}

pub fn cylinder(radius: f64, height: f64) -> String {
    format!("shape.cylinder = {{ radius = {radius:?}, height = {height:?} }}")
}

pub fn capsule(radius: f64, height: f64) -> String {
    format!("shape.capsule = {{ radius = {radius:?}, height = {height:?} }}")
}

pub fn frustum(size: f64) -> String {
    format!("shape.mesh = {{ file = '{FRUSTUM_FILE}', size = {size:?} }}")
}

/// The second part is raised by `rise`.
pub fn join(kind: &str, first: &str, second: &str, rise: f64) -> String {
    format!("shape.{kind} = [{{ {first} }}, {{ {second}, position = [0, 0, {rise:?}] }}]")
}

/// A shape that fits in a ball of this radius and stands firmly on a level floor, with its height.
pub fn standing(random: &mut Rng, radius: f64) -> (String, f64) {
    let height = radius * log_between(random, 0.12, 1.1);
    let across = (radius * radius - height * height / 4.0).sqrt();
    match random.u8(0..5) {
        0 => (cuboid(dvec3(1.5 * across, 1.3 * across, height)), height),
        1 => (cylinder(across, height), height),
        2 => (frustum(1.15 * radius), 1.15 * radius),
        3 => {
            let (minor, major) = (0.25 * radius, 0.75 * radius);
            let torus = format!("major_radius = {major:?}, minor_radius = {minor:?}");
            (format!("shape.torus = {{ {torus} }}"), 2.0 * minor)
        }
        _ => {
            let wall = radius * between(random, 0.08, 0.25);
            let [outside, inside] = [0.0, wall].map(|less| cylinder(0.8 * radius - less, radius));
            (join("difference", &outside, &inside, wall), radius)
        }
    }
}

/// Any shape that fits in a ball of this radius.
pub fn any(random: &mut Rng, radius: f64) -> String {
    let thin = radius * log_between(random, 0.1, 0.7);
    match random.u8(0..9) {
        0 | 1 => sphere(radius),
        2 => capsule(thin, 2.0 * radius),
        3 => format!("{}\nscale = [1, 0.7, {:?}]", sphere(radius), between(random, 0.3, 1.0)),
        4 => {
            let bar = dvec3(1.7 * radius, thin, thin);
            join("union", &cuboid(bar), &cuboid(dvec3(bar.y, bar.z, bar.x)), 0.0)
        }
        5 => join("intersection", &sphere(radius), &sphere(radius), 0.8 * radius),
        _ => standing(random, radius).0,
    }
}
