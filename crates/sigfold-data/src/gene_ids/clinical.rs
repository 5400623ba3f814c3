//! Clinical variables among the genes of a table that holds both.

use super::{estimate_fraction, find_approved_symbol, is_chance_alias, is_gene};
use crate::names::{has_word, split_words};

pub const CLINICAL_REASON: &str = "a clinical variable, not a gene";

/// A clinical name has one of these words, and otherwise only [`QUALIFIERS`] and numbers.
const CLINICAL_WORDS: &str = "time times futime fustat status stat event events censor censored \
censoring censorship cnsr survival surv survtime os pfs dfs rfs dss dfi pfi dmfs drfs day days week \
weeks month months year years age sex gender stage grade response responder outcome dead death died \
alive relapse recurrence ic50 ec50 gi50 auc batch plate label class group bmi followup";
/// `EFS` is a gene, so it is clinical only in combination with another word.
const QUALIFIERS: &str = "overall free to last follow up at in of is diagnosis vital progression \
disease specific tumor tumour best clinical pathologic ajcc t n m log ln efs risk";

/// Returns the rows whose id names a clinical variable, with the other clinical columns of such a
/// table. `known_genes` are never among them.
pub fn find_clinical_features(ids: &[String], known_genes: &[String]) -> Vec<usize> {
    let named_rows: Vec<usize> =
        (0..ids.len()).filter(|&row| is_clinical_name(&ids[row])).collect();
    let mut rows = add_neighbouring_columns(ids, named_rows);
    rows.retain(|&row| !known_genes.iter().any(|gene| gene.eq_ignore_ascii_case(&ids[row])));
    rows
}

/// Whether an id is a human gene or has the form of a probe.
pub fn is_known_gene(id: &str) -> bool {
    (is_gene(id) || find_approved_symbol(id).is_some()) && !is_chance_alias(id)
}

/// Whether `id` is not a gene although most of `ids` are. Genes that the HGNC does not list, such
/// as `RP11-34P13.7`, have digits and capitals.
pub fn is_non_gene_id(id: &str, ids: &[String]) -> bool {
    !is_known_gene(id) && !has_form_of_gene(id) && are_mostly_genes(ids)
}

fn has_form_of_gene(id: &str) -> bool {
    id.contains(|letter: char| letter.is_ascii_digit()) && !id.contains(char::is_whitespace)
}

/// Whether most `ids` are known genes, so that any other id is suspect.
pub fn are_mostly_genes(ids: &[String]) -> bool {
    estimate_fraction(ids, is_known_gene) > 0.5
}

fn is_clinical_name(id: &str) -> bool {
    // Nearly all genes are rejected here, without allocation.
    let is_symbol = id.len() < 16
        && id.ends_with(|last: char| last.is_ascii_digit())
        && !id.ends_with("50")
        && id.bytes().all(|byte| byte.is_ascii_alphanumeric());
    if is_symbol {
        return false;
    }
    let words = split_words(id);
    let is_clinical = |word: &String| has_word(CLINICAL_WORDS, word);
    let is_qualifier = |word: &String| has_word(QUALIFIERS, word) || word.parse::<u32>().is_ok();
    words.iter().all(|word| is_clinical(word) || is_qualifier(word))
        && words.iter().any(is_clinical)
}

/// Adds the columns in the same block before or after the genes, and those not named like genes.
pub fn add_neighbouring_columns(ids: &[String], mut rows: Vec<usize>) -> Vec<usize> {
    if rows.is_empty() || !are_mostly_genes(ids) {
        return rows;
    }
    let is_gene: Vec<bool> =
        (0..ids.len()).map(|row| !rows.contains(&row) && is_known_gene(&ids[row])).collect();
    let first_gene = is_gene.iter().position(|&is_gene| is_gene).unwrap_or_default();
    let last_gene = is_gene.iter().rposition(|&is_gene| is_gene).unwrap_or_default();
    for block in [0..first_gene, last_gene + 1..ids.len()] {
        if rows.iter().any(|row| block.contains(row)) {
            rows.extend(block);
        }
    }
    // A symbol in capitals may be a gene that the HGNC table lacks.
    let is_word = |id: &str| {
        !has_form_of_gene(id)
            && id.contains(char::is_lowercase)
            && ids[first_gene] == ids[first_gene].to_uppercase()
    };
    rows.extend((0..ids.len()).filter(|&row| !is_gene[row] && is_word(&ids[row])));
    rows.sort_unstable();
    rows.dedup();
    rows
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find_names(header: &str) -> Vec<String> {
        let ids: Vec<String> = header.split(',').map(str::to_owned).collect();
        find_clinical_features(&ids, &[]).into_iter().map(|row| ids[row].clone()).collect()
    }

    #[test]
    fn clinical_columns_are_found_by_name_and_by_position() {
        assert_eq!(find_names("OS.time,OS,ABT737,TP53,MYC,EGFR,KRAS"), ["OS.time", "OS", "ABT737"]);
        assert_eq!(
            find_names("TP53,Venetoclax,MYC,EGFR,ageAtDiagnosis"),
            ["Venetoclax", "ageAtDiagnosis"]
        );
    }

    #[test]
    fn genes_and_pathways_with_clinical_words_are_kept() {
        assert!(find_names("EFS,OS9,AGER,OSM,STAT1,TIMELESS,RP11-34P13.7").is_empty());
        assert!(find_names("HALLMARK_INTERFERON_GAMMA_RESPONSE,CELL_DEATH,MHC class I").is_empty());
    }
}
