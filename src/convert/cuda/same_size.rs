//! The launch of `kernels/convert_same_size.cu`, which does both passes of an HDR model's
//! conversion where a 4:2:0 picture has the display's size.

use bytemuck::{Pod, Zeroable};

use super::{Colours, Tables};
use crate::convert::plan::Colouring;
use crate::cuda::{Kernel, Stream};
use crate::picture::Channels;
use crate::{Area, Conversion, Converter, DevicePicture, Result};

const PTX: &str = include_str!("../../../kernels/convert_same_size.ptx");
const BLOCK: [usize; 2] = [32, 4];
/// The chroma samples that a warp makes, across and down.
const TILE: [usize; 2] = [31, 8];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Arguments {
    colours: Colours,
    sources: [u64; 3],
    /// Zero if the plane is not made.
    targets: [u64; 3],
    /// Of luma and of chroma.
    source_pitches: [u32; 2],
    target_pitches: [u32; 2],
    /// Of chroma.
    size: [u32; 2],
    depth: u32,
    unused: u32,
}
crate::cuda::mirror!(
    Arguments, "convert_same_size.cu", "Arguments": colours, sources, targets, source_pitches,
    target_pitches, width = size[0], height = size[1], depth, unused
);

pub struct SameSize {
    kernel: Kernel<Arguments>,
    colours: Colours,
    area: Area,
    channels: Channels,
}

impl SameSize {
    /// `None` for any other conversion.
    pub(super) fn new(
        converter: &Converter,
        channels: Channels,
        tables: &mut Tables,
    ) -> Result<Option<Self>> {
        let Conversion { from, area, .. } = converter.conversion();
        let (colouring, names) = match converter.same_size_colouring() {
            Some(light @ Colouring::Light(_)) => {
                (light, ["same_size_light_u8", "same_size_light_u16"])
            }
            Some(ictcp @ Colouring::Ictcp(_)) => {
                (ictcp, ["same_size_ictcp_u8", "same_size_ictcp_u16"])
            }
            _ => return Ok(None),
        };
        let kernel = Kernel::load(&tables.gpu, PTX, names[from.sample_bytes() - 1])?;
        Ok(Some(Self { kernel, colours: tables.colours(colouring)?, area, channels }))
    }

    /// # Safety
    /// The pictures must have the conversion's formats. They and the tables must outlast the work.
    pub unsafe fn queue(
        &self,
        stream: &Stream,
        from: &DevicePicture,
        to: &DevicePicture,
    ) -> Result<()> {
        let Area { x, y, width, height } = self.area;
        let corner = |plane: usize| {
            let offset = y * from.pitch(plane) + x * from.format().sample_bytes();
            from.address(plane) + (offset >> plane.min(1)) as u64
        };
        let made = self.channels.planes(to.format());
        let arguments = Arguments {
            colours: self.colours,
            sources: [0, 1, 2].map(corner),
            targets: [0, 1, 2]
                .map(|plane| if made.contains(&plane) { to.address(plane) } else { 0 }),
            source_pitches: [0, 1].map(|plane| from.pitch(plane) as u32),
            target_pitches: [0, 1].map(|plane| to.pitch(plane) as u32),
            size: [width as u32 / 2, height as u32 / 2],
            depth: from.format().depth(),
            unused: 0,
        };
        let blocks = [(width / 2).div_ceil(TILE[0]), (height / 2).div_ceil(TILE[1] * BLOCK[1]), 1];
        // SAFETY: the kernel reads the area and the tables, and writes the target's samples.
        unsafe { self.kernel.launch(stream, blocks, BLOCK, &arguments) }
    }
}
