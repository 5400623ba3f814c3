//! The raw counts behind log counts per million, and their normalisation for library composition.

use std::collections::HashMap;

use rayon::prelude::*;
use sigfold_data::{Conversion, Expression, Scale};
use sigfold_stats::{Matrix, normalise::tmm, summary::sum_observed};

use super::screen_data::{ScreenData, select_samples};

/// Fewer genes are too few to estimate library sizes or the distribution of variances.
pub const MIN_GENE_COUNT: usize = 10;

/// Returns the library size of each sample, if all were read as counts.
pub fn get_library_sizes(expression: &Expression, data: &ScreenData) -> Option<Vec<f64>> {
    let is_counts = expression.scale() == Scale::Counts;
    data.ids.iter().map(|id| expression.get_library_size(id).filter(|_| is_counts)).collect()
}

/// Returns all genes × the samples of `data`, if those were read as counts.
pub fn restore_counts(expression: &Expression, data: &ScreenData) -> Option<Matrix> {
    let (totals, samples) =
        (get_library_sizes(expression, data)?, find_indices(&data.ids, expression.samples()));
    let mut counts = select_samples(expression.values(), &samples).into_owned();
    transform_by_sample(&mut counts, &totals, restore_count);
    Some(counts)
}

/// Computes the TMM-normalised log counts per million of the genes in `names`; `None` unless
/// `expression` holds counts. Without it, a rise in a few abundant genes lowers all others.
pub fn normalise_counts(
    names: &[String],
    expression: &Expression,
    data: &ScreenData,
) -> Option<Matrix> {
    let mut counts =
        restore_counts(expression, data).filter(|counts| counts.row_count() >= MIN_GENE_COUNT)?;
    let mut library_sizes = tmm::compute_factors(&counts);
    for (sample, size) in library_sizes.iter_mut().enumerate() {
        *size *= sum_observed(&counts.column(sample));
    }
    counts.keep_rows(&find_indices(names, expression.genes()));
    convert_to_log_cpm(&mut counts, &library_sizes);
    Some(counts)
}

/// Replaces `counts` by log2(counts per million + 1).
pub fn convert_to_log_cpm(counts: &mut Matrix, library_sizes: &[f64]) {
    let conversion = Conversion::new(Scale::Counts, Scale::Counts);
    transform_by_sample(counts, library_sizes, |count, size| {
        conversion.with_total(size).apply(count)
    });
}

/// Inverts log2(counts per million + 1). Integer counts are exact, since TMM ranks their ratios.
fn restore_count(value: f64, total: f64) -> f64 {
    let count = Scale::Counts.invert_log(value) * total / 1e6;
    let rounded = (count + 0.5) as u64 as f64;
    if (count - rounded).abs() <= 1e-9 * rounded { rounded } else { count }
}

fn transform_by_sample(
    values: &mut Matrix,
    sizes: &[f64],
    transform: impl Fn(f64, f64) -> f64 + Sync,
) {
    values.values_mut().par_chunks_mut(sizes.len()).for_each(|row| {
        row.iter_mut().zip(sizes).for_each(|(value, &size)| *value = transform(*value, size));
    });
}

/// Returns the index of each of `ids` in `all_ids`.
pub fn find_indices(ids: &[String], all_ids: &[String]) -> Vec<usize> {
    let indices: HashMap<&String, usize> = all_ids.iter().zip(0..).collect();
    ids.iter().map(|id| indices[id]).collect()
}
