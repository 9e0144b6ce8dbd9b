//! The part of NVDECODE's C interface that is used, under the names of nv-codec-headers.
//! `tools/nvdec` checks it against them.

#![allow(nonstandard_style, clippy::upper_case_acronyms)]

use std::ffi::{c_int, c_ulong, c_void};

pub const cudaVideoCodec_H264: u32 = 4;
pub const cudaVideoCodec_HEVC: u32 = 8;
pub const cudaVideoCodec_VP9: u32 = 10;
pub const cudaVideoCodec_AV1: u32 = 11;
pub const cudaVideoChromaFormat_420: u32 = 1;
pub const cudaVideoChromaFormat_444: u32 = 3;
pub const cudaVideoSurfaceFormat_NV12: u32 = 0;
pub const cudaVideoSurfaceFormat_P016: u32 = 1;
pub const cudaVideoSurfaceFormat_YUV444: u32 = 2;
pub const cudaVideoSurfaceFormat_YUV444_16Bit: u32 = 3;
pub const cudaVideoCreate_PreferCUVID: u32 = 4;
pub const cuvidDecodeStatus_Success: u32 = 2;
pub const cuvidDecodeStatus_Error: u32 = 8;
pub const cuvidDecodeStatus_Error_Concealed: u32 = 9;
pub const CUVID_PKT_ENDOFSTREAM: u32 = 1;
pub const CUVID_PKT_ENDOFPICTURE: u32 = 8;

/// Declares structs whose default is all zeros, which their reserved fields must be.
macro_rules! structs {
    ($($(#[$doc:meta])* $name:ident { $($field:ident: $type:ty,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        #[repr(C)]
        pub struct $name {
            $(pub $field: $type,)*
        }

        impl Default for $name {
            fn default() -> Self {
                // SAFETY: the fields are integers, raw pointers and optional functions.
                unsafe { std::mem::zeroed() }
            }
        }
    )*};
}

pub type Callback<T> = Option<unsafe extern "system" fn(*mut c_void, *mut T) -> c_int>;

structs! {
    CUVIDDECODECAPS {
        eCodecType: u32,
        eChromaFormat: u32,
        nBitDepthMinus8: u32,
        reserved1: [u32; 3],
        bIsSupported: u8,
        nNumNVDECs: u8,
        nOutputFormatMask: u16,
        nMaxWidth: u32,
        nMaxHeight: u32,
        nMaxMBCount: u32,
        nMinWidth: u16,
        nMinHeight: u16,
        _rest: [u32; 11],
    }

    CUVIDDECODECREATEINFO {
        ulWidth: c_ulong,
        ulHeight: c_ulong,
        ulNumDecodeSurfaces: c_ulong,
        CodecType: u32,
        ChromaFormat: u32,
        ulCreationFlags: c_ulong,
        bitDepthMinus8: c_ulong,
        ulIntraDecodeOnly: c_ulong,
        ulMaxWidth: c_ulong,
        ulMaxHeight: c_ulong,
        Reserved1: c_ulong,
        display_area: [i16; 4],
        OutputFormat: u32,
        DeinterlaceMode: u32,
        ulTargetWidth: c_ulong,
        ulTargetHeight: c_ulong,
        ulNumOutputSurfaces: c_ulong,
        vidLock: *mut c_void,
        target_rect: [i16; 4],
        _rest: [c_ulong; 5],
    }

    CUVIDPICPARAMS {
        PicWidthInMbs: c_int,
        FrameHeightInMbs: c_int,
        CurrPicIdx: c_int,
        field_pic_flag: c_int,
        bottom_field_flag: c_int,
        second_field: c_int,
        nBitstreamDataLen: u32,
        pBitstreamData: *const u8,
        nNumSlices: u32,
        pSliceDataOffsets: *const u32,
        ref_pic_flag: c_int,
        intra_pic_flag: c_int,
        Reserved: [u32; 30],
        CodecSpecific: [u32; 1024],
    }

    /// The start of `CodecSpecific` for VP9, and for AV1.
    CUVIDVP9PICPARAMS {
        width: u32,
        height: u32,
    }

    /// The start of `CodecSpecific` for H.264.
    CUVIDH264PICPARAMS {
        _parameter_sets: [c_int; 26],
        dpb: [CUVIDH264DPBENTRY; 16],
    }

    /// The start of `CodecSpecific` for HEVC.
    CUVIDHEVCPICPARAMS {
        _parameter_sets: [c_int; 59],
        NumPocStCurrBefore: c_int,
        NumPocStCurrAfter: c_int,
        NumPocLtCurr: c_int,
        CurrPicOrderCntVal: c_int,
        RefPicIdx: [c_int; 16],
        PicOrderCntVal: [c_int; 16],
        IsLongTerm: [u8; 16],
        RefPicSetStCurrBefore: [u8; 8],
        RefPicSetStCurrAfter: [u8; 8],
        RefPicSetLtCurr: [u8; 8],
    }

    CUVIDH264DPBENTRY {
        PicIdx: c_int,
        FrameIdx: c_int,
        is_long_term: c_int,
        not_existing: c_int,
        used_for_reference: c_int,
        FieldOrderCnt: [c_int; 2],
    }

    CUVIDPROCPARAMS {
        progressive_frame: c_int,
        _fields: [u32; 5],
        _raw_video: [u64; 4],
        output_stream: *mut c_void,
        Reserved: [u32; 46],
        _rest: [*mut c_void; 2],
    }

    CUVIDGETDECODESTATUS {
        decodeStatus: u32,
        reserved: [u32; 31],
        pReserved: [*mut c_void; 8],
    }

    CUVIDEOFORMAT {
        codec: u32,
        frame_rate: [u32; 2],
        progressive_sequence: u8,
        bit_depth_luma_minus8: u8,
        bit_depth_chroma_minus8: u8,
        min_num_decode_surfaces: u8,
        coded_width: u32,
        coded_height: u32,
        display_area: [c_int; 4],
        chroma_format: u32,
        _rest: [u32; 5],
    }

    CUVIDSOURCEDATAPACKET {
        flags: c_ulong,
        payload_size: c_ulong,
        payload: *const u8,
        timestamp: i64,
    }

    CUVIDPARSERDISPINFO {
        picture_index: c_int,
        progressive_frame: c_int,
        top_field_first: c_int,
        repeat_first_field: c_int,
        timestamp: i64,
    }

    CUVIDPARSERPARAMS {
        CodecType: u32,
        ulMaxNumDecodeSurfaces: u32,
        ulClockRate: u32,
        ulErrorThreshold: u32,
        ulMaxDisplayDelay: u32,
        _flags: [u32; 5],
        pUserData: *mut c_void,
        pfnSequenceCallback: Callback<CUVIDEOFORMAT>,
        pfnDecodePicture: Callback<CUVIDPICPARAMS>,
        pfnDisplayPicture: Callback<CUVIDPARSERDISPINFO>,
        _rest: [*mut c_void; 8],
    }
}
