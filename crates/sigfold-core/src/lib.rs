//! The analyses of sigfold: each reads its inputs, calls `sigfold-learn` and renders the result.
//!
//! Each command is an [`Analysis`](analyses::Analysis) that takes settings and returns an
//! [`Output`]. This crate never prints: notes are returned with the result, and progress is sent to
//! a [`ProgressReporter`].
//!
//! ```
//! use sigfold_core::{Context, NoProgress, analyses};
//!
//! let demo = analyses::find("demo").unwrap();
//! let output = demo.run(serde_json::json!({}), Context::new(&NoProgress))?;
//! assert!(output.model.is_some() && output.report.find_table("performance").is_some());
//! # Ok::<(), sigfold_core::Error>(())
//! ```

pub mod analyses;
mod context;
pub mod flags;
mod gene_sets;
pub mod methods;
pub mod network_inputs;
pub mod output;
mod presets;
mod render;
pub mod screen_inputs;

pub use context::Context;
pub use output::Output;
pub use sigfold_learn::{Error, NoProgress, ProgressReporter, Result};
pub use sigfold_model::{Model, VERSION};
