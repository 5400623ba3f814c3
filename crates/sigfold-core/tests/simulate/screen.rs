//! The level, power and coverage of `screen`'s tests of single features.
//!
//! The bounds of power are ranges around a normal approximation of each design's power.

use std::ops::RangeInclusive;

use sigfold_learn::screening::{DetailColumn, EffectMeasure, Screen, ScreenResults};
use sigfold_stats::{screen::Correlation, simd::Moments};

use crate::{
    rate::assert_rate,
    screen_study::{Confounder, Confounder::*, Feature, Feature::*, Response::*, ScreenStudy},
};

const RUN_COUNT: u64 = 2000;

/// The bounds of the levels at 0.05 and at 0.001, and of coverage.
pub struct RateBounds {
    pub level: RangeInclusive<f64>,
    pub tail_level: RangeInclusive<f64>,
    pub coverage: RangeInclusive<f64>,
}

pub const NOMINAL_BOUNDS: RateBounds =
    RateBounds { level: 0.04..=0.06, tail_level: 0.0003..=0.0015, coverage: 0.93..=0.97 };
/// For discrete statistics, and for the larger of two p-values.
pub const CONSERVATIVE_BOUNDS: RateBounds =
    RateBounds { level: 0.01..=0.06, tail_level: 0.00005..=0.0015, coverage: 0.93..=0.995 };

/// Asserts the level of the null features and the power of the first. Each run has a p per test.
pub fn assert_p_values(
    name: &str,
    study: &ScreenStudy,
    runs: &[&[f64]],
    bounds: &RateBounds,
    power: RangeInclusive<f64>,
) {
    let design = study.describe();
    let list_rejections = |alpha: f64| {
        let features = runs.iter().flat_map(|run| run.chunks(study.feature_count));
        features.flat_map(|p| &p[1..]).filter(|p| !p.is_nan()).map(move |&p| p <= alpha)
    };
    for (alpha, expected) in [(0.05, &bounds.level), (0.001, &bounds.tail_level)] {
        let quantity = format!("{name}, level at {alpha}");
        assert_rate(&quantity, &design, list_rejections(alpha), expected.clone());
    }
    assert_rate(&format!("{name}, power"), &design, runs.iter().map(|p| p[0] <= 0.05), power);
}

/// Asserts the level and power of `p` and of the further `columns`, and the coverage of the interval.
fn assert_study(
    study: ScreenStudy,
    bounds: &RateBounds,
    power: RangeInclusive<f64>,
    columns: &[DetailColumn],
) {
    // An AUC or a partial correlation has no simple formula, so its true value is from a large sample.
    let large_study = ScreenStudy { sample_count: 20_000, feature_count: 1, ..study };
    let asymptotic_effect = (study.feature == Normal && !study.is_trial)
        .then(|| large_study.run(1, |_, screened| screened.tests.effect[0])[0]);
    let find_true_value = |screen: &Screen, screened: &ScreenResults| {
        let is_per_sd = !screened.is_two_valued[0] && study.confounder != Cohorts;
        let unit = if is_per_sd { Moments::from_values(screen.values.row(0)).sd } else { 1.0 };
        match screened.get_measure(0) {
            EffectMeasure::RankVarianceExplained => None,
            EffectMeasure::Auc | EffectMeasure::Correlation(_) => asymptotic_effect,
            measure if measure.is_ratio() => Some((study.slope * unit).exp()),
            _ => Some(study.slope * unit),
        }
    };
    let runs = study.run(RUN_COUNT, |screen, screened| {
        let tests = screened.tests.clone();
        let true_value = find_true_value(screen, screened).filter(|_| !tests.p[0].is_nan());
        (true_value.map(|true_value| (tests.low[0]..=tests.high[0]).contains(&true_value)), tests)
    });
    let p_values = Vec::from_iter(runs.iter().map(|(_, tests)| &tests.p[..]));
    assert_p_values("p", &study, &p_values, bounds, power.clone());
    for &column in columns {
        let p_values = runs.iter().map(|(_, tests)| &tests.get_detail(column).unwrap()[..]);
        assert_p_values(column.key(), &study, &Vec::from_iter(p_values), bounds, power.clone());
    }
    let coverage = Vec::from_iter(runs.iter().filter_map(|run| run.0));
    if !coverage.is_empty() {
        assert_rate("CI, coverage", &study.describe(), coverage, bounds.coverage.clone());
    }
}

