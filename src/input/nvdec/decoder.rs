//! A hardware decoder for one size, depth and layout. Its calls expect the context to be current.

use std::ffi::c_int;
use std::ptr::null_mut;

use super::library::{Handle, library};
use super::parser::DISPLAY_DELAY;
use super::sys::*;
use super::{Codec, Failure};
use crate::cuda::{Gpu, RawStream, Stream};
use crate::picture::Channels;
use crate::{DevicePicture, Format, Layout};

/// The most surfaces that a decoder may have.
pub const MAX_SURFACES: usize = 32;

/// NVDECODE's chroma format and surface format.
fn formats(format: Format) -> Result<[u32; 2], Failure> {
    Ok(match (format.layout(), format.depth()) {
        (Layout::Yuv420, 8) => [cudaVideoChromaFormat_420, cudaVideoSurfaceFormat_NV12],
        (Layout::Yuv420, _) => [cudaVideoChromaFormat_420, cudaVideoSurfaceFormat_P016],
        (Layout::Yuv444, 8) => [cudaVideoChromaFormat_444, cudaVideoSurfaceFormat_YUV444],
        (Layout::Yuv444, _) => [cudaVideoChromaFormat_444, cudaVideoSurfaceFormat_YUV444_16Bit],
        (layout, _) => return Err(Failure::unsupported(format!("the layout is {layout}"))),
    })
}

/// How many of the card's engines decode such a stream, if any does.
pub fn engines(gpu: &Gpu, codec: Codec, format: Format) -> Result<usize, Failure> {
    let (_current, [chroma, surface]) = (gpu.enter()?, formats(format)?);
    let mut caps = CUVIDDECODECAPS {
        eCodecType: codec.id(),
        eChromaFormat: chroma,
        nBitDepthMinus8: format.depth() - 8,
        ..Default::default()
    };
    // SAFETY: the context is current, and the library writes only to the struct.
    unsafe { library()?.cuvidGetDecoderCaps(&mut caps)? };
    let (width, height) = (format.width() as u32, format.height() as u32);
    let fits = (caps.nMinWidth.into()..=caps.nMaxWidth).contains(&width)
        && (caps.nMinHeight.into()..=caps.nMaxHeight).contains(&height)
        && width.div_ceil(16) * height.div_ceil(16) <= caps.nMaxMBCount;
    if caps.bIsSupported == 0 || caps.nOutputFormatMask & 1 << surface == 0 || !fits {
        return Err(Failure::unsupported(format!("this GPU does not decode {format} {codec:?}")));
    }
    // Old drivers leave the count at zero.
    Ok(usize::from(caps.nNumNVDECs).max(1))
}

/// What a sequence header says.
#[derive(Clone, Copy, PartialEq)]
pub struct Sequence {
    coded: Format,
    /// Its top left part, which is displayed.
    pub shown: Format,
    pub surfaces: usize,
}

impl Sequence {
    /// Refuses what might not give FFmpeg's samples.
    pub fn new(header: &CUVIDEOFORMAT) -> Result<Self, Failure> {
        let [left, top, right, bottom] = header.display_area.map(|edge| edge as usize);
        let (width, height) = (header.coded_width as usize, header.coded_height as usize);
        let is_full = header.chroma_format == cudaVideoChromaFormat_444;
        let obstacles = [
            (header.progressive_sequence == 0, "the stream is interlaced"),
            (
                header.bit_depth_luma_minus8 != header.bit_depth_chroma_minus8,
                "the planes' depths differ",
            ),
            (
                !is_full && header.chroma_format != cudaVideoChromaFormat_420,
                "the layout is not 4:2:0 or 4:4:4",
            ),
            (left != 0 || top != 0 || right > width || bottom > height, "the crop is unusual"),
            (width % 2 + height % 2 > 0, "the coded size is odd"),
        ];
        if let Some((_, why)) = obstacles.into_iter().find(|(applies, _)| *applies) {
            return Err(Failure::unsupported(why));
        }
        let depth = 8 + u32::from(header.bit_depth_luma_minus8);
        let layout = if is_full { Layout::Yuv444 } else { Layout::Yuv420 };
        let surfaces = usize::from(header.min_num_decode_surfaces) + DISPLAY_DELAY as usize;
        Ok(Self {
            coded: Format::new(width, height, depth, layout)?,
            shown: Format::new(right, bottom, depth, layout)?,
            surfaces: surfaces.min(MAX_SURFACES),
        })
    }
}

pub struct Decoder {
    gpu: Gpu,
    handle: Handle,
    codec: Codec,
    pub sequence: Sequence,
}

// SAFETY: a decoder is tied to its context, and not to a thread.
unsafe impl Send for Decoder {}

