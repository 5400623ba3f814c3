//! `curves` on real screens, and on one curve in many input formats.

use std::{collections::HashMap, fmt::Write};

use sigfold_stats::{correlation::compute_spearman, summary::compute_median};

use crate::workspace::{TestWorkspace, Tsv};

fn run_curves(workspace: &TestWorkspace, flags: &str) -> Tsv {
    workspace.run(&format!("curves {flags} -o out --force"));
    workspace.read_table("out/tables/curves.tsv")
}

/// Computes the median over drugs of the rank correlation of the AUC panel with a published one.
fn compute_agreement(workspace: &TestWorkspace, cohort: &str, published_file: &str) -> f64 {
    workspace.run(&format!("curves @{cohort}/dose_response.tsv.gz -o out --force"));
    let (computed, published) = (
        workspace.read_table("out/tables/auc.tsv"),
        workspace.read_table(&format!("@{cohort}/{published_file}")),
    );
    let correlate_drug = |drug: &String| {
        let published_values: HashMap<&str, f64> =
            published.get_texts("sample").into_iter().zip(published.get_numbers(drug)).collect();
        let pairs = computed
            .get_texts("sample")
            .into_iter()
            .map(|sample| published_values[sample])
            .zip(computed.get_numbers(drug));
        let (x, y): (Vec<f64>, Vec<f64>) = pairs.filter(|(x, y)| !(x + y).is_nan()).unzip();
        compute_spearman(&x, &y)
    };
    compute_median(&computed.header[1..].iter().filter_map(correlate_drug).collect::<Vec<_>>())
        .unwrap()
}

#[test]
#[ignore = "needs the real cohorts"]
fn real_screens_rank_their_samples_as_published() {
    let workspace = TestWorkspace::with_data();
    assert!(compute_agreement(&workspace, "beataml2", "response_auc.tsv") >= 0.9);
    // These two publish other summaries, in which high is sensitive.
    assert!(compute_agreement(&workspace, "ccle-np24", "response.tsv") < -0.7);
    assert!(compute_agreement(&workspace, "fimm-aml", "response_dss.tsv") < -0.7);
    let plates = run_curves(&workspace, "@gdsc-raw-plates/dose_response.tsv.gz");
    assert!(plates.get_numbers("auc").iter().all(|auc| (0.0..=1.0).contains(auc)));
    assert!(plates.get_numbers("replicate_sd").iter().any(|&sd| sd > 0.0));
}

#[test]
fn every_readout_and_unit_gives_the_same_curve() {
    let workspace = TestWorkspace::new();
    type PointFormatter = fn(f64, f64) -> String;
    let formats: [(&str, PointFormatter); 12] = [
        ("dose_um,viability", |dose, viability| format!("{dose},{viability}")),
        ("Conc (nM),Viability %", |dose, viability| {
            format!("{},{}", 1e3 * dose, 100.0 * viability)
        }),
        ("dose,% inhibition", |dose, viability| format!("{dose},{}", 100.0 - 100.0 * viability)),
        ("dose,response", |dose, viability| format!("{dose},{}", 1.0 - viability)),
        ("dose,activity", |dose, viability| format!("{dose},{}", 100.0 * viability - 100.0)),
        ("dose,signal", |dose, viability| format!("{dose},{}", 5e4 * viability)),
        ("log10 dose (M),viability", |dose, viability| {
            format!("{},{viability}", dose.log10() - 6.0)
        }),
        ("DrugLog10Conc,viability", |dose, viability| format!("{},{viability}", dose.log10())),
        ("log2_conc,viability", |dose, viability| format!("{},{viability}", dose.log2())),
        ("LnDose,viability", |dose, viability| format!("{},{viability}", dose.ln())),
        ("analog_dose,viability", |dose, viability| format!("{dose},{viability}")),
        ("dose,viability", |dose, viability| match dose < 1.0 {
            true => format!("{} nM,{viability}", 1e3 * dose),
            false => format!("{dose}uM,{viability}"),
        }),
    ];
    for (header, format_point) in formats {
        let mut text = format!("Cell line,Compound,{header}\n");
        for dose in [0.0, 0.01, 0.1, 1.0, 10.0, 100.0] {
            writeln!(text, "a,x,{}", format_point(dose, 1.0 / (1.0 + dose))).unwrap();
        }
        workspace.write_file("points.csv", text);
        let table = run_curves(&workspace, "points.csv --dose-unit um");
        // The curve is symmetric about 1 µM.
        for (column, expected) in [("auc", 0.5), ("ic50", 1.0), ("ec50", 1.0), ("max_dose", 100.0)]
        {
            assert!((table.get_numbers(column)[0] - expected).abs() < 1e-4, "{header}: {column}");
        }
    }
}

#[test]
fn irregular_curves_are_flagged_and_inactive_drugs_are_dropped_from_the_panel() {
    let (workspace, mut text) = (TestWorkspace::new(), "sample,drug,dose,viability\n".to_owned());
    let series: [(&str, &[u32]); 4] = [
        ("active", &[95, 60, 20, 5]),
        ("flat", &[99, 101, 98, 100]),
        ("rising", &[100, 120, 150, 190]),
        ("short", &[90, 10]),
    ];
    for (drug, points) in series {
        for (power, viability) in (0..).zip(points) {
            writeln!(text, "a,{drug},{},{viability}", 10_u32.pow(power)).unwrap();
        }
    }
    workspace.write_file("points.csv", &text);
    let table = run_curves(&workspace, "points.csv --min-active 0.5");
    assert_eq!(table.get_texts("flag"), ["NA", "flat", "rising", "too few doses"]);
    assert_eq!(table.get_texts("ic50_censored"), ["no", "above", "above", "NA"]);
    assert_eq!(table.get_numbers("ic50")[1..3], [1000.0; 2]);
    assert_eq!(workspace.read_table("out/tables/auc.tsv").header, ["sample", "active"]);
    assert_eq!(
        workspace.read_table("out/tables/dropped.tsv").get_texts("id"),
        ["flat", "rising", "short"]
    );

    workspace.write_file("negative.csv", text.clone() + "a,active,-1,50\n");
    workspace.assert_rejected("curves negative.csv -o bad", &["line 16", "no dose"]);
    workspace.write_file("unnamed.csv", text.replace("dose", "amount"));
    workspace.assert_rejected("curves unnamed.csv -o bad", &["--dose-column", "amount"]);
    assert_eq!(run_curves(&workspace, "unnamed.csv --dose-column amount"), table);
}
