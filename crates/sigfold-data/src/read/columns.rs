//! Decides which columns of a table hold its ids, its annotation and its values.

use super::{
    MatrixMetadata, Row, SamplesIn, SourcePath, Unit,
    id_columns::{
        is_explicit_id_heading, is_mostly_distinct, is_row_number_column, is_text_id_heading,
    },
};
use crate::{
    Diagnostics, EntityKind, Error, Result,
    cell::{self, Decimal},
    format_truncated_list,
    names::{has_word, normalise_key},
};

/// Keys of the columns that describe a gene although they hold numbers.
const NUMERIC_ANNOTATION_KEYS: &str = "entrezgeneid entrezid entrez entrezgene ncbigeneid geneid chr \
    chrom chromosome chromosomename seqnames start end stop startposition endposition chromstart \
    chromend strand length width genelength efflength effectivelength gc gccontent arrayaddressid";
/// Keys of the columns that give each row's gene, in order of preference.
pub const SYMBOL_KEYS: &str = "genesymbol symbol hugosymbol hgncsymbol prgenesymbol identifier \
    genename externalgenename featurename gene genes geneid entrezgeneid entrezid entrez description";
/// Programs that write several measures of one sample, with the keys of the columns that identify
/// each program. The first of these columns is read by default.
const PROGRAM_COLUMNS: [(&str, &[&str]); 6] = [
    ("STAR", &["unstranded", "strandedfirst"]),
    ("RSEM", &["tpm", "expectedcount"]),
    ("salmon", &["tpm", "numreads"]),
    ("kallisto", &["tpm", "estcounts"]),
    ("StringTie", &["tpm", "coverage"]),
    ("several measures of one sample", &["tpm", "fpkm"]),
];

/// The roles of the columns.
pub struct Columns {
    pub label: usize,
    pub symbols: Option<usize>,
    pub lengths: Option<usize>,
    /// The indices of the value columns, in ascending order.
    pub values: Vec<usize>,
    /// The name of each value column.
    pub names: Vec<String>,
    pub metadata: MatrixMetadata,
}

