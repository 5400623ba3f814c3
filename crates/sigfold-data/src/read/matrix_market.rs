//! A sparse matrix in MatrixMarket format, with its ids in two sidecar files, as 10x Genomics
//! writes it.

use std::path::PathBuf;

use super::{
    Hints, LabelledMatrix, Row, SamplesIn, SourcePath,
    id_columns::is_row_number_column,
    source::make_corruption_error,
    sparse::{self, Entry},
    split_rows,
    text::{self, TextStream},
};
use crate::{Error, ReadContext, Result};

pub fn read_matrix(
    mut text: TextStream,
    source: &SourcePath,
    hints: Hints,
    context: &mut ReadContext,
) -> Result<LabelledMatrix> {
    let header =
        text.take_lines_through(|line| !line.trim_ascii().is_empty() && line[0] != b'%')?;
    let header = header.unwrap_or_default().to_lowercase();
    let banner = header.lines().next().unwrap_or_default();
    let shape = header.lines().last().unwrap_or_default().split_whitespace();
    let shape: Vec<usize> = shape.map_while(|word| word.parse().ok()).collect();
    let is_supported = matches!(
        Vec::from_iter(banner.split_whitespace())[..],
        [_, "matrix", "coordinate", "real" | "integer", "general"]
    );
    let (true, &[row_count, column_count, entry_count]) = (is_supported, &shape[..]) else {
        let problem = "this MatrixMarket file is not a general matrix of coordinates and numbers";
        return Err(Error::new(problem, "Save it as h5ad or TSV."));
    };

    let features = read_sidecar(source, &["features", "genes"], context)?;
    let barcodes = read_sidecar(source, &["barcodes"], context)?;
    let get_column = |rows: &[Row], index: usize| {
        Vec::from_iter(rows.iter().map(|row| row.cells.get(index).cloned().unwrap_or_default()))
    };
    if [features.len(), barcodes.len()] != [row_count, column_count] {
        let problem = format!(
            "the MatrixMarket file has {row_count} rows and {column_count} columns, but there are {} features and {} barcodes",
            features.len(),
            barcodes.len()
        );
        return Err(Error::new(
            problem,
            "Give each feature and each barcode one line, without a header.",
        ));
    }
    let (rows, columns) = (get_column(&features, 0), get_column(&barcodes, 0));
    let mut matrix = LabelledMatrix { rows, columns, ..LabelledMatrix::default() };
    matrix.metadata.samples_in = Some(SamplesIn::Columns);
    matrix.metadata.symbols = get_column(&features, 1);

    let (mut block, mut read_count) = (std::mem::take(&mut text.start), 0);
    let blocks = std::iter::from_fn(|| {
        let lines = text::iter_lines(&block).filter(|line| !line.trim_ascii().is_empty());
        let mut entries: Vec<Result<Entry>> = lines.map(parse_entry).collect();
        let is_finished = block.is_empty();
        read_count += entries.len();
        entries.extend(text.read_next_block(&mut block).err().map(Err));
        (!is_finished).then_some(entries)
    });
    let matrix = sparse::fill_matrix(matrix, blocks.flatten(), hints)?;
    if read_count != entry_count {
        return Err(make_corruption_error(format!(
            "{entry_count} entries are declared, but there are {read_count}"
        )));
    }
    Ok(matrix)
}

fn parse_entry(line: &[u8]) -> Result<Entry> {
    let parse_fields = || {
        let mut words = str::from_utf8(line).ok()?.split_ascii_whitespace();
        let mut parse_index = || words.next()?.parse::<usize>().ok()?.checked_sub(1);
        Some((parse_index()?, parse_index()?, fast_float2::parse(words.next()?).ok()?))
    };
    parse_fields().ok_or_else(|| {
        make_corruption_error(format!("`{}` is not an entry", String::from_utf8_lossy(line)))
    })
}

/// Reads the sidecar file whose name has one of `names` instead of `matrix.mtx`.
fn read_sidecar(
    source: &SourcePath,
    names: &[&str],
    context: &mut ReadContext,
) -> Result<Vec<Row>> {
    let file_name = source.path.file_name().unwrap_or_default().to_string_lossy();
    let prefix = file_name.split_once("matrix.mtx").map_or("", |(prefix, _)| prefix);
    let mut paths = names.iter().flat_map(|name| {
        ["", ".gz"].map(|suffix| source.path.with_file_name(format!("{prefix}{name}.tsv{suffix}")))
    });
    let path: PathBuf = paths.find(|path| path.is_file()).ok_or_else(|| {
        let problem =
            format!("a MatrixMarket file has no ids, and {prefix}{}.tsv is absent", names[0]);
        Error::new(problem, "Put the files of features and barcodes beside it.")
    })?;
    let mut rows = split_rows(&super::read_to_string(&path, context)?, b'\t')?;
    // pandas writes its index by default.
    let first_cells = rows.iter().map(|row| row.cells[0].as_str());
    if is_row_number_column("", first_cells) && rows.iter().all(|row| row.count_used_cells() > 1) {
        rows.iter_mut().for_each(|row| drop(row.cells.remove(0)));
    }
    Ok(rows)
}
