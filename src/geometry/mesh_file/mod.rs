//! Reads triangles from mesh files.
//!
//! Each reader looks only at what decides the shape, so that normals, colours, materials and names
//! cannot cause a refusal. None allocates by a count that the file merely states.

mod gltf_file;
mod obj_file;
mod off_file;
mod ply_file;
mod polygons;
mod scalar;
mod stl_file;
mod three_mf_file;
mod words;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use glam::DVec3;

use super::Mesh;

const MAX_BYTES: u64 = 1 << 30;
const MAX_TRIANGLES: usize = 20_000_000;
const MAX_VERTICES: usize = 3 * MAX_TRIANGLES;

/// In the file's own coordinates, which may be too large for `f32`.
type FileTriangle = [DVec3; 3];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MeshFormat {
    Obj,
    Stl,
    Ply,
    Off,
    Gltf,
    ThreeMf,
    /// STEP, IGES or a CAD program's own. It is known only to tell the user how to convert it.
    Cad,
    /// Another format of modelling programs, known for the same reason.
    OtherModel,
}

impl MeshFormat {
    pub fn of(path: &Path) -> Result<Self> {
        Ok(match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("obj") => Self::Obj,
            Some("stl") => Self::Stl,
            Some("ply") => Self::Ply,
            Some("off") => Self::Off,
            Some("gltf" | "glb") => Self::Gltf,
            Some("3mf") => Self::ThreeMf,
            Some(
                "step" | "stp" | "stpz" | "p21" | "iges" | "igs" | "brep" | "brp" | "x_t" | "x_b"
                | "sat" | "sab" | "jt" | "ifc" | "dwg" | "dxf" | "3dm" | "sldprt" | "sldasm"
                | "ipt" | "iam" | "f3d" | "f3z" | "catpart" | "catproduct" | "prt" | "asm" | "par"
                | "fcstd" | "scad" | "skp",
            ) => Self::Cad,
            Some(
                "blend" | "fbx" | "dae" | "3ds" | "max" | "c4d" | "ma" | "mb" | "abc" | "usd"
                | "usda" | "usdc" | "usdz" | "x3d" | "wrl" | "amf",
            ) => Self::OtherModel,
            _ => bail!(
                "its name does not end in .obj, .stl, .ply, .off, .3mf, .gltf or .glb; \
                 export it in one of these formats"
            ),
        })
    }

    /// CAD programs and printers put z up. Modelling programs and scanners put y up.
    pub fn is_usually_z_up(self) -> bool {
        matches!(self, Self::Stl | Self::ThreeMf | Self::Cad)
    }
}

pub fn read_mesh(path: &Path) -> Result<Mesh> {
    let mut file_unit = None;
    let triangles = match MeshFormat::of(path)? {
        MeshFormat::Obj => obj_file::read(&read_bytes(path)?)?,
        MeshFormat::Stl => stl_file::read(&read_bytes(path)?)?,
        MeshFormat::Ply => ply_file::read(&read_bytes(path)?)?,
        MeshFormat::Off => off_file::read(&read_bytes(path)?)?,
        MeshFormat::Gltf => gltf_file::read(&read_bytes(path)?, path)?,
        MeshFormat::ThreeMf => {
            let (triangles, unit) = three_mf_file::read(&read_bytes(path)?)?;
            file_unit = Some(unit);
            triangles
        }
        MeshFormat::Cad => bail!(
            "it is a CAD file, not a mesh; convert it by opening it in FreeCAD or the program \
             that made it, and exporting it as STL or 3MF"
        ),
        MeshFormat::OtherModel => bail!(
            "its format is not supported; convert it by opening it in Blender or the program \
             that made it, and exporting it as glTF, OBJ or STL"
        ),
    };
    ensure!(!triangles.is_empty(), "it has no faces; points and lines do not enclose a solid");
    Mesh::from_file_coordinates(triangles, file_unit)
}

fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let metadata = fs::metadata(path)?;
    ensure!(metadata.is_file(), "it is not a file");
    ensure!(metadata.len() > 0, "it is empty");
    ensure!(
        metadata.len() <= MAX_BYTES,
        "it is larger than the limit of 1 GiB; simplify it, or save it in binary"
    );
    Ok(fs::read(path)?)
}

fn check_triangle_count(count: usize) -> Result<()> {
    ensure!(
        count <= MAX_TRIANGLES,
        "it is over the limit of {MAX_TRIANGLES} triangles; simplify it"
    );
    Ok(())
}

fn check_vertex_count(count: usize) -> Result<()> {
    ensure!(count <= MAX_VERTICES, "it is over the limit of {MAX_VERTICES} vertices; simplify it");
    Ok(())
}

/// A count or an index from a number of any type.
fn whole(number: f64) -> Result<usize> {
    let whole = number as usize;
    ensure!(whole as f64 == number, "it has {number} where a count or an index belongs");
    Ok(whole)
}

/// The item that one part of a file refers to.
fn item<'a, T>(list: &'a [T], index: usize, what: &str) -> Result<&'a T> {
    list.get(index).with_context(|| format!("it refers to {what} that it does not have"))
}

/// The places in a triangle strip of its `n`th triangle's corners. All are wound the same way.
fn strip_corners(n: usize) -> [usize; 3] {
    [n + n % 2, n + 1 - n % 2, n + 2]
}

/// A mirroring turns a face inside out, which this undoes.
fn unmirrored([a, b, c]: FileTriangle, is_mirrored: bool) -> FileTriangle {
    if is_mirrored { [b, a, c] } else { [a, b, c] }
}
