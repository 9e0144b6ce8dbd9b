//! Generated clips. They use integers alone, so that every machine makes the same ones.

use serde::{Deserialize, Serialize};
use vmaf::{Format, Layout, Picture};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Content {
    /// A panning scene of smooth areas, edges and texture, against a blurred, coarser copy.
    Natural,
    /// That scene against a copy with more contrast, which the gain limits act on.
    Sharpened,
    /// That scene against its negative.
    Inverted,
    /// That scene against itself.
    Same,
    /// Noise against the same noise with some more.
    Noise,
    /// Two noises.
    Unrelated,
    /// Only the lowest and the highest sample, which drives every sum to its limit.
    Extremes,
    /// One value in each frame.
    Flat,
    /// A dark, dithered gradient against one in coarse steps.
    Banded,
    /// Tiles of slopes in steps, each with its own level, size of step and amount of speckle.
    Terraced,
    /// Noise that exceeds the depth's peak. libvmaf sets no standard for this.
    Overrange,
}

impl Content {
    pub const ALL: [Self; 11] = [
        Self::Natural,
        Self::Sharpened,
        Self::Inverted,
        Self::Same,
        Self::Noise,
        Self::Unrelated,
        Self::Extremes,
        Self::Flat,
        Self::Banded,
        Self::Terraced,
        Self::Overrange,
    ];
}

/// A well-mixed number that depends on each of `parts`.
pub fn hash<const N: usize>(parts: [usize; N]) -> u32 {
    let mix = |state: u64, part: usize| {
        let state = (state ^ part as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        state ^ (state >> 29)
    };
    (mix(parts.into_iter().fold(0x5eed, mix), 0) >> 32) as u32
}

/// Bytes on a grid of `1 << shift`, interpolated.
fn smooth_noise(x: usize, y: usize, shift: u32, seed: usize) -> i64 {
    let cell = 1 << shift;
    let corner =
        |right, down| i64::from(hash([(x >> shift) + right, (y >> shift) + down, seed]) >> 24);
    let (across, down) = (x as i64 % cell, y as i64 % cell);
    let edge = |row| corner(0, row) * (cell - across) + corner(1, row) * across;
    (edge(0) * (cell - down) + edge(1) * down) * 256 / (cell * cell)
}

/// The scene's smooth part and its detail, on a 16-bit scale.
fn scene(x: usize, y: usize, seed: usize) -> (i64, i64) {
    let tile = i64::from(hash([x / 37, y / 29, seed]) >> 24);
    let detail = (smooth_noise(x, y, 1, seed + 1) - 32768) * (tile % 4) / 16;
    (smooth_noise(x, y, 5, seed) / 2 + tile * 80 + 6000, detail)
}

/// Stepped slopes on a 16-bit scale. `noise` is as wide, and decides where the speckles fall.
fn terraces(x: usize, y: usize, seed: usize, noise: i64) -> i64 {
    let tile = hash([x / 83, y / 59, seed]) as usize;
    let level = [0, 70, 90, 100, 160, 200, 290, 420, 540, 1000][tile % 10];
    let step = [1, 1, 2, 3, 4, 4, 7, 20][tile / 10 % 8];
    let speckle = i64::from(noise < [0, 0, 1000, 8000][tile / 80 % 4]);
    (level + (smooth_noise(x, y, 6, seed) / (2048 << (tile / 320 % 4)) + speckle) * step) * 64
}

#[derive(Clone, Copy, Debug)]
pub struct Clip {
    pub content: Content,
    pub format: Format,
}

impl Clip {
    pub fn new(content: Content, width: usize, height: usize, depth: u32, layout: Layout) -> Self {
        Self { content, format: Format::new(width, height, depth, layout).unwrap() }
    }

    /// The reference and the distorted sample.
    pub fn samples(&self, frame: usize, plane: usize, x: usize, y: usize) -> [u16; 2] {
        let noise = |side: usize| i64::from(hash([x, y, frame, plane, side]) >> 16);
        let (width, height) = self.format.plane_size(plane);
        let in_scene = |distort: &dyn Fn(i64, i64) -> i64| {
            let (smooth, detail) = scene(x + frame * (frame + 3) / 2 % 97, y + frame, 2 * plane);
            [smooth + detail, distort(smooth, detail)]
        };
        let pair = match self.content {
            Content::Natural => {
                in_scene(&|smooth, detail| ((smooth + detail / 2) & !0x3ff) + noise(1) / 64)
            }
            Content::Sharpened => in_scene(&|smooth, detail| smooth * 5 / 4 - 8000 + 2 * detail),
            Content::Inverted => in_scene(&|smooth, detail| 65535 - smooth - detail),
            Content::Same => in_scene(&|smooth, detail| smooth + detail),
            Content::Noise => [noise(0), noise(0) + noise(1) / 4 - 8192],
            Content::Unrelated => [noise(0), noise(1)],
            Content::Extremes => [0, 1].map(|side| {
                let size = 1 << (hash([x / 32, y / 32, plane]) % 5);
                let phase = hash([x / 64, y / 64, frame, side]) as usize % 2;
                ((x / size + y / size + phase) % 2) as i64 * 65535
            }),
            Content::Flat => [frame % 3, (frame + frame / 2) % 3].map(|level| level as i64 * 32768),
            Content::Banded => {
                let ramp = 6000 + ((x + 3 * frame) * 4096 / width + y * 4096 / height) as i64;
                [ramp + noise(0) / 128, ramp & !0xff]
            }
            Content::Terraced => [0, 1].map(|side| terraces(x + 5 * frame, y, side, noise(side))),
            Content::Overrange if self.format.depth() > 8 => {
                return [0, 1].map(|side| (noise(side) >> (noise(2) % 9)) as u16);
            }
            Content::Overrange => [noise(0), noise(1) * 2],
        };
        pair.map(|sample| (sample.clamp(0, 65535) >> (16 - self.format.depth())) as u16)
    }

    /// The reference and the distorted picture. Their padding holds rubbish.
    pub fn frame(&self, frame: usize) -> [Picture; 2] {
        let mut pictures = [(); 2].map(|()| Picture::new(self.format).unwrap());
        let bytes = self.format.sample_bytes();
        for plane in 0..self.format.planes() {
            let [reference, distorted] = pictures.each_mut().map(|picture| {
                picture.plane_mut::<u8>(plane).into_slice().fill(0xd5 ^ frame as u8);
                picture.plane_mut::<u8>(plane).rows()
            });
            for (y, rows) in reference.zip(distorted).enumerate() {
                for x in 0..self.format.plane_size(plane).0 {
                    let [first, second] = self.samples(frame, plane, x, y).map(u16::to_ne_bytes);
                    rows.0[x * bytes..][..bytes].copy_from_slice(&first[..bytes]);
                    rows.1[x * bytes..][..bytes].copy_from_slice(&second[..bytes]);
                }
            }
        }
        pictures
    }
}
