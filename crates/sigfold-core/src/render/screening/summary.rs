//! The summary of a screen.

use sigfold_data::{Outcome, pluralise_count};
use sigfold_learn::screening::{FoldChange, MAX_FDR, ScreenResults};
use sigfold_report::Summary;

use super::describe_test;
use crate::render::OutcomeStyle;

/// Builds the summary. `outcome` is the design's first outcome, whose definition gives the
/// direction of the effects.
pub fn build_summary(results: &ScreenResults, outcome: Option<&Outcome>) -> Summary {
    let mut summary = summarise_tests(results);
    if let Some(FoldChange { label, groups: [negative, positive], .. }) = &results.fold_change {
        summary = summary.field(*label, format!("{positive} against {negative}"));
    }
    if let (Some(outcome), None) = (outcome, &results.data.arms) {
        let mut definition = outcome.definition().clone();
        if results.outcomes.len() > 1 {
            definition.name = "response".to_owned();
        }
        for measure in results.list_measures() {
            summary = summary.field(
                format!("{} above {}", measure.label(), measure.null_effect()),
                format!("a higher feature means {}", definition.describe_high_score()),
            );
        }
    } else if let Some([negative, positive]) = results.get_group_labels()
        && results.fold_change.is_none()
    {
        summary = summary.field("Direction", format!("{positive} against {negative}"));
    }
    summary
}

fn summarise_tests(results: &ScreenResults) -> Summary {
    let test_count = results.iter_ranked().count();
    let significant_count =
        results.iter_ranked().filter(|&test| results.fdr[test] < MAX_FDR).count();
    let top_test = results.order[0];
    let mut summary = Summary::new()
        .conclusion(format!(
            "{significant_count} of {test_count} tests have an FDR below {MAX_FDR}."
        ))
        .conclusion(format!(
            "The top association is {}: {}.",
            results.format_test_name(top_test),
            describe_test(results, top_test)
        ))
        .field("Samples", describe_samples(results))
        .field("Features", results.names.len());
    let is_outlier_driven = |&test: &usize| results.is_outlier_driven[test];
    if let outlier_driven_count @ 1.. =
        results.iter_ranked().take(significant_count).filter(is_outlier_driven).count()
    {
        summary = summary.conclusion(format!(
            "A few samples dominate the variance in {}, flagged `outliers`.",
            pluralise_count(outlier_driven_count, "significant test")
        ));
    }
    if let Some(p_values) = &results.max_statistic_p {
        summary = summary
            .field("Family-wise p below 0.05", p_values.iter().filter(|&&p| p < 0.05).count());
    }
    match results.order.len() - test_count {
        0 => summary,
        untested_count => {
            summary.field("Not tested", format!("{untested_count}; see the column `flag`"))
        }
    }
}

/// Describes the samples that were used, with their events or classes if there is one outcome.
fn describe_samples(results: &ScreenResults) -> String {
    match &results.data.outcomes[..] {
        [outcome] if OutcomeStyle::new(outcome).has_counts => outcome.describe(),
        _ => results.sample_count().to_string(),
    }
}
