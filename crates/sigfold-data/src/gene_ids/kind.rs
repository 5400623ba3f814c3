//! Detects the type of the ids in a list.

use std::collections::HashSet;

use super::hgnc::{MatchKind, identify_gene};

/// Estimates the fraction of `labels` that satisfy `predicate`, from up to 2000 evenly spaced ones.
pub(crate) fn estimate_fraction(labels: &[String], predicate: impl Fn(&str) -> bool) -> f64 {
    let sampled = labels.iter().step_by(labels.len().div_ceil(2000).max(1));
    sampled.clone().filter(|label| predicate(label)).count() as f64 / sampled.count().max(1) as f64
}

/// Whether an id looks like a gene or a probe. Bare numbers are uninformative.
pub fn is_gene(id: &str) -> bool {
    has_structured_id_format(id) || (id.parse::<u64>().is_err() && identify_gene(id).is_some())
}

/// Estimates the fraction of `labels` that are genes or probes. `S1`, `S2`, … are chance aliases.
pub fn estimate_gene_fraction(labels: &[String]) -> f64 {
    let stems: HashSet<&str> = labels
        .iter()
        .map(|id| id.trim_end_matches(|last: char| last.is_ascii_digit()))
        .take(500)
        .collect();
    let numbers: Vec<u64> = labels.iter().map_while(|id| id.parse().ok()).collect();
    if numbers.len() == labels.len() {
        let fraction = estimate_fraction(labels, |id| identify_gene(id).is_some());
        // Samples numbered from 101 are Entrez ids by chance.
        let is_consecutive = numbers.len() > 2 && numbers.is_sorted_by(|a, b| a.abs_diff(*b) == 1);
        return if fraction > 0.8 && !is_dense_range(&numbers) && !is_consecutive {
            fraction
        } else {
            0.0
        };
    }
    if labels.len() > 2 && stems.len() <= 2 && stems.iter().all(|stem| stem.len() <= 2) {
        0.0
    } else {
        estimate_fraction(labels, |id| is_gene(id) && !is_chance_alias(id))
    }
}

/// Whether an id is short enough to be some gene's alias by chance, as `OS` and `V8` are.
pub(crate) fn is_chance_alias(id: &str) -> bool {
    id.len() < 4 && identify_gene(id).is_some_and(|gene_match| gene_match.0 > MatchKind::Entrez)
}

/// Whether numbers fill most of their range, as those of rows or spots do and Entrez ids do not.
pub(crate) fn is_dense_range(numbers: &[u64]) -> bool {
    numbers.len() > 2 && numbers.iter().max().is_some_and(|&max| max < 2 * numbers.len() as u64)
}

fn has_structured_id_format(id: &str) -> bool {
    is_ensembl(id) || is_probe(id) || has_entrez(id)
}

pub(crate) fn is_ensembl(id: &str) -> bool {
    id.len() >= 15 && id.get(..3).is_some_and(|prefix| prefix.eq_ignore_ascii_case("ens"))
}

/// Whether an id is an Ensembl or RefSeq transcript.
pub(crate) fn is_transcript(id: &str) -> bool {
    let letters = id.split(|letter: char| letter.is_ascii_digit()).next().unwrap_or_default();
    (is_ensembl(id) && letters.ends_with(['T', 't']))
        || ["NM_", "NR_", "XM_", "XR_"].contains(&letters)
}

fn is_probe(id: &str) -> bool {
    let id = id.to_lowercase();
    id.ends_with("_at")
        || ["ilmn_", "a_23_p", "a_24_p", "a_32_p", "a_33_p"]
            .iter()
            .any(|prefix| id.starts_with(prefix))
}

/// `SYMBOL (id)`, as DepMap writes it.
fn has_entrez(id: &str) -> bool {
    let parts = id.strip_suffix(')').and_then(|id| id.split_once(" ("));
    parts.is_some_and(|(name, number)| number.parse::<u64>().is_ok() && name == name.to_uppercase())
}

/// Whether the list has symbols that only mice and rats have.
pub(crate) fn is_rodent(ids: &[String]) -> bool {
    let is_rodent_symbol = |id: &str| {
        let stem = id.trim_end_matches(|last: char| last.is_ascii_digit());
        id.ends_with("Rik") || id.starts_with("H2-") || ["Gm", "Olfr", "Trp", "RGD"].contains(&stem)
    };
    estimate_fraction(ids, is_rodent_symbol) > 0.002
}

/// Detects the most common id type in `ids`, and the fraction of the ids that are of that type.
pub fn detect_id_type(ids: &[String]) -> (&'static str, f64) {
    let symbol_type = if is_rodent(ids) { "mouse or rat symbol" } else { "gene symbol" };
    let numbers: Vec<u64> = ids.iter().map_while(|id| id.parse().ok()).collect();
    let is_dense = is_dense_range(&numbers);
    let classify_id = |id: &str| match identify_gene(id) {
        _ if is_transcript(id) => "transcript",
        _ if is_ensembl(id) => "Ensembl gene",
        _ if is_probe(id) => "probe",
        _ if has_entrez(id) => "symbol with Entrez id",
        Some(_) if id.contains('|') => "symbol with Entrez id",
        Some((MatchKind::Entrez, _)) if !is_dense => "Entrez",
        _ if id.parse::<u64>().is_ok() => "number (a probe, or Entrez of another species)",
        Some(_) => symbol_type,
        None => "unknown",
    };
    let mut kinds: Vec<&str> = ids.iter().map(|id| classify_id(id)).collect();
    kinds.sort_unstable();
    let dominant_type = kinds
        .chunk_by(|a, b| a == b)
        .max_by_key(|run| run.len() * if run[0] == "unknown" { 1 } else { 2 });
    dominant_type.map_or(("unknown", 0.0), |run| (run[0], run.len() as f64 / ids.len() as f64))
}

/// Splits an id of the form `GENE|probe` into its gene and its probe.
pub fn split_gene_and_probe(id: &str) -> Option<(&str, &str)> {
    id.split_once('|')
        .filter(|(gene, probe)| *gene != "?" && !is_ensembl(gene) && !probe.contains('|'))
}

/// Returns `7157` for `7157.0`, and any other id unchanged.
pub(crate) fn strip_zero_fraction(id: &str) -> &str {
    id.strip_suffix(".0").filter(|digits| digits.parse::<u64>().is_ok()).unwrap_or(id)
}
