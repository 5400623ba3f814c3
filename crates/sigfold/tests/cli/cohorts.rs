//! How a fit uses input files, batches and folds.

use crate::workspace::{TestWorkspace, Tsv};

const SAMPLE_COUNT: usize = 40;
const FIT_COMMAND: &str = "fit genes --genes G0,G1 --expr a.tsv --samples a.csv";

/// Creates a cohort in which `y` correlates with G0, and `class` alternates.
fn create_workspace() -> TestWorkspace {
    let workspace = TestWorkspace::new();
    let values = workspace.write_noise("a", [40, SAMPLE_COUNT], 1);
    workspace.write_samples("a", "y,class,plate", SAMPLE_COUNT, |sample_index| {
        format!(
            "{},{},p{}",
            values[(0, sample_index)] + values[(9, sample_index)],
            sample_index % 2,
            sample_index % 4
        )
    });
    workspace
}

#[test]
fn there_is_no_permutation_p_without_a_held_out_metric() {
    let workspace = create_workspace();
    let negatives: String = (0..SAMPLE_COUNT)
        .step_by(4)
        .map(|sample_index| format!("a{sample_index:04},test\n"))
        .collect();
    workspace.write_file("folds.csv", format!("sample,fold\n{negatives}"));
    let messages = workspace
        .capture_stderr(&format!("{FIT_COMMAND} --outcome class --folds folds.csv -o one"));
    assert!(!messages.contains("permutation p"), "{messages}");
    let messages = workspace
        .capture_stderr(&format!("{FIT_COMMAND} --outcome y --cv none --permutations 9 -o two"));
    assert!(messages.contains("--permutations has no effect"), "{messages}");
    workspace.assert_rejected(
        &format!("{FIT_COMMAND} --outcome y --permutations 100001"),
        &["at most 100000"],
    );
}

#[test]
fn a_sample_that_inherits_its_patients_fold_is_not_reported_as_unassigned() {
    let workspace = create_workspace();
    workspace.write_samples("a", "y,patient", SAMPLE_COUNT, |sample_index| {
        format!("{sample_index},p{}", sample_index / 2)
    });
    let first_sample_rows: String = (0..SAMPLE_COUNT - 2)
        .step_by(2)
        .map(|sample_index| format!("a{sample_index:04},{}\n", sample_index % 3))
        .collect();
    workspace.write_file("folds.csv", format!("sample,fold\n{first_sample_rows}"));
    let messages = workspace
        .capture_stderr(&format!("{FIT_COMMAND} --outcome y --folds folds.csv --permutations 0"));
    assert!(messages.contains("Warning: 2 samples have no fold"), "{messages}");
}

#[test]
fn the_targets_of_nmf_are_masked_in_user_defined_folds() {
    let workspace = create_workspace();
    let folds: String = (0..SAMPLE_COUNT)
        .map(|sample_index| format!("a{sample_index:04},{}\n", sample_index % 4))
        .collect();
    workspace.write_file("folds.csv", format!("sample,fold\n{folds}"));
    let fit_command = "fit nmf --expr a.tsv --samples a.csv --outcome y --targets G0,G1 --min-candidates 36 --stability 0 --folds folds.csv";
    workspace.run(&format!("{fit_command} -o usual"));
    workspace.run(&format!("{fit_command} --recovery-folds folds.csv -o given"));
    assert!(workspace.read_performance("given", "nmf", "held-out")[0].is_finite());
    assert_ne!(
        workspace.read_file("usual/tables/selection.tsv"),
        workspace.read_file("given/tables/selection.tsv")
    );
}

#[test]
fn merged_batches_are_recognised_by_predict() {
    let workspace = create_workspace();
    workspace.run(&format!(
        "{FIT_COMMAND} --outcome y --batch plate --group 'plate:early=p0,p1;late=*' --cv none -o out"
    ));
    let messages = workspace.capture_stderr("predict out --expr a.tsv --samples a.csv");
    assert!(!messages.contains("no batch correction"), "{messages}");
}

#[test]
fn genes_that_combat_cannot_correct_are_counted() {
    let (workspace, mut values) =
        (create_workspace(), crate::network::simulate_noise(40, SAMPLE_COUNT, 1));
    values.row_mut(5).iter_mut().step_by(4).for_each(|value| *value = 0.0);
    workspace.write_matrix("a", &values);
    let messages = workspace.capture_stderr(&format!(
        "{FIT_COMMAND} --outcome y --batch plate --batch-method combat --cv none"
    ));
    assert!(messages.contains("ComBat does not adjust the 1 genes"), "{messages}");
}