impl Decoder {
    pub fn new(gpu: &Gpu, codec: Codec, sequence: Sequence) -> Result<Self, Failure> {
        let coded = sequence.coded;
        engines(gpu, codec, coded)?;
        let [chroma, surface] = formats(coded)?;
        let (width, height) = (coded.width() as u16, coded.height() as u16);
        // The whole coded picture is asked for, so that the library neither crops nor scales.
        let mut info = CUVIDDECODECREATEINFO {
            ulWidth: width.into(),
            ulHeight: height.into(),
            ulNumDecodeSurfaces: (sequence.surfaces as u32).into(),
            CodecType: codec.id(),
            ChromaFormat: chroma,
            ulCreationFlags: cudaVideoCreate_PreferCUVID.into(),
            bitDepthMinus8: (coded.depth() - 8).into(),
            ulMaxWidth: width.into(),
            ulMaxHeight: height.into(),
            display_area: [0, 0, width as i16, height as i16],
            OutputFormat: surface,
            ulTargetWidth: width.into(),
            ulTargetHeight: height.into(),
            ulNumOutputSurfaces: 1,
            ..Default::default()
        };
        let mut handle = null_mut();
        // SAFETY: the context is current, and the library writes only to the handle.
        unsafe { library()?.cuvidCreateDecoder(&mut handle, &mut info)? };
        Ok(Self { gpu: gpu.clone(), handle, codec, sequence })
    }

    /// Hands a picture to the engine, without waiting for it.
    ///
    /// # Safety
    /// `picture` must be as the parser gave it, in the callback that is running.
    pub unsafe fn decode(&mut self, picture: &mut CUVIDPICPARAMS) -> Result<(), Failure> {
        // SAFETY: the decoder is ours, and the caller vouches for the picture's pointers.
        unsafe { library()?.cuvidDecodePicture(self.handle, picture) }
    }

    /// Copies `channels` of a surface's display area into `picture`, and waits for that.
    pub fn fetch(
        &mut self,
        index: c_int,
        stream: &mut Stream,
        picture: &DevicePicture,
        channels: Channels,
    ) -> Result<(), Failure> {
        assert_eq!(picture.format().without_colour(), self.sequence.shown);
        let (library, mut address, mut pitch) = (library()?, 0, 0);
        let mut how = CUVIDPROCPARAMS {
            progressive_frame: 1,
            output_stream: RawStream::from(&*stream).0.cast(),
            ..Default::default()
        };
        // SAFETY: the decoder and the stream are ours, and the library checks the index.
        unsafe {
            library.cuvidMapVideoFrame64(self.handle, index, &mut address, &mut pitch, &mut how)?
        };
        let planes = self.planes(address, pitch as usize);
        // SAFETY: the surface holds the display area, and stays mapped until `complete` has waited.
        let copied = stream.complete(|stream| unsafe {
            picture.queue_split(planes, pitch, channels, stream.into())
        });
        let sound = self.check_status(index);
        // SAFETY: this balances the mapping, which nothing reads any more.
        unsafe { library.cuvidUnmapVideoFrame64(self.handle, address)? };
        copied?;
        sound
    }

    /// Where each plane starts in a mapped surface, and the step between its samples.
    fn planes(&self, address: u64, pitch: usize) -> [(u64, u32); 3] {
        let coded = self.sequence.coded;
        let start = |plane| address + (plane * coded.height() * pitch) as u64;
        match coded.layout() {
            Layout::Yuv444 => [0, 1, 2].map(|plane| (start(plane), 1)),
            _ => [(start(0), 1), (start(1), 2), (start(1) + coded.sample_bytes() as u64, 2)],
        }
    }

    fn check_status(&self, index: c_int) -> Result<(), Failure> {
        let mut status = CUVIDGETDECODESTATUS::default();
        // SAFETY: the decoder is ours, and the library writes only to the struct.
        let asked = unsafe { library()?.cuvidGetDecodeStatus(self.handle, index, &mut status) };
        const DAMAGED: [u32; 2] = [cuvidDecodeStatus_Error, cuvidDecodeStatus_Error_Concealed];
        if DAMAGED.contains(&status.decodeStatus) {
            return Err(Failure::Damaged("the GPU's decoder found errors in a picture".to_owned()));
        }
        // NVIDIA promises a status only for H.264 and HEVC.
        if self.codec.reorders() && status.decodeStatus != cuvidDecodeStatus_Success {
            asked?;
            return Err(Failure::unsupported("the GPU does not say whether a picture is sound"));
        }
        Ok(())
    }
}

impl Drop for Decoder {
    fn drop(&mut self) {
        if let (Ok(_current), Ok(library)) = (self.gpu.enter(), library()) {
            // SAFETY: the decoder is ours, and no surface is mapped.
            let _ = unsafe { library.cuvidDestroyDecoder(self.handle) };
        }
    }
}
