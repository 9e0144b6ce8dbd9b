//! What a video states about itself.

use crate::{Colour, Format, Layout, Turn};

/// All of it is the file's own word, but for the size, depth and layout of the first frame.
#[derive(Clone, Debug)]
pub(crate) struct Facts {
    pub name: String,
    pub format: Format,
    /// What the user has said in place of the file's colour tags.
    pub given_colour: Colour,
    /// Frames a second.
    pub rate: Option<f64>,
    /// About how many frames it has.
    pub frames: Option<u64>,
    /// A sample's width over its height.
    pub pixel_aspect: f64,
    pub is_interlaced: bool,
    /// Whether its frames come with their alpha.
    pub has_alpha: bool,
    /// Whether they come in 4:4:4 as well.
    pub has_full_chroma: bool,
    /// What has been done to its frames, as its tag asks.
    pub rotation: Turn,
    /// The video track that is read, counted from 0, and how many there are.
    pub track: [usize; 2],
    /// FFmpeg's name for its codec, if FFmpeg reads it.
    pub codec: Option<String>,
    /// FFmpeg's name for its container, or nothing.
    pub container: String,
}

impl Facts {
    pub fn new(name: &str, format: Format) -> Self {
        Self {
            name: name.to_owned(),
            format,
            given_colour: Colour::default(),
            rate: None,
            frames: None,
            pixel_aspect: 1.0,
            is_interlaced: false,
            has_alpha: false,
            has_full_chroma: false,
            rotation: Turn::None,
            track: [0, 1],
            codec: None,
            container: String::new(),
        }
    }

    /// Its colour, as the user or else the file states it.
    pub fn colour(&self) -> Colour {
        self.given_colour.or(self.format.colour())
    }

    /// Whether it is an elementary stream, with no container.
    pub fn is_bare(&self) -> bool {
        ["h264", "hevc", "vvc", "obu", "av1"].contains(&&*self.container)
    }

    /// Whether it is one or more still images, counting AVIF, whose container is that of video.
    pub fn is_still(&self) -> bool {
        self.is_images() || self.codec.as_deref() == Some("av1") && self.frames == Some(1)
    }

    /// The format of the pictures that metrics of colour are given.
    pub fn fullest_format(&self) -> Format {
        let layout = if self.has_full_chroma { Layout::Yuv444 } else { self.format.layout() };
        let full =
            Format::new(self.format.width(), self.format.height(), self.format.depth(), layout);
        full.expect("every layout has the same limits")
    }

    /// Whether it is one or more still images.
    pub fn is_images(&self) -> bool {
        self.container.starts_with("image2") || self.container.ends_with("_pipe")
    }
}

/// Reads `30000/1001` or `16:9`. Formats write a zero for a ratio that is not known.
pub(super) fn ratio(text: &str) -> Option<f64> {
    let (numerator, denominator) = text.split_once([':', '/'])?;
    let [numerator, denominator] = [numerator, denominator].map(|n| n.parse::<u32>().ok());
    Some(f64::from(numerator?) / f64::from(denominator?)).filter(|ratio| ratio.is_normal())
}
