//! Pictures in host memory: their format, borrowed views, owned buffers and pools.

mod colour;
mod format;
mod owned;
mod pages;
mod plane;
pub(crate) mod recycler;
mod view;

pub use colour::{Colour, Levels, Matrix, Primaries, Siting, Transfer};
pub(crate) use format::{Channels, PlaneLayout};
pub use format::{Format, Layout};
pub use owned::{Picture, PicturePool};
pub use plane::{Plane, PlaneMut, Sample};
pub use view::PictureRef;
