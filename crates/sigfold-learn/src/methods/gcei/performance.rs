//! Each vote and count compared with its baselines and null distributions.

use sigfold_data::{Factor, cohort::Design};
use sigfold_stats::{
    Matrix, distribution::Interval, fdr::adjust_p_values, metrics::Estimate,
    regression::Convergence, summary, voting::RocThreshold,
};

use super::{
    ApparentRoc, GceiMethod, LabelledScores, RiskSetting,
    baselines::SignedMeans,
    fit::GceiData,
    null,
    risks::select_patient_samples,
    scores::{ReportedScore, SettingPredictions},
};
use crate::{
    Result,
    evaluation::{Metric, ModelRole, OutcomeEvaluator, OutcomePredictions, Predictions},
    resampling::{NullDistribution, compute_permutation_p},
    training::RegressionProblem,
    validation::CrossValidationResult,
};

/// The performance of one vote or count. Cross-validated fields are `None` without folds.
pub struct ScorePerformance {
    /// The cross-validated AUC.
    pub auc: Option<Estimate>,
    /// The cross-validated effect of the abnormal state.
    pub ratio: Option<AdjustedRatio>,
    /// The cross-validated AUC under permuted outcomes.
    pub null: Option<NullDistribution>,
    /// The cut-off fitted on all samples, with its apparent statistics. The model may have a
    /// prespecified cut-off for a count instead.
    pub cutoff: Option<RocThreshold>,
    /// The mean apparent risks of normal and of abnormal patients under permuted outcomes.
    pub permuted_risks: [Option<f64>; 2],
    /// The results that only a vote has.
    pub vote: Option<VotePerformance>,
}

/// An odds or hazard ratio, adjusted for strata, cohorts and covariates.
#[derive(Clone, Copy, Debug)]
pub struct AdjustedRatio {
    /// The ratio.
    pub value: f64,
    /// Its 95% CI.
    pub interval: Interval,
}

/// A cluster's members, baselines and tests.
pub struct VotePerformance {
    /// The number of retained members.
    pub member_count: usize,
    /// The number of members that vote.
    pub informative_count: usize,
    /// The cross-validated AUC of the members' mean signed z-score.
    pub signed_z_auc: Option<f64>,
    /// The cross-validated AUC of the seed gene.
    pub seed_auc: Option<f64>,
    /// The FDR of the permutation test over all clusters; NaN without that test.
    pub fdr: f64,
    /// The p-value of the cross-validated AUC among random clusters of the same size.
    pub random_p: Option<f64>,
    /// The votes of the final fit; `None` if they are all equal.
    pub apparent_roc: Option<ApparentRoc>,
    /// The cross-validated votes of the first repeat.
    pub cross_validated_votes: Option<LabelledScores>,
}

/// Evaluates each cluster's vote and then each group's count. Also returns the null distribution of
/// the first group's count, which is the model's score. `setting` is the first available one.
pub fn evaluate_scores(
    method: &GceiMethod,
    run: &CrossValidationResult,
    reported_scores: &[ReportedScore],
    setting: &SettingPredictions,
) -> Result<(Vec<ScorePerformance>, Option<NullDistribution>)> {
    let design = &run.cohort().design;
    let training = run.build_training_set();
    let data = GceiData::new(method, &training, &method.genes);
    let thresholds = data.fit_thresholds();
    let cutoffs = null::fit_cutoffs(method, &data, &thresholds).swap_remove(0);
    let held_out = Some(setting).filter(|setting| setting.setting != RiskSetting::Apparent);
    let baselines =
        held_out.map(|_| evaluate_baselines(method, run)).transpose()?.unwrap_or_default();
    let permuted_cutoffs = null::fit_permutations(method, run, &data)?;
    let sizes =
        Vec::from_iter(method.clusters.iter().map(|cluster| data.select_members(cluster).len()));
    let (nulls, random_aucs) = match held_out {
        Some(_) if method.permutation_count > 0 => (
            null::test_permutations(method, run)?,
            null::score_random_clusters(method, run, sizes.iter().copied())?,
        ),
        _ => Default::default(),
    };
    let p_values: Vec<f64> = (0..method.clusters.len())
        .map(|index| nulls.get(index).map_or(f64::NAN, NullDistribution::compute_p))
        .collect();
    let fdr = adjust_p_values(&p_values);
    let cluster_votes = method.compute_votes(&data, &thresholds);

    let evaluate_vote = |cluster: usize, held_out_votes: Option<&Vec<f64>>| {
        let members = data.select_members(&method.clusters[cluster]);
        let [signed_z_auc, seed_auc] = baselines.get(cluster).copied().unwrap_or_default();
        let vote = &cluster_votes[cluster][0];
        VotePerformance {
            member_count: members.len(),
            informative_count: members
                .iter()
                .filter_map(|&gene| data.find_informative_cutoff(&thresholds, gene))
                .count(),
            signed_z_auc,
            seed_auc,
            fdr: fdr[cluster],
            random_p: random_aucs
                .get(&members.len())
                .map(|aucs| compute_permutation_p(nulls[cluster].observed, aucs)),
            apparent_roc: vote
                .threshold
                .map(|cutoff| ApparentRoc::new(&data.labels, &vote.votes, &cutoff)),
            cross_validated_votes: held_out_votes.map(|votes| {
                LabelledScores::new(&data.labels, data.samples.iter().map(|&sample| votes[sample]))
            }),
        }
    };
    let evaluate_score = |reported: &ReportedScore| {
        let values = held_out
            .map(|setting| setting.extract_column(reported.name, reported.column_suffixes()[0]));
        let estimate_ratio = |setting: &SettingPredictions| {
            estimate_adjusted_ratio(
                design,
                &setting.extract_flags(reported),
                setting.compute_interval_inflation(),
            )
        };
        let compute_permuted_risk = |side: usize| {
            let cutoffs = permuted_cutoffs.iter().filter_map(|cutoffs| cutoffs[reported.index]);
            summary::compute_mean(&Vec::from_iter(cutoffs.map(|cutoff| cutoff.risks[side])))
        };
        let first_repeat = values.as_ref().map(|repeats| &repeats[0]);
        ScorePerformance {
            vote: (!reported.is_count).then(|| evaluate_vote(reported.index, first_repeat)),
            auc: values.and_then(|repeats| estimate_auc(run, repeats)),
            ratio: held_out.and_then(estimate_ratio),
            null: nulls.get(reported.index).cloned(),
            cutoff: cutoffs[reported.index],
            permuted_risks: [0, 1].map(compute_permuted_risk),
        }
    };
    Ok((
        reported_scores.iter().map(evaluate_score).collect(),
        nulls.get(method.clusters.len()).cloned(),
    ))
}

