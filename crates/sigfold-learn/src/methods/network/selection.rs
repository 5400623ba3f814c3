//! Leave-half-out selection: genes that correlate with the outcome across halves of the samples.

use std::collections::{BTreeSet, HashSet};

use sigfold_stats::{
    Matrix, random,
    screen::{Adjustment, Correlation, compute_correlations},
};

use crate::training::{RegressionProblem, TrainingSet};

/// The number of random splits of the patients into halves.
pub const SPLIT_COUNT: usize = 10;
/// The number of genes that are copied at a time.
const GENES_PER_BLOCK: usize = 2048;

/// A gene's Spearman correlation with the outcome, and its p-value, as means over the halves.
#[derive(Clone, Copy)]
pub struct SelectedGene {
    /// The gene index in the training set.
    pub gene: usize,
    /// The mean correlation.
    pub rho: f64,
    /// The mean p-value.
    pub p: f64,
}

/// Selects the genes whose mean p-value is at most `max_p`, in ascending order of p. The outcome is
/// replaced by its covariate-adjusted residuals, so that every outcome type can be ranked.
pub fn select_correlated_genes(
    training: &TrainingSet,
    problem: &RegressionProblem,
    max_p: f64,
) -> Vec<SelectedGene> {
    let Some(residuals) =
        problem.compute_residuals().filter(|_| problem.outcome.find_degeneracy().is_none())
    else {
        return Vec::new();
    };
    let halves = split_into_halves(&residuals, &problem.patients, training.seed());
    let mut selected = Vec::new();
    for genes in Vec::from_iter(0..training.genes().len()).chunks(GENES_PER_BLOCK) {
        let values = training.read_matrix(genes, &problem.samples);
        let tests = compute_correlations(&values, &halves, Correlation::Spearman, Adjustment::NONE);
        // A gene that is constant in a half counts as rho = 0 and p = 1 in that half.
        let average_halves = |statistics: &Matrix, index: usize, fallback: f64| {
            let imputed = statistics
                .rows()
                .map(|half| if half[index].is_nan() { fallback } else { half[index] });
            imputed.sum::<f64>() / statistics.row_count() as f64
        };
        let summarise_gene = |(index, &gene)| SelectedGene {
            gene,
            rho: average_halves(&tests.r, index, 0.0),
            p: average_halves(&tests.p, index, 1.0),
        };
        selected.extend(
            genes
                .iter()
                .enumerate()
                .map(summarise_gene)
                .filter(|entry| entry.p <= max_p && entry.rho != 0.0),
        );
    }
    // In a large cohort the smallest p-values underflow to zero, so ties are broken by |rho|.
    selected.sort_by(|a, b| a.p.total_cmp(&b.p).then(b.rho.abs().total_cmp(&a.rho.abs())));
    selected
}

/// Returns a row of `values` for each half of each patient split, with NaN for the other half.
fn split_into_halves(values: &[f64], patients: &[usize], seed: u64) -> Matrix {
    let distinct = Vec::from_iter(patients.iter().copied().collect::<BTreeSet<_>>());
    let mut halves = Matrix::zeros(0, values.len());
    for split in 0..SPLIT_COUNT {
        let mut rng = random::create_stream(seed, (1 << 41) + split as u64);
        let first_half = random::draw_subset(distinct.len(), distinct.len() / 2, &mut rng);
        let first_half: HashSet<usize> =
            first_half.into_iter().map(|index| distinct[index]).collect();
        for is_first in [true, false] {
            let mask_value = |(&value, patient)| {
                if first_half.contains(patient) == is_first { value } else { f64::NAN }
            };
            halves.push_row(&Vec::from_iter(values.iter().zip(patients).map(mask_value)));
        }
    }
    halves
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_halves_of_a_split_partition_the_patients() {
        let patients = [0, 0, 2, 3, 3, 3, 6, 7, 8];
        let halves = split_into_halves(&[1.0; 9], &patients, 1);
        assert_eq!(halves.row_count(), 2 * SPLIT_COUNT);
        for split in 0..SPLIT_COUNT {
            let [first, second] = [0, 1].map(|side| {
                let observed = patients
                    .iter()
                    .zip(halves.row(2 * split + side))
                    .filter(|entry| !entry.1.is_nan());
                observed.map(|entry| *entry.0).collect::<BTreeSet<_>>()
            });
            assert!(first.len() == 3 && second.len() == 3 && first.is_disjoint(&second));
        }
    }
}
