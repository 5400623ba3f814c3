//! R's .rds and .RData files: matrices, data frames, ExpressionSets and SummarizedExperiments.

mod object;
mod parser;
mod tables;
mod tokens;

use std::collections::HashSet;

use object::Object;
use parser::Document;

use super::{
    Hints, LabelledMatrix, MatrixMetadata, SamplesIn, SourcePath, frame::Frame, values::Values,
};
use crate::{Diagnostics, Error, Result, limits};

/// The depth to which lists and environments are searched.
const MAX_DEPTH: usize = 3;
const MAX_TABLE_COUNT: usize = 10_000;

/// A table in the file, which is converted only if it is selected.
enum Table<'a> {
    /// A matrix and its labels.
    Matrix(Object<'a>, Box<LabelledMatrix>),
    Frame(Object<'a>),
}

impl Table<'_> {
    fn count_numbers(&self) -> usize {
        match self {
            Self::Matrix(_, labels) => labels.rows.len().saturating_mul(labels.columns.len()),
            Self::Frame(frame) => (frame.list_members().iter())
                .fold(0, |sum, (_, column)| sum.saturating_add(column.count_numbers())),
        }
    }
}

/// Reads the part that the user named, or else the first assay, or the table with the most numbers.
pub fn read_matrix(
    bytes: Vec<u8>,
    source: &SourcePath,
    hints: Hints,
    diagnostics: &mut Diagnostics,
) -> Result<LabelledMatrix> {
    let document = Document::parse(&bytes)?;
    drop(bytes);
    let tables = list_tables(&document)?;
    let priorities = Vec::from_iter(tables.iter().map(|(_, table)| match table {
        Table::Matrix(_, labels) if labels.metadata.samples_in.is_some() => usize::MAX,
        table => table.count_numbers(),
    }));
    match select_table(tables, &priorities, source, diagnostics)? {
        Table::Matrix(object, labels) => tables::read_matrix(object, *labels, hints),
        Table::Frame(object) => tables::read_frame(object, source, diagnostics)?
            .to_matrix(&SourcePath { part: None, ..source.clone() }, diagnostics),
    }
}

/// Reads the part that the user named, or else the data frame that has a row for each sample of a
/// matrix in the file, or the one with the fewest numbers.
pub fn read_frame(
    bytes: Vec<u8>,
    source: &SourcePath,
    diagnostics: &mut Diagnostics,
) -> Result<Frame> {
    let document = Document::parse(&bytes)?;
    drop(bytes);
    let tables = list_tables(&document)?;
    let sample_counts: HashSet<usize> = (tables.iter())
        .filter_map(|(_, table)| match table {
            Table::Matrix(_, labels) => Some(labels.columns.len()),
            Table::Frame(_) => None,
        })
        .collect();
    let mut priorities = Vec::new();
    for (_, table) in &tables {
        priorities.push(match table {
            Table::Matrix(..) => None,
            Table::Frame(object) => {
                let first_column =
                    object.list_members().first().map(|(_, column)| column.read_texts());
                let first_column = first_column.transpose()?.flatten().unwrap_or_default();
                let is_sample_table = sample_counts.contains(&first_column.len());
                Some((is_sample_table, usize::MAX - table.count_numbers()))
            }
        });
    }
    match select_table(tables, &priorities, source, diagnostics)? {
        Table::Frame(object) => tables::read_frame(object, source, diagnostics),
        Table::Matrix(object, labels) => {
            let matrix = tables::read_matrix(object, *labels, Hints::default())?;
            limits::require_memory(size_of_val(matrix.values.values()))?;
            let mut frame = Frame::default();
            frame.push(String::new(), Values::Texts(matrix.rows))?;
            for (index, name) in matrix.columns.into_iter().enumerate() {
                frame.push(name, Values::Numbers(matrix.values.column(index)))?;
            }
            Ok(frame)
        }
    }
}

/// Returns whether the part that the user named is a matrix or, if no part is named, whether the
/// file has a matrix.
pub fn has_matrix(bytes: &[u8], source: &SourcePath) -> bool {
    let check_document = |document: Document| {
        let tables = list_tables(&document)?;
        let selected_index =
            source.find_part(&Vec::from_iter(tables.iter().map(|(name, _)| name)))?;
        let candidates = selected_index.map_or(&tables[..], |index| &tables[index..=index]);
        Ok(candidates.iter().any(|(_, table)| matches!(table, Table::Matrix(..))))
    };
    Document::parse(bytes).and_then(check_document).unwrap_or(false)
}

fn select_table<'a>(
    mut tables: Vec<(String, Table<'a>)>,
    priorities: &[impl Ord],
    source: &SourcePath,
    diagnostics: &mut Diagnostics,
) -> Result<Table<'a>> {
    let names: Vec<&String> = tables.iter().map(|(name, _)| name).collect();
    let default_index = (0..tables.len()).rev().max_by_key(|&index| &priorities[index]);
    let selected_index = source.find_part(&names)?.or(default_index).ok_or_else(|| {
        let hint = "Save a data frame, a numeric matrix with row and column names, an ExpressionSet or a SummarizedExperiment.";
        Error::new("there is no table with ids in this file", hint)
    })?;
    source.report_part(&names, selected_index, diagnostics);
    Ok(tables.swap_remove(selected_index).1)
}

