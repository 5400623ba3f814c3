//! Subtypes: clusters of the samples' standardised signatures.

use sigfold_model::scorers::nmf::Subtype;
use sigfold_stats::{
    Matrix,
    cluster::{Distances, Linkage, Tree},
    correlation::compute_pearson,
    rank::sort_indices,
    simd::{Moments, add_scaled},
};

use super::names::disambiguate_names;

/// The clusters of the training samples.
pub struct SubtypeClusters {
    /// The average-linkage tree under 1 − r.
    pub tree: Tree,
    /// Each sample's index into `subtypes`.
    pub assignments: Vec<usize>,
    /// The name and centroid of each cluster.
    pub subtypes: Vec<Subtype>,
}

/// Clusters `profiles` (samples × standardised signatures) into one group per signature.
pub fn cluster_samples(profiles: &Matrix, names: &[String]) -> SubtypeClusters {
    let correlate_samples =
        |a: usize, b: usize| compute_pearson(profiles.row(a), profiles.row(b)).unwrap_or(0.0);
    let tree = Tree::new(
        &Distances::from_fn(profiles.row_count(), |a, b| 1.0 - correlate_samples(a, b)),
        Linkage::Average,
    );
    let assignments = tree.assign_groups(names.len());
    let mut centroids = vec![vec![0.0; names.len()]; names.len()];
    for (profile, &group) in profiles.rows().zip(&assignments).filter(|entry| !entry.0[0].is_nan())
    {
        add_scaled(&mut centroids[group], 1.0, profile);
    }
    centroids.iter_mut().for_each(|centroid| Moments::from_values(centroid).standardise(centroid));
    let find_highest_signature =
        |centroid: &Vec<f64>| names[sort_indices(centroid)[names.len() - 1]].clone();
    let names =
        disambiguate_names(&centroids.iter().map(find_highest_signature).collect::<Vec<_>>());
    let subtypes =
        names.into_iter().zip(centroids).map(|(name, centroid)| Subtype { name, centroid });
    SubtypeClusters { tree, assignments, subtypes: subtypes.collect() }
}
