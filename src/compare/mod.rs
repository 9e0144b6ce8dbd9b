//! From files to scores.
//!
//! A [`Comparison`] opens its videos and makes a [`Plan`] for each encode: the area that both show,
//! and their conversion to one format. A *run* then reads each video through a *feed*, has a
//! *pairer* find the reference frame that each frame of an encode shows, and submits the pairs to
//! the scorers. A long comparison is cut into several runs, by its *route*. Each encode
//! ends as an [`Outcome`].

mod align;
mod clock;
mod coding;
mod comparison;
mod context;
mod error;
mod feed;
mod footage;
mod gate;
mod glance;
mod hardware;
mod job;
mod keeper;
mod lanes;
mod live;
mod machine;
mod notes;
mod outcome;
mod pairing;
mod part;
mod plan;
mod planned;
mod presets;
mod route;
mod run;
mod scorers;
mod seam;
mod spec;
mod split;
mod still;
mod stint;
mod stream;
mod stretch;
mod supply;
mod track;
mod watch;

pub use clock::Timecode;
pub use comparison::{Align, Comparison};
pub use error::ComparisonError;
pub(crate) use footage::with_stills;
pub use gate::{Gate, Verdict};
pub use hardware::{Backend, Decoder};
pub use live::Live;
pub(crate) use machine::Machine;
pub use notes::{Note, Weight};
pub(crate) use outcome::quality_sign;
pub use outcome::{Measured, Outcome};
pub use pairing::{Pairing, Surplus};
pub use plan::{Plan, Scale};
pub use planned::Planned;
pub use presets::Preset;
pub use spec::{FeatureSpec, ModelSpec};
pub use split::{Crew, Split};
pub use still::{Pick, Still};
pub use stretch::Stretch;
pub(crate) use stretch::stretches_each;
pub use watch::{Cancellation, Progress};
