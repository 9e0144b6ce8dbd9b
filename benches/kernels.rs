//! Each extractor's vector kernel at each instruction set, on one thread with no copies.
//!
//! ```text
//! cargo bench --bench kernels -- vif/AVX2
//! ```

#[path = "../tests/support/mod.rs"]
mod support;

use criterion::{BenchmarkId, Criterion, Throughput};
use support::clip::{Clip, Content};
use vmaf::{Isa, Layout, Scorer};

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
    criterion.final_summary();
}
