//! glTF 2, as JSON or GLB: the triangles of its scene in the pose that it is saved in, with morph
//! weights, skins and instances applied. Animations are not played.

mod data;
mod document;
mod primitives;

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use serde::de::DeserializeOwned;

use super::scalar::Scalar;
use super::{FileTriangle, check_triangle_count};
use data::Data;
use document::{COMPRESSED, Document, Header, Int, Node, is_compressed};

pub fn read(bytes: &[u8], path: &Path) -> Result<Vec<FileTriangle>> {
    let (json, binary) = if bytes.starts_with(b"glTF") { split_glb(bytes)? } else { (bytes, None) };
    let json = String::from_utf8_lossy(json);
    let header: Header = from_json(&json)?;
    ensure!(!header.asset.version.starts_with('1'), "it is glTF 1; export it as glTF 2");
    ensure!(!is_compressed(header.extensions_required.iter()), COMPRESSED);

    let mut document: Document = from_json(&json)?;
    if document.nodes.is_empty() {
        let holder = |mesh| Node { mesh: Some(Int(mesh)), ..Node::default() };
        document.nodes = (0..document.meshes.len()).map(holder).collect();
    }
    let data = Data::new(&document, path.parent().unwrap_or(path), binary);
    let (roots, transforms) = document.hierarchy()?;
    let drawn = document.drawn(roots)?;
    let mut count = 0_usize;
    for &(node, primitive) in &drawn {
        let copies = document.instance_count(&document.nodes[node])?.unwrap_or(1);
        count = count.saturating_add(document.triangle_count(primitive)?.saturating_mul(copies));
    }
    check_triangle_count(count)?;

    let mut triangles = Vec::new();
    for (node, primitive) in drawn {
        data.add_primitive(node, primitive, &transforms, &mut triangles)?;
    }
    Ok(triangles)
}

fn from_json<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json.trim_matches(['\u{feff}', '\0'])).map_err(|error| {
        anyhow!("it is not valid glTF at line {}, column {}", error.line(), error.column())
    })
}

/// The JSON chunk and the binary one. Each is a length, a type and its bytes.
fn split_glb(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>)> {
    ensure!(bytes.get(4) != Some(&1), "it is glTF 1; export it as glTF 2");
    let mut rest = bytes.get(12..).unwrap_or_default();
    let mut chunks = std::iter::from_fn(|| {
        let (length, kind) = rest.split_off(..8)?.split_at(4);
        let length = (Scalar::U32.read_le(length) as usize).min(rest.len());
        Some((kind, rest.split_off(..length)?))
    });
    let (_, json) = chunks.next().context("it ends too soon")?;
    Ok((json, chunks.find(|(kind, _)| kind == b"BIN\0").map(|(_, bytes)| bytes)))
}
