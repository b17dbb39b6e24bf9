//! Meshes in each format, as scanners and CAD programs write them.

use std::fs;
use std::io::{Cursor, Write};
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use glam::{DVec3, Mat4, Vec3, dvec3, vec3};
use noyes::geometry::{Bounds, Mesh, MeshFormat, read_mesh, spread_points, volume_within};
use noyes::model::Geometry;
use noyes::scene::Source;
use proptest::prelude::*;
use serde_json::{Value, json};
use tempfile::tempdir;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::program::{command, notes};
use crate::support::{assert_near, damage, mesh_file, seeded};

/// Tests run in the root of the source.
const CASES: &str = "tests/cases/meshes";

/// The sides of the box that most files here hold.
const SIDES: DVec3 = dvec3(1.0, 2.0, 3.0);

/// A box's faces, wound outwards, by the indices of `Bounds::corners`.
const FACES: [[u32; 4]; 6] =
    [[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]];

/// The same faces as two triangle strips.
const STRIPS: [[u32; 8]; 2] = [[0, 2, 1, 3, 5, 7, 4, 6], [7, 3, 6, 2, 4, 0, 5, 1]];

fn indices() -> impl Iterator<Item = [u32; 3]> {
    FACES.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]])
}

fn block(min: Vec3, max: Vec3, is_inverted: bool) -> Vec<[Vec3; 3]> {
    let corners = Bounds { min, max }.corners();
    indices()
        .map(|[a, b, c]| {
            if is_inverted { [b, a, c] } else { [a, b, c] }.map(|n| corners[n as usize])
        })
        .collect()
}

/// In the file's own units.
fn volume(mesh: &Mesh) -> f64 {
    volume_within(mesh.bounds(), |point| mesh.contains(point)) * f64::from(mesh.file_size).powi(3)
}

fn load(name: &str, bytes: impl AsRef<[u8]>) -> Result<Mesh, String> {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join(name), bytes).unwrap();
    read_mesh(&folder.path().join(name)).map_err(|error| format!("{error:#}"))
}

#[track_caller]
fn assert_refused(name: &str, bytes: impl AsRef<[u8]>, cause: &str) {
    let said = load(name, bytes).err().expect("it should be refused");
    assert!(said.contains(cause), "{name}: {said}");
}

/// The file is a closed, solid box with these sides and this low corner.
#[track_caller]
fn assert_box(name: &str, bytes: impl AsRef<[u8]>, min: DVec3, sides: DVec3) {
    let mesh = load(name, bytes).unwrap();
    let size = (mesh.bounds().size() * mesh.file_size).as_dvec3();
    assert!(size.abs_diff_eq(sides, 1e-5), "{name} has the size {size}");
    let centre = mesh.file_centre;
    assert!(centre.abs_diff_eq(min + sides / 2.0, 1e-5), "{name} has the centre {centre}");
    assert_near(volume(&mesh), sides.element_product(), 1e-3);
    assert_eq!(mesh.boundary_edges, 0, "{name}");
}

fn corners() -> [Vec3; 8] {
    Bounds { min: Vec3::ZERO, max: SIDES.as_vec3() }.corners()
}

/// A line for each corner of the box with this low corner.
fn vertex_lines(prefix: &str, min: DVec3, suffix: &str) -> String {
    let line = |DVec3 { x, y, z }| format!("{prefix}{x} {y} {z}{suffix}");
    corners().map(|corner| line(min + corner.as_dvec3())).concat()
}

/// A line for each face. Vertices are numbered from `first`.
fn face_lines(prefix: &str, first: i32, suffix: &str) -> String {
    let line = |face: [u32; 4]| face.map(|n| (n as i32 + first).to_string()).join(" ");
    FACES.map(|face| format!("{prefix}{}{suffix}", line(face))).concat()
}

fn obj(min: DVec3) -> String {
    vertex_lines("v ", min, "\n") + &face_lines("f ", -8, "\n")
}

fn off(min: DVec3) -> String {
    format!("OFF\n8 6 12\n{}{}", vertex_lines("", min, "\n"), face_lines("4 ", 0, "\n"))
}

fn text_stl(min: DVec3) -> String {
    let facet = |face: [u32; 3]| {
        let at = face.map(|n| min + corners()[n as usize].as_dvec3());
        let at = at.map(|DVec3 { x, y, z }| format!("vertex {x:e} {y:e} {z:e}\n")).concat();
        format!("facet normal 0 0 0\nouter loop\n{at}endloop\nendfacet\n")
    };
    format!("solid box\n{}endsolid box\n", indices().map(facet).collect::<String>())
}

fn binary_stl(header: &str, count: u32) -> Vec<u8> {
    let facets = block(Vec3::ZERO, SIDES.as_vec3(), false)
        .into_iter()
        .flat_map(|[a, b, c]| [bytemuck::bytes_of(&[Vec3::NAN, a, b, c]), &[7, 7]].concat());
    format!("{header:80}").bytes().chain(count.to_le_bytes()).chain(facets).collect()
}

