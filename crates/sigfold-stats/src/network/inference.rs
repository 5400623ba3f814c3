//! Inference of one network from ranked features and a set of hubs.

use std::sync::OnceLock;

use rayon::prelude::*;
use statrs::distribution::{Binomial, DiscreteCDF};

use super::{Edge, InformationNull, RankedFeatures, prune_indirect_edges};

/// The criterion for a pair to become an edge.
#[derive(Clone, Copy)]
pub enum Threshold<'a> {
    /// The minimum mutual information.
    Information(f64),
    /// The maximum false discovery rate over all pairs, after Benjamini and Hochberg.
    Fdr(f64, &'a InformationNull),
}

/// A network, with the number of pairs at each step.
#[derive(Clone, Debug, PartialEq)]
pub struct InferredNetwork {
    /// The number of pairs that were scored.
    pub pair_count: usize,
    /// The minimum mutual information that passed the threshold, or would have.
    pub threshold: f64,
    /// The number of pairs that passed the threshold.
    pub passed_count: usize,
    /// The edges retained by the data-processing inequality, sorted by their endpoints.
    pub edges: Vec<Edge>,
}

/// Infers networks from the same observations. Every call must use the same threshold.
pub struct Inference {
    ranked: RankedFeatures,
    /// Each hub's candidate edges, which do not depend on what the other hubs are.
    cache: Option<Vec<OnceLock<Vec<Edge>>>>,
}

impl Inference {
    /// With `use_cache`, no hub is scored twice across any number of networks. Without it, no pair
    /// of hubs is scored twice within one network.
    pub fn new(ranked: RankedFeatures, use_cache: bool) -> Self {
        let cache = use_cache.then(|| vec![OnceLock::new(); ranked.is_usable().len()]);
        Self { ranked, cache }
    }

    /// The ranked features.
    pub fn ranked(&self) -> &RankedFeatures {
        &self.ranked
    }

    /// Infers the network of the ascending `hubs`. `check_cancelled` is called before each hub, and
    /// an error from it aborts the inference.
    pub fn infer_network<E: Send>(
        &self,
        hubs: &[usize],
        threshold: Threshold,
        tolerance: f64,
        check_cancelled: impl Fn() -> Result<(), E> + Sync,
    ) -> Result<InferredNetwork, E> {
        let is_usable = self.ranked.is_usable();
        let usable: Vec<usize> =
            (0..is_usable.len()).filter(|&feature| is_usable[feature]).collect();
        let mut is_hub = vec![false; is_usable.len()];
        hubs.iter().for_each(|&hub| is_hub[hub] = is_usable[hub]);
        let mut min_mi = match threshold {
            Threshold::Information(min) => min,
            Threshold::Fdr(rate, null) => null.find_threshold(rate),
        };
        let find_hub_edges = |&hub: &usize| {
            check_cancelled()?;
            let (others, is_assigned_to_hub) =
                (usable.iter().copied(), |feature: usize| feature > hub || !is_hub[feature]);
            Ok(match &self.cache {
                _ if !is_hub[hub] => Vec::new(),
                None => self.ranked.find_edges(
                    hub,
                    others.filter(|&feature| is_assigned_to_hub(feature)),
                    min_mi,
                ),
                Some(cache) => {
                    let cached =
                        cache[hub].get_or_init(|| self.ranked.find_edges(hub, others, min_mi));
                    cached.iter().filter(|edge| is_assigned_to_hub(edge.target)).copied().collect()
                }
            })
        };
        let rows: Vec<Vec<Edge>> =
            hubs.par_iter().with_max_len(8).map(find_hub_edges).collect::<Result<_, E>>()?;
        let mut edges = Vec::with_capacity(rows.iter().map(Vec::len).sum());
        rows.into_iter().for_each(|row| edges.extend(row));

        let hub_count = is_hub.iter().filter(|&&is_hub| is_hub).count();
        let pair_count = hub_count * usable.len() - hub_count * (hub_count + 1) / 2;
        if let Threshold::Fdr(rate, null) = threshold {
            let mut values: Vec<f64> = edges.iter().map(|edge| edge.mi).collect();
            values.par_sort_unstable_by(|a, b| b.total_cmp(a));
            let compute_alpha = |rank: usize| rate * (rank + 1) as f64 / pair_count.max(1) as f64;
            let last_rank = (0..values.len())
                .rfind(|&rank| null.compute_p_value(values[rank]) <= compute_alpha(rank));
            min_mi = last_rank
                .map_or_else(|| null.find_threshold(compute_alpha(0)), |rank| values[rank]);
            edges.retain(|edge| edge.mi >= min_mi);
        }
        let (passed_count, edges) =
            (edges.len(), prune_indirect_edges(&edges, is_usable.len(), tolerance));
        Ok(InferredNetwork { pair_count, threshold: min_mi, passed_count, edges })
    }
}

/// Computes the minimum number of subsamples in which an edge must recur to exceed chance, given
/// `total_edge_count` edges in all: a binomial test at 0.05, corrected for `pair_count`.
///
/// ```
/// // One pair in ten is an edge each time: P(X ≥ 7) = 9e-6 and P(X ≥ 6) = 1.5e-4, against 5e-5.
/// assert_eq!(sigfold_stats::network::compute_min_recurrences(10, 1000, 1000), 7);
/// ```
pub fn compute_min_recurrences(
    subsample_count: usize,
    total_edge_count: usize,
    pair_count: usize,
) -> usize {
    let probability =
        (total_edge_count as f64 / (subsample_count * pair_count).max(1) as f64).min(1.0);
    let binomial =
        Binomial::new(probability, subsample_count as u64).expect("probability is between 0 and 1");
    let is_significant = |&count: &usize| binomial.sf(count as u64 - 1) * pair_count as f64 <= 0.05;
    // With few pairs no count may be significant; an edge found in every subsample still passes.
    (1..subsample_count).find(is_significant).unwrap_or(subsample_count)
}
