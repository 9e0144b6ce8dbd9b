//! The launches of `kernels/convert.cu`.

#![allow(unsafe_code)]

mod same_size;

use bytemuck::{NoUninit, Pod, Zeroable};

use self::same_size::SameSize;
use super::Converter;
use super::affine::Affine;
use super::filter::Filter;
use super::fixed::{FILTER_BITS, MIX_BITS, Mix, SHORT_BITS};
use super::ictcp::{CURVES, Curves, Ictcp};
use super::light::{Curve, Gain, Light};
use super::plan::{Colouring, Grid, Pass, Resampling};
use crate::cuda::{DeviceBuffer, Gpu, Kernel, Stream};
use crate::picture::{Channels, DevicePool};
use crate::{DevicePicture, Format, Result};

const PTX: &str = include_str!("../../../kernels/convert.ptx");
const THREADS: usize = 128;
/// The target rows of one thread.
const BAND: usize = 8;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Source {
    corner: u64,
    steps: [i64; 2],
    columns: u64,
    bands: u64,
    taps: u32,
    span: u32,
    last_row: u32,
    product_step: u32,
    rounding: i32,
    kept_bits: i32,
}
crate::cuda::mirror!(
    Source, "convert.cu", "Source": corner, step_across = steps[0], step_down = steps[1], columns,
    bands, taps, span, last_row, product_step, rounding, kept_bits
);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Target {
    address: u64,
    pitch: u64,
    weights: [i32; 3],
    offset: i32,
}
crate::cuda::mirror!(Target, "convert.cu", "Target": address, pitch, weights, offset);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct DeviceGain {
    curve: u64,
    luminance: [f32; 4],
}
crate::cuda::mirror!(DeviceGain, "convert_colour.cuh", "Gain": curve, luminance);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct DeviceLight {
    matrices: [[[f32; 4]; 3]; 3],
    to_linear: u64,
    to_signal: u64,
    to_display: DeviceGain,
    to_scene: DeviceGain,
    domain: [f32; 2],
    fraction_bits: u32,
    fraction_unit: f32,
}
crate::cuda::mirror!(
    DeviceLight, "convert_colour.cuh", "Light": to_rgb = matrices[0], gamut = matrices[1],
    to_planes = matrices[2], to_linear, to_signal, to_display, to_scene, least = domain[0],
    greatest = domain[1], fraction_bits, fraction_unit
);

crate::cuda::mirror!(Ictcp, "convert_colour.cuh", "Ictcp": luma, chroma, cones, intensity, opponents);
crate::cuda::mirror!(
    Curves, "convert_colour.cuh", "Curves": greatest_signal, eotf_constant, eotf_numerator,
    eotf_denominator, least_light, log_slope, log_polynomial, inverse_constant, inverse_numerator,
    inverse_denominator
);

/// A colouring that goes through linear light. A kernel reads the part that it is compiled for.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Colours {
    light: DeviceLight,
    ictcp: Ictcp,
    curves: Curves,
}
crate::cuda::mirror!(Colours, "convert_colour.cuh", "Colours": light, ictcp, curves);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Arguments {
    sources: [Source; 3],
    targets: [Target; 3],
    colours: Colours,
    size: [u32; 2],
    depths: [u32; 2],
    filter_bits: u32,
    mix_bits: u32,
}
crate::cuda::mirror!(
    Arguments, "convert.cu", "Arguments": sources, targets, colours, width = size[0],
    height = size[1], source_depth = depths[0], target_depth = depths[1], filter_bits, mix_bits
);

/// A [`Converter`]'s tables on a GPU, for some channels of the target.
pub(crate) struct DeviceConverter {
    converter: Converter,
    work: Work,
    _tables: Tables,
}

enum Work {
    /// The launches of each pass, and the picture that it makes unless it is the last.
    Passes(Vec<(Vec<Launch>, Option<DevicePicture>)>),
    SameSize(Box<SameSize>),
}

