//! Compares an extractor's back ends with its scalar definition, sum for sum.

#[path = "../../tests/support/mod.rs"]
pub(crate) mod support;

use std::slice;

use super::erased::{Typed, merged};
use super::{AnyExtractor, Band, Erased, Extractor, Frame};
use crate::{Format, Isa, Layout, Picture};
use support::clip::{Clip, Content, hash};

pub(crate) struct Check<E: Extractor> {
    minimum: (usize, usize),
    /// Each is the requests of one extractor. Sizes take turns with these.
    groups: Vec<Vec<E::Options>>,
    layouts: &'static [Layout],
    depths: &'static [u32],
    contents: &'static [Content],
    /// Sizes of special interest, each tried with every group.
    sizes: Vec<(usize, usize)>,
}

impl<E: Extractor> Check<E> {
    /// Checks the default options from the smallest size on.
    pub fn new(width: usize, height: usize) -> Self {
        Self {
            minimum: (width, height),
            groups: vec![vec![E::Options::default()]],
            layouts: &[Layout::Yuv420, Layout::Yuv444, Layout::Yuv422, Layout::Yuv400],
            depths: &[8, 8, 8, 10, 10, 10, 9, 12, 14, 15, 16, 16],
            contents: &Content::ALL,
            sizes: Vec::new(),
        }
    }

    /// Also checks an extractor that serves these requests.
    pub fn or_options(mut self, requests: impl Into<Vec<E::Options>>) -> Self {
        self.groups.push(requests.into());
        self
    }

    pub fn layouts(self, layouts: &'static [Layout]) -> Self {
        Self { layouts, ..self }
    }

    pub fn depths(self, depths: &'static [u32]) -> Self {
        Self { depths, ..self }
    }

    pub fn contents(self, contents: &'static [Content]) -> Self {
        Self { contents, ..self }
    }

    pub fn and_sizes(mut self, sizes: impl IntoIterator<Item = (usize, usize)>) -> Self {
        self.sizes.extend(sizes);
        self
    }

    /// Every `step`th width from the minimum to 200 or for 64 more, then a few large sizes.
    fn cases(&self, step: usize) -> Vec<Case<E>> {
        let (width, height) = self.minimum;
        let narrow = (width..=(width + 64).max(200)).step_by(step);
        let narrow = narrow.map(|w| (w, height + (w - width) * 7 % 41));
        let large = (0..6).map(|i| {
            (width + 200 + hash([i, 0]) as usize % 1100, height + hash([i, 1]) as usize % 200)
        });
        let in_turn = narrow.chain(large).zip(self.groups.iter().cycle());
        let special =
            self.sizes.iter().flat_map(|&size| self.groups.iter().map(move |p| (size, p)));
        let cases = in_turn.chain(special).enumerate().map(|(i, ((width, height), group))| {
            let pick = |what: usize, count: usize| hash([i, what, 7]) as usize % count;
            let depth = self.depths[pick(0, self.depths.len())];
            let content = self.contents[pick(1, self.contents.len())];
            let layout = self.layouts[pick(2, self.layouts.len())];
            Case::new(Clip::new(content, width, height, depth, layout), group.clone())
        });
        cases.collect()
    }

    /// Each instruction set: whole, in bands, and beside other encodes of the reference.
    pub fn vector(&self) {
        // Sharing and poison test code that all instruction sets have in common, at thrice the cost.
        // Every third width still leaves every remainder of a vector.
        let is_emulated = support::is_emulated();
        for (index, case) in self.cases(if is_emulated { 3 } else { 1 }).into_iter().enumerate() {
            let is_thorough = !is_emulated || index % 8 == 0;
            let frame = case.frames(1).remove(0);
            let mut encodes = vec![frame.clone()];
            if is_thorough && index % 4 == 0 {
                let others = [frame.reference.clone(), case.clip.frame(9)[1].clone()];
                encodes.splice(..0, others.map(|distorted| Frame { distorted, ..frame.clone() }));
            }
            let scalar =
                |frame| measure(&case.typed, Isa::Scalar, slice::from_ref(frame), Band::WHOLE);
            let expected: Vec<_> = encodes.iter().map(|frame| merged::<E>(scalar(frame))).collect();
            let poison = Case::<E>::new(
                Clip { content: Content::Unrelated, ..case.clip },
                case.requests.clone(),
            );
            let poison = is_thorough.then(|| vec![poison.frames(1).remove(0); encodes.len()]);
            for isa in support::instruction_sets().filter(|&isa| isa != Isa::Scalar) {
                let splits = Typed::<E>::new(case.requests.clone(), tall(case.clip.format))
                    .is_ok_and(|typed| typed.bands(isa) > 1);
                let split = splits.then_some(2 + case.clip.format.width() % 4);
                for bands in [1].into_iter().chain(split) {
                    let found = case.on_poison(isa, &encodes, bands, poison.as_deref());
                    assert_eq!(found, expected, "{isa}, {bands} bands, {case}");
                }
            }
        }
    }
}

/// Declares the tests of an extractor's back ends, given its checks.
macro_rules! match_scalar {
    (vector: $($check:expr),+) => {
        #[test]
        fn vector_matches_scalar() {
            $($check.vector();)+
        }
    };
    (vector, cuda: $($check:expr),+) => {
        $crate::extractor::testing::match_scalar!(vector: $($check),+);

        #[test]
        #[cfg(feature = "cuda")]
        fn cuda_matches_scalar() {
            $($check.cuda();)+
        }
    };
}
pub(crate) use match_scalar;

