//! Runs one job through one interface.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use vmaf::{Gpu, Isa, LogFormat, Model, Picture, Scorer};

use crate::rows::{Interface, Row};
use crate::support::peer::{DeviceFrames, Peer};
use crate::support::{byte_rows, feature};

/// An installed libvmaf: ours, or the peer.
pub struct Installation {
    library: Peer,
    command: PathBuf,
}

impl Installation {
    pub fn at(prefix: &Path) -> Self {
        Self {
            library: Peer::load(prefix.join("lib/libvmaf.so.3")),
            command: prefix.join("bin/vmaf"),
        }
    }
}

pub struct Run {
    pub seconds: f64,
    /// The log, as CSV.
    pub log: String,
}

/// A few distinct frames, played forwards and backwards for as long as a run needs.
pub struct Footage(pub Vec<[Picture; 2]>);

impl Footage {
    fn order(&self, frames: usize) -> impl Iterator<Item = usize> + use<> {
        (0..self.0.len()).chain((1..self.0.len() - 1).rev()).cycle().take(frames)
    }

    /// Writes one side as raw video. The size must be even.
    fn write(&self, side: usize, frames: usize, path: &Path) -> std::io::Result<()> {
        let mut file = BufWriter::new(File::create(path)?);
        for picture in self.order(frames).map(|frame| &self.0[frame][side]) {
            let format = picture.format();
            assert!(format.width() % 2 == 0 && format.height() % 2 == 0);
            for plane in 0..format.planes() {
                byte_rows(picture, plane).into_iter().try_for_each(|row| file.write_all(row))?;
            }
        }
        file.flush()
    }
}

/// A GPU's context must be current. On it the clock starts after the first frame, which compiles the kernels.
pub fn library(
    at: &Installation,
    row: &Row,
    footage: &Footage,
    frames: usize,
    gpu: Option<&Gpu>,
) -> Run {
    let mut context = at.library.open(row.threads, row.cpumask);
    if let Some(gpu) = gpu {
        context.use_gpu(gpu);
    }
    let on_device = gpu.filter(|_| row.interface == Interface::CudaDevice);
    let on_device = on_device.map(|gpu| DeviceFrames::new(gpu, &mut context, &footage.0));
    row.models().for_each(|version| context.use_model(version));
    row.features().for_each(|feature| context.use_feature(feature));
    let mut started = Instant::now();
    for (count, frame) in footage.order(frames).enumerate() {
        match &on_device {
            Some(frames) => frames.push(&mut context, frame),
            None => context.push(&footage.0[frame]),
        }
        if count == 0 && gpu.is_some() {
            started = Instant::now();
        }
    }
    context.finish();
    Run { seconds: started.elapsed().as_secs_f64(), log: context.log() }
}

pub fn rust(row: &Row, footage: &Footage, frames: usize) -> vmaf::Result<Run> {
    let mut scorer =
        Scorer::builder().threads(row.threads).isa(Isa::from_cpumask(row.cpumask)).build()?;
    row.models().try_for_each(|v| scorer.add_model(&Model::builtin(v)?.with_name(v)))?;
    row.features().try_for_each(|text| scorer.add_feature(feature(text)))?;
    let started = Instant::now();
    for [reference, distorted] in footage.order(frames).map(|frame| &footage.0[frame]) {
        scorer.push(reference, distorted)?;
    }
    let (scores, mut log) = (scorer.finish()?, Vec::new());
    let seconds = started.elapsed().as_secs_f64();
    scores.write_log(&mut log, LogFormat::Csv).unwrap();
    Ok(Run { seconds, log: String::from_utf8(log).unwrap() })
}

/// The whole process is timed, on files that are in the page cache.
pub fn command(
    at: &Installation,
    row: &Row,
    footage: &Footage,
    frames: usize,
) -> std::io::Result<Run> {
    let (folder, format) = (tempfile::tempdir()?, row.clip.format);
    let mut command = Command::new(&at.command);
    for (side, flag) in ["-r", "-d"].into_iter().enumerate() {
        let path = folder.path().join(format!("{side}.yuv"));
        footage.write(side, frames, &path)?;
        command.arg(flag).arg(path);
    }
    let (width, height, depth) = (format.width(), format.height(), format.depth());
    let Row { threads, cpumask, .. } = row;
    let flags = format!(
        "-w {width} -h {height} -b {depth} -p 420 --threads {threads} --cpumask {cpumask} --gpumask 1"
    );
    let log = folder.path().join("log.csv");
    command.args(flags.split(' ')).args(["-q", "--csv", "-o"]).arg(&log);
    for version in row.models() {
        command.args(["-m", &format!("version={version}:name={version}")]);
    }
    let started = Instant::now();
    let output = command.output()?;
    let seconds = started.elapsed().as_secs_f64();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(Run { seconds, log: std::fs::read_to_string(log)? })
}
