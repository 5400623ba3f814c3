//! A result directory, built in a temporary sibling directory and renamed atomically.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use rayon::prelude::*;
use sigfold_report::{File, Format};

use super::{Output, SaveError, record};

/// Metadata files that file managers create in any directory that they display.
const IGNORED_FILES: [&str; 3] = [".DS_Store", "Thumbs.db", "desktop.ini"];

/// Checks that a result may be written at `path`. Call it before a long computation.
pub fn check_directory(path: &Path, force: bool) -> Result<(), SaveError> {
    check_contents(path, force)?;
    let to_write_error = |source| SaveError::Write { path: path.to_owned(), source };
    let destination = resolve_path(path).map_err(to_write_error)?;
    // The result replaces the directory, which would invalidate a shell's working directory.
    if std::env::current_dir().is_ok_and(|current| current.starts_with(&destination)) {
        let hint = "Give -o a directory inside it, or run from outside.";
        return Err(SaveError::from_destination(path, "this is the current directory", hint));
    }
    let existing_ancestor = destination.ancestors().skip(1).find(|directory| directory.exists());
    existing_ancestor.map_or(Ok(()), |directory| {
        tempfile::tempfile_in(directory).map(drop).map_err(to_write_error)
    })
}

fn resolve_path(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().or_else(|_| std::path::absolute(path))
}

fn check_contents(path: &Path, force: bool) -> Result<(), SaveError> {
    let reject = |problem: &str, hint: &str| Err(SaveError::from_destination(path, problem, hint));
    if !path.exists() {
        return Ok(());
    }
    if !path.is_dir() {
        return reject("this is a file", "Give -o the name of a directory.");
    }
    let existing_files =
        list_files(path).map_err(|source| SaveError::Write { path: path.to_owned(), source })?;
    let Some(recorded_files) = record::list_written_files(path) else {
        let hint = "Choose a new or empty directory with -o.";
        return if existing_files.is_empty() {
            Ok(())
        } else {
            reject("sigfold did not write this directory", hint)
        };
    };
    if !force {
        return reject(
            "there is a result here already",
            "Choose another directory with -o, or replace it with --force.",
        );
    }
    match existing_files
        .iter()
        .find(|file| !recorded_files.iter().any(|recorded| path.join(recorded) == **file))
    {
        Some(unrecorded_file) => reject(
            &format!(
                "{} is not part of the earlier result and would be lost",
                unrecorded_file.display()
            ),
            "Move it away, or choose another directory with -o.",
        ),
        None => Ok(()),
    }
}

/// Lists the files under `directory` recursively, but no more than a result could have.
fn list_files(directory: &Path) -> io::Result<Vec<PathBuf>> {
    let (mut files, mut pending_directories) = (Vec::new(), vec![directory.to_owned()]);
    while let Some(directory) = pending_directories.pop().filter(|_| files.len() < 100_000) {
        for entry in fs::read_dir(directory)? {
            let entry = entry?;
            if entry.file_type()?.is_dir() {
                pending_directories.push(entry.path());
            } else if !IGNORED_FILES.iter().any(|name| entry.file_name() == *name) {
                files.push(entry.path());
            }
        }
    }
    Ok(files)
}

impl Output {
    /// Writes the result directory. An earlier result is replaced only with `force`, and nothing
    /// that sigfold did not write is ever removed. Figures are saved as SVG and in `formats`.
    pub fn save_directory(
        &self,
        path: &Path,
        force: bool,
        formats: &[Format],
    ) -> Result<(), SaveError> {
        let to_write_error = |source| SaveError::Write { path: path.to_owned(), source };
        self.save_files(path, force, &self.render_files(formats).map_err(to_write_error)?)
    }

    /// Writes the result directory from [rendered](Self::render_files) `files`. A temporary
    /// directory exists only during this call, which computes nothing.
    pub fn save_files(
        &self,
        path: &Path,
        force: bool,
        files: &[(String, Vec<u8>)],
    ) -> Result<(), SaveError> {
        let to_write_error = |source| SaveError::Write { path: path.to_owned(), source };
        check_directory(path, force)?;
        self.protect_inputs(path)?;
        let destination = resolve_path(path).map_err(to_write_error)?;
        let parent = destination.parent().unwrap_or(&destination);
        fs::create_dir_all(parent).map_err(to_write_error)?;
        let staging_directory = tempfile::Builder::new()
            .prefix(".sigfold-")
            .tempdir_in(parent)
            .map_err(to_write_error)?;
        let (new, old) =
            (staging_directory.path().join("new"), staging_directory.path().join("old"));
        for (name, contents) in files {
            let file = new.join(name);
            fs::create_dir_all(file.parent().unwrap_or(&new)).map_err(to_write_error)?;
            fs::write(file, contents).map_err(to_write_error)?;
        }

        // A rename never replaces a non-empty directory, such as one that a concurrent run created.
        if fs::rename(&new, &destination).is_ok() {
            return Ok(());
        }
        check_contents(path, force)?;
        #[cfg(any(target_os = "linux", target_os = "macos"))]
        {
            use rustix::fs::{CWD, RenameFlags, renameat_with};
            if renameat_with(CWD, &new, CWD, &destination, RenameFlags::EXCHANGE).is_ok() {
                return Ok(());
            }
        }
        // Windows and network file systems cannot exchange two directories atomically.
        fs::rename(&destination, &old).map_err(to_write_error)?;
        fs::rename(&new, &destination).map_err(|error| {
            if fs::rename(&old, &destination).is_err() && !destination.exists() {
                // Keep the staging directory, since it holds the only copy of the earlier result.
                let _ = staging_directory.keep();
            }
            to_write_error(error)
        })
    }

    /// Renders the relative path and the contents of each file of the result directory.
    pub fn render_files(&self, formats: &[Format]) -> io::Result<Vec<(String, Vec<u8>)>> {
        let (report, model) = rayon::join(
            || self.report.render_files_with_formats(formats),
            || self.model.as_ref().map(|model| model.to_json()),
        );
        let mut files = self.files.clone();
        files.extend(model.map(|json| ("model.json".to_owned(), json.into_bytes())));
        let names: Vec<&str> =
            report.iter().map(File::path).chain(files.iter().map(|(name, _)| &name[..])).collect();
        let render_file = |file: &File| {
            let mut contents = Vec::new();
            file.write_to(&mut contents).map(|()| (file.path().to_owned(), contents))
        };
        let (rendered, record) = rayon::join(
            || report.par_iter().map(render_file).collect::<io::Result<Vec<_>>>(),
            || record::serialise(self, &names),
        );
        files.extend(rendered?);
        files.push((record::FILE_NAME.to_owned(), record));
        Ok(files)
    }
}
