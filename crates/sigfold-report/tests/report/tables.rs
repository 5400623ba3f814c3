use sigfold_report::{Block, Column, Report, Summary, Table, row};

fn format_tsv(table: &Table) -> String {
    let mut bytes = Vec::new();
    table.write_tsv(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

#[test]
fn text_and_numbers_read_back_exactly() {
    let texts = ["tab\there", "two\nlines", "\"quoted\"", "", "µ", "a\r", "5'UTR"];
    let numbers = [0.1 + 0.2, -0.0, 100.0, 5e-324, f64::MAX, 1e21, f64::NEG_INFINITY];
    let written = format_tsv(&Table::new("t", "T").texts("text", texts).numbers("number", numbers));
    let mut reader = csv::ReaderBuilder::new().delimiter(b'\t').from_reader(written.as_bytes());
    let records: Vec<_> = reader.records().map(Result::unwrap).collect();
    assert_eq!(records.iter().map(|record| &record[0]).collect::<Vec<_>>(), texts);
    let bits = records.iter().map(|record| record[1].parse::<f64>().unwrap().to_bits());
    assert_eq!(bits.collect::<Vec<_>>(), numbers.map(f64::to_bits));
}

#[test]
fn formulas_are_escaped_and_negative_numbers_are_not() {
    let table = Table::new("t", "T").header(["=name", "n", "x"]).rows([
        row!["+1", -1, -2.0],
        row!["@a", None::<usize>, f64::NAN],
        row!["-b", 3, 0.5],
        row![None::<&str>, 4, 10.0],
    ]);
    assert_eq!(
        format_tsv(&table),
        "'=name\tn\tx\n'+1\t-1\t-2\n'@a\tNA\tNA\n'-b\t3\t0.5\nNA\t4\t10\n"
    );
}

#[test]
fn columns_widen_without_losing_digits() {
    let rows = [row![1, 1, 0.123456], row![2, 2.5, "none"]];
    let table = Table::new("t", "T").header(["count", "number", "text"]).rows(rows);
    assert!(matches!(table.get("count"), Some(Column::Integer(_))));
    assert_eq!(table.get_numbers("number").unwrap(), [1.0, 2.5]);
    assert_eq!(table.get_texts("text").unwrap(), ["0.123456", "none"]);
}

#[test]
fn the_terminal_shows_the_summary_flagged_tables_and_warnings() {
    let mut report = Report::new("Fit");
    report.extend([Block::warning("Few events."), Block::note("Logged.")]);
    let table =
        Table::new("auc", "AUC").texts("model", ["lasso", "a\tb"]).numbers("auc", [0.81234, 1.0]);
    report.push(table.in_terminal());
    report.push(Table::new("other", "Other").column("n", [1]));
    report.push(Summary::new().conclusion("It works.").field("Samples", 12).field("p", 0.5));
    let expected = "Fit\n\nIt works.\n  Samples  12\n  p        0.5\n\n\
        AUC\n  model    auc\n  lasso  0.812\n  a b        1\n\nWarning: Few events.\n";
    assert_eq!(report.to_terminal_text(), expected);
    assert!(
        report.to_full_text().contains("Note: Logged.") && report.to_full_text().contains("Other")
    );
}
