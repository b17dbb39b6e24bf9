//! A bounding volume hierarchy over the bodies, built afresh for each frame.

use bytemuck::Zeroable;

use crate::geometry::Bounds;
use crate::render::view::{BodyNode, NONE};

/// Node 1 is the root, and the children of node n are 2n and 2n + 1. The first child has the lower
/// half of the bodies along the longest side of its parent's box.
pub fn build(mut leaves: Vec<BodyNode>) -> Vec<BodyNode> {
    let mut nodes = vec![BodyNode::zeroed(); 2 * leaves.len().next_power_of_two()];
    if !leaves.is_empty() {
        split(&mut nodes, 1, &mut leaves);
    }
    nodes
}

fn split(nodes: &mut [BodyNode], index: usize, leaves: &mut [BodyNode]) {
    if let [leaf] = leaves {
        nodes[index] = *leaf;
        return;
    }
    let boxes = leaves.iter().map(|leaf| Bounds { min: leaf.low, max: leaf.high });
    let bounds = boxes.fold(Bounds::EMPTY, Bounds::union);
    let (axis, middle) = (bounds.size().max_position(), leaves.len() / 2);
    let place = |leaf: &BodyNode| leaf.low[axis] + leaf.high[axis];
    leaves.select_nth_unstable_by(middle, |a, b| place(a).total_cmp(&place(b)));
    let (lower, upper) = leaves.split_at_mut(middle);
    split(nodes, 2 * index, lower);
    split(nodes, 2 * index + 1, upper);
    let volume = nodes[2 * index].volume + nodes[2 * index + 1].volume;
    nodes[index] = BodyNode { low: bounds.min, high: bounds.max, body: NONE, volume };
}
