//! Reads a continuous or binary outcome.

use super::{Cutoffs, Outcome, OutcomeKind, OutcomeSettings, coding::Coding};
use crate::{
    Diagnostics, EntityKind, Error, Result, Table, format_truncated_list,
    labels::Topic,
    names::normalise_key,
    table::{Column, Responses},
};

impl OutcomeSettings {
    /// Reads the drugs of a panel.
    pub(crate) fn read_drugs(
        &self,
        columns: &[&Column],
        diagnostics: &mut Diagnostics,
    ) -> Result<Vec<Outcome>> {
        let (mut drugs, mut censored_names) = (Vec::new(), Vec::new());
        for column in columns {
            let responses = read_numbers(column.require_consistent()?)?;
            censored_names.extend((responses.count_censored() > 0).then_some(column.name()));
            let mut drug = Outcome::new_continuous(column.name(), responses.values);
            drug.definition.sensitive = self.sensitive;
            drugs.push(drug);
        }
        if !censored_names.is_empty() {
            report_censoring(&format_truncated_list(censored_names, 5), diagnostics);
        }
        Ok(drugs)
    }

    pub(super) fn read_value(
        &self,
        table: &Table,
        column: &Column,
        diagnostics: &mut Diagnostics,
    ) -> Result<Outcome> {
        let name = column.name();
        if self.cut.is_some() && self.positive.is_some() {
            let hint = "Leave out --positive: the high class is the positive one.";
            return Err(Error::new("--cut and --positive both define the classes", hint));
        }
        let is_number =
            self.cut.is_some() || (column.has_numeric_responses() && self.positive.is_none());
        let responses = is_number.then(|| read_numbers(column)).transpose()?;
        let mut outcome = match (&responses, self.cut) {
            (Some(responses), Some(cutoffs)) => cutoffs.classify(column, responses)?,
            (Some(responses), None) if is_continuous(column, responses)? => {
                if responses.count_censored() > 0 {
                    report_censoring(name, diagnostics);
                }
                Outcome::new_continuous(name, responses.values.clone())
            }
            _ => self.read_binary(column, diagnostics)?,
        };
        self.set_direction(&mut outcome, diagnostics)?;
        for (sample, id) in
            table.samples().iter().enumerate().filter(|(sample, _)| !outcome.is_observed(*sample))
        {
            let reason = match &responses {
                Some(responses) if !responses.values[sample].is_nan() => {
                    format!("{name} lies between the cuts")
                }
                _ => format!("no value for {name}"),
            };
            diagnostics.record_dropped(EntityKind::Sample, id, reason);
        }
        Ok(outcome)
    }

    fn read_binary(&self, column: &Column, diagnostics: &mut Diagnostics) -> Result<Outcome> {
        let stored_codes = (self.expected.as_ref().map(|expected| &expected.definition))
            .filter(|definition| {
                matches!(definition.kind, OutcomeKind::Binary { .. })
                    && normalise_key(&definition.name) == normalise_key(column.name())
            })
            .and_then(|definition| definition.codes.as_ref());
        let coding =
            Coding::from_class_column(column, self.positive.as_deref(), stored_codes, diagnostics)?;
        let (codes, classes) = (coding.to_codes(), coding.classify_samples());
        let placeholders = column
            .labels()
            .zip(&classes)
            .filter_map(|(label, class)| label.filter(|_| class.is_none()));
        let placeholders: std::collections::BTreeSet<&str> = placeholders.collect();
        if !placeholders.is_empty() {
            diagnostics.add_note(format!(
                "{}: these labels count as missing: {}.",
                column.name(),
                format_truncated_list(placeholders, 8)
            ));
        }
        let [negative, positive] = codes.format_names();
        let mut outcome = Outcome::new_binary(column.name(), [&negative, &positive], &classes);
        outcome.definition.codes = Some(codes);
        Ok(outcome)
    }

