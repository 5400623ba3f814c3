//! Rank selection by the stability of the resulting clusters (Brunet et al. 2004).

use rayon::prelude::*;

use super::{Initialisation, PackedMatrix, Schedule};
use crate::{
    Matrix,
    cluster::{Distances, Linkage, Tree},
    correlation::compute_pearson,
    rank::sort_indices,
    summary,
};

/// Labels converge long before the loss does, so the loss is evaluated often.
const SCHEDULE: Schedule = Schedule { check_interval: 5, tolerance: 1e-3, ..Schedule::EARLY };

/// The agreement between the random starts of one rank.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Consensus {
    /// The rank.
    pub rank: usize,
    /// The cophenetic correlation; 1 if all starts give the same clusters.
    pub cophenetic: f64,
    /// The median loss of the starts.
    pub loss: f64,
}

/// Labels each column by its largest normalised score in each of `start_count` fits, and correlates
/// the proportion of fits that separate two columns with their distance in the average-linkage
/// tree.
pub fn compute_consensus(values: &Matrix, rank: usize, start_count: usize, seed: u64) -> Consensus {
    let data = PackedMatrix::new(values);

    let run_start = |task: usize| {
        let fit = data.fit(
            rank,
            &Initialisation::from_seed(seed, task as u64, values, rank).scale_to_data(values, rank),
            SCHEDULE,
        );
        let find_dominant_factor = |scores: &[f64]| sort_indices(scores)[rank - 1] as u8;
        (
            fit.factors.normalise().scores.rows().map(find_dominant_factor).collect::<Vec<_>>(),
            fit.loss,
        )
    };
    let (runs, losses): (Vec<_>, Vec<_>) = (0..start_count).into_par_iter().map(run_start).unzip();
    let labels: Vec<Vec<u8>> = (0..values.column_count())
        .map(|column| runs.iter().map(|run| run[column]).collect())
        .collect();
    let loss = summary::compute_median(&losses).unwrap_or(f64::NAN);
    Consensus { rank, cophenetic: compute_cophenetic_correlation(&labels), loss }
}

fn compute_cophenetic_correlation(labels: &[Vec<u8>]) -> f64 {
    let distances = Distances::from_fn(labels.len(), |a, b| {
        f64::from(labels[a].iter().zip(&labels[b]).map(|(a, b)| u32::from(a != b)).sum::<u32>())
    });
    let tree_distances = Tree::new(&distances, Linkage::Average).compute_cophenetic();
    compute_pearson(distances.values(), tree_distances.values()).unwrap_or(1.0)
}

/// Finds the smallest rank after which the cophenetic correlation decreases, or else the last.
pub fn find_first_peak(results: &[Consensus]) -> Option<usize> {
    // Perfect agreement gives 1 only up to rounding.
    let first_decrease =
        results.windows(2).find(|pair| pair[1].cophenetic < pair[0].cophenetic - 1e-9);
    first_decrease.map(|pair| &pair[0]).or(results.last()).map(|result| result.rank)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_coefficient_of_three_columns_is_the_one_worked_by_hand() {
        // Distances 1, 3, 2 become 1, 2.5, 2.5 in the tree: r = 1.5 / √(2 · 1.5).
        let labels = [vec![0, 0, 0], vec![0, 0, 1], vec![1, 1, 1]];
        assert!((compute_cophenetic_correlation(&labels) - 0.75f64.sqrt()).abs() < 1e-14);
    }
}
