//! The formulas and the table of weights of a linear model.

use sigfold_model::scorers::linear::{LinearModel, LinearPredictor};
use sigfold_report::{Block, Table};

/// Longer formulas refer to the table of weights instead.
const MAX_FORMULA_TERMS: usize = 60;

/// Formats the formula of each score, in full if it is short enough.
pub fn format_formulas(model: &LinearModel, features: &[String], names: &[String]) -> Vec<Block> {
    let format_formula = |(name, predictor): (&String, &LinearPredictor)| {
        let used_features: Vec<usize> = (0..features.len())
            .filter(|&feature_index| predictor.weights[feature_index] != 0.0)
            .collect();
        let format_sign = |value: f64| if value < 0.0 { '−' } else { '+' };
        let format_term = |&feature_index: &usize| {
            let (weight, mean) = (predictor.weights[feature_index], model.means[feature_index]);
            format!(
                "\n    {} {} × ({} {} {})",
                format_sign(weight),
                weight.abs(),
                features[feature_index],
                format_sign(-mean),
                mean.abs()
            )
        };
        let terms = match used_features.len() {
            0..=MAX_FORMULA_TERMS => used_features.iter().map(format_term).collect(),
            term_count => format!(
                " + Σ weight × (value − mean), over the {term_count} rows of the table of weights"
            ),
        };
        Block::preformatted(format!("{name} = {}{terms}", predictor.intercept))
    };
    names.iter().zip(&model.scores).map(format_formula).collect()
}

/// Builds the table of non-zero weights, largest first within each score.
pub fn build_weight_table(
    model: &LinearModel,
    feature_label: &str,
    features: &[String],
    names: &[String],
) -> Table {
    let mut rows = Vec::new();
    for score_index in 0..model.scores.len() {
        let weights_per_sd = model.standardise_weights(score_index);
        let start = rows.len();
        rows.extend(
            (0..features.len())
                .filter(|&feature_index| weights_per_sd[feature_index] != 0.0)
                .map(|feature_index| (score_index, feature_index, weights_per_sd[feature_index])),
        );
        rows[start..].sort_by(|a, b| b.2.abs().total_cmp(&a.2.abs()));
    }
    let mut table = Table::new("weights", "Weights").labels(
        feature_label,
        features,
        rows.iter().map(|row| row.1),
    );
    if names.len() > 1 {
        table = table.labels("outcome", names, rows.iter().map(|row| row.0));
    }
    table
        .numbers(
            "weight",
            rows.iter().map(|&(score_index, feature_index, _)| {
                model.scores[score_index].weights[feature_index]
            }),
        )
        .numbers("mean", rows.iter().map(|row| model.means[row.1]))
        .numbers("sd", rows.iter().map(|row| model.sds[row.1]))
        .numbers("weight_per_sd", rows.iter().map(|row| row.2))
}
