//! Delimited text as users and programs write it.

use std::path::Path;

use sigfold_data::{ReadContext, genes::GeneList, read};

use crate::support::*;

const CANONICAL_TSV: &str = "gene\ta\tb\nTP53\t1.5\t2\nBCL2\t0\t4.25\nMYC\t7\tNA\n";

fn generate_variants(canonical: &str) -> Vec<String> {
    vec![
        canonical.replace('\t', ","),
        canonical.replace('\t', ";").replace('.', ","),
        canonical.replace('.', ","),
        canonical.replace('\t', " , "),
        canonical.replace('\t', "   "),
        canonical.replace('\t', "|"),
        canonical.replace('\n', "\r\n"),
        canonical.replace('\n', "\r"),
        canonical.replace('\n', "\t\t\n\n\t\t\t\t\n"),
        format!("\u{feff}{}", canonical.trim_end()),
        format!("Table S1, the whole cohort\n\n{canonical}"),
        format!("Table S1\t\t\n# made by hand\n{canonical}# the end\n"),
        format!("\"{}\"", canonical.trim_end().replace('\t', "\",\"").replace('\n', "\"\n\"")),
        format!("\t{}", canonical.trim_end().replace('\n', "\n\t")),
    ]
}

#[test]
fn every_formatting_variant_of_a_table_parses_identically() {
    for text in generate_variants(CANONICAL_TSV) {
        assert_eq!(parse_matrix(&text), EXPECTED_MATRIX, "{text:?}");
        assert_eq!(parse_table(&text).replace(',', "."), parse_table(CANONICAL_TSV), "{text:?}");
    }
    let utf16_bytes: Vec<u8> =
        format!("\u{feff}{CANONICAL_TSV}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(parse_matrix(utf16_bytes), EXPECTED_MATRIX);
}

#[test]
fn annotation_around_the_values_is_skipped() {
    for text in [
        "a b\nTP53 1.5 2\nBCL2 0 4.25\nMYC 7 NA",
        ",gene,a,b\n0,TP53,1.5,2\n1,BCL2,0,4.25\n2,MYC,7,",
        "sample,TP53,BCL2,MYC\na,1.5,0,7\nb,2,4.25,",
        "Hugo_Symbol,Entrez_Gene_Id,a,b\nTP53,7157,1.5,2\nBCL2,596,0,4.25\nMYC,4609,7,NA",
        "gene,a,call,b,biotype\nTP53,1.5,P,2,coding\nBCL2,0,A,4.25,coding\nMYC,7,P,NA,coding",
        "a,b,gene\n1.5,2,TP53\n0,4.25,BCL2\n7,NA,MYC",
        "gene,a,b\nage,61,70\nstage,I,II\nTP53,1.5,2\nBCL2,0,4.25\nMYC,7,NA\nTotal,8.5,6.25",
        "group,tumour,tumour\ngene,a,b\nTP53,1.5,2\nBCL2,0,4.25\nMYC,7,NA\n* values are log2",
        "gene,a,b\nTP53,1.5,2\ngene,a,b\nBCL2,0,4.25\nMYC,7,NA",
    ] {
        assert_eq!(parse_matrix(text), EXPECTED_MATRIX, "{text:?}");
    }
}

#[test]
fn errors_identify_the_ambiguous_or_invalid_input() {
    for (text, expected_message) in [
        ("gene\ta\nTP53\t1,234\nMYC\t17", "decimal mark or a thousands"),
        ("gene,a,b\nTP53,1,2\nMYC,high,3", "line 3, row `MYC`, column `a`"),
        ("gene,a,b\nTP53,1,2\nMYC,high,low\nBCL2,1,2", "line 3, row `MYC`"),
        ("gene,a,b\nTP53,1,2\nBCL2,1,2\nMYC,3", "line 4: the row has 2 cells"),
        ("TP53,1.5,2.5\nMYC,3,4", "values where the header should be"),
        ("TP53,15,25\nMYC,3,4", "values where the header should be"),
        ("gene,a,a\nTP53,1,2\nMYC,3,4\nBCL2,5,6", "stands in two columns"),
        ("id,age,sex,time\np1,60,F,3\np2,70,M,4", "--samples"),
        ("Hugo_Symbol,Start,Tumor_Sample_Barcode\nTP53,5,a", "MAF"),
    ] {
        assert_contains(&parse_matrix(text), expected_message);
    }
}

#[test]
fn a_single_sample_is_named_after_its_file() {
    for text in [
        "TP53\t5\nMYC\t7\n__no_feature\t99",
        "feature\tcount\nTP53\t5\nMYC\t7",
        "N_unmapped\t9\t9\t9\nTP53\t5\t1\t4\nMYC\t7\t0\t7",
        "# model\ngene_id\tgene_name\tunstranded\tstranded_first\ttpm_unstranded\nN_noFeature\t\t9\t9\t\nTP53\tx\t5\t1\t.5\nMYC\ty\t7\t1\t.5",
        "gene_id\ttranscript_id(s)\tlength\texpected_count\tTPM\tFPKM\nTP53\tx,y\t90\t1\t5\t2\nMYC\tz\t80\t1\t7\t2",
        "Name\tLength\tTPM\tNumReads\nENST00000000001.1|g|-|-|t|TP53|\t9\t2\t1\nENST00000000002.1|g|-|-|t|MYC|\t9\t7\t1\nENST00000000003.1|g|-|-|t|TP53|\t9\t3\t1",
    ] {
        assert_eq!(parse_matrix(text), "own; TP53 5; MYC 7", "{text:?}");
    }
    assert_eq!(parse_matrix("gene\t90429\nTP53\t5\nMYC\t7"), "90429; TP53 5; MYC 7");
    let feature_counts = "# Program:featureCounts\nGeneid\tChr\tStart\tEnd\tStrand\tLength\tx.bam\nTP53\t1;1\t5;9\t7;20\t+;+\t15\t5";
    assert_eq!(parse_matrix(feature_counts), "x.bam; TP53 5");
}

#[test]
fn ct_is_negated_and_undetermined_becomes_the_minimum_value() {
    let expected = "a b; MYC -21 -41.5; TP53 -40 -41.5";
    assert_eq!(parse_matrix("gene,a,b\nMYC,21,41.5\nTP53,Undetermined,Undetermined"), expected);
    let long_table = "Well,Sample Name,Target Name,CT\n1,a,MYC,20\n2,a,MYC,22\n3,a,TP53,Undetermined\n\
        4,b,MYC,41.5\n5,b,MYC,Undetermined\n6,b,TP53,Undetermined";
    assert_eq!(parse_matrix(long_table), expected);
}

#[test]
fn every_formatting_variant_of_a_gene_list_parses_identically() {
    for text in [
        "TP53\nMYC\nBCL2",
        "My favourite genes\n\nTP53\r\n MYC \r\n\r\nBCL2\r\n",
        "TP53, MYC, BCL2",
        "TP53 MYC BCL2",
        "Table 2;\nweight;Gene Symbol\n0,5;TP53\n1;MYC\n2;BCL2",
        "# a comment\nTP53\t0.5\nMYC\t1\nBCL2\t2",
    ] {
        let genes =
            GeneList("own.txt".into()).read(&mut with_in_memory_file("own.txt", text)).unwrap();
        assert_eq!(genes, ["TP53", "MYC", "BCL2"], "{text:?}");
    }
}

#[test]
fn lines_may_cross_block_boundaries() {
    let format_line = |gene: usize| {
        (0..300).fold(format!("g{gene}"), |line, sample| format!("{line}\t{}.5", gene + sample))
    };
    let header = (0..300).fold("gene".to_owned(), |line, sample| format!("{line}\ts{sample}"));
    let text = (0..1200).map(format_line).fold(header, |text, line| text + "\r\n" + &line);
    let matrix = sigfold_data::read::read_labelled_matrix(
        Path::new("own"),
        &mut with_in_memory_file("own", text),
    )
    .unwrap();
    assert_eq!(
        matrix.values,
        sigfold_stats::Matrix::from_fn(1200, 300, |gene, sample| (gene + sample) as f64 + 0.5)
    );
}

#[test]
fn one_sample_that_is_named_like_a_gene_does_not_transpose_the_matrix() {
    let rows: String = (0..40).map(|gene| format!("G{gene}\t1.5\t2.5\n")).collect();
    let mut context = with_in_memory_file("cells.tsv", format!("id\tCD4\tMono\n{rows}"));
    let genes = ["CD4", "G1", "G2", "G3"].map(str::to_owned);
    let hints = read::Hints { genes: &genes, ..Default::default() };
    let expression = read::read_expression(Path::new("cells.tsv"), hints, &mut context).unwrap();
    assert_eq!(expression.samples, ["CD4", "Mono"]);
}

#[test]
fn rows_that_start_like_comments_are_read_or_reported_as_dropped() {
    let list_dropped_ids = |context: ReadContext| {
        Vec::from_iter(context.diagnostics.dropped.into_iter().map(|entry| entry.id))
    };
    let (path, mut context) = (
        Path::new("own"),
        with_in_memory_file("own", "gene,a,b\n#NAME?,1,2\n\"#7\",3,4\nMYC,5,6\nTP53,7,8"),
    );
    assert_eq!(read_matrix_file(path, &mut context).unwrap(), "a b; #7 3 4; MYC 5 6; TP53 7 8");
    assert_eq!(list_dropped_ids(context), ["#NAME?"]);
    let mut context =
        with_in_memory_file("own", "id,kind,age\np1,AML,5\n#12,AML,\n# checked, twice\np2,ALL,7");
    assert_eq!(read_table_file(path, &mut context), "id|kind|age; p1|AML|5; #12|AML|; p2|ALL|7");
    assert_eq!(list_dropped_ids(context), ["# checked"]);
}

#[test]
fn filtered_row_numbers_and_totals_are_neither_genes_nor_samples() {
    assert_eq!(
        parse_matrix(",gene,a,b\n3,TP53,1.5,2\n17,BCL2,0,4.25\n9,MYC,7,NA"),
        EXPECTED_MATRIX
    );
    assert_eq!(
        parse_matrix(
            "gene,a,b,Total\nTP53,1.5,2,3.5\nBCL2,0,4.25,4.25\nMYC,7,NA,7\nTotal,8.5,6.25,14.75"
        ),
        EXPECTED_MATRIX
    );
    for text in [
        "index,gene,a,b\n3,TP53,1.5,2\n17,BCL2,0,4.25\n9,MYC,7,NA",
        ",Unnamed: 0,gene,a,b\n0,3,TP53,1.5,2\n1,17,BCL2,0,4.25\n2,9,MYC,7,NA",
        ",a,b,gene\n3,1.5,2,TP53\n17,0,4.25,BCL2\n9,7,NA,MYC",
        "gene,a,b,All,SD\nTP53,1.5,2,1,1\nBCL2,0,4.25,1,1\nMYC,7,NA,1,1\nAll,1,1,1,1\nSD,1,1,1,1",
    ] {
        assert_eq!(parse_matrix(text), EXPECTED_MATRIX, "{text:?}");
    }
    let samples_in_rows = ",sample,TP53,BCL2,MYC\n0,1,1.5,0,7\n1,2,2,4.25,NA";
    assert_eq!(parse_matrix(samples_in_rows), EXPECTED_MATRIX.replace("a b", "1 2"));
    for text in [",gene,a,b\n3,7157,1,2\n9,596,3,4", "gene,a,b\n7157.0,1,2\n596.0,3,4"] {
        assert_eq!(parse_matrix(text), "a b; 7157 1 2; 596 3 4", "{text:?}");
    }
    assert_eq!(
        parse_matrix("id,TP53,GC,MYC\nP1,1,2,3\nP2,4,5,6"),
        "P1 P2; TP53 1 4; GC 2 5; MYC 3 6"
    );
}
