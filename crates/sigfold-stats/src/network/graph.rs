//! Undirected graphs: the data-processing inequality, and connected components.

use rayon::prelude::*;

/// Two features and their mutual information.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Edge {
    /// A hub; if both endpoints are hubs, the one with the lower index.
    pub source: usize,
    /// The other endpoint.
    pub target: usize,
    /// The mutual information, in nats.
    pub mi: f64,
}

impl Edge {
    /// Both endpoints, which are the sort key of edge lists.
    pub fn endpoints(&self) -> (usize, usize) {
        (self.source, self.target)
    }

    /// Returns the endpoint other than `endpoint`.
    pub fn get_other_endpoint(&self, endpoint: usize) -> usize {
        self.source + self.target - endpoint
    }
}

/// Returns the edges that are not weaker than `1 − tolerance` times both other edges of a triangle.
/// All triangles are evaluated before any edge is removed. `edges` must be sorted by source.
pub fn prune_indirect_edges(edges: &[Edge], node_count: usize, tolerance: f64) -> Vec<Edge> {
    let mut incident_edges: Vec<Vec<usize>> = vec![Vec::new(); node_count];
    for (edge_index, edge) in edges.iter().enumerate() {
        incident_edges[edge.source].push(edge_index);
        incident_edges[edge.target].push(edge_index);
    }
    // With the strongest edges first, the search for a third node ends early in every case.
    incident_edges
        .par_iter_mut()
        .for_each(|indices| indices.sort_by_cached_key(|&index| !edges[index].mi.to_bits()));
    let prune_source = |source_mi: &mut Vec<f64>, source_edges: &[Edge]| {
        let source = source_edges[0].source;
        let iter_incident = || incident_edges[source].iter().map(|&edge_index| &edges[edge_index]);
        iter_incident().for_each(|edge| source_mi[edge.get_other_endpoint(source)] = edge.mi);
        let is_direct = |edge: &&Edge| {
            let is_stronger = |mi: f64| edge.mi < (1.0 - tolerance) * mi;
            let target_edges =
                incident_edges[edge.target].iter().map(|&edge_index| &edges[edge_index]);
            !target_edges
                .take_while(|other| is_stronger(other.mi))
                .any(|other| is_stronger(source_mi[other.get_other_endpoint(edge.target)]))
        };
        let retained: Vec<Edge> = source_edges.iter().filter(is_direct).copied().collect();
        iter_incident().for_each(|edge| source_mi[edge.get_other_endpoint(source)] = 0.0);
        retained
    };
    let by_source = edges.par_chunk_by(|a, b| a.source == b.source);
    by_source.map_init(|| vec![0.0; node_count], prune_source).flatten_iter().collect()
}

/// Finds the connected components that have an edge, given each node's `neighbours`. Each is listed
/// breadth first from the first of `starts` that it contains.
pub fn find_components(neighbours: &[Vec<usize>], starts: &[usize]) -> Vec<Vec<usize>> {
    let mut is_visited = vec![false; neighbours.len()];
    let visit_component = |&start: &usize| {
        if neighbours[start].is_empty() || std::mem::replace(&mut is_visited[start], true) {
            return None;
        }
        let (mut nodes, mut queue_index) = (vec![start], 0);
        while let Some(&node) = nodes.get(queue_index) {
            let is_new = |&&node: &&usize| !std::mem::replace(&mut is_visited[node], true);
            nodes.extend(neighbours[node].iter().filter(is_new));
            queue_index += 1;
        }
        Some(nodes)
    };
    starts.iter().filter_map(visit_component).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random;

    #[test]
    fn pruning_matches_a_loop_over_all_triangles() {
        let (n, mut rng) = (30, random::create_stream(1, 0));
        let pairs = (0..12).flat_map(|source| (source + 1..n).map(move |target| (source, target)));
        // Rounding makes ties, which prune neither edge.
        let make_edge = |(source, target)| Edge {
            source,
            target,
            mi: (4.0 * random::draw_normal(&mut rng)).round(),
        };
        let edges: Vec<Edge> = pairs.map(make_edge).filter(|edge| edge.mi > 0.0).collect();
        let get_mi = |a: usize, b: usize| {
            edges
                .iter()
                .find(|edge| edge.endpoints() == (a.min(b), a.max(b)))
                .map_or(0.0, |edge| edge.mi)
        };
        for tolerance in [0.0, 0.3, 1.0] {
            let mut expected = edges.clone();
            expected.retain(|edge| {
                (0..n).all(|c| {
                    edge.mi
                        >= (1.0 - tolerance) * get_mi(edge.source, c).min(get_mi(edge.target, c))
                })
            });
            assert_eq!(prune_indirect_edges(&edges, n, tolerance), expected);
            assert_eq!(expected.len() == edges.len(), tolerance == 1.0);
        }
    }

    #[test]
    fn components_begin_at_their_first_start_and_skip_isolated_nodes() {
        let neighbours = [vec![1], vec![0, 2], vec![1], vec![], vec![5], vec![4]];
        assert_eq!(find_components(&neighbours, &[3, 5, 1, 0, 4]), [vec![5, 4], vec![1, 0, 2]]);
    }
}
