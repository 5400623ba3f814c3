//! The bundled font, Liberation Sans, which has the advance widths of Arial.
//!
//! Figures are laid out by these widths. The page and the SVG files embed the glyphs that they use,
//! so the layout also holds in a browser without Arial. The SVG attribute `textLength` would be
//! smaller, but vector editors keep it when a label is edited, which distorts the new text.

mod subset;

use std::{collections::BTreeSet, sync::LazyLock};

use base64::{Engine, prelude::BASE64_STANDARD};
use ttf_parser::Face;

/// The `font-family` of figures. Editors ignore embedded fonts, so an installed font comes first.
pub(crate) const FONT_FAMILIES: &str =
    "Arial, Helvetica, Liberation Sans, sigfold-sans, sans-serif";
/// A subset is a modified version, which the licence forbids to use the name Liberation.
const SUBSET_FAMILY: &str = "sigfold-sans";
const LICENSE_COMMENT: &str = "/* Subset of Liberation Sans. Copyright 2010 Google Corporation, \
    2012 Red Hat, Inc. SIL Open Font License 1.1, openfontlicense.org */";

static REGULAR_FILE: &[u8] = include_bytes!("../fonts/LiberationSans-Regular.ttf");
static BOLD_FILE: &[u8] = include_bytes!("../fonts/LiberationSans-Bold.ttf");
static TYPEFACES: LazyLock<[Typeface; 2]> =
    LazyLock::new(|| Weight::ALL.map(|weight| Typeface::new(weight.font_file())));

#[derive(Clone, Copy, Debug)]
pub(crate) enum Weight {
    Regular,
    Bold,
}

impl Weight {
    pub const ALL: [Self; 2] = [Self::Regular, Self::Bold];

    /// The complete TrueType file.
    pub fn font_file(self) -> &'static [u8] {
        match self {
            Self::Regular => REGULAR_FILE,
            Self::Bold => BOLD_FILE,
        }
    }

    /// Returns the advance width of `character` in em, or `None` if the font has no glyph for it.
    pub fn get_advance(self, character: char) -> Option<f64> {
        let typeface = &TYPEFACES[self as usize];
        match typeface.ascii_advances.get(character as usize) {
            Some(&advance) => advance,
            None => read_advance(&typeface.face, character),
        }
    }

    fn face(self) -> &'static Face<'static> {
        &TYPEFACES[self as usize].face
    }

    fn name(self) -> &'static str {
        match self {
            Self::Regular => "Regular",
            Self::Bold => "Bold",
        }
    }

    fn to_css_value(self) -> u16 {
        self.face().weight().to_number()
    }
}

struct Typeface {
    face: Face<'static>,
    /// Cached, because label placement measures each text many times.
    ascii_advances: [Option<f64>; 128],
}

impl Typeface {
    fn new(font_file: &'static [u8]) -> Self {
        let face = Face::parse(font_file, 0).expect("the bundled font is valid");
        let ascii_advances =
            std::array::from_fn(|code| read_advance(&face, char::from(code as u8)));
        Self { face, ascii_advances }
    }
}

fn read_advance(face: &Face, character: char) -> Option<f64> {
    let advance = face.glyph_hor_advance(face.glyph_index(character)?)?;
    Some(f64::from(advance) / f64::from(face.units_per_em()))
}

/// The characters that one or more figures use, by weight.
#[derive(Default)]
pub(crate) struct CharacterSet([BTreeSet<char>; 2]);

impl CharacterSet {
    pub fn insert_text(&mut self, text: &str, weight: Weight) {
        self.0[weight as usize].extend(text.chars());
    }

    pub fn insert_all(&mut self, other: &Self) {
        for (characters, other_characters) in self.0.iter_mut().zip(&other.0) {
            characters.extend(other_characters);
        }
    }

    /// Builds `@font-face` rules for these characters. They need no escaping in XML or HTML.
    pub fn to_css(&self) -> String {
        let mut css = String::new();
        for (weight, characters) in Weight::ALL.into_iter().zip(&self.0) {
            let Some(font_file) = subset::build_subset(weight, characters) else { continue };
            if css.is_empty() {
                css += LICENSE_COMMENT;
            }
            css += &format!(
                "@font-face{{font-family:{SUBSET_FAMILY};font-weight:{};\
                 src:url(data:font/ttf;base64,",
                weight.to_css_value()
            );
            BASE64_STANDARD.encode_string(font_file, &mut css);
            css += ")}";
        }
        css
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn advances_are_those_of_arial() {
        let get_thousandths = |weight: Weight, character| {
            weight.get_advance(character).map(|advance| (1000.0 * advance).round() as u16)
        };
        assert_eq!(get_thousandths(Weight::Regular, '0'), Some(556));
        assert_eq!(get_thousandths(Weight::Regular, 'i'), Some(222));
        assert_eq!(get_thousandths(Weight::Bold, 'i'), Some(278));
        assert_eq!(get_thousandths(Weight::Regular, 'Ж'), Some(923));
        assert_eq!(get_thousandths(Weight::Regular, '漢'), None);
    }

    #[test]
    fn only_weights_with_a_used_glyph_are_embedded() {
        let mut characters = CharacterSet::default();
        characters.insert_text("漢", Weight::Regular);
        assert_eq!(characters.to_css(), "");
        characters.insert_text("a", Weight::Bold);
        let css = characters.to_css();
        assert!(css.contains("font-weight:700") && !css.contains("font-weight:400"), "{css}");
        assert!(FONT_FAMILIES.contains(SUBSET_FAMILY));
    }
}
