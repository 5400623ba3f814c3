//! One network for each cohort, and the consensus of edges that recur across cohorts.

use rayon::prelude::*;
use sigfold_stats::{
    network::{
        Edge, Inference, InferredNetwork, InformationNull, RankedFeatures, compute_min_recurrences,
    },
    random,
};

use super::{NetworkCohorts, cohorts::RankedCohort};
use crate::{Error, Result};

/// The expected proportion of distinct samples in a bootstrap. Sampling with replacement would
/// inflate the mutual information.
const SUBSAMPLE_FRACTION: f64 = 0.632;

/// The network of one cohort.
pub struct CohortNetwork {
    /// The network, after the stability test if there is one.
    pub network: InferredNetwork,
    /// The number of edges before the stability test.
    pub direct_count: usize,
}

/// An edge in the network of one cohort.
#[derive(Clone, Copy, Debug)]
pub struct EdgeOccurrence {
    /// The index of the cohort.
    pub cohort: usize,
    /// The index of the edge in that cohort's network.
    pub edge_index: usize,
}

/// An edge of the consensus.
pub struct ConsensusEdge {
    /// The endpoints, with the mean mutual information over the cohorts that have the edge.
    pub edge: Edge,
    /// One for each cohort that has the edge.
    pub occurrences: Vec<EdgeOccurrence>,
}

/// The per-cohort networks and their consensus around a set of hubs.
pub struct Networks<'a> {
    /// The cohorts.
    pub cohorts: &'a NetworkCohorts,
    /// The gene indices of the hubs, ascending.
    pub hubs: Vec<usize>,
    /// One for each cohort.
    pub per_cohort: Vec<CohortNetwork>,
    /// The number of subsamples of the stability test; 0 without one.
    pub subsample_count: usize,
    /// The edges of the consensus, sorted by their endpoints.
    pub consensus: Vec<ConsensusEdge>,
}

impl NetworkCohorts {
    /// Infers the networks around `hubs` (ascending). If `subsample_count` > 0, an edge must also
    /// recur in subsamples. `check_cancelled` is called before each hub of each network.
    pub fn infer_networks(
        &self,
        hubs: Vec<usize>,
        subsample_count: usize,
        check_cancelled: &(dyn Fn() -> Result<()> + Sync),
    ) -> Result<Networks<'_>> {
        let infer_network = |inference: &Inference, null: &InformationNull| {
            inference.infer_network(
                &hubs,
                self.params.threshold.resolve(null),
                self.params.tolerance,
                check_cancelled,
            )
        };
        let infer_cohort_network = |cohort: &RankedCohort| {
            let mut network = infer_network(&cohort.inference, &self.nulls[&cohort.samples.len()])?;
            let direct_count = network.edges.len();
            if subsample_count > 0 {
                self.retain_stable_edges(cohort, &mut network, subsample_count, infer_network)?;
            }
            Ok(CohortNetwork { network, direct_count })
        };
        let per_cohort: Vec<CohortNetwork> = self
            .ranked
            .par_iter()
            .with_max_len(1)
            .map(infer_cohort_network)
            .collect::<Result<_>>()?;

        let get_edge =
            |EdgeOccurrence { cohort, edge_index }| per_cohort[cohort].network.edges[edge_index];
        let iter_occurrences = |cohort: usize| {
            (0..per_cohort[cohort].network.edges.len())
                .map(move |edge_index| EdgeOccurrence { cohort, edge_index })
        };
        let mut all_occurrences: Vec<EdgeOccurrence> =
            (0..per_cohort.len()).flat_map(iter_occurrences).collect();
        all_occurrences.sort_by_key(|&occurrence| get_edge(occurrence).endpoints());
        let merge_occurrences = |occurrences: &[EdgeOccurrence]| {
            let mi = occurrences.iter().map(|&occurrence| get_edge(occurrence).mi).sum::<f64>()
                / occurrences.len() as f64;
            ConsensusEdge {
                edge: Edge { mi, ..get_edge(occurrences[0]) },
                occurrences: occurrences.to_vec(),
            }
        };
        let by_edge =
            all_occurrences.chunk_by(|&a, &b| get_edge(a).endpoints() == get_edge(b).endpoints());
        let consensus = by_edge
            .filter(|occurrences| occurrences.len() >= self.min_cohorts)
            .map(merge_occurrences)
            .collect();
        Ok(Networks { cohorts: self, hubs, per_cohort, subsample_count, consensus })
    }

    fn retain_stable_edges(
        &self,
        cohort: &RankedCohort,
        network: &mut InferredNetwork,
        subsample_count: usize,
        infer_network: impl Fn(&Inference, &InformationNull) -> Result<InferredNetwork>,
    ) -> Result<()> {
        let n = cohort.samples.len();
        let size = (SUBSAMPLE_FRACTION * n as f64).ceil() as usize;
        if size < InformationNull::MIN_OBSERVATION_COUNT {
            let problem = format!("the {n} patients of `{}` are too few to subsample", cohort.name);
            return Err(Error::input("--subsamples", problem, "Leave out the flag or the cohort."));
        }
        let (null, mut counts, mut total_edge_count) =
            (InformationNull::new(size), vec![0; network.edges.len()], 0);
        for subsample_index in 0..subsample_count {
            let seed = random::derive_seed(cohort.seed, (1 << 40) + subsample_index as u64);
            let selected = random::draw_subset(n, size, &mut random::create_stream(seed, u64::MAX));
            let samples: Vec<usize> =
                selected.into_iter().map(|index| cohort.samples[index]).collect();
            let ranked = RankedFeatures::new(self.combined.expression.values(), &samples, seed);
            let subsample_edges = infer_network(&Inference::new(ranked, false), &null)?.edges;
            total_edge_count += subsample_edges.len();
            let find_edge = |edge: &Edge| {
                network.edges.binary_search_by_key(&edge.endpoints(), Edge::endpoints).ok()
            };
            subsample_edges
                .iter()
                .filter_map(find_edge)
                .for_each(|edge_index| counts[edge_index] += 1);
        }
        let (min_recurrences, mut counts) = (
            compute_min_recurrences(subsample_count, total_edge_count, network.pair_count),
            counts.into_iter(),
        );
        network.edges.retain(|_| counts.next() >= Some(min_recurrences));
        Ok(())
    }
}

impl Networks<'_> {
    /// Counts, for each cohort, how many of the consensus edges at `edge_indices` its network has.
    pub fn count_edges_by_cohort(
        &self,
        edge_indices: impl IntoIterator<Item = usize>,
    ) -> Vec<usize> {
        let mut counts = vec![0; self.per_cohort.len()];
        edge_indices
            .into_iter()
            .flat_map(|edge_index| &self.consensus[edge_index].occurrences)
            .for_each(|occurrence| counts[occurrence.cohort] += 1);
        counts
    }

    /// Counts the consensus edges of each gene.
    pub fn compute_degrees(&self) -> Vec<usize> {
        let mut degrees = vec![0; self.cohorts.genes().len()];
        for ConsensusEdge { edge, .. } in &self.consensus {
            degrees[edge.source] += 1;
            degrees[edge.target] += 1;
        }
        degrees
    }
}
