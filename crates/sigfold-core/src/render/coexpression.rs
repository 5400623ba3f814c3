//! Report blocks and output files of the networks.

mod figures;
mod group_means;
mod positions;

use std::collections::HashMap;

use sigfold_data::pluralise_count;
use sigfold_learn::{
    coexpression::{
        ConsensusGraph, EdgeConservation, EdgeThreshold, ModuleAnalysis, ModuleOverlap, Networks,
    },
    enrichment::Overlap,
    screening::MAX_FDR,
};
use sigfold_report::{Bars, Block, Color, Figure, Heatmap, Summary, Table, render_graphml, row};

use crate::Output;

/// The maximum number of modules in a heat map.
const MAX_HEATMAP_ROWS: usize = 25;

/// Adds the networks to `output`. `directions` maps each predictive hub to the sign of its
/// association with the outcome (1 or −1).
pub fn add_networks(
    analysis: &ModuleAnalysis,
    directions: &HashMap<usize, i32>,
    output: &mut Output,
) {
    let ModuleAnalysis { graph, overlaps, group_means, positions } = analysis;
    let (networks, report) = (&graph.networks, &mut output.report);
    let gene_count = graph.module_indices.iter().flatten().count();
    let summary = Summary::new().conclusion(format!(
            "The consensus, of edges found in at least {} of {}, joins {gene_count} genes by {} edges in {}.",
            networks.cohorts.min_cohorts,
            pluralise_count(networks.per_cohort.len(), "cohort"), networks.consensus.len(), pluralise_count(graph.modules.len(), "module")
        ));
    report.push(summary.field(
        "Hubs",
        format!("{} among {} genes", networks.hubs.len(), networks.cohorts.genes().len()),
    ));
    report.push(Block::heading("Networks"));
    report.extend(report_edge_counts(networks, directions.is_empty()));
    report.push(tabulate_edges(graph));

    let (nodes, consensus) = (tabulate_nodes(graph, directions), tabulate_consensus(graph));
    output
        .files
        .push(("consensus.graphml".to_owned(), render_graphml(&nodes, &consensus).into_bytes()));
    report.push(Block::heading("Modules"));
    report.extend(figures::plot_modules(graph, directions, group_means.as_ref()));
    report.push(tabulate_modules(graph, overlaps.as_deref()));
    report
        .extend(overlaps.as_ref().map(|overlaps| Block::from(tabulate_overlaps(graph, overlaps))));
    report.extend(report_conservation(graph));
    report.extend(group_means.iter().flat_map(|means| group_means::build_blocks(means, graph)));
    report.extend(positions.and_then(|loci| positions::plot_loci(loci, graph)));
    report.extend([consensus, nodes].map(Block::from));
    if graph.modules.first().is_some_and(|largest| largest.genes.len() > 200.max(gene_count / 2)) {
        report.push(Block::note(
                "Most of the consensus is one module. For smaller ones, raise --min-cohorts or --edge-mi, or use fewer hubs.",
            ));
    }
    report.extend(describe_methods(networks));
}

fn report_edge_counts(networks: &Networks, show_in_terminal: bool) -> [Block; 2] {
    let (cohorts, iter_networks) = (&networks.cohorts.ranked, || networks.per_cohort.iter());
    let in_consensus = networks.count_edges_by_cohort(0..networks.consensus.len());
    let mut table = Table::new("edge_counts", "Edges after each filter")
        .texts("cohort", cohorts.iter().map(|cohort| &cohort.name))
        .column("samples", cohorts.iter().map(|cohort| cohort.samples.len()))
        .column("pairs", iter_networks().map(|entry| entry.network.pair_count))
        .numbers("threshold", iter_networks().map(|entry| entry.network.threshold))
        .column("above_threshold", iter_networks().map(|entry| entry.network.passed_count))
        .column("direct", iter_networks().map(|entry| entry.direct_count));
    if networks.subsample_count > 0 {
        table = table.column("stable", iter_networks().map(|entry| entry.network.edges.len()));
    }
    let table = table.column("in_consensus", &in_consensus).caption(
            "threshold is the minimum mutual information of an edge, in nats; direct edges survive the data-processing inequality.",
        );
    let other_counts = iter_networks()
        .zip(&in_consensus)
        .map(|(entry, consensus_count)| (entry.network.edges.len() - consensus_count) as f64);
    let bars = Bars::new(
        "Edges",
        cohorts.iter().map(|cohort| format!("{} ({})", cohort.name, cohort.samples.len())),
    )
    .series("In the consensus", in_consensus.iter().map(|&count| count as f64))
    .series("Others", other_counts)
    .color(Color::Grey);
    let figure = Figure::new("edges_by_cohort", "Edges of each cohort", bars.stacked())
            .caption("The edges of each cohort's network, with its number of samples.")
            .how_to_read("Large cohorts detect weaker edges, and so weigh more in the consensus; --common-size equalises them.");
    [
        figure.data_in("edge_counts").into(),
        if show_in_terminal { table.in_terminal() } else { table }.into(),
    ]
}

