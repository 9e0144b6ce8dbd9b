//! Where an output goes: a file that was checked before the work started, or standard output.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use crate::OutputFile;
use anyhow::{Context, Result};
use same_file::Handle;

pub struct Destination {
    pub path: PathBuf,
    /// `None` is standard output, under any of its names.
    file: Option<OutputFile>,
}

/// Equal for two names of one regular file.
#[derive(PartialEq, Eq, Hash)]
pub enum Identity {
    /// The hash of a handle. A batch has more files than may be open at once.
    Existing(u64),
    Planned(PathBuf),
}

impl Identity {
    fn existing(handle: Handle) -> Self {
        Self::Existing(BuildHasherDefault::<DefaultHasher>::default().hash_one(handle))
    }

    /// The path `-` is whatever standard input was redirected from.
    pub fn of_input(path: &Path) -> Option<Self> {
        if path == Path::new("-") {
            Handle::stdin().ok().map(Self::existing)
        } else {
            Self::of(path)
        }
    }

    /// Pipes and devices have none: writing to one replaces nothing.
    pub fn of(path: &Path) -> Option<Self> {
        if path.exists() {
            return path.is_file().then(|| Handle::from_path(path).ok())?.map(Self::existing);
        }
        let path = std::path::absolute(path).ok()?;
        Some(Self::Planned(path.parent()?.canonicalize().ok()?.join(path.file_name()?)))
    }
}

impl Destination {
    pub fn check(path: &Path) -> Result<Self> {
        let names = ["-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"].map(Path::new);
        let redirected = Handle::stdout().ok().map(Identity::existing);
        let is_stdout =
            names.contains(&path) || redirected.is_some_and(|to| Identity::of(path) == Some(to));
        let file = if is_stdout { None } else { Some(OutputFile::open(path)?) };
        Ok(Self { path: path.to_owned(), file })
    }

    pub fn is_stdout(&self) -> bool {
        self.file.is_none()
    }

    pub fn identity(&self) -> Option<Identity> {
        self.file.as_ref().and_then(|_| Identity::of(&self.path))
    }

    pub fn write(self, contents: impl Fn(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        if let Some(file) = self.file {
            return Ok(file.write(contents)?);
        }
        let mut stdout = BufWriter::new(io::stdout().lock());
        contents(&mut stdout)
            .and_then(|()| stdout.flush())
            .context("cannot write to standard output")
    }
}
