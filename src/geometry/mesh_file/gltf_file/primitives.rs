//! The triangles of a glTF primitive, with its morph weights, its skin and its instances applied.

use anyhow::{Context, Result, ensure};
use glam::{DMat4, DQuat, DVec3};

use super::data::{Array, Data, get_or};
use super::document::{
    COMPRESSED, Int, Node, Primitive, Skin, TRIANGLE_FAN, TRIANGLE_STRIP, compose, is_compressed,
};
use crate::geometry::mesh_file::{FileTriangle, item, strip_corners, unmirrored, whole};

impl Data<'_> {
    fn vertices(
        &self,
        node: &Node,
        primitive: &Primitive,
        nodes: &[DMat4],
    ) -> Result<Vertices<'_>> {
        let positions = self.attribute(&primitive.attributes, "POSITION")?;
        let positions = positions.context("a part of it has no positions")?;
        ensure!(positions.has_data() || !is_compressed(primitive.extensions.keys()), COMPRESSED);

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

    pub fn add_primitive(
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
