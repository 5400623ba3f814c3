use sigfold_report::{Block, Figure, Layer, Report, Summary, Table, Xy};

use crate::{UNESCAPED_TEXT, plots::build_all_plot_kinds, read_report_file};

fn list_paths(report: &Report) -> Vec<String> {
    report.render_files().iter().map(|file| file.path().to_owned()).collect()
}

#[test]
fn text_is_escaped_in_every_block() {
    let text = UNESCAPED_TEXT;
    let mut report = Report::new(text);
    report.push(Summary::new().conclusion(text).field(text, text));
    report.extend([Block::note(text), Block::warning(text)]);
    let kinds: [fn(&'static str) -> Block; 6] = [
        Block::heading,
        Block::paragraph,
        Block::preformatted,
        Block::methods,
        Block::citation,
        Block::command,
    ];
    report.extend(kinds.map(|block| block(text)));
    let table = Table::new(text, text).caption(text).texts(text, [text]);
    report.extend([table.clone().in_terminal(), table.file_only()]);
    report.extend(build_all_plot_kinds(text, &[0.2, 0.5]));

    let page = read_report_file(&report, "report.html");
    assert!(page.contains("<h1>&lt;/title&gt;&lt;i a=&quot;'&quot;&gt;&amp;amp;$x$"));
    assert!(!page.contains("<i a") && !page.contains("a=\"'"));
    for output in [page, report.to_terminal_text(), report.to_full_text()] {
        assert!(!output.contains(['\0', '\u{1b}', '\u{ffff}']));
    }
}

#[test]
fn blocks_are_ordered_by_kind_regardless_of_insertion_order() {
    let mut report = Report::new("Title");
    report.extend([Block::command("6th"), Block::citation("5th"), Block::citation("5th")]);
    report.extend([Block::methods("4th"), Block::note("3rd"), Block::paragraph("2nd")]);
    report.extend([Block::warning("1st"), Summary::new().conclusion("0th").into()]);
    let page = read_report_file(&report, "report.html");
    let order = ["0th", "1st", "<nav", "2nd", "3rd", "4th", "5th", "6th", "research use only"];
    assert!(order.map(|text| page.find(text).unwrap()).is_sorted());
    assert_eq!(page.matches("5th").count(), 1);
}

#[test]
fn the_page_embeds_the_font_once_and_each_svg_file_has_a_small_subset() {
    let figure = Figure::new("a", "A", Xy::new("Dose", "Response").title("Cohort"));
    let mut report = Report::new("Title");
    report.extend([figure.clone(), figure.clone()]);
    let (page, svg) =
        (read_report_file(&report, "report.html"), read_report_file(&report, "figures/a.svg"));
    assert_eq!(svg, figure.to_standalone_svg());
    roxmltree::Document::parse(&svg).unwrap();
    // One rule for each weight.
    assert_eq!([&page, &svg].map(|text| text.matches("@font-face").count()), [2, 2]);
    assert!(svg.len() - figure.to_svg().len() < 8_000, "{} bytes", svg.len());
}

#[test]
fn names_cannot_cause_path_traversal_or_collisions() {
    let mut report = Report::new("Title");
    let names = ["../../up", "C:\\a b", "Up", "up_2", "", "NUL", "-rf", &"é/x".repeat(200)];
    report.extend(names.map(|name| Table::new(name, "Table").column("n", [1])));
    let stems = ["up", "C_a_b", "Up_2", "up_2_2", "unnamed", "NUL_", "rf", &"x_".repeat(40)];
    assert_eq!(list_paths(&report)[1..], stems.map(|stem| format!("tables/{stem}.tsv")));
}

#[test]
fn large_data_are_written_to_files_that_the_page_links_to() {
    let values: Vec<f64> = (0..40_000).map(f64::from).collect();
    let line = Xy::new("x", "y").layer(Layer::line(&values, &values));
    let mut report = Report::new("Title");
    report.push(Table::new("all", "All").numbers("x", &values));
    report.push(Figure::new("own", "Own", line.clone()));
    report.push(Figure::new("shared", "Shared", line).data_in("all"));
    assert_eq!(
        list_paths(&report),
        [
            "report.html",
            "tables/all.tsv",
            "figures/own.svg",
            "tables/own_data.tsv",
            "figures/shared.svg"
        ]
    );
    let page = read_report_file(&report, "report.html");
    assert!(page.len() < 100_000 && page.contains("500 of 40000 rows"));
    assert!(page.contains(r#"href="tables/own_data.tsv""#));
    assert_eq!(read_report_file(&report, "tables/all.tsv").lines().count(), 40_001);
}