const PLY_VERTICES: &str =
    "element vertex 8\nproperty double x\nproperty double y\nproperty double z\n";
const PLY_FACES: &str = "element face 6\nproperty list uchar int vertex_indices\n";

fn ply_header(format: &str, elements: &[&str]) -> String {
    format!("ply\nformat {format} 1.0\n{}end_header\n", elements.concat())
}

fn text_ply(min: DVec3) -> String {
    ply_header("ascii", &[PLY_VERTICES, PLY_FACES])
        + &vertex_lines("", min, "\n")
        + &face_lines("4 ", 0, "\n")
}

/// The box as the 3MF object with id 1.
fn box_object(min: DVec3) -> String {
    let vertex = |DVec3 { x, y, z }| format!("<vertex x='{x}' y='{y}' z='{z}'/>");
    let vertices = corners().map(|corner| vertex(min + corner.as_dvec3())).concat();
    let triangle = |[a, b, c]: [u32; 3]| format!("<triangle v1='{a}' v2='{b}' v3='{c}' pid='9'/>");
    let triangles: String = indices().map(triangle).collect();
    format!(
        "<object id='1'><mesh><vertices>{vertices}</vertices><triangles>{triangles}</triangles></mesh></object>"
    )
}

fn model_part(attributes: &str, objects: &str, items: &str) -> String {
    format!(
        "<?xml version='1.0'?><model {attributes}><resources>{objects}</resources><build>{items}</build></model>"
    )
}