impl Columns {
    /// Detects the roles from `header` and the first `rows`. `first_value` is the index of the
    /// first value column, if the format declares it.
    pub fn detect(
        header: &[String],
        rows: &[Row],
        first_value: Option<usize>,
        source: &SourcePath,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self> {
        let keys: Vec<String> = header.iter().map(|name| normalise_key(name)).collect();
        let find_column = |requested_key: &str| keys.iter().position(|key| key == requested_key);
        reject_record_tables(&find_column)?;
        let iter_cells = |column: usize| rows.iter().filter_map(move |row| row.cells.get(column));
        let is_text = |column| {
            !iter_cells(column).any(|cell| cell::is_value(cell))
                && iter_cells(column).any(|cell| cell::is_text(cell))
        };
        let is_blank =
            |column: usize| header[column].is_empty() && iter_cells(column).all(String::is_empty);
        let text_columns: Vec<usize> =
            (0..header.len()).filter(|&column| is_text(column)).collect();

        let first_column = (0..header.len()).find(|&column| !is_blank(column)).unwrap_or(0);
        // pandas and R number the rows when the ids are an ordinary column.
        let is_sequence_from = |start| {
            iter_cells(first_column).zip(start..).all(|(cell, row)| cell.parse() == Ok(row))
        };
        let iter_texts = |column: usize| iter_cells(column).map(String::as_str);
        let is_counter =
            |&column: &usize| is_row_number_column(&header[column], iter_texts(column));
        let counters_end =
            first_column + (first_column..header.len()).take_while(is_counter).count();
        let has_ids = |&column: &usize| {
            let is_named = match text_columns.contains(&column) {
                true => {
                    is_text_id_heading(&header[column]) || is_explicit_id_heading(&header[column])
                }
                false => column == counters_end && is_explicit_id_heading(&header[column]),
            };
            is_named && is_mostly_distinct(iter_texts(column))
        };
        let id_column =
            (counters_end..header.len()).take_while(|_| counters_end > first_column).find(has_ids);
        let label = match text_columns.iter().find(|&&column| is_text_id_heading(&header[column])) {
            _ if first_value.is_some() || text_columns.contains(&first_column) => first_column,
            _ if (is_sequence_from(0) || is_sequence_from(1))
                && text_columns.contains(&(first_column + 1)) =>
            {
                first_column + 1
            }
            _ if let Some(column) = id_column => column,
            Some(&column)
                if !is_text_id_heading(&header[first_column])
                    && !header[first_column].is_empty() =>
            {
                column
            }
            _ => first_column,
        };
        let is_fraction =
            |cell: &&String| cell.parse::<f64>().is_ok_and(|number| number.fract() != 0.0);
        if first_value.is_none()
            && text_columns.is_empty()
            && !is_text_id_heading(&header[label])
            && 2 * iter_cells(label).filter(is_fraction).count() > rows.len()
        {
            let problem = format!(
                "there is no column of ids: the first column, `{}`, holds measurements",
                header[label]
            );
            return Err(Error::new(
                problem,
                "Put the ids of the rows in the first column, under a heading such as `gene` or `sample`.",
            ));
        }
        let skipped_count = match label - first_column {
            0 => first_column,
            1 => label + 1,
            _ => counters_end,
        };
        // `GC` is a gene symbol, not GC content, if most other columns are genes.
        let is_gene_gc = |column: usize| {
            header[column] == "GC" && crate::gene_ids::estimate_gene_fraction(header) > 0.5
        };
        let is_value_column = |column: &usize| {
            let is_annotation = (has_word(NUMERIC_ANNOTATION_KEYS, &keys[*column])
                && !is_gene_gc(*column))
                || keys[*column].contains("detectionpval");
            *column != label
                && !is_annotation
                && text_columns.binary_search(column).is_err()
                && !is_blank(*column)
        };
        let mut values: Vec<usize> = match first_value {
            Some(first_index) => (first_index..header.len()).collect(),
            None => (skipped_count..header.len()).filter(is_value_column).collect(),
        };
        let mut metadata = MatrixMetadata::default();
        let program = PROGRAM_COLUMNS
            .iter()
            .find(|(_, program_keys)| program_keys.iter().all(|name| find_column(name).is_some()));
        if let Some((name, program_keys)) = program {
            let names: Vec<&String> = values.iter().map(|&column| &header[column]).collect();
            let default_index = values.iter().position(|&column| keys[column] == program_keys[0]);
            let selected_index = source.find_part(&names)?.or(default_index);
            selected_index
                .inspect(|&selected_index| source.report_part(&names, selected_index, diagnostics));
            (values, metadata.layout) =
                (selected_index.iter().map(|&index| values[index]).collect(), Some(*name));
        } else if let Some(part) = &source.part {
            let problem = format!("the file has no part `{part}`");
            return Err(Error::new(problem, "Name the file alone."));
        } else if first_value.is_none() {
            // A few numeric columns inside an annotation block are annotation if many more follow.
            let last_text_column = text_columns.last().copied().unwrap_or(0);
            let leading_count = values.partition_point(|&column| column < last_text_column);
            if leading_count <= 5 && values.len() > 3 * leading_count {
                values.drain(..leading_count);
            }
            metadata.has_interleaved_text = values
                .first()
                .is_some_and(|&column| column < last_text_column && label != last_text_column);
            let annotation_names: Vec<&String> = (skipped_count..header.len())
                .filter(|column| {
                    *column != label && values.binary_search(column).is_err() && !is_blank(*column)
                })
                .map(|column| &header[column])
                .collect();
            annotation_names.iter().for_each(|name| {
                diagnostics.record_dropped(EntityKind::Feature, name, "a column of annotation")
            });
            if !annotation_names.is_empty() {
                let (name, annotation_list) =
                    (&source.name, format_truncated_list(annotation_names, 6));
                diagnostics.add_note(format!(
                    "{name}: columns taken as annotation, not values: {annotation_list}."
                ));
            }
        }
        if values.is_empty() {
            let hint = "Give a matrix: ids in the first column, then columns of numbers.";
            return Err(Error::new("there is no column of numbers", hint));
        }

        let mut names: Vec<String> = values.iter().map(|&column| header[column].clone()).collect();
        if let [name] = &mut names[..]
            && let Some(unit) = find_measure_unit(&normalise_key(name))
        {
            (*name, metadata.unit, metadata.samples_in) =
                (source.extract_stem(), unit, Some(SamplesIn::Columns));
        } else if ["geneid", "chr", "strand", "length"]
            .iter()
            .all(|name| find_column(name).is_some())
        {
            (metadata.layout, metadata.unit) = (Some("featureCounts"), Unit::Counts);
            metadata.samples_in = Some(SamplesIn::Columns);
        } else if keys[label] == "hugosymbol" {
            metadata.layout = Some("cBioPortal");
        }
        let is_annotation_column =
            |column: &usize| *column != label && values.binary_search(column).is_err();
        let find_annotation_column =
            |names: &str| names.split(' ').filter_map(find_column).find(is_annotation_column);
        let (symbols, lengths) =
            (find_annotation_column(SYMBOL_KEYS), find_annotation_column("length genelength"));
        Ok(Self { label, symbols, lengths, values, names, metadata })
    }

    /// Detects the decimal convention of the value columns in `rows`.
    pub fn detect_decimal(&self, rows: &[Row], separator: u8) -> Decimal {
        let cells = rows
            .iter()
            .flat_map(|row| self.values.iter().filter_map(|&column| row.cells.get(column)));
        let marked_cells = cells.filter(|cell| cell.contains(['.', ','])).take(5000);
        Decimal::detect(marked_cells.map(String::as_str), separator)
    }
}

/// Returns the unit, if `key` is the name of a measure and not of a sample.
fn find_measure_unit(key: &str) -> Option<Unit> {
    let units = [
        (Unit::Abundance, "tpm fpkm rpkm cpm tpmunstranded fpkmunstranded fpkmuqunstranded"),
        (Unit::Counts, "count counts rawcount readcount numreads expectedcount estcounts"),
        (Unit::Counts, "unstranded strandedfirst strandedsecond"),
        (Unit::Ct, "ct cq"),
        (Unit::Unknown, "value expression normalizedcount"),
    ];
    units.into_iter().find(|(_, names)| has_word(names, key)).map(|entry| entry.0)
}

/// Rejects tables with a row per mutation or molecule, which also have gene ids and numbers.
fn reject_record_tables(find_column: &dyn Fn(&str) -> Option<usize>) -> Result<()> {
    let has_columns = |names: &[&str]| names.iter().all(|name| find_column(name).is_some());
    if has_columns(&["variantclassification"]) || has_columns(&["hugosymbol", "tumorsamplebarcode"])
    {
        let hint = "Give it to `screen --features` or `priors --mutations`.";
        return Err(Error::new("this is a list of mutations (MAF), not a matrix", hint));
    }
    if [["xlocation", "ylocation"], ["globalx", "globaly"], ["xglobalpx", "yglobalpx"]]
        .iter()
        .any(|pair| has_columns(pair))
    {
        let problem = "this is not a matrix: it has a row for each molecule, with coordinates";
        return Err(Error::new(problem, "Count the molecules of each gene in each sample first."));
    }
    Ok(())
}
