//! Summary statistics of one dose series.

use super::{Curve, range::covers_range};
use crate::summary::{compute_mean, compute_median};

/// A curve has three parameters.
const MIN_DOSE_COUNT: usize = 3;
/// Proportions of the untreated level: a smaller decrease is flat, and a larger increase or RMSE
/// is flagged.
const MIN_DECREASE: f64 = 0.1;
const MAX_INCREASE: f64 = 0.2;
const MAX_RMSE: f64 = 0.25;

/// The reason that a curve is unreliable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Flag {
    /// Fewer than three distinct doses; no curve is fitted.
    #[error("too few doses")]
    TooFewDoses,
    /// Viability increases with the dose.
    #[error("rising")]
    Rising,
    /// Viability hardly changes with the dose.
    #[error("flat")]
    Flat,
    /// The points lie far from the curve.
    #[error("poor fit")]
    PoorFit,
}

/// The summaries of one series. Doses are in log₁₀, viability is 1 untreated, and NaN is undefined.
#[derive(Clone, Debug, PartialEq)]
pub struct Summary {
    /// The fitted curve, if there are enough doses.
    pub curve: Option<Curve>,
    /// The quality flag, if any.
    pub flag: Option<Flag>,
    /// The distinct doses in ascending order, each with its mean viability.
    pub means: Vec<(f64, f64)>,
    /// The root-mean-square residual.
    pub rmse: f64,
    /// The proportion of the variance that the curve explains, at least 0.
    pub r_squared: f64,
    /// The pooled standard deviation of the points at one dose.
    pub replicate_sd: f64,
    summary_range: Option<(f64, f64)>,
}

impl Summary {
    /// Summarises finite `points` of log₁₀ dose and viability, in any order. Requires at least one.
    pub fn new(mut points: Vec<(f64, f64)>) -> Self {
        points.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let (mut means, mut within_squares) = (Vec::new(), 0.0);
        for replicates in points.chunk_by(|a, b| a.0 == b.0) {
            let centre =
                replicates.iter().map(|point| point.1).sum::<f64>() / replicates.len() as f64;
            within_squares +=
                replicates.iter().map(|point| (point.1 - centre).powi(2)).sum::<f64>();
            means.push((replicates[0].0, centre));
        }
        let curve = (means.len() >= MIN_DOSE_COUNT).then(|| Curve::fit(&points));
        let sum_squared_errors = |predict: &dyn Fn(f64) -> f64| -> f64 {
            points.iter().map(|&(dose, viability)| (viability - predict(dose)).powi(2)).sum()
        };
        let centre = compute_mean(&points.iter().map(|point| point.1).collect::<Vec<_>>())
            .expect("points is not empty");
        let total_squares = sum_squared_errors(&|_| centre);
        let residual_squares = curve
            .map_or(f64::NAN, |curve| sum_squared_errors(&|dose| curve.predict_viability(dose)));
        let mut summary = Self {
            curve,
            flag: None,
            rmse: (residual_squares / points.len() as f64).sqrt(),
            r_squared: if total_squares > 0.0 {
                (1.0 - residual_squares / total_squares).clamp(0.0, 1.0)
            } else {
                f64::NAN
            },
            replicate_sd: (within_squares / (points.len() - means.len()) as f64).sqrt(),
            summary_range: curve.map(|_| (means[0].0, means[means.len() - 1].0)),
            means,
        };
        summary.flag = summary.find_flag();
        summary
    }

    /// The lowest and the highest dose.
    pub fn range(&self) -> (f64, f64) {
        (self.means[0].0, self.means[self.means.len() - 1].0)
    }

    /// The doses of the AUC, maximum effect and activity: by default [`range`](Self::range).
    pub fn summary_range(&self) -> Option<(f64, f64)> {
        self.summary_range
    }

    /// Sets the summary range. There is none if the tested doses span under 80% of `range`.
    pub fn set_summary_range(&mut self, range: Option<(f64, f64)>) {
        self.summary_range =
            range.filter(|&range| self.curve.is_some() && covers_range(self.range(), range));
    }

    /// Computes the mean fitted viability over the summary range.
    pub fn compute_auc(&self) -> f64 {
        let fit = self.curve.zip(self.summary_range);
        fit.map_or(f64::NAN, |(curve, (low, high))| curve.compute_mean_viability(low, high))
    }

    /// Returns the log₁₀ IC50 clamped to the dose range, and how the unclamped value compares to
    /// it.
    pub fn compute_log_ic50(&self) -> Option<(f64, std::cmp::Ordering)> {
        let ((low, high), dose) = (self.range(), self.curve?.compute_log_ic50());
        let clamped = dose.clamp(low, high);
        Some((clamped, dose.total_cmp(&clamped)))
    }

    /// Returns the curve if it decreases and its midpoint is within the dose range, so that its
    /// EC50 and slope are identifiable.
    pub fn get_identifiable_curve(&self) -> Option<Curve> {
        let ((low, high), is_decreasing) =
            (self.range(), matches!(self.flag, None | Some(Flag::PoorFit)));
        self.curve.filter(|curve| is_decreasing && (low..=high).contains(&curve.midpoint))
    }

