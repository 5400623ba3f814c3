//! A categorical variable.

use std::collections::BTreeMap;

use unicode_normalization::UnicodeNormalization;

/// A label per sample, which may be missing. Labels that differ only in spelling are one level, and
/// levels are sorted, so that neither spelling nor row order changes a result.
///
/// ```
/// let sex = sigfold_data::Factor::new([Some("m"), Some("F"), None, Some("M")]);
/// assert_eq!(sex.levels(), ["F", "M"]);
/// assert_eq!(sex.list_members(1), [0, 3]);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Factor {
    levels: Vec<String>,
    codes: Vec<Option<usize>>,
}

/// A column of labels, one for each sample of a design.
#[derive(Clone, Debug)]
pub struct Groups {
    /// The column's name.
    pub name: String,
    /// The labels.
    pub labels: Factor,
}

/// Labels are equal across letter case, Unicode forms and a period after a word.
fn normalise_label(label: &str) -> String {
    let word = label.strip_suffix('.').filter(|word| word.ends_with(char::is_alphabetic));
    match word.unwrap_or(label) {
        label if label.is_ascii() => label.to_ascii_uppercase(),
        label => label.nfkc().flat_map(char::to_uppercase).collect(),
    }
}

impl Factor {
    /// Collects the labels of all samples.
    pub fn new<'a>(labels: impl IntoIterator<Item = Option<&'a str>>) -> Self {
        let labels: Vec<Option<&str>> = labels.into_iter().collect();
        let mut spellings: BTreeMap<String, &str> = BTreeMap::new();
        for &label in labels.iter().flatten() {
            let spelling = spellings.entry(normalise_label(label)).or_insert(label);
            *spelling = label.min(spelling);
        }
        let keys: Vec<&String> = spellings.keys().collect();
        let find_code = |label: &str| keys.binary_search(&&normalise_label(label)).ok();
        Self {
            codes: labels.iter().map(|label| label.and_then(find_code)).collect(),
            levels: spellings.values().map(|&spelling| spelling.to_owned()).collect(),
        }
    }

    /// The distinct labels.
    pub fn levels(&self) -> &[String] {
        &self.levels
    }

    /// Each sample's index into [`levels`](Self::levels).
    pub fn codes(&self) -> &[Option<usize>] {
        &self.codes
    }

    /// One sample's label.
    pub fn label(&self, sample: usize) -> Option<&str> {
        self.codes[sample].map(|code| self.levels[code].as_str())
    }

    /// Finds the index of `label`, ignoring case.
    pub fn find_level(&self, label: &str) -> Option<usize> {
        let label = normalise_label(label.trim());
        self.levels.iter().position(|level| normalise_label(level) == label)
    }

    /// Finds the reference level: one named like a control, or else the first.
    pub fn find_reference_level(&self) -> usize {
        const CONTROL_NAMES: [&str; 12] = [
            "control",
            "ctrl",
            "placebo",
            "untreated",
            "vehicle",
            "observation",
            "obs",
            "standard",
            "none",
            "no",
            "wt",
            "wildtype",
        ];
        let is_control =
            |level: &String| CONTROL_NAMES.contains(&crate::names::normalise_key(level).as_str());
        self.levels.iter().position(is_control).unwrap_or(0)
    }

    /// Lists the samples at `level`.
    pub fn list_members(&self, level: usize) -> Vec<usize> {
        (0..self.codes.len()).filter(|&sample| self.codes[sample] == Some(level)).collect()
    }

    /// Counts the samples at each level.
    pub fn count_members(&self) -> Vec<usize> {
        let mut counts = vec![0; self.levels.len()];
        self.codes.iter().flatten().for_each(|&level| counts[level] += 1);
        counts
    }

    /// Lists the samples at each level.
    pub fn list_groups(&self) -> Vec<Vec<usize>> {
        (0..self.levels.len()).map(|level| self.list_members(level)).collect()
    }

    /// Returns a factor with a level for each pair of labels that occurs.
    pub fn cross_with(&self, other: &Self) -> Self {
        let format_pair =
            |sample| Some(format!("{}, {}", self.label(sample)?, other.label(sample)?));
        let pairs: Vec<Option<String>> = (0..self.codes.len()).map(format_pair).collect();
        Self::new(pairs.iter().map(Option::as_deref))
    }

    /// Returns the factor of `samples` only, without unused levels.
    pub fn select(&self, samples: &[usize]) -> Self {
        Self::new(samples.iter().map(|&sample| self.label(sample)))
    }
}
