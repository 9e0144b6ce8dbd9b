//! Heat maps: for each scale, a file of raw 16-bit grey frames.

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::SCALES;
use super::pyramid::Pyramid;
use super::visibility::Visibility;
use crate::memory::Buffer;
use crate::{Error, Result};

/// One frame's banding, scale after scale and row after row.
#[derive(Clone)]
pub(super) struct HeatMaps {
    pixels: Buffer<u16>,
    filled: usize,
    gain: f64,
}

impl HeatMaps {
    pub fn new(pyramid: &Pyramid, visibility: &Visibility) -> Result<Self> {
        let pixels = pyramid.scales.iter().map(|scale| scale.width * scale.height).sum();
        let white = visibility.largest.weight as usize * pyramid.window.pow(2) / 4;
        let gain = f64::from(u16::MAX) / white as f64;
        Ok(Self { pixels: Buffer::zeroed(pixels)?, filled: 0, gain })
    }

    pub fn extend(&mut self, banding: &[f32]) {
        for (pixel, &value) in self.pixels[self.filled..].iter_mut().zip(banding) {
            *pixel = (self.gain * f64::from(value)) as u16;
        }
        self.filled += banding.len();
    }
}

impl PartialEq for HeatMaps {
    fn eq(&self, other: &Self) -> bool {
        *self.pixels == *other.pixels
    }
}

impl std::fmt::Debug for HeatMaps {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "heat maps of {} pixels", self.filled)
    }
}

struct ScaleFile {
    file: File,
    path: PathBuf,
    frame_bytes: usize,
}

pub(super) struct HeatMapFiles(Vec<ScaleFile>);

impl HeatMapFiles {
    /// Makes the folder and opens the files. As in libvmaf, their names give the size of a frame
    /// before the high-resolution speed-up halves it.
    pub fn create(folder: &Path, pyramid: &Pyramid) -> Result<Self> {
        fs::create_dir_all(folder)
            .map_err(|cause| Error::system(format!("create the folder {folder:?}"), cause))?;
        let create = |index: usize| {
            let [width, height] = [pyramid.width, pyramid.height].map(|n| n.div_ceil(1 << index));
            let path =
                folder.join(format!("cambi_heatmap_scale_{index}_{width}x{height}_16b.gray"));
            let file = File::options()
                .write(true)
                .create(true)
                .truncate(false)
                .open(&path)
                .map_err(|cause| Error::system(format!("create {path:?}"), cause))?;
            let scale = pyramid.scales[index];
            Ok(ScaleFile { file, path, frame_bytes: scale.width * scale.height * size_of::<u16>() })
        };
        (0..SCALES).map(create).collect::<Result<_>>().map(Self)
    }

    /// A frame's index sets its place, so frames that are skipped stay black. The first frame ends
    /// what an earlier run wrote there, which lets a video be scored in consecutive parts.
    pub fn write(&self, frame: u32, is_first: bool, maps: &HeatMaps) -> Result<()> {
        let mut rest: &[u8] = bytemuck::cast_slice(&maps.pixels);
        for ScaleFile { file, path, frame_bytes } in &self.0 {
            let map;
            (map, rest) = rest.split_at(*frame_bytes);
            write_at(file, u64::from(frame) * map.len() as u64, is_first, map)
                .map_err(|cause| Error::system(format!("write {path:?}"), cause))?;
        }
        Ok(())
    }
}

fn write_at(mut file: &File, offset: u64, truncate: bool, bytes: &[u8]) -> io::Result<()> {
    if truncate && file.metadata()?.len() > offset {
        file.set_len(offset)?;
    }
    file.seek(SeekFrom::Start(offset))?;
    file.write_all(bytes)
}
