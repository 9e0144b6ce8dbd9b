//! The values of flags: ranges and numbers.

use std::ops::Range;

use crate::Precision;

/// `START:END`, where either may be left out.
pub fn range(text: &str) -> Result<Range<u32>, String> {
    let (start, end) = text.split_once(':').ok_or("expected START:END, START: or :END")?;
    let bound = |text: &str, open| match text {
        "" => Ok(open),
        _ => text.parse().map_err(|_| format!("{text:?} is not a frame's index")),
    };
    let range = bound(start, 0)?..bound(end, u32::MAX)?;
    if range.is_empty() { Err("END must be above START".into()) } else { Ok(range) }
}

/// A whole number as C writes it, which is how libvmaf's command reads one: 48, 0x30 or 060.
fn unsigned(text: &str) -> Option<u64> {
    let (digits, radix) = match text.trim().as_bytes() {
        [b'0', b'x' | b'X', ..] => (&text.trim()[2..], 16),
        [b'0', ..] => (text.trim(), 8),
        _ => (text.trim(), 10),
    };
    u64::from_str_radix(digits, radix).ok()
}

pub fn count(text: &str) -> Result<u32, String> {
    let count = unsigned(text).and_then(|count| count.try_into().ok());
    count.ok_or_else(|| format!("expected a whole number from 0 to {}", u32::MAX))
}

/// Up to 64 bits. Negative numbers wrap around, so that -1 has every bit set.
pub fn mask(text: &str) -> Result<u64, &'static str> {
    let negative = |size| unsigned(size).map(u64::wrapping_neg);
    text.strip_prefix('-').map_or_else(|| unsigned(text), negative).ok_or("expected a whole number")
}

pub fn precision(text: &str) -> Result<Precision, &'static str> {
    match (text, text.parse()) {
        ("full" | "max", _) => Ok(Precision::Full),
        (_, Ok(decimals @ 0..=17)) => Ok(Precision::Decimals(decimals)),
        _ => Err("expected `full`, or 0 to 17"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_and_ranges() {
        let masks = ["48", "0x30", "060", "0", "-1", "0xffffffffffffffff"];
        assert_eq!(masks.map(mask), [48, 48, 48, 0, !0, !0].map(Ok));
        assert!(["-1", "4294967296", "", "1e3"].map(count).iter().all(Result::is_err));
        assert_eq!(range("0100:"), Ok(100..u32::MAX));
        assert!(["5", "5:5", "a:b"].map(range).iter().all(Result::is_err));
    }
}
