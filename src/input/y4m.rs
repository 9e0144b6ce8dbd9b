//! The headers of a YUV4MPEG2 stream.

use std::io::{self, BufRead, Read};

use super::Fault;
use super::facts::ratio;
use super::storage::{Extension, Storage};
use crate::{Colour, Format, Layout, Levels};

pub const MAGIC: &[u8] = b"YUV4MPEG2";
/// What stands before each frame, unless the frame has parameters.
pub const FRAME_MARKER: &[u8] = b"FRAME\n";
/// The longest header, of the stream or of a frame.
const MAX_LINE: u64 = 64 << 10;

pub struct Header {
    pub storage: Storage,
    pub rate: Option<f64>,
    pub pixel_aspect: Option<f64>,
    pub is_interlaced: bool,
}

pub fn read_header(source: &mut impl BufRead) -> Result<Header, Fault> {
    let line = read_line(source)?;
    if !line.starts_with(MAGIC) || !line.ends_with(b"\n") {
        return Err(Fault::Header(format!("it does not end within {} KiB", MAX_LINE >> 10)));
    }
    parse_tags(&String::from_utf8_lossy(&line[MAGIC.len()..])).map_err(Fault::Header)
}

/// Reads what stands before a frame, and says whether it is a frame's header.
pub fn read_frame_header(source: &mut impl BufRead) -> io::Result<bool> {
    let line = read_line(source)?;
    let word = line.split(u8::is_ascii_whitespace).next().unwrap_or_default();
    if line.ends_with(b"\n") || line.len() as u64 == MAX_LINE || !b"FRAME".starts_with(word) {
        return Ok(word == b"FRAME" && line.ends_with(b"\n"));
    }
    Err(io::ErrorKind::UnexpectedEof.into())
}

fn read_line(source: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    source.take(MAX_LINE).read_until(b'\n', &mut line)?;
    Ok(line)
}

fn parse_tags(tags: &str) -> Result<Header, String> {
    let tag = |prefix| tags.split_ascii_whitespace().rev().find_map(|tag| tag.strip_prefix(prefix));
    let side = |prefix, what| {
        let text = tag(prefix).ok_or_else(|| format!("it has no {what}"))?;
        text.parse::<usize>().map_err(|_| format!("the {what} cannot be {text:?}"))
    };
    let (width, height) = (side("W", "width")?, side("H", "height")?);
    let colour = tag("C").or(tag("XYSCSS=")).unwrap_or("420");
    let (layout, extension, depth) = parse_colour(&colour.to_ascii_lowercase())
        .ok_or_else(|| format!("the colour space {colour:?} is not known"))?;
    let format = Format::new(width, height, depth, layout).map_err(|error| error.to_string())?;
    let levels = match tag("XCOLORRANGE=") {
        Some("LIMITED") => Some(Levels::Limited),
        Some("FULL") => Some(Levels::Full),
        _ => None,
    };
    let format = format.with_colour(Colour { levels, ..Colour::default() });
    Ok(Header {
        storage: Storage { format, extension },
        rate: tag("F").and_then(ratio),
        pixel_aspect: tag("A").and_then(ratio),
        is_interlaced: matches!(tag("I"), Some("t" | "b")),
    })
}

/// The siting is left unstated, as programs write `420jpeg` whatever it is.
fn parse_colour(name: &str) -> Option<(Layout, Option<Extension>, u32)> {
    let (layout, extension, rest) = [
        ("mono", Layout::Yuv400, None),
        ("411", Layout::Yuv422, Some(Extension::QuarterChroma)),
        ("420", Layout::Yuv420, None),
        ("422", Layout::Yuv422, None),
        ("444alpha", Layout::Yuv444, Some(Extension::Alpha)),
        ("444", Layout::Yuv444, None),
    ]
    .into_iter()
    .find_map(|(start, layout, extension)| Some((layout, extension, name.strip_prefix(start)?)))?;
    let depth = match rest {
        "" | "jpeg" | "mpeg2" | "paldv" => 8,
        _ => rest.trim_start_matches('p').parse().ok()?,
    };
    Some((layout, extension, depth))
}

/// Whether these first bytes are those of a y4m with a plane of alpha.
pub fn has_alpha(head: &[u8]) -> bool {
    read_header(&mut &*head).is_ok_and(|header| header.storage.extension == Some(Extension::Alpha))
}
