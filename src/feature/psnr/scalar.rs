//! The definition of the squared error.

use crate::{Plane, Sample};

pub fn squared_error<T: Sample>(reference: Plane<T>, distorted: Plane<T>) -> u64 {
    let error = |x, y| u64::from(reference.at(x, y).abs_diff(distorted.at(x, y))).pow(2);
    (0..reference.height).flat_map(|y| (0..reference.width).map(move |x| error(x, y))).sum()
}
