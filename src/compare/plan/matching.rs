//! Finds a frame that both videos show, before it is known how they line up in time or in space.

use std::rc::Rc;

use super::shape::{Framing, Sketch, inside_bars, misfit};
use crate::compare::align::REACH;
use crate::compare::error::Result;
use crate::compare::feed::Feed;
use crate::compare::glance::Glance;
use crate::convert::{Thumbnail, View};
use crate::{Area, Input, Isa, Picture, Turn};

/// Every so many frames with a picture, one is kept to be compared with all of the other video's.
const SAMPLE_INTERVAL: u64 = 32;
/// How far the search goes among frames with a picture, and in all.
pub const SPAN: u64 = REACH as u64 + SAMPLE_INTERVAL;
const MAX_FRAMES: u64 = 3000;
/// The frames between one match and the search for the next.
const STRIDE: u64 = 8;
/// A misfit below this is that of one scene.
pub const SAME_SCENE: f32 = 0.15;

/// A frame of the reference and one of the encode.
#[derive(Clone)]
pub struct Match {
    pub pictures: [Picture; 2],
    pub framing: Framing,
    pub misfit: f32,
    pub frames: [u64; 2],
}

/// A frame with a picture, and how it looks in each sketch.
struct Look {
    frame: u64,
    picture: Picture,
    views: Vec<(View, Rc<Glance>)>,
}

pub struct Matcher<'a> {
    feeds: [&'a mut Feed; 2],
    aligns: bool,
    pub isa: Isa,
    next: [u64; 2],
    /// How many frames with a picture each has shown in this search.
    shown: [u64; 2],
    samples: [Vec<Rc<Look>>; 2],
    pub best: Option<Match>,
    /// The first pair with pictures that was read side by side.
    pub in_step: Option<Match>,
    /// How many steps ago that was found.
    age: u64,
    /// The latest blank frames.
    blank: [Option<Picture>; 2],
}

