//! `run.json`: the settings, input files and output files of a run.

use std::{fs::File, io, path::Path};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::Output;

pub const FILE_NAME: &str = "run.json";

/// Serialises the record of a run that writes `files`.
pub fn serialise(output: &Output, files: &[&str]) -> Vec<u8> {
    let mut inputs = output.sources.files.clone();
    inputs.sort();
    inputs.dedup();
    let describe_input = |path: &std::path::PathBuf| {
        let digest = match output.sources.in_memory_files.get(path) {
            Some(bytes) => compute_digest(&bytes[..]),
            // A pipe cannot be read again.
            None => path.is_file().then(|| compute_digest(File::open(path).ok()?)).flatten(),
        };
        json!({ "path": path.display().to_string(), "sha256": digest })
    };
    let notes = output.iter_notes().map(|note| {
        json!({ "level": if note.is_warning() { "warning" } else { "info" }, "text": note.text })
    });
    let record = json!({
        "software": "sigfold",
        "version": crate::VERSION,
        "analysis": output.settings["analysis"],
        "settings": output.settings["settings"],
        "inputs": inputs.iter().map(describe_input).collect::<Vec<_>>(),
        "notes": notes.collect::<Vec<_>>(),
        "files": files,
    });
    format!("{record:#}\n").into_bytes()
}

fn compute_digest(mut contents: impl io::Read) -> Option<String> {
    let mut hasher = digest_io::IoWrapper(Sha256::new());
    io::copy(&mut contents, &mut hasher).ok()?;
    Some(base16ct::lower::encode_string(&hasher.0.finalize()))
}

/// Lists the files that an earlier run wrote in `directory`; `None` if sigfold did not write it.
pub fn list_written_files(directory: &Path) -> Option<Vec<String>> {
    let record: Value =
        serde_json::from_slice(&std::fs::read(directory.join(FILE_NAME)).ok()?).ok()?;
    let files = record["files"].as_array().filter(|_| record["software"] == "sigfold")?;
    Some(files.iter().filter_map(Value::as_str).chain([FILE_NAME]).map(str::to_owned).collect())
}
