//! `validate` on simulated cohorts.

use sigfold_stats::Matrix;

use crate::workspace::TestWorkspace;

const SAMPLE_COUNT: usize = 60;
const TWO_COHORT_FLAGS: &str = "--expr b.tsv --expr c.tsv --permutations 20 -o check";

/// Computes an outcome that correlates strongly with `gene`, but not enough to restate it.
fn simulate_outcome(values: &Matrix, gene: usize, sample: usize) -> f64 {
    values[(gene, sample)] + 0.3 * values[(20 + gene, sample)]
}

/// Creates a workspace with the model `out`, fitted to outcomes that depend on G0, G1 and G2.
fn create_fitted_workspace(outcome_flags: &str) -> TestWorkspace {
    let workspace = TestWorkspace::new();
    let values = workspace.write_noise("a", [40, SAMPLE_COUNT], 1);
    workspace.write_samples("a", "x,y,z", SAMPLE_COUNT, |sample_index| {
        format!(
            "{},{},{}",
            simulate_outcome(&values, 0, sample_index),
            simulate_outcome(&values, 1, sample_index),
            simulate_outcome(&values, 2, sample_index)
        )
    });
    workspace
        .run(&format!("fit genes --expr a.tsv --genes G0,G1,G2 {outcome_flags} --cv none -o out"));
    workspace
}

/// Writes two cohorts in each of which x and y correlate negatively with their genes. The second
/// has higher genes and outcomes, so that pooling would show spurious performance.
fn write_reversed_cohorts(workspace: &TestWorkspace) {
    let mut rows = "sample,x,y,site\n".to_owned();
    for (name, level, seed) in [("b", -1.0, 2), ("c", 1.0, 3)] {
        let mut values = crate::network::simulate_noise(40, SAMPLE_COUNT, seed);
        for sample_index in 0..SAMPLE_COUNT {
            let [x, y] = [0, 1].map(|gene| {
                10.0 * level - values[(gene, sample_index)] + 0.3 * values[(9, sample_index)]
            });
            rows += &format!("{name}{sample_index:04},{x},{y},s{}\n", sample_index % 2);
            (0..2).for_each(|gene| {
                values[(gene, sample_index)] = level + 0.3 * values[(gene, sample_index)]
            });
        }
        workspace.write_matrix(name, &values);
    }
    workspace.write_file("both.csv", rows);
}

#[test]
fn cohorts_are_evaluated_separately_within_each_stratum() {
    let workspace = create_fitted_workspace("--samples a.csv --outcome x");
    write_reversed_cohorts(&workspace);
    workspace.run(&format!("validate out {TWO_COHORT_FLAGS} --samples both.csv --by site"));
    let groups = workspace.read_table("check/tables/groups.tsv");
    assert_eq!(groups.get_texts("group"), ["b, s0", "b, s1", "c, s0", "c, s1"]);
    assert!(workspace.read_performance("check", "model", "external")[2] < -0.7);
}

#[test]
fn cohorts_are_evaluated_separately_for_each_drug_of_a_panel() {
    let workspace = create_fitted_workspace("--panel a.csv");
    write_reversed_cohorts(&workspace);
    let messages =
        workspace.capture_stderr(&format!("validate out {TWO_COHORT_FLAGS} --panel both.csv"));
    assert!(
        messages.contains("above chance for 0 of 2 outcomes, and below it for 2"),
        "{messages}"
    );
    assert_eq!(
        workspace.read_table("check/tables/groups.tsv").get_texts("group"),
        ["b", "c", "b", "c"]
    );
    let upper_bounds = workspace.read_table("check/tables/performance.tsv").get_numbers("high");
    assert!(
        upper_bounds.len() == 2 && upper_bounds.iter().all(|&high| high < -0.7),
        "{upper_bounds:?}"
    );
}

