//! Member rules, vote thresholds and count thresholds, on the samples of one fold.

use sigfold_data::{Diagnostic, Dropped, EntityKind, Outcome};
use sigfold_model::scorers::gcei::{
    Cluster, ClusterGroup, ClusterVotes, Member, classify_vote, scale_value,
};
use sigfold_stats::{
    Matrix,
    cases::WeightedBinaryLabels,
    summary,
    voting::{ClusterVote, FittedThresholds, Outcomes, RocThreshold, SortedFeatures},
};

use super::{MemberRules, baselines::SignedMeans};
use crate::{
    Result,
    training::{FitMode, TrainingSet},
    validation::{Fitted, Method},
};

/// A cluster as defined by the user. Genes are indices into [`GceiMethod::genes`].
pub struct ClusterDefinition {
    /// The name.
    pub name: String,
    /// The index into [`GceiMethod::groups`].
    pub group: usize,
    /// The genes, ascending.
    pub members: Vec<usize>,
    /// The gene that the cluster is named after.
    pub seed: Option<usize>,
}

/// The index of one binary outcome, or of one survival outcome with a horizon.
pub struct GceiMethod {
    /// The members of all clusters, as row indices of the cohort.
    pub genes: Vec<usize>,
    /// The names of the groups of clusters. The score is the count of the first.
    pub groups: Vec<String>,
    /// The clusters; at least one is in the first group.
    pub clusters: Vec<ClusterDefinition>,
    /// The count threshold of the first group; `None` if it is fitted.
    pub count_threshold: Option<usize>,
    /// The minimum risk difference across its cut-off for a gene to vote.
    pub min_risk_difference: f64,
    /// Whether each gene is scaled by its training quartiles.
    pub scales_genes: bool,
    /// The number of permutations, and of random clusters of each size, in [`GceiResults`](super::GceiResults).
    pub permutation_count: usize,
}

/// The values of selected genes in the training samples with an observed outcome.
pub struct GceiData {
    pub features: SortedFeatures,
    /// Each gene's quartiles; `None` if they are equal, which drops the gene.
    pub quartiles: Vec<Option<[f64; 2]>>,
    pub samples: Vec<usize>,
    /// All weights are 0 if follow-up ends before the horizon.
    pub labels: WeightedBinaryLabels,
}

/// Scales genes × samples by each gene's quartiles. A gene without quartiles becomes NaN.
pub fn scale_genes(values: &mut Matrix, quartiles: &[Option<[f64; 2]>]) {
    for (gene, quartiles) in quartiles.iter().enumerate() {
        for value in values.row_mut(gene) {
            *value = quartiles.map_or(f64::NAN, |quartiles| scale_value(*value, quartiles));
        }
    }
}

/// Returns the classes and censoring weights of `samples`. All weights are 0 if follow-up ends
/// before the horizon.
pub fn select_labels(outcome: &Outcome, samples: &[usize]) -> WeightedBinaryLabels {
    outcome.select(samples).label_cases(outcome.definition().horizon()).unwrap_or_else(|| {
        WeightedBinaryLabels {
            is_case: vec![false; samples.len()],
            weights: vec![0.0; samples.len()],
        }
    })
}

impl GceiData {
    pub fn new(method: &GceiMethod, training: &TrainingSet, genes: &[usize]) -> Self {
        let mut values = training.read_matrix(genes, &training.list_sample_indices());
        let compute_quartiles = |gene: &[f64]| match method.scales_genes {
            true => summary::compute_quartiles(gene).filter(|[low, high]| low < high),
            false => Some([0.0, 1.0]),
        };
        let quartiles: Vec<_> = values.rows().map(compute_quartiles).collect();
        scale_genes(&mut values, &quartiles);
        let outcome = &training.design().outcomes[0];
        let samples = outcome.list_observed();
        values.keep_columns(&samples);
        let labels = select_labels(outcome, &samples);
        Self {
            features: SortedFeatures::new(values, method.min_risk_difference),
            quartiles,
            samples,
            labels,
        }
    }

    /// Fits each gene's threshold against the observed outcome.
    pub fn fit_thresholds(&self) -> FittedThresholds<'_> {
        self.features.fit_thresholds(Outcomes::new(std::slice::from_ref(&self.labels)))
    }

    /// Returns the cut-off of `gene` if its risk difference suffices for the gene to vote.
    pub fn find_informative_cutoff(
        &self,
        thresholds: &FittedThresholds,
        gene: usize,
    ) -> Option<RocThreshold> {
        thresholds.threshold(gene).filter(|cutoff| self.features.is_informative(cutoff))
    }

    /// Returns the members of `cluster` that were not dropped.
    pub fn select_members(&self, cluster: &ClusterDefinition) -> Vec<usize> {
        cluster.members.iter().copied().filter(|&gene| self.quartiles[gene].is_some()).collect()
    }
}

