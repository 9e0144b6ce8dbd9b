use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::OutputFile;
use crate::Result;

/// A folder, and the path of a log in it.
fn folder() -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("log");
    (folder, path)
}

/// Writes `text`, and ends as `then` does.
fn write_and(path: &Path, text: &str, then: impl Fn() -> io::Result<()>) -> Result<()> {
    let file = OutputFile::open(path)?;
    file.write(|out| out.write_all(text.as_bytes()).and(out.flush()).and(then()))
}

fn write(path: &Path, text: &str) {
    write_and(path, text, || Ok(())).unwrap();
}

fn fail_to_write(path: &Path) {
    let error = write_and(path, "half", || Err(io::Error::other("the disk is full"))).unwrap_err();
    assert!(error.to_string().ends_with("log: the disk is full"));
}

fn read(path: &Path) -> Option<String> {
    fs::read_to_string(path).ok()
}

#[test]
fn a_file_changes_only_when_a_write_succeeds() {
    let (folder, path) = folder();
    drop(OutputFile::open(&path).unwrap());
    fail_to_write(&path);
    assert!(!path.exists());
    write(&path, "the first log");
    fail_to_write(&path);
    assert_eq!(read(&path).unwrap(), "the first log");
    write(&path, "shorter");
    assert_eq!(read(&path).unwrap(), "shorter");
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    assert!(OutputFile::open(folder.path()).is_err());
}

#[test]
fn a_process_that_dies_while_it_writes_leaves_the_earlier_file_or_none() {
    let (_folder, path) = folder();
    for (earlier, text) in [(None, "the first log"), (Some("the first log"), "the second")] {
        let what_a_signal_leaves = || {
            assert_eq!(read(&path).as_deref(), earlier);
            Ok(())
        };
        write_and(&path, text, what_a_signal_leaves).unwrap();
        assert_eq!(read(&path).unwrap(), text);
    }
}

#[test]
fn an_empty_file_can_be_read_through_the_handle_that_made_it() {
    let (_folder, path) = folder();
    let made = File::create_new(&path).unwrap();
    write(&path, "a log");
    assert_eq!(io::read_to_string(made).unwrap(), "a log");
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn permissions_are_kept_or_are_those_of_any_new_file() {
        let (folder, path) = folder();
        let mode = |file: &File| file.metadata().unwrap().permissions().mode() & 0o777;
        write(&path, "first");
        let usual = mode(&File::create(folder.path().join("other")).unwrap());
        assert_eq!(mode(&File::open(&path).unwrap()), usual);
        fs::set_permissions(&path, PermissionsExt::from_mode(0o660)).unwrap();
        write(&path, "second");
        assert_eq!(mode(&File::open(&path).unwrap()), 0o660);
    }

    #[test]
    fn symbolic_links_are_followed_even_to_a_file_that_is_not_there_yet() {
        let (folder, path) = folder();
        let target = folder.path().join("runs/7");
        fs::create_dir(folder.path().join("runs")).unwrap();
        symlink("runs/latest", &path).unwrap();
        symlink("7", folder.path().join("runs/latest")).unwrap();
        fail_to_write(&path);
        assert!(!target.exists());
        for text in ["first", "second"] {
            write(&path, text);
            assert!(path.is_symlink() && read(&target).unwrap() == text);
        }
    }

    #[test]
    fn every_name_of_a_file_gets_the_new_contents() {
        let (folder, path) = folder();
        let twin = folder.path().join("twin");
        write(&path, "the first log");
        fs::hard_link(&path, &twin).unwrap();
        fail_to_write(&path);
        assert_eq!(read(&twin).unwrap(), "the first log");
        write(&path, "shorter");
        assert_eq!(read(&twin).unwrap(), "shorter");
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_descriptor_gets_the_new_contents() {
        let (_folder, path) = folder();
        write(&path, "the first log");
        let held = File::open(&path).unwrap();
        write(format!("/dev/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&held)).as_ref(), "shorter");
        assert_eq!(io::read_to_string(held).unwrap(), "shorter");
    }
}
