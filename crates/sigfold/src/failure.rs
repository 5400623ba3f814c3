//! The message and the exit status of a failed run.

use std::io::{self, Write};

use sigfold_core::{Error, output::SaveError};

/// An error from the analysis, or from saving its result.
pub enum Failure {
    Analysis(Error),
    Save(SaveError),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Analysis(error)
    }
}

impl From<SaveError> for Failure {
    fn from(error: SaveError) -> Self {
        Self::Save(error)
    }
}

impl Failure {
    /// Prints the message to standard error, and returns the exit status.
    pub fn report(self) -> u8 {
        let (message, is_invalid_input) = match self {
            // The reader closed the pipe, which is not an error.
            Self::Save(SaveError::Write { source, .. })
                if source.kind() == io::ErrorKind::BrokenPipe =>
            {
                return 0;
            }
            Self::Save(error) => (error.to_string(), matches!(error, SaveError::Destination(_))),
            Self::Analysis(error) => (error.to_string(), matches!(error, Error::Input(_))),
        };
        let _ = writeln!(io::stderr(), "error: {message}");
        if is_invalid_input { 2 } else { 1 }
    }
}
