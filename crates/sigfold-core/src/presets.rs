//! The published gene lists that `--preset` supplies.
//!
//! A preset is a GMT file in `data/presets/` with a named list on each line. A method declares the
//! presets that suit it as an enum, so that its help lists only those, and lets its other flags
//! override them.

use sigfold_data::genes::GeneSets;

/// The text of one preset.
#[derive(Clone, Copy, Debug)]
pub struct Preset(&'static str);

/// `targets` and `candidates` of Lee et al. (2022).
pub const BCL2: Preset = Preset(include_str!("../data/presets/bcl2.gmt"));

/// The clusters of Rao (2024), as far as its text names their members.
pub const LUNG_DRIVERS: Preset = Preset(include_str!("../data/presets/lung-drivers.gmt"));

impl Preset {
    /// Parses all lists of the preset.
    pub fn parse_sets(self) -> GeneSets {
        GeneSets::parse(self.0, "the preset").expect("presets are valid GMT")
    }

    /// Returns the genes of the list called `list_name`; none if there is no such list.
    pub fn get_genes(self, list_name: &str) -> Vec<String> {
        self.parse_sets()
            .0
            .into_iter()
            .filter(|set| set.name == list_name)
            .flat_map(|set| set.genes)
            .collect()
    }
}
