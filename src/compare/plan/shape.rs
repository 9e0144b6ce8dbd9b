//! Finds the area that both videos show, and tells scaling from bars, cropping and rotation.

use super::matching::{Match, Matcher, SAME_SCENE, SPAN};
use crate::compare::error::Result;
use crate::compare::glance::Glance;
use crate::compare::notes::Note;
use crate::convert::{Thumbnail, View};
use crate::input::Facts;
use crate::{Area, Format, Isa, PictureRef, Sample, Turn};

/// A misfit below this leaves no doubt.
const EXCELLENT: f32 = 0.01;
/// The share of the misfit that a framing must get below to replace plain scaling, or another.
const AGAINST_SCALING: f32 = 0.6;
const AGAINST_OTHERS: f32 = 0.9;
/// The least that is kept of a side.
const LEAST_SHARE: usize = 4;

/// The views of the reference and of the encode that show the same.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Framing(pub [View; 2]);

/// A framing to try. Where it has no area, it takes what is inside each frame's bars.
#[derive(Clone, Copy, PartialEq)]
pub struct Sketch {
    pub areas: [Option<Area>; 2],
    pub turns: [Turn; 2],
}

impl From<Framing> for Sketch {
    fn from(Framing(views): Framing) -> Self {
        Self { areas: views.map(|view| Some(view.area)), turns: views.map(|view| view.turn) }
    }
}

impl Framing {
    pub fn whole(facts: &[Facts; 2]) -> Self {
        Self(facts.each_ref().map(|facts| View { area: Area::of(facts.format), turn: Turn::None }))
    }

    /// The first of `fits`, unless a later one is clearly better.
    pub fn simplest(mut fits: impl Iterator<Item = (Self, f32)>) -> Option<(Self, f32)> {
        let first = fits.next()?;
        let better = |best: (Self, f32), fit: (Self, f32)| {
            if fit.1 < best.1 * AGAINST_OTHERS && fit.1 < first.1 * AGAINST_SCALING {
                fit
            } else {
                best
            }
        };
        Some(fits.fold(first, better))
    }

    /// The share of its misfit that another framing must get below to replace it.
    pub fn bias(self) -> f32 {
        let is_plain = self.0.iter().all(|view| (view.area.x, view.area.y) == (0, 0));
        if is_plain { AGAINST_SCALING } else { AGAINST_OTHERS }
    }
}

pub fn misfit(reference: &Glance, encode: &Glance) -> f32 {
    let mismatch = encode.against(reference);
    (mismatch.detail + mismatch.overall) / 2.0
}

pub fn find(facts: &[Facts; 2], matcher: &mut Matcher, notes: &mut Vec<Note>) -> Result<Framing> {
    let whole = Framing::whole(facts);
    if whole.0[0] == whole.0[1] && facts[0].rotation == facts[1].rotation {
        return Ok(whole);
    }
    let (sketches, mut found) = (sketches(facts), None);
    for span in [1, 48, SPAN] {
        let goes_on = matcher.search(&sketches, span)?;
        found = matcher.best.clone().map(|best| best_fit(best, whole, matcher)).transpose()?;
        // Frames that are apart in time can look like a crop, so that takes a longer search.
        let is_proven = |found: &Match| match (found.framing == whole, has_one_aspect(facts)) {
            (true, true) => found.misfit < SAME_SCENE,
            (false, true) => false,
            (_, false) => found.misfit < EXCELLENT && span > 1,
        };
        if !goes_on || found.as_ref().is_some_and(is_proven) {
            break;
        }
    }
    if let Some(found) = found.filter(|found| found.misfit < 2.0 * SAME_SCENE) {
        return Ok(matcher.best.insert(found).framing);
    }
    if !has_one_aspect(facts) {
        matcher.require_whole_search()?;
        notes.push(Note::warning(format!(
            "{} has another aspect ratio than {}, and the pictures do not show why, so it is \
             stretched; if it has bars or is cropped, use --filter_ref or --filter_dist",
            facts[1].name, facts[0].name
        )));
    }
    Ok(whole)
}

/// In a pan, another time can stand in for another place. So `best` is set against the frames that
/// are in step, and what follows each decides.
fn best_fit(best: Match, whole: Framing, matcher: &mut Matcher) -> Result<Match> {
    let isa = matcher.isa;
    let refined = |found: Match| {
        let (framing, misfit) = refine(&found, isa);
        Match { framing, misfit, ..found }
    };
    let best = refined(best);
    let rival = matcher
        .in_step
        .clone()
        .filter(|rival| rival.frames != best.frames && best.framing != whole);
    let Some(rival) = rival.map(refined).filter(|rival| rival.misfit < SAME_SCENE) else {
        return Ok(best);
    };
    let theirs = rival.misfit + matcher.misfit_after(&rival)?;
    Ok(if best.misfit + matcher.misfit_after(&best)? < AGAINST_SCALING * theirs {
        best
    } else {
        rival
    })
}

