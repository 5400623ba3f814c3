//! `enrich` of rankings, groups and lists.

use sigfold_stats::random;

use crate::workspace::{TestWorkspace, Tsv};

fn run_enrich(workspace: &TestWorkspace, flags: &str) -> Tsv {
    workspace.run(&format!("enrich {flags} -o out --force"));
    workspace.read_table("out/tables/enrichment.tsv")
}

#[test]
#[ignore = "needs the real cohorts"]
fn scores_and_p_values_are_those_of_gseapy() {
    let workspace = TestWorkspace::with_data();
    let table = run_enrich(
        &workspace,
        "--ranking @../files/naive_vs_th1.rnk --sets @../files/mouse_reactome.gmt",
    );
    for (set, score, p) in GSEAPY_RESULTS {
        let get_actual = |column| table.filter_rows("set", set).get_numbers(column)[0];
        assert!((get_actual("es") - score).abs() < 1e-9, "{set}");
        assert!(
            (get_actual("p") / p).log2().abs() < 3.0 * 2_f64.sqrt() * get_actual("log2_error"),
            "{set}"
        );
    }
}

#[test]
fn old_symbols_match_and_sets_that_are_dropped_are_listed() {
    let workspace = TestWorkspace::new();
    workspace.write_file("sets.gmt", "top\t\tRFWD2\ttp53\nsmall\t\tBCL2\tNOSUCHGENE\n");
    workspace.write_file("bare.rnk", "COP1\tInf\nTP53\t2\nBCL2\t1\nMYC\t-1\nKRAS\tNA\n");
    workspace.write_file(
        "titled.csv",
        "Results\n\nlogFC;Gene;t\n1;myc;-1\n1;BCL2;1,0\n1;TP53;2\n1;COP1;2\n",
    );
    for file in ["titled.csv", "bare.rnk"] {
        let table =
            run_enrich(&workspace, &format!("--ranking {file} --sets sets.gmt --min-size 2"));
        assert_eq!(
            (table.get_numbers("es"), table.get_texts("leading_edge")),
            (vec![1.0], vec!["COP1,TP53"])
        );
    }
    assert_eq!(workspace.read_table("out/tables/dropped.tsv").get_texts("id"), ["KRAS", "small"]);
    workspace.assert_rejected("enrich --ranking bare.rnk --sets sets.gmt -o bad", &["--min-size"]);
    workspace.assert_rejected(
        "enrich --ranking bare.rnk --list MYC --sets sets.gmt -o bad",
        &["exactly one"],
    );
}

#[test]
fn a_list_is_tested_within_its_background() {
    let workspace = TestWorkspace::new();
    workspace.write_file("sets.gmt", "first\t\tg1\tg2\tg3\tother\nlast\t\tg5\tg6\n");
    let table = run_enrich(
        &workspace,
        "--list g1,g2,absent --background g1,g2,g3,g4,g5,g6 --sets sets.gmt --min-size 2",
    );
    // Three of the 15 pairs lie in the first set.
    assert!(
        (table.get_numbers("p")[0] - 0.2).abs() < 1e-12
            && (table.get_numbers("fdr")[0] - 0.4).abs() < 1e-12
    );
    assert_eq!(table.get_numbers("overlap"), [2.0, 0.0]);
}

#[test]
fn a_real_difference_is_significant_across_samples_and_gene_correlation_alone_is_not() {
    let (workspace, mut rng) = (TestWorkspace::new(), random::create_stream(1, 0));
    let format_row =
        |first_cell: &str, cells: Vec<String>| format!("{first_cell}\t{}\n", cells.join("\t"));
    let list_genes = |range: std::ops::Range<usize>| range.map(|gene| format!("g{gene}")).collect();
    let (mut expression, mut samples) =
        (format_row("sample", list_genes(0..600)), "sample\tkind\n".to_owned());
    for sample in 0..60 {
        let shifts = [f64::from(sample % 3 == 0), 2.0 * random::draw_normal(&mut rng)];
        let draw_value = |gene: usize| {
            8.0 + shifts.get(gene / 30).unwrap_or(&0.0) + random::draw_normal(&mut rng)
        };
        expression += &format_row(
            &format!("s{sample}"),
            (0..600).map(draw_value).map(|value| value.to_string()).collect(),
        );
        samples += &format!("s{sample}\t{}\n", ["A", "B", "C"][sample % 3]);
    }
    workspace.write_file("x.tsv", expression);
    workspace.write_file("s.tsv", samples);
    workspace.write_file(
        "sets.gmt",
        format_row("real\t", list_genes(0..30)) + &format_row("correlated\t", list_genes(30..60)),
    );
    let flags = "--expr x.tsv --samples s.tsv --groups kind --pairwise --sets sets.gmt";
    let table = run_enrich(&workspace, flags);
    assert_eq!(table.rows.len(), 12);
    let get_real_set_value = |contrast, column| {
        table.filter_rows("set", "real").filter_rows("contrast", contrast).get_numbers(column)[0]
    };
    for contrast in ["A vs rest", "A vs B", "A vs C"] {
        assert!(
            get_real_set_value(contrast, "nes") > 2.0
                && get_real_set_value(contrast, "fdr") < 1e-6
                && get_real_set_value(contrast, "fdr_samples") < 1e-6
        );
    }
    assert!(
        get_real_set_value("B vs rest", "nes") < 0.0
            && get_real_set_value("C vs rest", "nes") < 0.0
    );
    let find_minimum = |column| {
        table.filter_rows("set", "correlated").get_numbers(column).into_iter().fold(1.0, f64::min)
    };
    assert!(find_minimum("p") < 1e-4 && find_minimum("p_samples") > 0.01);
    assert_eq!(table, run_enrich(&workspace, &format!("{flags} --threads 1")));
}

/// Sets over a range of significance, each with its score and p-value from gseapy 1.3.1.
const GSEAPY_RESULTS: [(&str, f64, f64); 5] = [
    ("5990979_Cell_Cycle,_Mitotic", 0.55947549315, 7.08e-27),
    ("5990987_Synthesis_of_DNA", 0.64785551249, 1.67e-11),
    ("5990992_Removal_of_licensing_factors_from_origins", 0.59385572726, 2.55e-06),
    ("5991008_G1_S_DNA_Damage_Checkpoints", 0.43254361359, 2.66e-02),
    ("5991116_RNA_Polymerase_I_Promoter_Escape", 0.25613388948, 7.21e-01),
];
