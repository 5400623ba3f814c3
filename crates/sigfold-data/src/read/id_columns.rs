//! Distinguishes id columns from row numbers. A row number never takes precedence over an id.

use std::collections::HashSet;

use crate::names::{has_word, normalise_key, split_words};

/// The entities that a row can represent.
const ID_STEMS: &str = "sample specimen patient subject donor case participant individual mouse \
    animal cellline mrn gene entrez entrezgene ncbigene probe";

/// Returns whether a column holds row numbers. After filtering and sorting, these need not be
/// consecutive or ordered.
pub fn is_row_number_column<'a>(heading: &str, mut cells: impl Iterator<Item = &'a str>) -> bool {
    // The headings that pandas, read.csv, readr and users give such a column; `#` has an empty key.
    let key = normalise_key(heading);
    let is_counter = key.is_empty()
        || heading == "...1"
        || key.starts_with("unnamed")
        || has_word("x index level0 indexlevel0 no nr sno row rowid rownames", &key);
    is_counter && cells.all(|cell| cell.parse::<u64>().is_ok())
}

/// Returns whether `heading` states that its column holds ids, even if the ids are numbers.
pub fn is_explicit_id_heading(heading: &str) -> bool {
    let key = normalise_key(heading);
    let stem =
        ["id", "no", "nr", "number", "name"].iter().find_map(|suffix| key.strip_suffix(suffix));
    has_word(ID_STEMS, stem.unwrap_or(&key))
        || split_words(heading).last().is_some_and(|word| word == "id")
}

/// Returns whether `name` is a common heading for a column of text ids.
pub fn is_text_id_heading(name: &str) -> bool {
    let key = normalise_key(name);
    let keywords = "gene probe symbol feature name sample transcript entrez ensembl target identifier \
        drug compound patient cell assay index";
    let has_keyword = keywords.split(' ').any(|word| key.contains(word)) || key.ends_with("id");
    (has_keyword && !key.ends_with(|last: char| last.is_ascii_digit())) || key == "idref"
}

/// Returns whether the number of distinct `cells` exceeds half of their count.
pub fn is_mostly_distinct<'a>(cells: impl Iterator<Item = &'a str> + Clone) -> bool {
    2 * cells.clone().collect::<HashSet<_>>().len() > cells.count()
}
