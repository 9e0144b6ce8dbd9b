//! The GPUs that have held arrays. They stay open, so that their kernels are loaded once.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use vmaf::Gpu;

pub fn open(ordinal: u32) -> vmaf::Result<Gpu> {
    static OPEN: Mutex<BTreeMap<u32, Gpu>> = Mutex::new(BTreeMap::new());
    let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
    let gpu = open.get(&ordinal).cloned().map_or_else(|| Gpu::open(ordinal), Ok)?;
    Ok(open.entry(ordinal).or_insert(gpu).clone())
}
