//! The `vmaf` command, run as its users run it. The tests in `decode` need `ffmpeg`.

#[path = "../support/mod.rs"]
mod support;

mod decode;
mod faults;
mod flags;
mod folder;
mod forms;
mod parts;
mod results;
