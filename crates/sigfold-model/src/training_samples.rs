//! `fingerprints.json`, a sidecar file with which `validate` detects a model's training samples.
//! It is not in the model file, since it reveals membership to anyone who has a sample's profile.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use sigfold_data::{ReadContext, cohort::Fingerprints, read};

use crate::{Error, Model, Result};

/// The name of the file in a result directory.
pub const FILE_NAME: &str = "fingerprints.json";

#[derive(Serialize, Deserialize)]
struct FingerprintFile {
    /// The digest that identifies the model, whether adapted or not.
    model: String,
    #[serde(flatten)]
    fingerprints: Fingerprints,
}

fn compute_digest(model: &Model) -> String {
    let bytes: Vec<u8> = model.platform.means.iter().flat_map(|mean| mean.to_le_bytes()).collect();
    base16ct::lower::encode_string(&Sha256::digest(bytes))
}

/// Serialises the `fingerprints` of the training samples of `model`.
pub fn serialise(model: &Model, fingerprints: Fingerprints) -> Vec<u8> {
    serde_json::to_vec(&FingerprintFile { model: compute_digest(model), fingerprints })
        .expect("all keys are strings")
}

/// Returns the fingerprints path of a model saved as a single file: `NAME.fingerprints.json`.
pub fn get_sidecar_path(model_path: &Path) -> PathBuf {
    model_path.with_extension(FILE_NAME)
}

/// Reads the fingerprints in `explicit_path`, or else those of `model` next to `model_path`, which
/// may be a result directory.
pub fn find_fingerprints(
    model: &Model,
    model_path: &Path,
    explicit_path: Option<&Path>,
    context: &mut ReadContext,
) -> Result<Option<Fingerprints>> {
    let read_file = |path: &Path, context: &mut ReadContext| {
        let file =
            serde_json::from_str::<FingerprintFile>(&read::read_to_string(path, context)?).ok();
        Result::Ok(
            file.filter(|file| file.model == compute_digest(model)).map(|file| file.fingerprints),
        )
    };
    if let Some(path) = explicit_path {
        let hint = format!("Give the {FILE_NAME} of the directory in which the model was fitted.");
        let error =
            Error::new_at(path.display(), "these are not the fingerprints of this model", hint);
        return read_file(path, context)?.map(Some).ok_or(error);
    }
    let paths = match model_path.is_dir() {
        true => vec![model_path.join(FILE_NAME)],
        false => vec![get_sidecar_path(model_path), model_path.with_file_name(FILE_NAME)],
    };
    for path in paths {
        if (path.is_file() || context.sources.in_memory_files.contains_key(&path))
            && let Some(fingerprints) = read_file(&path, context)?
        {
            return Ok(Some(fingerprints));
        }
    }
    Ok(None)
}
