//! Answers the parser's events, from a range's packets to its frames. The context is current.

use std::collections::VecDeque;
use std::ffi::c_int;

use super::account::Account;
use super::annex_b::Contents;
use super::decoder::{Decoder, Sequence};
use super::parser::{Event, Parser};
use super::references::References;
use super::sys::*;
use super::{Codec, Failure, Setup};
use crate::DevicePicture;
use crate::cuda::{Gpu, Stream};
use crate::picture::DevicePool;

pub struct Output {
    pub gpu: Gpu,
    setup: Setup,
    pub stream: Stream,
    account: Account,
    references: References,
    is_flushing: bool,
    /// That of the latest sequence parameter set.
    stated_size: Option<[usize; 2]>,
    /// Slow to make, and so kept from range to range.
    decoder: Option<(Decoder, DevicePool)>,
    pub ready: VecDeque<(DevicePicture, i64)>,
}

impl Output {
    pub fn new(gpu: &Gpu, setup: Setup) -> Result<Self, Failure> {
        Ok(Self {
            gpu: gpu.clone(),
            stream: Stream::new(gpu)?,
            account: Account::new(setup.codec),
            setup,
            references: References::default(),
            is_flushing: false,
            stated_size: None,
            decoder: None,
            ready: VecDeque::new(),
        })
    }

    pub fn begin_range(&mut self) -> Result<Parser, Failure> {
        let codec = self.setup.codec;
        let (mut parser, headers) =
            (Parser::new(codec)?, codec.headers(&self.setup.extradata).to_vec());
        (self.account, self.references) = (Account::new(codec), References::default());
        self.is_flushing = false;
        if !headers.is_empty() {
            self.inspect(&headers)?;
            parser.parse(&headers, 0, &mut |event| self.handle(event))?;
        }
        Ok(parser)
    }

    pub fn feed(&mut self, parser: &mut Parser, packet: &[u8], pts: i64) -> Result<(), Failure> {
        let slice_type = self.inspect(packet)?;
        if self.account.drops(slice_type) {
            return Ok(());
        }
        self.account.begin_packet(slice_type, pts);
        parser.parse(packet, CUVID_PKT_ENDOFPICTURE, &mut |event| self.handle(event))?;
        self.account.end_packet()
    }

    pub fn end_range(&mut self, mut parser: Parser) -> Result<(), Failure> {
        self.is_flushing = true;
        parser.parse(&[], CUVID_PKT_ENDOFSTREAM, &mut |event| self.handle(event))?;
        self.account.close()
    }

    /// Notes the size that a packet states, and gives the type of its slices.
    fn inspect(&mut self, packet: &[u8]) -> Result<Option<u8>, Failure> {
        let Contents { size, slice_type } = Contents::of(self.setup.codec, packet)?;
        self.stated_size = size.or(self.stated_size);
        Ok(slice_type)
    }

    fn handle(&mut self, event: Event) -> Result<c_int, Failure> {
        match event {
            Event::Sequence(header) => self.prepare(Sequence::new(header)?),
            Event::Decode(picture) => self.decode(picture).map(|()| 1),
            Event::Display(surface) => self.display(surface).map(|()| 1),
        }
    }

    fn prepare(&mut self, sequence: Sequence) -> Result<c_int, Failure> {
        if self.decoder.as_ref().is_none_or(|(decoder, _)| decoder.sequence != sequence) {
            self.account.change_decoder()?;
            // Its memory is freed before the next one's is taken.
            self.decoder = None;
            let pool = DevicePool::new(&self.gpu, sequence.shown.with_colour(self.setup.colour));
            self.decoder = Some((Decoder::new(&self.gpu, self.setup.codec, sequence)?, pool));
        }
        Ok(sequence.surfaces as c_int)
    }

    fn decode(&mut self, picture: &mut CUVIDPICPARAMS) -> Result<(), Failure> {
        let (decoder, _) = self.decoder.as_mut().ok_or_else(no_sequence)?;
        let surface = picture.CurrPicIdx as usize;
        self.account.decode(surface, picture.intra_pic_flag != 0)?;
        let (mut size, details) = (self.stated_size, picture.CodecSpecific.as_ptr());
        // SAFETY: the codec's member of the union starts with these structs, which are smaller
        // than it, are aligned as it is, and hold only integers.
        unsafe {
            match self.setup.codec {
                Codec::H264 => {
                    self.references.decode_h264(&*details.cast(), self.account.is_leading())?
                }
                Codec::Hevc => self.references.decode_hevc(&*details.cast(), surface)?,
                Codec::Vp9 | Codec::Av1 => {
                    let CUVIDVP9PICPARAMS { width, height } = *details.cast();
                    size = Some([width as usize, height as usize]);
                }
            }
        }
        let shown = decoder.sequence.shown;
        if size != Some([shown.width(), shown.height()]) {
            return Err(Failure::unsupported("a picture's size is not its sequence's"));
        }
        // SAFETY: `picture` is that of the event that is being handled.
        unsafe { decoder.decode(picture) }
    }

    fn display(&mut self, surface: c_int) -> Result<(), Failure> {
        let (decoder, pool) = self.decoder.as_mut().ok_or_else(no_sequence)?;
        self.references.display(surface as usize, self.is_flushing)?;
        if let Some(pts) = self.account.display(surface as usize)? {
            let picture = pool.get()?;
            decoder.fetch(surface, &mut self.stream, &picture, self.setup.channels)?;
            self.ready.push_back((picture, pts));
        }
        Ok(())
    }
}

fn no_sequence() -> Failure {
    Failure::unsupported("a picture precedes its sequence header")
}
