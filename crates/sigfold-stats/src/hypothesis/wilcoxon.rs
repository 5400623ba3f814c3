//! Wilcoxon's tests: exact for small samples without ties, and otherwise normal with corrections
//! for ties and continuity.

use super::{Alternative, Test};
use crate::{distribution::compute_normal_cdf, rank::compute_ranks_and_ties};

/// Samples of at least this size use the normal approximation, as in R.
pub(crate) const LARGE_SAMPLE_SIZE: usize = 50;

/// Runs the rank-sum (Mann-Whitney) test. The statistic counts pairs with x > y, and ties as half.
///
/// Returns `None` if `x` or `y` is empty or all values are equal.
pub fn run_rank_sum_test(x: &[f64], y: &[f64], alternative: Alternative) -> Option<Test> {
    let pooled = [x, y].concat();
    if x.is_empty() || y.is_empty() || pooled.iter().all(|&value| value == x[0]) {
        return None;
    }
    let (ranks, tie_sum) = compute_ranks_and_ties(&pooled);
    let (m, n) = (x.len() as f64, y.len() as f64);
    let statistic = ranks[..x.len()].iter().sum::<f64>() - m * (m + 1.0) / 2.0;
    let null = if tie_sum == 0.0 && x.len().max(y.len()) < LARGE_SAMPLE_SIZE {
        WilcoxonNull::Exact(count_rank_sums(x.len(), y.len()))
    } else {
        let variance = m * n / 12.0 * (m + n + 1.0 - tie_sum / ((m + n) * (m + n - 1.0)));
        WilcoxonNull::Normal { variance }
    };
    Some(null.test_statistic(statistic, m * n, alternative))
}

/// Runs the signed-rank test of paired `differences`. The statistic sums the positive ranks.
///
/// Zeros are dropped, and rule out the exact test. Returns `None` if all differences are zero.
pub fn run_signed_rank_test(differences: &[f64], alternative: Alternative) -> Option<Test> {
    let nonzero = differences.iter().filter(|&&difference| difference != 0.0);
    let magnitudes: Vec<f64> = nonzero.clone().map(|difference| difference.abs()).collect();
    if magnitudes.is_empty() {
        return None;
    }
    let (ranks, tie_sum) = compute_ranks_and_ties(&magnitudes);
    let positive = nonzero.zip(ranks).filter(|&(&difference, _)| difference > 0.0);
    let statistic = positive.fold(0.0, |sum, (_, rank)| sum + rank);
    let n = magnitudes.len() as f64;
    let null = if tie_sum == 0.0
        && magnitudes.len() == differences.len()
        && magnitudes.len() < LARGE_SAMPLE_SIZE
    {
        WilcoxonNull::Exact(count_signed_rank_sums(magnitudes.len()))
    } else {
        WilcoxonNull::Normal { variance: n * (n + 1.0) * (2.0 * n + 1.0) / 24.0 - tie_sum / 48.0 }
    };
    Some(null.test_statistic(statistic, n * (n + 1.0) / 2.0, alternative))
}

/// The null distribution of a statistic that is symmetric between zero and its maximum.
enum WilcoxonNull {
    /// The number of arrangements that give each value.
    Exact(Vec<i128>),
    Normal {
        variance: f64,
    },
}

impl WilcoxonNull {
    fn test_statistic(&self, statistic: f64, maximum: f64, alternative: Alternative) -> Test {
        let compute_cdf = |value: f64| match self {
            Self::Exact(counts) => {
                counts[..=value as usize].iter().sum::<i128>() as f64
                    / counts.iter().sum::<i128>() as f64
            }
            Self::Normal { variance } => {
                compute_normal_cdf((value + 0.5 - maximum / 2.0) / variance.sqrt())
            }
        };
        let p = match alternative {
            Alternative::TwoSided => {
                (2.0 * compute_cdf(statistic.min(maximum - statistic))).min(1.0)
            }
            Alternative::Greater => compute_cdf(maximum - statistic),
        };
        Test { statistic, p }
    }
}

/// Computes the coefficients of the Gaussian binomial ∏ (1 − qⁿ⁺ⁱ) / (1 − qⁱ), i from 1 to m.
fn count_rank_sums(m: usize, n: usize) -> Vec<i128> {
    let mut counts = vec![0; m * n + 1];
    counts[0] = 1;
    for i in 1..=m {
        for power in (n + i..=i * n).rev() {
            counts[power] -= counts[power - n - i];
        }
        for power in i..=i * n {
            counts[power] += counts[power - i];
        }
    }
    counts
}

/// Computes the coefficients of ∏ (1 + qⁱ) over i from 1 to n.
fn count_signed_rank_sums(n: usize) -> Vec<i128> {
    let mut counts = vec![0; n * (n + 1) / 2 + 1];
    counts[0] = 1;
    for i in 1..=n {
        for power in (i..=i * (i + 1) / 2).rev() {
            counts[power] += counts[power - i];
        }
    }
    counts
}
