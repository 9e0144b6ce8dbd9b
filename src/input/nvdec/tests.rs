//! Sessions on a GPU, with H.264 whose macroblocks hold their samples raw (I_PCM).

use super::annex_b::Contents;
use super::*;
use crate::cuda::Stream;
use crate::extractor::testing::support::gpu::gpu_or_skip;
use crate::{Area, Format, Isa, Layout, Picture, Turn};

/// A NAL unit in the making.
#[derive(Default)]
struct Unit(Vec<bool>);

impl Unit {
    fn bits(&mut self, count: u32, value: usize) -> &mut Self {
        self.0.extend((0..count).rev().map(|bit| value >> bit & 1 == 1));
        self
    }

    fn golomb(&mut self, values: &[usize]) -> &mut Self {
        values.iter().fold(self, |unit, value| unit.bits(2 * (value + 1).ilog2() + 1, value + 1))
    }

    fn align(&mut self) -> &mut Self {
        self.0.resize(self.0.len().next_multiple_of(8), false);
        self
    }

    /// The tests' values never imitate a start code, so nothing is escaped.
    fn finish(&mut self, header: u8) -> Vec<u8> {
        let byte = |bits: &[bool]| bits.iter().fold(0, |byte, &bit| byte << 1 | u8::from(bit));
        [0, 0, 0, 1, header]
            .into_iter()
            .chain(self.bits(1, 1).align().0.chunks(8).map(byte))
            .collect()
    }
}

fn sample(frame: usize, plane: usize, x: usize, y: usize) -> u8 {
    16 + ((frame * 31 + plane * 57 + x * 3 + y * 7) % 220) as u8
}

/// The rows that are cropped from the bottom, and the columns from the right.
const CROP: usize = 6;

fn packet(frame: usize, macroblocks: [usize; 2]) -> Vec<u8> {
    cropped_packet(frame, macroblocks, 0)
}

/// An IDR picture with its parameter sets.
fn cropped_packet(frame: usize, [columns, rows]: [usize; 2], top: usize) -> Vec<u8> {
    let [mut sequence, mut picture, mut slice] = <[Unit; 3]>::default();
    // Constrained Baseline at level 3, shown in decoding order, progressive and cropped.
    sequence.bits(24, 0x42_c0_1e).golomb(&[0, 0, 2, 1]).bits(1, 0).golomb(&[columns - 1, rows - 1]);
    sequence.bits(3, 0b111).golomb(&[0, CROP / 2, top / 2, CROP / 2]).bits(1, 0);
    picture.golomb(&[0, 0]).bits(2, 0).golomb(&[0; 3]).bits(3, 0).golomb(&[0; 3]).bits(3, 0);
    slice.golomb(&[0, 7, 0]).bits(4, 0).golomb(&[frame % 2]).bits(2, 0).golomb(&[0]);
    for block in 0..columns * rows {
        slice.golomb(&[25]).align();
        for (plane, side) in [16, 8, 8].into_iter().enumerate() {
            for at in 0..side * side {
                let (x, y) =
                    (block % columns * side + at % side, block / columns * side + at / side);
                slice.bits(8, sample(frame, plane, x, y).into());
            }
        }
    }
    [sequence.finish(0x67), picture.finish(0x68), slice.finish(0x65)].concat()
}

/// `None` where there is no GPU, or it has no video engine.
fn open() -> Option<(Gpu, Session)> {
    let gpu = gpu_or_skip()?;
    let usable = engines(&gpu, Codec::H264, Format::new(128, 96, 8, Layout::Yuv420).unwrap());
    assert!(usable.is_ok() || std::env::var_os("VMAF_REQUIRE_GPU").is_none(), "{usable:?}");
    let (channels, colour) = (Channels::ALL, Colour::default());
    let setup = Setup { codec: Codec::H264, extradata: Vec::new(), channels, colour };
    usable.ok().map(|_| (gpu.clone(), Session::open(&gpu, setup).unwrap()))
}

#[test]
fn frames_are_exact_through_ranges_and_a_change_of_size() {
    let Some((gpu, mut session)) = open() else { return };
    let (_current, mut stream) = (gpu.enter().unwrap(), Stream::new(&gpu).unwrap());
    let size = |frame| if frame < 12 { [8, 6] } else { [11, 7] };
    for range in [0..3, 5..20, 2..4] {
        for frame in range.clone() {
            session.feed(&packet(frame, size(frame)), -(frame as i64)).unwrap();
        }
        session.flush().unwrap();
        for frame in range {
            let (picture, pts) = session.next_frame().unwrap();
            let [width, height] = size(frame).map(|blocks| 16 * blocks - CROP);
            let format = Format::new(width, height, 8, Layout::Yuv420).unwrap();
            assert_eq!((picture.format(), pts), (format, -(frame as i64)));
            let mut copy = Picture::new(format).unwrap();
            picture.download(&mut stream, &mut copy, Channels::ALL).unwrap();
            for plane in 0..3 {
                for (y, row) in copy.plane_mut::<u8>(plane).rows().enumerate() {
                    assert!((0..row.len()).all(|x| row[x] == sample(frame, plane, x, y)));
                }
            }
            let view = View { area: Area::of(format), turn: Turn::None };
            let expected = Thumbnail::of(copy.view(), view, Isa::best());
            assert!(session.thumbnail(&picture, view).unwrap() == expected);
        }
        assert!(session.next_frame().is_none());
    }
}

#[test]
fn a_truncated_picture_is_damage_until_a_restart() {
    let Some((_, mut session)) = open() else { return };
    let whole = packet(0, [8, 6]);
    let outcome = session.feed(&whole[..whole.len() / 2], 0).and_then(|()| session.flush());
    assert!(matches!(outcome, Err(Failure::Damaged(_))), "{outcome:?}");
    assert_eq!(session.feed(&whole, 1), outcome);
    session.restart();
    session.feed(&whole, 2).and_then(|()| session.flush()).unwrap();
    assert_eq!(session.next_frame().map(|(_, pts)| pts), Some(2));
}

#[test]
fn the_crop_is_read_from_the_parameter_set() {
    let contents = Contents::of(Codec::H264, &packet(0, [8, 6])).unwrap();
    assert_eq!(contents, Contents { size: Some([128 - CROP, 96 - CROP]), slice_type: Some(5) });
    assert!(Contents::of(Codec::H264, &cropped_packet(0, [8, 6], 2)).is_err());

    // One sub-layer with a level, 4:2:0, and a profile whose zeros need an emulation prevention byte.
    let mut hevc = Unit::default();
    hevc.bits(16, 0x0103).bits(48, 0x0160_0000_0300).bits(56, 0x90_1111_1111_115d);
    hevc.bits(24, 0x40_005d).golomb(&[0, 1, 1920, 1088]).bits(1, 1).golomb(&[0, 0, 0, 4]);
    let packet = hevc.finish(33 << 1);
    assert_eq!(Contents::of(Codec::Hevc, &packet).unwrap().size, Some([1920, 1080]));
    for len in 6..packet.len() - 1 {
        assert!(Contents::of(Codec::Hevc, &packet[..len]).is_err());
    }
}
