//! Selects the protein-altering calls of a mutation list.

use crate::{
    Diagnostics,
    names::{has_word, normalise_key},
    read::RawTable,
};

/// Keys of the consequences that do not alter the protein: those of MAF, of VEP and SnpEff (the
/// Sequence Ontology terms of low or modifying impact, here without `variant`), and of ANNOVAR.
const SILENT_CONSEQUENCES: &str = "silent synonymous intron igr rna lincrna 3utr 5utr 3flank 5flank spliceregion \
    stopretained startretained incompleteterminalcodon splicedonor5thbase splicedonorregion \
    splicepolypyrimidinetract codingsequence codingtranscript maturemirna 3primeutr 5primeutr \
    noncodingtranscript noncodingtranscriptexon noncodingexon nmdtranscript upstreamgene downstreamgene \
    tfbsablation tfbsamplification tfbindingsite regulatoryregion regulatoryregionablation \
    regulatoryregionamplification intergenic intergenicregion intragenic sequence \
    5primeutrprematurestartcodongain synonymoussnv intronic utr3 utr5 upstream downstream ncrnaexonic \
    ncrnaintronic";

fn is_silent(term: &str) -> bool {
    has_word(SILENT_CONSEQUENCES, normalise_key(term).trim_end_matches("variant"))
}

/// Returns whether each call alters the protein; all do if there is no consequence column.
pub fn flag_protein_altering_calls(calls: &RawTable, diagnostics: &mut Diagnostics) -> Vec<bool> {
    let Some(column) = calls.find_column(&["variantclassification", "consequence", "effect"])
    else {
        return vec![true; calls.rows.len()];
    };
    let is_protein_altering = |cell: &str| !cell.split([',', '&', ';']).all(is_silent);
    let is_counted: Vec<bool> = calls.iter_column(column).map(is_protein_altering).collect();
    let silent_count = is_counted.iter().filter(|&&is_altering| !is_altering).count();
    if silent_count > 0 {
        diagnostics.add_note(format!(
            "{}: {silent_count} silent or non-coding calls are not counted.",
            calls.name
        ));
    }
    is_counted
}
