//! The checks of device pictures: that chroma was written, and that the depth is right.

#![allow(unsafe_code)]

use bytemuck::{Pod, Zeroable};

use crate::cuda::{Kernel, Stream};
use crate::engine::order::Reading;
use crate::picture::{ChromaMarks, peak};
use crate::{DevicePicture, Error, Gpu, Result};

const PLANES_A_LAUNCH: usize = 96;
const BLOCK: [usize; 2] = [32, 32];
const _: () = assert!(peak::RUN == 2 * BLOCK[0], "a warp loads a run at once");

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Plane {
    address: u64,
    count: u64,
    pitch: u32,
    width: u32,
    height: u32,
    peak: u32,
}
crate::cuda::mirror!(Plane, "peak.cu", "Plane": address, count, pitch, width, height, peak);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Arguments {
    planes: [Plane; PLANES_A_LAUNCH],
    run: u32,
    golden: u32,
    small: u32,
    unused: u32,
}
crate::cuda::mirror!(Arguments, "peak.cu", "Arguments": planes, run, golden, small, unused);

/// A picture, and what is read of it.
pub(super) type Subject = (DevicePicture, Reading);

/// The planes whose samples may exceed the peak.
fn planes(subjects: &[Subject]) -> impl Iterator<Item = (&Subject, usize)> {
    subjects.iter().flat_map(|subject @ (picture, reading)| {
        picture.format().planes_with_headroom(reading.channels).map(move |plane| (subject, plane))
    })
}

/// The findings are 32-bit words: a flag for unwritten chroma, then a count for each plane.
pub(super) struct Checks {
    pub marks: ChromaMarks,
    count_strays: Kernel<Arguments>,
}

impl Checks {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let ptx = include_str!("../../../kernels/peak.ptx");
        Ok(Self {
            marks: ChromaMarks::new(gpu)?,
            count_strays: Kernel::load(gpu, ptx, "count_strays")?,
        })
    }

    /// The size of the findings on this many pictures.
    pub const fn bytes(pictures: usize) -> usize {
        size_of::<u32>() * (1 + 3 * pictures)
    }

    /// Whether there is anything to check.
    pub fn apply_to(subject @ (_, reading): &Subject) -> bool {
        reading.channels.chroma || planes(std::slice::from_ref(subject)).next().is_some()
    }

    /// Queues the checks.
    ///
    /// # Safety
    /// `findings` is the address of [`Self::bytes`] zeros. They and the pictures must be valid
    /// until the stream has run.
    pub unsafe fn launch(
        &self,
        stream: &Stream,
        subjects: &[Subject],
        findings: u64,
    ) -> Result<()> {
        let in_colour = subjects.iter().filter(|(_, reading)| reading.channels.chroma);
        let in_colour: Vec<_> = in_colour.map(|(picture, _)| picture.clone()).collect();
        // SAFETY: the caller vouches for the pictures, and the flag is the first word.
        unsafe { self.marks.find(stream, &in_colour, findings)? };

        let planes = planes(subjects).zip(1..).map(|(((picture, _), plane), word)| {
            let (width, height) = picture.format().plane_size(plane);
            Plane {
                address: picture.address(plane),
                count: findings + word * size_of::<u32>() as u64,
                pitch: picture.pitch(plane) as u32,
                width: width as u32,
                height: height as u32,
                peak: picture.format().peak().into(),
            }
        });
        for planes in planes.collect::<Vec<_>>().chunks(PLANES_A_LAUNCH) {
            let (run, golden, small) = (peak::RUN as u32, peak::GOLDEN, peak::SMALL as u32);
            let mut arguments = Arguments { run, golden, small, ..Zeroable::zeroed() };
            arguments.planes[..planes.len()].copy_from_slice(planes);
            // SAFETY: the kernel reads within the planes, and adds to one word for each.
            unsafe { self.count_strays.launch(stream, [planes.len(), 1, 1], BLOCK, &arguments)? };
        }
        Ok(())
    }

    /// Refuses the first picture that `findings` show to be at fault.
    pub fn judge(subjects: &[Subject], findings: &[u8]) -> Result<()> {
        let mut words = findings.as_chunks().0.iter().map(|&word| u32::from_ne_bytes(word));
        if words.next() != Some(0) {
            return Err(Error::ChromaNotWritten);
        }
        for (((picture, reading), plane), strays) in planes(subjects).zip(words) {
            if strays as usize > picture.format().strays_allowed(plane) {
                return Err(reading.above_peak(picture.format()));
            }
        }
        Ok(())
    }
}
