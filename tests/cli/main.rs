//! The `vmaf` command, run as its users run it. Most of the tests need `ffmpeg` and `ffprobe`.

#[path = "../support/mod.rs"]
mod support;

mod batches;
mod colour;
mod decode;
mod faults;
mod flags;
mod folder;
mod footage;
mod forms;
mod hdr;
mod ladders;
mod parts;
mod results;
mod seeking;
mod shape;
mod ssimulacra2;
mod stills;
mod streams;
mod time;
