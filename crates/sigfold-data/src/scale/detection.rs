//! Infers the scale of a file from its values.

use sigfold_stats::{Matrix, simd::Moments, summary};

use super::Scale;
use crate::{Error, Result};

/// No log2 expression value is above this: 2³⁰ is a billion.
const MAX_LOG: f64 = 30.0;
/// Nearly all log2 expression values of arrays and RNA-seq are under this.
const TYPICAL_MAX_LOG: f64 = 18.0;
const CT_RANGE: std::ops::RangeInclusive<f64> = 5.0..=45.0;
/// No qPCR panel has more assays.
const MAX_PANEL_GENE_COUNT: usize = 1500;
/// A total over fewer genes than this reflects biology more than sequencing depth.
const MIN_COUNTED_GENE_COUNT: usize = 50;
/// Of this many genes on a linear scale, one nearly always has a large value.
const MIN_CONCLUSIVE_GENE_COUNT: usize = 10;

/// The plausible scales of a file's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Detection {
    /// One scale if the values determine it, and several if they are ambiguous.
    pub candidates: &'static [Scale],
    /// The evidence, as a clause.
    pub reason: &'static str,
}

/// Counts over the whole matrix, so that the order of genes and samples cannot matter.
#[derive(Default)]
struct ValueCounts {
    observed: usize,
    negative: usize,
    under_one: usize,
    above_typical_max_log: usize,
    above_max_log: usize,
    in_ct_range: usize,
}

impl ValueCounts {
    fn new(values: &[f64]) -> Self {
        let mut counts = Self::default();
        for value in values {
            counts.observed += usize::from(!value.is_nan());
            counts.negative += usize::from(*value < 0.0);
            counts.under_one += usize::from(*value < 1.0);
            counts.above_typical_max_log += usize::from(*value > TYPICAL_MAX_LOG);
            counts.above_max_log += usize::from(*value > MAX_LOG);
            counts.in_ct_range += usize::from(CT_RANGE.contains(value));
        }
        counts
    }

    /// Linear values have a continuous tail, unlike a few corrupt cells among logarithms.
    fn is_unlogged(&self) -> bool {
        let is_isolated = self.above_typical_max_log == self.above_max_log
            && 100 * self.above_max_log <= self.observed;
        1000 * self.above_max_log > self.observed && !is_isolated
    }
}

impl Detection {
    /// Detects the scale of `values` (genes × samples).
    pub fn new(values: &Matrix) -> Self {
        let counts = ValueCounts::new(values.values());
        let is_panel = values.row_count() <= MAX_PANEL_GENE_COUNT;
        let is_large_and_narrow = 20 * counts.in_ct_range >= 19 * counts.observed
            && 10 * counts.above_typical_max_log > counts.observed
            && !are_integers(values.values());
        let (candidates, reason): (&[Scale], _) = if is_negated_ct(values.values()) {
            (&[Scale::Ct], "values lie between −50 and −5, as −Ct does")
        } else if 4 * counts.negative > counts.observed && is_centred(values) {
            (&[Scale::Centred], "values lie on both sides of zero, around a mean near zero")
        } else if is_large_and_narrow && is_panel {
            (&[Scale::Ct, Scale::Log2, Scale::Linear], "values lie between 5 and 45, many above 18")
        } else if is_large_and_narrow {
            (&[Scale::Log2], "values lie between 5 and 45, in too many genes for qPCR")
        } else if counts.negative == 0 && are_sparse_counts(values, &counts) {
            (&[Scale::Counts], "values are whole numbers, and mostly zero")
        } else if !counts.is_unlogged() {
            let has_many_large = 20 * counts.above_typical_max_log > counts.observed;
            if has_many_large && is_panel && counts.negative == 0 {
                (&[Scale::Log2, Scale::Linear], "many values lie between 18 and 30")
            } else if counts.negative == 0 && counts.under_one > 0 {
                (&[Scale::Log2p1], "values are small, reach down to zero and are never negative")
            } else {
                (&[Scale::Log2], "values are small enough for logarithms")
            }
        } else if counts.negative == 0 && are_counts(values) {
            (&[Scale::Counts], "values are whole numbers, too large for logarithms")
        } else if has_logged_and_unlogged_samples(values) {
            (
                &[Scale::Linear, Scale::Log2],
                "some samples have only small values, others large ones",
            )
        } else {
            (&[Scale::Linear], "values are too large for logarithms")
        };
        Self { candidates, reason }
    }

