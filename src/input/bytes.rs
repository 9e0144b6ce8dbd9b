//! The bytes of a file or a pipe.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, IoSliceMut, Read, Seek, SeekFrom, Write};

/// Holds a header. Frames are larger, so they bypass the buffer.
const BUFFER: usize = 256;
/// Few calls to the system, into memory that stays in the cache.
const PASSED_AT_ONCE: u64 = 64 << 10;
/// The most of a pipe that is kept to be read again.
const MAX_REPLAY: usize = 256 << 20;

pub enum Bytes {
    File { reader: BufReader<File>, size: u64 },
    Pipe { ahead: Cursor<Vec<u8>>, reader: BufReader<Box<dyn Read + Send>> },
}

impl Bytes {
    pub fn from_file(file: File) -> io::Result<Self> {
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            widen_pipe(&file);
            return Ok(Self::from_pipe(file));
        }
        Ok(Self::File { reader: BufReader::with_capacity(BUFFER, file), size: metadata.len() })
    }

    pub fn from_pipe(pipe: impl Read + Send + 'static) -> Self {
        let reader = BufReader::with_capacity(BUFFER, Box::new(pipe) as _);
        Self::Pipe { ahead: Cursor::default(), reader }
    }

    /// The bytes that are left, if this is a file.
    pub fn remaining(&mut self) -> io::Result<Option<u64>> {
        match self {
            Self::File { reader, size } => Ok(Some(size.saturating_sub(reader.stream_position()?))),
            Self::Pipe { .. } => Ok(None),
        }
    }

    /// The next `count` bytes, or as many as there are. They stay unread.
    pub fn peek(&mut self, count: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.take(count as u64).read_to_end(&mut bytes)?;
        self.unread(bytes.clone()).map(|()| bytes)
    }

    /// Puts `bytes` before the next. In a file they must be those that were read last.
    pub fn unread(&mut self, mut bytes: Vec<u8>) -> io::Result<()> {
        match self {
            Self::File { reader, .. } => reader.seek_relative(-(bytes.len() as i64)),
            Self::Pipe { ahead, .. } => {
                ahead.read_to_end(&mut bytes)?;
                *ahead = Cursor::new(bytes);
                Ok(())
            }
        }
    }

    /// Writes what a pipe holds to `output`, until either ends. It all stays unread.
    pub fn replay(&mut self, output: &mut impl Write) -> io::Result<()> {
        let Self::Pipe { ahead, reader } = self else {
            return Err(io::ErrorKind::Unsupported.into());
        };
        let (mut written, mut chunk) = (ahead.position() as usize, vec![0; 64 << 10]);
        while ahead.get_ref().len() < MAX_REPLAY {
            output.write_all(&ahead.get_ref()[written..])?;
            written = ahead.get_ref().len();
            match reader.read(&mut chunk)? {
                0 => break,
                count => ahead.get_mut().extend(&chunk[..count]),
            }
        }
        Ok(())
    }

    /// How many of the next `count` bytes exist. A pipe is drained of them.
    pub fn available(&mut self, count: usize) -> io::Result<usize> {
        match self.remaining()? {
            Some(remaining) => Ok(remaining.min(count as u64) as usize),
            None => Ok(self.peek(count)?.len()),
        }
    }

    /// Passes over exactly `count` bytes.
    pub fn pass(&mut self, count: u64) -> io::Result<()> {
        let passed = match (self.remaining()?, &mut *self) {
            (Some(remaining), Self::File { reader, .. }) => {
                reader.seek_relative(count.min(remaining) as i64).map(|()| remaining)?
            }
            _ => {
                let chunk = count.min(PASSED_AT_ONCE) as usize;
                io::copy(&mut BufReader::with_capacity(chunk, self.take(count)), &mut io::sink())?
            }
        };
        if passed < count { Err(io::ErrorKind::UnexpectedEof.into()) } else { Ok(()) }
    }

    /// Returns to where a file had `remaining` bytes left.
    pub fn go_back(&mut self, remaining: u64) -> io::Result<()> {
        match self {
            Self::File { reader, size } => {
                reader.seek(SeekFrom::Start(*size - remaining)).map(drop)
            }
            Self::Pipe { .. } => Err(io::ErrorKind::NotSeekable.into()),
        }
    }

    /// Fills all of `rows`, with as few calls to the system as it allows.
    pub fn fill_rows(&mut self, mut rows: &mut [IoSliceMut]) -> io::Result<()> {
        while !rows.is_empty() {
            match self.current().read_vectored(rows) {
                Ok(0) => return Err(io::ErrorKind::UnexpectedEof.into()),
                Ok(count) => IoSliceMut::advance_slices(&mut rows, count),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    fn current(&mut self) -> &mut dyn BufRead {
        match self {
            Self::File { reader, .. } => reader,
            Self::Pipe { ahead, reader } => {
                if ahead.position() < ahead.get_ref().len() as u64 {
                    return ahead;
                }
                *ahead = Cursor::default();
                reader
            }
        }
    }
}

impl Read for Bytes {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.current().read(buffer)
    }
}

impl BufRead for Bytes {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.current().fill_buf()
    }

    fn consume(&mut self, count: usize) {
        self.current().consume(count);
    }
}

/// With the usual 64 KiB, the two ends of a pipe wake each other fifty times a 1080p frame.
#[cfg(target_os = "linux")]
pub fn widen_pipe(pipe: &impl std::os::fd::AsFd) {
    // A refusal costs only speed.
    let _ = rustix::pipe::fcntl_setpipe_size(pipe, 1 << 20);
}

#[cfg(not(target_os = "linux"))]
pub fn widen_pipe<T>(_: &T) {}
