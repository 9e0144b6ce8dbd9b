//! The format in which a pair is scored, and the words for getting there.

use std::fmt;
use std::str::FromStr;

use super::colour::complete;
use super::light::Lighting;
use super::shape::Framing;
use super::{Plan, Planner};
use crate::compare::error::{ComparisonError, Result};
use crate::compare::job::Converting;
use crate::compare::notes::Note;
use crate::input::Facts;
use crate::{Area, Colour, Conversion, Format, Layout, Turn};

/// Netflix advises this depth for VMAF v1, so that scaling adds no bands.
const CAMBI_DEPTH: u32 = 10;

/// The display at whose size both videos are scored.
///
/// ```
/// use vmaf::Scale;
///
/// assert_eq!("2160p".parse(), Ok(Scale::Fit(3840, 2160)));
/// assert_eq!("1280x544".parse(), Ok(Scale::Exactly(1280, 544)));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scale {
    /// As large as fits this width and height, in the reference's shape. The display is turned for
    /// a picture that is taller than wide.
    Fit(usize, usize),
    /// This width and height.
    Exactly(usize, usize),
}

impl FromStr for Scale {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let side = |text: &str| text.parse().ok().filter(|n| (1..=Format::MAX_SIDE).contains(n));
        let lines = text.strip_suffix(['p', 'P']).and_then(side);
        let size = text.split_once(['x', 'X']).and_then(|(w, h)| side(w).zip(side(h)));
        let scale = lines.map(|lines| Self::Fit((lines * 16 / 9).next_multiple_of(2), lines));
        scale
            .or(size.map(|(width, height)| Self::Exactly(width, height)))
            .ok_or_else(|| "expected WIDTHxHEIGHT, or a display such as 1080p or 2160p".into())
    }
}

impl fmt::Display for Scale {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Fit(_, lines) => write!(f, "{lines}p"),
            Self::Exactly(width, height) => write!(f, "{width}x{height}"),
        }
    }
}

impl Scale {
    /// The size of a picture whose width on a display is `aspect` times its height.
    fn size(self, aspect: f64) -> [usize; 2] {
        let even = |side: f64| (side / 2.0).round().clamp(1.0, 1e6) as usize * 2;
        match self {
            Self::Exactly(width, height) => [width, height],
            Self::Fit(long, short) => {
                let [width, height] = if aspect < 1.0 { [short, long] } else { [long, short] };
                [even(height as f64 * aspect).min(width), even(width as f64 / aspect).min(height)]
            }
        }
    }
}

impl Planner {
    pub(super) fn conclude(
        self,
        facts: &[Facts; 2],
        Framing(views): Framing,
        mut colours: [[Colour; 2]; 2],
        mut notes: Vec<Note>,
    ) -> Result<Plan> {
        if self.converting != Converting::None {
            colours = complete(facts, colours, &mut notes)?;
        }
        if self.converting == Converting::All {
            colours = colours.map(|[own, _]| [own; 2]);
        }
        let stored = facts.each_ref().map(|facts| facts.format);
        let sizes = views.map(|view| view.turn.axes([view.area.width, view.area.height]));
        let [across, down] = views[0].turn.axes([facts[0].pixel_aspect, 1.0]);
        let aspect = sizes[0][0] as f64 * across / (sizes[0][1] as f64 * down);
        let size = self.scale.map_or(sizes[0], |scale| scale.size(aspect));
        let layout = coarser(stored[0].layout(), stored[1].layout());
        let depth = stored[0].depth().max(stored[1].depth());

        let is_resampled =
            [0, 1].map(|side| sizes[side] != size || stored[side].layout() != layout);
        let converts = is_resampled.contains(&true)
            || stored[0].depth() != stored[1].depth()
            || colours.iter().any(|[from, to]| from != to);
        let tells_cambi = converts && self.reads_cambi;
        let depth = if tells_cambi { depth.max(CAMBI_DEPTH) } else { depth };
        let to = Format::new(size[0], size[1], depth, layout)
            .map_err(ComparisonError::of("bad --scale"))?;
        // Files often state a siting that their makers ignored, so one alone is not believed.
        let siting =
            stored[0].colour().siting.filter(|&siting| stored[1].colour().siting == Some(siting));
        let [reference, encode] = [0, 1].map(|side| {
            let siting = siting.filter(|_| is_resampled[side]);
            let [own, target] = colours[side].map(|colour| Colour { siting, ..colour });
            let (from, to) = (stored[side].with_colour(own), to.with_colour(target));
            Conversion { from, area: views[side].area, turn: views[side].turn, to }
        });

        let lighting = self.wish.map(|wish| Lighting::new(facts, [reference, encode], wish));
        let lighting = lighting.transpose()?;
        let alone = lighting.as_ref().filter(|lighting| lighting.is_alone);
        let plain @ [reference, encode] = alone.map_or([reference, encode], |l| l.conversions);

        for (facts, conversion) in facts.iter().zip(plain) {
            // A model that converts takes only the crop and the turn from the plan.
            let [width, height] =
                conversion.turn.axes([conversion.area.width, conversion.area.height]);
            let framed = conversion
                .from
                .resized(width, height)
                .ok()
                .filter(|_| self.converting == Converting::All);
            let conversion = Conversion { to: framed.unwrap_or(conversion.to), ..conversion };
            notes.extend(
                describe(conversion).map(|done| Note::routine(format!("{}: {done}", facts.name))),
            );
        }
        let apart = lighting.as_ref().map(|l| l.conversions).filter(|&lit| lit != plain);
        for (facts, conversion) in facts.iter().zip(apart.into_iter().flatten()) {
            let note = |done| Note::routine(format!("{}, for ssimulacra2: {done}", facts.name));
            notes.extend(describe(conversion).map(note));
        }
        if views.iter().any(|view| view.turn != Turn::None) {
            let (theirs, ours) = (&facts[0].name, &facts[1].name);
            notes.push(Note::warning(format!(
                "a player shows {ours} rotated against {theirs}: a rotation tag is wrong or lost"
            )));
        }
        let cambi = if tells_cambi { cambi_options(encode, sizes[1]) } else { Vec::new() };
        Ok(Plan { reference, encode, cambi, lighting, notes })
    }
}

