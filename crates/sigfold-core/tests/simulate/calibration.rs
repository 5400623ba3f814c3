//! On noise, the cross-validated metric is at chance for each kind of outcome.

use sigfold_learn::resampling::CvScheme;

use crate::coverage::assert_noise_coverage;

#[test]
fn noise_is_at_chance_and_covered_with_repeated_folds() {
    assert_noise_coverage(60, CvScheme::Repeated { folds: 5, repeats: 2 }, 1000);
}

#[test]
fn noise_is_at_chance_and_covered_with_leave_one_out() {
    assert_noise_coverage(20, CvScheme::LeaveOneOut, 1000);
}
