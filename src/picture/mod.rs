//! Pictures in host memory: their format, borrowed views, owned buffers and pools.

mod format;
mod owned;
mod pages;
mod plane;
pub(crate) mod recycler;
mod view;

pub(crate) use format::{Channels, PlaneLayout};
pub use format::{Format, Layout};
pub use owned::{Picture, PicturePool};
pub use plane::{Plane, PlaneMut, Sample};
pub use view::PictureRef;
