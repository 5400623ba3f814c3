//! TrueType subsets of the bundled font, with the ten tables that browsers require.
//!
//! Outlines and advance widths are copied; hinting and kerning are dropped. A glyph takes about 100
//! bytes. The subsetter of the PDF export is unsuitable, because it keeps the hinting and
//! writes no `cmap` table. Byte offsets are those of the OpenType specification. The only input
//! files are the bundled ones, and a test covers all their characters.

use std::collections::BTreeSet;

use ttf_parser::{Face, GlyphId, Tag};

use super::{SUBSET_FAMILY, Weight};

/// The checksum of every valid font file.
const FILE_CHECKSUM: u32 = 0xB1B0_AFBA;
const GLYPH_HEADER_LENGTH: usize = 10;
// The flags of a component of a composite glyph.
const HAS_WORD_ARGUMENTS: u16 = 0x0001;
const HAS_SCALE: u16 = 0x0008;
const HAS_MORE_COMPONENTS: u16 = 0x0020;
const HAS_X_AND_Y_SCALE: u16 = 0x0040;
const HAS_MATRIX: u16 = 0x0080;
const HAS_INSTRUCTIONS: u16 = 0x0100;

/// Returns a font file with those of `characters` that the font has, or `None` if it has none.
pub(super) fn build_subset(weight: Weight, characters: &BTreeSet<char>) -> Option<Vec<u8>> {
    let face = weight.face();
    // Glyph 0 is `.notdef`. One glyph for each character follows, then the components.
    let (mut codes, mut glyph_ids) = (Vec::new(), vec![GlyphId(0)]);
    for &character in characters {
        if let Ok(code) = u16::try_from(character)
            && let Some(glyph_id) = face.glyph_index(character)
            && glyph_id.0 != 0
        {
            codes.push(code);
            glyph_ids.push(glyph_id);
        }
    }
    if codes.is_empty() {
        return None;
    }

    let (mut glyf, mut loca, mut hmtx) = (Vec::new(), vec![0; 4], Vec::new());
    let mut glyph_count = 0;
    while let Some(&glyph_id) = glyph_ids.get(usize::from(glyph_count)) {
        copy_outline(get_outline(face, glyph_id), &mut glyph_ids, &mut glyf);
        glyf.resize(glyf.len().next_multiple_of(2), 0);
        loca.extend((glyf.len() as u32).to_be_bytes());
        hmtx.extend(face.glyph_hor_advance(glyph_id)?.to_be_bytes());
        hmtx.extend(face.glyph_hor_side_bearing(glyph_id)?.to_be_bytes());
        glyph_count += 1;
    }

    let [mut head, mut hhea, mut maxp] =
        [b"head", b"hhea", b"maxp"].map(|tag| get_table(face, tag).to_vec());
    head[8..12].fill(0); // checksumAdjustment
    write_u16(&mut head, 50, 1); // indexToLocFormat: 32-bit offsets
    write_u16(&mut hhea, 34, glyph_count); // numberOfHMetrics
    write_u16(&mut maxp, 4, glyph_count); // numGlyphs
    let mut post = get_table(face, b"post")[..32].to_vec();
    write_u16(&mut post, 0, 3); // majorVersion: no glyph names
    Some(assemble_file(&[
        (b"OS/2", get_table(face, b"OS/2")),
        (b"cmap", &build_cmap(&codes)),
        (b"glyf", &glyf),
        (b"head", &head),
        (b"hhea", &hhea),
        (b"hmtx", &hmtx),
        (b"loca", &loca),
        (b"maxp", &maxp),
        (b"name", &build_name(weight)),
        (b"post", &post),
    ]))
}

fn get_table<'a>(face: &Face<'a>, tag: &[u8; 4]) -> &'a [u8] {
    face.raw_face().table(Tag::from_bytes(tag)).expect("the bundled font has the required tables")
}

fn get_outline<'a>(face: &Face<'a>, glyph_id: GlyphId) -> &'a [u8] {
    let has_long_offsets = read_u16(get_table(face, b"head"), 50) == 1;
    let loca = get_table(face, b"loca");
    let [start, end] = [glyph_id.0, glyph_id.0 + 1].map(usize::from).map(|index| {
        if has_long_offsets {
            u32::from_be_bytes(loca.as_chunks().0[index]) as usize
        } else {
            2 * usize::from(read_u16(loca, 2 * index))
        }
    });
    &get_table(face, b"glyf")[start..end]
}

