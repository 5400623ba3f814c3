//! Interprets the labels and the names of outcome columns.

use crate::names::{has_word, normalise_key, split_words};

/// The attribute that a label affirms or denies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    /// The attribute that the column's name states: `1`, `yes`, `FALSE`.
    Generic,
    /// Whether an adverse event occurred.
    Event,
    /// Whether the sample responds to a treatment.
    Response,
}

/// A topic, and whether the label affirms it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Meaning {
    pub topic: Topic,
    pub is_affirmative: bool,
}

/// The keys of the labels that deny and that affirm each topic.
const VOCABULARY: [(Topic, [&str; 2]); 3] = [
    (
        Topic::Generic,
        ["false f no n negative neg wildtype wt", "true t yes y positive pos mutated"],
    ),
    (
        Topic::Event,
        [
            "censored censor alive living survived survivor diseasefree eventfree noevent \
             norecurrence norelapse noprogression notrecurred recurrencefree relapsefree \
             progressionfree losttofollowup ned",
            "event dead deceased death died expired recurred recurrence recurredprogressed relapse \
             relapsed progressed progression",
        ],
    ),
    (
        Topic::Response,
        [
            "nonresponder nonresponders nonresponse nonresponsive noresponse resistant resistance \
             insensitive refractory nr pd sd rd progressivedisease stabledisease residualdisease",
            "responder responders response responsive sensitive sensitivity remission cr pr pcr \
             completeresponse partialresponse completeremission",
        ],
    ),
];

/// Keys of the labels that denote a missing assessment.
const PLACEHOLDERS: &str = "unknown unk notreported notavailable notevaluable nonevaluable \
notevaluated unevaluable inevaluable notassessed notassessable notapplicable notdone notdetermined \
nottested pending missing tbd nodata";

/// Returns a canonical form, which is equal for `1.0` and `1`, or `Non responder.` and
/// `non-responder`, but not for `ER+` and `ER-`.
pub fn normalise_label(label: &str) -> String {
    match label.replace(',', ".").parse::<f64>() {
        Ok(number) => (number + 0.0).to_string(),
        Err(_)
            if label.contains(['+', '<', '>', '≤', '≥'])
                || label.ends_with('-')
                || normalise_key(label).is_empty() =>
        {
            label.to_lowercase().replace(' ', "")
        }
        Err(_) => normalise_key(label),
    }
}

/// Finds the meaning of a common label. In cBioPortal's `1:DECEASED` the word takes precedence.
pub fn find_meaning(label: &str) -> Option<Meaning> {
    if let Some((code, word)) = label.split_once(':') {
        return find_meaning(word).or_else(|| find_meaning(code));
    }
    let label = normalise_label(label.trim());
    let create_meaning = |topic, is_affirmative| Some(Meaning { topic, is_affirmative });
    match &*label {
        "1" | "+" => create_meaning(Topic::Generic, true),
        "0" | "-" => create_meaning(Topic::Generic, false),
        _ => VOCABULARY.iter().find_map(|(topic, word_lists)| {
            create_meaning(
                *topic,
                word_lists.iter().position(|words| has_word(words, &label))? == 1,
            )
        }),
    }
}

/// Finds the meaning of `1` in a column whose `name` is a label, such as `resistant` or `is_dead`.
pub fn find_name_meaning(name: &str) -> Option<Meaning> {
    let mut words = split_words(name);
    words.retain(|word| !has_word("is has status flag drug", word));
    find_meaning(&words.concat()).filter(|meaning| meaning.topic != Topic::Generic)
}

/// Whether `label` denotes a missing assessment, in a column with the labels `all_labels`.
/// `NE` is also a subtype, and `-` also a result.
pub fn is_placeholder(label: &str, all_labels: &[String]) -> bool {
    let has_other = |is_match: &dyn Fn(&str) -> bool| {
        all_labels.iter().any(|other| other != label && is_match(other))
    };
    match &*normalise_key(label) {
        "ne" | "nd" => has_other(&|other| find_meaning(other).is_some()),
        "" => !label.contains('+') && (label != "-" || !has_other(&|other| other.contains('+'))),
        label_key => has_word(PLACEHOLDERS, label_key),
    }
}

