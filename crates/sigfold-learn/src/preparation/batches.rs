//! Batch removal, with the principal components before and after.

use sigfold_data::{BatchMethod, Covariates, Diagnostics, Factor, Table};
use sigfold_stats::{normalise::batch::BatchStatistics, pca::Pca};

use super::WorkingMatrix;
use crate::{
    Error, Result,
    quality::{compute_principal_components, select_variable_genes},
};

/// The first two principal components, where both exist, before and after batch removal.
#[derive(Clone, Debug)]
pub struct BatchComparison {
    /// The number of genes used: those that were most variable before removal.
    pub gene_count: usize,
    /// The components before removal.
    pub before: Option<Pca>,
    /// The components after removal.
    pub after: Option<Pca>,
}

impl WorkingMatrix {
    /// Removes the differences between `batches`, and preserves the effects of the
    /// `protected_columns` of `table`. Both `batches` and `table` are in the order of the samples.
    pub fn remove_batches(
        &mut self,
        batches: &Factor,
        method: BatchMethod,
        table: &Table,
        protected_columns: &[String],
        diagnostics: &mut Diagnostics,
    ) -> Result<BatchComparison> {
        let covariates = Covariates::new(table, protected_columns)?;
        let get_batch_code = |(sample, id): (usize, &String)| {
            batches.codes()[sample].filter(|_| covariates.is_complete(sample)).ok_or_else(|| {
                let problem = format!("sample `{id}` has no batch, or no value for --protect");
                Error::input("--batch", problem, "Give every sample one.")
            })
        };
        let codes: Vec<usize> = self
            .expression
            .samples
            .iter()
            .enumerate()
            .map(get_batch_code)
            .collect::<Result<_>>()?;
        let members = batches.list_groups();
        if members.len() < 2 || members.len() == codes.len() {
            let problem = format!("the {} samples are in {} batch(es)", codes.len(), members.len());
            return Err(Error::input(
                "--batch",
                problem,
                "Name a column that puts the samples in a few groups.",
            ));
        }
        if members.iter().any(|batch| batch.len() < 3) {
            diagnostics.add_warning("A batch has fewer than 3 samples, so removing it also removes biological variation.");
        }

        self.convert_to_working_scale(self.scale.to_working_scale());
        let genes = select_variable_genes(&self.expression.values);
        let before = compute_principal_components(self.expression.values.select_rows(&genes));
        let fitted = BatchStatistics::new(&self.expression.values, &members, covariates.values())
            .ok_or_else(|| {
            let problem = "the batches, or the other columns, explain one of these columns";
            Error::input("--protect", problem, "Omit it; its effect is confounded with theirs.")
        })?;
        let (correction, unadjusted_count) = method.compute_correction(&fitted);
        if unadjusted_count > 0 {
            diagnostics.add_note(format!(
                "ComBat does not adjust the {unadjusted_count} genes that do not vary within some batch."
            ));
        }
        correction.apply(&mut self.expression.values, &codes, covariates.values());
        let mut text = format!("{} batches removed by {}", members.len(), method.describe());
        if !protected_columns.is_empty() {
            text += &format!(
                ", keeping the effects of {}, which must not be outcomes",
                protected_columns.join(" and ")
            );
        }
        self.record_step(text, true);
        let after = compute_principal_components(self.expression.values.select_rows(&genes));
        Ok(BatchComparison { gene_count: genes.len(), before, after })
    }
}
