//! The worst stretches, with as much of their pictures as the page has room for.

use std::io;

use super::base64;
use crate::compare::{stretches_each, with_stills};
use crate::report::image::{Heat, Image};
use crate::{
    Area, ComparisonError, Error, Map, Outcome, Result, Results, Still, Stretch, printable,
};

/// The bytes of all pictures, which Base64 makes a third larger, and the most for one stretch.
const BYTES: usize = 4_500_000;
const MOST_BYTES: usize = 1_600_000;
/// Pictures are shown for no more stretches than this.
const MOST_STILLS: usize = 64;
/// The longest side of a whole frame and of a close-up.
const SIDES: [usize; 2] = [1920, 640];
/// The quality of a whole frame's JPEG, and of a close-up's. To fit, they shrink and keep it.
const QUALITIES: [u8; 2] = [88, 96];

pub struct Scene {
    /// The encode's place among the outcomes.
    pub encode: usize,
    pub stretch: Stretch,
    pub shot: Option<Shot>,
}

/// The pictures of a stretch's worst frame.
pub struct Shot {
    pub legends: Vec<Legend>,
    /// The whole frame, and a close-up of its worst place.
    pub views: [View; 2],
}

pub struct Legend {
    pub title: &'static str,
    pub meaning: &'static str,
    pub score: f64,
}

/// One area of a frame. Images are in Base64.
pub struct View {
    pub area: Area,
    pub reference: String,
    pub encode: String,
    /// One for each [`Legend`].
    pub maps: Vec<String>,
}

/// The scenes, and why any lack their pictures.
pub fn scenes(
    outcomes: &[Outcome],
    results: &Results,
) -> Result<(Vec<Scene>, Vec<String>), ComparisonError> {
    let mut scenes = Vec::new();
    for (encode, result) in results.encodes.iter().enumerate() {
        let stretches = result.worst_stretches.iter().take(stretches_each(outcomes.len())).cloned();
        scenes.extend(stretches.map(|stretch| Scene { encode, stretch, shot: None }));
    }
    let shown = scenes.iter().take(MOST_STILLS);
    let wanted: Vec<_> = shown.map(|s| (&outcomes[s.encode], s.stretch.worst_frame)).collect();
    let bytes = (BYTES / wanted.len().max(1)).min(MOST_BYTES);
    let mut omissions = Vec::new();
    if scenes.len() > MOST_STILLS {
        omissions.push(format!("there is room for the pictures of only {MOST_STILLS} encodes"));
    }
    for (scene, shot) in
        scenes.iter_mut().zip(with_stills(&wanted, |_, still| Shot::new(&still, bytes)))
    {
        match shot {
            Ok(shot) => scene.shot = Some(shot),
            Err(ComparisonError::Cancelled) => return Err(ComparisonError::Cancelled),
            Err(error) => {
                let why = printable(&error.to_string());
                omissions.extend((!omissions.contains(&why)).then_some(why));
            }
        }
    }
    Ok((scenes, omissions))
}

impl Shot {
    fn new(still: &Still, bytes: usize) -> Result<Self> {
        let (maps, picture) = (still.maps()?, still.encode().format());
        let heats: Vec<_> = maps.iter().map(|map| Heat { map, picture }).collect();
        let whole = Area::of(picture);
        let (longest, centre) = (whole.width.max(whole.height), worst_place(&heats, whole));
        let size =
            |side: usize| [whole.width, whole.height].map(|own| (own * side / longest).max(1));
        // A close-up has the frame's shape, and its very pixels.
        let close_up = |side| {
            let [width, height] = size(side);
            let start = |centre: usize, len: usize, end: usize| {
                centre.saturating_sub(len / 2).min(end - len) & !1
            };
            let (x, y) =
                (start(centre[0], width, whole.width), start(centre[1], height, whole.height));
            Area { x, y, width, height }
        };
        let (close, spent) = fit(SIDES[1].min(longest.div_ceil(2)), bytes * 2 / 5, |side| {
            View::new(still, &heats, close_up(side), size(side), QUALITIES[1])
        })?;
        let (wide, _) = fit(SIDES[0].min(longest), bytes.saturating_sub(spent), |side| {
            View::new(still, &heats, whole, size(side), QUALITIES[0])
        })?;
        let legend =
            |map: &Map| Legend { title: map.title(), meaning: map.meaning(), score: map.score() };
        Ok(Self { legends: maps.iter().map(legend).collect(), views: [wide, close] })
    }

    /// Where the close-up lies in the frame, as properties of CSS.
    pub fn inset(&self) -> String {
        let [whole, Area { x, y, width, height }] = self.views.each_ref().map(|view| view.area);
        let sides = [
            ("left", x, whole.width),
            ("top", y, whole.height),
            ("width", width, whole.width),
            ("height", height, whole.height),
        ];
        sides
            .map(|(name, part, all)| format!("{name}:{:.2}%", 100.0 * part as f64 / all as f64))
            .join(";")
    }
}

/// The view with the longest side, up to `side`, that has about `bytes` or fewer, and its bytes.
fn fit(
    mut side: usize,
    bytes: usize,
    view: impl Fn(usize) -> Result<View>,
) -> Result<(View, usize)> {
    loop {
        let view = view(side)?;
        let images = view.maps.iter().chain([&view.reference, &view.encode]);
        let spent = images.map(String::len).sum::<usize>() * 3 / 4;
        if spent <= bytes || side <= 16 {
            return Ok((view, spent));
        }
        side = ((side as f64 * 0.93 * (bytes as f64 / spent as f64).sqrt()) as usize).max(16);
    }
}

impl View {
    fn new(
        still: &Still,
        heats: &[Heat],
        area: Area,
        size: [usize; 2],
        quality: u8,
    ) -> Result<Self> {
        let text = |image: io::Result<Vec<u8>>| {
            image
                .map(|bytes| base64(&bytes))
                .map_err(|cause| Error::system("encode an image", cause))
        };
        let jpeg = |picture| text(Image::of(picture, area, size)?.jpeg(quality));
        let grid = size.map(|side| side.div_ceil(if size[0].max(size[1]) > 640 { 4 } else { 2 }));
        Ok(Self {
            area,
            reference: jpeg(still.reference())?,
            encode: jpeg(still.encode())?,
            maps: heats.iter().map(|heat| text(heat.png(area, grid))).collect::<Result<_>>()?,
        })
    }
}

/// The centre of the sixteenth of the frame in which the maps together find the most loss.
fn worst_place(heats: &[Heat], whole: Area) -> [usize; 2] {
    let [across, down] = [whole.width.min(32), whole.height.min(32)];
    let mut heat = vec![0.0; across * down];
    for levels in heats.iter().map(|heat| heat.levels(whole, [across, down])) {
        heat.iter_mut().zip(levels).for_each(|(heat, level)| *heat += level);
    }
    // Cells count for less with their distance, so that a small fault ends up in the middle.
    let around = |cell: usize| {
        let weight = |a: usize, b: usize| 4usize.saturating_sub(a.abs_diff(b)) as f32;
        let weighted = |(other, heat): (usize, &f32)| {
            heat * weight(cell % across, other % across) * weight(cell / across, other / across)
        };
        heat.iter().enumerate().map(weighted).sum::<f32>()
    };
    let worst = (0..heat.len()).map(|cell| (cell, around(cell))).max_by(|a, b| a.1.total_cmp(&b.1));
    let cell = worst.map_or(0, |(cell, _)| cell);
    [
        (2 * (cell % across) + 1) * whole.width / (2 * across),
        (2 * (cell / across) + 1) * whole.height / (2 * down),
    ]
}
