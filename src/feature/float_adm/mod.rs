//! ADM in floating point, as the `vmaf_float` models use it.

mod formulas;
mod options;
mod scalar;
mod simd;
mod sum;

use std::array::from_fn;

use formulas::{Details, View};
pub use options::FloatAdm;

use super::adm::border::crop;
use super::adm::score::{Norms, Totals, norm};
use crate::extractor::image::Levels;
use crate::extractor::{Band, Extractor, Frame, Metric, Needs, Sink};
use crate::picture::Channels;
use crate::simd::Vector;
use crate::{Format, PictureRef, Result, Sample};

const METRICS: [Metric; 18] = [
    Metric::new("VMAF_feature_adm2_score").labelled("adm2"),
    Metric::new("VMAF_feature_aim_score").labelled("aim"),
    Metric::new("VMAF_feature_adm3_score").labelled("adm3"),
    Metric::new("VMAF_feature_adm_scale0_score").labelled("adm_scale0"),
    Metric::new("VMAF_feature_adm_scale1_score").labelled("adm_scale1"),
    Metric::new("VMAF_feature_adm_scale2_score").labelled("adm_scale2"),
    Metric::new("VMAF_feature_adm_scale3_score").labelled("adm_scale3"),
    // With `debug`.
    Metric::new("adm").unsuffixed(),
    Metric::new("adm_num"),
    Metric::new("adm_den"),
    Metric::new("adm_num_scale0"),
    Metric::new("adm_den_scale0"),
    Metric::new("adm_num_scale1"),
    Metric::new("adm_den_scale1"),
    Metric::new("adm_num_scale2"),
    Metric::new("adm_den_scale2"),
    Metric::new("adm_num_scale3"),
    Metric::new("adm_den_scale3"),
];

const SCALES: usize = 4;

/// A row's sums of powers: of the reference's details, the restored ones and the added ones.
type Powers = [Details<f32>; 3];

/// The scored rows of each request and scale. They are added in order, as libvmaf adds them.
type Sums = Vec<[Vec<Powers>; SCALES]>;

struct Request {
    options: FloatAdm,
    views: [Option<View>; SCALES],
}

impl Request {
    fn norms(&self, scale: usize, rows: &[Powers], format: Format) -> Norms {
        let Some(view) = self.views[scale] else { return Norms::SKIPPED };
        let area = rows.len() * crop(format.width().div_ceil(2 << scale)).len();
        let noise = area as f64 * self.options.adm_noise_weight;
        let sums = |part: usize| from_fn(|band| rows.iter().map(|row| row[part][band]).sum());
        Norms {
            reference: norm(sums(0), noise, view.order),
            restored: norm(sums(1), noise, view.order),
            added: norm(sums(2), 0.0, view.order),
        }
    }

    /// The values of as many of the [`METRICS`] as it writes.
    fn scores(&self, norms: [Norms; SCALES], format: Format) -> Vec<f64> {
        let (options, mut in_aim) = (&self.options, norms.to_vec());
        if let Some(scale) = options.adm_skip_aim_scale {
            in_aim.remove(scale as usize);
        }
        let aim = Totals::new(&in_aim, format).aim.min(1.0);
        let totals = Totals { aim, ..Totals::new(&norms, format) };
        let adm3 = match options.adm_adm3_apply_hm {
            true => 2.0 * totals.adm2 * aim / (totals.adm2 + aim),
            false => totals.adm3(options.adm_dlm_weight),
        };
        totals.metrics(adm3.max(options.adm_min_val), &norms, options.debug)
    }
}

/// All requests share the wavelet.
pub(super) struct FloatAdmExtractor {
    requests: Vec<Request>,
    format: Format,
}

impl Extractor for FloatAdmExtractor {
    type Options = FloatAdm;
    type Sums = Sums;
    type Scratch = simd::Pyramid;
    type Tally = ();

    const METRICS: &'static [Metric] = &METRICS;
    const MINIMUM: &'static str = "17x17";

    fn can_share(_: &[FloatAdm], _: &FloatAdm) -> bool {
        true
    }

    fn new(requests: Vec<FloatAdm>, format: Format) -> Result<Self> {
        Self::require_size(format, 17, 17)?;
        let request = |options: FloatAdm| Request { views: from_fn(|i| options.view(i)), options };
        Ok(Self { requests: requests.into_iter().map(request).collect(), format })
    }

    fn needs(&self) -> Needs {
        Needs::both(Channels::LUMA)
    }

    fn scalar<T: Sample>(&self, frame: &Frame<PictureRef>) -> Result<Sums> {
        let image =
            |picture: PictureRef| Levels::centred(self.format.depth()).image::<T>(picture.plane(0));
        scalar::sums(&self.requests, [image(frame.reference)?, image(frame.distorted)?])
    }

    fn scratch(&self) -> Result<simd::Pyramid> {
        simd::Pyramid::new(&self.requests, self.format)
    }

    fn vector<S: Vector, T: Sample>(
        &self,
        simd: S,
        frame: &Frame<PictureRef>,
        band: Band,
        pyramid: &mut simd::Pyramid,
    ) -> Result<Sums> {
        let planes = [frame.reference.plane(0), frame.distorted.plane(0)];
        Ok(pyramid.sums::<S, T>(simd, planes, Levels::centred(self.format.depth()), band))
    }

    fn bands(&self) -> usize {
        // Neighbours share some sixty rows, for the sake of the coarsest scale.
        Band::count_for(self.format.height() / 2)
    }

    fn merge(upper: &mut Sums, lower: Sums) {
        let scales = upper.iter_mut().flatten().zip(lower.into_iter().flatten());
        scales.for_each(|(rows, more)| rows.extend(more));
    }

    fn score(&self, frame: u32, sums: Sums, (): &mut (), sink: &mut dyn Sink) -> Result<()> {
        for (index, (request, rows)) in self.requests.iter().zip(sums).enumerate() {
            let norms = from_fn(|scale| request.norms(scale, &rows[scale], self.format));
            for (metric, score) in METRICS.into_iter().zip(request.scores(norms, self.format)) {
                sink.put(index, frame, metric, score);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::extractor::testing::Check;

    #[test]
    fn vector_matches_scalar() {
        let plain = FloatAdm::default;
        Check::<FloatAdmExtractor>::new(17, 17)
            .or_options([plain(), FloatAdm { adm_enhn_gain_limit: 1.0, ..plain() }])
            .or_options([FloatAdm { adm_p_norm: 2.5, adm_csf_mode: 2, ..plain() }])
            .or_options([FloatAdm { adm_bypass_cm: 1, adm_skip_scale0: true, ..plain() }, plain()])
            .or_options([FloatAdm { adm_p_norm: 20.0, adm_csf_mode: 1, ..plain() }])
            .and_sizes([(17, 333), (284, 30), (321, 241)])
            .vector();
    }
}
