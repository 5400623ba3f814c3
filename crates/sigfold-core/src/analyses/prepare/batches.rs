//! The batches of `prepare`, and their principal components before and after removal.

use sigfold_data::{Factor, ReadContext, Table};
use sigfold_learn::preparation::WorkingMatrix;
use sigfold_report::{Figure, Grid};
use sigfold_stats::pca::Pca;

use super::Prepare;
use crate::{
    Error, Result,
    render::{components::draw_pca, shorten_names},
};

impl Prepare {
    pub(super) fn remove_batches(
        &self,
        matrix: &mut WorkingMatrix,
        read_context: &mut ReadContext,
    ) -> Result<Option<Figure>> {
        let file_batches = Factor::new(matrix.cohorts.iter().map(|name| Some(name.as_str())));
        if self.batch.is_none() && self.batch_method.is_none() {
            if file_batches.levels().len() > 1 {
                read_context.diagnostics.add_warning(
                    "The merged files retain their batch effects; `--batch file` removes them.",
                );
            }
            let error = Error::input("--protect", "there is no batch removal", "Add --batch.");
            return if self.protect.is_empty() { Ok(None) } else { Err(error) };
        }
        let table = Table::read(&self.samples, &matrix.expression.samples, read_context)?;
        let is_file_alias =
            |name: &str| ["file", "cohort"].contains(&name) && table.find_column(name).is_none();
        let batches = match self.batch.as_deref().filter(|name| !is_file_alias(name)) {
            Some(name) => table.require_column(name, "--batch")?.to_factor(),
            None => file_batches,
        };
        let method = self.batch_method.unwrap_or_default();
        let comparison = matrix.remove_batches(
            &batches,
            method,
            &table,
            &self.protect,
            &mut read_context.diagnostics,
        )?;

        let names = shorten_names(batches.levels());
        let labels: Vec<&str> =
            batches.codes().iter().flatten().map(|&code| names[code].as_str()).collect();
        let draw_panel = |(title, pca): (&str, Option<Pca>)| {
            Some(draw_pca(title, &pca?, &matrix.expression.samples, &labels))
        };
        let panels: Vec<_> = [("Before", comparison.before), ("After", comparison.after)]
            .into_iter()
            .filter_map(draw_panel)
            .collect();
        Ok((!panels.is_empty()).then(|| {
            Figure::new("pca", "Batches before and after removal", Grid::new(panels))
                .caption(format!("Principal components of the {} genes most variable before removal.", comparison.gene_count))
                .how_to_read("Batches should overlap after removal. Any difference in case mix between them is also removed.")
        }))
    }
}
