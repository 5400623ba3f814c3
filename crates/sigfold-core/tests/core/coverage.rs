//! Coverage trials for each kind of outcome, shared with the long simulations.

use rayon::prelude::*;
use sigfold_learn::resampling::CvScheme;
use sigfold_stats::simd::Moments;

use crate::{
    rate::assert_rate,
    simulated::OUTCOME_TYPES,
    trials::{CohortDesign, CoverageTrial, run_coverage_trial},
};

pub fn run_trials(
    design: CohortDesign,
    scheme: CvScheme,
    trial_count: u64,
) -> [Vec<CoverageTrial>; 3] {
    let population = design.simulate_population();
    OUTCOME_TYPES.map(|kind| {
        let run_trial = |seed| run_coverage_trial(design, &population, kind, scheme, seed);
        (0..trial_count).into_par_iter().filter_map(run_trial).collect()
    })
}

pub fn assert_noise_coverage(sample_count: usize, scheme: CvScheme, trial_count: u64) {
    for (kind, trials) in OUTCOME_TYPES.iter().zip(run_trials(
        CohortDesign::new(sample_count, 0.0),
        scheme,
        trial_count,
    )) {
        let excess_moments =
            Moments::from_values(&Vec::from_iter(trials.iter().map(|trial| trial.excess)));
        let z = excess_moments.mean / excess_moments.sd * (trials.len() as f64).sqrt();
        // Ranking the pooled scores of several models is slightly pessimistic, since a cohort with
        // a spurious association gives more extreme scores. Five standard errors of this mean are
        // a sixth of one cohort's standard error.
        assert!((-5.0..3.0).contains(&z), "{kind:?} is {z} standard errors from chance");
        let design = format!("{kind:?}, noise");
        assert_rate(
            "Metric",
            &design,
            trials.iter().map(|trial| trial.covers_metric),
            0.95..=0.985,
        );
        assert_rate(
            "Difference",
            &design,
            trials.iter().map(|trial| trial.covers_difference),
            0.93..=0.99,
        );
    }
}