impl<'a> Matcher<'a> {
    pub fn new(feeds: [&'a mut Feed; 2], aligns: bool, isa: Isa) -> Self {
        let (next, shown, samples, best, in_step, age, blank) = Default::default();
        Self { feeds, aligns, isa, next, shown, samples, best, in_step, age, blank }
    }

    /// Searches until `span` frames with a picture have passed and the best match has stopped
    /// improving. Returns whether there is more to search.
    pub fn search(&mut self, sketches: &[Sketch], span: u64) -> Result<bool> {
        while self.shown[0].max(self.shown[1]) < span || self.best.is_none() || self.age < 2 {
            if !self.step(sketches)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The best match so far under `framing`, and at each further call a later one.
    pub fn next_match(&mut self, framing: Framing) -> Result<Option<Match>> {
        for span in (1..=SPAN).step_by(STRIDE as usize) {
            let goes_on = self.search(&[framing.into()], span)?;
            if !goes_on || self.best.as_ref().is_some_and(|best| best.misfit < SAME_SCENE) {
                break;
            }
        }
        let Some(found) = self.best.take().filter(|best| best.misfit < 3.0 * SAME_SCENE) else {
            return Ok(None);
        };
        let behind = (0..2).map(|side| self.next[side] - found.frames[side]).max().unwrap_or(0);
        self.next = found.frames.map(|frame| frame + behind.max(STRIDE));
        (self.shown, self.samples, self.blank) = Default::default();
        Ok(Some(Match { framing, ..found }))
    }

    /// The misfit of the frames that come a little after those of a match, under its framing.
    pub fn misfit_after(&mut self, found: &Match) -> Result<f32> {
        let mut glances = Vec::new();
        for (side, view) in found.framing.0.into_iter().enumerate() {
            let later = self.read(side, found.frames[side] + STRIDE)?;
            let later = later.filter(|later| later.format() == found.pictures[side].format());
            glances.extend(
                later.map(|later| Glance::new(&Thumbnail::of(later.view(), view, self.isa))),
            );
        }
        Ok(if let [reference, encode] = &glances[..] { misfit(reference, encode) } else { 1.0 })
    }

    /// Two blank frames, if the search has found nothing better.
    pub fn blank_pair(&self, framing: Framing) -> Option<Match> {
        let [reference, encode] = self.blank.clone();
        let pictures = [reference?, encode?];
        (self.shown == [0, 0]).then_some(Match {
            pictures,
            framing,
            misfit: 0.0,
            frames: self.next,
        })
    }

    /// Fails if the search was cut short because a pipe's frames cannot all be kept.
    pub fn require_whole_search(&self) -> Result<()> {
        let full = self.feeds.iter().find(|feed| !feed.can_reopen() && feed.is_crowded());
        full.map_or(Ok(()), |feed| feed.out_of_reach())
    }

    fn step(&mut self, sketches: &[Sketch]) -> Result<bool> {
        let pictures = [self.read(0, self.next[0])?, self.read(1, self.next[1])?];
        let is_over = self.shown[0].min(self.shown[1]) >= SPAN || self.next[1] > MAX_FRAMES;
        if is_over || pictures.iter().all(Option::is_none) {
            return Ok(false);
        }
        let looks = [0, 1].map(|side| self.look(side, pictures[side].clone()?, sketches));
        self.age += 1;
        if let [Some(reference), Some(encode)] = &looks {
            let found = self.compare([reference, encode]);
            self.in_step = self.in_step.take().or(found);
        }
        for (side, look) in looks.into_iter().enumerate() {
            self.next[side] += 1;
            let Some(look) = look else { continue };
            for sample in self.samples[1 - side].clone() {
                self.compare(if side == 0 { [&look, &sample] } else { [&sample, &look] });
            }
            let nth = self.shown[side];
            if self.aligns && nth.is_multiple_of(SAMPLE_INTERVAL) && nth <= SPAN {
                self.samples[side].push(look);
            }
            self.shown[side] += 1;
        }
        Ok(true)
    }

    fn read(&mut self, side: usize, frame: u64) -> Result<Option<Picture>> {
        let feed = &mut *self.feeds[side];
        if feed.can_reopen() && frame < feed.kept().start {
            feed.start_at(frame)?;
        }
        while frame >= feed.kept().end {
            if feed.can_reopen() && feed.is_crowded() {
                feed.release_before(feed.kept().start + 1);
            }
            if feed.is_crowded() || !feed.pull()? {
                return Ok(None);
            }
        }
        let picture = feed.get(frame).map(|frame| frame.picture.clone());
        Ok(if let Some(Input::Owned(picture)) = picture { Some(picture) } else { None })
    }

    fn look(&mut self, side: usize, picture: Picture, sketches: &[Sketch]) -> Option<Rc<Look>> {
        let whole = View { area: Area::of(picture.format()), turn: Turn::None };
        let glance = |view| Rc::new(Glance::new(&Thumbnail::of(picture.view(), view, self.isa)));
        // Sketches are drawn on the first frame's size.
        let mut views = vec![(whole, glance(whole))];
        if whole.area != Area::of(self.feeds[side].facts().format) || views[0].1.is_blank() {
            self.blank[side] = views[0].1.is_blank().then_some(picture);
            return None;
        }
        let inside = std::cell::LazyCell::new(|| inside_bars(picture.view()));
        for sketch in sketches {
            let area = sketch.areas[side].unwrap_or_else(|| *inside);
            let view = View { area, turn: sketch.turns[side] };
            let known = views.iter().find(|(known, _)| *known == view).map(|(_, g)| Rc::clone(g));
            views.push((view, known.unwrap_or_else(|| glance(view))));
        }
        views.remove(0);
        Some(Rc::new(Look { frame: self.next[side], picture: picture.clone(), views }))
    }

    fn compare(&mut self, looks: [&Look; 2]) -> Option<Match> {
        let fits = looks[0].views.iter().zip(&looks[1].views);
        let fits =
            fits.map(|(theirs, ours)| (Framing([theirs.0, ours.0]), misfit(&theirs.1, &ours.1)));
        let (framing, misfit) = Framing::simplest(fits)?;
        let (pictures, frames) =
            (looks.map(|look| look.picture.clone()), looks.map(|look| look.frame));
        let found = Match { pictures, framing, misfit, frames };
        let margin =
            |best: &Match| if best.framing == framing { 0.98 } else { best.framing.bias() };
        if self.best.as_ref().is_none_or(|best| misfit < best.misfit * margin(best)) {
            (self.best, self.age) = (Some(found.clone()), 0);
        }
        Some(found)
    }
}