impl DeviceConverter {
    pub fn new(converter: &Converter, gpu: &Gpu, channels: Channels) -> Result<Self> {
        let mut tables = Tables { gpu: gpu.clone(), held: Vec::new() };
        let work = match SameSize::new(converter, channels, &mut tables)? {
            Some(kernel) => Work::SameSize(Box::new(kernel)),
            None => {
                let (steps, mut from) = (converter.steps(channels), converter.conversion().from);
                let (count, mut passes) = (steps.len(), Vec::new());
                for (pass, grids) in steps {
                    let launches =
                        grids.into_iter().map(|grid| Launch::new(pass, from, grid, &mut tables));
                    let between =
                        (passes.len() + 1 < count).then(|| DevicePool::new(gpu, pass.to).get());
                    passes.push((launches.collect::<Result<_>>()?, between.transpose()?));
                    from = pass.to;
                }
                Work::Passes(passes)
            }
        };
        Ok(Self { converter: converter.clone(), work, _tables: tables })
    }

    /// Queues the conversion. The context must be current.
    ///
    /// # Safety
    /// `self` and both pictures must be kept until the stream has run, and until then `self` must
    /// not be used on another stream.
    pub unsafe fn queue(
        &self,
        stream: &Stream,
        source: &DevicePicture,
        target: &DevicePicture,
    ) -> Result<()> {
        self.converter.check(source.format(), target.format())?;
        let (passes, mut from) = match &self.work {
            // SAFETY: the formats are the conversion's, and the caller keeps all that it reaches.
            Work::SameSize(kernel) => return unsafe { kernel.queue(stream, source, target) },
            Work::Passes(passes) => (passes, source),
        };
        for (launches, between) in passes {
            let to = between.as_ref().unwrap_or(target);
            // SAFETY: the formats are those of the pass, and the caller keeps all that it reaches.
            launches.iter().try_for_each(|launch| unsafe { launch.queue(stream, from, to) })?;
            from = to;
        }
        Ok(())
    }
}

/// A grid, and its arguments but for the pictures' addresses.
struct Launch {
    kernel: Kernel<Arguments>,
    grid: Grid,
    arguments: Arguments,
}

impl Launch {
    fn new(pass: &Pass, from: Format, grid: Grid, tables: &mut Tables) -> Result<Self> {
        let mut arguments = Arguments {
            size: [grid.width as u32, grid.height as u32],
            depths: [from.depth(), pass.to.depth()],
            colours: tables.colours(&pass.colouring)?,
            filter_bits: FILTER_BITS,
            mix_bits: MIX_BITS,
            ..Zeroable::zeroed()
        };
        for (source, resampling) in arguments.sources.iter_mut().zip(&grid.sources) {
            if let Some(resampling) = resampling {
                *source = tables.source(resampling, &grid)?;
            }
        }
        let (mut mixes, mut names) =
            (Mix::rows_of(Affine::IDENTITY), ["convert_u8", "convert_u16"]);
        match &pass.colouring {
            Colouring::Keep => {}
            Colouring::Mix(given) => mixes = *given,
            Colouring::Light(_) => names = ["convert_light_u8", "convert_light_u16"],
            Colouring::Ictcp(_) => names = ["convert_ictcp_u8", "convert_ictcp_u16"],
        }
        arguments.targets = mixes.map(|Mix { weights, offset }| Target {
            weights: weights.map(i32::from),
            offset,
            ..Zeroable::zeroed()
        });
        let kernel = Kernel::load(&tables.gpu, PTX, names[from.sample_bytes() - 1])?;
        Ok(Self { kernel, grid, arguments })
    }

    /// # Safety
    /// The pictures must have the pass's formats. They and the tables must outlast the work.
    unsafe fn queue(
        &self,
        stream: &Stream,
        from: &DevicePicture,
        to: &DevicePicture,
    ) -> Result<()> {
        let (mut arguments, bytes) = (self.arguments, from.format().sample_bytes());
        for (plane, source) in arguments.sources.iter_mut().enumerate() {
            if let Some(resampling) = &self.grid.sources[plane] {
                let (corner, steps) = resampling.window.walk(from.pitch(plane) / bytes);
                source.corner = from.address(plane) + (corner * bytes) as u64;
                source.steps = steps.map(|step| step as i64 * bytes as i64);
            }
        }
        for plane in self.grid.targets.clone() {
            let target = &mut arguments.targets[plane];
            (target.address, target.pitch) = (to.address(plane), to.pitch(plane) as u64);
        }
        let blocks = [self.grid.width.div_ceil(THREADS), self.grid.height.div_ceil(BAND), 1];
        // SAFETY: the kernel reads the windows and the tables, and writes the grid's samples.
        unsafe { self.kernel.launch(stream, blocks, [THREADS, 1], &arguments) }
    }
}

