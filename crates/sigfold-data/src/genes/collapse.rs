//! One row for each gene, under its approved symbol.

use std::collections::HashMap;

use sigfold_stats::simd::Moments;

use crate::{
    Diagnostics, EntityKind, Scale,
    cell::is_missing,
    gene_ids::{
        MatchKind, group_rows_by_id, identify_gene, is_dense_range, is_rodent, split_gene_and_probe,
    },
    read::{Format, ParsedExpression, Unit, sum_rows},
};

/// Renames the rows to approved symbols, and keeps one for each gene: counts and TPM are summed,
/// and of other rows the one with the highest mean is kept. Unknown ids are unchanged.
pub fn collapse_to_genes(
    parsed: &mut ParsedExpression,
    scale: Scale,
    diagnostics: &mut Diagnostics,
) {
    parsed.drop_rows(diagnostics, |id| is_missing(id).then_some("the row has no id"));
    let original_ids = parsed.raw.genes.clone();
    let symbols = resolve_symbols(parsed, diagnostics);
    for (id, symbol) in parsed.raw.genes.iter_mut().zip(symbols) {
        diagnostics.record_renamed(EntityKind::Gene, id, &symbol);
        *id = symbol;
    }
    let groups = group_rows_by_id(&parsed.raw.genes);
    if scale == Scale::Counts || parsed.metadata.unit == Unit::Abundance {
        return sum_rows(parsed, groups, scale, diagnostics);
    }
    let select_best_row = |rows: &Vec<usize>| {
        select_highest_mean_row(rows, &original_ids, &parsed.raw.values, diagnostics)
    };
    let mut kept_rows: Vec<usize> = groups.iter().map(select_best_row).collect();
    kept_rows.sort_unstable();
    parsed.keep_rows(&kept_rows);
}

/// Selects the row with the highest mean, on a tie the first id. Records the others as dropped.
pub(crate) fn select_highest_mean_row(
    rows: &[usize],
    ids: &[String],
    values: &sigfold_stats::Matrix,
    diagnostics: &mut Diagnostics,
) -> usize {
    let compute_mean = |row: usize| Moments::from_values(values.row(row)).mean.max(f64::MIN);
    let compare_rows = |a: &usize, b: &usize| {
        compute_mean(*a).total_cmp(&compute_mean(*b)).then(ids[*b].cmp(&ids[*a]))
    };
    let best_row = rows.iter().copied().rev().max_by(compare_rows).unwrap_or_default();
    for &row in rows.iter().filter(|&&row| row != best_row) {
        diagnostics.record_dropped(
            EntityKind::Gene,
            &ids[row],
            "another row of its gene has a higher mean",
        );
    }
    best_row
}

fn resolve_symbols(parsed: &ParsedExpression, diagnostics: &mut Diagnostics) -> Vec<String> {
    let (ids, name) = (&parsed.raw.genes, &parsed.raw.name);
    let base_ids: Vec<String> = ids
        .iter()
        .map(|id| split_gene_and_probe(id).map_or(&id[..], |parts| parts.0).to_owned())
        .collect();
    let numbers: Vec<u64> = ids.iter().map_while(|id| id.parse().ok()).collect();
    let is_geo = [Format::Soft, Format::SeriesMatrix].contains(&parsed.metadata.format);
    if numbers.len() == ids.len() && (is_geo || is_dense_range(&numbers)) {
        diagnostics.add_warning(format!("{name}: the ids are numbers of probes or rows, not Entrez ids; --platform gives them genes."));
        return base_ids;
    }
    if is_rodent(&base_ids) {
        diagnostics.add_note(format!(
            "{name}: the symbols are those of mouse or rat, and stay as they are."
        ));
        return base_ids;
    }
    let matches: Vec<_> = ids.iter().map(|id| identify_gene(id)).collect();
    let unknown_count = matches.iter().filter(|gene_match| gene_match.is_none()).count();
    if unknown_count > 0 {
        let unknown_ids =
            ids.iter().zip(&matches).filter(|pair| pair.1.is_none()).map(|pair| pair.0);
        let unknown_ids = crate::format_truncated_list(unknown_ids, 3);
        diagnostics.add_note(format!(
            "{name}: {unknown_count} ids are no known human gene and stay as they are ({unknown_ids})."
        ));
    }
    // An alias is weak evidence: it never merges two rows, and counts only in a list of known genes.
    let mut spellings: HashMap<&str, Vec<String>> = HashMap::new();
    for (id, (_, symbol)) in
        base_ids.iter().zip(&matches).filter_map(|(id, gene_match)| Some((id, (*gene_match)?)))
    {
        spellings.entry(symbol).or_default().push(id.to_uppercase());
    }
    let choose_symbol = |(id, gene_match): (String, Option<(MatchKind, &str)>)| match gene_match {
        Some((MatchKind::Alias, symbol))
            if 2 * unknown_count > ids.len()
                || spellings[symbol].iter().any(|spelling| *spelling != id.to_uppercase()) =>
        {
            id
        }
        Some((_, symbol)) => symbol.to_owned(),
        None => id,
    };
    base_ids.into_iter().zip(matches).map(choose_symbol).collect()
}
