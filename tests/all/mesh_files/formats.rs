//! What each format may hold, as scanners and CAD programs write it.

use std::fs;
use std::path::Path;

use glam::{DVec3, Vec3, dvec3, vec3};
use noyes::geometry::{MeshFormat, read_mesh, spread_points};
use noyes::model::Geometry;
use noyes::scene::Source;
use serde_json::json;
use tempfile::tempdir;

use super::checks::{assert_box, assert_refused, load, volume};
use super::samples::{
    Gltf, PLY_FACES, PLY_VERTICES, SIDES, STRIPS, binary_stl, box_object, corners, face_lines,
    files, model_part, obj, off, package, ply_header, text_ply, text_stl, three_mf, vertex_lines,
    write_files,
};
use crate::program::{command, notes};
use crate::support::assert_near;

/// Tests run in the root of the source.
const CASES: &str = "tests/cases/meshes";

#[apply(test_case)]
fn every_format_gives_the_same_solid() {
    let folder = tempdir().unwrap();
    write_files(folder.path());
    for (name, _) in &files()[1..] {
        assert_near(
            volume(
                &read_mesh(&folder.path().join(name))
                    .unwrap_or_else(|error| panic!("{name}: {error:#}")),
            ),
            6.0,
            1e-3,
        );
    }
}

#[apply(test_case)]
fn each_case_is_a_cube_or_is_refused_with_its_cause() {
    let refusals = [("lines_only.obj", "no faces"), ("bad_uri.gltf", "W%FCrfel.bin")];
    let entries: Vec<_> = fs::read_dir(CASES).unwrap().map(Result::unwrap).collect();
    assert!(entries.len() >= 14);
    for entry in entries {
        let name = entry.file_name().into_string().unwrap();
        if let Some((_, cause)) = refusals.iter().find(|(refused, _)| *refused == name) {
            let said = notes(command(Path::new(CASES), &format!("check --mesh {name}")).code(2));
            assert!(said.contains(cause), "{said}");
            continue;
        }
        let mesh = read_mesh(&entry.path()).unwrap_or_else(|error| panic!("{name}: {error:#}"));
        let side: f64 = if name == "morph_target.gltf" { 2.0 } else { 1.0 };
        assert_eq!((f64::from(mesh.file_size), mesh.boundary_edges), (side, 0), "{name}");
        assert_near(volume(&mesh), side.powi(3), 1e-3);
    }
}

#[apply(test_case)]
fn obj_data_that_is_not_the_shape_is_ignored() {
    let clean = obj(DVec3::ZERO);
    let variants: [Vec<u8>; 7] = [
        format!("vn nan\nvt\nvp x\ng\no\ns on\nusemtl\nmtllib\np 99\nl 1 99 3\nf 1 2\n{clean}")
            .into(),
        // Shift JIS names can end in the byte of a backslash.
        [b"o \x95\x5c\n", clean.replace("\nv", "\n# C:\\models\\\nv").as_bytes()].concat(),
        clean.replace('\n', "\r").into(),
        clean.replace('\n', "# note\n").replace(" -", "\\\r\n\t-").into(),
        (face_lines("f ", 1, "/99/99\n") + &vertex_lines("v ", DVec3::ZERO, " red\n")).into(),
        format!("v nan nan nan\nv 1e9 0 0\nf 2 2 2\n{clean}").into(),
        format!("{clean}\0\x1a").into(),
    ];
    for bytes in variants {
        assert_box("box.obj", bytes, DVec3::ZERO, SIDES);
    }
    assert_refused("box.obj", "v 0 0 0\r\nv 0,5 0 0\r\n", "line 2: `0,5`");
    assert_refused("box.obj", "v 0 0\nv 1 0 0\n", "line 1: a vertex needs three");
    assert_refused("box.obj", clean.clone() + "f 1 2 9", "a vertex that it does not have");
    assert_refused("box.obj", clean.clone() + "f 0 1 2", "a vertex that it does not have");
    assert_refused("box.obj", clean.clone() + "v nan 0 0\nf 1 2 9", "not a finite number");
    assert_refused("box.obj", clean + "surf 0 1 0 1 1 2 3 4", "NURBS");
}

