//! Expression as stored in a file, and the steps that resolve its rows to genes and its values to
//! expression levels.

use std::{collections::HashSet, path::Path, sync::Arc};

use super::{
    Format, Hints, LabelledMatrix, MatrixMetadata, ProbeAnnotation, SamplesIn, SourcePath, Unit,
    annotation_ids::complete_ids, date_ids::repair_dates, matrix, orientation::detect_orientation,
    probes::annotate_rows, record,
};
use crate::{
    Detection, Diagnostics, EntityKind, Error, RawExpression, ReadContext, Result, Scale,
    gene_ids::{
        self,
        clinical::{CLINICAL_REASON, find_clinical_features},
    },
    limits,
    scale::{are_integers, has_unlogged_values},
};

const SHAPE_REASON: &str = "the shorter side, as the ids do not tell; --samples-in overrules";
/// The conventional last cycle of a qPCR run.
const LAST_CYCLE: f64 = 40.0;

/// Reads a matrix as genes × samples, in the order and on the scale of the file; see
/// [`ParsedExpression::resolve`].
pub fn read_expression(
    path: &Path,
    hints: Hints,
    context: &mut ReadContext,
) -> Result<RawExpression> {
    Ok(ParsedExpression::new(path, hints, context)?
        .resolve(None, None, &mut context.diagnostics)?
        .raw)
}

/// Expression with the ids and values of its file. A Ct that is `Undetermined` is infinite.
#[derive(Clone, Debug)]
pub struct ParsedExpression {
    /// Genes × samples.
    pub raw: RawExpression,
    /// The other information in the file.
    pub metadata: MatrixMetadata,
    /// The sample axis in the file, and the reason for choosing it.
    pub samples_in: (SamplesIn, &'static str),
}

impl ParsedExpression {
    /// Reads a file or a directory, and transposes it if necessary so that samples are columns.
    pub fn new(path: &Path, hints: Hints, context: &mut ReadContext) -> Result<Self> {
        let mut parsed = match context.sources.in_memory_expression.remove(path) {
            Some(raw) => Self {
                raw: Arc::unwrap_or_clone(raw),
                metadata: MatrixMetadata { format: Format::Memory, ..MatrixMetadata::default() },
                samples_in: (SamplesIn::Rows, "as in every frame"),
            },
            None => {
                let parsed = Self::from_file(path, hints, context)?;
                record::report_record(path, &parsed.raw, context);
                parsed
            }
        };
        parsed.drop_summaries(&mut context.diagnostics);
        parsed.drop_clinical_features(hints.genes, &mut context.diagnostics);
        context.sources.sample_orders.push(parsed.raw.samples.clone());
        Ok(parsed)
    }

    /// Reads and orients a matrix of any features, clinical ones included.
    pub(crate) fn from_file(path: &Path, hints: Hints, context: &mut ReadContext) -> Result<Self> {
        let matrix = matrix::read_matrix(SourcePath::new(path), hints, context)?;
        Self::from_matrix(matrix, path.display().to_string(), hints, &mut context.diagnostics)
    }

