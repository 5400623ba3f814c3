//! GraphML, the format in which Cytoscape, Gephi and igraph read networks.

use maud::{Html, html};

use crate::{Cell, Column, Table};

/// Renders an undirected graph. The first column of `nodes` has their ids, and the first two of
/// `edges` their ends. Every other column becomes an attribute.
///
/// ```
/// use sigfold_report::{Table, render_graphml};
///
/// let nodes = Table::new("nodes", "Nodes").texts("gene", ["A", "B<"]);
/// let edges = Table::new("edges", "Edges").texts("a", ["A"]).texts("b", ["B<"]).numbers("mi", [0.5]);
/// let edge = r#"<edge source="A" target="B&lt;"><data key="edge_mi">0.5</data></edge>"#;
/// assert!(render_graphml(&nodes, &edges).contains(edge));
/// ```
pub fn render_graphml(nodes: &Table, edges: &Table) -> String {
    let format_id = |table: &Table, row: usize, column: usize| {
        table.row(row).nth(column).map(format_cell).unwrap_or_default()
    };
    let graph = html! {
        (Html::from_already_escaped_const("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"))
        graphml xmlns="http://graphml.graphdrawing.org/xmlns" {
            // Cytoscape labels nodes by this attribute.
            key id="name" for="node" "attr.name"="name" "attr.type"="string" {}
            (render_keys("node", nodes, 1))
            (render_keys("edge", edges, 2))
            graph edgedefault="undirected" {
                @for row in 0..nodes.row_count() {
                    "\n"
                    node id=(format_id(nodes, row, 0)) {
                        data key="name" { (format_id(nodes, row, 0)) }
                        (render_attributes("node", nodes, row, 1))
                    }
                }
                @for row in 0..edges.row_count() {
                    "\n"
                    edge source=(format_id(edges, row, 0)) target=(format_id(edges, row, 1)) {
                        (render_attributes("edge", edges, row, 2))
                    }
                }
            }
        }
        "\n"
    };
    graph.into_string()
}

fn render_keys(owner: &str, table: &Table, skip_count: usize) -> Html {
    let get_type_name = |column: &Column| match column {
        Column::Text { .. } => "string",
        Column::Integer(_) => "int",
        Column::Number(_) => "double",
    };
    html! {
        @for (name, column) in table.columns().skip(skip_count) {
            key id={ (owner) "_" (name) } for=(owner) "attr.name"=(name) "attr.type"=(get_type_name(column)) {}
        }
    }
}

fn render_attributes(owner: &str, table: &Table, row: usize, skip_count: usize) -> Html {
    html! {
        @for (name, column) in table.columns().skip(skip_count) {
            @if column.get(row) != Cell::Missing {
                data key={ (owner) "_" (name) } { (format_cell(column.get(row))) }
            }
        }
    }
}

/// Formats a cell. Numbers keep all their digits, and XML permits no control characters.
fn format_cell(cell: Cell) -> String {
    match cell {
        Cell::Number(value) => value.to_string(),
        other => other.to_string().replace(char::is_control, " "),
    }
}
