//! Structured formats other than delimited text.

use std::{fs, path::Path};

use sigfold_data::{ReadContext, genes::GeneSets};

use crate::support::*;

pub const GCT: &str = "#1.3\n3\t2\t1\t2\nid\tis_lm\ta\tb\nage\tna\t61\t-666\nstage\tna\t\tII\n\
    TP53\t1\t1.5\t2\nBCL2\t0\t0\t4.25\nMYC\t1\t7\t\n";
pub const SERIES: &str = "!Series_title\t\"x\"\n!Sample_geo_accession\t\"a\"\t\"b\"\n\
    !Sample_characteristics_ch1\t\"age: 61\"\t\"stage: II\"\n!series_matrix_table_begin\n\
    \"ID_REF\"\t\"a\"\t\"b\"\n\"TP53\"\t1.5\t2\n\"BCL2\"\t0\t4.25\n\"MYC\"\t7\tnull\n!series_matrix_table_end\n";
pub const SOFT_FAMILY: &str = "^SERIES = GSE1\n!Series_sample_id = a\n!Series_sample_id = b\n^PLATFORM = GPL1\n\
    !platform_table_begin\nID\tGENE_SYMBOL\n1\tTP53\n2\tBCL2\n3\t\n!platform_table_end\n\
    ^SAMPLE = a\n!Sample_characteristics_ch1 = age: 61\n!sample_table_begin\nID_REF\tVALUE\n1\t1.5\n2\t0\n3\t9\n\
    !sample_table_end\n^SAMPLE = b\n!Sample_characteristics_ch1 = stage: II\n!sample_table_begin\n\
    ID_REF\tCALL\tVALUE\n2\tP\t4.25\n1\tP\t2\n!sample_table_end\n";
pub const RCC: &str = "<Header>\n</Header>\n<Sample_Attributes>\nID,a\n</Sample_Attributes>\n<Code_Summary>\n\
    CodeClass,Name,Accession,Count\nPositive,POS_A,x,999\nEndogenous,TP53,x,5\nHousekeeping,ACTB,x,70\n</Code_Summary>\n";
pub const CLS: &str = "3 2 1\n# early late\n0 1 0\n";

#[test]
fn binary_files_give_the_same_matrix() {
    let names = "matrix.rds frame.rds turned.rds sparse.rds eset.rds experiment.rds ranged.rds both.RData \
        indexed.parquet turned.parquet cohort.h5ad cohort.h5ad#csr cohort.h5ad#csc book.xlsx book.xlsx#2";
    for name in names.split(' ') {
        assert_eq!(
            read_matrix_file(&get_fixture_path(name), &mut ReadContext::default()).as_deref(),
            Ok(EXPECTED_MATRIX),
            "{name}"
        );
    }
    let read_fixture = |name| {
        read_matrix_file(&get_fixture_path(name), &mut ReadContext::default())
            .unwrap_or_else(|error| error.to_string())
    };
    assert_contains(&read_fixture("experiment.rds#twice"), "TP53 3 4");
    assert_contains(&read_fixture("entrez.rds"), "a b; 7157 1.5 2; 596");
    assert_contains(&read_fixture("repeated.rds"), "stands in two columns");
    assert_contains(&read_fixture("book.xlsx#other"), "Choose among Sheet, values");
    assert_eq!(read_fixture("book.xlsx#dates"), "a; SEPTIN2 1.5; 2021-03-01 2");
}

#[test]
fn files_with_sample_annotation_can_be_read_as_tables() {
    let names = "eset.rds experiment.rds both.RData samples.parquet cohort.h5ad book.xlsx#samples";
    let tables = names
        .split(' ')
        .map(|name| read_table_file(&get_fixture_path(name), &mut ReadContext::default()));
    for table in tables.chain([GCT, SERIES, SOFT_FAMILY].map(parse_table)) {
        assert!(table.replace("NA", "").ends_with("|age|stage; a|61|; b||II"), "{table}");
    }
    assert_eq!(parse_table(CLS), "class; early; late; early");
    assert_eq!(parse_table("3 2 1\n# early late\nlate early late"), "class; late; early; late");
    assert_contains(
        &parse_table("3 2 1\n# early late\n1 0 1"),
        "GenePattern reads it as late, and GSEA as early",
    );
    assert_contains(&parse_table("4 2 1\n# x y\nx y"), "4 samples are declared");
}

#[test]
fn gct_is_validated_against_its_declared_shape() {
    assert_eq!(parse_matrix(GCT), EXPECTED_MATRIX);
    assert_eq!(parse_matrix(GCT.replace('\t', ",")), EXPECTED_MATRIX);
    assert_eq!(parse_matrix(GCT.replace("1\t2\nid", "1\t4\nid")), EXPECTED_MATRIX);
    assert_eq!(
        parse_matrix("#1.2\n1\t2\nNAME\tDescription\ta\tb\nTP53\t7157\t1\t2"),
        "a b; TP53 1 2"
    );
    assert_contains(
        &parse_matrix(GCT.replace("MYC\t1\t7\t\n", "")),
        "declares 3 genes, but there are 2",
    );
}