/// A picture's width over its height, on a display.
fn aspect(facts: &Facts) -> f64 {
    facts.format.width() as f64 * facts.pixel_aspect / facts.format.height() as f64
}

fn has_one_aspect([theirs, ours]: &[Facts; 2]) -> bool {
    (aspect(theirs) / aspect(ours)).ln().abs() < 0.02
}

/// The usual ways in which an encode is framed, plain scaling first.
fn sketches(facts: &[Facts; 2]) -> Vec<Sketch> {
    let whole = facts.each_ref().map(|facts| Area::of(facts.format));
    let mut turns = vec![[Turn::None; 2]];
    if facts[0].rotation != facts[1].rotation {
        turns.push(facts.each_ref().map(|facts| facts.rotation.inverse()));
    }
    let is_wide = whole.map(|area| area.width > area.height);
    if turns.len() > 1 || is_wide[0] != is_wide[1] {
        turns.extend(
            [Turn::Quarter, Turn::ThreeQuarters, Turn::Half].map(|turn| [Turn::None, turn]),
        );
    }
    let mut sketches = Vec::new();
    for turns in turns {
        let [reference, encode] = whole.map(Some);
        let mut areas = vec![[reference, encode]];
        let sides = |side: usize, turn: Turn| turn.axes([whole[side].width, whole[side].height]);
        let upright = [0, 1].map(|side| sides(side, turns[side]));
        // At one scale, with the smaller picture in the middle, at an edge or in a corner.
        let common = [0, 1].map(|axis| upright[0][axis].min(upright[1][axis]));
        let places = if turns == [Turn::None; 2] { &[1, 0, 2][..] } else { &[1] };
        for place in places.iter().flat_map(|&x| places.iter().map(move |&y| [x, y])) {
            areas.push(
                [0, 1].map(|side| Some(placed(whole[side], turns[side].axes(common), place))),
            );
        }
        // Scaled, with the middle of one that has the other's shape.
        for side in [0, 1] {
            let flips = turns[0].axes([0, 1]) != turns[1].axes([0, 1]);
            let other =
                if flips { aspect(&facts[1 - side]).recip() } else { aspect(&facts[1 - side]) };
            let shares = [other / aspect(&facts[side]), aspect(&facts[side]) / other];
            let size = [0, 1].map(|axis| {
                let len = sides(side, Turn::None)[axis];
                ((len as f64 * shares[axis] / 2.0).round().min(1e9) as usize * 2).clamp(1, len)
            });
            let mut pair = [reference, encode];
            pair[side] = Some(placed(whole[side], size, [1, 1]));
            areas.push(pair);
        }
        areas.extend([[reference, None], [None, encode], [None, None]]);
        for sketch in areas.into_iter().map(|areas| Sketch { areas, turns }) {
            sketches.extend((!sketches.contains(&sketch)).then_some(sketch));
        }
    }
    sketches
}

/// An area of `size` at the start (0), middle (1) or end (2) of each axis. Like FFmpeg's `crop`
/// and `pad`, it rounds the middle down to an even place.
fn placed(whole: Area, [width, height]: [usize; 2], [across, down]: [usize; 2]) -> Area {
    let start = |room: usize, place| [0, room / 4 * 2, room][place];
    Area {
        x: start(whole.width - width, across),
        y: start(whole.height - height, down),
        width,
        height,
    }
}

/// The picture less the rows and columns at its edges that are as flat as bars.
pub fn inside_bars(picture: PictureRef) -> Area {
    fn find<T: Sample>(picture: PictureRef) -> Option<Area> {
        let (luma, tolerance) = (picture.plane::<T>(0), 6 << (picture.format().depth() - 8));
        let is_bar = |samples: &mut dyn Iterator<Item = u16>, bar: u16| {
            let (count, sum) =
                samples.fold((0, 0), |(n, sum), s| (n + 1, sum + u64::from(s.abs_diff(bar))));
            2 * sum <= tolerance * count
        };
        let (width, height, bar) = (luma.width(), luma.height(), luma.at(0, 0));
        let is_picture = |&y: &usize| !is_bar(&mut (0..width).map(|x| luma.at(x, y)), bar);
        let (y, bottom) = ((0..height).find(is_picture)?, (0..height).rfind(is_picture)? + 1);
        let is_picture = |&x: &usize| !is_bar(&mut (y..bottom).map(|y| luma.at(x, y)), bar);
        let (x, right) = ((0..width).find(is_picture)?, (0..width).rfind(is_picture)? + 1);
        Some(Area { x, y, width: right - x, height: bottom - y })
    }
    let found =
        if picture.format().depth() == 8 { find::<u8>(picture) } else { find::<u16>(picture) };
    found.filter(|&area| fits(area, picture.format())).unwrap_or(Area::of(picture.format()))
}

fn fits(area: Area, format: Format) -> bool {
    let fits = |start, len: usize, side: usize| start + len <= side && len * LEAST_SHARE >= side;
    fits(area.x, area.width, format.width()) && fits(area.y, area.height, format.height())
}

