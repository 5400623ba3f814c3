//! The random-effects summary of a metric in several cohorts.
//!
//! The estimated standard error of an AUC or a correlation shrinks as the estimate grows, so
//! inverse-variance weights favour cohorts with a high estimate by chance. The weights here use the
//! cohort sizes instead, and the between-cohort variance is the method-of-moments estimate for
//! those weights. Where variances are inversely proportional to size, this is the method of
//! DerSimonian and Laird (1986).

use crate::{distribution::Interval, metrics::Estimate};

/// The result in one cohort.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CohortResult {
    /// The estimate.
    pub value: f64,
    /// The standard error, which must be positive.
    pub standard_error: f64,
    /// A positive count to which the precision is roughly proportional, such as the event count.
    pub size: f64,
}

/// A summary over cohorts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Summary {
    /// The mean over these cohorts, with a normal 95% CI. For the mean of a heterogeneous
    /// population of cohorts, the interval from a few cohorts is too narrow.
    pub estimate: Estimate,
    /// I², the proportion of the variation that is due to heterogeneity.
    pub heterogeneity: f64,
}

/// Pools `cohorts` with a random-effects model. Returns `None` if `cohorts` is empty.
pub fn pool_random_effects(cohorts: &[CohortResult]) -> Option<Summary> {
    let sum_terms = |term: &dyn Fn(&CohortResult) -> f64| cohorts.iter().map(term).sum::<f64>();
    let get_variance = |cohort: &CohortResult| cohort.standard_error.powi(2);
    let total_size = sum_terms(&|cohort| cohort.size);
    let mean = sum_terms(&|cohort| cohort.size * cohort.value) / total_size;
    let q = sum_terms(&|cohort| cohort.size * (cohort.value - mean).powi(2));
    // The coefficient of a cohort's variance in the expectation of q.
    let get_coefficient = |cohort: &CohortResult| cohort.size * (1.0 - cohort.size / total_size);
    let excess = q - sum_terms(&|cohort| get_coefficient(cohort) * get_variance(cohort));
    let (between_variance, heterogeneity) = if cohorts.len() > 1 && excess > 0.0 {
        (excess / sum_terms(&get_coefficient), excess / q)
    } else {
        (0.0, 0.0)
    };

    let unit_variance =
        sum_terms(&|cohort| cohort.size * get_variance(cohort)) / cohorts.len() as f64;
    let get_weight =
        |cohort: &CohortResult| (unit_variance / cohort.size + between_variance).recip();
    let total_weight = sum_terms(&get_weight);
    let value = sum_terms(&|cohort| get_weight(cohort) * cohort.value) / total_weight;
    let variance =
        sum_terms(&|cohort| get_weight(cohort).powi(2) * (get_variance(cohort) + between_variance));
    let standard_error = variance.sqrt() / total_weight;
    let estimate = Estimate {
        value,
        standard_error,
        interval: Interval::from_standard_error(value, standard_error, 0.95),
    };
    value.is_finite().then_some(Summary { estimate, heterogeneity })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pool_cohorts(cohorts: &[[f64; 3]]) -> Option<Summary> {
        let to_cohort_result = |&[value, standard_error, size]: &[f64; 3]| CohortResult {
            value,
            standard_error,
            size,
        };
        pool_random_effects(&Vec::from_iter(cohorts.iter().map(to_cohort_result)))
    }

    #[test]
    fn cohorts_of_equal_precision_give_the_mean_and_its_standard_error() {
        // The variance of 0, 2 and 4 is 4, of which 1 is within cohorts.
        let Summary { estimate, heterogeneity } =
            pool_cohorts(&[[0.0, 1.0, 1.0], [2.0, 1.0, 1.0], [4.0, 1.0, 1.0]]).unwrap();
        assert!((estimate.value - 2.0).abs() < 1e-12 && (heterogeneity - 0.75).abs() < 1e-12);
        assert!((estimate.standard_error - (4.0f64 / 3.0).sqrt()).abs() < 1e-12);
        assert_eq!(pool_cohorts(&[]), None);
    }

    #[test]
    fn variances_inversely_proportional_to_size_give_dersimonian_laird() {
        // Weights 1 and 1/4 give Q = 5 and τ² = (5 − 1) / 0.4 = 10, and then weights 1/11 and 1/14.
        let Summary { estimate, heterogeneity } =
            pool_cohorts(&[[0.0, 1.0, 40.0], [5.0, 2.0, 10.0]]).unwrap();
        assert!((estimate.value - 2.2).abs() < 1e-12 && (heterogeneity - 0.8).abs() < 1e-12);
        assert!((estimate.standard_error.powi(2) - 154.0 / 25.0).abs() < 1e-12);
    }

    #[test]
    fn a_small_standard_error_gives_no_extra_weight() {
        let summary = pool_cohorts(&[[0.9, 0.3, 20.0], [0.7, 0.4, 20.0]]).unwrap();
        assert!((summary.estimate.value - 0.8).abs() < 1e-12);
        assert!((summary.estimate.standard_error - 0.25).abs() < 1e-12);
    }
}
