use std::io::{Cursor, Write};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::{Format, Layout, Picture};

/// A colour tag, its depth, and how many luma samples share a chroma sample across and down.
type Form = (&'static str, u32, Option<(usize, usize)>);

const FORMS: [Form; 18] = [
    ("", 8, Some((2, 2))),
    ("C420", 8, Some((2, 2))),
    ("C420jpeg", 8, Some((2, 2))),
    ("C420mpeg2", 8, Some((2, 2))),
    ("C420paldv", 8, Some((2, 2))),
    ("C420p9", 9, Some((2, 2))),
    ("C420p10", 10, Some((2, 2))),
    ("XYSCSS=420P12", 12, Some((2, 2))),
    ("C411", 8, Some((4, 1))),
    ("C422", 8, Some((2, 1))),
    ("C422p10", 10, Some((2, 1))),
    ("C422p14", 14, Some((2, 1))),
    ("C444", 8, Some((1, 1))),
    ("C444alpha", 8, Some((1, 1))),
    ("C444p16", 16, Some((1, 1))),
    ("Cmono", 8, None),
    ("Cmono10", 10, None),
    ("Cmono16", 16, None),
];
const FRAMES: usize = 3;

fn sample(depth: u32, frame: usize, plane: usize, x: usize, y: usize) -> u16 {
    ((frame * 7919 + plane * 4099 + x * 263 + y * 1543) % (1 << depth)) as u16
}

fn y4m((tag, depth, chroma): Form, width: usize, height: usize) -> Vec<u8> {
    let mut file = format!("YUV4MPEG2 H{height} It {tag} W{width} A0:0\n").into_bytes();
    let alpha = (tag == "C444alpha").then_some((1, 1));
    for frame in 0..FRAMES {
        file.extend(if frame == 1 { &b"FRAME Ibpp Xnote\n"[..] } else { b"FRAME\n" });
        let planes = [Some((1, 1)), chroma, chroma, alpha].into_iter().flatten();
        for (plane, (across, down)) in planes.enumerate() {
            for y in 0..height.div_ceil(down) {
                let row = (0..width.div_ceil(across)).map(|x| sample(depth, frame, plane, x, y));
                row.for_each(|s| file.extend(&s.to_le_bytes()[..depth.div_ceil(8) as usize]));
            }
        }
    }
    file
}

/// The same bytes from a pipe and from a file.
fn open_both(bytes: &[u8], raw: Option<Format>) -> [Result<Video, InputError>; 2] {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    [Video::from_reader("pipe", Cursor::new(bytes.to_vec()), raw), Video::open(file.path(), raw)]
}

fn count_frames(video: Result<Video, InputError>) -> Result<u64, Fault> {
    let count = |mut video: Video| {
        let mut picture = Picture::new(video.format()).unwrap();
        while video.read(&mut picture)? {}
        Ok(video.position())
    };
    video.and_then(count).map_err(|error: InputError| error.fault)
}

fn assert_holds(picture: &Picture, (_, depth, chroma): Form, frame: usize, planes: usize) {
    let format = picture.format();
    for plane in 0..planes.min(format.planes()) {
        let (width, height) = format.plane_size(plane);
        let repeats = if plane > 0 && chroma == Some((4, 1)) { 2 } else { 1 };
        for (x, y) in (0..width * height).map(|at| (at % width, at / width)) {
            let found = match format.depth() {
                8 => picture.view().plane::<u8>(plane).row(y)[x].into(),
                _ => picture.view().plane::<u16>(plane).row(y)[x],
            };
            let expected = sample(depth, frame, plane, x / repeats, y) << (format.depth() - depth);
            assert_eq!(found, expected, "plane {plane} at {x}, {y}");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn every_form_gives_its_samples_at_any_size(
        form in proptest::sample::select(&FORMS),
        width in prop_oneof![1..20usize, 126..131usize],
        height in 1..8usize,
        deepen: bool,
    ) {
        for video in open_both(&y4m(form, width, height), None) {
            let mut video = video.unwrap();
            video.check_size().unwrap();
            let depth = if deepen { 16 } else { form.1 };
            let format = Format::new(width, height, depth, video.format().layout()).unwrap();
            let mut picture = Picture::new(format).unwrap();
            prop_assert!(video.read_luma(&mut picture).unwrap());
            assert_holds(&picture, form, 0, 1);
            video.skip(1).unwrap();
            prop_assert!(video.read(&mut picture).unwrap());
            assert_holds(&picture, form, 2, 3);
            prop_assert!(!video.read(&mut picture).unwrap());
        }
    }

    #[test]
    fn a_cut_inside_a_frame_is_always_found(
        form in proptest::sample::select(&FORMS),
        cut: proptest::sample::Index,
    ) {
        let whole = y4m(form, 5, 3);
        let header = whole.iter().position(|&byte| byte == b'\n').unwrap() + 1;
        let (kept, lost) = whole.split_at(header + cut.index(whole.len() - header));
        for video in open_both(kept, None) {
            let truncated = matches!(count_frames(video), Err(Fault::Truncated { .. }));
            prop_assert_eq!(truncated, !lost.starts_with(b"FRAME"));
        }
    }

    #[test]
    fn damage_reads_alike_from_a_pipe_and_a_file(
        form in proptest::sample::select(&FORMS),
        changes: [(proptest::sample::Index, u8); 2],
    ) {
        let mut bytes = y4m(form, 3, 2);
        for (at, byte) in changes {
            *at.get_mut(&mut bytes[y4m::MAGIC.len()..]) = byte;
        }
        let [pipe, file] = open_both(&bytes, None).map(|video| format!("{:?}", count_frames(video)));
        prop_assert_eq!(pipe, file);
    }
}

#[test]
fn headers_may_be_long_or_end_in_crlf() {
    let header = format!("YUV4MPEG2 W2 H1 X{} Cmono\r\nFRAME\r\nab", "x".repeat(60_000));
    assert_eq!(open_both(header.as_bytes(), None).map(|v| count_frames(v).unwrap()), [1, 1]);
}

#[test]
fn bad_streams_are_explained() {
    let endless = format!("YUV4MPEG2 X{}\n", "x".repeat(70_000));
    for (text, cause) in [
        ("", "empty"),
        ("YUV4MPEG2 H2\n", "no width"),
        ("YUV4MPEG2 W-2 H2\n", "\"-2\""),
        ("YUV4MPEG2 W0 H2\n", "limits"),
        ("YUV4MPEG2 W32769 H2\n", "limits"),
        ("YUV4MPEG2 W32768 H32768\n", "limits"),
        ("YUV4MPEG2 W2 H2 C420p17\n", "depth of 17"),
        ("YUV4MPEG2 W2 H2 Crgb\n", "\"rgb\""),
        ("YUV4MPEG2 W16384 H16384 C444p16\nFRAME\n", "frame 0 is truncated"),
        ("YUV4MPEG2 W1 H1 Cmono\nFRAME\naaFRAME\na", "frame 1 does not start with FRAME"),
        (&endless, "64 KiB"),
    ] {
        for video in open_both(text.as_bytes(), None) {
            let message = count_frames(video).unwrap_err().to_string();
            assert!(message.contains(cause), "{message:?} does not say {cause:?}");
        }
    }
}

#[test]
fn raw_video_seeks_and_shows_a_partial_frame() {
    let format = Format::new(3, 3, 8, Layout::Yuv420).unwrap();
    let bytes: Vec<u8> = (0..17 * 3 + 1).collect();
    for video in open_both(&bytes, Some(format)) {
        let (mut video, mut picture) = (video.unwrap(), Picture::new(format).unwrap());
        assert_eq!(video.check_size().is_err(), video.can_seek());
        video.skip(2).unwrap();
        assert!(video.read(&mut picture).unwrap());
        assert_eq!(picture.view().plane::<u8>(2).row(0), [34 + 9 + 4]);
        assert!(matches!(
            video.skip(u64::MAX).unwrap_err().fault,
            Fault::Truncated { frame: 3, .. }
        ));
    }
}

#[test]
fn the_clones_of_a_picture_keep_their_samples() {
    let [video, _] = open_both(&y4m(FORMS[0], 4, 4), None);
    let mut video = video.unwrap();
    let mut picture = Picture::new(video.format()).unwrap();
    assert!(video.read(&mut picture).unwrap());
    let first = picture.clone();
    assert!(video.read(&mut picture).unwrap());
    assert_holds(&first, FORMS[0], 0, 3);
    assert_holds(&picture, FORMS[0], 1, 3);
}

#[test]
fn a_picture_of_another_shape_is_refused() {
    let [video, _] = open_both(&y4m(FORMS[0], 4, 4), None);
    let mut picture = Picture::new(Format::new(4, 2, 8, Layout::Yuv420).unwrap()).unwrap();
    assert!(matches!(video.unwrap().read(&mut picture).unwrap_err().fault, Fault::WrongPicture(_)));
}
