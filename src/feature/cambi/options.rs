//! The options of CAMBI.

use std::path::PathBuf;

use crate::extractor::{choice, options};

const DEFAULT_TOP: f64 = 0.6;

choice! {
    /// How a display turns luma into light.
    ///
    /// ```
    /// use vmaf::feature::{Cambi, Eotf};
    ///
    /// let for_hdr = Cambi { eotf: Eotf::Pq, ..Cambi::default() };
    /// ```
    pub enum Eotf {
        /// ITU-R BT.1886, on a display that spans 0.01 to 300 cd/m².
        Bt1886 = "bt1886",
        /// The perceptual quantiser of SMPTE ST 2084.
        Pq = "pq",
    }
}

options! {
    /// The visibility of banding in the distorted picture, from 0 for none to about 24.
    ///
    /// Every back end gives the same bits. Unlike libvmaf, it takes windows of 67 to 255 pixels,
    /// and so pictures above 3840x2160, and it cuts a window that is larger than a scale to fit.
    /// The names of `cambi_source` and `cambi_full_reference` have no suffix, as in libvmaf, except
    /// in a second request that writes them.
    pub struct Cambi("cambi") {
        /// The largest score.
        cambi_max_val: f64 = 1000.0, 0.0..=1000.0 => Suffix("cmxv");
        /// With `enc_height`, the size of an encode that was enlarged. It is scored at that size.
        enc_width: u32 = 0, 180..=7680 => Suffix("encw");
        /// See `enc_width`.
        enc_height: u32 = 0, 150..=7680 => Suffix("ench");
        /// The depth of the encode, if not that of the pictures. Below 10, dither is smoothed away.
        enc_bitdepth: u32 = 0, 6..=16 => Suffix("encbd");
        /// With `src_height`, the size at which `full_ref` scores the reference.
        src_width: u32 = 0, 320..=7680 => Suffix("srcw");
        /// See `src_width`.
        src_height: u32 = 0, 200..=4320 => Suffix("srch");
        /// The side of the window in which bands are sought, at 3840x2160. It scales with the size.
        window_size: u32 = 65, 15..=127 => Suffix("ws");
        /// The share of the pixels, worst first, that each scale's score averages.
        topk: f64 = 0.6, 0.0001..=1.0 => Suffix("topk");
        /// Stands for `topk` while that has its default.
        cambi_topk: f64 = 0.6, 0.0001..=1.0 => Suffix("ctpk");
        /// The smallest step in luminance that is visible, relative to the luminance.
        tvi_threshold: f64 = 0.019, 0.0001..=1.0 => Suffix("tvit");
        /// The luminance in cd/m² below which no band is visible.
        cambi_vis_lum_threshold: f64 = 0.0, 0.0..=300.0 => Suffix("vlt");
        /// Steps of up to 2 to this power, in 10-bit levels, count as bands.
        max_log_contrast: u32 = 2, 0..=5 => Suffix("mlc");
        /// A folder for a 16-bit grey video of each scale's banding. It then runs on the CPU.
        heatmaps_path: Option<PathBuf> = None => Output;
        /// Also scores the reference, and the banding that the distorted picture adds to it.
        full_ref: bool = false => Output;
        /// The display's transfer function.
        eotf: Eotf = Eotf::Bt1886 => Suffix("eotf"), overridden by cambi_eotf;
        /// Overrides `eotf`, unless it has its default.
        cambi_eotf: Eotf = Eotf::Bt1886 => Suffix("ceot");
        /// 1080, 1440 or 2160: halves pictures with at least the area of that 16:9 format.
        cambi_high_res_speedup: u32 = 0, 0..=2160 => Suffix("hrs");
    }
}

impl Cambi {
    pub(super) fn top_share(&self) -> f64 {
        if self.topk == DEFAULT_TOP { self.cambi_topk } else { self.topk }
    }

    pub(super) fn display(&self) -> Eotf {
        if self.cambi_eotf == Eotf::Bt1886 { self.eotf } else { self.cambi_eotf }
    }

    /// Whether the speed-up applies to an encode of this size.
    pub(super) fn halves(&self, [width, height]: [usize; 2]) -> bool {
        let lines = self.cambi_high_res_speedup as usize;
        matches!(lines, 1080 | 1440 | 2160) && width * height >= lines * lines * 16 / 9
    }
}
