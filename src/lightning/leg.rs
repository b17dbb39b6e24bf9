//! One stretch of a bolt's growth, on a grid whose columns point from its tip to a goal.
//!
//! The channel is at potential 0. Each step solves for φ, and
//! adds one of the cells round the channel, with a probability in proportion to φ^η (Niemeyer,
//! Pietronero & Wiesmann 1984). A free leg has the ground, at 1, across the goal. A guided leg has the
//! guide line of Park & Oh 2013, section 2.3: it rises from 0.1 to 1 at the goal, and the border is
//! at 0.1. We free those cells near the channel, which else would run dead straight along them.

use std::f32::consts::TAU;
use std::ops::Range;

use fastrand::Rng;
use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};

use super::{BoltError, Closed, Potential, Settings};

/// The paper's t on a grid of up to `BLEND_GRID` cells. The potential under a tip falls as cells get
/// smaller, and t must fall with it or the bolt would grow only sideways.
const BLEND: f32 = 0.1;
const BLEND_GRID: f32 = 96.0;
const SWEEPS: usize = 4;
const RELAXATION: f32 = 1.5;
/// The fast solver works only this many cells round the channel, which is as far as the sweeps tell.
const MARGIN: usize = 5;
/// It renews the rows this near the newest cell at each step, and all rows after this many steps.
const NEAR_ROWS: usize = 8;
/// With the fast solver and the exact one. Either takes some seconds to get there.
const MAX_SEGMENTS: [usize; 2] = [20_000, 2500];
const LOW_POTENTIAL: f32 = 0.1;
/// The guide line and the border are free this many cells round the channel.
const LEAD: usize = 10;
/// A cell is closed if anything is this near, in cells. Then no diagonal step can cross a thin wall.
const CLEARANCE: f32 = 0.75;
/// How far from its cell's middle a node may be put, which hides the grid.
const JITTER: f32 = 0.4;

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
pub(super) struct Node {
    pub position: Vec3,
    /// An earlier node. The first is its own.
    pub parent: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum Cell {
    Shut,
    Open,
    Candidate,
    Channel,
}

struct Candidate {
    index: usize,
    /// The node that it would grow from.
    parent: u32,
    /// φ^η.
    weight: f64,
}

pub struct Leg {
    settings: Settings,
    is_guided: bool,
    goal: Vec3,
    /// The position of the first cell, and the steps to the next column and the next row.
    origin: Vec3,
    across: Vec3,
    down: Vec3,
    /// The column of both, and the rows of the tip and of the goal.
    axis: usize,
    rows: (usize, usize),
    potential: Potential,
    cells: Vec<Cell>,
    candidates: Vec<Candidate>,
    /// The cells of the guide line and the border that are still fixed.
    lures: Vec<usize>,
    /// The least and the greatest column and row of the channel.
    extent: [usize; 4],
}

impl Leg {
    /// `cell` is the size that cells should be near.
    pub fn new(tip: Vec3, goal: Vec3, cell: f32, is_guided: bool, settings: Settings) -> Self {
        let size = settings.grid as usize;
        let ahead = ((tip.distance(goal) / cell).round() as usize).clamp(1, size - 1);
        // A guided leg has room on every side, to find a way round what is closed.
        let margin = if is_guided { size / 4 + 1 } else { 0 };
        let behind = if is_guided { margin } else { size - 1 - ahead };
        let down = (goal - tip) / ahead as f32;
        let across = down
            .normalize()
            .cross(settings.facing)
            .normalize_or(down.normalize().any_orthonormal_vector())
            * down.length();
        let potential = Potential::new(size, behind + ahead + 1 + margin);
        Self {
            settings,
            is_guided,
            goal,
            origin: tip - across * (size / 2) as f32 - down * behind as f32,
            across,
            down,
            axis: size / 2,
            rows: (behind, behind + ahead),
            cells: vec![Cell::Shut; potential.values.len()],
            potential,
            candidates: Vec::new(),
            lures: Vec::new(),
            extent: [usize::MAX, usize::MAX, 0, 0],
        }
    }

    fn point(&self, index: usize) -> Vec3 {
        let (column, row) = self.potential.place(index);
        self.origin + self.across * column as f32 + self.down * row as f32
    }

