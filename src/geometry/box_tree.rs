//! A bounding volume hierarchy, which finds the few of many boxes that are near a place.

use glam::Vec3;

use super::Bounds;

#[derive(Clone)]
struct Node {
    bounds: Bounds,
    /// The index of its box, if it is a leaf. Else its children follow it.
    leaf: Option<usize>,
    /// The first node that is not under it.
    end: usize,
}

#[derive(Clone)]
pub struct BoxTree(Vec<Node>);

impl BoxTree {
    pub fn new(boxes: impl IntoIterator<Item = Bounds>) -> Self {
        let mut tree = Self(Vec::new());
        tree.add_nodes(&mut boxes.into_iter().enumerate().collect::<Vec<_>>());
        tree
    }

    fn add_nodes(&mut self, leaves: &mut [(usize, Bounds)]) {
        let bounds = leaves.iter().map(|leaf| leaf.1).fold(Bounds::EMPTY, Bounds::union);
        let leaf = if let [(index, _)] = *leaves { Some(index) } else { None };
        // A binary tree has one node fewer than twice its leaves.
        self.0.push(Node { bounds, leaf, end: self.0.len() + (2 * leaves.len()).max(2) - 1 });
        if leaves.len() > 1 {
            let centres = leaves.iter().map(|leaf| leaf.1.centre());
            let axis = Bounds::around(centres).size().max_position();
            leaves.sort_by(|a, b| a.1.centre()[axis].total_cmp(&b.1.centre()[axis]));
            let (low, high) = leaves.split_at_mut(leaves.len() / 2);
            self.add_nodes(low);
            self.add_nodes(high);
        }
    }

    /// The indices of the boxes that touch a region, in no particular order.
    pub fn touching(&self, region: Bounds) -> impl Iterator<Item = usize> {
        let mut next = 0;
        std::iter::from_fn(move || {
            loop {
                let Node { bounds, leaf, end } = *self.0.get(next)?;
                let touches = (bounds.min.cmple(region.max) & region.min.cmple(bounds.max)).all();
                next = if touches { next + 1 } else { end };
                if touches && leaf.is_some() {
                    return leaf;
                }
            }
        })
    }

    /// The boxes that are within `reach` of a point along each axis.
    pub fn near(&self, point: Vec3, reach: f32) -> impl Iterator<Item = usize> {
        self.touching(Bounds { min: point - reach, max: point + reach })
    }
}
