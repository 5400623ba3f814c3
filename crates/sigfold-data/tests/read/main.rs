//! Tests of every format and edge case, each with a minimal file.

mod binary;
mod cohorts;
mod corruption;
mod formats;
mod ids;
mod joins;
mod subset;
mod support;
mod tables;
mod text;
