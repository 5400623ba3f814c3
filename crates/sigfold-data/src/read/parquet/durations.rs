//! Finds the duration columns. Parquet stores durations as unannotated integers, and only the Arrow
//! schema in its metadata, a FlatBuffers message, has their unit.

use std::collections::HashMap;

use base64::{Engine, prelude::BASE64_STANDARD};

/// The tag of `Duration` in Arrow's union of types.
const DURATION_TYPE: u8 = 18;

/// Returns the ticks per second of each duration column.
pub fn find_durations(encoded_schema: &str) -> Option<HashMap<String, f64>> {
    let bytes = BASE64_STANDARD.decode(encoded_schema).ok()?;
    // The message follows a marker and its length.
    let buffer = Buffer(bytes.get(8..)?);
    let schema = buffer.resolve_field(buffer.resolve_offset(0)?, 2)?;
    let fields = buffer.resolve_field(schema, 1)?;
    let mut durations = HashMap::new();
    for index in 0..buffer.read_length(fields)? {
        let field = buffer.resolve_offset(fields + 4 + 4 * index)?;
        if buffer.find_field(field, 2).and_then(|offset| buffer.read(offset))
            != Some([DURATION_TYPE])
        {
            continue;
        }
        let name = buffer.resolve_field(field, 0)?;
        let name = buffer.0.get(name + 4..)?.get(..buffer.read_length(name)?)?;
        // Seconds, milliseconds (the default), microseconds or nanoseconds.
        let unit = buffer.find_field(buffer.resolve_field(field, 3)?, 0);
        let [unit] = unit.map_or(Some([1]), |offset| buffer.read(offset))?;
        durations.insert(String::from_utf8_lossy(name).into_owned(), 1000f64.powi(unit.into()));
    }
    Some(durations)
}

struct Buffer<'a>(&'a [u8]);

impl Buffer<'_> {
    fn read<const N: usize>(&self, offset: usize) -> Option<[u8; N]> {
        self.0.get(offset..)?.first_chunk().copied()
    }

    fn read_length(&self, offset: usize) -> Option<usize> {
        Some(u32::from_le_bytes(self.read(offset)?) as usize)
    }

    /// Returns the absolute offset to which the relative offset stored at `offset` points.
    fn resolve_offset(&self, offset: usize) -> Option<usize> {
        offset.checked_add(self.read_length(offset)?)
    }

    /// Finds the offset of a table's field; `None` if the field has its default value.
    fn find_field(&self, table: usize, field_index: usize) -> Option<usize> {
        let vtable = table.checked_sub_signed(i32::from_le_bytes(self.read(table)?) as isize)?;
        let read_entry = |index: usize| self.read(vtable + 2 * index).map(u16::from_le_bytes);
        let is_listed = 2 * (field_index + 2) < usize::from(read_entry(0)?);
        let offset = read_entry(field_index + 2).filter(|&offset| is_listed && offset > 0)?;
        Some(table + usize::from(offset))
    }

    fn resolve_field(&self, table: usize, field_index: usize) -> Option<usize> {
        self.resolve_offset(self.find_field(table, field_index)?)
    }
}
