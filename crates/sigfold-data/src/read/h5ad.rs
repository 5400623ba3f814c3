//! AnnData files: a dense or sparse matrix of samples × genes, with a sample and a gene table.

use std::collections::HashSet;

use hdf5_pure::{DType, Dataset, File, Group};
use sigfold_stats::Matrix;

use super::{
    Hints, LabelledMatrix, SamplesIn, SourcePath, Unit,
    frame::Frame,
    id_columns::{is_explicit_id_heading, is_row_number_column},
    source::make_corruption_error,
    sparse,
    values::Values,
};
use crate::{Diagnostics, Error, Result, Scale, limits};

fn open_root(bytes: Vec<u8>) -> Result<Group> {
    let root = File::from_bytes(bytes).map_err(make_corruption_error)?.root();
    if root.group("obs").is_err() {
        let hint = "Save it with anndata 0.7 or later, or as TSV.";
        return Err(Error::new("this HDF5 file is not in the layout of AnnData", hint));
    }
    Ok(root)
}

/// Reads the layer or `raw` that the user named, or else `X`, or else the first layer.
pub fn read_matrix(
    bytes: Vec<u8>,
    source: &SourcePath,
    hints: Hints,
    diagnostics: &mut Diagnostics,
) -> Result<LabelledMatrix> {
    let root = open_root(bytes)?;
    let has_path = |path: &str| root.group(path).is_ok() || root.dataset(path).is_ok();
    let parts = [("X", "X"), ("raw", "raw/X")].into_iter().filter(|(_, path)| has_path(path));
    let mut names: Vec<String> = parts.map(|(name, _)| name.to_owned()).collect();
    if let Ok(layers) = root.group("layers") {
        names.extend(layers.datasets().into_iter().chain(layers.groups()).flatten());
    }
    if names.is_empty() {
        return Err(Error::new("there is neither X nor a layer", "Give the file as --samples."));
    }
    let selected_index = source.find_part(&names)?.unwrap_or(0);
    source.report_part(&names, selected_index, diagnostics);
    let (path, genes) = match names[selected_index].as_str() {
        "X" => ("X".to_owned(), "var"),
        "raw" => ("raw/X".to_owned(), "raw/var"),
        layer => (format!("layers/{layer}"), "var"),
    };
    let (samples, genes) = (read_observations(&root, false)?, read_frame(&root, genes, true)?);
    let [rows, columns] = [&samples, &genes].map(|frame| frame.columns[0].1.to_texts());
    let shape = [rows.len(), columns.len()];
    let mut matrix = LabelledMatrix { rows, columns, ..LabelledMatrix::default() };
    (matrix.metadata.samples_in, matrix.metadata.symbols) =
        (Some(SamplesIn::Rows), genes.extract_symbols());
    if !path.starts_with("layers/") {
        matrix.metadata.unit = read_log_scale(&root).map_or(Unit::Unknown, Unit::Logarithm);
    }
    if let Ok(group) = root.group(&path) {
        let max_count = limits::MAX_MATRIX_CELLS.min(shape[0] * shape[1] + 2);
        let read_part =
            |name| read_numbers(&group.dataset(name).map_err(make_corruption_error)?, max_count);
        let is_by_row = match read_attribute(&group, "encoding-type").first().map(String::as_str) {
            Some("csr_matrix") => true,
            Some("csc_matrix") => false,
            _ => return Err(make_corruption_error("the matrix has an unknown encoding")),
        };
        let parts = [&read_part("indptr")?[..], &read_part("indices")?, &read_part("data")?];
        return sparse::fill_compressed(matrix, parts, is_by_row, hints);
    }
    let dataset = root.dataset(&path).map_err(make_corruption_error)?;
    if dataset.shape().map_err(make_corruption_error)? != shape.map(|size| size as u64) {
        return Err(make_corruption_error("the matrix does not fit its ids"));
    }
    matrix.set_values(Matrix::new(
        shape[0],
        shape[1],
        read_numbers(&dataset, limits::MAX_MATRIX_CELLS)?,
    ));
    Ok(matrix)
}

/// Reads the scale that scanpy's `log1p` recorded. Without a base, the logarithm is natural.
fn read_log_scale(root: &Group) -> Option<Scale> {
    let base = root.group("uns/log1p").ok()?.dataset("base").ok();
    match base.and_then(|base| read_numbers(&base, 1).ok()).as_deref() {
        None | Some([]) => Some(Scale::Lnp1),
        Some([2.0]) => Some(Scale::Log2p1),
        Some(_) => None,
    }
}

/// Reads the sample table.
pub fn read_samples(bytes: Vec<u8>) -> Result<Frame> {
    read_observations(&open_root(bytes)?, true)
}

/// Reads `obs`. A column of distinct ids replaces an index of row numbers.
fn read_observations(root: &Group, with_all_columns: bool) -> Result<Frame> {
    let observations = read_frame(root, "obs", with_all_columns)?;
    if !is_row_number_column("", observations.columns[0].1.to_texts().iter().map(String::as_str)) {
        return Ok(observations);
    }
    let mut full_frame = read_frame(root, "obs", true)?;
    let has_ids = |(name, values): &&(String, Values)| {
        is_explicit_id_heading(name)
            && HashSet::<String>::from_iter(values.to_texts()).len() == values.len()
    };
    if let Some((_, ids)) = full_frame.columns[1..].iter().find(has_ids).cloned() {
        full_frame.columns[0].1 = ids;
    }
    Ok(full_frame)
}

