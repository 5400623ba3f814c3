//! The range of log doses over which the curves of one drug are compared.

use crate::summary::compute_median;

/// At most one curve in this many may be shorter at each end without narrowing the range.
const CURVES_PER_OUTLIER: usize = 20;
/// The minimum width of a common range, as a proportion of the median width of the curves.
const MIN_RELATIVE_WIDTH: f64 = 1.0 / 3.0;
/// The proportion of a range over which a fitted curve may be extrapolated.
const MAX_EXTRAPOLATION: f64 = 0.2;

/// Finds the intersection of the `(low, high)` ranges, ignoring the shortest 5% at each end.
///
/// More are ignored while the intersection is under a third of the median width. Returns `None`
/// if that would take half of them.
///
/// ```
/// use sigfold_stats::dose_response::find_common_range;
/// assert_eq!(find_common_range(&[(-3.0, 1.0), (-1.0, 2.0)]), Some((-1.0, 1.0)));
/// assert_eq!(find_common_range(&[(-3.0, -1.0), (0.0, 2.0)]), None);
/// ```
pub fn find_common_range(ranges: &[(f64, f64)]) -> Option<(f64, f64)> {
    let widths: Vec<f64> = ranges.iter().map(|(low, high)| high - low).collect();
    let min_width = MIN_RELATIVE_WIDTH * compute_median(&widths)?;
    let (mut lows, mut highs): (Vec<f64>, Vec<f64>) = ranges.iter().copied().unzip();
    lows.sort_by(|a, b| b.total_cmp(a));
    highs.sort_by(f64::total_cmp);
    (ranges.len() / CURVES_PER_OUTLIER..ranges.len().div_ceil(2))
        .map(|ignored_count| (lows[ignored_count], highs[ignored_count]))
        .find(|(low, high)| high - low >= min_width - 1e-9)
}

/// Returns whether the `tested` range spans at least 80% of `range`.
pub(super) fn covers_range(tested: (f64, f64), range: (f64, f64)) -> bool {
    let overlap = tested.1.min(range.1) - tested.0.max(range.0);
    overlap >= (1.0 - MAX_EXTRAPOLATION) * (range.1 - range.0) - 1e-9
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rare_short_or_disjoint_curve_does_not_narrow_the_range() {
        let mut ranges = vec![(0.0, 4.0); 19];
        ranges.push((2.0, 4.0));
        assert_eq!(find_common_range(&ranges), Some((0.0, 4.0)));
        assert_eq!(find_common_range(&ranges[1..]), Some((2.0, 4.0)));
        assert_eq!(find_common_range(&[(0.0, 4.0), (0.0, 4.0), (5.0, 9.0)]), Some((0.0, 4.0)));
        assert_eq!(find_common_range(&[]), None);
    }
}
