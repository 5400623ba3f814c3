//! User-provided gene and sample annotations, and the analysis of the modules with them.

use rayon::prelude::*;
use sigfold_data::{Diagnostics, Factor, genes::GeneSets};

use super::{ConsensusGraph, GeneLoci, GroupMeans, Networks};
use crate::{
    enrichment::{DEFAULT_SET_SIZES, Library, Overlap},
    screening::MAX_FDR,
};

const MIN_GENE_COUNT: usize = 3;

/// The annotations of the genes and samples of the networks.
#[derive(Default)]
pub struct NetworkAnnotation {
    /// The gene sets to test.
    pub sets: Option<GeneSets>,
    /// The loci of the genes, whose chromosome regions are tested.
    pub positions: Option<GeneLoci>,
    /// The sample groups in which the expression of the modules is averaged.
    pub groups: Option<Factor>,
}

/// A significant overlap of a module with a gene set or chromosome region.
pub struct ModuleOverlap {
    /// The name of the set or region.
    pub set_name: String,
    /// The hypergeometric test.
    pub overlap: Overlap,
}

/// The modules of a consensus, with their annotations.
pub struct ModuleAnalysis<'a> {
    /// The networks and their modules.
    pub graph: ConsensusGraph<'a>,
    /// For each module, its significant overlaps by ascending p-value; `None` without sets to test.
    pub overlaps: Option<Vec<Vec<ModuleOverlap>>>,
    /// The expression by sample group; `None` without groups or modules.
    pub group_means: Option<GroupMeans<'a>>,
    /// The loci of the genes, if provided.
    pub positions: Option<&'a GeneLoci>,
}

impl<'a> ModuleAnalysis<'a> {
    /// Finds the modules of `networks`, and annotates them.
    pub fn new(networks: Networks<'a>, annotation: &'a NetworkAnnotation) -> Self {
        let graph = ConsensusGraph::new(networks);
        let groups = annotation.groups.as_ref().filter(|_| !graph.modules.is_empty());
        Self {
            overlaps: annotation.test_overlaps(&graph),
            group_means: groups.map(|groups| GroupMeans::new(&graph, groups)),
            positions: annotation.positions.as_ref(),
            graph,
        }
    }
}

impl NetworkAnnotation {
    /// Tests each module for over-representation of gene sets and chromosome regions.
    fn test_overlaps(&self, graph: &ConsensusGraph) -> Option<Vec<Vec<ModuleOverlap>>> {
        let genes = graph.networks.cohorts.genes();
        let build_library = |sets: &GeneSets, sizes| {
            Library::new(sets, genes, sizes, &mut Diagnostics::default()).ok()
        };
        let libraries: Vec<Library> = [
            self.sets.as_ref().and_then(|sets| build_library(sets, DEFAULT_SET_SIZES)),
            self.positions.as_ref().and_then(|positions| {
                build_library(&positions.group_by_region(genes), MIN_GENE_COUNT..=usize::MAX)
            }),
        ]
        .into_iter()
        .flatten()
        .collect();
        let test_module = |genes: &[usize]| {
            let mut significant: Vec<ModuleOverlap> = Vec::new();
            for library in libraries.iter().filter(|_| genes.len() >= MIN_GENE_COUNT) {
                let rows = library.test_overlaps(genes).rows.into_iter();
                let rows = rows.filter(|row| row.fdr <= MAX_FDR && row.genes.len() > 1);
                significant.extend(rows.map(|overlap| ModuleOverlap {
                    set_name: library.names()[overlap.set].clone(),
                    overlap,
                }));
            }
            significant.sort_by(|a, b| a.overlap.p.total_cmp(&b.overlap.p));
            significant
        };
        (!libraries.is_empty())
            .then(|| graph.modules.par_iter().map(|module| test_module(&module.genes)).collect())
    }
}
