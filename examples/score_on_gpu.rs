//! Scores on the GPU, from page-locked pictures that it reads without a copy on the host.

use vmaf::{Format, Gpu, Layout, Model, Picture, PicturePool, Pooling, Scorer};

/// Stands in for a decoder. VMAF v0 reads luma alone, so chroma is left as it is.
fn decode(pool: &PicturePool, frame: usize, lost_bits: u32) -> vmaf::Result<Picture> {
    let mut picture = pool.get()?;
    for (y, row) in picture.plane_mut::<u16>(0).rows().enumerate() {
        for (x, sample) in row.iter_mut().enumerate() {
            *sample = (((x + frame) ^ y) % 1024) as u16 >> lost_bits << lost_bits;
        }
    }
    Ok(picture)
}

fn main() -> vmaf::Result<()> {
    let gpu = Gpu::open(0)?;
    let name = gpu.name()?;
    let mut scorer = Scorer::builder().model(Model::builtin("vmaf_v0.6.1")?).gpu(gpu).build()?;
    let pool = scorer.picture_pool(Format::new(1920, 1080, 10, Layout::Yuv420)?);
    for frame in 0..20 {
        scorer.push(decode(&pool, frame, 0)?, decode(&pool, frame, 5)?)?;
    }
    println!("VMAF {:.3} on {name}", scorer.finish()?.metric("vmaf")?.pool(Pooling::Mean)?);
    Ok(())
}
