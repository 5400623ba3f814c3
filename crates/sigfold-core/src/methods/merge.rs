//! The flags, input files and report of [MERGE](sigfold_learn::methods::merge).

mod inputs;
mod params;
mod report;

pub use params::Merge;
