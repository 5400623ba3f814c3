//! Patients clustered by their similarities.

use sigfold_data::{Outcome, cohort::Design, outcome::OutcomeKind};
use sigfold_stats::{
    Matrix,
    cluster::{Distances, Linkage, Tree},
    summary,
    survival::run_log_rank_test,
};

use crate::training::RegressionProblem;

/// The number of clusters of samples.
pub const PATIENT_CLUSTER_COUNT: usize = 4;
/// The distance matrix of more samples would exceed 400 MB.
pub const MAX_CLUSTERED_SAMPLE_COUNT: usize = 10_000;

/// Complete-linkage clusters under Euclidean distance.
pub struct PatientClusters {
    /// The tree of the cell types.
    pub cell_type_tree: Tree,
    /// The tree of the samples.
    pub sample_tree: Tree,
    /// The cluster of each sample.
    pub assignments: Vec<usize>,
    /// The comparison of the clusters, if the outcome is survival.
    pub survival: Option<ClusterSurvival>,
}

/// The survival of the clusters.
pub struct ClusterSurvival {
    /// The outcome in one sample of each patient.
    pub outcome: Outcome,
    /// The patients of each cluster, as indices into `outcome`.
    pub members: Vec<Vec<usize>>,
    /// The log-rank p-value.
    pub p: f64,
}

impl PatientClusters {
    /// Clusters `scores` (cell types × samples); `None` if there are too many samples.
    pub(super) fn compute(scores: &Matrix, design: &Design) -> Option<Self> {
        if scores.column_count() > MAX_CLUSTERED_SAMPLE_COUNT {
            return None;
        }
        let mut imputed = scores.clone();
        (0..imputed.row_count()).for_each(|row| summary::impute_mean(imputed.row_mut(row)));
        let build_tree =
            |rows: &Matrix| Tree::new(&Distances::compute_euclidean(rows), Linkage::Complete);
        let (cell_type_tree, sample_tree) =
            (build_tree(&imputed), build_tree(&imputed.transpose()));
        let assignments = sample_tree.assign_groups(PATIENT_CLUSTER_COUNT);
        let survival = compare_survival(design, &assignments);
        Some(Self { cell_type_tree, sample_tree, assignments, survival })
    }
}

fn compare_survival(design: &Design, assignments: &[usize]) -> Option<ClusterSurvival> {
    let patients = design.select_one_per_patient(&design.list_labelled());
    let design = design.select(&patients);
    let [outcome] = &design.outcomes[..] else { return None };
    let OutcomeKind::Survival { .. } = outcome.kind() else { return None };
    let clusters = Vec::from_iter(patients.iter().map(|&sample| assignments[sample]));
    let test =
        run_log_rank_test(&RegressionProblem::new(&design, outcome).build_risk_sets(), &clusters)?;
    let find_members = |cluster: usize| {
        (0..clusters.len()).filter(|&sample| clusters[sample] == cluster).collect()
    };
    let members = (0..PATIENT_CLUSTER_COUNT).map(find_members).collect();
    Some(ClusterSurvival { outcome: outcome.clone(), members, p: test.p })
}
