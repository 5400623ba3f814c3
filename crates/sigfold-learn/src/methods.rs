//! The methods. Each implements [`Method`](crate::validation::Method).

pub mod comparators;
pub mod ensemble;
pub mod gcei;
pub mod lineage;
pub mod linear;
pub mod merge;
pub mod network;
pub mod nmf;
pub mod pairs;
pub mod panel;
pub mod selector;
