//! Joins of tables to samples whose ids are spelled differently.

use sigfold_data::{Cohort, cohort::CohortSettings};

use crate::support::with_in_memory_file;

/// Joins `tables` to `samples`, and formats each sample's value in column `x`.
fn join_and_format(samples: &str, tables: &[&str]) -> String {
    let mut context = sigfold_data::ReadContext::default();
    let names: Vec<_> =
        (0..tables.len()).map(|table_index| table_index.to_string().into()).collect();
    context
        .sources
        .in_memory_files
        .extend(names.iter().cloned().zip(tables.iter().map(|text| text.as_bytes().into())));
    let samples: Vec<String> = samples.split(' ').map(str::to_owned).collect();
    let table = sigfold_data::Table::read(&names, &samples, &mut context).unwrap();
    table
        .require_column("x", "")
        .unwrap()
        .labels()
        .map(|label| label.unwrap_or("-"))
        .collect::<Vec<_>>()
        .join(" ")
}

fn load_cohort(expression: &str, table: &str, flags: serde_json::Value) -> Cohort {
    let mut settings: CohortSettings = serde_json::from_value(flags).unwrap();
    (settings.expression.expr, settings.design.tables.samples) =
        (vec!["e".into()], vec!["t".into()]);
    let mut context = with_in_memory_file("e", expression);
    context.sources.in_memory_files.extend(with_in_memory_file("t", table).sources.in_memory_files);
    Cohort::load(&settings, &mut context).unwrap()
}

#[test]
fn spellings_match_where_they_are_unique() {
    assert_eq!(
        join_and_format("X1.a p.2 7 /bam/s1.sorted.bam", &["id,x\n1-A,1\nP-2,2\n007,3\ns1,4"]),
        "1 2 3 4"
    );
    assert_eq!(join_and_format("a.1 b", &["id,x\na-1,1\na_1,2\nb,3"]), "- 3");
    assert_eq!(
        join_and_format("s1 s2", &["patient,x\np,1\nq,2", "patient,sample\nq,s1\np,s2"]),
        "2 1"
    );
}

#[test]
fn a_patient_row_joins_to_one_tumour_sample() {
    let samples = "TCGA-AA-0001-11A TCGA-AA-0001-06A TCGA.AA.0001.01B.11R TCGA-AA-0002-06 TCGA-AA-A003-03 TCGA-AA-0004-11";
    assert_eq!(
        join_and_format(
            samples,
            &["id,x\nTCGA-AA-0001,1\nTCGA-AA-0002,2\ntcga-aa-a003,3\nTCGA-AA-0004,4"]
        ),
        "- - 1 2 3 -"
    );
    assert_eq!(join_and_format(samples, &["TCGA_ID,x\n0001,1\nA003,3"]), "- - 1 - 3 -");
}

#[test]
fn a_sample_row_joins_to_the_same_sample_type() {
    let table = "sample,_PATIENT,x\nTCGA-AA-0001-11A,TCGA-AA-0001,normal\nTCGA-AA-0001-01A,TCGA-AA-0001,tumour\n\
        TCGA-AA-0002-11A,TCGA-AA-0002,normal";
    assert_eq!(
        join_and_format("TCGA-AA-0001-01 TCGA-AA-0001-11 TCGA-AA-0002-01", &[table]),
        "tumour normal -"
    );
    assert_eq!(join_and_format("TCGA-AA-0001 TCGA-AA-0002", &[table]), "tumour -");
}

