//! File readers. The format is detected from the contents, and any file may be compressed.
//!
//! There are three entry points: [`read_expression`] for genes × samples, [`RawTable`] for any
//! other table, and [`RawTable::read_rows`] for lists. A path may end in `#PART` to name a sheet,
//! an object, a layer or a column of the file.

mod annotation_ids;
mod binary;
mod characteristics;
mod cls;
mod columns;
mod context;
mod date_ids;
mod decimals;
mod delimited;
mod directory;
mod format;
mod frame;
mod gct;
#[cfg(feature = "h5ad")]
mod h5ad;
pub(crate) mod id_columns;
mod layout;
mod line;
mod long;
mod matrix;
mod matrix_builder;
mod matrix_market;
mod orientation;
#[cfg(feature = "parquet")]
mod parquet;
mod parsed_expression;
mod probes;
mod raw_table;
mod rcc;
mod rdata;
pub mod record;
mod series;
mod soft;
mod source;
mod sparse;
mod subset;
mod text;
mod thousands;
mod units;
mod values;
#[cfg(feature = "excel")]
mod workbook;

pub use context::{InputSources, ReadContext};
pub use directory::combine_files;
pub use format::Format;
pub(crate) use long::is_long_format;
pub(crate) use matrix::has_matrix;
pub use matrix::{LabelledMatrix, MatrixMetadata, Unit, read_labelled_matrix};
pub use orientation::{Hints, SamplesIn};
pub use parsed_expression::{ParsedExpression, read_expression};
pub use probes::ProbeAnnotation;
pub(crate) use probes::sum_rows;
pub(crate) use raw_table::split_rows;
pub use raw_table::{RawTable, Row};
pub use source::{SourcePath, exists};
pub use subset::OmittedGenes;
pub use text::{Encoding, read_to_string};

pub use crate::cell::{Decimal, is_missing};