#[apply(test_case)]
fn a_concave_face_leaves_its_notch_empty() {
    // An L-shaped prism, whose ends start at a corner that cannot see all the others.
    let outline = [(2, 0), (2, 1), (1, 1), (1, 2), (0, 2), (0, 0)];
    let vertices = [0, 1].map(|z| outline.map(|(x, y)| format!("v {x} {y} {z}\n")).concat());
    let sides =
        [1, 2, 3, 4, 5, 6].map(|a| format!("f {a} {} {} {}\n", a % 6 + 1, a % 6 + 7, a + 6));
    let text = vertices.concat() + &sides.concat() + "f 1 6 5 4 3 2\nf 7 8 9 10 11 12\n";
    let mesh = load("angle.obj", text).unwrap();
    let is_in_notch = |point: Vec3| point.x > 0.0 && point.y > 0.0;
    assert!(spread_points(mesh.bounds(), 1..3000).all(|p| mesh.contains(p) != is_in_notch(p)));
    assert_near(mesh.distance(vec3(0.1, 0.1, 0.25)).into(), 0.1, 1e-5);
    assert_eq!(mesh.boundary_edges, 0);
}

#[apply(test_case)]
fn an_stl_file_is_told_by_its_content_and_not_its_header() {
    let text = text_stl(DVec3::ZERO);
    let variants: [Vec<u8>; 8] = [
        binary_stl("solid a\nfacet normal 0 0 0\nendloop\nendsolid a\n", 12),
        binary_stl("solid", 0),
        [binary_stl("solid", 12), b"\r\n".into()].concat(),
        text.replace("0 0 0", "-1.#IND 1,0").into(),
        text.replace("box", "vertex loop facet").replace('\n', " ").into(),
        text.replace("endsolid box\n", "").into(),
        format!("\u{feff}\n  {text}").into(),
        [b"solid W\xfcrfel\0\0", &text.as_bytes()[9..]].concat(),
    ];
    for bytes in variants {
        assert_box("box.stl", bytes, DVec3::ZERO, SIDES);
    }
    assert_refused("box.stl", &binary_stl("solid", 12)[..400], "ends too soon");
    assert_refused("box.stl", &text[..text.rfind("outer").unwrap()], "ends too soon");
    assert_refused("box.stl", "solid a\nendsolid a\n", "no faces");
}

#[apply(test_case)]
fn ply_strips_load_and_other_properties_are_ignored() {
    let strips = STRIPS.map(|strip| strip.map(|n| n as i32)).join(&-1);
    let strip_element = "element tristrips 1\nproperty list int int vertex_indices\n";
    let mut binary = ply_header(
        "binary_little_endian",
        &[
            "element camera 1\nproperty list uchar short x\nelement nothing 99999999999999\n",
            PLY_VERTICES,
            "property half red\n",
            strip_element,
            "element edge 5\nproperty int cut_off\n",
        ],
    )
    .replace('\n', "\r\n")
    .into_bytes();
    binary.extend([2, 10, 10, 13, 10]);
    for corner in corners() {
        binary.extend([bytemuck::bytes_of(&corner.as_dvec3()), &[10, 13]].concat());
    }
    binary.extend([17].iter().chain(&strips).flat_map(|n| n.to_le_bytes()));
    assert_box("strips.ply", binary, DVec3::ZERO, SIDES);

    let vertices = |suffix| vertex_lines("", DVec3::ZERO, suffix);
    let strips: String = strips.iter().map(|n| format!(" {n}")).collect();
    let colours = "property uchar red\nproperty uchar green\nproperty string blue\n";
    let variants: [Vec<u8>; 4] = [
        (ply_header("ascii", &[PLY_VERTICES, strip_element]) + &vertices("\n") + "17" + &strips)
            .into(),
        (ply_header("ascii", &[PLY_VERTICES, colours, PLY_FACES, colours])
            + &vertices(" 0.5 -nan(ind)\n\n")
            + &face_lines("4 ", 0, " 300 1 2 3\n"))
            .into(),
        (ply_header("ascii", &[PLY_FACES, PLY_VERTICES])
            + &face_lines("4 ", 0, "\n")
            + &vertices("\n"))
            .into(),
        [b"ply\ncomment W\xfcrfel\n\nobj_info\n", &text_ply(DVec3::ZERO).as_bytes()[4..]].concat(),
    ];
    for bytes in variants {
        assert_box("box.ply", bytes, DVec3::ZERO, SIDES);
    }
}

#[apply(test_case)]
fn off_loads_with_any_keyword_and_with_colours() {
    let body = vertex_lines("", DVec3::ZERO, " 1 0 0 1\n") + &face_lines("4 ", 0, " 255 0 0\n");
    for head in ["COFF\n# é\n\n8 6 0\n", "OFF8 6 0\n", "OFF 8 6\n", "8 6 12\n", "4nOFF\n3\n8 6 0\n"]
    {
        assert_box("box.off", format!("{head}{body}"), DVec3::ZERO, SIDES);
    }
    assert_refused("box.off", "OFF BINARY\n\0\0\0\x08", "binary OFF");
}

