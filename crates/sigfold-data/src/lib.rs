//! Expression matrices, sample tables, outcomes and gene ids, read from real-world file formats.
//!
//! Readers record whatever they drop, rename or assume in the [`Diagnostics`] of their [`ReadContext`].
//! [`Cohort::load`] is the main entry point: it reads and joins everything that an analysis needs.
//!
//! The Cargo features `excel`, `parquet` and `h5ad` enable the readers of those formats. Without
//! its feature, a file gives an error of the kind [`ErrorKind::Unsupported`].

pub mod audit;
mod barcode;
mod batches;
mod cell;
pub mod cohort;
mod covariates;
mod design;
mod diagnostics;
pub mod doses;
mod error;
mod expression;
mod factor;
mod features;
mod gene_ids;
pub mod genes;
mod labels;
pub mod limits;
mod mutations;
mod names;
mod normalise;
pub mod outcome;
mod raw_expression;
pub mod read;
mod scale;
pub mod table;

pub use batches::{Batch, BatchMethod, BatchRemoval};
pub use cohort::Cohort;
pub use covariates::{Covariate, Covariates, UnusableValue};
pub use diagnostics::{Diagnostic, Diagnostics, Dropped, EntityKind, Renamed, Severity};
pub use error::{Error, ErrorKind, Result, format_truncated_list, pluralise_count};
pub use expression::Expression;
pub use factor::{Factor, Groups};
pub use features::Features;
pub use mutations::flag_protein_altering_calls;
pub use normalise::{Normalise, Normaliser};
pub use outcome::Outcome;
pub use raw_expression::RawExpression;
pub use read::{InputSources, ReadContext};
pub use scale::{Conversion, Detection, Scale};
pub use table::Table;
