//! The expression of genes and modules in groups of samples.

use rayon::prelude::*;
use sigfold_data::Factor;
use sigfold_stats::simd::Moments;

use super::ConsensusGraph;

/// Mean z-scores in each group of samples.
pub struct GroupMeans<'a> {
    /// The names of the groups.
    pub groups: &'a [String],
    /// For each gene, its mean in each group; empty for a gene outside the consensus.
    pub gene_means: Vec<Vec<f64>>,
    /// For each module, the mean of its genes in each group. Genes that are negatively correlated
    /// with the module's hub are negated.
    pub module_means: Vec<Vec<f64>>,
}

impl<'a> GroupMeans<'a> {
    pub(super) fn new(graph: &ConsensusGraph, groups: &'a Factor) -> Self {
        let cohorts = graph.networks.cohorts;
        let members = groups.list_groups();
        let compute_means = |gene: usize| {
            let values = cohorts.combined.expression.values().row(gene);
            let overall = Moments::from_values(values);
            let compute_mean_z = |members: &Vec<usize>| {
                (Moments::from_values(&Vec::from_iter(
                    members.iter().map(|&sample| values[sample]),
                ))
                .mean
                    - overall.mean)
                    / overall.sd
            };
            members
                .iter()
                .filter(|_| graph.module_indices[gene].is_some())
                .map(compute_mean_z)
                .collect()
        };
        let gene_means: Vec<Vec<f64>> =
            (0..cohorts.genes().len()).into_par_iter().map(compute_means).collect();
        let compute_module_means = |module| {
            let genes = graph.select_core_genes(module, usize::MAX);
            let compute_mean = |group_index: usize| {
                let signed_means = genes
                    .iter()
                    .map(|&(gene, sign)| f64::from(sign) * gene_means[gene][group_index]);
                Moments::from_values(&Vec::from_iter(signed_means)).mean
            };
            (0..groups.levels().len()).map(compute_mean).collect()
        };
        let module_means = graph.modules.iter().map(compute_module_means).collect();
        Self { groups: groups.levels(), gene_means, module_means }
    }
}
