//! Faces that are repeated, double-sided, missing or wound either way still bound a solid.

use glam::{DVec3, Vec3, vec3};
use noyes::geometry::{Bounds, Mesh, read_mesh, spread_points};
use proptest::prelude::*;

use super::checks::{load, volume};
use super::samples::{FACES, block, obj};
use crate::support::{assert_near, mesh_file, seeded};

#[apply(test_case)]
fn parts_wound_against_each_other_join_unless_one_is_a_cavity() {
    for is_inverted in [false, true] {
        let with = |min: Vec3, is_against: bool| {
            let parts = [
                block(Vec3::ZERO, Vec3::splat(4.0), is_inverted),
                block(min, min + 2.0, is_inverted != is_against),
            ];
            volume(&Mesh::new(parts.concat()).unwrap())
        };
        assert_near(with(vec3(3.0, 1.0, 1.0), false), 68.0, 0.005);
        assert_near(with(vec3(3.0, 1.0, 1.0), true), 68.0, 0.005);
        assert_near(with(vec3(5.0, 1.0, 1.0), true), 72.0, 0.005);
        assert_near(with(Vec3::ONE, true), 56.0, 0.005);
    }
}

#[apply(test_case)]
fn real_meshes_have_the_boundary_edges_that_trimesh_counts() {
    let meshes = [
        ("bunny_stanford_open.obj", 223),
        ("teapot_utah.obj", 160),
        ("mug_hollow.obj", 0),
        ("duck.glb", 0),
        ("bottle_binary_le.ply", 0),
        ("plate_holes_mm_binary_solid_header.STL", 0),
    ];
    for (name, count) in meshes {
        let Some(file) = mesh_file(name) else { return };
        assert_eq!(read_mesh(&file).unwrap().boundary_edges, count, "{name}");
    }
}

#[apply(test_case)]
fn a_double_sided_mesh_keeps_its_cavity_and_its_holes() {
    let both_sides = |front: &[[Vec3; 3]]| {
        Mesh::new(front.iter().flat_map(|&[a, b, c]| [[a, b, c], [c, b, a]]).collect()).unwrap()
    };
    let outer = block(Vec3::ZERO, Vec3::splat(4.0), false);
    let hollow = [outer.clone(), block(Vec3::ONE, Vec3::splat(3.0), true)].concat();
    assert_near(volume(&both_sides(&hollow)), 56.0, 0.005);
    let open = both_sides(&outer[2..]);
    assert_near(volume(&open), 64.0, 0.005);
    assert_eq!(open.boundary_edges, 4);
}

#[apply(test_case)]
fn any_of_a_boxs_faces_may_be_double_sided_along_either_diagonal() {
    for (sides, turn) in (0..64).flat_map(|sides| [(sides, 0), (sides, 1)]) {
        let mut text = obj(DVec3::ZERO);
        for (_, mut face) in (0..).zip(FACES).filter(|(n, _)| sides >> n & 1 == 1) {
            face.reverse();
            face.rotate_left(turn);
            text += &format!("f {}\n", face.map(|n| (n + 1).to_string()).join(" "));
        }
        let mesh = load("box.obj", &text).unwrap();
        assert_eq!((mesh.corners().count(), mesh.boundary_edges), (36, 0), "{text}");
        assert!(spread_points(mesh.bounds(), 0..200).all(|point| mesh.contains(point)), "{text}");
    }
}

#[apply(test_case)]
fn a_part_that_fills_a_cavity_exactly_makes_it_solid() {
    let inner = |is_inverted| block(Vec3::ONE, Vec3::splat(3.0), is_inverted);
    let parts = [block(Vec3::ZERO, Vec3::splat(4.0), false), inner(true), inner(false)];
    assert_near(volume(&Mesh::new(parts.concat()).unwrap()), 64.0, 1e-3);
}

proptest! {
    #![proptest_config(seeded(200))]

    /// A block of cubes that share walls. Each face starts at any corner, so that its copies are
    /// divided along either diagonal.
    #[apply(test_case)]
    fn repeated_faces_and_shared_walls_leave_one_closed_surface(
        counts in [1..4_u32, 1..3, 1..3],
        copies in 1..3_usize,
        has_backs: bool,
        seed: u64,
    ) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut faces = Vec::new();
        for cell in 0..counts.iter().product() {
            let min = glam::uvec3(cell % counts[0], cell / counts[0] % counts[1], cell / counts[0] / counts[1]).as_vec3();
            let corners = Bounds { min, max: min + 1.0 }.corners();
            for mut face in FACES.repeat(copies) {
                face.rotate_left(random.usize(..4));
                if has_backs && random.bool() {
                    face.reverse();
                }
                faces.push(face.map(|n| corners[n as usize]));
            }
        }
        random.shuffle(&mut faces);
        let triangles = faces.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]);
        let mesh = Mesh::new(triangles.collect()).unwrap();
        let [x, y, z] = counts;
        prop_assert_eq!(mesh.corners().count() as u32, 12 * (x * y + y * z + z * x));
        prop_assert_eq!(mesh.boundary_edges, 0);
        prop_assert!(spread_points(mesh.bounds(), 0..200).all(|point| mesh.contains(point)));
    }
}
