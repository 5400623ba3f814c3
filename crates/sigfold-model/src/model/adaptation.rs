//! Adapts a model to another platform: each gene is mapped onto its training distribution.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sigfold_data::{
    Detection, Diagnostics, Expression, RawExpression, Scale, cohort::ReferenceGenes,
    genes::GeneIndex,
};
use sigfold_stats::{Matrix, distribution::compute_normal_cdf, simd::Moments, summary};

use super::{Model, Predictor, predictor::compute_coverage};
use crate::{Error, ReferenceGeneDistribution, Result, TrainingDistribution, link::interpolate};

const MIN_SAMPLE_COUNT: usize = 20;
const MIN_ADAPTATION_COVERAGE: f64 = 0.5;
/// The cap on the normaliser's gene count in its coverage: half this many genes are sufficient.
const FULL_COVERAGE_GENE_COUNT: usize = 400;
/// The normal scores at which quantiles are stored.
const KNOTS: [f64; 11] = [-2.25, -1.8, -1.35, -0.9, -0.45, 0.0, 0.45, 0.9, 1.35, 1.8, 2.25];

/// How a gene's values on the new platform become z-scores.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum AdaptationMethod {
    /// By its mean and standard deviation.
    #[default]
    MeanSd,
    /// By its ranks, which suits skewed values.
    Ranks,
}

/// The platform that an adapted model expects.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Adaptation {
    /// How values become z-scores, which then take the training mean and standard deviation.
    pub anchor: AdaptationMethod,
    /// The size of the cohort that the model was adapted on.
    pub n_samples: usize,
    /// That cohort's distribution. A gene with an SD of 0 is omitted from every score.
    pub platform: TrainingDistribution,
    /// For ranks, each gene's quantiles at the normal scores −2.25, −1.8, …, 2.25.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub quantiles: Vec<[f64; KNOTS.len()]>,
}

impl Adaptation {
    /// Returns whether `gene` is measured on the new platform.
    pub fn has_gene(&self, gene: usize) -> bool {
        self.platform.sds[gene] > 0.0
    }

    /// Maps one sample from the new platform to that of `training`.
    pub fn apply(&self, values: &mut [f64], training: &TrainingDistribution) {
        for (gene, value) in values.iter_mut().enumerate().filter(|(_, value)| !value.is_nan()) {
            let z = match self.quantiles.get(gene) {
                _ if !self.has_gene(gene) => f64::NAN,
                Some([min, ..]) if *value < *min => KNOTS[0],
                Some([.., max]) if *value > *max => -KNOTS[0],
                Some(quantiles) => interpolate(quantiles, &KNOTS, *value),
                None => (*value - self.platform.means[gene]) / self.platform.sds[gene],
            };
            *value = training.means[gene] + training.sds[gene] * z;
        }
    }

    pub(super) fn has_shape(&self, gene_count: usize) -> bool {
        self.platform.has_shape(gene_count)
            && self.quantiles.len()
                == if self.anchor == AdaptationMethod::Ranks { gene_count } else { 0 }
    }
}

impl Model {
    /// The warning that accompanies every use of an adapted model.
    pub const ADAPTATION_CAVEAT: &str = "Adapting assumes that the cohort has the same case mix as the training cohort, and \
        removes any real difference between the two. Interpret the ranking of the scores, not their size.";

