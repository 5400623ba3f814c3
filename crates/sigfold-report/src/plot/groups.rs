//! The assignment of items to named groups.

use std::collections::HashMap;

/// A group for each item. Names are sorted, so that a group keeps its colour between figures.
#[derive(Clone, Debug, Default)]
pub(crate) struct Groups {
    pub names: Vec<String>,
    codes: Vec<u32>,
}

impl Groups {
    /// An empty label means that the item has no group.
    pub fn new(labels: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let mut label_codes = HashMap::<String, u32>::new();
        let mut encode_label = |label: &str| {
            label_codes.get(label).copied().unwrap_or_else(|| {
                let code = label_codes.len() as u32;
                label_codes.insert(label.to_owned(), code);
                code
            })
        };
        let codes: Vec<u32> =
            labels.into_iter().map(|label| encode_label(label.as_ref())).collect();

        let mut ranks = vec![u32::MAX; label_codes.len()];
        let mut named_groups: Vec<_> =
            label_codes.into_iter().filter(|(name, _)| !name.is_empty()).collect();
        named_groups.sort_by(|a, b| to_natural_key(&a.0).cmp(&to_natural_key(&b.0)));
        for (rank, (_, code)) in named_groups.iter().enumerate() {
            ranks[*code as usize] = rank as u32;
        }
        Self {
            names: named_groups.into_iter().map(|(name, _)| name).collect(),
            codes: codes.into_iter().map(|code| ranks[code as usize]).collect(),
        }
    }

    /// Returns the index of the group of `item` in `names`.
    pub fn get_index(&self, item: usize) -> Option<usize> {
        self.codes.get(item).map(|&code| code as usize).filter(|&code| code < self.names.len())
    }

    pub fn get_name(&self, item: usize) -> Option<&str> {
        self.get_index(item).map(|index| self.names[index].as_str())
    }
}

/// Returns a sort key that orders "cluster 2" before "cluster 10".
fn to_natural_key(name: &str) -> (&str, usize, &str) {
    (name.trim_end_matches(|c: char| c.is_ascii_digit()), name.len(), name)
}
