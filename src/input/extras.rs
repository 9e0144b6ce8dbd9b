//! What a frame holds beyond its picture. Only metrics of colour are given it.

use super::storage::Storage;
use crate::{Format, Layout, Picture, Result};

#[derive(Clone, Default)]
pub(crate) struct Extras {
    /// Its opacity, as a grey picture.
    pub alpha: Option<Picture>,
    /// A still image with its chroma at full size.
    pub full: Option<Picture>,
}

/// The weights of an interpolation add up to this.
const ONE: u32 = 8;

/// For each of `len` positions, the two nearest of `count` samples that are centred on `period`
/// positions each, and the weight of the second.
fn neighbours(len: usize, count: usize, period: usize) -> Vec<(usize, usize, u32)> {
    let at = |position: usize| {
        let place = (2 * position + 1).saturating_sub(period) * ONE as usize / (2 * period);
        let first = place / ONE as usize;
        (first, (first + 1).min(count - 1), place as u32 % ONE)
    };
    (0..len).map(at).collect()
}

impl Storage {
    /// The bytes of a frame as 4:4:4. Chroma is interpolated linearly, as by the decoders of JPEG,
    /// WebP and AVIF, and keeps the last sample of an odd size, for which a picture has no room.
    pub(super) fn with_full_chroma(self, mut bytes: &[u8]) -> Result<Picture> {
        let (width, height, depth) =
            (self.format.width(), self.format.height(), self.format.depth());
        let mut picture = Picture::new(Format::new(width, height, depth, Layout::Yuv444)?)?;
        let size = self.format.sample_bytes();
        for plane in 0..3 {
            let ((columns, rows), [across, down]) = (self.plane_size(plane), self.periods(plane));
            let stored = bytes.split_off(..columns * rows * size).expect("the frame is whole");
            let at = |x: usize, y: usize| match &stored[(y * columns + x) * size..][..size] {
                &[low, high] => u32::from(u16::from_le_bytes([low, high])),
                byte => u32::from(byte[0]),
            };
            let (across, down) =
                (neighbours(width, columns, across), neighbours(height, rows, down));
            for (row, (upper, lower, share)) in picture.plane_mut::<u8>(plane).rows().zip(down) {
                let line: Vec<_> = (0..columns)
                    .map(|x| at(x, upper) * (ONE - share) + at(x, lower) * share)
                    .collect();
                for (sample, &(left, right, share)) in row.chunks_exact_mut(size).zip(&across) {
                    let sum = line[left] * (ONE - share) + line[right] * share;
                    let value = (sum + ONE * ONE / 2) / (ONE * ONE);
                    sample.iter_mut().zip(value.to_le_bytes()).for_each(|(to, byte)| *to = byte);
                }
            }
        }
        Ok(picture)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_chroma_sample_of_an_odd_width_is_used() {
        let storage = Storage::plain(Format::new(5, 1, 8, Layout::Yuv420).unwrap());
        let full = storage.with_full_chroma(&[1, 2, 3, 4, 5, 0, 40, 200, 9, 9, 9]).unwrap();
        let rows = [0, 1, 2].map(|plane| full.view().plane::<u8>(plane).row(0));
        assert_eq!(rows, [[1, 2, 3, 4, 5], [0, 10, 30, 80, 160], [9; 5]]);
    }
}
