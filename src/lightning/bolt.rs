//! A bolt as a tree, in the order that it grew, and how it is steered to its target.

use fastrand::Rng;
use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::leg::{Leg, Node};
use super::{BoltError, Closed, Settings};

/// Within this many cells of its goal, a bolt follows a guide line.
const NEAR: f32 = 8.0;
const MAX_LEGS: usize = 12;
/// A branch's brightness where it leaves the main channel, and the share of the bolt's length over which that falls by e.
const BRANCH_BRIGHTNESS: f32 = 0.45;
const BRANCH_FADE: f32 = 0.25;
/// A branch that goes on for less than about this share of the length carries less current, and is dimmer.
const TWIG: f32 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Segment {
    pub from: Vec3,
    pub to: Vec3,
    /// Whether it is on the way from the cloud to the target.
    pub is_main: bool,
    /// 1 in the main channel, and less with the distance from it.
    pub brightness: f32,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Bolt {
    /// The last is at the target.
    nodes: Vec<Node>,
    settings: Settings,
    /// From its start to its first target.
    length: f32,
}

impl Bolt {
    /// Whether each node but the first hangs from an earlier one.
    pub(super) fn is_tree(&self) -> bool {
        let is_in_order = |(index, node): (usize, &Node)| (node.parent as usize) < index.max(1);
        self.nodes.len() > 1 && self.nodes.iter().enumerate().all(is_in_order)
    }

    /// With `via`, the bolt goes there and then follows the guide line to its target. A `via`
    /// further from the target than the start is gives only the line.
    pub fn grow(
        from: Vec3,
        via: Option<Vec3>,
        to: Vec3,
        mut settings: Settings,
        closed: Closed,
    ) -> Result<Self, BoltError> {
        let length = from.distance(to);
        let checks = [
            ((0.0..=20.0).contains(&settings.eta), BoltError::Eta),
            (
                (8..=if settings.is_exact { 160 } else { 512 }).contains(&settings.grid),
                BoltError::Grid,
            ),
            (length > 1e-3 * to.length() && (1e-9..1e12).contains(&length), BoltError::NoLength),
            (via.is_none_or(|via| via.distance(to) > 1e-3 * length), BoltError::NoGuide),
            (!closed(from, -1e-4 * length), BoltError::WalledIn(to)),
        ];
        checks
            .into_iter()
            .try_for_each(|(holds, error)| if holds { Ok(()) } else { Err(error) })?;
        let normal = via
            .map(|via| (via - to).normalize().cross((from - to) / length))
            .filter(|normal| normal.length() > 0.01);
        settings.facing = normal.unwrap_or(settings.facing).normalize_or(Vec3::Y);
        let mut bolt = Self { nodes: vec![Node { position: from, parent: 0 }], settings, length };
        let mut random = Rng::with_seed(settings.seed);
        match via {
            None => bolt.head_for(to, &mut random, closed)?,
            Some(via) => {
                bolt.head_for(to + (via - to).clamp_length_max(length), &mut random, closed)?;
                bolt.leg(bolt.nodes.len() - 1, to, true, &mut random, closed)?;
            }
        }
        Ok(bolt)
    }

    /// Keeps the first `drawn` segments, and grows the rest again to a new target. After an error
    /// the bolt is as it was.
    pub fn retarget(&mut self, drawn: usize, to: Vec3, closed: Closed) -> Result<(), BoltError> {
        let mut bolt = self.clone();
        bolt.nodes.truncate(drawn + 1);
        bolt.head_for(to, &mut Rng::with_seed(self.settings.seed ^ (drawn as u64) << 32), closed)?;
        *self = bolt;
        Ok(())
    }

    /// The size of a cell of its grid.
    pub fn cell(&self) -> f32 {
        self.length / (self.settings.grid - 1) as f32
    }

    pub fn length(&self) -> f32 {
        self.length
    }

    fn leg(
        &mut self,
        tip: usize,
        goal: Vec3,
        is_guided: bool,
        random: &mut Rng,
        closed: Closed,
    ) -> Result<(), BoltError> {
        let start = self.nodes[tip].position;
        if start.distance(goal) < 0.1 * self.cell() {
            self.nodes.push(Node { position: goal, parent: tip as u32 });
            return Ok(());
        }
        Leg::new(start, goal, self.cell(), is_guided, self.settings).grow(
            tip as u32,
            &mut self.nodes,
            random,
            closed,
        )
    }

    /// Grows freely, taking aim afresh from its nearest node each time it has gone half of the way.
    /// A guide line brings it home.
    fn head_for(&mut self, goal: Vec3, random: &mut Rng, closed: Closed) -> Result<(), BoltError> {
        if !goal.is_finite() {
            return Err(BoltError::WalledIn(goal));
        }
        let nearest = |nodes: &[Node]| {
            let distances = nodes.iter().map(|node| node.position.distance(goal)).enumerate();
            distances.min_by(|a, b| a.1.total_cmp(&b.1)).expect("a bolt has a node")
        };
        for _ in 0..MAX_LEGS {
            let (tip, distance) = nearest(&self.nodes);
            if distance < NEAR * self.cell() || self.leg(tip, goal, false, random, closed).is_err()
            {
                break;
            }
        }
        self.leg(nearest(&self.nodes).0, goal, true, random, closed)
    }

    fn main_nodes(&self) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(self.nodes.len() - 1), |&index| {
            (index > 0).then(|| self.nodes[index].parent as usize)
        })
    }

    /// From the start to the target.
    pub fn main_channel(&self) -> Vec<Vec3> {
        let mut points: Vec<Vec3> =
            self.main_nodes().map(|index| self.nodes[index].position).collect();
        points.reverse();
        points
    }

    /// In the order that they grew. Each starts at the bolt's start, or where an earlier one ends.
    pub fn segments(&self) -> Vec<Segment> {
        let mut from_main: Vec<Option<f32>> = vec![None; self.nodes.len()];
        self.main_nodes().for_each(|index| from_main[index] = Some(0.0));
        let mut onward = vec![0.0_f32; self.nodes.len()];
        for (index, node) in self.nodes.iter().enumerate().skip(1).rev() {
            onward[index] += node.position.distance(self.nodes[node.parent as usize].position);
            onward[node.parent as usize] = onward[node.parent as usize].max(onward[index]);
        }
        let segment = |index: usize| {
            let (Node { position: to, parent }, is_main) =
                (self.nodes[index], from_main[index].is_some());
            let from = self.nodes[parent as usize].position;
            let distance = from_main[parent as usize].unwrap_or(0.0)
                + if is_main { 0.0 } else { from.distance(to) };
            from_main[index] = Some(distance);
            let current = (onward[index] / (TWIG * self.length)).tanh().powi(2);
            let brightness = if is_main {
                1.0
            } else {
                BRANCH_BRIGHTNESS * current * (-distance / (BRANCH_FADE * self.length)).exp()
            };
            Segment { from, to, is_main, brightness }
        };
        (1..self.nodes.len()).map(segment).collect()
    }
}
