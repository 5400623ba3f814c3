//! The labels of a categorical outcome, with spellings merged and placeholders set to missing.

use std::collections::BTreeMap;

use crate::{
    Error, Factor, Result,
    labels::{Meaning, find_meaning, is_misspelling, is_placeholder, normalise_label},
    table::Column,
};

/// Reads the classes of `column`. The labels in `kept_labels` are classes even if they look like
/// placeholders. A rare label that nearly equals a frequent one is an error.
pub fn read_classes(column: &Column, kept_labels: &[&str]) -> Result<Factor> {
    let factor = column.to_factor();
    let (levels, counts) = (factor.levels(), factor.count_members());
    let mut spellings: BTreeMap<String, usize> = BTreeMap::new();
    for (level, label) in levels.iter().enumerate() {
        let modal_level = spellings.entry(normalise_label(label)).or_insert(level);
        if counts[level] > counts[*modal_level] {
            *modal_level = level;
        }
    }
    let get_class = |label: &String| {
        let is_kept =
            kept_labels.iter().any(|kept| normalise_label(kept) == normalise_label(label));
        (is_kept || !is_placeholder(label, levels))
            .then(|| &*levels[spellings[&normalise_label(label)]])
    };
    let level_classes: Vec<Option<&str>> = levels.iter().map(get_class).collect();
    let classes = Factor::new(factor.codes().iter().map(|code| level_classes[(*code)?]));

    let (labels, counts) = (classes.levels(), classes.count_members());
    for (level, label) in
        labels.iter().enumerate().filter(|(_, label)| find_meaning(label).is_none())
    {
        let is_intended = |&other: &usize| {
            4 * counts[level] <= counts[other] && is_misspelling(label, &labels[other])
        };
        if let Some(other) = (0..labels.len()).find(is_intended) {
            let problem = format!(
                "`{label}` ({} sample(s)) may be a class or a misspelling of `{}`",
                counts[level], labels[other]
            );
            return Err(create_stray_error(column, &classes, level, problem));
        }
    }
    Ok(classes)
}

/// Rejects `classes` that look like a binary outcome with stray labels rather than several groups.
pub fn check_multiclass(column: &Column, classes: &Factor) -> Result<()> {
    let (labels, counts) = (classes.levels(), classes.count_members());
    let mut levels: Vec<usize> = (0..labels.len()).collect();
    levels.sort_by_key(|&level| std::cmp::Reverse(counts[level]));
    let [first, second, ref other_levels @ ..] = levels[..] else { return Ok(()) };
    let is_standard_pair = find_meaning(&labels[first]).is_some_and(|meaning| {
        find_meaning(&labels[second])
            == Some(Meaning { is_affirmative: !meaning.is_affirmative, ..meaning })
    });
    let are_rare =
        5 * other_levels.iter().map(|&level| counts[level]).sum::<usize>() <= counts[second];
    match other_levels
        .iter()
        .find(|&&level| find_meaning(&labels[level]).is_none() && (is_standard_pair || are_rare))
    {
        Some(&level) => {
            let problem = format!(
                "`{}` may be a stray label beside `{}` and `{}`, or a further group, which --groups would test",
                labels[level], labels[first], labels[second]
            );
            Err(create_stray_error(column, classes, level, problem))
        }
        None => Ok(()),
    }
}

/// Creates the error for a label that belongs to no class, located at its first cell.
pub fn create_stray_error(
    column: &Column,
    classes: &Factor,
    level: usize,
    problem: String,
) -> Error {
    let hint = "Correct the label, write NA if the outcome is unknown, or assign it to a class with --group.";
    Error::new(problem, hint).with_location(column.locate_cell(classes.list_members(level)[0]))
}
