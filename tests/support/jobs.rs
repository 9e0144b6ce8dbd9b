//! Jobs that every back end must do alike. Each takes the builder that chooses the back end.

use vmaf::{
    Area, Conversion, Converter, Encode, Error, Input, Isa, Layout, Model, Picture, Sample, Scorer,
    ScorerBuilder, SemiPlanarRef,
};

use super::clip::{Clip, Content, hash};
use super::{all_scores, feature, score_clip};

/// Gives a picture the form in which it is submitted.
pub type Place<'a> = &'a dyn Fn(&mut Scorer, Picture) -> Input<'static>;

pub fn on_host(_: &mut Scorer, picture: Picture) -> Input<'static> {
    picture.into()
}

pub fn with_features(job: ScorerBuilder, features: &str) -> ScorerBuilder {
    features.split(' ').map(feature).fold(job, ScorerBuilder::feature)
}

/// Encodes that differ in their pairing, models, ranges and ends score as each does alone.
pub fn ladder(back_end: &ScorerBuilder, depth: u32, place: Place) {
    let clip = |content| Clip::new(content, 217, 181, depth, Layout::Yuv420);
    let model = |name| Model::builtin(name).unwrap();
    let mut v1 = model("vmaf_v1.0.16_3d0h");
    v1.overload("cambi", "enc_bitdepth", "8").unwrap();
    let in_step: Vec<usize> = (0..9).collect();
    // Each encode's pictures, what it asks for, its first index, and the references that it shows.
    let encodes = [
        (Content::Natural, Encode::new(), 0, in_step.clone()),
        (Content::Sharpened, Encode::new(), 100, in_step.clone()),
        (Content::Inverted, Encode::new().frames(2..=3), 0, vec![0, 2, 4, 6, 8]),
        (Content::Same, Encode::new().model(v1), 0, vec![2, 3, 5, 6]),
        (Content::Natural, Encode::new().model(model("vmaf_v0.6.1neg")), 0, in_step),
    ];
    let features =
        "motion:motion_five_frame_window=true float_motion speed_temporal psnr:enable_apsnr=true";
    let job = |builder: ScorerBuilder| with_features(builder.model(model("vmaf_v0.6.1")), features);

    let together = encodes.iter().fold(job(back_end.clone()), |job, e| job.encode(e.1.clone()));
    let mut scorer = together.build().unwrap();
    for shown in 0..9 {
        let [reference, _] = clip(Content::Natural).frame(shown);
        let (reference, mut frames) = (place(&mut scorer, reference), Vec::new());
        for (index, (content, _, first, references)) in encodes.iter().enumerate().rev() {
            if let Ok(frame) = references.binary_search(&shown) {
                let [_, distorted] = clip(*content).frame(shown);
                frames.push((index, first + frame as u32, place(&mut scorer, distorted)));
            }
        }
        scorer.push_encodes(reference, frames).unwrap();
        if shown == 6 {
            scorer.encode(3).flush().unwrap();
            assert_eq!(scorer.encode(3).completed().unwrap().count(), 4);
        }
    }

    for (found, (content, encode, first, references)) in
        scorer.finish_encodes().unwrap().iter().zip(encodes)
    {
        let mut alone = job(Scorer::builder()).encode(encode).build().unwrap();
        for (frame, shown) in (first..).zip(references) {
            let ([reference, _], [_, distorted]) =
                (clip(Content::Natural).frame(shown), clip(content).frame(shown));
            alone.push_at(frame, reference, distorted).unwrap();
        }
        let expected = alone.finish().unwrap();
        assert_eq!(all_scores(found), all_scores(&expected), "{content:?}");
        assert_eq!(found.aggregates(), expected.aggregates());
        assert_eq!(found.frame_count(), expected.frame_count());
    }
}

/// Pictures with converters, on both sides and of changing sizes, score as converted ones do.
pub fn conversions(back_end: &ScorerBuilder, features: &str, place: Place) {
    let target = Clip::new(Content::Natural, 120, 90, 10, Layout::Yuv420).format;
    let source = |width, height, depth, layout, x| {
        let clip = Clip::new(Content::Natural, width, height, depth, layout);
        let area = Area { x, width: width - x, ..Area::of(clip.format) };
        let conversion = Conversion { area, ..Conversion::new(clip.format, target) };
        (clip, Converter::new(conversion, Isa::best()).unwrap())
    };
    let master = source(130, 90, 12, Layout::Yuv444, 10);
    let sizes = [
        source(60, 46, 8, Layout::Yuv420, 0),
        source(80, 60, 10, Layout::Yuv422, 0),
        source(120, 90, 10, Layout::Yuv420, 0),
    ];
    let [mut scorer, mut plain] = [back_end.clone(), Scorer::builder()]
        .map(|job| with_features(job, features).build().unwrap());
    for frame in 0..30 {
        let sides = [(0, &master), (1, &sizes[frame / 2 % 3])].map(|(side, (clip, converter))| {
            let (stored, mut converted) =
                (clip.frame(frame)[side].clone(), Picture::new(target).unwrap());
            converter.convert(stored.view(), &mut converted).unwrap();
            (Input::converted(place(&mut scorer, stored), converter), converted)
        });
        let [reference, distorted] = sides;
        scorer.push(reference.0, distorted.0).unwrap();
        plain.push(reference.1, distorted.1).unwrap();
    }
    let misfit = || Input::converted(Picture::new(target).unwrap(), &master.1);
    assert!(matches!(scorer.push(misfit(), misfit()), Err(Error::FormatMismatch { .. })));
    assert_eq!(all_scores(&scorer.finish().unwrap()), all_scores(&plain.finish().unwrap()));
}

