//! The jobs that the benchmark times.

use std::fmt;

use vmaf::{Isa, Layout};

use crate::support::clip::{Clip, Content};

/// How frames reach our side. The peer takes them the same way, or by its C interface.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Interface {
    C,
    Rust,
    Command,
    /// The C interface on the GPU, with frames that are on the device.
    CudaDevice,
    /// The C interface on the GPU, with frames from `vmaf_picture_alloc`.
    CudaHost,
}

#[derive(Clone, Copy)]
pub struct Row {
    /// Models and features.
    pub job: &'static [&'static str],
    pub clip: Clip,
    pub threads: usize,
    pub cpumask: u64,
    pub interface: Interface,
}

const NO_AVX512: u64 = 48;
const V0: &[&str] = &["vmaf_v0.6.1"];
const V0_AND_NEG: &[&str] = &["vmaf_v0.6.1", "vmaf_v0.6.1neg"];
const V1: &[&str] = &["vmaf_v1.0.16_3d0h"];
const OTHER_MODELS: [&[&str]; 5] = [
    &["vmaf_4k_v0.6.1"],
    &["vmaf_v1.0.16_1d5h_2160"],
    &["vmaf_v1.0.16_5d0h"],
    &["vmaf_v1.0.16_hfr_3d0h"],
    &["vmaf_float_v0.6.1"],
];
const SIZES: [(usize, usize, u32); 10] = [
    (640, 360, 8),
    (854, 480, 8),
    (1280, 720, 10),
    (1920, 1080, 8),
    (1920, 1080, 10),
    (1080, 1920, 8),
    (1080, 1350, 12),
    (1279, 717, 8),
    (3840, 2160, 10),
    (7680, 4320, 10),
];

impl Row {
    pub fn models(&self) -> impl Iterator<Item = &'static str> {
        self.job.iter().copied().filter(|name| name.starts_with("vmaf_"))
    }

    pub fn features(&self) -> impl Iterator<Item = &'static str> {
        self.job.iter().copied().filter(|name| !name.starts_with("vmaf_"))
    }

    pub fn on_gpu(&self) -> bool {
        matches!(self.interface, Interface::CudaDevice | Interface::CudaHost)
    }

    fn sized(self, (width, height, depth): (usize, usize, u32)) -> Self {
        Self { clip: Clip::new(self.clip.content, width, height, depth, Layout::Yuv420), ..self }
    }

    fn showing(self, content: Content) -> Self {
        Self { clip: Clip { content, ..self.clip }, ..self }
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (format, job) = (self.clip.format, self.job.join("+"));
        let picture = format!("{}x{} {}-bit", format.width(), format.height(), format.depth());
        let (content, interface) = (self.clip.content, self.interface);
        let on = if self.on_gpu() {
            "GPU".to_owned()
        } else {
            Isa::from_cpumask(self.cpumask).to_string()
        };
        write!(
            f,
            "{job} | {picture} | {content:?} | {interface:?} | {on} | {}",
            self.threads.max(1)
        )
    }
}

/// Each axis is varied on its own, from 1080p 8-bit natural content on one thread.
pub fn all() -> Vec<Row> {
    let clip = Clip::new(Content::Natural, 1920, 1080, 8, Layout::Yuv420);
    let base = Row { job: V0, clip, threads: 0, cpumask: 0, interface: Interface::C };
    let (small, deep, large) = (SIZES[0], SIZES[4], SIZES[8]);
    let mut rows = Vec::new();
    for row in [base, Row { job: V1, ..base }] {
        rows.extend(SIZES.map(|size| row.sized(size)));
        rows.extend([Content::Flat, Content::Noise, Content::Banded].map(|c| row.showing(c)));
        for row in [row.sized(small), row, row.sized(large)] {
            rows.push(Row { cpumask: NO_AVX512, ..row });
            rows.extend([2, 4, 8, 16].map(|threads| Row { threads, ..row }));
            for interface in [Interface::Rust, Interface::Command] {
                rows.extend([0, 16].map(|threads| Row { interface, threads, ..row }));
            }
        }
    }
    rows.push(Row { job: V0_AND_NEG, ..base });
    rows.extend(OTHER_MODELS.map(|job| Row { job, ..base }.sized(deep)));
    for extractor in vmaf::feature::extractors().iter().filter(|e| !e.metrics().is_empty()) {
        let row = Row { job: vec![extractor.name()].leak(), ..base };
        rows.extend([row, Row { cpumask: NO_AVX512, ..row }, row.sized(small), row.sized(large)]);
        rows.extend(
            [Content::Noise, Content::Banded].map(|content| row.showing(content).sized(deep)),
        );
    }
    for interface in [Interface::CudaDevice, Interface::CudaHost] {
        let row = Row { interface, ..base };
        rows.extend([SIZES[1], SIZES[3], SIZES[6], large].map(|size| row.sized(size)));
        rows.extend([row.showing(Content::Noise), Row { job: V0_AND_NEG, ..row }]);
    }
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    rows.retain(|row| row.threads <= cores);
    rows
}
