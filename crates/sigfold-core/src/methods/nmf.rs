//! The flags and the report of `fit nmf`.

mod params;
mod report;

pub use params::{Nmf, NmfPreset};
