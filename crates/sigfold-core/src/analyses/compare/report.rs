//! The sections of the report that explain the selection.

use sigfold_data::pluralise_count;
use sigfold_learn::{
    methods::selector::{INNER_FOLD_COUNT, ModelSelection},
    validation::CrossValidationResult,
};
use sigfold_report::{Block, Summary, Table};

use super::panels::plot_performance_by_size;
use crate::{
    Context, Output, Result,
    methods::{MethodReport, linear::build_weight_blocks},
};

const COMPARATOR_DESCRIPTION: &str = "For comparison only, a random forest (200 trees) and a support vector machine (Gaussian \
    kernel, cost 1) were fitted on the 500 genes with the strongest univariate association, as regressions of the residuals of the model without genes.";

pub struct SelectionReport<'a> {
    /// The candidates' names.
    pub names: Vec<&'a str>,
    /// The names and sizes of the candidates that are gene panels.
    pub panels: Vec<(String, usize)>,
    /// The selection on the full cohort.
    pub selection: ModelSelection,
    pub selected_method: &'a dyn MethodReport,
    /// The number of outer folds that selected each candidate.
    pub fold_counts: Vec<usize>,
}

impl MethodReport for SelectionReport<'_> {
    fn format_title(&self) -> String {
        "The best model".into()
    }

    fn describe(&self) -> Vec<Block> {
        let selection_text = Block::methods(format!(
            "Within each training set, {} were compared by {INNER_FOLD_COUNT}-fold cross-validation. {} was kept unless \
             another exceeded it by one standard error of the difference, or was equivalent with fewer genes; this selection is \
             reported as best. {COMPARATOR_DESCRIPTION}",
            self.names.join(", "),
            self.names[0],
        ));
        [vec![selection_text], self.selected_method.describe()].concat()
    }

    fn extend_report(
        &self,
        result: &CrossValidationResult,
        output: &mut Output,
        _: &mut Context,
    ) -> Result<()> {
        let summary = Summary::new().conclusion(self.explain_selection());
        output
            .report
            .push(summary.field("Method chosen", self.names[self.selection.selected_index]));
        output.report.extend(build_weight_blocks(result));
        output.report.push(Block::heading("Model selection"));
        output.report.push(self.build_table());
        output.report.extend(plot_performance_by_size(result, &self.panels));
        Ok(())
    }
}

impl SelectionReport<'_> {
    /// Explains why the saved model was selected.
    fn explain_selection(&self) -> String {
        let Self { names, fold_counts, .. } = self;
        let (selected_index, fold_count) =
            (self.selection.selected_index, fold_counts.iter().sum::<usize>());
        let mut text =
            format!("The saved model is {}: {}.", names[selected_index], self.state_reason());
        let modal_index =
            (0..names.len()).rev().max_by_key(|&index| fold_counts[index]).unwrap_or(0);
        if fold_counts[selected_index] > 0 {
            text += &format!(
                " It was chosen in {} of {fold_count} folds.",
                fold_counts[selected_index]
            );
        } else if fold_count > 0 {
            text += &format!(
                " No fold chose it; {} was chosen in {} of {fold_count}. Each fold chose from fewer samples, so \
                 the choice is unstable: best estimates the procedure, and the row {} this method alone.",
                names[modal_index], fold_counts[modal_index], names[selected_index]
            );
        }
        text
    }

    fn state_reason(&self) -> String {
        let ModelSelection { selected_index, gene_counts, performances, selection_scores } =
            &self.selection;
        let names = &self.names;
        let prefix = "in the inner cross-validation of all samples";
        let best_index = (0..names.len())
            .filter(|&index| !selection_scores[index].is_nan())
            .min_by(|&a, &b| selection_scores[b].total_cmp(&selection_scores[a]));
        match best_index {
            _ if names.len() == 1 => "it is the only candidate".to_owned(),
            None => {
                "it is the default, and the samples are too few for an inner comparison".to_owned()
            }
            Some(best_index) if best_index != *selected_index => format!(
                "{prefix} it was equivalent to {} ({:.3} against {:.3}), with {} against {}",
                names[best_index],
                performances[*selected_index],
                performances[best_index],
                pluralise_count(gene_counts[*selected_index], "gene"),
                gene_counts[best_index]
            ),
            Some(0) => format!(
                "it is the default, and {prefix} no eligible method exceeded it by one standard error"
            ),
            Some(_) => format!(
                "{prefix} it exceeded the default, {}, by at least one standard error ({:.3} against {:.3})",
                names[0], performances[*selected_index], performances[0]
            ),
        }
    }

    /// Builds `choices.tsv`.
    fn build_table(&self) -> Table {
        let Self { names, fold_counts, .. } = self;
        let fold_count = fold_counts.iter().sum::<usize>() as f64;
        Table::new("choices", "Selection frequencies")
            .texts("model", names)
            .numbers("share_of_folds", fold_counts.iter().map(|&count| count as f64 / fold_count))
            .column("chosen", (0..names.len()).map(|index| index == self.selection.selected_index))
            .column("genes", self.selection.gene_counts.iter().copied())
            .numbers("inner_performance", &self.selection.performances)
            .numbers("merit", &self.selection.selection_scores)
            .caption(
                "How often the folds chose each method, and the comparison on all samples that chose the saved model. \
                 merit is the difference from the first method minus one standard error. The estimate of best accounts for this \
                 choice; that of the highest row of the performance table does not.",
            )
    }
}
