//! Co-expression networks of several cohorts, their consensus and its modules.
//!
//! [`NetworkCohorts`] ranks the cohorts once, and then infers [`Networks`] around any hubs: once
//! for `network`, and in every fold for `fit network`. A [`ModuleAnalysis`] describes the modules
//! of their consensus.

mod annotation;
mod cohorts;
mod consensus;
mod group_means;
mod loci;
mod modules;
mod params;

pub use annotation::{ModuleAnalysis, ModuleOverlap, NetworkAnnotation};
pub use cohorts::{NetworkCohorts, NetworkSource, RankedCohort};
pub use consensus::{CohortNetwork, ConsensusEdge, EdgeOccurrence, Networks};
pub use group_means::GroupMeans;
pub use loci::{GeneLoci, Locus};
pub use modules::{ConsensusGraph, EdgeConservation, Module};
pub use params::{EdgeThreshold, NetworkParams};