    /// The cell that a point is in, if it is in the grid's plane.
    fn cell_at(&self, point: Vec3) -> Option<usize> {
        let [column, row] = [self.across, self.down]
            .map(|step| ((point - self.origin).dot(step) / step.length_squared()).round());
        let is_inside = (0.0..self.potential.width as f32).contains(&column)
            && (0.0..self.potential.height as f32).contains(&row);
        let index = is_inside.then(|| self.potential.index(column as usize, row as usize))?;
        (self.point(index).distance(point) < self.down.length()).then_some(index)
    }

    fn around(&self, index: usize) -> [usize; 8] {
        let stride = self.potential.stride();
        [
            index - stride,
            index - 1,
            index + 1,
            index + stride,
            index - stride - 1,
            index - stride + 1,
            index + stride - 1,
            index + stride + 1,
        ]
    }

    /// Opens what is not closed, and sets the ground or the guide.
    fn lay_out(&mut self, closed: Closed) {
        let (width, height, (tip, goal)) = (self.potential.width, self.potential.height, self.rows);
        for (column, row) in (0..height).flat_map(|row| (0..width).map(move |column| (column, row)))
        {
            let index = self.potential.index(column, row);
            let is_closed = closed(
                self.origin + self.across * column as f32 + self.down * row as f32,
                CLEARANCE * self.down.length(),
            );
            let is_border =
                self.is_guided && (column == 0 || column + 1 == width || row + 1 == height);
            let is_line =
                self.is_guided && column == self.axis && row > tip && row < goal && !is_closed;
            let value = match () {
                () if row == goal && (column == self.axis || !self.is_guided) => Some(1.0),
                () if is_line => Some(
                    LOW_POTENTIAL
                        + (1.0 - LOW_POTENTIAL) * (row - tip) as f32 / (goal - tip) as f32,
                ),
                () if is_border => Some(LOW_POTENTIAL),
                // Interpolation would spread an obstacle's zero over all the columns above it.
                () => (is_closed && self.settings.is_exact).then_some(0.0),
            };
            self.lures.extend((is_line || is_border).then_some(index));
            if value.is_some() {
                self.potential.fix(index, value);
            }
            self.cells[index] =
                if value.is_none() && !is_closed || is_line { Cell::Open } else { Cell::Shut };
        }
    }

    /// Whether the leg ends when the channel takes this cell. A free one goes half of the way.
    fn is_end(&self, index: usize, closed: Closed) -> bool {
        let (column, row) = self.potential.place(index);
        if !self.is_guided {
            return 2 * row >= self.rows.0 + self.rows.1;
        }
        let is_clear = |step: u8| {
            !closed(
                self.point(index).lerp(self.goal, f32::from(step) / 16.0),
                self.down.length() / 64.0,
            )
        };
        column.abs_diff(self.axis) <= 1 && row.abs_diff(self.rows.1) <= 1 && (1..15).all(is_clear)
    }

    fn can_end(&self, closed: Closed) -> bool {
        let mut seen: Vec<bool> = self.cells.iter().map(|&cell| cell != Cell::Open).collect();
        let mut waiting: Vec<usize> =
            self.candidates.iter().map(|candidate| candidate.index).collect();
        while let Some(index) = waiting.pop() {
            if self.is_end(index, closed) {
                return true;
            }
            waiting.extend(
                self.around(index)
                    .into_iter()
                    .filter(|&next| !std::mem::replace(&mut seen[next], true)),
            );
        }
        false
    }

    fn occupy(&mut self, index: usize, node: u32) {
        self.cells[index] = Cell::Channel;
        self.potential.fix(index, Some(0.0));
        for next in self.around(index) {
            if self.cells[next] == Cell::Open {
                self.cells[next] = Cell::Candidate;
                self.candidates.push(Candidate { index: next, parent: node, weight: 0.0 });
            }
        }
        let ((column, row), [left, top, right, bottom]) =
            (self.potential.place(index), self.extent);
        self.extent = [left.min(column), top.min(row), right.max(column), bottom.max(row)];
        let potential = &mut self.potential;
        self.lures.retain(|&lure| {
            let (its_column, its_row) = potential.place(lure);
            let is_near = its_column.abs_diff(column).max(its_row.abs_diff(row)) <= LEAD;
            if is_near {
                potential.fix(lure, None);
            }
            !is_near
        });
    }

