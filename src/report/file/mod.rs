//! Replacing a file's contents without risking them.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::{Error, Result};

/// A path that is known to be writable, and whose contents stay until new ones are complete.
///
/// An ordinary file is replaced in one step, by a rename. Symbolic links are followed, and the
/// owner and permissions are kept. Where a rename cannot stand in for a write, as for a mount
/// point or a file with several names, it is rewritten in place once the new contents are sure to
/// fit. The path may also be a pipe or a device.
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
    target: Target,
}

#[derive(Debug)]
enum Target {
    /// An ordinary file or none yet, with its links resolved.
    Named(PathBuf),
    /// A file that the caller holds open, such as `/dev/fd/3`.
    Held(File),
    /// A pipe, a device, or a file that the shell shares with other output.
    Stream(File),
}

impl OutputFile {
    /// Checks that the path can be written, and changes nothing there.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref().to_owned();
        Ok(Self { target: Target::open(&path).map_err(|cause| failure(&path, cause))?, path })
    }

    /// Replaces the contents with what `contents` writes. It may be called several times, and must
    /// write the same each time.
    pub fn write(self, contents: impl Fn(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let fill = |file: &File| {
            let mut out = BufWriter::new(file);
            contents(&mut out).and_then(|()| out.flush())
        };
        let written = match &self.target {
            Target::Named(path) => replace(path, &fill),
            Target::Held(file) => rewrite(file, &fill),
            Target::Stream(file) => append(file, &fill).map(drop),
        };
        written.map_err(|cause| failure(&self.path, cause))
    }
}

impl Target {
    fn open(path: &Path) -> io::Result<Self> {
        let file = match (File::options().write(true).open(path), resolve(path)) {
            (Err(error), Some(new)) if error.kind() == ErrorKind::NotFound => {
                File::create_new(&new)?;
                return fs::remove_file(&new).map(|()| Self::Named(new));
            }
            (Ok(file), Some(resolved)) if file.metadata()?.is_file() => {
                return Ok(Self::Named(resolved));
            }
            (file, _) => file?,
        };
        let is_shared = ["/dev/stdout", "/dev/stderr"].map(Path::new).contains(&path);
        let is_stream = is_shared || !file.metadata()?.is_file();
        Ok(if is_stream { Self::Stream(file) } else { Self::Held(file) })
    }
}

/// The name at the end of any symbolic links, which need not exist. A descriptor has none.
fn resolve(path: &Path) -> Option<PathBuf> {
    const MOST_LINKS: usize = 40;
    let mut path = std::path::absolute(path).ok()?;
    for _ in 0..=MOST_LINKS {
        let folder = path.parent()?;
        let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
        if folder.starts_with("/proc") || folder == Path::new("/dev/fd") {
            return None;
        }
        match fs::read_link(&path) {
            Ok(target) => path = folder.join(target),
            Err(_) => return Some(path),
        }
    }
    None
}

/// Writes the new contents from a file's position on.
type Fill<'a> = &'a dyn Fn(&File) -> io::Result<()>;

fn replace(path: &Path, fill: Fill) -> io::Result<()> {
    let earlier = fs::metadata(path).ok();
    if let Some(successor) = successor(path, earlier.as_ref()) {
        fill(successor.as_file())?;
        if earlier.is_some() {
            // Some file systems report a lack of room only now.
            successor.as_file().sync_data()?;
        }
        if successor.persist(path).is_ok() {
            return Ok(());
        }
    }
    let file = File::options().write(true).create(true).truncate(false).open(path)?;
    rewrite(&file, fill).inspect_err(|_| drop(earlier.is_none().then(|| fs::remove_file(path))))
}

/// An empty file beside `path` that can take the place of the `earlier` one, if there can be one.
fn successor(path: &Path, earlier: Option<&fs::Metadata>) -> Option<NamedTempFile> {
    // An empty file has nothing to lose, and whoever made it may read it through that handle.
    if earlier.is_some_and(|earlier| earlier.len() == 0) {
        return None;
    }
    let mut builder = tempfile::Builder::new();
    builder.prefix(".vmaf-");
    let Some(earlier) = earlier else {
        // Unlike a temporary file, a new one has the permissions that the umask leaves.
        return builder.make_in(path.parent()?, |path| File::create_new(path)).ok();
    };
    let successor = builder.tempfile_in(path.parent()?).ok()?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};

        if earlier.nlink() > 1 {
            return None;
        }
        fchown(&successor, Some(earlier.uid()), Some(earlier.gid())).ok()?;
    }
    successor.as_file().set_permissions(earlier.permissions()).ok()?;
    Some(successor)
}

/// The new contents first go after the old, which proves that there is room for them.
fn rewrite(mut file: &File, fill: Fill) -> io::Result<()> {
    if append(file, fill)? == 0 {
        return Ok(());
    }
    file.rewind()?;
    fill(file)?;
    let length = file.stream_position()?;
    file.set_len(length)
}

/// Returns the earlier length, to which a failure cuts the file back.
fn append(mut file: &File, fill: Fill) -> io::Result<u64> {
    if !file.metadata()?.is_file() {
        return fill(file).map(|()| 0);
    }
    let length = file.seek(SeekFrom::End(0))?;
    fill(file).inspect_err(|_| drop(file.set_len(length)))?;
    Ok(length)
}

fn failure(path: &Path, cause: io::Error) -> Error {
    Error::system(format!("write {}", path.display()), cause)
}

#[cfg(test)]
mod tests;