    /// Like [`new`](Self::new), but ambiguous if there are so few genes that values may be linear.
    /// That matters to published weights, which cannot be checked against a training cohort.
    pub fn new_strict(values: &Matrix) -> Self {
        let detection = Self::new(values);
        let may_be_linear = matches!(detection.candidates, [Scale::Log2 | Scale::Log2p1])
            && values.row_count() < MIN_CONCLUSIVE_GENE_COUNT
            && !values.values().iter().any(|&value| value < 0.0)
            && !has_log_like_variation(values);
        let reason = "the values are small, but too few to rule out a linear scale";
        if may_be_linear {
            Self { candidates: &[Scale::Log2, Scale::Linear], reason }
        } else {
            detection
        }
    }

    /// Returns the scale and the reason, or an error that lists the candidates for `file_name`.
    pub fn require_determined(self, file_name: &str) -> Result<(Scale, &'static str)> {
        match self.candidates {
            [scale] => Ok((*scale, self.reason)),
            _ => Err(self.to_error(file_name)),
        }
    }

    /// Returns the error that lists the candidate scales of the file `file_name`.
    pub fn to_error(self, file_name: &str) -> Error {
        let interpretations = (self.candidates.iter())
            .map(|scale| (scale.describe(), format!("--scale {}", scale.to_flag_value())));
        Error::from_ambiguity(
            format!("the scale is ambiguous, since {}", self.reason),
            interpretations,
        )
        .with_location(file_name)
    }
}

/// Whether some values are too large to be logarithms.
pub fn has_unlogged_values(values: &[f64]) -> bool {
    ValueCounts::new(values).is_unlogged()
}

/// Whether all values that are not NaN are integers.
pub fn are_integers(values: &[f64]) -> bool {
    values.iter().all(|value| value.is_nan() || value.fract() == 0.0)
}

/// Only small values are evidence, since rounding makes any large one an integer; estimated counts
/// have some fractions.
fn are_counts(values: &Matrix) -> bool {
    let small_values = values.values().iter().filter(|&&value| value > 0.0 && value < 100.0);
    let (small_count, integer_count) =
        small_values.fold((0u64, 0u64), |(total, integers), &value| {
            (total + 1, integers + u64::from(f64::from(value as i32) == value))
        });
    let is_mostly_integer = match small_count {
        0 => are_integers(values.values()),
        _ => 10 * integer_count >= 7 * small_count,
    };
    is_mostly_integer && values.row_count() >= MIN_COUNTED_GENE_COUNT
}

/// Single-cell counts are as small as logarithms, but logarithms are never all integers. Values
/// up to 3 may be calls or grades.
fn are_sparse_counts(values: &Matrix, counts: &ValueCounts) -> bool {
    2 * counts.under_one > counts.observed
        && values.row_count() >= MIN_COUNTED_GENE_COUNT
        && are_integers(values.values())
        && values.values().iter().any(|&value| value > 3.0)
}

fn is_negated_ct(values: &[f64]) -> bool {
    let iter_observed = || values.iter().filter(|value| !value.is_nan());
    iter_observed().all(|value| (-50.0..=-5.0).contains(value))
        && 2 * iter_observed().filter(|&&value| value < -20.0).count() > iter_observed().count()
}

/// Whether most genes, or all samples, have a mean near zero.
fn is_centred(values: &Matrix) -> bool {
    let shifts: Vec<f64> = values.rows().filter_map(compute_mean_over_sd).collect();
    2 * shifts.iter().filter(|&&shift| shift < 0.5).count() > shifts.len()
        || (0..values.column_count()).all(|sample_index| {
            compute_mean_over_sd(&values.column(sample_index)).is_some_and(|shift| shift < 0.1)
        })
}

fn compute_mean_over_sd(values: &[f64]) -> Option<f64> {
    let Moments { n, mean, sd } = Moments::from_values(values);
    (n > 1).then(|| mean.abs() / sd)
}

