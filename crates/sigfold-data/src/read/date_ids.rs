//! Restores the gene symbols that a spreadsheet converted to dates.

use super::ParsedExpression;
use crate::{
    Diagnostics, EntityKind, format_truncated_list,
    gene_ids::{
        dates::{recover_symbol, recover_symbol_from_serial},
        estimate_fraction, find_approved_symbol,
    },
};

/// Restores symbols from dates. An ambiguous date is kept, unless it repeats: then it is two genes.
pub fn repair_dates(parsed: &mut ParsedExpression, diagnostics: &mut Diagnostics) {
    let (mut repaired, mut ambiguous) = (Vec::new(), Vec::new());
    let are_numbers = estimate_fraction(&parsed.raw.genes, |id| id.parse::<u64>().is_ok()) > 0.2;
    for id in &mut parsed.raw.genes {
        let original_name = recover_symbol(id)
            .or_else(|| if are_numbers { None } else { recover_symbol_from_serial(id) });
        match original_name.map(|name| find_approved_symbol(&name?)) {
            Some(Some(symbol)) => {
                diagnostics.record_renamed(EntityKind::Gene, id, symbol);
                repaired.push(format!("{id} is {symbol}"));
                symbol.clone_into(id);
            }
            Some(None) => ambiguous.push(id.clone()),
            None => {}
        }
    }
    let file_name = parsed.raw.name.clone();
    if !repaired.is_empty() {
        diagnostics.add_note(format!(
            "{file_name}: genes that had become dates: {}.",
            format_truncated_list(repaired, 4)
        ));
    }
    if !ambiguous.is_empty() {
        diagnostics.add_warning(format!(
            "{file_name}: these dates were genes, but which is ambiguous (1-Mar is MTARC1 or MARCHF1): {}. Restore their names in the file.",
            format_truncated_list(&ambiguous, 6)
        ));
        ambiguous.sort_unstable();
        let is_duplicate = |id: &str| ambiguous.windows(2).any(|pair| pair == [id, id]);
        parsed
            .drop_rows(diagnostics, |id| is_duplicate(id).then_some("one date for several genes"));
    }
}
