//! Agglomerative clustering, in O(n²) time and space.
//!
//! ```
//! use sigfold_stats::{Matrix, cluster::{Distances, Linkage, Tree}};
//! let items = Matrix::from_rows(1, [[0.0], [9.0], [1.0]]);
//! let tree = Tree::new(&Distances::compute_euclidean(&items), Linkage::Average);
//! assert_eq!(tree.assign_groups(2), [0, 1, 0]);
//! ```

use crate::Matrix;

/// The distances between all pairs of items.
#[derive(Clone, Debug, PartialEq)]
pub struct Distances {
    item_count: usize,
    values: Vec<f64>,
}

impl Distances {
    /// Calls `distance(a, b)`, which must be finite, for each pair with a < b.
    pub fn from_fn(item_count: usize, mut distance: impl FnMut(usize, usize) -> f64) -> Self {
        let mut values = Vec::with_capacity(item_count * item_count.saturating_sub(1) / 2);
        for a in 0..item_count {
            values.extend((a + 1..item_count).map(|b| distance(a, b)));
        }
        Self { item_count, values }
    }

    /// Computes the Euclidean distances between the rows of `items`.
    pub fn compute_euclidean(items: &Matrix) -> Self {
        Self::from_fn(items.row_count(), |a, b| {
            items.row(a).iter().zip(items.row(b)).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt()
        })
    }

    /// The distances of the pairs (0, 1), (0, 2), …, (1, 2), …, as in R's `dist`.
    pub fn values(&self) -> &[f64] {
        &self.values
    }
}

/// The distance between two clusters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    /// The maximum distance between their items.
    Complete,
    /// The mean distance between their items.
    Average,
}

/// The union of two nodes. Of n items, item i is node i, and merge m makes node n + m.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Merge {
    /// The node with the lower index.
    pub left: usize,
    /// The node with the higher index.
    pub right: usize,
    /// The distance between the two nodes.
    pub height: f64,
}

/// A dendrogram.
#[derive(Clone, Debug, PartialEq)]
pub struct Tree {
    item_count: usize,
    merges: Vec<Merge>,
}

impl Tree {
    /// Clusters the items.
    pub fn new(distances: &Distances, linkage: Linkage) -> Self {
        let method = match linkage {
            Linkage::Complete => kodama::Method::Complete,
            Linkage::Average => kodama::Method::Average,
        };
        let dendrogram =
            kodama::linkage(&mut distances.values.clone(), distances.item_count, method);
        let merges = dendrogram.steps().iter().map(|step| Merge {
            left: step.cluster1,
            right: step.cluster2,
            height: step.dissimilarity,
        });
        Self { item_count: distances.item_count, merges: merges.collect() }
    }

    /// The merges, lowest first.
    pub fn merges(&self) -> &[Merge] {
        &self.merges
    }

    /// Returns the items from left to right, in an order in which no branches cross.
    pub fn compute_leaf_order(&self) -> Vec<usize> {
        let root = (self.item_count + self.merges.len()).checked_sub(1);
        root.map_or_else(Vec::new, |root| self.collect_leaves(root))
    }

    /// Assigns each item to one of `group_count` groups; the count is clamped to 1..=item count.
    ///
    /// Groups are numbered from 0 in the order of their first items.
    pub fn assign_groups(&self, group_count: usize) -> Vec<usize> {
        let applied_merges = &self.merges[..self.item_count.saturating_sub(group_count.max(1))];
        let mut roots: Vec<usize> = (0..self.item_count + applied_merges.len()).collect();
        for (step, merge) in applied_merges.iter().enumerate().rev() {
            roots[merge.left] = roots[self.item_count + step];
            roots[merge.right] = roots[self.item_count + step];
        }
        let mut group_indices = std::collections::HashMap::new();
        let assign_index = |&root| {
            let next = group_indices.len();
            *group_indices.entry(root).or_insert(next)
        };
        roots[..self.item_count].iter().map(assign_index).collect()
    }

    /// Computes the cophenetic distances: the height at which each pair of items is joined.
    pub fn compute_cophenetic(&self) -> Distances {
        let mut heights = Matrix::zeros(self.item_count, self.item_count);
        for merge in &self.merges {
            let right = self.collect_leaves(merge.right);
            for a in self.collect_leaves(merge.left) {
                right.iter().for_each(|&b| heights[(a.min(b), a.max(b))] = merge.height);
            }
        }
        Distances::from_fn(self.item_count, |a, b| heights[(a, b)])
    }

    fn collect_leaves(&self, node: usize) -> Vec<usize> {
        let (mut leaves, mut pending) = (Vec::new(), vec![node]);
        while let Some(node) = pending.pop() {
            match node.checked_sub(self.item_count) {
                Some(step) => pending.extend([self.merges[step].right, self.merges[step].left]),
                None => leaves.push(node),
            }
        }
        leaves
    }
}
