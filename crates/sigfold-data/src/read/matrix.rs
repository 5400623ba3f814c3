//! A table of numbers with labelled rows and columns, from a file of any format.

use std::path::Path;

use sigfold_stats::Matrix;

use super::{
    Format, Hints, OmittedGenes, SamplesIn, SourcePath, binary, delimited, directory, gct,
    matrix_market, rcc, rdata, series,
    soft::Soft,
    source::{self, Contents},
    subset,
};
use crate::{Error, ReadContext, Result, Scale, limits};

/// The unit that a file states for its values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Unit {
    /// The file states no unit.
    #[default]
    Unknown,
    /// Reads or molecules.
    Counts,
    /// TPM or a similar abundance, which is additive over transcripts.
    Abundance,
    /// Cycles of qPCR.
    Ct,
    /// Logarithms on this scale.
    Logarithm(Scale),
}

/// The information in a file other than its labels and values.
#[derive(Clone, Debug, Default)]
pub struct MatrixMetadata {
    /// The file format.
    pub format: Format,
    /// The program or convention that the columns indicate, such as `salmon`.
    pub layout: Option<&'static str>,
    /// The sample axis, if the format determines it.
    pub samples_in: Option<SamplesIn>,
    /// The unit of the values.
    pub unit: Unit,
    /// The symbol of each gene or probe, if the file gives it in addition to the id.
    pub symbols: Vec<String>,
    /// The length of each row's gene, if a column gives it.
    pub lengths: Vec<f64>,
    /// The rows that the file marks as housekeeping genes.
    pub housekeeping: Vec<String>,
    /// Whether there are text columns among or after the numeric ones, as in a sample table.
    pub has_interleaved_text: bool,
    /// The genes that were not read, if the matrix is large and [`Hints`] select genes.
    pub omitted: Option<OmittedGenes>,
}

/// A numeric matrix with the labels and orientation of its file.
#[derive(Clone, Debug, Default)]
pub struct LabelledMatrix {
    /// The header cell above the row labels.
    pub row_label_header: String,
    /// The label of each row; it may be empty or repeated.
    pub rows: Vec<String>,
    /// The label of each column.
    pub columns: Vec<String>,
    /// The values; NaN where missing.
    pub values: Matrix,
    /// The other information in the file.
    pub metadata: MatrixMetadata,
}

impl MatrixMetadata {
    /// The layout of an R list that has a data frame of genes in addition to the matrix.
    pub(crate) const DGE_LIST: &str = "DGEList";
}

impl LabelledMatrix {
    /// Checks that the labels match the shape of `values`, which come from a binary file. Infinite
    /// values become missing.
    pub(super) fn new(rows: Vec<String>, columns: Vec<String>, values: Matrix) -> Result<Self> {
        let mut matrix = Self { rows, columns, ..Self::default() };
        matrix.check_labels([values.row_count(), values.column_count()])?;
        matrix.set_values(values);
        Ok(matrix)
    }

    pub(super) fn check_labels(&self, shape: [usize; 2]) -> Result<()> {
        if [self.rows.len(), self.columns.len()] != shape {
            let hint = "Give the matrix a name for each row and each column.";
            return Err(Error::new("the ids of the rows or columns are missing", hint));
        }
        Ok(())
    }

    /// Sets the values. Infinite values become missing.
    pub(super) fn set_values(&mut self, mut values: Matrix) {
        values.values_mut().iter_mut().filter(|x| x.is_infinite()).for_each(|x| *x = f64::NAN);
        self.values = values;
    }

    /// Returns the labels of the axis that does not hold the samples.
    pub(super) fn get_genes(&self, samples_in: SamplesIn) -> &[String] {
        if samples_in == SamplesIn::Columns { &self.rows } else { &self.columns }
    }
}

/// Reads a matrix, skipping the annotation around the values.
pub fn read_labelled_matrix(path: &Path, context: &mut ReadContext) -> Result<LabelledMatrix> {
    let matrix = read_matrix(SourcePath::new(path), Hints::default(), context)?;
    let LabelledMatrix { row_label_header, metadata, rows, columns, values } = matrix;
    Ok(LabelledMatrix { row_label_header, metadata, ..LabelledMatrix::new(rows, columns, values)? })
}

/// Returns whether `path` is a directory, or a file in a format that stores a matrix separately
/// from any sample table.
pub(crate) fn has_matrix(path: &Path, context: &mut ReadContext) -> bool {
    let mut source = SourcePath::new(path);
    source.path.is_dir()
        || match source::open(&mut source, context) {
            Ok((Format::Rdata, Contents::Binary(bytes))) => rdata::has_matrix(&bytes, &source),
            Ok((format, _)) => {
                matches!(
                    format,
                    Format::Gct
                        | Format::H5ad
                        | Format::SeriesMatrix
                        | Format::Soft
                        | Format::Rcc
                        | Format::MatrixMarket
                ) && source.part.as_deref() != Some(SAMPLES_PART)
            }
            Err(_) => false,
        }
}

/// The `#PART` that selects the sample table of such a file.
const SAMPLES_PART: &str = "samples";

/// Reads a matrix, with infinity for a Ct that is `Undetermined`.
pub(super) fn read_matrix(
    mut source: SourcePath,
    hints: Hints,
    context: &mut ReadContext,
) -> Result<LabelledMatrix> {
    let mut read_source = |source: &mut SourcePath| {
        if source.path.is_dir() {
            return directory::read_matrix(source, hints, context);
        }
        let (format, contents) = source::open(source, context)?;
        let mut matrix = match (format, contents) {
            (Format::Gct, Contents::Text(text)) => {
                gct::read_matrix(text, source, hints, &mut context.diagnostics)
            }
            (Format::SeriesMatrix, Contents::Text(text)) => {
                series::read_matrix(text, source, hints, &mut context.diagnostics)
            }
            (Format::MatrixMarket, Contents::Text(text)) => {
                matrix_market::read_matrix(text, source, hints, context)
            }
            (Format::Soft, Contents::Text(text)) => {
                Soft::read(text)?.into_matrix(source, &mut context.diagnostics)
            }
            (Format::Rcc, Contents::Text(text)) => {
                rcc::parse_matrix(&text.read_to_end()?, source, &mut context.diagnostics)
            }
            (Format::Cls, _) => {
                Err(Error::new("a CLS file holds classes, not expression", "Give it as --samples."))
            }
            (_, Contents::Text(text)) => {
                delimited::read_matrix(text, source, hints, &mut context.diagnostics)
            }
            (_, Contents::Binary(bytes)) => {
                binary::read_matrix(format, bytes, source, hints, &mut context.diagnostics)
            }
        }?;
        if matrix.values.values().is_empty() {
            let hint = "Give a table with at least one row of values.";
            return Err(Error::new("there is nothing under the header", hint));
        }
        check_ids(&matrix)?;
        matrix.metadata.format = format;
        Ok(matrix)
    };
    let mut matrix = read_source(&mut source).map_err(|error| error.with_location(&source.name))?;
    subset::reduce_matrix(&mut matrix, hints);
    Ok(matrix)
}

/// Rejects ids that are too long, or whose copies in later steps would not fit in memory.
fn check_ids(matrix: &LabelledMatrix) -> Result<()> {
    let iter_lengths = || matrix.rows.iter().chain(&matrix.columns).map(String::len);
    limits::check_count(iter_lengths().max().unwrap_or(0), limits::MAX_ID_BYTES, "bytes in an id")?;
    limits::check_string_memory(4 * iter_lengths().count(), iter_lengths().sum())
}
