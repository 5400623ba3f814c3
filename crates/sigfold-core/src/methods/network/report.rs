//! The signature, its networks and the unpruned model, for the output directory.

use sigfold_data::{Outcome, outcome::OutcomeKind};
use sigfold_learn::{
    methods::network::{OutcomeProfile, SignatureAnalysis, UNPRUNED_NAME},
    validation::CrossValidationResult,
};
use sigfold_model::training_samples;
use sigfold_report::{Block, Figure, Heatmap, Layer, Summary, Table, Xy};

use super::controls;
use crate::{Context, Output, methods::linear, render::coexpression::add_networks};

pub fn add_sections(
    analysis: &SignatureAnalysis,
    run: &CrossValidationResult,
    output: &mut Output,
    context: &mut Context,
) {
    let SignatureAnalysis { selection, edge_counts, unpruned_model, .. } = analysis;
    let (selected_count, absent_count) =
        (edge_counts.len(), edge_counts.iter().filter(|count| count.is_none()).count());
    let retained_count = edge_counts.iter().filter(|&&count| count > Some(0)).count();
    let counts = format!(
        "{} passed, {selected_count} selected, {retained_count} in the consensus",
        selection.passed_count
    );
    output.report.push(Summary::new().field("Selection", counts));
    if absent_count > 0 {
        context.read_context.diagnostics.add_warning(format!(
            "{absent_count} of the {selected_count} selected genes are not in --network-expr, and were pruned for that reason alone. \
             To select among its genes, give that file to --genes too."
        ));
    }
    output.report.extend(analysis.controls.iter().flat_map(controls::build_blocks));
    output.report.extend(plot_pruning_effect(run));
    output.report.push(Block::heading("The signature"));
    if let Some(profile) = &analysis.profile {
        output.report.extend(plot_by_outcome(
            profile,
            analysis.genes,
            &run.cohort().design.outcomes[0],
        ));
    }
    output.report.push(tabulate_selection(analysis));
    output.report.extend(linear::build_weight_blocks(run));
    add_networks(&analysis.modules, &analysis.directions, output);

    let model = ("model.json".to_owned(), unpruned_model.to_json().into_bytes());
    let fingerprints = run.cohort().compute_fingerprints().map(|fingerprints| {
        (
            training_samples::FILE_NAME.to_owned(),
            training_samples::serialise(unpruned_model, fingerprints),
        )
    });
    let files = [model].into_iter().chain(fingerprints);
    output.files.extend(files.map(|(name, bytes)| (format!("{UNPRUNED_NAME}/{name}"), bytes)));
}

fn tabulate_selection(analysis: &SignatureAnalysis) -> Table {
    let SignatureAnalysis { genes, selection, edge_counts, .. } = analysis;
    let iter_selected = || selection.selected.iter();
    Table::new("selection", "Selected genes")
        .labels("gene", *genes, iter_selected().map(|entry| entry.gene))
        .numbers("mean_rho", iter_selected().map(|entry| entry.rho))
        .numbers("mean_p", iter_selected().map(|entry| entry.p))
        .column("consensus_edges", edge_counts.iter().copied())
        .column("kept", edge_counts.iter().map(|&count| count > Some(0)))
        .caption(format!(
            "Means over the halves, which share their samples: a filter, not a test. {UNPRUNED_NAME}/model.json has all these genes, and model.json the kept ones."
        ))
}

fn plot_pruning_effect(run: &CrossValidationResult) -> Option<Block> {
    let models =
        [run.held_out.iter().find(|model| model.name == UNPRUNED_NAME)?, run.held_out.first()?];
    let design = &run.cohort().design;
    let samples = design.list_labelled();
    let [unpruned, pruned] = models.map(|model| model.repeats[0][0].select(&samples).score);
    let points = Layer::points(unpruned, pruned)
        .tooltips(samples.iter().map(|&sample| &design.table.samples()[sample]));
    let plot = Xy::new("Score of the wide model", "Score of the pruned model").layer(points);
    let figure = Figure::new("wide_pruned", "Wide against pruned model", plot.diagonal().square())
        .caption("The cross-validated scores of the first repeat; a point is a sample.")
        .how_to_read("Points near the diagonal mean that the pruned genes added little.");
    Some(figure.into())
}

/// Plots the outcome and the signature's genes, with the samples sorted by outcome.
fn plot_by_outcome(profile: &OutcomeProfile, gene_ids: &[String], outcome: &Outcome) -> Vec<Block> {
    let OutcomeProfile { samples, response, is_residual, genes, z_scores } = profile;
    let label = if *is_residual { "Excess events" } else { outcome.name() };
    let plot = Heatmap::new(
        "z-score",
        genes.iter().map(|&gene| &gene_ids[gene]),
        samples,
        z_scores.values(),
    );
    let gene_figure = Figure::new("signature", "Signature genes by outcome", plot.diverging().range(-2.5, 2.5).annotate_numbers(label, response))
        .caption(format!("The {} top-ranked genes of the signature, with the samples in the order of the outcome.", genes.len()))
        .how_to_read("The genes were selected on this outcome, so a gradient is no evidence; cross-validated performance is.");
    let bars = Layer::histogram((0..=samples.len()).map(|edge| edge as f64 + 0.5), response);
    let outcome_figure = Figure::new(
        "ranked_response",
        "Ranked response",
        Xy::new("Rank of the sample", label).layer(bars),
    )
    .caption("The outcome of each training sample, in ascending order.")
    .how_to_read("If only a few samples are extreme, they determine the model.");
    let outcome_figure = (*outcome.kind() == OutcomeKind::Continuous).then_some(outcome_figure);
    outcome_figure.into_iter().chain([gene_figure]).map(Block::from).collect()
}
