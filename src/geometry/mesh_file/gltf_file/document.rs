//! The JSON of a glTF file, and what it says is drawn.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use glam::{DMat4, DQuat, DVec3, DVec4};
use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};

use crate::geometry::mesh_file::{check_triangle_count, item, whole};

pub const COMPRESSED: &str = "its geometry is compressed; export it without Draco or meshopt";
const COMPRESSIONS: [&str; 3] =
    ["KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression"];

const TRIANGLES: usize = 4;
pub const TRIANGLE_STRIP: usize = 5;
pub const TRIANGLE_FAN: usize = 6;

/// A count or an index, which JSON may write as `8.0`. An invalid one fails only where it is used.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(from = "f64")]
pub struct Int(pub usize);

impl From<f64> for Int {
    fn from(number: f64) -> Self {
        Self(whole(number).unwrap_or(usize::MAX))
    }
}

/// The accessor of each named attribute.
pub type Attributes = HashMap<String, Option<Int>>;

pub fn named(attributes: &Attributes, name: &str) -> Option<Int> {
    *attributes.get(name)?
}

/// Declares JSON objects whose other keys are ignored, and whose own may be missing or null.
macro_rules! objects {
    ($(struct $name:ident { $($(#[$meta:meta])* $field:ident: $type:ty),* $(,)? })*) => {$(
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        pub struct $name {
            $($(#[$meta])* #[serde(deserialize_with = "null_as_default")] pub $field: $type),*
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

pub fn is_compressed<'a>(mut extensions: impl Iterator<Item = &'a String>) -> bool {
    extensions.any(|name| COMPRESSIONS.contains(&name.as_str()))
}

pub fn compose(scale: DVec3, rotation: DQuat, translation: DVec3) -> DMat4 {
    let rotation = DVec4::from(rotation).try_normalize().map_or(DQuat::IDENTITY, DQuat::from_vec4);
    DMat4::from_scale_rotation_translation(scale, rotation, translation)
}

impl Primitive {
    pub fn mode(&self) -> usize {
        self.mode.map_or(TRIANGLES, |mode| mode.0)
    }
}

impl Document {
    /// The nodes without a parent, and every node's transform to the scene's coordinates.
    pub fn hierarchy(&self) -> Result<(Vec<usize>, Vec<DMat4>)> {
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
    pub fn drawn(&self, roots: Vec<usize>) -> Result<Vec<(usize, &Primitive)>> {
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

    pub fn accessor(&self, index: Int) -> Result<&Accessor> {
        item(&self.accessors, index.0, "an accessor")
    }

    pub fn triangle_count(&self, primitive: &Primitive) -> Result<usize> {
        let Some(positions) = named(&primitive.attributes, "POSITION") else { return Ok(0) };
        let corners = || self.accessor(primitive.indices.unwrap_or(positions)).map(|a| a.count.0);
        Ok(match primitive.mode() {
            TRIANGLES => corners()? / 3,
            TRIANGLE_STRIP | TRIANGLE_FAN => corners()?.saturating_sub(2),
            _ => 0,
        })
    }

    /// `None` if the node is not instanced.
    pub fn instance_count(&self, node: &Node) -> Result<Option<usize>> {
        let attributes = &node.extensions.instancing.attributes;
        let first = ["TRANSLATION", "ROTATION", "SCALE"].iter().find_map(|n| named(attributes, n));
        first.map(|accessor| Ok(self.accessor(accessor)?.count.0)).transpose()
    }
}
