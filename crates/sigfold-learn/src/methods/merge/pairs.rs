//! Correlation tests of every gene–drug pair.

use sigfold_stats::{
    Matrix,
    fdr::adjust_p_values,
    screen::{Adjustment, Correlation, Correlations, compute_correlations},
};

use super::{SIGNIFICANCE_LEVEL, data::MergeData};

/// Pearson's test of each pair; matrices are drugs × genes.
pub struct PairTests {
    /// The correlations and their p-values.
    pub tests: Correlations,
    /// The Benjamini–Hochberg FDR over all pairs.
    pub fdr: Matrix,
    /// The drug and gene indices of each pair below the FDR threshold.
    pub significant: Vec<(usize, usize)>,
}

impl PairTests {
    pub(super) fn new(data: &MergeData, max_fdr: f64) -> Self {
        let (drug_count, gene_count) = (data.drugs.len(), data.genes.len());
        let tests = test_pearson(&data.read_expression(0..gene_count), &data.responses);
        let fdr = Matrix::new(drug_count, gene_count, adjust_p_values(tests.p.values()));
        Self {
            significant: iter_indices(&fdr).filter(|&pair| fdr[pair] < max_fdr).collect(),
            tests,
            fdr,
        }
    }

    /// Returns whether `pair` is significant in `retests` with the same sign, or `None` if untested.
    pub fn is_replicated(&self, retests: &Correlations, pair: (usize, usize)) -> Option<bool> {
        let (p, agreement) = (retests.p[pair], retests.r[pair] * self.tests.r[pair]);
        (!agreement.is_nan()).then_some(p < SIGNIFICANCE_LEVEL && agreement > 0.0)
    }

    /// Lists the significant drugs of each gene.
    pub(super) fn group_by_gene(&self) -> Vec<Vec<usize>> {
        let mut drugs = vec![Vec::new(); self.fdr.column_count()];
        self.significant.iter().for_each(|&(drug, gene)| drugs[gene].push(drug));
        drugs
    }
}

/// Iterates over every `(drug, gene)` index of the drugs × genes matrix `pairs`.
pub fn iter_indices(pairs: &Matrix) -> impl Iterator<Item = (usize, usize)> {
    (0..pairs.row_count()).flat_map(|drug| (0..pairs.column_count()).map(move |gene| (drug, gene)))
}

pub fn test_pearson(features: &Matrix, responses: &Matrix) -> Correlations {
    compute_correlations(features, responses, Correlation::Pearson, Adjustment::NONE)
}
