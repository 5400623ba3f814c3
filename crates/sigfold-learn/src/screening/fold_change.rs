//! Differences in mean between two groups, and the moderated tests of expression.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sigfold_data::{Diagnostics, Expression, Scale};
use sigfold_stats::{
    distribution::convert_p_to_z,
    screen::{
        Association, CountTests, Flag, {self},
    },
};

use super::{
    DetailColumn, Screen, TestColumns,
    counts::{
        MIN_GENE_COUNT, find_indices, get_library_sizes, {self},
    },
    screen_data::{ScreenData, TwoGroups, select_samples},
};
use crate::{Error, Result};

/// With fewer samples beyond one for each stratum, or a smaller group, ranks cannot reach the
/// p-values that a genome-wide screen needs.
const MIN_RANK_TEST_DF: usize = 40;
const MIN_RANK_TEST_GROUP_SIZE: usize = 5;

/// The test of two groups of expression.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum GroupTest {
    /// Moderated for counts, small groups and pairs, and otherwise by rank.
    #[default]
    Auto,
    /// The empirical Bayes t-test, with voom weights for counts.
    Moderated,
    /// The Wilcoxon test.
    Rank,
}

/// The kind of moderated test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moderation {
    /// On log expression.
    Unweighted,
    /// On counts, with voom weights.
    Voom,
}

impl Moderation {
    /// The name of the test, for a methods section.
    pub fn description(self) -> &'static str {
        match self {
            Self::Unweighted => "the empirical Bayes moderated t-test",
            Self::Voom => {
                "the empirical Bayes moderated t-test with voom weights, after a low-count filter and TMM normalisation"
            }
        }
    }
}

/// Describes the differences between two groups of expression.
#[derive(Clone, Debug)]
pub struct FoldChange {
    /// A label for an axis.
    pub label: &'static str,
    /// The columns of the estimate and of the bounds of its 95% CI.
    pub columns: [DetailColumn; 3],
    /// The negative and the positive group.
    pub groups: [String; 2],
    /// Present if `p` is from a moderated test.
    pub moderation: Option<Moderation>,
}

impl FoldChange {
    fn new(scale: Scale, groups: [String; 2], moderation: Option<Moderation>) -> Self {
        let (label, columns) = match scale {
            // These may be z-scores, whose differences are not fold changes.
            Scale::Centred => (
                "Difference in means",
                [
                    DetailColumn::MeanDifference,
                    DetailColumn::MeanDifferenceLow,
                    DetailColumn::MeanDifferenceHigh,
                ],
            ),
            _ => (
                "log2 fold change",
                [
                    DetailColumn::FoldChange,
                    DetailColumn::FoldChangeLow,
                    DetailColumn::FoldChangeHigh,
                ],
            ),
        };
        Self { label, columns, groups, moderation }
    }
}

type TTest = std::result::Result<Association, Flag>;

/// The t-test of each feature between two groups.
pub(super) struct GroupDifferences {
    t_tests: Vec<TTest>,
    /// Present for expression.
    fold_change: Option<FoldChange>,
}

impl GroupDifferences {
    /// Adds `t`, `p_t` and the fold changes. Moderated tests also replace `p` and `z`.
    pub fn add_columns(self, mut tests: TestColumns) -> (TestColumns, Option<FoldChange>) {
        let Self { t_tests, fold_change } = self;
        let later_columns = std::mem::take(&mut tests.details);
        tests = tests
            .with_detail(DetailColumn::T, &t_tests, |test| test.effect / test.standard_error)
            .with_detail(DetailColumn::TTestP, &t_tests, |test| test.p);
        tests.details.extend(later_columns);
        let Some(FoldChange { columns, moderation, .. }) = fold_change else {
            return (tests, None);
        };
        tests = tests
            .with_detail(columns[0], &t_tests, |test| test.effect)
            .with_detail(columns[1], &t_tests, |test| test.interval.low)
            .with_detail(columns[2], &t_tests, |test| test.interval.high);
        for (index, t_test) in t_tests.iter().enumerate().filter(|_| moderation.is_some()) {
            let [effect, low, high] =
                [&tests.effect, &tests.low, &tests.high].map(|column| column[index]);
            let create_row = |test: Association| {
                ([effect, low, high, test.p, convert_p_to_z(test.p, test.effect)], test.n)
            };
            tests.set_row(index, t_test.map(create_row));
        }
        (tests, fold_change)
    }
}

