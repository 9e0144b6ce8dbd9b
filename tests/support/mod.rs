//! What the tests and benchmarks share.

#![allow(dead_code, reason = "each test program uses a part")]

pub mod clip;
#[cfg(feature = "cuda")]
pub mod gpu;
#[allow(unsafe_code)]
pub mod peer;

use vmaf::Feature;

/// A feature from its name and any `:key=value` after it.
pub fn feature(text: &str) -> Feature {
    let mut parts = text.split(':');
    let named = Feature::named(parts.next().unwrap()).unwrap();
    let options = parts.map(|part| part.split_once('=').unwrap());
    options.fold(named, |feature, (key, value)| feature.with(key, value).unwrap())
}
