//! Scores a frame through the bindings, under the names that bindgen gives libvmaf's headers.

#[allow(dead_code, nonstandard_style, clippy::all)]
mod sys {
    include!(concat!(env!("OUT_DIR"), "/bindings.rs"));
}

use std::ptr::null_mut;

use sys::*;

fn main() {
    let (mut vmaf, mut model, mut score) = (null_mut(), null_mut(), 0.0);
    let mut pictures = [VmafPicture::default(); 2];
    let [reference, distorted] = &mut pictures;
    let config =
        VmafConfiguration { log_level: VmafLogLevel_VMAF_LOG_LEVEL_ERROR, ..Default::default() };
    // SAFETY: each pointer is to a local, or is one that the library has set.
    let statuses = unsafe {
        [
            vmaf_init(&mut vmaf, config),
            vmaf_model_load(&mut model, &mut Default::default(), c"vmaf_v0.6.1".as_ptr()),
            vmaf_use_features_from_model(vmaf, model),
            vmaf_picture_alloc(reference, VmafPixelFormat_VMAF_PIX_FMT_YUV420P, 8, 64, 64),
            vmaf_picture_alloc(distorted, VmafPixelFormat_VMAF_PIX_FMT_YUV420P, 8, 64, 64),
            vmaf_read_pictures(vmaf, reference, distorted, 0),
            vmaf_read_pictures(vmaf, null_mut(), null_mut(), 0),
            vmaf_score_at_index(vmaf, model, &mut score, 0),
            vmaf_close(vmaf),
        ]
    };
    // SAFETY: the model was loaded above, or is NULL.
    unsafe { vmaf_model_destroy(model) };
    assert_eq!(statuses, [0; 9]);
    assert!(reference.ref_.is_null() && distorted.priv_.is_null());
    assert_eq!(format!("{score:.3}"), "97.428", "libvmaf's score for equal still pictures");
    println!("bindgen's bindings work");
}