/// Appends `outline` to `glyf` without its instructions, and its new components to `glyph_ids`.
fn copy_outline(outline: &[u8], glyph_ids: &mut Vec<GlyphId>, glyf: &mut Vec<u8>) {
    if outline.is_empty() {
        return;
    }
    // The contour count of a composite glyph is negative.
    if let Ok(contour_count) = usize::try_from(read_u16(outline, 0).cast_signed()) {
        let length_offset = GLYPH_HEADER_LENGTH + 2 * contour_count;
        let instruction_length = usize::from(read_u16(outline, length_offset));
        glyf.extend(&outline[..length_offset]);
        glyf.extend([0, 0]);
        glyf.extend(&outline[length_offset + 2 + instruction_length..]);
        return;
    }
    let (header, mut components) = outline.split_at(GLYPH_HEADER_LENGTH);
    glyf.extend(header);
    loop {
        let (flags, glyph_id) = (read_u16(components, 0), GlyphId(read_u16(components, 2)));
        let new_index = glyph_ids.iter().position(|&id| id == glyph_id).unwrap_or_else(|| {
            glyph_ids.push(glyph_id);
            glyph_ids.len() - 1
        });
        let optional_fields =
            [(HAS_WORD_ARGUMENTS, 2), (HAS_SCALE, 2), (HAS_X_AND_Y_SCALE, 4), (HAS_MATRIX, 8)];
        let present_fields = optional_fields.iter().filter(|(flag, _)| flags & flag != 0);
        let record_length = 6 + present_fields.map(|(_, length)| length).sum::<usize>();
        glyf.extend(encode_u16s([flags & !HAS_INSTRUCTIONS, new_index as u16]));
        glyf.extend(&components[4..record_length]);
        if flags & HAS_MORE_COMPONENTS == 0 {
            return;
        }
        components = &components[record_length..];
    }
}

/// Maps the ascending `codes` to glyphs 1, 2 and so on, in format 4 with one segment for each.
fn build_cmap(codes: &[u16]) -> Vec<u8> {
    let segment_count = codes.len() as u16 + 1;
    let iter_segment_codes = || codes.iter().copied().chain([u16::MAX]);
    let deltas = codes.iter().zip(1_u16..).map(|(&code, glyph_id)| glyph_id.wrapping_sub(code));
    // One subtable, for Unicode on Windows, at offset 12.
    let mut fields = vec![0, 1, 3, 1, 0, 12];
    fields.extend([4, 16 + 8 * segment_count, 0, 2 * segment_count]);
    fields.extend(compute_search_fields(segment_count, 2));
    fields.extend(iter_segment_codes().chain([0])); // endCode, reservedPad
    fields.extend(iter_segment_codes()); // startCode
    fields.extend(deltas.chain([1])); // idDelta
    fields.extend(iter_segment_codes().map(|_| 0)); // idRangeOffset
    encode_u16s(fields).collect()
}

/// Builds the family, subfamily, full and PostScript names, which are ranges of one string.
fn build_name(weight: Weight) -> Vec<u8> {
    let full_name = format!("{SUBSET_FAMILY}-{}", weight.name());
    let [family_length, full_length] = [SUBSET_FAMILY.len(), full_name.len()].map(|n| n as u16);
    let records = [
        (1, 0..family_length),
        (2, family_length + 1..full_length),
        (4, 0..full_length),
        (6, 0..full_length),
    ];
    let record_count = records.len() as u16;
    let mut fields = vec![0, record_count, 6 + 12 * record_count];
    for (name_id, range) in records {
        // Windows, UTF-16, US English.
        fields.extend([3, 1, 0x0409, name_id, 2 * range.len() as u16, 2 * range.start]);
    }
    encode_u16s(fields.into_iter().chain(full_name.encode_utf16())).collect()
}

