//! Reads NUT as FFmpeg writes it to a pipe. Of the containers that hold any raw picture, it is the
//! simplest that has timestamps.

use std::io::{self, BufRead, Read};

const SIGNATURE: &[u8] = b"nut/multimedia container\0";

/// The second byte of each kind of header. The first is `N`, which no frame starts with.
const MAIN_HEADER: u8 = b'M';
const STREAM_HEADER: u8 = b'S';
const SYNC_POINT: u8 = b'K';

const HAS_PTS: u64 = 1 << 3;
const HAS_STREAM: u64 = 1 << 4;
const HAS_SIZE: u64 = 1 << 5;
const HAS_CHECKSUM: u64 = 1 << 6;
const HAS_PREFIX: u64 = 1 << 10;
const HAS_FLAGS: u64 = 1 << 12;
/// Reserved fields, side data, match times and the mark of an unused code.
const NEVER_WRITTEN: u64 = 1 << 7 | 1 << 8 | 1 << 11 | 1 << 13;

/// What a frame's first byte stands for.
#[derive(Clone, Copy, Default)]
struct Code {
    flags: u64,
    stream: u64,
    pts_step: i64,
    size_unit: u64,
    size: u64,
    prefix: u64,
}

#[derive(Clone, Debug)]
pub struct Stream {
    /// The codec, or the pixel format of raw video.
    pub fourcc: [u8; 4],
    /// The seconds in a tick, as a fraction.
    pub tick: [u64; 2],
    #[cfg_attr(not(feature = "cuda"), allow(dead_code, reason = "NVDEC alone reads it"))]
    pub extradata: Vec<u8>,
    /// How many of a timestamp's low bits a frame may state.
    pts_bits: u32,
    last_pts: i64,
}

/// A frame's header. Its bytes are `prefix`, and then the next `stored` of the input.
#[derive(Debug)]
pub struct Packet {
    pub stream: usize,
    pub pts: i64,
    pub prefix: Vec<u8>,
    pub stored: usize,
}

#[derive(Default)]
pub struct Nut {
    pub streams: Vec<Stream>,
    ticks: Vec<[u64; 2]>,
    codes: Vec<Code>,
    /// First bytes that small frames may leave out.
    prefixes: Vec<Vec<u8>>,
}

impl Nut {
    /// Reads up to the next frame's bytes, which the caller must then take.
    pub fn next(&mut self, input: &mut impl BufRead) -> io::Result<Option<Packet>> {
        while let Some(&first) = input.fill_buf()?.first() {
            if self.codes.is_empty() && first == SIGNATURE[0] {
                bytes(input, SIGNATURE.len() as u64)?;
            } else if first == b'N' {
                self.header(input)?;
            } else {
                input.consume(1);
                return self.frame(first, input).map(Some);
            }
        }
        Ok(None)
    }

    fn header(&mut self, input: &mut impl Read) -> io::Result<()> {
        let ([_, kind, ..], len) = (array::<8>(input)?, number(input)?);
        if len > 4096 {
            array::<4>(input)?;
        }
        let body = bytes(input, len)?;
        match kind {
            MAIN_HEADER if self.codes.is_empty() => self.main_header(&mut &body[..]),
            STREAM_HEADER => self.stream_header(&mut &body[..]),
            SYNC_POINT => self.sync_point(number(&mut &body[..])?),
            _ => Ok(()),
        }
    }

    fn main_header(&mut self, body: &mut &[u8]) -> io::Result<()> {
        let [version, _streams, _distance, ticks] = numbers(body)?;
        self.ticks = (0..ticks).map(|_| numbers(body)).collect::<io::Result<_>>()?;
        if version != 3 || self.ticks.is_empty() || self.ticks.as_flattened().contains(&0) {
            return Err(malformed());
        }
        // Each run of codes states some leading fields. Of the rest, only the size is not inherited.
        let mut code = Code { size_unit: 1, ..Code::default() };
        while self.codes.len() < 255 {
            let [flags, count] = numbers(body)?;
            let fields = (0..count).map(|_| number(body)).collect::<io::Result<Vec<_>>>()?;
            let field = |index: usize| fields.get(index).copied();
            code = Code {
                flags,
                pts_step: field(0).map_or(code.pts_step, signed),
                size_unit: field(1).unwrap_or(code.size_unit),
                stream: field(2).unwrap_or(code.stream),
                size: field(3).unwrap_or(0),
                prefix: field(7).unwrap_or(code.prefix),
            };
            let run = field(5).unwrap_or(code.size_unit.saturating_sub(code.size)).min(255);
            self.codes
                .extend((0..run).map(|at| Code { size: code.size.saturating_add(at), ..code }));
        }
        self.codes.insert(b'N'.into(), Code::default());
        let prefixes = (0..number(body)?).map(|_| number(body).and_then(|len| bytes(body, len)));
        self.prefixes = [Ok(Vec::new())].into_iter().chain(prefixes).collect::<io::Result<_>>()?;
        Ok(())
    }

