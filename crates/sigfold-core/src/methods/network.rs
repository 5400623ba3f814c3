//! The flags and the report of [`sigfold_learn::methods::network`].

mod controls;
mod method_report;
mod params;
mod report;

pub use params::NetworkSignature;
