//! What `ffprobe` says of a file, in JSON.

use std::cmp::Reverse;

use serde::Deserialize;

use super::Fault;
use super::facts::{Facts, ratio};
use crate::{Colour, Format, Levels, Matrix, Primaries, Siting, Transfer, Turn};

/// The arguments that make `ffprobe` write a [`Probe`]. `V` leaves out cover pictures.
pub const ARGUMENTS: [&str; 6] = [
    "-of",
    "json",
    "-select_streams",
    "V",
    "-show_entries",
    "format=format_name,duration:stream:stream_disposition=default:stream_side_data=rotation",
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
    fn colour(&self, format: Format) -> Colour {
        let is_rgb = format.colour().matrix == Some(Matrix::Rgb);
        let levels = match &*self.color_range {
            _ if is_rgb => Some(Levels::Full),
            "pc" => Some(Levels::Full),
            "tv" => Some(Levels::Limited),
            _ => None,
        };
        let matrix = match &*self.color_space {
            _ if is_rgb => Some(Matrix::Rgb),
            "bt709" => Some(Matrix::Bt709),
            "bt470bg" | "smpte170m" => Some(Matrix::Bt601),
            "bt2020nc" => Some(Matrix::Bt2020),
            "smpte240m" => Some(Matrix::Smpte240),
            "fcc" => Some(Matrix::Fcc),
            _ => None,
        };
        let transfer = match &*self.color_transfer {
            "bt709" | "smpte170m" | "smpte240m" | "bt2020-10" | "bt2020-12" => {
                Some(Transfer::Bt709)
            }
            "iec61966-2-1" => Some(Transfer::Srgb),
            "bt470m" => Some(Transfer::Gamma22),
            "bt470bg" => Some(Transfer::Gamma28),
            "linear" => Some(Transfer::Linear),
            "smpte2084" => Some(Transfer::Pq),
            "arib-std-b67" => Some(Transfer::Hlg),
            _ => None,
        };
        let primaries = match &*self.color_primaries {
            "bt709" => Some(Primaries::Bt709),
            "bt470bg" => Some(Primaries::Bt470bg),
            "smpte170m" | "smpte240m" => Some(Primaries::Smpte170m),
            "bt2020" => Some(Primaries::Bt2020),
            "smpte431" => Some(Primaries::Smpte431),
            "smpte432" => Some(Primaries::Smpte432),
            _ => None,
        };
        let siting = match &*self.chroma_location {
            "left" => Some(Siting::Left),
            "center" => Some(Siting::Centre),
            "topleft" => Some(Siting::TopLeft),
            _ => None,
        };
        Colour { levels, matrix, transfer, primaries, siting }
    }
}
