//! Distinguishes a column of hazard, odds or risk ratios from a column of weights.

use sigfold_data::{read::RawTable, table::normalise_key};

use crate::{Error, Result};

const RATIO_WORDS: [&str; 6] = ["hr", "ahr", "or", "aor", "rr", "arr"];
const RATIO_PHRASES: [&str; 7] =
    ["hazardratio", "oddsratio", "riskratio", "relativerisk", "expcoef", "expb", "expestimate"];
const STATISTIC_NAMES: [&str; 10] =
    ["p", "pvalue", "pval", "padj", "adjpval", "fdr", "qvalue", "se", "secoef", "stderror"];

/// Returns whether the column at `column_index` holds ratios, whose logarithms are the weights.
/// `is_named` is true if its heading or `--weight` identifies it as the weight column.
pub fn is_ratio_column(table: &RawTable, column_index: usize, is_named: bool) -> Result<bool> {
    let heading = &table.header.cells[column_index];
    let (heading_key, lower_case) = (normalise_key(heading), heading.to_lowercase());
    let has_ratio_word = lower_case
        .split(|letter: char| !letter.is_alphanumeric())
        .any(|word| RATIO_WORDS.contains(&word));
    if heading_key.starts_with("log") || heading_key.starts_with("ln") {
        return Ok(false);
    }
    if has_ratio_word || RATIO_PHRASES.iter().any(|phrase| heading_key.contains(phrase)) {
        return Ok(true);
    }
    if is_named {
        return Ok(false);
    }
    if STATISTIC_NAMES.contains(&&*heading_key) {
        let problem = format!("its only column of numbers, `{heading}`, holds no weights");
        return Err(Error::input(&table.name, problem, "Add a column named `weight` or `HR`."));
    }
    let values: Vec<f64> = table
        .iter_column(column_index)
        .filter_map(|cell| table.decimal.parse_number(cell))
        .filter(|value| !value.is_nan())
        .collect();
    let are_around_one = values.iter().all(|value| (0.1..10.0).contains(value))
        && values.iter().any(|&value| value < 1.0)
        && values.iter().any(|&value| value > 1.0);
    if are_around_one && values.len() >= 3 {
        let problem = format!(
            "the numbers of `{heading}` are positive and lie around 1, so they may be weights or ratios"
        );
        let hint =
            "For weights, name the column with --weight; for hazard or odds ratios, head it `HR`.";
        return Err(Error::input(&table.name, problem, hint));
    }
    Ok(false)
}