    /// Returns the model adapted to the platform of the cohort in `file`. Outcomes are not used.
    pub fn adapt_to_cohort(
        &self,
        file: &RawExpression,
        scale: Option<Scale>,
        method: AdaptationMethod,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self> {
        let reject = |problem: String, hint: &str| Err(Error::new_at(&file.name, problem, hint));
        if !self.has_reference_distribution() || self.scorer.uses_percentiles() {
            let problem =
                "this model was not trained on a platform, so it has none to be mapped to";
            return reject(
                problem.into(),
                "Use it as it is, or give this cohort to `sigfold define --expr`.",
            );
        }
        if file.samples.len() < MIN_SAMPLE_COUNT {
            let problem =
                format!("{} samples are too few to characterise a platform", file.samples.len());
            return reject(problem, "Give a cohort of at least 20, with a typical case mix.");
        }
        let mut model = Self { batches: None, ..self.clone() };
        let mut normaliser_coverage = 1.0;
        // The new platform's samples are normalised by the genes that it has.
        if let Some(normaliser) = &mut model.normaliser {
            let (index, original_count) = (GeneIndex::new(&file.genes), normaliser.genes.len());
            normaliser.retain(|gene| index.find(gene).is_some());
            normaliser_coverage =
                normaliser.genes.len() as f64 / original_count.min(FULL_COVERAGE_GENE_COUNT) as f64;
        }
        let (distribution, values) = model.estimate_distribution(file, scale, diagnostics)?;
        if let Some(level_sd) = find_excess_level_sd(&self.platform, &distribution) {
            let problem = format!(
                "the overall levels of its samples differ with an SD of {level_sd:.1} log2 units, as if they were on several scales or not normalised"
            );
            return reject(
                problem,
                "Bring all samples to one scale and normalise them, or give each part as a file of its own.",
            );
        }
        let is_measured = |gene: usize| distribution.sds[gene] > 0.0;
        let (weight_coverage, background_coverage) =
            compute_coverage(&self.scorer.compute_gene_importances(), |_| true, is_measured);
        let background_coverage = background_coverage.min(normaliser_coverage);
        let percentage = (100.0 * weight_coverage.min(background_coverage)).floor();
        if weight_coverage.min(background_coverage) < MIN_ADAPTATION_COVERAGE {
            let problem = format!(
                "only {percentage}% of the model's weight is measured, and adapting needs half"
            );
            return reject(
                problem,
                &format!("Refit the model for this platform with --genes {}.", file.name),
            );
        }
        let compute_quantiles = |gene: &[f64]| {
            let mut sorted: Vec<f64> =
                gene.iter().copied().filter(|value| !value.is_nan()).collect();
            sorted.sort_unstable_by(f64::total_cmp);
            KNOTS.map(|z| {
                summary::interpolate_quantile(&sorted, compute_normal_cdf(z)).unwrap_or_default()
            })
        };
        let quantiles = values
            .rows()
            .filter(|_| method == AdaptationMethod::Ranks)
            .map(compute_quantiles)
            .collect();
        let adaptation = Adaptation {
            anchor: method,
            n_samples: file.samples.len(),
            platform: distribution,
            quantiles,
        };
        Ok(Self { adaptation: Some(adaptation), ..model })
    }

    /// Returns the distribution of a cohort, and its values of the model's genes (genes × samples).
    pub fn estimate_distribution(
        &self,
        file: &RawExpression,
        scale: Option<Scale>,
        diagnostics: &mut Diagnostics,
    ) -> Result<(TrainingDistribution, Matrix)> {
        let (scale, reason) = match scale {
            Some(scale) => (scale, "as the file or --scale states"),
            None if self.has_reference_distribution() => {
                Detection::new(&file.values).require_determined(&file.name)?
            }
            None => Detection::new_strict(&file.values).require_determined(&file.name)?,
        };
        diagnostics.add_note(format!("{}: {} ({reason}).", file.name, scale.describe()));
        let expression = Expression::new(file.clone(), Some(scale), &mut Diagnostics::default())?;
        let reference_genes =
            ReferenceGenes::select(&expression, &Vec::from_iter(0..file.samples.len()));
        let mut unreferenced = Self {
            platform: TrainingDistribution::from_scale(scale),
            adaptation: None,
            ..self.clone()
        };
        unreferenced.platform.reference =
            reference_genes.as_ref().map(|genes| ReferenceGeneDistribution::new(genes, scale));

        // The reference genes are read again as in prediction, after the model's normalisation.
        let [values, reference_values] =
            Predictor::new(&unreferenced, file, Some(scale), diagnostics)
                .convert_all(scale)
                .map(|values| values.transpose());
        let shape = [self.scorer.genes().len(), file.samples.len()];
        let mut distribution = TrainingDistribution::new(scale, shape, |gene, row| {
            row.copy_from_slice(values.row(gene))
        });
        distribution.reference = (reference_genes
            .filter(|genes| genes.ids.len() == reference_values.row_count()))
        .map(|genes| {
            ReferenceGeneDistribution::new(
                &ReferenceGenes { values: reference_values, ..genes },
                scale,
            )
        });
        Ok((distribution, values))
    }

    /// Returns whether `file` has the training means and SDs, as only the training cohort does.
    pub fn has_training_moments(&self, file: &RawExpression) -> bool {
        const TOLERANCE_IN_SD: f64 = 0.002;
        let unadapted = Self { adaptation: None, ..self.clone() };
        let predictor = Predictor::new(&unadapted, file, None, &mut Diagnostics::default());
        let Ok(assessment) = predictor.assess_samples() else { return false };
        let [values, _] = predictor.convert_all(assessment.scale);
        let (values, distribution) = (values.transpose(), &self.platform);
        let is_equal = |&gene: &usize| {
            let (moments, sd) = (Moments::from_values(values.row(gene)), distribution.sds[gene]);
            (moments.mean - distribution.means[gene]).abs().max((moments.sd - sd).abs())
                < TOLERANCE_IN_SD * sd
        };
        // Any two cohorts of z-scores have the same moments.
        let is_standardised = distribution.means.iter().all(|mean| mean.abs() < TOLERANCE_IN_SD);
        !is_standardised
            && 2 * (0..distribution.means.len()).filter(is_equal).count() > distribution.means.len()
    }
}

/// Returns the SD of the samples' overall levels in `new`, if it far exceeds that in `training`.
fn find_excess_level_sd(
    training: &TrainingDistribution,
    new: &TrainingDistribution,
) -> Option<f64> {
    const MIN_GENE_COUNT: usize = 30;
    /// Real cohorts have up to 0.25.
    const MAX_LEVEL_SD: f64 = 0.75;
    let get_level_sd = |distribution: &TrainingDistribution| {
        distribution
            .reference
            .as_ref()
            .filter(|reference| reference.genes.len() >= MIN_GENE_COUNT)?
            .platform
            .shift_sd
    };
    let limit = MAX_LEVEL_SD.max(3.0 * get_level_sd(training)?);
    get_level_sd(new).filter(|&level_sd| level_sd > limit)
}
