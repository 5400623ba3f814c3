//! Groups samples by patient, so that no patient is in both a training and a test set.

use std::collections::HashMap;

use crate::{Diagnostics, Factor, Result, Table, barcode::Barcode, table::Column};

/// Returns a patient number for each sample. A sample without a patient gets a unique number.
pub fn assign_patients(
    table: &Table,
    column_name: Option<&str>,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<usize>> {
    let sample_count = table.samples().len();
    let column = match column_name {
        Some(name) => Some(table.require_column(name, "--patient")?),
        None => table.find_patient_column(None).map(Column::require_consistent).transpose()?,
    };
    // A barcode identifies its patient even if no table does.
    let barcodes: Vec<Option<Barcode>> =
        table.list_barcodes().iter().map(|id| Barcode::parse(id)).collect();
    let mut labels: Vec<Option<&str>> =
        column.map_or(vec![None; sample_count], |column| column.labels().collect());
    let label_pairs = barcodes
        .iter()
        .zip(&labels)
        .filter_map(|(barcode, label)| Some((&barcode.as_ref()?.patient, (*label)?)));
    let patient_labels: HashMap<&String, &str> = label_pairs.collect();
    for (label, barcode) in labels.iter_mut().zip(&barcodes) {
        *label = label.or(barcode.as_ref().map(|barcode| {
            patient_labels.get(&barcode.patient).copied().unwrap_or(&barcode.patient)
        }));
    }
    // A patient's number is their first sample's index, so the spelling of ids has no effect.
    let mut first_samples = HashMap::new();
    let factor = Factor::new(labels);
    let assign_number = |(sample, code): (usize, &Option<usize>)| {
        code.map_or(sample, |code| *first_samples.entry(code).or_insert(sample))
    };
    let patients: Vec<usize> = factor.codes().iter().enumerate().map(assign_number).collect();
    let patient_count = (0..sample_count).filter(|&sample| patients[sample] == sample).count();
    if patient_count < sample_count {
        diagnostics.add_note(format!(
            "The {sample_count} samples come from {patient_count} patients ({}); a patient's \
             samples stay together.",
            column.map_or("by their barcodes".to_owned(), |column| format!(
                "column `{}`",
                column.name()
            ))
        ));
    }
    Ok(patients)
}
