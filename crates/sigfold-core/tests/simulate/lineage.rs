//! The tests of `fit lineage`.

use serde_json::json;
use sigfold_stats::{Matrix, random};

use crate::{
    results::{
        NOMINAL_LEVEL, assert_rejection_rates, find_number, parse_figure_p, parse_number_after,
        run_trials,
    },
    simulated::{OutcomeType, SimulatedCohort, format_matrix, merge_flags},
    trials::list_conclusions,
};

/// Formats six cell types. `type0` expresses the genes that load positively on the latent factor.
fn format_reference(genes: &[String]) -> String {
    let mut rng = random::create_stream(0, 0);
    let values = Matrix::from_fn(genes.len(), 6, |gene, cell_type| {
        let is_marker = cell_type == 0 && gene < genes.len() / 4;
        7.0 + 2.0 * f64::from(is_marker) + 0.5 * random::draw_normal(&mut rng)
    });
    let names = Vec::from_iter((0..6).map(|index| format!("type{index}")));
    format_matrix("gene", genes, &names, &values)
}

#[test]
fn the_tests_of_cell_types_hold_their_level_and_have_power() {
    for (signal, trial_count, expected) in [(0.0, 1000, NOMINAL_LEVEL), (0.4, 300, 0.3..=0.97)] {
        let trials = run_trials(trial_count, |seed| {
            let data = SimulatedCohort::new(200, 100, signal, seed);
            let grades = data.format_table("grade", |sample| {
                let response = data.response[sample];
                ["I", "II", "III"][usize::from(response > -0.5) + usize::from(response > 0.5)]
                    .into()
            });
            let flags = json!({
                "reference": "reference.tsv", "samples": ["samples.tsv", "grades.tsv"],
                "groups": "grade", "cv": "none", "permutations": 99, "seed": seed,
            });
            let files = data
                .to_files()
                .with_file("reference.tsv", format_reference(&data.genes))
                .with_file("grades.tsv", grades);
            let output = files
                .run_command("fit lineage", merge_flags(OutcomeType::Survival.to_flags(), flags))
                .unwrap();
            let cell_type = ("cell_type", "type0");
            let find_group_p =
                |level| find_number(&output, "group_tests", &[cell_type, ("level", level)], "p");
            [
                find_number(&output, "screen", &[("feature", "type0")], "p").unwrap(),
                parse_number_after(
                    &list_conclusions(&output).join(" "),
                    "allowing for its choice, p = ",
                ),
                find_number(&output, "cuts", &[cell_type], "p_log_rank").unwrap(),
                parse_figure_p(&output, "clusters_survival"),
                find_group_p("all").unwrap(),
                find_group_p("III").unwrap(),
            ]
        });
        let names = [
            "Cell type, p",
            "Strongest cell type, p",
            "Cut-off, log-rank p",
            "Clusters, log-rank p",
            "Groups, Kruskal-Wallis p",
            "Groups, Wilcoxon p",
        ];
        let design = format!("100 patients, signal {signal}");
        assert_rejection_rates(&design, &trials, names.map(|name| (name, expected.clone())));
    }
}
