//! Gene panels as candidates, and their performance by size.

use sigfold_learn::{
    methods::panel::GenePanelMethod,
    training::TrainingSet,
    validation::{CrossValidationResult, Fitted, Method},
};
use sigfold_report::{Block, Figure, Layer, Xy};
use sigfold_stats::metrics::Estimate;

use crate::{
    Result,
    methods::{MethodReport, PreparedMethod},
};

impl PreparedMethod for GenePanelMethod {
    fn method_name(&self) -> &str {
        self.name()
    }

    fn fit_and_render(&self, training: &TrainingSet) -> Result<Fitted<Vec<Block>>> {
        Ok(self.fit(training)?.map_details(|(), _| Vec::new()))
    }
}

impl MethodReport for GenePanelMethod {
    fn format_title(&self) -> String {
        "Gene panel".into()
    }

    fn describe(&self) -> Vec<Block> {
        let text = "A panel is a ridge regression on the first genes to enter the path of an elastic net (L1 ratio 0.5).";
        vec![Block::methods(text)]
    }
}

/// Plots the cross-validated performance of each panel, if there are any.
pub fn plot_performance_by_size(
    result: &CrossValidationResult,
    panels: &[(String, usize)],
) -> Option<Block> {
    let evaluator = result.held_out_evaluator().filter(|_| !panels.is_empty())?;
    let estimate_mean = |name: &str| {
        evaluator.estimate_mean(result.held_out.iter().find(|model| model.name == name)?)
    };
    let (sizes, estimates): (Vec<f64>, Vec<Estimate>) = (panels.iter().rev())
        .filter_map(|(name, size)| Some((*size as f64, estimate_mean(name)?)))
        .unzip();
    let iter_values = || estimates.iter().map(|estimate| estimate.value);
    let y_label = format!("Cross-validated {}", evaluator.primary_metric().label());
    let mut plot = Xy::new("Genes in the panel", y_label).layers([
        Layer::line(&sizes, iter_values()),
        Layer::error_bars(
            &sizes,
            iter_values(),
            estimates.iter().map(|estimate| estimate.interval.low),
            estimates.iter().map(|estimate| estimate.interval.high),
        ),
    ]);
    if let Some(ensemble) = estimate_mean("ensemble") {
        plot = plot.horizontal(ensemble.value);
    }
    let figure = Figure::new("skill_by_size", "Performance by panel size", plot.log_x())
        .caption("Panels of each size, with genes selected within each fold, and 95% CIs.")
        .how_to_read("A dashed line is the ensemble of all genes, if it was compared. Where the curve levels off, more genes add little.");
    (!sizes.is_empty()).then(|| figure.into())
}
