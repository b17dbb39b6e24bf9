//! A file that cannot be read is refused with its cause.

use std::fs;

use glam::DVec3;
use noyes::geometry::read_mesh;
use proptest::prelude::*;
use serde_json::json;
use tempfile::tempdir;

use super::checks::{assert_refused, load};
use super::samples::{
    Gltf, PLY_VERTICES, binary_stl, box_object, files, model_part, package, ply_header, write_files,
};
use crate::support::{damage, seeded};

#[apply(test_case)]
fn a_mesh_past_a_limit_or_with_no_faces_is_refused() {
    let folder = tempdir().unwrap();
    let refusal = |name: &str| format!("{:#}", read_mesh(&folder.path().join(name)).err().unwrap());
    let points = |count: u64| {
        format!("ply\nformat ascii 1.0\nelement vertex {count}\nproperty float x\nend_header\n1\n")
    };
    fs::write(folder.path().join("cloud.ply"), points(1)).unwrap();
    fs::write(folder.path().join("huge.ply"), points(4_000_000_000)).unwrap();
    fs::File::create(folder.path().join("huge.obj")).unwrap().set_len(2 << 30).unwrap();
    assert!(
        refusal("cloud.ply").contains("no faces")
            && refusal("huge.ply").contains("limit")
            && refusal("huge.obj").contains("1 GiB")
    );
}

#[apply(test_case)]
fn compressed_and_cad_files_are_refused_with_what_to_do() {
    for extension in ["KHR_draco_mesh_compression", "EXT_meshopt_compression"] {
        let mut gltf = Gltf::new();
        gltf.0["extensionsRequired"] = json!([extension]);
        assert_refused("box.glb", gltf.glb(), "export it without Draco or meshopt");
    }
    assert_refused("old.gltf", r#"{"asset":{"version":"1.0"},"nodes":{}}"#, "export it as glTF 2");
    assert_refused("bad.gltf", r#"{"nodes":7}"#, "not valid glTF at line 1");
    for name in ["part.STEP", "part.stp", "part.igs", "part.SLDPRT", "part.f3d"] {
        assert_refused(name, "ISO-10303-21;", "exporting it as STL or 3MF");
    }
    assert_refused("figure.fbx", "Kaydara", "exporting it as glTF");
}

#[apply(test_case)]
fn a_count_that_the_file_cannot_back_is_refused() {
    assert_refused("box.stl", binary_stl("", u32::MAX), "room for 12");
    assert_refused("box.off", "OFF\n50000000 1 0\n0 0 0\n", "ends too soon");
    assert_refused("box.off", "OFF\n1 1 0\n0 0 0\n99999999999 0 0 0\n", "ends too soon");
    let list = "element face 1\nproperty list uint int vertex_indices\n";
    let header = ply_header("binary_big_endian", &[list, PLY_VERTICES]);
    assert_refused("box.ply", [header.as_bytes(), &[255; 4]].concat(), "ends too soon");
    for (accessor, count, cause) in
        [(0, 1e18, "too short"), (1, 3e7, "too short"), (1, 1e18, "limit")]
    {
        let mut gltf = Gltf::new();
        gltf.0["accessors"][accessor]["count"] = json!(count);
        assert_refused("box.gltf", gltf.0.to_string(), cause);
    }
    // Each object holds two of the one before.
    let doubling = (2..60).map(|id| {
        let component = format!("<component objectid='{}'/>", id - 1);
        format!("<object id='{id}'><components>{component}{component}</components></object>")
    });
    let objects = box_object(DVec3::ZERO) + &doubling.collect::<String>();
    assert_refused(
        "box.3mf",
        package(model_part("", &objects, "<item objectid='59'/>"), &[]),
        "limit",
    );
}

proptest! {
    #![proptest_config(seeded(300))]

    #[apply(test_case)]
    fn a_damaged_mesh_is_read_or_refused(seed: u64) {
        let folder = tempdir().unwrap();
        write_files(folder.path());
        for (name, bytes) in &files()[1..] {
            fs::write(folder.path().join(name), damage(bytes, seed)).unwrap();
            match read_mesh(&folder.path().join(name)) {
                Ok(mesh) => prop_assert!(mesh.bounds().size().max_element() <= 1.001),
                Err(error) => prop_assert!(!error.to_string().is_empty()),
            }
        }
        let part = model_part("", &box_object(DVec3::ZERO), "<item objectid='1'/>");
        if let Ok(mesh) = load("box.3mf", package(damage(part.as_bytes(), seed), &[])) {
            prop_assert!(mesh.bounds().size().max_element() <= 1.001);
        }
    }
}