/// Whether two labels are names of one class, as `PR` and `Partial Response` are.
pub fn are_synonyms(first: &str, second: &str) -> bool {
    const SYNONYMS: [&str; 10] = [
        "cr completeresponse completeremission",
        "pr partialresponse partialremission",
        "sd stabledisease",
        "pd progressivedisease",
        "dead deceased death died expired",
        "alive living",
        "1 yes y true t",
        "0 no n false",
        "responder responders responsive response",
        "recurred recurrence relapse relapsed",
    ];
    let [first, second] = [first, second].map(normalise_label);
    SYNONYMS.iter().any(|synonyms| has_word(synonyms, &first) && has_word(synonyms, &second))
}

/// Whether `name` is a drug-response measure whose high end is sensitive; `None` for other names.
pub fn is_sensitivity_measure(name: &str) -> Option<bool> {
    let words = split_words(&name.to_lowercase());
    let is_named = |list: &str| words.iter().any(|word| has_word(list, word));
    match is_named("dss aac pic50 pec50 pgi50 activity inhibition") {
        true => Some(true),
        false => is_named("auc ic50 ec50 gi50 lnic50 logic50 viability").then_some(false),
    }
}

/// Whether `label` may be a typing error for `intended`. Labels that differ in a numeral or a last
/// letter, as `Luminal A` and `Luminal B` do, are distinct.
pub fn is_misspelling(label: &str, intended: &str) -> bool {
    let [label, intended] = [label, intended].map(normalise_label);
    let get_stem = |text: &str| {
        let stem = text.strip_suffix(['a', 'b', 'c', '+', '-']).unwrap_or(text);
        stem.trim_end_matches(|last: char| last.is_ascii_digit() || "iv".contains(last)).to_owned()
    };
    let max_distance = if intended.len() >= 8 { 2 } else { usize::from(intended.len() >= 4) };
    get_stem(&label) != get_stem(&intended)
        && strsim::damerau_levenshtein(&label, &intended) <= max_distance
}

/// The meaning of `1`, `yes` or `TRUE` in an event column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventPolarity {
    Event,
    Censored,
    /// Both conventions are in use for this name.
    Ambiguous,
}

/// Finds the polarity that the `name` of an event column implies.
pub fn find_event_polarity(name: &str) -> EventPolarity {
    let (words, name_key) = (split_words(name), normalise_key(name));
    let has_any = |list: &str| words.iter().any(|word| has_word(list, word));
    let is_event_free = name_key.contains("eventfree") && !name_key.contains("survival");
    let has_event_word = has_any("event events dead death died deceased") && !is_event_free;
    let has_absence_word =
        has_any("alive living survived survivor survives censored") || name_key.contains("cnsr");
    let is_ambiguous = (name_key.contains("cens") && !has_absence_word)
        || (has_any("survival surv free") && !has_event_word && !has_any("status stat"))
        || has_any("no not non cen ned remission cr response responder");
    match () {
        () if is_ambiguous || (has_absence_word && has_event_word) => EventPolarity::Ambiguous,
        // A legend, as in `status (0 = censored)`.
        () if name.contains('0') && (has_absence_word || has_event_word) => {
            EventPolarity::Ambiguous
        }
        () if has_absence_word => EventPolarity::Censored,
        () => EventPolarity::Event,
    }
}

#[cfg(test)]
mod tests {
    use super::{EventPolarity::*, *};

    #[test]
    fn the_name_of_an_event_column_gives_its_polarity() {
        let cases = [
            (
                Event,
                "event,OS,fustat,os_event,vital_status,relapse,Overall Survival Status,disease_free_survival_event",
            ),
            (Censored, "CNSR,OSCNSR,censored,is_censored,alive,isAlive,survived"),
            (
                Ambiguous,
                "censorship,censor,OS_cen,NED,in_remission,os_cens,dead_or_alive,overall_survival,relapse_free,event (0=dead)",
            ),
        ];
        for (expected, names) in cases {
            for name in names.split(',') {
                assert_eq!(find_event_polarity(name), expected, "{name}");
            }
        }
    }

    #[test]
    fn typing_errors_differ_from_numbered_classes() {
        assert!(is_misspelling("respnder", "responder") && is_misspelling("Daed", "Dead"));
        for (label, other) in [
            ("Luminal A", "Luminal B"),
            ("stage III", "stage II"),
            ("type1", "type2"),
            ("nonresponder", "responder"),
            ("HER2+", "HER2-"),
        ] {
            assert!(!is_misspelling(label, other), "{label}");
        }
    }
}
