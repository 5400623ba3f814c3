//! Parquet files, read column by column without Arrow.

mod column;
mod durations;

use column::Interpretation;
use parquet::file::reader::{FileReader, SerializedFileReader};
use serde_json::Value;

use super::{
    SourcePath,
    frame::{Frame, note_duration},
    id_columns::is_text_id_heading,
    source::make_corruption_error,
    values::Values,
};
use crate::{Diagnostics, EntityKind, Result, limits};

pub fn read_frame(
    bytes: Vec<u8>,
    source: &SourcePath,
    diagnostics: &mut Diagnostics,
) -> Result<Frame> {
    let file =
        SerializedFileReader::new(bytes::Bytes::from(bytes)).map_err(make_corruption_error)?;
    let metadata = file.metadata().file_metadata();
    let row_count = usize::try_from(metadata.num_rows()).map_err(make_corruption_error)?;
    let schema = metadata.schema_descr();
    limits::check_shape(row_count, schema.num_columns(), limits::MAX_MATRIX_CELLS)?;
    let get_metadata = |key: &str| {
        metadata.key_value_metadata()?.iter().find(|entry| entry.key == key)?.value.as_deref()
    };
    let durations =
        get_metadata("ARROW:schema").and_then(durations::find_durations).unwrap_or_default();
    let mut frame = Frame::default();
    for (index, descriptor) in schema.columns().iter().enumerate() {
        let name = descriptor.path().parts().join(".");
        let Some(interpretation) = Interpretation::new(descriptor, durations.get(&name).copied())
        else {
            diagnostics.record_dropped(
                EntityKind::Feature,
                &descriptor.path().parts()[0],
                "not a plain column",
            );
            continue;
        };
        if let Interpretation::Duration { .. } = interpretation {
            note_duration(source, &name, diagnostics);
        }
        let values = column::read_values(&file, index, row_count, interpretation)?;
        if values.len() != row_count {
            return Err(make_corruption_error("a column has fewer rows than declared"));
        }
        frame.push(name, values)?;
    }
    let pandas: Option<Value> = get_metadata("pandas").and_then(|json| json.parse().ok());
    if let Some(levels) = pandas.as_ref().and_then(|pandas| pandas["index_columns"].as_array()) {
        restore_index(&mut frame, levels, row_count)?;
    }
    Ok(frame)
}

/// Moves the levels of a pandas index to the front. pandas stores them last, and stores a range
/// index only as metadata.
fn restore_index(frame: &mut Frame, levels: &[Value], row_count: usize) -> Result<()> {
    for level in levels.iter().rev() {
        let column = match frame.columns.iter().position(|(name, _)| level == name) {
            Some(index) => Some(frame.columns.remove(index)),
            None => expand_range(level, frame, row_count)?,
        };
        if let Some((name, values)) = column {
            let name = if name.starts_with("__index_level") { String::new() } else { name };
            frame.columns.insert(0, (name, values));
            frame.index_level_count += 1;
        }
    }
    Ok(())
}

fn expand_range(
    level: &Value,
    frame: &Frame,
    row_count: usize,
) -> Result<Option<(String, Values)>> {
    let [Some(start), Some(stop), Some(step)] =
        ["start", "stop", "step"].map(|key| level[key].as_f64())
    else {
        return Ok(None);
    };
    let name = level["name"].as_str().unwrap_or_default();
    let has_ids = (frame.columns.first()).is_some_and(|(name, values)| {
        is_text_id_heading(name) || matches!(values, Values::Texts(_))
    });
    // A table that was filtered outside pandas keeps the range metadata of its original rows.
    let is_stale = ((stop - start) / step).ceil() != row_count as f64;
    if is_stale || (name.is_empty() && has_ids && (start, step) == (0.0, 1.0)) {
        return Ok(None);
    }
    let ids = limits::try_collect((0..row_count).map(|row| start + step * row as f64))?;
    Ok(Some((name.to_owned(), Values::Numbers(ids))))
}
