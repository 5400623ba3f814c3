//! Completes the ids of a matrix from its annotation column of symbols or stable ids.

use super::{Format, MatrixMetadata, ParsedExpression};
use crate::{
    Diagnostics, EntityKind,
    cell::is_missing,
    gene_ids::{
        MatchKind, estimate_gene_fraction, find_approved_symbol, identify_gene, strip_zero_fraction,
    },
};

/// Replaces a missing id or a row number by its symbol. A former symbol, which several genes may
/// have had, is joined with its Entrez or Ensembl id, as `SYMBOL|id`, if that names another gene.
pub fn complete_ids(parsed: &mut ParsedExpression, diagnostics: &mut Diagnostics) {
    let (ids, annotations) = (&mut parsed.raw.genes, &parsed.metadata.symbols);
    // pandas converts Entrez ids to floats if one is missing.
    if ids.iter().all(|id| is_missing(id) || id != strip_zero_fraction(id)) {
        ids.iter_mut().for_each(|id| id.truncate(strip_zero_fraction(id).len()));
    }
    if annotations.is_empty() {
        return;
    }
    let numbers: Vec<u64> = ids.iter().map_while(|id| id.parse().ok()).collect();
    // In other formats, numeric ids with a symbol column are probes.
    let can_have_row_numbers = parsed.metadata.format == Format::H5ad
        || parsed.metadata.layout == Some(MatrixMetadata::DGE_LIST);
    let is_entrez = |(id, annotation): &(&String, &String)| {
        find_approved_symbol(id).is_some_and(|gene| find_approved_symbol(annotation) == Some(gene))
    };
    let are_row_numbers = can_have_row_numbers
        && numbers.len() == ids.len()
        && estimate_gene_fraction(annotations) > 0.3
        && 5 * ids.iter().zip(annotations).filter(is_entrez).count() < ids.len();
    let find_by_stable_id = |id: &str| {
        identify_gene(id)
            .filter(|(match_kind, _)| matches!(match_kind, MatchKind::Entrez | MatchKind::Ensembl))
    };
    // Numbers are Entrez ids only if they agree with the current symbols.
    let (mut agreement_count, mut pair_count) = (0, 0);
    for (id, annotation) in ids.iter().zip(annotations).take(2000) {
        if let (Some((_, gene)), Some((MatchKind::Symbol, symbol))) =
            (find_by_stable_id(annotation), identify_gene(id))
        {
            agreement_count += usize::from(gene == symbol);
            pair_count += 1;
        }
    }
    for (id, annotation) in ids.iter_mut().zip(annotations) {
        if (is_missing(id) && find_approved_symbol(annotation).is_some()) || are_row_numbers {
            id.clone_from(annotation);
        } else if 2 * agreement_count > pair_count
            && !id.contains('|')
            && let Some((_, gene)) = find_by_stable_id(annotation)
            && identify_gene(id)
                .is_none_or(|(match_kind, symbol)| match_kind > MatchKind::Entrez && symbol != gene)
        {
            diagnostics.record_renamed(EntityKind::Gene, id, gene);
            *id = format!("{id}|{annotation}");
        }
    }
}
