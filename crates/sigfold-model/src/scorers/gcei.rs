//! Fitted cut-offs, and the cluster votes of one sample.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sigfold_stats::voting;

use crate::{Detail, SampleScores, Scorer};

/// The rule of one informative gene.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Member {
    /// Q1 and Q3, for scaling as (x − Q1) / (Q3 − Q1); 0 and 1 without quartile normalisation.
    pub quartiles: [f64; 2],
    /// Whether scaled values at or above the cut-off are abnormal, instead of those below.
    pub is_up: bool,
    /// The cut-off.
    pub cutoff: f64,
}

/// A cluster of genes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Cluster {
    /// The name.
    pub name: String,
    /// The number of member genes in the training cohort; the denominator of the vote.
    pub n_members: usize,
    /// Informative genes, as indices into the model's genes.
    pub informative: Vec<usize>,
    /// A vote at or above this is abnormal. If absent, the cluster is undefined and not counted.
    pub threshold: Option<f64>,
}

/// Clusters that are counted together.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ClusterGroup {
    /// The name.
    pub name: String,
    /// The clusters, in signature order.
    pub clusters: Vec<Cluster>,
    /// A count above this means high risk.
    pub count_threshold: Option<usize>,
}

/// Gene clusters that vote. The score is the number of abnormal clusters in the first group.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ClusterVotes {
    /// The informative genes.
    pub genes: Vec<String>,
    /// Each gene's rule.
    pub members: Vec<Member>,
    /// The clusters, by group.
    pub groups: Vec<ClusterGroup>,
}

/// Scales `value` by the first and third quartiles.
pub fn scale_value(value: f64, [low, high]: [f64; 2]) -> f64 {
    (value - low) / (high - low)
}

/// Returns 1 if `vote` ≥ `threshold`, and otherwise 0; NaN if `vote` is NaN. Without a `threshold`
/// the result is always 0.
pub fn classify_vote(vote: f64, threshold: Option<f64>) -> f64 {
    match threshold {
        None => 0.0,
        Some(_) if vote.is_nan() => f64::NAN,
        Some(threshold) => f64::from(vote >= threshold),
    }
}

/// Formats the name of a detail column of a cluster or group.
pub fn format_column_name(name: &str, suffix: &str) -> String {
    format!("{name}_{suffix}")
}

impl ClusterVotes {
    fn compute_vote(&self, cluster: &Cluster, values: &[f64]) -> f64 {
        let (mut abnormal_count, mut measured_count) = (0.0, 0.0);
        for &gene in cluster.informative.iter().filter(|&&gene| !values[gene].is_nan()) {
            let Member { quartiles, is_up, cutoff } = self.members[gene];
            abnormal_count += f64::from((scale_value(values[gene], quartiles) >= cutoff) == is_up);
            measured_count += 1.0;
        }
        voting::compute_cluster_vote(
            abnormal_count,
            measured_count,
            cluster.informative.len(),
            cluster.n_members,
        )
    }

    fn iter_clusters(&self) -> impl Iterator<Item = &Cluster> {
        self.groups.iter().flat_map(|group| &group.clusters)
    }
}

impl Scorer for ClusterVotes {
    fn genes(&self) -> &[String] {
        &self.genes
    }

    /// Gives every cluster the same weight, divided equally among its informative members.
    fn compute_gene_importances(&self) -> Vec<f64> {
        let mut weights = vec![0.0; self.genes.len()];
        for members in self.iter_clusters().map(|cluster| &cluster.informative) {
            members.iter().for_each(|&gene| weights[gene] += 1.0 / members.len() as f64);
        }
        weights
    }

    fn score(&self, values: &[f64]) -> SampleScores {
        let to_integer = |value: f64| Detail::Integer((!value.is_nan()).then_some(value as i64));
        let (mut counts, mut details) = (Vec::new(), Vec::new());
        for group in &self.groups {
            let (mut count, mut bits, mut cluster_details) = (0.0, Vec::new(), Vec::new());
            for cluster in &group.clusters {
                let vote = self.compute_vote(cluster, values);
                let label = classify_vote(vote, cluster.threshold);
                let displayed_label = if cluster.threshold.is_some() { label } else { f64::NAN };
                count += label;
                bits.push(if displayed_label.is_nan() {
                    "."
                } else {
                    ["0", "1"][displayed_label as usize]
                });
                cluster_details.extend([to_integer(displayed_label), Detail::Number(vote)]);
            }
            let is_high = group
                .count_threshold
                .map(|threshold| classify_vote(count, Some(threshold as f64 + 0.5)));
            // Without separators, spreadsheets parse the bits as a number and drop leading zeros.
            details.extend([
                Detail::Label(Some(bits.join("|"))),
                to_integer(count),
                to_integer(is_high.unwrap_or(f64::NAN)),
            ]);
            details.extend(cluster_details);
            counts.push(count);
        }
        SampleScores { scores: vec![counts[0]], details }
    }

    fn list_detail_names(&self) -> Vec<String> {
        let mut names = Vec::new();
        for group in &self.groups {
            names.extend(
                ["signature", "count", "high"]
                    .map(|suffix| format_column_name(&group.name, suffix)),
            );
            names.extend(group.clusters.iter().flat_map(|cluster| {
                ["gcei", "vote"].map(|suffix| format_column_name(&cluster.name, suffix))
            }));
        }
        names
    }

    fn is_calibrated(&self) -> bool {
        false
    }

    fn threshold(&self) -> Option<f64> {
        self.groups[0].count_threshold.map(|threshold| threshold as f64)
    }

    fn is_consistent(&self, score_count: usize) -> bool {
        score_count == 1
            && !self.groups.is_empty()
            && self.members.len() == self.genes.len()
            && self
                .iter_clusters()
                .flat_map(|cluster| &cluster.informative)
                .all(|&gene| gene < self.genes.len())
    }
}
