//! Nodes joined by signed edges.

use std::borrow::Borrow;

use super::groups::Groups;
use crate::{
    Table,
    collect::{collect_numbers, collect_strings},
    row,
};

/// An undirected network of up to a few hundred nodes. Hubs are larger and are labelled first.
#[derive(Clone, Debug)]
pub struct Network {
    pub(crate) nodes: Vec<String>,
    pub(crate) edges: Vec<(usize, usize, f64)>,
    pub(crate) groups: Groups,
    pub(crate) values: Option<(String, Vec<f64>)>,
}

impl Network {
    /// Takes the names of the nodes, and edges as two indices and a weight. The weight sets the
    /// thickness of an edge, and its sign the colour.
    pub fn new(
        nodes: impl IntoIterator<Item: AsRef<str>>,
        edges: impl IntoIterator<Item = (usize, usize, f64)>,
    ) -> Self {
        let nodes = collect_strings(nodes);
        let edges = edges.into_iter().filter(|&(a, b, _)| a.max(b) < nodes.len()).collect();
        Self { nodes, edges, groups: Groups::default(), values: None }
    }

    /// Colours the nodes by group. An empty label is drawn in grey. Labels beyond the last node
    /// keep the colours of groups that only other figures show.
    pub fn groups(self, labels: impl IntoIterator<Item: AsRef<str>>) -> Self {
        Self { groups: Groups::new(labels), values: None, ..self }
    }

    /// Colours the nodes by a number instead, on a diverging key if any is negative.
    pub fn values(
        self,
        label: impl Into<String>,
        values: impl IntoIterator<Item: Borrow<f64>>,
    ) -> Self {
        Self {
            groups: Groups::default(),
            values: Some((label.into(), collect_numbers(values))),
            ..self
        }
    }

    /// Writes the nodes, which have no `to`, and then the edges.
    pub(super) fn fill_table(&self, table: Table) -> Table {
        let nodes = self.nodes.iter().enumerate().map(|(i, name)| {
            let value = self.values.as_ref().and_then(|(_, values)| values.get(i));
            row!["node", name, None::<&str>, self.groups.get_name(i), value]
        });
        let edges = self.edges.iter().map(|&(a, b, weight)| {
            row!["edge", &self.nodes[a], &self.nodes[b], None::<&str>, weight]
        });
        let header = ["kind", "node", "to", "group", "value"];
        table.header(header).rows(nodes.chain(edges)).drop_empty_columns()
    }
}
