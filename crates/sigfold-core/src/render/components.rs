//! Samples on their first two principal components.

use sigfold_report::{Layer, Xy};
use sigfold_stats::pca::Pca;

/// Draws the first two components of `pca`, coloured by `groups` unless that is empty.
pub fn draw_pca(title: &str, pca: &Pca, samples: &[String], groups: &[&str]) -> Xy {
    let format_axis_label = |component: usize| {
        format!("PC{} ({:.0}%)", component + 1, 100.0 * pca.variance_proportions[component])
    };
    let points = Layer::points(pca.scores.row(0), pca.scores.row(1)).tooltips(samples);
    let points = if groups.is_empty() { points } else { points.groups(groups) };
    Xy::new(format_axis_label(0), format_axis_label(1)).title(title).layer(points)
}
