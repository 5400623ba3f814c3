//! Scores compared between strata, such as tissues or subtypes.

use sigfold_learn::evaluation::{CohortEvaluator, StratumMeans, StratumScores};
use sigfold_report::{Block, Boxes, Figure, Layer, Table, Xy, row};

use super::formatting::format_p_clause;

/// Builds a box plot and a table of the scores of each stratum. `ids` are those of all samples.
pub fn build_stratum_score_blocks(strata: &[StratumScores], ids: &[String]) -> [Block; 2] {
    let mut table = Table::new("scores_by_stratum", "Scores by stratum")
        .header(["stratum", "n", "median", "mean"]);
    let mut plot = Boxes::new("Stratum", "Score");
    for StratumScores { name, samples, scores, median, mean } in strata {
        table.push_row(row![name, scores.len(), *median, *mean]);
        plot = plot.group(name, scores).tooltips(samples.iter().map(|&sample| &ids[sample]));
    }
    let figure = Figure::new("scores_in_strata", "Scores by stratum", plot)
        .caption("The score of each sample, with the strata in the order of their medians.")
        .how_to_read(
            "Differences hold only if all strata were measured and normalised in the same way.",
        );
    [figure.into(), table.into()]
}

/// Plots each stratum's mean score against its mean outcome.
pub fn plot_stratum_means(means: &StratumMeans, evaluator: &CohortEvaluator) -> Block {
    let StratumMeans { names, predicted, observed, correlation, p } = means;
    let test = p.map(|p| format!(", {}", format_p_clause(p))).unwrap_or_default();
    let plot = Xy::new("Mean score", format!("Mean {}", evaluator.design.outcomes[0].name()))
        .layer(Layer::points(predicted, observed).tooltips(names).labels(names.iter().enumerate()))
        .annotation(format!("r = {correlation:.2}{test}"));
    let setting = evaluator.setting.label();
    Figure::new("stratum_means", "Means of the strata", plot.square())
        .caption(format!("The mean {setting} score of each stratum against its mean outcome, with Pearson's r."))
        .how_to_read("Means agree better than samples do. For one sample, see the performance within strata.")
        .into()
}
