//! Removes the characters that are unsafe in XML or in a terminal.

/// Replaces the characters that XML forbids or a terminal interprets, except tab and line feed.
pub(crate) fn sanitise_text(text: &str) -> String {
    let is_unsafe = |c| matches!(c, '\0'..='\x08' | '\x0b'..='\x1f' | '\x7f'..='\u{9f}' | '\u{fffe}' | '\u{ffff}');
    text.replace(is_unsafe, "\u{fffd}")
}

/// Sanitises `text` and replaces its tabs and line breaks with spaces.
pub(crate) fn sanitise_line(text: &str) -> String {
    sanitise_text(&text.replace(['\t', '\n', '\r'], " "))
}