    /// Computes the fitted inhibition at the highest dose of the summary range.
    pub fn compute_max_effect(&self) -> f64 {
        let fit = self.curve.zip(self.summary_range);
        fit.map_or(f64::NAN, |(curve, (_, high))| 1.0 - curve.predict_viability(high))
    }

    /// Computes log₂ of the mean times the maximum observed inhibition, both in percent; at least
    /// 0.
    ///
    /// Inhibition is interpolated linearly at the ends of the summary range.
    pub fn compute_log_activity(&self) -> f64 {
        let Some((low, high)) = self.summary_range else { return f64::NAN };
        let (mut area, mut width, mut max_inhibition) = (0.0, 0.0, 0.0_f64);
        for pair in self.means.windows(2) {
            let (start, end) = (pair[0].0.max(low), pair[1].0.min(high));
            if start < end {
                let [left, right] = [0, 1].map(|i| 100.0 * (1.0 - pair[i].1).clamp(0.0, 1.0));
                let slope = (right - left) / (pair[1].0 - pair[0].0);
                let [left, right] = [start, end].map(|dose| left + slope * (dose - pair[0].0));
                area += (end - start) * left.midpoint(right);
                width += end - start;
                max_inhibition = max_inhibition.max(left).max(right);
            }
        }
        (area / width * max_inhibition).max(1.0).log2()
    }

    fn find_flag(&self) -> Option<Flag> {
        let Some(curve) = self.curve else { return Some(Flag::TooFewDoses) };
        // The Theil-Sen slope, which is robust to one failed well.
        let slopes = self.means.iter().enumerate().flat_map(|(index, a)| {
            self.means[index + 1..].iter().take(50).map(move |b| (b.1 - a.1) / (b.0 - a.0))
        });
        let (low, high) = self.range();
        let increase = compute_median(&slopes.collect::<Vec<_>>())? * (high - low);
        match curve.predict_viability(low) - curve.predict_viability(high) {
            _ if increase > MAX_INCREASE => Some(Flag::Rising),
            decrease if decrease < MIN_DECREASE => Some(Flag::Flat),
            _ => (self.rmse > MAX_RMSE).then_some(Flag::PoorFit),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cmp::Ordering;

    use super::*;

    fn summarise_series(viabilities: &[f64]) -> Summary {
        Summary::new((0..).map(f64::from).zip(viabilities.iter().copied()).collect())
    }

    #[test]
    fn a_known_curve_is_recovered_and_the_fit_is_robust_to_a_failed_well() {
        let mut points: Vec<f64> = (0..7).map(|x| 1.0 - 0.8 / (1.0 + 10_f64.powi(3 - x))).collect();
        let exact = summarise_series(&points);
        // 0.8 / (1 + 10^(3 − x)) = 0.5 at x = 3 − log₁₀ 0.6, and the curve is symmetric about 3.
        assert!((exact.compute_log_ic50().unwrap().0 - (3.0 - 0.6_f64.log10())).abs() < 1e-4);
        assert!((exact.get_identifiable_curve().unwrap().midpoint - 3.0).abs() < 1e-4);
        assert!((exact.compute_auc() - 0.6).abs() < 1e-5 && exact.flag.is_none());
        points[5] = 77.0;
        assert!((summarise_series(&points).compute_auc() - 0.6).abs() < 0.05);
    }

    #[test]
    fn flat_rising_and_short_series_are_flagged_and_censored() {
        for (points, flag, auc, ic50) in [
            ([1.0; 4], Flag::Flat, 1.0, (3.0, Ordering::Greater)),
            ([0.0; 4], Flag::Flat, 0.0, (0.0, Ordering::Less)),
            ([1.0, 1.2, 1.5, 1.9], Flag::Rising, 1.0, (3.0, Ordering::Greater)),
        ] {
            let actual = summarise_series(&points);
            assert_eq!(
                (actual.flag, actual.compute_log_ic50(), actual.get_identifiable_curve()),
                (Some(flag), Some(ic50), None)
            );
            assert!((actual.compute_auc() - auc).abs() < 1e-3);
        }
        let short = summarise_series(&[1.0, 0.1]);
        assert!(short.flag == Some(Flag::TooFewDoses) && short.compute_auc().is_nan());
    }

    #[test]
    fn activity_is_interpolated_at_the_ends_of_the_summary_range() {
        let mut summary = summarise_series(&[1.0, 0.6, 0.2]);
        summary.set_summary_range(Some((0.5, 1.5)));
        // Inhibition is linear from 20 to 60, so its mean is 40.
        assert!((summary.compute_log_activity() - 2400_f64.log2()).abs() < 1e-12);
        summary.set_summary_range(Some((0.0, 3.0)));
        assert!(summary.compute_auc().is_nan() && summary.compute_log_activity().is_nan());
    }

    #[test]
    fn activity_and_replicate_sd_follow_their_formulas() {
        let actual = Summary::new(vec![(0.0, 1.3), (1.0, 0.7), (1.0, 0.5), (2.0, 0.2)]);
        // Inhibition is 0, 40 and 80, so its mean is 40.
        assert!((actual.compute_log_activity() - 3200_f64.log2()).abs() < 1e-12);
        assert!((actual.replicate_sd - 0.02_f64.sqrt()).abs() < 1e-12);
    }
}