#[test]
fn survival_counts_each_barcoded_patient_once_under_every_common_event_coding() {
    let expression = "gene,TCGA-AA-0001-01,TCGA-AA-0001-11,TCGA-AA-0002-01,TCGA-AA-0003-01,TCGA-AA-0004-01\nTP53,1,2,3,4,5";
    for [event_label, censored_label] in [
        ["1:DECEASED", "0:LIVING"],
        ["Dead", "alive"],
        ["Recurred/Progressed", "DiseaseFree"],
        ["1", "0"],
    ] {
        let table = format!(
            "sample,t,e\nTCGA-AA-0001-01A,5,{event_label}\nTCGA-AA-0001-11A,5,{event_label}\nTCGA-AA-0002-01A,9,{censored_label}\n\
             TCGA-AA-0003-01A,-Inf,{censored_label}\nTCGA-AA-0004-01A,-2,{censored_label}"
        );
        let design =
            load_cohort(expression, &table, serde_json::json!({ "time": "t", "event": "e" }))
                .design;
        assert_eq!((design.list_labelled(), design.outcomes[0].count_events()), (vec![0, 2], 1));
        assert!(design.outcomes[0].events()[0]);
        assert_eq!(design.patients, [0, 0, 2, 3, 4]);
    }
}

#[test]
fn classes_without_ids_follow_the_order_of_the_file() {
    let cohort = load_cohort(
        "gene,z,a,m\nTP53,1,2,3",
        "3 2 1\n# no yes\nyes no no",
        serde_json::json!({ "outcome": "class" }),
    );
    assert_eq!(cohort.expression.samples(), ["a", "m", "z"]);
    assert_eq!(cohort.design.outcomes[0].events(), [false, false, true]);
}

#[test]
fn an_outcome_column_in_the_expression_file_is_not_a_gene() {
    let flags = serde_json::json!({ "expr": ["t"], "samples": ["t"], "outcome": "auc" });
    let mut context = with_in_memory_file("t", "sample,auc,TP53,MYC\np,1,2,3\nq,2,4,1\nr,4,1,2");
    let cohort = Cohort::load(&serde_json::from_value(flags).unwrap(), &mut context).unwrap();
    assert_eq!(cohort.expression.genes(), ["MYC", "TP53"]);
}

#[test]
fn an_id_that_only_starts_like_a_barcode_is_an_ordinary_one() {
    assert_eq!(join_and_format("TARGET-20-AéBCD b", &["id,x\nTARGET-20-AéBCD,1\nb,2"]), "1 2");
}

#[test]
fn an_id_column_takes_precedence_over_row_numbers() {
    assert_eq!(join_and_format("1 2 3", &[",patient_id,x\n1,3,c\n2,1,a\n3,2,b"]), "a b c");
    assert_eq!(join_and_format("1 2 3", &["Unnamed: 0,case_id,x\n0,3,c\n2,1,a\n3,2,b"]), "a b c");
    assert_eq!(join_and_format("1 2 3", &[",study_id,x\n1,1,a\n2,1,b\n3,2,c"]), "a b c");
}

#[test]
fn punctuation_and_cel_file_names_match_where_that_is_unique() {
    assert_eq!(
        join_and_format("NCIH1299 MCF7 KMH2", &["id,x\nNCI-H1299,1\nMCF-7,2\nKM-H2,3\nKMH-2,4"]),
        "1 2 -"
    );
    assert_eq!(join_and_format("1-11 a CD34", &["id,x\n11-1,1\na,2\nCD34+,3"]), "- 2 -");
    assert_eq!(
        join_and_format(
            "GSM7_t.CEL.gz raw/p1.cel GSM8_a.CEL GSM8_b.CEL",
            &["id,x\nGSM7,1\np1,2\nGSM8,3"]
        ),
        "1 2 - -"
    );
}

#[test]
fn a_condition_may_name_a_column_whose_name_contains_an_operator() {
    let flags = serde_json::json!({ "where": ["chemo (N=no)=N", "age>=60"] });
    let design = load_cohort(
        "gene,a,b,c,d\nTP53,1,2,3,4",
        "id,chemo (N=no),age\na,N,60\nb,Y,70\nc,N,50\nd,N,80",
        flags,
    )
    .design;
    assert_eq!(design.table.samples(), ["a", "d"]);
}