/// One side's area, moved while the other's stays.
struct Fitter<'a> {
    picture: PictureRef<'a>,
    side: usize,
    other: Glance,
    view: View,
    misfit: f32,
    isa: Isa,
}

/// Moves the edges of a match's areas to where they fit best.
fn refine(found: &Match, isa: Isa) -> (Framing, f32) {
    let fitter = |Framing(views): Framing, side: usize, misfit| {
        let other =
            Glance::new(&Thumbnail::of(found.pictures[1 - side].view(), views[1 - side], isa));
        Fitter { picture: found.pictures[side].view(), side, other, view: views[side], misfit, isa }
    };
    let nudged = |side| {
        let mut fitter = fitter(found.framing, side, found.misfit * AGAINST_OTHERS);
        fitter.try_moves(1) || fitter.try_moves(fitter.view.area.height / 100)
    };
    if found.misfit < SAME_SCENE && !nudged(0) && !nudged(1) {
        return (found.framing, found.misfit);
    }
    // Which side has more than the other is not known, so each gets to move first.
    let fits = [[0, 1], [1, 0]].map(|order| {
        order.into_iter().fold((found.framing, found.misfit), |(mut framing, misfit), side| {
            let mut fitter = fitter(framing, side, misfit);
            fitter.fit(framing.0[1 - side]);
            if fitter.misfit >= misfit * AGAINST_OTHERS {
                return (framing, misfit);
            }
            framing.0[side] = fitter.view;
            (framing, fitter.misfit)
        })
    });
    let best = fits[usize::from(fits[1].1 < fits[0].1)];
    if best.1 < found.misfit * found.framing.bias() { best } else { (found.framing, found.misfit) }
}

impl Fitter<'_> {
    fn fit(&mut self, other: View) {
        let (format, start) = (self.picture.format(), self.view.area);
        let [width, height] =
            self.view.turn.axes(other.turn.axes([other.area.width, other.area.height]));
        if self.misfit > SAME_SCENE / 4.0 {
            // A window of this size, or of the other's, could be anywhere.
            for size in [start, Area { width, height, ..start }] {
                let places = |len: usize, side: usize| {
                    (0..=side.saturating_sub(len)).step_by(side.div_ceil(32))
                };
                for y in places(size.height, format.height()) {
                    places(size.width, format.width())
                        .for_each(|x| _ = self.try_area(Area { x, y, ..size }));
                }
            }
        }
        let mut step = start.height.min(start.width) / 8;
        while step > 0 {
            if !self.try_moves(step) {
                step /= 2;
            }
        }
        // One scale is far likelier than one that is off by a sample or two.
        let area = self.view.area;
        if area.width.abs_diff(width).max(area.height.abs_diff(height)) <= 2 {
            let (fitted, shifts) = (self.misfit, (0..25).map(|n| [n % 5 - 2, n / 5 - 2]));
            self.misfit /= AGAINST_OTHERS;
            for [x, y] in shifts {
                self.try_moved(Area { width, height, ..area }, [x, y, x, y]);
            }
            self.misfit = self.misfit.min(fitted);
        }
    }

    /// Tries each edge, each pair of edges, and all four. Returns whether any was better.
    fn try_moves(&mut self, step: usize) -> bool {
        let (area, step) = (self.view.area, step as isize);
        let across = step * area.width as isize / area.height as isize;
        let moves = [[1, 0], [0, 1], [1, 1], [1, -1]].map(|pair| pair.map(|sign| sign * step));
        let moves = moves.iter().flat_map(|&[start, end]| [[start, 0, end, 0], [0, start, 0, end]]);
        let moves =
            moves.chain([[across, step, -across, -step]]).flat_map(|m| [m, m.map(|by| -by)]);
        moves.filter(|&edges| self.try_moved(area, edges)).count() > 0
    }

    /// Moves the left, top, right and bottom edges.
    fn try_moved(&mut self, area: Area, [left, top, right, bottom]: [isize; 4]) -> bool {
        let moved = || {
            Some(Area {
                x: area.x.checked_add_signed(left)?,
                y: area.y.checked_add_signed(top)?,
                width: area.width.checked_add_signed(right - left)?,
                height: area.height.checked_add_signed(bottom - top)?,
            })
        };
        moved().is_some_and(|area| self.try_area(area))
    }

    fn try_area(&mut self, area: Area) -> bool {
        if area == self.view.area || !fits(area, self.picture.format()) {
            return false;
        }
        let view = View { area, ..self.view };
        let own = Glance::new(&Thumbnail::of(self.picture, view, self.isa));
        let misfit =
            if self.side == 0 { misfit(&own, &self.other) } else { misfit(&self.other, &own) };
        let is_better = misfit < self.misfit;
        if is_better {
            (self.view, self.misfit) = (view, misfit);
        }
        is_better
    }
}