#[test]
fn tests_of_continuous_features_hold_their_level_and_have_power() {
    for confounder in [Unadjusted, Covariate, Strata] {
        for (response, slope, power, columns) in [
            (Survival, 0.35, 0.68..=0.85, &[][..]),
            (Binary, 0.6, 0.68..=0.85, &[DetailColumn::TTestP]),
            (Spearman, 0.3, 0.72..=0.86, &[DetailColumn::CorrelationP(Correlation::Pearson)]),
            (Pearson, 0.3, 0.72..=0.86, &[]),
            (ThreeGroups, 0.3, 0.52..=0.68, &[]),
        ] {
            assert_study(
                ScreenStudy::new(response, confounder, Normal, slope),
                &NOMINAL_BOUNDS,
                power,
                columns,
            );
        }
    }
    assert_study(
        ScreenStudy::new(Survival, Cohorts, Normal, 0.35),
        &NOMINAL_BOUNDS,
        0.68..=0.85,
        &[],
    );
    assert_study(
        ScreenStudy::new(Panel, Unadjusted, Normal, 0.3),
        &NOMINAL_BOUNDS,
        0.72..=0.86,
        &[],
    );
}

#[test]
fn tests_in_small_samples_hold_their_level_and_have_power() {
    for (response, slope, power) in
        [(Survival, 0.9, 0.55..=0.8), (Binary, 1.5, 0.5..=0.75), (Spearman, 0.7, 0.65..=0.85)]
    {
        let study = ScreenStudy {
            sample_count: 20,
            ..ScreenStudy::new(response, Unadjusted, Normal, slope)
        };
        assert_study(study, &CONSERVATIVE_BOUNDS, power, &[]);
    }
}

#[test]
fn paired_tests_hold_their_level_and_have_power() {
    for (response, feature, slope, bounds, power) in [
        (Survival, Normal, 0.35, &CONSERVATIVE_BOUNDS, 0.18..=0.32),
        (Binary, Normal, 0.6, &CONSERVATIVE_BOUNDS, 0.45..=0.6),
        (Spearman, Normal, 0.3, &CONSERVATIVE_BOUNDS, 0.15..=0.27),
        (Pearson, Normal, 0.3, &NOMINAL_BOUNDS, 0.47..=0.6),
        (Binary, Carriers(30), 1.2, &CONSERVATIVE_BOUNDS, 0.45..=0.7),
    ] {
        assert_study(ScreenStudy::new(response, Pairs, feature, slope), bounds, power, &[]);
    }
}

#[test]
fn tests_of_common_mutations_hold_their_level_and_have_power() {
    for confounder in [Unadjusted, Covariate, Strata] {
        for (response, slope, power) in [
            (Survival, 0.7, 0.6..=0.88),
            (Binary, 1.2, 0.5..=0.75),
            (Spearman, 0.6, 0.6..=0.82),
            (ThreeGroups, 0.6, 0.4..=0.65),
        ] {
            let study = ScreenStudy::new(response, confounder, Carriers(30), slope);
            assert_study(study, &CONSERVATIVE_BOUNDS, power, &[]);
        }
    }
}

#[test]
fn tests_of_rare_mutations_hold_their_level_and_have_power() {
    for confounder in [Unadjusted, Covariate] {
        for (response, carrier_count, slope) in
            [(Survival, 3, 2.5), (Unbalanced, 5, 3.0), (Spearman, 3, 2.0)]
        {
            let study = ScreenStudy::new(response, confounder, Carriers(carrier_count), slope);
            assert_study(
                ScreenStudy { feature_count: 51, ..study },
                &CONSERVATIVE_BOUNDS,
                0.6..=0.95,
                &[],
            );
        }
    }
}

#[test]
fn tests_of_skewed_and_sparse_features_hold_their_level_and_have_power() {
    for (response, feature, slope) in [
        (Survival, LogNormal, 0.2),
        (Survival, Sparse(5), 1.5),
        (SkewedPearson, LogNormal, 0.15),
        (Spearman, Sparse(5), 1.5),
        (Unbalanced, Sparse(5), 3.0),
    ] {
        let study = ScreenStudy::new(response, Unadjusted, feature, slope);
        assert_study(
            ScreenStudy { feature_count: 51, ..study },
            &CONSERVATIVE_BOUNDS,
            0.5..=0.95,
            &[],
        );
    }
}

#[test]
fn tests_of_treatment_interactions_hold_their_level_and_have_power() {
    let create_trial = |response, confounder: Confounder, feature: Feature, slope| ScreenStudy {
        is_trial: true,
        sample_count: 200,
        feature_count: 11,
        ..ScreenStudy::new(response, confounder, feature, slope)
    };
    for (response, slopes, power) in [
        (Survival, [0.5, 1.0], 0.65..=0.88),
        (Binary, [0.9, 1.8], 0.55..=0.82),
        (Pearson, [0.4, 0.85], 0.72..=0.88),
    ] {
        for study in [
            create_trial(response, Covariate, Normal, slopes[0]),
            create_trial(response, Unadjusted, Carriers(60), slopes[1]),
        ] {
            assert_study(study, &NOMINAL_BOUNDS, power.clone(), &[]);
        }
    }
}