    fn stream_header(&mut self, body: &mut &[u8]) -> io::Result<()> {
        let [id, _class, _fourcc_len] = numbers(body)?;
        let fourcc = array(body)?;
        let [tick, pts_bits, _distance, _delay, _flags, extra] = numbers(body)?;
        // Long files repeat their headers.
        if id == self.streams.len() as u64 {
            self.streams.push(Stream {
                fourcc,
                tick: *self.ticks.get(tick as usize).ok_or_else(malformed)?,
                extradata: bytes(body, extra)?,
                pts_bits: pts_bits.min(16) as u32,
                last_pts: 0,
            });
        }
        Ok(())
    }

    fn sync_point(&mut self, time: u64) -> io::Result<()> {
        let count = self.ticks.len() as u64;
        let [seconds, ticks] = self.ticks[time.checked_rem(count).ok_or_else(malformed)? as usize];
        for Stream { tick, last_pts, .. } in &mut self.streams {
            let scaled =
                (u128::from(time / count) * u128::from(seconds)).saturating_mul(tick[1].into());
            *last_pts = (scaled / (u128::from(ticks) * u128::from(tick[0]))) as i64;
        }
        Ok(())
    }

    fn frame(&mut self, first: u8, input: &mut impl Read) -> io::Result<Packet> {
        let code = *self.codes.get(usize::from(first)).ok_or_else(malformed)?;
        let flags = code.flags ^ if code.flags & HAS_FLAGS > 0 { number(input)? } else { 0 };
        let mut field = |flag| (flags & flag > 0).then(|| number(input)).transpose();
        let index = field(HAS_STREAM)?.unwrap_or(code.stream) as usize;
        let (coded_pts, units) = (field(HAS_PTS)?, field(HAS_SIZE)?.unwrap_or(0));
        let prefix = field(HAS_PREFIX)?.unwrap_or(code.prefix);
        if flags & HAS_CHECKSUM > 0 {
            array::<4>(input)?;
        }
        let stream = self.streams.get_mut(index).filter(|_| flags & NEVER_WRITTEN == 0);
        let stream = stream.ok_or_else(malformed)?;
        let period = 1i64 << stream.pts_bits;
        stream.last_pts = match coded_pts.map(u64::cast_signed) {
            None => stream.last_pts.wrapping_add(code.pts_step),
            Some(whole) if whole >= period => whole - period,
            Some(low_bits) => {
                let earliest = stream.last_pts.wrapping_sub((period - 1) / 2);
                earliest.wrapping_add(low_bits.wrapping_sub(earliest).rem_euclid(period))
            }
        };
        let size = units.saturating_mul(code.size_unit).saturating_add(code.size) as usize;
        let prefix = self.prefixes.get(if size > 4096 { 0 } else { prefix as usize });
        let prefix = prefix.filter(|prefix| prefix.len() <= size).ok_or_else(malformed)?.clone();
        let pts = stream.last_pts;
        Ok(Packet { stream: index, pts, stored: size - prefix.len(), prefix })
    }
}

impl Stream {
    pub fn seconds(&self, pts: i64) -> f64 {
        pts as f64 * self.tick[0] as f64 / self.tick[1] as f64
    }
}

fn malformed() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "ffmpeg's output is not understood")
}

/// Seven bits to a byte, highest first. The top bit says that more follow.
fn number(input: &mut impl Read) -> io::Result<u64> {
    let mut value = 0;
    loop {
        let [byte] = array(input)?;
        value = value << 7 | u64::from(byte & 0x7f);
        if byte < 0x80 {
            return Ok(value);
        }
    }
}

fn numbers<const N: usize>(input: &mut impl Read) -> io::Result<[u64; N]> {
    let mut values = [0; N];
    values.iter_mut().try_for_each(|value| number(input).map(|read| *value = read))?;
    Ok(values)
}

/// 0, 1, -1, 2, -2 and so on.
fn signed(number: u64) -> i64 {
    let size = number.div_ceil(2).cast_signed();
    if number % 2 == 1 { size } else { -size }
}

fn array<const N: usize>(input: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    input.read_exact(&mut bytes).map(|()| bytes)
}

fn bytes(input: &mut impl Read, len: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    input.take(len).read_to_end(&mut bytes)?;
    if (bytes.len() as u64) < len { Err(io::ErrorKind::UnexpectedEof.into()) } else { Ok(bytes) }
}
