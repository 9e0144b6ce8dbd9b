//! Any text, as the argument of each flag that has a syntax, gives a value or an error.
#![no_main]

#[path = "../../src/cli/values.rs"]
mod values;

use vmaf::{Error, FeatureSpec, ModelSpec, Precision, Scale, Scorer};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = (
        values::mask(text),
        values::count(text),
        text.parse::<vmaf::Gate>(),
        text.parse::<vmaf::Pick>(),
        text.parse::<vmaf::Colour>(),
    );
    let _ = (values::range(text), values::precision(text), text.parse::<Scale>());
    if let Ok(model) = text.parse::<ModelSpec>() {
        assert!(model.path().is_none_or(|path| !path.as_os_str().is_empty()));
    }
    if let Ok(Ok(feature)) = text.parse::<FeatureSpec>().map(|spec| spec.feature()) {
        // Only `eotf` is judged this late, as another option may override it.
        let built = Scorer::builder().feature(feature).build().map(drop);
        assert!(matches!(built, Ok(()) | Err(Error::InvalidOption { option: "eotf", .. })));
    }
});
