//! `screen` on real cohorts, and on designs in which an unadjusted test is biased.

use sigfold_stats::random;

use crate::workspace::{TestWorkspace, Tsv};

/// Writes `header` and 200 rows. `format_row` gets the row index and four standard normal values.
fn write_simulated_table(
    workspace: &TestWorkspace,
    name: &str,
    header: &str,
    format_row: impl Fn(usize, [f64; 4]) -> String,
) {
    let mut rng = random::create_stream(1, 0);
    let rows = (0..200)
        .map(|row_index| format_row(row_index, [(); 4].map(|()| random::draw_normal(&mut rng))));
    workspace.write_file(name, format!("{header}\n{}\n", rows.collect::<Vec<_>>().join("\n")));
}

fn run_screen(workspace: &TestWorkspace, flags: &str) -> Tsv {
    workspace.run(&format!("screen {flags} -o out --force"));
    workspace.read_table("out/tables/screen.tsv")
}

fn get_cell(table: &Tsv, feature: &str, column: &str) -> f64 {
    table.filter_rows("feature", feature).get_numbers(column)[0]
}

#[test]
#[ignore = "needs the real cohorts"]
fn bcl2a1_and_bcl2_rank_at_opposite_extremes_for_venetoclax() {
    let workspace = TestWorkspace::with_data();
    let full_table = run_screen(
        &workspace,
        "--expr @beataml2/expression.tsv.gz --panel @beataml2/response_auc.tsv",
    );
    assert_eq!(full_table.header[..7], ["feature", "outcome", "effect", "low", "high", "p", "fdr"]);
    let table = full_table.filter_rows("outcome", "Venetoclax");
    for (gene, published) in [("BCL2A1", 0.66_f64), ("BCL2", -0.55)] {
        let actual = get_cell(&table, gene, "effect");
        assert!((actual - published).abs() < 0.005 && get_cell(&table, gene, "n") == 288.0);
        let is_more_extreme = |other: &&f64| (**other - actual) * actual > 0.0;
        assert!(table.get_numbers("effect").iter().filter(is_more_extreme).count() < 20);
    }
}

#[test]
#[ignore = "needs the real cohorts"]
fn a_list_of_mutations_finds_tp53_for_survival() {
    let workspace = TestWorkspace::with_data();
    let table = run_screen(
        &workspace,
        "--features @beataml2/mutations.tsv.gz --samples @beataml2/samples.tsv --time os_days --event os_event --permutations 200",
    );
    assert_eq!((table.get_texts("feature")[0], table.get_texts("flag")[0]), ("TP53", "NA"));
    assert!(
        get_cell(&table, "TP53", "low") > 1.0 && get_cell(&table, "TP53", "p_max_statistic") < 0.05
    );
    assert_eq!(table.get_texts("measure")[0], "hazard_ratio");
    assert!(table.get_texts("flag").contains(&"too few samples"));
}

#[test]
fn copies_of_a_patient_add_no_evidence() {
    let workspace = TestWorkspace::new();
    write_simulated_table(&workspace, "once.tsv", "sample,patient,x,y", |row_index, [x, y, ..]| {
        format!("s{row_index}a,p{row_index},{x},{y}")
    });
    write_simulated_table(
        &workspace,
        "twice.tsv",
        "sample,patient,x,y",
        |row_index, [x, y, ..]| {
            format!("s{row_index}b,p{row_index},{x},{y}\ns{row_index}a,p{row_index},{x},{y}")
        },
    );
    let expected = run_screen(&workspace, "--features once.tsv --outcome y");
    assert_eq!(expected, run_screen(&workspace, "--features twice.tsv --outcome y"));
    assert_eq!(
        workspace.read_table("out/tables/dropped.tsv").filter_rows("kind", "sample").rows.len(),
        200
    );
}

#[test]
fn strata_of_patients_give_a_paired_test() {
    let workspace = TestWorkspace::new();
    write_simulated_table(
        &workspace,
        "pairs.tsv",
        "sample,patient,x,tumour",
        |row_index, [patient_effect, a, b, _]| {
            format!(
                "n{row_index},p{row_index},{},0\nt{row_index},p{row_index},{},1",
                20.0 * patient_effect + a,
                20.0 * patient_effect + b + 1.0
            )
        },
    );
    assert!(
        get_cell(&run_screen(&workspace, "--features pairs.tsv --outcome tumour"), "x", "p") > 0.1
    );
    assert!(
        get_cell(
            &run_screen(&workspace, "--features pairs.tsv --outcome tumour --by patient"),
            "x",
            "p"
        ) < 1e-6
    );
}

