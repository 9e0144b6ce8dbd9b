//! What `ffprobe` says of a file, in JSON.

use std::cmp::Reverse;

use serde::Deserialize;

use super::Fault;
use super::facts::{Facts, ratio};
use crate::{Colour, Format, Levels, Matrix, Turn};

/// The arguments that make `ffprobe` write a [`Probe`]. `V` leaves out cover pictures.
pub const ARGUMENTS: [&str; 6] = [
    "-of",
    "json",
    "-select_streams",
    "V",
    "-show_entries",
    "format=format_name,duration:stream:stream_disposition=default:stream_side_data=rotation,dv_profile",
];

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Probe {
    pub streams: Vec<Stream>,
    pub format: Container,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Container {
    pub format_name: String,
    duration: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Stream {
    codec_name: String,
    pix_fmt: String,
    width: usize,
    height: usize,
    sample_aspect_ratio: String,
    color_range: String,
    color_space: String,
    color_transfer: String,
    color_primaries: String,
    chroma_location: String,
    field_order: String,
    r_frame_rate: String,
    avg_frame_rate: String,
    duration: String,
    nb_frames: String,
    disposition: Disposition,
    side_data_list: Vec<SideData>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Disposition {
    default: u8,
}

#[derive(Deserialize)]
struct SideData {
    /// In degrees, anticlockwise.
    rotation: Option<f64>,
    dv_profile: Option<u8>,
}

impl Probe {
    pub fn parse(json: &[u8]) -> Result<Self, Fault> {
        serde_json::from_str(&String::from_utf8_lossy(json))
            .map_err(|error| Fault::Ffmpeg(format!("ffprobe's answer is not understood: {error}")))
    }

    /// The track that was asked for; else the default one; else the largest.
    pub fn choose(&self, asked: Option<usize>) -> Result<usize, Fault> {
        let rank = |&track: &usize| {
            let Stream { disposition, width, height, .. } = &self.streams[track];
            (disposition.default, width.saturating_mul(*height), Reverse(track))
        };
        let count = self.streams.len();
        match (asked, (0..count).max_by_key(rank)) {
            (_, None) => Err(Fault::Unsuitable("it has no video".into())),
            (Some(track), _) if track >= count => Err(no_such_track(track, count)),
            (asked, Some(best)) => Ok(asked.unwrap_or(best)),
        }
    }

    /// Refuses a track whose samples mean nothing until Dolby Vision's metadata has reshaped them.
    pub fn check_dolby_vision(&self, track: usize) -> Result<(), Fault> {
        if self.streams[track].side_data_list.iter().all(|data| data.dv_profile != Some(5)) {
            return Ok(());
        }
        Err(Fault::Unsuitable(
            "it is Dolby Vision profile 5, whose samples are in no standard colour space; convert \
             it to HDR10 first, as FFmpeg's libplacebo filter can"
                .into(),
        ))
    }

    /// The facts of a track whose frames are decoded to `format`.
    pub fn facts(&self, track: usize, name: &str, format: Format) -> Facts {
        let stream = &self.streams[track];
        // Gaps lower the average. The nominal rate may be that of fields, or of the time base.
        let [average, nominal] =
            [&stream.avg_frame_rate, &stream.r_frame_rate].map(|rate| ratio(rate));
        let seconds = stream.duration.parse::<f64>().or(self.format.duration.parse()).ok();
        let timed = seconds.zip(average).map(|(seconds, rate)| (seconds * rate).round() as u64);
        let degrees = stream.side_data_list.iter().find_map(|data| data.rotation).unwrap_or(0.0);
        let (rotation, is_sideways) = match (-degrees.round() as i64).rem_euclid(360) {
            90 => (Turn::Quarter, true),
            180 => (Turn::Half, false),
            270 => (Turn::ThreeQuarters, true),
            _ => (Turn::None, false),
        };
        let aspect = ratio(&stream.sample_aspect_ratio).unwrap_or(1.0);
        Facts {
            rate: nominal.filter(|rate| average.is_none_or(|mean| *rate < 1.6 * mean)).or(average),
            // An edit list may hide some of the frames that are stored.
            frames: [timed, stream.nb_frames.parse().ok()].into_iter().flatten().min(),
            pixel_aspect: if is_sideways { aspect.recip() } else { aspect },
            is_interlaced: matches!(&*stream.field_order, "tt" | "bb" | "tb" | "bt"),
            rotation,
            track: [track, self.streams.len()],
            codec: Some(stream.codec_name.clone()),
            container: self.format.format_name.clone(),
            ..Facts::new(name, format.with_colour(stream.colour(format)))
        }
    }
}

pub fn no_such_track(track: usize, count: usize) -> Fault {
    Fault::Unsuitable(format!("it has no video track {track}: its last is {}", count - 1))
}

impl Stream {
    /// A pixel format that holds it whole, if it may have alpha. `alphaextract` needs it little-endian.
    pub fn alpha_format(&self) -> Option<String> {
        let format = if self.pix_fmt == "pal8" { "rgba" } else { &self.pix_fmt };
        let families = ["yuva", "gbrap", "rgba", "bgra", "argb", "abgr", "ya"];
        families.iter().any(|family| format.starts_with(family)).then(|| format.replace("be", "le"))
    }

    fn colour(&self, format: Format) -> Colour {
        let tags = Colour {
            levels: self.color_range.parse().ok(),
            matrix: self.color_space.parse().ok().filter(|&matrix| matrix != Matrix::Rgb),
            transfer: self.color_transfer.parse().ok(),
            primaries: self.color_primaries.parse().ok(),
            siting: self.chroma_location.parse().ok(),
        };
        match format.colour().matrix {
            matrix @ Some(Matrix::Rgb) => Colour { levels: Some(Levels::Full), matrix, ..tags },
            _ => tags,
        }
    }
}
