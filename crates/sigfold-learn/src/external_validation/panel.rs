//! The outcomes of a panel in groups whose samples must not be ranked together.

use sigfold_data::{Diagnostics, EntityKind, Factor};

use super::groups::pool_estimates;
use crate::evaluation::{
    CohortEvaluator, MetricEstimate, PanelConclusion, Performance, StratumEstimate,
};

/// The primary metric of each outcome, within groups and pooled over them.
#[derive(Clone, Debug)]
pub struct PooledPanel {
    /// The random-effects summary of each outcome that has one.
    pub performance: Performance,
    /// `None` if no outcome has a summary.
    pub conclusion: Option<PanelConclusion>,
    /// The defined estimates of each outcome in each group.
    pub by_group: Vec<StratumEstimate>,
    /// The number of groups with an outcome.
    pub group_count: usize,
}

impl PooledPanel {
    pub(super) fn new(
        evaluator: &CohortEvaluator,
        groups: &Factor,
        diagnostics: &mut Diagnostics,
    ) -> Self {
        let (mut pooled, mut by_group) = (Vec::new(), Vec::new());
        for outcome_evaluator in evaluator.iter_outcomes() {
            let mut levels = evaluator.estimate_levels(&outcome_evaluator, groups, 0);
            levels.retain(|level| level.stratum.is_some() && level.estimate.is_some());
            let estimates = levels
                .iter()
                .filter_map(|level| Some((level.estimate?, level.sample_count as f64)));
            match pool_estimates(estimates) {
                Some(summary) => pooled.push(MetricEstimate {
                    outcome_index: outcome_evaluator.outcome_index,
                    model_index: 0,
                    metric: evaluator.primary_metric(),
                    estimate: Some(summary.estimate),
                    sample_count: levels.iter().map(|level| level.sample_count).sum(),
                }),
                None => diagnostics.record_dropped(
                    EntityKind::Outcome,
                    outcome_evaluator.outcome.name(),
                    "too few samples in any one group to judge it",
                ),
            }
            by_group.append(&mut levels);
        }
        let performance = Performance::new(evaluator, pooled);
        Self {
            conclusion: evaluator.conclude_panel(&performance, None),
            performance,
            by_group,
            group_count: groups.select(&evaluator.design.list_labelled()).levels().len(),
        }
    }
}
