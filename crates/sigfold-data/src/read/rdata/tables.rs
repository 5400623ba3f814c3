//! Converts R's matrices and data frames.

use sigfold_stats::Matrix;

use super::object::Object;
use crate::{
    Diagnostics, EntityKind, Error, Result, limits,
    read::{
        Hints, LabelledMatrix, SourcePath,
        frame::{Frame, note_duration},
        source::make_corruption_error,
        sparse,
        values::Values,
    },
};

pub fn is_frame(object: Object) -> bool {
    ["data.frame", "DFrame", "DataFrame"].iter().any(|class| object.has_class(class))
}

/// Returns the row count and the column count of a numeric matrix.
pub fn get_shape(object: Object) -> Result<Option<[usize; 2]>> {
    let shape = object.get("Dim").or(object.get("dim").filter(|_| object.count_numbers() > 0));
    Ok(match shape.map(Object::read_numbers).transpose()?.flatten().as_deref() {
        Some(&[row_count, column_count]) => Some([row_count as usize, column_count as usize]),
        _ => None,
    })
}

/// Reads the row names and the column names of a matrix.
pub fn read_dimnames(object: Object) -> Result<[Option<Vec<String>>; 2]> {
    let dimnames = object.get("dimnames").or(object.get("Dimnames")).map(Object::list_members);
    match dimnames.as_deref() {
        Some([(_, rows), (_, columns)]) => Ok([rows.read_texts()?, columns.read_texts()?]),
        _ => Ok([None, None]),
    }
}

/// Reads the row names of a data frame, unless they are automatic (stored as `NA` and a count).
pub fn read_row_names(object: Object) -> Result<Option<Values>> {
    let names = object.get("row.names").or(object.get("rownames"));
    Ok(names.map(Object::read_values).transpose()?.flatten().filter(|names| {
        !matches!(names, Values::Numbers(numbers) if numbers.first().is_none_or(|x| x.is_nan()))
    }))
}

pub fn read_frame(
    object: Object,
    source: &SourcePath,
    diagnostics: &mut Diagnostics,
) -> Result<Frame> {
    let mut frame = Frame::default();
    if let Some(names) = read_row_names(object)? {
        frame.push(String::new(), names)?;
    }
    for (name, column) in object.list_members() {
        // `scale` returns a matrix of one column.
        let is_vector = column.get("dim").is_none() || matches!(get_shape(column)?, Some([_, 1]));
        if column.get_units_per_day().is_some() {
            note_duration(source, &name, diagnostics);
        }
        match column.read_values()?.filter(|_| is_vector) {
            Some(values) => frame.push(name, values)?,
            None => diagnostics.record_dropped(EntityKind::Feature, &name, "not a plain column"),
        }
    }
    Ok(frame)
}

/// Fills `matrix`, which has its labels, with the values of a dense or sparse matrix.
pub fn read_matrix(
    object: Object,
    mut matrix: LabelledMatrix,
    hints: Hints,
) -> Result<LabelledMatrix> {
    let shape @ [row_count, column_count] = get_shape(object)?.unwrap_or_default();
    matrix.check_labels(shape)?;
    let read_slot = |name| {
        let numbers = object.get(name).map(Object::read_numbers).transpose()?.flatten();
        numbers.ok_or_else(|| make_corruption_error(format!("the matrix has no slot `{name}`")))
    };
    let class = object.get("Dim").and(object.get_strings("class").first()).map(String::as_str);
    let values = match class {
        None => object.read_numbers()?.unwrap_or_default(),
        Some("dgeMatrix") => read_slot("x")?,
        Some(class @ ("dgCMatrix" | "dgRMatrix")) => {
            let is_by_row = class == "dgRMatrix";
            let indices = read_slot(if is_by_row { "j" } else { "i" })?;
            let parts = [&*read_slot("p")?, &indices, &read_slot("x")?];
            return sparse::fill_compressed(matrix, parts, is_by_row, hints);
        }
        Some("dgTMatrix") => {
            let [rows, columns, values] = [read_slot("i")?, read_slot("j")?, read_slot("x")?];
            if rows.len() != values.len() || columns.len() != values.len() {
                return Err(sparse::make_inconsistency_error());
            }
            let entries = (0..values.len())
                .map(|index| Ok((rows[index] as usize, columns[index] as usize, values[index])));
            return sparse::fill_matrix(matrix, entries, hints);
        }
        Some(class) => {
            let problem = format!("a matrix of class {class} cannot be read");
            return Err(Error::new(problem, "Save as.matrix() of it."));
        }
    };
    if row_count.checked_mul(column_count) != Some(values.len()) {
        return Err(make_corruption_error("a matrix has not the size that it declares"));
    }
    limits::check_shape(row_count, column_count, limits::MAX_MATRIX_CELLS)?;
    limits::require_memory(2 * size_of_val(&*values))?;
    matrix.set_values(Matrix::new(column_count, row_count, values.into_owned()).transpose());
    Ok(matrix)
}