/// Lays tables out as the kernel reads them, and keeps them on the device.
struct Tables {
    gpu: Gpu,
    held: Vec<DeviceBuffer>,
}

/// The first source sample of a target sample, and its weights. Without a filter it is copied.
fn run(filter: Option<&Filter>, target: usize) -> (usize, &[i16]) {
    filter.map_or((target, &[1 << FILTER_BITS]), |f| (f.starts[target], f.weights(target)))
}

impl Tables {
    fn upload<T: NoUninit>(&mut self, table: &[T]) -> Result<u64> {
        let buffer = DeviceBuffer::with_contents(&self.gpu, table)?;
        let address = buffer.address();
        self.held.push(buffer);
        Ok(address)
    }

    fn source(&mut self, resampling: &Resampling, grid: &Grid) -> Result<Source> {
        let [width, height] = resampling.window.size();
        let across = |x| run(resampling.across.as_ref().map(|across| &across.filter), x);
        let taps = across(0).1.len().min(width);
        let mut columns: Vec<_> = (0..grid.width).map(|x| across(x).0 as i32).collect();
        for tap in 0..taps {
            columns.extend((0..grid.width).map(|x| i32::from(across(x).1[tap])));
        }

        let down = |y: usize| run(resampling.down.as_ref(), y.min(grid.height - 1));
        let tops = (0..grid.height).step_by(BAND);
        let travel = tops.clone().map(|y| down(y + BAND - 1).0 - down(y).0).max();
        let span = travel.unwrap_or(0) + down(0).1.len();
        let mut bands = Vec::new();
        for top in tops {
            let first = down(top).0;
            bands.extend([first as i32, 0, 0, 0]);
            for row in first..first + span {
                bands.extend((top..top + BAND).map(down).map(|(start, weights)| {
                    row.checked_sub(start).and_then(|tap| weights.get(tap)).map_or(0, |&w| w.into())
                }));
            }
        }
        Ok(Source {
            columns: self.upload(&columns)?,
            bands: if resampling.down.is_some() { self.upload(&bands)? } else { 0 },
            taps: taps as u32,
            span: span as u32,
            last_row: height as u32 - 1,
            product_step: if resampling.is_short { 1 << SHORT_BITS } else { 1 },
            rounding: resampling.rounding(),
            kept_bits: resampling.kept_bits().into(),
            ..Zeroable::zeroed()
        })
    }

    fn colours(&mut self, colouring: &Colouring) -> Result<Colours> {
        let none = Colours::zeroed();
        Ok(match colouring {
            Colouring::Keep | Colouring::Mix(_) => none,
            Colouring::Light(light) => Colours { light: self.light(light)?, ..none },
            Colouring::Ictcp(ictcp) => Colours { ictcp: *ictcp, curves: CURVES, ..none },
        })
    }

    fn light(&mut self, light: &Light) -> Result<DeviceLight> {
        Ok(DeviceLight {
            matrices: [light.to_rgb, light.gamut, light.to_planes],
            to_linear: self.upload(&light.to_linear.0)?,
            to_signal: self.upload(&light.to_signal.0)?,
            to_display: self.gain(light.to_display.as_ref())?,
            to_scene: self.gain(light.to_scene.as_ref())?,
            domain: [Curve::LEAST, Curve::GREATEST],
            fraction_bits: Curve::FRACTION_BITS,
            fraction_unit: 1.0 / (1 << Curve::FRACTION_BITS) as f32,
        })
    }

    fn gain(&mut self, gain: Option<&Gain>) -> Result<DeviceGain> {
        let Some(Gain { luminance, curve }) = gain else { return Ok(Zeroable::zeroed()) };
        Ok(DeviceGain { curve: self.upload(&curve.0)?, luminance: *luminance })
    }
}
