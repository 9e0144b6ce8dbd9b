//! What is exact, and what is refused.

use super::*;
use crate::Error;

/// Turns rows a quarter clockwise, `turn` times.
pub fn turned<T: Copy>(rows: Vec<Vec<T>>, turn: Turn) -> Vec<Vec<T>> {
    (0..turn as usize).fold(rows, |rows, _| {
        let columns = 0..rows.first().map_or(0, Vec::len);
        columns.map(|x| rows.iter().rev().map(|row| row[x]).collect()).collect()
    })
}

/// The samples of a plane that lie in an area.
pub fn cropped(picture: &Picture, plane: usize, area: Area) -> Vec<Vec<u16>> {
    let (across, down) = if plane == 0 { (0, 0) } else { picture.format().layout().chroma_shift() };
    let rows = samples(picture, plane).into_iter().skip(area.y >> down).take(area.height >> down);
    let rows = rows.map(|row| row[area.x >> across..][..area.width >> across].to_vec());
    rows.filter(|row| !row.is_empty()).collect()
}

fn format(width: usize, height: usize, depth: u32, layout: Layout) -> Format {
    Format::new(width, height, depth, layout).unwrap()
}

proptest! {
    #![proptest_config(config(400))]

    #[test]
    fn crops_turns_and_greater_depths_copy_samples(
        Conversion { from, area, turn, to } in linear_conversion(),
    ) {
        let [width, height] = turn.axes([area.width, area.height]);
        let depth = to.depth().max(from.depth());
        let to = format(width, height, depth, from.layout()).with_colour(from.colour());
        let source = noise(from, 3);
        let target = convert(Conversion { from, area, turn, to }, Isa::best(), &source);
        // A quarter turn moves the subsampling of 4:2:2 to the other axis.
        let keeps_chroma = from.layout() != Layout::Yuv422 || turn.axes([0, 1]) == [0, 1];
        for plane in 0..if keeps_chroma { 3 } else { 1 } {
            let mut expected = turned(cropped(&source, plane, area), turn);
            for sample in expected.iter_mut().flatten() {
                *sample = (*sample).min(from.peak()) << (depth - from.depth());
            }
            prop_assert_eq!(samples(&target, plane), expected);
        }
    }

    #[test]
    fn an_identity_changes_nothing(from in any_format(), colour in any_colour()) {
        let conversion = Conversion::new(from, from.with_colour(colour));
        let source = paint(from, |plane, x, y| hash(4, plane, x, y) & from.peak());
        let is_unchanged = planes(&convert(conversion, Isa::best(), &source)) == planes(&source);
        prop_assert!(is_unchanged || !conversion.is_identity());
        prop_assert!(Conversion::new(from, from).is_identity());
        prop_assert!(Conversion::new(from.without_colour(), from).is_identity() || from.planes() == 1);
    }
}

#[test]
fn flat_pictures_stay_flat_at_the_most_extreme_ratios() {
    let [line, dot] =
        [(Format::MAX_SIDE, 2), (2, 3000)].map(|(w, h)| format(w, h, 16, Layout::Yuv420));
    for (from, to) in [(line, dot), (dot, line)] {
        let flat = |format| paint(format, |plane, _, _| [65535, 0, 12345][plane]);
        let target = convert(Conversion::new(from, to), Isa::best(), &flat(from));
        assert!(planes(&target) == planes(&flat(to)));
    }
}

#[test]
fn grey_gains_neutral_chroma() {
    let (from, to) = (format(4, 2, 8, Layout::Yuv400), format(4, 2, 10, Layout::Yuv420));
    let target = convert(Conversion::new(from, to), Isa::best(), &paint(from, |_, _, _| 50));
    assert_eq!(planes(&target), [vec![vec![200; 4]; 2], vec![vec![512; 2]], vec![vec![512; 2]]]);
}

#[test]
fn what_cannot_be_converted_is_refused() {
    let plain = format(16, 8, 10, Layout::Yuv420);
    let refusal = |conversion| Converter::new(conversion, Isa::best()).unwrap_err().to_string();
    let whole = Area::of(plain);
    for area in
        [Area { x: 1, ..whole }, Area { y: usize::MAX, ..whole }, Area { width: 0, ..whole }]
    {
        assert!(refusal(Conversion { area, ..Conversion::new(plain, plain) }).contains("no area"));
    }
    let [pq, sdr] = [Transfer::Pq, Transfer::Bt709].map(|transfer| {
        plain.with_colour(Colour { transfer: Some(transfer), ..Colour::default() })
    });
    assert!(refusal(Conversion::new(pq, sdr)).contains("HDR"));
    assert!(refusal(Conversion::new(sdr, pq)).contains("HDR"));

    let converter = Converter::new(Conversion::new(plain, plain), Isa::best()).unwrap();
    let (source, mut other) = (noise(plain, 5), noise(resized(plain, [8, 8]), 5));
    let mismatch = converter.convert(source.view(), &mut other);
    assert!(matches!(mismatch, Err(Error::FormatMismatch { side: "target", .. })));
    let shared = converter.convert(source.view(), &mut source.clone());
    assert!(matches!(shared, Err(Error::InvalidPicture(_))));
}
