//! glTF 2, as JSON or GLB: the triangles of its scene in the pose that it is saved in, with morph
//! weights, skins and instances applied. Animations are not played.

use std::cell::{Cell, OnceCell};
use std::collections::HashMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use glam::{DMat4, DQuat, DVec3, DVec4};
use percent_encoding::percent_decode_str;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Deserializer};

use super::scalar::Scalar;
use super::{
    FileTriangle, MAX_BYTES, check_triangle_count, item, read_bytes, strip_corners, unmirrored,
    whole,
};

const COMPRESSED: &str = "its geometry is compressed; export it without Draco or meshopt";
const COMPRESSIONS: [&str; 3] =
    ["KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression"];

const TRIANGLES: usize = 4;
const TRIANGLE_STRIP: usize = 5;
const TRIANGLE_FAN: usize = 6;

/// A count or an index, which JSON may write as `8.0`. An invalid one fails only where it is used.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(from = "f64")]
struct Int(usize);

impl From<f64> for Int {
    fn from(number: f64) -> Self {
        Self(whole(number).unwrap_or(usize::MAX))
    }
}

/// The accessor of each named attribute.
type Attributes = HashMap<String, Option<Int>>;

fn named(attributes: &Attributes, name: &str) -> Option<Int> {
    *attributes.get(name)?
}

