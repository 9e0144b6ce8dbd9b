//! Replacing a file's contents without risking them.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use crate::{Error, Result};

/// A path that is known to be writable, and whose contents stay until new ones are sure to fit.
///
/// The file is rewritten in place, not renamed over. So its links, permissions and open handles
/// stay good, and it may be a pipe, a device or a mount point.
///
/// ```no_run
/// let file = vmaf::OutputFile::open("scores.csv")?;
/// let scores = vmaf::Scorer::builder().build()?.finish()?;
/// file.write(|out| scores.write_log(out, vmaf::LogFormat::Csv))?;
/// # Ok::<(), vmaf::Error>(())
/// ```
#[derive(Debug)]
pub struct OutputFile {
    path: PathBuf,
    /// `None` if there was no such file.
    existing: Option<File>,
}

impl OutputFile {
    /// Checks that the path can be written, and changes nothing there.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref().to_owned();
        let existing = match File::create_new(&path) {
            Ok(_) => fs::remove_file(&path).map(|()| None),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                File::options().write(true).create(true).truncate(false).open(&path).map(Some)
            }
            Err(error) => Err(error),
        };
        Ok(Self { existing: existing.map_err(|cause| failure(&path, cause))?, path })
    }

    /// Replaces the contents with what `contents` writes. It may be called twice, and must write
    /// the same each time.
    pub fn write(self, contents: impl Fn(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let write_to = |file: &File| {
            let mut out = BufWriter::new(file);
            contents(&mut out).and_then(|()| out.flush())
        };
        let is_shared = ["/dev/stdout", "/dev/stderr"].map(Path::new).contains(&&*self.path);
        let written = match self.existing {
            Some(file) => replace(&file, is_shared, write_to),
            None => File::create(&self.path).and_then(|file| {
                write_to(&file).inspect_err(|_| drop(fs::remove_file(&self.path)))
            }),
        };
        written.map_err(|cause| failure(&self.path, cause))
    }
}

/// The new contents first go after the old, which proves that there is room for them. A file that
/// the shell shares with other output keeps what it has.
fn replace(
    mut file: &File,
    is_shared: bool,
    write_to: impl Fn(&File) -> io::Result<()>,
) -> io::Result<()> {
    if !file.metadata()?.is_file() {
        return write_to(file);
    }
    let old_length = file.seek(SeekFrom::End(0))?;
    write_to(file).inspect_err(|_| drop(file.set_len(old_length)))?;
    if old_length == 0 || is_shared {
        return Ok(());
    }
    file.rewind()?;
    write_to(file)?;
    let length = file.stream_position()?;
    file.set_len(length)
}

fn failure(path: &Path, cause: io::Error) -> Error {
    Error::system(format!("write {}", path.display()), cause)
}
