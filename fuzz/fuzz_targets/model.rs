//! Any bytes give an error, or a model that predicts without a fault.
#![no_main]

use vmaf::{Model, Scorer, feature::extractors};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(model) = Model::from_json(bytes) else { return };
    assert_eq!(Model::from_json(bytes).unwrap(), model);
    let mut scorer = Scorer::builder().build().unwrap();
    for metric in extractors().iter().flat_map(|extractor| extractor.metrics()) {
        for (frame, score) in (0..).zip([0.0, 0.9, f64::INFINITY]) {
            let _ = scorer.import(metric.name(), frame, score);
        }
    }
    let _ = scorer.predict(&model.with_transform(true), 0..=2);
});