/// Linear expression has a coefficient of variation of 0.4 or more between tumours.
fn has_log_like_variation(values: &Matrix) -> bool {
    let ratios: Vec<f64> = values.rows().filter_map(compute_mean_over_sd).collect();
    values.column_count() >= 8
        && summary::compute_observed_median(&ratios).is_some_and(|ratio| ratio > 3.3)
}

/// Whether one sample looks like logarithms while most values of another are too large for that.
fn has_logged_and_unlogged_samples(values: &Matrix) -> bool {
    // For each sample, the number of values above 2, 18 and 30.
    let mut counts = vec![[0usize; 3]; values.column_count()];
    for row in values.rows() {
        for (counts, &value) in counts.iter_mut().zip(row) {
            for (count, limit) in counts.iter_mut().zip([2.0, TYPICAL_MAX_LOG, MAX_LOG]) {
                *count += usize::from(value > limit);
            }
        }
    }
    let is_majority = |count: usize| 2 * count > values.row_count();
    values.row_count() >= MIN_CONCLUSIVE_GENE_COUNT
        && counts.iter().any(|counts| is_majority(counts[0]) && counts[1] == 0)
        && counts.iter().any(|counts| is_majority(counts[2]))
}

#[cfg(test)]
mod tests {
    use sigfold_stats::random;

    use super::{Scale::*, *};

    /// Detects the scale of log2 values from −2 to 11 after `transform(value, gene, sample)`.
    fn detect_simulated_scale(
        gene_count: usize,
        transform: impl Fn(f64, f64, usize) -> f64,
    ) -> &'static [Scale] {
        let mut rng = random::create_stream(1, 0);
        let values = Matrix::from_fn(gene_count, 12, |gene_index, sample_index| {
            let mean = 13.0 * gene_index as f64 / gene_count as f64 - 2.0;
            transform(mean + random::draw_normal(&mut rng), mean, sample_index)
        });
        Detection::new(&values).candidates
    }

    #[test]
    fn each_common_scale_is_determined() {
        assert_eq!(detect_simulated_scale(200, |log, _, _| log), [Log2]);
        assert_eq!(detect_simulated_scale(200, |log, _, _| log.exp2()), [Linear]);
        assert_eq!(detect_simulated_scale(200, |log, _, _| log.exp2() - 5.0), [Linear]);
        assert_eq!(detect_simulated_scale(200, |log, _, _| log.exp2().round()), [Counts]);
        assert_eq!(detect_simulated_scale(200, |log, _, _| (log.exp2() + 1.0).log2()), [Log2p1]);
        assert_eq!(detect_simulated_scale(200, |log, mean, _| log - mean), [Centred]);
        assert_eq!(detect_simulated_scale(200, |log, _, _| log - 32.0), [Ct]);
    }

    #[test]
    fn large_logarithms_are_ambiguous_in_a_panel_only() {
        assert_eq!(detect_simulated_scale(40, |log, _, _| 32.0 - log), [Ct, Log2, Linear]);
        assert_eq!(detect_simulated_scale(40, |log, _, _| 20.0 - log), [Ct, Log2, Linear]);
        assert_eq!(detect_simulated_scale(3000, |log, _, _| 22.0 + log), [Log2]);
    }

    #[test]
    fn samples_on_two_scales_are_ambiguous() {
        let mix_scales = |log: f64, _, sample_index| {
            if sample_index == 0 { log + 3.0 } else { (log + 3.0).exp2() }
        };
        assert_eq!(detect_simulated_scale(200, mix_scales), [Linear, Log2]);
    }

    #[test]
    fn a_corrupt_cell_does_not_make_logarithms_linear() {
        let mut values = Matrix::from_fn(12, 20, |row, column| 5.5 + ((row * column) % 5) as f64);
        values[(3, 4)] = 999.0;
        assert_eq!(Detection::new(&values).candidates, [Log2]);
    }

    #[test]
    fn few_small_values_are_ambiguous_for_published_weights() {
        let detect_strictly = |values: &[f64]| {
            Detection::new_strict(&Matrix::new(values.len(), 1, values.to_vec())).candidates
        };
        assert_eq!(detect_strictly(&[12.0, 7.5, 3.0]), [Log2, Linear]);
        assert_eq!(detect_strictly(&[12.0, -1.5, 3.0]), [Log2]);
        assert_eq!(detect_strictly(&[7.5; 12]), [Log2]);
    }
}