    pub(super) fn from_matrix(
        matrix: LabelledMatrix,
        name: String,
        hints: Hints,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self> {
        let detected_orientation = detect_orientation(&matrix, hints);
        let LabelledMatrix { rows, columns, values, mut metadata, .. } = matrix;
        let has_genes =
            || [&rows, &columns].iter().any(|ids| gene_ids::estimate_gene_fraction(ids) > 0.3);
        if metadata.has_interleaved_text
            && metadata.samples_in.is_none()
            && hints.samples_in.is_none()
            && !has_genes()
        {
            let problem = "this is no matrix of expression: it mixes columns of text and numbers, and names no genes";
            let hint =
                "Give a table of samples as --samples; if it is expression, add --samples-in.";
            return Err(Error::new(problem, hint).with_location(name));
        }
        let shorter_axis =
            if rows.len() < columns.len() { SamplesIn::Rows } else { SamplesIn::Columns };
        let samples_in = detected_orientation.unwrap_or((shorter_axis, SHAPE_REASON));
        let (genes, samples, values, axis_name) = match samples_in.0 {
            SamplesIn::Columns => (rows, columns, values, "columns"),
            SamplesIn::Rows => {
                limits::require_memory(size_of_val(values.values()))
                    .map_err(|error| error.with_location(&name))?;
                (columns, rows, values.transpose(), "rows")
            }
        };
        if samples_in.0 != metadata.samples_in.unwrap_or(SamplesIn::Columns) {
            (metadata.symbols, metadata.lengths) = Default::default();
        }
        check_samples(&samples, axis_name).map_err(|error| error.with_location(&name))?;
        let mut parsed =
            Self { raw: RawExpression { name, genes, samples, values }, metadata, samples_in };
        parsed.drop_summaries(diagnostics);
        parsed.drop_aggregate_columns(diagnostics);
        let RawExpression { name, genes, samples, .. } = &parsed.raw;
        if genes.is_empty() {
            return Err(Error::new("no row has a gene id", "Put gene ids in the first column.")
                .with_location(name));
        }
        let (gene_count, sample_count) = (genes.len(), samples.len());
        diagnostics.add_note(format!(
            "{name}: {gene_count} genes × {sample_count} samples, with samples in {axis_name} ({}).",
            samples_in.1
        ));
        Ok(parsed)
    }

    /// Drops the rows for whose id `find_reason` returns a reason.
    pub fn drop_rows(
        &mut self,
        diagnostics: &mut Diagnostics,
        find_reason: impl Fn(&str) -> Option<&'static str>,
    ) {
        let mut is_retained = |id: &String| {
            find_reason(id)
                .inspect(|&reason| diagnostics.record_dropped(EntityKind::Gene, id, reason))
                .is_none()
        };
        let retained_rows: Vec<usize> =
            (0..self.raw.genes.len()).filter(|&row| is_retained(&self.raw.genes[row])).collect();
        self.keep_rows(&retained_rows);
    }

    fn drop_summaries(&mut self, diagnostics: &mut Diagnostics) {
        self.drop_rows(diagnostics, |id| is_summary_row(id).then_some("a summary row, not a gene"));
    }

    /// Drops the columns of totals or means that a spreadsheet has in addition to the samples.
    fn drop_aggregate_columns(&mut self, diagnostics: &mut Diagnostics) {
        let raw = &mut self.raw;
        // Without another aggregate column, `SD` may mean stable disease.
        let has_aggregate = raw.samples.iter().any(|id| is_aggregate(id));
        let is_total = |id: &String| is_aggregate(id) || (has_aggregate && id == "SD");
        while let Some(column) =
            raw.samples.iter().position(is_total).filter(|_| raw.samples.len() > 2)
        {
            raw.values.keep_columns(&Vec::from_iter(
                (0..raw.samples.len()).filter(|&other| other != column),
            ));
            diagnostics.record_dropped(
                EntityKind::Sample,
                &raw.samples.remove(column),
                "a total, not a sample",
            );
        }
    }

    /// Drops the clinical variables of a table that also holds genes, except for `expected_genes`.
    fn drop_clinical_features(&mut self, expected_genes: &[String], diagnostics: &mut Diagnostics) {
        let ids = &self.raw.genes;
        let rows = find_clinical_features(ids, expected_genes);
        if rows.is_empty() || rows.len() == ids.len() {
            return;
        }
        let names: Vec<String> = rows.iter().map(|&row| ids[row].clone()).collect();
        let (file_name, name_list) = (&self.raw.name, crate::format_truncated_list(&names, 8));
        diagnostics.add_warning(format!("{file_name}: clinical variables are not used as genes: {name_list}. --adjust makes covariates of them."));
        self.drop_rows(diagnostics, |id| {
            names.iter().any(|name| name == id).then_some(CLINICAL_REASON)
        });
    }

    /// Drops the rows that the file marks as housekeeping genes.
    pub fn drop_housekeeping(&mut self, diagnostics: &mut Diagnostics) {
        let genes = std::mem::take(&mut self.metadata.housekeeping);
        self.drop_rows(diagnostics, |id| {
            genes.iter().any(|gene| gene == id).then_some("a housekeeping probe")
        });
    }

    /// Retains `rows` in that order. Each index must occur only once.
    pub fn keep_rows(&mut self, rows: &[usize]) {
        self.raw.values.keep_rows(rows);
        keep_items(&mut self.raw.genes, rows);
        keep_items(&mut self.metadata.symbols, rows);
        keep_items(&mut self.metadata.lengths, rows);
    }

    /// Returns the scale and the reason for it: `requested`, or else the scale that the file
    /// states, or else the scale detected from the values.
    pub fn resolve_scale(&self, requested: Option<Scale>) -> Result<(Scale, &'static str)> {
        match requested.map(|scale| (scale, "set by --scale")).or_else(|| self.find_stated_scale())
        {
            Some(scale) => Ok(scale),
            None => Detection::new(&self.raw.values).require_determined(&self.raw.name),
        }
    }

    /// Returns the scale that the file itself states, and the reason for it.
    pub fn find_stated_scale(&self) -> Option<(Scale, &'static str)> {
        let values = self.raw.values.values();
        let has_negatives = || values.iter().any(|&value| value < 0.0);
        // Logarithms of counts often keep the summary rows that mark a file of counts.
        let can_be_counts = || has_unlogged_values(values) || are_integers(values);
        match self.metadata.unit {
            Unit::Ct => Some((Scale::Ct, "the file has a column of Ct values, or `Undetermined`")),
            Unit::Counts if !has_negatives() && can_be_counts() => {
                Some((Scale::Counts, "the file says that they are counts"))
            }
            Unit::Abundance if !has_negatives() => {
                Some((Scale::Linear, "the file says that they are TPM or the like"))
            }
            // The log-transform record remains in the file after scaling or restoring the counts.
            Unit::Logarithm(scale)
                if !has_negatives() && !has_unlogged_values(values) && !are_integers(values) =>
            {
                Some((scale, "the file records its logarithm"))
            }
            _ => None,
        }
    }

    /// Resolves the rows to genes, independently for each sample. Transcripts are summed, a probe
    /// is named `GENE|probe`, dates are restored to gene symbols, and qPCR Ct values become −Ct.
    pub fn resolve(
        mut self,
        scale: Option<Scale>,
        platform: Option<&ProbeAnnotation>,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self> {
        if self.metadata.unit == Unit::Ct || scale == Some(Scale::Ct) {
            self.negate_cycles(diagnostics);
        }
        complete_ids(&mut self, diagnostics);
        repair_dates(&mut self, diagnostics);
        annotate_rows(&mut self, scale, platform, diagnostics)?;
        Ok(self)
    }

    /// Returns whether the orientation was determined by evidence other than the shape.
    pub fn is_oriented(&self) -> bool {
        self.samples_in.1 != SHAPE_REASON
    }

    /// Rejects a matrix without evidence of its orientation if its shape suggests samples in rows,
    /// contrary to the convention of samples in columns.
    pub fn check_orientation(&self) -> Result<()> {
        const MIN_GENOME_WIDE_GENE_COUNT: usize = 1000;
        let RawExpression { name, genes, samples, .. } = &self.raw;
        if self.is_oriented()
            || self.samples_in.0 == SamplesIn::Columns
            || genes.len() >= MIN_GENOME_WIDE_GENE_COUNT
        {
            return Ok(());
        }
        let interpretations = [(samples, "rows"), (genes, "columns")].map(|(ids, axis_name)| {
            (
                format!("{} samples ({})", ids.len(), crate::format_truncated_list(ids, 2)),
                format!("--samples-in {axis_name}"),
            )
        });
        Err(Error::from_ambiguity(
            "neither the ids nor a sample table tell which side holds the samples",
            interpretations,
        )
        .with_location(name))
    }

    /// Converts Ct to −Ct. `Undetermined` is set to the last cycle, or to the sample's highest Ct.
    fn negate_cycles(&mut self, diagnostics: &mut Diagnostics) {
        let (values, mut undetermined_count) = (&mut self.raw.values, 0);
        for sample in 0..values.column_count() {
            let finite_values = values.column(sample).into_iter().filter(|value| value.is_finite());
            let limit = finite_values.fold(LAST_CYCLE, |limit, value| limit.max(value.abs()));
            for gene in 0..values.row_count() {
                let value = &mut values[(gene, sample)];
                undetermined_count += usize::from(value.is_infinite());
                *value = if value.is_infinite() { -limit } else { -value.abs() };
            }
        }
        if undetermined_count > 0 {
            diagnostics.add_note(format!(
                "{}: {undetermined_count} wells are Undetermined, which is below detection; they count as cycle {LAST_CYCLE}, or as the sample's highest Ct if that is later.",
                self.raw.name
            ));
        }
    }
}

/// Retains the items at `indices`, each of which must occur only once. An empty vector stays empty.
pub(super) fn keep_items<T: Default>(items: &mut Vec<T>, indices: &[usize]) {
    *items = indices.iter().filter_map(|&index| items.get_mut(index).map(std::mem::take)).collect();
}

fn check_samples(samples: &[String], axis_name: &str) -> Result<()> {
    let mut distinct_ids = HashSet::new();
    for (sample_index, sample) in samples.iter().enumerate() {
        let problem = if sample.is_empty() {
            format!("sample {} of the {axis_name} has no id", sample_index + 1)
        } else if !distinct_ids.insert(sample) {
            format!("sample `{sample}` stands in two {axis_name}")
        } else {
            continue;
        };
        let hint = "Give each sample an id of its own; if these are genes, use --samples-in.";
        return Err(Error::new(problem, hint));
    }
    Ok(())
}

/// Returns whether `id` labels a row of totals, which counting programs and users add and which
/// would dominate the library size.
pub(super) fn is_summary_row(id: &str) -> bool {
    const TOTALS: [&str; 4] = ["N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous"];
    id.starts_with("__")
        || id == "SD"
        || TOTALS.iter().any(|total| total.eq_ignore_ascii_case(id))
        || is_aggregate(id)
}

/// Returns whether `label` is a spreadsheet label for a sum or a mean.
fn is_aggregate(label: &str) -> bool {
    const LABELS: [&str; 25] = [
        "library size",
        "basemean",
        "rowmeans",
        "rowsums",
        "colmeans",
        "colsums",
        "total",
        "totals",
        "grand total",
        "total counts",
        "total reads",
        "sum",
        "mean",
        "average",
        "median",
        "stdev",
        "summe",
        "gesamt",
        "mittelwert",
        "somme",
        "moyenne",
        "totale",
        "合计",
        "总计",
        "合計",
    ];
    let label = label.trim_end_matches([':', ' ']);
    // pandas calls its margins `All`, while `ALL` is a leukaemia.
    label == "All"
        || LABELS.iter().any(|aggregate_label| aggregate_label.eq_ignore_ascii_case(label))
}
