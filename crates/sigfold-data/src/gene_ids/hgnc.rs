//! Human gene names from the embedded HGNC table (genenames.org, CC0), unpacked on first use.

use std::{collections::HashMap, io::Read, sync::LazyLock};

use super::dates;

/// The table in its original case, and in upper case.
static TABLE: LazyLock<[String; 2]> = LazyLock::new(|| {
    let mut table = String::new();
    flate2::read::GzDecoder::new(&include_bytes!("../../data/hgnc.tsv.gz")[..])
        .read_to_string(&mut table)
        .expect("the embedded table is gzipped text");
    let upper = table.to_ascii_uppercase();
    [table, upper]
});

/// The kind of name by which a gene is matched, in descending order of precedence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MatchKind {
    Symbol,
    Ensembl,
    Entrez,
    OldSymbol,
    Alias,
}

/// The column of each kind of name.
const NAME_COLUMNS: [(MatchKind, usize); 5] = [
    (MatchKind::Symbol, 0),
    (MatchKind::Ensembl, 7),
    (MatchKind::Entrez, 6),
    (MatchKind::OldSymbol, 4),
    (MatchKind::Alias, 5),
];

/// Maps an upper-case name to its match kind and gene, which is `None` if two genes tie.
static NAMES: LazyLock<HashMap<&str, (MatchKind, Option<&str>)>> = LazyLock::new(|| {
    let (mut names, mut cells) = (HashMap::with_capacity(200_000), Vec::new());
    for (line, upper) in TABLE[0].lines().zip(TABLE[1].lines()).skip(1) {
        cells.clear();
        cells.extend(upper.split('\t'));
        let build_entry = |match_kind| (match_kind, Some(&line[..cells[0].len()]));
        for (match_kind, column) in NAME_COLUMNS {
            for name in cells[column].split('|').filter(|name| !name.is_empty() && *name != "NA") {
                let entry = names.entry(name).or_insert(build_entry(match_kind));
                if match_kind < entry.0 {
                    *entry = build_entry(match_kind);
                } else if match_kind == entry.0 && *entry != build_entry(match_kind) {
                    entry.1 = None;
                }
            }
        }
    }
    names
});

/// Returns the approved symbol for a symbol in any case, an old symbol, an unambiguous alias or
/// date, an Entrez or Ensembl id, `SYMBOL (id)` or `SYMBOL|id`. An approved symbol maps to itself.
///
/// ```
/// use sigfold_data::genes::find_approved_symbol;
/// assert_eq!(find_approved_symbol("march5"), Some("MARCHF5"));
/// assert_eq!(find_approved_symbol("ENSG00000171791.14"), Some("BCL2"));
/// assert_eq!(find_approved_symbol("BCL2 (596)"), Some("BCL2"));
/// assert_eq!(find_approved_symbol("2-Sep"), Some("SEPTIN2"));
/// assert_eq!(find_approved_symbol("not a gene"), None);
/// ```
pub fn find_approved_symbol(id: &str) -> Option<&'static str> {
    identify_gene(id).map(|(_, symbol)| symbol)
}

/// Like [`find_approved_symbol`], but also returns the kind of match.
pub fn identify_gene(id: &str) -> Option<(MatchKind, &'static str)> {
    let id = id.trim().to_ascii_uppercase();
    let find_name = |name: &str| {
        // The Y-chromosome copy is not matched, as it would be mistaken for a second probe.
        let is_versioned = name.starts_with("ENSG") && !name.ends_with("_PAR_Y");
        let name = if is_versioned { name.split('.').next()? } else { name };
        NAMES.get(name).and_then(|&(match_kind, symbol)| Some((match_kind, symbol?)))
    };
    let find_compound_id = || {
        let (name, rest) = id.split_once(['|', '('])?;
        let (name, other) = (name.trim(), rest.split(['|', ')']).next()?.trim());
        // A number in brackets is an Entrez id only after what could be a gene's name.
        let is_name = NAMES.contains_key(name)
            || name == "?"
            || name.starts_with("LOC")
            || name.contains("ORF");
        let other = find_name(other).filter(|gene_match| {
            gene_match.0 < MatchKind::OldSymbol && (is_name || gene_match.0 != MatchKind::Entrez)
        });
        find_name(name).into_iter().chain(other).min_by_key(|gene_match| gene_match.0)
    };
    // R's make.names turns `TP53|7157` into `TP53.7157`, and `TP53 (7157)` into `TP53..7157.`.
    let find_dotted_id = || {
        let (name, number) = id.trim_end_matches('.').rsplit_once('.')?;
        let gene = find_name(number).filter(|(match_kind, _)| *match_kind == MatchKind::Entrez)?;
        let name = name.trim_end_matches('.');
        // `TP53.1` is a duplicate row, unrelated to the gene whose Entrez id is 1.
        (find_name(name).or_else(|| find_name(&name.replace('.', "-")))?.1 == gene.1)
            .then_some(gene)
    };
    find_name(&id)
        .or_else(find_compound_id)
        .or_else(find_dotted_id)
        // R writes HLA-A as HLA.A in column names.
        .or_else(|| find_name(&id.replace('.', "-")))
        .or_else(|| Some((MatchKind::OldSymbol, find_name(&dates::recover_symbol(&id)??)?.1)))
}
