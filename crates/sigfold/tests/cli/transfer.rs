//! Transfer of models to a second real platform.

use sigfold_data::{ReadContext, read};

use crate::workspace::{TestWorkspace, Tsv};

const FIT_COMMAND: &str = "fit ridge --expr @beataml2/expression.tsv.gz --samples @beataml2/response_auc.tsv \
    --outcome Venetoclax --sensitive low --cv none -o ven";

#[test]
#[ignore = "needs the real cohorts"]
fn a_venetoclax_model_transfers_from_beat_aml_to_helsinki() {
    let workspace = TestWorkspace::with_data();
    let fimm_flags = "--expr @fimm-aml/expression.tsv.gz";
    workspace.run(&format!("{FIT_COMMAND} --genes @fimm-aml/expression.tsv.gz"));
    workspace
        .assert_rejected(&format!("predict ven {fimm_flags}"), &["far outside", "sigfold adapt"]);
    workspace.run(&format!("adapt ven/model.json {fimm_flags} -o ven-fimm.json"));
    let outcome_flags = "--samples @fimm-aml/samples.tsv --samples @fimm-aml/response_dss.tsv --patient patient \
        --outcome Venetoclax --sensitive high";
    workspace.run(&format!("validate ven-fimm.json {fimm_flags} {outcome_flags} -o check"));
    assert!(workspace.read_performance("check", "model", "external-adapted")[0] >= 0.30);
    workspace.run(&format!("validate ven {fimm_flags} {outcome_flags} -o automatic"));
    assert_eq!(workspace.read_file("automatic/model.json"), workspace.read_file("ven-fimm.json"));
    let validate_on_training =
        "validate ven --expr @beataml2/expression.tsv.gz --samples @beataml2/response_auc.tsv";
    workspace
        .assert_rejected(validate_on_training, &["288 of the 288 samples", "training samples"]);
}

#[test]
#[ignore = "needs the real cohorts"]
fn the_same_patients_on_a_linear_scale_under_ensembl_ids_get_the_same_scores() {
    let workspace = TestWorkspace::with_data();
    workspace.run(FIT_COMMAND);
    let context = &mut ReadContext::default();
    let expression = read::read_expression(
        &workspace.resolve_path("@beataml2/expression.tsv.gz"),
        Default::default(),
        context,
    )
    .unwrap();
    let hgnc = Tsv::new(
        &read::read_to_string(&workspace.resolve_path("@../annotation/hgnc.tsv.gz"), context)
            .unwrap(),
    );
    let column = hgnc.header.iter().find(|name| name.contains("ensembl")).unwrap();
    let ids: std::collections::HashMap<_, _> =
        hgnc.get_texts("symbol").into_iter().zip(hgnc.get_texts(column)).collect();
    let format_row = |(gene, values): (&String, &[f64])| {
        let id = ids
            .get(gene.as_str())
            .filter(|id| id.starts_with("ENSG"))
            .map_or(gene.clone(), |id| format!("{id}.7"));
        format!("{id},{},{}\n", values[0].exp2(), values[1].exp2())
    };
    workspace.write_file(
        "two.csv",
        "gene,a,b\n".to_owned()
            + &expression
                .genes
                .iter()
                .zip(expression.values.rows())
                .map(format_row)
                .collect::<String>(),
    );
    let [expected, actual] = ["@beataml2/expression.tsv.gz", "two.csv"].map(|file| {
        Tsv::new(&workspace.run(&format!("predict ven --expr {file}"))).get_numbers("score")
    });
    assert!(
        actual.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-9),
        "{actual:?} {:?}",
        &expected[..2]
    );
}
