//! A box, written in each format.

use std::fs;
use std::io::{Cursor, Write};
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use glam::{DVec3, Mat4, Vec3, dvec3, vec3};
use noyes::geometry::Bounds;
use serde_json::{Value, json};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

/// The sides of the box that most files here hold.
pub const SIDES: DVec3 = dvec3(1.0, 2.0, 3.0);

/// A box's faces, wound outwards, by the indices of `Bounds::corners`.
pub const FACES: [[u32; 4]; 6] =
    [[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]];

/// The same faces as two triangle strips.
pub const STRIPS: [[u32; 8]; 2] = [[0, 2, 1, 3, 5, 7, 4, 6], [7, 3, 6, 2, 4, 0, 5, 1]];

pub fn indices() -> impl Iterator<Item = [u32; 3]> {
    FACES.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]])
}

pub fn block(min: Vec3, max: Vec3, is_inverted: bool) -> Vec<[Vec3; 3]> {
    let corners = Bounds { min, max }.corners();
    indices()
        .map(|[a, b, c]| {
            if is_inverted { [b, a, c] } else { [a, b, c] }.map(|n| corners[n as usize])
        })
        .collect()
}

pub fn corners() -> [Vec3; 8] {
    Bounds { min: Vec3::ZERO, max: SIDES.as_vec3() }.corners()
}

/// A line for each corner of the box with this low corner.
pub fn vertex_lines(prefix: &str, min: DVec3, suffix: &str) -> String {
    let line = |DVec3 { x, y, z }| format!("{prefix}{x} {y} {z}{suffix}");
    corners().map(|corner| line(min + corner.as_dvec3())).concat()
}

/// A line for each face. Vertices are numbered from `first`.
pub fn face_lines(prefix: &str, first: i32, suffix: &str) -> String {
    let line = |face: [u32; 4]| face.map(|n| (n as i32 + first).to_string()).join(" ");
    FACES.map(|face| format!("{prefix}{}{suffix}", line(face))).concat()
}

pub fn obj(min: DVec3) -> String {
    vertex_lines("v ", min, "\n") + &face_lines("f ", -8, "\n")
}

pub fn off(min: DVec3) -> String {
    format!("OFF\n8 6 12\n{}{}", vertex_lines("", min, "\n"), face_lines("4 ", 0, "\n"))
}

pub fn text_stl(min: DVec3) -> String {
    let facet = |face: [u32; 3]| {
        let at = face.map(|n| min + corners()[n as usize].as_dvec3());
        let at = at.map(|DVec3 { x, y, z }| format!("vertex {x:e} {y:e} {z:e}\n")).concat();
        format!("facet normal 0 0 0\nouter loop\n{at}endloop\nendfacet\n")
    };
    format!("solid box\n{}endsolid box\n", indices().map(facet).collect::<String>())
}

pub fn binary_stl(header: &str, count: u32) -> Vec<u8> {
    let facets = block(Vec3::ZERO, SIDES.as_vec3(), false)
        .into_iter()
        .flat_map(|[a, b, c]| [bytemuck::bytes_of(&[Vec3::NAN, a, b, c]), &[7, 7]].concat());
    format!("{header:80}").bytes().chain(count.to_le_bytes()).chain(facets).collect()
}

pub const PLY_VERTICES: &str =
    "element vertex 8\nproperty double x\nproperty double y\nproperty double z\n";
pub const PLY_FACES: &str = "element face 6\nproperty list uchar int vertex_indices\n";

pub fn ply_header(format: &str, elements: &[&str]) -> String {
    format!("ply\nformat {format} 1.0\n{}end_header\n", elements.concat())
}

pub fn text_ply(min: DVec3) -> String {
    ply_header("ascii", &[PLY_VERTICES, PLY_FACES])
        + &vertex_lines("", min, "\n")
        + &face_lines("4 ", 0, "\n")
}

/// The box as the 3MF object with id 1.
pub fn box_object(min: DVec3) -> String {
    let vertex = |DVec3 { x, y, z }| format!("<vertex x='{x}' y='{y}' z='{z}'/>");
    let vertices = corners().map(|corner| vertex(min + corner.as_dvec3())).concat();
    let triangle = |[a, b, c]: [u32; 3]| format!("<triangle v1='{a}' v2='{b}' v3='{c}' pid='9'/>");
    let triangles: String = indices().map(triangle).collect();
    format!(
        "<object id='1'><mesh><vertices>{vertices}</vertices><triangles>{triangles}</triangles></mesh></object>"
    )
}

pub fn model_part(attributes: &str, objects: &str, items: &str) -> String {
    format!(
        "<?xml version='1.0'?><model {attributes}><resources>{objects}</resources><build>{items}</build></model>"
    )
}

/// A 3MF package of a root part and others.
pub fn package(root: impl AsRef<[u8]>, others: &[(&str, &str)]) -> Vec<u8> {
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

pub fn three_mf(attributes: &str, min: DVec3) -> Vec<u8> {
    package(model_part(attributes, &box_object(min), "<item objectid='1'/>"), &[])
}

/// A glTF document with an embedded buffer for each accessor.
pub struct Gltf(pub Value);

impl Gltf {
    /// The box, whose positions are accessor 0 and whose indices are accessor 1.
    pub fn new() -> Self {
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
    pub fn add<T: bytemuck::Pod>(
        &mut self,
        kind: &str,
        component_type: u32,
        values: &[T],
    ) -> usize {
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

    pub fn primitive(&mut self) -> &mut Value {
        &mut self.0["meshes"][0]["primitives"][0]
    }

    /// The box, stretched twofold by a sparse morph target and moved by a skin.
    pub fn posed() -> Self {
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
    pub fn glb(mut self) -> Vec<u8> {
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
pub fn files() -> Vec<(&'static str, Vec<u8>)> {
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

pub fn write_files(folder: &Path) {
    files().into_iter().for_each(|(name, bytes)| fs::write(folder.join(name), bytes).unwrap());
}
