//! Column names and well labels as words, and the vocabulary that classifies them.
//!
//! A vocabulary is a string of lower-case words separated by spaces.

use crate::names::has_word;

const UNITS: &str = "um µm μm nm mm pm micromolar nanomolar ug µg μg ng mg";
/// Words of a column that describes doses or responses without holding them.
const METADATA: &str = "unit units error err sd std stdev se sem cv ci var id type method";
const RELATIVE: &str = "pct percent percentage perc fraction frac norm normalized normalised \
    relative rel ratio fold";
const RAW_WORDS: &str = "raw od abs rlu rfu ctg mtt mts count counts cells nuclei cps atp";
const RAW_STEMS: &str = "signal intensity lumin fluor absorb conflu cellcount cellnumber";
/// `A570` is an absorbance, but `A549` is a cell line.
const WAVELENGTHS: &str = "405 440 450 490 492 510 515 540 550 560 562 565 570 590 595 600 630 650";
const VIABILITY_STEMS: &str = "viab surviv";
const INHIBITION_STEMS: &str = "inhibition cytotox death dead kill apopto";
const UNSPECIFIED_STEMS: &str = "activity response effect";
const GENERIC_WORDS: &str = "value values readout reading measurement result growth";
pub const CONTROL_WORDS: &str = "control controls ctrl ctl vehicle untreated dmso";
pub const BLANK_WORDS: &str = "blank blanks background";

/// The quantity that the name of a response column states, in order of preference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Quantity {
    Viability,
    Inhibition,
    /// A response, without its direction or scale.
    Unspecified,
    RawSignal,
    /// A measurement of an unstated kind.
    Generic,
}

/// A name split into lower-case words. `%` is the word `pct`.
#[derive(Clone, Debug)]
pub struct Name {
    pub words: Vec<String>,
}

impl Name {
    /// Splits at punctuation, between letters and digits, and in camel case, except in `uM` and `log2`.
    pub fn new(text: &str) -> Self {
        let characters: Vec<char> = text.replace('%', " pct ").chars().collect();
        let mut words = vec![String::new()];
        for (index, &character) in characters.iter().enumerate() {
            let word = words.last().expect("there is always a current word");
            let previous = characters[index.saturating_sub(1)];
            let precedes_lowercase =
                characters.get(index + 1).is_some_and(|next| next.is_lowercase());
            let is_camel_case = previous.is_lowercase()
                && character.is_uppercase()
                && (precedes_lowercase || word.chars().count() >= 3);
            let changes_class = previous.is_numeric() != character.is_numeric() && word != "log";
            if !character.is_alphanumeric() || is_camel_case || changes_class {
                words.push(String::new());
            }
            if let Some(word) = words.last_mut().filter(|_| character.is_alphanumeric()) {
                word.extend(character.to_lowercase());
            }
        }
        words.retain(|word| !word.is_empty());
        Self { words }
    }

    /// Returns whether any word is in `vocabulary`.
    pub fn has_any_word(&self, vocabulary: &str) -> bool {
        self.words.iter().any(|word| has_word(vocabulary, word))
    }

    /// Returns whether a word is in `required`, and every other is a number or in `optional`.
    pub fn has_only_words(&self, required: &str, optional: &str) -> bool {
        let is_allowed = |word: &String| {
            word.starts_with(char::is_numeric)
                || has_word(required, word)
                || has_word(optional, word)
        };
        self.has_any_word(required) && self.words.iter().all(is_allowed)
    }

    /// Returns whether one of `stems` occurs in the concatenated words.
    pub fn has_stem(&self, stems: &str) -> bool {
        let concatenated = self.words.concat();
        stems.split(' ').any(|stem| concatenated.contains(stem))
    }

    pub fn is_metadata(&self) -> bool {
        self.has_any_word(METADATA)
    }

    /// Returns whether the name states that the values are relative to a control.
    pub fn is_relative(&self) -> bool {
        self.has_any_word(RELATIVE)
    }

    pub fn is_dose(&self) -> bool {
        self.has_stem("dose conc dosage") && !self.is_metadata()
    }

    pub fn has_dose_unit(&self) -> bool {
        self.has_any_word(UNITS)
    }

    /// Returns whether the name has only words for dose, unit, logarithm and the index of the drug
    /// in a combination.
    pub fn is_unqualified_dose(&self) -> bool {
        let optional = "drug compound inhibitor treatment agent well final in of m molar ml l per \
            log log2 log10 ln a b r c row col library anchor partner second combo combination";
        self.has_only_words("dose doses dosage conc concentration", &format!("{optional} {UNITS}"))
    }

