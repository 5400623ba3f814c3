//! Short cohort names for figures.

use std::{collections::HashSet, path::Path};

use sigfold_data::Factor;

/// Shortens cohort names that are file paths to the file stem or else the parent directory,
/// whichever is unique across all cohorts. Other names are unchanged.
pub fn shorten_names(names: &[String]) -> Vec<String> {
    let get_stem = |path: &Path| Some(path.file_prefix()?.to_str()?.to_owned());
    let get_directory = |path: &Path| Some(path.parent()?.file_name()?.to_str()?.to_owned());
    let shorten_with = |get_part: &dyn Fn(&Path) -> Option<String>| {
        let files = names.iter().map(|name| Some(Path::new(name)).filter(|path| path.is_file()));
        let parts: Vec<String> = files.map(|file| get_part(file?)).collect::<Option<_>>()?;
        (parts.iter().collect::<HashSet<_>>().len() == names.len()).then_some(parts)
    };
    shorten_with(&get_stem)
        .or_else(|| shorten_with(&get_directory))
        .unwrap_or_else(|| names.to_vec())
}

/// Returns the [short name](shorten_names) of each sample's cohort.
pub fn build_short_labels(cohorts: &Factor) -> Vec<String> {
    let names = shorten_names(cohorts.levels());
    cohorts
        .codes()
        .iter()
        .map(|code| code.map_or(String::new(), |level| names[level].clone()))
        .collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn paths_are_shortened_to_a_unique_component() {
        let shorten = |names: [&str; 2]| super::shorten_names(&names.map(String::from));
        assert_eq!(shorten(["data/demo/expression.tsv.gz", "src/lib.rs"]), ["expression", "lib"]);
        assert_eq!(
            shorten(["src/render/cohort.rs", "../sigfold-data/src/cohort.rs"]),
            ["render", "src"]
        );
        assert_eq!(shorten(["2019.1/a", "2020.1/b"]), ["2019.1/a", "2020.1/b"]);
    }
}
