//! The error type of analyses.

/// The result of an analysis or one of its steps.
pub type Result<T> = std::result::Result<T, Error>;

/// An error from an analysis.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The settings or the data are invalid. The message has the location and a hint.
    #[error(transparent)]
    Input(#[from] sigfold_data::Error),
    /// The progress reporter cancelled the run.
    #[error("cancelled")]
    Cancelled,
}

impl Error {
    /// Creates an input error at `location`, which is a file, column or flag.
    pub fn input(
        location: impl std::fmt::Display,
        problem: impl Into<String>,
        hint: impl Into<String>,
    ) -> Self {
        sigfold_data::Error::new_at(location, problem, hint).into()
    }

    /// Rejects the `value` of `flag` unless `is_valid`. `expected` describes the valid values.
    pub fn require(
        is_valid: bool,
        flag: &str,
        value: impl std::fmt::Display,
        expected: impl std::fmt::Display,
    ) -> Result<()> {
        match is_valid {
            true => Ok(()),
            false => Err(Self::input(
                flag,
                format!("{value} is out of range"),
                format!("Give {expected}."),
            )),
        }
    }
}
