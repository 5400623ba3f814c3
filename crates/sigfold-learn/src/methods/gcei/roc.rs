//! The samples from which ROC curves are drawn.

use sigfold_stats::{cases::WeightedBinaryLabels, voting::RocThreshold};

/// The scores of the samples whose class is known at the horizon.
pub struct LabelledScores {
    /// Each sample's score.
    pub scores: Vec<f64>,
    /// Whether each sample is a case.
    pub is_case: Vec<bool>,
}

impl LabelledScores {
    /// Selects the samples with a positive weight in `labels` and a score that is not NaN.
    pub(super) fn new(labels: &WeightedBinaryLabels, scores: impl Iterator<Item = f64>) -> Self {
        let (scores, is_case) = scores
            .enumerate()
            .filter(|&(sample, score)| labels.weights[sample] > 0.0 && !score.is_nan())
            .map(|(sample, score)| (score, labels.is_case[sample]))
            .unzip();
        Self { scores, is_case }
    }
}

/// A gene or vote in the training samples, with the unweighted operating point of its cut-off.
pub struct ApparentRoc {
    /// The values, negated if low values indicate high risk.
    pub samples: LabelledScores,
    /// The proportion of controls that the cut-off flags.
    pub false_positive_rate: f64,
    /// The proportion of cases that the cut-off flags.
    pub true_positive_rate: f64,
}

impl ApparentRoc {
    pub(super) fn new(
        labels: &WeightedBinaryLabels,
        values: &[f64],
        cutoff: &RocThreshold,
    ) -> Self {
        let mut samples = LabelledScores::new(labels, values.iter().copied());
        let [false_positive_rate, true_positive_rate] = [false, true].map(|class| {
            let in_class =
                samples.scores.iter().zip(&samples.is_case).filter(|pair| *pair.1 == class);
            let flagged = in_class.clone().filter(|pair| cutoff.flagged_range().contains(pair.0));
            flagged.count() as f64 / in_class.count() as f64
        });
        if !cutoff.is_up {
            samples.scores.iter_mut().for_each(|score| *score = -*score);
        }
        Self { samples, false_positive_rate, true_positive_rate }
    }
}
