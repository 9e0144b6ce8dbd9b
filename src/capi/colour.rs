//! The colour of a picture as C states it, or as the environment does for a client that cannot.

use std::mem::MaybeUninit;

use bytemuck::CheckedBitPattern;

use super::arguments::{enumerator, invalid};
use super::picture::VmafPicture;
use crate::{Colour, Levels, Matrix, Primaries, Result, Transfer};
use VmafColorMatrixCoefficients::*;
use VmafColorPrimaries::*;
use VmafColorRange::*;
use VmafColorTransferCharacteristic::*;

/// The span of sample values between black and white.
#[derive(Clone, Copy, PartialEq, CheckedBitPattern)]
#[repr(C)]
#[allow(dead_code, reason = "C makes the values")]
pub enum VmafColorRange {
    /// Not stated.
    VMAF_COLOR_RANGE_UNKNOWN,
    /// 16 to 235 at 8 bits.
    VMAF_COLOR_RANGE_LIMITED,
    /// 0 to 255 at 8 bits.
    VMAF_COLOR_RANGE_FULL,
}

/// The gamut.
#[derive(Clone, Copy, PartialEq, CheckedBitPattern)]
#[repr(C)]
#[allow(dead_code, reason = "C makes the values")]
pub enum VmafColorPrimaries {
    /// Not stated.
    VMAF_COLOR_PRIMARIES_UNKNOWN,
    /// That of HDTV.
    VMAF_COLOR_PRIMARIES_BT709,
    /// That of HDR10 and HLG.
    VMAF_COLOR_PRIMARIES_BT2020,
    /// P3 with D65 white.
    VMAF_COLOR_PRIMARIES_SMPTE432,
}

/// The curve between samples and light.
#[derive(Clone, Copy, PartialEq, CheckedBitPattern)]
#[repr(C)]
#[allow(dead_code, reason = "C makes the values")]
pub enum VmafColorTransferCharacteristic {
    /// Not stated.
    VMAF_COLOR_TRC_UNKNOWN,
    /// SDR: a gamma of 2.4, with white at 100 cd/m2.
    VMAF_COLOR_TRC_BT709,
    /// PQ.
    VMAF_COLOR_TRC_SMPTE2084,
    /// HLG on a display of 1,000 cd/m2. libvmaf lacks it, so it has its number in ITU-T H.273.
    VMAF_COLOR_TRC_HLG = 18,
}

/// How the planes derive from red, green and blue.
#[derive(Clone, Copy, PartialEq, CheckedBitPattern)]
#[repr(C)]
#[allow(dead_code, reason = "C makes the values")]
pub enum VmafColorMatrixCoefficients {
    /// Not stated.
    VMAF_COLOR_MATRIX_UNKNOWN,
    /// That of HDTV.
    VMAF_COLOR_MATRIX_BT709,
    /// That of HDR10 and HLG.
    VMAF_COLOR_MATRIX_BT2020_NCL,
    /// BT.2100's ICtCp.
    VMAF_COLOR_MATRIX_ICTCP,
}

/// What a picture's samples mean.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct VmafColor {
    /// The span between black and white.
    pub range: MaybeUninit<VmafColorRange>,
    /// The gamut.
    pub primaries: MaybeUninit<VmafColorPrimaries>,
    /// The curve between samples and light.
    pub trc: MaybeUninit<VmafColorTransferCharacteristic>,
    /// How the planes derive from red, green and blue.
    pub matrix: MaybeUninit<VmafColorMatrixCoefficients>,
}

impl VmafColor {
    /// The field `color`. Rust's `VmafPicture` ends before it, as that of older programs does.
    pub(super) fn of(picture: *const VmafPicture) -> *mut Self {
        picture.wrapping_add(1).cast_mut().cast()
    }

    /// A number that is no enumerator states nothing.
    pub(super) fn colour(self) -> Colour {
        fn find<C: CheckedBitPattern + PartialEq, T: Copy>(
            value: MaybeUninit<C>,
            known: &[(C, T)],
        ) -> Option<T> {
            known
                .iter()
                .find(|&&(theirs, _)| Some(theirs) == enumerator(value))
                .map(|&(_, ours)| ours)
        }
        let levels =
            [(VMAF_COLOR_RANGE_LIMITED, Levels::Limited), (VMAF_COLOR_RANGE_FULL, Levels::Full)];
        let primaries = [
            (VMAF_COLOR_PRIMARIES_BT709, Primaries::Bt709),
            (VMAF_COLOR_PRIMARIES_BT2020, Primaries::Bt2020),
            (VMAF_COLOR_PRIMARIES_SMPTE432, Primaries::Smpte432),
        ];
        let transfers = [
            (VMAF_COLOR_TRC_BT709, Transfer::Bt709),
            (VMAF_COLOR_TRC_SMPTE2084, Transfer::Pq),
            (VMAF_COLOR_TRC_HLG, Transfer::Hlg),
        ];
        let matrices = [
            (VMAF_COLOR_MATRIX_BT709, Matrix::Bt709),
            (VMAF_COLOR_MATRIX_BT2020_NCL, Matrix::Bt2020),
            (VMAF_COLOR_MATRIX_ICTCP, Matrix::Ictcp),
        ];
        Colour {
            levels: find(self.range, &levels),
            matrix: find(self.matrix, &matrices),
            transfer: find(self.trc, &transfers),
            primaries: find(self.primaries, &primaries),
            siting: None,
        }
    }
}

/// The colours of the reference and of the distorted video, where the environment states them.
pub(super) fn from_environment() -> Result<[Option<Colour>; 2]> {
    let read = |name: &str| {
        let text = std::env::var_os(name).filter(|text| !text.is_empty());
        let colour = text.map(|text| text.to_string_lossy().to_lowercase().parse());
        colour.transpose().map_err(|why| invalid(format!("{name}: {why}")))
    };
    let both = read("VMAF_COLOR")?;
    Ok([read("VMAF_COLOR_REF")?.or(both), read("VMAF_COLOR_DIST")?.or(both)])
}

/// Adds the ways in which a C program can state colour.
pub(super) fn advise(error: crate::Error) -> crate::Error {
    match error {
        crate::Error::UnstatedColour { .. } => invalid(format!(
            "{error}; set VmafPicture.color or, for a program that does not, such as FFmpeg, set \
             VMAF_COLOR in the environment to hdr10, hlg or RANGE:PRIMARIES:TRC:MATRIX"
        )),
        other => other,
    }
}