impl GceiMethod {
    /// Computes each cluster's vote for each outcome in `thresholds`.
    pub(super) fn compute_votes(
        &self,
        data: &GceiData,
        thresholds: &FittedThresholds,
    ) -> Vec<Vec<ClusterVote>> {
        self.clusters
            .iter()
            .map(|cluster| thresholds.compute_votes(&data.select_members(cluster)))
            .collect()
    }

    /// Iterates over the indices of the clusters in `group`.
    pub fn iter_group_clusters(&self, group: usize) -> impl Iterator<Item = usize> {
        (0..self.clusters.len()).filter(move |&index| self.clusters[index].group == group)
    }

    /// Counts each sample's abnormal clusters in `group`, for the outcome with index `outcome`.
    pub(super) fn count_abnormal(
        &self,
        group: usize,
        cluster_votes: &[Vec<ClusterVote>],
        outcome: usize,
    ) -> Vec<f64> {
        let mut counts = vec![0.0; cluster_votes[0][outcome].votes.len()];
        for ClusterVote { votes, threshold: cutoff, .. } in
            self.iter_group_clusters(group).map(|index| &cluster_votes[index][outcome])
        {
            counts.iter_mut().zip(votes).for_each(|(count, &vote)| {
                *count += classify_vote(vote, cutoff.map(|cutoff| cutoff.threshold))
            });
        }
        counts
    }

    fn build_model(
        &self,
        ids: &[String],
        data: &GceiData,
        thresholds: &FittedThresholds,
    ) -> ClusterVotes {
        let build_rule = |gene: usize| {
            let cutoff = data.find_informative_cutoff(thresholds, gene)?;
            Some((
                gene,
                Member {
                    quartiles: data.quartiles[gene]?,
                    is_up: cutoff.is_up,
                    cutoff: cutoff.threshold,
                },
            ))
        };
        let (informative, members): (Vec<usize>, _) =
            (0..self.genes.len()).filter_map(build_rule).unzip();
        let cluster_votes = self.compute_votes(data, thresholds);
        let build_cluster = |cluster_index: usize| {
            let retained_members = data.select_members(&self.clusters[cluster_index]);
            Cluster {
                name: self.clusters[cluster_index].name.clone(),
                n_members: retained_members.len(),
                informative: retained_members
                    .iter()
                    .filter_map(|gene| informative.binary_search(gene).ok())
                    .collect(),
                threshold: cluster_votes[cluster_index][0].threshold.map(|cutoff| cutoff.threshold),
            }
        };
        let build_group = |(group, name): (usize, &String)| {
            let cutoff =
                thresholds.fit_upper_threshold(&self.count_abnormal(group, &cluster_votes, 0), 0);
            let fitted_threshold = cutoff.map(|cutoff| cutoff.threshold.ceil() as usize - 1);
            ClusterGroup {
                name: name.clone(),
                clusters: self.iter_group_clusters(group).map(build_cluster).collect(),
                count_threshold: self.count_threshold.filter(|_| group == 0).or(fitted_threshold),
            }
        };
        ClusterVotes {
            genes: informative.iter().map(|&gene| ids[self.genes[gene]].clone()).collect(),
            members,
            groups: self.groups.iter().enumerate().map(build_group).collect(),
        }
    }
}

impl Method for GceiMethod {
    type Details = MemberRules;

    fn name(&self) -> &str {
        "gcei"
    }

    fn fit(&self, training: &TrainingSet) -> Result<Fitted<MemberRules>> {
        let data = GceiData::new(self, training, &self.genes);
        let thresholds = data.fit_thresholds();
        let model = self.build_model(training.genes(), &data, &thresholds);
        let undefined = model
            .groups
            .iter()
            .flat_map(|group| &group.clusters)
            .filter(|cluster| cluster.threshold.is_none());
        let create_warning = |cluster: &Cluster| {
            Diagnostic::new_warning(format!(
                "Cluster {} is undefined, since it has no informative gene; it never counts as abnormal.",
                cluster.name
            ))
        };
        let mut fitted =
            Fitted { notes: undefined.map(create_warning).collect(), ..Fitted::new(model.clone()) };
        if training.mode() != FitMode::ModelOnly {
            fitted.baselines = SignedMeans::build_baselines(self, training, &thresholds);
        }
        if training.mode() == FitMode::Final {
            fitted.details = Some(MemberRules::new(self, training, &data, &thresholds));
            let dropped =
                self.genes.iter().zip(&data.quartiles).filter(|(_, quartiles)| quartiles.is_none());
            fitted.dropped.extend(dropped.map(|(&gene, _)| Dropped {
                kind: EntityKind::Gene,
                id: training.genes()[gene].clone(),
                reason: "its first and third quartile are equal".to_owned(),
            }));
        }
        Ok(fitted)
    }
}
