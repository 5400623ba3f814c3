//! Expression converted for analysis.

mod probes;

use std::collections::BTreeMap;

pub(crate) use probes::ProbeAlternatives;
use rayon::prelude::*;
use sigfold_stats::Matrix;

use crate::{
    Conversion, Detection, Diagnostics, EntityKind, Error, RawExpression, Result, Scale,
    cell::is_missing, genes, raw_expression::sum_columns, read::ParsedExpression,
};

/// Genes × samples on a logarithmic scale. Ids are unique and sorted; NaN is a missing value.
#[derive(Clone, Debug)]
pub struct Expression {
    genes: Vec<String>,
    samples: Vec<String>,
    values: Matrix,
    scale: Scale,
    library_fractions: Vec<(String, f64)>,
    lengths: BTreeMap<String, f64>,
    /// The total by which each sample of counts was divided.
    library_sizes: BTreeMap<String, f64>,
    /// For each file, the probes among which each fold selects again.
    probe_alternatives: Vec<ProbeAlternatives>,
}

impl Expression {
    /// Sorts, merges duplicate genes and takes logarithms, in place. If `scale` is `None`, it is
    /// detected. Each sample is converted independently.
    pub fn new(
        file: RawExpression,
        scale: Option<Scale>,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self> {
        let scale = match scale {
            Some(scale) => (scale, "set by --scale"),
            None => Detection::new(&file.values).require_determined(&file.name)?,
        };
        Self::from_raw_with_scale(file, scale, None, diagnostics)
    }

    /// Like [`new`](Self::new), but uses the unit and gene lengths that the file may state.
    pub fn from_parsed(
        parsed: ParsedExpression,
        scale: Option<Scale>,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self> {
        let scale = parsed.resolve_scale(scale)?;
        Self::from_parsed_with_scale(parsed, scale, diagnostics)
    }

    /// Like [`from_parsed`](Self::from_parsed), for an already determined scale and its reason.
    pub(crate) fn from_parsed_with_scale(
        parsed: ParsedExpression,
        scale: (Scale, &str),
        diagnostics: &mut Diagnostics,
    ) -> Result<Self> {
        let mut lengths = BTreeMap::new();
        for (gene, &length) in parsed.raw.genes.iter().zip(&parsed.metadata.lengths) {
            let max_length = lengths.entry(gene.clone()).or_insert(length);
            *max_length = length.max(*max_length);
        }
        Ok(Self {
            lengths,
            ..Self::from_raw_with_scale(parsed.raw, scale, parsed.metadata.omitted, diagnostics)?
        })
    }

    fn from_raw_with_scale(
        file: RawExpression,
        (scale, reason): (Scale, &str),
        omitted: Option<crate::read::OmittedGenes>,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self> {
        file.check_shape()?;
        scale.check_values(&file)?;
        let RawExpression { name, genes, samples, mut values } = file;
        diagnostics.add_note(format!("{name}: {} ({reason}).", scale.describe()));

        if let Some(omitted) = &omitted {
            let omitted_count = omitted.gene_sums.len();
            diagnostics.add_note(format!(
                "{name}: {omitted_count} genes that are not in --genes were not read."
            ));
            omitted.gene_sums.keys().for_each(|gene| {
                diagnostics.record_dropped(EntityKind::Gene, gene, "not in --genes")
            });
        }
        let mut groups = genes::group_rows_by_id(&genes);
        groups.retain(|rows| {
            let reason = is_missing(&genes[rows[0]]).then_some("the row has no id");
            for (&row, reason) in rows.iter().zip(reason.iter().cycle()) {
                diagnostics.record_dropped(
                    EntityKind::Gene,
                    &format!("{} (row {})", genes[row], row + 1),
                    *reason,
                );
            }
            reason.is_none()
        });

        if groups.is_empty() {
            let hint = "Put gene ids in the first column.";
            return Err(Error::new("no row has a gene id", hint).with_location(name));
        }
        let mut conversions = vec![Conversion::new(scale, scale); samples.len()];
        let mut library_fractions = Vec::new();
        if scale == Scale::Counts {
            // In the order of the sorted genes, so that the sums are the same for any file order.
            let mut totals = sum_columns(&values, groups.iter().flatten().copied());
            if let Some(omitted) = &omitted {
                totals
                    .iter_mut()
                    .zip(&samples)
                    .for_each(|(total, id)| *total += omitted.sample_sums[id]);
            }
            for (conversion, &total) in conversions.iter_mut().zip(&totals) {
                *conversion = conversion.with_total(total);
            }
            let grand_total: f64 = totals.iter().sum();
            let sum_row =
                |&row: &usize| values.row(row).iter().filter(|count| **count > 0.0).sum::<f64>();
            let compute_fraction =
                |rows: &Vec<usize>| rows.iter().map(sum_row).sum::<f64>() / grand_total;
            library_fractions
                .extend(groups.iter().map(|rows| (genes[rows[0]].clone(), compute_fraction(rows))));
            if let Some(omitted) = &omitted {
                library_fractions.extend(
                    omitted
                        .estimate_gene_sums(&samples)
                        .map(|(gene, sum)| (gene, sum / grand_total)),
                );
                library_fractions.sort_by_cached_key(|(gene, _)| gene.to_uppercase());
            }
            library_fractions.retain(|&(_, fraction)| fraction > 0.0);
        }
        report_missing_and_negative(&name, &values, scale, diagnostics);

        let mut merged = Vec::new();
        for rows in groups.iter().filter(|rows| rows.len() > 1) {
            let merge_sample = |(sample, conversion): (usize, &Conversion)| {
                conversion.merge(rows.iter().map(|&row| values[(row, sample)]))
            };
            merged.push((
                rows[0],
                conversions.iter().enumerate().map(merge_sample).collect::<Vec<_>>(),
            ));
            let rule = if scale == Scale::Counts { "summed" } else { "averaged" };
            let reason = format!("{} rows with this id were {rule} into one", rows.len());
            diagnostics.record_dropped(EntityKind::Gene, &genes[rows[0]], reason);
        }
        if scale != scale.to_working_scale() {
            values.values_mut().par_chunks_mut(samples.len()).for_each(|row| {
                row.iter_mut()
                    .zip(&conversions)
                    .for_each(|(value, conversion)| *value = conversion.apply(*value));
            });
        }
        for (row, merged) in merged {
            values.row_mut(row).copy_from_slice(&merged);
        }

        let alternatives =
            probes::keep_best_probes(&mut groups, &genes, &samples, &values, diagnostics);
        let (lengths, probe_alternatives) = (BTreeMap::new(), Vec::from_iter(alternatives));
        let sizes = conversions.iter().filter_map(Conversion::total);
        let library_sizes = samples.iter().cloned().zip(sizes).collect();
        let mut expression = Self {
            genes,
            samples,
            values,
            scale,
            library_fractions,
            lengths,
            library_sizes,
            probe_alternatives,
        };
        expression.keep_genes(&groups.iter().map(|rows| rows[0]).collect::<Vec<_>>());
        expression.sort_samples();
        Ok(expression)
    }

    /// The gene ids.
    pub fn genes(&self) -> &[String] {
        &self.genes
    }

    /// The sample ids.
    pub fn samples(&self) -> &[String] {
        &self.samples
    }

    /// The values, on the working scale of [`scale`](Self::scale).
    pub fn values(&self) -> &Matrix {
        &self.values
    }

    pub(crate) fn values_mut(&mut self) -> &mut Matrix {
        &mut self.values
    }

    /// The scale of the file that the values came from.
    pub fn scale(&self) -> Scale {
        self.scale
    }

    /// For counts, the genes included in each sample's total, with their fraction of all reads.
    pub fn library_fractions(&self) -> &[(String, f64)] {
        &self.library_fractions
    }

    /// The total by which a sample's counts were divided; `None` if it was not read as counts.
    pub fn get_library_size(&self, sample_id: &str) -> Option<f64> {
        self.library_sizes.get(sample_id).copied()
    }

    pub(crate) fn probe_alternatives(&self) -> &[ProbeAlternatives] {
        &self.probe_alternatives
    }

    /// Lists each gene's length as stated in the file; NaN if none is stated.
    pub(crate) fn list_gene_lengths(&self) -> Vec<f64> {
        self.genes.iter().map(|gene| self.lengths.get(gene).copied().unwrap_or(f64::NAN)).collect()
    }

    /// Keeps only `genes`, which must be distinct, in place.
    pub fn keep_genes(&mut self, genes: &[usize]) {
        self.values.keep_rows(genes);
        self.genes = genes.iter().map(|&gene| std::mem::take(&mut self.genes[gene])).collect();
    }

    /// Keeps only `samples`, which must be distinct, in place.
    pub fn keep_samples(&mut self, samples: &[usize]) {
        self.values.keep_columns(samples);
        self.samples =
            samples.iter().map(|&sample| std::mem::take(&mut self.samples[sample])).collect();
    }

    /// Appends the samples of `other`, which has the same genes, on the working scale of `self`.
    /// If that cannot represent their zeros, they keep their scale: the two differ only near zero.
    /// The scale of `self` must not change, since a model expects it of new samples.
    pub(crate) fn append(&mut self, mut other: Self, name: &str, diagnostics: &mut Diagnostics) {
        let (from, mut to) = (other.scale.to_working_scale(), self.scale.to_working_scale());
        if (from, to) == (Scale::Log2p1, Scale::Log2)
            && other.values.values().iter().any(|&value| value <= 0.0)
        {
            diagnostics.add_note(format!("{name}: zeros have no logarithm, so it stays on log2(x + 1) beside the log2 values of the first file."));
            to = from;
        }
        let conversion = Conversion::new(from, to);
        let rows = self.values.rows().zip(other.values.rows()).map(|(row, added_row)| {
            row.iter()
                .copied()
                .chain(added_row.iter().map(|&value| conversion.apply(value)))
                .collect::<Vec<_>>()
        });
        self.values = Matrix::from_rows(self.samples.len() + other.samples.len(), rows);
        for alternatives in &mut other.probe_alternatives {
            alternatives.convert(&other.genes, &self.genes, conversion);
        }
        self.probe_alternatives.append(&mut other.probe_alternatives);
        self.library_sizes.append(&mut other.library_sizes);
        self.samples.extend(other.samples);
        self.sort_samples();
    }

    fn sort_samples(&mut self) {
        let mut order: Vec<usize> = (0..self.samples.len()).collect();
        order.sort_by_cached_key(|&index| get_sort_key(&self.samples[index]));
        self.keep_samples(&order);
    }
}

/// Returns the key by which samples are sorted.
pub(crate) fn get_sort_key(sample_id: &str) -> (String, String) {
    (crate::names::normalise_key(sample_id), sample_id.to_owned())
}

fn report_missing_and_negative(
    name: &str,
    values: &Matrix,
    scale: Scale,
    diagnostics: &mut Diagnostics,
) {
    let count_values = |predicate: fn(&f64) -> bool| {
        values.values().iter().filter(|value| predicate(value)).count()
    };
    let missing_count = count_values(|value| value.is_nan());
    if missing_count > 0 {
        diagnostics.add_note(format!(
            "{name}: {missing_count} values are missing; none is taken as zero."
        ));
    }
    let negative_count = if scale.is_logged() { 0 } else { count_values(|&value| value < 0.0) };
    if negative_count > 0 {
        diagnostics.add_warning(format!(
            "{name}: {negative_count} values are negative and count as zero."
        ));
    }
}
