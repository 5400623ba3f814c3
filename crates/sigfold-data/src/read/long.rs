//! Long-format tables, with a row for each sample and gene, as qPCR instruments export them.

use std::collections::BTreeMap;

use super::{LabelledMatrix, RawTable, Unit, matrix_builder::MatrixBuilder};
use crate::{
    Diagnostics, EntityKind, Error, Result, cell,
    names::{has_word, normalise_key},
};

const SAMPLE_KEYS: &str = "sample samplename sampleid patient patientid cellline";
const GENE_KEYS: &str = "target targetname gene genename genesymbol symbol geneid detector detectorname \
    assay assayname featurename";
const CT_KEYS: &str = "ct cq crt cт cp ctvalue cqvalue ctmean cqmean";
const VALUE_KEYS: &str = "value expression expr count counts tpm fpkm";

/// Finds the sample, gene and value columns, if `header` has all three.
pub fn find_columns(header: &[String]) -> Option<[usize; 3]> {
    let keys: Vec<String> = header.iter().take(100).map(|name| normalise_key(name)).collect();
    let find_column =
        |names: &str| names.split(' ').find_map(|name| keys.iter().position(|key| key == name));
    Some([
        find_column(SAMPLE_KEYS)?,
        find_column(GENE_KEYS)?,
        find_column(CT_KEYS).or_else(|| find_column(VALUE_KEYS))?,
    ])
}

/// Returns whether `header` is that of a table with a row for each sample and gene.
pub fn is_long_format(header: &[String]) -> bool {
    find_columns(header).is_some()
}

/// Pivots `table` to a matrix. Replicate wells are averaged over those that have a finite Ct.
pub fn pivot_to_matrix(
    table: &RawTable,
    [sample_column, gene_column, value_column]: [usize; 3],
    diagnostics: &mut Diagnostics,
) -> Result<LabelledMatrix> {
    let is_ct = has_word(CT_KEYS, &normalise_key(&table.header.cells[value_column]));
    let (samples, genes) = (table.to_factor(sample_column), table.to_factor(gene_column));
    let mut wells: Vec<BTreeMap<usize, Vec<f64>>> = vec![BTreeMap::new(); samples.levels().len()];
    let mut repeat_count = 0;
    for (row, cell) in table.iter_column(value_column).enumerate() {
        let Some((sample, gene)) = samples.codes()[row].zip(genes.codes()[row]) else {
            diagnostics.record_dropped(
                EntityKind::Point,
                &format!("line {}", table.rows[row].line),
                "no sample or no gene",
            );
            continue;
        };
        let replicates = wells[sample].entry(gene).or_default();
        if !replicates.is_empty() && !is_ct {
            let problem = format!(
                "{} has a second value for {}",
                samples.levels()[sample],
                genes.levels()[gene]
            );
            return Err(Error::new(problem, "Keep one row for each.")
                .with_location(table.format_location(row, value_column)));
        }
        repeat_count += usize::from(!replicates.is_empty());
        replicates.push(if is_ct && cell::is_undetermined(cell) {
            f64::INFINITY
        } else {
            table.parse_number(row, value_column)?
        });
    }
    if repeat_count > 0 {
        diagnostics.add_note(format!(
            "{}: {repeat_count} wells repeat a sample and gene; their Ct values are averaged.",
            table.name
        ));
    }
    let average_replicates = |values: &Vec<f64>| {
        let mut finite_values: Vec<f64> =
            values.iter().copied().filter(|value| value.is_finite()).collect();
        finite_values.sort_by(f64::total_cmp);
        sigfold_stats::summary::compute_mean(&finite_values)
            .unwrap_or(values.iter().fold(f64::NAN, |a, &b| a.max(b)))
    };
    let mut builder = MatrixBuilder::default();
    for (sample, wells) in samples.levels().iter().zip(&wells) {
        let ids: Vec<String> = wells.keys().map(|&gene| genes.levels()[gene].clone()).collect();
        builder.add_sample(sample, &ids, wells.values().map(average_replicates).collect())?;
    }
    let mut matrix = builder.into_matrix()?;
    matrix.metadata.layout = Some("a row for each sample and gene");
    matrix.metadata.unit = if is_ct { Unit::Ct } else { Unit::Unknown };
    Ok(matrix)
}
