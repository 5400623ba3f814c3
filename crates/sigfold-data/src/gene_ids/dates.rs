//! Gene symbols that a spreadsheet converted to dates.

use chrono::{Datelike, NaiveDate};

use super::find_approved_symbol;
use crate::names::has_word;

/// The abbreviations of the months in English and, for the months that genes become, in the
/// other languages of Western Europe.
const MONTHS: [&str; 12] = [
    "jan",
    "feb",
    "mar mrz mär märz mars mrt",
    "apr",
    "may",
    "jun",
    "jul",
    "aug",
    "sep sept set",
    "oct okt ott out",
    "nov",
    "dec dez déc dic",
];
/// The separators of a date, with the Chinese, Japanese and Korean signs for year, month and day.
const SEPARATORS: [char; 10] = ['-', '.', ' ', '/', '年', '月', '日', '년', '월', '일'];
/// The serial numbers that spreadsheets give to the days of the years 2000 to 2039.
const SERIALS: std::ops::Range<i32> = 36526..51136;
const SERIAL_OF_1970: i32 = 25569;

/// Returns `None` if `id` is not a date; otherwise the original symbol, if it is unambiguous.
pub fn recover_symbol(id: &str) -> Option<Option<String>> {
    if id.len() > 19 || !id.contains(SEPARATORS) {
        return None;
    }
    let id = id.to_lowercase();
    let parts: Vec<&str> = id.split(SEPARATORS).filter(|part| !part.is_empty()).collect();
    let parse_month =
        |part: &str| MONTHS.iter().position(|names| has_word(names, part)).map(|index| index + 1);
    let parse_number = |part: &str| part.parse::<usize>().ok();
    let (month, day) = match parts[..] {
        [year, month, day, ..] if year.len() == 4 && parse_number(month).is_some() => {
            // Some locales parse the number as a year, and then the day is 1.
            if parse_number(day) == Some(1) && (2002..=2015).contains(&parse_number(year)?) {
                return Some(None);
            }
            parse_number(year).and(parse_number(month).zip(parse_number(day)))?
        }
        [month, day] if id.contains(['月', '월']) => {
            parse_number(month).zip(parse_number(day))?
        }
        // The order of day and month is unknown, unless only one order is a gene.
        [first, second, year]
            if year.len() == 4
                && let Some((first, second)) = parse_number(first).zip(parse_number(second)) =>
        {
            match parse_number(year)
                .map(|_| (may_be_gene(first, second), may_be_gene(second, first)))?
            {
                (true, true) if first != second => return Some(None),
                (true, _) => (first, second),
                (false, true) => (second, first),
                (false, false) => return None,
            }
        }
        [first, second] | [first, second, _] => parse_month(second)
            .zip(parse_number(first))
            .or(parse_month(first).zip(parse_number(second)))?,
        _ => return None,
    };
    Some(get_symbol(month, day))
}

/// Like [`recover_symbol`], for a date's serial number that is no Entrez id and may be a gene.
pub fn recover_symbol_from_serial(id: &str) -> Option<Option<String>> {
    let serial = id
        .parse()
        .ok()
        .filter(|serial| SERIALS.contains(serial) && find_approved_symbol(id).is_none())?;
    let date = NaiveDate::from_epoch_days(serial - SERIAL_OF_1970)?;
    recover_symbol(&date.to_string())
        .filter(|_| may_be_gene(date.month() as usize, date.day() as usize))
}

/// 1 and 2 March have no single symbol, since each corresponds to two genes.
fn may_be_gene(month: usize, day: usize) -> bool {
    (month == 3 && day < 3) || get_symbol(month, day).is_some()
}

fn get_symbol(month: usize, day: usize) -> Option<String> {
    match (month, day) {
        // Both MARC1 and MARCH1 become 1-Mar, and so on for 2.
        (3, 3..=11) => Some(format!("MARCH{day}")),
        (9, 1..=14) => Some(format!("SEPT{day}")),
        (9, 15) => Some("SEP15".to_owned()),
        (12, 1) => Some("DEC1".to_owned()),
        (10, 4) => Some("OCT4".to_owned()),
        _ => None,
    }
}
