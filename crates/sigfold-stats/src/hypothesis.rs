//! Tests that compare groups. Each returns `None` if it is undefined for the data.

mod wilcoxon;

pub(crate) use wilcoxon::LARGE_SAMPLE_SIZE;
pub use wilcoxon::{run_rank_sum_test, run_signed_rank_test};

use crate::{
    distribution::{
        Hypergeometric, Interval, compute_chi_square_sf, compute_critical_t, compute_t_p_value,
    },
    rank::compute_mid_ranks,
    summary::{compute_mean, compute_variance},
};

/// The alternative hypothesis of a test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alternative {
    /// Either direction.
    TwoSided,
    /// The first sample is greater, or the differences are positive.
    Greater,
}

/// The result of a test.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Test {
    /// The statistic, as the test's function defines it.
    pub statistic: f64,
    /// The p-value.
    pub p: f64,
}

/// The result of Welch's t-test.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Welch {
    /// The first mean minus the second.
    pub difference: f64,
    /// The standard error of the difference.
    pub standard_error: f64,
    /// Satterthwaite's degrees of freedom.
    pub df: f64,
    /// The two-sided p-value.
    pub p: f64,
}

impl Welch {
    /// Computes the t interval of the difference.
    pub fn compute_interval(&self, level: f64) -> Interval {
        Interval::from_margin(
            self.difference,
            compute_critical_t(level, self.df) * self.standard_error,
        )
    }
}

/// Runs Welch's t-test. Returns `None` if `x` or `y` has fewer than two values or both are
/// constant.
pub fn run_welch_test(x: &[f64], y: &[f64]) -> Option<Welch> {
    let (size_x, size_y) = (x.len() as f64, y.len() as f64);
    let (squared_error_x, squared_error_y) =
        (compute_variance(x)? / size_x, compute_variance(y)? / size_y);
    let difference = compute_mean(x)? - compute_mean(y)?;
    (squared_error_x + squared_error_y > 0.0).then(|| {
        let proportion = squared_error_x / (squared_error_x + squared_error_y);
        let df = (proportion.powi(2) / (size_x - 1.0)
            + (1.0 - proportion).powi(2) / (size_y - 1.0))
            .recip();
        let standard_error = (squared_error_x + squared_error_y).sqrt();
        Welch {
            difference,
            standard_error,
            df,
            p: compute_t_p_value(difference / standard_error, df),
        }
    })
}

/// Runs the Kruskal-Wallis test; the statistic is H, corrected for ties. Empty groups are ignored.
///
/// Returns `None` with fewer than two groups, or if all values are equal.
pub fn run_kruskal_wallis_test(groups: &[&[f64]]) -> Option<Test> {
    let ranks = compute_mid_ranks(&groups.concat());
    let (mean_rank, total_variance) = (compute_mean(&ranks)?, compute_variance(&ranks)?);
    let (mut between_squares, mut group_count) = (0.0, 0);
    let mut remaining_ranks = ranks.as_slice();
    for group in groups.iter().filter(|group| !group.is_empty()) {
        let group_ranks = remaining_ranks.split_off(..group.len())?;
        between_squares +=
            group_ranks.len() as f64 * (compute_mean(group_ranks)? - mean_rank).powi(2);
        group_count += 1;
    }
    (group_count > 1 && total_variance > 0.0).then(|| {
        let statistic = between_squares / total_variance;
        Test { statistic, p: compute_chi_square_sf(statistic, f64::from(group_count - 1)) }
    })
}

/// Computes the one-sided p-value of Fisher's exact test, for an excess on the main diagonal.
///
/// ```
/// use sigfold_stats::hypothesis::run_fisher_exact_test;
/// assert!((run_fisher_exact_test([[4, 0], [0, 4]]) - 1.0 / 70.0).abs() < 1e-14);
/// ```
pub fn run_fisher_exact_test([[a, b], [c, d]]: [[usize; 2]; 2]) -> f64 {
    Hypergeometric::new(a + b + c + d, a + b, a + c)
        .expect("the margins do not exceed the table total")
        .compute_upper_tail(a)
}
