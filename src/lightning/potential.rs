//! The electric potential φ on a grid: ∇²φ = 0, with some cells fixed and zero outside.
//!
//! The fast solver is section 2.1.2 of Park & Oh 2013. Each column is interpolated between its fixed
//! cells. A cell with fixed cells above and below is a *reference*. Each row is then interpolated
//! between its fixed and reference cells, the two are blended by t, and a few sweeps smooth the result.

use std::ops::Range;

/// The residual, over the greatest fixed potential, at which conjugate gradients stop.
const TOLERANCE: f64 = 1e-6;

/// Rows run down from the cloud. A cell's index counts a border of zeros round the grid.
#[derive(Clone)]
pub struct Potential {
    pub width: usize,
    pub height: usize,
    pub values: Vec<f32>,
    fixed: Vec<bool>,
    /// Each column's interpolation, and whether a cell is fixed or a reference.
    vertical: Vec<f32>,
    anchored: Vec<bool>,
    /// The columns for which those two are out of date.
    stale: Vec<bool>,
}

impl Potential {
    pub fn new(width: usize, height: usize) -> Self {
        let cells = (width + 2) * (height + 2);
        let (values, flags) = (vec![0.0; cells], vec![false; cells]);
        Self {
            width,
            height,
            vertical: values.clone(),
            values,
            anchored: flags.clone(),
            fixed: flags,
            stale: vec![true; width],
        }
    }

    pub fn stride(&self) -> usize {
        self.width + 2
    }

    pub fn index(&self, column: usize, row: usize) -> usize {
        column + 1 + (row + 1) * self.stride()
    }

    /// The column and row of a cell in the grid.
    pub fn place(&self, index: usize) -> (usize, usize) {
        (index % self.stride() - 1, index / self.stride() - 1)
    }

    /// Fixes a cell's potential, or frees it.
    pub fn fix(&mut self, index: usize, value: Option<f32>) {
        self.fixed[index] = value.is_some();
        if let Some(value) = value {
            self.values[index] = value;
        }
        let column = self.place(index).0;
        self.stale[column] = true;
    }

    fn interpolate_column(&mut self, column: usize) {
        let (stride, top) = (self.stride(), column + 1);
        let bottom = top + (self.height + 1) * stride;
        let mut above = top;
        for below in (top + stride..=bottom)
            .step_by(stride)
            .filter(|&index| index == bottom || self.fixed[index])
        {
            let start = self.values[above];
            let slope = (self.values[below] - start) / ((below - above) / stride) as f32;
            for (n, index) in (above..below).step_by(stride).enumerate().skip(1) {
                self.vertical[index] = start + slope * n as f32;
                self.anchored[index] = above != top && below != bottom;
            }
            self.vertical[below] = self.values[below];
            self.anchored[below] = true;
            above = below;
        }
    }

    /// Sets a part of the grid to the blend of the two interpolations. `t` is the vertical one's share.
    pub fn interpolate(&mut self, columns: Range<usize>, rows: Range<usize>, t: f32) {
        for column in 0..self.width {
            if std::mem::take(&mut self.stale[column]) {
                self.interpolate_column(column);
            }
        }
        for row in rows {
            let cells = self.index(0, row) - 1..self.index(self.width, row) + 1;
            let values = &mut self.values[cells.clone()];
            let vertical = &self.vertical[cells.clone()];
            let anchored = &self.anchored[cells];
            let mut left = anchored[..=columns.start].iter().rposition(|&is| is).unwrap_or(0);
            while left < columns.end {
                let right = anchored[left + 1..]
                    .iter()
                    .position(|&is| is)
                    .map_or(self.width + 1, |gap| left + 1 + gap);
                let slope = (vertical[right] - vertical[left]) / (right - left) as f32;
                for n in left.max(columns.start) + 1..right.min(columns.end + 1) {
                    values[n] =
                        t * vertical[n] + (1.0 - t) * (vertical[left] + slope * (n - left) as f32);
                }
                values[right] = vertical[right];
                left = right;
            }
        }
    }

    /// One sweep of successive over-relaxation. With a `relaxation` of 1 it is Gauss-Seidel's.
    pub fn sweep(&mut self, columns: Range<usize>, rows: Range<usize>, relaxation: f32) {
        let (stride, share) = (self.stride(), relaxation / 4.0);
        for row in rows {
            let (first, count) = (self.index(columns.start, row), columns.len());
            let (before, rest) = self.values.split_at_mut(first);
            let (line, after) = rest.split_at_mut(stride);
            let (mut left, above) = (before[first - 1], &before[first - stride..][..count]);
            for (n, ((above, below), &fixed)) in
                above.iter().zip(&after[..count]).zip(&self.fixed[first..]).enumerate()
            {
                let others = (1.0 - relaxation) * line[n] + share * (line[n + 1] + above + below);
                left = if fixed { line[n] } else { others + share * left };
                line[n] = left;
            }
        }
    }

    /// Solves the whole grid by conjugate gradients, starting from the values that it has.
    pub fn solve(&mut self) {
        let stride = self.stride();
        let mut free = vec![0.0; self.values.len()];
        for index in
            (0..self.height).flat_map(|row| self.index(0, row)..self.index(self.width, row))
        {
            free[index] = f32::from(!self.fixed[index]);
        }
        let laplacian = |field: &[f32], out: &mut [f32]| {
            let inner = stride..field.len() - stride;
            let shifted = |by: usize| &field[by..by + inner.len()];
            let ([up, left, here, right, down], free) = (
                [0, stride - 1, stride, stride + 1, 2 * stride].map(shifted),
                &free[inner.clone()],
            );
            for (n, out) in out[inner.clone()].iter_mut().enumerate() {
                *out = free[n] * (up[n] + down[n] + left[n] + right[n] - 4.0 * here[n]);
            }
        };
        let mut residual = vec![0.0; self.values.len()];
        laplacian(&self.values, &mut residual);
        let (mut direction, mut bent, mut error) =
            (residual.clone(), residual.clone(), dot(&residual, &residual));
        for _ in 0..self.values.len() {
            if error < TOLERANCE * TOLERANCE {
                break;
            }
            laplacian(&direction, &mut bent);
            let step = (-error / dot(&direction, &bent)) as f32;
            self.values
                .iter_mut()
                .zip(&direction)
                .for_each(|(value, along)| *value += step * along);
            residual.iter_mut().zip(&bent).for_each(|(left, bent)| *left += step * bent);
            let before = std::mem::replace(&mut error, dot(&residual, &residual));
            direction
                .iter_mut()
                .zip(&residual)
                .for_each(|(along, left)| *along = left + (error / before) as f32 * *along);
        }
    }
}

/// In eight lanes, so that it compiles to vector instructions.
fn dot(a: &[f32], b: &[f32]) -> f64 {
    let mut sums = [0.0; 8];
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    a.iter().zip(b).for_each(|(a, b)| (0..8).for_each(|lane| sums[lane] += a[lane] * b[lane]));
    sums.into_iter().chain(a_rest.iter().zip(b_rest).map(|(a, b)| a * b)).map(f64::from).sum()
}
