//! Report blocks on dropped and renamed items, and on assumptions.

use std::collections::BTreeMap;

use sigfold_data::{Diagnostic, Diagnostics, Severity};
use sigfold_report::{Block, Table, row};

fn build_note_block(note: &Diagnostic) -> Block {
    match note.severity {
        Severity::Note => Block::note(&note.text),
        Severity::Warning => Block::warning(&note.text),
    }
}

/// Builds the notes, `dropped.tsv` (always) and `renamed.tsv` (if any id was renamed).
pub fn build_diagnostic_blocks(diagnostics: &Diagnostics) -> Vec<Block> {
    let mut blocks: Vec<Block> = diagnostics.notes.iter().map(build_note_block).collect();
    let dropped = Table::new("dropped", "Excluded or merged")
        .texts("kind", diagnostics.dropped.iter().map(|entry| entry.kind.name()))
        .texts("id", diagnostics.dropped.iter().map(|entry| &entry.id))
        .texts("reason", diagnostics.dropped.iter().map(|entry| &entry.reason));
    if !diagnostics.dropped.is_empty() || !diagnostics.renamed.is_empty() {
        blocks.push(Block::heading("Exclusions"));
    }
    if diagnostics.dropped.is_empty() {
        blocks.push(dropped.file_only().into());
    } else {
        let mut counts: BTreeMap<(&str, &str), usize> = BTreeMap::new();
        for entry in &diagnostics.dropped {
            *counts.entry((entry.kind.name(), &entry.reason)).or_default() += 1;
        }
        let rows = counts.into_iter().map(|((kind, reason), count)| row![kind, count, reason]);
        let table = Table::new("dropped_counts", "Exclusions by reason")
            .header(["kind", "count", "reason"]);
        let caption = "Each is listed in tables/dropped.tsv, or in the record beside a prepared matrix. A sample without an outcome is still used in any step that needs none.";
        blocks.extend([table.rows(rows).caption(caption).into(), dropped.file_only().into()]);
    }
    if !diagnostics.renamed.is_empty() {
        let renamed = Table::new("renamed", "Matched under another spelling")
            .texts("kind", diagnostics.renamed.iter().map(|entry| entry.kind.name()))
            .texts("id", diagnostics.renamed.iter().map(|entry| &entry.id))
            .texts("matched", diagnostics.renamed.iter().map(|entry| &entry.matched));
        blocks.push(renamed.into());
    }
    if !diagnostics.replicates.is_empty() {
        let rows = diagnostics
            .replicates
            .iter()
            .map(|([first, second], correlation)| row![first, second, *correlation]);
        let table = Table::new("replicates", "Near-duplicate samples")
            .header(["sample", "other", "correlation"])
            .rows(rows);
        blocks.push(table.caption("Each pair counts as one patient. The correlation is that of the standardised, most variable genes.").into());
    }
    blocks
}