/// Runs the t-tests; `None` unless two groups are compared. Counts in `data` are
/// replaced by normalised ones in either case.
pub(super) fn compare_groups(
    screen: &Screen,
    data: &mut ScreenData,
    diagnostics: &mut Diagnostics,
) -> Result<Option<GroupDifferences>> {
    let moderated = screen.expression.filter(|expression| {
        expression.genes().len() >= MIN_GENE_COUNT && prefers_moderation(screen, data)
    });
    if screen.group_test == GroupTest::Moderated && moderated.is_none() {
        let problem = format!(
            "a moderated test needs two groups, --expr with at least {MIN_GENE_COUNT} genes, and no --treatment"
        );
        return Err(Error::input(
            "--test",
            problem,
            "Omit --test, or choose two classes with --positive.",
        ));
    }
    let unmoderated = screen.expression.filter(|_| moderated.is_none());
    let normalised = unmoderated.and_then(|all| counts::normalise_counts(screen.names, all, data));
    if let Some(values) = &normalised {
        diagnostics.add_note("Counts are normalised for library size and composition (TMM).");
        data.set_values(values.clone());
    }
    let Some(TwoGroups { labels, positive }) = data.find_two_groups() else { return Ok(None) };
    let (t_tests, moderation) = match (moderated, screen.expression) {
        (Some(expression), _) => {
            let (tests, moderation) =
                run_moderated_tests(screen.names, expression, data, &positive);
            let filtered_count = tests.iter().filter(|&test| *test == Err(Flag::LowCounts)).count();
            if filtered_count > 0 {
                diagnostics.add_note(format!(
                    "{filtered_count} of {} genes have too few reads to be tested; their flag is `low counts`.",
                    tests.len()
                ));
            }
            (tests, Some(moderation))
        }
        // Fold changes use the original values, not those standardised within cohorts.
        (None, Some(_)) => {
            let values = normalised.map_or_else(
                || select_samples(screen.values, &data.indices),
                std::borrow::Cow::Owned,
            );
            (screen::run_t_tests(&values, &positive, data.get_adjustment()), None)
        }
        (None, None) => (screen::run_t_tests(&data.values, &positive, data.get_adjustment()), None),
    };
    let fold_change =
        screen.expression.map(|expression| FoldChange::new(expression.scale(), labels, moderation));
    Ok(Some(GroupDifferences { t_tests, fold_change }))
}

impl Screen<'_> {
    /// Returns whether the normalisation or the tests depend on all measured genes.
    pub fn needs_all_genes(&self) -> bool {
        let data = ScreenData::new(self, &mut Diagnostics::default());
        prefers_moderation(self, &data)
            || self
                .expression
                .is_some_and(|expression| get_library_sizes(expression, &data).is_some())
    }
}

fn prefers_moderation(screen: &Screen, data: &ScreenData) -> bool {
    let Some((expression, groups)) = screen.expression.zip(data.find_two_groups()) else {
        return false;
    };
    match screen.group_test {
        GroupTest::Auto => {
            are_groups_small(&groups, data) || get_library_sizes(expression, data).is_some()
        }
        test => test == GroupTest::Moderated,
    }
}

/// Returns whether the groups or the strata are too small for a rank test to have power.
pub(super) fn are_groups_small(groups: &TwoGroups, data: &ScreenData) -> bool {
    let sample_count = groups.positive.len();
    let positive_count = groups.positive.iter().filter(|&&class| class).count();
    sample_count < MIN_RANK_TEST_DF + data.count_strata()
        || screen::has_small_strata(sample_count, data.count_strata())
        || positive_count.min(sample_count - positive_count) < MIN_RANK_TEST_GROUP_SIZE
}

/// Tests all genes of `expression`, and returns the tests of those in `names`.
fn run_moderated_tests(
    names: &[String],
    expression: &Expression,
    data: &mut ScreenData,
    positive: &[bool],
) -> (Vec<TTest>, Moderation) {
    let rows = find_indices(names, expression.genes());
    let Some(mut counts) = counts::restore_counts(expression, data) else {
        let values =
            select_samples(expression.values(), &find_indices(&data.ids, expression.samples()));
        let tests = screen::compute_moderated_tests(&values, positive, data.get_adjustment());
        return (rows.iter().map(|&row| tests[row]).collect(), Moderation::Unweighted);
    };

    let CountTests { tests, library_sizes } =
        screen::compute_voom_tests(&counts, positive, data.get_adjustment());
    let tests: Vec<_> = rows.iter().map(|&row| tests[row]).collect();
    // The AUC and the figures must not show a change in library composition that the test removes.
    counts.keep_rows(&rows);
    counts::convert_to_log_cpm(&mut counts, &library_sizes);
    for row in (0..tests.len()).filter(|&row| tests[row] == Err(Flag::LowCounts)) {
        counts.row_mut(row).fill(0.0);
    }
    data.set_values(counts);
    (tests, Moderation::Voom)
}
