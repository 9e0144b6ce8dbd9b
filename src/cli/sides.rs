//! The flags that describe the reference and the encodes apart.

use std::str::FromStr;

use super::values;
use crate::{Colour, Levels, Matrix, Primaries, Transfer};

/// A property of colour, or libvmaf's `unknown`, which states nothing.
#[derive(Clone, Copy)]
struct Tag<T>(Option<T>);

impl<T: FromStr> FromStr for Tag<T> {
    type Err = T::Err;

    fn from_str(text: &str) -> Result<Self, T::Err> {
        (text != "unknown").then(|| text.parse()).transpose().map(Self)
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Colour and size of each video", rename_all = "snake_case")]
pub struct SideArgs {
    /// The reference's range, in place of its tag: limited or full
    #[arg(long, value_name = "NAME")]
    color_range_ref: Option<Tag<Levels>>,
    /// The same for each encode
    #[arg(long, value_name = "NAME")]
    color_range_dist: Option<Tag<Levels>>,
    /// The reference's primaries: bt709, bt2020, smpte432, or another of FFmpeg's names
    #[arg(long, value_name = "NAME")]
    color_primaries_ref: Option<Tag<Primaries>>,
    /// The same for each encode
    #[arg(long, value_name = "NAME")]
    color_primaries_dist: Option<Tag<Primaries>>,
    /// The reference's transfer: bt709, pq, hlg, or another of FFmpeg's names
    #[arg(long, value_name = "NAME")]
    color_trc_ref: Option<Tag<Transfer>>,
    /// The same for each encode
    #[arg(long, value_name = "NAME")]
    color_trc_dist: Option<Tag<Transfer>>,
    /// The reference's matrix: bt709, bt2020nc, ictcp, or another of FFmpeg's names
    #[arg(long, value_name = "NAME")]
    color_matrix_ref: Option<Tag<Matrix>>,
    /// The same for each encode
    #[arg(long, value_name = "NAME")]
    color_matrix_dist: Option<Tag<Matrix>>,
    /// The width of a raw reference, in place of --width
    #[arg(long, value_name = "PIXELS", value_parser = values::count)]
    width_ref: Option<u32>,
    /// The same for each encode
    #[arg(long, value_name = "PIXELS", value_parser = values::count)]
    width_dist: Option<u32>,
    /// The height of a raw reference, in place of --height
    #[arg(long, value_name = "PIXELS", value_parser = values::count)]
    height_ref: Option<u32>,
    /// The same for each encode
    #[arg(long, value_name = "PIXELS", value_parser = values::count)]
    height_dist: Option<u32>,
}

impl SideArgs {
    /// That of the reference, and that of the encodes.
    pub fn colours(&self) -> [Colour; 2] {
        fn stated<T: Copy>(flags: [Option<Tag<T>>; 2], side: usize) -> Option<T> {
            flags[side]?.0
        }
        [0, 1].map(|side| Colour {
            levels: stated([self.color_range_ref, self.color_range_dist], side),
            matrix: stated([self.color_matrix_ref, self.color_matrix_dist], side),
            transfer: stated([self.color_trc_ref, self.color_trc_dist], side),
            primaries: stated([self.color_primaries_ref, self.color_primaries_dist], side),
            siting: None,
        })
    }

    /// The width and height of the reference, and those of the encodes.
    pub fn sizes(&self) -> [[Option<u32>; 2]; 2] {
        [[self.width_ref, self.height_ref], [self.width_dist, self.height_dist]]
    }
}
