//! Reads an encoded file on the GPU: FFmpeg takes the packets out of it, and NVDEC decodes them.

use std::io::Read;

use super::bytes::Bytes;
use super::child::Child;
use super::ffmpeg::PACKET_DELAY;
use super::index::{Cue, is_same_time};
use super::nut::Nut;
use super::nvdec::{self, Codec, Failure, Session, Setup};
use super::{Clip, Fault};
use crate::convert::{Thumbnail, View};
use crate::memory::{Lease, Pool};
use crate::picture::Channels;
use crate::{DevicePicture, Gpu};

/// A GPU's video engines, with the sessions that one video has had on them. Clones share those.
#[derive(Clone)]
pub(crate) struct Engines {
    gpu: Gpu,
    /// Opening one takes as long as decoding thirty frames.
    sessions: Pool<Session>,
}

impl Engines {
    pub fn new(gpu: &Gpu) -> Self {
        Self { gpu: gpu.clone(), sessions: Pool::default() }
    }

    fn session(&self, setup: Setup) -> Result<Lease<Session>, Failure> {
        let spare = self.sessions.spares().pop();
        let mut session = spare.map_or_else(|| Session::open(&self.gpu, setup), Ok)?;
        session.restart();
        Ok(self.sessions.adopt(session))
    }
}

pub(crate) struct DeviceReader {
    child: Child,
    pipe: Bytes,
    nut: Nut,
    session: Lease<Session>,
    cue: Cue,
    /// The next packet and its timestamp.
    packet: Vec<u8>,
    pts: Option<i64>,
    is_flushed: bool,
}

/// Why a [`DeviceReader`] stopped.
pub(crate) enum Stop {
    /// The card cannot go on, and FFmpeg can.
    Unsupported(String),
    Fault(Fault),
}

impl Stop {
    pub(super) fn unsupported(why: impl ToString) -> Self {
        Self::Unsupported(why.to_string())
    }
}

impl<F: Into<Fault>> From<F> for Stop {
    fn from(fault: F) -> Self {
        Self::Fault(fault.into())
    }
}

fn stop(failure: Failure) -> Stop {
    match failure {
        Failure::Unsupported(why) => Stop::Unsupported(why),
        Failure::Damaged(why) => Fault::Damaged(why).into(),
    }
}

impl Clip {
    /// How many engines of `gpu` can decode it.
    pub fn engines(&self, gpu: &Gpu) -> usize {
        let engines = |codec| nvdec::engines(gpu, codec, self.facts.format).ok();
        self.device_codec().and_then(engines).unwrap_or(0)
    }

    fn device_codec(&self) -> Option<Codec> {
        Codec::named(self.facts.codec.as_deref().filter(|_| self.suits_nvdec())?)
    }
}

impl DeviceReader {
    pub(super) fn start(
        clip: &Clip,
        engines: &Engines,
        cue: Cue,
        channels: Channels,
    ) -> Result<Self, Stop> {
        let (codec, decoding) =
            clip.device_codec().zip(clip.decoding()).ok_or(Stop::unsupported("the codec"))?;
        let filter = match codec {
            Codec::H264 => "h264_mp4toannexb",
            Codec::Hevc => "hevc_mp4toannexb",
            Codec::Vp9 | Codec::Av1 => "null",
        };
        let (child, output) = decoding.copy(&cue, filter)?;
        let (mut pipe, mut nut, mut packet) =
            (Bytes::from_pipe(output), Nut::default(), Vec::new());
        // A seek may land some groups early.
        let pts = loop {
            let pts = read_packet(&mut nut, &mut pipe, &mut packet)?
                .ok_or(Stop::unsupported("no key frame"))?;
            let time = nut.streams[0].seconds(pts) - PACKET_DELAY;
            if cue.key().is_none_or(|key| is_same_time(key.time, time)) {
                break Some(pts);
            }
        };
        let (extradata, colour) = (nut.streams[0].extradata.clone(), clip.facts.format.colour());
        let session =
            engines.session(Setup { codec, extradata, channels, colour }).map_err(stop)?;
        Ok(Self { child, pipe, nut, session, cue, packet, pts, is_flushed: false })
    }

    /// The next frame, with its time in seconds.
    pub fn next(&mut self) -> Result<Option<(DevicePicture, f64)>, Stop> {
        loop {
            while let Some((picture, pts)) = self.session.next_frame() {
                let time = self.nut.streams[0].seconds(pts) - PACKET_DELAY;
                if time >= self.cue.start() && self.cue.end().is_err() {
                    return Ok(Some((picture, self.cue.advance(time).map_err(Stop::unsupported)?)));
                }
            }
            match self.pts {
                Some(pts) => {
                    self.session.feed(&self.packet, pts).map_err(stop)?;
                    self.child.check()?;
                    self.pts = read_packet(&mut self.nut, &mut self.pipe, &mut self.packet)?;
                }
                None if self.is_flushed => {
                    return self.cue.end().map(|()| None).map_err(Stop::unsupported);
                }
                None => {
                    self.child.finish()?;
                    self.session.flush().map_err(stop)?;
                    self.is_flushed = true;
                }
            }
        }
    }

    pub fn thumbnail(&mut self, picture: &DevicePicture, view: View) -> Result<Thumbnail, Stop> {
        self.session.thumbnail(picture, view).map_err(stop)
    }
}

/// Reads the next packet into `bytes`, and gives its timestamp.
fn read_packet(nut: &mut Nut, pipe: &mut Bytes, bytes: &mut Vec<u8>) -> Result<Option<i64>, Fault> {
    let Some(packet) = nut.next(pipe)? else { return Ok(None) };
    bytes.clone_from(&packet.prefix);
    bytes.resize(packet.prefix.len() + packet.stored, 0);
    pipe.read_exact(&mut bytes[packet.prefix.len()..])?;
    Ok(Some(packet.pts))
}
