use roxmltree::Document;
use sigfold_report::{Figure, Heatmap, KaplanMeier, Layer, Plot, SurvivalCurve, Xy};

use crate::{EXPECTED_TEXT, UNESCAPED_TEXT, plots::build_all_plot_kinds};

fn build_figure(plot: impl Into<Plot>) -> Figure {
    Figure::new("figure", "Figure", plot)
}

fn extract_texts(svg: &str) -> Vec<String> {
    let document = Document::parse(svg).unwrap();
    let nodes = document.descendants().filter(|node| node.is_text());
    nodes.filter_map(|node| node.text().map(String::from)).collect()
}

#[test]
fn text_is_escaped_in_every_plot_element() {
    for figure in build_all_plot_kinds(UNESCAPED_TEXT, &[0.2, 0.5, 0.9]) {
        let texts = extract_texts(&figure.to_svg());
        assert!(texts.iter().any(|text| text == EXPECTED_TEXT));
        // Wrapping and elision may split the text, but its dollar signs must be preserved.
        assert!(texts.iter().all(|text| !text.contains(";x")), "{texts:?}");
    }
}

#[test]
fn degenerate_values_give_valid_finite_and_deterministic_drawings() {
    let cases: [&[f64]; 12] = [
        &[],
        &[1.0],
        &[0.0; 3],
        &[-7.0; 3],
        &[f64::NAN; 3],
        &[f64::NEG_INFINITY, 1.0, f64::NAN, 2.0, f64::INFINITY],
        &[f64::MIN, 0.0, f64::MAX],
        &[f64::MAX; 2],
        &[0.0, 5e-324],
        &[1e-300, 1.0],
        &[1e15, 1e15 + 1.0],
        &[3.0, 2.0, -1.0],
    ];
    for values in cases {
        for text in ["", "a", &"very long ".repeat(60)] {
            for (kind, figure) in build_all_plot_kinds(text, values).iter().enumerate() {
                let svg = figure.to_svg();
                assert!(Document::parse(&svg).unwrap().root_element().has_attribute("viewBox"));
                assert!(!svg.contains("NaN") && !svg.contains("inf"), "{kind} of {values:?}");
                assert_eq!(svg, figure.to_svg());
                figure.to_table().write_tsv(std::io::sink()).unwrap();
            }
        }
    }
}

#[test]
fn a_dense_point_cloud_is_downsampled_but_keeps_its_outlier_and_its_data() {
    let point_count = 100_000;
    let x = (0..point_count).map(|i| f64::from(i).sin()).chain([3.0]);
    let y = (0..point_count).map(|i| (1.7 * f64::from(i)).sin()).chain([3.0]);
    let cloud = build_figure(Xy::new("x", "y").layer(Layer::points(x, y)));
    let svg = cloud.to_svg();
    assert!(svg.len() < 200_000, "{} bytes", svg.len());
    assert!(extract_texts(&svg).contains(&"(3, 3)".into()));
    assert_eq!(cloud.to_table().row_count(), 100_001);
}

#[test]
fn subjects_are_at_risk_up_to_and_at_their_exit() {
    let exits = [(10.0, false), (2.0, true), (4.0, true), (4.0, false), (7.0, false)];
    let curve = SurvivalCurve::new("All", [2.0, 4.0], [0.8, 0.6], exits);
    let survival = build_figure(KaplanMeier::new("Years", "Survival").curve(curve));
    let shown = extract_texts(&survival.to_svg()).join(" ");
    assert!(shown.contains("0 2 4 6 8 10 Years Number at risk All 5 5 4 2 1 1"), "{shown}");
    assert_eq!(survival.to_table().get_numbers("at_risk").unwrap(), [5.0, 4.0]);
}

#[test]
fn a_tree_orders_names_values_and_annotations_together() {
    let heatmap = Heatmap::new("z", ["gene"], ["a", "b", "c"], [1.0, 2.0, 3.0])
        .column_tree([(0, 2, 0.5), (1, 3, 1.0)])
        .annotate_categories("group", ["A", "B", ""]);
    let heatmap = build_figure(heatmap);
    let data = heatmap.to_table();
    assert_eq!(data.get_texts("column").unwrap(), ["b", "a", "c"]);
    assert_eq!(data.get_texts("group").unwrap(), ["B", "A", "NA"]);
    assert_eq!(data.get_numbers("gene").unwrap(), [2.0, 1.0, 3.0]);
    assert!(
        extract_texts(&heatmap.to_svg())
            .join("|")
            .contains("gene, b: 2|gene, a: 1|gene, c: 3|gene|b|a|c")
    );
}
