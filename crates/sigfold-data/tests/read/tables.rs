//! Typical laboratory tables: unit rows, grouped digits, other encodings, no header.

use std::path::Path;

use sigfold_data::{
    Factor, Features, ReadContext, Table,
    genes::GeneSets,
    read::{Encoding, RawTable},
};

use crate::{formats, support::*};

fn join_table(contents: &[u8], samples: &str, encoding: Option<&str>) -> Table {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, contents).unwrap();
    let mut context = ReadContext::default();
    context.sources.encoding = encoding.map(|label| Encoding::from_label(label).unwrap());
    let samples = Vec::from_iter(samples.split(' ').map(str::to_owned));
    Table::read(&[file.path().into()], &samples, &mut context).unwrap()
}

#[test]
fn a_row_of_units_is_merged_into_the_header() {
    let expected = "id|OS (months)|sex; a|3|F; b|4|M";
    for units in [",months,", ",(months),", "unit,months,", ",[months],"] {
        assert_eq!(parse_table(format!("id,OS,sex\n{units}\na,3,F\nb,4,M")), expected, "{units}");
    }
    assert_eq!(parse_table("id,stage\na,(none)\nb,II"), "id|stage; a|(none); b|II");
}

#[test]
fn points_separate_thousands_only_if_the_other_numbers_indicate_it() {
    let build_text = |integer_count: usize| {
        let format_row = |index: usize| format!("\nG{index};{};2.443", 10 + index % integer_count);
        format!("gene;a;b\nTP53;1.024;10{}", String::from_iter((0..20).map(format_row)))
    };
    assert!(parse_matrix(build_text(12)).starts_with("a b; TP53 1024 10; G0 10 2443"));
    assert_eq!(parse_matrix(build_text(12).replace('.', ",")), parse_matrix(build_text(12)));
    assert_contains(
        &parse_matrix(build_text(4).replace('.', ",")),
        "decimal mark or a thousands separator",
    );
    assert_eq!(parse_matrix("gene;a\nTP53;1,024\nMYC;3,118"), "a; TP53 1.024; MYC 3.118");
    assert_contains(&parse_matrix(build_text(4)), "decimal mark or a thousands separator");
    assert_eq!(
        parse_matrix("gene;a;b\nTP53;1.024;7\nMYC;3.118;2.443"),
        "a b; TP53 1.024 7; MYC 3.118 2.443"
    );
    assert_eq!(
        parse_matrix("gene;a;b\nTP53;1.024.000;7\nMYC;3;2.443"),
        "a b; TP53 1024000 7; MYC 3 2443"
    );
}

#[test]
fn no_break_and_zero_width_spaces_are_normalised() {
    assert_eq!(
        parse_matrix("gene,a\u{a0},\u{200b}b\nTP53\u{a0},1.5,2\nBCL2,0,4.25\u{a0}\nMYC,7,NA"),
        EXPECTED_MATRIX
    );
    let table = join_table("id,OS\u{a0}time\nP\u{a0}1,1\u{202f}024\n".as_bytes(), "P_1", None);
    assert_eq!(table.require_column("OS time", "").unwrap().parse_numbers().unwrap(), [1024.0]);
}

#[test]
fn a_table_without_a_header_is_rejected() {
    for text in ["P1,3,F\nP2,4,M\nP3,5,M", "TCGA-AA-0001,x\nTCGA-B6-A0I2,y"] {
        assert_contains(&parse_table(text), "values where the header should be");
    }
    assert_eq!(parse_table("id2,x\nP1,3\nP2,4"), "id2|x; P1|3; P2|4");
}

#[test]
fn htseq_with_further_attributes_keeps_its_first_gene() {
    let text = "ENSG00000141510\tTP53\t5\nENSG00000136997\tMYC\t7\n__no_feature\t\t99";
    assert_eq!(parse_matrix(text), "own; ENSG00000141510 5; ENSG00000136997 7");
}

#[test]
fn an_encoding_must_be_specified_and_is_never_inferred() {
    let get_labels = |table: &Table, name: &str| match table.require_column(name, "--outcome") {
        Ok(column) => Vec::from_iter(column.labels().flatten()).join(" "),
        Err(error) => error.to_string(),
    };
    let latin1_bytes = b"id,Gr\xf6\xdfe,site\na,1,Z\xfcrich\nb,2,Bern";
    let decoded = join_table(latin1_bytes, "a b", Some("windows-1252"));
    assert_eq!(get_labels(&decoded, "Größe"), "1 2");
    assert_eq!(get_labels(&decoded, "site"), "Zürich Bern");
    let undecoded = join_table(latin1_bytes, "a b", None);
    for name in ["Größe", "site"] {
        assert_contains(&get_labels(&undecoded, name), "not valid UTF-8");
        assert_contains(&get_labels(&undecoded, name), "--encoding");
    }
    assert_eq!(
        get_labels(&join_table(b"id,\xc4\xea\xc1\xe4\na,61", "a", Some("gbk")), "年龄"),
        "61"
    );
    assert!(Encoding::from_label("klingon").is_err());
}

