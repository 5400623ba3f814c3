//! Rankings of genes from expression.

use sigfold_data::{Diagnostics, EntityKind, Outcome, cohort::Design};
use sigfold_stats::{
    Matrix,
    distribution::convert_p_to_z,
    fdr::adjust_p_values,
    simd::{Moments, add_scaled},
};

use super::Library;
use crate::{
    Error, ProgressReporter, Result,
    family::get_family,
    screening::{DetailColumn, GroupTest, Screen, ScreenResults},
};

/// The number of pairs grows quadratically with the groups, and more would be unreadable.
const MAX_PAIRWISE_GROUPS: usize = 12;

/// A signed score for each gene of a library.
#[derive(Clone, Debug)]
pub struct Contrast {
    /// The name of the comparison, such as `M3 vs rest`.
    pub name: String,
    /// The scores; a gene with NaN is not ranked.
    pub scores: Vec<f64>,
    /// The test of each set of the library, if the contrast is from expression.
    pub(super) sample_tests: Option<Vec<SampleTest>>,
}

/// The test of a set's mean standardised expression across the samples.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SampleTest {
    /// The signed statistic, which is about standard normal without an effect.
    pub z: f64,
    /// The two-sided p-value.
    pub p: f64,
    /// The false discovery rate within the contrast.
    pub fdr: f64,
}

impl Contrast {
    /// Creates a contrast from a provided ranking.
    pub fn new(name: impl Into<String>, scores: Vec<f64>) -> Self {
        Self { name: name.into(), scores, sample_tests: None }
    }
}

