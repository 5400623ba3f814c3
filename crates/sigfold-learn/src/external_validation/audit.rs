//! The audit of a validation cohort: restated outcomes, repeated samples and training samples.

use std::collections::HashMap;

use sigfold_data::{
    Diagnostics, EntityKind, RawExpression, ReadContext,
    audit::{self, FeatureKind},
    cohort::{Design, Fingerprints},
    genes::GeneIndex,
};
use sigfold_model::Model;
use sigfold_stats::Matrix;

use super::{ExternalCohort, SampleLocation, pairing::MIN_SAMPLE_COUNT, scoring::ScoredCohort};
use crate::{Error, Result};

/// The number of evenly spaced genes on which the samples of all cohorts are compared.
const MAX_GENE_COUNT: usize = 4000;
const TRAINING_OVERLAP_HINT: &str = "Give an independent cohort. For this one, the cross-validated estimate is in the report of the fit.";

/// Drops the features of `file` that restate the outcome, and rejects a model that uses one.
pub fn drop_restatements(
    model: &Model,
    file: &mut RawExpression,
    design: &Design,
    context: &mut ReadContext,
) -> Result<()> {
    let retained_rows = audit::select_predictors(file, FeatureKind::Expression, design, context)?;
    if retained_rows.len() == file.genes.len() {
        return Ok(());
    }
    let index = GeneIndex::new(&file.genes);
    let is_dropped = |gene: &&String| {
        index.find_exact_rows(gene).iter().any(|row| retained_rows.binary_search(row).is_err())
    };
    if let Some(gene) = model.scorer.genes().iter().find(is_dropped) {
        let problem = format!(
            "the model uses `{gene}`, which is a clinical variable or restates the outcome"
        );
        return Err(Error::input(
            &file.name,
            problem,
            "Fit or define the model on genes alone; --adjust takes covariates.",
        ));
    }
    file.keep_rows(&retained_rows);
    Ok(())
}

/// Merges replicate samples, keeps each patient in one cohort, and rejects a batch that is
/// confounded with the outcome.
pub fn audit_samples(
    model: &Model,
    scored: &ScoredCohort,
    ExternalCohort { design, locations, .. }: &mut ExternalCohort,
    context: &mut ReadContext,
) -> Result<()> {
    let values = combine_parts(scored, locations.len());
    let batch_column = model.batches.as_ref().map(|removal| removal.column.as_str());
    audit::check_batches(design, batch_column, &values, context)?;
    audit::join_replicates(design, &values, None, &mut context.diagnostics);

    // Cohorts are summarised as if they were independent.
    let get_cohort = |sample: usize| (locations[sample].file, design.cohorts.codes()[sample]);
    let mut labelled = design.list_labelled();
    labelled.sort_by_key(|&sample| get_cohort(sample));
    let mut patient_cohorts = HashMap::new();
    labelled.retain(|&sample| {
        *patient_cohorts.entry(design.patients[sample]).or_insert(get_cohort(sample))
            != get_cohort(sample)
    });
    exclude_samples(
        &labelled,
        "the patient is also in an earlier cohort",
        design,
        &mut context.diagnostics,
    );
    Ok(())
}

/// Returns the matrix of the genes common to all parts × the samples of the design.
fn combine_parts(cohort: &ScoredCohort, sample_count: usize) -> Matrix {
    let indices: Vec<GeneIndex> =
        cohort.parts.iter().map(|part| GeneIndex::new(part.0.genes())).collect();
    let smallest_gene_list = cohort
        .parts
        .iter()
        .map(|part| part.0.genes())
        .min_by_key(|genes| genes.len())
        .unwrap_or_default();
    let (mut values, mut row) = (Matrix::zeros(0, sample_count), vec![f64::NAN; sample_count]);
    for gene in
        smallest_gene_list.iter().step_by(smallest_gene_list.len().div_ceil(MAX_GENE_COUNT).max(1))
    {
        let Some(rows) = indices.iter().map(|index| index.find(gene)).collect::<Option<Vec<_>>>()
        else {
            continue;
        };
        for ((expression, samples), part_row) in cohort.parts.iter().zip(rows) {
            samples
                .iter()
                .zip(expression.values().row(part_row))
                .for_each(|(&sample, &value)| row[sample] = value);
        }
        values.push_row(&row);
    }
    values
}

/// Sets the outcomes to missing for patients with a sample in the model's training set.
pub fn exclude_training_samples(
    model: &Model,
    fingerprints: Option<&Fingerprints>,
    ExternalCohort { files, design, locations, .. }: &mut ExternalCohort,
    diagnostics: &mut Diagnostics,
) -> Result<()> {
    let mut training_flags = Vec::new();
    for file in files {
        let is_training_sample = fingerprints
            .and_then(|fingerprints| fingerprints.match_samples(&file.genes, &file.values));
        if is_training_sample.is_none() {
            if model.has_training_moments(file) {
                let problem = "its genes have the same means and SDs as the training samples, so it is the training cohort";
                return Err(Error::input(&file.name, problem, TRAINING_OVERLAP_HINT));
            }
            let cause = match fingerprints {
                Some(_) => "it shares too few genes with the fingerprints",
                None => "there is no fingerprints.json beside the model (see --fingerprints)",
            };
            diagnostics.add_warning(format!("{} could not be checked for training samples, since {cause}. Make sure that it has none.", file.name));
        }
        training_flags.push(is_training_sample);
    }
    let mut is_training_patient = vec![false; locations.len()];
    for (&SampleLocation { file, column }, &patient) in locations.iter().zip(&design.patients) {
        is_training_patient[patient] |= training_flags[file]
            .as_ref()
            .is_some_and(|is_training_sample| is_training_sample[column]);
    }
    let mut samples = design.list_labelled();
    let labelled_count = samples.len();
    samples.retain(|&sample| is_training_patient[design.patients[sample]]);
    if samples.is_empty() {
        return Ok(());
    }
    let problem = format!(
        "{} of the {labelled_count} samples with an outcome are training samples of the model",
        samples.len()
    );
    if labelled_count - samples.len() < MIN_SAMPLE_COUNT {
        return Err(Error::input("--expr", problem, TRAINING_OVERLAP_HINT));
    }
    diagnostics.add_warning(format!("{problem}, or of the same patients, and were excluded."));
    exclude_samples(&samples, "the model was trained on this patient", design, diagnostics);
    Ok(())
}

fn exclude_samples(
    samples: &[usize],
    reason: &str,
    design: &mut Design,
    diagnostics: &mut Diagnostics,
) {
    for &sample in samples {
        diagnostics.record_dropped(EntityKind::Sample, &design.table.samples()[sample], reason);
        design.outcomes.iter_mut().for_each(|outcome| outcome.set_missing(sample));
    }
}
