//! glTF, with its poses, instances and kinds of primitive.

use glam::{DVec3, Vec3, dvec3};
use serde_json::{Value, json};

use super::checks::{assert_box, load};
use super::samples::{FACES, Gltf, SIDES, STRIPS, corners};

#[apply(test_case)]
fn a_gltf_mesh_has_the_pose_of_its_morph_weights_and_skin() {
    let (mut gltf, min) = (Gltf::posed(), dvec3(10.0, 4.0, -1.0));
    assert_box("box.gltf", gltf.0.to_string(), min, dvec3(2.0, 2.0, 3.0));
    gltf.0["nodes"][0]["weights"] = json!([0, 1]);
    assert_box("box.gltf", gltf.0.to_string(), min, dvec3(5.0, 2.0, 3.0));
}

#[apply(test_case)]
fn gltf_positions_may_be_quantized_and_instanced() {
    let mut gltf = Gltf::new();
    let extreme = |x: f32| if x > 0.0 { i16::MAX } else { i16::MIN };
    let packed = corners().map(|corner| corner.extend(0.0).to_array().map(extreme));
    let packed = gltf.add("VEC3", 5122, &packed);
    gltf.0["accessors"][packed]["normalized"] = json!(true);
    gltf.primitive()["attributes"]["POSITION"] = json!(packed);
    gltf.0["nodes"][0]["scale"] = json!([1, 2, 3]);
    assert_box("box.gltf", gltf.0.to_string(), -SIDES, 2.0 * SIDES);

    let places = gltf.add("VEC3", 5126, &[Vec3::ZERO, Vec3::Y * 2.0]);
    gltf.0["nodes"][0]["extensions"] =
        json!({ "EXT_mesh_gpu_instancing": { "attributes": { "TRANSLATION": places } } });
    assert_box("box.gltf", gltf.0.to_string(), -SIDES, dvec3(2.0, 8.0, 6.0));
}

#[apply(test_case)]
fn gltf_strips_and_fans_load_and_lines_are_ignored() {
    for (mode, lists) in [(5, STRIPS.map(Vec::from).to_vec()), (6, FACES.map(Vec::from).to_vec())] {
        let mut gltf = Gltf::new();
        let mut primitives =
            vec![json!({ "attributes": { "POSITION": 99 }, "mode": 1 }), json!({})];
        for list in lists {
            let indices = gltf.add("SCALAR", 5125, &list);
            primitives
                .push(json!({ "attributes": { "POSITION": 0 }, "indices": indices, "mode": mode }));
        }
        gltf.0["meshes"][0]["primitives"] = primitives.into();
        assert_box("box.gltf", gltf.0.to_string(), DVec3::ZERO, SIDES);
    }
}

#[apply(test_case)]
fn gltf_data_that_is_not_the_shape_is_ignored() {
    let edits: [fn(&mut Gltf); 7] = [
        |gltf| gltf.0["scenes"] = json!([{}]),
        |gltf| gltf.0["scenes"] = json!([]),
        |gltf| (gltf.0["scenes"], gltf.0["nodes"]) = (json!([{ "nodes": [] }]), json!([])),
        |gltf| gltf.0["extensionsRequired"] = json!(["KHR_texture_basisu", "VENDOR_shine"]),
        |gltf| {
            gltf.0["materials"] = json!([{ "alphaMode": 7 }]);
            gltf.0["images"] = json!([{ "uri": "lost.png" }]);
            gltf.primitive()["material"] = json!(-1);
            gltf.primitive()["attributes"]["COLOR_0"] = Value::Null;
            gltf.primitive()["extensions"] = Value::Null;
        },
        |gltf| {
            let normals = gltf.add("VEC9", 1, &[0_u8]);
            gltf.0["buffers"][normals]["uri"] = json!("lost.bin");
            gltf.primitive()["attributes"] =
                json!({ "POSITION": 0.0, "NORMAL": normals, "_A": -1 });
        },
        |gltf| gltf.primitive()["extensions"] = json!({ "KHR_draco_mesh_compression": {} }),
    ];
    for edit in edits {
        let mut gltf = Gltf::new();
        edit(&mut gltf);
        let name = b"\xef\xbb\xbf{\"extras\":\"W\xfcrfel\",";
        assert_box(
            "box.gltf",
            [name, &gltf.0.to_string().as_bytes()[1..]].concat(),
            DVec3::ZERO,
            SIDES,
        );
    }
}

/// Every number in a JSON value.
fn numbers_in(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::Array(items) => items.iter_mut().flat_map(numbers_in).collect(),
        Value::Object(fields) => fields.values_mut().flat_map(numbers_in).collect(),
        Value::Number(_) => vec![value],
        _ => Vec::new(),
    }
}

#[apply(test_case)]
fn no_number_in_a_gltf_file_causes_a_panic() {
    let original = Gltf::posed().0;
    for place in 0..numbers_in(&mut original.clone()).len() {
        for number in [-1.0, 0.0, 1.0, 2.0, 0.5, 5120.0, 1e19, 1e300] {
            let mut changed = original.clone();
            *numbers_in(&mut changed)[place] = json!(number);
            if let Ok(mesh) = load("box.gltf", changed.to_string()) {
                assert!(mesh.bounds().size().max_element() <= 1.001, "{changed}");
            }
        }
    }
}
