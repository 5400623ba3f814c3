//! Combines files that hold one sample each, such as those of a directory.

use std::{
    collections::{HashMap, HashSet},
    fs,
    path::{Path, PathBuf},
};

use super::{
    Format, Hints, LabelledMatrix, MatrixMetadata, ParsedExpression, SourcePath,
    matrix_builder::MatrixBuilder,
};
use crate::{Error, RawExpression, ReadContext, Result, format_truncated_list, limits};

/// File name suffixes of quantification programs. If a directory has a match, its other files are
/// not read.
const RESULT_SUFFIXES: [&str; 11] = [
    "matrix.mtx",
    ".rcc",
    "quant.genes.sf",
    ".sf",
    ".genes.results",
    ".genes.normalized_results",
    ".isoforms.results",
    ".isoforms.normalized_results",
    "star_gene_counts.tsv",
    "readspergene.out.tab",
    "abundance.tsv",
];
const TABLE_SUFFIXES: [&str; 8] =
    [".tsv", ".txt", ".csv", ".tab", ".gct", ".counts", ".count", ".htseq"];
const AUXILIARY_KEYWORDS: [&str; 6] =
    ["manifest", "readme", "summary", "annotations", "metadata", "sample_sheet"];

pub(super) fn read_matrix(
    source: &SourcePath,
    hints: Hints,
    context: &mut ReadContext,
) -> Result<LabelledMatrix> {
    let mut files = Vec::new();
    list_files(&source.path, 3, &mut files)?;
    files.sort();
    let normalise_name = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        [".gz", ".bz2", ".xz", ".zst"]
            .iter()
            .fold(&*name, |stem, suffix| stem.trim_end_matches(suffix))
            .to_owned()
    };
    let result_suffix = RESULT_SUFFIXES
        .iter()
        .find(|suffix| files.iter().any(|path| normalise_name(path).ends_with(*suffix)));
    let (files, ignored_files): (Vec<_>, Vec<_>) =
        files.into_iter().partition(|path| match (result_suffix, normalise_name(path)) {
            (Some(suffix), name) => name.ends_with(suffix),
            (None, name) => {
                TABLE_SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
                    && !AUXILIARY_KEYWORDS.iter().any(|word| name.contains(word))
            }
        });
    if files.is_empty() {
        let hint = "Name a file, or a directory with a file for each sample.";
        return Err(Error::new("this directory holds no table of expression", hint));
    }
    if let ([path], Some(&"matrix.mtx")) = (&files[..], result_suffix) {
        return super::matrix::read_matrix(SourcePath::new(path), hints, context);
    }
    if !ignored_files.is_empty() {
        let ignored_list =
            format_truncated_list(ignored_files.iter().map(|path| path.display()), 4);
        context
            .diagnostics
            .add_note(format!("{}: files that are not read: {ignored_list}.", source.name));
    }
    let part = source.part.as_ref().map_or(String::new(), |part| format!("#{part}"));
    let mut other_context = context.fork();
    let parsed_files = files.iter().enumerate().map(|(file_index, path)| {
        other_context.diagnostics.notes.retain(|note| note.is_warning());
        // The files have the same layout, so notes are reported for the first file only.
        let context = if file_index == 0 { &mut *context } else { &mut other_context };
        ParsedExpression::new(
            Path::new(&format!("{}{part}", path.display())),
            Hints::default(),
            context,
        )
    });
    let matrix = concatenate_samples(parsed_files)?.report_and_unwrap(context);
    other_context
        .diagnostics
        .notes
        .into_iter()
        .filter(|note| note.is_warning())
        .for_each(|note| context.diagnostics.push(note));
    context.sources.files.append(&mut other_context.sources.files);
    Ok(matrix)
}

fn list_files(directory: &Path, depth: usize, files: &mut Vec<PathBuf>) -> Result<()> {
    let make_listing_error =
        |error| Error::new(format!("cannot list the directory ({error})"), "Check the path.");
    for entry in fs::read_dir(directory).map_err(make_listing_error)? {
        let entry = entry.map_err(make_listing_error)?;
        match entry.path() {
            _ if entry.file_name().as_encoded_bytes().starts_with(b".") => {}
            path if path.is_dir() && depth > 1 => list_files(&path, depth - 1, files)?,
            path => files.extend(path.is_file().then_some(path)),
        }
        limits::check_count(files.len(), limits::MAX_FILES, "files")?;
    }
    Ok(())
}

