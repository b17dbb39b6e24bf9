//! `--meshes`: closed surfaces with the right volumes.

use std::collections::HashMap;
use std::path::Path;

use glam::{DVec3, UVec3, Vec3};
use noyes::geometry::{Bounds, Surface};
use tempfile::tempdir;

use crate::program::{command, numbers};
use crate::support::{assert_near, random_numbers, tank};

/// Each edge is walked once in each direction.
fn assert_closed(triangles: impl Iterator<Item = [u32; 3]>) {
    let mut edges = HashMap::new();
    for [a, b, c] in triangles {
        for edge in [(a, b), (b, c), (c, a)] {
            *edges.entry(edge).or_insert(0) += 1;
        }
    }
    assert!(
        edges.len() > 20
            && edges.iter().all(|(&(a, b), &count)| count == 1 && edges.get(&(b, a)) == Some(&1))
    );
}

/// Its volume, and any value at each vertex.
fn read_closed(path: &Path) -> (f64, Vec<f32>) {
    let bytes = std::fs::read(path).unwrap();
    let start = bytes.windows(11).position(|word| word == b"end_header\n").unwrap() + 11;
    let header = String::from_utf8(bytes[..start].into()).unwrap();
    let count: usize = header
        .lines()
        .find_map(|line| line.strip_prefix("element vertex "))
        .unwrap()
        .parse()
        .unwrap();
    let stride = if header.contains("property float transfer_coefficient") { 28 } else { 24 };
    let (vertices, faces) = bytes[start..].split_at(count * stride);
    let point = |index: u32| {
        DVec3::from(bytemuck::pod_read_unaligned::<[f64; 3]>(
            &vertices[index as usize * stride..][..24],
        ))
    };
    let triangles =
        || faces.chunks(13).map(|face| bytemuck::pod_read_unaligned::<[u32; 3]>(&face[1..]));
    assert_closed(triangles());
    let volume = triangles()
        .map(|corners| corners.map(|it| point(it) - point(0)))
        .map(|[a, b, c]| a.dot(b.cross(c)) / 6.0)
        .sum();
    (
        volume,
        vertices
            .chunks(stride)
            .filter(|_| stride > 24)
            .map(|vertex| bytemuck::pod_read_unaligned(&vertex[24..]))
            .collect(),
    )
}

#[apply(test_case)]
fn the_surface_of_pure_noise_is_closed() {
    let mut random = random_numbers(7);
    let values: Vec<f32> = (0..12 * 12 * 12).map(|_| random()).collect();
    let mean = values.iter().sum::<f32>() / values.len() as f32;
    let field = |point: Vec3| {
        let is_within = point.min_element() > 0.0 && point.max_element() < 12.0;
        if is_within {
            values[point.as_uvec3().dot(UVec3::new(1, 12, 144)) as usize] - 0.6 * mean
        } else {
            1.0
        }
    };
    assert_closed(
        Surface::of(Bounds { min: Vec3::ZERO, max: Vec3::splat(12.0) }, UVec3::splat(12), field)
            .triangles(),
    );
}

#[apply(test_case)]
fn bodies_and_liquid_are_closed_and_have_their_volumes_as_they_dissolve() {
    let folder = tempdir().unwrap();
    let body = |name: &str, rest: &str| {
        format!("[[body]]\nname = \"{name}\"\nmaterial = 'salt'\nmotion = 'fixed'\n{rest}\n")
    };
    let scene = tank(5.0, 0.4, [100.0, 60.0, 70.0], 60.0)
        + "[dissolution]\nspeedup = 200\n"
        + &body(
            "ring",
            "shape.torus = { major_radius = 0.012, minor_radius = 0.005 }\nposition = [-0.025, 0, 0.03]\nrotate_deg = [30, 0, 0]",
        )
        + &body(
            "a/thin\\nplate",
            "shape.box.size = [0.03, 0.02, 0.0015]\nposition = [0.025, 0, 0.03]\nrotate_deg = [10, 50, 20]",
        );
    std::fs::write(folder.path().join("s.toml"), scene).unwrap();
    command(folder.path(), "run --scene s.toml --no-picture --meshes 2.5 --out o").success();
    let at = |name: &str| folder.path().join("o").join(name);
    let masses = numbers(&at("bodies.csv"), "mass_kg");
    for (frame, masses) in [(0, &masses[..2]), (1, &masses[masses.len() - 2..])] {
        for (index, mass) in masses.iter().enumerate() {
            let (volume, coefficients) =
                read_closed(&at(&format!("meshes/body-{index}_{frame:06}.ply")));
            assert_near(volume, mass / 2170.0, 0.02);
            let mean = coefficients.iter().sum::<f32>() / coefficients.len() as f32;
            assert!((1e-6..1e-3).contains(&mean), "{mean}");
        }
    }
    assert!(masses[masses.len() - 1] < 0.8 * masses[1]);
    let liquid = numbers(&at("series.csv"), "liquid_volume_m3");
    assert_near(read_closed(&at("meshes/liquid_000000.ply")).0, liquid[0], 0.02);
}
