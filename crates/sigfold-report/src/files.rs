//! The files of a report, under names that are safe and unique.

use std::{
    borrow::Cow,
    collections::HashSet,
    io::{self, Write},
};

use crate::{
    Format, Report, Table,
    draw::draw_plot,
    html,
    named_blocks::{DrawnFigure, NamedTable},
};

const MAX_STEM_LENGTH: usize = 80;

/// One file of a report.
#[derive(Debug)]
pub struct File<'a> {
    path: String,
    contents: Contents<'a>,
}

#[derive(Debug)]
enum Contents<'a> {
    Text(String),
    Table(Cow<'a, Table>),
    /// An SVG, which is converted as it is written.
    Converted(String, Format),
}

impl File<'_> {
    /// The path inside the output directory, with `/` as the separator.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Writes the contents. The writer needs no buffer of its own.
    pub fn write_to(&self, mut writer: impl Write) -> io::Result<()> {
        match &self.contents {
            Contents::Text(text) => writer.write_all(text.as_bytes()),
            Contents::Table(table) => table.write_tsv(writer),
            Contents::Converted(svg, format) => format.write(svg, writer),
        }
    }
}

impl Report {
    /// Lists `report.html`, `tables/*.tsv` and `figures/*.svg`, drawing each figure once.
    ///
    /// The data of a figure are inside the page or, if large, in `tables/NAME_data.tsv`.
    pub fn render_files(&self) -> Vec<File<'_>> {
        self.render_files_with_formats(&[])
    }

    /// Lists the [files](Self::render_files), and each figure in the additional `formats`.
    pub fn render_files_with_formats(&self, formats: &[Format]) -> Vec<File<'_>> {
        let formats: Vec<_> =
            Format::ALL.into_iter().filter(|format| formats.contains(format)).collect();
        let (mut table_stems, mut figure_stems) = (Stems::default(), Stems::default());
        let tables: Vec<_> =
            self.tables().map(|table| table_stems.name_table(Cow::Borrowed(table))).collect();
        let figures: Vec<_> = self
            .figures()
            .map(|figure| {
                let existing_table = tables
                    .iter()
                    .find(|table| Some(&table.table.name) == figure.data_table_name.as_ref());
                let data = existing_table.cloned();
                DrawnFigure {
                    stem: figure_stems.reserve_stem(&figure.name),
                    figure,
                    drawing: draw_plot(&figure.plot),
                    data: data
                        .unwrap_or_else(|| table_stems.name_table(Cow::Owned(figure.to_table()))),
                }
            })
            .collect();

        let page = html::render_page(self, &tables, &figures, &formats);
        let mut files = vec![File { path: "report.html".into(), contents: Contents::Text(page) }];
        files.extend(tables.into_iter().map(build_table_file));
        for DrawnFigure { stem, drawing, data, .. } in figures {
            files.extend(formats.iter().map(|&format| File {
                path: format!("figures/{stem}.{}", format.extension()),
                contents: Contents::Converted(drawing.svg.clone(), format),
            }));
            let contents = Contents::Text(drawing.into_standalone_svg());
            files.push(File { path: format!("figures/{stem}.svg"), contents });
            if matches!(data.table, Cow::Owned(_)) && !data.can_embed() {
                files.push(build_table_file(data));
            }
        }
        files
    }
}

fn build_table_file(named: NamedTable) -> File {
    File { path: named.format_path(), contents: Contents::Table(named.table) }
}

/// The stems in use in one directory, in lower case because many file systems ignore case.
#[derive(Default)]
struct Stems(HashSet<String>);

impl Stems {
    fn name_table<'a>(&mut self, table: Cow<'a, Table>) -> NamedTable<'a> {
        NamedTable { stem: self.reserve_stem(&table.name), table }
    }

    fn reserve_stem(&mut self, name: &str) -> String {
        let words = name.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
        let mut base = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
        base.truncate(MAX_STEM_LENGTH);
        let base = match base.trim_start_matches('-') {
            "" => "unnamed".to_owned(),
            base if is_windows_device(base) => format!("{base}_"),
            base => base.to_owned(),
        };
        let (mut stem, mut suffix) = (base.clone(), 1);
        while !self.0.insert(stem.to_ascii_lowercase()) {
            suffix += 1;
            stem = format!("{base}_{suffix}");
        }
        stem
    }
}

fn is_windows_device(stem: &str) -> bool {
    matches!(
        stem.to_ascii_lowercase().as_bytes(),
        b"con"
            | b"prn"
            | b"aux"
            | b"nul"
            | [b'c', b'o', b'm', b'0'..=b'9']
            | [b'l', b'p', b't', b'0'..=b'9']
    )
}