/// Combines separately read files into one cohort.
pub fn combine_files(
    parsed_files: Vec<ParsedExpression>,
    context: &mut ReadContext,
) -> Result<ParsedExpression> {
    let name = format_truncated_list(parsed_files.iter().map(|parsed| &parsed.raw.name), 1);
    let matrix = concatenate_samples(parsed_files.into_iter().map(Ok))?.report_and_unwrap(context);
    ParsedExpression::from_matrix(matrix, name, Hints::default(), &mut context.diagnostics)
}

struct CombinedSamples {
    matrix: LabelledMatrix,
    /// Set if the files differ in their genes.
    warning: Option<String>,
    /// The directory of each sample; empty unless the directories are distinct.
    directories: Vec<String>,
}

impl CombinedSamples {
    fn report_and_unwrap(self, context: &mut ReadContext) -> LabelledMatrix {
        self.warning.into_iter().for_each(|text| context.diagnostics.add_warning(text));
        context
            .sources
            .sample_directories
            .extend(self.matrix.columns.iter().cloned().zip(self.directories));
        self.matrix
    }
}

fn concatenate_samples(
    parsed_files: impl Iterator<Item = Result<ParsedExpression>>,
) -> Result<CombinedSamples> {
    let (mut builder, mut first_file, mut warning) =
        (MatrixBuilder::default(), None::<(String, MatrixMetadata)>, None);
    let (mut symbols, mut sources) = (HashMap::new(), Vec::new());
    for parsed in parsed_files {
        let ParsedExpression {
            raw: RawExpression { name, genes, samples, values }, metadata, ..
        } = parsed?;
        let (first_name, first_metadata) =
            first_file.get_or_insert_with(|| (name.clone(), metadata.clone()));
        if (metadata.unit, metadata.layout) != (first_metadata.unit, first_metadata.layout) {
            let problem = format!("it is another kind of file than {first_name}");
            return Err(
                Error::new(problem, "Gather only the results of one program.").with_location(name)
            );
        }
        let (previous_gene_count, has_same_genes) = (builder.rows.len(), genes == builder.rows);
        for (sample_index, sample) in samples.iter().enumerate() {
            builder.add_sample(sample, &genes, values.column(sample_index))?;
            sources.push(SourcePath::new(Path::new(&name)));
        }
        if previous_gene_count > 0 && builder.rows.len() == previous_gene_count + genes.len() {
            let problem = format!("it shares no gene with {first_name}");
            return Err(Error::new(
                problem,
                "Gather only files of expression, with one kind of id.",
            )
            .with_location(name));
        } else if previous_gene_count > 0
            && builder.rows.len() > previous_gene_count.min(genes.len())
        {
            warning.get_or_insert(format!(
                "{name} and {first_name} differ in their genes; what a file lacks is missing."
            ));
        }
        if !has_same_genes {
            symbols.extend(genes.into_iter().zip(metadata.symbols));
        }
    }
    // Replicates can have the same id, and pipelines can give every sample's file the same name.
    let is_distinct = |ids: &[String]| ids.iter().collect::<HashSet<_>>().len() == ids.len();
    let get_directory_name = |source: &SourcePath| {
        SourcePath::new(source.path.parent().unwrap_or(&source.path)).extract_stem()
    };
    let candidate_ids = [
        sources.iter().map(SourcePath::extract_stem).collect::<Vec<_>>(),
        sources.iter().map(get_directory_name).collect(),
    ];
    let directories =
        if is_distinct(&candidate_ids[1]) { candidate_ids[1].clone() } else { Vec::new() };
    if !is_distinct(&builder.samples)
        && let Some(ids) = candidate_ids.into_iter().find(|ids| is_distinct(ids))
    {
        builder.samples = ids;
    }
    let mut matrix = builder.into_matrix()?;
    let mut metadata = first_file.map(|first_file| first_file.1).unwrap_or_default();
    let get_symbol = |id: &String| symbols.get(id).cloned().unwrap_or_default();
    metadata.symbols = matrix.rows.iter().filter(|_| !symbols.is_empty()).map(get_symbol).collect();
    metadata.lengths.truncate(if metadata.lengths.len() == matrix.rows.len() {
        usize::MAX
    } else {
        0
    });
    matrix.metadata = MatrixMetadata {
        format: Format::Directory,
        samples_in: matrix.metadata.samples_in,
        ..metadata
    };
    Ok(CombinedSamples { matrix, warning, directories })
}
