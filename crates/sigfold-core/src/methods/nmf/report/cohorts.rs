//! Whether each cohort, analysed separately, gives the same genes and signatures.

use sigfold_data::Cohort;
use sigfold_learn::methods::nmf::{
    CohortFactorisation, CohortSignatures, NmfMethod, SignatureAgreement,
};
use sigfold_model::scorers::nmf::Signatures;
use sigfold_report::{Bars, Block, Figure, Grid, Layer, Table, Xy, row};

use crate::render::{build_short_labels, components::draw_pca, shorten_names};

/// Builds the cohort comparison.
pub fn build_blocks(
    method: &NmfMethod,
    model: &Signatures,
    cohort: &Cohort,
    comparison: &CohortSignatures,
) -> Vec<Block> {
    let mut blocks =
        vec![Block::heading("Cohorts"), plot_principal_components(cohort, comparison).into()];
    if !comparison.cohorts.is_empty() {
        let names = shorten_names(cohort.design.cohorts.levels());
        let names = Vec::from_iter(comparison.cohorts.iter().map(|result| &*names[result.cohort]));
        blocks.extend(report_agreement(model, &names, comparison));
        blocks.extend(report_selection_overlap(
            method,
            cohort.expression.genes(),
            &names,
            &comparison.cohorts,
        ));
    }
    blocks
}

fn report_agreement(
    model: &Signatures,
    names: &[&str],
    comparison: &CohortSignatures,
) -> [Block; 2] {
    let iter_targets =
        || model.genes.iter().enumerate().filter(|(_, gene)| model.targets.contains(gene));
    let mut table = Table::new("cohort_agreement", "Agreement of the loadings").header([
        "cohort",
        "other",
        "signature",
        "spearman",
    ]);
    let mut panels = Vec::new();
    for &SignatureAgreement { cohorts, signature, rho } in &comparison.agreements {
        let ([first, second], name) = (cohorts.map(|index| names[index]), &model.names[signature]);
        table.push_row(row![first, second, name.as_str(), rho]);
        let [x, y] = cohorts.map(|index| &comparison.cohorts[index].proportions[signature]);
        let points = Layer::points(x, y).tooltips(&model.genes).labels(iter_targets());
        let panel = Xy::new(format!("Proportion in {first}"), format!("Proportion in {second}"))
            .title(name)
            .annotation(format!("ρ = {rho:.2}"));
        panels.extend((cohorts[0] == 0).then(|| panel.layer(points).diagonal().square()));
    }
    let figure = Figure::new("cohort_loadings", "Loadings in each cohort", Grid::new(panels).columns(model.names.len().min(3)))
        .caption("Each gene's loading proportion in a signature, when the model's genes are factorised in each cohort alone.")
        .how_to_read("Points near the diagonal mean that both cohorts have the signature. Signatures were paired by similarity, which raises ρ somewhat above 0 by chance.");
    [figure.into(), table.into()]
}

fn report_selection_overlap(
    method: &NmfMethod,
    genes: &[String],
    names: &[&str],
    results: &[CohortFactorisation],
) -> [Block; 2] {
    let mut table = Table::new("cohort_selection", "Genes selected in each cohort")
        .texts("gene", method.candidates.iter().map(|&gene| &genes[gene]));
    for (result, &name) in results.iter().zip(names) {
        table =
            table.column(name, method.candidates.iter().map(|gene| result.selected.contains(gene)));
    }
    let mut counts = std::collections::BTreeMap::<_, f64>::new();
    for gene in &method.candidates {
        let names: Vec<&str> = results
            .iter()
            .zip(names)
            .filter(|(result, _)| result.selected.contains(gene))
            .map(|(_, &name)| name)
            .collect();
        let label = match names.len() {
            0 => "No cohort".to_owned(),
            1 => format!("Only {}", names[0]),
            count if count == results.len() => "Every cohort".to_owned(),
            _ => names.join(" and "),
        };
        *counts.entry((results.len() - names.len(), label)).or_default() += 1.0;
    }
    let bars = Bars::new("Candidates", counts.keys().map(|key| &key.1)).series("", counts.values());
    let figure = Figure::new("cohort_overlap", "Overlap of the selected genes", bars)
        .caption("The candidates by the cohorts whose own search keeps them.")
        .how_to_read("Large sets overlap by chance, and seeds disagree within one cohort too; see the stability of the selection.");
    [figure.into(), table.into()]
}

fn plot_principal_components(cohort: &Cohort, comparison: &CohortSignatures) -> Figure {
    let labels = build_short_labels(&cohort.design.cohorts);
    let groups: Vec<&str> = labels.iter().map(String::as_str).collect();
    let panels = [("Before", &comparison.unaligned_pca), ("After", &comparison.aligned_pca)].map(
        |(title, pca)| Some(draw_pca(title, pca.as_ref()?, cohort.expression.samples(), &groups)),
    );
    Figure::new("cohort_pca", "The cohorts before and after merging", Grid::new(panels.into_iter().flatten()))
        .caption("Principal components of the log expression of the model's genes.")
        .how_to_read("Cohorts that remain separated after merging can give a signature that only distinguishes them.")
}