#[test]
fn reversed_drugs_are_counted_and_unevaluated_ones_listed() {
    let workspace = create_fitted_workspace("--panel a.csv");
    let values = workspace.write_noise("b", [40, SAMPLE_COUNT], 2);
    workspace.write_samples("b", "x,y,other", SAMPLE_COUNT, |sample_index| {
        format!(
            "{},{},{sample_index}",
            simulate_outcome(&values, 0, sample_index),
            -simulate_outcome(&values, 1, sample_index)
        )
    });
    let messages = workspace.capture_stderr("validate out --expr b.tsv --panel b.csv -o check");
    assert!(
        messages.contains("above chance for 1 of 2 outcomes, and below it for 1"),
        "{messages}"
    );
    assert!(workspace.read_file("check/report.html").contains("2 of the model"));
    let dropped = workspace.read_table("check/tables/dropped.tsv").filter_rows("kind", "outcome");
    assert_eq!(dropped.get_texts("id"), ["other", "z"]);
    assert_eq!(
        dropped.get_texts("reason"),
        ["not in the model", "in the model but not judged in this cohort"]
    );
}

#[test]
fn prognosis_is_tested_in_both_directions() {
    let workspace = create_fitted_workspace("--samples a.csv --outcome x");
    let values = workspace.write_noise("b", [40, SAMPLE_COUNT], 2);
    workspace.write_samples("b", "days,dead", SAMPLE_COUNT, |sample_index| {
        format!("{},1", (values[(0, sample_index)] + 0.5 * values[(9, sample_index)]).exp())
    });
    let messages = workspace.capture_stderr("validate out --expr b.tsv --samples b.csv --time days --event dead --permutations 99 -o check");
    assert!(messages.contains("Higher scores are associated with longer survival"), "{messages}");
    // No permutation is as extreme as the observed value, so p is 1 / 100.
    assert!(messages.contains("permutation p = 0.01"), "{messages}");
}

#[test]
fn an_explicit_event_column_overrides_that_of_the_model() {
    let workspace = TestWorkspace::new();
    for (name, seed) in [("a", 1), ("b", 2)] {
        workspace.write_noise(name, [40, SAMPLE_COUNT], seed);
        workspace.write_samples(name, "days,any,own", SAMPLE_COUNT, |sample_index| {
            format!("{},1,{}", sample_index + 1, sample_index % 2)
        });
    }
    workspace.run("fit genes --expr a.tsv --genes G0 --samples a.csv --time days --event any --cv none -o out");
    workspace
        .run("validate out --expr b.tsv --samples b.csv --event own --permutations 0 -o check");
    assert_eq!(
        workspace
            .read_table("check/tables/predictions.tsv")
            .get_numbers("event")
            .iter()
            .sum::<f64>(),
        30.0
    );
    workspace.assert_rejected(
        "validate out --expr b.tsv --samples b.csv --permutations 100001",
        &["at most 100000"],
    );
}

#[test]
fn an_unrecorded_direction_is_rejected_and_samples_without_a_score_are_counted() {
    let workspace = TestWorkspace::new();
    for (name, seed) in [("a", 1), ("b", 2)] {
        let mut values = workspace.write_noise(name, [30, 40], seed);
        workspace.write_samples(name, "y", 40, |sample_index| {
            simulate_outcome(&values, 0, sample_index).to_string()
        });
        values[(0, 7)] = if name == "b" { f64::NAN } else { values[(0, 7)] };
        workspace.write_matrix(name, &values);
    }
    workspace.run("fit genes --genes G0 --expr a.tsv --samples a.csv --outcome y --cv none -o fit");
    let validate_command = "validate fit --expr b.tsv --samples b.csv --outcome y -o out";
    workspace.assert_rejected(
        &format!("{validate_command} --sensitive high"),
        &["--sensitive", "does not record"],
    );
    workspace.run(validate_command);
    assert_eq!(workspace.read_table("out/tables/flow.tsv").get_numbers("left"), [40.0, 39.0]);
    let page = workspace.read_file("out/report.html");
    assert!(
        !page.contains("random-effects model") && !page.contains("on the score and covariates")
    );
}