fn coarser(a: Layout, b: Layout) -> Layout {
    let order = [Layout::Yuv400, Layout::Yuv420, Layout::Yuv422];
    order.into_iter().find(|layout| [a, b].contains(layout)).unwrap_or(Layout::Yuv444)
}

/// CAMBI looks for bands at the encode's own size and depth, within the sizes that it takes.
fn cambi_options(Conversion { from, to, .. }: Conversion, own: [usize; 2]) -> Vec<(String, u32)> {
    let [width, height] = [own[0].clamp(216, 7680), own[1].clamp(150, 7680)];
    let [width, height] = [width.min(to.width()), height.min(to.height())];
    let is_enlarged = [width, height] != [to.width(), to.height()] && width >= 180 && height >= 150;
    let size = [("enc_width", width as u32), ("enc_height", height as u32)];
    let depth = (from.depth() < to.depth()).then_some(("enc_bitdepth", from.depth()));
    let options = size.into_iter().filter(|_| is_enlarged).chain(depth);
    options.map(|(key, value)| (key.to_owned(), value)).collect()
}

fn describe(Conversion { from, area, turn, to }: Conversion) -> Option<String> {
    fn change<T: fmt::Display + PartialEq>(
        [from, to]: [Option<T>; 2],
        unit: &str,
    ) -> Option<String> {
        from.zip(to)
            .filter(|(from, to)| from != to)
            .map(|(from, to)| format!("{from} to {to}{unit}"))
    }
    let Area { x, y, width, height } = area;
    let crop = (area != Area::of(from)).then(|| {
        format!("cropped from {}x{} to {width}x{height} at {x},{y}", from.width(), from.height())
    });
    let degrees = [(Turn::Quarter, 90), (Turn::Half, 180), (Turn::ThreeQuarters, 270)];
    let turned =
        degrees.iter().find(|(known, _)| *known == turn).map(|(_, by)| format!("rotated by {by}°"));
    let sizes = [turn.axes([width, height]), [to.width(), to.height()]];
    let scaled = change(sizes.map(|[width, height]| Some(format!("{width}x{height}"))), "");
    let (ends, colours) = ([from, to], [from.colour(), to.colour()]);
    let steps = [
        crop,
        turned,
        scaled.map(|sizes| format!("scaled from {sizes} (bicubic)")),
        change(ends.map(|end| Some(end.depth())), " bits"),
        change(ends.map(|end| Some(end.layout())), ""),
        change(colours.map(|colour| colour.levels), ""),
        change(colours.map(|colour| colour.matrix), " matrix"),
        change(colours.map(|colour| colour.transfer), " transfer"),
        change(colours.map(|colour| colour.primaries), " primaries"),
    ];
    Some(steps.into_iter().flatten().collect::<Vec<_>>().join(", ")).filter(|done| !done.is_empty())
}