#[test]
fn a_file_that_is_also_given_as_unlabelled_keeps_its_outcomes() {
    let workspace = create_workspace();
    workspace.run(&format!("{FIT_COMMAND} --outcome y --unlabelled a.tsv --cv none -o out"));
    assert_eq!(
        workspace.read_table("out/tables/performance.tsv").get_numbers("n")[0],
        SAMPLE_COUNT as f64
    );
}

#[test]
fn samples_without_a_response_to_the_one_drug_are_listed() {
    let workspace = create_workspace();
    workspace.write_samples("a", "x,y", SAMPLE_COUNT, |sample_index| {
        if sample_index == 7 { ",7".into() } else { format!("{sample_index},{sample_index}") }
    });
    workspace.run("fit ridge --expr a.tsv --panel a.csv --drugs x --cv none -o out");
    let dropped = workspace.read_table("out/tables/dropped.tsv");
    assert_eq!(dropped.filter_rows("reason", "no drug response").get_texts("id"), ["a0007"]);
}

#[test]
fn compare_plots_performance_against_size_without_the_ensemble() {
    let workspace = create_workspace();
    workspace.write_file("clusters.gmt", "one\t\tG0\tG1\tG2\n");
    workspace.run(
        "compare --expr a.tsv --samples a.csv --outcome class --methods gcei --clusters clusters.gmt --max-genes 2 --cv 2 -o out",
    );
    assert!(workspace.resolve_path("out/figures/skill_by_size.svg").exists());
}

#[test]
fn risks_of_gcei_from_leaving_one_out_are_widened_by_the_root_of_three() {
    let workspace = create_workspace();
    workspace.write_file("clusters.gmt", "one\t\tG0\tG1\tG2\n");
    workspace.run("fit gcei --expr a.tsv --samples a.csv --outcome y --cut 0,0.001 --clusters clusters.gmt --cv loo --permutations 0 -o out");
    let risks = workspace.read_table("out/tables/risks.tsv").filter_rows("setting", "held-out");
    let [risk, n, low] =
        ["risk", "n", "low"].map(|name| risks.get_numbers(&format!("{name}_abnormal"))[0]);
    let wilson = sigfold_stats::distribution::compute_wilson_interval(risk, n, 0.95).unwrap();
    assert!(((risk - low) / (risk - wilson.low) - 3f64.sqrt()).abs() < 1e-9);
}

#[test]
fn renamed_copies_of_the_modelled_samples_are_rejected_as_network_input() {
    let workspace = create_workspace();
    workspace.write_noise("copy", [40, SAMPLE_COUNT], 1);
    let fit_command =
        "fit network --expr a.tsv --samples a.csv --outcome y --network-expr copy.tsv";
    workspace.assert_rejected(fit_command, &["40 of its patients", "held-out"]);
}

#[test]
fn genes_of_weight_zero_are_reported_as_omitted() {
    let workspace = TestWorkspace::new();
    workspace.write_file("weights.csv", "gene,HR\nTP53,2\nMYC,1\n");
    assert!(workspace.capture_stderr("define weights.csv").contains("whose weight is 0"));
}

#[test]
fn a_sample_without_reads_is_named_and_does_not_affect_the_others() {
    let workspace = TestWorkspace::new();
    workspace.write_file("counts.csv", "gene,a,b,c\nTP53,1,0,30\nMYC,3,0,10\n");
    let command_line = "prepare counts.csv --scale counts --normalise cpm";
    assert!(
        workspace
            .capture_stderr(command_line)
            .contains("Warning: Samples without reads or values are all NA: b.")
    );
    assert_eq!(
        Tsv::new(&workspace.run(command_line)).filter_rows("gene", "MYC").rows,
        [["MYC", "750000", "NA", "250000"]]
    );
}

#[test]
fn of_groups_whose_p_underflows_the_strongest_comes_first() {
    let (workspace, sample_count) = (TestWorkspace::new(), 3000);
    workspace.write_samples("f", "A,B", sample_count, |sample_index| {
        format!("{},{sample_index}", sample_index + 400 * (sample_index % 2))
    });
    workspace.write_file(
        "groups.csv",
        (0..sample_count).fold("sample,kind\n".to_owned(), |text, sample_index| {
            text + &format!("f{sample_index:04},k{}\n", sample_index / 1000)
        }),
    );
    workspace.run("screen --features f.csv --samples groups.csv --groups kind -o out");
    let table = workspace.read_table("out/tables/screen.tsv");
    assert_eq!(
        (table.get_numbers("p"), table.get_texts("feature")),
        (vec![0.0; 2], vec!["B", "A"])
    );
}
