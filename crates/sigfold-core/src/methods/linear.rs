//! The flags and reports of `ridge`, `lasso`, `elastic-net`, `ensemble`, `genes` and `top-genes`.

mod method_report;
mod params;
mod report;

pub use params::{ElasticNet, Ensemble, Genes, Lasso, Ridge, TopGenes};
pub use report::build_weight_blocks;