/// A 3MF package of a root part and others.
fn package(root: impl AsRef<[u8]>, others: &[(&str, &str)]) -> Vec<u8> {
    let relationships = "<Relationships><Relationship Target='/3D/Root%20Part.model' Id='a' \
        Type='http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel'/></Relationships>";
    let parts = [("_rels/.rels", relationships.as_bytes()), ("3D/root part.model", root.as_ref())];
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in parts.into_iter().chain(others.iter().map(|(n, t)| (*n, t.as_bytes()))) {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn three_mf(attributes: &str, min: DVec3) -> Vec<u8> {
    package(model_part(attributes, &box_object(min), "<item objectid='1'/>"), &[])
}

/// A glTF document with an embedded buffer for each accessor.
struct Gltf(Value);

impl Gltf {
    /// The box, whose positions are accessor 0 and whose indices are accessor 1.
    fn new() -> Self {
        let mut gltf = Self(json!({
            "asset": { "version": "2.0" }, "scenes": [{ "nodes": [0] }], "nodes": [{ "mesh": 0 }],
            "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "indices": 1 }] }],
            "buffers": [], "bufferViews": [], "accessors": [],
        }));
        gltf.add("VEC3", 5126, &corners());
        gltf.add("SCALAR", 5125, &indices().flatten().collect::<Vec<_>>());
        gltf
    }

    /// Returns the index of the new accessor, which is also that of its view and its buffer.
    fn add<T: bytemuck::Pod>(&mut self, kind: &str, component_type: u32, values: &[T]) -> usize {
        let index = self.0["accessors"].as_array().unwrap().len();
        let (length, data) = (size_of_val(values), STANDARD.encode(bytemuck::cast_slice(values)));
        let mut push = |list: &str, value| self.0[list].as_array_mut().unwrap().push(value);
        let uri = format!("data:application/gltf-buffer;base64,{data}");
        push("buffers", json!({ "byteLength": length, "uri": uri }));
        push(
            "bufferViews",
            json!({ "buffer": index, "byteLength": length, "byteStride": size_of::<T>() }),
        );
        push(
            "accessors",
            json!({ "bufferView": index, "componentType": component_type, "count": values.len(), "type": kind }),
        );
        index
    }

    fn primitive(&mut self) -> &mut Value {
        &mut self.0["meshes"][0]["primitives"][0]
    }

    /// The box, stretched twofold by a sparse morph target and moved by a skin.
    fn posed() -> Self {
        let mut gltf = Self::new();
        let moved = gltf.add("SCALAR", 5121, &[1_u8, 3, 5, 7]);
        let offsets = gltf.add("VEC3", 5126, &[Vec3::X * 4.0; 4]);
        gltf.0["accessors"][offsets] = json!({
            "componentType": 5126, "count": 8, "type": "VEC3",
            "sparse": {
                "count": 4,
                "indices": { "bufferView": moved, "componentType": 5121 },
                "values": { "bufferView": offsets },
            },
        });
        gltf.primitive()["targets"] = json!([{ "NORMAL": 99 }, { "POSITION": offsets }]);
        gltf.0["meshes"][0]["weights"] = json!([1, 0.25]);

        let joints = gltf.add("VEC4", 5121, &[[0_u8, 1, 200, 0]; 8]);
        let weights = gltf.add("VEC4", 5121, &[[51_u8, 204, 0, 0]; 8]);
        gltf.0["accessors"][weights]["normalized"] = json!(true);
        let binds = gltf.add("MAT4", 5126, &[Mat4::from_translation(Vec3::NEG_Z); 2]);
        gltf.primitive()["attributes"] =
            json!({ "POSITION": 0, "JOINTS_0": joints, "WEIGHTS_0": weights });
        gltf.0["skins"] = json!([{ "joints": [1, 2], "inverseBindMatrices": binds }]);
        gltf.0["nodes"] = json!([
            { "mesh": 0, "skin": 0, "scale": [9, 9, 9] },
            { "translation": [10, 0, 0], "children": [2] },
            { "translation": [0, 5, 0] },
        ]);
        gltf
    }

    /// As GLB, with the first buffer in the binary chunk.
    fn glb(mut self) -> Vec<u8> {
        self.0["buffers"][0] = json!({ "byteLength": 96 });
        let text = self.0.to_string();
        let text = format!("{text:width$}", width = text.len().next_multiple_of(4));
        let word = |number: usize| (number as u32).to_le_bytes();
        let header = [*b"glTF", word(2), word(text.len() + 124), word(text.len()), *b"JSON"];
        let binary = [word(96), *b"BIN\0"];
        [
            header.as_flattened(),
            text.as_bytes(),
            binary.as_flattened(),
            bytemuck::bytes_of(&corners()),
        ]
        .concat()
    }
}

/// A box of 1 × 2 × 3 in every format.
fn files() -> Vec<(&'static str, Vec<u8>)> {
    let corners = corners();
    let lines = |prefix| vertex_lines(prefix, DVec3::ZERO, "\r\n");
    let faces = |prefix, first| face_lines(prefix, first, "\r\n");
    let ply = |format: &str| {
        format!(
            "ply\nformat {format} 1.0\nelement vertex 8\nproperty float x\nproperty float y\nproperty float z\nelement face 6\nproperty list uchar int vertex_indices\nend_header\n"
        )
    };
    let big_endian = corners.iter().flat_map(Vec3::to_array).flat_map(f32::to_be_bytes);
    let big_endian = big_endian.chain(
        FACES
            .iter()
            .flat_map(|face| [4].into_iter().chain(face.iter().flat_map(|n| n.to_be_bytes()))),
    );

    let facet = |triangle: &[Vec3; 3]| {
        format!(
            "FACET NORMAL 0 0 0\nOUTER LOOP\n{}ENDLOOP\nENDFACET\n",
            triangle.map(|c| format!("VERTEX {} {} {}\n", c.x, c.y, c.z)).concat()
        )
    };
    let halves = [0.0, 1.5].map(|z| {
        block(Vec3::Z * z, vec3(1.0, 2.0, z + 1.5), false).iter().map(facet).collect::<String>()
    });

    // The glTF box is half as large, and its nodes mirror and enlarge it.
    let buffer = [
        bytemuck::bytes_of(&corners.map(|corner| corner / 2.0)),
        bytemuck::cast_slice(&indices().collect::<Vec<_>>()),
    ]
    .concat();
    let gltf = json!({
        "asset": { "version": "2.0" }, "scenes": [{ "nodes": [0] }],
        "nodes": [{ "scale": [-2, 2, 2], "children": [1] }, { "mesh": 0, "translation": [5, 0, 0] }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "indices": 1 }] }],
        "buffers": [{ "uri": "my%20box.bin", "byteLength": 240 }],
        "bufferViews": [{ "buffer": 0, "byteLength": 96 }, { "buffer": 0, "byteOffset": 96, "byteLength": 144 }],
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "count": 8, "type": "VEC3", "min": [0, 0, 0], "max": [0.5, 1, 1.5] },
            { "bufferView": 1, "componentType": 5125, "count": 36, "type": "SCALAR" },
        ],
    });
    vec![
        ("my box.bin", buffer),
        ("box.gltf", gltf.to_string().into()),
        (
            "box.OBJ",
            [
                format!("\u{feff}{}mtllib lost.mtl\r\n{}", lines("v "), faces("f ", 1)).as_bytes(),
                b"# caf\xe9\r\n",
            ]
            .concat(),
        ),
        ("halves.stl", halves.map(|facets| format!("SOLID\n{facets}ENDSOLID\n\n")).concat().into()),
        ("text.ply", (ply("ascii") + &lines("") + &faces("4 ", 0)).into()),
        ("binary.Ply", ply("binary_big_endian").bytes().chain(big_endian).collect()),
        ("box.stl", binary_stl("solid", 12)),
        ("box.off", off(DVec3::ZERO).into()),
        ("box.3mf", three_mf("", DVec3::ZERO)),
        ("box.glb", Gltf::new().glb()),
    ]
}

fn write_files(folder: &Path) {
    files().into_iter().for_each(|(name, bytes)| fs::write(folder.join(name), bytes).unwrap());
}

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
