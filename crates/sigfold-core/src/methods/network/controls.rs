//! The cross-validated performance of the control models.

use sigfold_learn::methods::network::{ControlResults, PanelKind, RandomModelTest};
use sigfold_report::{Block, Color, Figure, Grid, Layer, Summary, Table, Xy, format_p, row};

use crate::render::draw_null_distribution;

pub fn build_blocks(controls: &ControlResults) -> Vec<Block> {
    let fold_description =
        if controls.uses_outer_folds { "the folds of the first repeat" } else { "5 random folds" };
    let mut blocks = vec![Block::heading("Does the network help?")];
    blocks.extend(report_performance_by_size(controls, fold_description));
    blocks.extend(report_random_models(controls, fold_description).into_iter().flatten());
    blocks
}

fn report_performance_by_size(controls: &ControlResults, fold_description: &str) -> [Block; 2] {
    let mut table = Table::new("skill_by_size", "Performance by model size")
        .header(["model", "cap", "genes", "estimate", "low", "high"]);
    let mut plot =
        Xy::new("Genes in the model", format!("Cross-validated {}", controls.metric.label()))
            .log_x();
    for (series, kind) in PanelKind::ALL.into_iter().enumerate() {
        let mut columns: [Vec<f64>; 4] = Default::default();
        for panel in controls.panels.iter().filter(|panel| panel.kind == kind) {
            let (value, interval) = (panel.estimate.value, panel.estimate.interval);
            let point = [panel.mean_gene_count, value, interval.low, interval.high];
            table.push_row(row![
                kind.label(),
                panel.gene_limit,
                point[0],
                point[1],
                point[2],
                point[3]
            ]);
            columns.iter_mut().zip(point).for_each(|(column, value)| column.push(value));
        }
        let [genes, value, low, high] = &columns;
        let layers = [
            Layer::line(genes, value).name(kind.label()),
            Layer::error_bars(genes, value, low, high),
        ];
        plot = plot.layers(layers.map(|layer| layer.color(Color::Series(series))));
    }
    let figure = Figure::new("skill_by_size", "Performance by model size", plot)
        .caption(format!("Models of the top-ranked genes under several limits, before and after pruning, with 95% CIs; on {fold_description}."))
        .how_to_read("Pruning helps only where its curve lies above the other at the same number of genes.");
    [figure.data_in("skill_by_size").into(), table.file_only().into()]
}

fn report_random_models(controls: &ControlResults, fold_description: &str) -> Option<[Block; 3]> {
    let tests @ [all_genes, selected_genes] = controls.random_tests.as_ref()?;
    let mut table = Table::new("random_models", "Models of random genes")
        .header(["genes", "models", "observed", "median", "p"]);
    for RandomModelTest { kind, null, median, p } in tests {
        table.push_row(row![kind.label(), null.values.len(), null.observed, *median, *p]);
    }
    let describe_result = |p: f64| if p < 0.05 { "better" } else { "not clearly better" };
    let conclusion = format!(
        "At equal size it is {} than ridge models of random genes (p = {}), and {} than random subsets of the selected genes (p = {}).",
        describe_result(all_genes.p),
        format_p(all_genes.p),
        describe_result(selected_genes.p),
        format_p(selected_genes.p)
    );
    let panels = tests.iter().map(|test| {
        draw_null_distribution(&test.null, controls.metric, "Models").title(test.kind.label())
    });
    let figure = Figure::new("random_models", "Models of random genes", Grid::new(panels))
        .caption(format!("The cross-validated performance of {} ridge models of each kind, as large as the pruned one; on {fold_description}.", controls.random_model_count))
        .how_to_read("The dashed line is the model. Random genes test the selection; random selected genes test what the network adds to it.");
    Some([Summary::new().conclusion(conclusion).into(), figure.into(), table.into()])
}
