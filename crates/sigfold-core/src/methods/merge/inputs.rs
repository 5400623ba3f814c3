//! The tables of prior features and of drug classes.

use std::{collections::BTreeMap, path::Path};

use sigfold_data::{
    Diagnostic, EntityKind, ReadContext, Severity, format_truncated_list,
    genes::GeneIndex,
    read::{RawTable, is_missing, read_labelled_matrix},
    table::find_name,
};
use sigfold_learn::methods::merge::{DrugClasses, PriorTable};
use sigfold_stats::Matrix;

use crate::{Error, Result};

/// Reads the prior features of the `measured` genes.
pub fn read_priors(
    path: &Path,
    measured: &[String],
    read_context: &mut ReadContext,
) -> Result<PriorTable> {
    let (mut file, name) = (read_labelled_matrix(path, read_context)?, path.display());
    let count_measured = |ids: &[String]| {
        let index = GeneIndex::new(ids);
        measured.iter().filter(|gene| index.find(gene).is_some()).count()
    };
    if count_measured(&file.columns) > count_measured(&file.rows) {
        std::mem::swap(&mut file.rows, &mut file.columns);
        file.values = file.values.transpose();
    }
    let (index, mut genes) = (GeneIndex::new(&file.rows), Vec::new());
    let mut by_gene = Matrix::zeros(0, file.columns.len());
    for (gene, id) in measured.iter().enumerate() {
        let rows = index.find_rows(id);
        let Some(&first) = rows.first() else {
            read_context.diagnostics.record_dropped(EntityKind::Gene, id, "no row in --priors");
            continue;
        };
        read_context.diagnostics.record_renamed(EntityKind::Gene, &file.rows[first], id);
        if rows.len() > 1 {
            read_context.diagnostics.record_dropped(
                EntityKind::Gene,
                id,
                "repeated in --priors; the largest values were kept",
            );
        }
        let find_max = |feature: usize| {
            rows.iter().map(|&row| file.values[(row, feature)]).fold(f64::NAN, f64::max)
        };
        by_gene.push_row(&(0..file.columns.len()).map(find_max).collect::<Vec<_>>());
        genes.push(gene);
    }
    if genes.len() < file.columns.len() + 2 {
        let problem = format!(
            "{} of its genes ({}) are measured, too few to weight {} features",
            genes.len(),
            format_truncated_list(&file.rows, 3),
            file.columns.len()
        );
        let hint = format!(
            "Give a row for each gene of the expression ({}).",
            format_truncated_list(measured, 3)
        );
        return Err(Error::input(name, problem, hint));
    }
    let text = format!(
        "{} of the {} measured genes have a row in {name}; only they are used.",
        genes.len(),
        measured.len()
    );
    read_context.diagnostics.push(Diagnostic {
        severity: Severity::warn_if(5 * genes.len() < 4 * measured.len()),
        text,
    });

    let table = PriorTable { names: file.columns, genes, values: by_gene.transpose() };
    table.drop_redundant_features(name, &mut read_context.diagnostics)
}

/// Reads the classes of `drugs`. A drug may have several rows, and several classes in a cell.
pub fn read_classes(
    path: &Path,
    drugs: &[&str],
    read_context: &mut ReadContext,
) -> Result<DrugClasses> {
    let table = RawTable::read(path, read_context)?;
    let count_drug_matches =
        |&column: &usize| table.iter_column(column).filter_map(|id| find_name(drugs, id)).count();
    let columns = 0..table.header.cells.len();
    let id_column = columns.clone().rev().max_by_key(count_drug_matches).unwrap_or(0);
    let class_keys = [
        "class",
        "classes",
        "drugclass",
        "family",
        "families",
        "mechanism",
        "moa",
        "pathway",
        "pathwayname",
    ];
    let class_column = table
        .find_column(&class_keys)
        .into_iter()
        .chain(columns)
        .find(|&column| column != id_column);

    let mut classes: BTreeMap<String, (&str, Vec<usize>)> = BTreeMap::new();
    for (id, cell) in class_column
        .iter()
        .flat_map(|&class_column| table.iter_column(id_column).zip(table.iter_column(class_column)))
    {
        let Some(drug) = find_name(drugs, id) else { continue };
        for class in cell.split(['|', ';']).map(str::trim).filter(|class| !is_missing(class)) {
            let (name, members) =
                classes.entry(class.to_lowercase()).or_insert((class, Vec::new()));
            *name = class.min(name);
            members.push(drug);
        }
    }
    let mut drug_classes = DrugClasses { names: Vec::new(), members: Vec::new() };
    for (name, mut members) in classes.into_values() {
        members.sort_unstable();
        members.dedup();
        if members.len() < 2 {
            read_context.diagnostics.record_dropped(
                EntityKind::Set,
                name,
                "a class with only one drug of the panel",
            );
        } else {
            drug_classes.names.push(name.to_owned());
            drug_classes.members.push(members);
        }
    }
    let (Some(class_column), false) = (class_column, drug_classes.names.is_empty()) else {
        let hint = format!(
            "Give the columns `drug` and `class`, with drugs such as {}.",
            format_truncated_list(drugs, 3)
        );
        return Err(Error::input(table.name, "no class has two drugs of the panel", hint));
    };
    let has_class =
        |drug: &usize| drug_classes.members.iter().any(|members| members.contains(drug));
    read_context.diagnostics.add_note(format!(
        "{}: column `{}` puts {} of the {} drugs in {} classes of two or more.",
        table.name,
        table.header.cells[class_column],
        (0..drugs.len()).filter(has_class).count(),
        drugs.len(),
        drug_classes.names.len()
    ));
    Ok(drug_classes)
}
