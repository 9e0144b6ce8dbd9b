//! What one submission asks of a device.

use crate::extractor::{Built, Needs};
use crate::picture::Channels;
use crate::{ConversionTarget, Converter, Error, Format};

/// One encode's frame, against the order's reference picture.
pub(super) struct Pair {
    pub encode: usize,
    pub frame: u32,
    /// Its place in the queue.
    pub sequence: u64,
    /// The indices of the extractors that measure it.
    pub extractors: Vec<usize>,
}

/// One reference picture's pairs, of which there is at least one.
pub(super) struct Order<'a> {
    pub extractors: &'a [Built],
    pub pairs: Vec<Pair>,
    /// What the pictures have been converted to for a model, if anything.
    pub target: Option<ConversionTarget>,
}

impl Order<'_> {
    pub fn needs(&self, pair: &Pair) -> Needs {
        pair.extractors.iter().map(|&index| self.extractors[index].cpu.needs()).collect()
    }

    /// What is read of each picture: the reference, and then that of each pair.
    pub fn readings(&self) -> Vec<Reading> {
        let reading = |side, &Pair { encode, frame, sequence, .. }: &Pair, channels, earlier| {
            Reading { side, encode, frame, sequence, channels, is_read_later: earlier > 0 }
        };
        let all: Needs = self.pairs.iter().map(|pair| self.needs(pair)).collect();
        let reference = reading("reference", &self.pairs[0], all.reference, all.earlier_reference);
        let distorted = self.pairs.iter().map(|pair| {
            let needs = self.needs(pair);
            reading("distorted", pair, needs.distorted, needs.earlier_distorted)
        });
        std::iter::once(reference).chain(distorted).collect()
    }

    /// Each extractor that has work, with the places of the pairs that it measures.
    pub fn by_extractor(&self) -> impl Iterator<Item = (usize, Vec<usize>)> {
        let users = |index| {
            let uses = |&place: &usize| self.pairs[place].extractors.contains(&index);
            (index, (0..self.pairs.len()).filter(uses).collect::<Vec<_>>())
        };
        (0..self.extractors.len()).map(users).filter(|(_, places)| !places.is_empty())
    }

    /// The same pairs, with only the extractors that `keep` accepts.
    pub fn only(&self, keep: impl Fn(usize) -> bool) -> Self {
        let pairs = self.pairs.iter().map(|pair| {
            let kept = pair.extractors.iter().filter(|&&index| keep(index));
            Pair { extractors: kept.copied().collect(), ..*pair }
        });
        Self { pairs: pairs.collect(), ..*self }
    }

    #[cfg(feature = "cuda")]
    pub fn is_idle(&self) -> bool {
        self.pairs.iter().all(|pair| pair.extractors.is_empty())
    }
}

/// What an order reads of one picture, and whose picture that is.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    side: &'static str,
    encode: usize,
    frame: u32,
    /// The first pair that must wait for the picture's checks.
    pub sequence: u64,
    pub channels: Channels,
    /// Whether a later frame reads it too.
    pub is_read_later: bool,
}

impl Reading {
    /// What is read of the picture from which `converter` makes this one.
    pub fn before(self, converter: &Converter) -> Self {
        Self { channels: converter.reads(self.channels), ..self }
    }

    /// What is read of the stored picture, if `converter` makes every plane of this one from it.
    #[cfg(feature = "cuda")]
    pub fn of_stored(self, converter: Option<&Converter>) -> Self {
        converter
            .map_or(self, |converter| Self { channels: Channels::ALL, ..self }.before(converter))
    }

    /// The refusal of a picture that has too many samples above its peak.
    pub fn above_peak(self, format: Format) -> Error {
        let Self { side, encode, frame, .. } = self;
        Error::AbovePeak { side, encode, frame, format }
    }
}
