//! Random forest regression (Breiman 2001).
//!
//! Each feature is first split into 32 bins of equal size, so the best split of a node takes one
//! pass over its observations and no sorting. Trees grow on bootstrap samples, try a third of the
//! features at each node, and keep at least 5 observations in a leaf.

use rand::{RngExt, seq::SliceRandom};

use crate::{Matrix, random, summary};

const TREE_COUNT: u64 = 200;
const BIN_COUNT: usize = 32;
const MIN_LEAF_SIZE: f64 = 5.0;

#[derive(Clone, Copy, Debug)]
enum Node {
    Leaf(f64),
    /// The lower child follows its parent.
    Split {
        feature: usize,
        threshold: f64,
        upper: usize,
    },
}

/// A fitted forest.
#[derive(Clone, Debug)]
pub struct Forest(Vec<Vec<Node>>);

struct BinnedFeatures<'a> {
    edges: Vec<Vec<f64>>,
    bins: Vec<Vec<u8>>,
    response: &'a [f64],
}

impl Forest {
    /// Fits the forest. `features` has a row for each feature and no missing values.
    pub fn fit(features: &Matrix, response: &[f64], seed: u64) -> Self {
        let bin_feature = |values: &[f64]| {
            let mut sorted = values.to_vec();
            sorted.sort_by(f64::total_cmp);
            let compute_edge =
                |bin: usize| summary::interpolate_quantile(&sorted, bin as f64 / BIN_COUNT as f64);
            let edges: Vec<f64> = (1..BIN_COUNT).filter_map(compute_edge).collect();
            let bins = values
                .iter()
                .map(|value| edges.partition_point(|edge| edge < value) as u8)
                .collect::<Vec<_>>();
            (edges, bins)
        };
        let (edges, bins) = features.rows().map(bin_feature).unzip();
        let (data, n) = (BinnedFeatures { edges, bins, response }, response.len());
        let build_tree = |index: u64| {
            let (mut rng, mut nodes) = (random::create_stream(seed, index), Vec::new());
            let bootstrap_indices: Vec<usize> = (0..n).map(|_| rng.random_range(0..n)).collect();
            data.grow_subtree(
                &bootstrap_indices,
                &mut (0..features.row_count()).collect::<Vec<_>>(),
                &mut rng,
                &mut nodes,
            );
            nodes
        };
        Self((0..TREE_COUNT).map(build_tree).collect())
    }

    /// Returns the mean prediction of the trees for one observation.
    pub fn predict(&self, values: &[f64]) -> f64 {
        let predict_tree = |nodes: &Vec<Node>| {
            let mut node_index = 0;
            loop {
                match nodes[node_index] {
                    Node::Leaf(mean) => return mean,
                    Node::Split { feature, threshold, upper } => {
                        node_index =
                            if values[feature] > threshold { upper } else { node_index + 1 }
                    }
                }
            }
        };
        self.0.iter().map(predict_tree).sum::<f64>() / self.0.len() as f64
    }
}

impl BinnedFeatures<'_> {
    fn grow_subtree(
        &self,
        sample_indices: &[usize],
        features: &mut [usize],
        rng: &mut random::Rng,
        nodes: &mut Vec<Node>,
    ) {
        let (n, total) = (
            sample_indices.len() as f64,
            sample_indices.iter().map(|&sample_index| self.response[sample_index]).sum::<f64>(),
        );
        let candidate_count = if n < 2.0 * MIN_LEAF_SIZE { 0 } else { features.len().div_ceil(3) };
        let (mut best_split, mut best_gain) = (None, total * total / n + 1e-12);
        for &feature in &*features.partial_shuffle(rng, candidate_count).0 {
            let (mut histogram, bins) = ([(0.0, 0.0); BIN_COUNT], &self.bins[feature]);
            for &sample_index in sample_indices {
                let (count, sum) = &mut histogram[usize::from(bins[sample_index])];
                (*count, *sum) = (*count + 1.0, *sum + self.response[sample_index]);
            }
            let (mut below_count, mut lower_sum) = (0.0f64, 0.0f64);
            for (bin, (count, sum)) in histogram.into_iter().enumerate() {
                (below_count, lower_sum) = (below_count + count, lower_sum + sum);
                let gain = lower_sum * lower_sum / below_count
                    + (total - lower_sum).powi(2) / (n - below_count);
                if gain > best_gain && below_count.min(n - below_count) >= MIN_LEAF_SIZE {
                    (best_split, best_gain) = (Some((feature, bin)), gain);
                }
            }
        }
        let node_index = nodes.len();
        nodes.push(Node::Leaf(total / n));
        if let Some((feature, bin)) = best_split {
            let (lower, upper): (Vec<usize>, Vec<usize>) = sample_indices
                .iter()
                .partition(|&&sample_index| usize::from(self.bins[feature][sample_index]) <= bin);
            self.grow_subtree(&lower, features, rng, nodes);
            nodes[node_index] =
                Node::Split { feature, threshold: self.edges[feature][bin], upper: nodes.len() };
            self.grow_subtree(&upper, features, rng, nodes);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_nonlinear_interaction_is_fitted() {
        let mut rng = random::create_stream(1, 0);
        let features =
            Matrix::new(4, 1000, (0..4000).map(|_| random::draw_normal(&mut rng)).collect());
        let response: Vec<f64> = (0..1000)
            .map(|sample_index| {
                (features[(0, sample_index)] * features[(1, sample_index)]).signum()
            })
            .collect();
        let forest = Forest::fit(&features, &response, 1);
        for (a, b) in [(1.0, 1.0), (1.0, -1.0), (-1.0, 1.0), (-1.0, -1.0)] {
            assert!(forest.predict(&[a, b, 0.0, 0.0]) * a * b > 0.6);
        }
    }
}
