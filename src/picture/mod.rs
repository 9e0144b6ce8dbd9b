//! Pictures on the host and on the GPU: their format, borrowed views, owned buffers and pools.

mod array;
#[cfg(feature = "cuda")]
mod array_stream;
mod colour;
#[cfg(feature = "cuda")]
mod device;
mod format;
#[cfg(feature = "cuda")]
mod marks;
mod owned;
mod pages;
pub(crate) mod peak;
mod plane;
pub(crate) mod recycler;
mod semi_planar;
#[cfg(feature = "cuda")]
mod surface;
mod view;

pub use array::{ArrayPicture, ArrayPlane, Element};
#[cfg(feature = "cuda")]
pub use array_stream::ArrayStream;
pub use colour::{Colour, Levels, Matrix, Primaries, Siting, Transfer};
#[cfg(feature = "cuda")]
pub use device::DevicePicture;
#[cfg(feature = "cuda")]
pub(crate) use device::DevicePool;
pub(crate) use format::{Channels, PlaneLayout};
pub use format::{Format, Layout};
#[cfg(feature = "cuda")]
pub(crate) use marks::ChromaMarks;
pub use owned::{Picture, PictureOwner, PicturePool};
pub use plane::{Plane, PlaneMut, Sample};
pub use semi_planar::SemiPlanarRef;
#[cfg(feature = "cuda")]
pub use surface::Surface;
pub use view::PictureRef;
