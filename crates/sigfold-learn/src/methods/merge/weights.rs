//! The bootstrap CIs of the prior features' weights, and the permutation tests of the priors.

use rayon::prelude::*;
use sigfold_stats::{
    distribution::Interval,
    panel::{
        ResponseMatrix,
        merge::{Resample, SufficientStatistics, compute_weight_intervals},
    },
    random::{self, Rng},
};

use super::{data::MergeData, fit::PriorFit};
use crate::{
    ProgressReporter, Result,
    resampling::{NullDistribution, RandomStream, permute_samples},
};

/// The weights of the standardised prior features.
pub struct PriorWeights {
    /// The penalty of a gene with score 0 at which they were fitted.
    pub lambda0: f64,
    /// The weight of each feature.
    pub values: Vec<f64>,
    /// The 95% CI of each weight, from bootstrap resamples of genes and patients.
    pub intervals: Vec<Option<Interval>>,
}

/// The null distributions of the gain `P(0) − P(v)` that the priors add to the fit.
pub struct PriorTests {
    /// With the responses permuted among the patients.
    pub permuted_patients: NullDistribution,
    /// With the priors permuted among the genes.
    pub permuted_priors: NullDistribution,
}

/// With this many responses, a pass over the genes is compute-bound rather than memory-bound.
const RESPONSES_PER_BATCH: usize = 256;

/// Runs `run_batch` on `count` random streams, `batch_size` at a time, and collects the results.
fn map_random_streams<T: Send>(
    (stage, progress): (&str, &dyn ProgressReporter),
    (count, seed): (usize, u64),
    batch_size: usize,
    run_batch: impl Fn(&mut [Rng]) -> Vec<T> + Sync,
) -> Result<Vec<T>> {
    progress.begin_stage(stage, count as u64);
    let process_batch = |indices: Vec<usize>| {
        let mut streams: Vec<Rng> =
            indices.iter().map(|&index| RandomStream::Subtask(index).create_rng(seed)).collect();
        progress.complete_steps(indices.len() as u64).map(|()| run_batch(&mut streams))
    };
    let batches: Vec<Vec<T>> =
        (0..count).into_par_iter().chunks(batch_size).map(process_batch).collect::<Result<_>>()?;
    Ok(batches.into_iter().flatten().collect())
}

/// Draws `count` random response matrices with `draw_responses`, and calls `fit` with the
/// sufficient statistics of each and the remainder of its random stream.
fn refit_random_responses<T: Send>(
    data: &MergeData,
    stage: (&str, &dyn ProgressReporter),
    count_and_seed: (usize, u64),
    draw_responses: impl Fn(&mut Rng) -> ResponseMatrix + Sync,
    fit: impl Fn(&SufficientStatistics, &mut Rng) -> T + Sync,
) -> Result<Vec<T>> {
    map_random_streams(
        stage,
        count_and_seed,
        RESPONSES_PER_BATCH.div_ceil(data.drugs.len()),
        |streams| {
            let statistics = SufficientStatistics::from_panels(
                &data.read_z_scores(),
                &streams.iter_mut().map(&draw_responses).collect::<Vec<_>>(),
            );
            statistics.iter().zip(streams).map(|(statistics, rng)| fit(statistics, rng)).collect()
        },
    )
}

pub fn bootstrap_weights(
    prior_fit: &PriorFit,
    bootstrap_count: usize,
    progress: &dyn ProgressReporter,
) -> Result<PriorWeights> {
    let data = &prior_fit.data;
    let resample_responses = |rng: &mut Rng| {
        ResponseMatrix::from_resample(
            &data.responses,
            &random::draw_resample(data.samples.len(), rng),
        )
    };
    let seed = RandomStream::MergeBootstrap.derive_seed(data.training.seed());
    let fit_resample = |resampled: &SufficientStatistics, rng: &mut Rng| {
        Resample::new(&prior_fit.statistics, resampled, &data.priors, prior_fit.lambda0, rng)
    };
    let stage = ("Resampling genes and patients", progress);
    let resamples = refit_random_responses(
        data,
        stage,
        (bootstrap_count, seed),
        resample_responses,
        fit_resample,
    )?;
    let values = prior_fit.solution.weights.clone();
    let intervals = compute_weight_intervals(&resamples, values.len());
    Ok(PriorWeights { lambda0: prior_fit.lambda0, values, intervals })
}

/// Tests the priors against two null distributions, both of which must be rejected. Permuting
/// patients keeps the correlations among genes but removes all associations, so any real
/// association is attributed to the priors. Permuting priors keeps the associations but assumes
/// that genes are independent.
pub fn test_priors(
    prior_fit: &PriorFit,
    permutation_count: usize,
    progress: &dyn ProgressReporter,
) -> Result<PriorTests> {
    let data = &prior_fit.data;
    let design = data.training.design().select(&data.samples);
    let permute_patients = |rng: &mut Rng| {
        ResponseMatrix::new(&data.responses.select_columns(&permute_samples(&design, rng)))
    };
    let fit_permuted_priors = |rng: &mut Rng| {
        let priors = data.priors.permute_genes(&random::draw_permutation(data.genes.len(), rng));
        prior_fit.statistics.fit(&priors, prior_fit.lambda0)
    };
    let get_count_and_seed =
        |stream: RandomStream| (permutation_count, stream.derive_seed(data.training.seed()));
    let fit_weights = |statistics: &SufficientStatistics, _: &mut Rng| {
        statistics.fit(&data.priors, prior_fit.lambda0)
    };
    let nulls = [
        refit_random_responses(
            data,
            ("Permuting patients", progress),
            get_count_and_seed(RandomStream::MergePermutedPatients),
            permute_patients,
            fit_weights,
        )?,
        map_random_streams(
            ("Permuting priors", progress),
            get_count_and_seed(RandomStream::MergePermutedPriors),
            1,
            |rng| vec![fit_permuted_priors(&mut rng[0])],
        )?,
    ];
    let [permuted_patients, permuted_priors] = nulls.map(|fits| NullDistribution {
        observed: prior_fit.solution.gain,
        values: fits.iter().map(|fit| fit.gain).collect(),
    });
    Ok(PriorTests { permuted_patients, permuted_priors })
}
