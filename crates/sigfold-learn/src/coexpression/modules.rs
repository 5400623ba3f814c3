//! The signed consensus graph and its modules (connected components).

use std::{
    cmp::Reverse,
    collections::{BinaryHeap, HashMap, HashSet},
};

use rayon::prelude::*;
use sigfold_stats::{
    network::{Edge, find_components},
    rank::compute_percentiles,
    simd::{Moments, dot},
};

use super::{EdgeOccurrence, Networks};

/// A connected component of the consensus.
pub struct Module {
    /// Gene indices in traversal order from the highest-degree hub, which names the module.
    pub genes: Vec<usize>,
    /// Indices of the module's edges in the consensus.
    pub edges: Vec<usize>,
}

/// The edges of a module that are in the network of one cohort.
#[derive(Clone, Copy, Debug)]
pub struct EdgeConservation {
    /// Their number.
    pub edge_count: usize,
    /// Their proportion of the module's edges.
    pub proportion: f64,
}

/// The networks, with the signs of their edges and the modules of their consensus.
pub struct ConsensusGraph<'a> {
    /// The networks.
    pub networks: Networks<'a>,
    /// For each cohort, the sign of each edge's Spearman correlation.
    pub signs: Vec<Vec<i32>>,
    /// For each edge of the consensus, the sum of its signs.
    pub sign_sums: Vec<i32>,
    /// For each gene, the indices of its consensus edges.
    pub incident_edges: Vec<Vec<usize>>,
    /// Sorted by descending gene count.
    pub modules: Vec<Module>,
    /// For each gene, the index of its module, if any.
    pub module_indices: Vec<Option<usize>>,
}

impl<'a> ConsensusGraph<'a> {
    /// Computes the signs of the edges, and finds the modules.
    pub fn new(networks: Networks<'a>) -> Self {
        let Networks { cohorts, consensus, hubs, .. } = &networks;
        let signs: Vec<Vec<i32>> =
            (0..cohorts.ranked.len()).map(|cohort| compute_edge_signs(&networks, cohort)).collect();
        let sum_signs = |occurrences: &[EdgeOccurrence]| {
            occurrences
                .iter()
                .map(|&EdgeOccurrence { cohort, edge_index }| signs[cohort][edge_index])
                .sum()
        };
        let sign_sums = consensus.iter().map(|entry| sum_signs(&entry.occurrences)).collect();
        let mut incident_edges = vec![Vec::new(); cohorts.genes().len()];
        let mut neighbours = incident_edges.clone();
        for (edge_index, (source, target)) in
            consensus.iter().map(|entry| entry.edge.endpoints()).enumerate()
        {
            for (gene, other) in [(source, target), (target, source)] {
                incident_edges[gene].push(edge_index);
                neighbours[gene].push(other);
            }
        }
        let mut roots = hubs.clone();
        roots.sort_by_key(|&hub| Reverse(incident_edges[hub].len()));
        let create_module = |genes| Module { genes, edges: Vec::new() };
        let mut modules: Vec<Module> =
            find_components(&neighbours, &roots).into_iter().map(create_module).collect();
        modules.sort_by_key(|module| Reverse(module.genes.len()));
        let mut module_indices = vec![None; incident_edges.len()];
        for (module_index, module) in modules.iter_mut().enumerate() {
            for &gene in &module.genes {
                module_indices[gene] = Some(module_index);
                module.edges.extend(
                    incident_edges[gene]
                        .iter()
                        .filter(|&&edge_index| consensus[edge_index].edge.source == gene),
                );
            }
        }
        Self { networks, signs, sign_sums, incident_edges, modules, module_indices }
    }

