//! Cohorts whose outcomes follow a linear, logistic or Cox model of one gene, with a known slope.

use serde_json::{Value, json};
use sigfold_core::Output;
use sigfold_stats::{distribution::compute_normal_cdf, random};

use crate::simulated::{InMemoryFiles, OutcomeType, SimulatedCohort, merge_flags};

/// The gene that drives the outcomes. It has mean 7 and SD 0.6, and is independent of all others.
pub const GENE: &str = "G007";

/// `slope` is the change, log odds ratio or log hazard ratio per SD of [`GENE`]. The baseline hazard
/// is 0.5, and censoring is uniform from 0 to 5.
pub fn simulate_cohort(
    kind: OutcomeType,
    sample_count: usize,
    slope: f64,
    seed: u64,
) -> SimulatedCohort {
    let (mut data, mut rng) =
        (SimulatedCohort::new(8, sample_count, 0.0, seed), random::create_stream(seed, 4));
    for sample in 0..sample_count {
        let predictor = slope * (data.values[(7, sample)] - 7.0) / 0.6;
        let [uniform, censoring] =
            [(); 2].map(|()| compute_normal_cdf(random::draw_normal(&mut rng)));
        data.response[sample] = match kind {
            OutcomeType::Binary => predictor + (uniform / (1.0 - uniform)).ln(),
            _ => predictor + data.response[sample],
        };
        let time = -uniform.ln() / (0.5 * predictor.exp());
        data.times[sample] = time.min(5.0 * censoring);
        data.events[sample] = time <= 5.0 * censoring;
    }
    data
}

/// Merges the outcome's flags with `extra_flags`. Survival gets a horizon, at which risks apply.
pub fn build_flags(kind: OutcomeType, extra_flags: Value) -> Value {
    let horizon = (kind == OutcomeType::Survival).then_some(1.0);
    merge_flags(
        merge_flags(kind.to_flags(), json!({ "horizon": horizon, "permutations": 0 })),
        extra_flags,
    )
}

/// Fits a model of [`GENE`] in a large cohort and returns its JSON.
pub fn fit_model(kind: OutcomeType, slope: f64) -> String {
    let flags = build_flags(kind, json!({ "genes": GENE, "cv": "none" }));
    let output =
        simulate_cohort(kind, 2000, slope, u64::MAX).to_files().run_command("fit genes", flags);
    output.unwrap().model.unwrap().to_json()
}

/// Runs `validate` on the JSON `model`.
pub fn validate_model(
    model: &str,
    files: &InMemoryFiles,
    kind: OutcomeType,
    extra_flags: Value,
) -> Output {
    let flags = merge_flags(json!({ "model": "model.json", "adapt": "never" }), extra_flags);
    files
        .clone()
        .with_file("model.json", model)
        .run_command("validate", build_flags(kind, flags))
        .unwrap()
}
