//! The result of a screen.

use super::{
    EffectMeasure, FoldChange, Moderation, ScreenData, TestColumns, fold_change::are_groups_small,
};

/// The results of a screen. The test of a pair has the index `outcome × names.len() + feature`.
pub struct ScreenResults<'a> {
    /// The features.
    pub names: &'a [String],
    /// The outcomes that could be tested.
    pub outcomes: Vec<String>,
    /// The effect measure of all features except those with two values.
    pub measure: EffectMeasure,
    /// The effect measure of features with two values.
    pub carrier_measure: EffectMeasure,
    /// Whether each feature was tested as carriers against non-carriers.
    pub is_two_valued: Vec<bool>,
    /// For two groups of expression, a description of the fold changes and the tests.
    pub fold_change: Option<FoldChange>,
    /// Effects and p-values.
    pub tests: TestColumns,
    /// Benjamini and Hochberg's adjustment over all tests.
    pub fdr: Vec<f64>,
    /// The family-wise permutation p-values, if requested.
    pub max_statistic_p: Option<Vec<f64>>,
    /// The tests in ascending order of p, with those that were not run last.
    pub order: Vec<usize>,
    /// Whether each test is driven by a few outlying samples, so that it was checked by
    /// permutation.
    pub is_outlier_driven: Vec<bool>,
    /// The samples and values that were tested.
    pub data: ScreenData<'a>,
}

impl ScreenResults<'_> {
    /// Returns the feature index and the outcome index of `test`.
    pub fn split_test_index(&self, test: usize) -> (usize, usize) {
        (test % self.names.len(), test / self.names.len())
    }

    /// Returns the effect measure of `test`.
    pub fn get_measure(&self, test: usize) -> EffectMeasure {
        if self.is_two_valued[self.split_test_index(test).0] {
            self.carrier_measure
        } else {
            self.measure
        }
    }

    /// Returns whether the tests adjust for covariates, strata or cohorts.
    pub fn is_adjusted(&self) -> bool {
        !self.data.get_adjustment().is_none()
    }

    /// Formats the name of a test: its feature and, in a panel, its outcome.
    pub fn format_test_name(&self, test: usize) -> String {
        let (feature, outcome) = self.split_test_index(test);
        match self.outcomes.len() {
            1 => self.names[feature].clone(),
            _ => format!("{} × {}", self.names[feature], self.outcomes[outcome]),
        }
    }

    /// Returns the kind of moderated test, if the p-values are from one.
    pub fn get_moderation(&self) -> Option<Moderation> {
        self.fold_change.as_ref()?.moderation
    }

    /// Lists the measures of the tests run: one, or two if only some features have two values.
    pub fn list_measures(&self) -> Vec<EffectMeasure> {
        let mut measures = vec![self.measure, self.carrier_measure];
        measures.dedup();
        measures
            .retain(|&measure| self.iter_ranked().any(|test| self.get_measure(test) == measure));
        measures
    }

    /// Returns the negative and the positive group, if two are compared.
    pub fn get_group_labels(&self) -> Option<[String; 2]> {
        Some(self.data.find_two_groups()?.labels)
    }

    /// Returns whether two groups are compared that are too small for a rank test to have power.
    pub fn has_small_groups(&self) -> bool {
        self.data.find_two_groups().is_some_and(|groups| are_groups_small(&groups, &self.data))
    }

    /// The number of samples that were used.
    pub fn sample_count(&self) -> usize {
        self.data.ids.len()
    }

    /// Iterates over the tests that were run, in ascending order of p.
    pub fn iter_ranked(&self) -> impl Iterator<Item = usize> {
        self.order.iter().copied().take_while(|&test| !self.tests.p[test].is_nan())
    }
}
