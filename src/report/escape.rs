//! Names as each format can hold them. An ordinary name is unchanged in all.

/// Writes each character that `keep` refuses as `_xHHHH_`, the escape of SQL/XML (ISO 9075).
fn with_codes(name: &str, keep: impl Fn(usize, char) -> bool) -> String {
    let looks_like_code = |rest: &str| {
        let digits = rest.strip_prefix("_x").and_then(|rest| rest.get(..4));
        digits.is_some_and(|digits| digits.bytes().all(|byte| byte.is_ascii_hexdigit()))
    };
    let escape = |(at, character): (usize, char)| {
        if keep(at, character) && !looks_like_code(&name[at..]) {
            character.to_string()
        } else {
            format!("_x{:04X}_", u32::from(character))
        }
    };
    name.char_indices().map(escape).collect()
}

/// Letters that every edition of XML 1.0 allows in a name: Latin, Greek, Cyrillic and East Asian.
fn is_xml_letter(character: char) -> bool {
    matches!(character,
        'A'..='Z' | 'a'..='z' | '_' | 'À'..='Ö' | 'Ø'..='ö' | 'ø'..='ı'
        | '\u{391}'..='\u{3a1}' | '\u{3a3}'..='\u{3ce}' | '\u{410}'..='\u{44f}'
        | '\u{3041}'..='\u{3094}' | '\u{30a1}'..='\u{30fa}' | '\u{4e00}'..='\u{9fa5}'
        | '\u{ac00}'..='\u{d7a3}')
}

/// An attribute's name, in which XML has no escapes of its own.
pub(super) fn xml_name(name: &str) -> String {
    match name {
        "" => "_x_".to_owned(),
        "frameNum" | "xmlns" => with_codes(name, |at, _| at > 0),
        _ => with_codes(name, |at, character| {
            is_xml_letter(character) || at > 0 && matches!(character, '0'..='9' | '-' | '.')
        }),
    }
}

/// An attribute's value. Control characters cannot stand in XML even as references.
pub(super) fn xml_text(name: &str) -> String {
    with_codes(name, |_, c| !c.is_control() && !matches!(c, '\u{fffe}' | '\u{ffff}'))
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}

/// A string, with its quotes.
pub(super) fn json(name: &str) -> String {
    serde_json::Value::from(name).to_string()
}

/// A field of RFC 4180. A spreadsheet takes a leading apostrophe to mean text, not a formula.
pub(super) fn csv(name: &str) -> String {
    let guard = if name.starts_with(['=', '+', '-', '@', '\t', '\r']) { "'" } else { "" };
    if name.contains([',', ';', '\t', '"', '\n', '\r']) {
        format!("\"{guard}{}\"", name.replace('"', "\"\""))
    } else {
        format!("{guard}{name}")
    }
}

/// In MicroDVD, a bar breaks the line and braces hold commands.
pub(super) fn subtitle(name: &str) -> String {
    with_codes(name, |_, c| !c.is_control() && !matches!(c, '|' | '{' | '}'))
}

/// Spells out the characters that would steer a terminal, or that XML forbids.
///
/// ```
/// assert_eq!(vmaf::printable("a\x1b[2J"), r"a\u{1b}[2J");
/// ```
#[cfg(feature = "compare")]
pub fn printable(text: &str) -> String {
    let spell = |c: char| match c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}') {
        true => c.escape_default().to_string(),
        false => c.to_string(),
    };
    text.chars().map(spell).collect()
}