    /// Records `--sensitive`, unless the labels determine the direction or are unordered.
    fn set_direction(&self, outcome: &mut Outcome, diagnostics: &mut Diagnostics) -> Result<()> {
        let definition = &mut outcome.definition;
        let (Some(_), Some(codes)) = (self.sensitive, &definition.codes) else {
            definition.sensitive = self.sensitive;
            return Ok(());
        };
        let [negative, positive] = codes.format_names();
        let is_ordered =
            codes.find_meaning().is_some_and(|meaning| meaning.topic == Topic::Generic)
                || [&negative, &positive].iter().all(|label| label.parse::<f64>().is_ok())
                || [normalise_key(&negative), normalise_key(&positive)] == ["low", "high"];
        if definition.get_labelled_sensitive_end().is_some() {
            diagnostics.add_note(format!(
                "{}: its labels say which samples are sensitive, so --sensitive has no effect.",
                definition.name
            ));
        } else if is_ordered || self.positive.is_some() {
            definition.sensitive = self.sensitive;
        } else {
            let problem =
                format!("the classes `{negative}` and `{positive}` have no low and high end");
            return Err(Error::new(problem, "Name the high class with --positive.")
                .with_location("--sensitive"));
        }
        Ok(())
    }
}

/// Reads numbers among which placeholders such as `NE` are missing, and other text is an error.
fn read_numbers(column: &Column) -> Result<Responses> {
    let responses =
        column.read_responses().or_else(|_| column.mask_placeholders().read_responses())?;
    column.check_missing_codes(&responses.values)?;
    Ok(responses)
}

/// Whether numbers are measurements and not two codes. A few other numbers among 0 and 1 are an error.
fn is_continuous(column: &Column, responses: &Responses) -> Result<bool> {
    let values = &responses.values;
    let iter_observed = || values.iter().copied().filter(|value| !value.is_nan());
    let is_code = |value: f64| value == 0.0 || value == 1.0;
    let stray_count = iter_observed().filter(|&value| !is_code(value)).count();
    let count_value = |code: f64| iter_observed().filter(|&value| value == code).count();
    if stray_count > 0 && 8 * stray_count <= count_value(0.0).min(count_value(1.0)) {
        let sample =
            values.iter().position(|&value| !value.is_nan() && !is_code(value)).unwrap_or_default();
        let problem = format!(
            "`{}` is among {stray_count} value(s) other than 0 and 1, so the outcome is neither binary nor continuous",
            values[sample]
        );
        let hint = "Correct the value, write NA if the outcome is unknown, or make two classes with --cut.";
        return Err(Error::new(problem, hint).with_location(column.locate_cell(sample)));
    }
    let mut distinct_values: Vec<f64> = iter_observed().collect();
    distinct_values.sort_by(f64::total_cmp);
    distinct_values.dedup();
    Ok(responses.count_censored() > 0
        || distinct_values.len() > 2
        || matches!(distinct_values[..], [only] if !is_code(only)))
}

fn report_censoring(names: &str, diagnostics: &mut Diagnostics) {
    diagnostics.add_note(format!(
        "{names}: responses beyond the tested range (`>x`, `<x`, `Inf`) are kept at the limit of that range, and rank beyond it."
    ));
}

impl Cutoffs {
    fn classify(self, column: &Column, responses: &Responses) -> Result<Outcome> {
        let get_class = |value: f64| {
            if value <= self.low { Some(false) } else { (value >= self.high).then_some(true) }
        };
        let mut classes = Vec::new();
        for (sample, &[low, high]) in responses.bounds.iter().enumerate() {
            // `>10` excludes 10 itself.
            let class = get_class(if low < high { low.next_up() } else { low });
            if class != get_class(if low < high { high.next_down() } else { high }) {
                let label = column.labels().nth(sample).flatten().unwrap_or_default();
                let problem = format!(
                    "`{label}` may lie on either side of the cut-off {}",
                    String::from(self)
                );
                return Err(Error::new(problem, "Choose --cut within the tested range.")
                    .with_location(column.locate_cell(sample)));
            }
            classes.push(class);
        }
        let operator = if self.low == self.high { '>' } else { '≥' };
        let labels = [format!("≤ {}", self.low), format!("{operator} {}", self.high)];
        let mut outcome = Outcome::new_binary(column.name(), [&labels[0], &labels[1]], &classes);
        if let OutcomeKind::Binary { cut, .. } = &mut outcome.definition.kind {
            *cut = Some(self);
        }
        Ok(outcome)
    }
}
