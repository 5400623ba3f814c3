//! Hierarchical clustering of the drugs by response, and class enrichment in each branch.

use sigfold_stats::{
    Matrix,
    cluster::{Distances, Linkage, Tree},
    fdr::adjust_p_values,
    panel::specificity::Classes,
};

use super::{SIGNIFICANCE_LEVEL, data::MergeData, pairs::test_pearson};

/// The average-linkage clustering of the drugs on one minus their correlation.
pub struct DrugDendrogram {
    /// Pearson's correlations of the responses, as drugs × drugs.
    pub correlations: Matrix,
    /// The dendrogram.
    pub tree: Tree,
    /// Each significant enrichment of a class in a branch, by ascending p-value.
    pub enriched_branches: Vec<EnrichedBranch>,
}

/// A branch in which a class is enriched.
pub struct EnrichedBranch {
    /// The index of the class.
    pub class: usize,
    /// The drugs of the class that are in the branch.
    pub drugs: Vec<usize>,
    /// The number of all drugs in the branch.
    pub branch_size: usize,
    /// The height of the branch's root.
    pub height: f64,
    /// The one-sided p-value of Fisher's test.
    pub p: f64,
    /// The FDR over all classes and branches.
    pub fdr: f64,
}

/// Clusters three or more drugs. `members` are the drugs of each class of `class_tests`.
pub fn cluster_drugs(
    data: &MergeData,
    class_tests: &Classes,
    members: &[Vec<usize>],
) -> Option<DrugDendrogram> {
    let drug_count = data.drugs.len();
    if drug_count < 3 {
        return None;
    }
    let r = test_pearson(&data.responses, &data.responses).r;
    // Drugs that were never tested on the same samples are treated as uncorrelated.
    let compute_distance =
        |a: usize, b: usize| if r[(a, b)].is_nan() { 1.0 } else { 1.0 - r[(a, b)] };
    let tree = Tree::new(&Distances::from_fn(drug_count, compute_distance), Linkage::Average);
    let mut branches: Vec<Vec<usize>> = (0..drug_count).map(|drug| vec![drug]).collect();
    for merge in tree.merges() {
        branches.push([&branches[merge.left][..], &branches[merge.right]].concat());
    }
    let test_branch = |branch: usize| {
        class_tests
            .compute_enrichment(&branches[branch])
            .into_iter()
            .map(move |test| (branch, test))
    };
    let tests: Vec<(usize, (usize, usize, f64))> =
        (drug_count..branches.len()).flat_map(test_branch).collect();
    let mut p: Vec<f64> = tests.iter().map(|(_, test)| test.2).collect();
    // A class that is absent from a branch still counts as a test, with p = 1.
    p.resize((drug_count - 1) * members.len(), 1.0);
    let fdr = adjust_p_values(&p);
    let mut enriched: Vec<usize> =
        (0..tests.len()).filter(|&test_index| p[test_index] < SIGNIFICANCE_LEVEL).collect();
    enriched.sort_by(|&a, &b| p[a].total_cmp(&p[b]));

    let build_branch = |test_index: usize| {
        let (branch, (class, ..)) = tests[test_index];
        EnrichedBranch {
            class,
            drugs: branches[branch]
                .iter()
                .copied()
                .filter(|drug| members[class].contains(drug))
                .collect(),
            branch_size: branches[branch].len(),
            height: tree.merges()[branch - drug_count].height,
            p: p[test_index],
            fdr: fdr[test_index],
        }
    };
    let enriched_branches = enriched.into_iter().map(build_branch).collect();
    Some(DrugDendrogram { correlations: r, tree, enriched_branches })
}
