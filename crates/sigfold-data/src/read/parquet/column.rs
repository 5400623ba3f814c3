//! Reads one column of a Parquet file as its logical type defines it.

use parquet::{
    basic::{ConvertedType, LogicalType, TimeUnit, Type},
    column::reader::get_typed_column_reader,
    data_type::{
        AsBytes, BoolType, ByteArrayType, DataType, DoubleType, FixedLenByteArrayType, FloatType,
        Int32Type, Int64Type, Int96Type,
    },
    file::reader::FileReader,
    schema::types::ColumnDescriptor,
};

use crate::{
    Result, limits,
    read::{
        source::make_corruption_error,
        values::{SECONDS_PER_DAY, Values},
    },
};

/// The interpretation of the physical values of a column.
#[derive(Clone, Copy)]
pub enum Interpretation {
    Physical,
    Unsigned,
    Half,
    Decimal { divisor: f64 },
    Date,
    Timestamp { ticks_per_second: f64 },
    Duration { ticks_per_second: f64 },
}

impl Interpretation {
    /// Returns `None` for a list, or for bytes that are neither a number nor text.
    pub fn new(column: &ColumnDescriptor, duration_ticks: Option<f64>) -> Option<Self> {
        let get_tick_rate = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 1e3,
            TimeUnit::MICROS => 1e6,
            TimeUnit::NANOS => 1e9,
        };
        Some(match (column.logical_type_ref(), column.converted_type()) {
            _ if column.max_rep_level() > 0 => return None,
            _ if let Some(ticks_per_second) = duration_ticks => Self::Duration { ticks_per_second },
            (Some(LogicalType::Float16), _) => Self::Half,
            (Some(LogicalType::Timestamp(time)), _) => {
                Self::Timestamp { ticks_per_second: get_tick_rate(&time.unit) }
            }
            // fastparquet stores a duration as a time of day.
            (Some(LogicalType::Time(time)), _) => {
                Self::Duration { ticks_per_second: get_tick_rate(&time.unit) }
            }
            (_, ConvertedType::TIMESTAMP_MILLIS) => Self::Timestamp { ticks_per_second: 1e3 },
            (_, ConvertedType::TIMESTAMP_MICROS) => Self::Timestamp { ticks_per_second: 1e6 },
            (_, ConvertedType::TIME_MILLIS) => Self::Duration { ticks_per_second: 1e3 },
            (_, ConvertedType::TIME_MICROS) => Self::Duration { ticks_per_second: 1e6 },
            (_, ConvertedType::DATE) => Self::Date,
            (_, ConvertedType::UINT_32 | ConvertedType::UINT_64) => Self::Unsigned,
            (_, ConvertedType::DECIMAL) => {
                Self::Decimal { divisor: 10f64.powi(column.type_scale()) }
            }
            _ if column.physical_type() == Type::FIXED_LEN_BYTE_ARRAY => return None,
            _ => Self::Physical,
        })
    }

    fn convert_integers(self, integers: &[Option<i64>], bit_count: u32) -> Result<Values> {
        let numbers = integers.iter().map(|integer| integer.map_or(f64::NAN, |x| x as f64));
        let divide_numbers = |divisor: f64| numbers.clone().map(move |number| number / divisor);
        let mask = if let Self::Unsigned = self { (1 << bit_count) - 1 } else { -1 };
        match self {
            Self::Decimal { divisor } => {
                limits::try_collect(divide_numbers(divisor)).map(Values::Numbers)
            }
            Self::Date => Values::from_timestamps(numbers.map(|days| days * SECONDS_PER_DAY)),
            Self::Timestamp { ticks_per_second } => {
                Values::from_timestamps(integers.iter().map(|ticks| {
                    ticks.map_or(f64::NAN, |ticks| ticks.div_euclid(ticks_per_second as i64) as f64)
                }))
            }
            Self::Duration { ticks_per_second } => {
                limits::try_collect(divide_numbers(ticks_per_second * SECONDS_PER_DAY))
                    .map(Values::Numbers)
            }
            _ => Values::from_integers(integers.iter().map(|x| x.map(|x| i128::from(x) & mask))),
        }
    }

    fn convert_bytes(self, cells: &[Option<impl AsBytes>]) -> Result<Values> {
        let convert_cells = |convert: &dyn Fn(&[u8]) -> f64| {
            let convert_cell =
                |cell: &Option<_>| cell.as_ref().map(AsBytes::as_bytes).map_or(f64::NAN, convert);
            limits::try_collect(cells.iter().map(convert_cell)).map(Values::Numbers)
        };
        match self {
            Self::Half => convert_cells(&|bytes| {
                bytes.try_into().map_or(f64::NAN, |bytes| half::f16::from_le_bytes(bytes).to_f64())
            }),
            // Two's complement, with the most significant byte first.
            Self::Decimal { divisor } => convert_cells(&|bytes| {
                let sign = if bytes.first().is_some_and(|&byte| byte > 127) { -1 } else { 0 };
                bytes.iter().fold(sign, |sum: i128, &byte| sum << 8 | i128::from(byte)) as f64
                    / divisor
            }),
            _ => {
                let get_length =
                    |cell: &Option<_>| cell.as_ref().map_or(0, |x| AsBytes::as_bytes(x).len());
                limits::check_string_memory(cells.len(), cells.iter().map(get_length).sum())?;
                let decode_cell = |cell: &Option<_>| {
                    String::from_utf8_lossy(cell.as_ref().map_or(&[][..], AsBytes::as_bytes))
                        .into_owned()
                };
                Ok(Values::Texts(cells.iter().map(decode_cell).collect()))
            }
        }
    }
}

