//! A progress bar on standard error, drawn only on a terminal.

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use sigfold_core::ProgressReporter;

pub struct TerminalProgress(ProgressBar);

impl TerminalProgress {
    pub fn new(is_quiet: bool) -> Self {
        let target =
            if is_quiet { ProgressDrawTarget::hidden() } else { ProgressDrawTarget::stderr() };
        let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}%, {eta} left");
        let bar = ProgressBar::with_draw_target(None, target).with_finish(ProgressFinish::AndClear);
        Self(bar.with_style(style.expect("the template is valid")))
    }
}

impl ProgressReporter for TerminalProgress {
    fn begin_stage(&self, stage: &str, total_steps: u64) {
        self.0.set_message(stage.to_owned());
        self.0.set_length(total_steps);
        self.0.reset();
    }

    fn advance(&self, steps: u64) {
        self.0.inc(steps);
    }
}
