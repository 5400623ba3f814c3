//! Thresholds of single features, and the vote of a cluster of features (Rao 2024).
//!
//! Each feature's threshold is the point of its ROC curve nearest the top-left corner. A feature is
//! informative if the risk on its flagged side exceeds that on the other by a minimum difference. A
//! cluster's vote is the proportion of its members that are informative and flag the observation,
//! and gets a threshold in the same way.
//!
//! Features are sorted once. Each refit then costs O(n) per feature, for eight outcomes at a time.

mod rule;
mod threshold;

use rayon::prelude::*;
pub use rule::{FeatureValues, VoteRule};
use threshold::SortedValues;
pub use threshold::{LANES, Outcomes, RocThreshold};

use crate::Matrix;

/// Computes a cluster's vote when `abnormal` of its `measured` informative members flag a sample.
/// Unmeasured members are assumed to vote as the others do. Returns NaN if none is measured.
///
/// ```
/// assert_eq!(sigfold_stats::voting::compute_cluster_vote(1.0, 2.0, 3, 6), 0.25);
/// ```
pub fn compute_cluster_vote(
    abnormal: f64,
    measured: f64,
    informative_count: usize,
    member_count: usize,
) -> f64 {
    match informative_count {
        0 => 0.0,
        _ => abnormal * informative_count as f64 / (measured * member_count as f64),
    }
}

/// Sorted features, whose thresholds can be fitted against any outcome.
pub struct SortedFeatures {
    features: FeatureValues,
    sorted: Vec<SortedValues>,
    min_risk_difference: f64,
}

/// The thresholds of the features against some outcomes.
pub struct FittedThresholds<'a> {
    features: &'a SortedFeatures,
    outcomes: Outcomes,
    thresholds: Vec<[Option<RocThreshold>; LANES]>,
}

/// The votes of one cluster against one outcome.
#[derive(Clone, Debug)]
pub struct ClusterVote {
    /// The rule that gives the votes.
    pub rule: VoteRule,
    /// Each observation's vote.
    pub votes: Vec<f64>,
    /// The threshold of the votes; `None` if they are all equal.
    pub threshold: Option<RocThreshold>,
}

impl SortedFeatures {
    /// Sorts each row of `values`, which are features × observations with NaN for missing values.
    pub fn new(values: Matrix, min_risk_difference: f64) -> Self {
        let sorted = (0..values.row_count())
            .into_par_iter()
            .map(|row_index| SortedValues::new(values.row(row_index)))
            .collect();
        Self { features: FeatureValues::new(values), sorted, min_risk_difference }
    }

    /// The feature values.
    pub fn values(&self) -> &Matrix {
        &self.features.values
    }

    /// Returns whether the risk difference at `threshold` is at least `min_risk_difference`.
    pub fn is_informative(&self, threshold: &RocThreshold) -> bool {
        threshold.compute_risk_difference() >= self.min_risk_difference - 1e-12
    }

    /// Fits the threshold of every feature against `outcomes`.
    pub fn fit_thresholds(&self, outcomes: Outcomes) -> FittedThresholds<'_> {
        let thresholds =
            self.sorted.iter().map(|sorted| outcomes.fit_thresholds(sorted, false)).collect();
        FittedThresholds { features: self, outcomes, thresholds }
    }
}

impl FittedThresholds<'_> {
    /// A feature's threshold against the first outcome; `None` if the feature is constant.
    pub fn threshold(&self, feature: usize) -> Option<RocThreshold> {
        self.thresholds[feature][0]
    }

    /// Fits the threshold of `scores` against `outcome`, with high scores flagged.
    pub fn fit_upper_threshold(&self, scores: &[f64], outcome: usize) -> Option<RocThreshold> {
        self.outcomes.fit_thresholds(&SortedValues::new(scores), true)[outcome]
    }

    /// Computes the votes of the cluster `members` against each outcome.
    pub fn compute_votes(&self, members: &[usize]) -> Vec<ClusterVote> {
        (0..self.outcomes.outcome_count())
            .map(|outcome| self.compute_outcome_votes(members, outcome))
            .collect()
    }

    /// Builds the rule of the cluster `members` against `outcome`.
    pub fn build_rule(&self, members: &[usize], outcome: usize) -> VoteRule {
        let find_flagged = |&member: &usize| {
            let threshold = self.thresholds[member][outcome].as_ref()?;
            self.features.is_informative(threshold).then(|| (member, threshold.flagged_range()))
        };
        let informative = members.iter().filter_map(find_flagged).collect();
        VoteRule { informative, member_count: members.len() }
    }

    fn compute_outcome_votes(&self, members: &[usize], outcome: usize) -> ClusterVote {
        let rule = self.build_rule(members, outcome);
        let counts @ [flagged, missing] = &rule.count_members(&self.features.features);
        let votes = rule.convert_to_votes(counts);
        let sorted = match missing.iter().all(|&count| count == 0) {
            true => SortedValues::from_counts(flagged, rule.informative.len(), &votes),
            false => SortedValues::new(&votes),
        };
        ClusterVote { threshold: self.outcomes.fit_thresholds(&sorted, true)[outcome], rule, votes }
    }
}
