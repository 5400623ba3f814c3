//! Dispatches a binary file to its reader, which may require a Cargo feature.

use super::{
    Format, Hints, LabelledMatrix, SourcePath, frame::Frame, rdata, source::catch_reader_panic,
};
use crate::{Diagnostics, Error, Result};

/// Reads the matrix of an R, h5ad or Parquet file.
pub fn read_matrix(
    format: Format,
    bytes: Vec<u8>,
    source: &SourcePath,
    hints: Hints,
    diagnostics: &mut Diagnostics,
) -> Result<LabelledMatrix> {
    match format {
        Format::Rdata => {
            catch_reader_panic(|| rdata::read_matrix(bytes, source, hints, diagnostics))
        }
        #[cfg(feature = "h5ad")]
        Format::H5ad => {
            catch_reader_panic(|| super::h5ad::read_matrix(bytes, source, hints, diagnostics))
        }
        _ => read_frame(format, bytes, source, diagnostics)?.to_matrix(source, diagnostics),
    }
}

/// Reads the table of an R, h5ad or Parquet file.
pub fn read_frame(
    format: Format,
    bytes: Vec<u8>,
    source: &SourcePath,
    diagnostics: &mut Diagnostics,
) -> Result<Frame> {
    catch_reader_panic(|| match format {
        Format::Rdata => rdata::read_frame(bytes, source, diagnostics),
        #[cfg(feature = "h5ad")]
        Format::H5ad => super::h5ad::read_samples(bytes),
        #[cfg(feature = "parquet")]
        Format::Parquet => super::parquet::read_frame(bytes, source, diagnostics),
        // These features have the names of their formats.
        _ => {
            Err(Error::from_disabled_feature(format.describe(), &format.describe().to_lowercase()))
        }
    })
}

/// Converts one sheet of a workbook to tab-separated text.
#[cfg_attr(not(feature = "excel"), expect(unused_variables))]
pub fn read_sheet(
    bytes: &[u8],
    source: &SourcePath,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<u8>> {
    cfg_select! {
        feature = "excel" => catch_reader_panic(|| super::workbook::read_sheet(bytes, source, diagnostics)),
        _ => Err(Error::from_disabled_feature(Format::Workbook.describe(), "excel")),
    }
}
