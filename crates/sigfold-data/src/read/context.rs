//! The state that readers share during one run.

use std::{
    collections::BTreeMap,
    path::PathBuf,
    sync::{Arc, atomic::AtomicBool},
};

use super::{Encoding, record::Record};
use crate::{Diagnostics, RawExpression};

/// The inputs that readers use besides the file system, and what they store for later joins and
/// for the run record.
#[derive(Clone, Debug, Default)]
pub struct InputSources {
    /// In-memory contents, which readers use instead of the file with the same path.
    pub in_memory_files: BTreeMap<PathBuf, Arc<[u8]>>,
    /// In-memory expression, which the expression reader consumes instead of reading that path.
    pub in_memory_expression: BTreeMap<PathBuf, Arc<RawExpression>>,
    /// The encoding of the text files; `None` for UTF-8.
    pub encoding: Option<Encoding>,
    /// Stops the readers once it is set.
    pub cancellation: Arc<AtomicBool>,
    /// The files that were read, in order.
    pub files: Vec<PathBuf>,
    /// The directory name of each sample that has its own directory; an alternative join key.
    pub sample_directories: BTreeMap<String, String>,
    /// The samples of each expression file in file order, for tables that have no ids.
    pub sample_orders: Vec<Vec<String>>,
    /// The name and the record of each file that `prepare` made.
    pub prepare_records: Vec<(String, Record)>,
}

/// The argument of every function that opens files or needs the [`InputSources`].
#[derive(Clone, Debug, Default)]
pub struct ReadContext {
    /// The inputs.
    pub sources: InputSources,
    /// What was dropped, renamed and assumed.
    pub diagnostics: Diagnostics,
}

impl ReadContext {
    /// Returns a context with the same in-memory files, encoding and cancellation flag, for a read
    /// whose records may be discarded.
    pub fn fork(&self) -> Self {
        let sources = InputSources {
            in_memory_files: self.sources.in_memory_files.clone(),
            encoding: self.sources.encoding,
            cancellation: self.sources.cancellation.clone(),
            ..InputSources::default()
        };
        Self { sources, diagnostics: Diagnostics::default() }
    }
}
