//! A temporary directory to run the program in, and a parser for the tables that it writes.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Output},
};

use sigfold_stats::Matrix;
use tempfile::TempDir;

use crate::network::{format_matrix, simulate_noise};

/// Returns the root directory of the repository.
pub fn get_repository_root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// A temporary working directory for commands.
pub struct TestWorkspace {
    directory: TempDir,
    data_directory: PathBuf,
}

impl TestWorkspace {
    pub fn new() -> Self {
        let data_directory =
            std::env::var_os("SIGFOLD_DATA").map_or("../shared".into(), PathBuf::from);
        Self {
            directory: TempDir::new().unwrap(),
            data_directory: get_repository_root().join(data_directory),
        }
    }

    /// Creates a workspace for a test of real data, which must be marked `#[ignore]`.
    pub fn with_data() -> Self {
        let workspace = Self::new();
        let directory = workspace.data_directory.join("cohorts");
        assert!(directory.is_dir(), "{} is absent; set SIGFOLD_DATA", directory.display());
        workspace
    }

    /// Creates a workspace with the demo's `expression.tsv.gz` and `samples.tsv`.
    pub fn with_demo() -> Self {
        let workspace = Self::new();
        for name in ["expression.tsv.gz", "samples.tsv"] {
            let source = get_repository_root().join("crates/sigfold-core/data/demo").join(name);
            fs::copy(source, workspace.resolve_path(name)).unwrap();
        }
        workspace
    }

    /// Creates a workspace with the files of the worked example `name`.
    pub fn with_golden(name: &str) -> Self {
        let workspace = Self::new();
        for file in
            fs::read_dir(get_repository_root().join("crates/sigfold/tests/golden").join(name))
                .unwrap()
                .flatten()
        {
            fs::copy(file.path(), workspace.directory.path().join(file.file_name())).unwrap();
        }
        workspace
    }

    /// Resolves `@name` in the directory of real cohorts, and any other name in the workspace.
    pub fn resolve_path(&self, name: &str) -> PathBuf {
        match name.strip_prefix('@') {
            Some(relative_path) => self.data_directory.join("cohorts").join(relative_path),
            None => self.directory.path().join(name),
        }
    }

    pub fn write_file(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.resolve_path(name), contents).unwrap();
    }

    pub fn read_file(&self, name: &str) -> String {
        fs::read_to_string(self.resolve_path(name))
            .unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn read_table(&self, name: &str) -> Tsv {
        Tsv::new(&self.read_file(name))
    }

    /// Builds the command with the arguments in `command_line`, which are quoted as in a shell.
    pub fn build_command(&self, command_line: &str) -> Command {
        let words = shlex::split(command_line).unwrap().into_iter();
        let mut command = Command::new(env!("CARGO_BIN_EXE_sigfold"));
        command.current_dir(self.directory.path());
        command.args(words.map(|word| {
            if word.starts_with('@') { self.resolve_path(&word) } else { word.into() }
        }));
        command
    }

    pub fn capture_output(&self, command_line: &str) -> Output {
        self.build_command(command_line).output().unwrap()
    }

    /// Runs a command that must succeed, and returns its standard output.
    #[track_caller]
    pub fn run(&self, command_line: &str) -> String {
        let output = self.capture_output(command_line);
        assert!(
            output.status.success(),
            "{command_line}\n{}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    /// Runs a command that must succeed, and returns its standard error.
    #[track_caller]
    pub fn capture_stderr(&self, command_line: &str) -> String {
        let output = self.capture_output(command_line);
        let messages = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "{command_line}\n{messages}");
        messages
    }

    /// Writes genes G0, G1, … of noise around 8 as `NAME.tsv`, and returns the noise.
    pub fn write_noise(
        &self,
        name: &str,
        [gene_count, sample_count]: [usize; 2],
        seed: u64,
    ) -> Matrix {
        let values = simulate_noise(gene_count, sample_count, seed);
        self.write_matrix(name, &values);
        values
    }

    /// Writes genes G0, G1, … as `NAME.tsv`, with 8 added. The samples are NAME0000, NAME0001, ….
    pub fn write_matrix(&self, name: &str, values: &Matrix) {
        let genes =
            Vec::from_iter((0..values.row_count()).map(|gene_index| format!("G{gene_index}")));
        let genes = Vec::from_iter(genes.iter().map(String::as_str));
        self.write_file(&format!("{name}.tsv"), format_matrix(&genes, name, values));
    }

    /// Writes a table of the samples of the matrix `name` as `NAME.csv`.
    pub fn write_samples(
        &self,
        name: &str,
        header: &str,
        sample_count: usize,
        format_row: impl Fn(usize) -> String,
    ) {
        let rows: String = (0..sample_count)
            .map(|sample_index| format!("{name}{sample_index:04},{}\n", format_row(sample_index)))
            .collect();
        self.write_file(&format!("{name}.csv"), format!("sample,{header}\n{rows}"));
    }

    /// Asserts that a command exits with status 2, prints one message that contains each of
    /// `words`, and creates no file.
    #[track_caller]
    pub fn assert_rejected(&self, command_line: &str, words: &[&str]) {
        let count_entries = || fs::read_dir(self.directory.path()).unwrap().count();
        let (initial_count, output) = (count_entries(), self.capture_output(command_line));
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(2), "{command_line}\n{message}");
        assert!(message.lines().count() == 1 && output.stdout.is_empty(), "{message}");
        assert!(words.iter().all(|word| message.contains(word)), "{words:?} not in: {message}");
        assert_eq!(count_entries(), initial_count, "{command_line} changed the number of files");
    }

    /// Reads the estimate and CI bounds of the first metric of `model` from a result directory.
    #[track_caller]
    pub fn read_performance(&self, directory: &str, model: &str, setting: &str) -> [f64; 3] {
        let table = self.read_table(&format!("{directory}/tables/performance.tsv"));
        let rows = table.filter_rows("model", model).filter_rows("setting", setting);
        ["estimate", "low", "high"].map(|column| rows.get_numbers(column)[0])
    }
}

/// A table that the program wrote.
#[derive(Clone, Debug, PartialEq)]
pub struct Tsv {
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Tsv {
    pub fn new(text: &str) -> Self {
        let mut rows =
            text.lines().map(|command_line| command_line.split('\t').map(str::to_owned).collect());
        Self { header: rows.next().unwrap(), rows: rows.collect() }
    }

    #[track_caller]
    pub fn get_texts(&self, column: &str) -> Vec<&str> {
        let column_index = self.header.iter().position(|name| name == column);
        let column_index =
            column_index.unwrap_or_else(|| panic!("no `{column}` in {:?}", self.header));
        self.rows.iter().map(|row| row[column_index].as_str()).collect()
    }

    /// Parses `column` as numbers, with NaN where a cell is not a number.
    #[track_caller]
    pub fn get_numbers(&self, column: &str) -> Vec<f64> {
        self.get_texts(column).iter().map(|text| text.parse().unwrap_or(f64::NAN)).collect()
    }

    #[track_caller]
    pub fn filter_rows(&self, column: &str, value: &str) -> Self {
        let rows = self.rows.iter().zip(self.get_texts(column)).filter(|(_, text)| *text == value);
        Self { header: self.header.clone(), rows: rows.map(|(row, _)| row.clone()).collect() }
    }
}