#[test]
fn gene_sets_in_a_table_are_columns_rows_or_pairs() {
    for text in [
        "up,down\nTP53,MYC\nBCL2,\nKRAS,",
        "up;down\nTP53;MYC\nBCL2\nKRAS",
        "up,TP53,BCL2,KRAS\ndown,MYC",
        ",up,down\n0,TP53,MYC\n1,BCL2,\n2,KRAS,",
        ",up,down\nTP53,1,0\nMYC,0,1\nBCL2,1,0\nKRAS,1,0",
        "set,gene\nup,TP53;BCL2;KRAS\ndown,MYC",
        ",gene_symbol,gs_name\n4,TP53,up\n5,BCL2,up\n7,MYC,down\n9,KRAS,up",
        "up,TP53\nup,BCL2\nup,KRAS\ndown,MYC\ndown,MYC",
        "set,gene\nup,TP53\nup,BCL2\ndown,MYC\nup,KRAS",
    ] {
        let sets =
            GeneSets::read(Path::new("x.csv"), &mut with_in_memory_file("x.csv", text)).unwrap();
        let sets = sets.0.iter().map(|set| format!("{}={}", set.name, set.genes.join("+")));
        assert_eq!(Vec::from_iter(sets), ["up=TP53+BCL2+KRAS", "down=MYC"], "{text:?}");
    }
}

#[test]
fn features_are_read_from_every_expression_format() {
    let samples = ["a", "b"].map(str::to_owned);
    let assert_features = |path: &Path, mut context: ReadContext| {
        let features = Features::read(path, None, &samples, &mut context).unwrap();
        assert_eq!(features.samples, samples, "{path:?}");
        assert_eq!(features.names, ["TP53", "BCL2", "MYC"], "{path:?}");
        assert_eq!(features.values.row(1), [0.0, 4.25], "{path:?}");
    };
    for name in ["sparse.rds", "eset.rds", "cohort.h5ad", "indexed.parquet", "hidden.xlsx"] {
        assert_features(&get_fixture_path(name), ReadContext::default());
    }
    for text in [formats::GCT, formats::SERIES] {
        assert_features(Path::new("own"), with_in_memory_file("own", text));
    }
}

#[test]
fn consequences_that_do_not_alter_the_protein_are_not_mutation_calls() {
    let terms = [
        "missense_variant&splice_region_variant",
        "splice_polypyrimidine_tract_variant,intron_variant",
        "NMD_transcript_variant",
        "synonymous SNV",
        "stop_gained",
    ];
    let rows = String::from_iter(
        terms.iter().enumerate().map(|(index, term)| format!("\na\tG{index}\t{term}")),
    );
    let mut context = with_in_memory_file("own", format!("sample\tSYMBOL\tConsequence{rows}"));
    let features = Features::read(Path::new("own"), None, &["a".into()], &mut context).unwrap();
    assert_eq!(features.values.column(0), [1.0, 0.0, 0.0, 0.0, 1.0]);
}

#[test]
fn a_number_that_would_overflow_is_rejected_with_its_location() {
    let text = "id,x,y\na,1,2\nb,-1e300,3\nc,1e25,4";
    let table = RawTable::read(Path::new("own"), &mut with_in_memory_file("own", text)).unwrap();
    assert_contains(
        &table.parse_number(1, 1).unwrap_err().to_string(),
        "line 3, column `x`: -1e300 is beyond",
    );
    assert_eq!(table.parse_number(2, 1).unwrap(), 1e25);
    for text in [text, "id,a,b,c\nx,1,1e300,2\ny,2,3,4"] {
        let samples = ["a", "b", "c"].map(str::to_owned);
        let features =
            Features::read(Path::new("own"), None, &samples, &mut with_in_memory_file("own", text));
        assert_contains(&features.unwrap_err().to_string(), "1e300 is beyond the limit");
    }
}

#[test]
fn spellings_of_one_label_are_one_level() {
    let labels = ["Zürich", "Zu\u{308}rich", "zürich.", "Ｂern", "Bern", "1.", "1"];
    let codes = Vec::from_iter(Factor::new(labels.map(Some)).codes().iter().flatten().copied());
    assert_eq!(codes, [3, 3, 3, 2, 2, 1, 0]);
}

#[test]
fn accounting_style_negative_numbers_do_not_make_a_column_categorical() {
    for text in ["id,x\na,1.5\nb,(0.5)\nc,(2.5)", "id,x\na,1.5\nb,0.5-\nc,2.5-"] {
        let features =
            Features::read(Path::new("own"), None, &[], &mut with_in_memory_file("own", text));
        assert_contains(&features.unwrap_err().to_string(), "line 3, column `x`");
    }
}
