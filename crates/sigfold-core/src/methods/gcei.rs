//! The flags and report of the [gene cluster expression index](sigfold_learn::methods::gcei).

mod params;
mod report;

pub use params::{Gcei, GceiPreset};
