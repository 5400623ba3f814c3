//! The file formats, and their detection from the first bytes.

use super::text;

/// A file format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[expect(missing_docs, reason = "`describe` names each")]
pub enum Format {
    #[default]
    Delimited,
    Gct,
    SeriesMatrix,
    Soft,
    Rcc,
    Cls,
    MatrixMarket,
    Workbook,
    Parquet,
    H5ad,
    Rdata,
    Directory,
    Memory,
}

impl Format {
    /// Returns the display name of the format.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Delimited => "delimited text",
            Self::Gct => "GCT",
            Self::SeriesMatrix => "GEO series matrix",
            Self::Soft => "GEO SOFT",
            Self::Rcc => "NanoString RCC",
            Self::Cls => "CLS",
            Self::MatrixMarket => "MatrixMarket",
            Self::Workbook => "xlsx",
            Self::Parquet => "Parquet",
            Self::H5ad => "h5ad",
            Self::Rdata => "R data",
            Self::Directory => "one file per sample",
            Self::Memory => "data in memory",
        }
    }

    pub(super) fn detect_binary(start: &[u8]) -> Option<Self> {
        let signatures: [(&[u8], Self); 10] = [
            (b"PK\x03\x04", Self::Workbook),
            (b"PAR1\x15", Self::Parquet),
            (b"\x89HDF", Self::H5ad),
            (b"X\n\0\0\0", Self::Rdata),
            (b"A\n2\n", Self::Rdata),
            (b"A\n3\n", Self::Rdata),
            (b"RDA2\nA", Self::Rdata),
            (b"RDA3\nA", Self::Rdata),
            (b"RDX2\n", Self::Rdata),
            (b"RDX3\n", Self::Rdata),
        ];
        signatures
            .into_iter()
            .find(|(signature, _)| start.starts_with(signature))
            .map(|(_, format)| format)
    }

    pub(super) fn detect_text(start: &[u8]) -> Self {
        let mut lines = text::iter_lines(start)
            .take(1000)
            .map(split_leading_words)
            .filter(|words| !words.is_empty());
        let (first, second) = (lines.next().unwrap_or_default(), lines.next().unwrap_or_default());
        let has_prefix = |words: &[String], prefixes: &[&str]| {
            words.first().is_some_and(|word| prefixes.iter().any(|prefix| word.starts_with(prefix)))
        };
        let has_only_integers =
            |words: &[String]| words.iter().all(|word| word.parse::<u64>().is_ok());
        let is_cls = first.len() == 3 && has_only_integers(&first) && has_prefix(&second, &["#"]);
        match () {
            () if has_prefix(&first, &["#1.2", "#1.3"]) && has_only_integers(&second) => Self::Gct,
            () if has_prefix(&first, &["!series_", "!sample_"]) => Self::SeriesMatrix,
            () if has_prefix(
                &first,
                &["^data", "^platform", "^annotation", "^series", "^sample"],
            ) =>
            {
                Self::Soft
            }
            () if has_prefix(&first, &["%%matrixmarket"]) => Self::MatrixMarket,
            () if has_prefix(&first, &["<header>"]) => Self::Rcc,
            () if is_cls || first == ["#numeric"] => Self::Cls,
            () => Self::Delimited,
        }
    }
}

/// Returns the first five words of `line` in lower case, split at any supported separator.
pub(super) fn split_leading_words(line: &[u8]) -> Vec<String> {
    let words = line.split(|byte| b"\t ,;|\"".contains(byte)).filter(|word| !word.is_empty());
    words.take(5).map(|word| String::from_utf8_lossy(word).to_lowercase()).collect()
}
