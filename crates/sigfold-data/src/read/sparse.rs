//! Converts the entries of a sparse matrix to a dense matrix.

use sigfold_stats::Matrix;

use super::{
    Hints, LabelledMatrix, SamplesIn,
    source::make_corruption_error,
    subset::{self, OmittedGenes},
};
use crate::{Error, Result, limits};

/// A row index, a column index and a value.
pub type Entry = (usize, usize, f64);

pub fn make_inconsistency_error() -> Error {
    make_corruption_error("the sparse matrix is not consistent")
}

/// Fills `matrix`, which has its labels. No memory is allocated for genes that `hints` omits.
pub fn fill_matrix(
    mut matrix: LabelledMatrix,
    entries: impl Iterator<Item = Result<Entry>>,
    hints: Hints,
) -> Result<LabelledMatrix> {
    let shape = [matrix.rows.len(), matrix.columns.len()];
    limits::check_shape(shape[0], shape[1], usize::MAX)?;
    let orientation = subset::find_orientation(&matrix, hints);
    let gene_axis = usize::from(matches!(orientation, Some((SamplesIn::Rows, _))));
    let retained_genes = match orientation {
        Some((sample_axis, _)) => subset::select_genes(&matrix, sample_axis, hints),
        None => (0..shape[gene_axis]).collect(),
    };
    let mut target_indices = vec![None; shape[gene_axis]];
    retained_genes
        .iter()
        .enumerate()
        .for_each(|(target, &gene)| target_indices[gene] = Some(target));
    let mut retained_shape = shape;
    retained_shape[gene_axis] = retained_genes.len();

    let mut values = limits::allocate_matrix(retained_shape[0], retained_shape[1])?;
    values.resize(retained_shape[0] * retained_shape[1], 0.0);
    let mut gene_sums = vec![0.0; shape[gene_axis]];
    let mut sample_sums = vec![0.0; shape[1 - gene_axis]];
    for entry in entries {
        let (row, column, value) = entry?;
        if row >= shape[0] || column >= shape[1] {
            return Err(make_inconsistency_error());
        }
        let mut index = [row, column];
        if let Some(target) = target_indices[index[gene_axis]] {
            index[gene_axis] = target;
            values[index[0] * retained_shape[1] + index[1]] += value;
        } else if subset::is_count(value) {
            gene_sums[index[gene_axis]] += value;
            sample_sums[index[1 - gene_axis]] += value;
        }
    }
    if let Some(orientation) = orientation {
        let mut omitted = OmittedGenes::new(orientation);
        omitted.remove_labels(&mut matrix, &retained_genes, &gene_sums, &sample_sums);
        matrix.metadata.omitted = Some(omitted);
    }
    matrix.set_values(Matrix::new(retained_shape[0], retained_shape[1], values));
    Ok(matrix)
}

/// Fills `matrix` from compressed rows or columns, of which number `k` has the entries
/// `starts[k]..starts[k + 1]`.
pub fn fill_compressed(
    matrix: LabelledMatrix,
    [starts, indices, values]: [&[f64]; 3],
    is_by_row: bool,
    hints: Hints,
) -> Result<LabelledMatrix> {
    let outer_count = if is_by_row { matrix.rows.len() } else { matrix.columns.len() };
    if starts.len() != outer_count + 1
        || indices.len() != values.len()
        || !starts.is_sorted()
        || starts[outer_count] > values.len() as f64
        || indices.iter().any(|&index| index < 0.0)
    {
        return Err(make_inconsistency_error());
    }
    let entries = starts.array_windows().enumerate().flat_map(|(outer_index, &[start, end])| {
        (start as usize..end as usize).map(move |entry| {
            let (index, value) = (indices[entry] as usize, values[entry]);
            Ok(if is_by_row { (outer_index, index, value) } else { (index, outer_index, value) })
        })
    });
    fill_matrix(matrix, entries, hints)
}
