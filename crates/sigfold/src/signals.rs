//! Defers the signals that end the process, so that they leave no temporary directory behind.
//!
//! No handler is installed: an ignored signal stays ignored, as `nohup` needs.

/// Runs `action` with SIGINT, SIGTERM and SIGHUP blocked on this thread. A signal that arrives
/// meanwhile is delivered afterwards, provided that all other threads block it too: threads that
/// `action` spawns inherit the mask permanently.
#[cfg(unix)]
pub fn defer_signals<T>(action: impl FnOnce() -> T) -> T {
    use nix::sys::signal::{SigSet, SigmaskHow, Signal};

    let signals = SigSet::from_iter([Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP]);
    let previous_mask = signals.thread_swap_mask(SigmaskHow::SIG_BLOCK);
    let result = action();
    // Both calls fail only for an invalid `how`.
    let _ = previous_mask.and_then(|mask| mask.thread_set_mask());
    result
}

#[cfg(not(unix))]
pub fn defer_signals<T>(action: impl FnOnce() -> T) -> T {
    action()
}