    /// Renews the potential and the candidates' weights: in the rows round one, or in all.
    fn solve(&mut self, about_row: Option<usize>) {
        let ([left, top, right, bottom], width, height) =
            (self.extent, self.potential.width, self.potential.height);
        let span = |low: usize, high: usize, margin: usize, end: usize| {
            low.saturating_sub(margin)..(high + margin + 1).min(end)
        };
        let mut rows = span(top, bottom, MARGIN, height);
        if self.settings.is_exact {
            self.potential.solve();
        } else {
            let near = about_row.map_or(0..height, |row| span(row, row, NEAR_ROWS, height));
            let within = |rows: Range<usize>| rows.start.max(near.start)..rows.end.min(near.end);
            self.potential.interpolate(
                span(left, right, MARGIN + 1, width),
                within(span(top, bottom, MARGIN + 1, height)),
                BLEND * (BLEND_GRID / width as f32).min(1.0),
            );
            rows = within(rows);
            for _ in 0..SWEEPS {
                self.potential.sweep(span(left, right, MARGIN, width), rows.clone(), RELAXATION);
            }
        }
        let renewed = self.potential.index(0, rows.start)..self.potential.index(0, rows.end);
        for candidate in
            self.candidates.iter_mut().filter(|candidate| renewed.contains(&candidate.index))
        {
            // Where every candidate is screened, the floor lets the channel feel its way out.
            candidate.weight = f64::from(self.potential.values[candidate.index].max(1e-7))
                .powf(self.settings.eta.into());
        }
    }

    fn choose(&mut self, random: &mut Rng) -> Candidate {
        let mut left =
            random.f64() * self.candidates.iter().map(|candidate| candidate.weight).sum::<f64>();
        let is_drawn = |candidate: &Candidate| {
            left -= candidate.weight;
            left < 0.0
        };
        self.candidates.swap_remove(self.candidates.iter().position(is_drawn).unwrap_or(0))
    }

    /// Puts on the grid the channel that may still grow. In a guided leg, that is the part near the tip.
    fn take_in(&mut self, nodes: &[Node]) {
        let start = self.potential.index(self.axis, self.rows.0);
        let is_alive = |&index: &usize| {
            let (column, row) = self.potential.place(index);
            let is_near = column.abs_diff(self.axis).max(row.abs_diff(self.rows.0)) <= LEAD;
            index == start
                || self.cells[index] == Cell::Open
                    && if self.is_guided { is_near } else { 2 * row < self.rows.0 + self.rows.1 }
        };
        let cell_of = |(node, Node { position, .. }): (usize, &Node)| {
            Some((self.cell_at(*position).filter(is_alive)?, node as u32))
        };
        let taken: Vec<(usize, u32)> = nodes.iter().enumerate().rev().filter_map(cell_of).collect();
        taken.iter().for_each(|&(index, _)| self.cells[index] = Cell::Channel);
        taken.into_iter().for_each(|(index, node)| self.occupy(index, node));
    }

    /// Adds nodes until the leg ends, at the last of them. If it is walled in, it adds none.
    pub fn grow(
        mut self,
        mut tip: u32,
        nodes: &mut Vec<Node>,
        random: &mut Rng,
        closed: Closed,
    ) -> Result<(), BoltError> {
        self.lay_out(closed);
        let mut index = self.potential.index(self.axis, self.rows.0);
        self.take_in(nodes);
        if !self.is_end(index, closed) && !self.can_end(closed) {
            return Err(BoltError::WalledIn(self.goal));
        }
        for step in 0.. {
            if self.is_end(index, closed) {
                break;
            }
            let max_segments = MAX_SEGMENTS[usize::from(self.settings.is_exact)];
            if nodes.len() > max_segments {
                return Err(BoltError::Overgrown(max_segments));
            }
            self.solve((step % NEAR_ROWS > 0).then_some(self.potential.place(index).1));
            let chosen = self.choose(random);
            let jitter = Vec2::from_angle(random.f32() * TAU) * JITTER * random.f32().sqrt();
            index = chosen.index;
            tip = nodes.len() as u32;
            self.occupy(index, tip);
            nodes.push(Node {
                position: self.point(index) + self.across * jitter.x + self.down * jitter.y,
                parent: chosen.parent,
            });
        }
        nodes.extend(self.is_guided.then_some(Node { position: self.goal, parent: tip }));
        Ok(())
    }
}
