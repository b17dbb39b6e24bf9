//! Makes the faces of a mesh agree on which side is outside.

use super::edges::Edges;
use super::triangle_tree::{Triangle, TriangleTree, area_vector, centroid};

/// The points of a part that tell whether it lies within the others.
const SAMPLES: usize = 64;

/// Triangles that are joined by their edges.
struct Part {
    triangles: Vec<usize>,
    is_closed: bool,
}

/// Winds each part one way. A closed part that is then wound against the largest is a cavity if it
/// lies within the others, and else is turned right side out. Returns which triangles it flipped.
pub fn wind_outwards(triangles: &mut [Triangle], edges: &Edges) -> Vec<bool> {
    let mut is_flipped = vec![false; triangles.len()];
    let parts = wind_parts(triangles, edges, &mut is_flipped);
    let volume = |part: &Part| {
        let cone = |&index: &usize| {
            f64::from(centroid(&triangles[index]).dot(area_vector(&triangles[index])))
        };
        part.triangles.iter().map(cone).sum::<f64>()
    };
    let volumes: Vec<f64> = parts.iter().map(volume).collect();
    let largest = volumes.iter().copied().max_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap_or(0.0);
    let (against, with): (Vec<_>, Vec<_>) = parts
        .iter()
        .zip(&volumes)
        .partition(|(part, volume)| part.is_closed && **volume * largest < 0.0);
    if against.is_empty() {
        return is_flipped;
    }
    let others = TriangleTree::new(
        with.iter().flat_map(|(part, _)| &part.triangles).map(|&index| triangles[index]).collect(),
    );
    for (part, _) in against {
        let sampled = part.triangles.iter().step_by(part.triangles.len().div_ceil(SAMPLES));
        if sampled
            .flat_map(|&index| triangles[index])
            .any(|corner| others.winding_number(corner).abs() < 0.25)
        {
            part.triangles.iter().for_each(|&index| flip(triangles, index, &mut is_flipped));
        }
    }
    is_flipped
}

fn flip(triangles: &mut [Triangle], index: usize, is_flipped: &mut [bool]) {
    triangles[index].swap(0, 1);
    is_flipped[index] ^= true;
}

/// For each edge of each triangle, the one other triangle on it and whether the two disagree.
fn neighbours(triangle_count: usize, edges: &Edges) -> Vec<[Option<(u32, bool)>; 3]> {
    let mut adjacent = vec![[None; 3]; triangle_count];
    for edge in edges.iter() {
        if let [a, b] = edge {
            let disagree = a.rises == b.rises;
            adjacent[a.triangle as usize][usize::from(a.side)] = Some((b.triangle, disagree));
            adjacent[b.triangle as usize][usize::from(b.side)] = Some((a.triangle, disagree));
        }
    }
    adjacent
}

/// Flips triangles until each part is wound one way: the way most of its area was.
fn wind_parts(triangles: &mut [Triangle], edges: &Edges, is_flipped: &mut [bool]) -> Vec<Part> {
    let adjacent = neighbours(triangles.len(), edges);
    let (mut seen, mut parts) = (vec![false; triangles.len()], Vec::new());
    for seed in 0..triangles.len() {
        if std::mem::replace(&mut seen[seed], true) {
            continue;
        }
        let (mut part, mut next, mut vote) = (vec![(seed, false)], 0, 0.0);
        while let Some(&(index, opposed)) = part.get(next) {
            next += 1;
            vote += area_vector(&triangles[index]).length() * if opposed { -1.0 } else { 1.0 };
            for (other, disagrees) in adjacent[index].into_iter().flatten() {
                if !std::mem::replace(&mut seen[other as usize], true) {
                    part.push((other as usize, opposed != disagrees));
                }
            }
        }
        for &(index, _) in part.iter().filter(|(_, opposed)| *opposed == (vote >= 0.0)) {
            flip(triangles, index, is_flipped);
        }
        let is_closed = part.iter().all(|&(index, _)| adjacent[index].iter().all(Option::is_some));
        parts.push(Part {
            triangles: part.into_iter().map(|(index, _)| index).collect(),
            is_closed,
        });
    }
    parts
}
