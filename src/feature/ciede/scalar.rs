//! The sum over a picture, a pixel at a time.

use super::{chroma_index, steps};
use crate::extractor::image::Levels;
use crate::{PictureRef, Sample};

pub fn pixel<T: Sample>(picture: PictureRef, x: usize, y: usize) -> [f32; 3] {
    let format = picture.format();
    let (across, down) = format.layout().chroma_shift();
    let chroma = |plane| {
        let plane = picture.plane::<T>(plane);
        let (x, y) = (chroma_index(x, across, plane.width), chroma_index(y, down, plane.height));
        Levels::centred(format.depth()).value(plane.at(x, y))
    };
    let luma = Levels::unsigned(format.depth()).value(picture.plane::<T>(0).at(x, y));
    [luma, chroma(1), chroma(2)]
}

pub fn total_steps<T: Sample>(reference: PictureRef, distorted: PictureRef) -> u64 {
    let (width, height) = reference.format().plane_size(0);
    let at = |x, y| steps(pixel::<T>(reference, x, y), pixel::<T>(distorted, x, y)) as u64;
    (0..height).flat_map(|y| (0..width).map(move |x| at(x, y))).sum()
}
