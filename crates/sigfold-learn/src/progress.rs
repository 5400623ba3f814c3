//! Progress updates and cancellation.

use crate::{Error, Result};

/// Receives progress updates and can cancel the run. It is called from several threads.
pub trait ProgressReporter: Sync {
    /// Ends the current stage, and begins one of `total` steps.
    fn begin_stage(&self, _stage: &str, _total: u64) {}

    /// Records that `steps` more steps of the current stage are complete.
    fn advance(&self, _steps: u64) {}

    /// Returns whether the run should stop as soon as possible.
    fn is_cancelled(&self) -> bool {
        false
    }
}

impl dyn ProgressReporter + '_ {
    /// Records `steps` as complete, and fails with [`Error::Cancelled`] if the run was cancelled.
    pub fn complete_steps(&self, steps: u64) -> Result<()> {
        self.advance(steps);
        if self.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }
}

/// A progress reporter that shows nothing and never cancels.
pub struct NoProgress;

impl ProgressReporter for NoProgress {}
