//! A signature pruned by co-expression across tumour types (Bolis et al. 2017).
//!
//! Genes that correlate with the outcome across random halves of the training samples become the
//! hubs of one network for each unlabelled tumour cohort. The model is a ridge regression on the
//! hubs that retain an edge in the consensus; the unpruned model, named `wide`, uses all hubs.

mod analysis;
mod controls;
mod fit;
mod selection;
mod tuning;

pub use analysis::{OutcomeProfile, SignatureAnalysis};
pub use controls::{ControlResults, PanelKind, PanelPerformance, RandomModelKind, RandomModelTest};
pub use fit::{GeneSelection, NetworkMethod, SignatureParams, UNPRUNED_NAME};
pub use selection::{SPLIT_COUNT, SelectedGene};
