//! Expression joined to the sample metadata that an analysis needs.

mod completeness;
mod design;
mod digests;
mod fingerprints;
mod in_memory;
mod loading;
mod patients;
mod preprocessing;
mod reference_genes;
mod routes;
mod settings;
mod tables;

use std::collections::HashSet;

pub use fingerprints::Fingerprints;
pub use preprocessing::FittedPreprocessor;
use preprocessing::Preprocessor;
pub use reference_genes::ReferenceGenes;
pub use settings::{
    CohortSettings, DesignSettings, ExpressionSettings, ReadOptions, SampleSelectionSettings,
    SampleTableSettings,
};
pub use tables::Tables;

pub use crate::design::Design;
use crate::{
    Diagnostic, Diagnostics, EntityKind, Error, Expression, Normalise, Normaliser, ReadContext,
    Result, Severity, audit, gene_ids::GeneIndex, normalise::MIN_GENES_FOR_RANKS,
};

/// Expression with the design of the same samples, in the same order.
#[derive(Clone, Debug)]
pub struct Cohort {
    /// Genes × samples, those without an outcome included.
    pub expression: Expression,
    /// Outcomes, patients, covariates and strata.
    pub design: Design,
    /// The cohort that defines a model's reference platform: the largest of the first file.
    pub reference: usize,
    /// The per-sample normalisation that was applied.
    pub normaliser: Option<Normaliser>,
    /// Stable genes of the reference cohort, by which a model recognises its platform.
    pub reference_genes: Option<ReferenceGenes>,
    preprocessor: Option<Preprocessor>,
    /// Fingerprints of the labelled samples from before `--genes`, which may leave too few genes.
    unrestricted_fingerprints: Option<Fingerprints>,
}

impl Cohort {
    /// Reads and joins the files. Samples without an outcome are kept for unsupervised steps;
    /// those that `--where` excludes, and genes that are never measured, are dropped.
    pub fn load(settings: &CohortSettings, context: &mut ReadContext) -> Result<Self> {
        let tables = settings.design.read_tables(context)?;
        let listed_genes = settings.genes.as_ref().map(|list| list.read(context)).transpose()?;
        let selected_genes = listed_genes.as_deref().filter(|_| !needs_other_genes(settings));
        let files = loading::ExpressionFiles::read(
            settings,
            &tables.list_candidate_ids(),
            selected_genes.unwrap_or_default(),
            context,
        )?;
        let (mut design, kept_samples) = Design::new(
            &files.sample_ids,
            &files.sample_files,
            &files.is_unlabelled,
            tables,
            &settings.design,
            context,
        )?;
        let reference =
            find_reference_cohort(settings, &design, &files.sample_files.select(&kept_samples));
        let mut expression = files.into_expression(settings, &design, context)?;
        if !design.list_analysed().is_empty() {
            audit::check_batches(&design, settings.batch.as_deref(), expression.values(), context)?;
        }
        let batches = settings
            .batch
            .as_ref()
            .and_then(|name| Some(design.table.find_column(name)?.to_factor()));
        audit::join_replicates(
            &mut design,
            expression.values(),
            batches.as_ref(),
            &mut context.diagnostics,
        );

        let (mut unrestricted_fingerprints, mut listed_rows) = (None, None);
        if let Some(genes) = &listed_genes {
            unrestricted_fingerprints = Fingerprints::new(&expression, &design);
            listed_rows = Some(resolve_listed_genes(&expression, genes, &mut context.diagnostics)?);
        }
        // A long list represents a platform, whose samples must be normalised by its genes alone.
        if let Some(rows) = listed_rows.take_if(|rows| rows.len() >= MIN_GENES_FOR_RANKS) {
            expression.keep_genes(&rows);
        }
        let listed_ids = listed_rows.map(|rows| {
            rows.iter().map(|&row| expression.genes()[row].clone()).collect::<HashSet<_>>()
        });
        let normaliser = choose_normaliser(settings, &mut expression, context)?;
        // A new sample's reference genes are normalised with the model's, but not corrected for its batch.
        let select_reference = |expression: &Expression| {
            ReferenceGenes::select(expression, &design.cohorts.list_members(reference))
        };
        let uncorrected_reference =
            (batches.is_some() && normaliser.is_none()).then(|| select_reference(&expression));
        let preprocessor = Preprocessor::new(
            settings,
            normaliser.as_ref(),
            &design,
            &mut expression,
            &mut context.diagnostics,
        )?;
        let reference_genes = if batches.is_some() {
            uncorrected_reference.flatten()
        } else {
            select_reference(&expression)
        };
        if let Some(genes) = listed_ids {
            let is_listed = |&row: &usize| genes.contains(&expression.genes()[row]);
            expression
                .keep_genes(&(0..expression.genes().len()).filter(is_listed).collect::<Vec<_>>());
        }
        drop_constant_genes(&mut expression, &mut context.diagnostics)?;
        Ok(Self {
            expression,
            design,
            reference,
            normaliser,
            reference_genes,
            preprocessor,
            unrestricted_fingerprints,
        })
    }

