//! Each constant, and each struct's size and named fields.

#[allow(unused, nonstandard_style, unnecessary_transmutes, unsafe_op_in_unsafe_fn, clippy::all)]
mod theirs {
    include!(concat!(env!("OUT_DIR"), "/headers.rs"));
}
#[allow(dead_code)]
#[path = "../../../src/input/nvdec/sys.rs"]
mod ours;

use std::mem::offset_of;

macro_rules! constants {
    ($($name:ident)*) => { $(const _: () = assert!(ours::$name == theirs::$name);)* };
}

const fn field_size<S, F>(_: fn(&S) -> &F) -> usize {
    size_of::<F>()
}

/// `<=` marks a struct of which only the start is declared.
macro_rules! structs {
    ($($name:ident $sizes:tt { $($field:ident)* })*) => {$(
        const _: () = assert!(size_of::<ours::$name>() $sizes size_of::<theirs::$name>());
        $(const _: () = {
            assert!(offset_of!(ours::$name, $field) == offset_of!(theirs::$name, $field));
            assert!(field_size(|s: &ours::$name| &s.$field) == field_size(|s: &theirs::$name| &s.$field));
        };)*
    )*};
}

constants! {
    cudaVideoCodec_H264 cudaVideoCodec_HEVC cudaVideoCodec_VP9 cudaVideoCodec_AV1
    cudaVideoChromaFormat_420 cudaVideoChromaFormat_444 cudaVideoSurfaceFormat_NV12
    cudaVideoSurfaceFormat_P016 cudaVideoSurfaceFormat_YUV444 cudaVideoSurfaceFormat_YUV444_16Bit
    cudaVideoCreate_PreferCUVID cuvidDecodeStatus_Success cuvidDecodeStatus_Error
    cuvidDecodeStatus_Error_Concealed CUVID_PKT_ENDOFSTREAM CUVID_PKT_ENDOFPICTURE
}

structs! {
    CUVIDDECODECAPS == {
        eCodecType eChromaFormat nBitDepthMinus8 reserved1 bIsSupported nNumNVDECs nOutputFormatMask
        nMaxWidth nMaxHeight nMaxMBCount nMinWidth nMinHeight
    }
    CUVIDDECODECREATEINFO == {
        ulWidth ulHeight ulNumDecodeSurfaces CodecType ChromaFormat ulCreationFlags bitDepthMinus8
        ulIntraDecodeOnly ulMaxWidth ulMaxHeight Reserved1 display_area OutputFormat DeinterlaceMode
        ulTargetWidth ulTargetHeight ulNumOutputSurfaces vidLock target_rect
    }
    CUVIDPICPARAMS == {
        PicWidthInMbs FrameHeightInMbs CurrPicIdx field_pic_flag bottom_field_flag second_field
        nBitstreamDataLen pBitstreamData nNumSlices pSliceDataOffsets ref_pic_flag intra_pic_flag
        Reserved CodecSpecific
    }
    CUVIDVP9PICPARAMS <= { width height }
    CUVIDH264PICPARAMS <= { dpb }
    CUVIDHEVCPICPARAMS <= {
        NumPocStCurrBefore NumPocStCurrAfter NumPocLtCurr CurrPicOrderCntVal RefPicIdx
        PicOrderCntVal IsLongTerm RefPicSetStCurrBefore RefPicSetStCurrAfter RefPicSetLtCurr
    }
    CUVIDH264DPBENTRY == {
        PicIdx FrameIdx is_long_term not_existing used_for_reference FieldOrderCnt
    }
    CUVIDPROCPARAMS == { progressive_frame output_stream Reserved }
    CUVIDGETDECODESTATUS == { decodeStatus reserved pReserved }
    CUVIDEOFORMAT == {
        codec frame_rate progressive_sequence bit_depth_luma_minus8 bit_depth_chroma_minus8
        min_num_decode_surfaces coded_width coded_height display_area chroma_format
    }
    CUVIDSOURCEDATAPACKET == { flags payload_size payload timestamp }
    CUVIDPARSERDISPINFO == {
        picture_index progressive_frame top_field_first repeat_first_field timestamp
    }
    CUVIDPARSERPARAMS == {
        CodecType ulMaxNumDecodeSurfaces ulClockRate ulErrorThreshold ulMaxDisplayDelay pUserData
        pfnSequenceCallback pfnDecodePicture pfnDisplayPicture
    }
}

// AV1's pictures are read through VP9's declaration.
const _: () = assert!(offset_of!(theirs::CUVIDAV1PICPARAMS, width) == 0);
const _: () = assert!(offset_of!(theirs::CUVIDAV1PICPARAMS, height) == 4);
