//! The errors and hints for a file that cannot be scored.

use sigfold_data::{RawExpression, format_truncated_list, genes::GeneIndex};
use sigfold_stats::summary;

use super::{Assessment, ExclusionReason, Prediction};
use crate::{Error, Model};

/// Builds the error for a file in which most samples are excluded for `reason`.
pub fn build_error(
    model: &Model,
    file: &RawExpression,
    reason: ExclusionReason,
    assessment: &Assessment,
) -> Error {
    let predictions = &assessment.predictions;
    let compute_median = |get_value: fn(&Prediction) -> f64| {
        summary::compute_median(&predictions.iter().map(get_value).collect::<Vec<_>>())
            .unwrap_or_default()
    };
    let (name, distribution) = (&file.name, model.expected_distribution());
    let (problem, hint) = match reason {
        ExclusionReason::Coverage => (
            format!(
                "only {:.0}% of the model's weight is measured, which is too little ({}; the file has {})",
                (100.0 * compute_median(|prediction| prediction.coverage)).floor(),
                describe_missing_genes(model, file),
                format_truncated_list(&file.genes, 3)
            ),
            match model.outcomes.first().is_some_and(|outcome_model| outcome_model.n_samples == 0) {
                true => format!("Define the model for this platform with `sigfold define --expr {name}`."),
                false => format!("It needs 80%. Refit the model for this platform with --genes {name}; with half, `sigfold adapt` suffices."),
            },
        ),
        ExclusionReason::Normalisation => (
            "too many of the genes by which the model normalises a sample are missing".to_owned(),
            format!("Give all genes of the sample, or refit the model for this platform with --genes {name}."),
        ),
        ExclusionReason::Batch => {
            let removal = model.batches.as_ref().expect("only a model with batches excludes a sample for this reason");
            let names = format_truncated_list(removal.batches.iter().map(|batch| &batch.name), 6);
            (
                format!("the score depends on the batch, and the samples are in none of the training batches ({names})"),
                format!("Give `{}` in --samples or, for a new batch of 20 or more, use `sigfold adapt`.", removal.column),
            )
        }
        ExclusionReason::PlatformShift => (
            match assessment.deviation.filter(|deviation| deviation.is_shifted()) {
                Some(deviation) => format!(
                    "read as {}, the genes are shifted together by {:+.2} log2 units from the training samples (limit {:.2}), as by another unit or platform",
                    assessment.scale.name(),
                    deviation.shift,
                    deviation.get_shift_limit()
                ),
                None => "genes that were stable in training lie far outside the training distribution, as on another platform".to_owned(),
            },
            format!("Give the unit of the training data ({}), with --scale if it is misread. For another platform, re-anchor the model with `sigfold adapt` on a cohort from it.", distribution.scale.name()),
        ),
        ExclusionReason::DistributionShift if predictions[0].rms_z_score.is_nan() => (
            "the values are centred (z-scores or log ratios), so genes cannot be compared within a sample".to_owned(),
            "Give values that are not centred.".to_owned(),
        ),
        ExclusionReason::DistributionShift => (
            format!(
                "the values lie far outside the training distribution (root-mean-square z {:.2}, limit {:.2}); the model expects {}",
                compute_median(|prediction| prediction.rms_z_score),
                distribution.drift_limit,
                distribution.scale.describe()
            ),
            "If the scale was misread, give --scale. For another platform, re-anchor the model with \
             `sigfold adapt` on a cohort from it."
                .to_owned(),
        ),
    };
    Error::new_at(name, problem, hint)
}

/// Names the genes that are missing in most samples, the most important first.
fn describe_missing_genes(model: &Model, file: &RawExpression) -> String {
    let (index, genes, importances) = (
        GeneIndex::new(&file.genes),
        model.scorer.genes(),
        model.scorer.compute_gene_importances(),
    );
    let is_missing = |gene: &usize| {
        let has_values = |&row: &usize| {
            2 * file.values.row(row).iter().filter(|value| !value.is_nan()).count()
                >= file.samples.len()
        };
        !index.find_rows(&genes[*gene]).iter().any(has_values)
    };
    let mut missing: Vec<usize> = (0..genes.len()).filter(is_missing).collect();
    missing.sort_by(|&a, &b| importances[b].total_cmp(&importances[a]));
    match missing.is_empty() {
        true => "many values are missing".to_owned(),
        false => format!(
            "missing: {}",
            format_truncated_list(missing.iter().map(|&gene| &genes[gene]), 5)
        ),
    }
}