    /// Returns whether the column names one of the drugs of a combination.
    pub fn is_combination_drug(&self) -> bool {
        self.has_only_words(
            "drug compound agent inhibitor treatment library anchor partner cotreatment",
            "name a b row col first second combo combination",
        )
    }

    /// Returns whether the column belongs to the second drug of a combination.
    pub fn is_second_drug(&self) -> bool {
        self.has_any_word("2 b c col anchor partner second combo combination cotreatment")
    }

    /// Returns whether the column holds the signal of control wells, or marks them.
    pub fn is_control(&self) -> bool {
        let is_named = self.has_any_word(CONTROL_WORDS) || self.has_any_word(BLANK_WORDS);
        let is_derived = self.is_relative() || self.has_stem("corrected subtracted minus");
        is_named && !is_derived && !self.is_dose() && !self.is_metadata()
    }

    /// Infers the response quantity from the name; `None` if the name is not that of a response.
    pub fn infer_quantity(&self) -> Option<Quantity> {
        let is_absorbance = matches!(&self.words[..], [letter, wavelength]
            if letter == "a" && has_word(WAVELENGTHS, wavelength));
        let is_raw = self.has_any_word(RAW_WORDS) || self.has_stem(RAW_STEMS) || is_absorbance;
        let is_assay = self.has_any_word("ctg mtt mts atp") && self.has_stem(VIABILITY_STEMS);
        if is_raw && !self.is_relative() && !is_assay {
            Some(Quantity::RawSignal)
        } else if self.has_stem(INHIBITION_STEMS) {
            Some(Quantity::Inhibition)
        } else if self.has_stem(VIABILITY_STEMS) {
            Some(Quantity::Viability)
        } else if is_raw
            || self.has_stem(UNSPECIFIED_STEMS)
            || (self.is_relative() && self.has_any_word("control ctrl untreated vehicle"))
        {
            Some(Quantity::Unspecified)
        } else {
            self.has_any_word(GENERIC_WORDS).then_some(Quantity::Generic)
        }
    }

    /// Returns whether the column holds the time points of the assay.
    pub fn is_time(&self) -> bool {
        self.has_only_time_words() && !self.has_number()
    }

    /// Returns whether the name is one time point, such as `24 h`.
    pub fn is_duration(&self) -> bool {
        self.has_only_time_words() && self.has_number()
    }

    fn has_number(&self) -> bool {
        self.words.iter().any(|word| word.starts_with(char::is_numeric))
    }

    fn has_only_time_words(&self) -> bool {
        self.has_only_words(
            "time timepoint t hour hours h hr hrs day days duration exposure incubation",
            "point treatment assay drug elapsed post of in d min minutes",
        )
    }

    /// Returns whether the column holds a common experimental condition.
    pub fn is_condition(&self) -> bool {
        self.has_stem(
            "condition medium media serum oxygen hypoxi genotype stimul treatment culture \
            radiation sirna shrna sgrna knock cytokine glucose stroma temperature",
        )
    }

    /// Returns whether the column identifies plates, between which raw signal is not comparable.
    pub fn is_plate(&self) -> bool {
        self.has_only_words("plate plateid barcode", "id name number no nr assay")
    }

    /// Returns whether the column identifies replicate curves, which may have separate controls.
    pub fn is_replicate(&self) -> bool {
        self.has_only_words(
            "rep replicate replicates repeat biorep techrep block operator",
            "id name number no nr bio biological tech technical plate",
        )
    }

    /// Returns whether the column identifies independent runs, between which raw signal is not
    /// comparable.
    pub fn is_batch(&self) -> bool {
        self.has_only_words(
            "experiment exp expt run batch date scan trial",
            "id name number no nr assay screen",
        )
    }

    /// Returns whether the column gives the position of a well on the plate.
    pub fn is_well_position(&self) -> bool {
        self.has_only_words("well wellid row col column position", "id name number no index plate")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_split_into_words() {
        assert_eq!(Name::new("DrugLog10Conc (uM)").words, ["drug", "log10", "conc", "um"]);
        assert_eq!(Name::new("%Viability_rep2").words, ["pct", "viability", "rep", "2"]);
        assert_eq!(Name::new("PlateID").words, ["plate", "id"]);
    }
}
