//! Opens a file once, decompresses it and detects its format.

use std::{
    cell::Cell,
    fmt::Display,
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    panic,
    path::{Path, PathBuf},
    sync::Once,
};

use super::{Format, binary, text::TextStream};
use crate::{
    Diagnostics, Error, ReadContext, Result, format_truncated_list, limits, names::find_name,
};

/// The suffixes that programs append to a sample name to form a file name.
const FILE_SUFFIXES: &str = "gz bz2 xz zst tsv txt csv tab out sf gct rcc grp gmt xlsx parquet rds results \
    genes isoforms counts count htseq htseq_counts bam sam sorted sortedbycoord aligned readspergene \
    quant abundance augmented_star_gene_counts rna_seq rsem normalized_results fpkm fpkm-uq";

/// A file, and the part of it that the user named after `#`.
#[derive(Clone, Debug)]
pub struct SourcePath {
    /// The path as the user wrote it, for messages.
    pub name: String,
    /// The path of the file, without the part.
    pub path: PathBuf,
    /// A sheet, object, layer or column.
    pub part: Option<String>,
}

impl SourcePath {
    /// Splits `path` at its last `#`, unless a file with the full name exists.
    pub fn new(path: &Path) -> Self {
        let name = path.display().to_string();
        match name.rsplit_once('#').filter(|(file, _)| !path.exists() && Path::new(file).exists()) {
            Some((file, part)) => Self { path: file.into(), part: Some(part.to_owned()), name },
            None => Self { path: path.to_owned(), part: None, name },
        }
    }

    /// Returns the file name without known suffixes or, if nothing remains, the directory name.
    pub fn extract_stem(&self) -> String {
        let get_file_name = |path: &Path| Some(path.file_name()?.to_string_lossy().into_owned());
        let name = get_file_name(&self.path).unwrap_or_default();
        let is_suffix =
            |word: &str| FILE_SUFFIXES.split(' ').any(|suffix| suffix.eq_ignore_ascii_case(word));
        let mut stem = name.as_str();
        while let Some((rest, _)) = stem.rsplit_once('.').filter(|(_, suffix)| is_suffix(suffix)) {
            stem = rest;
        }
        let stem = ["ReadsPerGene", "Aligned"]
            .iter()
            .fold(stem, |stem, suffix| stem.trim_end_matches(suffix));
        let get_directory_name = || get_file_name(std::path::absolute(&self.path).ok()?.parent()?);
        match stem.trim_end_matches(['_', '.']) {
            "" | "quant" | "abundance" => get_directory_name().unwrap_or(name.clone()),
            stem => stem.to_owned(),
        }
    }

    /// Returns whether `name` ends in a recognised suffix of data files.
    pub(crate) fn has_data_suffix(name: &str) -> bool {
        name.rsplit_once('.')
            .is_some_and(|(_, suffix)| crate::names::has_word(FILE_SUFFIXES, suffix))
    }

    /// Returns whether the file name has `extension`, possibly followed by a compression suffix.
    pub fn has_extension(&self, extension: &str) -> bool {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        name.split('.').skip(1).any(|suffix| suffix == extension)
    }

    /// Finds the index of the part in `names`. The part is a name or a 1-based index.
    pub(super) fn find_part(&self, names: &[impl AsRef<str>]) -> Result<Option<usize>> {
        let Some(part) = &self.part else { return Ok(None) };
        let parse_index =
            || part.parse::<usize>().ok()?.checked_sub(1).filter(|&index| index < names.len());
        find_name(names, part).or_else(parse_index).map(Some).ok_or_else(|| {
            let hint = format!(
                "Choose among {}.",
                format_truncated_list(names.iter().map(AsRef::as_ref), 12)
            );
            Error::new(format!("the file has no part `{part}`"), hint)
        })
    }

    /// Records which of several parts was selected, unless the user named it.
    pub(super) fn report_part(
        &self,
        names: &[impl AsRef<str>],
        selected_index: usize,
        diagnostics: &mut Diagnostics,
    ) {
        if names.len() > 1 && self.part.is_none() {
            let (name, name_list) =
                (&self.name, format_truncated_list(names.iter().map(AsRef::as_ref), 8));
            let selected_name = names[selected_index].as_ref();
            diagnostics.add_note(format!(
                "{name}: `{selected_name}` is read, of {name_list}; {name}#NAME reads another."
            ));
        }
    }
}

/// Returns whether `path`, with or without a `#PART`, names an existing file or directory.
pub fn exists(path: &Path) -> bool {
    SourcePath::new(path).path.exists()
}

/// The contents of a file. A workbook sheet is converted to text.
pub enum Contents {
    Text(TextStream),
    Binary(Vec<u8>),
}

