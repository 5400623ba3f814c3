//! The record of what was dropped, renamed and assumed.

/// The kind of entity that a record refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntityKind {
    /// A row of expression.
    Gene,
    /// A column of expression, or a row of a sample table.
    Sample,
    /// An outcome, such as one drug of a panel.
    Outcome,
    /// A gene set.
    Set,
    /// A column of a table of scores, mutations or drug responses.
    Feature,
    /// A row of a dose-response table.
    Point,
}

impl EntityKind {
    /// The value in the `kind` column of result tables.
    pub fn name(self) -> &'static str {
        match self {
            Self::Gene => "gene",
            Self::Sample => "sample",
            Self::Outcome => "outcome",
            Self::Set => "set",
            Self::Feature => "feature",
            Self::Point => "point",
        }
    }
}

/// A record of an excluded entity.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dropped {
    /// The kind of entity.
    pub kind: EntityKind,
    /// The id in the user's file.
    pub id: String,
    /// The reason for the exclusion.
    pub reason: String,
}

/// An id that was matched to another spelling.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Renamed {
    /// The kind of entity.
    pub kind: EntityKind,
    /// The id in the input.
    pub id: String,
    /// The id that it was matched to.
    pub matched: String,
}

/// The severity of a [`Diagnostic`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// An informational message, such as an assumption.
    Note,
    /// A message that may affect the interpretation of the result.
    Warning,
}

impl Severity {
    /// Returns `Warning` if `condition` holds, and otherwise `Note`.
    pub fn warn_if(condition: bool) -> Self {
        if condition { Self::Warning } else { Self::Note }
    }
}

/// A note or a warning for the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// The severity.
    pub severity: Severity,
    /// The message.
    pub text: String,
}

impl Diagnostic {
    /// Creates a note.
    pub fn new_note(text: impl Into<String>) -> Self {
        Self { severity: Severity::Note, text: text.into() }
    }

    /// Creates a warning.
    pub fn new_warning(text: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, text: text.into() }
    }

    /// Whether the severity is [`Severity::Warning`].
    pub fn is_warning(&self) -> bool {
        self.severity == Severity::Warning
    }
}

/// The record of how the input was processed, which is reported to the user.
#[derive(Clone, Debug, Default)]
pub struct Diagnostics {
    /// Notes and warnings, without duplicates.
    pub notes: Vec<Diagnostic>,
    /// The entities that were excluded or merged.
    pub dropped: Vec<Dropped>,
    /// The ids that were matched under another spelling.
    pub renamed: Vec<Renamed>,
    /// The pairs of duplicate samples, with their correlation.
    pub replicates: Vec<([String; 2], f64)>,
}

impl Diagnostics {
    /// Records an assumption.
    pub fn add_note(&mut self, text: impl Into<String>) {
        self.push(Diagnostic::new_note(text));
    }

    /// Records a warning that may affect the interpretation of the result.
    pub fn add_warning(&mut self, text: impl Into<String>) {
        self.push(Diagnostic::new_warning(text));
    }

    /// Records `diagnostic` unless it is a duplicate.
    pub fn push(&mut self, diagnostic: Diagnostic) {
        if !self.notes.contains(&diagnostic) {
            self.notes.push(diagnostic);
        }
    }

    /// Records that `id` was excluded.
    pub fn record_dropped(&mut self, kind: EntityKind, id: &str, reason: impl Into<String>) {
        self.dropped.push(Dropped { kind, id: id.to_owned(), reason: reason.into() });
    }

    /// Records that `id` was matched to `matched`, if the two differ.
    pub fn record_renamed(&mut self, kind: EntityKind, id: &str, matched: &str) {
        if id != matched {
            self.renamed.push(Renamed { kind, id: id.to_owned(), matched: matched.to_owned() });
        }
    }
}
