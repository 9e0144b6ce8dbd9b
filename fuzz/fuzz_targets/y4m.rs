//! Any bytes after the y4m signature give frames or an error, and as many read as skipped.
#![no_main]

use std::io::Cursor;

use vmaf::input::Video;
use vmaf::{Format, Picture};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let open = || Video::from_reader("fuzz", Cursor::new([b"YUV4MPEG2 ", bytes].concat()), None);
    let (Ok(mut read), Ok(mut skipped)) = (open(), open()) else { return };
    let skip = skipped.skip(u64::MAX);
    let stored = read.format();
    // A stream with no frames may claim any size within the limits.
    if stored.width() * stored.height() > bytes.len() {
        return assert_eq!(skipped.position(), 0);
    }
    let depth = if bytes.len().is_multiple_of(2) { stored.depth() } else { 16 };
    let format = Format::new(stored.width(), stored.height(), depth, stored.layout()).unwrap();
    let mut picture = Picture::new(format).unwrap();
    let end = loop {
        match read.read(&mut picture) {
            Ok(true) => {}
            end => break end,
        }
    };
    assert_eq!((read.position(), end.is_ok()), (skipped.position(), skip.is_ok()));
});
