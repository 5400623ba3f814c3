//! The error type of saving a result.

use std::{
    io,
    path::{Path, PathBuf},
};

/// The reason why a result was not saved.
#[derive(Debug, thiserror::Error)]
pub enum SaveError {
    /// The destination is invalid. The message has the path and a hint.
    #[error(transparent)]
    Destination(sigfold_data::Error),
    /// Writing failed.
    #[error("{}: cannot write the result ({source}). Check the permissions and the free space.", path.display())]
    Write {
        /// The path being written.
        path: PathBuf,
        /// The I/O error.
        source: io::Error,
    },
}

impl SaveError {
    pub(super) fn from_destination(path: &Path, problem: &str, hint: &str) -> Self {
        Self::Destination(sigfold_data::Error::new_at(path.display(), problem, hint))
    }
}