/// Joins `tables`, which are sorted by tag, under a table directory with their checksums.
fn assemble_file(tables: &[(&[u8; 4], &[u8])]) -> Vec<u8> {
    let table_count = tables.len() as u16;
    let mut file: Vec<u8> = encode_u16s([1, 0, table_count]).collect();
    file.extend(encode_u16s(compute_search_fields(table_count, 16)));
    let directory_length = file.len() + 16 * tables.len();
    let (mut body, mut head_offset) = (Vec::new(), 0);
    for &(tag, table) in tables {
        let start = body.len();
        body.extend(table);
        body.resize(body.len().next_multiple_of(4), 0);
        let offset = directory_length + start;
        if tag == b"head" {
            head_offset = offset;
        }
        file.extend(tag);
        for field in [compute_checksum(&body[start..]), offset as u32, table.len() as u32] {
            file.extend(field.to_be_bytes());
        }
    }
    file.extend(body);
    let adjustment = FILE_CHECKSUM.wrapping_sub(compute_checksum(&file));
    file[head_offset + 8..][..4].copy_from_slice(&adjustment.to_be_bytes());
    file
}

/// Returns `searchRange`, `entrySelector` and `rangeShift` of a sorted array.
fn compute_search_fields(entry_count: u16, entry_size: u16) -> [u16; 3] {
    let exponent = entry_count.ilog2() as u16;
    let search_range = entry_size << exponent;
    [search_range, exponent, entry_count * entry_size - search_range]
}

fn compute_checksum(bytes: &[u8]) -> u32 {
    bytes.as_chunks().0.iter().fold(0, |sum, &word| sum.wrapping_add(u32::from_be_bytes(word)))
}

fn read_u16(bytes: &[u8], offset: usize) -> u16 {
    u16::from_be_bytes([bytes[offset], bytes[offset + 1]])
}

fn write_u16(bytes: &mut [u8], offset: usize, value: u16) {
    bytes[offset..offset + 2].copy_from_slice(&value.to_be_bytes());
}

fn encode_u16s(values: impl IntoIterator<Item = u16>) -> impl Iterator<Item = u8> {
    values.into_iter().flat_map(u16::to_be_bytes)
}

#[cfg(test)]
mod tests {
    use ttf_parser::OutlineBuilder;

    use super::*;

    /// The coordinates of each path segment.
    #[derive(Debug, Default, PartialEq)]
    struct Outline(Vec<Vec<f32>>);

    impl OutlineBuilder for Outline {
        fn move_to(&mut self, x: f32, y: f32) {
            self.0.push(vec![x, y]);
        }
        fn line_to(&mut self, x: f32, y: f32) {
            self.0.push(vec![x, y]);
        }
        fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
            self.0.push(vec![x1, y1, x, y]);
        }
        fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
            self.0.push(vec![x1, y1, x2, y2, x, y]);
        }
        fn close(&mut self) {
            self.0.push(Vec::new());
        }
    }

    fn read_glyph(face: &Face, character: char) -> Option<(Outline, u16, i16)> {
        let (glyph_id, mut outline) = (face.glyph_index(character)?, Outline::default());
        face.outline_glyph(glyph_id, &mut outline);
        Some((outline, face.glyph_hor_advance(glyph_id)?, face.glyph_hor_side_bearing(glyph_id)?))
    }

    #[test]
    fn every_character_keeps_its_outline_and_metrics() {
        for weight in Weight::ALL {
            let supported: Vec<_> =
                (' '..='\u{fffd}').filter(|&c| weight.get_advance(c).is_some()).collect();
            assert!(supported.len() > 2000);
            // In a small subset, composite glyphs need components that are not among its characters.
            for characters in supported.chunks(7).chain([&supported[..]]) {
                let file = build_subset(weight, &characters.iter().copied().collect()).unwrap();
                assert_eq!(compute_checksum(&file), FILE_CHECKSUM);
                let subset = Face::parse(&file, 0).unwrap();
                for &character in characters {
                    let expected = read_glyph(weight.face(), character);
                    assert_eq!(read_glyph(&subset, character), expected, "{character:?}");
                }
            }
        }
    }

    #[test]
    fn a_subset_has_no_other_characters_and_no_reserved_font_name() {
        let file = build_subset(Weight::Bold, &"é漢😀".chars().collect()).unwrap();
        let subset = Face::parse(&file, 0).unwrap();
        let is_mapped = ['é', 'e', '漢', '😀'].map(|c| subset.glyph_index(c).is_some());
        assert_eq!(is_mapped, [true, false, false, false]);
        let names: Vec<_> = subset.names().into_iter().filter_map(|n| n.to_string()).collect();
        assert_eq!(names, ["sigfold-sans", "Bold", "sigfold-sans-Bold", "sigfold-sans-Bold"]);
    }
}
