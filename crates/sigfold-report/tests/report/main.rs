//! Tests of the renderers through the public interface.

mod export;
mod figures;
mod page;
mod plots;
mod tables;

/// Text that would be markup, mathematics or a terminal command if it were not escaped.
const UNESCAPED_TEXT: &str = "</title><i a=\"'\">&amp;$x$\u{0}\u{1b}\u{ffff}";
/// The expected form of that text after rendering and parsing.
const EXPECTED_TEXT: &str = "</title><i a=\"'\">&amp;$x$\u{fffd}\u{fffd}\u{fffd}";

fn read_report_file(report: &sigfold_report::Report, path: &str) -> String {
    let mut bytes = Vec::new();
    let files = report.render_files();
    files.iter().find(|file| file.path() == path).unwrap().write_to(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}
