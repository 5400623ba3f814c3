//! Reports as plain text.

use crate::{
    Block, Report, Summary, Table,
    sanitise::{sanitise_line, sanitise_text},
};

/// The maximum number of rows of a table in the terminal summary.
const MAX_TERMINAL_ROWS: usize = 20;

impl Report {
    /// Formats the summary, the first rows of [flagged](Table::in_terminal) tables, and warnings.
    pub fn to_terminal_text(&self) -> String {
        let tables = self.tables().filter(|table| table.is_in_terminal);
        let warnings = self.warnings().map(|text| format!("Warning: {text}"));
        join_paragraphs(
            [self.title.clone(), format_summary(&self.merge_summaries())]
                .into_iter()
                .chain(tables.map(|table| format_table(table, MAX_TERMINAL_ROWS)))
                .chain([warnings.collect::<Vec<_>>().join("\n")]),
        )
    }

    /// Formats every block in order, with all rows, except figures and file-only tables.
    pub fn to_full_text(&self) -> String {
        let blocks = self.blocks.iter().filter_map(Block::to_text);
        join_paragraphs([self.title.clone()].into_iter().chain(blocks))
    }
}

impl Block {
    /// Formats the block; `None` for a figure or a file-only table. A note or a warning has its
    /// severity as a prefix, and is sanitised for a terminal.
    pub fn to_text(&self) -> Option<String> {
        match self {
            Self::Summary(summary) => Some(format_summary(summary)),
            Self::Heading(text) => Some(format!("{text}\n{}", "-".repeat(text.chars().count()))),
            Self::Paragraph(text) | Self::Preformatted(text) => Some(text.clone()),
            Self::Note(text) => Some(format!("Note: {}", sanitise_text(text))),
            Self::Warning(text) => Some(format!("Warning: {}", sanitise_text(text))),
            Self::Table(table) if !table.is_file_only => Some(format_table(table, usize::MAX)),
            Self::Table(_) | Self::Figure(_) => None,
            Self::Methods(text) => Some(format!("Methods: {text}")),
            Self::Citation(text) => Some(format!("Reference: {text}")),
            Self::Command(text) => Some(format!("Command: {text}")),
        }
    }
}

fn join_paragraphs(parts: impl Iterator<Item = String>) -> String {
    let parts: Vec<_> = parts.filter(|part| !part.is_empty()).collect();
    sanitise_text(&parts.join("\n\n")) + "\n"
}

fn format_summary(summary: &Summary) -> String {
    let width = summary.fields.iter().map(|(label, _)| label.chars().count()).max().unwrap_or(0);
    let field_lines = summary
        .fields
        .iter()
        .map(|(label, value)| format!("  {}  {value}", pad_text(label, width, true)));
    summary.conclusions.iter().cloned().chain(field_lines).collect::<Vec<_>>().join("\n")
}

fn format_table(table: &Table, max_rows: usize) -> String {
    let shown_count = table.row_count().min(max_rows);
    let mut lines = vec![String::new(); shown_count + 1];
    for (name, column) in table.columns() {
        let cells = column.cells().take(shown_count).map(|cell| sanitise_line(&cell.to_string()));
        let texts: Vec<_> = [sanitise_line(name)].into_iter().chain(cells).collect();
        let width = texts.iter().map(|text| text.chars().count()).max().unwrap_or(0);
        for (line, text) in lines.iter_mut().zip(texts) {
            *line += &format!("  {}", pad_text(&text, width, column.is_text()));
        }
    }
    if shown_count < table.row_count() {
        lines.push(format!("  … and {} more", table.row_count() - shown_count));
    }
    lines.iter().fold(table.title.clone(), |text, line| text + "\n" + line.trim_end())
}

/// Pads manually, because the widths of `format!` panic beyond 65,535.
fn pad_text(text: &str, width: usize, align_left: bool) -> String {
    let spaces = " ".repeat(width - text.chars().count());
    if align_left { format!("{text}{spaces}") } else { spaces + text }
}
