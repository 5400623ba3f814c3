//! Gene ids, probes and repeated rows.

use std::path::Path;

use sigfold_data::{
    Diagnostics, Expression, ReadContext, Scale,
    genes::{self, GeneIndex, ProbeAnnotation},
    read::{Hints, ParsedExpression},
};

use crate::support::*;

fn read_and_resolve(
    text: &str,
    platform: Option<&str>,
    context: &mut ReadContext,
) -> ParsedExpression {
    let probes = platform.map(|text| {
        ProbeAnnotation::read(Path::new("p"), &mut with_in_memory_file("p", text)).unwrap()
    });
    *context = with_in_memory_file("own", text);
    ParsedExpression::new(Path::new("own"), Hints::default(), context)
        .unwrap()
        .resolve(None, probes.as_ref(), &mut context.diagnostics)
        .unwrap()
}

fn collapse_and_format(text: &str, scale: Scale) -> String {
    let mut parsed = read_and_resolve(text, None, &mut ReadContext::default());
    genes::collapse_to_genes(&mut parsed, scale, &mut Diagnostics::default());
    format_expression(&parsed.raw)
}

#[test]
fn each_kind_of_id_resolves_to_its_gene() {
    let ids = "bcl2a1,BFL1,597,ENSG00000140379.9,BCL2A1 (597),BCL2A1|597,?|597,ENSG00000140379|x";
    ids.split(',')
        .for_each(|id| assert_eq!(genes::find_approved_symbol(id), Some("BCL2A1"), "{id}"));
    for id in ["5-Mar", "05-Mar", "Mar-05", "2020-03-05", "2020-03-05 00:00:00", "5-Mar-20"] {
        assert_eq!(genes::find_approved_symbol(id), Some("MARCHF5"), "{id}");
    }
    for id in ["1-Mar", "2-Mar", "2002-09-01", "TARGET-1 (1)", "ENSMUSG00000059552"] {
        assert_eq!(genes::find_approved_symbol(id), None, "{id}");
    }
    // Each is also an old symbol or an alias of another gene.
    ["ADA2", "HK1", "MET"]
        .iter()
        .for_each(|&id| assert_eq!(genes::find_approved_symbol(id), Some(id)));
}

#[test]
fn duplicate_rows_are_summed_for_counts_and_otherwise_the_highest_is_retained() {
    let text = "gene,a,b\nSEPT2,1,9\nmine,3,3\nSEPTIN2,4,2\nBCL2A1,1,1\nBFL1,5,5\n,8,8";
    assert_eq!(
        collapse_and_format(text, Scale::Counts),
        "a b; SEPTIN2 5 11; mine 3 3; BCL2A1 1 1; BFL1 5 5"
    );
    assert_eq!(
        collapse_and_format(text, Scale::Log2),
        "a b; SEPTIN2 1 9; mine 3 3; BCL2A1 1 1; BFL1 5 5"
    );
}

#[test]
fn ids_of_other_species_and_row_numbers_are_unchanged() {
    assert_eq!(collapse_and_format("gene,a\nTrp53,1\nActb,2", Scale::Log2), "a; Trp53 1; Actb 2");
    assert_eq!(collapse_and_format("gene,a\n1,1\n2,2\n3,3", Scale::Log2), "a; 1 1; 2 2; 3 3");
}

#[test]
fn an_ambiguous_date_is_flagged_and_never_merged() {
    let mut context = ReadContext::default();
    let parsed = read_and_resolve("gene,a\n1-Mar,1\n2-Mar,2\n1-Mar,3\n2-Sep,4", None, &mut context);
    assert_eq!(format_expression(&parsed.raw), "a; 2-Mar 2; SEPTIN2 4");
    assert!(
        context
            .diagnostics
            .notes
            .iter()
            .any(|note| note.is_warning() && note.text.contains("1-Mar"))
    );
    assert_eq!(context.diagnostics.dropped.len(), 2);
}

#[test]
fn the_probe_with_the_highest_mean_is_matched_in_a_new_file() {
    let platform = "ID,Gene Symbol\n1_at,TP53\n2_at,TP53\n3_at,MYC /// BCL2";
    let mut context = ReadContext::default();
    let training_data =
        read_and_resolve("ID_REF,a,b\n1_at,1,2\n2_at,5,6\n3_at,3,4", Some(platform), &mut context)
            .raw;
    assert_eq!(
        Expression::new(training_data, None, &mut context.diagnostics).unwrap().genes(),
        ["3_at", "TP53|2_at"]
    );
    for platform in [None, Some(platform)] {
        let new_data = read_and_resolve("ID_REF,c\n1_at,9\n2_at,1", platform, &mut context).raw;
        assert_eq!(GeneIndex::new(&new_data.genes).find_rows("TP53|2_at"), [1]);
    }
    assert_eq!(GeneIndex::new(&["MYC".into(), "7157".into()]).find_rows("TP53|2_at"), [1]);
}

#[test]
fn an_entrez_id_disambiguates_a_former_symbol() {
    let text =
        "Hugo_Symbol,Entrez_Gene_Id,a\nTP53,7157,1\nMYC,4609,2\nMUM1,84939,3\nSTRA13,201254,4";
    assert_eq!(collapse_and_format(text, Scale::Log2), "a; TP53 1; MYC 2; PWWP3A 3; CENPX 4");
}

#[test]
fn dates_of_other_locales_and_their_serial_numbers_become_genes() {
    for id in ["05. Mrz", "5-mars", "3月5日", "2020/3/5"] {
        assert_eq!(genes::find_approved_symbol(id), Some("MARCHF5"), "{id}");
    }
    // 44076 is 2 September 2020.
    let text = "gene,a\nTP53,1\nMYC,2\nBCL2,3\nKRAS,4\nEGFR,5\n44076,6";
    assert!(collapse_and_format(text, Scale::Log2).ends_with("SEPTIN2 6"));
}

#[test]
fn a_map_of_transcripts_without_a_header_keeps_its_first_row() {
    let text = "Name\tTPM\nENST00000000001.1\t2\nENST00000000002.1\t3\nENST00000000003.1\t7";
    let map = "ENST00000000001\tTP53\nENST00000000002\tTP53\nENST00000000003\tMYC";
    let parsed = read_and_resolve(text, Some(map), &mut ReadContext::default());
    assert_eq!(format_expression(&parsed.raw), "own; TP53 5; MYC 7");
}