fn tabulate_edges(graph: &ConsensusGraph) -> Table {
    let networks = &graph.networks;
    let iter_edges = || networks.per_cohort.iter().flat_map(|entry| &entry.network.edges);
    let cohort_indices =
        networks.per_cohort.iter().enumerate().flat_map(|(cohort_index, entry)| {
            std::iter::repeat_n(cohort_index, entry.network.edges.len())
        });
    Table::new("edges", "Edges of every cohort")
        .labels("cohort", networks.cohorts.ranked.iter().map(|cohort| &cohort.name), cohort_indices)
        .labels("source", networks.cohorts.genes(), iter_edges().map(|edge| edge.source))
        .labels("target", networks.cohorts.genes(), iter_edges().map(|edge| edge.target))
        .numbers("mi", iter_edges().map(|edge| edge.mi))
        .column("sign", graph.signs.iter().flatten().copied())
        .file_only()
}

fn describe_methods(networks: &Networks) -> [Block; 3] {
    let stability = match networks.subsample_count {
        0 => String::new(),
        n => format!(
            " Edges also had to recur in {n} subsamples of 63.2% of the cohort (binomial test, Bonferroni 0.05)."
        ),
    };
    let text = format!(
        "Within each cohort, genes were ranked over one sample of each patient, with ties in random order. The mutual \
             information of each hub with every other gene was estimated by adaptive partitioning, and an edge needed {}. \
             The weakest edge of each triangle was removed, with a tolerance of {}.{stability} Signs are those of Spearman's \
             correlation. The consensus has the edges of at least {} of {}, and modules are its connected components.",
        describe_threshold(networks.cohorts.params.threshold),
        networks.cohorts.params.tolerance,
        networks.cohorts.min_cohorts,
        pluralise_count(networks.per_cohort.len(), "cohort")
    );
    [
        Block::methods(text),
        Block::citation(
            "Margolin AA et al. (2006). ARACNE: an algorithm for the reconstruction of gene regulatory networks in a mammalian cellular context. BMC Bioinformatics 7(Suppl 1):S7.",
        ),
        Block::citation(
            "Lachmann A, Giorgi FM, Lopez G, Califano A (2016). ARACNe-AP: gene network reverse engineering through adaptive partitioning inference of mutual information. Bioinformatics 32:2233–2235.",
        ),
    ]
}

fn describe_threshold(threshold: EdgeThreshold) -> String {
    let null = "against random permutations, with an exponential tail";
    match threshold {
        EdgeThreshold::P(max_p) => format!("p ≤ {max_p:e} {null}"),
        EdgeThreshold::Fdr(rate) => format!("a false discovery rate of at most {rate} {null}"),
        EdgeThreshold::Information(min_mi) => format!("at least {min_mi} nats"),
    }
}

fn tabulate_consensus(graph: &ConsensusGraph) -> Table {
    let (genes, consensus) = (graph.networks.cohorts.genes(), &graph.networks.consensus);
    let mut order = Vec::from_iter(0..consensus.len());
    order.sort_by_key(|&edge_index| std::cmp::Reverse(graph.get_support_key(edge_index)));
    let iter_edges = || order.iter().map(|&edge_index| graph.edge(edge_index));
    Table::new("consensus", "Edges of the consensus")
        .labels("source", genes, iter_edges().map(|edge| edge.source))
        .labels("target", genes, iter_edges().map(|edge| edge.target))
        .column("cohorts", order.iter().map(|&edge_index| consensus[edge_index].occurrences.len()))
        .numbers("mi", iter_edges().map(|edge| edge.mi))
        .column("sign", order.iter().map(|&edge_index| graph.sign(edge_index)))
        .column("agreeing", order.iter().map(|&edge_index| graph.count_agreeing_cohorts(edge_index)))
        .labels(
            "module",
            graph.modules.iter().map(|module| graph.module_name(module)),
            iter_edges().filter_map(|edge| graph.module_indices[edge.source]),
        )
        .caption("mi is the mean over the cohorts that have the edge, sign that of most of them, and agreeing their number. consensus.graphml has the same for Cytoscape.")
}

