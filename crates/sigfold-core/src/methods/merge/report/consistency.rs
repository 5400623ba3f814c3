//! The replication rate of the significant pairs at the top of each ranking.

use sigfold_learn::methods::merge::{
    CONTROL_COUNT, METHOD_RANKING_COUNT, MergeAnalysis, ReplicationCurve, ReplicationOverlap,
    ReplicationRate, ReplicationResults, ReplicationSource,
};
use sigfold_report::{Block, Color, Figure, Layer, Summary, Table, Xy, row};

use super::get_ranking_color;

/// A rate from fewer pairs is too noisy to plot.
const MIN_PLOTTED_PAIRS: f64 = 10.0;

pub fn build_blocks(analysis: &MergeAnalysis, results: &ReplicationResults) -> Vec<Block> {
    let ReplicationResults { depths, curves, random_orders, permuted_responses, overlaps } =
        results;
    let setting_text = match analysis.replication {
        Some(ReplicationSource::Splits { discovery_size, split_count }) => {
            format!(
                "in the other patients, over {split_count} discoveries in {discovery_size} random patients"
            )
        }
        _ => "in the replication cohort".to_owned(),
    };
    let mut table = Table::new("consistency", "Consistency").header([
        "method",
        "top_genes",
        "significant",
        "replicated",
        "rate",
        "low",
        "high",
    ]);
    let controls = [("random orders", random_orders), ("shuffled responses", permuted_responses)];
    for (name, rates) in
        curves.iter().map(|curve| (&curve.ranking[..], &curve.rates)).chain(controls)
    {
        for (depth, rate) in depths.iter().zip(rates) {
            let (low, high) = (rate.interval.low, rate.interval.high);
            table.push_row(row![name, depth, rate.tested, rate.replicated, rate.value, low, high]);
        }
    }

    let x: Vec<f64> = depths.iter().map(|&depth| depth as f64).collect();
    let is_plotted =
        |rate: &ReplicationRate| rate.tested * overlaps.len() as f64 >= MIN_PLOTTED_PAIRS;
    let select_plotted = |rates: &[ReplicationRate], get_field: fn(&ReplicationRate) -> f64| {
        Vec::from_iter(
            rates.iter().map(|rate| if is_plotted(rate) { get_field(rate) } else { f64::NAN }),
        )
    };
    let draw_line = |index: usize| {
        Layer::line(&x, select_plotted(&curves[index].rates, |rate| rate.value))
            .name(&curves[index].ranking)
            .color(get_ranking_color(index))
    };
    let build_figure = |kind: usize,
                        (name, title): (&str, &str),
                        baselines: std::ops::Range<usize>| {
        let (band_name, control_text) = [
            ("random orders", "random orders of the genes"),
            ("permuted responses", "MERGE rankings fitted to permuted responses"),
        ][kind];
        let low = select_plotted(controls[kind].1, |rate| rate.interval.low);
        let high = select_plotted(controls[kind].1, |rate| rate.interval.high);
        let plot = Xy::new("Top N genes, or as many pairs", "Proportion replicated")
            .layer(Layer::band(&x, &low, &high).name(band_name).color(Color::Grey))
            .layers([0].into_iter().chain(baselines).map(draw_line))
            .log_x();
        let caption = format!(
            "Of the significant pairs at the top of a ranking, the proportion with p below 0.05 and the same sign {setting_text}. \
             The band covers 95% of {CONTROL_COUNT} {control_text}. Rates of under {MIN_PLOTTED_PAIRS} pairs are not drawn."
        );
        let note = "Higher is better. A curve is flat once its ranking includes all the significant pairs that it can report.";
        Block::from(
            Figure::new(name, title, plot)
                .caption(caption)
                .how_to_read(note)
                .data_in("consistency"),
        )
    };

    let mut blocks = vec![Block::heading("Replication")];
    blocks.push(build_conclusion(depths, curves, analysis.top_gene_count, &setting_text));
    if curves[0].rates.iter().any(is_plotted) {
        blocks.push(build_figure(
            0,
            ("consistency", "Consistency against baseline methods"),
            1..METHOD_RANKING_COUNT,
        ));
        blocks.push(build_figure(
            1,
            ("consistency_simple", "Consistency against simple rankings"),
            METHOD_RANKING_COUNT..curves.len(),
        ));
    }
    blocks.extend([table.file_only().into(), tabulate_overlap(overlaps)]);
    blocks
}

fn build_conclusion(
    depths: &[usize],
    curves: &[ReplicationCurve],
    top_gene_count: usize,
    setting_text: &str,
) -> Block {
    let depth_index = depths.partition_point(|&depth| depth <= top_gene_count) - 1;
    let rates = Vec::from_iter(curves.iter().map(|curve| &curve.rates));
    let format_percent = |rate: ReplicationRate| format!("{:.0}%", 100.0 * rate.value);
    let baselines = (1..curves.len()).filter(|&baseline| rates[baseline][depth_index].tested > 0.0);
    let best = baselines
        .max_by(|&a, &b| rates[a][depth_index].value.total_cmp(&rates[b][depth_index].value));
    let text = match best.filter(|_| rates[0][depth_index].tested > 0.0) {
        None => {
            format!(
                "No significant pair of the {} top genes could be tested {setting_text}.",
                depths[depth_index]
            )
        }
        Some(best) => format!(
            "Of the significant pairs of MERGE's {} top genes, {} replicate {setting_text}; of all significant pairs, {}. \
             The best other ranking at that depth is {} ({}).",
            depths[depth_index],
            format_percent(rates[0][depth_index]),
            format_percent(rates[0][depths.len() - 1]),
            curves[best].ranking,
            format_percent(rates[best][depth_index])
        ),
    };
    Summary::new().conclusion(text).into()
}

fn tabulate_overlap(overlaps: &[ReplicationOverlap]) -> Block {
    let rows = overlaps.iter().zip(1..).map(|(overlap, run_number)| {
        let ReplicationOverlap { significant, others, permutation_p } = *overlap;
        row![
            run_number,
            significant.tested,
            significant.replicated,
            significant.compute_rate(),
            others.compute_rate(),
            permutation_p
        ]
    });
    Table::new("overlap", "Overlap of discovered and replicated pairs")
        .header(["discovery", "significant", "replicated", "rate", "rate_of_other_pairs", "permutation_p"])
        .rows(rows)
        .caption("The test permutes the patients of the replication, since the pairs are not independent.")
        .into()
}
