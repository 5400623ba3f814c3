//! Network figures of the modules, limited to as many genes as can be labelled.

use std::collections::HashMap;

use sigfold_learn::coexpression::{ConsensusGraph, GroupMeans, Module};
use sigfold_report::{Block, Figure, Network};

/// The maximum number of modules in the overview, and the minimum gene limit per module.
const OVERVIEW_LIMITS: (usize, usize) = (9, 10);
/// The maximum number of single-module figures, and of genes in each.
const DETAIL_LIMITS: (usize, usize) = (4, 50);

/// Plots an overview, and separately each module that the overview truncates.
pub fn plot_modules(
    graph: &ConsensusGraph,
    directions: &HashMap<usize, i32>,
    group_means: Option<&GroupMeans>,
) -> Vec<Block> {
    let draw_figure = |name: String, title: String, modules: &[Module], max_genes: usize| {
        let genes: Vec<usize> = modules
            .iter()
            .flat_map(|module| graph.select_core_genes(module, max_genes))
            .map(|entry| entry.0)
            .collect();
        let (plot, colour_note) =
            colour_nodes(build_network_plot(graph, &genes), graph, &genes, directions, group_means);
        let gene_count: usize = modules.iter().map(|module| module.genes.len()).sum();
        let caption = format!(
            "{} of {gene_count} genes, reached from the best-connected hub along the best-supported edges.{colour_note}",
            genes.len()
        );
        let advice = "Thick edges are found in more cohorts, and large genes have more edges. An edge is co-expression, not regulation.";
        Block::from(Figure::new(name, title, plot).caption(caption).how_to_read(advice))
    };
    let largest = &graph.modules[..graph.modules.len().min(OVERVIEW_LIMITS.0)];
    let max_genes = (DETAIL_LIMITS.1 / largest.len().max(1)).max(OVERVIEW_LIMITS.1);
    let overview = (!largest.is_empty())
        .then(|| draw_figure("modules".into(), "The largest modules".into(), largest, max_genes));
    let truncated = largest
        .iter()
        .take(DETAIL_LIMITS.0)
        .filter(|module| largest.len() > 1 && module.genes.len() > max_genes);
    let detail_figures = truncated.map(|module| {
        let name = graph.module_name(module);
        draw_figure(
            format!("module_{name}"),
            format!("The {name} module"),
            std::slice::from_ref(module),
            DETAIL_LIMITS.1,
        )
    });
    overview.into_iter().chain(detail_figures).collect()
}

fn build_network_plot(graph: &ConsensusGraph, genes: &[usize]) -> Network {
    let find_node = |gene: usize| genes.iter().position(|&node_gene| node_gene == gene);
    let convert_edge = |(gene, edge_index): (usize, usize)| {
        let (edge, cohort_count) =
            (graph.edge(edge_index), graph.get_support_key(edge_index).0 as f64);
        let weight = if graph.sign(edge_index) < 0 { -cohort_count } else { cohort_count };
        Some((
            find_node(edge.source).filter(|_| edge.source == gene)?,
            find_node(edge.target)?,
            weight,
        ))
    };
    let incidences = genes.iter().flat_map(|&gene| {
        graph.incident_edges[gene].iter().map(move |&edge_index| (gene, edge_index))
    });
    Network::new(genes.iter().map(|&gene| graph.gene_id(gene)), incidences.filter_map(convert_edge))
}

/// Colours `plot` by the most informative variable available, and returns it with a caption note.
fn colour_nodes(
    plot: Network,
    graph: &ConsensusGraph,
    genes: &[usize],
    directions: &HashMap<usize, i32>,
    group_means: Option<&GroupMeans>,
) -> (Network, &'static str) {
    let iter_genes = || genes.iter().copied();
    match group_means {
        Some(GroupMeans { groups: [first, second], gene_means, .. }) => {
            let differences = iter_genes().map(|gene| gene_means[gene][1] - gene_means[gene][0]);
            (
                plot.values(format!("{second} − {first} (SD)"), differences),
                " Colours are differences of mean expression.",
            )
        }
        Some(GroupMeans { groups, gene_means, .. }) => {
            let find_highest_group = |gene: usize| {
                let observed =
                    groups.iter().zip(&gene_means[gene]).filter(|entry| !entry.1.is_nan());
                observed.max_by(|a, b| a.1.total_cmp(b.1)).map_or("", |entry| entry.0)
            };
            (
                plot.groups(
                    iter_genes().map(find_highest_group).chain(groups.iter().map(String::as_str)),
                ),
                " A gene has the colour of the group that expresses it most.",
            )
        }
        None if !directions.is_empty() => {
            let roles = ["Hub, rises with the outcome", "Hub, falls with the outcome"];
            let get_role =
                |gene: usize| match (graph.is_hub(gene), graph.infer_direction(gene, directions)) {
                    (true, Some(1)) => roles[0],
                    (true, _) => roles[1],
                    (false, _) => "",
                };
            (
                plot.groups(iter_genes().map(get_role).chain(roles)),
                " Grey neighbours are not in the model.",
            )
        }
        None if iter_genes().all(|gene| graph.is_hub(gene)) => (plot, ""),
        None => {
            (plot.groups(iter_genes().map(|gene| if graph.is_hub(gene) { "Hub" } else { "" })), "")
        }
    }
}
