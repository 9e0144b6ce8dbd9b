//! The memory of pictures on the host.

use std::ops::{Deref, DerefMut};

use memmap2::MmapMut;

use crate::Result;
use crate::memory::{Buffer, check_headroom, out_of_memory};

const HUGE_PAGE: usize = 2 << 20;

/// Zeroed bytes that start at a cache line. Large pictures take huge pages, which cost less than
/// half as much to touch for the first time, and spare the TLB from then on.
pub(super) enum Pages {
    Small(Buffer<u8>),
    Huge { map: MmapMut, len: usize },
}

impl Pages {
    pub fn zeroed(len: usize) -> Result<Self> {
        if len < HUGE_PAGE {
            return Buffer::zeroed(len).map(Self::Small);
        }
        let mapped = len.next_multiple_of(HUGE_PAGE);
        check_headroom(mapped)?;
        let map = MmapMut::map_anon(mapped).map_err(|_| out_of_memory(len))?;
        // Only advice: a kernel without huge pages refuses it, and ordinary ones serve.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        Ok(Self::Huge { map, len })
    }
}

impl Default for Pages {
    fn default() -> Self {
        Self::Small(Buffer::default())
    }
}

impl Deref for Pages {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Small(bytes) => bytes,
            Self::Huge { map, len } => &map[..*len],
        }
    }
}

impl DerefMut for Pages {
    fn deref_mut(&mut self) -> &mut [u8] {
        match self {
            Self::Small(bytes) => bytes,
            Self::Huge { map, len } => &mut map[..*len],
        }
    }
}
