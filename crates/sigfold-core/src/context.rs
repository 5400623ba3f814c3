//! The state that an analysis receives in addition to its settings.

use std::path::PathBuf;

use sigfold_data::ReadContext;

use crate::ProgressReporter;

/// The context of one run.
pub struct Context<'a> {
    /// The input sources, and the record of the items dropped and the assumptions made.
    pub read_context: ReadContext,
    /// Receives progress updates.
    pub progress: &'a dyn ProgressReporter,
    /// Where the result will be saved, if that is known.
    pub destination: Option<PathBuf>,
}

impl<'a> Context<'a> {
    /// Creates a context with empty diagnostics.
    pub fn new(progress: &'a dyn ProgressReporter) -> Self {
        Self { read_context: ReadContext::default(), progress, destination: None }
    }
}
