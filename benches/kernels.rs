//! Each extractor's vector kernel, and conversions, at each instruction set on one thread.
//!
//! ```text
//! cargo bench --bench kernels -- vif/AVX2
//! ```

#[path = "../tests/support/mod.rs"]
mod support;

use criterion::{BenchmarkId, Criterion, Throughput};
use support::clip::{Clip, Content};
use vmaf::{Colour, Conversion, Converter, Format, Isa, Layout, Levels, Matrix, Picture, Scorer};

fn main() {
    let mut criterion = Criterion::default().sample_size(20).configure_from_args();
    let clips = [8, 10].map(|depth| Clip::new(Content::Natural, 1920, 1080, depth, Layout::Yuv420));
    let footage = clips.map(|clip| (clip.format, [clip.frame(0), clip.frame(1)]));
    for extractor in vmaf::feature::extractors() {
        let mut group = criterion.benchmark_group(extractor.name());
        for isa in Isa::available().filter(|&isa| isa != Isa::Scalar) {
            for (format, frames) in &footage {
                let job = Scorer::builder().feature(support::feature(extractor.name())).isa(isa);
                let (mut scorer, mut frames) =
                    (job.build().unwrap(), frames.iter().cycle().cloned());
                group.throughput(Throughput::Elements((format.width() * format.height()) as u64));
                group.bench_function(BenchmarkId::new(isa.to_string(), format), |bencher| {
                    bencher.iter(|| {
                        let [reference, distorted] = frames.next().unwrap();
                        scorer.push(reference, distorted).unwrap();
                    });
                });
            }
        }
    }
    conversions(&mut criterion);
    criterion.final_summary();
}

fn conversions(criterion: &mut Criterion) {
    let video =
        |height: usize, depth| Format::new(height * 16 / 9, height, depth, Layout::Yuv420).unwrap();
    let coloured = |format: Format, levels, matrix| {
        format.with_colour(Colour {
            levels: Some(levels),
            matrix: Some(matrix),
            ..Colour::default()
        })
    };
    let (hd, full) = (video(1080, 8), Format::new(1920, 1080, 8, Layout::Yuv444).unwrap());
    let limited = coloured(hd, Levels::Limited, Matrix::Bt709);
    let mut group = criterion.benchmark_group("convert");
    for (name, from, to) in [
        ("720p to 1080p", video(720, 8), hd),
        ("720p to 10-bit 1080p", video(720, 8), video(1080, 10)),
        ("1080p to 720p", hd, video(720, 8)),
        ("10-bit 2160p to 1080p", video(2160, 10), video(1080, 10)),
        ("RGB", coloured(full, Levels::Full, Matrix::Rgb), limited),
        ("depth", hd, video(1080, 10)),
        ("range", coloured(hd, Levels::Full, Matrix::Bt709), limited),
    ] {
        let clip =
            Clip::new(Content::Natural, from.width(), from.height(), from.depth(), from.layout());
        let ([source, _], mut target) = (clip.frame(0), Picture::new(to).unwrap());
        for isa in Isa::available().filter(|&isa| isa != Isa::Scalar) {
            let converter = Converter::new(Conversion::new(from, to), isa).unwrap();
            group.bench_function(BenchmarkId::new(isa.to_string(), name), |bencher| {
                bencher.iter(|| converter.convert(source.view(), &mut target).unwrap());
            });
        }
    }
}