/// A plane may have one sample in a thousand above the peak, or 16, and no more.
pub fn peak(back_end: &ScorerBuilder, place: Place) {
    let clip = Clip::new(Content::Natural, 203, 101, 10, Layout::Yuv420);
    let deeper = Clip::new(Content::Natural, 203, 101, 12, Layout::Yuv420).format;
    let deepen = Converter::new(Conversion::new(clip.format, deeper), Isa::best()).unwrap();
    for (features, side, plane, allowed, converts) in [
        ("vif", 0, 0, 20, false),
        ("psnr", 1, 2, 16, false),
        ("psnr_hvs", 1, 1, 16, false),
        ("vif", 1, 0, 20, true),
    ] {
        let score = |count: usize, sample: u16| {
            let mut scorer = with_features(back_end.clone(), features).build()?;
            for frame in 0..3 {
                let mut pictures = clip.frame(frame);
                // Some fall in the last columns, which are no whole vector.
                for (y, row) in pictures[side].plane_mut(plane).rows().take(count).enumerate() {
                    row[(row.len() - 1) * (y % 4) / 3] = if frame == 1 { sample } else { 0 };
                }
                let [reference, distorted] =
                    pictures.map(|picture| match place(&mut scorer, picture) {
                        picture if converts => Input::converted(picture, &deepen),
                        picture => picture,
                    });
                scorer.push(reference, distorted)?;
            }
            scorer.finish().map(|scores| all_scores(&scores))
        };
        assert_eq!(score(allowed, 0xffff).unwrap(), score(allowed, 1023).unwrap());
        let message = score(allowed + 1, 1024).unwrap_err().to_string();
        let side = ["reference", "distorted"][side];
        let start = format!("the {side} picture of frame 1 has many samples above 1023");
        assert!(message.starts_with(&start) && message.contains("depth"), "{message}");
    }
}

/// In a large plane, strays are found whether they are scattered or lie in a row, column or patch.
pub fn peak_in_large_planes(back_end: &ScorerBuilder, place: Place) {
    let clip = Clip::new(Content::Flat, 1001, 700, 10, Layout::Yuv400);
    let is_refused = |is_stray: &dyn Fn(usize, usize) -> bool| {
        let [reference, mut distorted] = clip.frame(0);
        for (y, row) in distorted.plane_mut::<u16>(0).rows().enumerate() {
            row.iter_mut()
                .enumerate()
                .filter(|&(x, _)| is_stray(x, y))
                .for_each(|(_, s)| *s = 1024);
        }
        let mut scorer = with_features(back_end.clone(), "psnr").build().unwrap();
        let [reference, distorted] =
            [reference, distorted].map(|picture| place(&mut scorer, picture));
        let outcome = scorer.push(reference, distorted).and_then(|()| scorer.flush());
        outcome.inspect_err(|error| assert!(matches!(error, Error::AbovePeak { .. }))).is_err()
    };
    assert!(!is_refused(&|x, _| x == 1000));
    assert!(is_refused(&|x, y| x == 1000 || (x, y) == (0, 0)));
    assert!(is_refused(&|_, y| y == 333));
    assert!(is_refused(&|x, y| (501..531).contains(&x) && (77..107).contains(&y)));
    assert!(is_refused(&|x, y| hash([x, y]).is_multiple_of(800)));
}

/// A picture's luma and then its chroma as a decoder lays them out, and the stride of both.
pub fn interleaved<T: Sample + TryFrom<u16>>(picture: &Picture) -> ([Vec<T>; 2], usize) {
    let (format, view) = (picture.format(), picture.view());
    let (stride, shift) = (format.width() + 3, 8 * size_of::<T>() as u32 - format.depth());
    // What lies below a sample's own bits must be ignored.
    let raised = |sample: T| T::try_from(sample.into() << shift | ((1 << shift) - 1)).ok().unwrap();
    let mut planes = [0, 1].map(|plane| vec![T::zeroed(); stride * format.plane_size(plane).1]);
    for (plane, to, first, step) in [(0, 0, 0, 1), (1, 1, 0, 2), (2, 1, 1, 2)] {
        for (y, row) in planes[to].chunks_mut(stride).enumerate() {
            let places = row[first..].iter_mut().step_by(step);
            places.zip(view.plane::<T>(plane).row(y)).for_each(|(to, &from)| *to = raised(from));
        }
    }
    (planes, stride)
}

/// NV12, P010 and P016 on the host score as their planes do.
pub fn semi_planar<T: Sample + TryFrom<u16>>(back_end: &ScorerBuilder, depth: u32) {
    let clip = Clip::new(Content::Natural, 99, 65, depth, Layout::Yuv420);
    let mut scorer = with_features(back_end.clone(), "psnr motion").build().unwrap();
    for frame in 0..3 {
        let surfaces = clip.frame(frame).map(|picture| interleaved::<T>(&picture));
        let [reference, distorted] = surfaces.each_ref().map(|([luma, chroma], stride)| {
            assert!(SemiPlanarRef::new(clip.format, (luma, *stride), (chroma, 97)).is_err());
            SemiPlanarRef::new(clip.format, (luma, *stride), (chroma, *stride)).unwrap()
        });
        scorer.push(reference, distorted).unwrap();
    }
    let planar = score_clip(with_features(Scorer::builder(), "psnr motion"), clip, 0..3);
    assert_eq!(all_scores(&scorer.finish().unwrap()), all_scores(&planar));
}