#[apply(test_case)]
fn a_3mf_build_places_components_from_any_part_in_its_own_unit() {
    // The part's centimetres become millimetres, then x and y are swapped, then z is halved.
    let part = model_part("unit='centimeter'", &box_object(DVec3::ZERO), "");
    let support = box_object(DVec3::splat(99.0)).replace("id='1'", "id='3' type='support'");
    let assembly = "<object id='1' name='~'><components><component objectid='3'/>\
        <component p:path='/3D/a&amp;b.model' objectid='1' transform='0 1 0 1 0 0 0 0 1 0 0 4'/>\
        </components></object>";
    let item = "<item objectid='1' transform='1 0 0 0 1 0 0 0 .5 7 0 0'/>";
    let root = model_part("", &(support + assembly), item);
    let root: Vec<u8> = root.bytes().map(|byte| if byte == b'~' { 0xfc } else { byte }).collect();
    let bytes = package(root, &[("3D/a&b.model", &part)]);
    assert_box("box.3mf", bytes, dvec3(7.0, 0.0, 2.0), dvec3(20.0, 10.0, 15.0));

    // A mirrored copy inside the box is solid, and no cavity.
    let items =
        "<item objectid='1'/><item objectid='1' transform='-.5 0 0 0 .5 0 0 0 .5 .7 .5 .5'/>";
    let built = |objects: &str, items| package(model_part("", objects, items), &[]);
    assert_box("box.3mf", built(&box_object(DVec3::ZERO), items), DVec3::ZERO, SIDES);

    let cycle = "<object id='1'><components><component objectid='1'/></components></object>";
    assert_refused("box.3mf", built(cycle, items), "contains itself");
    assert_refused("box.3mf", built("", items), "object 1");
    assert_refused("box.3mf", &three_mf("", DVec3::ZERO)[..300], "zip");
    assert_refused("box.3mf", three_mf("unit='cubit'", DVec3::ZERO), "cubit");
}

/// A scene whose one body is this file, with these further keys.
fn geometry(name: &str, bytes: impl AsRef<[u8]>, keys: &str) -> Geometry {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join(name), bytes).unwrap();
    let text = format!(
        "simulation = {{ spacing = 0.01, duration = 1 }}\ncontainer.shape.sphere.radius = 1\n\
         [[body]]\nmaterial = 'salt'\nshape.mesh = {{ file = '{name}'{keys} }}"
    );
    let scene = Source::from_text("test.toml", &text).scene().unwrap();
    Geometry::new(&scene, folder.path()).unwrap()
}

#[apply(test_case)]
fn a_3mf_file_has_its_own_unit_unless_the_scene_gives_one_and_stands_on_z() {
    for (unit, keys, metres) in
        [("unit='inch'", "", 0.0254), ("", "", 1e-3), ("unit='inch'", ", unit = 'cm'", 1e-2)]
    {
        let geometry = geometry("box.3mf", three_mf(unit, DVec3::ZERO), keys);
        let size = geometry.bodies[0].shape.bounds().size().as_dvec3();
        assert!(size.abs_diff_eq(SIDES * metres, 1e-7), "{unit}{keys}: {size}");
    }
    let is_z_up = |name| MeshFormat::of(Path::new(name)).unwrap().is_usually_z_up();
    assert_eq!(["a.3MF", "a.stl", "a.obj", "a.off"].map(is_z_up), [true, true, false, false]);
}

#[apply(test_case)]
fn only_an_open_mesh_gets_a_note() {
    let closed = obj(DVec3::ZERO);
    let notes = |text: &str| geometry("box.obj", text, ", unit = 'cm'").notes;
    assert_eq!(notes(&closed), [""; 0]);
    let open = notes(&closed[..closed.rfind('f').unwrap()]);
    assert!(open.len() == 1 && open[0].contains("box.obj is open along 4 edges"), "{open:?}");
}

#[apply(test_case)]
fn coordinates_far_from_the_origin_keep_their_precision() {
    let min = dvec3(512_345_678.3, -4_123_456_789.7, 250.1);
    assert_box("far.obj", obj(min), min, SIDES);
    assert_box("far.off", off(min), min, SIDES);
    assert_box("far.stl", text_stl(min), min, SIDES);
    assert_box("far.ply", text_ply(min), min, SIDES);
    assert_box("far.3mf", three_mf("", min), min, SIDES);
    let mut gltf = Gltf::new();
    gltf.0["nodes"][0]["translation"] = json!(min);
    assert_box("far.glb", gltf.glb(), min, SIDES);
}
