//! Whether a marker is explained by a clinical covariate or a mutation.

use sigfold_learn::methods::merge::{
    CovariateChecks, MarkerDiscovery, MarkerKind, MarkerTest, MutationComparison,
    SIGNIFICANCE_LEVEL,
};
use sigfold_report::{Block, Figure, Layer, Summary, Table, Xy};

const MAX_LABELS: usize = 10;

pub fn report_covariate_checks(
    discovery: &MarkerDiscovery,
    checks: &CovariateChecks,
) -> Vec<Block> {
    let (CovariateChecks { markers, adjustments, is_robust }, tests) =
        (checks, &discovery.pairs.tests);
    let mut table = Table::new("covariate_check", "Markers adjusted for covariates")
        .labels("gene", &discovery.genes, markers.iter().map(|pair| pair.1))
        .labels("drug", &discovery.drugs, markers.iter().map(|pair| pair.0))
        .numbers("r", markers.iter().map(|&pair| tests.r[pair]))
        .numbers("p", markers.iter().map(|&pair| tests.p[pair]));
    for adjustment in adjustments {
        table = table.numbers(format!("p_{}", adjustment.name), &adjustment.p);
    }
    let conclusion = format!(
        "{} of the {} markers keep their sign and p below {SIGNIFICANCE_LEVEL} under every adjustment.",
        is_robust.iter().filter(|&&is_robust| is_robust).count(),
        markers.len()
    );
    let table = table
        .column("survives", is_robust.iter().copied())
        .caption("The p-value of each marker's partial correlation under each adjustment.");
    vec![Block::heading("Covariates"), Summary::new().conclusion(conclusion).into(), table.into()]
}

pub fn report_mutation_checks(
    discovery: &MarkerDiscovery,
    rows: &[MutationComparison],
    max_fdr: f64,
) -> Vec<Block> {
    if rows.is_empty() {
        return Vec::new();
    }
    let mut table = Table::new("mutation_markers", "Expression against mutation as the marker")
        .texts("gene", rows.iter().map(|row| &row.feature))
        .labels("drug", &discovery.drugs, rows.iter().map(|row| row.drug))
        .column("n_mutated", rows.iter().map(|row| row.mutated_count));
    let kinds = [MarkerKind::Expression, MarkerKind::Mutation];
    let get_kind_name = |kind| match kind {
        MarkerKind::Expression => "expression",
        MarkerKind::Mutation => "mutation",
    };
    let tests: [Vec<MarkerTest>; 2] = [
        rows.iter().map(|row| row.expression).collect(),
        rows.iter().map(|row| row.mutation).collect(),
    ];
    for (name, tests) in kinds.map(get_kind_name).iter().zip(&tests) {
        table = table
            .numbers(format!("r_{name}"), tests.iter().map(|test| test.r))
            .numbers(format!("p_{name}"), tests.iter().map(|test| test.p))
            .numbers(format!("fdr_{name}"), tests.iter().map(|test| test.fdr));
    }
    let [expression_count, mutation_count] =
        kinds.map(|kind| rows.iter().filter(|row| row.better == Some(kind)).count());
    let names = Vec::from_iter(
        rows.iter().map(|row| format!("{}, {}", row.feature, discovery.drugs[row.drug])),
    );
    let [y, x] = tests
        .each_ref()
        .map(|tests| tests.iter().map(|test| -test.p.max(f64::MIN_POSITIVE).log10()));
    let points =
        Layer::points(x, y).tooltips(&names).labels(names.iter().take(MAX_LABELS).enumerate());
    let plot =
        Xy::new("Mutation, −log10 p", "Expression, −log10 p").layer(points).diagonal().square();
    let figure = Figure::new("mutation_markers", "Expression against mutation", plot)
        .caption(
            "Each recurrently mutated gene with each drug, tested both ways in the same patients.",
        )
        .how_to_read("Above the diagonal, the gene's expression is the better marker.");
    let conclusion = format!(
        "Where a gene's expression or mutation is associated with a drug at an FDR of {max_fdr}, expression is stronger in \
         {expression_count} pairs and mutation in {mutation_count}."
    );
    vec![
        Block::heading("Mutations"),
        Summary::new().conclusion(conclusion).into(),
        figure.data_in("mutation_markers").into(),
        table.column("better", rows.iter().map(|row| row.better.map(get_kind_name))).into(),
    ]
}
