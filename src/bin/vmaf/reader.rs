//! Reads a video on a thread of its own, ahead of the scoring.

use std::ops::Range;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};

use anyhow::{Context, Result};
use vmaf::input::{InputError, Video};
use vmaf::{Picture, PicturePool};

use crate::inputs::Input;
use crate::terminal::Terminal;

const FRAMES_AHEAD: usize = 2;

/// What the scorers want frames to be read into.
pub struct Supply {
    pub pool: PicturePool,
    pub chroma: bool,
}

pub struct Reader {
    pub name: String,
    dropped: u64,
    can_seek: bool,
    /// The frames that have yet to be asked of the thread.
    unasked: Range<u32>,
    asked: usize,
    empty: Sender<(Picture, bool)>,
    filled: Receiver<Result<Option<Picture>, InputError>>,
    thread: JoinHandle<Video>,
}

impl Reader {
    pub fn start(input: Input, frames: Range<u32>, terminal: &Terminal) -> Result<Self> {
        let Input { mut video, dropped } = input;
        let (name, can_seek, terminal) = (video.name().into(), video.can_seek(), terminal.clone());
        let ((empty, to_fill), (deliver, filled)) = (mpsc::channel(), mpsc::channel());
        let thread = thread::Builder::new().name("vmaf-read".into()).spawn(move || {
            if let Err(error) = video.skip(dropped + u64::from(frames.start)) {
                let _ = deliver.send(Err(error));
            }
            for (mut picture, chroma) in to_fill {
                let read = if chroma { Video::read } else { Video::read_luma };
                let found = read(&mut video, &mut picture);
                for warning in video.take_warnings() {
                    terminal.warn(&format!("{}: ffmpeg says: {warning}", video.name()));
                }
                let _ = deliver.send(found.map(|found| found.then_some(picture)));
            }
            video
        })?;
        Ok(Self { name, dropped, can_seek, unasked: frames, asked: 0, empty, filled, thread })
    }

    /// Keeps the thread busy. Call it before each [`Self::next`].
    pub fn ask(&mut self, supply: &Supply) -> Result<()> {
        while self.asked <= FRAMES_AHEAD && self.unasked.next().is_some() {
            self.asked += 1;
            let _ = self.empty.send((supply.pool.get()?, supply.chroma));
        }
        Ok(())
    }

    pub fn next(&mut self) -> Result<Option<Picture>> {
        self.asked -= 1;
        Ok(self.filled.recv().with_context(|| format!("the reader of {} stopped", self.name))??)
    }

    /// How many frames the video has after the dropped ones, if that can be found by seeking.
    pub fn count(self) -> Option<u64> {
        drop(self.empty);
        let mut video = self.can_seek.then(|| self.thread.join().ok())??;
        video.skip(u64::MAX).ok().map(|()| video.position().saturating_sub(self.dropped))
    }
}