fn tabulate_nodes(graph: &ConsensusGraph, directions: &HashMap<usize, i32>) -> Table {
    let iter_genes = || {
        graph.modules.iter().flat_map(|module| module.genes.iter().map(move |&gene| (gene, module)))
    };
    let table = Table::new("nodes", "Genes of the consensus")
        .texts("gene", iter_genes().map(|node| graph.gene_id(node.0)))
        .texts("module", iter_genes().map(|node| graph.module_name(node.1)))
        .column("hub", iter_genes().map(|node| graph.is_hub(node.0)))
        .column("degree", iter_genes().map(|node| graph.incident_edges[node.0].len()))
        .file_only();
    match directions.is_empty() {
        true => table,
        false => table.column(
            "direction",
            iter_genes().map(|node| graph.infer_direction(node.0, directions)),
        ),
    }
}

fn tabulate_modules(graph: &ConsensusGraph, overlaps: Option<&[Vec<ModuleOverlap>]>) -> Table {
    let iter_modules = || graph.modules.iter();
    let table = Table::new("modules", "Modules")
        .texts("module", iter_modules().map(|module| graph.module_name(module)))
        .column("genes", iter_modules().map(|module| module.genes.len()))
        .column(
            "hubs",
            iter_modules()
                .map(|module| module.genes.iter().filter(|&&gene| graph.is_hub(gene)).count()),
        )
        .column("edges", iter_modules().map(|module| module.edges.len()))
        .caption("Each is named after its best-connected hub; tables/nodes.tsv lists its genes.");
    let get_best_set = |overlaps: &Vec<ModuleOverlap>| Some(overlaps.first()?.set_name.clone());
    overlaps
        .into_iter()
        .fold(table, |table, overlaps| table.column("best_set", overlaps.iter().map(get_best_set)))
}

fn tabulate_overlaps(graph: &ConsensusGraph, module_overlaps: &[Vec<ModuleOverlap>]) -> Table {
    let mut table = Table::new("module_sets", "Gene sets of the modules")
            .header(["module", "set", "overlap", "expected", "p", "fdr", "genes"])
            .caption(format!(
                "Hypergeometric tests against the {} measured genes, with a false discovery rate of at most {MAX_FDR} within each module.",
                graph.networks.cohorts.genes().len()));
    for (module, overlaps) in graph.modules.iter().zip(module_overlaps) {
        for ModuleOverlap { set_name, overlap } in overlaps {
            let Overlap { genes, expected, p, fdr, .. } = overlap;
            let gene_list =
                genes.iter().map(|&gene| graph.gene_id(gene)).collect::<Vec<_>>().join(",");
            table.push_row(row![
                graph.module_name(module),
                set_name,
                genes.len(),
                expected,
                p,
                fdr,
                gene_list
            ]);
        }
    }
    table
}

/// Reports the proportion of each module's edges that are present in each cohort's network.
fn report_conservation(graph: &ConsensusGraph) -> Vec<Block> {
    let cohorts = graph.networks.cohorts;
    if cohorts.ranked.len() < 2 || graph.modules.is_empty() {
        return Vec::new();
    }
    let mut table = Table::new("conservation", "Modules in each cohort")
        .header(["module", "cohort", "edges", "share"]);
    let mut proportions = Vec::new();
    for module in &graph.modules {
        for (cohort, conservation) in cohorts.ranked.iter().zip(graph.compute_conservation(module))
        {
            let EdgeConservation { edge_count, proportion } = conservation;
            table.push_row(row![graph.module_name(module), &cohort.name, edge_count, proportion]);
            proportions.push(proportion);
        }
    }
    let (rows, names) = (format_row_names(graph), cohorts.ranked.iter().map(|cohort| &cohort.name));
    let plot = Heatmap::new(
        "Proportion of edges",
        &rows,
        names,
        &proportions[..rows.len() * cohorts.ranked.len()],
    );
    let figure = Figure::new("conservation", "Conservation of the modules", plot.range(0.0, 1.0))
        .caption("For the largest modules, with their number of genes: the proportion of their edges that each cohort's own network has.")
        .how_to_read("A row that is high throughout is a module of all tissues. A low column may only reflect a small cohort.");
    vec![figure.data_in("conservation").into(), table.file_only().into()]
}

fn format_row_names(graph: &ConsensusGraph) -> Vec<String> {
    let shown = graph.modules.iter().take(MAX_HEATMAP_ROWS);
    shown.map(|module| format!("{} ({})", graph.module_name(module), module.genes.len())).collect()
}