fn list_tables(document: &Document) -> Result<Vec<(String, Table<'_>)>> {
    let mut search = TableSearch { tables: Vec::new(), visited_environments: HashSet::new() };
    search.visit("", Object::from_root(document), MAX_DEPTH)?;
    Ok(search.tables)
}

struct TableSearch<'a> {
    tables: Vec<(String, Table<'a>)>,
    visited_environments: HashSet<usize>,
}

impl<'a> TableSearch<'a> {
    fn visit(&mut self, name: &str, object: Object<'a>, depth: usize) -> Result<()> {
        limits::check_count(self.tables.len(), MAX_TABLE_COUNT, "tables")?;
        if object.get("assayData").or(object.get("assays")).is_some() {
            self.visit_container(name, object)?;
        } else if tables::is_frame(object) {
            self.tables.push((name.to_owned(), Table::Frame(object)));
        } else if tables::get_shape(object)?.is_some() {
            if let [Some(rows), Some(columns)] = tables::read_dimnames(object)? {
                let labels = LabelledMatrix { rows, columns, ..LabelledMatrix::default() };
                self.tables.push((name.to_owned(), Table::Matrix(object, labels.into())));
            }
        } else if depth > 0
            && object.get_environment().is_none_or(|index| self.visited_environments.insert(index))
        {
            let members = object.list_members();
            // A fitted model holds copies of some columns of its data.
            let is_model =
                object.get("class").is_some() && members.iter().any(|member| member.0 == "call");
            let genes =
                members.iter().find(|(name, table)| name == "genes" && tables::is_frame(*table));
            let symbols = genes.map(|(_, genes)| read_symbols(*genes)).transpose()?;
            let first_index = self.tables.len();
            for (member_name, member) in members.into_iter().filter(|_| !is_model) {
                self.visit(&join_names(name, &member_name), member, depth - 1)?;
            }
            for (_, table) in &mut self.tables[first_index..] {
                if let (Table::Matrix(_, labels), Some(symbols)) = (table, &symbols)
                    && labels.rows.len() == symbols.len()
                {
                    labels.metadata.layout = Some(MatrixMetadata::DGE_LIST);
                    labels.metadata.samples_in = Some(SamplesIn::Columns);
                    labels.metadata.symbols.clone_from(symbols);
                }
            }
        }
        Ok(())
    }

    /// Adds the assays and the sample table of an ExpressionSet or a SummarizedExperiment.
    fn visit_container(&mut self, name: &str, object: Object<'a>) -> Result<()> {
        let find_slot = |paths: &[&[&str]]| paths.iter().find_map(|path| object.get_path(path));
        let samples = find_slot(&[&["phenoData", "data"], &["colData"]]);
        let sample_ids = samples.map(tables::read_row_names).transpose()?.flatten();
        let sample_ids = sample_ids.map(|ids| ids.to_texts());
        let mut gene_ids = None;
        for path in [
            &["NAMES"][..],
            &["rowRanges", "partitioning", "NAMES"],
            &["rowRanges", "ranges", "NAMES"],
        ] {
            gene_ids =
                gene_ids.or(object.get_path(path).map(Object::read_texts).transpose()?.flatten());
        }
        let mut symbols = Vec::new();
        for path in
            [&["featureData", "data"][..], &["elementMetadata"], &["rowRanges", "elementMetadata"]]
        {
            if let Some(features) = object.get_path(path).filter(|_| symbols.is_empty()) {
                symbols = read_symbols(features)?;
            }
        }

        let mut assays = object.get("assayData").map(Object::list_members).unwrap_or_default();
        assays.sort_by_key(|(name, _)| (name != "exprs", name.clone()));
        if let Some(container) = object.get("assays") {
            // Before Bioconductor 3.10, the list was stored in an environment.
            let mut fields = container.list_members().into_iter().map(|(_, field)| field);
            let list =
                container.get("data").or(fields.find(|field| field.get("listData").is_some()));
            assays.extend(list.into_iter().flat_map(Object::list_members));
        }
        for (assay_name, assay) in assays {
            if tables::get_shape(assay)?.is_none() {
                continue;
            }
            limits::check_count(self.tables.len(), MAX_TABLE_COUNT, "tables")?;
            let [rows, columns] = tables::read_dimnames(assay)?;
            let mut labels = LabelledMatrix {
                rows: gene_ids.clone().or(rows).unwrap_or_default(),
                columns: sample_ids.clone().or(columns).unwrap_or_default(),
                ..LabelledMatrix::default()
            };
            labels.metadata.samples_in = Some(SamplesIn::Columns);
            if symbols.len() == labels.rows.len() {
                labels.metadata.symbols.clone_from(&symbols);
            }
            self.tables.push((join_names(name, &assay_name), Table::Matrix(assay, labels.into())));
        }
        self.tables.extend(samples.map(|frame| (join_names(name, "samples"), Table::Frame(frame))));
        Ok(())
    }
}

fn read_symbols(features: Object) -> Result<Vec<String>> {
    let source = SourcePath::new(std::path::Path::new(""));
    Ok(tables::read_frame(features, &source, &mut Diagnostics::default())?.extract_symbols())
}

fn join_names(parent: &str, member: &str) -> String {
    if parent.is_empty() { member.to_owned() } else { format!("{parent}.{member}") }
}
