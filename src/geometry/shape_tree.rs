//! Many shapes in a tree of boxes, so that a point is tested only against those near it.

use std::ops::Deref;

use glam::Vec3;

use super::{Bounds, Shape};

#[derive(Clone)]
enum Branch {
    /// The index of a shape.
    Leaf(usize),
    Fork(Box<[Node; 2]>),
}

#[derive(Clone)]
struct Node {
    bounds: Bounds,
    branch: Branch,
}

/// It is also the slice of its shapes, in the order that they were given in.
#[derive(Clone)]
pub struct ShapeTree {
    shapes: Vec<Shape>,
    root: Option<Node>,
}

impl Deref for ShapeTree {
    type Target = [Shape];

    fn deref(&self) -> &[Shape] {
        &self.shapes
    }
}

impl Node {
    fn over(leaves: &mut [(usize, Bounds)]) -> Self {
        if let [(index, bounds)] = *leaves {
            return Self { bounds, branch: Branch::Leaf(index) };
        }
        let axis = Bounds::around(leaves.iter().map(|leaf| leaf.1.centre())).size().max_position();
        leaves.sort_by(|a, b| a.1.centre()[axis].total_cmp(&b.1.centre()[axis]));
        let (low, high) = leaves.split_at_mut(leaves.len() / 2);
        let children = [low, high].map(Self::over);
        let bounds = children[0].bounds.union(children[1].bounds);
        Self { bounds, branch: Branch::Fork(children.into()) }
    }

    fn contains(&self, shapes: &[Shape], point: Vec3) -> bool {
        self.bounds.distance_squared(point) == 0.0
            && match &self.branch {
                Branch::Leaf(index) => shapes[*index].contains(point),
                Branch::Fork(children) => children.iter().any(|it| it.contains(shapes, point)),
            }
    }

    fn distance(&self, shapes: &[Shape], point: Vec3, limit: f32) -> f32 {
        if self.bounds.distance_squared(point) > limit.max(0.0).powi(2) {
            return limit;
        }
        match &self.branch {
            Branch::Leaf(index) => limit.min(shapes[*index].distance(point)),
            Branch::Fork(children) => {
                children.iter().fold(limit, |limit, child| child.distance(shapes, point, limit))
            }
        }
    }
}

impl ShapeTree {
    pub fn new(shapes: Vec<Shape>) -> Self {
        let mut leaves: Vec<_> = shapes.iter().map(Shape::bounds).enumerate().collect();
        let root = (!leaves.is_empty()).then(|| Node::over(&mut leaves));
        Self { shapes, root }
    }

    /// Whether any of the shapes does.
    pub fn contains(&self, point: Vec3) -> bool {
        self.root.as_ref().is_some_and(|root| root.contains(&self.shapes, point))
    }

    /// The least of the shapes' signed distances, or `limit` if that is less.
    pub fn distance(&self, point: Vec3, limit: f32) -> f32 {
        self.root.as_ref().map_or(limit, |root| root.distance(&self.shapes, point, limit))
    }
}
