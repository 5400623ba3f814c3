//! The trimmed mean of M values (Robinson and Oshlack, 2010), with edgeR's defaults.
//!
//! A sample's factor is the weighted mean log ratio to a reference, over the genes left after
//! trimming 30% at each end of the ratios and 5% at each end of the abundances.

use rayon::prelude::*;

use crate::{
    Matrix,
    summary::{self, sum_observed},
};

/// Computes the factor that multiplies the total of one sample's `counts`, against `reference`.
pub fn compute_factor(counts: &[f64], reference: &[f64]) -> f64 {
    let (sample_total, reference_total) = (sum_observed(counts), sum_observed(reference));
    let (mut ratios, mut abundances, mut variances) = (Vec::new(), Vec::new(), Vec::new());
    for (&count, &reference_count) in
        counts.iter().zip(reference).filter(|(a, b)| **a > 0.0 && **b > 0.0)
    {
        let (sample_fraction, reference_fraction) =
            (count / sample_total, reference_count / reference_total);
        ratios.push((sample_fraction / reference_fraction).log2());
        abundances.push((sample_fraction.log2() + reference_fraction.log2()) / 2.0);
        variances.push(
            (sample_total - count) / sample_total / count
                + (reference_total - reference_count) / reference_total / reference_count,
        );
    }
    let (ratio_range, abundance_range) =
        (find_trimmed_range(&ratios, 0.3), find_trimmed_range(&abundances, 0.05));
    let retained = (0..ratios.len()).filter(|&index| {
        ratio_range.contains(&ratios[index]) && abundance_range.contains(&abundances[index])
    });
    let (sum, weight) = retained.fold((0.0, 0.0), |(sum, weight), index| {
        (sum + ratios[index] / variances[index], weight + 1.0 / variances[index])
    });
    Some((sum / weight).exp2()).filter(|factor| factor.is_finite()).unwrap_or(1.0)
}

/// Finds the range of values whose mid-ranks remain after trimming `proportion` at each end.
fn find_trimmed_range(values: &[f64], proportion: f64) -> std::ops::RangeInclusive<f64> {
    let trimmed_count = (values.len() as f64 * proportion) as usize;
    let find_lower_bound = |mut values: Vec<f64>| {
        let boundary = *values.select_nth_unstable_by(trimmed_count, f64::total_cmp).1;
        let below_count = values.iter().filter(|&&value| value < boundary).count();
        let at_or_below_count = values.iter().filter(|&&value| value <= boundary).count();
        if below_count + at_or_below_count > 2 * trimmed_count {
            boundary
        } else {
            boundary.next_up()
        }
    };
    if values.is_empty() {
        return 0.0..=0.0;
    }
    find_lower_bound(values.to_vec())
        ..=-find_lower_bound(values.iter().map(|value| -value).collect())
}

/// Computes the factors of genes × samples, with a geometric mean of 1. The reference is the sample
/// whose upper quartile is nearest the mean upper quartile.
pub fn compute_factors(counts: &Matrix) -> Vec<f64> {
    let expressed_genes: Vec<&[f64]> =
        counts.rows().filter(|gene| gene.iter().any(|&count| count > 0.0)).collect();
    let get_sample = |index: usize| {
        expressed_genes.iter().map(|gene| gene[index].max(0.0)).collect::<Vec<f64>>()
    };
    let iter_samples = || (0..counts.column_count()).into_par_iter().map(get_sample);
    let compute_upper_quartile = |sample_counts: Vec<f64>| {
        summary::compute_quantile(&sample_counts, 0.75).unwrap_or_default()
            / sum_observed(&sample_counts).max(f64::MIN_POSITIVE)
    };
    let quartiles: Vec<f64> = iter_samples().map(compute_upper_quartile).collect();
    let distances: Vec<f64> =
        match summary::compute_median(&quartiles).zip(summary::compute_mean(&quartiles)) {
            Some((median, mean)) if median > 1e-20 => {
                quartiles.iter().map(|quartile| (quartile - mean).abs()).collect()
            }
            _ => iter_samples()
                .map(|sample_counts| -sample_counts.iter().map(|count| count.sqrt()).sum::<f64>())
                .collect(),
        };
    let Some(&reference) = crate::rank::sort_indices(&distances).first() else { return Vec::new() };
    let reference = get_sample(reference);
    let logs: Vec<f64> = iter_samples()
        .map(|sample_counts| compute_factor(&sample_counts, &reference).ln())
        .collect();
    let mean = summary::compute_mean(&logs).unwrap_or_default();
    logs.iter().map(|log| (log - mean).exp()).collect()
}
