//! Reads the tables of mutations, copy number and methylation.

use std::path::Path;

use sigfold_data::{
    ReadContext, flag_protein_altering_calls,
    read::{self, Hints, RawTable},
    table::normalise_key,
};
use sigfold_learn::priors::{MutationCall, PriorFeature};

use crate::{Error, Result};

const GENE_HEADERS: [&str; 6] = ["hugosymbol", "gene", "genesymbol", "symbol", "genename", "genes"];
const SAMPLE_HEADERS: [&str; 6] =
    ["tumorsamplebarcode", "sample", "sampleid", "patient", "patientid", "caseid"];
const P_VALUE_HEADERS: [&str; 7] = ["p", "pvalue", "pval", "pglobalcv", "q", "qvalue", "fdr"];

/// Parses the probabilities in `column`; missing values are NaN.
fn parse_probabilities(table: &RawTable, column: usize) -> Result<Vec<f64>> {
    let parse_row =
        |row: usize| match table.rows[row].cells[column].strip_prefix('<').map(str::trim) {
            // MutSig writes its floor as `<1.00e-15`.
            Some(bound) if let Some(p) = table.decimal.parse_number(bound) => Ok(p),
            _ => match table.parse_number(row, column)? {
                p if !p.is_nan() && !(0.0..=1.0).contains(&p) => {
                    let hint = "Give p-values themselves, not their logarithms.";
                    Err(Error::input(
                        table.format_location(row, column),
                        format!("{p} is not a probability"),
                        hint,
                    ))
                }
                p => Ok(p),
            },
        };
    (0..table.rows.len()).map(parse_row).collect()
}

pub fn read_mutation_feature(path: &Path, read_context: &mut ReadContext) -> Result<PriorFeature> {
    let table = RawTable::read(path, read_context)?;
    match (
        table.find_column(&GENE_HEADERS),
        table.find_column(&SAMPLE_HEADERS),
        table.find_column(&P_VALUE_HEADERS),
    ) {
        (Some(genes), Some(samples), _) => {
            let calls: Vec<MutationCall> = table
                .iter_column(genes)
                .zip(table.iter_column(samples))
                .zip(flag_protein_altering_calls(&table, &mut read_context.diagnostics))
                .map(|((gene, sample), is_protein_altering)| MutationCall {
                    gene,
                    sample,
                    is_protein_altering,
                })
                .collect();
            Ok(PriorFeature::from_mutation_calls(&calls, &mut read_context.diagnostics))
        }
        (Some(genes), None, Some(column)) => {
            let p_values = table.iter_column(genes).zip(parse_probabilities(&table, column)?);
            Ok(PriorFeature::from_mutation_p_values(p_values, &table.header.cells[column]))
        }
        _ => {
            let hint = "Give the columns `gene` and `p`, or a MAF with `Hugo_Symbol` and `Tumor_Sample_Barcode`.";
            Err(Error::input(
                table.name,
                "this is neither a MutSig table nor a list of mutations",
                hint,
            ))
        }
    }
}

pub fn read_copy_number_feature(
    path: &Path,
    read_context: &mut ReadContext,
) -> Result<PriorFeature> {
    let rows = RawTable::read_rows(path, &mut read_context.clone())?;
    let find_labelled_row =
        |label: &str| rows.iter().take(10).position(|row| normalise_key(&row.cells[0]) == label);
    // GISTIC's amp_genes and del_genes have a column for each peak.
    if let Some(first) = find_labelled_row("genesinwidepeak") {
        let rows = RawTable::read_rows(path, read_context)?;
        let cells = rows[first..].iter().flat_map(|row| &row.cells[1..]);
        // Brackets mark the nearest gene to a peak that holds none.
        let genes = cells.filter(|cell| !cell.starts_with('['));
        return Ok(PriorFeature::from_peak_genes(genes.map(|gene| &gene[..])));
    }
    let has_header = |names: &[&str]| {
        rows.iter()
            .take(10)
            .flat_map(|row| &row.cells)
            .any(|cell| names.contains(&&normalise_key(cell)[..]))
    };
    let is_list = has_header(&["q", "qvalue", "qvalues", "fdr"])
        || rows.iter().all(|row| row.cells.len() < 4);
    drop(rows);
    if !is_list {
        return Ok(PriorFeature::from_copy_number(
            &read::read_expression(path, Hints::default(), read_context)?,
            &mut read_context.diagnostics,
        ));
    }
    let table = RawTable::read(path, read_context)?;
    let (Some(genes), Some(q)) =
        (table.find_column(&GENE_HEADERS), table.find_column(&["q", "qvalue", "qvalues", "fdr"]))
    else {
        let hint = "Give the columns `gene` and `q`, GISTIC's amp_genes or del_genes, or a matrix of genes × three or more samples.";
        return Err(Error::input(table.name, "this is not a copy-number table", hint));
    };
    Ok(PriorFeature::from_peak_q_values(
        table.iter_column(genes).zip(parse_probabilities(&table, q)?),
    ))
}

pub fn read_methylation_feature(
    path: &Path,
    read_context: &mut ReadContext,
) -> Result<PriorFeature> {
    PriorFeature::from_methylation(
        read::read_expression(path, Hints::default(), read_context)?,
        &mut read_context.diagnostics,
    )
}
