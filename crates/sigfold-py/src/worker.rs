//! Runs long tasks on worker threads, while the interpreter polls for Ctrl-C and shows progress.

use std::{
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    thread,
    time::Duration,
};

use pyo3::{exceptions::PyRuntimeError, prelude::*};
use sigfold_core::{Context, ProgressReporter, Result};

use crate::convert::to_exception;

const POLLING_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Default)]
struct SharedProgress {
    stage: Mutex<(String, u64)>,
    completed_steps: AtomicU64,
    is_cancelled: Arc<AtomicBool>,
}

impl ProgressReporter for SharedProgress {
    fn begin_stage(&self, stage: &str, total_steps: u64) {
        *self.stage.lock().expect("no thread panics while holding the lock") =
            (stage.to_owned(), total_steps);
        self.completed_steps.store(0, Relaxed);
    }

    fn advance(&self, steps: u64) {
        self.completed_steps.fetch_add(steps, Relaxed);
    }

    fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Relaxed)
    }
}

/// Creates a pool for one call, since a global pool would not survive a fork.
pub fn create_pool(thread_count: usize) -> PyResult<rayon::ThreadPool> {
    rayon::ThreadPoolBuilder::new()
        .num_threads(thread_count)
        .build()
        .map_err(|error| PyRuntimeError::new_err(error.to_string()))
}

/// Runs `task` on a worker thread, and calls `progress` with the stage and its completed fraction.
pub fn run_task<T: Send>(
    py: Python,
    thread_count: usize,
    progress: Option<Bound<PyAny>>,
    task: impl FnOnce(Context) -> Result<T> + Send,
) -> PyResult<T> {
    let (shared_progress, pool, caller, is_finished) = (
        SharedProgress::default(),
        create_pool(thread_count)?,
        thread::current(),
        AtomicBool::new(false),
    );
    let update_progress = || {
        py.check_signals()?;
        let (stage, total_steps) =
            shared_progress.stage.lock().expect("no thread panics while holding the lock").clone();
        let fraction =
            shared_progress.completed_steps.load(Relaxed) as f64 / total_steps.max(1) as f64;
        progress
            .iter()
            .filter(|_| total_steps > 0)
            .try_for_each(|progress| progress.call1((&stage, fraction)).map(drop))
    };
    thread::scope(|scope| {
        let worker = scope.spawn(|| {
            let result = pool.install(|| {
                let mut context = Context::new(&shared_progress);
                context.read_context.sources.cancellation = shared_progress.is_cancelled.clone();
                task(context)
            });
            is_finished.store(true, Relaxed);
            caller.unpark();
            result
        });
        let mut update_result = Ok(());
        while update_result.is_ok() && !is_finished.load(Relaxed) && !worker.is_finished() {
            py.detach(|| thread::park_timeout(POLLING_INTERVAL));
            update_result = update_progress();
        }
        shared_progress.is_cancelled.store(update_result.is_err(), Relaxed);
        let result =
            py.detach(|| worker.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        update_result.and(result.map_err(to_exception))
    })
}
