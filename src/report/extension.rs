//! What the name of an output file promises.

use std::path::Path;

use crate::{Error, Result};

/// Extensions that promise a format. Any other, such as `.log` or `.txt`, may hold anything.
const PROMISES: &str = "ass avif bmp bz2 csv eps gif gz htm html jpeg jpg json jsonl mkv mov mp4 \
    ndjson ods parquet pdf png srt sub svg tif tiff toml tsv vtt webm webp xls xlsx xml xz yaml yml \
    zip zst";

/// Of the `formats` that can be written, the one with the path's extension, or else the first. An
/// extension that promises any other format is an error.
pub(crate) fn by_extension<T: Copy>(path: &Path, formats: &[(&str, T)]) -> Result<T> {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    match formats.iter().find(|(known, _)| extension == *known) {
        Some(&(_, format)) => Ok(format),
        None if PROMISES.split(' ').any(|known| extension == known) => {
            let known: Vec<_> = formats.iter().map(|(known, _)| format!("*.{known}")).collect();
            Err(Error::InvalidArgument(format!(
                "{} would not hold what its name says; call it {}",
                path.display(),
                known.join(" or ")
            )))
        }
        None => Ok(formats[0].1),
    }
}
