//! Any text, as the argument of each flag that has a syntax, gives a value or an error.
#![no_main]

#[path = "../../src/bin/vmaf/spec.rs"]
mod spec;

use spec::{FeatureSpec, FrameRange, ModelSpec};
use vmaf::{Error, Feature, Scorer};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = (spec::mask(text), spec::finite(text), text.parse::<FrameRange>());
    if let Ok(model) = text.parse::<ModelSpec>() {
        assert!(!model.source.is_empty());
        for [extractor, key, value] in &model.overloads {
            let _ = Feature::named(extractor).and_then(|feature| feature.with(key, value));
        }
    }
    if let Ok(Ok(feature)) = text.parse::<FeatureSpec>().map(|spec| spec.feature()) {
        // Only `eotf` is judged this late, as another option may override it.
        let built = Scorer::builder().feature(feature).build().map(drop);
        assert!(matches!(built, Ok(()) | Err(Error::InvalidOption { option: "eotf", .. })));
    }
});
