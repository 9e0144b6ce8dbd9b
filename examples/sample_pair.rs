//! Writes a small pair of videos to try the `vmaf` command on.
//!
//!     cargo run --example sample_pair -- DIR
//!     vmaf -r DIR/reference.y4m -d DIR/distorted.y4m

use std::io;
use std::path::PathBuf;
use std::{env, fs};

const WIDTH: usize = 480;
const HEIGHT: usize = 270;
const FRAMES: usize = 48;

fn main() -> io::Result<()> {
    let folder = PathBuf::from(env::args_os().nth(1).unwrap_or(".".into()));
    fs::create_dir_all(&folder)?;
    fs::write(folder.join("reference.y4m"), y4m(scene))?;
    fs::write(folder.join("distorted.y4m"), y4m(encoded))
}

/// Rings that drift over slow waves, and get finer towards the edges.
fn scene(frame: usize, x: usize, y: usize) -> f32 {
    let (x, y) = (x as f32 - 200.0 - 1.5 * frame as f32, y as f32 - 135.0);
    128.0 + 45.0 * ((x * x + y * y) / 700.0).sin() + 40.0 * (x / 41.0).sin() * (y / 29.0).cos()
}

/// The scene, softened and quantised. Quality sinks between key frames, as it does in an encode.
fn encoded(frame: usize, x: usize, y: usize) -> f32 {
    let softened = (scene(frame, x, y) * 2.0 + scene(frame, x ^ 1, y ^ 1)) / 3.0;
    let step = 4.0 + (frame % 16) as f32;
    (softened / step).round() * step
}

fn y4m(luma: fn(usize, usize, usize) -> f32) -> Vec<u8> {
    let mut file = format!("YUV4MPEG2 W{WIDTH} H{HEIGHT} F24:1 C420jpeg\n").into_bytes();
    for frame in 0..FRAMES {
        file.extend(b"FRAME\n");
        file.extend((0..WIDTH * HEIGHT).map(|at| luma(frame, at % WIDTH, at / WIDTH) as u8));
        file.extend([128].repeat(WIDTH * HEIGHT / 2));
    }
    file
}
