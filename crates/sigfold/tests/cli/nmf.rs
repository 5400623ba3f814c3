//! `fit nmf` on real cohorts.

use crate::workspace::TestWorkspace;

const BEAT_AML_FLAGS: &str = "--expr @beataml2/expression.tsv.gz";
const NANOSTRING_FLAGS: &str = "--preset bcl2 --expr @bcl2-nanostring/expression.tsv.gz";

#[test]
#[ignore = "needs the real cohorts"]
fn bcl2_and_bcl2a1_load_on_different_signatures_which_predict_reproduces() {
    let workspace = TestWorkspace::with_data();
    let expr = "--expr @aml-amlmapr-100/expression.tsv.gz";
    workspace.run(&format!("fit nmf --preset bcl2 {expr} --stability 0 -o out"));
    let (loadings, signatures) = (
        workspace.read_table("out/tables/loadings.tsv"),
        workspace.read_table("out/tables/signatures.tsv"),
    );
    let find_top_signature = |gene: &str| {
        let row = loadings.filter_rows("gene", gene);
        loadings.header[1..]
            .iter()
            .max_by(|a, b| row.get_numbers(a)[0].total_cmp(&row.get_numbers(b)[0]))
    };
    assert_ne!(find_top_signature("BCL2"), find_top_signature("BCL2A1"));
    let predicted = crate::workspace::Tsv::new(&workspace.run(&format!("predict out {expr}")));
    // An outlier is flagged and gets no score, even if it was a training sample.
    let predicted = predicted.filter_rows("flag", "NA");
    assert!(predicted.rows.len() >= 98);
    for (row, sample) in predicted.get_texts("sample").into_iter().enumerate() {
        for name in &signatures.header[1..] {
            let fitted = signatures.filter_rows("sample", sample).get_numbers(name)[0];
            assert_eq!(predicted.get_numbers(name)[row], fitted, "{sample} {name}");
        }
    }
}

#[test]
#[ignore = "needs the real cohorts"]
fn the_signatures_predict_venetoclax_response() {
    let workspace = TestWorkspace::with_data();
    let outcome = "--samples @beataml2/response_ic50.tsv --outcome Venetoclax --cut 1,10";
    workspace.run(&format!(
        "fit nmf --preset bcl2 --targets BCL2,BCL2A1 {BEAT_AML_FLAGS} {outcome} --stability 0 -o out"
    ));
    assert!(workspace.read_performance("out", "nmf", "held-out")[0] >= 0.86);
    assert!(workspace.read_performance("out", "nmf-candidates", "held-out")[0] >= 0.86);
}

#[test]
#[ignore = "needs the real cohorts"]
fn invalid_targets_and_ranks_are_rejected() {
    let workspace = TestWorkspace::with_data();
    workspace.assert_rejected(
        &format!("fit nmf --preset bcl2 {BEAT_AML_FLAGS} -o out"),
        &["MCL1", "--targets BCL2,BCL2A1"],
    );
    workspace.assert_rejected(&format!("fit nmf {BEAT_AML_FLAGS} -o out"), &["--targets"]);
    workspace.assert_rejected(
        &format!("fit nmf --targets BCL2 {BEAT_AML_FLAGS} -o out"),
        &["--candidates", "1000"],
    );
    workspace.assert_rejected(
        &format!("fit nmf {NANOSTRING_FLAGS} --rank 7..2 -o out"),
        &["--rank", "2..7"],
    );
}

#[test]
#[ignore = "needs the real cohorts"]
fn a_panel_is_screened_and_a_cohort_split_in_two_agrees_with_itself() {
    let workspace = TestWorkspace::with_data();
    let sample_rows = workspace.read_table("@beataml2/samples.tsv").rows.into_iter().enumerate();
    let halves: String = sample_rows
        .map(|(row_index, row)| format!("{}\thalf{}\n", row[0], row_index % 2))
        .collect();
    workspace.write_file("halves.tsv", format!("sample\thalf\n{halves}"));
    workspace.run(&format!(
        "fit nmf --preset bcl2 --targets BCL2,BCL2A1 {BEAT_AML_FLAGS} --panel @beataml2/response_auc.tsv \
         --samples halves.tsv --cohort half --search none --cv none -o out"
    ));
    let venetoclax =
        workspace.read_table("out/tables/screen.tsv").filter_rows("outcome", "Venetoclax");
    assert!(venetoclax.get_numbers("effect")[0].abs() > 0.5);
    let agreement = workspace.read_table("out/tables/cohort_agreement.tsv").get_numbers("spearman");
    assert!(agreement.len() == 3 && agreement.iter().all(|&rho| rho > 0.5), "{agreement:?}");
}

#[test]
#[ignore = "needs the real cohorts"]
fn the_genes_of_a_signature_are_enriched_in_its_subtype() {
    let workspace = TestWorkspace::with_data();
    let monocyte = "CD14 FCN1 VCAN S100A8 S100A9 S100A12 CD68 ITGAM MAFB LILRB2 CYBB FPR1 CD163";
    workspace.write_file("sets.gmt", format!("monocyte\t\t{}\n", monocyte.replace(' ', "\t")));
    let expr = "--expr @aml-amlmapr-100/expression.tsv.gz";
    workspace.run(&format!("fit nmf --preset bcl2 {expr} --search none --sets sets.gmt -o out"));
    let table = workspace.read_table("out/tables/enrichment.tsv");
    assert!(
        table.get_numbers("fdr")[0] < 0.05 && table.get_texts("contrast")[0].contains("BCL2A1"),
        "{table:?}"
    );
}
