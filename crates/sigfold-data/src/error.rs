//! The error for invalid input: a location, a problem and a hint.

use std::fmt::{self, Display};

/// The result of reading or checking input.
pub type Result<T> = std::result::Result<T, Error>;

/// The category of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Invalid input of no other kind.
    Invalid,
    /// The input has several plausible interpretations, and a flag must select one.
    Ambiguous,
    /// The file is damaged or truncated, so that no other way of reading it can be trusted.
    Corrupt,
    /// The text is not valid in the assumed encoding.
    Encoding,
    /// The format requires a Cargo feature that this build lacks.
    Unsupported,
}

/// Invalid input. Every error has a hint on how to fix it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    location: Option<String>,
    problem: String,
    hint: String,
    kind: ErrorKind,
}

impl Error {
    /// `problem` is a clause without a full stop; `hint` is one or more sentences.
    pub fn new(problem: impl Into<String>, hint: impl Into<String>) -> Self {
        Self {
            location: None,
            problem: problem.into(),
            hint: hint.into(),
            kind: ErrorKind::Invalid,
        }
    }

    /// Creates an error at `location`, which is a file, line, column or flag.
    pub fn new_at(
        location: impl Display,
        problem: impl Into<String>,
        hint: impl Into<String>,
    ) -> Self {
        Self::new(problem, hint).with_location(location)
    }

    /// Creates the error for input with several plausible interpretations that give different
    /// results. Each of `interpretations` comes with the flag that selects it.
    pub fn from_ambiguity(
        problem: impl Into<String>,
        interpretations: impl IntoIterator<Item = (impl Display, impl Display)>,
    ) -> Self {
        let interpretations: Vec<String> = interpretations
            .into_iter()
            .map(|(interpretation, flag)| format!("{flag} for {interpretation}"))
            .collect();
        let hint = format!("Give {}.", interpretations.join("; or "));
        Self { kind: ErrorKind::Ambiguous, ..Self::new(problem, hint) }
    }

    /// Sets the location (file, line, column or flag), unless a more exact one is already set.
    pub fn with_location(mut self, location: impl Display) -> Self {
        self.location.get_or_insert_with(|| location.to_string());
        self
    }

    /// Creates the error for a file that cannot be read to its end.
    pub(crate) fn from_corrupt_file(cause: &str) -> Self {
        let hint = "The file may be corrupt or truncated; download or save it again.";
        Self {
            kind: ErrorKind::Corrupt,
            ..Self::new(format!("cannot read to the end ({cause})"), hint)
        }
    }

    /// Creates the error for text that is not valid in the assumed encoding.
    pub(crate) fn from_invalid_encoding(problem: String) -> Self {
        let hint = "Name the file's encoding, as in --encoding windows-1252 or --encoding gbk, or save it as UTF-8.";
        Self { kind: ErrorKind::Encoding, ..Self::new(problem, hint) }
    }

    /// Creates the error for a file in `format_name`, whose reader is in the disabled `feature`.
    pub(crate) fn from_disabled_feature(format_name: &str, feature: &str) -> Self {
        let problem = format!("this build cannot read {format_name} files");
        let hint = format!("Enable the Cargo feature `{feature}`, or save the file as TSV.");
        Self { kind: ErrorKind::Unsupported, ..Self::new(problem, hint) }
    }

    /// The category of the error.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The problem, without location or hint.
    pub fn problem(&self) -> &str {
        &self.problem
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(location) = &self.location {
            write!(formatter, "{location}: ")?;
        }
        write!(formatter, "{}. {}", self.problem, self.hint)
    }
}

impl std::error::Error for Error {}

/// Formats the first `max_count` of `items` for a message, with a count of the rest.
///
/// ```
/// let text = sigfold_data::format_truncated_list(["a", "b", "c", "d"], 2);
/// assert_eq!(text, "a, b and 2 more");
/// ```
pub fn format_truncated_list(items: impl IntoIterator<Item: Display>, max_count: usize) -> String {
    let mut items = items.into_iter();
    let shown: Vec<String> = items.by_ref().take(max_count).map(|item| item.to_string()).collect();
    match items.count() {
        0 => shown.join(", "),
        omitted_count => format!("{} and {omitted_count} more", shown.join(", ")),
    }
}

/// Formats `count` with its `noun`, whose plural must be regular.
///
/// ```
/// let texts = [0, 1].map(|count| sigfold_data::pluralise_count(count, "gene"));
/// assert_eq!(texts, ["0 genes", "1 gene"]);
/// ```
pub fn pluralise_count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
