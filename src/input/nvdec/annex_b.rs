//! The little of H.264's and HEVC's syntax that NVIDIA's parser does not pass on.

use super::{Codec, Failure};

/// What a packet says before and in its first slice.
#[derive(Debug, Default, PartialEq)]
pub struct Contents {
    /// The width and height after the crop, if there is a sequence parameter set.
    pub size: Option<[usize; 2]>,
    /// The NAL unit type of the first slice.
    pub slice_type: Option<u8>,
}

impl Contents {
    /// Refuses a crop at the top or the left, which NVIDIA's parser leaves out without a word.
    pub fn of(codec: Codec, packet: &[u8]) -> Result<Self, Failure> {
        let mut contents = Self::default();
        if !codec.reorders() {
            return Ok(contents);
        }
        for (at, bytes) in
            packet.windows(5).enumerate().filter(|(_, bytes)| bytes[..3] == [0, 0, 1])
        {
            let is_base_layer = bytes[3] & 1 == 0 && bytes[4] >> 3 == 0;
            let kind = if codec == Codec::H264 { bytes[3] & 31 } else { bytes[3] >> 1 & 63 };
            let size = match (codec, kind) {
                (Codec::H264, 1..=5) | (Codec::Hevc, ..=31) => {
                    contents.slice_type = Some(kind);
                    break;
                }
                (Codec::H264, 7) => h264_size(&mut Bits::new(&packet[at + 4..])),
                (Codec::Hevc, 33) if is_base_layer => hevc_size(&mut Bits::new(&packet[at + 5..])),
                _ => continue,
            };
            let refusal = || Failure::unsupported("the stream is cropped at the top or the left");
            contents.size = Some(size.ok_or_else(refusal)?);
        }
        Ok(contents)
    }
}

/// Reads a NAL unit's payload. Each method gives `None` at its end.
struct Bits<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl<'a> Bits<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, at: 0 }
    }

    fn flag(&mut self) -> Option<bool> {
        if self.at.is_multiple_of(8) && self.bytes.get(..=self.at / 8)?.ends_with(&[0, 0, 3]) {
            // An emulation prevention byte.
            self.at += 8;
        }
        let bit = self.bytes.get(self.at / 8)? << (self.at % 8) >> 7;
        self.at += 1;
        Some(bit == 1)
    }

    /// Only the last bits are kept of a field that is wider than the result.
    fn field(&mut self, width: usize) -> Option<usize> {
        (0..width).try_fold(0, |value, _| Some(value << 1 | usize::from(self.flag()?)))
    }

    /// An exponential-Golomb code.
    fn code(&mut self) -> Option<usize> {
        let zeros = (0..32).find(|_| self.flag() != Some(false))?;
        Some((1 << zeros) - 1 + self.field(zeros)?)
    }

    fn skip_codes(&mut self, count: usize) -> Option<()> {
        (0..count).try_for_each(|_| self.code().map(drop))
    }

    /// `chroma_format_idc`, with the flag that follows it in 4:4:4.
    fn chroma_format(&mut self) -> Option<usize> {
        let format = self.code()?;
        self.field(usize::from(format == 3)).map(|_| format)
    }

    /// Applies the crop that follows, unless it moves the top left corner.
    fn crop(&mut self, [width, height]: [usize; 2], chroma_format: usize) -> Option<[usize; 2]> {
        if !self.flag()? {
            return Some([width, height]);
        }
        let [0, right, 0, bottom] = [self.code()?, self.code()?, self.code()?, self.code()?] else {
            return None;
        };
        // The other subsampled layouts are refused in any case.
        let unit = if chroma_format == 1 { 2 } else { 1 };
        Some([width.checked_sub(unit * right)?, height.checked_sub(unit * bottom)?])
    }
}

/// From `seq_parameter_set_data`, section 7.3.2.1.1 of H.264.
fn h264_size(bits: &mut Bits) -> Option<[usize; 2]> {
    const BASELINE_MAIN_AND_EXTENDED: [usize; 3] = [66, 77, 88];
    let (profile, mut chroma_format) = (bits.field(24)? >> 16, 1);
    bits.skip_codes(1)?;
    if !BASELINE_MAIN_AND_EXTENDED.contains(&profile) {
        chroma_format = bits.chroma_format()?;
        bits.skip_codes(2)?;
        let has_scaling_lists = bits.field(2)? & 1 == 1;
        for list in (0..if chroma_format == 3 { 12 } else { 8 }).filter(|_| has_scaling_lists) {
            if bits.flag()? {
                skip_scaling_list(bits, if list < 6 { 16 } else { 64 })?;
            }
        }
    }
    bits.skip_codes(1)?;
    let order_count_codes = match bits.code()? {
        0 => 1,
        1 => bits.flag().and_then(|_| bits.skip_codes(2)).and_then(|()| bits.code())?,
        _ => 0,
    };
    bits.skip_codes(order_count_codes + 1)?;
    bits.flag()?;
    let size = [bits.code()?, bits.code()?].map(|macroblocks| 16 * (macroblocks + 1));
    let is_progressive = bits.flag()?;
    bits.field(if is_progressive { 1 } else { 2 })?;
    bits.crop(size, chroma_format)
}

/// A list of signed differences, which ends early at a scale of zero.
fn skip_scaling_list(bits: &mut Bits, len: usize) -> Option<()> {
    let mut scale = 8u8;
    for _ in 0..len {
        let code = bits.code()?;
        let step = code.div_ceil(2) as u8;
        scale = if code % 2 == 1 { scale.wrapping_add(step) } else { scale.wrapping_sub(step) };
        if scale == 0 {
            break;
        }
    }
    Some(())
}

/// From `seq_parameter_set_rbsp`, section 7.3.2.2 of H.265.
fn hevc_size(bits: &mut Bits) -> Option<[usize; 2]> {
    const PROFILE_BITS: usize = 88;
    const LEVEL_BITS: usize = 8;
    let sub_layers = bits.field(8)? >> 1 & 7;
    bits.field(PROFILE_BITS + LEVEL_BITS)?;
    // Two flags for each: whether it has a profile, and a level. Zeros fill them up to eight.
    let present = bits.field(if sub_layers > 0 { 16 } else { 0 })? >> (16 - 2 * sub_layers);
    let [profiles, levels] = [0xaaaa, 0x5555].map(|mask| (present & mask).count_ones() as usize);
    bits.field(profiles * PROFILE_BITS + levels * LEVEL_BITS)?;
    bits.skip_codes(1)?;
    let (chroma_format, size) = (bits.chroma_format()?, [bits.code()?, bits.code()?]);
    bits.crop(size, chroma_format)
}
