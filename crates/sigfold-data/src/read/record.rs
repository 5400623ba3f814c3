//! The sidecar record that `prepare` writes for a matrix, reported whenever the matrix is read.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{RawExpression, ReadContext};

/// The suffix that is appended to the file name of a matrix to form that of its record.
pub const FILE_SUFFIX: &str = ".prepare.json";

/// The processing history of a matrix.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Record {
    /// The checksum of the values, from [`compute_checksum`].
    pub checksum: String,
    /// The steps, in order.
    pub steps: Vec<Step>,
    /// The column whose batch effects were removed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub batch_column: Option<String>,
    /// The columns whose effects were preserved during batch removal.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub protected_columns: Vec<String>,
}

/// One processing step.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Step {
    /// The description of the step, as a clause.
    pub text: String,
    /// Whether one sample's result depends on the others.
    pub uses_all_samples: bool,
}

/// Computes a checksum of the values, which verifies that a record still belongs to its matrix.
pub fn compute_checksum(expression: &RawExpression) -> String {
    let finite_values = expression.values.values().iter().filter(|value| value.is_finite());
    let update_checksum =
        |checksum: u64, value: &f64| checksum.rotate_left(7).wrapping_add((value + 0.0).to_bits());
    format!("{:016x}", finite_values.fold(0, update_checksum))
}

/// Loads the record of the matrix at `path`, if there is one whose checksum matches `expression`.
pub fn load_record(path: &Path, expression: &RawExpression) -> Option<Record> {
    let record_path = PathBuf::from(format!("{}{FILE_SUFFIX}", path.display()));
    let text = record_path
        .is_file()
        .then(|| super::read_to_string(&record_path, &mut ReadContext::default()))?;
    let record: Record = serde_json::from_str(&text.ok()?).ok()?;
    (record.checksum == compute_checksum(expression)).then_some(record)
}

/// Adds the record of the matrix at `path` to `context`, if there is one.
pub(super) fn report_record(path: &Path, expression: &RawExpression, context: &mut ReadContext) {
    let Some(record) = load_record(path, expression) else { return };
    let steps = &record.steps;
    let texts: Vec<&str> = steps.iter().map(|step| step.text.as_str()).collect();
    context.diagnostics.add_note(format!(
        "{} was made by sigfold prepare: {}.",
        expression.name,
        texts.join("; ")
    ));
    let pooled_steps =
        steps.iter().filter(|step| step.uses_all_samples).map(|step| step.text.as_str());
    let pooled_steps: Vec<&str> = pooled_steps.collect();
    if !pooled_steps.is_empty() {
        context.diagnostics.add_warning(format!(
            "{} was prepared over all its samples at once ({}). Held-out samples had a say in that, and a new patient cannot be given the same; `fit --normalise` and `--batch` avoid both.",
            expression.name,
            pooled_steps.join("; ")
        ));
    }
    context.sources.prepare_records.push((expression.name.clone(), record));
}
