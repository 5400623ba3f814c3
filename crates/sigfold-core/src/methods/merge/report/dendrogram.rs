//! Hierarchical clustering of the drugs by response, and class enrichment in each branch.

use sigfold_learn::methods::merge::{DrugClasses, DrugDendrogram};
use sigfold_report::{Block, Figure, Heatmap, Table, row};

/// The maximum number of classes that are coloured in the figure.
const MAX_COLOURED_CLASSES: usize = 7;

pub fn build_blocks(
    dendrogram: &DrugDendrogram,
    drug_names: &[String],
    classes: &DrugClasses,
) -> Vec<Block> {
    let DrugDendrogram { correlations, tree, enriched_branches } = dendrogram;
    let header = ["class", "in_branch", "class_size", "branch_size", "height", "p", "fdr"];
    let mut best_table =
        Table::new("best_branches", "The best branch of each class").header(header);
    let mut table =
        Table::new("drug_branches", "Classes on all branches").header(header).header(["drugs"]);
    let mut listed_classes = Vec::new();
    let (mut labels, mut coloured_classes) = (vec![""; drug_names.len()], Vec::new());
    for branch in enriched_branches {
        let (class, drugs) = (branch.class, &branch.drugs);
        let (name, class_size) = (&classes.names[class], classes.members[class].len());
        let names = Vec::from_iter(drugs.iter().map(|&drug| &drug_names[drug][..])).join("; ");
        let cells = row![
            name,
            drugs.len(),
            class_size,
            branch.branch_size,
            branch.height,
            branch.p,
            branch.fdr
        ];
        table.push_row(cells.iter().cloned().chain([names.into()]));
        if listed_classes.contains(&class) {
            continue;
        }
        listed_classes.push(class);
        best_table.push_row(cells);
        let unlabelled: Vec<usize> =
            drugs.iter().copied().filter(|&drug| labels[drug].is_empty()).collect();
        if coloured_classes.len() < MAX_COLOURED_CLASSES && 2 * unlabelled.len() > drugs.len() {
            unlabelled.into_iter().for_each(|drug| labels[drug] = name);
            coloured_classes.push(class);
        }
    }
    let iter_merges = || tree.merges().iter().map(|merge| (merge.left, merge.right, merge.height));
    let mut plot = Heatmap::new("Pearson r", drug_names, drug_names, correlations.values())
        .diverging()
        .column_tree(iter_merges())
        .row_order(tree.compute_leaf_order())
        .column_order(tree.compute_leaf_order());
    if !coloured_classes.is_empty() {
        plot = plot.annotate_categories("Class", labels);
    }
    let figure = Figure::new("drug_dendrogram", "Drugs with similar responses", plot)
        .caption("Average-linkage clustering of the drugs on one minus their correlation. The bar marks the most enriched classes, each on its best branch.")
        .how_to_read("Drugs of a class that acts on one target should be on one branch.");
    let caption = "Classes with a one-sided Fisher p below 0.05 on a branch. The FDR is over all classes and branches.";
    vec![figure.into(), best_table.caption(caption).into(), table.file_only().into()]
}