#[test]
fn a_shift_between_cohorts_is_not_an_association() {
    let workspace = TestWorkspace::new();
    for (name, shift) in [("a", 0.0), ("b", 4.0)] {
        write_simulated_table(
            &workspace,
            &format!("{name}.tsv"),
            "sample,TP53,BCL2",
            |row_index, [x, y, z, _]| {
                format!(
                    "{name}{row_index},{},{}",
                    6.0 + x + shift,
                    6.0 + (y + z) * (1.0 + shift / 8.0)
                )
            },
        );
    }
    write_simulated_table(&workspace, "y.tsv", "sample,y", |row_index, [_, y, _, w]| {
        format!("a{row_index},{y}\nb{row_index},{}", w + 4.0)
    });
    let table = run_screen(
        &workspace,
        "--expr a.tsv --expr b.tsv --scale log2 --samples y.tsv --outcome y",
    );
    // If pooled, TP53 would have a correlation of 0.75. BCL2 has 0.7 in one cohort, 0 in the other.
    assert!(get_cell(&table, "TP53", "effect").abs() < 0.15);
    assert!((get_cell(&table, "BCL2", "effect") - 0.35).abs() < 0.12);
}

#[test]
fn treatment_distinguishes_a_predictive_from_a_prognostic_marker() {
    let workspace = TestWorkspace::new();
    write_simulated_table(
        &workspace,
        "trial.tsv",
        "sample,arm,predictive,prognostic,time,event",
        |row_index, [x, y, noise, _]| {
            let time = (noise - y - if row_index % 2 == 0 { x } else { 0.0 }).exp();
            format!(
                "s{row_index},{},{x},{y},{time},{}",
                ["drug", "placebo"][row_index % 2],
                usize::from(row_index % 5 > 0)
            )
        },
    );
    let flags = "--features trial.tsv --time time --event event --treatment arm";
    let table = run_screen(&workspace, flags);
    assert!(
        get_cell(&table, "predictive", "low") > 1.0 && get_cell(&table, "prognostic", "fdr") > 0.05
    );
    assert!(get_cell(&table, "prognostic", "effect_control") > 1.5);
    let reversed_effect = get_cell(
        &run_screen(&workspace, &format!("{flags} --treated Placebo")),
        "predictive",
        "effect",
    );
    assert!((reversed_effect * get_cell(&table, "predictive", "effect") - 1.0).abs() < 1e-6);
    workspace
        .assert_rejected(&format!("screen {flags} --permutations 10 -o bad"), &["--permutations"]);
    workspace
        .assert_rejected(&format!("screen {flags} --treated other -o bad"), &["drug, placebo"]);
}

#[test]
fn classes_get_a_threshold_and_several_groups_the_kruskal_wallis_test() {
    let workspace = TestWorkspace::new();
    workspace.write_file("x.tsv", "feature;a;b;c;d;e;f\nx;1,5;2;3;4;5;6\n");
    workspace.write_file("s.tsv", "id,class,kind\na,0,A\nb,0,A\nc,0,B\nd,1,B\ne,1,C\nf,1,C\n");
    let table = run_screen(&workspace, "--features x.tsv --samples s.tsv --outcome class");
    // Two of the 20 ways to choose three are as extreme.
    for (column, expected) in [("effect", 1.0), ("cut", 3.5), ("p", 0.1)] {
        assert!((get_cell(&table, "x", column) - expected).abs() < 1e-12);
    }
    assert!(workspace.read_file("out/figures/hit_x.svg").contains("corrected p"));
    // H is 32/7, with two degrees of freedom.
    let table = run_screen(&workspace, "--features x.tsv --samples s.tsv --outcome kind");
    assert!((get_cell(&table, "x", "p") - (-16.0_f64 / 7.0).exp()).abs() < 1e-12);
    workspace.assert_rejected(
        "screen --features x.tsv --samples s.tsv -o bad",
        &["no outcome or groups"],
    );
    workspace.assert_rejected(
        "screen --features x.tsv --samples s.tsv --outcome class --by class -o bad",
        &["strata"],
    );
}

#[test]
fn perfect_agreement_of_four_ranks_is_not_significant() {
    let workspace = TestWorkspace::new();
    workspace.write_file("x.csv", "id,x,y\na,1,2\nb,2,3\nc,3,5\nd,4,9\n");
    let table = run_screen(&workspace, "--features x.csv --outcome y");
    assert!((get_cell(&table, "x", "p") - 2.0 / 24.0).abs() < 1e-12);
}
