//! The flags and the report of each method.

pub mod gcei;
pub mod lineage;
pub mod linear;
pub mod merge;
mod method;
pub mod network;
pub mod nmf;
pub mod pairs;

pub use method::{CohortMetadata, MethodReport, Params, PreparedMethod};
