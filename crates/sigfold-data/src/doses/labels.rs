//! Integer codes for the labels of a column, with spelling variants merged.

use std::{
    collections::{BTreeMap, HashMap},
    hash::Hash,
};

use crate::{Diagnostics, EntityKind};

/// The distinct values in order of first occurrence, and each input's index among them.
pub struct Encoded<T> {
    pub levels: Vec<T>,
    pub codes: Vec<usize>,
}

impl<T: Clone + Eq + Hash> Encoded<T> {
    pub fn new(values: impl IntoIterator<Item = T>) -> Self {
        let (mut levels, mut codes) = (Vec::<T>::new(), Vec::<usize>::new());
        let mut indices = HashMap::new();
        for value in values {
            // Most tables are sorted, so comparing with the previous value avoids most hashing.
            let code = match codes.last() {
                Some(&previous) if levels[previous] == value => previous,
                _ => *indices.entry(value).or_insert_with_key(|value| {
                    levels.push(value.clone());
                    levels.len() - 1
                }),
            };
            codes.push(code);
        }
        Self { levels, codes }
    }
}

/// Converts `label` to upper case without separators: `ABT-737` and `abt737` have the same key.
///
/// Punctuation that can distinguish labels is kept: `(+)` and `(-)`, `CD34-`, `1-11` and `11-1`.
pub fn make_spelling_key(label: &str) -> String {
    let characters: Vec<char> = label.trim_end_matches('.').chars().collect();
    let mut key = String::new();
    for (index, &character) in characters.iter().enumerate() {
        let is_separator = character.is_whitespace() || "-_.\u{2010}\u{2013}".contains(character);
        match (key.chars().last(), characters.get(index + 1)) {
            (Some(previous), Some(&next)) if is_separator && next != ')' => {
                key.extend((previous.is_numeric() && next.is_numeric()).then_some('-'));
            }
            _ => key.extend(character.to_uppercase()),
        }
    }
    key
}

/// Merges the `labels` that have equal `keys`; a label without a key gets no code.
///
/// Returns the merged labels, sorted, and each input's index among them.
pub fn merge_labels(
    labels: &[&str],
    keys: &[Option<String>],
    kind: EntityKind,
    diagnostics: &mut Diagnostics,
) -> (Vec<String>, Vec<Option<usize>>) {
    let mut spellings = BTreeMap::<&String, &str>::new();
    for (&label, key) in labels.iter().zip(keys) {
        if let Some(key) = key {
            let spelling = spellings.entry(key).or_insert(label);
            *spelling = label.min(spelling);
        }
    }
    let mut merged: Vec<(String, &str)> =
        spellings.values().map(|&spelling| (spelling.to_uppercase(), spelling)).collect();
    merged.sort();
    let codes = labels.iter().zip(keys).map(|(label, key)| {
        let spelling = spellings[key.as_ref()?];
        diagnostics.record_renamed(kind, label, spelling);
        merged.binary_search(&(spelling.to_uppercase(), spelling)).ok()
    });
    let codes = codes.collect();
    (merged.into_iter().map(|(_, spelling)| spelling.to_owned()).collect(), codes)
}

#[cfg(test)]
mod tests {
    use super::make_spelling_key;

    #[test]
    fn only_separators_and_case_are_ignored() {
        for (first, second) in [("ABT-737", "abt 737"), ("MK_2206", "MK2206.")] {
            assert_eq!(make_spelling_key(first), make_spelling_key(second));
        }
        for (first, second) in
            [("(+)-JQ1", "(-)-JQ1"), ("P1-11", "P11-1"), ("CD34-", "CD34"), ("A+B", "AB")]
        {
            assert_ne!(make_spelling_key(first), make_spelling_key(second));
        }
    }
}
