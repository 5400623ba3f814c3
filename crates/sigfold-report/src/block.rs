//! A report and the blocks that it lists.

use crate::{Figure, Table};

/// The result of one analysis, as a list of blocks.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// The title of the page.
    pub title: String,
    /// The blocks, in the order they were pushed.
    pub blocks: Vec<Block>,
}

impl Report {
    /// Creates an empty report.
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), blocks: Vec::new() }
    }

    /// Appends a block, or a [`Summary`], [`Table`] or [`Figure`].
    pub fn push(&mut self, block: impl Into<Block>) {
        self.blocks.push(block.into());
    }

    /// All tables, in order.
    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        self.blocks.iter().filter_map(|block| match block {
            Block::Table(table) => Some(table),
            _ => None,
        })
    }

    /// Finds the first table with this `name`.
    pub fn find_table(&self, name: &str) -> Option<&Table> {
        self.tables().find(|table| table.name == name)
    }

    /// All figures, in order.
    pub fn figures(&self) -> impl Iterator<Item = &Figure> {
        self.blocks.iter().filter_map(|block| match block {
            Block::Figure(figure) => Some(&**figure),
            _ => None,
        })
    }

    /// All warnings, in order.
    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        self.blocks.iter().filter_map(|block| match block {
            Block::Warning(text) => Some(text.as_str()),
            _ => None,
        })
    }

    /// Merges all summaries into one.
    pub fn merge_summaries(&self) -> Summary {
        let mut merged = Summary::new();
        for block in &self.blocks {
            if let Block::Summary(summary) = block {
                merged.conclusions.extend_from_slice(&summary.conclusions);
                merged.fields.extend_from_slice(&summary.fields);
            }
        }
        merged
    }
}

impl<B: Into<Block>> Extend<B> for Report {
    fn extend<I: IntoIterator<Item = B>>(&mut self, blocks: I) {
        self.blocks.extend(blocks.into_iter().map(Into::into));
    }
}

/// One element of a report.
#[derive(Clone, Debug)]
pub enum Block {
    /// Conclusions and labelled fields, shown at the top of the page.
    Summary(Summary),
    /// Starts a section.
    Heading(String),
    /// Body text.
    Paragraph(String),
    /// Text that keeps its line breaks and spaces, such as a formula.
    Preformatted(String),
    /// An informational note, shown at the end.
    Note(String),
    /// A message that affects the reliability of the result, shown at the top.
    Warning(String),
    /// A table.
    Table(Table),
    /// A figure.
    Figure(Box<Figure>),
    /// A paragraph for the methods section of a manuscript.
    Methods(String),
    /// A reference; duplicates are shown once.
    Citation(String),
    /// The command that reproduces the run.
    Command(String),
}

impl Block {
    /// A section heading.
    pub fn heading(text: impl Into<String>) -> Self {
        Self::Heading(text.into())
    }

    /// A paragraph.
    pub fn paragraph(text: impl Into<String>) -> Self {
        Self::Paragraph(text.into())
    }

    /// Preformatted text.
    pub fn preformatted(text: impl Into<String>) -> Self {
        Self::Preformatted(text.into())
    }

    /// An informational note.
    pub fn note(text: impl Into<String>) -> Self {
        Self::Note(text.into())
    }

    /// A warning.
    pub fn warning(text: impl Into<String>) -> Self {
        Self::Warning(text.into())
    }

    /// A paragraph of methods text.
    pub fn methods(text: impl Into<String>) -> Self {
        Self::Methods(text.into())
    }

    /// A reference.
    pub fn citation(text: impl Into<String>) -> Self {
        Self::Citation(text.into())
    }

    /// The command that reproduces the run.
    pub fn command(text: impl Into<String>) -> Self {
        Self::Command(text.into())
    }
}

impl From<Summary> for Block {
    fn from(summary: Summary) -> Self {
        Self::Summary(summary)
    }
}

impl From<Table> for Block {
    fn from(table: Table) -> Self {
        Self::Table(table)
    }
}

impl From<Figure> for Block {
    fn from(figure: Figure) -> Self {
        Self::Figure(Box::new(figure))
    }
}

/// The main results of a report.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    /// Complete sentences that state the result.
    pub conclusions: Vec<String>,
    /// Pairs of label and value.
    pub fields: Vec<(String, String)>,
}

impl Summary {
    /// Creates an empty summary.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a conclusion.
    pub fn conclusion(mut self, sentence: impl Into<String>) -> Self {
        self.conclusions.push(sentence.into());
        self
    }

    /// Adds a labelled field.
    pub fn field(mut self, label: impl Into<String>, value: impl ToString) -> Self {
        self.fields.push((label.into(), value.to_string()));
        self
    }
}
