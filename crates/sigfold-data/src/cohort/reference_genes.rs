//! Genes that vary little between patients, and so reveal a change of unit or platform.

use rayon::prelude::*;
use sigfold_stats::{Matrix, simd::Moments, summary};

use crate::Expression;

const MAX_GENE_COUNT: usize = 256;
/// With fewer candidates than this, less stable genes are selected too.
const MIN_PREFERRED_COUNT: usize = 64;
/// The number of candidate genes, which are evenly spaced over the sorted ids.
const MAX_CANDIDATE_COUNT: usize = 4 * MAX_GENE_COUNT;

/// The reference genes of a cohort. Their selection uses no outcome and affects no score.
#[derive(Clone, Debug)]
pub struct ReferenceGenes {
    /// The gene ids, sorted.
    pub ids: Vec<String>,
    /// Genes × the samples on which they were chosen.
    pub values: Matrix,
}

impl ReferenceGenes {
    /// Selects the less variable half of the more highly expressed half of the genes, in `samples`.
    pub fn select(expression: &Expression, samples: &[usize]) -> Option<Self> {
        let gene_count = expression.genes().len();
        let rows: Vec<usize> =
            (0..gene_count).step_by(gene_count.div_ceil(MAX_CANDIDATE_COUNT).max(1)).collect();
        let values = expression.values().select_rows(&rows).select_columns(samples);
        let moments: Vec<Moments> = (0..rows.len())
            .into_par_iter()
            .map(|row| Moments::from_values(values.row(row)))
            .collect();
        let mut candidates: Vec<usize> = (0..rows.len())
            .filter(|&row| moments[row].sd > 0.0 && 5 * moments[row].n >= 4 * samples.len())
            .collect();
        let median_level = summary::compute_median(&Vec::from_iter(
            candidates.iter().map(|&row| moments[row].mean),
        ))?;
        let is_low = |row: usize| moments[row].mean < median_level;
        candidates.sort_by(|&a, &b| {
            is_low(a).cmp(&is_low(b)).then(moments[a].sd.total_cmp(&moments[b].sd))
        });
        candidates.truncate(MIN_PREFERRED_COUNT.max(candidates.len() / 4));
        candidates.sort_unstable();
        Some(Self {
            ids: candidates.iter().map(|&row| expression.genes()[rows[row]].clone()).collect(),
            values: values.select_rows(&candidates),
        })
    }
}
