//! The launch of `kernels/convert_thumbnail.cu`.

#![allow(unsafe_code)]

use bytemuck::{Pod, Zeroable};

use super::{DEPTH, Sums, Thumbnail, View, plane_weights};
use crate::cuda::{DeviceBuffer, Gpu, Kernel, PinnedBuffer, Stream};
use crate::{DevicePicture, Result};

const PTX: &str = include_str!("../../../kernels/convert_thumbnail.ptx");
const BLOCK: [usize; 2] = [32, 4];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Arguments {
    corner: u64,
    pitch: u64,
    sums: u64,
    size: [u32; 2],
    peak: u32,
    shift: u32,
    weight: u32,
    unused: u32,
}
crate::cuda::mirror!(
    Arguments, "convert_thumbnail.cu", "Arguments": corner, pitch, sums, width = size[0],
    height = size[1], peak, shift, weight, unused
);

/// Makes the thumbnails of device pictures. Only the cells' sums are downloaded.
pub(crate) struct Thumbnailer {
    on_device: DeviceBuffer,
    on_host: PinnedBuffer,
}

impl Thumbnailer {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let on_device = DeviceBuffer::new(gpu, size_of::<Sums>())?;
        Ok(Self { on_device, on_host: PinnedBuffer::zeroed(gpu, size_of::<Sums>())? })
    }

    /// What [`Thumbnail::of`] gives. It waits for `stream`.
    pub fn of(
        &mut self,
        picture: &DevicePicture,
        view: View,
        stream: &mut Stream,
    ) -> Result<Thumbnail> {
        let (gpu, format, area) = (picture.gpu(), picture.format(), view.area);
        area.check(format)?;
        let (_current, bytes) = (gpu.enter()?, format.sample_bytes());
        let kernel = Kernel::load(gpu, PTX, ["thumbnail_u8", "thumbnail_u16"][bytes - 1])?;
        let [columns, rows] = view.grid();
        stream.collect(&self.on_device, &mut self.on_host, |stream| {
            plane_weights(format).iter().enumerate().try_for_each(|(plane, &weight)| {
                let pitch = picture.pitch(plane);
                let arguments = Arguments {
                    corner: picture.address(plane) + (area.y * pitch + area.x * bytes) as u64,
                    pitch: pitch as u64,
                    sums: self.on_device.address(),
                    size: [area.width as u32, area.height as u32],
                    peak: format.peak().into(),
                    shift: format.depth().saturating_sub(DEPTH),
                    weight: weight as u32,
                    unused: 0,
                };
                // SAFETY: the kernel reads the area, which is within the plane, and adds to a sum
                // for each block. `collect` waits for it.
                unsafe { kernel.launch(stream, [columns, rows, 1], BLOCK, &arguments) }
            })
        })?;
        Ok(Thumbnail::from_sums(bytemuck::from_bytes(&self.on_host), format, view))
    }
}