impl Library<'_> {
    /// Builds a contrast for each outcome of `screen` or, if it has groups, for each group against
    /// the rest and, if `pairwise`, against each other. Classes are ranked by t, and other outcomes
    /// by the screen's z. The screen's features must be the library's genes.
    pub fn build_contrasts(
        &self,
        screen: &Screen,
        pairwise: bool,
        progress: &dyn ProgressReporter,
        diagnostics: &mut Diagnostics,
    ) -> Result<Vec<Contrast>> {
        let set_scores = self.compute_set_scores(screen.values);
        let Some(groups) = screen.groups else {
            return self.build_outcome_contrasts(screen, &set_scores, progress, diagnostics);
        };
        let (levels, codes) = (groups.labels.levels(), groups.labels.codes());
        if pairwise && levels.len() > MAX_PAIRWISE_GROUPS {
            let problem = format!("{} has over {MAX_PAIRWISE_GROUPS} groups", groups.name);
            return Err(Error::input(
                "--pairwise",
                problem,
                "Choose some with --where, or merge them with --group.",
            ));
        }
        let mut comparisons: Vec<(usize, Option<usize>)> =
            (0..levels.len()).map(|level| (level, None)).collect();
        if levels.len() == 2 {
            comparisons = vec![(
                1 - groups.labels.find_reference_level(),
                Some(groups.labels.find_reference_level()),
            )];
        } else if pairwise {
            comparisons.extend(
                (0..levels.len()).flat_map(|a| (a + 1..levels.len()).map(move |b| (a, Some(b)))),
            );
        }
        for sample in (0..codes.len()).filter(|&sample| codes[sample].is_none()) {
            let id = &screen.design.table.samples()[sample];
            diagnostics.record_dropped(
                EntityKind::Sample,
                id,
                format!("no value for {}", groups.name),
            );
        }
        let (mut contrasts, mut last_error) = (Vec::new(), None);
        for (level, other) in comparisons {
            let get_class = |code: &Option<usize>| {
                code.filter(|&code| code == level || other.is_none_or(|other| code == other))
                    .map(|code| code == level)
            };
            let labels = [other.map_or("rest", |other| &levels[other]), &levels[level]];
            let outcome = Outcome::new_binary(
                &groups.name,
                labels,
                &codes.iter().map(get_class).collect::<Vec<_>>(),
            );
            let design = Design { outcomes: vec![outcome], ..screen.design.clone() };
            let mut contrast_diagnostics = Diagnostics::default();
            match self.build_outcome_contrasts(
                &Screen { design: &design, groups: None, ..*screen },
                &set_scores,
                progress,
                &mut contrast_diagnostics,
            ) {
                Ok(new_contrasts) => contrasts.extend(new_contrasts),
                Err(Error::Cancelled) => return Err(Error::Cancelled),
                Err(error) => {
                    diagnostics.add_warning(format!(
                        "{} vs {} is excluded: {error}",
                        labels[1], labels[0]
                    ));
                    last_error = Some(error);
                }
            }
            contrast_diagnostics.notes.into_iter().for_each(|note| diagnostics.push(note));
            contrast_diagnostics.dropped.retain(|entry| !diagnostics.dropped.contains(entry));
            diagnostics.dropped.extend(contrast_diagnostics.dropped);
        }
        last_error.filter(|_| contrasts.is_empty()).map_or(Ok(contrasts), Err)
    }

    /// Computes sets × samples: each set's mean standardised expression, minus that of all genes.
    fn compute_set_scores(&self, values: &Matrix) -> Matrix {
        let mut sets_by_gene = vec![Vec::new(); values.row_count()];
        for (set, members) in self.members.iter().enumerate() {
            members.iter().for_each(|&gene| sets_by_gene[gene].push(set));
        }
        let (mut scores, mut overall_mean) = (
            Matrix::zeros(self.names.len(), values.column_count()),
            vec![0.0; values.column_count()],
        );
        for (gene, gene_sets) in values.rows().zip(sets_by_gene) {
            let mut z = gene.to_vec();
            Moments::from_values(gene).standardise(&mut z);
            add_scaled(&mut overall_mean, (values.row_count() as f64).recip(), &z);
            for set in gene_sets {
                add_scaled(scores.row_mut(set), (self.members[set].len() as f64).recip(), &z);
            }
        }
        (0..scores.row_count())
            .for_each(|set| add_scaled(scores.row_mut(set), -1.0, &overall_mean));
        scores
    }

    fn build_outcome_contrasts(
        &self,
        screen: &Screen,
        set_scores: &Matrix,
        progress: &dyn ProgressReporter,
        diagnostics: &mut Diagnostics,
    ) -> Result<Vec<Contrast>> {
        let gene_results = screen.run(progress, diagnostics)?;
        let set_results = Screen {
            names: &self.names,
            values: set_scores,
            expression: None,
            group_test: GroupTest::Auto,
            ..*screen
        }
        .run(progress, &mut Diagnostics::default())?;
        let set_tests = collect_sample_tests(&set_results);
        let scores =
            gene_results.tests.get_detail(DetailColumn::T).unwrap_or(&gene_results.tests.z);
        if let Some(moderation) = gene_results.get_moderation() {
            diagnostics.add_note(format!("Genes are ranked by {}.", moderation.description()));
        }
        if scores.iter().any(|score| score.is_nan()) {
            diagnostics.add_note(
                "A gene that cannot be tested in a comparison is excluded from its ranking.",
            );
        }
        let build_contrast = |((name, scores), sample_tests): ((&String, &[f64]), _)| {
            let name = match get_family(&screen.design.outcomes[0]).class_labels() {
                [negative, positive] => format!("{positive} vs {negative}"),
                _ => name.clone(),
            };
            Contrast { name, scores: scores.to_vec(), sample_tests: Some(sample_tests) }
        };
        let outcome_scores = gene_results.outcomes.iter().zip(scores.chunks(screen.names.len()));
        Ok(outcome_scores.zip(set_tests).map(build_contrast).collect())
    }
}

/// Collects the tests of a screen of set scores, by outcome and then set.
fn collect_sample_tests(results: &ScreenResults) -> Vec<Vec<SampleTest>> {
    let (tests, set_count) = (&results.tests, results.names.len());
    let (z_scores, p_values) =
        match tests.get_detail(DetailColumn::T).zip(tests.get_detail(DetailColumn::TTestP)) {
            // Rank tests on so few samples cannot reach a small p; a mean of many genes is near normal.
            Some((t, p)) if results.has_small_groups() => {
                let convert_to_z =
                    |(&t, &p): (&f64, &f64)| if p.is_nan() { p } else { convert_p_to_z(p, t) };
                (&Vec::from_iter(t.iter().zip(p).map(convert_to_z)), p)
            }
            _ => (&tests.z, &tests.p),
        };
    let collect_outcome = |(z_scores, p_values): (&[f64], &[f64])| {
        let statistics = z_scores.iter().zip(p_values).zip(adjust_p_values(p_values));
        statistics.map(|((&z, &p), fdr)| SampleTest { z, p, fdr }).collect()
    };
    z_scores.chunks(set_count).zip(p_values.chunks(set_count)).map(collect_outcome).collect()
}