pub fn open(source: &mut SourcePath, context: &mut ReadContext) -> Result<(Format, Contents)> {
    let mut stream = open_decompressed(&source.path, context)?;
    let mut start = Vec::new();
    stream.by_ref().take(8).read_to_end(&mut start).map_err(make_corruption_error)?;
    let Some(format) = Format::detect_binary(&start) else {
        // The front ends provide tables in UTF-8.
        let encoding = context
            .sources
            .encoding
            .filter(|_| !context.sources.in_memory_files.contains_key(&source.path));
        let mut text = TextStream::new(io::Cursor::new(start).chain(stream), encoding)?;
        text.cancellation = context.sources.cancellation.clone();
        return Ok((Format::detect_text(&text.start), Contents::Text(text)));
    };
    let mut bytes = start;
    if stream.take(limits::MAX_FILE_BYTES).read_to_end(&mut bytes).map_err(make_corruption_error)?
        as u64
        == limits::MAX_FILE_BYTES
    {
        return Err(limits::make_limit_error(limits::MAX_FILE_BYTES, "bytes"));
    }
    if format == Format::Workbook {
        let sheet = binary::read_sheet(&bytes, source, &mut context.diagnostics)?;
        source.part = None;
        let mut text = TextStream::new(io::Cursor::new(sheet), None)?;
        text.has_typed_numbers = true;
        return Ok((format, Contents::Text(text)));
    }
    Ok((format, Contents::Binary(bytes)))
}

pub fn open_decompressed(path: &Path, context: &mut ReadContext) -> Result<Box<dyn Read + Send>> {
    let mut stream: Box<dyn Read + Send> = match context.sources.in_memory_files.get(path) {
        Some(bytes) => Box::new(io::Cursor::new(bytes.clone())),
        None if path.is_dir() => {
            return Err(Error::new("this is a directory", "Name a file in it."));
        }
        None => Box::new(File::open(path).map_err(|error| {
            Error::new(format!("cannot open the file ({error})"), "Check the path.")
        })?),
    };
    context.sources.files.push(path.to_owned());
    let mut start = Vec::new();
    stream.by_ref().take(16).read_to_end(&mut start).map_err(make_corruption_error)?;
    let is_gzip = start.starts_with(b"\x1f\x8b");
    if is_gzip && start.get(12..14) == Some(b"BC") && is_bgzip_truncated(path) {
        return Err(make_corruption_error("the last block of bgzip is missing"));
    }
    let (is_tiny, is_xz) = (start.len() < 5, start.starts_with(b"\xfd7zXZ"));
    let stream = Box::new(io::Cursor::new(start).chain(stream));
    match () {
        () if is_tiny => Ok(stream),
        // niffler would stop after the first of several streams.
        () if is_xz => Ok(Box::new(liblzma::read::XzDecoder::new_multi_decoder(stream))),
        () => Ok(niffler::send::get_reader(stream).map_err(make_corruption_error)?.0),
    }
}

/// Returns whether a bgzip file lacks its empty last block. bgzip concatenates many gzip members,
/// so only that block shows that the file is not truncated.
fn is_bgzip_truncated(path: &Path) -> bool {
    let mut size = [0; 4];
    let mut read_last_size = || {
        let mut file = File::open(path)?;
        file.seek(SeekFrom::End(-4))?;
        file.read_exact(&mut size)
    };
    path.is_file() && read_last_size().is_ok() && size != [0; 4]
}

pub fn make_corruption_error(cause: impl Display) -> Error {
    let cause: String =
        cause.to_string().chars().filter(|character| !character.is_control()).take(200).collect();
    if cause == "out of memory" {
        return Error::new("there is not enough memory for this file", limits::MEMORY_HINT);
    }
    Error::from_corrupt_file(&cause)
}

/// Runs `read`, a library's reader that may panic on a corrupt file, and converts a panic to an
/// error.
pub fn catch_reader_panic<T>(read: impl FnOnce() -> Result<T>) -> Result<T> {
    thread_local!(static IS_GUARDED: Cell<bool> = const { Cell::new(false) });
    static INSTALL_HOOK: Once = Once::new();
    INSTALL_HOOK.call_once(|| {
        let previous_hook = panic::take_hook();
        panic::set_hook(Box::new(move |panic_info| {
            if !IS_GUARDED.get() {
                previous_hook(panic_info);
            }
        }));
    });
    let was_guarded = IS_GUARDED.replace(true);
    let result = panic::catch_unwind(panic::AssertUnwindSafe(read));
    IS_GUARDED.set(was_guarded);
    result.unwrap_or_else(|_| Err(make_corruption_error("its structure is not valid")))
}