    /// Computes the fingerprints of the samples that have an outcome.
    pub fn compute_fingerprints(&self) -> Option<Fingerprints> {
        Fingerprints::new(&self.expression, &self.design)
            .or_else(|| self.unrestricted_fingerprints.clone())
    }
}

/// Whether the values of the listed genes can depend on those of the others, beyond the library size.
fn needs_other_genes(settings: &CohortSettings) -> bool {
    settings.normalise.unwrap_or(settings.default_normalise) != Normalise::None
        || settings.housekeeping.is_some()
        || settings.batch_method == Some(crate::BatchMethod::Combat)
        // A probe's gene is known only after the file is read.
        || settings.expression.reading.platform.is_some()
}

fn choose_normaliser(
    settings: &CohortSettings,
    expression: &mut Expression,
    context: &mut ReadContext,
) -> Result<Option<Normaliser>> {
    let (gene_count, default_kind) = (expression.genes().len(), settings.default_normalise);
    let kind = settings.normalise.unwrap_or(if gene_count < MIN_GENES_FOR_RANKS {
        Normalise::None
    } else {
        default_kind
    });
    let kind = match (settings.normalise, &settings.housekeeping) {
        (_, None) => kind,
        (None | Some(Normalise::Housekeeping), _) => Normalise::Housekeeping,
        _ => {
            return Err(Error::new("--normalise names another way", "Use one of the two.")
                .with_location("--housekeeping"));
        }
    };
    if kind != Normalise::None {
        context
            .diagnostics
            .add_note(format!("Each sample was {} over {gene_count} genes.", kind.describe()));
    } else if settings.normalise.is_none() && default_kind != kind {
        context.diagnostics.add_note(format!(
            "Samples were not normalised, since {gene_count} genes are few to do that by."
        ));
    }
    Normaliser::new(
        kind,
        settings.housekeeping.as_ref(),
        settings.lengths.as_deref(),
        expression,
        context,
    )
}

/// Finds the largest cohort of the first file.
fn find_reference_cohort(
    settings: &CohortSettings,
    design: &Design,
    sample_files: &crate::Factor,
) -> usize {
    let first_file = sample_files.find_level(&settings.expression.expr[0].display().to_string());
    let get_size = |&cohort: &usize| {
        let members = design.cohorts.list_members(cohort);
        (
            members.iter().filter(|&&sample| sample_files.codes()[sample] == first_file).count(),
            members.len(),
        )
    };
    (0..design.cohorts.levels().len()).rev().max_by_key(get_size).unwrap_or(0)
}

/// Returns the rows of `--genes`, and records all other genes as dropped.
fn resolve_listed_genes(
    expression: &Expression,
    genes: &[String],
    diagnostics: &mut Diagnostics,
) -> Result<Vec<usize>> {
    let earlier_drop_count = diagnostics.dropped.len();
    let rows = GeneIndex::new(expression.genes()).resolve(genes, "--genes", diagnostics);
    if rows.is_empty() {
        let is_listed = |dropped: &&crate::Dropped| {
            dropped.kind == EntityKind::Gene && genes.contains(&dropped.id)
        };
        let error = match diagnostics.dropped[..earlier_drop_count].iter().find(is_listed) {
            Some(dropped) => Error::new(
                format!("`{}` was dropped: {}", dropped.id, dropped.reason),
                "List other genes.",
            ),
            None => loading::build_no_overlap_error(genes, expression.genes()),
        };
        return Err(error.with_location("--genes"));
    }
    if rows.len() < genes.len() {
        let text = format!("{} of the {} genes of --genes are measured.", rows.len(), genes.len());
        // A short list was chosen gene by gene; a long one represents a platform.
        diagnostics.push(Diagnostic { severity: Severity::warn_if(genes.len() <= 100), text });
    }
    for (_, gene) in
        expression.genes().iter().enumerate().filter(|(row, _)| rows.binary_search(row).is_err())
    {
        diagnostics.record_dropped(EntityKind::Gene, gene, "not in --genes");
    }
    Ok(rows)
}

/// A gene that is constant in all samples is so in every fold, so dropping it here leaks nothing.
fn drop_constant_genes(expression: &mut Expression, diagnostics: &mut Diagnostics) -> Result<()> {
    let mut kept_rows = Vec::new();
    for (gene, values) in expression.values().rows().enumerate() {
        let mut observed = values.iter().filter(|value| !value.is_nan());
        let reason = match observed.next() {
            Some(first) if values.len() == 1 || observed.any(|value| value != first) => {
                kept_rows.push(gene);
                continue;
            }
            Some(_) => "the same value in all samples",
            None => "no values",
        };
        diagnostics.record_dropped(EntityKind::Gene, &expression.genes()[gene], reason);
    }
    if kept_rows.is_empty() {
        return Err(Error::new("no gene varies between the samples", "Check --expr and --genes."));
    }
    expression.keep_genes(&kept_rows);
    Ok(())
}
