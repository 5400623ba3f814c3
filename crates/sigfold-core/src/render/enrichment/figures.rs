//! Running sums and the overview of normalised scores.

use sigfold_learn::{
    enrichment::{EnrichmentResults, EnrichmentRow, RunningSum},
    screening::MAX_FDR,
};
use sigfold_report::{Bars, Color, Figure, Heatmap, Layer, Xy, format_number, format_p};

use super::format_label;

const OVERVIEW_SET_COUNT: usize = 30;

/// Draws the top sets' normalised scores: bars for one contrast, a heat map for several.
pub fn draw_overview(results: &EnrichmentResults) -> Figure {
    let mut top_rows = results.select_top_rows(OVERVIEW_SET_COUNT);
    top_rows.sort_by(|a, b| {
        a.contrast
            .cmp(&b.contrast)
            .then(b.enrichment.normalised.total_cmp(&a.enrichment.normalised))
    });
    let format_name = |row: &&EnrichmentRow| {
        format!(
            "{}{}",
            format_label(results.library, row.set),
            if row.is_significant() { " *" } else { "" }
        )
    };
    let (names, title) = (top_rows.iter().map(format_name), "Normalised enrichment scores");
    let figure = if results.contrast_names.len() == 1 {
        let scores = top_rows.iter().map(|row| row.enrichment.normalised);
        Figure::new(
            "nes",
            title,
            Bars::new("Normalised enrichment score", names).series("", scores),
        )
    } else {
        let width = results.contrast_names.len();
        let mut scores = vec![f64::NAN; top_rows.len() * width];
        for row in &results.rows {
            if let Some(row_index) = top_rows.iter().position(|other| other.set == row.set) {
                scores[row_index * width + row.contrast] = row.enrichment.normalised;
            }
        }
        let contrasts = &results.contrast_names;
        Figure::new("nes", title, Heatmap::new("NES", names, contrasts, scores).diverging())
    };
    figure
            .caption(format!("The top sets at each end of each ranking. An asterisk marks an FDR below {MAX_FDR} in some ranking and, given expression, also across samples."))
            .how_to_read("A positive score puts the set at the top of the ranking: higher in the first group, or with a higher outcome or hazard.")
}

/// Draws the running enrichment score of one test, with a tick for each gene of the set.
pub fn draw_running_sum(results: &EnrichmentResults, running_sum: &RunningSum) -> Figure {
    let RunningSum { row, vertices, member_ranks } = running_sum;
    let contrast = &results.contrast_names[row.contrast];
    let (set, label) = (&results.library.names()[row.set], format_label(results.library, row.set));
    let line = Layer::line(
        vertices.iter().map(|vertex| vertex.0 as f64),
        vertices.iter().map(|vertex| vertex.1),
    );
    let ticks = Layer::rug(member_ranks.iter().map(|rank| f64::from(rank + 1)));
    let plot = Xy::new(format!("Rank in {contrast}"), "Running enrichment score")
        .layers([
            line.color(if row.enrichment.score < 0.0 { Color::Down } else { Color::Up }),
            ticks.color(Color::Black),
        ])
        .horizontal(0.0)
        .annotation(format!(
            "NES {}, FDR {}",
            format_number(row.enrichment.normalised),
            format_p(row.fdr)
        ));
    Figure::new(format!("running_sum_{set}"), format!("Running sum of {label}"), plot.title(label))
            .caption(format!("Ticks mark the set's {} genes, of which {} are in the leading edge.", row.set_size(), row.enrichment.leading_edge.len()))
            .how_to_read("The sum rises at each gene of the set and falls elsewhere; its maximum deviation from 0 is the enrichment score.")
}