/// Estimates the AUC from the scores of each repeat.
fn estimate_auc(run: &CrossValidationResult, repeats: Vec<Vec<f64>>) -> Option<Estimate> {
    let wrap_scores = |score: Vec<f64>| vec![OutcomePredictions::from_scores(score)];
    let repeats = repeats.into_iter().map(wrap_scores).collect();
    let model = Predictions {
        name: String::new(),
        role: ModelRole::Primary,
        is_calibrated: false,
        repeats,
        details: Vec::new(),
    };
    OutcomeEvaluator::iter_all(&run.cohort().design, run.validator.folds.classify_sampling())
        .next()?
        .estimate_metric(Metric::Auc, &model)
}

/// Computes, for each cluster, the cross-validated AUC of its signed z-scores and of its seed gene.
fn evaluate_baselines(
    method: &GceiMethod,
    run: &CrossValidationResult,
) -> Result<Vec<[Option<f64>; 2]>> {
    let sets = method
        .clusters
        .iter()
        .flat_map(|cluster| [cluster.members.clone(), cluster.seed.into_iter().collect()]);
    let sets: Vec<Vec<usize>> = sets.collect();
    let held_out_scores = run.validator.score_held_out(|training, _| {
        let data = GceiData::new(method, training, &method.genes);
        Ok(SignedMeans::new(method, training, &data.fit_thresholds(), sets.clone()))
    })?;
    let compute_set_auc = |set: usize| {
        let extract_column = |samples: &Vec<Vec<f64>>| {
            samples.iter().map(|scores| scores.get(set).copied().unwrap_or(f64::NAN)).collect()
        };
        Some(estimate_auc(run, held_out_scores.iter().map(extract_column).collect())?.value)
    };
    Ok((0..method.clusters.len())
        .map(|cluster| [compute_set_auc(2 * cluster), compute_set_auc(2 * cluster + 1)])
        .collect())
}

/// Estimates the odds or hazard ratio of the abnormal state and its 95% CI, adjusted for strata,
/// cohorts and covariates, and averaged over the repeats on the log scale.
fn estimate_adjusted_ratio(
    design: &Design,
    flags: &[Vec<f64>],
    interval_inflation: f64,
) -> Option<AdjustedRatio> {
    let fit_repeat = |flags: &Vec<f64>| {
        let samples: Vec<usize> = select_patient_samples(design)
            .into_iter()
            .filter(|&sample| !flags[sample].is_nan())
            .collect();
        let design = design.select(&samples);
        let mut terms = Matrix::from_rows(
            samples.len(),
            [samples.iter().map(|&sample| flags[sample]).collect::<Vec<_>>()],
        );
        for factor in design.strata.iter().chain([&design.cohorts]) {
            (1..factor.levels().len())
                .for_each(|level| terms.push_row(&build_indicator(factor, level)));
        }
        let problem = RegressionProblem {
            strata: None,
            ..RegressionProblem::new(&design, &design.outcomes[0])
        };
        let fit = problem
            .fit_regression(&terms, None)
            .filter(|fit| fit.convergence == Convergence::Converged)?;
        Some((fit.coefficients[0].estimate, fit.coefficients[0].standard_error?))
    };
    let (estimates, standard_errors): (Vec<f64>, Vec<f64>) =
        flags.iter().filter_map(fit_repeat).unzip();
    let (estimate, standard_error) =
        (summary::compute_mean(&estimates)?, summary::compute_mean(&standard_errors)?);
    let Interval { low, high } =
        Interval::from_standard_error(estimate, interval_inflation * standard_error, 0.95);
    Some(AdjustedRatio {
        value: estimate.exp(),
        interval: Interval { low: low.exp(), high: high.exp() },
    })
}

fn build_indicator(factor: &Factor, level: usize) -> Vec<f64> {
    factor.codes().iter().map(|&code| f64::from(code == Some(level))).collect()
}
