//! Positions for the nodes of a graph, one connected component at a time.
//!
//! Stress majorisation (Gansner, Koren and North 2004) moves the nodes until their distances on
//! the page resemble those in the graph. A sweep over a component of n nodes costs n².

use super::{
    geometry::{Point, compute_extent},
    points::hash_to_fraction,
};

/// The pairs of nodes visited for one component, over all sweeps.
const PAIR_BUDGET: usize = 8_000_000;
/// Any factor below 2 still lowers the stress, and a long step straightens chains much sooner.
const RELAXATION_FACTOR: f64 = 1.7;
/// Each node gets about a square of this side, in pixels.
const NODE_SPACING: f64 = 44.0;

/// Nodes with positions inside a box whose corner is at the origin.
pub(super) struct Component {
    pub nodes: Vec<usize>,
    pub positions: Vec<Point>,
    pub size: Point,
}

/// Lays out the components, largest first, none wider or higher than `max_side`.
pub(super) fn lay_out_components(neighbors: &[Vec<usize>], max_side: f64) -> Vec<Component> {
    let mut is_visited = vec![false; neighbors.len()];
    let mut components = Vec::new();
    for start in 0..neighbors.len() {
        if is_visited[start] {
            continue;
        }
        let (nodes, _) = search_breadth_first(neighbors, start);
        nodes.iter().for_each(|&node| is_visited[node] = true);
        let distances = nodes.iter().map(|&from| {
            let (_, hops) = search_breadth_first(neighbors, from);
            nodes.iter().map(|&to| hops[to]).collect()
        });
        let positions = majorize_stress(&distances.collect::<Vec<_>>());
        components.push(scale_component(nodes, &align_principal_axis(&positions), max_side));
    }
    components.sort_by_key(|component| std::cmp::Reverse(component.nodes.len()));
    components
}

/// Returns the reachable nodes in breadth-first order, and the number of hops to every node.
fn search_breadth_first(neighbors: &[Vec<usize>], start: usize) -> (Vec<usize>, Vec<u16>) {
    let mut hops = vec![u16::MAX; neighbors.len()];
    hops[start] = 0;
    let (mut reached, mut queue_index) = (vec![start], 0);
    while let Some(&node) = reached.get(queue_index) {
        for &neighbor in &neighbors[node] {
            if hops[neighbor] == u16::MAX {
                hops[neighbor] = (hops[node] + 1).min(u16::MAX - 1);
                reached.push(neighbor);
            }
        }
        queue_index += 1;
    }
    (reached, hops)
}

fn majorize_stress(distances: &[Vec<u16>]) -> Vec<Point> {
    let n = distances.len();
    // Initialise from the distances to two pairs of distant nodes, which avoids most local minima.
    let find_farthest = |pivots: &[usize]| {
        (0..n).max_by_key(|&i| pivots.iter().map(|&pivot| distances[pivot][i]).min()).unwrap_or(0)
    };
    let a = find_farthest(&[0]);
    let b = find_farthest(&[a]);
    let c = find_farthest(&[a, b]);
    let d = find_farthest(&[a, b, c]);
    let project_node = |i: usize, from: usize, to: usize| {
        (f64::from(distances[from][i]) - f64::from(distances[to][i])) / 2.0
    };
    let mut positions: Vec<Point> = (0..n)
        .map(|i| {
            (
                project_node(i, a, b) + hash_to_fraction(2 * i),
                project_node(i, c, d) + hash_to_fraction(2 * i + 1),
            )
        })
        .collect();

    for _ in 0..(PAIR_BUDGET / (n * n)).clamp(4, 200) {
        for i in (0..n).filter(|_| n > 1) {
            let (mut x, mut y, mut total) = (0.0, 0.0, 0.0);
            for (other, &hops) in positions.iter().zip(&distances[i]).filter(|(_, hops)| **hops > 0)
            {
                let (dx, dy, hops) =
                    (positions[i].0 - other.0, positions[i].1 - other.1, f64::from(hops));
                let (distance_ratio, weight) =
                    (hops / (dx * dx + dy * dy).sqrt().max(1e-9), 1.0 / (hops * hops));
                x += weight * (other.0 + distance_ratio * dx);
                y += weight * (other.1 + distance_ratio * dy);
                total += weight;
            }
            let (old_x, old_y) = positions[i];
            positions[i] = (
                old_x + RELAXATION_FACTOR * (x / total - old_x),
                old_y + RELAXATION_FACTOR * (y / total - old_y),
            );
        }
    }
    positions
}

/// Rotates the points so that their principal axis is horizontal.
fn align_principal_axis(points: &[Point]) -> Vec<Point> {
    let n = points.len() as f64;
    let mean = points.iter().fold((0.0, 0.0), |sum, p| (sum.0 + p.0 / n, sum.1 + p.1 / n));
    let iter_centered = || points.iter().map(|p| (p.0 - mean.0, p.1 - mean.1));
    let cross: f64 = iter_centered().map(|(x, y)| 2.0 * x * y).sum();
    let (sin, cos) =
        (cross.atan2(iter_centered().map(|(x, y)| x * x - y * y).sum()) / 2.0).sin_cos();
    iter_centered().map(|(x, y)| (x * cos + y * sin, y * cos - x * sin)).collect()
}

fn scale_component(nodes: Vec<usize>, points: &[Point], max_side: f64) -> Component {
    let (left, right) = compute_extent(points.iter().map(|p| p.0)).unwrap_or_default();
    let (top, bottom) = compute_extent(points.iter().map(|p| p.1)).unwrap_or_default();
    let (width, height) = (right - left, bottom - top);
    let preferred_zoom =
        NODE_SPACING * (nodes.len() as f64 / ((width + 0.4) * (height + 0.4))).sqrt();
    let zoom = preferred_zoom.max(NODE_SPACING).min(max_side / width.max(height));
    let positions = points.iter().map(|p| ((p.0 - left) * zoom, (p.1 - top) * zoom)).collect();
    Component { nodes, positions, size: (width * zoom, height * zoom) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_chain_is_laid_out_straight_and_apart_from_an_isolated_node() {
        let neighbors = [vec![], vec![2], vec![1, 3], vec![2, 4], vec![3]];
        let components = super::lay_out_components(&neighbors, 600.0);
        assert_eq!(components[0].nodes, [1, 2, 3, 4]);
        assert_eq!(components[1].nodes, [0]);
        let (width, height) = components[0].size;
        assert!(height < 0.05 * width, "{width} by {height}");
    }
}