/// Declares JSON objects whose other keys are ignored, and whose own may be missing or null.
macro_rules! objects {
    ($(struct $name:ident { $($(#[$meta:meta])* $field:ident: $type:ty),* $(,)? })*) => {$(
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        struct $name {
            $($(#[$meta])* #[serde(deserialize_with = "null_as_default")] $field: $type),*
        }
    )*};
}

fn null_as_default<'de, T, D>(deserializer: D) -> Result<T, D::Error>
where
    T: Default + Deserialize<'de>,
    D: Deserializer<'de>,
{
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

objects! {
    struct Header { asset: Asset, extensions_required: Vec<String> }
    struct Asset { version: String }
    struct Document {
        scene: Int,
        scenes: Vec<Scene>,
        nodes: Vec<Node>,
        meshes: Vec<Mesh>,
        skins: Vec<Skin>,
        accessors: Vec<Accessor>,
        buffer_views: Vec<BufferView>,
        buffers: Vec<Buffer>,
    }
    struct Scene { nodes: Vec<Int> }
    struct Node {
        children: Vec<Int>,
        mesh: Option<Int>,
        skin: Option<Int>,
        weights: Option<Vec<f64>>,
        matrix: Option<DMat4>,
        translation: DVec3,
        rotation: DQuat,
        scale: Option<DVec3>,
        extensions: NodeExtensions,
    }
    struct NodeExtensions {
        #[serde(rename = "EXT_mesh_gpu_instancing")]
        instancing: Instancing,
        #[serde(rename = "KHR_node_visibility")]
        visibility: Visibility,
    }
    struct Instancing { attributes: Attributes }
    struct Visibility { visible: Option<bool> }
    struct Mesh { primitives: Vec<Primitive>, weights: Vec<f64> }
    struct Primitive {
        attributes: Attributes,
        indices: Option<Int>,
        mode: Option<Int>,
        targets: Vec<Attributes>,
        extensions: HashMap<String, IgnoredAny>,
    }
    struct Skin { joints: Vec<Int>, inverse_bind_matrices: Option<Int> }
    struct Accessor {
        buffer_view: Option<Int>,
        byte_offset: Int,
        component_type: Int,
        normalized: bool,
        count: Int,
        r#type: String,
        sparse: Option<Sparse>,
    }
    struct Sparse { count: Int, indices: SparseArray, values: SparseArray }
    struct SparseArray { buffer_view: Int, byte_offset: Int, component_type: Int }
    struct BufferView {
        buffer: Int,
        byte_offset: Int,
        byte_length: Int,
        byte_stride: Int,
        extensions: HashMap<String, IgnoredAny>,
    }
    struct Buffer { uri: Option<String> }
}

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
    let data = Data {
        document: &document,
        folder: path.parent().unwrap_or(path),
        binary,
        buffers: vec![OnceCell::new(); document.buffers.len()],
        bytes_loaded: Cell::new(0),
    };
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

fn is_compressed<'a>(mut extensions: impl Iterator<Item = &'a String>) -> bool {
    extensions.any(|name| COMPRESSIONS.contains(&name.as_str()))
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

fn compose(scale: DVec3, rotation: DQuat, translation: DVec3) -> DMat4 {
    let rotation = DVec4::from(rotation).try_normalize().map_or(DQuat::IDENTITY, DQuat::from_vec4);
    DMat4::from_scale_rotation_translation(scale, rotation, translation)
}

impl Primitive {
    fn mode(&self) -> usize {
        self.mode.map_or(TRIANGLES, |mode| mode.0)
    }
}

impl Document {
    /// The nodes without a parent, and every node's transform to the scene's coordinates.
    fn hierarchy(&self) -> Result<(Vec<usize>, Vec<DMat4>)> {
        let mut is_child = vec![false; self.nodes.len()];
        for child in self.nodes.iter().flat_map(|node| &node.children) {
            ensure!(!*item(&is_child, child.0, "a node")?, "its nodes do not form a tree");
            is_child[child.0] = true;
        }
        let roots: Vec<usize> = (0..self.nodes.len()).filter(|&node| !is_child[node]).collect();
        let mut waiting: Vec<_> = roots.iter().map(|&root| (root, DMat4::IDENTITY)).collect();
        let mut transforms = vec![None; self.nodes.len()];
        while let Some((index, parent)) = waiting.pop() {
            let node = &self.nodes[index];
            let own = compose(node.scale.unwrap_or(DVec3::ONE), node.rotation, node.translation);
            let transform = parent * node.matrix.unwrap_or(own);
            transforms[index] = Some(transform);
            waiting.extend(node.children.iter().map(|child| (child.0, transform)));
        }
        let transforms: Option<_> = transforms.into_iter().collect();
        Ok((roots, transforms.context("its nodes do not form a tree")?))
    }

    /// The primitives that are surfaces, each with its node. They are those of the default scene,
    /// or else of the first that has nodes, or else of all the roots.
    fn drawn(&self, roots: Vec<usize>) -> Result<Vec<(usize, &Primitive)>> {
        let mut scenes = self.scenes.get(self.scene.0).into_iter().chain(&self.scenes);
        let scene = scenes.find(|scene| !scene.nodes.is_empty());
        let mut waiting = scene.map_or(roots, |scene| scene.nodes.iter().map(|n| n.0).collect());
        let (mut drawn, mut seen) = (Vec::new(), vec![false; self.nodes.len()]);
        while let Some(index) = waiting.pop() {
            let node = item(&self.nodes, index, "a node")?;
            let is_hidden = node.extensions.visibility.visible == Some(false);
            if is_hidden || std::mem::replace(&mut seen[index], true) {
                continue;
            }
            waiting.extend(node.children.iter().map(|child| child.0));
            let Some(mesh) = node.mesh else { continue };
            for primitive in &item(&self.meshes, mesh.0, "a mesh")?.primitives {
                if self.triangle_count(primitive)? > 0 {
                    drawn.push((index, primitive));
                }
            }
            check_triangle_count(drawn.len())?;
        }
        Ok(drawn)
    }

    fn accessor(&self, index: Int) -> Result<&Accessor> {
        item(&self.accessors, index.0, "an accessor")
    }

    fn triangle_count(&self, primitive: &Primitive) -> Result<usize> {
        let Some(positions) = named(&primitive.attributes, "POSITION") else { return Ok(0) };
        let corners = || self.accessor(primitive.indices.unwrap_or(positions)).map(|a| a.count.0);
        Ok(match primitive.mode() {
            TRIANGLES => corners()? / 3,
            TRIANGLE_STRIP | TRIANGLE_FAN => corners()?.saturating_sub(2),
            _ => 0,
        })
    }

    /// `None` if the node is not instanced.
    fn instance_count(&self, node: &Node) -> Result<Option<usize>> {
        let attributes = &node.extensions.instancing.attributes;
        let first = ["TRANSLATION", "ROTATION", "SCALE"].iter().find_map(|n| named(attributes, n));
        first.map(|accessor| Ok(self.accessor(accessor)?.count.0)).transpose()
    }
}

/// The document's buffers. Each is loaded when first needed, so that an unused one may be missing.
struct Data<'a> {
    document: &'a Document,
    folder: &'a Path,
    binary: Option<&'a [u8]>,
    buffers: Vec<OnceCell<Vec<u8>>>,
    bytes_loaded: Cell<u64>,
}

impl Data<'_> {
    fn buffer(&self, index: usize) -> Result<&[u8]> {
        let Some(uri) = &item(&self.document.buffers, index, "a buffer")?.uri else {
            return self.binary.filter(|_| index == 0).context("a buffer of it has no data");
        };
        if let Some(bytes) = self.buffers[index].get() {
            return Ok(bytes);
        }
        let bytes = self.load(uri)?;
        self.bytes_loaded.update(|loaded| loaded + bytes.len() as u64);
        ensure!(self.bytes_loaded.get() <= MAX_BYTES, "its buffers are over the limit of 1 GiB");
        Ok(self.buffers[index].get_or_init(|| bytes))
    }

    fn load(&self, uri: &str) -> Result<Vec<u8>> {
        if let Some(data) = uri.strip_prefix("data:") {
            let text = data.split_once(";base64,").map(|(_, text)| text.trim_end_matches('='));
            let bytes = text.and_then(|text| STANDARD_NO_PAD.decode(text).ok());
            return bytes.context("a buffer embedded in it is not valid base64");
        }
        let name = uri.trim_start_matches("file://").trim_start_matches("file:");
        let name: Vec<u8> = percent_decode_str(name).collect();
        read_bytes(&self.folder.join(OsStr::from_bytes(&name)))
            .with_context(|| format!("its buffer {uri} cannot be read"))
    }

    /// The bytes of `count` elements of `size` bytes in a view, and the stride between them.
    fn elements(&self, view: Int, offset: Int, count: Int, size: usize) -> Result<(&[u8], usize)> {
        let view = item(&self.document.buffer_views, view.0, "a buffer view")?;
        let buffer = match self.buffer(view.buffer.0) {
            Err(_) if is_compressed(view.extensions.keys()) => bail!(COMPRESSED),
            buffer => buffer?,
        };
        let stride = if view.byte_stride.0 == 0 { size } else { view.byte_stride.0 };
        ensure!(stride >= size, "a buffer view's stride is less than the size of its elements");
        let length = count
            .0
            .checked_sub(1)
            .map_or(0, |last| last.saturating_mul(stride).saturating_add(size));
        let bytes = buffer.get(view.byte_offset.0..).and_then(|b| b.get(..view.byte_length.0));
        let bytes = bytes.and_then(|bytes| bytes.get(offset.0..)?.get(..length));
        Ok((bytes.context("its buffers are too short")?, stride))
    }

    fn array<const N: usize>(&self, index: Int) -> Result<Array<'_, N>> {
        let accessor = self.document.accessor(index)?;
        ensure!(
            matches!(
                (accessor.r#type.as_str(), N),
                ("SCALAR", 1) | ("VEC3", 3) | ("VEC4", 4) | ("MAT4", 16)
            ),
            "its accessor {} is of the wrong type",
            index.0
        );
        let (scalar, full_scale) = component_type(accessor.component_type)?;
        let size = N * scalar.size();
        let dense = accessor
            .buffer_view
            .map(|view| self.elements(view, accessor.byte_offset, accessor.count, size));
        let mut sparse = HashMap::new();
        if let Some(Sparse { count, indices, values }) = &accessor.sparse {
            let (index_scalar, _) = component_type(indices.component_type)?;
            let chunks = |array: &SparseArray, size| {
                let elements = self.elements(array.buffer_view, array.byte_offset, *count, size);
                elements.map(|(bytes, stride)| bytes.chunks(stride))
            };
            let indices = chunks(indices, index_scalar.size())?;
            let indices = indices.map(|bytes| index_scalar.read_le(bytes) as usize);
            sparse.extend(indices.zip(chunks(values, size)?));
        }
        Ok(Array {
            count: accessor.count.0,
            scalar,
            full_scale: full_scale.filter(|_| accessor.normalized),
            dense: dense.transpose()?,
            sparse,
        })
    }

    fn attribute<const N: usize>(
        &self,
        attributes: &Attributes,
        name: &str,
    ) -> Result<Option<Array<'_, N>>> {
        named(attributes, name).map(|accessor| self.array(accessor)).transpose()
    }

    fn vertices(
        &self,
        node: &Node,
        primitive: &Primitive,
        nodes: &[DMat4],
    ) -> Result<Vertices<'_>> {
        let positions = self.attribute(&primitive.attributes, "POSITION")?;
        let positions = positions.context("a part of it has no positions")?;
        ensure!(
            positions.dense.is_some() || !is_compressed(primitive.extensions.keys()),
            COMPRESSED
        );

        let mesh_weights = node.mesh.map(|mesh| &self.document.meshes[mesh.0].weights);
        let weights = node.weights.as_ref().or(mesh_weights).into_iter().flatten();
        let mut morphs = Vec::new();
        for (&weight, target) in weights.zip(&primitive.targets).filter(|(w, _)| **w != 0.0) {
            morphs.extend(self.attribute(target, "POSITION")?.map(|offsets| (weight, offsets)));
        }

        let (mut joints, mut influences) = (Vec::new(), Vec::new());
        if let Some(skin) = node.skin {
            joints = self.joints(item(&self.document.skins, skin.0, "a skin")?, nodes)?;
            let set =
                |name, n: usize| self.attribute(&primitive.attributes, &format!("{name}_{n}"));
            while let Some(pair) =
                set("JOINTS", influences.len())?.zip(set("WEIGHTS", influences.len())?)
            {
                influences.push(pair);
            }
        }
        Ok(Vertices { positions, morphs, joints, influences })
    }

    /// What each joint does to the vertices that are bound to it.
    fn joints(&self, skin: &Skin, nodes: &[DMat4]) -> Result<Vec<DMat4>> {
        let inverse_binds = skin.inverse_bind_matrices.map(|i| self.array(i)).transpose()?;
        let joint = |(n, node): (usize, &Int)| {
            let inverse_bind = get_or(&inverse_binds, n, DMat4::IDENTITY.to_cols_array())?;
            Ok(*item(nodes, node.0, "a node")? * DMat4::from_cols_array(&inverse_bind))
        };
        skin.joints.iter().enumerate().map(joint).collect()
    }

    fn add_primitive(
        &self,
        node: usize,
        primitive: &Primitive,
        nodes: &[DMat4],
        triangles: &mut Vec<FileTriangle>,
    ) -> Result<()> {
        let (node, node_transform) = (&self.document.nodes[node], nodes[node]);
        let vertices = self.vertices(node, primitive, nodes)?;
        let indices = primitive.indices.map(|indices| self.array::<1>(indices)).transpose()?;
        let instancing = &node.extensions.instancing.attributes;
        let scales = self.attribute(instancing, "SCALE")?;
        let rotations = self.attribute(instancing, "ROTATION")?;
        let translations = self.attribute(instancing, "TRANSLATION")?;

        for instance in 0..self.document.instance_count(node)?.unwrap_or(1) {
            let transform = node_transform
                * compose(
                    get_or(&scales, instance, [1.0; 3])?.into(),
                    DQuat::from_array(get_or(&rotations, instance, DQuat::IDENTITY.to_array())?),
                    get_or(&translations, instance, [0.0; 3])?.into(),
                );
            let is_mirrored = vertices.skinning(0)?.unwrap_or(transform).determinant() < 0.0;
            let corner = |at: usize| {
                let [vertex] = get_or(&indices, at, [at as f64])?;
                vertices.position(whole(vertex)?, &transform)
            };
            for n in 0..self.document.triangle_count(primitive)? {
                let [a, b, c] = match primitive.mode() {
                    TRIANGLE_STRIP => strip_corners(n),
                    TRIANGLE_FAN => [0, n + 1, n + 2],
                    _ => [3 * n, 3 * n + 1, 3 * n + 2],
                };
                let [a, b, c] = [corner(a)?, corner(b)?, corner(c)?];
                // An accessor without data can state any number of equal corners.
                if a != b {
                    triangles.push(unmirrored([a, b, c], is_mirrored));
                }
            }
        }
        Ok(())
    }
}

/// The type that a code stands for, and the value that stands for 1 if it is normalized.
fn component_type(code: Int) -> Result<(Scalar, Option<f64>)> {
    Ok(match code.0 {
        5120 => (Scalar::I8, Some(i8::MAX.into())),
        5121 => (Scalar::U8, Some(u8::MAX.into())),
        5122 => (Scalar::I16, Some(i16::MAX.into())),
        5123 => (Scalar::U16, Some(u16::MAX.into())),
        5124 => (Scalar::I32, None),
        5125 => (Scalar::U32, None),
        5126 => (Scalar::F32, None),
        5130 => (Scalar::F64, None),
        code => bail!("its component type {code} is not supported"),
    })
}

/// An accessor's elements of `N` numbers, decoded on demand.
struct Array<'a, const N: usize> {
    count: usize,
    scalar: Scalar,
    full_scale: Option<f64>,
    /// The bytes and their stride. Without them every element is zero.
    dense: Option<(&'a [u8], usize)>,
    /// The elements that replace those.
    sparse: HashMap<usize, &'a [u8]>,
}

impl<const N: usize> Array<'_, N> {
    fn get(&self, index: usize) -> Result<[f64; N]> {
        ensure!(index < self.count, "it refers to a vertex or a joint that it does not have");
        let dense = || self.dense.map(|(bytes, stride)| &bytes[index * stride..]);
        let Some(bytes) = self.sparse.get(&index).copied().or_else(dense) else {
            return Ok([0.0; N]);
        };
        Ok(std::array::from_fn(|n| {
            let number = self.scalar.read_le(&bytes[n * self.scalar.size()..]);
            self.full_scale.map_or(number, |full_scale| (number / full_scale).max(-1.0))
        }))
    }
}

fn get_or<const N: usize>(
    array: &Option<Array<N>>,
    index: usize,
    default: [f64; N],
) -> Result<[f64; N]> {
    array.as_ref().map_or(Ok(default), |array| array.get(index))
}

/// A primitive's vertices, and what deforms them.
struct Vertices<'a> {
    positions: Array<'a, 3>,
    /// Each morph target's weight and offsets.
    morphs: Vec<(f64, Array<'a, 3>)>,
    joints: Vec<DMat4>,
    /// Each vertex's joints and their weights, in sets of four.
    influences: Vec<(Array<'a, 4>, Array<'a, 4>)>,
}

impl Vertices<'_> {
    /// A skinned vertex follows its joints instead of `transform`.
    fn position(&self, vertex: usize, transform: &DMat4) -> Result<DVec3> {
        let mut position = DVec3::from(self.positions.get(vertex)?);
        for (weight, offsets) in &self.morphs {
            position += *weight * DVec3::from(offsets.get(vertex)?);
        }
        let skinning = self.skinning(vertex)?;
        Ok((*skinning.as_ref().unwrap_or(transform) * position.extend(1.0)).truncate())
    }

    /// The weighted mean of a vertex's joints, if it has any.
    fn skinning(&self, vertex: usize) -> Result<Option<DMat4>> {
        let (mut sum, mut total_weight) = (DMat4::ZERO, 0.0);
        for (joints, weights) in &self.influences {
            for (joint, weight) in joints.get(vertex)?.into_iter().zip(weights.get(vertex)?) {
                if weight != 0.0 {
                    sum += *item(&self.joints, whole(joint)?, "a joint")? * weight;
                    total_weight += weight;
                }
            }
        }
        Ok((total_weight > 0.0).then(|| sum / total_weight))
    }
}
