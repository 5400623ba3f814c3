//! Dendrograms along the side of a heat map.

use super::geometry::{Path, Point, compute_extent};
use crate::plot::heatmap::HeatmapAxis;

#[derive(Clone, Copy)]
struct Node {
    position: f64,
    height: f64,
    /// The positions of the outermost leaves below.
    span: (f64, f64),
}

/// Builds the branches of a tree whose leaves are `pitch` pixels apart in `order`. `to_point` takes
/// pixels along the leaves and a height from 0 to 1. Subtrees within a pixel are drawn as leaves.
pub(super) fn build_branches(
    side: &HeatmapAxis,
    order: &[usize],
    pitch: f64,
    to_point: impl Fn(f64, f64) -> Point,
) -> Path {
    let mut nodes: Vec<Option<Node>> = vec![None; side.names.len()];
    for (rank, &leaf) in order.iter().enumerate() {
        let position = (rank as f64 + 0.5) * pitch;
        nodes[leaf] = Some(Node { position, height: 0.0, span: (position, position) });
    }
    let max_height =
        compute_extent(side.merges.iter().map(|merge| merge.2)).map_or(1.0, |(_, max)| max);
    let mut path = Path::default();
    for &(a, b, height) in &side.merges {
        let children = [a, b].map(|child| nodes.get(child).copied().flatten());
        let [Some(a), Some(b)] = children else {
            nodes.push(children[0].or(children[1]));
            continue;
        };
        let span = (a.span.0.min(b.span.0), a.span.1.max(b.span.1));
        let mut node = Node { position: (a.position + b.position) / 2.0, height: 0.0, span };
        if span.1 - span.0 >= 1.0 {
            node.height = if height > 0.0 { (height / max_height).min(1.0) } else { 0.0 };
            path.add_line(&[
                to_point(a.position, a.height),
                to_point(a.position, node.height),
                to_point(b.position, node.height),
                to_point(b.position, b.height),
            ]);
        }
        nodes.push(Some(node));
    }
    path
}