fn read_attribute(group: &Group, name: &str) -> Vec<String> {
    let value = group.attrs().ok().and_then(|mut attributes| attributes.remove(name));
    let read_scalar =
        |value: &hdf5_pure::AttrValue| value.as_str().map(|text| vec![text.to_owned()]);
    value
        .and_then(|value| value.as_strings().map(<[_]>::to_vec).or_else(|| read_scalar(&value)))
        .unwrap_or_default()
}

/// Reads the index of a data frame and, if `with_all_columns` is true, the other columns.
fn read_frame(root: &Group, path: &str, with_all_columns: bool) -> Result<Frame> {
    let group = root.group(path).map_err(make_corruption_error)?;
    let index_name = read_attribute(&group, "_index").pop().unwrap_or("_index".to_owned());
    let mut frame = Frame::default();
    frame.push("id".to_owned(), read_column(&group, &index_name, 2)?)?;
    for name in read_attribute(&group, "column-order").into_iter().filter(|_| with_all_columns) {
        let values = read_column(&group, &name, 2)?;
        if values.len() != frame.columns[0].1.len() {
            return Err(make_corruption_error("the columns differ in length"));
        }
        frame.push(name, values)?;
    }
    Ok(frame)
}

fn read_column(group: &Group, name: &str, depth: usize) -> Result<Values> {
    if let Some(parts) = group.group(name).ok().filter(|_| depth > 0) {
        let read_array = |name| {
            read_numbers(&parts.dataset(name).map_err(make_corruption_error)?, limits::MAX_ROWS)
        };
        if parts.dataset("codes").is_ok() {
            let levels = read_column(&parts, "categories", depth - 1)?.to_texts();
            return Values::from_codes(&read_array("codes")?, 0.0, &levels);
        }
        let mut texts = read_column(&parts, "values", 0)?.to_texts();
        texts
            .iter_mut()
            .zip(read_array("mask")?)
            .filter(|entry| entry.1 != 0.0)
            .for_each(|entry| entry.0.clear());
        return Ok(Values::Texts(texts));
    }
    let dataset = group.dataset(name).map_err(make_corruption_error)?;
    // anndata 0.7 stores the levels of all columns in one group.
    let categories = group
        .group("__categories")
        .ok()
        .filter(|categories| depth > 0 && categories.dataset(name).is_ok());
    if let Some(categories) = categories {
        let levels = read_column(&categories, name, 0)?.to_texts();
        return Values::from_codes(&read_numbers(&dataset, limits::MAX_ROWS)?, 0.0, &levels);
    }
    match dataset.dtype().map_err(make_corruption_error)? {
        DType::I64 => {
            check_size(&dataset, limits::MAX_ROWS)?;
            let integers = dataset.read_i64().map_err(make_corruption_error)?;
            Values::from_integers(integers.iter().map(|&integer| Some(integer.into())))
        }
        DType::String | DType::VariableLengthString => {
            check_size(&dataset, limits::MAX_ROWS)?;
            Ok(Values::Texts(dataset.read_string().map_err(make_corruption_error)?))
        }
        DType::Enum(levels) => {
            Values::from_codes(&read_numbers(&dataset, limits::MAX_ROWS)?, 0.0, &levels)
        }
        _ => read_numbers(&dataset, limits::MAX_ROWS).map(Values::Numbers),
    }
}

/// Checks the size that `dataset` and its chunks declare, which the library allocates unchecked.
fn check_size(dataset: &Dataset, max_count: usize) -> Result<()> {
    let count_elements = |shape: Vec<u64>| {
        shape.iter().fold(1, |size: usize, &dimension| size.saturating_mul(dimension as usize))
    };
    let (value_count, element_size) = (
        count_elements(dataset.shape().map_err(make_corruption_error)?),
        dataset.element_size().map_err(make_corruption_error)? as usize,
    );
    limits::check_count(value_count, max_count, "values in this part")?;
    let allocated_count = value_count
        .max(dataset.chunk_shape().map_err(make_corruption_error)?.map_or(0, count_elements));
    let byte_count = allocated_count.saturating_mul(element_size.saturating_add(8));
    limits::check_count(byte_count, limits::MAX_FILE_BYTES as usize, "bytes")?;
    limits::require_memory(byte_count)
}

fn read_numbers(dataset: &Dataset, max_count: usize) -> Result<Vec<f64>> {
    check_size(dataset, max_count)?;
    match dataset.dtype().map_err(make_corruption_error)? {
        DType::Enum(_) => Ok(dataset
            .read_raw()
            .map_err(make_corruption_error)?
            .into_iter()
            .map(f64::from)
            .collect()),
        _ => dataset.read_f64().map_err(make_corruption_error),
    }
}