fn measure<E: Extractor>(
    typed: &Typed<E>,
    isa: Isa,
    frames: &[Frame<Picture>],
    band: Band,
) -> Vec<Erased> {
    let views = frames.iter().map(|frame| frame.try_map(|picture| Ok::<_, ()>(picture.view())));
    typed.measure(isa, &views.flatten().collect::<Vec<_>>(), band).unwrap()
}

/// A format that any extractor which works in bands splits.
fn tall(format: Format) -> Format {
    Format::new(format.width(), 2160, format.depth(), format.layout()).unwrap()
}

struct Case<E: Extractor> {
    clip: Clip,
    requests: Vec<E::Options>,
    typed: Typed<E>,
}

impl<E: Extractor> Case<E> {
    fn new(clip: Clip, requests: Vec<E::Options>) -> Self {
        Self { typed: Typed::new(requests.clone(), clip.format).unwrap(), clip, requests }
    }

    /// Frames with a full history, the latest first.
    fn frames(&self, count: usize) -> Vec<Frame<Picture>> {
        let needs = self.typed.needs();
        let depth = needs.earlier_reference.max(needs.earlier_distorted);
        let pairs: Vec<_> =
            (0..count + depth).map(|n| self.clip.frame(count + depth - n)).collect();
        let frame = |pairs: &[[Picture; 2]]| {
            let earlier = |side: usize| [1, 2].map(|n| pairs.get(n).map(|pair| pair[side].clone()));
            let [reference, distorted] = pairs[0].clone();
            Frame {
                reference,
                distorted,
                earlier_reference: earlier(0),
                earlier_distorted: earlier(1),
            }
        };
        pairs.windows(depth + 1).map(frame).collect()
    }

    /// The sums of each of `encodes`. Every band starts on scratch that `poison` alone has filled,
    /// as what the same frame left there could stand in for a missing store.
    fn on_poison(
        &self,
        isa: Isa,
        encodes: &[Frame<Picture>],
        bands: usize,
        poison: Option<&[Frame<Picture>]>,
    ) -> Vec<E::Sums> {
        let mut sums: Vec<_> = encodes.iter().map(|_| Vec::new()).collect();
        for band in Band::all(bands) {
            let typed = Typed::<E>::new(self.requests.clone(), self.clip.format).unwrap();
            if let Some(poison) = poison {
                measure(&typed, isa, poison, band);
            }
            sums.iter_mut()
                .zip(measure(&typed, isa, encodes, band))
                .for_each(|(all, new)| all.push(new));
        }
        sums.into_iter().map(merged::<E>).collect()
    }
}

impl<E: Extractor> std::fmt::Display for Case<E> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{:?} at {}, {:?}", self.clip.content, self.clip.format, self.requests)
    }
}

#[cfg(feature = "cuda")]
impl<E: super::CudaExtractor> Check<E> {
    pub fn cuda(&self) {
        support::gpu::gpu_or_skip().inspect(|gpu| self.cuda_on(gpu));
    }

    /// A batch of two frames, then the second alone in the workspace that has been used.
    pub fn cuda_on(&self, gpu: &crate::Gpu) {
        use super::Batch;
        use crate::cuda::{DeviceBuffer, PinnedBuffer, Stream};
        use crate::picture::{Channels, DevicePool};

        let (_current, stream) = (gpu.enter().unwrap(), Stream::new(gpu).unwrap());
        let stream = std::cell::RefCell::new(stream);
        for case in self.cases(7).iter().filter(|case| case.typed.extractor.runs_on_gpu()) {
            let (extractor, pool) = (&case.typed.extractor, DevicePool::new(gpu, case.clip.format));
            let upload = |picture: &Picture| {
                let copy = pool.get()?;
                copy.upload(&mut stream.borrow_mut(), picture.view(), Channels::ALL).map(|()| copy)
            };
            let frames = case.frames(2);
            let expected: Vec<_> = frames
                .chunks(1)
                .map(|f| merged::<E>(measure(&case.typed, Isa::Scalar, f, Band::WHOLE)))
                .collect();
            let on_device: Vec<_> = frames.iter().map(|f| f.try_map(upload).unwrap()).collect();
            let (workspace, bytes) =
                (extractor.workspace(gpu, 2).unwrap(), extractor.result_bytes());
            let buffer = DeviceBuffer::for_batch(gpu, 2, bytes).unwrap();
            let (results, stride) = (buffer.slots(), buffer.slots().stride as usize);
            let mut on_host = PinnedBuffer::zeroed(gpu, 2 * stride).unwrap();
            for first in [0, 1] {
                let frames = &on_device[first..].iter().collect::<Vec<_>>();
                let launch =
                    |stream: &_| extractor.launch(&workspace, &Batch { stream, frames, results });
                stream.borrow_mut().collect(&buffer, &mut on_host, launch).unwrap();
                for (result, expected) in on_host.chunks(stride).zip(&expected[first..]) {
                    assert_eq!(&extractor.read(&result[..bytes]).unwrap(), expected, "{case}");
                }
            }
        }
    }
}
