//! A small model that converts its pictures as the HDR models do.

use serde_json::{Value, json};

/// The metrics that it reads.
pub const METRICS: [&str; 5] = ["psnr_y", "psnr_cb", "psnr_cr", "integer_adm2", "integer_motion2"];

pub fn model(display: usize) -> Value {
    let [y, cb, cr, ..] = METRICS;
    json!({"model_dict": {
        "conversion_target": {
            "colorspace": {"range": "limited", "primaries": "bt2020", "trc": "smpte2084", "matrix": "ictcp"},
            "pixel_format": "420",
            "bit_depth": 16,
            "resolution": {"display": display},
        },
        "norm_type": "none",
        "feature_names": [y, cb, cr, "VMAF_integer_feature_adm2_score", "VMAF_integer_feature_motion2_score"],
        "model": "svm_type nu_svr\nkernel_type linear\ntotal_sv 1\nrho 0\nSV\n1 1:1 2:0.1 3:0.1 4:50 5:1\n",
    }})
}
