//! GSEA's CLS files: a class or some numbers for each sample, in the order of the expression file.

use super::{RawTable, Row};
use crate::{Error, Result};

/// Parses a CLS file into a table without ids.
pub fn parse_table(text: &str, name: &str) -> Result<RawTable> {
    let split_words = |line: &str| -> Vec<String> {
        let words = line.split([' ', '\t', ',', ';', '#', '"']).filter(|word| !word.is_empty());
        words.map(str::to_owned).collect()
    };
    let lines: Vec<Vec<String>> =
        text.lines().map(split_words).filter(|words| !words.is_empty()).collect();
    let make_format_error = |problem: &str| {
        let hint = "Write the numbers of samples and classes and 1, then # and the classes, then the labels.";
        Error::new(problem, hint)
    };
    let columns: Vec<(String, Vec<String>)> = match &lines[..] {
        [first, rest @ ..] if first[0].eq_ignore_ascii_case("numeric") => rest
            .as_chunks()
            .0
            .iter()
            .map(|[name, values]| (name.join(" "), values.clone()))
            .collect(),
        [shape, classes, rest @ ..] => {
            let labels = rest.concat();
            if shape[0].parse() != Ok(labels.len()) {
                let problem = format!(
                    "{} samples are declared, but there are {} labels",
                    shape[0],
                    labels.len()
                );
                return Err(make_format_error(&problem));
            }
            let class_names = resolve_class_names(&labels, classes)
                .ok_or_else(|| make_format_error("the labels do not fit the classes"))?;
            check_numbering(&labels, &class_names, classes)?;
            vec![("class".to_owned(), class_names)]
        }
        _ => Vec::new(),
    };
    let sample_count = columns.first().map_or(0, |column| column.1.len());
    if sample_count == 0 || columns.iter().any(|column| column.1.len() != sample_count) {
        return Err(make_format_error("there is not a label for each sample"));
    }
    let build_row = |sample_index: usize| Row {
        line: 3,
        cells: columns.iter().map(|column| column.1[sample_index].clone()).collect(),
    };
    let header = Row { line: 2, cells: columns.iter().map(|column| column.0.clone()).collect() };
    Ok(RawTable::new(name, header, (0..sample_count).map(build_row).collect()))
}

/// Rejects numeric labels that GenePattern and GSEA interpret differently: the first class is the
/// label 0 in GenePattern, and the first label that occurs in GSEA.
fn check_numbering(labels: &[String], class_names: &[String], classes: &[String]) -> Result<()> {
    let mut first_occurrences = Vec::new();
    for class in class_names {
        first_occurrences.extend((!first_occurrences.contains(&class)).then_some(class));
    }
    let is_numbered =
        labels.iter().zip(class_names).any(|(label, class)| !label.eq_ignore_ascii_case(class));
    let difference = first_occurrences
        .iter()
        .zip(classes)
        .find(|(by_number, by_order)| **by_number != *by_order);
    match difference.filter(|_| is_numbered) {
        Some((by_number, by_order)) => {
            let label =
                &labels[class_names.iter().position(|class| class == *by_number).unwrap_or(0)];
            let problem = format!(
                "the label {label} is ambiguous: GenePattern reads it as {by_number}, and GSEA as {by_order}"
            );
            Err(Error::new(problem, "Write the class names in place of the numbers on line 3."))
        }
        None => Ok(()),
    }
}

/// Maps `labels` to class names. Labels are class names, 0-based class indices, or any symbols in
/// order of first occurrence.
fn resolve_class_names(labels: &[String], classes: &[String]) -> Option<Vec<String>> {
    let map_labels = |find_class_index: &mut dyn FnMut(&String) -> Option<usize>| {
        labels
            .iter()
            .map(|label| classes.get(find_class_index(label)?).cloned())
            .collect::<Option<Vec<_>>>()
    };
    let mut distinct_labels: Vec<String> = Vec::new();
    let mut find_occurrence_index = |label: &String| {
        distinct_labels.extend((!distinct_labels.contains(label)).then(|| label.clone()));
        distinct_labels.iter().position(|other| other == label)
    };
    map_labels(&mut |label| classes.iter().position(|class| class.eq_ignore_ascii_case(label)))
        .or_else(|| map_labels(&mut |label| label.parse().ok()))
        .or_else(|| map_labels(&mut find_occurrence_index))
}