pub fn read_values(
    file: &dyn FileReader,
    index: usize,
    row_count: usize,
    interpretation: Interpretation,
) -> Result<Values> {
    let descriptor = file.metadata().file_metadata().schema_descr().column(index);
    let column = Column { file, index, row_count, present_level: descriptor.max_def_level() };
    match descriptor.physical_type() {
        Type::DOUBLE => column.read::<DoubleType, _>(f64::NAN, |x| x).map(Values::Numbers),
        Type::FLOAT => column.read::<FloatType, _>(f64::NAN, f64::from).map(Values::Numbers),
        Type::INT32 => interpretation
            .convert_integers(&column.read::<Int32Type, _>(None, |x| Some(x.into()))?, 32),
        Type::INT64 => {
            interpretation.convert_integers(&column.read::<Int64Type, _>(None, Some)?, 64)
        }
        Type::INT96 => {
            let seconds = column.read::<Int96Type, _>(f64::NAN, |time| time.to_seconds() as f64)?;
            Values::from_timestamps(seconds.into_iter())
        }
        Type::BOOLEAN => {
            let get_label = |flag| if flag { "TRUE" } else { "FALSE" };
            Values::from_texts(column.read::<BoolType, _>("", get_label)?.into_iter())
        }
        Type::BYTE_ARRAY => {
            interpretation.convert_bytes(&column.read::<ByteArrayType, _>(None, Some)?)
        }
        Type::FIXED_LEN_BYTE_ARRAY => {
            interpretation.convert_bytes(&column.read::<FixedLenByteArrayType, _>(None, Some)?)
        }
    }
}

struct Column<'a> {
    file: &'a dyn FileReader,
    index: usize,
    row_count: usize,
    /// The definition level of a value that is not missing.
    present_level: i16,
}

impl Column<'_> {
    fn read<T: DataType, V: Clone>(
        &self,
        missing: V,
        convert: impl Fn(T::T) -> V,
    ) -> Result<Vec<V>> {
        let mut cells = Vec::new();
        limits::reserve(&mut cells, self.row_count)?;
        for group_index in 0..self.file.num_row_groups() {
            let group = self.file.get_row_group(group_index).map_err(make_corruption_error)?;
            // The library allocates the pages and the values infallibly.
            let page_bytes =
                group.metadata().column(self.index).uncompressed_size().max(0) as usize;
            let remaining_count = self.row_count - cells.len();
            let value_bytes = remaining_count * (size_of::<T::T>() + size_of::<i16>());
            limits::require_memory(page_bytes.saturating_add(value_bytes).saturating_mul(2))?;
            let reader = group.get_column_reader(self.index).map_err(make_corruption_error)?;
            let (mut levels, mut values) = (Vec::new(), Vec::new());
            let (read_count, ..) = get_typed_column_reader::<T>(reader)
                .read_records(remaining_count, Some(&mut levels), None, &mut values)
                .map_err(make_corruption_error)?;
            levels.resize(read_count, self.present_level);
            let mut values = values.into_iter().map(&convert);
            cells.extend(levels.into_iter().map(|level| {
                let value = if level == self.present_level { values.next() } else { None };
                value.unwrap_or_else(|| missing.clone())
            }));
        }
        Ok(cells)
    }
}