#[test]
fn a_table_joins_through_a_second_id_that_is_unique_per_sample() {
    assert_eq!(
        join_and_format("a b", &["cosmic,x\n907,2\n905,1", "sample,cosmic_id\na,905\nb,907"]),
        "1 2"
    );
}

#[test]
fn a_download_joins_through_its_sample_sheet_and_both_sides_are_counted() {
    let directory = tempfile::tempdir().unwrap();
    for (count, id) in (1..).zip(["aa11", "bb22", "cc33"]) {
        std::fs::create_dir(directory.path().join(id)).unwrap();
        let path = directory.path().join(format!("{id}/x{id}.counts.tsv"));
        std::fs::write(path, format!("TP53\t{count}\nMYC\t7\n__no_feature\t9")).unwrap();
    }
    let sheet =
        "File ID,Sample ID\naa11,TCGA-AA-0001-01A\nbb22,TCGA-AA-0001-11A\ncc33,TCGA-AA-0002-01A";
    let mut context = with_in_memory_file("sheet", sheet);
    context.sources.in_memory_files.extend(
        with_in_memory_file("cdr", "patient,x\nTCGA-AA-0002,2\nTCGA-AA-0001,1\nTCGA-AA-0009,9")
            .sources
            .in_memory_files,
    );
    let settings = serde_json::json!({ "expr": [directory.path()], "samples": ["cdr", "sheet"], "scale": "counts" });
    let cohort = Cohort::load(&serde_json::from_value(settings).unwrap(), &mut context).unwrap();
    let labels = Vec::from_iter(cohort.design.table.require_column("x", "").unwrap().labels());
    assert_eq!(labels, [Some("1"), None, Some("2")]);
    let expected_note =
        "cdr: 2 of 3 rows (1 unmatched: TCGA-AA-0009) match 2 of 3 samples (1 unmatched";
    assert!(
        context.diagnostics.notes.iter().any(|note| note.text.contains(expected_note)),
        "{:?}",
        context.diagnostics.notes
    );
}

#[test]
fn conflicting_second_ids_are_rejected() {
    let mut context = with_in_memory_file("map", "sample,old_id,new_id\na,P1,P2\nb,P2,P1");
    context
        .sources
        .in_memory_files
        .extend(with_in_memory_file("outcomes", "id,x\nP1,1\nP2,2").sources.in_memory_files);
    let paths = ["map".into(), "outcomes".into()];
    let table = sigfold_data::Table::read(&paths, &["a".into(), "b".into()], &mut context);
    assert!(table.unwrap_err().to_string().contains("through `old_id` and through `new_id`"));
}

#[test]
fn conflicting_id_columns_are_resolved_by_heading_or_rejected() {
    for header in [",mouse", "index,id", "No.,id", "...1,patient", "matched_normal,sample"] {
        assert_eq!(
            join_and_format("1 2 3", &[&format!("{header},x\n1,3,c\n2,1,a\n3,2,b")]),
            "a b c",
            "{header}"
        );
    }
    assert_eq!(join_and_format("1 2", &[",patient_id,x\n1,2,b\n2,1,a\n3,2,b"]), "a b");
    assert_eq!(
        join_and_format("p q r", &["sample,matched_normal,x\np,q,a\nq,r,b\ns,p,c"]),
        "a b -"
    );
    for header in [",rank", "id,mouse"] {
        let mut context = with_in_memory_file("own", format!("{header},x\n1,2,b\n2,1,a"));
        let table =
            sigfold_data::Table::read(&["own".into()], &["1".into(), "2".into()], &mut context);
        assert!(table.unwrap_err().to_string().contains("give samples different rows"), "{header}");
    }
}

#[test]
fn opposite_signs_are_different_ids() {
    assert_eq!(
        join_and_format("P1_CD34+ P2_CD34. a", &["id,x\nP1_CD34-,1\nP2_CD34+,2\na,3"]),
        "- 2 3"
    );
}
