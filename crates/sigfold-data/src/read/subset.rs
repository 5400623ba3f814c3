//! Retains only the genes of `--genes` while a large matrix is read.
//!
//! A few hundred background genes are retained too: the scale, the audit and a model's reference
//! genes are derived from them. For the rest only the sums are stored, which give exact library
//! sizes.

use std::{
    collections::{BTreeMap, HashMap},
    hash::Hasher,
};

use sigfold_stats::Matrix;

use super::{
    Hints, LabelledMatrix, SamplesIn, orientation::detect_orientation,
    parsed_expression::is_summary_row,
};
use crate::{
    Result,
    gene_ids::{GeneIndex, clinical::find_clinical_features, find_approved_symbol, is_transcript},
    limits,
};

/// A matrix with fewer cells is read in full.
pub const MIN_CELL_COUNT: usize = 1 << 24;
const BACKGROUND_GENE_COUNT: usize = 300;

/// The sums of the genes that were not read.
#[derive(Clone, Debug)]
pub struct OmittedGenes {
    /// The sample axis, and the reason for choosing it.
    pub orientation: (SamplesIn, &'static str),
    /// The number of rows of the file that were omitted.
    pub(super) row_count: usize,
    /// The sum of each omitted gene.
    pub gene_sums: BTreeMap<String, f64>,
    /// Each sample's sum over the omitted genes.
    pub sample_sums: HashMap<String, f64>,
}

/// Returns whether `value` contributes to a library size.
pub fn is_count(value: f64) -> bool {
    value > 0.0 && value.is_finite()
}

/// Finds the orientation of a matrix large enough to be reduced, if its labels determine it.
pub fn find_orientation(
    matrix: &LabelledMatrix,
    hints: Hints,
) -> Option<(SamplesIn, &'static str)> {
    let is_large = matrix.rows.len().saturating_mul(matrix.columns.len()) >= MIN_CELL_COUNT;
    if hints.selected_genes.is_empty() || !is_large {
        return None;
    }
    detect_orientation(matrix, hints)
        .or_else(|| detect_orientation(matrix, Hints { genes: hints.selected_genes, ..hints }))
}

/// Returns the resolved name of the gene at `index`: its id or, for a probe, its symbol.
fn get_gene_name(matrix: &LabelledMatrix, sample_axis: SamplesIn, index: usize) -> &str {
    let id = &matrix.get_genes(sample_axis)[index];
    let has_symbols = sample_axis == matrix.metadata.samples_in.unwrap_or(SamplesIn::Columns);
    let is_gene = || id.parse::<u64>().is_err() && find_approved_symbol(id).is_some();
    let is_preferred =
        |symbol: &&String| has_symbols && !is_gene() && find_approved_symbol(symbol).is_some();
    matrix.metadata.symbols.get(index).filter(is_preferred).unwrap_or(id)
}

/// Returns the ascending indices of the genes to retain.
pub fn select_genes(matrix: &LabelledMatrix, sample_axis: SamplesIn, hints: Hints) -> Vec<usize> {
    let (ids, selected) = (matrix.get_genes(sample_axis), GeneIndex::new(hints.selected_genes));
    // Later steps rename or drop these rows, which therefore must not be summed here.
    let is_resolved_later = |id: &str| id.is_empty() || is_summary_row(id) || is_transcript(id);
    let is_selected = |&index: &usize| {
        let symbol = matrix.metadata.symbols.get(index);
        is_resolved_later(&ids[index])
            || [&ids[index]].into_iter().chain(symbol).any(|name| selected.find(name).is_some())
    };
    let (mut retained_genes, other_genes): (Vec<usize>, Vec<usize>) =
        (0..ids.len()).partition(is_selected);
    // The smallest hashes select the same genes in any file, regardless of its row order.
    let hash_name = |&index: &usize| {
        let name = get_gene_name(matrix, sample_axis, index);
        let mut hasher = fnv::FnvHasher::default();
        hasher.write(find_approved_symbol(name).unwrap_or(name).as_bytes());
        // The high bits of FNV hardly depend on the last byte.
        (hasher.finish().reverse_bits(), index)
    };
    let mut hashes: Vec<(u64, usize)> = other_genes.iter().map(hash_name).collect();
    hashes.sort_unstable();
    if let Some(&(max_hash, _)) = hashes[..hashes.len().min(BACKGROUND_GENE_COUNT)].last() {
        retained_genes.extend(
            hashes.iter().take_while(|(hash, _)| *hash <= max_hash).map(|(_, index)| index),
        );
    }
    retained_genes.extend(find_clinical_features(ids, hints.selected_genes));
    retained_genes.sort_unstable();
    retained_genes.dedup();
    retained_genes
}

impl OmittedGenes {
    pub(super) fn new(orientation: (SamplesIn, &'static str)) -> Self {
        Self { orientation, row_count: 0, gene_sums: BTreeMap::new(), sample_sums: HashMap::new() }
    }

    /// Estimates the sum of each omitted gene over `samples`. The sum is exact for all samples of
    /// the file, and otherwise scaled by their proportion of the total.
    pub(crate) fn estimate_gene_sums(
        &self,
        samples: &[String],
    ) -> impl Iterator<Item = (String, f64)> {
        let selected_sum: f64 = samples.iter().map(|id| self.sample_sums[id]).sum();
        let proportion = selected_sum / self.gene_sums.values().sum::<f64>();
        self.gene_sums.iter().map(move |(gene, sum)| (gene.clone(), sum * proportion))
    }

    /// Records the sums of the genes outside `retained_genes`, and removes their labels from
    /// `matrix`.
    pub(super) fn remove_labels(
        &mut self,
        matrix: &mut LabelledMatrix,
        retained_genes: &[usize],
        gene_sums: &[f64],
        sample_sums: &[f64],
    ) {
        let sample_axis = self.orientation.0;
        for index in
            (0..gene_sums.len()).filter(|index| retained_genes.binary_search(index).is_err())
        {
            *self
                .gene_sums
                .entry(get_gene_name(matrix, sample_axis, index).to_owned())
                .or_default() += gene_sums[index];
        }
        if sample_axis == SamplesIn::Columns {
            self.row_count += gene_sums.len() - retained_genes.len();
        }
        let (genes, samples) = match sample_axis {
            SamplesIn::Columns => (&mut matrix.rows, &matrix.columns),
            SamplesIn::Rows => (&mut matrix.columns, &matrix.rows),
        };
        for (sample, sum) in samples.iter().zip(sample_sums) {
            *self.sample_sums.entry(sample.clone()).or_default() += sum;
        }
        super::parsed_expression::keep_items(genes, retained_genes);
        if sample_axis == matrix.metadata.samples_in.unwrap_or(SamplesIn::Columns) {
            super::parsed_expression::keep_items(&mut matrix.metadata.symbols, retained_genes);
            super::parsed_expression::keep_items(&mut matrix.metadata.lengths, retained_genes);
        }
    }

    fn remove_genes(&mut self, matrix: &mut LabelledMatrix, hints: Hints) {
        let sample_axis = self.orientation.0;
        let retained_genes = select_genes(matrix, sample_axis, hints);
        let mut is_omitted = vec![true; matrix.get_genes(sample_axis).len()];
        retained_genes.iter().for_each(|&index| is_omitted[index] = false);
        let mut row_sums = vec![0.0; matrix.rows.len()];
        let mut column_sums = vec![0.0; matrix.columns.len()];
        for (row, values) in matrix.values.rows().enumerate() {
            for (column, &value) in values.iter().enumerate() {
                let gene = if sample_axis == SamplesIn::Columns { row } else { column };
                let count = if is_omitted[gene] && is_count(value) { value } else { 0.0 };
                row_sums[row] += count;
                column_sums[column] += count;
            }
        }
        if sample_axis == SamplesIn::Columns {
            matrix.values = matrix.values.select_rows(&retained_genes);
            self.remove_labels(matrix, &retained_genes, &row_sums, &column_sums);
        } else {
            matrix.values = matrix.values.select_columns(&retained_genes);
            self.remove_labels(matrix, &retained_genes, &column_sums, &row_sums);
        }
    }
}

/// Removes the unselected genes from a large `matrix` that was read in full.
pub fn reduce_matrix(matrix: &mut LabelledMatrix, hints: Hints) {
    if let Some(orientation) =
        find_orientation(matrix, hints).filter(|_| matrix.metadata.omitted.is_none())
    {
        let mut omitted = OmittedGenes::new(orientation);
        omitted.remove_genes(matrix, hints);
        matrix.metadata.omitted = Some(omitted);
    }
}

/// Appends the rows of `chunk` to those of `matrix`, and reduces both.
pub fn append_chunk(
    matrix: &mut LabelledMatrix,
    mut chunk: LabelledMatrix,
    hints: Hints,
) -> Result<()> {
    let mut omitted = matrix.metadata.omitted.take();
    if let Some(omitted) = &mut omitted {
        omitted.remove_genes(&mut chunk, hints);
    }
    let mut values = std::mem::take(&mut matrix.values).into_values();
    if values.is_empty() {
        values = chunk.values.into_values();
    } else {
        limits::reserve(&mut values, chunk.values.values().len())?;
        values.extend(chunk.values.values());
    }
    matrix.rows.append(&mut chunk.rows);
    matrix.metadata.symbols.append(&mut chunk.metadata.symbols);
    matrix.metadata.lengths.append(&mut chunk.metadata.lengths);
    matrix.values = Matrix::new(matrix.rows.len(), matrix.columns.len(), values);
    match &mut omitted {
        Some(omitted) if omitted.orientation.0 == SamplesIn::Columns => {
            omitted.remove_genes(matrix, hints);
        }
        _ => {}
    }
    matrix.metadata.omitted = omitted;
    reduce_matrix(matrix, hints);
    Ok(())
}
