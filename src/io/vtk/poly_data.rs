//! VTK's XML format for points and polygons. Arrays are inline base64, because a ParaView that is
//! linked against expat 2.6 or later cannot read appended ones.

use base64::prelude::{BASE64_STANDARD, Engine};
use bytemuck::Pod;
use glam::{DVec3, Vec3};

use crate::model::Model;

/// An array's element, as VTK names it: its type and its components.
pub trait Element: Pod {
    const TYPE: (&str, u8);
}

impl Element for f32 {
    const TYPE: (&str, u8) = ("Float32", 1);
}

impl Element for Vec3 {
    const TYPE: (&str, u8) = ("Float32", 3);
}

impl Element for DVec3 {
    const TYPE: (&str, u8) = ("Float64", 3);
}

impl Element for u32 {
    const TYPE: (&str, u8) = ("UInt32", 1);
}

impl Element for i32 {
    const TYPE: (&str, u8) = ("Int32", 1);
}

fn data_array<T: Element>(name: &str, values: impl Iterator<Item = T>) -> String {
    let (kind, components) = T::TYPE;
    let values: Vec<T> = values.collect();
    let bytes: &[u8] = bytemuck::cast_slice(&values);
    let header = (bytes.len() as u64).to_le_bytes();
    let name = quick_xml::escape::escape(name.replace(char::is_control, " "));
    let mut xml = format!(
        r#"<DataArray Name="{name}" type="{kind}" NumberOfComponents="{components}" format="binary">"#
    );
    BASE64_STANDARD.encode_string([&header, bytes].concat(), &mut xml);
    xml + "</DataArray>\n"
}

pub struct PolyData {
    points: usize,
    /// The XML of the points, and of the values at them.
    positions: String,
    values: String,
}

impl PolyData {
    /// Points take 64 bits in a scene that is so far from zero that 32 would lose its detail.
    pub fn new(points: &[DVec3], model: &Model) -> Self {
        let positions = if model.origin.length() > 16.0 * f64::from(model.bounds.size().length()) {
            data_array("position", points.iter().copied())
        } else {
            data_array("position", points.iter().map(|point| point.as_vec3()))
        };
        Self { points: points.len(), positions, values: String::new() }
    }

    /// Adds a value for each point.
    pub fn add<T: Element>(&mut self, name: &str, values: impl Iterator<Item = T>) {
        self.values += &data_array(name, values);
    }

    /// Each cell joins `corners` of `indices`: 1 for lone points, or more for polygons. `names` are
    /// written as numbers, so they cannot be taken for XML.
    pub fn finish(self, corners: i32, indices: &[i32], names: &[String]) -> Vec<u8> {
        let (kind, count) =
            (if corners == 1 { "Verts" } else { "Polys" }, indices.len() as i32 / corners);
        let cells = data_array("connectivity", indices.iter().copied())
            + &data_array("offsets", (1..=count).map(|n| n * corners));
        let letters =
            names.iter().flat_map(|name| name.bytes().filter(|&byte| byte != 0).chain([0]));
        let letters: String = letters.map(|byte| format!("{} ", byte.cast_signed())).collect();
        let Self { points, positions, values } = self;
        let name_count = names.len();
        format!(
            r#"<?xml version="1.0"?>
<VTKFile type="PolyData" version="1.0" byte_order="LittleEndian" header_type="UInt64">
<PolyData>
<FieldData><Array Name="names" type="String" NumberOfTuples="{name_count}" format="ascii">{letters}</Array></FieldData>
<Piece NumberOfPoints="{points}" NumberOf{kind}="{count}">
<Points>{positions}</Points>
<PointData>{values}</PointData>
<{kind}>{cells}</{kind}>
</Piece>
</PolyData>
</VTKFile>
"#
        )
        .into_bytes()
    }
}
