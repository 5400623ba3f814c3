//! Merging, filtering, normalisation and batch removal of a whole matrix, with a record of the steps.
//!
//! A step that uses all samples is not repeated within folds, and is marked so in the record.

mod batches;
mod cohorts;
mod scaling;

pub use batches::BatchComparison;
pub use cohorts::merge_cohorts;
use rayon::prelude::*;
pub use scaling::{LengthAnnotation, SampleNormalisation};
use sigfold_data::{
    Conversion, Diagnostics, EntityKind, RawExpression, Scale, format_truncated_list,
    read::record::Step,
};

/// The expression matrix during processing, with its metadata.
#[derive(Clone, Debug)]
pub struct WorkingMatrix {
    /// The current values.
    pub expression: RawExpression,
    /// The scale of the current values.
    pub scale: Scale,
    /// The cohort of each sample.
    pub cohorts: Vec<String>,
    /// The length of each gene; empty unless the input provides them.
    pub lengths: Vec<f64>,
    /// The housekeeping genes that the input names.
    pub housekeeping: Vec<String>,
    /// The steps applied, in order.
    pub steps: Vec<Step>,
}

impl WorkingMatrix {
    /// Starts from the `expression` of one cohort, which is on `scale`.
    pub fn new(expression: RawExpression, scale: Scale) -> Self {
        let cohorts = vec![expression.name.clone(); expression.samples.len()];
        Self {
            expression,
            scale,
            cohorts,
            lengths: Vec::new(),
            housekeeping: Vec::new(),
            steps: Vec::new(),
        }
    }

    /// Converts the values to log2, unless they are logarithms already.
    pub fn convert_to_log2(&mut self, diagnostics: &mut Diagnostics) {
        if self.scale.is_logged() {
            diagnostics.add_note("The values are logarithms already, and are not logged again.");
        }
        self.log_transform(self.scale.to_working_scale());
    }

    /// Appends a step to the record.
    pub fn record_step(&mut self, text: impl Into<String>, uses_all_samples: bool) {
        self.steps.push(Step { text: text.into(), uses_all_samples });
    }

    /// Replaces each value by `transform(value, gene, sample)`.
    fn transform_values(&mut self, transform: impl Fn(f64, usize, usize) -> f64 + Sync) {
        let rows =
            self.expression.values.values_mut().par_chunks_mut(self.expression.samples.len());
        rows.enumerate().for_each(|(gene, values)| {
            values
                .iter_mut()
                .enumerate()
                .for_each(|(sample, value)| *value = transform(*value, gene, sample));
        });
    }

    fn retain_genes(&mut self, genes: &[usize]) {
        self.expression.values.keep_rows(genes);
        self.expression.genes =
            genes.iter().map(|&gene| self.expression.genes[gene].clone()).collect();
        self.lengths = genes.iter().filter_map(|&gene| self.lengths.get(gene).copied()).collect();
    }

    /// Converts the values to the log2 scale `to`, unless they are already on it.
    fn log_transform(&mut self, to: Scale) {
        let from = if self.scale == Scale::Counts { Scale::Linear } else { self.scale };
        if from != to {
            self.transform_values(|value, _, _| Conversion::new(from, to).apply(value));
            self.record_step(format!("values brought to {}", to.describe()), false);
        }
        self.scale = to;
    }

    /// Reports samples without reads, whose counts per million are missing values.
    pub fn report_empty_samples(&self, diagnostics: &mut Diagnostics) {
        let RawExpression { samples, values, .. } = &self.expression;
        let is_empty = |&sample: &usize| values.rows().all(|gene| gene[sample].is_nan());
        let empty_samples: Vec<&String> = (0..samples.len())
            .filter(is_empty)
            .map(|sample_index| &samples[sample_index])
            .collect();
        empty_samples.iter().for_each(|id| {
            diagnostics.record_dropped(
                EntityKind::Sample,
                id,
                "no reads or values; its column is NA",
            )
        });
        if !empty_samples.is_empty() {
            diagnostics.add_warning(format!(
                "Samples without reads or values are all NA: {}.",
                format_truncated_list(empty_samples, 8)
            ));
        }
    }

    /// Converts to the log values that every method uses; counts first become counts per million.
    fn convert_to_working_scale(&mut self, to: Scale) {
        if self.scale == Scale::Counts {
            self.scale_per_million(&vec![1.0; self.expression.samples.len()]);
            self.record_step("counts per million", false);
        }
        self.log_transform(to);
    }
}
