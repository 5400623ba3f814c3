//! The expression of the modules in groups of samples.

use sigfold_learn::coexpression::{ConsensusGraph, GroupMeans};
use sigfold_report::{Block, Figure, Heatmap, Table, row};

use super::format_row_names;

pub fn build_blocks(means: &GroupMeans, graph: &ConsensusGraph) -> [Block; 2] {
    let mut table = Table::new("module_expression", "Modules by sample group")
        .header(["module", "group", "mean_z"]);
    for (module, module_means) in graph.modules.iter().zip(&means.module_means) {
        for (group, &mean) in means.groups.iter().zip(module_means) {
            table.push_row(row![graph.module_name(module), group, mean]);
        }
    }
    let rows = format_row_names(graph);
    let plot = Heatmap::new(
        "Mean z-score",
        &rows,
        means.groups,
        &means.module_means[..rows.len()].concat(),
    );
    let figure = Figure::new("module_expression", "Expression of the modules", plot.diverging())
            .caption("The mean z-score of each module's genes in each group. Genes negatively correlated with the module's hub are negated.")
            .how_to_read("Red indicates higher expression. Differences are valid only if all groups were measured and normalised in the same way.");
    [figure.data_in("module_expression").into(), table.file_only().into()]
}