#[test]
fn geo_files_give_values_or_refer_to_supplementary_files() {
    assert_eq!(parse_matrix(SERIES), EXPECTED_MATRIX);
    assert_eq!(parse_matrix(SOFT_FAMILY), "a b; TP53|1 1.5 2; BCL2|2 0 4.25");
    let empty_series =
        format!("{}!series_matrix_table_end\n", SERIES.split("\"TP53").next().unwrap());
    assert_contains(&parse_matrix(empty_series), "supplementary files");
    let dataset = "^DATASET = GDS1\n^SUBSET = 1\n!subset_description = normal\n!subset_sample_id = GSM1,GSM2\n\
        !subset_type = state\n^DATASET = GDS1\n!dataset_table_begin\nID_REF\tIDENTIFIER\tGSM1\tGSM2\tGI\n\
        1_at\tTP53\t1\t2\t77\n!dataset_table_end\n";
    assert_eq!(parse_matrix(dataset), "GSM1 GSM2; TP53|1_at 1 2");
    assert_eq!(parse_table(dataset), "geo_accession|state; GSM1|normal; GSM2|normal");
}

#[test]
fn sample_files_of_a_directory_are_combined_and_other_files_are_ignored() {
    let directory = tempfile::tempdir().unwrap();
    let write_file = |name: &str, text: &str| {
        fs::create_dir_all(directory.path().join(name).parent().unwrap()).unwrap();
        fs::write(directory.path().join(name), text).unwrap();
    };
    let read_directory = |name: &str| {
        read_matrix_file(&directory.path().join(name), &mut ReadContext::default())
            .unwrap_or_else(|error| error.to_string())
    };
    write_file("salmon/a/quant.sf", "Name\tTPM\tNumReads\nTP53\t1.5\t8\nBCL2\t0\t0\nMYC\t7\t9");
    write_file("salmon/b/quant.sf", "Name\tTPM\tNumReads\nBCL2\t4.25\t3\nTP53\t2\t5");
    write_file("salmon/b/aux/counts.tsv", "not a sample");
    assert_eq!(read_directory("salmon"), EXPECTED_MATRIX);
    assert_eq!(read_directory("salmon#NumReads"), "a b; TP53 8 5; BCL2 0 3; MYC 9 NaN");
    write_file("lanes/r1.RCC", RCC);
    assert_eq!(read_directory("lanes"), "a; TP53 5; ACTB 70");
    write_file("lanes/r2.RCC", RCC);
    assert_eq!(read_directory("lanes"), "r1 r2; TP53 5 5; ACTB 70 70");
    for (sample, value) in [("a", 1.5), ("b", 2.0)] {
        let text = format!("gene_id\tnormalized_count\nTP53|7157\t{value}");
        write_file(&format!("legacy/{sample}.rsem.genes.normalized_results"), &text);
    }
    assert_contains(&read_directory("legacy"), "TP53|7157 1.5 2");
    write_file("mixed/a.txt", "TP53\t5\n__ambiguous\t1");
    write_file("mixed/b.txt", "gene\tTPM\nTP53\t5.5");
    assert_contains(&read_directory("mixed"), "another kind of file");
}

#[test]
fn gene_sets_are_read_from_lines_columns_or_one_list() {
    let format_sets = |sets: GeneSets| {
        sets.0.iter().map(|set| format!("{}={}", set.name, set.genes.join("+"))).collect::<Vec<_>>()
    };
    let read_sets = |name: &str, text| {
        format_sets(GeneSets::read(Path::new(name), &mut with_in_memory_file(name, text)).unwrap())
    };
    let expected = ["up=TP53+BCL2", "down=MYC"];
    assert_eq!(read_sets("x.gmt", "up\t\tTP53\tBCL2\ndown\tna\tMYC\t"), expected);
    assert_eq!(read_sets("x.gmx", "up\tdown\n-666\t-666\nTP53\tMYC\nBCL2\t"), expected);
    assert_eq!(read_sets("x.gmx", "up\tdown\n\t\nTP53\tMYC\nBCL2"), expected);
    assert_eq!(read_sets("up.grp", "# note\nTP53\nBCL2"), expected[..1]);
    assert_eq!(
        format_sets(
            GeneSets::read(&get_fixture_path("book.xlsx"), &mut ReadContext::default()).unwrap()
        ),
        expected
    );
}

#[test]
fn a_list_column_of_an_r_frame_is_reported_as_dropped() {
    // R's serialisation of list(id = "a", nested = list("b")) with the class data.frame.
    let encode_words =
        |words: &[u32]| Vec::from_iter(words.iter().flat_map(|word| word.to_be_bytes()));
    let encode_string =
        |text: &str| [encode_words(&[0x40009, text.len() as u32]), text.into()].concat();
    let encode_strings = |strings: &[&str]| {
        strings.iter().fold(encode_words(&[16, strings.len() as u32]), |bytes, string| {
            [bytes, encode_string(string)].concat()
        })
    };
    let encode_attribute = |name, strings| {
        [encode_words(&[0x402, 1]), encode_string(name), encode_strings(strings)].concat()
    };
    let parts = [
        b"X\n".to_vec(),
        encode_words(&[2, 0x40200, 0x20300, 0x313, 2]),
        encode_strings(&["a"]),
        encode_words(&[19, 1]),
        encode_strings(&["b"]),
        encode_attribute("names", &["id", "nested"][..]),
        encode_attribute("class", &["data.frame"][..]),
        encode_words(&[254]),
    ];
    let mut context = with_in_memory_file("own.rds", parts.concat());
    assert_eq!(read_table_file(std::path::Path::new("own.rds"), &mut context), "id; a");
    assert_eq!(context.diagnostics.dropped[0].id, "nested");
}