    /// The id of `gene`.
    pub fn gene_id(&self, gene: usize) -> &'a str {
        &self.networks.cohorts.genes()[gene]
    }

    /// The name of `module`: the id of its highest-degree hub.
    pub fn module_name(&self, module: &Module) -> &'a str {
        self.gene_id(module.genes[0])
    }

    /// Whether `gene` is a hub.
    pub fn is_hub(&self, gene: usize) -> bool {
        self.networks.hubs.binary_search(&gene).is_ok()
    }

    /// The consensus edge at `edge_index`.
    pub fn edge(&self, edge_index: usize) -> Edge {
        self.networks.consensus[edge_index].edge
    }

    /// Returns the majority sign of a consensus edge over the cohorts, or 0 for a tie.
    pub fn sign(&self, edge_index: usize) -> i32 {
        self.sign_sums[edge_index].signum()
    }

    /// Counts the cohorts in which a consensus edge has its majority sign.
    pub fn count_agreeing_cohorts(&self, edge_index: usize) -> usize {
        let cohort_count = self.networks.consensus[edge_index].occurrences.len();
        (cohort_count + self.sign_sums[edge_index].unsigned_abs() as usize) / 2
    }

    /// Computes the conservation of `module` in each cohort.
    pub fn compute_conservation(&self, module: &Module) -> Vec<EdgeConservation> {
        let counts = self.networks.count_edges_by_cohort(module.edges.iter().copied());
        let to_conservation = |edge_count: usize| EdgeConservation {
            edge_count,
            proportion: edge_count as f64 / module.edges.len() as f64,
        };
        counts.into_iter().map(to_conservation).collect()
    }

    /// Returns a sort key that orders edges by cohort count and then by mutual information.
    pub fn get_support_key(&self, edge_index: usize) -> (usize, u64) {
        (self.networks.consensus[edge_index].occurrences.len(), self.edge(edge_index).mi.to_bits())
    }

    /// Selects up to `max_count` genes of `module` by best-first search from its hub along the
    /// best-supported edges. Each is paired with the product of the signs on its path from the hub.
    pub fn select_core_genes(&self, module: &Module, max_count: usize) -> Vec<(usize, i32)> {
        let (mut selected, mut visited) = (Vec::new(), HashSet::new());
        let mut frontier = BinaryHeap::from([((0, 0), module.genes[0], 1)]);
        while let Some((_, gene, sign)) = frontier.pop().filter(|_| selected.len() < max_count) {
            if visited.insert(gene) {
                selected.push((gene, sign));
                frontier.extend(self.incident_edges[gene].iter().map(|&edge_index| {
                    let sign = if self.sign(edge_index) < 0 { -sign } else { sign };
                    (
                        self.get_support_key(edge_index),
                        self.edge(edge_index).get_other_endpoint(gene),
                        sign,
                    )
                }));
            }
        }
        selected
    }

    /// Returns the direction of `gene` if it is in `hub_directions`; otherwise that of its
    /// best-supported neighbour times the sign of their edge.
    pub fn infer_direction(
        &self,
        gene: usize,
        hub_directions: &HashMap<usize, i32>,
    ) -> Option<i32> {
        hub_directions.get(&gene).copied().or_else(|| {
            let &edge_index = self.incident_edges[gene]
                .iter()
                .max_by_key(|&&edge_index| self.get_support_key(edge_index))?;
            Some(
                self.sign(edge_index)
                    * hub_directions.get(&self.edge(edge_index).get_other_endpoint(gene))?,
            )
        })
    }
}

fn compute_edge_signs(networks: &Networks, cohort: usize) -> Vec<i32> {
    let (values, edges) =
        (networks.cohorts.combined.expression.values(), &networks.per_cohort[cohort].network.edges);
    let samples = &networks.cohorts.ranked[cohort].samples;
    let mut is_connected = vec![false; values.row_count()];
    edges
        .iter()
        .for_each(|edge| (is_connected[edge.source], is_connected[edge.target]) = (true, true));
    let compute_ranks = |gene: usize| {
        let gene_values =
            samples.iter().filter(|_| is_connected[gene]).map(|&sample| values[(gene, sample)]);
        let mut ranks = compute_percentiles(&gene_values.collect::<Vec<_>>()).0;
        Moments::from_values(&ranks).standardise(&mut ranks);
        ranks
    };
    let ranks: Vec<Vec<f64>> = (0..values.row_count()).into_par_iter().map(compute_ranks).collect();
    let compute_sign =
        |edge: &Edge| if dot(&ranks[edge.source], &ranks[edge.target]) < 0.0 { -1 } else { 1 };
    edges.par_iter().map(compute_sign).collect()
}
