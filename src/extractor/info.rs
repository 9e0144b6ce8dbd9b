//! An extractor's entry in the list.

use std::fmt;

use super::erased::{self, Built};
use super::map::{self, Draw};
use super::{Extractor, Mapped, OptionInfo, Options, Value};
use crate::{Format, Result};

/// Sets up extractors for some requests, each of which is the values of its options.
type Build = fn(&[&[Value]], Format) -> Result<Vec<Built>>;

/// The description of an extractor.
///
/// ```
/// let motion = vmaf::Feature::named("motion")?.extractor();
/// assert_eq!(motion.minimum_size(), "3x3");
/// # Ok::<(), vmaf::Error>(())
/// ```
pub struct ExtractorInfo {
    name: &'static str,
    alias: Option<&'static str>,
    help: &'static [&'static str],
    options: &'static [OptionInfo],
    metrics: &'static [Metric],
    minimum_size: &'static str,
    has_cuda: bool,
    cost: f64,
    lead_in: u32,
    lead_out: u32,
    pub(crate) build: Build,
    pub(crate) draw: Option<Draw>,
}

impl ExtractorInfo {
    pub(crate) const fn of<E: Extractor>() -> Self {
        Self {
            name: E::Options::EXTRACTOR,
            alias: None,
            help: E::Options::HELP,
            options: E::Options::INFO,
            metrics: E::METRICS,
            minimum_size: E::MINIMUM,
            has_cuda: false,
            cost: 0.0,
            lead_in: 0,
            lead_out: 0,
            build: erased::build::<E>,
            draw: None,
        }
    }

    /// The entry of an extractor that has CUDA kernels.
    #[cfg(feature = "cuda")]
    pub(crate) const fn with_cuda<E: super::CudaExtractor>() -> Self {
        Self { has_cuda: true, build: erased::build_with_cuda::<E>, ..Self::of::<E>() }
    }

    /// The entry of an extractor whose CUDA kernels this build leaves out.
    #[cfg(not(feature = "cuda"))]
    pub(crate) const fn with_cuda<E: Extractor>() -> Self {
        Self { has_cuda: true, ..Self::of::<E>() }
    }

    pub(crate) const fn mapped<E: Mapped>(self) -> Self {
        Self { draw: Some(map::draw::<E>), ..self }
    }

    pub(crate) const fn also_named(self, alias: &'static str) -> Self {
        Self { alias: Some(alias), ..self }
    }

    pub(crate) const fn nanoseconds_a_pixel(self, nanoseconds: f64) -> Self {
        Self { cost: nanoseconds * 1e-9, ..self }
    }

    pub(crate) const fn with_leads(self, lead_in: u32, lead_out: u32) -> Self {
        Self { lead_in, lead_out, ..self }
    }

    /// The name that selects it.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// A second name that libvmaf has for it. Both select the same code.
    pub fn alias(&self) -> Option<&'static str> {
        self.alias
    }

    /// What it measures, in one line.
    pub fn summary(&self) -> &'static str {
        self.help[0].trim()
    }

    /// Its options.
    pub fn options(&self) -> &'static [OptionInfo] {
        self.options
    }

    /// Every metric that it can write.
    pub fn metrics(&self) -> &'static [Metric] {
        self.metrics
    }

    /// The smallest picture that it scores with the default options, in words.
    pub fn minimum_size(&self) -> &'static str {
        self.minimum_size
    }

    /// Whether it has CUDA kernels. If not, it runs on the CPU beside the GPU.
    pub fn has_cuda(&self) -> bool {
        self.has_cuda
    }

    /// Whether [`Feature::map`](crate::Feature::map) can show where it finds loss.
    pub fn has_map(&self) -> bool {
        self.draw.is_some()
    }

    /// Roughly the seconds that a pixel takes on one core, with the default options.
    pub fn cost(&self) -> f64 {
        self.cost
    }

    /// How many frames before a frame can affect its scores, under any options.
    pub const fn lead_in(&self) -> u32 {
        self.lead_in
    }

    /// How many frames after a frame can affect its scores, under any options.
    pub const fn lead_out(&self) -> u32 {
        self.lead_out
    }
}

impl PartialEq for ExtractorInfo {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl fmt::Debug for ExtractorInfo {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// A value that an extractor writes for each frame.
///
/// ```
/// let motion2 = vmaf::Feature::named("motion")?.extractor().metrics()[2];
/// assert_eq!(motion2.name(), "VMAF_integer_feature_motion2_score");
/// assert_eq!(motion2.label(), "integer_motion2");
/// # Ok::<(), vmaf::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Metric {
    name: &'static str,
    label: &'static str,
    pub(crate) late: bool,
    pub(crate) suffixed: bool,
}

impl Metric {
    pub(crate) const fn new(name: &'static str) -> Self {
        Self { name, label: name, late: false, suffixed: true }
    }

    pub(crate) const fn labelled(self, label: &'static str) -> Self {
        Self { label, ..self }
    }

    /// libvmaf computes it after the last frame, so logs put it after the other features.
    pub(crate) const fn late(self) -> Self {
        Self { late: true, ..self }
    }

    /// libvmaf adds no suffix to its name, whatever the options.
    pub(crate) const fn unsuffixed(self) -> Self {
        Self { suffixed: false, ..self }
    }

    /// Its name in models and in libvmaf's interface.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// Its name in logs.
    pub fn label(self) -> &'static str {
        self.label
    }
}
